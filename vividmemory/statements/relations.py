"""How two sentences relate: what a request needs to know, and whether one ends the other.

`benchmarks/train_relations.py` fits both on the pairs in `benchmarks/reader/pairs/`.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from vividmemory.embedding.encoder import Vectors
from vividmemory.records import Statement
from vividmemory.records.statements import CORRECTING_ACTS
from vividmemory.statements.classifier import MODELS, Model
from vividmemory.text.terms import overlap, terms, whole_words

_PULL = 1.1  # of the predicted vector, against 1 for the sentence's own
_NAME_OR_NUMBER = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+|\d+").findall
_ONE_AT_A_TIME = ("name", "language", "units", "spelling", "emoji", "length", "level")


class Said(NamedTuple):
    statement: Statement
    text: str
    vector: Vectors | None


@dataclass(frozen=True, slots=True)
class Relations:
    need: Vectors
    """A linear map from a query's vector to that of a statement it needs. The last row is added."""
    successor: Vectors
    """The same, from a statement to one that ends it. Both are empty for an unknown encoder."""
    weights: Vectors
    """Of `clues`, by whether the pair are rules, and by whether they have vectors."""

    def needed_by(self, query: Vectors) -> Vectors:
        """Return the query's vector, pulled toward what it needs: "headache" to "on warfarin"."""
        return _pulled(query, self.need)

    def ends(self, old: Said, later: Sequence[Said]) -> list[float]:
        """Return, for each later statement, the chance that it makes the old one outdated."""
        own = self.weights[int(old.statement.is_a_rule)]
        log_odds = (own[int(row[0])] @ row for row in self.clues(old, later))
        return [1 / (1 + math.exp(-value)) for value in log_odds]

    def clues(self, old: Said, later: Sequence[Said]) -> list[list[float]]:
        """Return a row for each later statement. Its first number says whether it uses vectors."""
        expected = None if old.vector is None else _pulled(old.vector, self.successor)
        rows, old_words = [], _words(old.text)
        for new in later:
            cosines = [0.0, 0.0, 0.0]
            if old.vector is not None and expected is not None and new.vector is not None:
                cosines = [1.0, float(old.vector @ new.vector), float(expected @ new.vector)]
            repeats = max(cosines[1] - 0.7, 0)
            by_words = _by_words(*old_words, *_words(new.text))
            rows.append([*cosines, repeats, *_by_labels(old.statement, new.statement), *by_words])
        return rows


def _by_labels(old: Statement, new: Statement) -> list[float]:
    outdates = min(max(new.outdates, 0.01), 0.99)
    is_same_slot = bool(old.slot) and old.slot == new.slot != "misc"
    was_conditional, is_conditional = "when" in old.flags, "when" in new.flags
    return [
        1,
        math.log(outdates / (1 - outdates)),
        "change" in new.flags,
        new.act in CORRECTING_ACTS,
        new.act == "lift" or "may_lift" in new.flags,
        new.act in ("request", "filler", "other"),
        old.lasting,
        new.lasting,
        is_same_slot,
        is_same_slot and old.slot in _ONE_AT_A_TIME,
        bool(old.slot and new.slot) and old.slot != new.slot,
        not set(old.areas[:2]).isdisjoint(new.areas[:2]),
        new.of_another * (1 - old.of_another),
        old.of_another * (1 - new.of_another),
        old.of_another * new.of_another,
        is_conditional and not was_conditional,
        was_conditional and not is_conditional,
        was_conditional and is_conditional,
    ]


def _by_words(
    first: set[str], old_values: set[str], second: set[str], new_values: set[str]
) -> list[float]:
    return [
        overlap(first, second),
        not first.isdisjoint(second),
        math.log1p(len(first)),
        math.log1p(len(second)),
        bool(old_values) and old_values <= new_values,
        bool(old_values - new_values and new_values - old_values),
        any(map(str.isdigit, old_values)) and any(map(str.isdigit, new_values - old_values)),
    ]


def _words(text: str) -> tuple[set[str], set[str]]:
    """Return its terms, and its names and numbers."""
    return whole_words(terms(text)), set(_NAME_OR_NUMBER(text))


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / (np.sqrt((vectors * vectors).sum(-1, keepdims=True)) + 1e-9)
    return scaled


def _pulled(vector: Vectors, toward: Vectors) -> Vectors:
    return unit(vector + _PULL * unit(vector @ toward[:-1] + toward[-1])) if len(toward) else vector


@cache
def relations_of(model: Model) -> Relations:
    with np.load(MODELS / f"{model}_relations.npz") as arrays:
        return Relations(**{name: one.astype(np.float32) for name, one in arrays.items()})
