"""Which later statements correct, call off or replace an earlier one.

Nothing is stored about it, so forgetting a correction needs no repair, and the order in which
turns were imported does not matter.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vividmemory.records import Memory
from vividmemory.retrieval.candidates import Candidates
from vividmemory.storage.column import Rows, Scores
from vividmemory.storage.replica.replica import Replica
from vividmemory.text.terms import overlap, terms, whole_words
from vividmemory.text.traits import Trait

_MOST_GUESSES = 2
_MOST_SCANNED = 400  # of the latest changes; older ones count if they match the query
_MOST_SKIPPED = 2  # of the speaker's turns, between one and its correction
_NUMBER = re.compile(r"\d").search
_LONGEST_ANSWER = 40  # passages between a turn and its correction
# How alike in meaning the two must be, if the later one tells of a change, and if it does not.
_AS_A_CHANGE, _AS_A_RESTATEMENT = 0.4, 0.5
_SHARED_SUBJECT = 0.15  # what a shared area or rare word makes up for, as does being the best hit
_ANOTHER_DAY = 12 * 3600


class Revision(NamedTuple):
    memory: Memory
    number: int
    """Of the statement that revises."""
    is_sure: bool
    """It came right after, or sets the same thing."""
    corrects: bool = False
    """What it revises was never true."""


def corrections_of(replica: Replica, memory: Memory) -> Iterator[Revision]:
    """Yield what its speaker's very next turns take back or put right."""
    statements, after = replica.statements, replica.passages.threads.after.values.item
    row, skipped = replica.rows[memory.id][-1], 0
    for _ in range(_LONGEST_ANSWER if statements.corrections else 0):
        if after(row) == row:
            return
        later = replica.memory_at(row := after(row))
        if (later.role, later.speaker) != (memory.role, memory.speaker) or later.abandoned:
            continue
        own = statements.of_memory.get(later.id, ())
        if (number := next(filter(statements.corrections.__contains__, own), None)) is None:
            # A new number is for the last turn that had one.
            if skipped == _MOST_SKIPPED or _NUMBER(later.content) or not _NUMBER(memory.content):
                return
            row, skipped = replica.rows[later.id][-1], skipped + 1
            continue
        if skipped and not _NUMBER(replica.text_of(number)):
            return
        yield Revision(later, number, is_sure=True, corrects=True)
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
        later = [*corrections_of(replica, memory)]
        for update in updates.get(old, ()):
            later += [update, *corrections_of(replica, update.memory)]
        result.append([one for one in later if _may_revise(found, one, memory)])
    return result


def _may_revise(found: Candidates, revision: Revision, old: Memory) -> bool:
    new, statements = revision.memory, found.replica.statements
    is_seen = found.allowed[statements.row.values[revision.number]]
    is_later = new.id != old.id and new.last_said >= old.last_said
    is_believed = statements.alive.values[revision.number] and new.trust >= old.trust
    return bool(is_seen and is_believed and is_later and not (new.disputes or new.merged_into))


