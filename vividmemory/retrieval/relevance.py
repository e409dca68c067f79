"""How well a passage matches a query, from 0 to 1, on one scale for every query and store.

A score only orders the hits of one query. Relevance uses none of the ranking's weights, and no
comparison with the other hits. `benchmarks/fit_relevance.py` fits it so that 0.5 parts what
answers a query from the best that an off-topic prompt finds.
"""

import math
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from vividmemory.records import Hit
from vividmemory.retrieval.candidates import REACH, Candidates
from vividmemory.storage.column import Mask, Rows, Scores
from vividmemory.storage.replica.bm25 import rarity, saturated

FILE = Path(__file__).with_suffix(".toml")

_PRIOR_ROWS = 30  # without them, a store of three texts would take every word it has for common
_SHORT = 4  # words
_BYTES_OF_A_WORD = 7
# In words: one shared word out of one is less sure than four out of four. Beside a vector, the
# words of a short query tell little, since it is often a paraphrase.
_DOUBT, _DOUBT_BESIDE_MEANING = 0.5, 5.0


class Clues:
    """Each public method gives the logistic model a number for each of the chosen candidates.

    Words and meaning are each the mean of a passage's own match and that of the text around it.
    """

    def __init__(self, found: Candidates, chosen: Rows) -> None:
        self._found, self._chosen, self._rows = found, chosen, found.rows[chosen]

    def bias(self) -> float:
        return 1.0

    def store_size(self) -> float:
        """The more passages there are, the better the best of them matches by chance."""
        return math.log(self._found.replica.keywords.live + _PRIOR_ROWS) / 10

    def query_length(self) -> float:
        """And so it does the more words the query has. A very short one earns nothing by that."""
        return math.log(max(self._length / _SHORT, 1))

    def meaning(self) -> Scores:
        found, own = self._found, self._found.sentence_meaning[self._chosen]
        if found.vector is None or not found.replica.vectors:
            return own
        rows, counts = self._window
        vectors = found.replica.vectors.matrix.values.take(rows.T, axis=0)
        sums = ((counts & found.replica.is_read(rows)).T[:, None].astype(np.float32) @ vectors)[
            :, 0
        ]
        cosines = sums @ found.vector / np.maximum(np.linalg.norm(sums, axis=1), 1e-9)
        return np.where(
            found.replica.is_read(self._rows), (own + found.replica.scaled(cosines)) / 2, own
        )

    def words(self) -> Scores:
        """BM25, as a share of what a text with each of the query's words once would get."""
        found, (rows, counts) = self._found, self._window
        postings, (distinct, places) = found.words.exact, np.unique(rows, return_inverse=True)
        place_of = np.full(len(found.allowed), len(distinct))
        place_of[distinct] = np.arange(len(distinct))
        table = np.zeros((len(distinct) + 1, len(found.words.terms)))
        table[place_of[postings.rows], postings.terms] = postings.weights
        strengths = table[places.reshape(rows.shape)] / found.words.worth
        around = saturated((strengths * counts[:, :, None]).sum(axis=0), np.ones(1))
        words: Scores = (strengths[REACH] + around) / 2 @ self._shares
        return words

    def topic(self) -> Scores:
        share: Scores = (self._found.stand_ins[self._chosen] > 0) @ self._shares
        return share

    def dated(self) -> Scores | float:
        return self._found.dates.within[self._rows] if self._found.dates else 0.0

    def concern(self) -> Scores:
        """It states what the query asks of the user, or a constraint in the query's area."""
        concern: Scores = np.maximum(self._found.in_slot, self._found.constraint_in_area)
        return concern[self._chosen]

    @cached_property
    def _length(self) -> float:
        """The query's words. A script without spaces has several terms for each."""
        most = max(len(self._found.query.text.encode()) / _BYTES_OF_A_WORD, _SHORT)
        return min(len(self._found.words.terms), most)

    @cached_property
    def _window(self) -> tuple[Rows, Mask]:
        """The rows around each candidate, and which count: an end's row is repeated."""
        rows = self._found.surroundings[:, self._chosen]
        counts = self._found.allowed[rows]
        counts[1:] &= rows[1:] != rows[:-1]
        return rows, counts

    @cached_property
    def _shares(self) -> Scores:
        """Each term's part of the query. A word that the store lacks weighs most."""
        index, terms = self._found.replica.keywords, self._found.words.terms
        frequencies = np.array([index.frequency(term) for term in terms])
        worth = self._found.words.shares * rarity(frequencies, index.live + _PRIOR_ROWS)
        doubt = _DOUBT if self._found.vector is None else _DOUBT_BESIDE_MEANING
        shares: Scores = worth / (worth.sum() or 1) * self._length / (self._length + doubt)
        return shares


CLUES = tuple(name for name in vars(Clues) if not name.startswith("_"))


def clues(found: Candidates, chosen: Rows) -> Scores:
    """Return a table of shape (clues, chosen candidates)."""
    reader, table = Clues(found, chosen), np.empty((len(CLUES), len(chosen)))
    for row, name in zip(table, CLUES, strict=True):
        row[:] = getattr(reader, name)()
    return table


def log_odds(found: Candidates, chosen: Rows) -> Scores:
    """Return what each clue adds to each chosen candidate's log-odds, shaped as `clues` is."""
    pairs = _pairs("keyword" if found.vector is None else "hybrid")
    kinds = found.passages.kind
    is_document = kinds.table({"document"})[kinds.column.values[found.rows[chosen]]]
    parts: Scores = clues(found, chosen) * pairs[:, np.where(is_document, 0, 1)]
    return parts


def chance(odds: float) -> float:
    """Return the relevance that these log-odds stand for."""
    return (1 + math.tanh(odds / 2)) / 2


def with_relevance(found: Candidates, hits: Sequence[Hit]) -> list[Hit]:
    """Return the hits, each with the relevance of its memory's best passage."""
    if not hits:
        return []
    ids, best = found.passages.ids, {hit.memory.id: -math.inf for hit in hits}
    owners = {i: ids[row] for i, row in enumerate(found.rows.tolist()) if ids[row] in best}
    odds = log_odds(found, np.array(list(owners), np.intp)).sum(axis=0).tolist()
    for id, its_odds in zip(owners.values(), odds, strict=True):
        best[id] = max(best[id], its_odds)
    own = [best[hit.memory.id] for hit in hits]
    for place in reversed(range(len(hits) - 1)):
        # No threshold may keep an old value and drop its correction: "sorry, the 24th".
        if "newer" in hits[place].signals:
            own[place] = max(own[place : place + 2])
    return [replace(hit, relevance=chance(its)) for hit, its in zip(hits, own, strict=True)]


@cache
def _pairs(model: str) -> Scores:
    weights = tomllib.loads(FILE.read_text(encoding="utf-8"))[model]
    return np.array([weights[name] for name in CLUES])
