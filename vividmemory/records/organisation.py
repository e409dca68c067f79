"""The ways in which a caller arranges memories."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeAlias

from vividmemory.records.items import Item
from vividmemory.records.memory import Memory

EditAction: TypeAlias = Literal["promote", "demote", "update", "forget"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Pin(Item):
    """A standing rule, which opens every block until it is unpinned."""

    text: str
    topic: str | None
    at: datetime
    unpinned_at: datetime | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Goal(Item):
    """Something that the user is working toward, with a priority from 1 to 5."""

    text: str
    priority: int
    at: datetime
    paused: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class GoalLink(Item):
    """Links one memory, its source, to a goal."""

    goal_id: str


@dataclass(frozen=True, slots=True, kw_only=True)
class CategoryLink(Item):
    """Puts one memory, its source, in a category."""

    path: str
    weight: float

    def is_under(self, path: str) -> bool:
        return self.path == path or self.path.startswith(f"{path}/")


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary(Item):
    """A short text that stands for a category's memories."""

    path: str
    text: str
    members: str
    """A digest of what the category held, to tell when the summary is out of date."""


@dataclass(frozen=True, slots=True)
class Category:
    """One node in the tree of categories."""

    path: str
    count: int
    """Its memories, those of its subcategories included."""
    children: tuple["Category", ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class WorkingEntry(Item):
    """Keeps one memory, its source, in working memory."""

    activation: float
    at: datetime
    held: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class SessionCounter(Item):
    """How many sessions a user has started."""

    count: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Move(Item):
    """Records going to another scope. Once stored, it is the backup from which to undo that."""

    to: str
    origins: tuple[tuple[str, str], ...]
    """Each memory's, pin's or goal's id, and the scope that it was in."""
    stayed: tuple[str, ...] = ()
    """The records about them that were in `to` already, which undoing leaves there."""
    at: datetime | None = None
    """None for one in a store of format 1."""


@dataclass(frozen=True, slots=True)
class AtHand:
    """A memory in working memory, with its present activation."""

    memory: Memory
    activation: float
    held: bool


@dataclass(frozen=True, slots=True)
class Edit:
    """One change that `curate.plan` proposes and `curate.apply` carries out."""

    action: EditAction
    memory: Memory
    """As it was when the plan was made."""
    content: str | None = None
