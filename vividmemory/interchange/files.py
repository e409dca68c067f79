"""Decoding text files, and writing them atomically."""

import codecs
import io
import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from vividmemory.errors import InvalidInputError


def decoder_for(file: IO[bytes]) -> io.IncrementalNewlineDecoder:
    """Return a decoder for the file's bytes, which makes every line end a newline."""
    decoder = codecs.getincrementaldecoder(_encoding_of(file))()
    return io.IncrementalNewlineDecoder(decoder, translate=True)


def lines_of(path: Path) -> Iterator[str]:
    """Yield the file's lines, with every kind of line end made a newline."""
    with path.open("rb") as file:
        yield from lines_in(file, path)


def lines_in(file: IO[bytes], name: object) -> Iterator[str]:
    """Yield what `lines_of` does for an open file, which is then closed."""
    with io.TextIOWrapper(file, _encoding_of(file)) as text:
        try:
            yield from text
        except UnicodeError:
            raise InvalidInputError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Write the lines as UTF-8, and replace the file only once all are on disk."""
    if path.exists() and not path.is_file():
        raise InvalidInputError(f"{path} is not an ordinary file. Give a file's name.")
    try:
        descriptor, name = tempfile.mkstemp(".partial", ".vividmemory-", path.parent)
        try:
            with os.fdopen(descriptor, "w", encoding="utf-8", newline="\n") as file:
                file.writelines(f"{line}\n" for line in lines)
                file.flush()
                os.fsync(descriptor)
            Path(name).replace(path)
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise InvalidInputError(
            f"Cannot write {path}: {error.strerror}. Choose another place."
        ) from error


def _encoding_of(file: IO[bytes]) -> str:
    """Tell UTF-8 from the UTF-16 that PowerShell and spreadsheets write, and rewind the file."""
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    return encoding
