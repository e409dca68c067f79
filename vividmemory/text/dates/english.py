"""English dates: the words, how each phrase is read, and the table that joins the two."""

from vividmemory.records import Period
from vividmemory.text.dates import numeric, periods
from vividmemory.text.dates.patterns import any_of, compiled
from vividmemory.text.dates.periods import Cycle, Unit
from vividmemory.text.dates.rules import Modifier, Phrase, Reading, Rule, no_date
from vividmemory.text.dates.tense import Tense


def _numbered(names: str, first: int) -> dict[str, int]:
    """Number the names in turn; `/` separates the spellings of one name."""
    return {
        spelling: number
        for number, name in enumerate(names.split(), first)
        for spelling in name.split("/")
    }


_MONTHS = _numbered(
    "january/jan february/feb march/mar april/apr may june/jun july/jul august/aug "
    "september/sept/sep october/oct november/nov december/dec",
    1,
)
_WEEKDAYS = _numbered(
    "monday/mon tuesday/tues/tue wednesday/weds/wed thursday/thurs/thur/thu friday/fri "
    "saturday/sat sunday/sun",
    0,
)
_TENS = {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90}
_CARDINALS = _numbered(
    "one/a/an two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen",
    1,
)
_ORDINALS = {"thirtieth": 30, "last": -1, "final": -1} | _numbered(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth",
    1,
)
_NUMBERS = _TENS | _CARDINALS | _ORDINALS
_VAGUE_COUNTS = {"couple": (2, 3), "few": (2, 5), "several": (3, 7), "some": (2, 7)}
_UNITS: dict[str, tuple[Unit, int]] = {
    "day": ("day", 1),
    "night": ("day", 1),
    "week": ("week", 1),
    "weekend": ("weekend", 1),
    "fortnight": ("week", 2),
    "month": ("month", 1),
    "quarter": ("quarter", 1),
    "year": ("year", 1),
    "decade": ("year", 10),
}
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_HOLIDAYS = {
    "christmas": (12, 25),
    "christmas day": (12, 25),
    "christmas eve": (12, 24),
    "xmas": (12, 25),
    "new year": (1, 1),
    "new years": (1, 1),
    "new years day": (1, 1),
    "new years eve": (12, 31),
    "halloween": (10, 31),
    "valentines day": (2, 14),
}
_THIRDS = _numbered("early/beginning/start mid/middle late/end", 0)
_OFFSETS = {"last": -1, "past": -1, "this past": -1, "this": 0} | dict.fromkeys(
    ("next", "coming", "this coming"), 1
)
_DAY_WORDS = _numbered("yesterday/yday today/tonight/tonite tomorrow/tmrw/tmr", -1)

_MONTH = rf"(?P<month>{any_of(' '.join(_MONTHS))})"
_ANY_WEEKDAY = any_of(" ".join(_WEEKDAYS))
_FULL_WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_WEEKDAY = rf"(?P<weekday>{_ANY_WEEKDAY})"
_ITS_WEEKDAY = rf"(?:(?:last |this |next )?{_ANY_WEEKDAY}\.?,? )?"  # adds nothing to a full date
_SEASON = rf"(?P<season>{any_of(' '.join(_SEASONS))})"
_HOLIDAY = (
    r"(?P<holiday>christmas(?: eve| day)?|xmas|new year(?:'?s(?: eve| day)?)?|halloween"
    r"|valentine'?s day)"
)
_UNIT = rf"(?P<unit>{any_of(' '.join(_UNITS))})"
_WHICH = r"(?P<which>this past|this coming|this|last|next)"
_ORDINAL = rf"(?:(?:twenty|thirty)[-\s])?{any_of(' '.join(list(_ORDINALS)[3:]))}|thirtieth"
_DIGIT_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DAY = rf"(?P<day>{_DIGIT_DAY}|{_ORDINAL})"
_CARDINAL = any_of(" ".join(_CARDINALS))
_NUMBER = (
    rf"(?:{numeric.START}\d{{1,3}}|{any_of(' '.join(_TENS))}(?:[-\s]{_CARDINAL})?|{_CARDINAL})"
)
_AMOUNT = (
    rf"(?:(?:a )?(?P<vague>couple|few|several|some)(?: of)?|(?P<half>half an?)"
    rf"|(?P<count>{_NUMBER})(?:(?: or | to |-)(?P<upto>{_NUMBER}))?(?P<and_half> and a half)?)"
    rf" {_UNIT}s?(?P<half_more> and a half)?"
)
_NOT_A_QUANTITY = r"(?! ?{}\b)".format(
    any_of(
        "dollars? euros? pounds? bucks usd yuan percent times people miles? km kg meters? metres? "
        "feet steps? words? pages? calories cups? tsp tbsp inch(?:es)? seconds? minutes? mins? "
        "hours? days? weeks? months? years? points? items? tokens? lines? rows? users? pixels? "
        "px ms mb gb rpm am pm o'clock"
    )
)
_NUMBER_END = numeric.END + _NOT_A_QUANTITY
_YEAR = rf"(?P<year>{numeric.YEAR}{_NUMBER_END}|'\d\d|(?:last|this|next) year)"
_OF_YEAR = rf"(?:\.? ?, ?|\.? (?:of |in )?|-){_YEAR}"
_THROUGH = r"(?: ?- ?| to | through | thru | until | till )"
_PREPOSITION = "in during since until till throughout before after by around"
_POSSESSIVE = "(?:my|your|his|her|our|their)"


