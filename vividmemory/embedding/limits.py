"""Keeping each call of an encoder within what it takes: so many texts, of so many tokens."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vividmemory.errors import EncoderError

Send = Callable[[Sequence[str]], NDArray[np.float32]]

_SMALLEST_LEARNED = 8  # so that passing faults cannot wear a batch down to one text
_ALWAYS_TAKEN = 100  # bytes; a text this short is not refused for its length
_MOST_MARKERS = 4  # tokens that a tokenizer adds
_PROBE = "Is this short text accepted?"
_SPACE = re.compile(r"\s")


@dataclass(slots=True)
class Limits:
    """An encoder's limits. One that it is not told, it finds from the encoder's refusals."""

    batch_size: int = 256
    fits: Callable[[str], bool] | None = None
    """Whether the encoder reads a text to its end."""
    may_refuse: bool = False
    """Whether it may be a server, which refuses what is too much for it."""

    def embed(self, send: Send, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return a unit vector for each text. That of a long one is the mean of its pieces'."""
        pieces = [self._pieces(text) for text in texts]
        vectors = self._in_batches(send, [piece for own in pieces for piece in own])
        if len(vectors) == len(texts):
            return vectors
        ends = np.cumsum([len(own) for own in pieces[:-1]], dtype=np.intp)
        return np.concatenate(list(map(_mean, pieces, np.split(vectors, ends))))

    def _pieces(self, text: str) -> list[str]:
        if self.fits is None or len(text.strip()) < 2 or self.fits(text):
            return [text]
        return [piece for half in _halves(text) for piece in self._pieces(half)]

    def _in_batches(self, send: Send, texts: Sequence[str]) -> NDArray[np.float32]:
        parts, start = [], 0
        while batch := texts[start : start + self.batch_size]:  # which may shrink meanwhile
            parts.append(self._sent(send, batch)[0])
            start += len(batch)
        return np.concatenate(parts)

    def _sent(self, send: Send, batch: Sequence[str]) -> tuple[NDArray[np.float32], bool]:
        """Return the vectors, and whether the encoder took the batch as it was."""
        if len(batch) <= self.batch_size:
            try:
                return send(batch), True
            except EncoderError as error:
                if not self._may_be_too_much(batch, error):
                    raise
            send([_PROBE])  # if this fails too, the encoder is down
        if len(batch) == 1:
            halves = _halves(batch[0])
            return _mean(halves, np.concatenate([self._sent(send, [h])[0] for h in halves])), False
        size = 1 << (len(batch) - 1).bit_length() - 1  # most limits are powers of two
        first, took_first = self._sent(send, batch[:size])
        rest, took_rest = self._sent(send, batch[size:])
        if took_first and took_rest:  # so it was their number, and no one text
            self.batch_size = min(self.batch_size, max(size, _SMALLEST_LEARNED))
        return np.concatenate([first, rest]), False

    def _may_be_too_much(self, batch: Sequence[str], error: EncoderError) -> bool:
        is_unreachable = isinstance(error.__cause__, ConnectionError | TimeoutError)
        can_shrink = len(batch) > 1 or len(batch[0].strip().encode()) > _ALWAYS_TAKEN
        return self.may_refuse and can_shrink and not is_unreachable


def is_read_whole(model: Any, text: str, limit: float) -> bool:
    """Whether a sentence-transformers model makes at most `limit` tokens of a text."""
    if len(text.encode()) + _MOST_MARKERS <= limit:  # a token is a byte at least
        return True
    return len(model.tokenizer(text, verbose=False)["input_ids"]) <= limit


def _halves(text: str) -> list[str]:
    """Cut a text near its middle, between words if it has any there."""
    text = text.strip()
    middle = len(text) // 2
    space = _SPACE.search(text, middle, middle + middle // 2)
    cut = space.start() if space else middle
    return [text[:cut].rstrip(), text[cut:].lstrip()]


def _mean(pieces: Sequence[str], vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return one row, in which each piece counts by its length."""
    total = np.array([[max(len(piece), 1) for piece in pieces]], np.float32) @ vectors
    mean: NDArray[np.float32] = total / np.maximum(np.linalg.norm(total), np.float32(1e-12))
    return mean
