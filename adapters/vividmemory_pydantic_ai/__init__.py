"""vividmemory for Pydantic AI."""

from importlib.util import find_spec

from vividmemory import MissingExtraError

if find_spec("pydantic_ai") is None:
    raise MissingExtraError.for_extra("pydantic-ai", "vividmemory_pydantic_ai")

from vividmemory_pydantic_ai.capability import MemoryCapability

__all__ = ["MemoryCapability"]
