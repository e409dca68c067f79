"""The conversations in ChatGPT's or Claude's export: a zip, a folder, or one JSON file."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias

from vividmemory.errors import InvalidInputError
from vividmemory.interchange.batch import ImportBatch, failed
from vividmemory.interchange.packing import Part, batch_of
from vividmemory.interchange.sniff import CONVERSATIONS
from vividmemory.interchange.source import Member, Source, opened
from vividmemory.records.imports import ImportProblem

Convert: TypeAlias = Callable[[dict[str, Any], str], Iterator[Part]]

_MANIFEST = re.compile(r"(?i)(export_)?manifest.*\.json")
_NUMBERED = re.compile(r"(?i)conversations-(\d{1,4})\.(json|zip)")
_PARTS_NAMED = 10


def read_conversations(path: Path, title_key: str, convert: Convert) -> Iterator[ImportBatch]:
    """Yield a batch of what `convert` makes of each conversation and its name."""
    number = 0
    with opened(path) as source:
        members = source.needed(CONVERSATIONS, "conversations.json")
        for member in members:
            for _, value in member.records():
                if isinstance(value, ImportProblem):
                    yield failed(f"{member.path}, after conversation {number}", value.reason)
                else:
                    number += 1
                    yield _converted(value, number, title_key, convert)
        if not number:
            raise InvalidInputError(f"{path} holds no conversations. Export them again.")
        if missing := _missing_parts(source, members):
            yield failed(
                path.name,
                f"The export has parts that are not here: {', '.join(missing[:_PARTS_NAMED])}. "
                "Import the zip or the folder that holds them all.",
            )
        if unread := source.unread(members):
            yield ImportBatch(name=path.name, unplaced=unread)


def _missing_parts(source: Source, members: list[Member]) -> list[str]:
    """Name the parts that a manifest lists, that the numbering skips, or that lie next door."""
    present = {name for member in members for name in member.path.parts} | {source.path.name}
    expected = {
        f"conversations-{earlier:0{len(found[1])}}.{found[2]}"
        for found in filter(None, map(_NUMBERED.fullmatch, present))
        for earlier in range(int(found[1]))
    }
    if _NUMBERED.fullmatch(source.path.name):
        expected |= {p.name for p in source.path.parent.iterdir() if _NUMBERED.fullmatch(p.name)}
    for manifest in source.beside(_MANIFEST):
        listed = {name for _, value in manifest.records() for name in _parts_listed(value)}
        expected |= listed if listed & present else set()  # an unpacked zip has lost its name
    return sorted(expected - present)


def _parts_listed(manifest: Any) -> list[str]:
    match manifest:
        case {"logical_files": {"conversations.json": {"files": list(names)}}}:  # ChatGPT's
            pass
        case {"data_files": list(files)}:  # Claude's
            names = [file.get("filename") for file in files if isinstance(file, dict)]
        case _:
            return []
    return [name for name in (PurePosixPath(str(n)).name for n in names) if _NUMBERED.match(name)]


def part(holder: Any, key: str, kind: Any, what: str) -> Any:
    """Return a field that must be there, and must have the type `kind`."""
    if not isinstance(holder, dict) or not isinstance(holder.get(key), kind):
        raise InvalidInputError(f'{what} has no usable "{key}". Export it again.')
    return holder[key]


def branch(parents: dict[str, Any], leaf: object) -> list[str]:
    """Return the ids from the root to `leaf`, given each id's parent."""
    if not isinstance(leaf, str) or leaf not in parents:
        raise InvalidInputError("Its last message is missing. Export it again.")
    ids: dict[str, None] = {}
    while isinstance(leaf, str) and leaf in parents:
        if leaf in ids:
            raise InvalidInputError("Its messages form a loop. Export it again.")
        ids[leaf] = None
        leaf = parents[leaf]
    return list(reversed(ids))


def _converted(value: Any, number: int, title_key: str, convert: Convert) -> ImportBatch:
    if not isinstance(value, dict):
        return failed(f"conversation {number}", "It is not a JSON object.")
    name = str(value.get(title_key) or f"conversation {number}")[:200]
    try:
        return batch_of(name, list(convert(value, name)))
    except InvalidInputError as error:
        return failed(name, error)
