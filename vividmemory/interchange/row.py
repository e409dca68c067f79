"""One record of another program's store, which knows which of its fields were never read."""

import json
import math
from collections.abc import Mapping
from datetime import date, datetime
from typing import Any

from vividmemory.errors import InvalidInputError
from vividmemory.interchange.times import as_deadline, read_time

_EMPTY: tuple[object, ...] = None, "", [], {}
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


class Row:
    """Reads a record's fields by type. An empty field is absent, and a wrong type is an error."""

    def __init__(self, fields: object) -> None:
        if not isinstance(fields, Mapping):
            raise InvalidInputError(f"Expected a record with named fields, not {fields!r:.40}.")
        self._fields = {name: value for name, value in fields.items() if value not in _EMPTY}
        self._read: set[str] = set()

    def unread(self) -> list[str]:
        """Return the names of the fields that have a value and were never read."""
        return [name for name, value in self._fields.items() if value and name not in self._read]

    def ignore(self, *names: str) -> None:
        """Mark fields as read, such as those that only repeat others."""
        self._read.update(names)

    def get(self, name: str) -> Any:
        """Return a field as it is, or None."""
        self._read.add(name)
        return self._fields.get(name)

    def pick(self, *names: str) -> dict[str, Any]:
        """Return those of the named fields that are present."""
        return {name: value for name in names if (value := self.get(name)) is not None}

    def text(self, name: str) -> str | None:
        """Return a field as text, or None if it is blank."""
        if (value := self.get(name)) is None:
            return None
        if type(value) not in (str, int, float):
            raise self._wrong(name, "text")
        return str(value) if str(value).strip() else None

    def needed_text(self, name: str) -> str:
        """Return a field as text, and raise if it is absent."""
        if (text := self.text(name)) is None:
            raise _missing(name)
        return text

    def number(self, name: str, lowest: float = 0, highest: float = 1e9) -> float | None:
        """Return a field as a number within the bounds, or None."""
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
        """Return a field as a rounded number within the bounds, or None."""
        number = self.number(name, lowest, highest)
        return None if number is None else round(number)

    def flag(self, name: str) -> bool | None:
        """Return a field that spells true, false, 1 or 0 as a bool, or None."""
        if (value := self.get(name)) is None:
            return None
        if (truth := _TRUTHS.get(str(value).lower())) is None:
            raise self._wrong(name, "true or false")
        return truth

    def time(self, *names: str) -> datetime | None:
        """Return the time in the first of these fields that is present, or None."""
        return next(map(read_time, self.pick(*names).values()), None)

    def needed_time(self, *names: str) -> datetime:
        """Return what `time` does, and raise if none of the fields is present."""
        if (time := self.time(*names)) is None:
            raise _missing(names[0])
        return time

    def deadline(self, name: str) -> datetime | date | None:
        """Return a field as a time, or as a date if it is a bare day, which lasts to its end."""
        return as_deadline(time, self.get(name)) if (time := self.time(name)) else None

    def values(self, name: str) -> list[Any]:
        """Return a field that is a list, or an empty list."""
        if not isinstance(value := self.get(name) or [], list):
            raise self._wrong(name, "a list")
        return value

    def mapping(self, name: str) -> dict[str, Any]:
        """Return a field that is an object or the JSON text of one, or an empty dict."""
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
