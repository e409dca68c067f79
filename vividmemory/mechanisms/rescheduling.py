"""A plan that moves to another day takes its reminder along."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from vividmemory.records import Period, Reminder
from vividmemory.text.dates import DateMention, find_dates
from vividmemory.text.plans import requests
from vividmemory.text.statements import compiled, statements
from vividmemory.text.terms import terms, whole_words

_LONGEST_CLAUSE = 300
_HALF_A_YEAR = timedelta(days=183)  # "was moved to June 10" is last week, and not next year
_HINT = (
    r"(?i)\b(?:now|instead|mov|postpon|resched|rebook|push|chang|shift|delay|brought|put )"
    r"|[改推延挪调换]|提前"
)
_CLAUSE_BREAK = r", (?!\d)|[;，；—]| - | but | so | because | and (?=(?:the|my|our) )"
_AT_A_TIME = r"(?:(?:at )?\d[\d:.]* ?(?:[ap]m)? )?(?:on )?(?:the )?"
# Each ends where the new day begins.
_MOVES = (
    r"(?i)(?P<plan>.*?)\b(?:moved|moving|postponed|rescheduled|rebooked|pushed|changed|shifted"
    r"|delayed|brought|put)\b(?P<object>(?:(?!\bto\b).)*)\b(?:to|until|till) " + _AT_A_TIME,
    r"(?i)(?P<plan>.*?)\b(?:rescheduled|rebooked)\b(?P<object>.*)\bfor " + _AT_A_TIME,
    r"(?i)(?P<plan>.*)(?:\bis|\bare|'s|\bwill be) now (?:due |(?:set|scheduled) for )?"
    + _AT_A_TIME,
    r"(?P<plan>.*?)(?:改期?|推迟?|延[期后迟]?|提前|挪|调整?|换)[到至在成为]了?",
)
_IS_ON = r"(?i)(?P<plan>.*)(?:\bis|\bare|'s|\bwill be) " + _AT_A_TIME
_POSSESSIVE = "'s"
_AFTER_ALL = r"(?i) (?:now|instead)\b"
_DOUBT = (
    r"(?i)\b(?:not|never|might|may be|could|should|would|maybe|perhaps)\b|n't\b"
    r"|[不没别想]|可能|也许|能否"
)
_NAMES_NO_PLAN = (
    r"(?i)\b(?:appointment|appt|booking|visit|date|time|actually|just|back|forward|off|got"
    r"|remind(?:er)?|please)\b|预约|时间|日期|已经|提醒|[从把被由]"
)


class Rescheduling(NamedTuple):
    subject: frozenset[str]
    """The terms that name the plan."""
    to: Period
    away_from: frozenset[Period]


def reschedulings(text: str, today: date) -> list[Rescheduling]:
    """What it says has moved: "The dentist is now on Friday", "体检改到周五了"."""
    return [
        found
        for said in statements(text)
        for clause in compiled(_CLAUSE_BREAK).split(said)
        if len(clause) <= _LONGEST_CLAUSE and compiled(_HINT).search(clause)
        for found in _told_in(clause, today)
    ]


def left_behind(move: Rescheduling, waiting: Sequence[Reminder], said: datetime) -> list[Reminder]:
    """The plan's reminders. If they lie on several days it may be several plans, and none goes."""
    by_day: dict[date, list[Reminder]] = {}
    for reminder in waiting:
        day = reminder.due.astimezone(said.tzinfo).date()
        is_meant = not move.away_from or any(p.start <= day <= p.end for p in move.away_from)
        if is_meant and day >= said.date() and _is_of(move, reminder, said.date()):
            by_day.setdefault(day, []).append(reminder)
    if len(by_day) != 1:
        return []
    ((day, reminders),) = by_day.items()
    return [] if move.to.start <= day <= move.to.end else reminders


def after_moving(
    times: Iterable[datetime], left: Iterable[Reminder], days: Iterable[date], now: datetime
) -> list[datetime]:
    """The new days get a reminder however slight the wording, and the old ones none."""
    vacated = {reminder.due.astimezone(now.tzinfo).date() for reminder in left}
    kept = [due for due in times if due.date() not in vacated]
    missing = {day for day in days if day > now.date()} - {due.date() for due in kept}
    return sorted([*kept, *(datetime.combine(day, time.min, now.tzinfo) for day in missing)])


def _is_of(move: Rescheduling, reminder: Reminder, today: date) -> bool:
    if reminder.is_due_given or not move.subject.issubset(terms(reminder.text)):
        return False
    # "Remind me on Thursday to buy flowers for the party" is not the party.
    return not requests(reminder.text) or _subject(reminder.text, today) <= move.subject


def _told_in(clause: str, today: date) -> Iterator[Rescheduling]:
    mentions = find_dates(clause, today)
    for mention in mentions:
        lead, is_marked = clause[: mention.start], compiled(_AFTER_ALL).match(clause, mention.end)
        forms = (*_MOVES, _IS_ON) if is_marked else _MOVES
        match = next(filter(None, (compiled(form).fullmatch(lead) for form in forms)), None)
        if match is None or compiled(_DOUBT).search(lead):
            continue
        # In "Sam moved the demo", the plan comes after the verb.
        named = _subject(match.groupdict().get("object", ""), today)
        subject, to = named or _subject(match["plan"], today), _coming(clause, mention, today)
        if subject and to.end >= today:
            others = (_coming(clause, one, today) for one in mentions if one is not mention)
            yield Rescheduling(subject, to, frozenset(others))
        return


def _coming(clause: str, mention: DateMention, today: date) -> Period:
    """Read in the future tense: a plan that "is on Monday instead" is yet to come."""
    words = clause[mention.start : mention.end]
    sentence = f"It will be {words}" if words.isascii() else f"将在{words}"
    ahead = (one.period for one in find_dates(sentence, today))
    return next((one for one in ahead if one.start - today <= _HALF_A_YEAR), mention.period)


def _subject(words: str, today: date) -> frozenset[str]:
    for mention in reversed(find_dates(words, today)):
        words = f"{words[: mention.start]} {words[mention.end :].removeprefix(_POSSESSIVE)}"
    return frozenset(whole_words(terms(compiled(_NAMES_NO_PLAN).sub(" ", words))))
