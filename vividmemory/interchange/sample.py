"""The little of a path that is needed to tell its format."""

from dataclasses import dataclass
from pathlib import Path

from vividmemory.interchange.json_stream import first_keys


@dataclass(frozen=True, slots=True)
class Sample:
    path: Path
    """A file or a folder that exists."""
    head: bytes = b""
    """A file's first bytes."""
    keys: frozenset[str] = frozenset()
    """Those of the first object, if it is a JSON or JSON Lines file."""

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()


def sample_of(path: Path) -> Sample:
    if path.is_dir():
        return Sample(path)
    with path.open("rb") as file:
        head = file.read(64)
        file.seek(0)
        return Sample(path, head, first_keys(file))
