"""Which reminders a block tells of, and firing them."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta

from vividmemory.mechanisms.prospective import is_due, is_worth_telling
from vividmemory.records import Reminder
from vividmemory.services.scope import Scope
from vividmemory.storage.view import UserView
from vividmemory.storage.write import Write

_MOST = 3
_NEAR = timedelta(days=3)


def due_reminders(scope: Scope, view: UserView, now: datetime) -> list[Reminder]:
    """These open a block by themselves."""
    rules = scope.config.prospective
    due = (one for one in view.items.of(Reminder).values() if is_worth_telling(one, now, rules))
    return _first(scope, view, due)


def near_reminders(scope: Scope, view: UserView, now: datetime) -> list[Reminder]:
    """What is coming, and what has just been. These only join a block."""
    near = (
        one
        for one in view.items.of(Reminder).values()
        if (
            now < one.due <= now + _NEAR
            if one.fired_at is None
            else now - _NEAR / 3 * 2 < one.due < now - _NEAR / 3
        )
    )
    return _first(scope, view, near)


def fire(write: Write, reminders: Iterable[Reminder], now: datetime) -> list[Reminder]:
    fired = [replace(reminder, fired_at=now) for reminder in reminders if is_due(reminder, now)]
    for reminder in fired:
        write.save(reminder)
    return fired


def _first(scope: Scope, view: UserView, reminders: Iterable[Reminder]) -> list[Reminder]:
    if not scope.config.prospective.enabled:
        return []
    told = (reminder for reminder in reminders if scope.may_tell(view, reminder))
    return sorted(told, key=lambda reminder: reminder.due)[:_MOST]
