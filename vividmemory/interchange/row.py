"""One record of another program's store, which knows which of its fields were never read."""

import json
import math
from collections.abc import Mapping
from datetime import date, datetime
from typing import Any

from vividmemory.errors import InvalidInputError
from vividmemory.interchange.times import read_time

_EMPTY: tuple[object, ...] = None, "", [], {}
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


class Row:
    """An empty field counts as absent. One of the wrong type is an `InvalidInputError`."""

    def __init__(self, fields: object) -> None:
        if not isinstance(fields, Mapping):
            raise InvalidInputError(f"Expected a record with named fields, not {fields!r:.40}.")
        self._fields = {name: value for name, value in fields.items() if value not in _EMPTY}
        self._read: set[str] = set()

    def unread(self) -> list[str]:
        return [name for name, value in self._fields.items() if value and name not in self._read]

    def ignore(self, *names: str) -> None:
        """For those that only repeat what other fields say."""
        self._read.update(names)

    def get(self, name: str) -> Any:
        self._read.add(name)
        return self._fields.get(name)

    def pick(self, *names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := self.get(name)) is not None}

    def text(self, name: str) -> str | None:
        if (value := self.get(name)) is None:
            return None
        if type(value) not in (str, int, float):
            raise self._wrong(name, "text")
        return str(value) if str(value).strip() else None

    def needed_text(self, name: str) -> str:
        if (text := self.text(name)) is None:
            raise _missing(name)
        return text

    def number(self, name: str, lowest: float = 0, highest: float = 1e9) -> float | None:
        if (value := self.get(name)) is None:
            return None
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not lowest <= number <= highest:
            raise self._wrong(name, f"a number from {lowest:g} to {highest:g}")
        return number

    def whole(self, name: str, lowest: float = 0, highest: float = 1e9) -> int | None:
        number = self.number(name, lowest, highest)
        return None if number is None else round(number)

    def flag(self, name: str) -> bool | None:
        if (value := self.get(name)) is None:
            return None
        if (truth := _TRUTHS.get(str(value).lower())) is None:
            raise self._wrong(name, "true or false")
        return truth

    def time(self, *names: str) -> datetime | None:
        """The first of them that is there."""
        return next(map(read_time, self.pick(*names).values()), None)

    def needed_time(self, *names: str) -> datetime:
        if (time := self.time(*names)) is None:
            raise _missing(names[0])
        return time

    def deadline(self, name: str) -> datetime | date | None:
        """A bare day stays a day, and so lasts to its end."""
        time, spelled = self.time(name), str(self.get(name))
        is_day = time and time.tzinfo is None and ":" not in spelled
        return time.date() if time and is_day else time

    def values(self, name: str) -> list[Any]:
        if not isinstance(value := self.get(name) or [], list):
            raise self._wrong(name, "a list")
        return value

    def mapping(self, name: str) -> dict[str, Any]:
        """A database holds one as JSON text."""
        value = self.get(name) or {}
        try:
            value = (json.loads(value) or {}) if isinstance(value, str) else value
        except (ValueError, RecursionError):
            raise self._wrong(name, "a JSON object") from None
        if not isinstance(value, dict):
            raise self._wrong(name, "a JSON object")
        return value

    def _wrong(self, name: str, expected: str) -> InvalidInputError:
        return InvalidInputError(f'"{name}" must be {expected}, not {self._fields[name]!r:.40}.')


def key_of(*parts: object) -> str:
    return json.dumps(parts, default=str)


def _missing(name: str) -> InvalidInputError:
    return InvalidInputError(f'It has no "{name}". Give it one, and import again.')
