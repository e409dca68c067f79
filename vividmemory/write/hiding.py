"""Passing a seal, an expiry or a dispute on to what tells it again, as ties that can be undone."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

from vividmemory.access.access import Access
from vividmemory.records import Memory, Tie
from vividmemory.storage.write import Write
from vividmemory.write.forget import drop_derived, unmerge
from vividmemory.write.retellings import Retellings, is_a_models


def pass_limits_on(
    access: Access, write: Write, old: Memory, new: Memory, *, copies: bool = True
) -> None:
    """Make the ties to a memory match the limits that it now has."""
    if (ties := _own_ties(new)) == _own_ties(old):
        return
    earlier = tied_to(write, old.id) if _own_ties(old) else []
    retold = Retellings(access, write.replica, write).of(new, copies=copies) if ties else None
    found = [*earlier, *retold.copies, *retold.replies] if retold else earlier
    _retie(write, found, new.id, ("sealed", "expires"), ties)


def repeating_retired(retellings: Retellings, memory: Memory) -> list[Memory]:
    words = " ".join(memory.words_of(one) for one in memory.statements or () if one.retired)
    part = replace(memory, content=words, statements=None, history=())
    return retellings.of(part, copies=False).replies if words else []


def pass_retirement_on(access: Access, write: Write, memory: Memory) -> None:
    """Hide the replies that repeat a memory's retired statements, and no others."""
    _retie(write, tied_to(write, memory.id), memory.id, ("retired",), ())
    if memory.has_retired:
        replies = repeating_retired(Retellings(access, write.replica, write), memory)
        _retie(write, replies, memory.id, ("retired",), (Tie(memory.id, "retired"),))


def pass_dispute_on(write: Write, memory: Memory) -> None:
    """Hide what consolidation made of a memory while that is disputed. It cannot show doubt."""
    made = [one for one in write.replica.memories.values() if memory.id in one.cites]
    ties = [Tie(memory.id, "disputed")] * bool(memory.disputes)
    _retie(write, made, memory.id, ("disputed",), ties)


def _retie(
    write: Write, memories: list[Memory], source: str, reasons: Container[str], ties: Sequence[Tie]
) -> None:
    """Replace the ties that the memories have to the source for these reasons."""
    ids = dict.fromkeys(one.id for one in memories)
    for id in filter(write.has, ids):
        memory = write.memory(id)
        others = (tie for tie in memory.ties if tie.source != source or tie.reason not in reasons)
        if (new := (*others, *ties)) != memory.ties:
            write.amend(replace(memory, ties=new, merged_into=None))
            if any(tie.reason != "disputed" for tie in ties):
                drop_derived(write, memory)
    if ties and ids:
        unmerge(write, ids)


def tie_on_arrival(write: Write, retellings: Retellings, memory: Memory) -> Memory:
    """Tie a model's new words to what they repeat. Returns the memory as it is stored."""
    retellings.arrive(memory)
    if is_a_models(memory):
        ties = dict.fromkeys(tie for one in retellings.sources_of(memory) for tie in _passed(one))
        if needed := [tie for tie in ties if not _is_outlasted(tie, memory)]:
            write.amend(memory := replace(memory, ties=tuple(needed)))
    return memory


def tied_to(write: Write, source: str) -> list[Memory]:
    """Return the stored memories that are tied to a memory or a withholding."""
    ids = (id for id, memory in write.replica.memories.items() if memory.is_tied_to(source))
    return list(filter(None, map(write.find, ids)))


def _own_ties(memory: Memory) -> tuple[Tie, ...]:
    sealed = [Tie(memory.id, "sealed")] * (memory.privacy == "sealed")
    return (*sealed, *[Tie(memory.id, "expires", memory.expires_at)] * bool(memory.expires_at))


def _passed(source: Memory) -> Iterator[Tie]:
    yield from _own_ties(source)
    yield from (tie for tie in source.ties if tie.reason == "withheld")


def _is_outlasted(tie: Tie, memory: Memory) -> bool:
    """Whether the memory expires first anyway."""
    own, theirs = memory.expires_at, tie.expires_at
    return tie.reason == "expires" and bool(own and theirs and own <= theirs)
