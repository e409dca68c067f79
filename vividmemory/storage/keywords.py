"""BM25 postings that take single writes and removals."""

from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from vividmemory.storage.column import Column, Scores

_SATURATION = 1.2  # k1
_LENGTH_NORMALISATION = 0.5  # b


class KeywordIndex:
    def __init__(self) -> None:
        self._postings: dict[str, tuple[array[int], array[int]]] = {}  # rows, and counts in them
        self._lengths = Column(np.float64)
        self._live = 0
        self._total_length = 0

    def add(self, passages: Sequence[Sequence[str]]) -> None:
        """Index each passage's terms under the next row."""
        for row, terms in enumerate(passages, len(self._lengths.values)):
            for term, count in Counter(terms).items():
                if term not in self._postings:
                    self._postings[term] = array("i"), array("i")
                rows, counts = self._postings[term]
                rows.append(row)
                counts.append(count)
        self._lengths.extend([len(terms) for terms in passages])
        self._live += len(passages)
        self._total_length += sum(map(len, passages))

    def remove(self, row: int, terms: Sequence[str]) -> None:
        for term in set(terms):
            rows, counts = self._postings[term]
            index = bisect_left(rows, row)
            del rows[index], counts[index]
            if not rows:
                del self._postings[term]
        self._live -= 1
        self._total_length -= len(terms)

    def rows_before(self, row: int, terms: Iterable[str], rarest: int, each: int) -> list[int]:
        """The `each` latest rows before `row` for the `rarest` terms that were in use by then."""
        earlier = sorted((bisect_left(self._postings[term][0], row), term) for term in terms)
        return [
            found
            for end, term in [pair for pair in earlier if pair[0]][:rarest]
            for found in self._postings[term][0][max(0, end - each) : end]
        ]

    def scores(self, query: Mapping[str, float]) -> Scores:
        """The BM25 score of every row, for terms with weights."""
        scores = np.zeros(len(self._lengths.values))
        for term, weight in query.items():
            if term in self._postings:
                rows, counts = map(np.array, self._postings[term])
                rarity = np.log1p((self._live - len(rows) + 0.5) / (len(rows) + 0.5))
                length = self._lengths.values[rows] * (self._live / self._total_length)
                damping = _SATURATION * (1 + _LENGTH_NORMALISATION * (length - 1))
                scores[rows] += weight * rarity * counts * (_SATURATION + 1) / (counts + damping)
        return scores
