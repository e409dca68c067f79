"""Following a conversation's turns: what to store, and what to show the model."""

import threading
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from vividmemory import VividMemory
from vividmemory.adapting import Bridge, Placement, Request
from vividmemory_llamaindex.instrumentation import is_inside_tool, traced
from vividmemory_llamaindex.lines import (
    NO_ANSWER,
    Line,
    as_spoken,
    is_answer,
    is_question,
    pending_position,
    text_of,
)
from vividmemory_llamaindex.prompt import fitting
from vividmemory_llamaindex.transcript import Transcript

_FORGET_RESULT = '{"forgotten":'
_NOT_KEPT = "[This answer is not kept, as it may repeat what was forgotten.]"
_REWRITTEN = "request_was_rewritten"
_CONTEXT_TOKENS = 500  # of the transcript before new lines, by which the engine finds their place
_CONTEXT_LINES = 40


@dataclass(frozen=True, slots=True)
class View:
    """What the model is to see: the lines, and what the request changes in them."""

    lines: list[Line]
    request: Request | None
    holds_question: bool


class Conversation:
    """LlamaIndex's messages have no ids, so each gets a random one as its idempotency key.

    A key made from the position would come round again once the transcript had been shortened.
    """

    def __init__(
        self, memory: VividMemory, session: str, bridge: Bridge, subagent: bool | None
    ) -> None:
        self._memory, self._session = memory, session
        self._own_bridge, self._subagent = bridge, subagent
        self._transcript = Transcript(memory, session, bridge)
        self._lock = threading.RLock()  # a streamed answer is put from another thread
        self._question: Line | None = None
        """The open turn's question, as it was given: unmasked, and safe from a failed write."""
        self._shown: View | None = None
        """The open turn's latest view."""

    def lines(self) -> list[Line]:
        with self._lock:
            return self._transcript.read()

    def view(self, asked: str | None, budget: int, placement: Placement) -> View:
        """Return what the model is to see. `asked` is a question that may not have been put yet."""
        with self._lock:
            lines = self._with_open_question(self._transcript.read(budget), asked)
            pending = pending_position(lines, asked)
            count_tokens = self._memory.config.count_tokens
            if pending is None and asked is None:
                return View(fitting(lines, None, budget, count_tokens), None, False)
            if pending is None:
                upcoming = {"role": "user", "content": asked}
                kept = fitting([*lines, upcoming], len(lines), budget, count_tokens)
                self._shown = View(kept[:-1], self._request(kept, "system"), False)
                return self._shown
            # An agent names the question only after its tools have run. It keeps those steps to
            # itself, with their thinking, so nothing before them may change until the turn ends.
            is_later_step = asked is not None and pending == len(lines) - 1
            if not (is_later_step and self._shown and self._shown.holds_question):
                kept = fitting(lines, pending, budget, count_tokens)
                request = self._request(kept, placement, repeat=is_later_step)
                self._shown = View(kept, request, True)
            return self._shown

    def add(self, lines: Sequence[Line], was_rewritten: bool = False) -> None:
        """Add lines. `was_rewritten` says that they answer a request which the agent changed."""
        with self._lock:
            earlier = self._transcript.read(_CONTEXT_TOKENS)[-_CONTEXT_LINES:]
            if self._question and self._repeats_open_question(lines, earlier):
                self._transcript.append([])
                self._store([self._question], earlier[:-1])
                return
            has_forgotten = _has_forgotten(lines)
            keyed = [
                {**line, "id": str(uuid.uuid4())}
                for line in (_spoken(lines) if has_forgotten else lines)
            ]
            if was_rewritten and keyed:
                keyed[-1][_REWRITTEN] = True
            for line in keyed:
                if is_question(line) or is_answer(line):
                    self._question = line if is_question(line) else None
            self._transcript.append(keyed)
            # "I have forgotten that you ..." would store the fact again.
            said = [line for line in keyed if not (has_forgotten and is_answer(line))]
            if keyed and is_answer(keyed[-1]):
                self._end_turn(said, earlier, was_asked=text_of(keyed[-1]) != NO_ANSWER)
            else:
                self._store(said, earlier)
                if self._shown and self._shown.holds_question and any(map(is_question, keyed)):
                    self._shown = None

    def replace(self, lines: Sequence[Line], restarts: bool) -> None:
        """Replace the transcript. Only an unanswered question at its end counts as new."""
        with self._lock:
            end = len(lines) - 1 if lines and is_question(lines[-1]) else len(lines)
            self._restart(lines[:end])
            if restarts:
                self._bridge.store(self._memory, [], history=[], restarts=True)
            if lines[end:]:
                self.add(lines[end:])
            else:  # which abandons what the history has left behind
                self._store([], lines[-_CONTEXT_LINES:])

    def clear(self) -> None:
        with self._lock:
            self._restart([])
        self._bridge.end(self._memory, self._session)

    @property
    def _bridge(self) -> Bridge:
        is_subagent = is_inside_tool() if self._subagent is None else self._subagent
        return self._own_bridge.with_options(sync=False) if is_subagent else self._own_bridge

    def _restart(self, lines: Sequence[Line]) -> None:
        self._question = self._shown = None
        self._transcript.replace(lines)

    def _with_open_question(self, lines: list[Line], asked: str | None) -> list[Line]:
        question = self._question
        if question is None or asked not in (None, text_of(question)):
            return lines
        if all(line.get("id") != question["id"] for line in lines):
            return [*lines, question]
        return [question if line.get("id") == question["id"] else line for line in lines]

    def _repeats_open_question(self, lines: Sequence[Line], earlier: Sequence[Line]) -> bool:
        """Whether this is a retry after the model failed. A question forgotten since is new."""
        if not self._question or len(lines) != 1 or not earlier:
            return False
        key = self._question["id"]
        return {**lines[0], "id": key} == self._question and earlier[-1].get("id") == key

    def _store(self, lines: Sequence[Line], earlier: Sequence[Line]) -> None:
        self._bridge.store(self._memory, as_spoken(lines), history=as_spoken(earlier))

    def _request(
        self, lines: Sequence[Line], placement: Placement, repeat: bool = False
    ) -> Request:
        return self._bridge.request(
            self._memory,
            as_spoken(lines),
            placement=placement,
            frame=_frame(lines),
            store=False,
            repeat=repeat,
            trace=traced,
        )

    def _end_turn(self, lines: Sequence[Line], earlier: Sequence[Line], was_asked: bool) -> None:
        shown, self._shown = self._shown, None
        end = max((at + 1 for at, line in enumerate(lines) if is_question(line)), default=0)
        if end:
            self._store(lines[:end], earlier)
        request = shown.request if shown and was_asked else None
        self._bridge.finish(self._memory, as_spoken([*earlier, *lines]), request)


def _frame(lines: Sequence[Line]) -> object:
    """Return a value that changes whenever an agent has changed a request out of our sight.

    A handoff brings another system prompt, and the next turn may begin with the first one again.
    """
    rewritten = next((line.get("id") for line in reversed(lines) if _REWRITTEN in line), None)
    turn = takewhile(lambda line: not is_question(line), reversed(lines))
    calls = (call for line in turn for call in line.get("tool_calls", ()))
    return rewritten, [one.get("id") for one in calls if _tool_name(one) == "handoff"]


def _tool_name(call: Line) -> object:
    return (call.get("function") or call).get("name")


def _has_forgotten(steps: Sequence[Line]) -> bool:
    return any(_FORGET_RESULT in text_of(step) for step in steps if not is_question(step))


def _spoken(steps: Sequence[Line]) -> Sequence[Line]:
    """An agent puts its steps and its answer after its tools have run, and so after it forgot."""
    return [
        step if is_question(step) else {"role": "assistant", "content": _NOT_KEPT}
        for step in steps
        if is_question(step) or is_answer(step)
    ]
