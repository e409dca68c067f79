"""What `memory.reports`, `memory.insights` and `memory.yggdrasil` return."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal, TypeAlias

from vividmemory.records.items import Insight, Item, Reminder
from vividmemory.records.knowledge import Fact
from vividmemory.records.memory import Memory, Pad, Tier
from vividmemory.records.mood import MoodState
from vividmemory.records.results import ContextBlock, Hit, Stats

Omission: TypeAlias = Literal[
    "off_topic", "no_bearing", "echo", "far_behind", "portrait", "limit", "duplicate",
    "said_already", "budget",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Candidate:
    hit: Hit
    left_out: Omission | None
    """Why it is not in the block, or None if it is."""


@dataclass(frozen=True, slots=True)
class Explanation:
    block: ContextBlock
    candidates: tuple[Candidate, ...]
    """Best first."""
    relevance: float | None
    """The gate's verdict on the query, from 0 to 1. A blank query has none."""


@dataclass(frozen=True, slots=True)
class StrengthReport:
    vividness: float
    tier: Tier
    stability: float
    """The days in which retrieval strength falls to 1/e."""
    recalls: int
    storage: float
    """How well it is learned, from 0 to 1. It only grows."""
    retrieval: float
    """How readily it comes to mind, from 0 to 1. It fades, and a recall resets it."""
    reinforced_at: datetime
    """When it was last recalled, or else stored. Its curve starts here."""


@dataclass(frozen=True, slots=True)
class Dossier:
    memory: Memory
    strength: StrengthReport
    drift: tuple[Pad, ...]
    neighbours: tuple[Memory, ...]
    merged: tuple[Memory, ...]
    """The memories that are kept under it."""
    derived: tuple[Item, ...]
    """Its links, reminders, insights and so on."""


@dataclass(frozen=True, slots=True)
class DayReport:
    day: date
    memories: int
    valence: float
    """The mean, from -1 to 1."""


@dataclass(frozen=True, slots=True)
class Distributions:
    emotions: Mapping[str, int]
    importance: Mapping[int, int]
    arcs: Mapping[str, int]
    tiers: Mapping[str, int]


@dataclass(frozen=True, slots=True)
class Drifted:
    memory: Memory
    emotion_now: str
    distance: float
    speed: float


@dataclass(frozen=True, slots=True)
class Bias:
    entity: str
    polarity: Literal["positive", "negative"]
    share: float
    memories: int


@dataclass(frozen=True, slots=True)
class DriftReport:
    drifted: tuple[Drifted, ...] = ()
    biases: tuple[Bias, ...] = ()


@dataclass(frozen=True, slots=True)
class GraphReport:
    nodes: int
    edges: int
    roots: int
    components: int
    edges_by_kind: Mapping[str, int]


@dataclass(frozen=True, slots=True)
class Overview:
    stats: Stats
    timeline: tuple[DayReport, ...]
    distributions: Distributions
    drift: DriftReport
    mood: MoodState
    graph: GraphReport


@dataclass(frozen=True, slots=True)
class Branch:
    memory: Memory
    weight: float
    kinds: Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Contradiction:
    earlier: Memory
    later: Memory
    likeness: float


@dataclass(frozen=True, slots=True)
class Findings:
    memories: tuple[Memory, ...]
    insights: tuple[Insight, ...]
    reminders: tuple[Reminder, ...]
    facts: tuple[Fact, ...]
