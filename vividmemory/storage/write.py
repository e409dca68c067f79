"""One transaction on one user's records."""

import secrets

from sqlalchemy import Connection

from vividmemory.embedding.encoder import Vectors
from vividmemory.records import Memory, Strength, TranscriptLine
from vividmemory.storage.changes import Changes, Entry, Record
from vividmemory.storage.journal import VECTOR_TYPE, Journal
from vividmemory.storage.vectors import keys_of
from vividmemory.storage.view import UserView


def new_id() -> str:
    return secrets.token_hex(10)


class Write:
    """Collects changes to make at once. `view` is up to date, and shows none of them yet."""

    def __init__(
        self, journal: Journal, connection: Connection, owner: str, view: UserView
    ) -> None:
        self.view = view
        self.changes = Changes(view.change)
        self.has_new_text = False
        self.needs_scrub = False
        self.dead_keys: list[str] = []
        """What the vectors of forgotten memories are called in Chroma."""
        self._journal, self._connection, self._owner = journal, connection, owner

    def put(self, memory: Memory, vectors: Vectors | None) -> None:
        """Store a memory that is new, or has a new text or time."""
        self.has_new_text = True
        stored: Vectors | None = None if vectors is None else vectors.astype(VECTOR_TYPE)
        self._enter(memory.id, memory, stored, is_new=memory.id not in self.view.memories)

    def amend(self, memory: Memory) -> None:
        """Store a memory whose text and time are unchanged."""
        self._count()
        self.changes.entries.append(Entry(memory.id, memory, self.view.positions[memory.id]))

    def set_strength(self, id: str, strength: Strength) -> None:
        self._count()
        self.changes.strengths[id] = strength

    def add_line(self, line: TranscriptLine) -> None:
        self._enter(new_id(), line, is_new=True)

    def remove(self, id: str) -> None:
        if id in self.view.memories:
            self.dead_keys += keys_of(id, self.view.positions[id], len(self.view.rows[id]))
        self._enter(id, None)

    def erase(self) -> None:
        self._journal.erase(self._connection, self._owner)
        self._count()
        self.changes.reset = self.needs_scrub = True

    def transcript(self, session: str) -> dict[str, TranscriptLine]:
        thread = self._journal.thread_of(self._owner, session)
        return self._journal.lines(self._connection, self._owner, thread)

    def transcripts(self) -> list[dict[str, TranscriptLine]]:
        threads = self._journal.threads(self._connection, self._owner)
        return [self._journal.lines(self._connection, self._owner, thread) for thread in threads]

    def _enter(
        self, id: str, record: Record | None, vectors: Vectors | None = None, is_new: bool = False
    ) -> None:
        self.changes.entries.append(Entry(id, record, self._count(), vectors, is_new))

    def _count(self) -> int:
        self.changes.upto += 1
        return self.changes.upto
