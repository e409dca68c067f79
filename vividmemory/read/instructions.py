"""Which of a user's standing instructions are in force, and what ended the others."""

from dataclasses import dataclass, field

import numpy as np

from vividmemory.access.access import Access
from vividmemory.records.statements import EVERY_SLOT
from vividmemory.retrieval.revisions import Revision, corrections_of, said
from vividmemory.statements.classifier import model_of
from vividmemory.statements.relations import relations_of
from vividmemory.storage.column import Mask, Rows
from vividmemory.storage.replica.replica import Replica

_VAGUE = ("misc", "format", "tone", "name")  # a lift in these says nothing without its rule
_ONE_AT_A_TIME = ("name", "language")  # so the slot alone nearly settles it
_MOST_COMPARED = 8
_ENDS_THOUGH_NO_RULE = 0.6
_ENDS, _LIFTS_THE_LIKELIEST = 0.5, 0.15  # a lift was meant for some rule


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
    return [
        one
        for one in corrections_of(replica, number)
        if _are_believed(replica, statements.row.values[one.number])
    ]


def _are_believed(replica: Replica, rows: Rows) -> Mask:
    passages = replica.passages
    believed: Mask = ~(passages.is_hidden.values[rows] | passages.is_doubted.values[rows])
    return believed


def _by_speaker(_: Replica) -> dict[str | None, Instructions]:
    return {}


def _rules(access: Access, replica: Replica, speaker: str | None) -> Rows:
    """The instructions and lifts that the call may see, oldest first."""
    statements, passages = replica.statements, replica.passages
    numbers = statements.rules.values[statements.alive.values[statements.rules.values]]
    rows, names = statements.row.values[numbers], passages.speaker.in_use()
    is_seen = _are_believed(replica, rows)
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
    earlier = _rivals(replica, [old for old in state.in_force if rows[old] != rows[number]], number)
    chances = _chances_of_ending(replica, earlier, number)
    likeliest = max(chances.values(), default=0.0)
    least = _ENDS if new.is_a_rule else _ENDS_THOUGH_NO_RULE
    if new.act == "lift" or (new.is_a_rule and "may_lift" in new.flags):
        least = max(_LIFTS_THE_LIKELIEST, min(_ENDS, likeliest))
    ended = [old for old, chance in chances.items() if chance >= max(least, likeliest / 1.5)]
    for old in ended:
        state.in_force.remove(old)
        state.ended_by[old] = number
    # "No more emojis" lifts nothing that was asked for, so it asks for something itself.
    is_vague = new.slot in _VAGUE and new.outdates > 0.5
    asks_itself = new.act == "lift" and "may_lift" not in new.flags and not (ended or is_vague)
    if new.act == "instruction" or asks_itself:
        state.in_force.append(number)


def _chances_of_ending(replica: Replica, olds: list[int], new: int) -> dict[int, float]:
    """The sentence before may be the one that says so: "The lists feel choppy. Write in prose."."""
    statements, relations = replica.statements, relations_of(model_of(replica.signature))
    rule, own = statements.records[new], statements.of_memory[replica.memory_of(new).id]
    before = statements.records[new - 1]
    has_reason = new - 1 in own and before.outdates >= 0.5 and not before.is_a_rule
    later = [said(replica, number) for number in range(new - has_reason, new + 1)] if olds else []
    chances = {}
    for old in olds:
        earlier = said(replica, old)
        chances[old] = max(relations.ends(earlier, later))
        # "For recipes, …" adds a rule of its own, and talk of recipes does not end that one.
        is_only_talk = not rule.is_a_rule and "when" in earlier.statement.flags
        if is_only_talk or (
            "when" in rule.flags and not (rule.revises or "may_lift" in rule.flags)
        ):
            chances[old] = 0.0
        is_same_slot = earlier.statement.slot == rule.slot and rule.slot in _ONE_AT_A_TIME
        if is_same_slot and "when" not in (*rule.flags, *earlier.statement.flags):
            chances[old] **= 1 / 4
    return chances


def _rivals(replica: Replica, olds: list[int], new: int) -> list[int]:
    """Return the few that are most alike. Among equals, those are the latest."""
    statements = replica.statements
    likeness = 0.3 * (statements.slot.values[olds] == statements.slot.values[new])
    if statements.vectors is not None:
        likeness += statements.vectors.values[olds] @ statements.vectors.values[new]
    return [olds[place] for place in likeness.argsort(kind="stable")[-_MOST_COMPARED:].tolist()]
