"""vividmemory for LangChain. Start with `MemoryMiddleware`."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from vividmemory import MissingExtraError

if find_spec("langchain") is None:
    raise MissingExtraError.for_extra("langchain", "vividmemory_langchain")

from vividmemory_langchain.history import VividChatMessageHistory
from vividmemory_langchain.middleware import MemoryMiddleware
from vividmemory_langchain.nodes import MemoryNodes, RecallState
from vividmemory_langchain.retriever import VividRetriever
from vividmemory_langchain.store import VividStore
from vividmemory_langchain.tools import memory_tools
from vividmemory_langchain.vector_store import VividVectorStore

# VividChainMemory is left out so that `import *` works without its extra.
__all__ = [
    "MemoryMiddleware",
    "MemoryNodes",
    "RecallState",
    "VividChatMessageHistory",
    "VividRetriever",
    "VividStore",
    "VividVectorStore",
    "memory_tools",
]

if TYPE_CHECKING:
    from vividmemory_langchain.classic import VividChainMemory as VividChainMemory
else:

    def __getattr__(name: str) -> type:
        if name != "VividChainMemory":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from vividmemory_langchain.classic import VividChainMemory

        return VividChainMemory