def _updates(found: Candidates, olds: Rows, best: set[int]) -> dict[int, list[Revision]]:
    """Of each statement's later values, the latest in its slot and the most alike."""
    statements, passages = found.replica.statements, found.passages
    olds = olds[statements.tells(olds) & ~statements.does(olds, "instruction", "lift")]
    near = found.statements.numbers[found.statements.tells & (found.statements.meaning >= 0.2)]
    if found.vector is None:
        near = found.statements.numbers[found.statements.tells]
    news = np.union1d(statements.changes.values[-_MOST_SCANNED:], near)
    news = news[found.allowed[statements.row.values[news]] & statements.alive.values[news]]
    if not (len(olds) and len(news)):
        return {}
    old_rows, new_rows = statements.row.values[olds], statements.row.values[news]
    old_at, new_at = passages.last_said.values[old_rows, None], passages.last_said.values[new_rows]
    possible = (new_at > old_at) | ((new_at == old_at) & (new_rows > old_rows[:, None]))
    possible &= found.voices(old_rows)[:, None] == found.voices(new_rows)
    is_other = statements.has(olds, "other")[:, None]
    # Someone else's change is not the user's, but their wedding may call off the user's plan.
    possible &= is_other | ~statements.has(news, "other") | statements.does(news, "cancel")

    slots, likeness = statements.slot.values[olds, None], _likeness(found, olds, news)
    same_slot = (slots == statements.slot.values[news]) & (slots > 0) & ~is_other
    # "Marta is 41" sets an age too, but not the speaker's.
    says_i = (
        passages.traits.values[np.concatenate([old_rows, new_rows])] & Trait.FIRST_PERSON.value > 0
    )
    same_slot &= says_i[: len(olds), None] & (says_i[len(olds) :] | statements.revises(news))
    tells_change = statements.revises(news) & statements.tells(news)
    shares_an_area = statements.areas.values[olds, None] & statements.areas.values[news] > 0
    leeway = 1 + shares_an_area * np.array([1 + (old in best) for old in olds.tolist()])[:, None]
    least = np.where(tells_change, _AS_A_CHANGE - leeway * _SHARED_SUBJECT, _AS_A_RESTATEMENT)
    possible &= same_slot | (
        (likeness >= least) & (tells_change | (new_at - old_at > _ANOTHER_DAY))
    )

    updates: dict[int, list[Revision]] = {}
    for i in possible.any(axis=1).nonzero()[0].tolist():
        old, sure = olds.item(i), (possible[i] & same_slot[i]).nonzero()[0]
        likely = (possible[i] & ~same_slot[i]).nonzero()[0]
        chosen = [
            j
            for j in likely[likeness[i, likely].argsort()[-_MOST_GUESSES:]].tolist()
            if _is_on_the_same_subject(found, old, news.item(j), likeness.item(i, j), old in best)
        ]
        chosen += [int(sure[new_at[sure].argmax()])] if len(sure) else []
        updates[old] = [
            Revision(found.replica.memory_at(new_rows[j]), news.item(j), bool(same_slot[i, j]))
            for j in chosen
        ]
    return updates


def _is_on_the_same_subject(
    found: Candidates, old: int, new: int, likeness: float, is_best: bool
) -> bool:
    replica = found.replica
    first, second = replica.statements.records[old], replica.statements.records[new]
    shares_an_area = not set(first.areas[:2]).isdisjoint(second.areas)
    if first.slot and second.slot and first.slot != second.slot and not shares_an_area:
        return False
    old_words, new_words = (set(terms(replica.text_of(number))) for number in (old, new))
    # Without a word of change, another name or number makes it another thing.
    asked = found.query.names if second.revises else whole_words(found.query.terms)
    if not old_words & asked <= new_words or (found.query.is_follow_up and not second.revises):
        return False
    if not second.revises:  # two events may be alike without one undoing the other
        return min(first.lasting, second.lasting) >= 0.5 or (
            is_best and second.lasting >= 0.1 and first.lasting + second.lasting >= 0.5
        )
    if first.lasting >= 0.15 and shares_an_area:
        likeness += _SHARED_SUBJECT * (1 + is_best)
    if likeness >= _AS_A_CHANGE and (is_best or "other" not in first.flags):
        return True
    if likeness + _SHARED_SUBJECT < _AS_A_CHANGE:
        return False
    shared = whole_words(old_words & new_words)
    return any(
        replica.keywords.frequency(term) <= 5 + replica.keywords.live / 50 for term in shared
    )


def _likeness(found: Candidates, olds: Rows, news: Rows) -> Scores:
    """By vectors or, where the query has none, by the words of those that match it."""
    statements = found.replica.statements
    if found.vector is not None and statements.vectors is not None:
        # From the centre, or in a history of one project everything would be alike.
        first, second = (statements.vectors.values[own] - found.centre for own in (olds, news))
        sizes = np.outer(np.linalg.norm(first, axis=1), np.linalg.norm(second, axis=1))
        cosines: Scores = first @ second.T / (sizes + 1e-9)
        rows, is_read = statements.row.values, found.replica.is_read
        return cosines * np.outer(is_read(rows[olds]), is_read(rows[news]))
    words, rows = found.passages.terms, statements.row.values
    likeness = np.zeros((len(olds), len(news)))
    old_words = [set(words[row]) for row in rows[olds].tolist()]
    for j, row in enumerate(rows[news].tolist()):
        if (index := found.index_of(row)) is not None and found.by_words[index].any():
            likeness[:, j] = [overlap(own, set(words[row])) ** 0.7 for own in old_words]
    return likeness
