"""Memories that may come up without a cue."""

from collections.abc import Sequence
from datetime import datetime
from random import Random

from vividmemory.access.access import Access
from vividmemory.mechanisms import after_recall
from vividmemory.mechanisms.vividness import days_between, tier
from vividmemory.records import Memory
from vividmemory.retrieval.selection import Selection
from vividmemory.storage.replica.replica import Replica

_WANDERING_SAMPLE = 30
_DISTANT_DAYS = 1


def pick_involuntary_memory(
    access: Access, replica: Replica, near: Sequence[Memory], selection: Selection, rng: Random
) -> Memory | None:
    """Now and then, a memory that has nothing to do with those at hand."""
    if not after_recall.mind_wanders(rng, access.config.involuntary):
        return None
    now, rows = access.now(), selection.mask(replica).nonzero()[0].tolist()
    words = set().union(*(replica.terms_of(m.id) for m in near[:3] if m.id in replica.memories))
    near_ids = {memory.id for memory in near}
    sample = map(replica.memory_at, rng.sample(rows, min(len(rows), _WANDERING_SAMPLE)))
    distant = [
        memory
        for memory in sample
        if memory.id not in near_ids
        and may_volunteer(access, replica, memory, now)
        and days_between(memory.at, now) >= _DISTANT_DAYS
        and words.isdisjoint(replica.terms_of(memory.id))
    ]
    return after_recall.involuntary(distant, rng) if distant else None


def may_volunteer(
    access: Access, replica: Replica, memory: Memory, now: datetime, even_cold: bool = False
) -> bool:
    """Whether it may come up with no cue."""
    return (
        access.sees(memory)
        and memory.privacy == "open"
        and not memory.is_hidden
        and not memory.is_generated
        and not memory.document
        and replica.passages.is_statement(replica.rows[memory.id][0])
        and not (memory.merged_into or memory.disputes or memory.is_retired)
        and (even_cold or tier(memory, replica.strengths[memory.id], now, access.config) != "cold")
    )
