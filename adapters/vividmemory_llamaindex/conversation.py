"""Following a conversation's turns: what to store, and when to recall and reinforce."""

import threading
import uuid
from collections.abc import Sequence
from dataclasses import dataclass

from vividmemory import VividMemory
from vividmemory.adapting import Bridge
from vividmemory_llamaindex.lines import (
    NO_ANSWER,
    Line,
    is_answer,
    is_question,
    pending_position,
    present_speaker,
    query_and_history,
    speech,
    text_of,
)
from vividmemory_llamaindex.prompt import fitting
from vividmemory_llamaindex.transcript import Transcript

_FORGET_RESULT = '{"forgotten":'


@dataclass(frozen=True, slots=True)
class View:
    """What the model is to see."""

    lines: list[Line]
    block: str
    holds_question: bool


class Conversation:
    """LlamaIndex's messages have no ids, so each gets a random one as its idempotency key.

    A key made from the position would come round again once the transcript had been shortened.
    """

    def __init__(self, memory: VividMemory, session: str, bridge: Bridge) -> None:
        self._memory = memory
        self._session = session
        self._bridge = bridge
        self._transcript = Transcript(memory, session, bridge)
        self._lock = threading.RLock()  # a streamed answer is put from another thread
        self._question: Line | None = None
        """The open turn's question, as it was given: unmasked, and safe from a failed write."""
        self._interrupted: Line | None = None
        """An unanswered question that `replace` removed, and that a retry will put again."""
        self._recalled: list[str] = []

    def lines(self) -> list[Line]:
        with self._lock:
            return self._transcript.read()

    def view(self, asked: str | None, budget: int) -> View:
        """`asked` is the current question, from a caller that may not have put it yet."""
        with self._lock:
            lines = self._with_open_question(self._transcript.read(), asked)
            pending = pending_position(lines, asked)
            count_tokens = self._memory.config.count_tokens
            if pending is not None:
                kept = fitting(lines, pending, budget, count_tokens)
                return View(kept, self._recall(kept), True)
            if asked is not None:
                upcoming = {"role": "user", "content": asked}
                kept = fitting([*lines, upcoming], len(lines), budget, count_tokens)
                return View(kept[:-1], self._recall(kept), False)
            return View(fitting(lines, None, budget, count_tokens), "", False)

    def add(self, lines: Sequence[Line]) -> None:
        with self._lock:
            if self._question and self._repeats_open_question(lines):
                self._write([], remembered=[self._question])
                return
            has_forgotten = _has_forgotten(lines)
            keyed = [self._keyed(line) for line in (_spoken(lines) if has_forgotten else lines)]
            for line in keyed:
                if is_question(line) or is_answer(line):
                    self._question = line if is_question(line) else None
            # "I have forgotten that you ..." would store the fact again.
            remembered = [line for line in keyed if not (has_forgotten and is_answer(line))]
            self._write(keyed, remembered)
            if answers := [line for line in keyed if is_answer(line)]:
                self._end_turn(answers[-1])

    def replace(self, lines: Sequence[Line]) -> None:
        """Of a resent history, only an unanswered question at its end is news."""
        with self._lock:
            end = len(lines) - 1 if lines and is_question(lines[-1]) else len(lines)
            stored = self._transcript.read()
            is_retry = len(stored) == end + 1 and is_question(stored[end])
            self._restart(lines[:end], interrupted=stored[end] if is_retry else None)
            if lines[end:]:
                self.add(lines[end:])

    def clear(self) -> None:
        with self._lock:
            self._restart([], interrupted=None)
        self._bridge.end(self._memory, self._session)

    def _restart(self, lines: Sequence[Line], interrupted: Line | None) -> None:
        self._question, self._interrupted, self._recalled = None, interrupted, []
        self._transcript.replace(lines)

    def _with_open_question(self, lines: list[Line], asked: str | None) -> list[Line]:
        question = self._question
        if question is None or asked not in (None, text_of(question)):
            return lines
        if all(line.get("id") != question["id"] for line in lines):
            return [*lines, question]
        return [question if line.get("id") == question["id"] else line for line in lines]

    def _repeats_open_question(self, lines: Sequence[Line]) -> bool:
        """A retry after the model failed. A question that was forgotten since is a new one."""
        if not self._question or len(lines) != 1:
            return False
        key = self._question["id"]
        return {**lines[0], "id": key} == self._question and any(
            line.get("id") == key for line in self._transcript.read()[-1:]
        )

    def _keyed(self, line: Line) -> Line:
        earlier, self._interrupted = self._interrupted or {}, None
        is_retry = {**line, "id": earlier.get("id")} == earlier
        return earlier if is_retry else {**line, "id": str(uuid.uuid4())}

    def _write(self, lines: Sequence[Line], remembered: Sequence[Line]) -> None:
        self._transcript.append(lines)
        if said := speech(remembered):
            self._bridge.store(self._memory, said, session=self._session)

    def _recall(self, visible: Sequence[Line]) -> str:
        query, history = query_and_history(visible)
        block = self._bridge.prefetch(
            self._memory, query, history=history, person=present_speaker(visible)
        )
        self._recalled = [memory.id for memory in block.memories]
        return block.text

    def _end_turn(self, answer: Line) -> None:
        recalled, self._recalled = self._recalled, []
        if text_of(answer) != NO_ANSWER:
            self._bridge.reinforce(self._memory, recalled)


def _has_forgotten(steps: Sequence[Line]) -> bool:
    return any(_FORGET_RESULT in text_of(step) for step in steps if not is_question(step))


def _spoken(steps: Sequence[Line]) -> Sequence[Line]:
    """An agent puts its steps after its tools have run, so they can quote what it just forgot."""
    return [
        {"role": "assistant", "content": step["said"]} if step.get("said") else step
        for step in steps
        if is_question(step) or is_answer(step)
    ]
