"""Removing a memory, with all that was derived from it."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace

from vividmemory.read.items import children_of
from vividmemory.records import Insight, Item, Memory
from vividmemory.records.items import MOOD_ID, StoredMood
from vividmemory.records.knowledge import Cursor
from vividmemory.records.organisation import Move, Summary
from vividmemory.records.work import Action, Lesson, Task, is_made_of
from vividmemory.storage.replica.replica import Replica
from vividmemory.storage.write import Write
from vividmemory.write.quotes import Quotations, forget_in_transcripts


def erase_item(write: Write, item: Item) -> None:
    """Erase an item, and the items whose parent it is."""
    for record in (item, *children_of(write.replica, item)):
        write.erase(record.id)


def remove_memory(write: Write, memory: Memory) -> None:
    remove_memories(write, [memory])


def remove_memories(
    write: Write,
    memories: Sequence[Memory],
    found: Quotations | None = None,
    *,
    in_transcripts: bool = True,
) -> None:
    """Erase memories, their items, and the memories that restate them."""
    gone = {m.id: m for m in with_restatements(write.replica, memories) if write.has(m.id)}
    for memory in gone.values():
        write.erase(memory.id)
        for item in write.replica.items.citing(memory.id, Item):
            erase_item(write, item)
    unmerge(write, gone)
    _drop_from_moves(write, gone)
    _relink_turns(write, gone)
    for memory in gone.values():
        _reset_restated_at(write, memory)
        release_picture(write, memory)
    if (mood := write.item(StoredMood, MOOD_ID)) and mood.primed:
        write.save(replace(mood, primed={}))  # their words, in any of their wordings
    if in_transcripts:
        forget_in_transcripts(write, list(gone.values()), found)


def with_restatements(replica: Replica, memories: Sequence[Memory]) -> list[Memory]:
    ids = {memory.id for memory in memories}
    made = [m for m in replica.memories.values() if m.cites and not ids.isdisjoint(m.cites)]
    return [*memories, *made, *(replica.memories[id] for id in made_of_tasks(replica, ids))]


def made_of_tasks(replica: Replica, ids: set[str]) -> Iterator[str]:
    """Yield the ids of the memories of these tasks' actions, and of their failures' lessons."""
    for task in (task for id in ids for task in replica.items.citing(id, Task)):
        yield from (a.memory_id for a in replica.items.of(Action).values() if a.task_id == task.id)
        yield from (
            lesson.memory_id
            for lesson in replica.items.of(Lesson).values()
            if is_made_of(lesson, task)
        )


def drop_derived(write: Write, memory: Memory, sparing: Container[str] = ()) -> None:
    """Remove the insights, summaries and consolidated memories that restate a memory."""
    for kind in (Insight, Summary):
        for item in write.replica.items.citing(memory.id, kind):
            write.erase(item.id)
    if write.replica.items.of(Cursor):  # or nothing was ever consolidated
        made = [
            m
            for m in write.replica.memories.values()
            if memory.id in m.cites and m.id not in sparing
        ]
        if made:
            remove_memories(write, made)


def unmerge(write: Write, leads: Container[str]) -> None:
    """Make the memories that were merged into these stand by themselves again."""
    for other in write.replica.memories.values():
        if other.merged_into in leads and write.has(other.id):
            write.amend(replace(write.memory(other.id), merged_into=None))


def _relink_turns(write: Write, gone: Mapping[str, Memory]) -> None:
    """Link the turns after a removed turn to the turn before it."""
    before = {id: memory.link.follows for id, memory in gone.items() if memory.link}
    for turn in write.replica.memories.values() if before else ():
        if (link := turn.link) and link.follows in before and turn.id not in gone:
            while link.follows in before:
                link = replace(link, follows=before[link.follows])
            write.amend(replace(write.memory(turn.id), link=link))


def _drop_from_moves(write: Write, gone: Container[str]) -> None:
    """Take removed memories out of the move records, which say where each one was."""
    for id in write.replica.items.of(Move):
        if move := write.item(Move, id):
            origins = tuple(origin for origin in move.origins if origin[0] not in gone)
            if not origins:
                write.erase(id)
            elif origins != move.origins:
                write.save(replace(move, origins=origins))


def _reset_restated_at(write: Write, memory: Memory) -> None:
    """Reset `restated_at` on the memory that this one was merged into."""
    if memory.merged_into and write.has(memory.merged_into):
        lead = write.memory(memory.merged_into)
        if lead.restated_at == memory.last_said:
            rest = (
                m
                for m in write.replica.memories.values()
                if m.merged_into == lead.id and write.has(m.id)
            )
            later = (other.last_said for other in rest if other.last_said > lead.at)
            write.amend(replace(lead, restated_at=max(later, default=None)))


def release_picture(write: Write, memory: Memory) -> None:
    """Remove a memory's picture, unless another memory has the same."""
    if memory.image:
        twins = (
            m.id
            for m in write.replica.memories.values()
            if m.image == memory.image and m.id != memory.id
        )
        if not any(map(write.has, twins)):
            write.remove_picture(memory.image)
