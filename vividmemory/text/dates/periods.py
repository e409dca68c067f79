"""Calendar arithmetic. Weeks start on Monday; seasons are the northern, meteorological ones.

A day that the calendar lacks raises one of `IMPOSSIBLE`.
"""

from collections.abc import Callable, Iterable, Iterator
from datetime import date, timedelta
from typing import Literal

from vividmemory.records import Period

Unit = Literal["day", "week", "weekend", "month", "quarter", "year"]

# Something that comes round, such as "Friday" or "May 8". Given a day and a number of turns, it
# returns the occurrence that many weeks, months or years from that day's own.
Cycle = Callable[[date, int], Period]

IMPOSSIBLE = (ValueError, OverflowError)
SATURDAY = 5
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_SUBDIVISIONS: dict[Unit, tuple[Unit, int]] = {
    "week": ("day", 7),
    "month": ("day", 30),
    "year": ("month", 12),
}
_LONGEST_WAIT = 8  # years between two 29ths of February
_NINE_MONTHS = timedelta(days=274)


def days(first: date, count: int = 1) -> Period:
    return Period(first, shift(first, count - 1))


def months(year: int, month: int, count: int = 1) -> Period:
    first = date(year, month, 1)
    return Period(first, shift(shift(first, count, "month"), -1))


def length(period: Period) -> int:
    return (period.end - period.start).days + 1


def shift(day: date, count: int, unit: Unit = "day") -> date:
    """Move by whole units; a month after 31 January is the last day of February."""
    if unit not in _MONTHS_IN:
        return day + timedelta(count if unit == "day" else 7 * count)
    year, month = divmod(day.year * 12 + day.month - 1 + count * _MONTHS_IN[unit], 12)
    moved = date(year, month + 1, 1) + timedelta(day.day - 1)
    return moved if moved.day == day.day else moved - timedelta(moved.day)


def whole(unit: Unit, day: date, offset: int = 0) -> Period:
    """The calendar unit that holds `day`, or the one `offset` units away."""
    day = shift(day, offset, unit)
    if unit == "day":
        return days(day)
    if unit == "week":
        return days(shift(day, -day.weekday()), 7)
    if unit == "weekend":
        return days(shift(day, SATURDAY - day.weekday()), 2)
    size = _MONTHS_IN[unit]
    return months(day.year, day.month - (day.month - 1) % size, size)


def and_a_half(unit: Unit, count: int) -> tuple[Unit, tuple[int, int]]:
    """Restate `count` units and a half as the least and the most of a smaller unit."""
    smaller, size = _SUBDIVISIONS.get(unit, (unit, 1))
    middle = count * size + size // 2
    slack = 3 if unit == "month" else 1
    return smaller, (max(0, middle - slack), middle + slack)


def away(day: date, unit: Unit, counts: tuple[int, int], direction: int) -> Period:
    """Some units before or after `day`, no more exact than the unit: "two or three weeks ago"."""
    first, last = sorted(direction * count for count in counts)
    if unit == "week":
        return Period(shift(day, 7 * first - 3), shift(day, 7 * last + 3))
    return Period(whole(unit, day, first).start, whole(unit, day, last).end)


def stretch(day: date, unit: Unit, count: int) -> Period:
    """From `day` to `count` units away, which is backwards when negative: "the past ten days"."""
    return Period(*sorted((day, shift(day, count, unit))))


def beside(period: Period, unit: Unit, count: int) -> Period:
    """The units just before (when negative) or after a period: "the week before 9 June"."""
    edge, step = (period.start, -1) if count < 0 else (period.end, 1)
    return Period(*sorted((shift(edge, step), shift(edge, count, unit))))


def through(first: Period, last_day: int) -> Period:
    """Extend a day to a later day of the same month."""
    if last_day <= first.start.day:
        raise ValueError("the range runs backwards")
    return Period(first.start, first.start.replace(day=last_day))


def part(period: Period, index: int, parts: int = 3) -> Period:
    """One third (or other share) of a period, counted from 0; the last takes what is left over."""
    if length(period) < parts:
        return period
    unit: Unit = "month" if length(period) > 80 else "day"
    size = round(length(period) / 30.4) // parts if unit == "month" else length(period) // parts
    if 28 <= length(period) <= 31:
        size = 30 // parts
    start = shift(period.start, index * size, unit)
    return Period(start, period.end if index == parts - 1 else shift(shift(start, size, unit), -1))


def nth(period: Period, number: int, what: Unit | Cycle) -> Period:
    """The first, second or (at -1) last unit or weekday of a period."""
    if what == "weekend":
        what = weekly(SATURDAY, 2)
    if callable(what):
        first = earliest(what, period.start)
        found = latest(what, period.end) if number < 0 else what(first.start, number - 1)
    elif number < 0:
        found = Period(shift(shift(period.end, 1), -1, what), period.end)
    else:
        start = shift(period.start, number - 1, what)
        found = Period(start, min(period.end, shift(shift(start, 1, what), -1)))
    if found.start > period.end or found.end < period.start:
        raise ValueError("the period is too short")
    return found


def weekly(weekday: int, count: int = 1) -> Cycle:
    return lambda day, turns: days(shift(day, weekday - day.weekday() + 7 * turns), count)


def yearly_day(month: int, number: int) -> Cycle:
    return lambda day, turns: days(date(day.year + turns, month, number))


def yearly_months(month: int, count: int = 1) -> Cycle:
    return lambda day, turns: months(day.year + turns, month, count)


def monthly_day(number: int) -> Cycle:
    return lambda day, turns: days(whole("month", day, turns).start.replace(day=number))


def every(unit: Unit) -> Cycle:
    return lambda day, turns: whole(unit, day, turns)


def reshaped(cycle: Cycle, reshape: Callable[[Period], Period]) -> Cycle:
    return lambda day, turns: reshape(cycle(day, turns))


def in_year(cycle: Cycle, year: int | None) -> Period | Cycle:
    """Pin a yearly cycle down, if its year is known."""
    return cycle if year is None else cycle(date(year, 1, 1), 0)


def latest(cycle: Cycle, day: date) -> Period:
    """The last occurrence to have begun by `day`."""
    return _first(p for p in _occurrences(cycle, day, -1) if p.start <= day)


def earliest(cycle: Cycle, day: date) -> Period:
    """The first occurrence that is not over before `day`."""
    return _first(p for p in _occurrences(cycle, day, 1) if p.end >= day)


def previous(cycle: Cycle, day: date) -> Period:
    """The last occurrence that is over before `day`."""
    return _first(p for p in _occurrences(cycle, day, -1) if p.end < day)


def following(cycle: Cycle, day: date) -> Period:
    """The first occurrence that begins after `day`."""
    return _first(p for p in _occurrences(cycle, day, 1) if p.start > day)


def nearest(cycle: Cycle, day: date) -> Period:
    before, after = latest(cycle, day), earliest(cycle, day)
    return before if day - before.end < after.start - day else after


def coming_or_recent(cycle: Cycle, day: date) -> Period:
    """The coming occurrence, unless it is a yearly one that was in the last three months."""
    coming = earliest(cycle, day)
    return coming if coming.start - day <= _NINE_MONTHS else latest(cycle, day)


def _occurrences(cycle: Cycle, day: date, direction: int) -> Iterator[Period]:
    for turns in range(-1, _LONGEST_WAIT + 1):
        try:
            yield cycle(day, turns * direction)
        except IMPOSSIBLE:
            continue  # not every year has a 29 February, nor every month a 31st


def _first(periods: Iterable[Period]) -> Period:
    for period in periods:
        return period
    raise ValueError("no such day in any year")
