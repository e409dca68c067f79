"""The table of English date phrases."""

from vividmemory.text.dates import numeric, periods
from vividmemory.text.dates.english import read
from vividmemory.text.dates.english.words import (
    AMOUNT,
    ANY_WEEKDAY,
    DAY,
    DAY_WORDS,
    DIGIT_DAY,
    FULL_WEEKDAY,
    HOLIDAY,
    ITS_WEEKDAY,
    MONTH,
    MONTHS,
    NUMBER,
    NUMBER_END,
    OF_YEAR,
    ORDINAL,
    POSSESSIVE,
    PREPOSITION,
    SEASON,
    SEASONS,
    THROUGH,
    UNIT,
    UNITS,
    WEEKDAY,
    WEEKDAYS,
    WHICH,
    YEAR,
)
from vividmemory.text.dates.patterns import any_of
from vividmemory.text.dates.rules import Modifier, Rule, no_date


def _whole_words(*rules: Rule) -> tuple[Rule, ...]:
    return tuple(rule._replace(pattern=rf"\b(?:{rule.pattern})(?![\wà-ɏ])") for rule in rules)


def _family(cues: str, *rules: Rule) -> tuple[frozenset[str], tuple[Rule, ...]]:
    """Rules that run only on text that holds one of the cue words."""
    return frozenset(cues.split()), _whole_words(*rules)


