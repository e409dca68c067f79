"""Recall as a LangChain retriever."""

import asyncio
from collections.abc import Iterable
from typing import Any, Self

from langchain_core.callbacks import (
    AsyncCallbackManagerForRetrieverRun,
    CallbackManagerForRetrieverRun,
)
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableConfig
from pydantic import ConfigDict, Field, ValidationError

from vividmemory import Filters, Hit, InvalidInputError, Memory, VividMemory
from vividmemory.adapting import hit_metadata, retriever_filters
from vividmemory.errors import did_you_mean
from vividmemory_langchain.documents import DocumentKeeper, as_given
from vividmemory_langchain.filters import DocumentFilter, memory_test
from vividmemory_langchain.identity import require_user
from vividmemory_langchain.run import current_runtime, placed, run_options, with_run_options

# `metadata` is a field of every LangChain retriever, for tracing.
_RECALL_FILTERS = Filters.__annotations__.keys() - {"metadata"}


class VividRetriever(BaseRetriever, DocumentKeeper):
    """One user's memories as documents, best first. Retrieving strengthens nothing.

    `filter` is a vector store's: a dict that metadata must match, or a test of a document.
    `score_threshold` is the least relevance, from 0 to 1: at 0.5 an off-topic query gets nothing.
    The other keywords are `recall`'s filters: `VividRetriever(ana, role="user")`.
    All can be given per call too, where they take precedence: `retriever.invoke("diet", k=2)`.
    """

    # A misplaced filter must not be dropped in silence.
    model_config = ConfigDict(extra="forbid")

    memory: VividMemory
    k: int = Field(default=4, ge=1)
    filter: DocumentFilter | None = None
    score_threshold: float = Field(default=0.0, ge=0, le=1)
    # A field, because LangChain rebuilds a configurable retriever from its fields.
    recall_filters: dict[str, Any] = Field(default_factory=dict)

    def __init__(self, memory: VividMemory, **options: Any) -> None:
        filters = {name: options.pop(name) for name in _RECALL_FILTERS & options.keys()}
        try:
            super().__init__(**{"memory": memory, **options})
        except ValidationError as error:
            problems = "; ".join(f"{found['loc'][0]}: {found['msg']}" for found in error.errors())
            unknown = options.keys() - (known := {*type(self).model_fields, *_RECALL_FILTERS})
            raise InvalidInputError(
                f"Bad VividRetriever option ({problems})."
                f"{did_you_mean(min(unknown, default=''), known)} "
                "It takes a memory, k, a score_threshold, a filter on "
                'metadata, and recall\'s filters as keywords, such as role="user".'
            ) from None
        require_user(memory)
        self.recall_filters = dict(retriever_filters(self.recall_filters | filters))

    @classmethod
    def from_documents(
        cls, documents: Iterable[Document], memory: VividMemory, **options: Any
    ) -> Self:
        """Add these documents, and return a retriever of documents alone."""
        retriever = cls(memory, **{"kind": "document", **options})
        retriever.add_documents(documents)
        return retriever

    # The hooks below are not given the config, which names the thread and the workspace.

    def invoke(
        self, input: str, config: RunnableConfig | None = None, **options: Any
    ) -> list[Document]:
        """Return the memories that best match the query, as documents."""
        return super().invoke(input, config, view=self._view(config), **options)

    async def ainvoke(
        self, input: str, config: RunnableConfig | None = None, **options: Any
    ) -> list[Document]:
        """Like `invoke`, off the event loop."""
        view = self._view(config)
        return await super().ainvoke(input, config, view=view, **options)

    def _view(self, config: RunnableConfig | None) -> VividMemory:
        options = run_options(current_runtime(), self.memory.user, config=config)
        return placed(with_run_options(self.memory, options), config=config)

    def _get_relevant_documents(
        self,
        query: str,
        *,
        run_manager: CallbackManagerForRetrieverRun,
        k: int | None = None,
        filter: DocumentFilter | None = None,
        score_threshold: float | None = None,
        view: VividMemory | None = None,
        **filters: Any,
    ) -> list[Document]:
        filter = self.filter if filter is None else filter
        chosen = retriever_filters(self.recall_filters | filters, memory_test(filter, _unranked))
        if isinstance(query, str) and not query.strip():  # an image alone, or a condensed blank
            return []
        least = self.score_threshold if score_threshold is None else score_threshold
        limit = self.k if k is None else k
        hits = (view or self.memory).recall(query, limit, min_relevance=least, **chosen)
        return [as_document(hit, relevance=hit.relevance) for hit in hits]

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        return await asyncio.to_thread(
            self._get_relevant_documents, query, run_manager=run_manager.get_sync(), **options
        )


def _unranked(memory: Memory) -> Document:
    return as_document(Hit(memory, 0.0, {}, ""))


def as_document(hit: Hit, **more: float) -> Document:
    """Return a document as it was given, and any other memory with its fields as metadata."""
    memory = hit.memory
    if memory.document:
        return as_given(memory)
    metadata = {**hit_metadata(hit), "id": memory.id, "score": hit.score, **more}
    return Document(memory.content, id=memory.id, metadata=metadata)
