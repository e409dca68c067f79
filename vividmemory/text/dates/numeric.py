"""Dates written in digits alone, in any language."""

from datetime import date

from vividmemory.text.dates import periods
from vividmemory.text.dates.rules import Phrase, Reading, Rule, no_date

# Not a piece of a longer number, a code, a path or an amount.
START = r"(?<![\w$€£¥#/+=])(?<!\w[.-])(?<!\d[,:])"
END = r"(?![\w%/]|[.,:]\d|(?<=0)'s)"
YEAR = r"(?:1[89]|2[01])\d\d"


def full_year(digits: str, today: date) -> int:
    """Two digits are the latest such year that is at most twenty years ahead."""
    horizon = today.year + 20
    return int(digits) if len(digits) > 2 else horizon - (horizon - int(digits)) % 100


def month_and_day(phrase: Phrase) -> Reading:
    """Month first, unless the first number cannot be a month."""
    month, day = int(phrase.group("first")), int(phrase.group("second"))
    cycle = periods.yearly_day(day, month) if month > 12 else periods.yearly_day(month, day)
    year = phrase.group("year")
    return periods.in_year(cycle, full_year(year, phrase.today) if year else None)


def _year_first(phrase: Phrase) -> Reading:
    return periods.days(date(*map(int, phrase.match.group("year", "month", "day"))))


RULES = (
    Rule(r"(?:\b(?:version|ver|build|release)|版本号?)[:：]? ?\d{1,4}(?:\.\d{1,4}){2}", no_date),
    Rule(  # 2023-05-08, 2023/5/8, 2023-05-08T10:00
        rf"{START}(?P<year>{YEAR})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)"
        rf"(?:(?=t\d\d)|(?![\w%]|[.-]\d))",
        _year_first,
    ),
    Rule(  # 5/8/2023, 29.12.2023
        rf"{START}(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>{YEAR}){END}",
        month_and_day,
    ),
    Rule(rf"{START}(?P<first>\d\d?)/(?P<second>\d\d?)/(?P<year>\d\d){END}", month_and_day),
)
