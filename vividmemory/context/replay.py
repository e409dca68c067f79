"""A stored conversation, turn by turn, with the block that each turn got and the reasons."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import cache

import numpy as np

from vividmemory.access.access import Access
from vividmemory.access.history import History
from vividmemory.access.turns import words_digest
from vividmemory.context.build import BlockRequest, context
from vividmemory.context.trace import Trace
from vividmemory.read.past import Past
from vividmemory.read.sent_rows import readable_rows
from vividmemory.records import BlockLine, Explanation, Memory
from vividmemory.records.conversations import Asked, Conversation, SentBlock
from vividmemory.records.reports import ConversationReport, Replay, ReplayedTurn, Sent
from vividmemory.text.escaping import framed

_SITTING = timedelta(hours=12)  # without a session, the history of a turn goes no further back


def conversations(access: Access) -> list[ConversationReport]:
    """Return the sessions in which the user said something, the latest first."""
    with access.reading() as replica:
        rows = access.select({"kind": "turn", "role": "user"}).rows(replica)
        codes = replica.passages.session.column.values[rows]
        order = codes.argsort(kind="stable")
        groups = np.split(rows[order], np.flatnonzero(np.diff(codes[order])) + 1)
        ends = [(replica.memory_at(g[0]), replica.memory_at(g[-1])) for g in groups if len(g)]
    found = (ConversationReport(first.session, first, last.at) for first, last in ends)
    return sorted(found, key=lambda one: one.last_at, reverse=True)


def replay(access: Access, session: str | None, limit: int, offset: int) -> Replay:
    with access.reading() as replica:
        said = access.select({"kind": "turn", "session": session, "include_sealed": True})
        turns = [m for m in said.memories(replica) if m.session == session and not m.abandoned]
        records = [
            one
            for one in access.items(replica, Conversation)
            if one.session == session and one.workspace in (None, access.workspace)
        ]
    now = access.now()
    readable = {turn.id for turn in turns if turn.may_stay_in_history(now)}
    # Where only a part is withheld, the other words stand in for the turn.
    rests = {turn.rest_of for turn in turns if turn.id in readable}
    turns = [turn for turn in turns if turn.id in readable or turn.id not in rests]
    starts = [place for place, turn in enumerate(turns) if turn.role == "user"]
    page = list(zip(starts, [*starts[1:], len(turns)], strict=False))[offset : offset + limit]
    if not page:
        return Replay((), len(starts))

    with access.reading() as replica:
        originals = [replica.memories.get(turns[at].rest_of or "", turns[at]) for at in starts]
    blocks = dict(zip(starts, _blocks_sent(records, originals), strict=True))
    sent = {
        at: _opened(access, own)
        for at, own in blocks.items()
        if own is not None and at <= page[-1][0]
    }
    past, replayed = Past(access, turns[page[-1][0]].at), []
    for start, end in page:
        turn, explanation = turns[start], None
        if turn.id in readable:
            earlier = [at for at in range(start) if session or turn.at - turns[at].at <= _SITTING]
            history = [turns[at] for at in (*earlier, start) if turns[at].id in readable]
            shown = [line for at in earlier if at in sent for line in sent[at].lines]
            explanation = _worked_out(past.at(turn), history, shown)
        replayed.append(
            ReplayedTurn(
                id=turn.id,
                at=turn.at,
                said=turn if turn.id in readable else None,
                replies=tuple(one for one in turns[start + 1 : end] if one.id in readable),
                sent=sent.get(start),
                explanation=explanation,
            )
        )
    return Replay(tuple(replayed), len(starts))


def _worked_out(then: Access, turns: Sequence[Memory], shown: Sequence[BlockLine]) -> Explanation:
    """Explain the block for the last of the turns."""
    messages = [{"role": one.role, "content": one.content, "name": one.speaker} for one in turns]
    history, trace = History(messages, then.masker), Trace()
    with then.reading() as replica:  # a pin among their sources may have been unpinned since
        history.shown = [
            BlockLine(row.text, tuple(replica.items.get(one.id) or one for one in row.sources))
            for row in shown
        ]
    asked = BlockRequest(turns[-1].content, None, None, None, history, None, None, None, None, {})
    return trace.explanation(context(then, asked, trace))


def _blocks_sent(
    records: Sequence[Conversation], turns: Sequence[Memory]
) -> Iterator[dict[str, SentBlock] | None]:
    """Yield each turn's blocks, or None if no request that tells of it is still stored."""
    by_words = defaultdict(list)
    for place, turn in enumerate(turns):
        digest = turn.link.digest if turn.link else words_digest("user", turn.content)
        by_words[digest].append(place)

    @cache
    def turn_of(asked: Asked | None) -> str | None:
        """The same words may have been said several times, and one such turn erased since."""
        if asked is None:
            return None
        alike = [
            turns[place]
            for place in by_words.get(asked.words, ())
            if place == 0 or turns[place - 1].at <= asked.at
            if place + 1 == len(turns) or asked.at <= turns[place + 1].at
        ]
        nearest = min((abs(turn.at - asked.at) for turn in alike), default=None)
        ids = [turn.id for turn in alike if abs(turn.at - asked.at) == nearest]
        return ids[min(asked.repeats, len(ids) - 1)] if ids else None

    own: dict[str | None, dict[str, SentBlock]] = {}
    carried: dict[str | None, dict[str, SentBlock]] = {}
    requests = ((request, one.blocks) for one in records for request in one.requests)
    # The latest request counts: an earlier one for the same turn was regenerated.
    for request, blocks in sorted(requests, key=lambda pair: pair[0].number):
        held: dict[str | None, dict[str, SentBlock]] = defaultdict(dict)
        for _, key in request.blocks:
            held[turn_of(blocks[key].asked)][key] = blocks[key]
        own[turn_of(request.asked)] = held.get(turn_of(request.asked), {})
        carried |= held
    return (own.get(turn.id, carried.get(turn.id)) for turn in turns)


def _opened(access: Access, blocks: dict[str, SentBlock]) -> Sent:
    opened = readable_rows(access, blocks).values()
    lines = tuple(line for own in opened for line in own)
    stored = sum(bool(row.sources) for block in blocks.values() for row in block.rows)
    text = "\n\n".join(framed(line.text for line in own) for own in opened)
    return Sent(text, lines, stored - sum(bool(line.sources) for line in lines))
