"""Which later statements correct, call off or replace an earlier one.

Nothing is stored about it, so forgetting a correction needs no repair, and the order in which
turns were imported does not matter.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vividmemory.embedding.encoder import Vectors
from vividmemory.records import Memory, Reminder
from vividmemory.retrieval.candidates import Candidates
from vividmemory.statements.classifier import model_of
from vividmemory.statements.relations import Said, relations_of, unit
from vividmemory.storage.column import Rows, Scores
from vividmemory.storage.replica.replica import Replica
from vividmemory.text.terms import overlap

_MOST_COMPARED = 2  # of the later statements, for each earlier one
_MOST_SCANNED = 400  # of the latest changes; older ones count if they match the query
_MOST_SKIPPED = 2  # of the speaker's turns, between one and its correction
_NUMBER = re.compile(r"\d").search
_LONGEST_ANSWER = 40  # passages between a turn and its correction
_WORTH_COMPARING, _WORTH_A_LOOK = 0.43, 0.55  # for one of the best hits, and for others
# The chance of being an update at which it is shown beside one of the best hits, and beside others.
_BESIDE_THE_BEST, _BESIDE_OTHERS = 0.15, 0.5
LIKELY, _SURE = 0.4, 0.7
_SOMEONE_ELSE = 0.6
LEAST_CHANCE = 0.1
_SECOND_THOUGHT = 0.3
_ANSWERS_TOO = 1.3


class Revision(NamedTuple):
    memory: Memory
    number: int
    """Of the statement that revises."""
    chance: float = 1.0
    corrects: bool = False
    """What it revises was never true."""

    @property
    def is_worth_a_line(self) -> bool:
        return self.chance >= _BESIDE_THE_BEST

    @property
    def is_sure(self) -> bool:
        return self.chance >= _SURE


def corrections_of(replica: Replica, old: int, least: float = LIKELY) -> Iterator[Revision]:
    """Yield what the speaker's very next turns say to take a statement back or put it right.

    For a chance below `LIKELY`, statements that do not read as corrections are looked at too.
    """
    statements, memory, skipped, latest = replica.statements, replica.memory_of(old), 0, old
    for later in _next_turns(replica, memory) if statements.corrections or least < LIKELY else ():
        own = statements.of_memory.get(later.id, range(0))
        number = next(filter(statements.corrections.__contains__, own), None)
        if number is None and least < LIKELY and not skipped and latest == old:
            doubts = (n for n in own[:2] if statements.records[n].outdates >= _SECOND_THOUGHT)
            number = next(doubts, None)
        if number is None:
            # A new number is for the last turn that had one.
            if skipped == _MOST_SKIPPED or _NUMBER(later.content) or not _NUMBER(memory.content):
                return
            skipped += 1
            continue
        if skipped and not _NUMBER(replica.text_of(number)):
            return
        relations, new = relations_of(model_of(replica.signature)), said(replica, number)
        chance = max(relations.corrects(said(replica, one), new) for one in {old, latest})
        chance *= new.statement.outdates**2  # a bare answer has the look of a bare correction
        chance = chance if number in statements.corrections else min(chance, _SECOND_THOUGHT)
        if chance < least:
            return
        yield Revision(later, latest := number, chance, corrects=True)


def _changes_of_plan(replica: Replica, old: int) -> Iterator[Revision]:
    """Yield what has moved or called off the reminder that a statement set."""
    statements = replica.statements
    for reminder in replica.items.citing(replica.memory_of(old).id, Reminder):
        own = statements.of_memory.get(reminder.called_off_by or "")
        if own and replica.text_of(old) in reminder.text:
            number = max(own, key=lambda one: statements.records[one].outdates)
            corrects = statements.records[number].act == "correction"
            yield Revision(replica.memory_of(number), number, corrects=corrects)


def _next_turns(replica: Replica, memory: Memory) -> Iterator[Memory]:
    """Yield the same speaker's turns that follow it in its conversation."""
    after, row = replica.passages.threads.after.values.item, replica.rows[memory.id][-1]
    for _ in range(_LONGEST_ANSWER):
        if after(row) == row:
            return
        later = replica.memory_at(row := after(row))
        if (later.role, later.speaker) == (memory.role, memory.speaker) and not later.abandoned:
            yield later
            row = replica.rows[later.id][-1]


def revisions(found: Candidates, olds: Sequence[int], best: int) -> list[list[Revision]]:
    """Return, for each of these statements, what the call may see of its revisions.

    The first `best` of them answer the query, so a likely update is worth more of a guess.
    """
    replica = found.replica
    updates = _updates(found, np.array(olds, np.intp), set(olds[:best])) if olds else {}
    result = []
    for old in olds:
        memory = replica.memory_of(old)
        later = [*corrections_of(replica, old, _BESIDE_THE_BEST if old in olds[:best] else LIKELY)]
        for update in [*updates.get(old, ()), *_changes_of_plan(replica, old)]:
            later += [update, *corrections_of(replica, update.number)]
        result.append([one for one in later if _may_revise(found, one, memory)])
    return result


def _may_revise(found: Candidates, revision: Revision, old: Memory) -> bool:
    new, statements = revision.memory, found.replica.statements
    is_seen = found.allowed[statements.row.values[revision.number]]
    is_later = new.id != old.id and new.last_said >= old.last_said
    is_believed = statements.alive.values[revision.number] and new.trust >= old.trust
    return bool(is_seen and is_believed and is_later and not (new.disputes or new.merged_into))


