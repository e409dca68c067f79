"""LangChain's documents as the engine's, and back."""

import asyncio
import json
from collections.abc import Iterable, Sequence
from copy import deepcopy
from uuid import NAMESPACE_OID, uuid5

from langchain_core.documents import Document
from pydantic import BaseModel, ConfigDict

from vividmemory import Document as Draft
from vividmemory import InvalidInputError, Memory, VividMemory
from vividmemory.adapting import read_batch


class DocumentKeeper(BaseModel):
    """Adds, gets and deletes documents, with the method names and meanings of a vector store."""

    memory: VividMemory

    model_config = ConfigDict(arbitrary_types_allowed=True)

    def add_documents(
        self, documents: Iterable[Document], *, ids: Sequence[str] | None = None
    ) -> list[str]:
        """Add or replace documents, all or none. A missing id is made from text and metadata."""
        self.memory.documents.add(drafts := drafts_of(documents, ids))
        return [draft["key"] for draft in drafts]

    def get_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        """Return the documents with these ids, leaving out unknown ones."""
        return list(map(as_given, self.memory.documents.get(ids)))

    def delete(self, ids: Sequence[str]) -> bool:
        """Delete the documents with these ids, passing over unknown ones."""
        self.memory.documents.forget(ids)
        return True

    async def aadd_documents(
        self, documents: Iterable[Document], *, ids: Sequence[str] | None = None
    ) -> list[str]:
        """Like `add_documents`, off the event loop."""
        return await asyncio.to_thread(self.add_documents, documents, ids=ids)

    async def aget_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        """Like `get_by_ids`, off the event loop."""
        return await asyncio.to_thread(self.get_by_ids, ids)

    async def adelete(self, ids: Sequence[str]) -> bool:
        """Like `delete`, off the event loop."""
        return await asyncio.to_thread(self.delete, ids)


def drafts_of(documents: Iterable[Document], ids: Sequence[str | None] | None) -> list[Draft]:
    """Return what `documents.add` takes. A missing id is made from text and metadata."""
    drafts = read_batch(map(_draft, documents), "documents")
    if ids is not None:
        if isinstance(ids, str) or len(ids) != len(drafts):
            raise InvalidInputError(f"Pass a list of {len(drafts)} ids, one for each document.")
        for draft, id in zip(drafts, ids, strict=True):
            draft["key"] = draft["key"] if id is None else id
    return drafts


def as_given(memory: Memory) -> Document:
    assert memory.document is not None
    return Document(memory.content, id=memory.document.key, metadata=deepcopy(memory.metadata))


def _draft(document: Document) -> Draft:
    if not isinstance(document, Document):
        raise InvalidInputError("Pass a list of LangChain Documents.")
    return Draft(key=_id_of(document), content=document.page_content, metadata=document.metadata)


def _id_of(document: Document) -> str:
    if document.id:
        return document.id
    fields = sorted(document.metadata.items(), key=lambda field: str(field[0]))
    return str(uuid5(NAMESPACE_OID, json.dumps([document.page_content, fields], default=str)))
