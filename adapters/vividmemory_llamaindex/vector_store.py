"""One user's documents as a LlamaIndex vector store."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

from llama_index.core import VectorStoreIndex
from llama_index.core.base.embeddings.base import BaseEmbedding
from llama_index.core.schema import BaseNode, TransformComponent
from llama_index.core.vector_stores.types import (
    BasePydanticVectorStore,
    MetadataFilters,
    VectorStoreQuery,
    VectorStoreQueryMode,
    VectorStoreQueryResult,
)
from pydantic import PrivateAttr

from vividmemory import InvalidInputError, Memory, VividMemory
from vividmemory.adapting import Documents, checks_options
from vividmemory_llamaindex import checks
from vividmemory_llamaindex.documents import (
    LONGEST,
    as_draft,
    as_given,
    as_retrieved,
    keys_of,
    load,
    parts_of,
    source_of,
)
from vividmemory_llamaindex.filters import checked, passes

_MODES = ("default", "hybrid", "semantic_hybrid", "mmr")
_QUERY_OPTIONS = ("similarity_cutoff", "mmr_threshold", "mmr_prefetch_k")


class LeftToTheStore(BaseEmbedding):
    """Stands where LlamaIndex insists on an embedding model, and computes nothing."""

    embed_batch_size: int = 2048

    @classmethod
    def class_name(cls) -> str:
        return "LeftToTheStore"

    def __call__(self, nodes: Sequence[BaseNode], **_options: Any) -> Sequence[BaseNode]:
        """Mark nodes as embedded. An embedding that an earlier step gave stays for the caller."""
        for node in nodes:
            node.embedding = node.embedding or self._get_text_embedding("")
        return nodes

    async def acall(self, nodes: Sequence[BaseNode], **_options: Any) -> Sequence[BaseNode]:
        return self(nodes)

    def _get_text_embedding(self, text: str) -> list[float]:
        return [0.0]

    def _get_query_embedding(self, query: str) -> list[float]:
        raise InvalidInputError(
            "This embed_model serves only a VividVectorStore. Give other indexes a real one."
        )

    async def _aget_query_embedding(self, query: str) -> list[float]:
        return self._get_query_embedding(query)


class VividVectorStore(BasePydanticVectorStore):
    """Nodes, found by keywords and by the memory's own encoder. A score is a relevance, 0 to 1.

    Give an index its `embed_model`, so that no second model runs. A pipeline needs none. Nodes in
    a `collection` are kept apart, out of recall and the memory block too. An unsplit document is
    retrieved as the `max_characters` around its match.
    """

    stores_text: bool = True
    is_embedding_query: bool = False

    _memory: VividMemory = PrivateAttr()
    _documents: Documents = PrivateAttr()
    _size: int | None = PrivateAttr()

    @checks_options
    def __init__(
        self,
        memory: VividMemory,
        *,
        collection: str | None = None,
        max_characters: int | None = LONGEST,
    ) -> None:
        super().__init__(stores_text=True)
        self._memory, documents = checks.one_users(memory), memory.documents
        self._documents = documents if collection is None else documents.collection(collection)
        self._size = checks.optional_positive(max_characters, "max_characters")

    @classmethod
    def from_documents(
        cls,
        documents: Iterable[BaseNode],
        memory: VividMemory,
        *,
        transformations: Sequence[TransformComponent] | None = None,
        **options: Any,
    ) -> Self:
        """Return a store with these documents, whose nodes replace their earlier ones.

        Without `transformations`, long documents are split.
        """
        size = LONGEST if transformations is None else None
        store = cls(memory, **{"max_characters": size, **options})
        load(store._documents, documents, transformations)
        return store

    @classmethod
    def class_name(cls) -> str:
        """Return the name by which LlamaIndex knows this class."""
        return "VividVectorStore"

    @property
    def client(self) -> VividMemory:
        """The memory that holds the nodes."""
        return self._memory

    @property
    def embed_model(self) -> BaseEmbedding:
        """A placeholder for an index's `embed_model`. It computes nothing."""
        return LeftToTheStore()

    def as_index(self, **options: Any) -> VectorStoreIndex:
        """Return a `VectorStoreIndex` over this store. The keywords are that class's."""
        return VectorStoreIndex.from_vector_store(self, self.embed_model, **options)

    def add(self, nodes: Sequence[BaseNode], **_index_options: Any) -> list[str]:
        """Add or replace nodes by id, all or none. Their embeddings are dropped."""
        self._documents.add(drafts := list(map(as_draft, nodes)))
        return [draft["key"] for draft in drafts]

    def get_nodes(
        self, node_ids: list[str] | None = None, filters: MetadataFilters | None = None
    ) -> list[BaseNode]:
        """Return the nodes that have one of the ids and pass the filters."""
        return list(map(as_given, self._chosen(node_ids, filters)))

    def delete(self, ref_doc_id: str, **_index_options: Any) -> None:
        """Delete a document, and the nodes that it was split into."""
        self._documents.forget([ref_doc_id, *parts_of(self._documents, {ref_doc_id})])

    def delete_nodes(
        self,
        node_ids: list[str] | None = None,
        filters: MetadataFilters | None = None,
        **_index_options: Any,
    ) -> None:
        """Delete the nodes that have one of the ids and pass the filters."""
        if node_ids is None and filters is None:
            raise InvalidInputError("Pass node_ids or filters. To delete everything, use clear().")
        self._documents.forget(keys_of(self._chosen(node_ids, filters)))

    def clear(self) -> None:
        """Delete all of this store's documents. Other memories stay."""
        self._documents.forget(keys_of(self._documents.list()))

    def query(self, query: VectorStoreQuery, **options: Any) -> VectorStoreQueryResult:
        """Return the most relevant nodes. The keywords are a retriever's `vector_store_kwargs`."""
        _check(query, options)
        limit, hits = query.hybrid_top_k or query.similarity_top_k, []
        if query.query_str and query.query_str.strip():
            hits = self._documents.search(
                query.query_str,
                limit,
                where=_test(query),
                min_relevance=options.get("similarity_cutoff") or 0,
                diversity=_diversity(query, options),
                pool=options.get("mmr_prefetch_k", max(20, 4 * limit)),
            )
        nodes = [as_retrieved(hit, self._size) for hit in hits]
        scores = [hit.relevance for hit in hits]
        return VectorStoreQueryResult(nodes, scores, [node.node_id for node in nodes])

    # The base class's twins would block the event loop.

    async def async_add(self, nodes: Sequence[BaseNode], **_index_options: Any) -> list[str]:
        """Like `add`, off the event loop."""
        return await asyncio.to_thread(self.add, nodes)

    async def aget_nodes(
        self, node_ids: list[str] | None = None, filters: MetadataFilters | None = None
    ) -> list[BaseNode]:
        """Like `get_nodes`, off the event loop."""
        return await asyncio.to_thread(self.get_nodes, node_ids, filters)

    async def adelete(self, ref_doc_id: str, **_index_options: Any) -> None:
        """Like `delete`, off the event loop."""
        await asyncio.to_thread(self.delete, ref_doc_id)

    async def adelete_nodes(
        self,
        node_ids: list[str] | None = None,
        filters: MetadataFilters | None = None,
        **_index_options: Any,
    ) -> None:
        """Like `delete_nodes`, off the event loop."""
        await asyncio.to_thread(self.delete_nodes, node_ids, filters)

    async def aclear(self) -> None:
        """Like `clear`, off the event loop."""
        await asyncio.to_thread(self.clear)

    async def aquery(self, query: VectorStoreQuery, **options: Any) -> VectorStoreQueryResult:
        """Like `query`, off the event loop."""
        return await asyncio.to_thread(self.query, query, **options)

    def _chosen(self, ids: list[str] | None, filters: MetadataFilters | None) -> list[Memory]:
        filters = checked(filters)
        found = self._documents.list() if ids is None else self._documents.get(ids)
        return [one for one in found if filters is None or passes(filters, one.metadata)]


