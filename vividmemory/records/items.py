"""Stored records other than memories. Recall does not rank them."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple, TypeAlias

from vividmemory.records.memory import GLOBAL, NEUTRAL, Pad

InsightKind: TypeAlias = Literal[
    "feeling", "theme", "intention", "change", "bridge", "crowded day", "reflection"
]
AuditKind: TypeAlias = Literal["mood", "event", "dampening", "override", "image"]
LinkKind: TypeAlias = Literal["manual", "inferred", "task", "lesson"]

MOOD_ID = "mind"
ID_KEY = "id key"


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    """The base of every stored record that recall does not rank."""

    id: str
    scope: str = GLOBAL
    sources: tuple[str, ...] = ()
    """The memories that it comes from. Forgetting any of them removes it."""
    withheld_by: str | None = field(default=None, repr=False)
    """For a fact with no sources, the id of the request to forget that covers it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Link(Item):
    """An edge that was made on purpose, between its two `sources`."""

    kind: LinkKind
    weight: float
    label: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Reminder(Item):
    """A text to bring up when it is due."""

    text: str
    due: datetime
    is_due_given: bool = False
    """Its time was not read from the text, and so outlasts a rewording."""
    fired_at: datetime | None = None
    called_off_by: str | None = None
    """The id of the turn that cancelled or moved it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Insight(Item):
    """A pattern that sleep found among its `sources`."""

    kind: InsightKind
    text: str
    at: datetime

    @property
    def is_dream(self) -> bool:
        """Whether Völva found it, as opposed to Huginn."""
        return self.kind in ("change", "bridge", "crowded day")


@dataclass(frozen=True, slots=True, kw_only=True)
class Dismissal(Item):
    """Marks an insight as dismissed or evicted. One that went with a source may be made again."""


@dataclass(frozen=True, slots=True, kw_only=True)
class AuditEntry(Item):
    """One change in the mood log."""

    number: int
    at: datetime
    kind: AuditKind
    detail: str


@dataclass(frozen=True, slots=True, kw_only=True)
class IdKey(Item):
    """The key that a user's ids are derived with, if it came with another store's export."""

    id: str = ID_KEY
    key: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Night(Item):
    """The counts of a past `SleepReport`. It holds no words, and so can outlast any memory."""

    at: datetime
    merged: int = 0
    strengthened: int = 0
    cooled: int = 0
    insights: int = 0
    expired: int = 0
    replayed: int = 0
    summarised: int = 0
    consolidated: int = 0
    inferred: int = 0
    problems: int = 0
    compared: int = 0


class Chemistry(NamedTuple):
    """A level for each of the five simulated neurochemicals."""

    dopamine: float = 0.0
    cortisol: float = 0.0
    serotonin: float = 0.0
    oxytocin: float = 0.0
    norepinephrine: float = 0.0


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredMood(Item):
    """A user's passing state, as it was `at` some time. Each user has one."""

    id: str = MOOD_ID
    at: datetime
    mood: Pad = NEUTRAL
    surplus: Chemistry = field(default_factory=Chemistry)
    """How far each level is above its baseline."""
    dampening: float = 0.0
    dampened_turns: int = 0
    primed: dict[str, float] = field(default_factory=dict, hash=False)
    audited: int = 0
