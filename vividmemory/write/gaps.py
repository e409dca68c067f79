"""Keeping erased words from coming back in a reply, when nothing is left to compare it with.

A `Gap` marks a conversation that has lost a turn. While it is open, an answer that was made from
the erased words is on its way, and is not stored. After that, a framework may still send the turn
as history, and a reply is compared with what the history has and the store lacks.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import islice

from vividmemory.access.access import Access
from vividmemory.access.history import History
from vividmemory.records import Memory
from vividmemory.records.conversations import Conversation
from vividmemory.records.forgetting import Gap
from vividmemory.storage.replica.replica import Replica
from vividmemory.storage.write import Write
from vividmemory.text.messages import spoken_text
from vividmemory.text.repetition import Reply, Saying, keys
from vividmemory.text.sentences import split_sentences
from vividmemory.write.retellings import Retellings

_LONGEST_ANSWER = timedelta(hours=1)
_LONGEST_READ = 2_000  # characters of a message
_SHORT_REPLY = 200
_MOST_PLACES = 200


def leave_gaps(access: Access, write: Write, gone: Sequence[Memory]) -> None:
    """Mark the conversations of these memories, before the write erases them."""
    retellings, now = Retellings(access, write.replica), access.now()
    ids, awaited = {memory.id for memory in gone}, dict[str | None, tuple[str, bool]]()
    follows = defaultdict[str | None, list[str]](list)
    for turn in (memory for memory in gone if memory.kind == "turn" and not memory.rest_of):
        follows[turn.session] += [turn.link.follows] if turn.link else []
        is_unanswered = turn.role == "user" and now - turn.at < _LONGEST_ANSWER
        is_unanswered = is_unanswered and not any(islice(retellings.after(turn), 1))
        if is_unanswered or turn.session not in awaited:
            awaited[turn.session] = turn.scope, is_unanswered
    for conversation in write.replica.items.of(Conversation).values():
        request = conversation.requests[-1]
        rows = (row for _, key in request.blocks for row in conversation.blocks[key].rows)
        if any(not ids.isdisjoint(row.sources) for row in rows):
            was_open = awaited.get(conversation.session, ("", False))[1]
            awaited[conversation.session] = access.home, was_open or request.replies is None
    for session, (scope, is_open) in awaited.items():
        old = gap_of(access, write.replica, session)
        gap = old or Gap(id=access.id_of("gap", session), scope=scope)
        gap = _after(gap, (id for id in follows[session] if id not in ids))
        if is_open:
            gap = replace(gap, open_until=now + _LONGEST_ANSWER)
        if gap != old:
            write.save(gap)


def leave_out_reply(access: Access, write: Write, reply: Memory) -> None:
    """Store no more of a late reply than an erased one leaves."""
    write.add_tombstone(reply.id)
    if reply.link and (gap := write.item(Gap, access.id_of("gap", reply.session))):
        write.save(_after(gap, [reply.link.follows]))


def _after(gap: Gap, ids: Iterable[str]) -> Gap:
    return replace(gap, follows=tuple(dict.fromkeys([*gap.follows, *ids]))[-_MOST_PLACES:])


def is_open(access: Access, replica: Replica, session: str | None) -> bool:
    """Whether the next answer in this conversation was made from words that are now erased."""
    gap = gap_of(access, replica, session)
    return bool(gap and gap.open_until and access.now() < gap.open_until)


def close_gap(access: Access, write: Write, session: str | None) -> None:
    """Call it when the user speaks again."""
    if (gap := gap_of(access, write.replica, session)) and gap.open_until:
        write.save(replace(gap, open_until=None))


def late_replies(
    access: Access, replica: Replica, turns: Iterable[Memory], history: History | None
) -> Iterator[Memory]:
    """Yield the new turns in which a model would bring erased words back."""
    questions: dict[str | None, str] = {}
    for turn in turns if replica.items.of(Gap) else ():
        if not turn.is_generated:
            questions[turn.session] = turn.content
        elif gap_of(access, replica, turn.session):
            question = questions.get(turn.session)
            is_late = question is None and is_open(access, replica, turn.session)
            if is_late or (history and _repeats_lost(access, replica, turn, question, history)):
                yield turn


def _repeats_lost(
    access: Access, replica: Replica, turn: Memory, question: str | None, history: History
) -> bool:
    asked = history.last("user")
    is_new_question = question is not None
    if question is None:
        question = spoken_text(history[asked]) if asked >= 0 else ""
    reply = Reply(turn.content, question)
    for at in (at for at, is_in in enumerate(history.are_stored(access, replica)) if not is_in):
        role = history.digests[at].role
        text = spoken_text(history[at])[:_LONGEST_READ] if role in ("user", "assistant") else ""
        if at == asked and not is_new_question and reply.echoes(keys(text)):
            return True
        if role == "user" or len(text) <= _SHORT_REPLY:
            spans = split_sentences(text, 0, len(text))
            sayings = (Saying.of(text[one.start : one.end], role == "user") for one in spans)
            if any(any(reply.giveaways(saying, is_near=True)) for saying in sayings):
                return True
    return False


def gap_of(access: Access, replica: Replica, session: str | None) -> Gap | None:
    gaps = replica.items.of(Gap)
    return gaps.get(access.id_of("gap", session)) if gaps else None
