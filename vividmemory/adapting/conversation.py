"""Building each request of a conversation on the one before it, so that requests only grow.

A history is recognised by its messages alone: it continues the recorded request that it shares
most with, and takes over that request's blocks. If what went before is no longer what the model
got, all earlier thinking is left out, since Claude binds a thinking block to everything before it.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from vividmemory.access.access import Access
from vividmemory.access.history import History, digest_of
from vividmemory.adapting.left_out import left_out
from vividmemory.adapting.request import Request
from vividmemory.read.sent_rows import encrypt_row, readable_rows
from vividmemory.records import BlockLine, ContextBlock
from vividmemory.records.conversations import Asked, Conversation, SentBlock, SentRequest
from vividmemory.storage.changes import new_id
from vividmemory.storage.replica.replica import Replica
from vividmemory.text.escaping import framed

_KEPT_CONVERSATIONS = 100  # of one user
_KEPT_REQUESTS = 16  # of one conversation
_SEARCHED_MESSAGES = 200  # at the end of a trimmed history


class _Base(NamedTuple):
    """A recorded request, as found in a history. The best match compares greatest."""

    end: int
    """The position after its last message."""
    is_exact: bool
    has_its_replies: bool
    is_in_this_session: bool
    number: int
    request: SentRequest
    conversation: Conversation


class _Placed(NamedTuple):
    at: int
    key: str
    block: SentBlock
    lines: list[BlockLine]


class NextRequest:
    """A request that is being built. It starts with the earlier blocks that still belong in it."""

    def __init__(self, access: Access, history: History, frame: object, in_system: bool) -> None:
        self._access, self._history, self._in_system = access, history, in_system
        self._frame = digest_of(frame)
        self._base: _Base | None = None
        self._is_ambiguous = self._has_lost_blocks = False
        self._placed: list[_Placed] = []
        self._block = ContextBlock()
        self._recalled: tuple[str, ...] = ()
        self._left_out = frozenset[int]()

    def continue_earlier(self, may_repeat: bool) -> None:
        """Take over an earlier request's blocks. It may be one for this very history."""
        workspace, session = self._access.workspace, self._access.session
        self._left_out = left_out(self._access, self._history)
        with self._access.reading() as replica:
            own = [c for c in replica.items.of(Conversation).values() if c.workspace == workspace]
        bases = sorted(_bases(own, self._history, may_repeat, session), key=lambda base: base[:5])
        if not bases:
            return
        base = bases[-1]
        shift, digests = base.end - base.request.length, self._history.digests
        blocks = base.conversation.blocks
        # Trimming moves a message up with the history's end, unless it is in a kept opening.
        places = {
            key: place
            for at, key in base.request.blocks
            for place in (at, at + shift)
            if 0 <= place < base.end and digests[place].words == blocks[key].message
        }
        kept = [(at, key) for key, at in places.items()]
        lines = readable_rows(self._access, {key: blocks[key] for _, key in kept})
        self._placed = [
            _Placed(at, key, blocks[key], lines[key])
            for at, key in kept
            if key in lines and at not in self._left_out
        ]
        self._base = base
        self._has_lost_blocks = len(kept) < len(base.request.blocks)
        # Two chats that began alike, with different blocks: the thinking may be either's.
        self._is_ambiguous = base.end < len(self._history) and any(
            other[:4] == base[:4] and other.request.sent != base.request.sent for other in bases
        )
        if base.end > self._history.last("user"):
            self._recalled = base.request.recalled

    @property
    def is_repeat(self) -> bool:
        is_same = self._base is not None and self._base.end == len(self._history)
        return is_same and not self._has_lost_blocks

    @property
    def has_recalled(self) -> bool:
        """Whether an earlier step of this turn recalled for the question, and trimming kept it."""
        question = self._history.last("user")
        is_same_turn = self._base is not None and self._base.end > question >= 0
        return is_same_turn and not self._has_lost_blocks

    @property
    def shown(self) -> list[BlockLine]:
        return [line for placed in self._placed for line in placed.lines]

    def make_room(self, tokens: int, bound: int) -> bool:
        """Drop the oldest blocks if `tokens` more would pass the bound. Returns whether it did.

        Half of the room is freed at once, since each change to the past costs the prompt cache.
        """
        if not self._placed or self._tokens + tokens <= bound:
            return False
        while self._placed and self._tokens > min(bound // 2, bound - tokens):
            del self._placed[0]
        return True

    def add(self, block: ContextBlock) -> None:
        """Put a new block before the question or, in mid-turn, after what was already sent."""
        ids = (memory.id for memory in (*block.memories, *block.still_shown))
        self._recalled = tuple(dict.fromkeys([*self._recalled, *ids]))
        history, question = self._history, self._history.last("user")
        is_mid_turn = self.has_recalled or question < 0
        at = history.last("user", "tool") if is_mid_turn else question
        at = history.last("system") if at < 0 else at  # a summary is all that is left
        if block and at >= 0:
            rows = tuple(map(encrypt_row, block.lines))
            sent = SentBlock(
                rows, block.tokens, history.digests[at].words, is_mid_turn, self._asked
            )
            self._placed.append(_Placed(at, new_id(), sent, list(block.lines)))
            self._block = block

    def record(self) -> str | None:
        """Store the request for the next one to build on, and return its id."""
        history, base = self._history, self._base
        sent, thinking_from = self._sent(len(history)), self._thinking_from()
        if base and self.is_repeat and base.request.sent == sent:
            return base.request.id
        with self._access.writing() as write:
            stored = write.replica.items.of(Conversation)
            request = SentRequest(
                id=new_id(),
                number=1 + max((one.requests[-1].number for one in stored.values()), default=0),
                length=len(history),
                history=history.digest(0, len(history)),
                last_two=tuple(digest.words for digest in history.digests[-2:]),
                sent=sent,
                blocks=tuple((placed.at, placed.key) for placed in self._placed),
                thinking_from=thinking_from,
                recalled=self._recalled,
                asked=self._asked,
            )
            old = stored.get(base.conversation.id) if base else None
            if old is None or not self._is_here(old):
                old = self._new_conversation(write.replica)
            requests = (*old.requests[1 - _KEPT_REQUESTS :], request)
            known = old.blocks | {placed.key: placed.block for placed in self._placed}
            blocks = {key: known[key] for one in requests for _, key in one.blocks}
            write.save(replace(old, requests=requests, blocks=blocks))
        return request.id

    def finished(self, id: str | None) -> Request:
        """Return what to send."""
        system, blocks = self._texts(len(self._history))
        digests = self._history.digests[: self._thinking_from()]
        stale = tuple(at for at, digest in enumerate(digests) if digest.has_thinking)
        absent = tuple(sorted(self._left_out))
        return Request(self._history, id, self._block, system, blocks, stale, absent)

    @cached_property
    def _asked(self) -> Asked | None:
        """A later step of a turn keeps the time of its first."""
        if (question := self._history.last("user")) < 0:
            return None
        *earlier, digest = self._history.digests[: question + 1]
        known = self._base.request.asked if self._base and self._base.end > question else None
        if known and known.words == digest.words:
            return known
        return Asked(digest.words, self._access.now(), earlier.count(digest))

    @property
    def _tokens(self) -> int:
        return sum(placed.block.tokens for placed in self._placed)

    def _is_here(self, conversation: Conversation) -> bool:
        access = self._access
        return (conversation.session, conversation.workspace) == (access.session, access.workspace)

    def _new_conversation(self, replica: Replica) -> Conversation:
        """The least recently used one gives up its id, since a removed record would leave a row."""
        stored = replica.items.of(Conversation)
        id = f"conversation {len(stored)}"
        if len(stored) >= _KEPT_CONVERSATIONS:
            id = min(stored.values(), key=lambda one: one.requests[-1].number).id
        session, workspace = self._access.session, self._access.workspace
        return Conversation(id=id, session=session, workspace=workspace, requests=(), blocks={})

    def _texts(self, end: int) -> tuple[str, dict[int, str]]:
        """The blocks of the system prompt, and those of the messages before `end`."""
        system, blocks = [], dict[int, str]()
        for placed in self._placed:
            text = framed(line.text for line in placed.lines)
            if self._in_system and not placed.block.is_mid_turn:
                system.append(text)
            elif placed.at < end:
                blocks[placed.at] = "\n\n".join(filter(None, [blocks.get(placed.at), text]))
        return "\n\n".join(system), blocks

    def _sent(self, end: int) -> int:
        absent = sorted(at for at in self._left_out if at < end)
        return digest_of(self._frame, self._history.digest(0, end), *self._texts(end), *absent)

    def _thinking_from(self) -> int:
        """The position from which thinking is still bound to what goes before it."""
        history, base = self._history, self._base
        if self._access.incognito:  # nothing is recorded, so only this turn's is sure to be valid
            return max(history.last("user"), 0)
        if base is None or self._is_ambiguous or self._sent(base.end) != base.request.sent:
            return len(history)
        if any(at >= base.end for at in self._left_out):
            return len(history)
        replies = base.request.replies
        known = base.end + (replies[0] if replies and base.has_its_replies else 1)
        was_masked = replies and replies[0] and not base.has_its_replies
        if was_masked or any(digest.has_thinking for digest in history.digests[known:]):
            return len(history)
        return base.request.thinking_from


def _bases(
    conversations: list[Conversation], history: History, may_repeat: bool, session: str | None
) -> Iterator[_Base]:
    digests, most = history.digests, len(history) - (not may_repeat)
    ends = {digests[at].words: at + 1 for at in range(max(0, most - _SEARCHED_MESSAGES), most)}
    for conversation in conversations:
        for request in conversation.requests:
            end, words = request.length, request.last_two
            is_exact = (
                end <= most
                and digests[end - 1].words == words[-1]
                and history.digest(0, end) == request.history
            )
            if not (end := end if is_exact else ends.get(words[-1], 0)):
                continue
            count, digest = request.replies or (0, 0)
            has_replies = (
                0 < count <= len(history) - end and history.digest(end, end + count) == digest
            )
            if is_exact or has_replies or end <= 2 or digests[end - 2].words == words[0]:
                is_here = conversation.session == session
                yield _Base(
                    end, is_exact, has_replies, is_here, request.number, request, conversation
                )


def find_request(replica: Replica, id: str) -> tuple[Conversation, SentRequest] | None:
    conversations = replica.items.of(Conversation).values()
    return next(((c, one) for c in conversations for one in c.requests if one.id == id), None)


def rows_sent(access: Access, id: str) -> list[BlockLine]:
    """Return the rows of all the blocks of a recorded request."""
    with access.reading() as replica:
        found = find_request(replica, id)
    blocks = {key: found[0].blocks[key] for _, key in found[1].blocks} if found else {}
    return [line for lines in readable_rows(access, blocks).values() for line in lines]


def record_replies(access: Access, id: str, history: History) -> tuple[str, ...]:
    """Note what a request was answered with. Returns what its turn recalled, the first time."""
    with access.writing() as write:
        found = find_request(write.replica, id)
        if found is None or found[1].replies is not None:
            return ()
        conversation, request = found
        ends = (
            at + 1 for at, one in enumerate(history.digests) if one.words == request.last_two[-1]
        )
        start = max(ends, default=len(history))
        answered = replace(
            request, replies=(len(history) - start, history.digest(start, len(history)))
        )
        requests = tuple(answered if one is request else one for one in conversation.requests)
        write.save(replace(conversation, requests=requests))
    return request.recalled
