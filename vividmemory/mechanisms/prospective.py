"""Remembering to remember (Einstein & McDaniel 1990)."""

import re
from datetime import datetime, time

from vividmemory.config.mechanisms import ProspectiveConfig
from vividmemory.mechanisms.vividness import days_between
from vividmemory.records import Memory, Reminder
from vividmemory.text.statements import statements

_MOST_REMINDERS = 5  # a pasted calendar is a document, and not fifty things to be told
_ASKS_FOR_ONE = re.compile(
    r"\bremind (?:me|us) (?!wh|how\b|if\b)|\blet (?:me|us) forget\b|提醒(?:一下)?我", re.IGNORECASE
).search


def due_times(memory: Memory, now: datetime, rules: ProspectiveConfig) -> list[datetime]:
    """The start of each future day that it speaks of, in the zone of `now`."""
    if not rules.enabled or memory.role == "assistant" or not _matters(memory, rules):
        return []
    days = sorted({period.start for period in memory.dates if period.start > now.date()})
    return [datetime.combine(day, time.min, now.tzinfo) for day in days[:_MOST_REMINDERS]]


def _matters(memory: Memory, rules: ProspectiveConfig) -> bool:
    """An estimate cannot tell "Will it rain tomorrow?" from "Can you remind me tomorrow?"."""
    if not memory.is_importance_given:
        if _ASKS_FOR_ONE(memory.content):
            return True
        if memory.kind == "turn" and not statements(memory.content):
            return False
    return memory.importance >= rules.min_importance


def is_due(reminder: Reminder, now: datetime) -> bool:
    return reminder.fired_at is None and reminder.due <= now


def is_worth_telling(reminder: Reminder, now: datetime, rules: ProspectiveConfig) -> bool:
    """One that is long overdue is no longer volunteered."""
    return is_due(reminder, now) and days_between(reminder.due, now) < rules.shown_for
