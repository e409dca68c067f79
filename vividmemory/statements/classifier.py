"""A linear model that labels a sentence from its wording and, if there is one, its vector.

`benchmarks/train_reader.py` fits it on the examples in `benchmarks/reader/`.
"""

import re
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Literal, TypeAlias, get_args

import numpy as np

from vividmemory.embedding import minilm, multilingual
from vividmemory.embedding.encoder import Encoder, Signature, Vectors
from vividmemory.records.statements import Act, Area
from vividmemory.text.languages import is_foreign
from vividmemory.text.scripts import CJK
from vividmemory.text.words import STOP_WORDS

MODELS = Path(__file__).with_name("models")
Model: TypeAlias = Literal["words", "english", "multilingual"]
"""The first reads the wording alone. The others also take the vectors of one encoder."""
_MODEL_OF: dict[str, Model] = {minilm.NAME: "english", multilingual.NAME: "multilingual"}

ACTS: tuple[Act, ...] = get_args(Act)
AREAS: tuple[Area, ...] = get_args(Area)
RULE_SLOTS = (
    *("misc", "name", "language", "format", "length", "tone", "emoji", "units", "spelling"),
    *("code", "sources", "questions", "level"),
)
FACT_SLOTS = (
    *("-", "employer", "residence", "vehicle", "phone", "partner", "diet", "school", "age"),
    "fullname",
)
FLAGS = ("change", "when", "vital", "other", "outdates", "past", "overview", "recall", "personal")
# Each group of outputs, and whether exactly one of it is true.
GROUPS = ((ACTS, True), (RULE_SLOTS, True), (FACT_SLOTS, True), (AREAS, False), (FLAGS, False))
COLUMNS = [slice(*ends) for ends in pairwise(accumulate((len(g) for g, _ in GROUPS), initial=0))]

_TOKEN = re.compile(rf"[^\W\d_{CJK}]+|\d+|[^\s\d]")
# These begin any kind of sentence, and would only teach where they happened to be written.
_OPENERS = re.compile(r"^(?:(?:also|and|anyway|btw|but|ok|okay|plus|so|tbh),? )+(?=\w)")
_LONGEST = 600  # characters, from both ends
_STEM = 5


@dataclass(frozen=True, slots=True)
class Labels:
    """The chance of each label, in the order of the constant that names them."""

    acts: Vectors
    rule_slots: Vectors
    fact_slots: Vectors
    areas: Vectors
    flags: Vectors

    def chance(self, *acts: Act) -> float:
        return sum(self.acts.item(ACTS.index(act)) for act in acts)

    def flag(self, name: str) -> float:
        return float(self.flags.item(FLAGS.index(name)))


def model_of(encoder: Encoder | Signature | None) -> Model:
    """Return the model that was fitted on this encoder's vectors, or else that of the wording."""
    return _MODEL_OF.get(encoder.name, "words") if encoder else "words"


def can_read(language: str | None, model: Model) -> bool:
    """Whether the model has seen the language. To it, a text of unknown words looks like filler."""
    return (
        not is_foreign(language) or model == "multilingual" or language in _vocabulary().languages
    )


def classify(text: str, vector: Vectors | None = None, model: Model = "words") -> Labels:
    """Label a sentence. `vector` is from the encoder that `model` was fitted on."""
    rows = [row for row in map(_vocabulary().rows.get, features(text)) if row is not None]
    weights = _weights("words" if vector is None else model)
    logits = weights.words[rows].sum(axis=0, dtype=np.float32) * weights.scale
    logits = logits / max(len(rows), 1) ** 0.5 + weights.bias
    if vector is not None and len(weights.vector):
        logits += vector @ weights.vector
    return Labels(*chances(logits))


def chances(logits: Vectors) -> list[Vectors]:
    """Return each group's chances, for one row of logits or for many."""
    odds = np.exp(logits)
    groups = (
        (odds[..., own], is_choice) for own, (_, is_choice) in zip(COLUMNS, GROUPS, strict=True)
    )
    return [
        part / (part.sum(-1, keepdims=True) if is_choice else 1 + part)
        for part, is_choice in groups
    ]


def features(text: str) -> set[str]:
    """Return a sentence's words, their pairs and stems, and its shape.

    The shape keeps only the small words, so that "call me Sam" teaches "call me Priya".
    """
    if len(text) > _LONGEST:
        text = f"{text[: _LONGEST // 2]} {text[-_LONGEST // 2 :]}"
    tokens = _TOKEN.findall(_OPENERS.sub("", text.lower()).replace("'", "").replace("’", ""))
    words = ["^", *("0" if token.isdigit() else token for token in tokens), "$"]
    shape = [word if len(word) < 3 or word in STOP_WORDS else "_" for word in words]
    long = [word for word in words if len(word) > _STEM]
    return {
        *words,
        *map(" ".join, pairwise(words)),
        *(f"{a} _ {b}" for a, b in zip(words, words[2:], strict=False)),
        *map("+".join, zip(shape, shape[1:], shape[2:], strict=False)),
        *(f"{word[:_STEM]}-" for word in long),
        *(f"-{word[-3:]}" for word in long),
        *(f"^{word}" for word in words[1:4]),
        f"#{len(tokens).bit_length()}",
    }


@dataclass(frozen=True, slots=True)
class _Weights:
    words: np.ndarray
    """A row of 8-bit numbers for each feature. `scale` has each column's unit."""
    scale: Vectors
    bias: Vectors
    vector: Vectors


@dataclass(frozen=True, slots=True)
class _Vocabulary:
    rows: dict[str, int]
    languages: frozenset[str]


@cache
def _weights(model: Model) -> _Weights:
    with np.load(MODELS / f"{model}.npz") as arrays:
        return _Weights(**arrays)


@cache
def _vocabulary() -> _Vocabulary:
    with np.load(MODELS / "vocabulary.npz") as arrays:
        names = arrays["features"].tobytes().decode().split("\n")
        rows = dict(zip(names, range(len(names)), strict=True))
        return _Vocabulary(rows, frozenset(arrays["languages"].tolist()))
