"""Our own export: a header, a record to a line, and a last line with their checksum."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from vividmemory.errors import InvalidInputError
from vividmemory.interchange.files import lines_of
from vividmemory.interchange.sniff import FileSample

NAME = "vividmemory"
VERSION = 2
_VERSION_KEY = "vividmemory_export"

Line = dict[str, Any]


def recognises(sample: FileSample) -> bool:
    return _VERSION_KEY in sample.keys


def lines(header: Line, records: Iterable[Line]) -> Iterator[str]:
    digest = hashlib.sha256()
    for value in chain([{_VERSION_KEY: VERSION, **header}], records):
        digest.update(_canonical(value))
        yield json.dumps(value, ensure_ascii=False)
    yield json.dumps({"type": "end", "sha256": digest.hexdigest()})


def read(path: Path) -> Iterator[tuple[int, Line]]:
    """Yield each line with its number. The last is yielded only if its checksum is right."""
    digest, values = hashlib.sha256(), _values(path)
    for index, (number, value) in enumerate(values):
        if not index:
            _check_version(path, value.get(_VERSION_KEY))
        if value.get("type") == "end":
            if value.get("sha256") != digest.hexdigest() or next(values, None):
                raise damaged(path, "it has been changed since it was written")
            yield number, value
            return
        digest.update(_canonical(value))
        yield number, value
    raise damaged(path, "it is cut short")


def damaged(path: Path, cause: str) -> InvalidInputError:
    return InvalidInputError(f"{path} is damaged: {cause}. Nothing was stored. Export it again.")


def _values(path: Path) -> Iterator[tuple[int, Line]]:
    for number, line in enumerate(lines_of(path), 1):
        if line.strip():
            try:
                value = json.loads(line)
            except (ValueError, RecursionError):
                raise damaged(path, f"line {number} is not JSON") from None
            if not isinstance(value, dict):
                raise damaged(path, f"line {number} is not a JSON object")
            yield number, value


def _check_version(path: Path, version: object) -> None:
    if not isinstance(version, int):
        raise damaged(path, "it does not start as a vividmemory export does")
    if version > VERSION:
        raise InvalidInputError(
            f"{path} was written by a newer vividmemory (export version {version}; this one "
            f"reads up to {VERSION}). Upgrade vividmemory to import it."
        )


def _canonical(value: Line) -> bytes:
    """Return the bytes to hash, which do not depend on line ends, spacing or encoding."""
    return json.dumps(value, sort_keys=True).encode()
