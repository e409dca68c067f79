"""A plan that is called off loses its reminder, and one that moves takes it along."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from itertools import combinations
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from vividmemory.records import Memory, Period, Reminder
from vividmemory.records.statements import CORRECTING_ACTS
from vividmemory.text.dates import DateMention, find_dates
from vividmemory.text.dates.clock import find_time
from vividmemory.text.dates.tense import MOVED_VERBS
from vividmemory.text.plans import requests
from vividmemory.text.statements import compiled
from vividmemory.text.terms import terms, whole_words

_HALF_A_YEAR = timedelta(days=183)  # "was moved to June 10" is last week, and not next year
_CLAUSE_BREAK = r", (?!\d+\b)|[;，；—]| - | but | so | because | and (?=(?:the|my|our) )"
_ORDINAL = r"(?i)(?:(?:on )?the )?\b([12]?[1-9]|[123]0|31)(?:st|nd|rd|th)\b"
_NOUN_PHRASE = r"(?i)\b(?:the|my|our|his|her) (\w+(?: \w+)?)|\b(\w+) (?:is|are|was|got|has)\b"
_NAME = r"(?<=[a-z] )[A-Z][a-z]+"
_UNTIL = r"(?i)\b(?:until|till|before) $"
_DOUBT = (
    r"(?i)\b(?:not|never|might|may be|could|should|would|maybe|perhaps)\b|n't\b"
    r"|[不没别想]|可能|也许|能否"
)
_NAMES_NO_PLAN = (
    r"(?i)\b(?:appointment|appt|booking|visit|date|time|actually|just|back|forward|off|got"
    r"|remind(?:er)?|please)\b|预约|时间|日期|已经|提醒|[从把被由]"
)


class Change(NamedTuple):
    """What one statement does to one plan."""

    reminders: list[Reminder]
    to: date | None
    """The plan's new day, or None if it is off."""
    words: str


class _Day(NamedTuple):
    period: Period
    words: str
    is_offered: bool
    """It may be a plan's new day: it is not denied, doubted or itself called off."""


def changes(
    memory: Memory, waiting: Sequence[Reminder], last_turn: str | None, said: datetime
) -> Iterator[Change]:
    """Yield what the memory does to the speaker's plans. `last_turn` is their turn before it."""
    for statement in memory.statements or ():
        words = memory.content[statement.start : statement.end]
        is_cancel = statement.act == "cancel" and not requests(words)
        if not statement.revises or words.endswith(("?", "？")):
            continue
        # "I rang yesterday and cancelled" names no day of the plan's.
        days = [
            day
            for day in _days(words, is_cancel, said.date())
            if not is_cancel or day.period.end >= said.date()
        ]
        # Only a correction, or a cancellation with no other day, can do without the plan's name.
        is_direct = statement.act == "correction" or (
            is_cancel and not any(day.is_offered for day in days)
        )
        plan = _plan(words, is_cancel, waiting, last_turn if is_direct else None, days, said)
        # "Tim sees the dentist on Saturday" does not move one's own visit.
        is_theirs = statement.of_another >= 0.6 and statement.act not in CORRECTING_ACTS
        is_theirs &= not compiled(MOVED_VERBS).search(words)
        if not plan or (is_theirs and not {*terms(words)[:1]} <= {*terms(plan[0].text)}):
            continue
        old = _day_of(plan[0], said)
        others = [day for day in days if not _covers(day, old, said.date())]
        if len(others) == 1 and others[0].is_offered:
            if (new := _new_day(others[0], old, said.date())) >= said.date():
                yield Change(plan, new, words)
        elif not (others or is_cancel) and has_hour(plan[0], said) and find_time(words, said, old):
            yield Change(plan, old, words)  # "sorry, I meant 4pm"
        elif is_cancel and (len(others) < len(days) or not days):
            yield Change(plan, None, words)


