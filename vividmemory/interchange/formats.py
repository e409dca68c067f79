"""The formats that can be imported, and which of them a path is in."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from vividmemory.errors import InvalidInputError
from vividmemory.interchange import chatgpt, claude, messages, native, notes, table
from vividmemory.interchange.parcel import Parcel
from vividmemory.interchange.sample import Sample, sample_of


class Reader(Protocol):
    """A module of this package."""

    def recognises(self, sample: Sample) -> bool: ...

    def read(self, path: Path) -> Iterator[Parcel]: ...


# The first to recognise a path reads it, so the particular come before the general.
# A name is part of the ids of what was imported: it must never change.
READERS: dict[str, Reader] = {
    "chatgpt": chatgpt,
    "claude": claude,
    "csv": table,
    "messages": messages,
    "notes": notes,
}
FORMATS = (native.NAME, *READERS)
"""Our own export is restored as it is, and so is not read in parcels."""


def recognise(path: Path) -> str:
    sample = sample_of(path)
    if native.recognises(sample):
        return native.NAME
    for name, reader in READERS.items():
        if reader.recognises(sample):
            return name
    raise InvalidInputError(
        f"Cannot tell what format {path} is in. Name one of {', '.join(FORMATS)} as the format."
    )
