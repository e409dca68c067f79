"""The values in a JSON or JSON Lines file, which is read a piece at a time."""

import json
import math
import re
from collections.abc import Callable, Iterator
from copy import copy
from pathlib import Path
from typing import IO, Any

from vividmemory.errors import InvalidInputError
from vividmemory.interchange.files import decoder_for
from vividmemory.records.imports import ImportProblem

MAX_VALUE = 100_000_000  # characters
_PIECE = 65_536  # bytes
_LONGEST_TOKEN = len(r"\ud83d\ude00")
_SPACE = re.compile(r"\s*")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_DECODER = json.JSONDecoder(parse_constant=lambda _name: None)  # data frames write NaN for "none"


def json_values(path: Path) -> list[tuple[int, Any]]:
    """Return each top-level value, with the number of the line on which it starts."""
    try:
        with path.open("rb") as file:
            reader, values = _Reader(file), []
            while reader.peek():
                values.append((reader.line, reader.value()))
            return values
    except OSError as error:
        raise InvalidInputError(
            f"Cannot read {path}: {error.strerror}. Give the path of a JSON or JSON Lines file."
        ) from error
    except InvalidInputError as error:
        raise InvalidInputError(f"{path}, {error}") from None


def records_of(path: Path) -> Iterator[tuple[str, Any]]:
    """Yield what `records` does, for a file whose values may be of any size."""
    with path.open("rb") as file:
        yield from _Reader(file).records(path.name)


def records(file: IO[bytes], name: str) -> Iterator[tuple[str, Any]]:
    """Yield each element of a top-level array, and each other top-level value, with its place.

    One that is not JSON comes as an `ImportProblem`, and reading goes on at the next that starts
    a line.
    """
    return _Reader(file, MAX_VALUE, _without_half_emoji).records(name)


def _without_half_emoji(value: Any) -> Any:
    """Replace the lone surrogates that cut-off text leaves, which no id or name may hold."""
    text, replaced = _SURROGATE.subn("\ufffd", json.dumps(value, ensure_ascii=False))
    return json.loads(text) if replaced else value


class _BadValueError(InvalidInputError):
    """One value cannot be decoded, though what follows it may be."""


class _Reader:
    """Gives the standard decoder as much of a file as its next value needs."""

    def __init__(
        self, file: IO[bytes], limit: float = math.inf, clean: Callable[[Any], Any] | None = None
    ) -> None:
        self._file, self._decoder, self._limit = file, decoder_for(file), limit
        self._clean = clean
        self._text, self._at = "", 0
        self.line, self._column = 1, 1

    def peek(self) -> str:
        """Skip white space, and return the next character, or "" at the end of the file."""
        while True:
            self._move_to(_SPACE.match(self._text, self._at).end())  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def value(self) -> Any:
        """Decode the value that starts at the next character."""
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                value = self._clean(value) if self._clean else value
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or self._is_near_end(error.pos)
                if not (is_cut and self._read_more()):
                    raise self._invalid(error.msg.removesuffix(" at"), error.pos) from None
            except (RecursionError, ValueError):
                raise _BadValueError(
                    f"line {self.line}: The JSON is nested too deeply, or holds a number that is "
                    "too long. Remove that value."
                ) from None
            else:
                may_go_on = isinstance(value, int | float) and self._is_near_end(end)
                if not (may_go_on and self._read_more()):
                    self._move_to(end)
                    return value

    def records(self, name: str) -> Iterator[tuple[str, Any]]:
        """Yield the top-level values, with each array's elements in place of the array."""
        count: int | None = None  # of the elements so far, while in an array
        try:
            while mark := self.peek():
                if mark == "," or mark == ("[" if count is None else "]"):
                    count = {"[": 0, "]": None, ",": count}[mark]
                    self._move_to(self._at + 1)
                    continue
                count = None if count is None else count + 1
                place = f"{name}, line {self.line}" + (f", item {count}" if count else "")
                try:
                    yield place, self.value()
                except _BadValueError as error:
                    yield place, ImportProblem(place, f"{error}{self._skip_value()}")
                    if not self.peek() or (self._column == 1 and self.peek() == "["):
                        count = None
        except InvalidInputError as error:
            raise InvalidInputError(f"{name}, {error}") from None
        if count is not None:
            place = f"{name}, line {self.line}"
            yield place, ImportProblem(place, "The file is cut short: its array does not end.")

    def _skip_value(self) -> str:
        """Go to the next line that starts a value no deeper than this, and say what is lost."""
        column, first, last = self._column, self.line, self.line
        while mark := self.peek():
            if self.line > first and mark in "{[" and self._column <= column:
                return f" Lines {first} to {last} are left out." if last > first else ""
            last = self.line
            while (end := self._text.find("\n", self._at)) < 0:
                self._move_to(len(self._text))
                if not self._read_more():
                    break
            self._move_to(max(end, self._at))
        return " All from there on is left out."

    def _is_near_end(self, position: int) -> bool:
        return len(self._text) - position < _LONGEST_TOKEN

    def _move_to(self, position: int) -> None:
        if breaks := self._text.count("\n", self._at, position):
            self.line += breaks
            self._column = position - self._text.rindex("\n", self._at, position)
        else:
            self._column += position - self._at
        self._at = position

    def _read_more(self) -> bool:
        held = len(self._text) - self._at
        if held > self._limit:
            raise InvalidInputError(
                f"line {self.line}: The JSON holds one value of over {self._limit:,} characters. "
                "Remove that value."
            )
        # An unfinished value is decoded again after each read, so the reads grow with it.
        if data := self._file.read(max(_PIECE, int(min(held, self._limit - held)))):
            try:
                self._text, self._at = self._text[self._at :] + self._decoder.decode(data), 0
            except UnicodeError:
                raise InvalidInputError(
                    f"line {self.line} or later: This is not UTF-8 text. Save it as UTF-8."
                ) from None
        return bool(data)

    def _invalid(self, cause: str, position: int) -> InvalidInputError:
        there = copy(self)
        there._move_to(position)
        within = (
            "" if there.line == self.line else f", in the value that starts on line {self.line}"
        )
        return _BadValueError(
            f"line {there.line}, column {there._column}: This is not valid JSON ({cause}){within}. "
            "Give a JSON or JSON Lines file that is not cut short."
        )
