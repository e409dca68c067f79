"""Recall as a LangChain retriever."""

import asyncio
from collections.abc import Callable
from typing import Any

from langchain_core.callbacks import (
    AsyncCallbackManagerForRetrieverRun,
    CallbackManagerForRetrieverRun,
)
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableConfig
from pydantic import ConfigDict, Field, ValidationError

from vividmemory import Filters, Hit, InvalidInputError, Memory, VividMemory
from vividmemory_langchain.documents import DocumentKeeper, as_given
from vividmemory_langchain.filters import compile_filter
from vividmemory_langchain.identity import require_user
from vividmemory_langchain.place import placed

DocumentFilter = dict[str, Any] | Callable[[Document], bool]


class VividRetriever(BaseRetriever, DocumentKeeper):
    """One user's memories as documents, best first. Retrieving strengthens nothing.

    `k` and `filters` can also be given per call, where they take precedence:
    `retriever.invoke("my diet", k=2, filters={"role": "user"})`.
    So can `filter`, a vector store's: a dict that metadata must match, or a test of a document.
    """

    # A misplaced filter must not be dropped in silence.
    model_config = ConfigDict(extra="forbid")

    memory: VividMemory
    k: int = 4
    filters: dict[str, Any] = Field(default_factory=dict)
    filter: DocumentFilter | None = None

    def __init__(self, memory: VividMemory, **fields: Any) -> None:
        try:
            super().__init__(**{"memory": memory, **fields})
        except ValidationError as error:
            problems = "; ".join(f"{found['loc'][0]}: {found['msg']}" for found in error.errors())
            raise InvalidInputError(
                f"Bad VividRetriever option ({problems}). It takes a memory, k, and filters such "
                'as filters={"role": "user"}.'
            ) from None
        require_user(memory)

    # The hooks below are not given the config, which names the thread and the workspace.

    def invoke(
        self, input: str, config: RunnableConfig | None = None, **options: Any
    ) -> list[Document]:
        return super().invoke(input, config, view=placed(self.memory, config=config), **options)

    async def ainvoke(
        self, input: str, config: RunnableConfig | None = None, **options: Any
    ) -> list[Document]:
        view = placed(self.memory, config=config)
        return await super().ainvoke(input, config, view=view, **options)

    def _get_relevant_documents(
        self,
        query: str,
        *,
        run_manager: CallbackManagerForRetrieverRun,
        filter: DocumentFilter | None = None,
        k: int | None = None,
        filters: Filters | None = None,
        view: VividMemory | None = None,
    ) -> list[Document]:
        if filter := self.filter if filter is None else filter:
            filters = _narrowed({**self.filters, **(filters or {})}, filter)
        chosen: dict[str, Any] = {**self.filters, **(filters or {})}
        if chosen.get("include_sealed"):
            raise InvalidInputError(
                "A retriever feeds a model, so it gives no sealed memory. Use memory.recall()."
            )
        hits = (view or self.memory).recall(query, limit=self.k if k is None else k, **chosen)
        return [_document(hit) for hit in hits]

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        return await asyncio.to_thread(
            self._get_relevant_documents, query, run_manager=run_manager.get_sync(), **options
        )


def _narrowed(filters: dict[str, Any], filter: DocumentFilter) -> Any:
    matches, where = compile_filter(None if callable(filter) else filter), filters.get("where")

    def passes(memory: Memory) -> bool:
        if where and not where(memory):
            return False
        if memory.document and not callable(filter):  # spares building each document
            return matches(memory.metadata)
        document = _document(Hit(memory, 0.0, {}, ""))
        return filter(document) if callable(filter) else matches(document.metadata)

    return {**filters, "where": passes}


def _document(hit: Hit) -> Document:
    memory = hit.memory
    if memory.document:
        return as_given(memory)
    return Document(
        id=memory.id,
        page_content=memory.content,
        metadata={
            **memory.metadata,
            "id": memory.id,
            "at": memory.at.isoformat(),
            "kind": memory.kind,
            "role": memory.role,
            "speaker": memory.speaker,
            "session": memory.session,
            "emotion": memory.emotion,
            "importance": memory.importance,
            "score": hit.score,
            "excerpt": hit.excerpt,
        },
    )
