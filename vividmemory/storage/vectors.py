"""One user's vectors. Chroma searches those that it holds; the rest are scanned exactly."""

import logging
import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from vividmemory.embedding.encoder import Vectors
from vividmemory.records import IndexStatus
from vividmemory.storage.chroma import Chroma
from vividmemory.storage.column import Column, Mask, Rows, best
from vividmemory.storage.feeder import Feeder

BATCH = 256
_SLICE = 16  # of a batch, for each step of the feeder
_PAGE = 250  # within Chroma Cloud's quota
_JITTER = 0.02
_RETRY_SECONDS = (0.0, 1.0, 5.0, 30.0)

logger = logging.getLogger("vividmemory")


@dataclass
class _Mirror:
    """What we know of a collection. At any failure it is thrown away whole."""

    collection: Any
    restarts: int = 0
    held: int = 0
    """Every live row below this one is in the collection."""
    listed: bool = False
    found: set[str] = field(default_factory=set)
    """Keys that an earlier process, or another one, put there."""
    stale: deque[str] = field(default_factory=deque)


class VectorIndex:
    """The view's lock guards all but `_feed`, which runs beside it and only reads the rows."""

    def __init__(
        self, width: int, name: str, chroma: Chroma | None, feeder: Feeder, chroma_from: int
    ) -> None:
        self._chroma_from = chroma_from  # fewer are scanned sooner than Chroma can be asked
        self.matrix = Column(np.float32, width)
        self._keys: list[str] = []
        self._rows: dict[str, int] = {}
        self._name = name
        self._chroma = chroma
        self._feeder = feeder
        self._mirror: _Mirror | None = None
        self._newest_position = 0
        self._failures = 0
        self._retry_at = 0.0
        self._problem: str | None = None
        self._released = False

    def add(self, keys: Sequence[str], vectors: Vectors) -> None:
        """Keys begin with the change that wrote them, and a dot."""
        self.matrix.extend(vectors)
        self._rows.update((key, row) for row, key in enumerate(keys, len(self._keys)))
        self._keys += keys
        self._newest_position = _position(keys[-1])
        self._wake_feeder()

    def remove(self, row: int) -> None:
        del self._rows[self._keys[row]]
        self.matrix.values[row] = 0
        if mirror := self._mirror:
            mirror.stale.append(self._keys[row])
        self._wake_feeder()

    def nearest(self, query: Vectors, count: int, allowed: Mask) -> Rows:
        """Allowed rows that include the `count` nearest."""
        self._wake_feeder()
        held, found = self._ask_chroma(query, count, allowed)
        rest = held + np.flatnonzero(allowed[held:])
        if len(rest) < (len(allowed) - held) // 4:
            cosines = self.matrix.values[rest] @ query
        else:
            cosines = (self.matrix.values[held:] @ query)[rest - held]
        return np.concatenate([found, rest[best(cosines, count)]])

    def status(self) -> IndexStatus:
        self._wake_feeder()
        mirror = self._mirror
        held = mirror.held if mirror else 0
        scanned = sum(key in self._rows for key in self._keys[held:])
        return IndexStatus(len(self._rows) - scanned, scanned, self._problem)

    def release(self) -> None:
        """Stop feeding, and give back a collection that nobody else can use."""
        self._released = True
        if self._chroma and not self._chroma.is_shared and len(self._keys) >= BATCH:
            self._feeder.submit(self._feed)

    def _ask_chroma(self, query: Vectors, count: int, allowed: Mask) -> tuple[int, Rows]:
        """How many leading rows Chroma answered for, and the nearest among them."""
        no_answer = 0, np.empty(0, np.intp)
        mirror = self._mirror
        held = mirror.held if mirror else 0
        # Chroma knows nothing of filters, so under a narrow one its answer would be wasted.
        eligible = int(np.count_nonzero(allowed[:held]))
        if not mirror or eligible <= max(held // 2, count):
            return no_answer
        try:
            (keys,) = _query(mirror, query[None], count + min(held - eligible, count * 3 // 2))
            if len(keys) < count:
                raise LookupError(f"it returned {len(keys)} of {count} vectors")
        except Exception as error:  # noqa: BLE001 - whatever went wrong, the scan takes over
            self._fail(error)
            return no_answer
        rows = np.array([self._rows[key] for key in keys if key in self._rows], np.intp)
        rows = rows[allowed[rows]]
        return (held, rows[rows < held][:count]) if len(rows) >= count else no_answer

    def _wake_feeder(self) -> None:
        if self._chroma and (mirror := self._mirror) and mirror.restarts != self._chroma.restarts:
            self._mirror = None
        if self._has_work() and time.monotonic() >= self._retry_at:
            self._feeder.submit(self._feed)

    def _has_work(self) -> bool:
        if self._chroma is None or not self._chroma.usable or len(self._keys) < self._chroma_from:
            return False
        mirror = self._mirror or _Mirror(None)
        return bool(mirror.stale) or mirror.held < len(self._keys) // BATCH * BATCH

    def _feed(self) -> bool:
        assert self._chroma is not None
        try:
            if self._released:
                if not self._chroma.is_shared:
                    self._chroma.drop(self._name)
                return False
            if (mirror := self._mirror) and mirror.restarts == self._chroma.restarts:
                self._advance(mirror)
            else:
                if not self._chroma.is_shared:
                    self._chroma.drop(self._name)
                self._mirror = _Mirror(self._chroma.open(self._name), self._chroma.restarts)
        except Exception as error:  # noqa: BLE001 - as above
            self._fail(error)
            return False
        if not (has_work := self._has_work()):
            self._failures, self._problem = 0, None
        return has_work

    def _advance(self, mirror: _Mirror) -> None:
        if not mirror.listed:
            self._list_page(mirror)
        elif mirror.stale:
            count = min(len(mirror.stale), _PAGE)
            mirror.collection.delete(list({mirror.stale.popleft() for _ in range(count)}))
        elif self._has_work():
            self._send_slice(mirror)

    def _list_page(self, mirror: _Mirror) -> None:
        keys = mirror.collection.get(include=[], limit=_PAGE, offset=len(mirror.found))["ids"]
        mirror.found.update(keys)
        mirror.listed = len(keys) < _PAGE
        # A key newer than all of ours is not stale: our view has yet to see it.
        mirror.stale.extend(
            key for key in keys if key not in self._rows and _position(key) <= self._newest_position
        )

    def _send_slice(self, mirror: _Mirror) -> None:
        end = mirror.held + _SLICE
        rows = [row for row in range(mirror.held, end) if self._keys[row] in self._rows]
        keys = [self._keys[row] for row in rows]
        vectors = _jittered(self.matrix.values[rows], seed=end)
        # A Chroma folder that two processes wrote to lists rows that it cannot find.
        if keys and not (mirror.found.issuperset(keys) and _finds_all(mirror, keys, vectors)):
            mirror.collection.upsert(keys, vectors)
        mirror.found.difference_update(keys)
        mirror.held = end

    def _fail(self, error: Exception) -> None:
        self._mirror = None
        self._problem = f"{type(error).__name__}: {error}"
        self._retry_at = time.monotonic() + _RETRY_SECONDS[min(self._failures, 3)]
        self._failures += 1
        if threading.main_thread().is_alive():  # importing Chroma fails once Python is exiting
            logger.warning("Chroma failed (%s). Scanning exactly until it is back.", self._problem)


def _jittered(vectors: Vectors, seed: int) -> Vectors:
    """Many equal vectors ("ok", "ok", ...) cut an HNSW graph apart, and hide all else in it."""
    noise = np.random.default_rng(seed).standard_normal(vectors.shape, np.float32)
    moved = vectors + noise * (_JITTER / vectors.shape[1] ** 0.5)
    unit: Vectors = moved / np.linalg.norm(moved, axis=1, keepdims=True)
    return unit


def _finds_all(mirror: _Mirror, keys: list[str], vectors: Vectors) -> bool:
    return all(key in near for key, near in zip(keys, _query(mirror, vectors, 5), strict=True))


def _query(mirror: _Mirror, vectors: Vectors, count: int) -> list[list[str]]:
    keys: list[list[str]] = mirror.collection.query(vectors, n_results=count, include=[])["ids"]
    return keys


def keys_of(id: str, position: int, passages: int) -> list[str]:
    return [f"{position}.{id}.{passage}" for passage in range(passages)]


def _position(key: str) -> int:
    return int(key.partition(".")[0])
