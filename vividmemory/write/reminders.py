"""Setting, firing and withdrawing reminders, and which of them a block tells of."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from difflib import get_close_matches
from itertools import chain, islice

from vividmemory.access.access import Access
from vividmemory.mechanisms.reminders import (
    due_times,
    is_due,
    is_in_force,
    is_withdrawn,
    passage_for,
    worded_at,
)
from vividmemory.mechanisms.rescheduling import Change, changes, has_hour
from vividmemory.read.reminders import Calendar, due_timestamp, duplicate_key, without_duplicates
from vividmemory.records import Memory, Reminder
from vividmemory.storage.changes import new_id
from vividmemory.storage.write import Write
from vividmemory.text.dates import find_dates
from vividmemory.text.dates.clock import find_time
from vividmemory.text.plans import refusals

_RECENT = 50  # memories, among which a speaker's last turn is looked for
_LONGEST_PAUSE = timedelta(hours=12)
_THEN = " → "  # between a plan and the words that moved it


def fire(write: Write, reminders: Iterable[Reminder], now: datetime) -> list[Reminder]:
    """What was said several times is handed out once, and its repeats are spent with it."""
    replica = write.replica
    due = without_duplicates(replica, (reminder for reminder in reminders if is_due(reminder, now)))
    for moment in set(map(due_timestamp, due.values())):
        for one in replica.derived(Calendar).between(moment, moment):
            is_waiting = one.fired_at is None and is_in_force(one, replica.memories.get)
            if is_waiting and duplicate_key(replica, one) in due:
                write.save(replace(one, fired_at=now))
    return [replace(reminder, fired_at=now) for reminder in due.values()]


def follow_plans(access: Access, write: Write, memories: Iterable[Memory]) -> None:
    """Set the reminders of new memories, and mark the earlier ones that they call off or move."""
    stored, rules, now = write.replica.items.of(Reminder), access.config.prospective, access.now()
    new: dict[str, Reminder] = {}  # saved last, since a later memory may take one back
    added = list(memories)
    for number, memory in enumerate(added):
        own = [reminder_of(memory, due) for due in due_times(memory, now, rules)]
        said = worded_at(memory, now)
        refused = [] if memory.is_generated else refusals(memory.own_text, said.date())
        if (stored or new) and (refused or any(one.revises for one in memory.statements or ())):
            known = chain((one for one in stored.values() if one.id not in new), new.values())
            theirs = [one for one in known if _may_change(write, memory, one)]
            off = [one for one in theirs if any(is_withdrawn(one, no, now) for no in refused)]
            last = _last_turn(write, memory, added[max(number - _RECENT, 0) : number])
            for change in changes(memory, theirs, last, said):
                off += change.reminders
                days = {change.to, access.local(change.reminders[0].due).date()}
                days.update(one.period.start for one in find_dates(change.words, said.date()))
                own = [one for one in own if one.due.date() not in days]
                own += _moved(memory, change, now) if rules.enabled else []
            new |= {one.id: replace(one, called_off_by=memory.id) for one in off}
        new |= {one.id: one for one in own}
    for reminder in new.values():
        write.save(reminder)


def set_reminders(access: Access, write: Write, memory: Memory) -> None:
    for due in due_times(memory, access.now(), access.config.prospective):
        write.save(reminder_of(memory, due))


def reword_reminders(access: Access, write: Write, old: Memory, new: Memory) -> None:
    """Follow the times that a new wording adds or drops.

    One that both wordings name stays as it is: waiting, fired, called off, moved or removed.
    """
    rules, now = access.config.prospective, access.now()
    before, after = (set(due_times(m, worded_at(m, now), rules)) for m in (old, new))
    kept_days, dropped = {due.date() for due in before & after}, before - after
    has_same_days = set(old.dates) == set(new.dates)
    taken = set(before)
    for one in write.replica.items.citing(old.id, Reminder):
        if len(one.sources) > 1:  # it was moved, and quotes both turns
            stays, kept = has_same_days, _requoted(one, old, new, now)
        else:
            is_named = one.due not in dropped and (has_same_days or one.due.date() in kept_days)
            stays, kept = one.is_due_given or is_named, replace(one, text=passage_for(new, one.due))
        if stays:
            write.save(kept)
            taken.add(kept.due)
        else:
            write.delete(one.id)
    for due in sorted(after - taken):
        if due.timestamp() > now.timestamp():
            write.save(reminder_of(new, due))


def _requoted(moved: Reminder, old: Memory, new: Memory, now: datetime) -> Reminder:
    """Put the nearest of the new words in the place of each part that quotes the old ones."""
    said = " ".join(old.content.split())
    choices = [passage_for(new, moved.due), *map(new.words_of, new.statements or ())]
    parts = [
        get_close_matches(part, choices, 1, 0)[0] if " ".join(part.split()) in said else part
        for part in moved.text.split(_THEN)
    ]
    due = moved.due
    if moved.sources[0] == new.id and has_hour(moved, now):  # the last move names the hour
        due = find_time(parts[-1], worded_at(new, now), due.astimezone(now.tzinfo).date()) or due
    return replace(moved, text=_THEN.join(parts), due=due)


def reminder_of(memory: Memory, due: datetime) -> Reminder:
    text = passage_for(memory, due)
    return Reminder(id=new_id(), scope=memory.scope, sources=(memory.id,), text=text, due=due)


def _may_change(write: Write, memory: Memory, reminder: Reminder) -> bool:
    """Whether the reminder still waits, and comes from something that this speaker said before."""
    if reminder.fired_at or reminder.scope != memory.scope or not is_in_force(reminder, write.find):
        return False
    source = write.memory(reminder.sources[0])
    return source.speaker == memory.speaker and source.at <= memory.at


def _last_turn(write: Write, memory: Memory, just_added: Sequence[Memory]) -> str | None:
    """Return the id of the same speaker's turn before this one, in the same conversation."""
    latest = chain(reversed(just_added), reversed(write.replica.memories.values()))
    for one in islice(latest, _RECENT):
        if (
            (one.kind, one.role, one.speaker) == ("turn", memory.role, memory.speaker)
            and (one.scope, one.session) == (memory.scope, memory.session)
            and memory.at - _LONGEST_PAUSE <= one.at <= memory.at
            and not write.memory(one.id).abandoned
        ):
            return one.id
    return None


def _moved(memory: Memory, change: Change, now: datetime) -> list[Reminder]:
    """Return the plan's reminder on its new day, if that is to come. It cites both turns."""
    if change.to is None:
        return []
    plan = max(change.reminders, key=lambda one: (one.due, len(one.text)))
    due = datetime.combine(change.to, plan.due.astimezone(now.tzinfo).time(), now.tzinfo)
    if has_hour(plan, now):
        due = find_time(change.words, worded_at(memory, now), change.to) or due
    text, sources = plan.text + _THEN + change.words, (memory.id, *plan.sources)
    moved = replace(plan, id=new_id(), sources=sources, text=text, due=due)
    return [moved] if due.timestamp() > now.timestamp() else []