def _number(words: str) -> int:
    if words[0].isdigit():
        return int(words.rstrip("stndrh"))
    return sum(_NUMBERS[word] for word in words.replace("-", " ").split())


def _amount(phrase: Phrase) -> tuple[Unit, tuple[int, int]]:
    """The unit, and the least and the most of it that the words allow."""
    unit, size = _UNITS[phrase.group("unit")]
    least = _number(phrase.group("count") or "one")
    most = _number(phrase.group("upto")) if phrase.group("upto") else least
    least, most = _VAGUE_COUNTS.get(phrase.group("vague"), (least, most))
    if phrase.group("half") or phrase.group("and_half") or phrase.group("half_more"):
        return periods.and_a_half(unit, 0 if phrase.group("half") else least * size)
    return unit, (least * size, most * size)


def _year(phrase: Phrase) -> int | None:
    words = phrase.group("year")
    if words.endswith(" year"):
        return phrase.today.year + _OFFSETS[words.removesuffix(" year")]
    return numeric.full_year(words.lstrip("'"), phrase.today) if words else None


def _direction(phrase: Phrase) -> int:
    return -1 if phrase.group("way") in ("ago", "back", "before", "prior to", "last", "past") else 1


def _follows(phrase: Phrase, words: str) -> bool:
    start = phrase.match.start()
    pattern = compiled(rf"\b{any_of(words)} \Z")
    return pattern.search(phrase.match.string, max(0, start - 20), start) is not None


def _precedes(phrase: Phrase, pattern: str) -> bool:
    return compiled(pattern).match(phrase.match.string, phrase.match.end()) is not None


# Readings.


def _cycle(phrase: Phrase) -> Cycle:
    """The weekday, holiday, season, month or day of a month that the phrase names."""
    if weekday := phrase.group("weekday"):
        return periods.weekly(_WEEKDAYS[weekday]) if weekday != "weekend" else _WEEKEND
    if holiday := phrase.group("holiday"):
        return periods.yearly_day(*_HOLIDAYS[holiday.replace("'", "")])
    if season := phrase.group("season"):
        return periods.yearly_months(_SEASONS[season], 3)
    month, day = _MONTHS[phrase.group("month")], phrase.group("day")
    return periods.yearly_day(month, _number(day)) if day else periods.yearly_months(month)


_WEEKEND = periods.every("weekend")


def _named(phrase: Phrase) -> Reading:
    if _is_a_verb(phrase):
        return None
    cycle, which = _cycle(phrase), phrase.group("which")
    if last := phrase.group("last"):
        cycle = periods.reshaped(cycle, lambda first: periods.through(first, _number(last)))
    if not which or phrase.group("year"):
        return periods.in_year(cycle, _year(phrase))
    if which == "this":
        return phrase.this(cycle)
    return (periods.previous if _OFFSETS[which] < 0 else periods.following)(cycle, phrase.today)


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


def _day_word(phrase: Phrase) -> Reading:
    return periods.whole("day", phrase.today, _DAY_WORDS[phrase.group("word")])


def _calendar_unit(phrase: Phrase) -> Reading:
    return periods.whole(_amount(phrase)[0], phrase.today, _OFFSETS[phrase.group("which")])


def _weekday_of_a_week(phrase: Phrase) -> Reading:
    return _cycle(phrase)(phrase.today, _OFFSETS[phrase.group("which")])


def _beyond_the_next(phrase: Phrase) -> Reading:
    return periods.whole(_amount(phrase)[0], phrase.today, 2 * _direction(phrase))


def _away(phrase: Phrase) -> Reading:
    return periods.away(phrase.today, *_amount(phrase), _direction(phrase))


