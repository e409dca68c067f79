"""JSON too large to load, a value at a time."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, Any

import ijson

from vividmemory.errors import InvalidInputError

_DEEPEST = 200
MAX_VALUE = 100_000_000  # characters
_EVENTS_SAMPLED = 100_000
_PAIR_LENGTH = len(r"\ud83d\ude00")
_WHOLE_OR_HALF = re.compile(
    r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE | re.ASCII
)
_STEPS = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


def elements(file: IO[bytes]) -> Iterator[Any]:
    """Each element of a top-level array, and each top-level value that is not an array."""
    builder, depth, is_in_array = ijson.ObjectBuilder(), 0, False
    for event, value in _events(file):
        if not depth and event == ("end_array" if is_in_array else "start_array"):
            is_in_array = not is_in_array
            continue
        builder.event(event, value)
        depth += _STEPS.get(event, 0)
        if not depth:
            yield builder.value
            builder = ijson.ObjectBuilder()
        elif depth > _DEEPEST:
            raise InvalidInputError("The JSON is nested too deeply. Export it again.")


def first_keys(file: IO[bytes]) -> frozenset[str]:
    """The keys of the first object that has any. There are none if the file is not JSON."""
    keys: set[str] = set()
    depth = 0
    with suppress(InvalidInputError):  # the format's reader says what is wrong, and where
        for event, value in islice(_events(file), _EVENTS_SAMPLED):
            depth += (event == "start_map") - (event == "end_map")
            if event == "map_key" and depth == 1:
                keys.add(value)
            elif keys and not depth:
                break
    return frozenset(keys)


def encoding_of(file: IO[bytes]) -> str:
    """UTF-8, or the UTF-16 that PowerShell and spreadsheets write. Leaves it at its start."""
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    return encoding


class _Utf8:
    """What ijson needs: UTF-8, without the halves of emoji that a cut-off reply leaves."""

    def __init__(self, file: IO[bytes]) -> None:
        self._text = codecs.getreader(encoding_of(file))(file)
        self.pending = 0
        """The characters read since the parser last finished a value."""

    def read(self, size: int) -> bytes:
        if self.pending > MAX_VALUE:
            raise InvalidInputError(
                f"The JSON holds one value of over {MAX_VALUE:,} characters. Remove that value."
            )
        if size:  # the parser starts an unfinished value again after each read, so read more
            size = max(size, min(self.pending, MAX_VALUE - self.pending))
        pieces = [self._text.read(size)]
        while "\\" in pieces[-1][-_PAIR_LENGTH:]:  # an escape must not be split
            pieces.append(self._text.read(_PAIR_LENGTH))
        self.pending += sum(map(len, pieces))
        return _WHOLE_OR_HALF.sub(lambda found: found[1] or "\ufffd", "".join(pieces)).encode()


def _events(file: IO[bytes]) -> Iterator[tuple[str, Any]]:
    source = _Utf8(file)
    try:
        for event in ijson.basic_parse(source, multiple_values=True):
            source.pending = 0
            yield event
    except InvalidInputError:
        raise
    except UnicodeError:
        raise InvalidInputError("This is not UTF-8 text. Save it as UTF-8.") from None
    except (ijson.JSONError, ValueError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise InvalidInputError(
            f"The JSON is cut short or damaged ({cause:.80}). Export it again."
        ) from None
