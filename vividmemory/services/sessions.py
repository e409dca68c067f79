"""`memory.sessions`: each conversation's transcript, kept apart from long-term memory."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from vividmemory.records import Memory, Message, TranscriptLine
from vividmemory.services import checks
from vividmemory.services.scope import Scope
from vividmemory.services.sleep import after_session
from vividmemory.services.sync import message_list, storable
from vividmemory.storage.write import Write
from vividmemory.text.markers import as_data
from vividmemory.text.messages import exchanges, message_text, role_of, spoken_text, trim_history
from vividmemory.text.passages import split_passages

_QUOTABLE_LENGTH = 20  # a shorter text turns up inside other messages by chance
_LABELS = ("id", "name", "tool_call_id")
_TYPE_TAGS = ("role", "type", "block_type")


class Sessions:
    """Messages are JSON dicts with a role, kept as given but for secrets and echoed blocks."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def transcript(self, session: str, *, budget: int | None = None) -> list[dict[str, Any]]:
        """Oldest first. With a budget, the newest messages that fit that many tokens."""
        lines = self._scope.store.transcript(self._scope.owner, self._thread(session))
        messages = [line.message for line in lines]
        if budget is None:
            return messages
        budget = checks.whole_number(budget, "budget", 0)
        return trim_history(messages, budget, self._scope.count_tokens)

    def append(self, session: str, messages: Iterable[Message]) -> None:
        lines = self._lines(session, messages)
        with self._scope.writing() as write:
            for line in lines:
                write.add_line(line)

    def replace(self, session: str, messages: Iterable[Message]) -> None:
        """Make these the whole transcript. Long-term memory is untouched."""
        lines = self._lines(session, messages)
        with self._scope.writing() as write:
            stored = write.transcript(self._thread(session))
            # Callers resend a growing history each turn: write only what differs.
            kept = 0
            for old, new in zip(stored.values(), lines, strict=False):
                if old != new:
                    break
                kept += 1
            for id in list(stored)[kept:]:
                write.remove(id)
            for line in lines[kept:]:
                write.add_line(line)

    def clear(self, session: str) -> None:
        self.replace(session, [])

    def end(self, session: str) -> None:
        """A conversation is over: if it stored anything, sleep starts in the background."""
        after_session(self._scope, checks.name(session, "session"))

    def _thread(self, session: str) -> str:
        return json.dumps([self._scope.workspace, checks.name(session, "session")])

    def _lines(self, session: str, messages: Iterable[Message]) -> list[TranscriptLine]:
        thread, lines = self._thread(session), []
        for message in message_list(messages):
            role_of(message)  # these two refuse what could not be read back
            message_text(message.get("content"))
            lines.append(TranscriptLine(thread, checks.json_data(message, "A message", storable)))
        return lines


def forget_in_transcripts(write: Write, memory: Memory) -> None:
    """Remove the messages that hold or quote a memory's words, with their tool traffic."""
    wordings = {text.strip() for text in (memory.content, *(r.content for r in memory.history))}
    quotes = {quote for text in wordings for quote in _quotes(text)}

    def holds_it(line: TranscriptLine) -> bool:
        message, (workspace, session) = line.message, json.loads(line.session)
        # A "yes" in another conversation is another yes.
        is_its_own = memory.workspace in (None, workspace) and memory.session in (None, session)
        whole = wordings if is_its_own else set(filter(_is_quotable, wordings))
        said = {key: value for key, value in message.items() if key not in _LABELS}
        return any(
            text.strip() in whole or any(quote in text for quote in quotes)
            for text in (*_strings(said), spoken_text(message))
        )

    for transcript in write.transcripts():
        ids, lines = list(transcript), list(transcript.values())
        for exchange in exchanges([line.message for line in lines]):
            if any(map(holds_it, lines[exchange])):
                for id in ids[exchange]:
                    write.remove(id)


def _quotes(text: str) -> Iterator[str]:
    """The forms in which a text turns up inside a message: blocks and tools also show parts."""
    passages = [passage for passage in split_passages(text) if _is_quotable(passage)]
    for form in {text, as_data(text), *map(as_data, passages)}:
        yield form if _is_quotable(form) else f": {form}\n"  # a whole line of a block
        # Tool arguments and results are JSON inside a string.
        yield from (json.dumps(form, ensure_ascii=flag) for flag in (True, False))


def _is_quotable(text: str) -> bool:
    return len(text.encode()) >= _QUOTABLE_LENGTH


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for key, item in value.items():
            if key not in _TYPE_TAGS:
                yield from _strings(item)
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
