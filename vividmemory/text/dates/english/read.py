"""What a matched English phrase means."""

from vividmemory.records import Period
from vividmemory.text.dates import numeric, periods
from vividmemory.text.dates.english.words import (
    DAY_WORDS,
    HOLIDAYS,
    MONTHS,
    NUMBERS,
    OFFSETS,
    PREPOSITION,
    SEASONS,
    THIRDS,
    UNITS,
    VAGUE_COUNTS,
    WEEKDAYS,
)
from vividmemory.text.dates.patterns import any_of, compiled
from vividmemory.text.dates.periods import Cycle, Unit
from vividmemory.text.dates.rules import Phrase, Reading
from vividmemory.text.dates.tense import Tense


def number(words: str) -> int:
    if words[0].isdigit():
        return int(words.rstrip("stndrh"))
    return sum(NUMBERS[word] for word in words.replace("-", " ").split())


def amount(phrase: Phrase) -> tuple[Unit, tuple[int, int]]:
    """The unit, and the least and the most of it that the words allow."""
    unit, size = UNITS[phrase.group("unit")]
    least = number(phrase.group("count") or "one")
    most = number(phrase.group("upto")) if phrase.group("upto") else least
    least, most = VAGUE_COUNTS.get(phrase.group("vague"), (least, most))
    if phrase.group("half") or phrase.group("and_half") or phrase.group("half_more"):
        return periods.and_a_half(unit, 0 if phrase.group("half") else least * size)
    return unit, (least * size, most * size)


def _year(phrase: Phrase) -> int | None:
    words = phrase.group("year")
    if words.endswith(" year"):
        return phrase.today.year + OFFSETS[words.removesuffix(" year")]
    return numeric.full_year(words.lstrip("'"), phrase.today) if words else None


def _direction(phrase: Phrase) -> int:
    return -1 if phrase.group("way") in ("ago", "back", "before", "prior to", "last", "past") else 1


def follows(phrase: Phrase, words: str) -> bool:
    start = phrase.match.start()
    pattern = compiled(rf"\b{any_of(words)} \Z")
    return pattern.search(phrase.match.string, max(0, start - 20), start) is not None


def _precedes(phrase: Phrase, pattern: str) -> bool:
    return compiled(pattern).match(phrase.match.string, phrase.match.end()) is not None


# Readings.


def _cycle(phrase: Phrase) -> Cycle:
    """The weekday, holiday, season, month or day of a month that the phrase names."""
    if weekday := phrase.group("weekday"):
        is_weekend = weekday == "weekend"
        return periods.every("weekend") if is_weekend else periods.weekly(WEEKDAYS[weekday])
    if holiday := phrase.group("holiday"):
        return periods.yearly_day(*HOLIDAYS[holiday.replace("'", "")])
    if season := phrase.group("season"):
        return periods.yearly_months(SEASONS[season], 3)
    month, day = MONTHS[phrase.group("month")], phrase.group("day")
    return periods.yearly_day(month, number(day)) if day else periods.yearly_months(month)


def named(phrase: Phrase) -> Reading:
    if _is_a_verb(phrase):
        return None
    cycle, which = _cycle(phrase), phrase.group("which")
    if last := phrase.group("last"):
        cycle = periods.reshaped(cycle, lambda first: periods.through(first, number(last)))
    if not which or phrase.group("year"):
        return periods.in_year(cycle, _year(phrase))
    if which == "this":
        return phrase.this(cycle)
    return (periods.previous if OFFSETS[which] < 0 else periods.following)(cycle, phrase.today)


def _is_a_verb(phrase: Phrase) -> bool:
    """As in "this may help", "option 2 may work" and "when I last sat down"."""
    if phrase.group("weekday") in ("sat", "sun", "wed"):
        return phrase.group("which") != "next" and not phrase.is_capitalised("weekday")
    if phrase.group("month") != "may" or phrase.match.end("month") != phrase.match.end():
        return False
    if _precedes(phrase, r" (?:be|have|not)\b"):
        return True
    sequels = any_of(
        "i we he she they it you my our the a and or but so to in on at of for with when while "
        "because after before until through last this next is was"
    )
    return not phrase.is_capitalised("month") and _precedes(phrase, rf" (?!{sequels}\b)[a-z]")


def day_word(phrase: Phrase) -> Reading:
    return periods.whole("day", phrase.today, DAY_WORDS[phrase.group("word")])


