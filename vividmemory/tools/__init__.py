"""Agent tools, each defined once for every framework."""

from vividmemory.tools.choosing import GROUPS, READ_ONLY_NOTICE, TOOL_NOTICE, TOOLS, choose_tools
from vividmemory.tools.definition import Tool, ToolError

__all__ = [
    "GROUPS",
    "READ_ONLY_NOTICE",
    "TOOLS",
    "TOOL_NOTICE",
    "Tool",
    "ToolError",
    "choose_tools",
]
