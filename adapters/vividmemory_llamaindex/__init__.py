"""vividmemory for LlamaIndex. Start with `VividChatMemory`."""

from importlib.util import find_spec

from vividmemory import MissingExtraError

# llama_index is a namespace, which any of its plug-ins can create.
if find_spec("llama_index") is None or find_spec("llama_index.core") is None:
    raise MissingExtraError.for_extra("llamaindex", "vividmemory_llamaindex")

from vividmemory_llamaindex.block import VividMemoryBlock
from vividmemory_llamaindex.chat_memory import VividChatMemory
from vividmemory_llamaindex.retriever import VividRetriever
from vividmemory_llamaindex.tools import VividToolSpec
from vividmemory_llamaindex.vector_store import VividVectorStore

__all__ = [
    "VividChatMemory",
    "VividMemoryBlock",
    "VividRetriever",
    "VividToolSpec",
    "VividVectorStore",
]
