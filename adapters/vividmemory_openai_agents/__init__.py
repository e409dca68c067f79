"""vividmemory for the OpenAI Agents SDK."""

from importlib.util import find_spec

from vividmemory import MissingExtraError

# Many applications have a folder of their own that is called agents.
if find_spec("agents") is None or find_spec("agents.run_config") is None:
    raise MissingExtraError.for_extra("openai-agents", "vividmemory_openai_agents")

from vividmemory_openai_agents.runner import MemoryRunner

__all__ = ["MemoryRunner"]