def _plan(
    words: str,
    is_cancel: bool,
    waiting: Sequence[Reminder],
    last_turn: str | None,
    days: Sequence[_Day],
    said: datetime,
) -> list[Reminder]:
    """Return the reminders of the one plan that the words are about, or none if that is unclear."""
    today = said.date()
    subject, rest = _subject(words, today), _without_dates(words, today)
    named = _subject(" ".join(map("".join, compiled(_NOUN_PHRASE).findall(rest))), today)
    if named:  # "Corvane has withdrawn the role" is about the interview with Corvane
        names = {name for one in waiting for name in compiled(_NAME).findall(one.text)}
        named |= _subject(" ".join(name for name in names if name in rest), today)
    coming = [one for one in waiting if not one.is_due_given and _day_of(one, said) >= today]
    about = {one.id: _subject(one.text, today) for one in coming}
    fitting = [
        one
        for one in coming
        if about[one.id] & (named or subject)
        # "Remind me on Thursday to buy flowers for the party" does not move with the party.
        if is_cancel or not requests(one.text) or about[one.id] <= subject
    ]
    if fitting:
        most = max(len(about[one.id] & subject) for one in fitting)
        fitting = [one for one in fitting if len(about[one.id] & subject) == most]
    elif not named and (words.isascii() or compiled(r"[a-z]").search(words) or not subject):
        fitting = [one for one in coming if one.sources[0] == last_turn]
    on_a_named_day = [
        one for one in fitting if any(_covers(day, _day_of(one, said), today) for day in days)
    ]
    fitting = on_a_named_day or fitting
    is_one_plan = all(
        _day_of(a, said) == _day_of(b, said)
        and (about[a.id] <= about[b.id] or about[b.id] <= about[a.id])
        for a, b in combinations(fitting, 2)
    )
    return fitting if is_one_plan else []


def _days(words: str, is_cancel: bool, today: date) -> Iterator[_Day]:
    for number, clause in enumerate(compiled(_CLAUSE_BREAK).split(words.replace("’", "'"))):
        mentions = find_dates(clause, today)
        if not mentions and (bare := compiled(_ORDINAL).search(clause)):  # "sorry typo, 24th"
            mentions = [DateMention(bare.start(), bare.end(), Period(today, today))]
        for mention in mentions:
            lead, period = clause[: mention.start], _coming(clause, mention, today)
            if not is_cancel:
                is_offered = not compiled(_DOUBT).search(lead)
            elif period.start != period.end:
                continue  # "off this week" and "postponed till September" give no day
            else:
                is_offered = bool(compiled(_UNTIL).search(lead)) or (
                    number > 0 and not compiled(_DOUBT).search(lead)
                )
            yield _Day(period, clause[mention.start : mention.end], is_offered)


def _covers(day: _Day, planned: date, today: date) -> bool:
    return _new_day(day, planned, today) == planned or (
        day.period.start != day.period.end and day.period.start <= planned <= day.period.end
    )


def _new_day(day: _Day, planned: date, today: date) -> date:
    """A bare "24th" or "Friday" is in the plan's own month or week, unless that is past."""
    if ordinal := compiled(_ORDINAL).fullmatch(day.words):
        this, following = (planned + relativedelta(months=n, day=int(ordinal[1])) for n in (0, 1))
        return this if this >= today else following
    start = day.period.start
    if day.words.lower().removeprefix("on ") == f"{start:%A}".lower():
        start += timedelta(weeks=start == today)  # or they would have said "today"
        return max(start, planned + timedelta(start.weekday() - planned.weekday()))
    return start


def has_hour(reminder: Reminder, said: datetime) -> bool:
    """Whether it is for a time, and not for a whole day."""
    return reminder.due.astimezone(said.tzinfo).time() != time.min


def _day_of(reminder: Reminder, said: datetime) -> date:
    return reminder.due.astimezone(said.tzinfo).date()


def _coming(clause: str, mention: DateMention, today: date) -> Period:
    """Read in the future tense: a plan that "is on Monday instead" is yet to come."""
    words = clause[mention.start : mention.end]
    sentence = f"It will be {words}" if words.isascii() else f"将在{words}"
    ahead = (one.period for one in find_dates(sentence, today))
    return next((one for one in ahead if one.start - today <= _HALF_A_YEAR), mention.period)


def _without_dates(words: str, today: date) -> str:
    for mention in reversed(find_dates(words, today)):
        words = f"{words[: mention.start]}, " + words[mention.end :].removeprefix("'s")
    return compiled(_ORDINAL).sub(",", words)


def _subject(words: str, today: date) -> frozenset[str]:
    rest = compiled(_NAMES_NO_PLAN).sub(" ", _without_dates(words, today))
    return frozenset(whole_words(terms(rest)))
