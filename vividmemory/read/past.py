"""A user's records as they stood at an earlier turn, in a replica of their own.

No reader then has to know of the time: not the ranking, whose word counts would betray later
turns, nor instructions, facts or reminders. What is hidden or gone today stays so.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from datetime import datetime

from vividmemory.access.access import Access
from vividmemory.records import Item, Lesson, Memory, Pin, Reminder
from vividmemory.records.knowledge import Claim
from vividmemory.records.memory import Strength
from vividmemory.storage.changes import Changes, Entry
from vividmemory.storage.kinds import parent_id
from vividmemory.storage.replica.replica import Replica
from vividmemory.storage.vectors.index import VectorIndex


class Past:
    """Moves forward through a conversation, whose last turn is no later than `end`."""

    def __init__(self, access: Access, end: datetime) -> None:
        self._access = access
        self._owners = {one.owner: _Rewound(one, end) for one in (access, *access.spaces())}

    def at(self, turn: Memory) -> Access:
        """Return the view that this turn had once it was stored. Ask in the order of the turns."""
        for owner in self._owners.values():
            owner.advance(turn)
        then = replace(self._access, clock=lambda: turn.at, session=turn.session)
        given = {one.name: getattr(then, one.name) for one in fields(Access)}
        replicas = {name: one.replica for name, one in self._owners.items()}
        return _PastAccess(**given, replicas=replicas)


@dataclass(frozen=True)
class _PastAccess(Access):
    replicas: Mapping[str, Replica] = field(default_factory=dict)

    @contextmanager
    def reading(self) -> Iterator[Replica]:
        yield self.replicas[self.owner]


class _Rewound:
    """One owner's records, which enter an empty replica as their time comes."""

    def __init__(self, access: Access, end: datetime) -> None:
        self.replica = Replica()
        with access.reading() as now:
            self._waiting = [
                (one, now.vectors_of(one.id)) for one in access.memories(now) if one.at <= end
            ]
            self._positions, self._strengths = dict(now.positions), dict(now.strengths)
            self._items = [
                (one, now.items.position(one.id) or 0) for one in now.items if access.sees(one)
            ]
            if now.signature and now.vectors:
                index = VectorIndex(
                    len(now.signature.probe), "", None, access.store.indexes.feeder, 0
                )
                self.replica.use_vectors(now.signature, index)
        self._present: set[str] = set()
        self._changing: dict[str, Memory] = {}
        """Those that are present, and not yet as they are today."""

    def advance(self, turn: Memory) -> None:
        # Positions order what happened at one time. A shared space does not have the turn's.
        cut = turn.at, self._positions.get(turn.id, float("inf"))
        vectors, waiting = {}, []
        for memory, own in self._waiting:
            position = self._positions[memory.id]
            # A consolidated memory has the date of its turns, and was written later.
            if (memory.at, position) <= cut and not (memory.cites and position > cut[1]):
                self._present.add(memory.id)
                self._changing[memory.id], vectors[memory.id] = memory, own
            else:
                waiting.append((memory, own))
        self._waiting = waiting

        changes, replica = Changes(self.replica.change + 1), self.replica
        for id, today in list(self._changing.items()):
            if (memory := self._as_then(today, turn.at)) is not replica.memories.get(id):
                changes.entries.append(Entry(id, memory, self._positions[id], vectors.get(id)))
            if (strength := self._strengths[id]).reinforced_at > turn.at:
                strength = Strength(stability=strength.stability, reinforced_at=memory.last_said)
            elif memory == today:
                del self._changing[id]
            changes.strengths[id] = strength
        items = {
            item.id: Entry(item.id, self._item_as_then(item, turn.at), position)
            for item, position in self._items
            if all(id in self._present for id in item.sources) and _was_there(item, position, cut)
        }
        changes.entries += [
            entry
            for entry in items.values()
            if entry.record and ((parent := parent_id(entry.record)) is None or parent in items)
        ]
        replica.apply(changes)

    def _as_then(self, memory: Memory, moment: datetime) -> Memory:
        if not (memory.restated_at or memory.marks or memory.merged_into):
            return memory
        return replace(
            memory,
            restated_at=_by(memory.restated_at, moment),
            marks=tuple(mark for mark in memory.marks if mark.at <= moment),
            merged_into=memory.merged_into if memory.merged_into in self._present else None,
        )

    def _item_as_then(self, item: Item, moment: datetime) -> Item:
        match item:
            case Reminder(called_off_by=by):
                is_yet_to_come = by in self._positions and by not in self._present
                fired_at = _by(item.fired_at, moment)
                return replace(
                    item, fired_at=fired_at, called_off_by=None if is_yet_to_come else by
                )
            case Pin():
                return replace(item, unpinned_at=_by(item.unpinned_at, moment))
            case Lesson():
                return replace(item, attempts=tuple(a for a in item.attempts if a.at <= moment))
            case Claim(closure=closure) if closure and closure.at > moment:
                return replace(item, closure=None)
        return item


def _was_there(item: Item, position: int, cut: tuple[datetime, float]) -> bool:
    if isinstance(item, Reminder):  # it came with its sources
        return True
    if isinstance(at := getattr(item, "at", None), datetime):
        return (at, position) <= cut
    is_told_later = isinstance(item, Claim) and item.is_undated and item.valid_from > cut[0]
    return position <= cut[1] and not is_told_later


def _by(event: datetime | None, moment: datetime) -> datetime | None:
    """Return the time of an event, if it had happened by that moment."""
    return event if event and event < moment else None