FAMILIES = (
    _family(
        " ".join(MONTHS),
        Rule(  # 8 May, 2023; the 3rd of June; 08-May-2023
            rf"{ITS_WEEKDAY}(?:the )?{numeric.START}(?P<day>{DIGIT_DAY}|(?:{ORDINAL})(?= of))"
            rf"(?: of |,? |-)?{MONTH}(?:{OF_YEAR})?",
            read.named,
            read.is_plainly_a_day,
        ),
        Rule(  # May 8th; Sept. 3, 2023; June the third
            rf"{ITS_WEEKDAY}{MONTH}(?:\.? (?:the )?|[-.])?{DAY}(?:{OF_YEAR}|{NUMBER_END})",
            read.named,
            read.is_plainly_a_day,
        ),
        Rule(rf"{YEAR},? {MONTH} {DAY}{NUMBER_END}", read.named),
        Rule(  # between 3 and 9 May 2023; 3-9 May
            rf"(?P<between>between )?(?:from )?(?:the )?{numeric.START}(?P<day>{DIGIT_DAY})"
            rf"(?(between) and |{THROUGH})(?:the )?(?P<last>{DIGIT_DAY}) (?:of )?{MONTH}"
            rf"(?:{OF_YEAR})?",
            read.named,
        ),
        Rule(  # May 3-9, 2023
            rf"(?P<between>between )?(?:from )?{MONTH}\.? (?P<day>{DIGIT_DAY})"
            rf"(?(between) and |{THROUGH})(?:the )?(?P<last>{DIGIT_DAY})"
            rf"(?:{OF_YEAR}|{NUMBER_END}(?! {any_of(' '.join(MONTHS))}\b))",
            read.named,
            read.is_plainly_a_day,
        ),
        Rule(rf"{MONTH}{OF_YEAR}", read.named),
        Rule(rf"(?<!\bthe\s){WHICH} {MONTH}(?!\.? \d)", read.named),
        Rule(rf"{WHICH} {MONTH}\.? {DAY}(?:{OF_YEAR}|{NUMBER_END})", read.named),
        Rule(MONTH, read.named, read.is_plainly_a_month),
    ),
    _family(
        " ".join([*WEEKDAYS, "weekend"]),
        Rule(
            rf"(?:every|each|any|a|black|good|cyber|palm|(?:every|the) other|{POSSESSIVE} last"
            rf"|the (?:last|next|following|previous)|one|that) (?:{FULL_WEEKDAY}|weekend)",
            no_date,
        ),
        Rule(r"sunday (?:school|roast|league|times)", no_date),
        Rule(rf"{WHICH} (?P<weekday>{ANY_WEEKDAY}|weekend)", read.named),
        Rule(rf"{WEEKDAY}(?: of|,)? {WHICH} week", read.weekday_of_a_week),
        Rule(rf"{WHICH} week(?: on)? (?P<weekday>{FULL_WEEKDAY})", read.weekday_of_a_week),
        Rule(rf"(?P<weekday>{FULL_WEEKDAY})", read.named),
        Rule(WEEKDAY, read.named, lambda phrase: read.follows(phrase, "on by until till since")),
        Rule(
            r"the (?P<weekday>weekend)",
            read.named,
            lambda phrase: read.follows(phrase, "over") or read.has_a_tense(phrase),
        ),
    ),
    _family(
        " ".join(SEASONS),
        Rule(rf"(?:the|{POSSESSIVE}) (?:last|next) {SEASON}", no_date),
        Rule(rf"{WHICH} {SEASON}", read.named),
        Rule(rf"(?:the )?{SEASON}(?:,? | of ){YEAR}(?: ?- ?(?:20)?\d\d)?", read.named),
        Rule(rf"(?:the )?{SEASON}(?! of\b)", read.named, read.has_a_tense),
    ),
    _family(
        "christmas xmas year years halloween valentine valentines",
        Rule(rf"(?:{WHICH} )?{HOLIDAY}(?:{OF_YEAR})?", read.named, read.is_plainly_a_holiday),
    ),
    _family(
        " ".join([*DAY_WORDS, "morning afternoon evening"]),
        Rule(rf"(?P<word>{any_of(' '.join(DAY_WORDS))})", read.day_word),
        Rule(r"this (?:morning|afternoon|evening)", lambda phrase: periods.days(phrase.today)),
    ),
    _family(
        " ".join(UNITS),
        Rule(rf"(?:the|{POSSESSIVE}) (?:last|next) (?:night|day)", no_date),
        Rule(rf"{POSSESSIVE} (?:last|next) {UNIT}", no_date),
        Rule(r"(?P<which>last) (?P<unit>night)", read.calendar_unit),
        Rule(rf"(?<!\bthe\s){WHICH} (?P<unit>week|month|quarter|year)", read.calendar_unit),
        Rule(  # the week before last
            rf"the {UNIT} (?P<way>before(?= last)|after(?= next)) (?:last|next)"
            r"(?! (?!(?:i|we|and|but|at|in|to|for|with|when)\b)[a-z])",
            read.beyond_the_next,
        ),
        Rule(
            r"the other (?:day|night)",
            lambda phrase: periods.beside(periods.days(phrase.today), "week", -1),
        ),
        Rule(
            r"the (?P<way>past|last|coming|next) (?P<unit>week|fortnight|month|year|decade)"
            r"(?! of\b)",
            read.stretch,
        ),
        Rule(
            r"the (?P<unit>week|month|quarter|year)(?! of\b| \d)",
            lambda phrase: periods.whole(read.amount(phrase)[0], phrase.today),
            read.only_in_a_longer_phrase,
        ),
    ),
    _family(
        " ".join(f"{unit} {unit}s" for unit in UNITS),
        Rule(rf"{AMOUNT}(?: or so)? (?P<way>ago|back(?! to\b)|from now)", read.away),
        Rule(
            rf"in (?:about |around )?{AMOUNT}(?:'s? time|'| from now)?(?! (?:of|ago|old)\b)",
            read.from_now,
        ),
        Rule(rf"(?:the |these )?(?P<way>past|last|next|coming) {AMOUNT}(?! of\b)", read.stretch),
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
NUMBER_RULES = _whole_words(
    Rule(
        rf"{numeric.START}(?P<year>(?:19|20)\d\d){NUMBER_END}",
        read.whole_year,
        read.is_plainly_a_year,
    ),
    Rule(rf"{numeric.START}(?P<year>(?:19|20)\d\d)-(?P<last>20\d\d){NUMBER_END}(?!-)", read.years),
    Rule(  # in 2023-05
        rf"{numeric.START}(?P<year>{numeric.YEAR})-(?P<number>0[1-9]|1[0-2]){NUMBER_END}(?!-)",
        lambda phrase: periods.months(*map(int, phrase.match.group("year", "number"))),
        lambda phrase: read.follows(phrase, PREPOSITION),
    ),
    Rule(rf"q(?P<quarter>[1-4]){OF_YEAR}", read.quarter),
    Rule(  # on 5/8
        rf"{numeric.START}(?!24/7|1/[234]\b|2/3|3/4)(?P<first>\d\d?)/(?P<second>\d\d?)"
        rf"{NUMBER_END}(?! of\b)",
        numeric.month_and_day,
        lambda phrase: read.follows(phrase, "on due until till since"),
    ),
    Rule(  # on the 15th
        r"(?:the )?(?P<day>\d\d?(?:st|nd|rd|th))"
        r"(?! (?!at\b|and\b|i\b|we\b|to\b|for\b|with\b)[a-z])",
        lambda phrase: periods.monthly_day(read.number(phrase.group("day"))),
        lambda phrase: read.follows(phrase, "on by until till since"),
    ),
)


# Modifiers, which come before their date.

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
        (rf"{_NOT_OF_A_PERSON}(?P<third>early|mid|late)(?: in | |-)", read.third),
        (r"(?:the )?(?P<third>beginning|start|middle|end) of ", read.third),
        (r"(?:the )?(?P<number>first|second|latter|last) half of ", read.half),
        (
            rf"(?:the )?(?P<number>first|second|third|fourth|last|final|\d(?:st|nd|rd|th))"
            rf" (?:{UNIT}|{WEEKDAY}) (?:of|in) ",
            read.nth,
        ),
        (r"the (?P<number>\d\d?(?:st|nd|rd|th)) of ", read.nth),
        (r"the week of ", lambda _, period: periods.whole("week", period.start)),
        (rf"(?:the |last )?(?P<weekday>{ANY_WEEKDAY}|weekend) {_WAY} ", read.weekday_beside),
        (rf"the {AMOUNT} {_WAY} ", read.units_beside),
        (rf"{AMOUNT} {_WAY} ", read.units_away),
        (rf"(?:the |last |(?=day )(?<!all\s)){UNIT} {_WAY} ", read.units_beside),
        (rf"(?P<count>{NUMBER}) (?P<unit>week)s? from ", read.a_week_from),
    )
)

# Two dates make a range when one of these joins them.
RANGE_OPENER = r"\b(?:from|(?P<between>between)) \Z"
RANGE_LINK = rf"{THROUGH}|(?P<and> and )"
RESCHEDULING = r"\b(?:moved?|changed?|pushed|rescheduled?|postponed?|switched)\b"
