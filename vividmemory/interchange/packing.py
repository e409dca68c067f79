"""Groups another program's records into batches. A bad record is reported and skipped."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

from vividmemory.errors import InvalidInputError
from vividmemory.interchange.batch import BATCH, ImportBatch, Note, failed
from vividmemory.interchange.row import Row
from vividmemory.records import Item
from vividmemory.records.imports import ImportProblem

Piece: TypeAlias = Note | Item | str
"""Text names something that has no home here."""
Part: TypeAlias = Piece | dict[str, Any] | ImportProblem
"""A dict is a chat message."""
Convert: TypeAlias = Callable[[Row], Iterable[Piece]]

OTHERS = "record that is not this user's"
_NAMED_USERS = 10


def pack(name: str, records: Iterable[object], convert: Convert) -> Iterator[ImportBatch]:
    """Yield the converted records in batches. Fields that `convert` leaves count as unplaced."""
    numbered = enumerate(records, 1)
    while batch := list(islice(numbered, BATCH)):
        pieces: list[Piece] = []
        for number, record in batch:
            id = record.get("id") if isinstance(record, dict) else None
            label = f"record {number}" + (f" ({id!s:.40})" if id else "")
            try:
                made = list(convert(row := Row(record)))
            except InvalidInputError as error:
                yield failed(f"{name}, {label}", error)
                continue
            pieces += [
                replace(piece, label=label) if isinstance(piece, Note) else piece for piece in made
            ]
            if made != [OTHERS]:
                pieces += [f"field {field}" for field in row.unread()]
        yield batch_of(name, pieces)


def batch_of(name: str, parts: Sequence[Part]) -> ImportBatch:
    """Return the parts as one batch."""
    return ImportBatch(
        name=name,
        messages=[part for part in parts if isinstance(part, dict)],
        notes=[part for part in parts if isinstance(part, Note)],
        items=[part for part in parts if isinstance(part, Item)],
        unplaced=Counter(part for part in parts if isinstance(part, str)),
        problems=[part for part in parts if isinstance(part, ImportProblem)],
    )


def in_batches(name: str, parts: Iterable[Part]) -> Iterator[ImportBatch]:
    """Yield the parts a batch at a time. One session's messages share none with another's."""
    batch: list[Part] = []
    session = None
    for part in parts:
        before, session = session, part.get("session") if isinstance(part, dict) else session
        if len(batch) == BATCH or (batch and session != before):
            yield batch_of(name, batch)
            batch = []
        batch.append(part)
    if batch:
        yield batch_of(name, batch)


def or_problem(origin: str, parts: Iterable[Part]) -> list[Part]:
    """Return all that a generator makes of one record, or else only why it failed."""
    try:
        return [{**part, "origin": origin} if isinstance(part, dict) else part for part in parts]
    except InvalidInputError as error:
        return [ImportProblem(origin, str(error))]


def with_ids(parts: Iterable[Part]) -> Iterator[Part]:
    """Give each message without an id one made of its text and its time, or the text before.

    Its position would not do: a file that has grown, or lost its start, must keep its ids.
    """
    seen: Counter[bytes] = Counter()
    previous = None
    for part in parts:
        if isinstance(part, dict):
            if part.get("id") is None:
                traits = [
                    part.get("at") or previous,
                    *map(part.get, ("session", "name", "content")),
                ]
                spelled = json.dumps(traits, sort_keys=True, default=str)
                seen[digest := hashlib.sha256(spelled.encode()).digest()] += 1
                part["id"] = f"{digest.hex()}-{seen[digest]}"
            previous = part.get("content")
        yield part


def owners_wanted(path: Path, owners: Collection[str], from_user: str | None) -> set[str]:
    """Return whose records to take. "" owns those that name nobody, which go to a sole user."""
    users = sorted(set(owners) - {""})
    named = ", ".join(f"{user!r:.40}" for user in users[:_NAMED_USERS]) or "nobody"
    if len(users) > _NAMED_USERS:
        named += f" and {len(users) - _NAMED_USERS} more"
    if from_user is None and len(users) > 1:
        raise InvalidInputError(
            f"{path} holds the memories of several users: {named}. Import it once for each, "
            "naming that one as from_user."
        )
    if from_user and from_user not in users:
        raise InvalidInputError(
            f"{path} holds nothing of the user {from_user!r:.40}. It names {named}."
        )
    return {*users, ""} if from_user is None or users == [from_user] else {from_user}
