"""BM25 postings that take single writes and removals."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from vividmemory.storage.column import Column, Rows, Scores

_SATURATION = 1.2  # k1
_LENGTH_NORMALISATION = 0.5  # b
_OTHER_FORM = 0.5  # of an occurrence, since it may be another word after all


class Postings(NamedTuple):
    """Parallel arrays: a query term's index, a row that has it, and its BM25 weight there."""

    terms: Rows
    rows: Rows
    weights: Scores


def rarity(frequency: Scores | Rows, total: int) -> Scores:
    """Inverse document frequency."""
    return np.log1p((total - frequency + 0.5) / (frequency + 0.5))


def saturated(count: Scores | Rows, relative_length: Scores) -> Scores:
    damping = _SATURATION * (1 - _LENGTH_NORMALISATION + _LENGTH_NORMALISATION * relative_length)
    return count * (_SATURATION + 1) / (count + damping)


class KeywordIndex:
    def __init__(self) -> None:
        self.live = 0
        self._rows: dict[str, array[int]] = {}
        self._counts: dict[str, array[int]] = {}
        self._lengths = Column(np.float64)
        self._first_uses = Column(np.float64)
        self._total_length = 0
        self._vocabulary: str | None = None

    def add(self, passages: Sequence[Sequence[str]]) -> None:
        """Index each passage's terms under the next row."""
        first_uses, had = [], len(self._rows)
        for row, terms in enumerate(passages, len(self._lengths.values)):
            known = len(self._rows)
            for term in terms:
                rows = self._rows.get(term)
                if rows is None:
                    self._rows[term], self._counts[term] = array("i", [row]), array("i", [1])
                elif rows[-1] == row:
                    self._counts[term][-1] += 1
                else:
                    rows.append(row)
                    self._counts[term].append(1)
            first_uses.append(len(self._rows) - known)
        if self._vocabulary is not None and len(self._rows) > had:
            new = islice(reversed(self._rows), len(self._rows) - had)
            self._vocabulary += "\n".join([*new, ""])
        self._first_uses.extend(first_uses)
        self._lengths.extend([len(terms) for terms in passages])
        self.live += len(passages)
        self._total_length += sum(map(len, passages))

    def remove(self, row: int, terms: Sequence[str]) -> None:
        for term in set(terms):
            index = bisect_left(self._rows[term], row)
            del self._rows[term][index], self._counts[term][index]
            if not self._rows[term]:
                del self._rows[term], self._counts[term]
                self._vocabulary = None
            elif index == 0:
                self._first_uses.values[self._rows[term][0]] += 1
        self.live -= 1
        self._total_length -= len(terms)

    @property
    def vocabulary(self) -> str:
        """Every term between two line breaks, so that one pass of a pattern searches them all."""
        if self._vocabulary is None:
            self._vocabulary = "\n".join(["", *self._rows, ""])
        return self._vocabulary

    def frequency(self, term: str) -> int:
        return len(self._rows.get(term, ()))

    def novelty(self, rows: Rows) -> Scores:
        """The share of each row's terms that no earlier row has."""
        novelty: Scores = self._first_uses.values[rows] / (self._lengths.values[rows] + 2)
        return novelty

    def rows_with(self, terms: Iterable[str]) -> Rows:
        """A row appears once for each of the terms that it has."""
        return _joined(self._rows, terms).astype(np.intp)

    def rows_before(self, row: int, terms: Iterable[str], rarest: int, each: int) -> list[int]:
        """The `each` latest rows before `row` for the `rarest` terms that were in use by then."""
        known = self._rows
        earlier = sorted((end, t) for t in terms if (end := bisect_left(known.get(t, ()), row)))
        return [
            found
            for end, term in earlier[:rarest]
            for found in known[term][max(0, end - each) : end]
        ]

    def postings(self, terms: Sequence[str]) -> Postings:
        """The weights leave out each term's rarity."""
        rows = self.rows_with(terms)
        lengths = self._lengths.values[rows] * (self.live / (self._total_length or 1))
        indices = np.arange(len(terms)).repeat([self.frequency(term) for term in terms])
        return Postings(indices, rows, saturated(_joined(self._counts, terms), lengths))

    def merged_postings(self, groups: Sequence[Sequence[str]]) -> Postings:
        """The same, with each group of terms counted as one. Its first is the one asked for."""
        forms = [term for group in groups for term in group]
        sizes, total = list(map(self.frequency, forms)), len(self._lengths.values)
        group_of = np.arange(len(groups)).repeat(list(map(len, groups)))
        worth = np.array([_OTHER_FORM if at else 1 for own in groups for at in range(len(own))])
        keys = group_of.repeat(sizes) * total + self.rows_with(forms)
        keys, inverse = np.unique(keys, return_inverse=True)
        counts = np.bincount(inverse, _joined(self._counts, forms) * worth.repeat(sizes))
        indices, rows = np.divmod(keys, total or 1)
        lengths = self._lengths.values[rows] * (self.live / (self._total_length or 1))
        return Postings(indices, rows, saturated(counts, lengths))


def _joined(lists: "dict[str, array[int]]", terms: Iterable[str]) -> Rows:
    joined: Rows = np.frombuffer(b"".join([lists[t] for t in terms if t in lists]), np.intc)
    return joined
