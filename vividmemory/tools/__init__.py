"""Agent tools, each defined once for every framework."""

from vividmemory.tools.definition import Tool, ToolError
from vividmemory.tools.everyday import forget, recall, remember

TOOLS = (remember, recall, forget)
TOOL_NOTICE = (
    "You have long-term memory: use recall to look up earlier conversations, remember to save "
    "what will matter later, and forget when the user asks for it."
)

__all__ = ["TOOLS", "TOOL_NOTICE", "Tool", "ToolError"]
