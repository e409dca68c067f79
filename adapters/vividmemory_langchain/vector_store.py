"""One user's documents as a LangChain vector store."""

import asyncio
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import VectorStore

from vividmemory import InvalidInputError, VividMemory
from vividmemory.adapting import read_batch
from vividmemory.errors import did_you_mean
from vividmemory_langchain.documents import as_given, drafts_of
from vividmemory_langchain.filters import DocumentFilter, memory_test
from vividmemory_langchain.identity import require_user


class VividVectorStore(VectorStore):
    """Documents, found by keywords and by the memory's own encoder. They come back as given.

    A score is a relevance from 0 to 1: at a `score_threshold` of 0.5 an off-topic query gets
    nothing. Documents in a `collection` are kept apart, out of recall and the memory block too.
    """

    def __init__(self, memory: VividMemory, *, collection: str | None = None) -> None:
        require_user(memory)
        self.memory, documents = memory, memory.documents
        self._documents = documents if collection is None else documents.collection(collection)

    @classmethod
    def from_texts(
        cls,
        texts: list[str],
        embedding: VividMemory | Embeddings | None = None,
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        **options: Any,
    ) -> Self:
        """Return a store with these texts. Pass the memory in place of `embedding`, or by name."""
        if isinstance(embedding, VividMemory):
            options["memory"] = embedding
        elif "memory" not in options:
            raise InvalidInputError(
                "Pass a VividMemory in place of the embedding. To use an embedding of your own, "
                "open it as VividMemory(store, user=..., embedder=embedding)."
            )
        elif embedding is not None:
            warnings.warn("The embedding is not used: the memory has its own.", stacklevel=2)
        if "transformations" in options:
            raise InvalidInputError(
                "Split the documents first, as a text splitter's split_documents does. "
                "Only LlamaIndex's from_documents takes transformations."
            )
        _refuse_unknown(options, "memory", "collection")
        store = cls(**options)
        store.add_texts(texts, metadatas, ids=ids)
        return store

    @classmethod
    def from_documents(
        cls,
        documents: list[Document],
        embedding: VividMemory | Embeddings | None = None,
        **options: Any,
    ) -> Self:
        """Like `from_texts`, for documents."""
        documents = read_batch(documents, "documents")  # the base class reads them three times
        return super().from_documents(documents, embedding, **options)  # type: ignore[arg-type]

    # The base class's twins insist on an embedding.

    @classmethod
    async def afrom_texts(cls, texts: list[str], *arguments: Any, **options: Any) -> Self:
        """Like `from_texts`, off the event loop."""
        return await asyncio.to_thread(cls.from_texts, texts, *arguments, **options)

    @classmethod
    async def afrom_documents(
        cls, documents: list[Document], *arguments: Any, **options: Any
    ) -> Self:
        """Like `from_documents`, off the event loop."""
        return await asyncio.to_thread(cls.from_documents, documents, *arguments, **options)

    def add_texts(
        self,
        texts: Iterable[str],
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        **options: Any,
    ) -> list[str]:
        """Like `add_documents`, for texts."""
        if isinstance(texts, str):
            raise InvalidInputError("Pass a list of texts, not one text.")
        texts = read_batch(texts, "texts")  # the base class spends an iterator, and adds nothing
        metadatas = metadatas or [{} for _ in texts]
        if len(metadatas) != len(texts):
            raise InvalidInputError(f"Pass a list of {len(texts)} metadatas, one for each text.")
        pairs = zip(texts, metadatas, strict=True)
        documents = [Document(text, metadata=metadata) for text, metadata in pairs]
        return self.add_documents(documents, ids, **options)

    def add_documents(
        self,
        documents: Iterable[Document],
        ids: Sequence[str | None] | None = None,
        **options: Any,
    ) -> list[str]:
        """Add or replace documents, all or none. A missing id is made from text and metadata."""
        _refuse_unknown(options, "batch_size")  # index() passes it, having made the batch itself
        self._documents.add(drafts := drafts_of(documents, ids))
        return [draft["key"] for draft in drafts]

    def get_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        """Return the documents with these ids, leaving out unknown ones."""
        return list(map(as_given, self._documents.get(ids)))

    def delete(
        self, ids: list[str] | None = None, *, filter: DocumentFilter | None = None, **options: Any
    ) -> bool:
        """Delete the documents that have one of the ids and pass the filter. `{}` passes all."""
        _refuse_unknown(options)
        if filter is not None:
            passes = memory_test(filter, as_given)
            found = self._documents.list() if ids is None else self._documents.get(ids)
            ids = [one.document.key for one in found if one.document and passes and passes(one)]
        if ids is None:
            raise InvalidInputError("Pass ids or a filter. To delete everything, pass filter={}.")
        self._documents.forget(ids)
        return True

    def similarity_search(self, query: str, k: int = 4, **options: Any) -> list[Document]:
        """Return the most relevant documents. It takes a `filter` and a `score_threshold`."""
        return [document for document, _ in self.similarity_search_with_score(query, k, **options)]

    def similarity_search_with_score(
        self, query: str, k: int = 4, **options: Any
    ) -> list[tuple[Document, float]]:
        """Return the most relevant documents, each with its relevance. Higher is better."""
        return self._search(query, k, options)

    def max_marginal_relevance_search(
        self, query: str, k: int = 4, fetch_k: int = 20, lambda_mult: float = 0.5, **options: Any
    ) -> list[Document]:
        """Return relevant documents that are unlike each other, from among the best `fetch_k`."""
        if not isinstance(lambda_mult, int | float) or not 0 <= lambda_mult <= 1:
            raise InvalidInputError(f"lambda_mult must be from 0 to 1, not {lambda_mult!r:.40}.")
        found = self._search(query, k, options, diversity=1 - lambda_mult, pool=fetch_k)
        return [document for document, _ in found]

    def max_marginal_relevance_search_by_vector(
        self, embedding: list[float], *arguments: Any, **options: Any
    ) -> list[Document]:
        """Raise an error, since the search needs the query's words."""
        return self.similarity_search_by_vector(embedding)

    def similarity_search_by_vector(
        self, embedding: list[float], k: int = 4, **options: Any
    ) -> list[Document]:
        """Raise an error, since the search needs the query's words."""
        raise NotImplementedError("The search needs the query's words. Use similarity_search.")

    def _select_relevance_score_fn(self) -> Callable[[float], float]:
        return float  # a score is a relevance already

    def _search(
        self, query: str, k: int, options: dict[str, Any], **variety: Any
    ) -> list[tuple[Document, float]]:
        _refuse_unknown(options, "filter", "score_threshold")
        where, least = memory_test(options.get("filter"), as_given), options.get("score_threshold")
        if isinstance(query, str) and not query.strip():  # the usual way to list by a filter
            if not isinstance(k, int) or k < 1:
                raise InvalidInputError(f"k must be a whole number of 1 or more, not {k!r:.40}.")
            listed = [] if least else self._documents.list(where=where)[:k]
            return [(as_given(memory), 0.0) for memory in listed]
        hits = self._documents.search(query, k, where=where, min_relevance=least or 0, **variety)
        return [(as_given(hit.memory), hit.relevance) for hit in hits]


def _refuse_unknown(options: dict[str, Any], *known: str) -> None:
    """Refuse another store's keyword, such as `where`, which must not be dropped in silence."""
    if unknown := options.keys() - known:
        raise InvalidInputError(
            f"VividVectorStore has no option {min(unknown)!r}.{did_you_mean(min(unknown), known)} "
            "A search takes k, filter and score_threshold."
        )
