"""LlamaIndex's tracing: showing a recall in it, and learning that a tool or a pipeline runs."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from llama_index.core import Settings
from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.base.embeddings.base import BaseEmbedding
from llama_index.core.ingestion import IngestionPipeline
from llama_index.core.instrumentation.span_handlers import NullSpanHandler
from llama_index.core.schema import NodeWithScore, QueryBundle
from llama_index.core.tools import BaseTool
from llama_index_instrumentation import get_dispatcher

from vividmemory import ContextBlock, Hit
from vividmemory_llamaindex.retriever import as_node
from vividmemory_llamaindex.vector_store import VividVectorStore

_tool_span: ContextVar[str | None] = ContextVar("vividmemory_tool_span", default=None)


class VividRecall(BaseRetriever):
    """One recall, as a retriever, so that event handlers, spans and callbacks all see it."""

    def __init__(self, recall: Callable[[], ContextBlock]) -> None:
        super().__init__(callback_manager=Settings.callback_manager)
        self._recall, self.block = recall, ContextBlock()

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        self.block = block = self._recall()
        hits = (Hit(one, block.scores.get(one.id, 0.0), {}, one.content) for one in block.memories)
        return [NodeWithScore(node=as_node(hit), score=hit.score) for hit in hits]


def traced(query: str, recall: Callable[[], ContextBlock]) -> ContextBlock:
    retriever = VividRecall(recall)
    retriever.retrieve(query)
    return retriever.block


def is_inside_tool() -> bool:
    return _tool_span.get() is not None


class _ToolSpans(NullSpanHandler):
    """Notes the outermost tool call in the context that an agent run by that tool inherits."""

    def span_enter(self, id_: str, *_args: Any, **kwargs: Any) -> None:
        if isinstance(kwargs.get("instance"), BaseTool) and _tool_span.get() is None:
            _tool_span.set(id_)

    def span_exit(self, id_: str, *_args: Any, **_kwargs: Any) -> None:
        if _tool_span.get() == id_:
            _tool_span.set(None)

    span_drop = span_exit


class _PipelineSpans(NullSpanHandler):
    """Ends a pipeline that fills our store with the placeholder, as the pipeline starts to run.

    A pipeline drops the nodes that have no embedding and never calls its store about them, so the
    store itself can neither take them nor complain.
    """

    def span_enter(self, *_args: Any, **kwargs: Any) -> None:
        pipeline = kwargs.get("instance")
        if not isinstance(pipeline, IngestionPipeline):
            return
        store, steps = pipeline.vector_store, pipeline.transformations
        is_embedded = bool(steps) and isinstance(steps[-1], BaseEmbedding)
        if isinstance(store, VividVectorStore) and not is_embedded:
            pipeline.transformations = [*steps, store.embed_model]


get_dispatcher().add_span_handler(_ToolSpans())
get_dispatcher().add_span_handler(_PipelineSpans())