def _updates(found: Candidates, olds: Rows, best: set[int]) -> dict[int, list[Revision]]:
    """Return each statement's likely later values."""
    replica, statements, passages = found.replica, found.replica.statements, found.passages
    olds = olds[statements.tells(olds) & ~statements.does(olds, "instruction", "lift")]
    matches = found.statements
    near = matches.numbers[matches.tells & ((matches.need >= 0.25) | (found.vector is None))]
    news = np.union1d(statements.changes.values[-_MOST_SCANNED:], near)
    news = news[found.allowed[statements.row.values[news]] & statements.alive.values[news]]
    news = news[statements.tells(news)]
    if not (len(olds) and len(news)):
        return {}
    old_rows, new_rows = statements.row.values[olds], statements.row.values[news]
    old_at, new_at = passages.last_said.values[old_rows, None], passages.last_said.values[new_rows]
    possible = (new_at > old_at) | ((new_at == old_at) & (new_rows > old_rows[:, None]))
    possible &= found.voices(old_rows)[:, None] == found.voices(new_rows)
    # Someone else's change is not the user's, but their wedding may call off the user's plan.
    theirs = statements.of_another.values
    is_theirs = theirs[news] - theirs[olds, None] >= _SOMEONE_ELSE
    is_theirs &= ~statements.does(news, "cancel")
    slots = statements.slot.values[olds, None]
    same_slot = possible & (slots == statements.slot.values[news]) & (slots > 0)
    same_slot &= np.maximum(theirs[news], theirs[olds, None]) < 0.5
    likeness, is_best = _likeness(found, olds, news), np.isin(olds, list(best))[:, None]
    # An update may share nothing with what it ends, except the question that both answer.
    if not found.query.is_bare:
        likeness = np.maximum(likeness, is_best * _ANSWERS_TOO * found.match(news).need)
    claims = possible * (likeness + 0.2 * same_slot + 0.25 * statements.outdates.values[news])

    # For a lesser line, only what lasts or is called off is worth the time.
    may_end = (statements.lasting.values[olds, None] >= 0.2) | statements.does(news, "cancel")
    may_end &= statements.outdates.values[news] >= _SECOND_THOUGHT
    same_slot &= is_best | statements.revises(news)
    claims *= np.where(is_best, claims >= _WORTH_COMPARING, may_end & (claims >= _WORTH_A_LOOK))

    updates: dict[int, list[Revision]] = {}
    for i in ((claims > 0) | same_slot).any(axis=1).nonzero()[0].tolist():
        old, in_slot = olds.item(i), same_slot[i].nonzero()[0]
        likeliest = claims[i].argsort()[-(_MOST_COMPARED if old in best else 1) :]
        chosen = set(likeliest[claims[i, likeliest] > 0].tolist())
        chosen.update(in_slot[new_at[in_slot].argsort()[-1:]].tolist())
        places = sorted(chosen)
        updates[old] = []
        for j, chance in zip(places, _chances(found, old, news[places].tolist()), strict=True):
            # There is one employer at a time.
            if same_slot[i, j] and statements.records[news[j]].revises:
                chance = max(chance, _SURE)
            least = LEAST_CHANCE if old in best else _BESIDE_OTHERS
            if chance >= (_SURE if is_theirs[i, j] else least):
                updates[old].append(Revision(replica.memory_at(new_rows[j]), news.item(j), chance))
    return updates


def _chances(found: Candidates, old: int, news: list[int]) -> list[float]:
    """Return the chance that each ends the old one. Ranking and the block ask much the same."""
    known, centre = found.chances_of_ending, None if found.vector is None else found.centre
    if unknown := [new for new in news if (old, new) not in known]:
        earlier, *later = (said(found.replica, one, centre) for one in (old, *unknown))
        chances = found.relations.ends(
            earlier, later, None if found.query.is_bare else found.need_vector
        )
        known.update(((old, new), chance) for new, chance in zip(unknown, chances, strict=True))
    return [known[old, new] for new in news]


def said(replica: Replica, number: int, centre: Vectors | float | None = 0.0) -> Said:
    """Return a statement with its vector as seen from `centre`, or for None, without it.

    From the origin, everything in a history of one project would be alike.
    """
    statements, vector = replica.statements, None
    if centre is not None and statements.vectors and statements.vectors.values[number].any():
        is_read = replica.is_read(statements.row.values[number : number + 1]).item()
        vector = unit(statements.vectors.values[number] - centre) if is_read else None
    return Said(statements.records[number], replica.text_of(number), vector)


def _likeness(found: Candidates, olds: Rows, news: Rows) -> Scores:
    """By vectors or, where they are missing, by the words of those that match the query."""
    statements, likeness = found.replica.statements, np.zeros((len(olds), len(news)))
    rows = statements.row.values
    is_read = found.replica.is_read(rows[news]) & (found.vector is not None)
    if statements.vectors is not None and is_read.any():
        first, second = (
            unit(statements.vectors.values[own] - found.centre) for own in (olds, news)
        )
        likeness += first @ second.T * np.outer(found.replica.is_read(rows[olds]), is_read)
    words = found.passages.terms
    for j in (~is_read).nonzero()[0].tolist():
        index = found.index_of(row := rows.item(news[j]))
        if index is not None and found.by_words[index].any():
            own = set(words[row])
            likeness[:, j] = [overlap(own, set(words[old])) ** 0.5 for old in rows[olds].tolist()]
    return likeness
