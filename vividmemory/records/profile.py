"""What a user has asked for, likes and is."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeAlias

from vividmemory.records.items import Item
from vividmemory.records.memory import Memory
from vividmemory.records.statements import Area

ProfileKind: TypeAlias = Literal["instruction", "preference", "fact"]
Ending: TypeAlias = Literal["replaced", "corrected", "cancelled", "retired"]


@dataclass(frozen=True, slots=True, kw_only=True)
class ProfileEntry:
    """A standing instruction or a lasting statement, with the memories that tell it."""

    id: str
    text: str
    kind: ProfileKind
    areas: tuple[Area, ...]
    at: datetime
    """When it was last said."""
    speaker: str | None
    sources: tuple[Memory, ...]
    """The turns or notes that say it, oldest first."""
    conditional: bool = False
    """It is an instruction that comes only when it applies."""
    ended: Ending | None = None
    """Why it no longer holds."""
    ended_by: Memory | None = None
    """The turn or note that replaced, corrected or cancelled it."""
    replaced_by: str | None = None
    """The id of the entry that took its place."""


@dataclass(frozen=True, slots=True)
class ProfileChange:
    """What retiring an entry keeps from models along with it, or restoring it gives back."""

    restores: bool
    """Whether the entry is retired, so that all this would come back."""
    entries: tuple[ProfileEntry, ...]
    """Its earlier values, and what says the same in other words."""
    replies: tuple[Memory, ...]
    """A model's turns that repeat it."""
    items: tuple[Item, ...]
    """The facts, insights and summaries that cite its turns, and the reminders that it set."""
