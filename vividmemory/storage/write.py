"""One transaction on one user's records."""

from typing import TYPE_CHECKING, TypeVar

from vividmemory.embedding.encoder import Vectors
from vividmemory.records import Item, Memory
from vividmemory.records.memory import Strength, TranscriptLine
from vividmemory.storage.changes import VECTOR_TYPE, Changes, Entry, Picture, Record, new_id
from vividmemory.storage.replica.replica import Replica
from vividmemory.storage.vectors.index import keys_of

if TYPE_CHECKING:
    from vividmemory.storage.journal.user_rows import UserRows

_I = TypeVar("_I", bound=Item)


class Write:
    """Collects changes to make at once. `replica` is up to date, and has none of them yet."""

    def __init__(self, user_rows: "UserRows", replica: Replica) -> None:
        self.replica = replica
        self.changes = Changes(replica.change)
        self.has_new_text = False
        self.needs_scrub = False
        self.dead_keys: list[str] = []
        """What the vectors of forgotten and reworded memories are called in Chroma."""
        self._user_rows = user_rows
        self._entries: dict[str, Entry] = {}

    def has(self, id: str) -> bool:
        """Whether a memory or an item is there, as this write leaves it so far."""
        if id in self._entries:
            return self._entries[id].record is not None
        return id in self.replica.memories or id in self.replica.items

    def has_row(self, id: str) -> bool:
        """Whether the id is taken, be it by a forgotten record."""
        return id in self._entries or self.replica.has_row(id)

    def memory(self, id: str) -> Memory:
        """Return a memory as this write leaves it so far."""
        record = self._entries[id].record if id in self._entries else self.replica.memories[id]
        assert isinstance(record, Memory)
        return record

    def find(self, id: str) -> Memory | None:
        """Return a memory as this write leaves it so far, or None if there is none."""
        return self.memory(id) if self.has(id) else None

    def item(self, kind: type[_I], id: str) -> _I | None:
        record = (
            self._entries[id].record if id in self._entries else self.replica.items.of(kind).get(id)
        )
        return record if isinstance(record, kind) else None

    def vectors_of(self, id: str) -> Vectors | None:
        """Return a memory's vectors, be it a new one."""
        if id in self._entries and (vectors := self._entries[id].vectors) is not None:
            return vectors
        return self.replica.vectors_of(id) if id in self.replica.memories else None

    def position(self, id: str) -> int:
        """Return the change that wrote a memory's text or made an item, which orders them."""
        if id in self._entries:
            return self._entries[id].position
        return self.replica.positions.get(id) or self.replica.items.position(id) or 0

    def strength(self, id: str) -> Strength:
        return self.changes.strengths.get(id) or self.replica.strengths[id]

    def put(self, memory: Memory, vectors: Vectors | None) -> None:
        """Store a memory that is new, or has a new text, time or scope."""
        self.has_new_text = True
        self._mark_vectors_deleted(memory.id)
        entry = self._enter(memory.id, memory)
        entry.position = self.changes.upto
        entry.vectors = None if vectors is None else vectors.astype(VECTOR_TYPE)

    def complete(self, memory: Memory, vectors: Vectors | None) -> None:
        """Store a memory with new vectors or statements, whose text and place are unchanged."""
        self.has_new_text = True
        entry = self._enter(memory.id, memory)
        entry.vectors = None if vectors is None else vectors.astype(VECTOR_TYPE)

    def amend(self, memory: Memory) -> None:
        """Store a memory whose text, time and scope are unchanged."""
        self._enter(memory.id, memory)

    def set_strength(self, id: str, strength: Strength) -> None:
        self.changes.upto += 1
        self.changes.strengths[id] = strength

    def save(self, item: Item) -> None:
        self._enter(item.id, item)

    def add_line(self, line: TranscriptLine) -> None:
        self._enter(new_id(), line)

    def add_tombstone(self, id: str) -> None:
        """Mark an id that was forgotten in another store, so that it never comes back here."""
        self._enter(id, None)

    def add_picture(self, sha256: str, data: bytes) -> None:
        if self._user_rows.picture(sha256) is None:
            self._enter(self._user_rows.picture_id(sha256), Picture(data)).is_new = True

    def remove_picture(self, sha256: str) -> None:
        self.erase(self._user_rows.picture_id(sha256))

    def erase(self, id: str) -> None:
        """Erase a record that an earlier write stored, and get its bytes out of the files."""
        self.delete(id)
        self.needs_scrub = True

    def delete(self, id: str) -> None:
        """Remove a record cheaply. Unlike `erase`, this may leave its bytes in the files."""
        self._mark_vectors_deleted(id)
        entry = self._enter(id, None)
        entry.position, entry.is_new = self.changes.upto, False
        entry.leaves_a_row = self.replica.has_row(id)
        self.changes.strengths.pop(id, None)

    def line_ids(self, session: str) -> list[str]:
        return self._user_rows.line_ids(session)

    def transcripts(self) -> list[dict[str, TranscriptLine]]:
        return self._user_rows.transcripts()

    @property
    def rows(self) -> "UserRows":
        """The journal as this write found it, for reading what replicas do not hold."""
        return self._user_rows

    def _mark_vectors_deleted(self, id: str) -> None:
        if id in self.replica.memories:
            self.dead_keys += keys_of(id, self.replica.positions[id], len(self.replica.rows[id]))

    def _enter(self, id: str, record: Record | None) -> Entry:
        """Return the record's entry, of which there is one however often it is written."""
        self.changes.upto += 1
        if id not in self._entries:
            position = (
                self.replica.positions.get(id)
                or self.replica.items.position(id)
                or self.changes.upto
            )
            self._entries[id] = Entry(id, record, position, is_new=not self.replica.has_row(id))
            self.changes.entries.append(self._entries[id])
        self._entries[id].record = record
        return self._entries[id]
