"""One user's memories in memory, indexed. It is rebuilt from the journal, and never the reverse."""

import threading
from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar

import numpy as np

from vividmemory.embedding.encoder import Signature, Vectors
from vividmemory.embedding.minilm import is_english
from vividmemory.records import Item, Memory
from vividmemory.records.memory import Strength
from vividmemory.storage.changes import Changes, Entry
from vividmemory.storage.column import Mask, Rows, Scores
from vividmemory.storage.replica.bm25 import KeywordIndex
from vividmemory.storage.replica.items import Items
from vividmemory.storage.replica.passages import Passages
from vividmemory.storage.replica.statements import Statements
from vividmemory.storage.vectors.index import VectorIndex, keys_of
from vividmemory.text.languages import is_foreign, is_latin
from vividmemory.text.passages import split_passages

_T = TypeVar("_T")
_RAREST_TERMS = 4
_LATEST_WITH_EACH = 3


class Replica:
    """A user's records with their indexes. `Access.reading` and `Access.writing` lock it."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.vectors: VectorIndex | None = None
        self.clear()

    def clear(self) -> None:
        if self.vectors:
            self.vectors.release()
        self.vectors = None
        self.signature: Signature | None = None
        self.change = 0
        self.memories: dict[str, Memory] = {}
        self.strengths: dict[str, Strength] = {}
        self.positions: dict[str, int] = {}
        self.rows: dict[str, range] = {}
        self.ids_by_content: dict[str, list[str]] = {}
        self.items = Items()
        self.unslept: set[str] = set()
        """The memories that no sleep has seen."""
        self.forgotten: set[str] = set()
        self.edited: list[str] = []
        """The ids that were changed or removed, in order, for `derived` objects to follow."""
        self.passages = Passages()
        self.statements = Statements()
        self.incomplete: set[str] = set()
        """The memories that lack their vectors, or have not been read into statements."""
        self.retry_at = 0.0
        """By `time.monotonic`, when completing them may be tried again after a failure."""
        self.keywords = KeywordIndex()
        self.vector_sum: Scores = np.zeros(1)
        """Over distinct texts: a thousand times "ok" must not become the centre of a life."""
        self._derived: dict[object, Any] = {}
        self._watchers: list[set[str]] = []

    def watch(self) -> set[str]:
        """A set that from now on is given the id of each record or strength that changes."""
        self._watchers.append(set())
        return self._watchers[-1]

    def derived(self, build: Callable[["Replica"], _T]) -> _T:
        """An object of a higher layer that lives and dies with this replica."""
        if build not in self._derived:
            self._derived[build] = build(self)
        built: _T = self._derived[build]
        return built

    def memory_at(self, row: int) -> Memory:
        return self.memories[self.passages.ids[row]]

    def scaled(self, cosines: Scores) -> Scores:
        """Put cosines on a scale where unrelated text is at 0, whichever encoder made them."""
        baseline = self.signature.baseline if self.signature else 0.0
        return np.maximum(cosines - baseline, 0) / max(1 - baseline, 1e-6)

    def reads(self, language: str | None) -> bool:
        """Whether the encoder knows a language. If not, all texts in it look alike."""
        return not (is_foreign(language) and self.signature and is_english(self.signature))

    def is_read(self, rows: Rows) -> Mask:
        """Whether these rows' vectors mean anything."""
        languages = self.passages.language
        if all(map(self.reads, languages.in_use())):
            return np.ones(rows.shape, np.bool_)
        usual = self.passages.usual_language
        unshown = usual if is_latin(usual) else None
        table = np.array([self.reads(str(name) if name else unshown) for name in languages.codes])
        is_read: Mask = table[languages.column.values[rows]]
        return is_read

    def memory_of(self, number: int) -> Memory:
        """Return the memory that holds the statement with this number."""
        return self.memory_at(self.statements.row.values[number])

    def text_of(self, number: int) -> str:
        """Return the words of the statement with this number."""
        statement = self.statements.records[number]
        return self.memory_of(number).content[statement.start : statement.end]

    def terms_of(self, id: str, passages: int | None = None) -> set[str]:
        rows = self.rows[id][:passages]
        return set().union(*self.passages.terms[rows.start : rows.stop])

    def sharing_rare_terms(self, terms: set[str], before: int | None = None) -> list[str]:
        """A few memories that may be worded alike, however many there are."""
        row = len(self.passages) if before is None else before
        rows = self.keywords.rows_before(row, terms, _RAREST_TERMS, _LATEST_WITH_EACH)
        return list(dict.fromkeys(self.passages.ids[row] for row in rows))

    def vectors_of(self, id: str) -> Vectors | None:
        """Return a memory's vectors as they are stored: its passages', then its statements'."""
        if not self.vectors or self.memories[id].awaits_vectors:
            return None
        own, sentences = self.statements.of_memory.get(id), self.statements.vectors
        passages = self.vectors.matrix.values[self.rows[id]]
        return np.concatenate([passages, sentences.values[own]]) if own and sentences else passages

    def use_vectors(self, signature: Signature, vectors: VectorIndex) -> None:
        """Start keeping vectors. Any memories so far were stored while the encoder was down."""
        self.signature, self.vectors, size = signature, vectors, len(self.passages)
        self.statements.use_vectors(width := len(signature.probe))
        self.vector_sum = np.zeros(width)
        if size:
            keys = [f"0.removed.{row}" for row in range(size)]
            for id, rows in self.rows.items():
                keys[rows.start : rows.stop] = keys_of(id, self.positions[id], len(rows))
            vectors.add(keys, np.zeros((size, width), np.float32), waiting=range(size))

    def expired(self, now: float) -> list[str]:
        passages = self.passages
        rows = (passages.alive.values & (passages.expires_at.values <= now)).nonzero()[0]
        return list(dict.fromkeys(passages.ids[row] for row in rows.tolist()))

    def still_has(self, memory: Memory) -> bool:
        """Whether what was derived from it, with no lock held, may still be stored."""
        now = self.memories.get(memory.id)
        return bool(
            now and now.is_derivable and (now.content, now.scope) == (memory.content, memory.scope)
        )

    def kept_from_history(self, now: datetime) -> list[Memory]:
        """Return the memories that are sealed, withheld or expired."""
        passages = self.passages
        is_limited = passages.is_hidden.values | (passages.expires_at.values <= now.timestamp())
        rows = (is_limited & passages.alive.values & passages.is_first.values).nonzero()[0]
        return [m for m in map(self.memory_at, rows.tolist()) if not m.may_stay_in_history(now)]

    def has_row(self, id: str) -> bool:
        """Whether the journal has a row of this id, be it a forgotten record's."""
        return id in self.memories or id in self.items or id in self.forgotten

    def apply(self, changes: Changes) -> None:
        written = []
        for entry in changes.entries:
            if entry.id in self.memories:
                self.edited.append(entry.id)
                if isinstance(entry.record, Memory) and entry.position == self.positions[entry.id]:
                    self._amend(entry.record, entry.vectors)
                    continue
                self._remove(entry.id)
            if isinstance(entry.record, Memory):
                written.append((entry, entry.record))
            elif isinstance(entry.record, Item):
                self.items.put(entry.record, entry.position)
            elif entry.record is None:
                self.items.discard(entry.id)
                self.forgotten.update([entry.id] if entry.leaves_a_row else [])
                self.unslept.discard(entry.id)
                self.strengths.pop(entry.id, None)
        if written:
            self._add(written)
        self.strengths.update(changes.strengths)
        self.unslept.difference_update(changes.strengths)
        self.unslept.update(id for id, state in changes.strengths.items() if not state.has_slept)
        for touched in self._watchers:
            touched.update(changes.strengths, (entry.id for entry in changes.entries))
        self.change = changes.upto

    def _add(self, written: list[tuple[Entry, Memory]]) -> None:
        owners: list[Memory] = []
        texts: list[str] = []
        keys: list[str] = []
        repeats: list[bool] = []
        for entry, memory in written:
            passages = split_passages(memory.content)
            first = len(self.passages) + len(texts)
            self.memories[memory.id] = memory
            self.positions[memory.id] = entry.position
            self.rows[memory.id] = range(first, first + len(passages))
            twins = [] if memory.document else self.ids_by_content.setdefault(memory.content, [])
            repeats += [bool(twins)] * len(passages)
            twins.append(memory.id)
            owners += [memory] * len(passages)
            texts += passages
            keys += keys_of(memory.id, entry.position, len(passages))
        self.passages.add(owners, texts, repeats)
        self.keywords.add(self.passages.terms[-len(texts) :])
        sentences = None
        if self.vectors:
            parts = [self._split(memory, entry.vectors) for entry, memory in written]
            waiting = {row for _, m in written if m.awaits_vectors for row in self.rows[m.id]}
            self.vectors.add(keys, np.concatenate([part[0] for part in parts]), waiting)
            sentences = np.concatenate([part[1] for part in parts])
            added = self.vectors.matrix.values[-len(texts) :]
            self.vector_sum = self.vector_sum + np.logical_not(repeats) @ added
        self._add_statements([memory for _, memory in written], sentences)

    def _split(self, memory: Memory, vectors: Vectors | None) -> tuple[Vectors, Vectors]:
        """Those of its passages and those of its statements, which are zero while it waits."""
        count = len(self.rows[memory.id])
        if vectors is None:
            size = count + len(memory.statements or ()), len(self.vector_sum)
            vectors = np.zeros(size, np.float32)
        return vectors[:count], vectors[count:]

    def _add_statements(self, memories: list[Memory], vectors: Vectors | None) -> None:
        texts, added = self.passages.texts, []
        for memory in memories:
            rows = self.rows[memory.id]
            if memory.statements is not None:
                added.append((memory, rows.start, texts[rows.start : rows.stop]))
                self.passages.note_pasted(rows, memory)
            if memory.awaits_vectors or (memory.statements is None and memory.is_from_a_person):
                self.incomplete.add(memory.id)
                self.retry_at = 0.0
        self.statements.add(added, vectors, len(self.passages))

    def _amend(self, memory: Memory, vectors: Vectors | None) -> None:
        old, rows = self.memories[memory.id], self.rows[memory.id]
        self.memories[memory.id] = memory
        self.passages.amend(rows, memory)
        if (memory.statements, memory.awaits_vectors) == (old.statements, old.awaits_vectors):
            return
        self.incomplete.discard(memory.id)
        sentences = self.statements.remove(memory.id)
        if self.vectors and vectors is not None:
            passages, sentences = self._split(memory, vectors)
            if not self.passages.is_repeat.values[rows.start]:
                self.vector_sum += (passages - self.vectors.matrix.values[rows]).sum(axis=0)
            self.vectors.fill(rows, passages)
        self._add_statements([memory], sentences)

    def _remove(self, id: str) -> None:
        memory = self.memories.pop(id)
        del self.positions[id]
        self.incomplete.discard(id)
        self.statements.remove(id)
        twins = [id] if memory.document else self.ids_by_content[memory.content]
        twins.remove(id)
        if twins:
            self.passages.is_repeat.values[self.rows[twins[0]]] = False
        elif not memory.document:
            del self.ids_by_content[memory.content]
        for row in self.rows.pop(id):
            self.keywords.remove(row, self.passages.terms[row])
            self.passages.remove(row, memory)
            if self.vectors:
                if not twins:
                    self.vector_sum -= self.vectors.matrix.values[row]
                self.vectors.remove(row)
