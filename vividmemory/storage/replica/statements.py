"""One user's statements as columns, each with the row of the passage in which it begins."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import get_args

import numpy as np

from vividmemory.embedding.encoder import Vectors
from vividmemory.records import Memory, Statement
from vividmemory.records.statements import CORRECTING_ACTS, Act, Area, Flag
from vividmemory.storage.column import Column, Mask, Rows
from vividmemory.text.passages import passage_starts
from vividmemory.text.sentences import leading_labels

_ACTS = {act: code for code, act in enumerate(get_args(Act))}
_AREAS, _FLAGS = get_args(Area), get_args(Flag)
_LEAST_LASTING, _TELLS_ON_THE_SIDE = 0.3, 0.15
_MAY_OUTDATE = 0.2

# A statement with its memory, that memory's first row and its passages.
Added = tuple[Memory, int, Sequence[str]]


class Statements:
    """Statements are numbered in the order of adding. A removed one keeps its number."""

    def __init__(self) -> None:
        self.records: list[Statement] = []
        self.of_memory: dict[str, range] = {}
        self.row = Column(np.intp)
        self.alive = Column(np.bool_)
        """It is neither removed nor retired."""
        self.act, self.flags, self.areas = Column(np.uint8), Column(np.uint8), Column(np.uint32)
        self.lasting, self.binding = Column(np.float32), Column(np.float32)
        self.outdates, self.of_another = Column(np.float32), Column(np.float32)
        self.main_area = Column(np.uint32)
        self.slot = Column(np.uint8)
        self.slots: dict[str | None, int] = {None: 0}
        self.vectors: Column | None = None
        self.of_row = Column(np.intp, 2)
        """For each passage, the number of its first statement and how many it has."""
        self.notable = Column(np.intp)
        """Those that last, revise or instruct. They are few, so every query can scan them."""
        self.notable_vectors: Column | None = None
        self.rules = Column(np.intp)
        """The instructions, and the statements that may lift one."""
        self.changes = Column(np.intp)
        """Those that revise, or that set something of which there is one at a time."""
        self.corrections: set[int] = set()
        """Those that take back or put right what was just said."""
        self.retired: set[int] = set()
        self._labels: Counter[int] = Counter()

    def senders(self, labels: Iterable[str]) -> set[str]:
        """Return those of these labels with which several turns have begun."""
        return {label for label in labels if self._labels[hash(label)] > 1}

    def use_vectors(self, width: int) -> None:
        self.vectors, self.notable_vectors = Column(np.float32, width), Column(np.float32, width)
        self.vectors.extend(np.zeros((len(self.records), width)))
        self.notable_vectors.extend(np.zeros((len(self.notable.values), width)))

    def add(self, added: Sequence[Added], vectors: Vectors | None, passages: int) -> None:
        """Add these memories' statements. `passages` is how many rows the replica now has."""
        self.of_row.extend(np.zeros((passages - len(self.of_row.values), 2), np.intp))
        first, rows = len(self.records), list[int]()
        for memory, row, texts in added:
            own = memory.statements or ()
            self.of_memory[memory.id] = range(len(self.records), len(self.records) + len(own))
            self.records += own
            if len(texts) == 1:
                rows += [row] * len(own)
            else:
                starts = passage_starts(memory.content, texts)
                rows += [row + max(bisect_right(starts, one.start) - 1, 0) for one in own]
        turns = (memory.content for memory, *_ in added if memory.kind == "turn")
        self._labels.update(hash(label) for text in turns for label in leading_labels(text))
        if not rows:
            return
        new = self.records[first:]
        self._add_labels(new, rows)
        distinct, starts_at, counts = np.unique(rows, return_index=True, return_counts=True)
        self.of_row.values[distinct] = np.column_stack([first + starts_at, counts])
        notable = np.flatnonzero(list(map(_is_notable, new)))
        self.notable.extend(first + notable)
        numbered = list(enumerate(new, first))
        self.rules.extend([n for n, one in numbered if one.is_a_rule or "may_lift" in one.flags])
        self.changes.extend([n for n, one in numbered if not one.is_a_rule and _may_update(one)])
        self.retired.update(n for n, one in numbered if one.retired)
        self.corrections.update(
            n for n, one in numbered if one.act in CORRECTING_ACTS and not one.retired
        )
        if vectors is not None and self.vectors and self.notable_vectors:
            self.vectors.extend(vectors)
            self.notable_vectors.extend(vectors[notable])

    def remove(self, id: str) -> Vectors | None:
        """Remove a memory's statements, and return their vectors."""
        own = self.of_memory.pop(id, range(0))
        self.alive.values[own] = False
        self.corrections.difference_update(own)
        self.retired.difference_update(own)
        self.of_row.values[self.row.values[own]] = 0
        if self.vectors is None or self.notable_vectors is None:
            return None
        vectors: Vectors = self.vectors.values[own]
        self.vectors.values[own] = 0
        start, stop = self.notable.values.searchsorted([own.start, own.stop])
        self.notable_vectors.values[start:stop] = 0
        return vectors

    def within(self, rows: Rows) -> tuple[Rows, Rows]:
        """Return the numbers of these passages' statements, and for each its index in `rows`."""
        first, counts = self.of_row.values[rows].T
        owners = np.arange(len(rows)).repeat(counts)
        numbers = np.arange(len(owners)) + (first - counts.cumsum() + counts).repeat(counts)
        is_alive = self.alive.values[numbers]
        return numbers[is_alive], owners[is_alive]

    def does(self, numbers: Rows, *acts: Act) -> Mask:
        found: Mask = (1 << self.act.values[numbers].astype(np.intp)) & _bits(
            acts, tuple(_ACTS)
        ) > 0
        return found

    def has(self, numbers: Rows, flag: Flag) -> Mask:
        found: Mask = self.flags.values[numbers] & _bits((flag,), _FLAGS) > 0
        return found

    def tells(self, numbers: Rows) -> Mask:
        """Whether they say something. A request may do so on the side."""
        is_empty = self.does(numbers, "request", "handover", "filler", "forget")
        found: Mask = ~is_empty | (self.lasting.values[numbers] >= _TELLS_ON_THE_SIDE)
        return found

    def revises(self, numbers: Rows) -> Mask:
        return self.does(numbers, *CORRECTING_ACTS) | self.has(numbers, "change")

    def _add_labels(self, new: Sequence[Statement], rows: list[int]) -> None:
        self.row.extend(rows)
        self.alive.extend([not one.retired for one in new])
        self.act.extend([_ACTS[one.act] for one in new])
        self.flags.extend([_bits(one.flags, _FLAGS) for one in new])
        self.areas.extend([_bits(one.areas, _AREAS) for one in new])
        self.main_area.extend([_bits(one.areas[:1], _AREAS) for one in new])
        self.lasting.extend([one.lasting for one in new])
        self.binding.extend([one.binding for one in new])
        self.outdates.extend([one.outdates for one in new])
        self.of_another.extend([one.of_another for one in new])
        self.slot.extend([self.slots.setdefault(one.slot, len(self.slots)) for one in new])


def _is_notable(statement: Statement) -> bool:
    return statement.lasting >= _LEAST_LASTING or _may_update(statement)


def _may_update(statement: Statement) -> bool:
    return bool(statement.slot) or statement.revises or statement.outdates >= _MAY_OUTDATE


@cache
def _bits(names: Iterable[str], all_names: tuple[str, ...]) -> int:
    return sum(1 << all_names.index(name) for name in names)
