"""The view that every tool works through, in which sealed memories do not exist."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING

from vividmemory.access.access import Access
from vividmemory.records import Filters, Item, Memory
from vividmemory.records.work import Action, Lesson, Task
from vividmemory.retrieval.selection import Selection
from vividmemory.storage.replica.replica import Replica

if TYPE_CHECKING:
    from vividmemory.engine import VividMemory


@dataclass(frozen=True)
class _ModelAccess(Access):
    """An `Access` whose `sees` and `select` hide sealed memories, so no tool has to check."""

    derived: Mapping[str, str] = field(default_factory=dict)
    sees_withheld: bool = False
    omits_doubtful: bool = False

    def sees(self, record: Memory | Item) -> bool:
        is_hidden = isinstance(record, Memory) and record.is_hidden
        if is_hidden and self.sees_withheld and isinstance(record, Memory):
            ties = tuple(tie for tie in record.ties if tie.reason != "withheld")
            is_hidden = replace(record, ties=ties).is_hidden
        return not is_hidden and record.id not in self.derived and super().sees(record)

    def shows(self, replica: Replica, item: Item) -> bool:
        sources = (replica.memories[id] for id in item.sources)
        if self.omits_doubtful and any(one.disputes or one.has_retired for one in sources):
            return False
        return super().shows(replica, item)

    def select(self, filters: Filters, unwanted_texts: Sequence[int] = ()) -> Selection:
        unwanted = [*unwanted_texts, *map(hash, self.derived.values())]
        return super().select({**filters, "include_sealed": False}, unwanted)


def without_sealed(memory: "VividMemory") -> "VividMemory":
    access = memory._access
    derived: dict[str, str] = {}
    for owner in (access, *access.spaces()):
        with owner.reading() as replica:
            derived |= _derived_from_sealed(replica)
    same = {field.name: getattr(access, field.name) for field in fields(Access)}
    narrowed = copy.copy(memory)
    narrowed._access = _ModelAccess(**same, derived=derived)
    return narrowed


def with_withheld(memory: "VividMemory") -> "VividMemory":
    """For erasing: the user's request to forget has withheld the memory before a tool runs."""
    return memory._with(sees_withheld=True)


def without_doubtful(memory: "VividMemory") -> "VividMemory":
    """For listing facts, which cannot show a dispute, nor leave a retired sentence out."""
    return memory._with(omits_doubtful=True)


def may_show(memory: "VividMemory", item: Item) -> bool:
    """Whether a model may see an item that was just made from sources not checked for sealing."""
    with memory._access.reading() as replica:
        return all(
            id in replica.memories and memory._access.sees(replica.memories[id])
            for id in item.sources
        )


def has_sealed_dependants(memory: "VividMemory", id: str) -> bool:
    """Whether a sealed memory was consolidated from this one, and would go with it."""
    with memory._access.reading() as replica:
        return any(
            id in other.cites and other.privacy == "sealed" for other in replica.memories.values()
        )


def _derived_from_sealed(replica: Replica) -> dict[str, str]:
    """Return the ids and texts of steps and lessons that come from sealed memories.

    These are memories of their own, with their own privacy, and yet they retell their origin.
    """
    tasks = replica.items.of(Task)
    origins = {
        step.memory_id: tasks[step.task_id].memory_id
        for step in replica.items.of(Action).values()
        if step.task_id in tasks
    }
    origins |= {
        lesson.memory_id: lesson.cause
        for lesson in replica.items.of(Lesson).values()
        if lesson.cause
    }

    def is_sealed(id: str) -> bool:
        while id in replica.memories and replica.memories[id].privacy != "sealed" and id in origins:
            id = origins[id]
        return id in replica.memories and replica.memories[id].privacy == "sealed"

    return {id: replica.memories[id].content for id, origin in origins.items() if is_sealed(origin)}
