"""The one shape that every encoder is given."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from vividmemory.embedding.limits import Limits
from vividmemory.errors import EncoderError, VividMemoryError

Vectors: TypeAlias = NDArray[np.float32]
Embed: TypeAlias = Callable[[list[str]], Any]

# Stores keep the first one's vector: these are part of the storage format.
_PROBES = (
    "I moved to a small town by the sea and work there as a teacher.",
    "What is the boiling point of nitrogen?",
    "The invoice was paid twice on Thursday.",
    "My sister hates mushrooms.",
    "Restart the server after changing the certificate.",
    "Who won the match?",
)
_SAME_MODEL_WITHIN = 0.25  # far enough for int8 against fp32 weights, not for another model
_LONGEST_PAUSE = 60.0  # seconds

logger = logging.getLogger("vividmemory")


@dataclass(frozen=True, slots=True)
class Signature:
    """What a store records of its encoder, to know it again whatever it is called."""

    name: str
    probe: tuple[float, ...]
    baseline: float
    """The cosine that this encoder gives to unrelated sentences."""


class Encoder:
    """Gives unit vectors, checked. `is_model_id` says that the name alone identifies it."""

    def __init__(
        self,
        name: str,
        texts: Embed,
        queries: Embed | None = None,
        *,
        is_model_id: bool = False,
        limits: Limits | None = None,
        unprefixed: Embed | None = None,
    ) -> None:
        self.name = name
        self._limits = limits or Limits()
        self._unprefixed = unprefixed
        self._texts = texts
        self._queries = queries or texts
        self._is_model_id = is_model_id
        self._last = threading.local()
        self._failures, self._retry_at = 0, 0.0
        self._unreported: EncoderError | None = None

    def embed(self, texts: Sequence[str]) -> Vectors:
        vectors = self._run(self._texts, texts)
        if self._queries is self._texts:  # a turn is stored, and is then the query
            self._last.embedded = hash(texts[-1]), vectors[-1].copy()
        return vectors

    @property
    def is_down(self) -> bool:
        """Whether it has failed since it last worked. Turns then do without it."""
        return self._failures > 0

    @property
    def may_be_tried(self) -> bool:
        return time.monotonic() >= self._retry_at

    def note_failure(self, error: EncoderError) -> None:
        """Take it as down, until `recovers` finds otherwise."""
        if not self.is_down:
            logger.error("Recall uses keywords alone until the encoder is back. %s", error)
            self._failures, self._unreported = 1, error

    def recovers(self) -> bool:
        """Try it once. After each failure, the next try is due twice as late."""
        try:
            self.embed(_PROBES[:1])
        except EncoderError as error:
            self.note_failure(error)
            self._retry_at = time.monotonic() + min(
                2.0 ** min(self._failures, 9) / 4, _LONGEST_PAUSE
            )
            self._failures += 1
            return False
        self._failures, self._retry_at = 0, 0.0
        return True

    def take_failure(self) -> EncoderError | None:
        """Return the error with which it went down, to the first who asks."""
        error, self._unreported = self._unreported, None
        return error

    def reads(self, text: str) -> bool:
        """Whether its vector for `text` would mean anything."""
        return True

    def embed_query(self, text: str) -> Vectors:
        key, last = vars(self._last).pop("embedded", (None, None))
        vector: Vectors = last if key == hash(text) else self._run(self._queries, [text])[0]
        return vector

    @cached_property
    def signature(self) -> Signature:
        vectors = self.embed(_PROBES)
        cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
        return Signature(self.name, tuple(vectors[0].tolist()), float(cosines.mean()))

    def matches(self, stored: Signature) -> bool:
        if self._is_model_id and stored.name == self.name:
            return True
        if _is_near(self.signature.probe, stored.probe):
            return True
        # The same model, in a store that was filled without its prefixes.
        bare = self._unprefixed
        return bare is not None and _is_near(self._run(bare, _PROBES[:1])[0].tolist(), stored.probe)

    def _run(self, embed: Embed, texts: Sequence[str]) -> Vectors:
        return self._limits.embed(partial(self._call, embed), texts)

    def _call(self, embed: Embed, texts: Sequence[str]) -> Vectors:
        advice = "An embedder takes a list of texts and returns one vector of numbers for each."
        try:
            vectors = np.asarray(embed(list(texts)), dtype=np.float32)
        except VividMemoryError:
            raise
        except Exception as error:  # the caller's code, which may raise anything
            raise EncoderError(
                f"The encoder {self.name} failed: {error!r}. Mend that and try again. {advice}"
            ) from error
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size:
            raise EncoderError(
                f"The encoder {self.name} gave shape {vectors.shape} for {len(texts)} text(s). "
                + advice
            )
        lengths = np.sqrt((vectors * vectors).sum(axis=1, keepdims=True))
        if not np.isfinite(lengths).all():
            raise EncoderError(f"The encoder {self.name} gave NaN or infinity. {advice}")
        unit: Vectors = vectors / np.maximum(lengths, 1e-12)
        return unit


def _is_near(probe: Sequence[float], stored: Sequence[float]) -> bool:
    return len(probe) == len(stored) and bool(
        np.linalg.norm(np.subtract(probe, stored)) < _SAME_MODEL_WITHIN
    )


def query_vector(encoder: Encoder | None, text: str) -> Vectors | None:
    """Return None while the encoder is down or cannot read the text: words alone then serve."""
    if encoder is None or encoder.is_down or not encoder.reads(text):
        return None
    try:
        return encoder.embed_query(text)
    except EncoderError as error:
        encoder.note_failure(error)
        return None
