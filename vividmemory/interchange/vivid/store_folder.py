"""The folder of JSON files in which VividnessMem and Mimir each keep a store."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from vividmemory.errors import InvalidInputError
from vividmemory.interchange.batch import ImportBatch, failed
from vividmemory.interchange.json_file import json_values
from vividmemory.interchange.packing import Convert, pack
from vividmemory.interchange.sniff import FileSample


def holds(sample: FileSample, main_file: str) -> bool:
    """Tell whether the path is a store's folder, or its main file (which gets a clear error)."""
    is_the_file = sample.path.name == main_file and "why_saved" in sample.keys
    return is_the_file or (sample.path / main_file).is_file()


class StoreFolder:
    """Reads a store's files by their relative paths, and tracks which were read."""

    def __init__(self, path: Path, main_file: str) -> None:
        if not (path / main_file).is_file():
            raise InvalidInputError(
                f"{path} is not a store's folder. Give the folder that holds {main_file}."
            )
        self._path = path
        self._opened: set[str] = set()
        self._problems: list[ImportBatch] = []

    def names(self, pattern: str) -> list[str]:
        """Return the sorted names that match a glob pattern, without hidden files."""
        found = (path.relative_to(self._path) for path in self._path.glob(pattern))
        return sorted(path.as_posix() for path in found if not path.name.startswith("."))

    def records(self, name: str) -> list[object]:
        """Return a file's records: none if it is missing, or is damaged (which is reported)."""
        self._opened.add(name)
        if not (file := self._path / name).exists():
            return []
        try:
            if not (values := [value for _, value in json_values(file)]):
                raise InvalidInputError("The file is empty. Restore it from a backup.")
        except InvalidInputError as error:
            self._problems.append(failed(name, error))
            return []
        return [
            record for value in values for record in (value if isinstance(value, list) else [value])
        ]

    def batches(self, name: str, convert: Convert) -> Iterator[ImportBatch]:
        """Yield a file's records, converted, in batches."""
        return pack(name, self.records(name), convert)

    def file(self, name: str) -> Path | None:
        """Return the path of a file that a record names, or report it missing and return None."""
        self._opened.add(name)
        if os.path.isfile(file := self._path / name):  # noqa: PTH113 - Path raises on a long name
            return file
        self._problems.append(failed(name, "It is missing. Restore it from a backup."))
        return None

    def leftovers(self) -> Iterator[ImportBatch]:
        """Yield reports of the files that could not be read, or that nothing asked for."""
        yield from self._problems
        unopened = (name for name in self.names("**/*") if name not in self._opened)
        files = (Path(name).name for name in unopened if (self._path / name).is_file())
        yield ImportBatch(name=self._path.name, unplaced=Counter(f"file {name}" for name in files))
