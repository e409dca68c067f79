"""`memory.documents`: texts kept under the caller's own keys, out of the mechanisms' reach."""

import builtins
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.embedding.encoder import Encoder, Vectors
from vividmemory.errors import InvalidInputError, shown
from vividmemory.read.search import Search
from vividmemory.records import Hit, Item, Memory
from vividmemory.records.documents import Document
from vividmemory.records.memory import DocumentInfo, Strength, frozen
from vividmemory.retrieval.documents import varied
from vividmemory.retrieval.selection import Selection
from vividmemory.storage.changes import new_id
from vividmemory.storage.replica.replica import Replica
from vividmemory.storage.write import Write
from vividmemory.text.secrets import unmasked
from vividmemory.write.embed import embed
from vividmemory.write.forget import release_picture

_LONGEST_LIFETIME = timedelta(days=365_000)


class Documents:
    """Keeps texts under the caller's own keys, in the scope that this view writes to."""

    def __init__(self, access: Access, collection: str | None = None) -> None:
        self._access, self._collection = access, collection

    def collection(self, name: str) -> "Documents":
        """Return a separate set of documents, which no recall, list or block finds."""
        return Documents(self._access, validate.name(name, "A collection"))

    def add(
        self, documents: Iterable[Document], *, instead_of: Iterable[str] = ()
    ) -> builtins.list[Memory]:
        """Store documents, all or none, each in place of any with its key.

        The keys in `instead_of` are forgotten.
        """
        if isinstance(documents, str | Mapping) or not isinstance(documents, Iterable):
            raise InvalidInputError('Pass a list, such as [{"key": "faq-1", "content": "..."}].')
        documents = validate.batch(documents, "documents")
        access, now, place = self._access, self._access.now(), self._place
        drafts = {_info(d).key: d for d in (_draft(document, place, now) for document in documents)}
        outdated = [key for key in validate.ids(instead_of) if key not in drafts]
        encoder, stored = access.store.encoder, []
        vectors = self._vectors(encoder, drafts)
        with access.writing() as write:
            if access.store.encoder is not encoder:  # a reindex came between
                vectors = embed(access.store.encoder, list(drafts.values()))
            replica = write.replica
            expired = map(replica.memories.__getitem__, replica.expired(now.timestamp()))
            _remove(write, [m for m in expired if m.document and m.scope == place])
            _remove(write, [m for key in outdated for m in self._under(replica, key)])
            for (key, new), its_vectors in zip(drafts.items(), vectors, strict=True):
                info = replace(_info(new), number=write.changes.upto)
                if olds := [m for m in self._under(replica, key) if write.has(m.id)]:
                    first = _info(old := olds.pop())
                    info = replace(info, added_at=first.added_at, number=first.number)
                    new = replace(new, id=old.id, image=old.image)
                    if old.content.strip() and new.content.strip():  # a blank one is sealed by us
                        new = replace(new, privacy=old.privacy)
                    _remove(write, olds)
                stored.append(new := replace(new, document=info))
                write.put(new, its_vectors)
                write.set_strength(new.id, Strength(stability=1, reinforced_at=now, has_slept=True))
        return stored

    def get(self, keys: Iterable[str]) -> builtins.list[Memory]:
        """Return the documents in the order of the keys, leaving out a key that has none."""
        with self._access.reading() as replica:
            return self._current(replica, keys)

    def list(self, *, where: Callable[[Memory], bool] | None = None) -> builtins.list[Memory]:
        """Return the documents in the order in which their keys were first added."""
        with self._access.reading() as replica:
            found = replace(self._selection(where), include_sealed=True).memories(replica)
        return sorted(found, key=lambda memory: (_info(memory).added_at, _info(memory).number))

    def search(
        self,
        query: str,
        limit: int = 10,
        *,
        where: Callable[[Memory], bool] | None = None,
        min_relevance: float = 0.0,
        diversity: float = 0.0,
        pool: int = 20,
    ) -> builtins.list[Hit]:
        """Return the most relevant of these documents.

        A `diversity` up to 1 prefers, among the best `pool`, those unlike the ones already chosen.
        """
        text = validate.filled_text(query, "The query")
        access, limit = replace(self._access, shared=()), validate.whole_number(limit, "limit", 1)
        least = validate.number(min_relevance, "min_relevance", 0, 1)
        diversity = validate.number(diversity, "diversity", 0, 1)
        pool = validate.whole_number(pool, "pool", 1)
        depth, preset = max(limit, pool) if diversity else limit, access.config.recall.preset
        search = Search(
            access, text, self._selection(where), depth, preset, earlier=[], min_relevance=least
        )
        hits = search.best_hits()
        if not diversity:
            return hits
        with access.reading() as replica:
            return varied(replica, hits, limit, diversity)

    def renew(self, keys: Iterable[str]) -> None:
        """Start the lifetimes of these documents again."""
        with self._access.writing() as write:
            for memory in self._current(write.replica, keys):
                if lifetime := _info(memory).lifetime:
                    write.amend(replace(memory, expires_at=self._access.now() + lifetime))

    def forget(self, keys: Iterable[str]) -> int:
        """Remove these documents for good, all or none, and return how many there were."""
        keys = list(dict.fromkeys(validate.ids(keys)))
        with self._access.writing() as write:
            _remove(write, [memory for key in keys for memory in self._under(write.replica, key)])
            return len(self._current(write.replica, keys))

    @property
    def _place(self) -> str:
        """Return the documents' scope. A collection is a scope that no view sees."""
        home, name = self._access.home, self._collection
        return home if name is None else f"collection:{json.dumps([name, home])}"

    def _vectors(
        self, encoder: Encoder | None, drafts: Mapping[str, Memory]
    ) -> builtins.list[Vectors | None]:
        """Return the drafts' vectors. A text that is already under its key keeps those it has."""
        with self._access.reading() as replica:
            known = {
                key: replica.vectors_of(old.id)
                for key, draft in drafts.items()
                for old in self._under(replica, key)
                if old.content == draft.content
            }
        new = [key for key in drafts if known.get(key) is None]
        known.update(zip(new, embed(encoder, [drafts[key] for key in new]), strict=True))
        return [known[key] for key in drafts]

    def _selection(self, where: Callable[[Memory], bool] | None) -> Selection:
        selection = self._access.select({"kind": "document", "where": where})
        return replace(selection, scopes=frozenset({self._place}))

    def _under(self, replica: Replica, key: str) -> builtins.list[Memory]:
        return replica.derived(_DocumentIndex).under(replica, self._place, key)

    def _current(self, replica: Replica, keys: Iterable[str]) -> builtins.list[Memory]:
        now = self._access.now()
        found = (memory for key in validate.ids(keys) for memory in self._under(replica, key)[-1:])
        return [memory for memory in found if not memory.expires_at or now < memory.expires_at]


