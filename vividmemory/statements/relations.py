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
from vividmemory.statements.classifier import MODELS, Model
from vividmemory.text.terms import overlap, terms, whole_words

_PULL = 1.1  # of the predicted vector, against 1 for the sentence's own
_NAME_OR_NUMBER = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+|\d+").findall
_OWNER = re.compile(r"\b(?:my|our) (?:old |new |little |best )?(\w+)|\b(\w+)['’]s\b").findall
_SUBJECT = re.compile(r"(?:\w+,? ){0,2}?(\w+) (?:is|are|has|have|got|isnt|wont)\b").match
_ONESELF = re.compile(r"\b(?:i|im|ive|me|we)\b|我").search
_SOMEONE = re.compile(r"\b(?:he|she|hes|shes|his|her|their)\b|[他她]").search
_POINTS_BACK = re.compile(r"\b(?:it|its|that|thats|them)\b|^\W*\*|[它那这]").search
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
    """Of `clues`, by the kind of pair, and by whether they have vectors."""

    def needed_by(self, query: Vectors) -> Vectors:
        """Return the query's vector, pulled toward what it needs: "headache" to "on warfarin"."""
        return _pulled(query, self.need)

    def ends(self, old: Said, later: Sequence[Said], need: Vectors | None = None) -> list[float]:
        """Return, for each later statement, the chance that it makes the old one outdated.

        `need` is that of a query which the old one answers: an update would answer it too.
        """
        return _chances(self.weights[int(old.statement.is_a_rule)], self.clues(old, later, need))

    def corrects(self, old: Said, new: Said) -> float:
        """Return the chance that a statement of the very next turn takes back the old one."""
        return _chances(self.weights[2], self.clues(old, [new]))[0]

    def clues(
        self, old: Said, later: Sequence[Said], need: Vectors | None = None
    ) -> list[list[float]]:
        """Return a row for each later statement. Its first number says whether it uses vectors."""
        expected = None if old.vector is None else _pulled(old.vector, self.successor)
        rows, old_words = [], _Words.of(old.text)
        for new in later:
            cosines = [0.0] * 5
            if old.vector is not None and expected is not None and new.vector is not None:
                alike = float(old.vector @ new.vector)
                answers = 0.0 if need is None else float(need @ new.vector)
                cosines = [1.0, alike, max(alike - 0.7, 0), float(expected @ new.vector), answers]
            by_words = _by_words(old_words, _Words.of(new.text))
            rows.append([*cosines, *_by_labels(old.statement, new.statement), *by_words])
        return rows


class _Words(NamedTuple):
    lower: str
    terms: set[str]
    values: set[str]
    """Its names and numbers."""

    @staticmethod
    def of(text: str) -> "_Words":
        return _Words(text.lower(), whole_words(terms(text)), set(_NAME_OR_NUMBER(text)))


def _chances(weights: Vectors, rows: list[list[float]]) -> list[float]:
    return [1 / (1 + math.exp(-(weights[int(row[0])] @ row))) for row in rows]


def _by_labels(old: Statement, new: Statement) -> list[float]:
    outdates = min(max(new.outdates, 0.01), 0.99)
    is_same_slot = bool(old.slot) and old.slot == new.slot != "misc"
    was_conditional, is_conditional = "when" in old.flags, "when" in new.flags
    return [
        1,
        math.log(outdates / (1 - outdates)),
        "change" in new.flags,
        new.act == "correction",
        new.act == "cancel",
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


def _by_words(old: _Words, new: _Words) -> list[float]:
    owners = map("".join, _OWNER(new.lower))
    return [
        overlap(old.terms, new.terms),
        not old.terms.isdisjoint(new.terms),
        math.log1p(len(old.terms)),
        math.log1p(len(new.terms)),
        bool(old.values) and old.values <= new.values,
        bool(old.values - new.values and new.values - old.values),
        any(map(str.isdigit, old.values)) and any(map(str.isdigit, new.values - old.values)),
        any(owner not in old.lower for owner in owners),  # "my niece", after "my daughter"
        _has_its_own_subject(new, old),
        bool(_ONESELF(new.lower)),
        bool(_SOMEONE(new.lower) and not _SOMEONE(old.lower)),
        bool(_POINTS_BACK(new.lower)),
    ]


def _has_its_own_subject(new: _Words, old: _Words) -> bool:
    subject = _SUBJECT(new.lower)
    return bool(subject and set(terms(subject[1])) - old.terms)


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / (np.sqrt((vectors * vectors).sum(-1, keepdims=True)) + 1e-9)
    return scaled


def _pulled(vector: Vectors, toward: Vectors) -> Vectors:
    return unit(vector + _PULL * unit(vector @ toward[:-1] + toward[-1])) if len(toward) else vector


@cache
def relations_of(model: Model) -> Relations:
    with np.load(MODELS / f"{model}_relations.npz") as arrays:
        return Relations(**{name: one.astype(np.float32) for name, one in arrays.items()})
