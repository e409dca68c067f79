"""Removing a memory, with all that was derived from it."""

from dataclasses import replace

from vividmemory.records import MIND, Item, Memory, Mind
from vividmemory.services.scope import Scope
from vividmemory.services.sessions import forget_in_transcripts
from vividmemory.storage.write import Write


def forget(scope: Scope, id: str) -> None:
    with scope.writing() as write:
        remove_memory(write, scope.find(write.view, id))


def erase(scope: Scope) -> None:
    with scope.writing() as write:
        write.erase()


def remove_memory(write: Write, memory: Memory) -> None:
    for item in write.view.items.citing(memory.id, Item):
        write.remove(item.id)
    if (mind := write.item(Mind, MIND)) and mind.primed:
        write.save(replace(mind, primed={}))  # its words, in any of its wordings
    unmerge(write, memory)
    _take_back_restating(write, memory)
    release_picture(write, memory)
    write.remove(memory.id)
    forget_in_transcripts(write, memory)
    write.needs_scrub = True


def unmerge(write: Write, lead: Memory) -> None:
    """What was kept under it stands by itself again."""
    for other in write.view.memories.values():
        if other.merged_into == lead.id:
            write.amend(replace(other, merged_into=None))


def _take_back_restating(write: Write, memory: Memory) -> None:
    """Its lead must not go on telling that the same was said again on that day."""
    memories = write.view.memories
    if (lead := memories.get(memory.merged_into or "")) and lead.restated_at == memory.last_said:
        rest = (m for m in memories.values() if m.merged_into == lead.id and m.id != memory.id)
        later = (other.last_said for other in rest if other.last_said > lead.at)
        write.amend(replace(lead, restated_at=max(later, default=None)))


def release_picture(write: Write, memory: Memory) -> None:
    """Remove its picture, unless another memory has the same."""
    others = (other for other in write.view.memories.values() if other.id != memory.id)
    if memory.image and all(other.image != memory.image for other in others):
        write.remove_picture(memory.image)
        write.needs_scrub = True
