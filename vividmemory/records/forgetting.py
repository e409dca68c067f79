"""What forgetting leaves behind, and what it reports."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeAlias

from vividmemory.records.items import Item
from vividmemory.records.memory import Memory

Reach: TypeAlias = Literal["last", "subject", "this", "next", "conversation", "everything"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Withholding(Item):
    """A user's request to forget. It holds none of their words: what it covers is tied to it."""

    at: datetime
    request: str
    """The id of the turn that asked."""
    reach: Reach
    session: str | None = None
    speaker: str | None = None
    found: int = 0
    """How many earlier memories and facts it was about."""
    erases: bool = False
    is_erased: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Gap(Item):
    """Marks a conversation in which a model may still have words that were erased."""

    open_until: datetime | None = None
    """Until then, or the user's next turn, an answer that was made from them is on its way."""
    follows: tuple[str, ...] = ()
    """The ids of the turns that the erased ones came after, by which a history's copy is known."""


@dataclass(frozen=True, slots=True)
class Withheld:
    """What is kept from models because a user asked for it to be forgotten."""

    id: str
    at: datetime
    session: str | None
    speaker: str | None
    reach: Reach
    memories: tuple[Memory, ...]
    """The request, what it was about, and what repeats either, oldest first."""


@dataclass(frozen=True, slots=True)
class Forgotten:
    """What a call erased or, in a dry run, would erase."""

    memories: tuple[Memory, ...] = ()
    """Those that it was asked to."""
    copies: tuple[Memory, ...] = ()
    replies: tuple[Memory, ...] = ()
    """A model's turns and notes that repeat them."""
    derived: tuple[Memory, ...] = ()
    """Consolidated memories, and a task's actions and lesson."""
    items: int = 0
    """How many facts, reminders, insights, links and the like."""
    messages: int = 0
    """How many messages of transcripts."""
    still_said_in: tuple[Memory, ...] = ()
    """The user's memories that say the same among other words, and so stay."""
    elsewhere: int = 0
    """How many more memories went, in scopes that the view does not see."""

    @property
    def erased(self) -> tuple[Memory, ...]:
        """All the memories that go from the view."""
        return (*self.memories, *self.copies, *self.replies, *self.derived)


@dataclass(frozen=True, slots=True)
class Purged:
    """How much of one user's had expired."""

    user: str | None
    """None for a shared space, whose name is not stored."""
    memories: int = 0
    messages: int = 0
    problem: str | None = None
    """Why this user's records could not be purged."""
