"""The half of the retriever that takes LangChain's documents in."""

import asyncio
import json
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from typing import Any, Self
from uuid import NAMESPACE_OID, uuid5

from langchain_core.documents import Document
from pydantic import BaseModel, ConfigDict

from vividmemory import InvalidInputError, Memory, VividMemory


class DocumentKeeper(BaseModel):
    """Its methods have the names and the meaning of a vector store's."""

    memory: VividMemory

    model_config = ConfigDict(arbitrary_types_allowed=True)

    @classmethod
    def from_documents(
        cls, documents: Iterable[Document], memory: VividMemory, **fields: Any
    ) -> Self:
        """A retriever of documents alone, with these added."""
        filters = {"kind": "document", **fields.pop("filters", {})}
        retriever = cls(memory=memory, **{**fields, "filters": filters})
        retriever.add_documents(documents)
        return retriever

    def add_documents(
        self, documents: Iterable[Document], *, ids: Sequence[str] | None = None
    ) -> list[str]:
        """Add or replace all or none. One with no id gets one from its text and metadata."""
        keys: list[str] = []

        def keyed() -> Iterator[Any]:  # lazily, so that the engine's limit on a batch holds
            for document in documents:
                if not isinstance(document, Document):
                    raise InvalidInputError("Pass a list of LangChain Documents.")
                key = ids[len(keys)] if ids and len(keys) < len(ids) else _id_of(document)
                keys.append(key)
                yield {"key": key, "content": document.page_content, "metadata": document.metadata}
            if ids is not None and (isinstance(ids, str) or len(ids) != len(keys)):
                raise InvalidInputError(f"Pass a list of {len(keys)} ids, one for each document.")

        self.memory.documents.add(keyed())
        return keys

    def get_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        return list(map(as_given, self.memory.documents.get(ids)))

    def delete(self, ids: Sequence[str]) -> bool:
        """Unknown ids are passed over."""
        self.memory.documents.forget(ids)
        return True

    async def aadd_documents(
        self, documents: Iterable[Document], *, ids: Sequence[str] | None = None
    ) -> list[str]:
        return await asyncio.to_thread(self.add_documents, documents, ids=ids)

    async def aget_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        return await asyncio.to_thread(self.get_by_ids, ids)

    async def adelete(self, ids: Sequence[str]) -> bool:
        return await asyncio.to_thread(self.delete, ids)


def as_given(memory: Memory) -> Document:
    assert memory.document is not None
    return Document(memory.content, id=memory.document.key, metadata=deepcopy(memory.metadata))


def _id_of(document: Document) -> str:
    if document.id:
        return document.id
    fields = sorted(document.metadata.items(), key=lambda field: str(field[0]))
    return str(uuid5(NAMESPACE_OID, json.dumps([document.page_content, fields], default=str)))
