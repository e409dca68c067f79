"""What `track` reports."""

from dataclasses import dataclass

from vividmemory.records.items import Item
from vividmemory.records.knowledge import Fact
from vividmemory.records.memory import Memory, Tier


@dataclass(frozen=True, slots=True)
class Effect:
    """One record that is added, changed or removed."""

    kind: str
    """Such as "memory", "fact", "reminder", "insight" or "task"."""
    before: Memory | Fact | Item | None
    """None if it is added."""
    after: Memory | Fact | Item | None
    """None if it is removed."""
    tiers: tuple[Tier, Tier] | None = None
    """A memory's tier before and after, if that changes."""


@dataclass(frozen=True, slots=True)
class Effects:
    """All that some calls changed or, in a dry run, would change."""

    records: tuple[Effect, ...] = ()
    messages: int = 0
    """How many messages of transcripts are removed."""
    elsewhere: int = 0
    """How many more records change, in scopes that the view does not see."""
