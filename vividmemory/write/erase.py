"""Erasing memories with all that would tell them again, and saying what went."""

from collections.abc import Callable, Collection, Container, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from vividmemory.access.access import Access
from vividmemory.records import Forgotten, Item, Memory
from vividmemory.records.forgetting import Withholding
from vividmemory.storage.replica.replica import Replica
from vividmemory.storage.write import Write
from vividmemory.write.forget import remove_memories, with_restatements
from vividmemory.write.gaps import leave_gaps
from vividmemory.write.quotes import Quotations, find_quotations, opening_lines
from vividmemory.write.retellings import Retellings, is_a_models

Choice = Callable[[Replica], list[str]]
"""Gives the ids to erase. Each transaction asks again, and spares what is no longer chosen."""


@dataclass(frozen=True, slots=True)
class Extent:
    """How far an erasure looks beyond the chosen memories and those that are tied to them."""

    copies: bool = False
    replies: Callable[[Memory], bool] = lambda _: True
    """Whether to search for the replies to a memory."""
    openings: bool = False
    """The memories go for their age, so all that came before them in a transcript goes too."""


_WHOLE_STATEMENT = Extent(copies=True)


@dataclass(slots=True)
class _Plan:
    memories: list[Memory]
    copies: list[Memory] = field(default_factory=list)
    replies: list[Memory] = field(default_factory=list)
    derived: list[Memory] = field(default_factory=list)
    items: set[str] = field(default_factory=set)
    still_said_in: list[Memory] = field(default_factory=list)

    @property
    def erased(self) -> list[Memory]:
        return _distinct(self.memories, self.copies, self.replies, self.derived)


def forget(access: Access, id: str, dry_run: bool) -> Forgotten:
    return erase(access, lambda replica: [access.find(replica, id).id], _WHOLE_STATEMENT, dry_run)


def forget_within(access: Access, write: Write, memory: Memory) -> None:
    """Forget a memory as one step of a larger write."""
    plan = _plan(access, write.replica, [memory.id], (), _WHOLE_STATEMENT)
    _carry_out(access, write, plan, None)


def erase_expired(access: Access, dry_run: bool) -> Forgotten:
    """Erase what has expired, in all of the user's scopes."""
    now = access.now().timestamp()
    if not dry_run:
        erase_as_asked(access)
    # What repeats an expiring memory is tied to it, unless that is of a format 1 store and unread.
    extent = Extent(
        replies=lambda memory: memory.statements is None,
        openings=access.config.retention.turn_days is not None,
    )
    return erase(access, lambda replica: replica.expired(now), extent, dry_run)


def erase_withheld(access: Access, id: str, dry_run: bool) -> Forgotten:
    """Erase what a request to forget has withheld. The record of the request stays."""

    def members(replica: Replica) -> list[str]:
        return [memory.id for memory in replica.memories.values() if memory.is_tied_to(id)]

    forgotten = erase(access, members, Extent(replies=lambda _: False), dry_run)
    with access.reading() as replica:
        facts = [item.id for item in replica.items.withheld_by(id)]
    if not dry_run:
        with access.writing() as write:
            for fact in filter(write.has, facts):
                write.erase(fact)
            if (withholding := write.item(Withholding, id)) and not members(write.replica):
                write.save(replace(withholding, is_erased=True))
    return replace(forgotten, items=forgotten.items + len(facts))


def erase_as_asked(access: Access) -> list[str]:
    """Erase what users have asked to forget where that is the setting, and return its ids."""
    with access.reading() as replica:
        requests = replica.items.of(Withholding).values()
        due = [one.id for one in requests if one.erases and not one.is_erased]
    return [memory.id for id in due for memory in erase_withheld(access, id, False).erased]


def erase(
    access: Access, choose: Choice, extent: Extent, dry_run: bool, lines: Collection[str] = ()
) -> Forgotten:
    """Erase in short transactions, after searching with no writer held up.

    `lines` are the ids of transcript messages that go in any case.
    """
    with access.reading() as replica:
        chosen, change = choose(replica), replica.change
    if not (chosen or lines):
        return Forgotten()
    going, jobs, plans = set(chosen), access.store.jobs, list[_Plan]()
    for batch in jobs.in_batches(chosen):
        with access.reading() as replica:
            plans.append(_plan(access, replica, batch, going, extent))
    erased = [memory for plan in plans for memory in plan.erased]
    lines = [*lines, *(opening_lines(access, erased) if extent.openings else ())]
    found = find_quotations(access, erased)
    messages = {*lines, *chain.from_iterable(found.line_ids.values())}
    if dry_run:
        return _report(access, plans, len(messages))
    with access.store.scrubbing_once():
        for number, batch in enumerate(jobs.in_batches(chosen)):
            with access.writing() as write:
                if is_stale := write.replica.change != change:
                    going = set(choose(write.replica))
                    wanted = [id for id in batch if id in going]
                    plans[number] = _plan(access, write.replica, wanted, going, extent)
                _carry_out(access, write, plans[number], found)
                change = change if is_stale else write.changes.upto
        for batch in jobs.in_batches(lines):
            with access.writing() as write:
                for id in write.rows.present(batch):
                    write.erase(id)
    return _report(access, plans, len(messages))


def _plan(
    access: Access, replica: Replica, ids: Iterable[str], going: Container[str], extent: Extent
) -> _Plan:
    plan = _Plan([replica.memories[id] for id in ids if id in replica.memories])
    retellings = Retellings(access, replica)
    for memory in plan.memories:
        if extent.replies(memory):
            retold = retellings.of(memory, going, copies=extent.copies)
            plan.copies += retold.copies
            # A model's tool does not see what is sealed, and so must not remove it.
            plan.replies += [m for m in retold.replies if m.privacy != "sealed" or access.sees(m)]
            plan.still_said_in += [other for other, _ in retold.among_other_words]
    limited = {one.id for one in plan.erased if one.privacy == "sealed" or one.expires_at}
    for other in replica.memories.values() if limited else ():
        if other.ties and other.id not in going and any(t.source in limited for t in other.ties):
            (plan.replies if is_a_models(other) else plan.copies).append(other)
    told = plan.erased
    plan.derived = with_restatements(replica, told)[len(told) :]
    plan.items = {item.id for one in plan.erased for item in replica.items.citing(one.id, Item)}
    return plan


def _carry_out(access: Access, write: Write, plan: _Plan, found: Quotations | None) -> None:
    gone = [memory for memory in plan.erased if write.has(memory.id)]
    leave_gaps(access, write, gone)
    remove_memories(write, gone, found)


def _report(access: Access, plans: Sequence[_Plan], messages: int) -> Forgotten:
    seen: set[str] = set()

    def once(part: Callable[[_Plan], list[Memory]]) -> tuple[Memory, ...]:
        new = [memory for memory in _distinct(*map(part, plans)) if memory.id not in seen]
        seen.update(memory.id for memory in new)
        return tuple(memory for memory in new if memory.scope in access.visible)

    return Forgotten(
        once(lambda plan: plan.memories),
        once(lambda plan: plan.copies),
        once(lambda plan: plan.replies),
        once(lambda plan: plan.derived),
        len(set[str]().union(*(plan.items for plan in plans))),
        messages,
        once(lambda plan: plan.still_said_in),
        len({one.id for plan in plans for one in plan.erased if one.scope not in access.visible}),
    )


def _distinct(*groups: Iterable[Memory]) -> list[Memory]:
    return list({memory.id: memory for memory in chain(*groups)}.values())
