"""What the everyday verbs take and return."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypedDict

from vividmemory.records.items import Insight, Item
from vividmemory.records.memory import Arc, Kind, Memory, Moment, Pad, Privacy, Role, Tier
from vividmemory.records.organisation import Pin


class Details(TypedDict, total=False):
    """The keywords of `remember` and `update`."""

    importance: int | None
    """From 1 to 10. The default is an estimate."""
    emotion: str | None
    """A key of `EMOTIONS`, in English or Chinese. The default is an estimate."""
    valence: float | None
    """From -1 to 1. It replaces the emotion's pleasure."""
    arousal: float | None
    """From 0 to 1. It replaces the emotion's arousal."""
    at: Moment | None
    """When it was said. The default is now."""
    metadata: Mapping[str, Any] | None
    """Your own JSON data. `update` replaces all of it."""
    source: str | None
    """Where it came from. A block shows the start of this."""
    reason: str | None
    """Why it was saved."""
    unfinished: bool | None
    """True keeps it more vivid."""
    privacy: Privacy | None
    expires: Moment | Literal["never"] | None
    trust: float | None
    """From 0 to 1, and 1 by default. A lower value lowers its rank."""


class Filters(TypedDict, total=False):
    """Keywords that narrow `recall`, `context` and `list`. A memory must pass all of them."""

    since: Moment | None
    """Said at or after this time."""
    until: Moment | None
    """Said at or before this time. A bare day counts whole."""
    kind: Kind | Collection[Kind] | None
    role: Role | Collection[Role] | None
    """A note has no role."""
    session: str | Collection[str] | None
    emotion: str | Collection[str] | None
    """Synonyms pass too, so "happy" finds "joy"."""
    metadata: Mapping[str, Any] | None
    """It must have each of these keys, with an equal value."""
    category: str | None
    """In this category, or under it."""
    scope: str | Collection[str] | None
    """Such as "workspace:shop". It narrows what the view reads, and never widens it."""
    tier: Tier | Collection[Tier] | None
    include_cold: bool
    """False leaves out the cold tier."""
    include_sealed: bool
    """True lets `recall` find sealed, withheld and abandoned memories. `context` never does."""
    where: Callable[[Memory], bool] | None


@dataclass(frozen=True, slots=True)
class Hit:
    """A recalled memory, with its score and the passage that matched."""

    memory: Memory
    score: float
    signals: Mapping[str, float]
    """The named parts that add up to `score`."""
    excerpt: str
    """The passage that matched: all of a short memory, a piece of a long one."""
    involuntary: bool = False
    """It came to mind unasked, and has nothing to do with the query."""
    relevance: float = 0.0
    """How well it matches, from 0 to 1 for any query. Below 0.5 it is probably off topic."""


@dataclass(frozen=True, slots=True)
class BlockLine:
    """One row between a block's markers. A heading or a legend has no sources."""

    text: str
    sources: tuple[Memory | Item, ...] = ()
    """The records whose words it holds."""


@dataclass(frozen=True, slots=True)
class ContextBlock:
    """Text for a prompt. It is empty, and false, when there is nothing worth saying."""

    text: str = ""
    tokens: int = 0
    memories: tuple[Memory, ...] = ()
    omitted_pins: tuple[Pin, ...] = ()
    """Those for which the budget had no room."""
    faded: tuple[str, ...] = ()
    """The ids of the previous block's memories that have since gone cold, or gone."""
    disputed: tuple[str, ...] = ()
    lines: tuple[BlockLine, ...] = ()
    scores: Mapping[str, float] = field(default_factory=dict, hash=False)
    """By id, for those of `memories` that a search ranked."""
    still_shown: tuple[Memory, ...] = ()
    """Those that would be in it, had the model not got them in an earlier block."""

    def __bool__(self) -> bool:
        return bool(self.text)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True)
class Page:
    """One page of a listing of memories."""

    items: tuple[Memory, ...]
    total: int
    """How many memories pass the filters, on all pages."""

    def __iter__(self) -> Iterator[Memory]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)


@dataclass(frozen=True, slots=True)
class IndexStatus:
    """How many of this user's vectors Chroma searches, and how many an exact scan does."""

    in_chroma: int
    scanned: int
    problem: str | None
    """Why Chroma is out of use, if it failed. Recall is still complete."""

    @property
    def degraded(self) -> bool:
        """Whether Chroma has failed, so that the exact scan stands in for it."""
        return self.problem is not None


@dataclass(frozen=True, slots=True)
class Stats:
    """Counts of one user's memories and sessions, and the state of the index."""

    memories: int
    notes: int
    turns: int
    sessions: int
    oldest: datetime | None
    newest: datetime | None
    encoder: str | None
    index: IndexStatus


@dataclass(frozen=True, slots=True)
class SleepReport:
    """What one sleep did or, in a dry run, would do."""

    merged: tuple[tuple[str, str], ...] = ()
    """Pairs of ids: a memory, and the one that it is now kept under."""
    strengthened: int = 0
    cooled: int = 0
    insights: tuple[Insight, ...] = ()
    expired: int = 0
    replayed: int = 0
    summarised: int = 0
    consolidated: int = 0
    """How many turns and notes the LLM read. A dry run gives the most that it would."""
    inferred: int = 0
    problems: tuple[str, ...] = ()
    """Why the LLM's part was left for another night."""
    compared: int = 0
    """How many memories the LLM was asked to link, each shown with some earlier ones."""


@dataclass(frozen=True, slots=True)
class Relived:
    """A memory as `relive` brings it back, with its feeling and the mood then and now."""

    memory: Memory
    gist: str
    emotion_then: str
    emotion_now: str
    mood_then: Pad
    mood_before: Pad
    mood_after: Pad
    arc: Arc | None
    flashbulb: bool
    drift: tuple[Pad, ...]
    neighbours: tuple[Memory, ...]
    vividness: float
