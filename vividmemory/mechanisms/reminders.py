"""Remembering to remember (Einstein & McDaniel 1990)."""

import re
from collections.abc import Callable
from datetime import date, datetime, time
from heapq import nsmallest
from itertools import chain

from vividmemory.config.mechanisms import ProspectiveConfig
from vividmemory.records import Memory, Reminder
from vividmemory.text.dates import find_dates
from vividmemory.text.dates.clock import find_time
from vividmemory.text.passages import split_passages
from vividmemory.text.plans import Refusal, dropped_periods, requests
from vividmemory.text.statements import statements
from vividmemory.text.terms import terms

_MOST_REMINDERS = 5  # a pasted calendar is a document, and not fifty things to be told
_SHOWN_WHOLE, _STANDS_ALONE = 200, 60  # bytes
_IS_A_HABIT = re.compile("(?:喜欢|习惯|经常|通常|一般|总是)在?(?:周|星期|礼拜)").search
_TIMELESS = ("lesson", "solution")  # "wait until Monday" means any Monday


def due_times(memory: Memory, now: datetime, rules: ProspectiveConfig) -> list[datetime]:
    """The times that it asks for, and the start of each other future day that it speaks of."""
    if not rules.enabled or memory.is_generated or memory.kind in _TIMELESS:
        return []
    asked = requests(own := memory.own_text)
    days = {period.start for period in memory.dates if period.start > now.date()}
    if not (asked or days) or not _matters(memory, bool(asked), rules):
        return []
    said = worded_at(memory, now)
    if own != memory.content:
        days &= set(_days_of(own, said.date()))
    days -= {period.start for period in dropped_periods(own, said.date())}
    times = set()
    for sentence in dict.fromkeys(asked):
        named = _days_of(sentence, said.date())
        wanted: list[date | None] = [day for day in named if day in days or day == said.date()]
        if not named:  # the day may stand in another sentence
            wanted = [*nsmallest(_MOST_REMINDERS, days)] or [None]
        for day in wanted:
            if moment := find_time(sentence, said, day):
                times.add(moment)
                days = days - {day} if named else days
    times.update(datetime.combine(day, time.min, now.tzinfo) for day in days)
    return sorted(due for due in times if due.timestamp() > now.timestamp())[:_MOST_REMINDERS]


def worded_at(memory: Memory, now: datetime) -> datetime:
    """What "tomorrow" counts from, in the zone of `now`."""
    return memory.worded_at.astimezone(now.tzinfo)


def passage_for(memory: Memory, due: datetime) -> str:
    """The part of a long memory that names the day, or else that asks for the reminder."""
    text, today = memory.content, worded_at(memory, due).date()
    if len(text.encode()) <= _SHOWN_WHOLE:
        return text
    spans = [(one.start, one.end) for one in memory.statements or ()]
    parts = [text[start:end] for start, end in spans] or split_passages(text)
    dated = (n for n, part in enumerate(parts) if due.date() in _days_of(part, today))
    found = next(chain(dated, (n for n, part in enumerate(parts) if requests(part))), 0)
    if spans and found and len(parts[found].encode()) < _STANDS_ALONE:  # "It's on Friday."
        return " ".join(parts[found - 1 : found + 1])
    return parts[found]


def is_due(reminder: Reminder, now: datetime) -> bool:
    # Two times in one zone compare by the wall clock, which repeats an hour in autumn.
    return reminder.fired_at is None and reminder.due.timestamp() <= now.timestamp()


def is_in_force(reminder: Reminder, find: Callable[[str], Memory | None]) -> bool:
    """Whether its turn stands, and no turn that stands has called it off."""
    source = find(reminder.sources[0])
    if source is None or source.abandoned or source.is_withheld or _is_retired(reminder, source):
        return False
    if reminder.called_off_by is None:
        return True
    cancellation = find(reminder.called_off_by)
    return cancellation is not None and cancellation.abandoned


def _is_retired(reminder: Reminder, source: Memory) -> bool:
    """Whether the statement that named its day is retired."""
    if not source.has_retired:
        return False
    rest, said = source.without_retired(reminder.text), source.at.date()
    if reminder.is_due_given:
        return not rest
    lost = set(_days_of(reminder.text, said)) - set(_days_of(rest, said))
    return bool(lost) and reminder.due.date() not in _days_of(rest, said)


def waits_until_told(reminder: Reminder, source: Memory) -> bool:
    """As opposed to a date that was mentioned in passing, which is soon no longer volunteered."""
    words = reminder.text if len(reminder.sources) > 1 else source.own_text  # if it has moved
    return reminder.fired_at is None and (reminder.is_due_given or bool(requests(words)))


def is_withdrawn(reminder: Reminder, refusal: Refusal, now: datetime) -> bool:
    """All that the refusal names must fit. A plan that is off must name both what and when."""
    if refusal.is_outright:
        is_clear = bool(refusal.subject or refusal.periods)
    else:
        is_clear = bool(refusal.subject and refusal.periods) and not reminder.is_due_given
    day = reminder.due.astimezone(now.tzinfo).date()
    return (
        is_clear
        and (not refusal.periods or any(p.start <= day <= p.end for p in refusal.periods))
        and refusal.subject.issubset(terms(reminder.text))
    )


def _days_of(passage: str, today: date) -> list[date]:
    return [mention.period.start for mention in find_dates(passage, today)]


def _matters(memory: Memory, is_asked_for: bool, rules: ProspectiveConfig) -> bool:
    """An estimate cannot tell "Will it rain tomorrow?" from "Can you remind me tomorrow?"."""
    if not memory.is_importance_given:
        if is_asked_for:
            return True
        if _IS_A_HABIT(memory.own_text) or (
            memory.kind == "turn" and not statements(memory.own_text)
        ):
            return False
    return memory.importance >= rules.min_importance