def _check(query: VectorStoreQuery, options: dict[str, Any]) -> None:
    if query.query_str is None:
        raise InvalidInputError("The search needs the query's words. Pass query_str.")
    if (mode := VectorStoreQueryMode(query.mode).value) not in _MODES:
        raise InvalidInputError(
            f"The mode {mode!r} is not offered. Use {' or '.join(_MODES)}: each searches by both "
            'keywords and meaning. For keywords alone, set recall.preset to "keyword".'
        )
    if unknown := options.keys() - _QUERY_OPTIONS:
        raise InvalidInputError(
            f"vector_store_kwargs has no {min(unknown)!r}. It takes {', '.join(_QUERY_OPTIONS)}."
        )


def _diversity(query: VectorStoreQuery, options: dict[str, Any]) -> float:
    if query.mode != VectorStoreQueryMode.MMR:
        return 0.0
    given = options.get("mmr_threshold", query.mmr_threshold)
    return 0.5 if given is None else 1 - checks.share(given, "mmr_threshold")


def _test(query: VectorStoreQuery) -> Callable[[Memory], bool] | None:
    """Return the query's test of a node. An index passes no ids as an empty list."""
    filters, nodes, sources = checked(query.filters), {*(query.node_ids or ())}, query.doc_ids

    def is_wanted(memory: Memory) -> bool:
        (key,) = keys_of([memory])
        return (
            (not nodes or key in nodes)
            and (not sources or (source_of(memory) or key) in sources)
            and (filters is None or passes(filters, memory.metadata))
        )

    return is_wanted if filters or nodes or sources else None