class _DocumentIndex:
    """An index of documents by scope and key. Rows are only appended, so it reads each once."""

    def __init__(self, _replica: Replica) -> None:
        self._ids: dict[tuple[str, str], list[str]] = {}
        self._rows_read = 0

    def under(self, replica: Replica, scope: str, key: str) -> list[Memory]:
        """Return the documents with a key: one at most, unless an import or move added more."""
        for id in dict.fromkeys(replica.passages.ids[self._rows_read :]):
            if (memory := replica.memories.get(id)) and memory.document:
                place = memory.scope, memory.document.key
                others = (
                    other_id
                    for other_id in self._ids.get(place, ())
                    if other_id in replica.memories
                )
                self._ids[place] = [*(other_id for other_id in others if other_id != id), id]
        self._rows_read = len(replica.passages)
        found = map(replica.memories.get, self._ids.get((scope, key), ()))
        return [memory for memory in found if memory and memory.scope == scope]


def _draft(document: Mapping[str, Any], place: str, now: datetime) -> Memory:
    fields = Document.__annotations__.keys()
    if not isinstance(document, Mapping) or not {"key", "content"} <= document.keys() <= fields:
        raise InvalidInputError(
            "A document is a dict with a key and content, and may have metadata, an attachment "
            "and a lifetime. Put anything else in its metadata."
        )
    key, lifetime = validate.filled_text(document["key"], "A key"), document.get("lifetime")
    try:
        content = validate.text(document["content"], "content")
        metadata, attachment = (
            validate.metadata(document.get(f), unmasked) for f in ("metadata", "attachment")
        )
    except InvalidInputError as error:
        raise InvalidInputError(f"In the document {key!r:.80}: {error}") from None
    if lifetime is not None and not (
        isinstance(lifetime, timedelta) and timedelta(0) < lifetime <= _LONGEST_LIFETIME
    ):
        raise InvalidInputError(
            f"lifetime must be a timedelta above 0 and under 1,000 years, not {shown(lifetime)}."
        )
    return Memory(
        id=new_id(),
        content=content,
        at=now,
        kind="document",
        scope=place,
        privacy="open" if content.strip() else "sealed",  # with no words, it answers no query
        expires_at=None if lifetime is None else now + lifetime,
        metadata=frozen(metadata),
        document=DocumentInfo(key, now, lifetime=lifetime, attachment=frozen(attachment)),
    )


def _info(memory: Memory) -> DocumentInfo:
    assert memory.document is not None
    return memory.document


def _remove(write: Write, documents: list[Memory]) -> None:
    """Erase documents. Nothing is derived from one, so no other memory needs looking at."""
    for document in documents:
        if write.has(document.id):
            write.erase(document.id)
            release_picture(write, document)
            for item in write.replica.items.citing(document.id, Item):
                write.erase(item.id)
