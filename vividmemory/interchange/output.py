"""Writing a file whole or not at all, for its owner's eyes only."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from vividmemory.errors import InvalidInputError


def write_lines(path: Path, lines: Iterable[str]) -> None:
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
