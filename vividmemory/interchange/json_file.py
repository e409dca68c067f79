"""The values in a JSON or JSON Lines file."""

import json
import re
from pathlib import Path
from typing import Any

from vividmemory.errors import InvalidInputError

_VALUE_START = re.compile(r"\S")
_DECODER = json.JSONDecoder(parse_constant=lambda _name: None)  # data frames write NaN for "none"


def json_values(path: Path) -> list[tuple[int, Any]]:
    """Each top-level value, with the number of the line on which it starts."""
    text = _text(path)
    values, line, start, end = [], 1, 0, 0
    while found := _VALUE_START.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            within = "" if error.lineno == line else f", in the value that starts on line {line}"
            raise InvalidInputError(
                f"{path}, line {error.lineno}, column {error.colno}: This is not valid JSON "
                f"({error.msg.removesuffix(' at')}){within}. Give a JSON or JSON Lines file."
            ) from None
        except (RecursionError, ValueError):
            raise InvalidInputError(
                f"{path}, line {line}: The JSON is nested too deeply, or holds a number that is "
                "too long. Remove that value."
            ) from None
        values.append((line, value))
    return values


def _text(path: Path) -> str:
    try:
        data = path.read_bytes()
        return re.sub(r"\r\n?", "\n", data.decode(json.detect_encoding(data)))
    except OSError as error:
        raise InvalidInputError(
            f"Cannot read {path}: {error.strerror}. Give the path of a JSON or JSON Lines file."
        ) from error
    except UnicodeDecodeError:
        raise InvalidInputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
