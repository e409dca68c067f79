"""Recall as a LlamaIndex retriever."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self, Unpack

from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.callbacks import CallbackManager
from llama_index.core.schema import (
    BaseNode,
    NodeWithScore,
    QueryBundle,
    TextNode,
    TransformComponent,
)
from llama_index.core.vector_stores import MetadataFilters

from vividmemory import Filters, Hit, Memory, VividMemory
from vividmemory.adapting import (
    around_the_match,
    as_data,
    checks_options,
    hit_metadata,
    retriever_filters,
)
from vividmemory_llamaindex import checks
from vividmemory_llamaindex.documents import LONGEST, NodeKeeper, as_retrieved, load
from vividmemory_llamaindex.filters import checked, passes

_SHOWN_TO_THE_MODEL = ("date", "source")


class VividRetriever(BaseRetriever, NodeKeeper):
    """One user's memories as nodes, best first. Retrieving strengthens nothing.

    A node's score is its relevance, from 0 to 1. At a `similarity_cutoff` of 0.5 an off-topic query
    gets nothing. A memory or an unsplit document is cut to the `max_characters` around its match.
    `filters` are an index's: `MetadataFilters` that a node's metadata must pass.
    The other keywords are `recall`'s filters: `VividRetriever(ana, role="user")`.
    """

    @checks_options
    def __init__(
        self,
        memory: VividMemory,
        similarity_top_k: int = 4,
        *,
        callback_manager: CallbackManager | None = None,
        filters: MetadataFilters | None = None,
        similarity_cutoff: float = 0.0,
        max_characters: int | None = LONGEST,
        **options: Unpack[Filters],
    ) -> None:
        super().__init__(callback_manager=callback_manager)
        self._memory = checks.one_users(memory)
        self._limit = checks.positive(similarity_top_k, "similarity_top_k")
        self._cutoff = checks.share(similarity_cutoff, "similarity_cutoff")
        self._size = checks.optional_positive(max_characters, "max_characters")
        self._filters = retriever_filters(options, _test(checked(filters)))

    @classmethod
    def from_documents(
        cls,
        documents: Iterable[BaseNode],
        memory: VividMemory,
        *,
        transformations: Sequence[TransformComponent] | None = None,
        **options: Any,
    ) -> Self:
        """Add these documents, and return a retriever of documents alone.

        Without `transformations`, long ones are split. A document's nodes replace its earlier ones.
        """
        size = LONGEST if transformations is None else None
        retriever = cls(memory, **{"kind": "document", "max_characters": size, **options})
        load(memory.documents, documents, transformations)
        return retriever

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        if not query_bundle.query_str.strip():  # an image alone, or a condensed blank
            return []
        query, least = query_bundle.query_str, self._cutoff
        hits = self._memory.recall(query, self._limit, min_relevance=least, **self._filters)
        return [NodeWithScore(node=as_node(hit, self._size), score=hit.relevance) for hit in hits]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)


def _test(filters: MetadataFilters | None) -> Callable[[Memory], bool] | None:
    if filters is None:
        return None

    def is_wanted(memory: Memory) -> bool:
        shown = memory if memory.document else as_node(Hit(memory, 0.0, {}, ""))
        return passes(filters, shown.metadata)

    return is_wanted


def as_node(hit: Hit, size: int | None = None) -> BaseNode:
    memory = hit.memory
    if memory.document:
        return as_retrieved(hit, size)
    metadata = {
        **hit_metadata(hit),
        "date": memory.at.date().isoformat(),
        "source": as_data(memory.speaker or memory.role or memory.kind),
    }
    hidden = [key for key in metadata if key not in _SHOWN_TO_THE_MODEL]
    return TextNode(
        id_=memory.id,
        text=around_the_match(hit, size),
        metadata=metadata,
        excluded_llm_metadata_keys=hidden,
        excluded_embed_metadata_keys=hidden,
    )