def _from_now(phrase: Phrase) -> Reading:
    """ "I read it in two days" and "seven days in a week" are durations."""
    tense = phrase.tense()
    is_duration = tense is Tense.PAST or (tense is None and phrase.group("count") in ("a", "an"))
    return None if is_duration else _away(phrase)


def _stretch(phrase: Phrase) -> Reading:
    unit, (_, most) = _amount(phrase)
    return periods.stretch(phrase.today, unit, most * _direction(phrase))


def _whole_year(phrase: Phrase) -> Reading:
    return periods.in_year(periods.every("year"), _year(phrase))


def _quarter(phrase: Phrase) -> Reading:
    first_month = 3 * int(phrase.group("quarter")) - 2
    return periods.in_year(periods.yearly_months(first_month, 3), _year(phrase))


# When words that have other meanings are a date.


def _is_plainly_a_day(phrase: Phrase) -> bool:
    if phrase.group("year") or _follows(phrase, f"on from for is {_PREPOSITION}"):
        return True
    if phrase.group("month") in ("may", "march", "mar") and not phrase.is_capitalised("month"):
        return compiled(r"\d(?:st|nd|rd|th)").search(phrase.match[0]) is not None
    return not _precedes(phrase, r" (?!was|has|works|sounds|suits|seems|marks)[a-z]{3,12}s\b")


def _is_plainly_a_month(phrase: Phrase) -> bool:
    name = phrase.group("month")
    if name in ("march", "april", "may", "june", "august") or len(name) == 3:
        return _follows(phrase, _PREPOSITION) and not _precedes(phrase, "'s")
    return not _follows(phrase, "every each")


def _is_plainly_a_year(phrase: Phrase) -> bool:
    if phrase.group("year").endswith(("00", "48", "50")):  # more often an amount
        return _follows(phrase, "in since during year") and not _precedes(phrase, r" [a-z]{3,}s\b")
    return _follows(phrase, f"{_PREPOSITION} from year class_of as_of circa")


def _has_a_tense(phrase: Phrase) -> bool:
    return _follows(phrase, "in over during at on for") and phrase.tense() is not None


def _is_plainly_a_holiday(phrase: Phrase) -> bool:
    if phrase.group("which") or phrase.group("year"):
        return True
    introduced = _follows(phrase, "on at for over by before after since until till during around")
    return introduced or phrase.group("holiday").endswith(("eve", "day"))


def _only_in_a_longer_phrase(phrase: Phrase) -> bool:
    return False


def _family(cues: str, *rules: Rule) -> tuple[frozenset[str], tuple[Rule, ...]]:
    """Rules that match whole words, and run only on text that holds one of the cue words."""
    bounded = (rule._replace(pattern=rf"\b(?:{rule.pattern})(?![\wà-ɏ])") for rule in rules)
    return frozenset(cues.split()), tuple(bounded)