def calendar_unit(phrase: Phrase) -> Reading:
    return periods.whole(amount(phrase)[0], phrase.today, OFFSETS[phrase.group("which")])


def weekday_of_a_week(phrase: Phrase) -> Reading:
    return _cycle(phrase)(phrase.today, OFFSETS[phrase.group("which")])


def beyond_the_next(phrase: Phrase) -> Reading:
    return periods.whole(amount(phrase)[0], phrase.today, 2 * _direction(phrase))


def away(phrase: Phrase) -> Reading:
    return periods.away(phrase.today, *amount(phrase), _direction(phrase))


def from_now(phrase: Phrase) -> Reading:
    """Not where it is a duration: "I read it in two days", "seven days in a week"."""
    tense = phrase.tense()
    is_duration = tense is Tense.PAST or (tense is None and phrase.group("count") in ("a", "an"))
    return None if is_duration else away(phrase)


def stretch(phrase: Phrase) -> Reading:
    unit, (_, most) = amount(phrase)
    return periods.stretch(phrase.today, unit, most * _direction(phrase))


def whole_year(phrase: Phrase) -> Reading:
    return periods.in_year(periods.every("year"), _year(phrase))


def years(phrase: Phrase) -> Reading:
    first, last = map(int, phrase.match.group("year", "last"))
    return periods.months(first, 1, 12 * (last - first + 1)) if first < last else None


def quarter(phrase: Phrase) -> Reading:
    first_month = 3 * int(phrase.group("quarter")) - 2
    return periods.in_year(periods.yearly_months(first_month, 3), _year(phrase))


# When words that have other meanings are a date.


def is_plainly_a_day(phrase: Phrase) -> bool:
    if phrase.group("year") or follows(phrase, f"on from for is {PREPOSITION}"):
        return True
    if phrase.group("month") in ("may", "march", "mar") and not phrase.is_capitalised("month"):
        return compiled(r"\d(?:st|nd|rd|th)").search(phrase.match[0]) is not None
    return not _precedes(phrase, r" (?!was|has|works|sounds|suits|seems|marks)[a-z]{3,12}s\b")


def is_plainly_a_month(phrase: Phrase) -> bool:
    name = phrase.group("month")
    if name in ("march", "april", "may", "june", "august") or len(name) == 3:
        return follows(phrase, PREPOSITION) and not _precedes(phrase, "'s")
    return not follows(phrase, "every each")


def is_plainly_a_year(phrase: Phrase) -> bool:
    if phrase.group("year").endswith(("00", "48", "50")):  # more often an amount
        return follows(phrase, "in since during year") and not _precedes(phrase, r" [a-z]{3,}s\b")
    return follows(phrase, f"{PREPOSITION} from year class_of as_of circa")


def has_a_tense(phrase: Phrase) -> bool:
    return follows(phrase, "in over during at on for") and phrase.tense() is not None


def is_plainly_a_holiday(phrase: Phrase) -> bool:
    if phrase.group("which") or phrase.group("year"):
        return True
    introduced = follows(phrase, "on at for over by before after since until till during around")
    return introduced or phrase.group("holiday").endswith(("eve", "day"))


def only_in_a_longer_phrase(phrase: Phrase) -> bool:
    return False


# How modifiers reshape a period.


def third(phrase: Phrase, period: Period) -> Period:
    return periods.part(period, THIRDS[phrase.group("third")])


def half(phrase: Phrase, period: Period) -> Period:
    return periods.part(period, 0 if phrase.group("number") == "first" else 1, parts=2)


def nth(phrase: Phrase, period: Period) -> Period:
    unit = UNITS[phrase.group("unit") or "day"][0]
    what = _cycle(phrase) if phrase.group("weekday") else unit
    return periods.nth(period, number(phrase.group("number")), what)


def weekday_beside(phrase: Phrase, period: Period) -> Period:
    if _direction(phrase) < 0:
        return periods.previous(_cycle(phrase), period.start)
    return periods.following(_cycle(phrase), period.end)


def units_beside(phrase: Phrase, period: Period) -> Period:
    unit, (_, most) = amount(phrase)
    return periods.beside(period, unit, most * _direction(phrase))


def units_away(phrase: Phrase, period: Period) -> Period:
    direction = _direction(phrase)
    return periods.away(period.start if direction < 0 else period.end, *amount(phrase), direction)


def a_week_from(phrase: Phrase, period: Period) -> Period:
    unit, (count, _) = amount(phrase)
    return Period(periods.shift(period.start, count, unit), periods.shift(period.end, count, unit))
