"""English vocabulary, and the pieces that patterns are built from."""

from vividmemory.text.dates import numeric
from vividmemory.text.dates.patterns import any_of
from vividmemory.text.dates.periods import Unit


def _numbered(names: str, first: int) -> dict[str, int]:
    """Number the names in turn; `/` separates the spellings of one name."""
    return {
        spelling: number
        for number, name in enumerate(names.split(), first)
        for spelling in name.split("/")
    }


MONTHS = _numbered(
    "january/jan february/feb march/mar april/apr may june/jun july/jul august/aug "
    "september/sept/sep october/oct november/nov december/dec",
    1,
)
WEEKDAYS = _numbered(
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
NUMBERS = _TENS | _CARDINALS | _ORDINALS
VAGUE_COUNTS = {"couple": (2, 3), "few": (2, 5), "several": (3, 7), "some": (2, 7)}
UNITS: dict[str, tuple[Unit, int]] = {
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
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
HOLIDAYS = {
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
THIRDS = _numbered("early/beginning/start mid/middle late/end", 0)
OFFSETS = {"last": -1, "past": -1, "this past": -1, "this": 0} | dict.fromkeys(
    ("next", "coming", "this coming"), 1
)
DAY_WORDS = _numbered("yesterday/yday today/tonight/tonite tomorrow/tmrw/tmr", -1)

MONTH = rf"(?P<month>{any_of(' '.join(MONTHS))})"
ANY_WEEKDAY = any_of(" ".join(WEEKDAYS))
FULL_WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
WEEKDAY = rf"(?P<weekday>{ANY_WEEKDAY})"
ITS_WEEKDAY = rf"(?:(?:last |this |next )?{ANY_WEEKDAY}\.?,? )?"  # adds nothing to a full date
SEASON = rf"(?P<season>{any_of(' '.join(SEASONS))})"
HOLIDAY = (
    r"(?P<holiday>christmas(?: eve| day)?|xmas|new year(?:'?s(?: eve| day)?)?|halloween"
    r"|valentine'?s day)"
)
UNIT = rf"(?P<unit>{any_of(' '.join(UNITS))})"
WHICH = r"(?P<which>this past|this coming|this|last|next)"
ORDINAL = rf"(?:(?:twenty|thirty)[-\s])?{any_of(' '.join(list(_ORDINALS)[3:]))}|thirtieth"
DIGIT_DAY = r"\d\d?(?:st|nd|rd|th)?"
DAY = rf"(?P<day>{DIGIT_DAY}|{ORDINAL})"
_CARDINAL = any_of(" ".join(_CARDINALS))
NUMBER = rf"(?:{numeric.START}\d{{1,3}}|{any_of(' '.join(_TENS))}(?:[-\s]{_CARDINAL})?|{_CARDINAL})"
AMOUNT = (
    rf"(?:(?:a )?(?P<vague>couple|few|several|some)(?: of)?|(?P<half>half an?)"
    rf"|(?P<count>{NUMBER})(?:(?: or | to |-)(?P<upto>{NUMBER}))?(?P<and_half> and a half)?)"
    rf" {UNIT}s?(?P<half_more> and a half)?"
)
_NOT_A_QUANTITY = r"(?! ?{}\b)".format(
    any_of(
        "dollars? euros? pounds? bucks usd yuan percent times people miles? km kg meters? metres? "
        "feet steps? words? pages? calories cups? tsp tbsp inch(?:es)? seconds? minutes? mins? "
        "hours? days? weeks? months? years? points? items? tokens? lines? rows? users? pixels? "
        "px ms mb gb rpm am pm o'clock"
    )
)
NUMBER_END = numeric.END + _NOT_A_QUANTITY
YEAR = rf"(?P<year>{numeric.YEAR}{NUMBER_END}|'\d\d|(?:last|this|next) year)"
OF_YEAR = rf"(?:\.? ?, ?|\.? (?:of |in )?|[-.]){YEAR}"
THROUGH = r"(?: ?- ?| to | through | thru | until | till )"
PREPOSITION = "in during since until till throughout before after by around"
POSSESSIVE = "(?:my|your|his|her|our|their)"
