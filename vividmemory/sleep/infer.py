"""An LLM ties together memories that share no words (Zeithamova et al. 2012), and reflects."""

import heapq
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from vividmemory.access.access import Access
from vividmemory.access.turns import sanitise
from vividmemory.errors import InvalidInputError, LlmError
from vividmemory.llm import prompts
from vividmemory.llm.prompts import pick
from vividmemory.mechanisms.emotions import name_of
from vividmemory.records import Insight, Link, Memory
from vividmemory.records.knowledge import Cursor
from vividmemory.records.memory import GLOBAL
from vividmemory.storage.changes import new_id
from vividmemory.storage.replica.replica import Replica
from vividmemory.write.links import link

_MAX_SCANNED = 200
_MAX_IN_REFLECTION = 30


def infer_links(access: Access, memories: Sequence[Memory]) -> list[Link]:
    """Ask the LLM for each memory's links. Those made before a failure are kept."""
    asker, rules, made = access.asker("Inferring relations"), access.config.inference, []
    for memory in memories:
        with access.reading() as replica:
            unrelated = (
                _unrelated_before(replica, memory, rules.compared)
                if replica.still_has(memory)
                else []
            )
        if not unrelated:
            continue
        prompt = asker.fitted(partial(prompts.infer, memory, unrelated))
        related = asker.ask(prompt, prompts.Related).related
        others = {
            pick(unrelated, [relation.n])[0]: sanitise(relation.why, access.mask)
            for relation in related
        }
        with access.writing() as write:
            for other, why in others.items():
                if write.replica.still_has(memory) and write.replica.still_has(other):
                    made.append(link(access, write, (other, memory), "inferred", rules.weight, why))
    return made


def due_for_inference(access: Access, new: Sequence[Memory]) -> list[Memory]:
    """Return the memories that `infer_overnight` would ask the LLM about."""
    with access.reading() as replica:
        cursor = _cursor(access, replica, new)
        chosen = _choose(access, replica, cursor)[1] if cursor else []
        return [memory for memory in chosen if _unrelated_before(replica, memory, 1)]


def _cursor(access: Access, replica: Replica, new: Sequence[Memory]) -> Cursor | None:
    """Return how far inference has read. It begins with the new memories of its first sleep."""
    id = access.id_of("inference cursor")
    fresh = [replica.positions[m.id] for m in new if m.id in replica.memories]
    first = Cursor(id=id, position=min(fresh) - 1) if fresh else None
    return replica.items.of(Cursor).get(id, first)


def _choose(access: Access, replica: Replica, cursor: Cursor) -> tuple[list[Memory], list[Memory]]:
    """Return the unread memories, and the most important of them."""
    unread = [m for m in replica.memories.values() if replica.positions[m.id] > cursor.position]
    # What consolidation made restates its turns, which have had their chance.
    own = [memory for memory in unread if not memory.cites]
    return unread, weightiest(replica, own, access.config.inference.memories)


def infer_overnight(access: Access, new: Sequence[Memory]) -> list[Link]:
    """Infer links for the most important memories since the last run that succeeded."""
    with access.writing() as write:
        replica = write.replica
        if (cursor := _cursor(access, replica, new)) is None:
            return []
        if not write.has(cursor.id):
            write.save(cursor)
        unread, chosen = _choose(access, replica, cursor)
        upto = max((replica.positions[memory.id] for memory in unread), default=0)
    links = infer_links(access, chosen)
    if unread:
        with access.writing() as write:
            if write.item(Cursor, cursor.id) == cursor:
                write.save(replace(cursor, position=upto))
    return links


def weightiest(replica: Replica, memories: Sequence[Memory], count: int) -> list[Memory]:
    """Return the most important statements that a model may read, oldest first."""
    told = (memory for memory in memories if _is_usable_statement(replica, memory))
    return sorted(
        heapq.nlargest(count, told, key=lambda m: (m.importance, m.at)), key=lambda m: m.at
    )


def reflect(access: Access) -> Insight:
    asker, now = access.asker("Reflection"), access.now()
    with access.reading() as replica:
        shown = weightiest(replica, access.memories(replica)[-_MAX_SCANNED:], _MAX_IN_REFLECTION)
        mood = name_of(access.mind(replica, now).mood)
    if not shown:
        raise InvalidInputError("There is nothing to reflect on yet. Store some memories first.")
    reply = asker.ask(asker.fitted(partial(prompts.reflect, shown, mood)), prompts.Reflected)
    pick(shown, reply.memories)
    insight = Insight(
        id=new_id(),
        scope=access.home,
        sources=tuple(memory.id for memory in shown),  # all that it read: any may show in its words
        kind="reflection",
        text=sanitise(reply.reflection, access.mask),
        at=now,
    )
    with access.writing() as write:
        if not all(map(write.replica.still_has, shown)):
            raise LlmError("A memory changed while the LLM reflected on it. Try again.")
        write.save(insight)
    return insight


def _unrelated_before(replica: Replica, memory: Memory, count: int) -> list[Memory]:
    """Return the latest earlier memories that share no word or link with this one."""
    words, first = replica.terms_of(memory.id), replica.rows[memory.id][0]
    linked = {id for tie in replica.items.citing(memory.id, Link) for id in tie.sources}
    ids = dict.fromkeys(replica.passages.ids[max(0, first - _MAX_SCANNED) : first][::-1])
    earlier = (
        replica.memories[id]
        for id in ids
        if id in replica.memories and id not in {*linked, memory.id}
    )
    unrelated = (
        other
        for other in earlier
        if other.scope in (GLOBAL, memory.scope)
        and _is_usable_statement(replica, other)
        and words.isdisjoint(replica.terms_of(other.id))
    )
    return list(islice(unrelated, count))


def _is_usable_statement(replica: Replica, memory: Memory) -> bool:
    rows = replica.rows.get(memory.id)
    return bool(
        rows
        and memory.is_derivable
        and not memory.is_generated
        and replica.passages.is_statement(rows[0])
    )
