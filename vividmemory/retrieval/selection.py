"""Which rows a read may see."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from vividmemory.mechanisms.vividness import is_protected
from vividmemory.records import GLOBAL, Memory
from vividmemory.storage.column import Mask
from vividmemory.storage.view import UserView


@dataclass(frozen=True, slots=True)
class Selection:
    """Checked filters. Times are POSIX timestamps, and both ends are included."""

    scopes: frozenset[str] = frozenset({GLOBAL})
    since: float | None = None
    until: float | None = None
    kinds: Collection[str] | None = None
    roles: Collection[str] | None = None
    sessions: Collection[str] | None = None
    emotions: Collection[str] | None = None
    metadata: Mapping[str, Any] | None = None
    include_cold: bool = True
    unwanted_texts: Collection[str] = ()

    def mask(self, view: UserView) -> Mask:
        passages = view.passages
        mask: Mask = passages.alive.values.copy()
        if not self.scopes.issuperset(filter(None, passages.scope.codes)):
            mask &= passages.scope.among(self.scopes)
        if self.since is not None:
            mask &= passages.at.values >= self.since
        if self.until is not None:
            mask &= passages.at.values <= self.until
        for labels, wanted in (
            (passages.kind, self.kinds),
            (passages.role, self.roles),
            (passages.session, self.sessions),
        ):
            if wanted is not None:
                mask &= labels.among(wanted)
        if self.metadata or self.emotions is not None or not self.include_cold:
            rows = mask.nonzero()[0].tolist()
            mask[rows] = [self._passes(view, view.memory_at(row)) for row in rows]
        for text in self.unwanted_texts:
            for id in view.ids_by_content.get(text, ()):
                mask[view.rows[id].start : view.rows[id].stop] = False
        return mask

    def memories(self, view: UserView) -> list[Memory]:
        """Oldest first."""
        rows = self.mask(view).nonzero()[0]
        in_order = rows[view.passages.at.values[rows].argsort(kind="stable")].tolist()
        return [view.memories[id] for id in dict.fromkeys(view.passages.ids[r] for r in in_order)]

    def _passes(self, view: UserView, memory: Memory) -> bool:
        """The filters that have no column."""
        return (
            (not self.metadata or self.metadata.items() <= memory.metadata.items())
            and (self.emotions is None or memory.emotion in self.emotions)
            and (self.include_cold or is_protected(memory) or not view.strengths[memory.id].is_cold)
        )
