"""The formats that can be imported, and which of them a path is in."""

from collections.abc import Callable, Iterator
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any, Protocol

from vividmemory.errors import InvalidInputError
from vividmemory.interchange import (
    chatgpt,
    claude,
    claude_code,
    codex,
    csv_file,
    mem0,
    messages,
    mnemosyne,
    native,
    notes,
    slack,
    telegram,
    whatsapp,
)
from vividmemory.interchange.batch import ImportBatch
from vividmemory.interchange.sniff import FileSample, sample_of
from vividmemory.interchange.vivid import mimir, vividnessmem


class Reader(Protocol):
    """What the module of each format provides."""

    def recognises(self, sample: FileSample) -> bool:
        """Tell whether the sample is of this format."""

    def read(self, path: Path) -> Iterator[ImportBatch]:
        """Yield what the file or folder holds, a batch at a time."""


# The first to recognise a path reads it, so the particular come before the general.
# A name is part of the ids of what was imported: it must never change.
READERS: dict[str, Reader] = {
    "chatgpt": chatgpt,
    "claude": claude,
    "claude_code": claude_code,
    "codex": codex,
    "slack": slack,
    "telegram": telegram,
    "whatsapp": whatsapp,
    "mem0": mem0,
    "mimir": mimir,
    "mnemosyne": mnemosyne,
    "vividnessmem": vividnessmem,
    "csv": csv_file,
    "messages": messages,
    "notes": notes,
}
FORMATS = (native.NAME, *READERS)
"""Our own export is restored as it is, and so is not read in batches."""


_NEEDLESS = {"from_user": "names no users", "date_order": "has no dates that need an order"}


def reader_for(name: str, **options: str | None) -> Callable[[Path], Iterator[ImportBatch]]:
    """Return a format's reader with these options, which must be among its parameters."""
    given: dict[str, Any] = {
        option: value for option, value in options.items() if value is not None
    }
    taken = signature(READERS[name].read).parameters if name in READERS else ()
    if option := min(given.keys() - set(taken), default=None):
        raise InvalidInputError(f"The format {name} {_NEEDLESS[option]}. Leave out {option}.")
    return partial(READERS[name].read, **given)


def recognise(path: Path) -> str:
    """Return the name of the path's format."""
    sample = sample_of(path)
    if native.recognises(sample) and not sample.holds_files:
        return native.NAME
    if refusal := _refusal(sample):
        raise InvalidInputError(f"{path} is {refusal}")
    for name, reader in READERS.items():
        if reader.recognises(sample):
            return name
    if sample.holds_files:
        raise InvalidInputError(
            f"{path} holds no conversations.json, and no other export that can be read in place. "
            "Unpack it if it is a zip, and import the files that you want one by one."
        )
    raise InvalidInputError(
        f"Cannot tell what format {path} is in. Name one of {', '.join(FORMATS)} as the format."
    )


def _refusal(sample: FileSample) -> str | None:
    """Say what a known file that cannot be imported is, and what to import in its place."""
    if "data_files" in sample.keys:
        return (
            "the manifest of a Claude export, which holds only links. Download the conversations "
            "zips that it lists into one folder, and import that folder."
        )
    if "mnemosyne_export" in sample.keys:
        return "Mnemosyne's JSON export. Import its database, mnemosyne.db, instead."
    if sample.keys >= {"ok", "messages"}:
        return "a reply of Slack's API, which names no speakers. Import a workspace export instead."
    if not sample.first and not sample.names.isdisjoint({"messages.html", "export_results.html"}):
        return "a Telegram export in HTML. Export it again, with JSON as the format."
    if sample.suffix in (".xlsx", ".xls", ".ods", ".numbers"):
        return "a spreadsheet. Save it as CSV in UTF-8, and import that."
    return None
