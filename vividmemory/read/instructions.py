"""Which of a user's standing instructions are in force, and what ended the others."""

from dataclasses import dataclass, field

import numpy as np

from vividmemory.access.access import Access
from vividmemory.records import Memory
from vividmemory.records.statements import EVERY_SLOT
from vividmemory.retrieval.revisions import Revision, corrections_of
from vividmemory.storage.column import Rows, Scores
from vividmemory.storage.replica.replica import Replica
from vividmemory.text.terms import overlap, terms, whole_words

_ONE_AT_A_TIME = ("name", "language", "units", "spelling", "emoji", "length", "level", "tone")
_VAGUE = ("misc", "format", "tone")  # the classifier often takes one of these for another
# How alike a later statement must be to end an instruction, and what adds to its likeness.
_TO_REPLACE, _TO_REPLACE_A_CONDITIONAL, _TO_LIFT = 0.65, 0.85, 0.42
_SAME_SLOT, _SAME_SINGLE_SLOT, _SHARED_WORD = 0.25, 0.42, 0.12


@dataclass(slots=True)
class Instructions:
    """They are known by their statements' numbers."""

    in_force: list[int] = field(default_factory=list)
    """Oldest first."""
    ended_by: dict[int, int] = field(default_factory=dict)
    read: list[int] = field(default_factory=list)


def instructions_of(access: Access, replica: Replica, speaker: str | None) -> Instructions:
    """Return what this speaker has asked for. In a group, nobody instructs for another."""
    numbers = _rules(access, replica, speaker).tolist()
    known = replica.derived(_by_speaker)
    state = known.get(speaker)
    if state is None or state.read != numbers[: len(state.read)]:
        state = known[speaker] = Instructions()
    for number in numbers[len(state.read) :]:
        _read(replica, state, number)
    return state


def called_off_by(replica: Replica, number: int) -> int | None:
    """Return the statement with which the very next turn took an instruction back."""
    for later in amendments(replica, number):
        statement = replica.statements.records[later.number]
        if statement.act == "cancel" and not statement.areas:  # it names no plan of its own
            return later.number
    return None


def amendments(replica: Replica, number: int) -> list[Revision]:
    """Return the next turns' corrections, if the instruction is the last that its turn tells."""
    statements = replica.statements
    memory = replica.memory_of(number)
    after = np.arange(number + 1, statements.of_memory[memory.id].stop)
    if statements.tells(after).any():
        return []
    return [one for one in corrections_of(replica, memory) if _is_believed(one.memory)]


def _is_believed(memory: Memory) -> bool:
    return memory.trust >= 1 and not (memory.is_hidden or memory.disputes)


def _by_speaker(_: Replica) -> dict[str | None, Instructions]:
    return {}


def _rules(access: Access, replica: Replica, speaker: str | None) -> Rows:
    """The instructions and lifts that the call may see, oldest first."""
    statements, passages = replica.statements, replica.passages
    numbers = statements.rules.values[statements.alive.values[statements.rules.values]]
    rows, names = statements.row.values[numbers], passages.speaker.in_use()
    is_seen = np.array([_is_believed(replica.memory_at(row)) for row in rows.tolist()], np.bool_)
    is_seen &= passages.expires_at.values[rows] > access.now().timestamp()
    is_seen &= passages.scope.table(access.visible)[passages.scope.column.values[rows]]
    if speaker or len(names) > 1:
        is_seen &= passages.speaker.table({speaker, None})[passages.speaker.column.values[rows]]
    ordered: Rows = numbers[is_seen][np.lexsort((rows[is_seen], passages.at.values[rows[is_seen]]))]
    return ordered


def _read(replica: Replica, state: Instructions, number: int) -> None:
    statements = replica.statements
    new, rows = statements.records[number], statements.row.values
    state.read.append(number)
    if new.slot == EVERY_SLOT:
        state.ended_by |= dict.fromkeys(state.in_force, number)
        state.in_force.clear()
        return
    earlier = np.array([old for old in state.in_force if rows[old] != rows[number]], np.intp)
    likeness = _likeness(replica, earlier, number)
    is_same_slot = statements.slot.values[earlier] == statements.slot.values[number]
    if new.slot != "misc":
        likeness += is_same_slot * (_SAME_SINGLE_SLOT if new.slot in _ONE_AT_A_TIME else _SAME_SLOT)
    own = replica.memory_of(number).statements or ()
    if new.act == "lift":
        words = whole_words(terms(replica.text_of(number)))
        for place in likeness.argsort()[-3:].tolist():
            old = statements.records[earlier[place]]
            likeness[place] += _SHARED_WORD * bool(
                words & {*terms(replica.text_of(earlier[place]))}
            )
            if old.slot in _VAGUE and not (is_same_slot[place] and old.slot != "misc"):
                likeness[place] += _SAME_SLOT * (1.5 if len(earlier) == 1 else 1)
        ended = earlier[likeness >= max(_TO_LIFT, likeness.max(initial=0) - _SHARED_WORD / 2)]
    elif "when" in new.flags:
        ended = earlier[
            statements.has(earlier, "when") & (likeness >= _TO_REPLACE_A_CONDITIONAL + _SAME_SLOT)
        ]
    else:
        likeness += is_same_slot * _SAME_SLOT * any(one.revises for one in own)
        ended = earlier[~statements.has(earlier, "when") & (likeness >= _TO_REPLACE)]
    for old in ended.tolist():
        state.in_force.remove(old)
        state.ended_by[old] = number
    # "No more emojis" lifts nothing that was asked for, so it asks for something itself.
    if new.act == "instruction" or not (len(ended) or new.slot in (*_VAGUE, "name")):
        state.in_force.append(number)


def _likeness(replica: Replica, olds: Rows, new: int) -> Scores:
    vectors = replica.statements.vectors
    is_read = replica.is_read(replica.statements.row.values[[new]]).all()
    if vectors is not None and vectors.values[new].any() and is_read:
        return replica.scaled(vectors.values[olds] @ vectors.values[new]).astype(np.float64)
    words = set(terms(replica.text_of(new)))
    return np.array([0.25 + overlap(words, set(terms(replica.text_of(old)))) for old in olds])
