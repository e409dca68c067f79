"""Which reminders a block tells of, and firing and withdrawing them."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable
from dataclasses import replace
from datetime import datetime

from vividmemory.mechanisms.prospective import is_due, is_withdrawn, waits_until_told, worded_at
from vividmemory.mechanisms.vividness import DAY
from vividmemory.records import Memory, Reminder
from vividmemory.services.scope import Scope
from vividmemory.storage.view import UserView
from vividmemory.storage.write import Write
from vividmemory.text.plans import refusals
from vividmemory.text.terms import tokens

_MOST = 3
_NEAR = 3 * DAY


class _Calendar:
    """The reminders by their time, sorted again only when one has changed."""

    def __init__(self, view: UserView) -> None:
        self._view, self._edition = view, -1
        self._all: list[Reminder] = []
        self._patient: list[Reminder] = []

    def between(self, start: float, end: float) -> list[Reminder]:
        self._catch_up()
        first, last = (
            bisect_left(self._all, start, key=_due),
            bisect_right(self._all, end, key=_due),
        )
        return self._all[first:last]

    def patient(self, until: float) -> list[Reminder]:
        """Those that wait until they are told."""
        self._catch_up()
        return self._patient[: bisect_right(self._patient, until, key=_due)]

    def _catch_up(self) -> None:
        items, memories = self._view.items, self._view.memories
        if self._edition != items.edition(Reminder):
            self._edition = items.edition(Reminder)
            self._all = sorted(items.of(Reminder).values(), key=_due)
            self._patient = [r for r in self._all if waits_until_told(r, memories[r.sources[0]])]


def due_reminders(scope: Scope, view: UserView, now: datetime) -> list[Reminder]:
    """These open a block by themselves."""
    calendar, end = view.derived(_Calendar), now.timestamp()
    start = end - scope.config.prospective.shown_for * DAY
    fresh = [one for one in calendar.between(start, end) if not one.fired_at and _due(one) > start]
    return _first(scope, view, [*calendar.patient(start), *fresh])


def near_reminders(scope: Scope, view: UserView, now: datetime) -> list[Reminder]:
    """What is coming, and what has just been. These only join a block."""
    at = now.timestamp()
    near = [
        one
        for one in view.derived(_Calendar).between(at - 2 * DAY, at + _NEAR)
        if (at < _due(one) if one.fired_at is None else at - 2 * DAY < _due(one) < at - DAY)
    ]
    return _first(scope, view, near)


def fire(write: Write, reminders: Iterable[Reminder], now: datetime) -> list[Reminder]:
    """What was said several times is handed out once, and its repeats are spent with it."""
    view = write.view
    due = _distinct(view, (reminder for reminder in reminders if is_due(reminder, now)))
    for moment in set(map(_due, due.values())):
        for one in view.derived(_Calendar).between(moment, moment):
            if one.fired_at is None and _matter(view, one) in due:
                write.save(replace(one, fired_at=now))
    return [replace(reminder, fired_at=now) for reminder in due.values()]


def withdraw(write: Write, memory: Memory, now: datetime) -> None:
    """Remove the earlier reminders that this memory refuses or calls off."""
    waiting = write.view.items.of(Reminder)
    if not waiting or memory.role == "assistant":
        return
    for refusal in refusals(memory.content, worded_at(memory, now).date()):
        for reminder in waiting.values():
            if reminder.fired_at is None and reminder.scope == memory.scope:
                source = write.view.memories[reminder.sources[0]]
                is_theirs = source.speaker == memory.speaker and source.at <= memory.at
                if is_theirs and is_withdrawn(reminder, refusal, now):
                    write.remove(reminder.id)


def _first(scope: Scope, view: UserView, by_time: Iterable[Reminder]) -> list[Reminder]:
    if not scope.config.prospective.enabled:
        return []
    told = (reminder for reminder in by_time if scope.may_tell(view, reminder))
    return list(_distinct(view, told).values())[:_MOST]


def _distinct(view: UserView, reminders: Iterable[Reminder]) -> dict[Hashable, Reminder]:
    """Of each matter, the fullest wording."""
    found: dict[Hashable, Reminder] = {}
    for one in reminders:
        matter = _matter(view, one)
        found[matter] = max(found.get(matter, one), one, key=lambda other: len(other.text))
    return found


def _matter(view: UserView, reminder: Reminder) -> Hashable:
    source = view.memories[reminder.sources[0]]
    text = view.memories[source.merged_into].content if source.merged_into else reminder.text
    return reminder.scope, source.speaker, _due(reminder), tuple(tokens(text))


def _due(reminder: Reminder) -> float:
    return reminder.due.timestamp()
