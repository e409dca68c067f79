"""Times as files spell them. What could mean two days is refused, never guessed."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import Literal, TypeAlias, get_args

from vividmemory.errors import InvalidInputError

DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"]

# From 1990 to 2100: narrow enough that a number fits one unit at most, and 20260309 fits none.
_EPOCH_SECONDS = 631_152_000, 4_102_444_800
_EPOCH_UNITS = 1, 10**3, 10**6, 10**9
_SERIAL_DAYS = 32_874, 73_051  # the same years, as a spreadsheet counts them
_SERIAL_ZERO = datetime(1899, 12, 30)  # noqa: DTZ001
_SERIAL = re.compile(r"\d{5}([.,]\d+)?")
_NUMERIC_DATE = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?![\d:])\.?")
_FIRST_YEAR_OF_1900S = 69  # as in POSIX
_LONGEST = 200  # characters; respelling and parsing take quadratic time
_NUMBER = re.compile(r"\d+(\.\d+)?([eE]\+?\d\d?)?")
_YEAR = re.compile(r"\d{4}")
_RESPELLINGS = (
    (r"(\d{4})\s*年\s*(\d+)\s*月\s*(\d+)\s*[日号]", r"\1-\2-\3 "),
    (r"(\d+)[时点](\d+)分(\d+)秒", r"\1:\2:\3"),
    (r"(\d+)[时点](\d+)分", r"\1:\2"),
    (r"上午\s*([\d:]+)", r" \1 AM"),
    (r"下午\s*([\d:]+)", r" \1 PM"),
    # dateutil reads GMT+1 as POSIX does, an hour behind. JavaScript adds the zone's name.
    (r"(?:GMT|UTC)([+-][\d:]+)(?: \(.*\))?", r"\1"),
)
# A part that the text leaves out is taken from these, and so shows as a difference.
_FILLERS = datetime(2000, 1, 1), datetime(2004, 3, 2)  # noqa: DTZ001


def read_time(value: object) -> datetime:
    """Return the time that a value spells by itself. It is naive if the value names no zone."""
    return TimeReader().read(value)


def as_deadline(time: datetime, spelled: object) -> datetime | date:
    """Return a time that was spelled as a bare day as a date, which lasts to its end."""
    is_day = time.tzinfo is None and ":" not in str(spelled) and time.time() == time.min.time()
    return time.date() if is_day else time


class TimeReader:
    """Reads one file's times. Its 19/03/2026 tells that its 02/04/2026 is in April."""

    def __init__(self, order: DateOrder | None = None, *, reads_serials: bool = False) -> None:
        self._is_given, self._reads_serials = order is not None, reads_serials
        self.orders: set[str] = {order} if order else set(get_args(DateOrder))
        """Those in which every date so far can be read."""

    def learn(self, value: object) -> None:
        """Take note of one of the file's times, before any is read."""
        if not self._is_given and isinstance(value, str) and (days := days_in(value)):
            self.orders &= days.keys()

    def read(self, value: object) -> datetime:
        """Return the time that a value spells. It is naive if the value names no zone."""
        text = str(value).strip()
        if len(text) > _LONGEST:
            raise _refusal(text[:_LONGEST], f"is over {_LONGEST} characters")
        if self._reads_serials and _SERIAL.fullmatch(text):
            earliest, latest = _SERIAL_DAYS
            if earliest <= (days := float(text.replace(",", "."))) < latest:
                return _SERIAL_ZERO + timedelta(seconds=round(days * 86_400))
        if _NUMBER.fullmatch(text):
            earliest, latest = _EPOCH_SECONDS
            for unit in _EPOCH_UNITS:
                if earliest <= (seconds := float(text) / unit) < latest:
                    return datetime.fromtimestamp(seconds, UTC)
        plain = _NUMERIC_DATE.sub(lambda day: f"{self._day(day[0], text)}", text, 1)
        with suppress(ValueError):
            return datetime.fromisoformat(plain)
        if not isinstance(value, str):
            raise _refusal(value, "is not a Unix time between 1990 and 2100")
        return _spelled_out(plain, text)

    def _day(self, spelled: str, value: str) -> date:
        days = days_in(spelled)
        # In a file that mixes orders, each date has only itself to go by.
        meant = sorted({day for order, day in days.items() if order in (self.orders or days)})
        if not meant:
            order = f" in the order {min(self.orders)}" if days else ""
            raise _refusal(value, f"is not a date that can be read{order}")
        if len(meant) > 1:
            raise InvalidInputError(
                f"The time {value!r:.60} could be {' or '.join(map(str, meant))}. Write it as "
                "2026-03-09, or give a file's date_order."
            )
        return meant[0]


def days_in(text: str) -> dict[str, date]:
    """Return the day that a date such as 03/04/26 is in each order in which it is one."""
    if not (found := _NUMERIC_DATE.search(text[:_LONGEST])):
        return {}
    days = {}
    for order in get_args(DateOrder):
        parts = dict(zip(order, found.group(1, 3, 4), strict=True))
        if len(parts["y"]) > 1:
            year = int(parts["y"])
            year += 0 if len(parts["y"]) == 4 else 2000 if year < _FIRST_YEAR_OF_1900S else 1900
            with suppress(ValueError):
                days[order] = date(year, int(parts["m"]), int(parts["d"]))
    return days


def _spelled_out(text: str, value: str) -> datetime:
    from dateutil.parser import parse

    def zone(name: str | None, offset: int | None) -> tzinfo | None:
        if name and offset is None:  # CST is Chicago's, and China's
            raise _refusal(value, f"names the zone {name}, which gives no certain offset")
        return None if offset is None else timezone(timedelta(seconds=offset))

    for pattern, plain in _RESPELLINGS:
        text = re.sub(pattern, plain, text)
    try:
        reading, refilled = (parse(text, default=filler, tzinfos=zone) for filler in _FILLERS)
        day_first = parse(text, default=reading, tzinfos=zone, dayfirst=not _YEAR.match(text))
    except InvalidInputError:
        raise
    except (ValueError, ArithmeticError):
        raise _refusal(value, "is not a date that can be read") from None
    if reading != refilled or str(reading.year) not in text:
        raise _refusal(value, "lacks its day, its month or a four-digit year")
    if reading != day_first:
        raise _refusal(value, f"could be {reading.date()} or {day_first.date()}")
    return reading


def _refusal(value: object, reason: str) -> InvalidInputError:
    return InvalidInputError(
        f"The time {value!r:.60} {reason}. Write it as 2026-03-09 or 2026-03-09T14:30:00+01:00."
    )