FAMILIES = (
    _family(
        " ".join(_MONTHS),
        Rule(  # 8 May, 2023; the 3rd of June; 08-May-2023
            rf"{_ITS_WEEKDAY}(?:the )?{numeric.START}(?P<day>{_DIGIT_DAY}|(?:{_ORDINAL})(?= of))"
            rf"(?: of |,? |-)?{_MONTH}(?:{_OF_YEAR})?",
            _named,
            _is_plainly_a_day,
        ),
        Rule(  # May 8th; Sept. 3, 2023; June the third
            rf"{_ITS_WEEKDAY}{_MONTH}(?:\.? (?:the )?|[-.])?{_DAY}(?:{_OF_YEAR}|{_NUMBER_END})",
            _named,
            _is_plainly_a_day,
        ),
        Rule(rf"{_YEAR},? {_MONTH} {_DAY}{_NUMBER_END}", _named),
        Rule(  # between 3 and 9 May 2023; 3-9 May
            rf"(?P<between>between )?(?:from )?(?:the )?{numeric.START}(?P<day>{_DIGIT_DAY})"
            rf"(?(between) and |{_THROUGH})(?:the )?(?P<last>{_DIGIT_DAY}) (?:of )?{_MONTH}"
            rf"(?:{_OF_YEAR})?",
            _named,
        ),
        Rule(  # May 3-9, 2023
            rf"(?P<between>between )?(?:from )?{_MONTH}\.? (?P<day>{_DIGIT_DAY})"
            rf"(?(between) and |{_THROUGH})(?:the )?(?P<last>{_DIGIT_DAY})"
            rf"(?:{_OF_YEAR}|{_NUMBER_END}(?! {any_of(' '.join(_MONTHS))}\b))",
            _named,
            _is_plainly_a_day,
        ),
        Rule(rf"{_MONTH}{_OF_YEAR}", _named),
        Rule(rf"(?<!\bthe\s){_WHICH} {_MONTH}(?!\.? \d)", _named),
        Rule(rf"{_WHICH} {_MONTH}\.? {_DAY}(?:{_OF_YEAR}|{_NUMBER_END})", _named),
        Rule(_MONTH, _named, _is_plainly_a_month),
    ),
    _family(
        " ".join([*_WEEKDAYS, "weekend"]),
        Rule(
            rf"(?:every|each|any|a|black|good|cyber|palm|(?:every|the) other|{_POSSESSIVE} last"
            rf"|the (?:last|next|following|previous)|one|that) (?:{_FULL_WEEKDAY}|weekend)",
            no_date,
        ),
        Rule(r"sunday (?:school|roast|league|times)", no_date),
        Rule(rf"{_WHICH} (?P<weekday>{_ANY_WEEKDAY}|weekend)", _named),
        Rule(rf"{_WEEKDAY}(?: of|,)? {_WHICH} week", _weekday_of_a_week),
        Rule(rf"{_WHICH} week(?: on)? (?P<weekday>{_FULL_WEEKDAY})", _weekday_of_a_week),
        Rule(rf"(?P<weekday>{_FULL_WEEKDAY})", _named),
        Rule(_WEEKDAY, _named, lambda phrase: _follows(phrase, "on by until till since")),
        Rule(
            r"the (?P<weekday>weekend)",
            _named,
            lambda phrase: _follows(phrase, "over") or _has_a_tense(phrase),
        ),
    ),
    _family(
        " ".join(_SEASONS),
        Rule(rf"(?:the|{_POSSESSIVE}) (?:last|next) {_SEASON}", no_date),
        Rule(rf"{_WHICH} {_SEASON}", _named),
        Rule(rf"(?:the )?{_SEASON}(?:,? | of ){_YEAR}", _named),
        Rule(rf"(?:the )?{_SEASON}(?! of\b)", _named, _has_a_tense),
    ),
    _family(
        "christmas xmas year years halloween valentine valentines",
        Rule(rf"(?:{_WHICH} )?{_HOLIDAY}(?:{_OF_YEAR})?", _named, _is_plainly_a_holiday),
    ),
    _family(
        " ".join([*_DAY_WORDS, "morning afternoon evening"]),
        Rule(rf"(?P<word>{any_of(' '.join(_DAY_WORDS))})", _day_word),
        Rule(r"this (?:morning|afternoon|evening)", lambda phrase: periods.days(phrase.today)),
    ),
    _family(
        " ".join(_UNITS),
        Rule(rf"(?:the|{_POSSESSIVE}) (?:last|next) (?:night|day)", no_date),
        Rule(rf"{_POSSESSIVE} (?:last|next) {_UNIT}", no_date),
        Rule(r"(?P<which>last) (?P<unit>night)", _calendar_unit),
        Rule(rf"(?<!\bthe\s){_WHICH} (?P<unit>week|month|quarter|year)", _calendar_unit),
        Rule(  # the week before last
            rf"the {_UNIT} (?P<way>before(?= last)|after(?= next)) (?:last|next)"
            r"(?! (?!(?:i|we|and|but|at|in|to|for|with|when)\b)[a-z])",
            _beyond_the_next,
        ),
        Rule(
            r"the other (?:day|night)",
            lambda phrase: periods.beside(periods.days(phrase.today), "week", -1),
        ),
        Rule(
            r"the (?P<way>past|last|coming|next) (?P<unit>week|fortnight|month|year|decade)"
            r"(?! of\b)",
            _stretch,
        ),
        Rule(
            r"the (?P<unit>week|month|quarter|year)(?! of\b| \d)",
            lambda phrase: periods.whole(_amount(phrase)[0], phrase.today),
            _only_in_a_longer_phrase,
        ),
    ),
    _family(
        " ".join(f"{unit} {unit}s" for unit in _UNITS),
        Rule(rf"{_AMOUNT} (?P<way>ago|back(?! to\b)|from now)", _away),
        Rule(
            rf"in (?:about |around )?{_AMOUNT}(?:'s? time|'| from now)?(?! of\b| ago\b)", _from_now
        ),
        Rule(rf"(?:the |these )?(?P<way>past|last|next|coming) {_AMOUNT}(?! of\b)", _stretch),
    ),
    _family(
        "ago",
        Rule(
            r"(?:(?:an|one|two|three|[1-6]|a few|a couple(?: of)?) hours?|minutes?) ago",
            lambda phrase: periods.days(phrase.today),
        ),
    ),
)
CUES = frozenset().union(*(cues for cues, _ in FAMILIES))

