"""What the columns of a table, or the keys of its JSON objects, are called and mean."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, date, datetime
from typing import Any
from unicodedata import normalize

from vividmemory.errors import InvalidInputError, shown
from vividmemory.interchange.roles import ROLES
from vividmemory.interchange.times import DateOrder, TimeReader, as_deadline

Fields = dict[str, Any]

# Each field, and the keys that may hold it once case and separators are gone. The first wins.
KEYS = {
    "role": ("role",),
    "content": ("content", "text", "message", "body"),
    "id": ("id", "messageid"),
    "name": ("name", "speaker"),
    "at": ("at", "timestamp", "createdat", "createtime", "datetime", "date", "time"),
    "session": ("session", "sessionid", "conversationid", "threadid"),
    "metadata": ("metadata",),
    "privacy": ("privacy",),
    "expires": ("expires", "expiresat"),
}
_WRITTEN = "created", "creation", "sent", "posted", "written", "added", "recorded", "logged"
TIME_KEYS = (
    *KEYS["at"][:-1],
    *(word + end for word in _WRITTEN for end in ("", "at", "on", "date", "time")),
    *(f"date{word}" for word in _WRITTEN),
    *("timestampms", "ts", "日期", "创建时间", "发送时间", "time", "时间"),
)
_TIME_RANKS = {key + zone: n for n, key in enumerate(TIME_KEYS) for zone in ("", "utc")}
_CLOCK_KEYS = "time", "时间"
_SENDER_KEYS = "sender", "from", "sendername", "发送者"
_KEYS_THAT_MAY_HOLD_A_ROLE = *_SENDER_KEYS, "author", "speaker", "name", "who", "type", "角色"
_SEPARATORS = re.compile(r"[\s_()-]")
_CLOCK_TIME = re.compile(r"\D{0,3}\d\d?:\d\d.*")
_DATE = re.compile(r"\d{4}[-/.年]\d\d?[-/.月]\d|\d\d?[-/.]\d\d?[-/.]\d{4}")
_ABSENT = {"", "nan", "nat", "n/a", "#n/a", "null", "none"}


def folded(key: str) -> str:
    return _SEPARATORS.sub("", key).lower()


def keyword(value: object) -> str:
    """Return the name of a type as it is compared: "Text" would pass for a block without words."""
    return normalize("NFKC", str(value)).strip().rstrip(".").lower()


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def first_key(given: Mapping[str, Any], keys: Iterable[str]) -> str | None:
    """Return the first of these keys that has a value."""
    return next((key for key in keys if not is_blank(given.get(key))), None)


def sender_key(given: Mapping[str, Any]) -> str | None:
    """Return the key that says who wrote a message: by a role's name, or else by a person's."""
    holders = (key for key in _KEYS_THAT_MAY_HOLD_A_ROLE if role_named(given.get(key)))
    return next(holders, None) or first_key(given, _SENDER_KEYS)


def role_named(value: object) -> str | None:
    return ROLES.get(value.strip().lower()) if isinstance(value, str) else None


def spelled_time(given: Mapping[str, Any]) -> tuple[Fields, list[str]]:
    """Return a row's time as it is spelled, for `Conventions`, and the keys that hold it."""
    keys = sorted(given.keys() & _TIME_RANKS.keys(), key=lambda key: (_TIME_RANKS[key], key))
    if not (key := next((key for key in keys if _may_be_a_time(key, given[key])), None)):
        return {}, []
    at, clock_key = given[key], first_key(given, _CLOCK_KEYS)
    has_clock = clock_key not in (None, key) and _CLOCK_TIME.fullmatch(str(given[clock_key or ""]))
    if clock_key and has_clock and isinstance(at, str) and ":" not in at:
        return {"at": f"{at} {given[clock_key]}"}, [key, clock_key]
    return {"at": at, "is_utc": key.endswith("utc")}, [key]


def _may_be_a_time(key: str, value: object) -> bool:
    """Under a key such as "sent" or "logged", a value may also be "yes" or a count of hours."""
    return not is_absent(value) and (key in KEYS["at"] or sum(map(str.isdigit, str(value))) >= 4)


def is_absent(value: object) -> bool:
    """Whether a value that should not be prose is one of the ways to write "none"."""
    return value is None or (isinstance(value, str) and value.strip().lower() in _ABSENT)


def unused_dates(others: Mapping[str, Any]) -> Iterator[str]:
    """Name the dates of an undated row, since one of them may have been meant as its time."""
    for key, value in others.items():
        if isinstance(value, str) and _DATE.match(value):
            yield f'date under "{key:.40}", not taken as the time'


class Conventions:
    """What all of a file's rows settle for each: the order in its dates, and who its senders are.

    A row may have `at` and `expires` as they are spelled, and a `sender` in place of a `role`.
    """

    def __init__(self, date_order: DateOrder | None, *, is_spreadsheet: bool = False) -> None:
        self._times = TimeReader(date_order, reads_serials=is_spreadsheet)
        self._has_a_sender_called_user = False

    def learn(self, row: Fields) -> None:
        """Take note of a row, before any is settled."""
        self._times.learn(row.get("at"))
        self._times.learn(row.get("expires"))
        self._has_a_sender_called_user |= role_named(row.get("sender")) == "user"

    def settled(self, row: Fields) -> Fields:
        """Return the row with its times read, and its sender made a role or a name."""
        row = dict(row)
        is_utc, sender = row.pop("is_utc", False), row.pop("sender", None)
        if row.get("at") is not None:
            at = self._times.read(row["at"])
            row["at"] = at.replace(tzinfo=UTC) if is_utc and not at.tzinfo else at
        row["expires"] = self._expiry(row.get("expires"))
        if isinstance(row.get("privacy"), str):
            row["privacy"] = row["privacy"].strip().lower()
        if role := role_named(sender):
            row["role"] = role
        elif sender is not None:
            if self._has_a_sender_called_user:  # then this may well be the assistant
                raise InvalidInputError(
                    f'The sender {shown(sender)} is no role, though another is "user". Use user, '
                    'assistant, system or tool; a speaker\'s name goes in "name".'
                )
            row |= {"role": "user", "name": row.get("name") or sender}
        return row

    def _expiry(self, value: object) -> datetime | date | None:
        if is_absent(value) or str(value).strip().lower() == "never":
            return None
        return as_deadline(self._times.read(value), value)
