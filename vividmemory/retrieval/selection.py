"""Which rows a read may see."""

import operator
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from vividmemory.mechanisms.vividness import is_protected
from vividmemory.records import Memory
from vividmemory.records.memory import GLOBAL
from vividmemory.records.organisation import CategoryLink
from vividmemory.storage.column import Mask, Rows
from vividmemory.storage.replica.replica import Replica
from vividmemory.text.dates.zones import local_time

_FURTHEST_ZONES = 2 * 86_400  # seconds between two midnights of one day, at the most


@dataclass(frozen=True, slots=True)
class Selection:
    """Checked filters. Times are POSIX timestamps, and both ends are included."""

    scopes: frozenset[str] = frozenset({GLOBAL})
    since: float | None = None
    until: float | None = None
    first_day: date | None = None
    last_day: date | None = None
    """The bare days that `since` and `until` stand for, if each memory is in its own zone."""
    kinds: Collection[str] | None = None
    roles: Collection[str] | None = None
    sessions: Collection[str] | None = None
    emotions: Collection[str] | None = None
    metadata: Mapping[str, Any] | None = None
    category: str | None = None
    include_cold: bool = True
    include_sealed: bool = False
    now: float = 0.0
    only_scopes: Collection[str] | None = None
    """A filter, within the `scopes` that may be seen."""
    in_tiers: Callable[[Replica], Mask] | None = None
    unwanted_texts: Sequence[int] = ()
    """As Python hashes them, so that a long history costs little."""
    where: Callable[[Memory], bool] | None = None

    def mask(self, replica: Replica) -> Mask:
        passages = replica.passages
        mask: Mask = passages.alive.values & (passages.expires_at.values > self.now)
        if not self.include_sealed:
            mask &= ~passages.is_hidden.values
        if not self.scopes.issuperset(filter(None, passages.scope.codes)):
            mask &= passages.scope.among(self.scopes)
        if self.since is not None:
            mask &= _against(replica, self.since, self.first_day, operator.ge)
        if self.until is not None:
            mask &= _against(replica, self.until, self.last_day, operator.le)
        for labels, wanted in (
            (passages.kind, self.kinds),
            (passages.role, self.roles),
            (passages.session, self.sessions),
            (passages.scope, self.only_scopes),
        ):
            if wanted is not None:
                mask &= labels.among(wanted)
        if self.category:
            mask &= self._filed(replica, self.category)
        if self.in_tiers:
            mask &= self.in_tiers(replica)
        if self.metadata or self.emotions is not None or not self.include_cold:
            rows = mask.nonzero()[0].tolist()
            mask[rows] = [self._passes(replica, replica.memory_at(row)) for row in rows]
        if self.unwanted_texts:
            unwanted = _is_among(passages.content_hash.values, self.unwanted_texts)
            mask &= ~unwanted
            unwanted &= passages.is_hidden.values & passages.alive.values
            for row in unwanted.nonzero()[0].tolist():  # a turn's rest has only its words
                mask[replica.rows.get(replica.memory_at(row).rest or "", range(0))] = False
        if self.where:
            ids = [passages.ids[row] for row in mask.nonzero()[0].tolist()]
            verdicts = {id: bool(self.where(replica.memories[id])) for id in dict.fromkeys(ids)}
            mask[mask.nonzero()[0]] = [verdicts[id] for id in ids]
        return mask

    def rows(self, replica: Replica) -> Rows:
        """The first row of each memory, oldest first."""
        rows = (self.mask(replica) & replica.passages.is_first.values).nonzero()[0]
        return rows[replica.passages.at.values[rows].argsort(kind="stable")]

    def memories(self, replica: Replica) -> list[Memory]:
        """Oldest first."""
        return list(map(replica.memory_at, self.rows(replica).tolist()))

    def _filed(self, replica: Replica, path: str) -> Mask:
        filed = np.zeros(len(replica.passages), np.bool_)
        for category_link in replica.items.of(CategoryLink).values():
            if category_link.scope in self.scopes and category_link.is_under(path):
                filed[replica.rows[category_link.sources[0]]] = True
        return filed

    def _passes(self, replica: Replica, memory: Memory) -> bool:
        """The filters that have no column."""
        return (
            (not self.metadata or self.metadata.items() <= memory.metadata.items())
            and (self.emotions is None or memory.emotion in self.emotions)
            and (
                self.include_cold
                or is_protected(memory)
                or not replica.strengths[memory.id].is_cold
            )
        )


def _against(
    replica: Replica, bound: float, day: date | None, passes: Callable[[Any, Any], Any]
) -> Mask:
    """Compare each row's time with a bound or, near it, the day on its own clock with a day."""
    times = replica.passages.at.values
    mask: Mask = passes(times, bound)
    if day:
        near = (abs(times - bound) <= _FURTHEST_ZONES) & replica.passages.alive.values
        rows = near.nonzero()[0].tolist()
        mask[rows] = [passes(local_time(replica.memory_at(r).at, None).date(), day) for r in rows]
    return mask


def _is_among(hashes: Rows, wanted: Sequence[int]) -> Mask:
    """`np.isin` sorts all the rows. A table of the low bits rules out nearly all of them first."""
    table, among = np.zeros(2**16, np.bool_), np.array(wanted, np.int64)
    table[among & 0xFFFF] = True
    found: Mask = table[hashes & 0xFFFF]
    among.sort()
    found[found] = among.take(among.searchsorted(hashes[found]), mode="clip") == hashes[found]
    return found


def weight_in(replica: Replica, memory: Memory, path: str, scopes: frozenset[str]) -> float | None:
    """A memory's weight in a category, if it is in it or under it."""
    category_links = replica.items.citing(memory.id, CategoryLink)
    return max(
        (f.weight for f in category_links if f.scope in scopes and f.is_under(path)), default=None
    )
