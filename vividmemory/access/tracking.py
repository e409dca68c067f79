"""Reading from a write what it changes, so that no call needs a preview of its own."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from vividmemory.mechanisms.fact_history import versions
from vividmemory.mechanisms.vividness import tier
from vividmemory.records import Effect, Effects, Item, Link, Memory
from vividmemory.records.knowledge import Claim
from vividmemory.records.organisation import CategoryLink, GoalLink
from vividmemory.storage.kinds import ITEM_KINDS
from vividmemory.storage.write import Write

if TYPE_CHECKING:
    from vividmemory.access.access import Access

_LINKS: dict[type[Item], str] = {Link: "link", CategoryLink: "category link", GoalLink: "goal link"}


class DryRunEnded(BaseException):
    """Rolls a dry run's write back. No handler of errors must take it for one."""


@dataclass(slots=True)
class Tracker:
    dry_run: bool
    effects: Effects = field(default_factory=Effects)

    def note(self, access: "Access", write: Write) -> None:
        """Add the effects of a write that is about to be committed. A dry run ends here."""
        if write.changes.upto == write.replica.change:
            return
        records = [*_memories(access, write), *_items(write)]
        seen = [one for one in records if _is_seen(access, write, one)]
        facts, unseen_claims = _facts(access, write)
        self.effects = Effects(
            (*self.effects.records, *seen, *facts),
            self.effects.messages + _messages(write),
            self.effects.elsewhere + len(records) - len(seen) + unseen_claims,
        )
        if self.dry_run:
            raise DryRunEnded


def _memories(access: "Access", write: Write) -> Iterator[Effect]:
    replica, now = write.replica, access.now()
    written = {entry.id: entry.record for entry in write.changes.entries}
    for id in dict.fromkeys([*written, *write.changes.strengths]):
        before = replica.memories.get(id)
        after = written.get(id, before)
        after = after if isinstance(after, Memory) else None
        effect = Effect("memory", before, after)
        if before and after:
            was = tier(before, replica.strengths[id], now, access.config)
            if was != (becomes := tier(after, write.strength(id), now, access.config)):
                effect = replace(effect, tiers=(was, becomes))
        if before != after or effect.tiers:
            yield effect


def _items(write: Write) -> Iterator[Effect]:
    """Yield the items that a user would know of, and no bookkeeping."""
    for entry in write.changes.entries:
        before = write.replica.items.get(entry.id)
        after = entry.record if isinstance(entry.record, Item) else None
        if (item := before or after) and before != after:
            kind = ITEM_KINDS[type(item)]
            if name := kind.name if kind.heading else _LINKS.get(type(item)):
                yield Effect(name, before, after)


def _facts(access: "Access", write: Write) -> tuple[list[Effect], int]:
    """Return the facts that change, since one claim can end another, and count unseen claims."""
    stored = write.replica.items.of(Claim)
    written = {
        entry.id: write.item(Claim, entry.id)
        for entry in write.changes.entries
        if entry.id in stored or isinstance(entry.record, Claim)
    }
    if not written:
        return [], 0

    def counts(claim: Claim) -> bool:
        is_written = claim.id in written  # be it withheld, so that its removal is told
        return _sees(access, write, claim) if is_written else access.shows(write.replica, claim)

    old, new = (
        {id: one for id, one in claims.items() if one and counts(one)}
        for claims in (stored, {**stored, **written})
    )
    before, after = ({v.fact.id: v.fact for v in versions(one.values())} for one in (old, new))
    effects = [
        Effect("fact", before.get(id), after.get(id))
        for id in before | after
        if before.get(id) != after.get(id)
    ]
    return effects, len(written.keys() - old.keys() - new.keys())


def _messages(write: Write) -> int:
    """Count the stored rows that the write changes and replicas do not hold, but for pictures."""
    replica, entries = write.replica, write.changes.entries
    images = (one.image for entry in entries if (one := replica.memories.get(entry.id)))
    pictures = {write.rows.picture_id(image) for image in images if image}
    others = [e.id for e in entries if not replica.has_row(e.id) and e.id not in pictures]
    return len(list(write.rows.present(others))) if others else 0


def _is_seen(access: "Access", write: Write, effect: Effect) -> bool:
    first = effect.before or effect.after
    return isinstance(first, Memory | Item) and _sees(access, write, first)


def _sees(access: "Access", write: Write, record: Memory | Item) -> bool:
    ids = record.sources if isinstance(record, Item) else ()
    sources = (write.replica.memories.get(id) or write.memory(id) for id in ids)
    return access.sees(record) and all(map(access.sees, sources))
