"""What a reader makes of another program's files, for the importer to store.

A reader yields batches lazily and never writes to its source. It raises `InvalidInputError` if
the source as a whole is unusable, and names a part that is among a batch's `problems`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vividmemory.records import Item, Kind, Message
from vividmemory.records.imports import ImportProblem

BATCH = 200
"""How many records a batch should hold where the source has no unit such as a conversation."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Note:
    """A memory that is not a chat message. What it leaves out is derived, as in `remember`."""

    key: str
    """The same on every reading, and never that of another record in another file of this format:
    the source's own id, or else the text with its time. A position in a list will not do."""
    label: str | None = None
    """What a report calls it, if not its key."""
    content: str
    kind: Kind = "note"
    details: Mapping[str, Any] = field(default_factory=dict)
    """The keywords of `remember`: at, importance, emotion, metadata, source, reason, privacy,
    expires and so on. None means absent. An emotion that we don't know is counted as unplaced."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    """Other fields of `Memory`, such as role, speaker, session, scope, about, mood, anchored,
    cherished and marks. They win over what is derived. `cites` and `merged_into` hold notes' keys.
    """
    strength: Mapping[str, Any] = field(default_factory=dict)
    """Any fields of `Strength`: stability (in days), reinforced_at, recalls, is_cold..."""
    drifted_to: str | None = None
    """The emotion to which recalls have moved the one in `details`."""
    image: Path | None = None
    """Its file, which is read only within the size limit of any picture."""
    sets_reminders: bool = True
    """False where the source has its own reminders, which come as items."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ImportBatch:
    """One conversation, or a run of other records, which is stored in one transaction.

    A time without a zone, wherever it is, is read in the user's. Secrets are masked on the way in.
    """

    name: str
    """What a report calls it."""
    messages: Sequence[Message] = ()
    """For `observe`. Each needs an `id`, and may name its place as `origin` for a report."""
    notes: Sequence[Note] = ()
    """One that is invalid is reported, and the rest go in."""
    items: Sequence[Item] = ()
    """Records such as `Claim`, `ShortFact`, `Task`, `Lesson`, `Reminder` and `Link`, with keys in
    place of ids.

    `id` is the item's own key, which may equal a note's. `sources` and `cause` hold the keys of
    notes, and `task_id` and `goal_id` those of items, in this batch or an earlier one. An item
    whose source is missing or was forgotten is left out. A task, lesson, action, solution or
    artifact needs a note of that kind as its first source. The default `scope` becomes that of
    its first source, or else the importer's. A claim is also single-valued if its predicate is
    known to be. A `StoredMood` belongs in the first batch, and is kept only if the user has none.
    """
    unplaced: Mapping[str, int] = field(default_factory=dict)
    """What has no home here, and how much of it: {"thinking block": 3}."""
    problems: Sequence[ImportProblem] = ()
    """What could not be read, or is missing."""


def failed(name: str, reason: object) -> ImportBatch:
    """Return a batch that only says why a part of the source is left out."""
    return ImportBatch(name=name, problems=[ImportProblem(name, str(reason))])