# These run on text that holds a digit.
NUMBER_RULES = _family(
    "",
    Rule(rf"{numeric.START}(?P<year>(?:19|20)\d\d){_NUMBER_END}", _whole_year, _is_plainly_a_year),
    Rule(rf"q(?P<quarter>[1-4]){_OF_YEAR}", _quarter),
    Rule(  # on 5/8
        rf"{numeric.START}(?!24/7|1/[234]\b|2/3|3/4)(?P<first>\d\d?)/(?P<second>\d\d?)"
        rf"{_NUMBER_END}(?! of\b)",
        numeric.month_and_day,
        lambda phrase: _follows(phrase, "on due until till since"),
    ),
    Rule(  # on the 15th
        r"the (?P<day>\d\d?(?:st|nd|rd|th))(?! (?!at\b|and\b|i\b|we\b|to\b|for\b|with\b)[a-z])",
        lambda phrase: periods.monthly_day(_number(phrase.group("day"))),
        lambda phrase: _follows(phrase, "on by until till since"),
    ),
)[1]


# Modifiers, which come before their date.


def _third(phrase: Phrase, period: Period) -> Period:
    return periods.part(period, _THIRDS[phrase.group("third")])


def _half(phrase: Phrase, period: Period) -> Period:
    return periods.part(period, 0 if phrase.group("number") == "first" else 1, parts=2)


def _nth(phrase: Phrase, period: Period) -> Period:
    unit = _UNITS[phrase.group("unit") or "day"][0]
    what = _cycle(phrase) if phrase.group("weekday") else unit
    return periods.nth(period, _number(phrase.group("number")), what)


def _weekday_beside(phrase: Phrase, period: Period) -> Period:
    if _direction(phrase) < 0:
        return periods.previous(_cycle(phrase), period.start)
    return periods.following(_cycle(phrase), period.end)


def _units_beside(phrase: Phrase, period: Period) -> Period:
    unit, (_, most) = _amount(phrase)
    return periods.beside(period, unit, most * _direction(phrase))


def _units_away(phrase: Phrase, period: Period) -> Period:
    direction = _direction(phrase)
    return periods.away(period.start if direction < 0 else period.end, *_amount(phrase), direction)


def _a_week_from(phrase: Phrase, period: Period) -> Period:
    unit, (count, _) = _amount(phrase)
    return Period(periods.shift(period.start, count, unit), periods.shift(period.end, count, unit))


_WAY = "(?P<way>before|prior to|after|following)"
# "I was late last week" is about the whole week.
_NOT_OF_A_PERSON = "".join(
    rf"(?<!\b{word}\s)"
    for word in ("was", "were", "be", "up", "work", "worked", "stayed", "arrived", "left", "home")
)
MODIFIER_CUE = r"\b(?:early|mid|late|of|in|before|to|after|following|from)[-\s]{1,3}\Z"
MODIFIERS = tuple(
    Modifier(rf"\b{pattern}\Z", reshape)
    for pattern, reshape in (
        (rf"{_NOT_OF_A_PERSON}(?P<third>early|mid|late)(?: in | |-)", _third),
        (r"(?:the )?(?P<third>beginning|start|middle|end) of ", _third),
        (r"(?:the )?(?P<number>first|second|latter|last) half of ", _half),
        (
            rf"(?:the )?(?P<number>first|second|third|fourth|last|final|\d(?:st|nd|rd|th))"
            rf" (?:{_UNIT}|{_WEEKDAY}) (?:of|in) ",
            _nth,
        ),
        (r"the (?P<number>\d\d?(?:st|nd|rd|th)) of ", _nth),
        (r"the week of ", lambda _, period: periods.whole("week", period.start)),
        (rf"(?:the |last )?(?P<weekday>{_ANY_WEEKDAY}|weekend) {_WAY} ", _weekday_beside),
        (rf"the {_AMOUNT} {_WAY} ", _units_beside),
        (rf"{_AMOUNT} {_WAY} ", _units_away),
        (rf"(?:the |last |(?=day )(?<!all\s)){_UNIT} {_WAY} ", _units_beside),
        (rf"(?P<count>{_NUMBER}) (?P<unit>week)s? from ", _a_week_from),
    )
)

# Two dates make a range when one of these joins them.
RANGE_OPENER = r"\b(?:from|(?P<between>between)) \Z"
RANGE_LINK = rf"{_THROUGH}|(?P<and> and )"
RESCHEDULING = r"\b(?:moved?|changed?|pushed|rescheduled?|postponed?|switched)\b"
