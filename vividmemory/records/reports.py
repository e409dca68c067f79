"""What `memory.reports`, `memory.insights` and `memory.yggdrasil` return."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal, TypeAlias

from vividmemory.records.items import Insight, Item, Reminder
from vividmemory.records.knowledge import Fact
from vividmemory.records.memory import Memory, Pad, Tier
from vividmemory.records.mood import MoodState
from vividmemory.records.results import BlockLine, ContextBlock, Hit, Stats

Inclusion: TypeAlias = Literal[
    "match", "constraint", "linked", "portrait", "correction", "update", "likely_update", "cited",
    "summary", "pin", "instruction", "conditional", "withdrawn", "due", "near", "fact",
    "fact_of_user", "precedent", "agenda", "named", "present", "goal", "unfinished", "working",
    "insight", "unbidden", "feeling", "changed", "notice", "failed_task",
]  # fmt: skip
Omission: TypeAlias = Literal[
    "off_topic", "small_talk", "far_behind", "no_bearing", "private", "pasted", "filler",
    "only_asks", "faint_in_space", "echo", "portrait", "limit", "duplicate", "ended",
    "private_revision", "said_already", "shown_earlier", "condition", "share", "needs_revision",
    "budget",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Measure:
    """A number that a decision rested on, and the least that would do."""

    name: str
    value: float
    needed: float


@dataclass(frozen=True, slots=True)
class Candidate:
    """A hit that was considered for a block."""

    hit: Hit
    left_out: Omission | None
    """Why it is not in the block, or None if it is."""
    shown_as: Inclusion | None = None
    """What put it in the block, which need not be its match."""
    not_recalled: Omission | None = None
    """Why its match gave it no line, even if something else did."""
    chance: Measure | None = None
    """Of being useful, against the bar. A memory that no ranking brought has none."""
    gap: float = 0.0
    """How far its score is behind the best of its store."""
    grounds: tuple[Measure, ...] = ()
    """The ways in which it may bear on the query by itself. One is enough."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ExplainedLine:
    """A line that was offered to a block."""

    text: str
    reason: Inclusion
    """What offered it."""
    left_out: Omission | None
    sources: tuple[Memory | Item, ...]
    revises: tuple[Memory, ...]
    """The memories whose lines are never shown without it."""


@dataclass(frozen=True, slots=True)
class Explanation:
    """A block, with every hit and every line that was considered for it."""

    block: ContextBlock
    candidates: tuple[Candidate, ...]
    """Best first."""
    relevance: float | None
    """How far the best hit is from the bar, from 0 to 1. A blank query has none."""
    lines: tuple[ExplainedLine, ...] = ()
    """Those of the block in its order, and then those that were left out."""


@dataclass(frozen=True, slots=True)
class ConversationReport:
    """A session that can be replayed."""

    session: str | None
    """None stands for all the turns that have none."""
    opening: Memory
    """The user's first turn that is not hidden."""
    last_at: datetime


@dataclass(frozen=True, slots=True)
class Sent:
    """What an adapter added to the requests of one turn. Its text is empty if it added nothing."""

    text: str
    lines: tuple[BlockLine, ...]
    gone: int
    """How many more lines it had, whose sources have since been removed, hidden or reworded."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ReplayedTurn:
    """One of the user's turns, with its block."""

    id: str
    at: datetime
    said: Memory | None
    """None if it is sealed or withheld."""
    replies: tuple[Memory, ...]
    sent: Sent | None
    """What the model really got, if that is still on record."""
    explanation: Explanation | None
    """The block as worked out anew, from what was known then. A hidden turn has none."""


@dataclass(frozen=True, slots=True)
class Replay:
    """Some of a conversation's turns, oldest first."""

    turns: tuple[ReplayedTurn, ...]
    total: int


@dataclass(frozen=True, slots=True)
class StrengthReport:
    """Where a memory stands on its forgetting curve."""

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
    """All that is known about one memory."""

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
    """The number and the mean valence of one day's memories."""

    day: date
    memories: int
    valence: float
    """The mean, from -1 to 1."""


@dataclass(frozen=True, slots=True)
class Distributions:
    """Counts of memories by emotion, importance, arc and tier."""

    emotions: Mapping[str, int]
    importance: Mapping[int, int]
    arcs: Mapping[str, int]
    tiers: Mapping[str, int]


@dataclass(frozen=True, slots=True)
class Drifted:
    """A memory whose feeling has moved since it was stored."""

    memory: Memory
    emotion_now: str
    distance: float
    speed: float


@dataclass(frozen=True, slots=True)
class Bias:
    """An entity whose memories are mostly positive, or mostly negative."""

    entity: str
    polarity: Literal["positive", "negative"]
    share: float
    memories: int


@dataclass(frozen=True, slots=True)
class DriftReport:
    """The memories whose feeling has moved, and the entities remembered one-sidedly."""

    drifted: tuple[Drifted, ...] = ()
    biases: tuple[Bias, ...] = ()


@dataclass(frozen=True, slots=True)
class GraphReport:
    """The size and shape of the graph of memories."""

    nodes: int
    edges: int
    roots: int
    components: int
    edges_by_kind: Mapping[str, int]


@dataclass(frozen=True, slots=True)
class Overview:
    """Every report in one value."""

    stats: Stats
    timeline: tuple[DayReport, ...]
    distributions: Distributions
    drift: DriftReport
    mood: MoodState
    graph: GraphReport


@dataclass(frozen=True, slots=True)
class Branch:
    """A memory's neighbour in the graph, with the weight of each kind of edge to it."""

    memory: Memory
    weight: float
    kinds: Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Contradiction:
    """Two memories that are close in meaning and opposite in feeling."""

    earlier: Memory
    later: Memory
    likeness: float


@dataclass(frozen=True, slots=True)
class Findings:
    """What `insights.search` found, by kind of record."""

    memories: tuple[Memory, ...]
    insights: tuple[Insight, ...]
    reminders: tuple[Reminder, ...]
    facts: tuple[Fact, ...]
