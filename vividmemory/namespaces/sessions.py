"""`memory.sessions`: their start and end, and transcripts kept apart from long-term memory."""

import builtins
import json
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.access.turns import message_list, sanitise
from vividmemory.context import build
from vividmemory.context.build import BlockBuilder
from vividmemory.errors import InvalidInputError
from vividmemory.namespaces.lessons import WEIGHTY, lesson_of, save_lesson
from vividmemory.read.items import standing_pins
from vividmemory.read.search import Search
from vividmemory.records import Memory, Message, Mode, Refusal, SessionEnd, SessionStart
from vividmemory.records.memory import GLOBAL, TranscriptLine
from vividmemory.records.organisation import SessionCounter
from vividmemory.records.work import Lesson
from vividmemory.sleep.run import after_session
from vividmemory.storage.changes import new_id
from vividmemory.storage.replica.replica import Replica
from vividmemory.text.duplicates import Assertion
from vividmemory.text.escaping import without_blocks
from vividmemory.text.messages import (
    has_tool_results,
    map_dialogue,
    message_text,
    message_tokens,
    role_of,
    tool_calls,
    trim_history,
)
from vividmemory.text.terms import terms
from vividmemory.write.analyse import analyse_then_write
from vividmemory.write.encode import Encoding
from vividmemory.write.gaps import close_gap, is_open
from vividmemory.write.quotes import served
from vividmemory.write.rewording import wording_of
from vividmemory.write.writer import draft

_MIN_RECENT_MESSAGES = 12
_MAX_FACTS = 1_000  # facts, and as many lessons: each is compared with all the others


class Sessions:
    """Starts and ends sessions, and keeps their transcripts.

    Messages are JSON dicts with a role, kept as given but for echoed blocks and for secrets in
    the dialogue. Tool calls and results are not masked.
    """

    def __init__(self, access: Access) -> None:
        self._access = access

    def transcript(
        self, session: str, *, budget: int | None = None
    ) -> builtins.list[dict[str, Any]]:
        """Return a session's messages, oldest first. With `budget`, only the newest that fit.

        What is sealed, expired or withheld is left out.
        """
        if budget is None:
            return served(self._access, [*self._stored(session).values()])
        budget = validate.whole_number(budget, "budget", 0)
        return trim_history(self._last_turns(session, budget)[0], budget, self._access.count_tokens)

    def recent(self, session: str, tokens: int) -> builtins.list[dict[str, Any]]:
        """Return the opening system messages, and whole turns from the end that exceed `tokens`.

        Its cost follows `tokens`, and not the length of the transcript.
        """
        messages, is_whole = self._last_turns(session, validate.whole_number(tokens, "tokens", 0))
        if is_whole:
            return messages
        with self._access.store.journal.reading(self._access.owner) as user_rows:
            first = user_rows.lines(transcript_key(self._access, session))
            opening = [*takewhile(lambda line: role_of(line.message) == "system", first)]
        return [*served(self._access, opening), *messages]

    def append(self, session: str, messages: Iterable[Message]) -> None:
        """Add messages to a session's transcript. Long-term memory is untouched."""
        lines = self._lines(session, messages)
        with self._access.writing() as write:
            is_late = is_open(self._access, write.replica, session)
            for line in lines:
                role, is_result = role_of(line.message), has_tool_results(line.message)
                if role == "user" and not is_result:
                    is_late = False
                    close_gap(self._access, write, session)
                if not (is_late and role == "assistant" and not tool_calls(line.message)):
                    write.add_line(line)

    def replace(self, session: str, messages: Iterable[Message]) -> None:
        """Make these the whole transcript. Long-term memory is untouched."""
        messages = message_list(messages, as_given=True)
        key = transcript_key(self._access, session)
        while True:
            # Callers resend a growing history each turn: check and write only what differs.
            stored, kept = self._stored(session), 0
            for old, new in zip(stored.values(), messages, strict=False):
                if old.message != new and [old] != self._lines(session, [new]):
                    break
                kept += 1
            lines = self._lines(session, messages[kept:])
            with self._access.writing() as write:
                if write.line_ids(key) != list(stored):
                    continue
                for id in list(stored)[kept:]:
                    if messages:  # a history may be trimmed on every turn
                        write.delete(id)
                    else:
                        write.erase(id)
                for line in lines:
                    write.add_line(line)
                return

    def clear(self, session: str) -> None:
        """Empty a session's transcript. Long-term memory is untouched."""
        self.replace(session, [])

    def start(
        self,
        session: str | None = None,
        *,
        query: str = "",
        budget: int | None = None,
        mode: Mode | None = None,
    ) -> SessionStart:
        """Count a new session, name it if need be, and get what it should know from the start."""
        access, name = self._access, validate.optional_name(session, "session")
        text = sanitise(validate.text(query, "The query"), self._access.mask)
        return start(
            access, name, text, build.budget_of(access, budget), build.mode_of(access, mode)
        )

    def list(self) -> builtins.list[str]:
        """Return the sessions with memories that this view reads, or would read in that session."""
        with self._access.reading() as replica:
            memories = sorted(replica.memories.values(), key=lambda memory: memory.at)
        names = (self._name_of(memory) for memory in memories)
        return [name for name in dict.fromkeys(names) if name is not None]

    def count(self) -> int:
        """Return how many sessions this user has started."""
        with self._access.reading() as replica:
            return sum(counter.count for counter in replica.items.of(SessionCounter).values())

    def end(
        self,
        session: str,
        *,
        facts: Iterable[str] = (),
        lessons: Iterable[tuple[str, str, str]] = (),
    ) -> SessionEnd:
        """Keep what the session learned. If it stored anything, sleep starts in the background."""
        name = validate.name(session, "session")
        ended = end(self._access.in_session(name), facts, lessons)
        after_session(self._access, name)
        return ended

    def _stored(self, session: str) -> dict[str, TranscriptLine]:
        with self._access.store.journal.reading(self._access.owner) as user_rows:
            return user_rows.transcript(transcript_key(self._access, session))

    def _last_turns(self, session: str, tokens: int) -> tuple[builtins.list[dict[str, Any]], bool]:
        """Return the last turns that exceed `tokens`, and whether they are the whole transcript."""
        count_tokens, wanted = self._access.count_tokens, tokens
        while True:
            lines, is_whole = self._last_lines(session, wanted)
            messages = served(self._access, lines)
            if is_whole or len(messages) == len(lines):
                return messages, is_whole
            if sum(message_tokens(message, count_tokens) for message in messages) > tokens:
                return messages, False
            wanted = 2 * sum(message_tokens(line.message, count_tokens) for line in lines)

    def _last_lines(self, session: str, tokens: int) -> tuple[builtins.list[TranscriptLine], bool]:
        lines, count_tokens = [], self._access.count_tokens
        with self._access.store.journal.reading(self._access.owner) as user_rows:
            for line in user_rows.lines(transcript_key(self._access, session), newest_first=True):
                lines.append(line)
                tokens -= message_tokens(message := line.message, count_tokens)
                is_enough = tokens < 0 and len(lines) >= _MIN_RECENT_MESSAGES
                if is_enough and role_of(message) == "user" and not has_tool_results(message):
                    return lines[::-1], False
        return lines[::-1], True

    def _name_of(self, memory: Memory) -> str | None:
        level, _, name = memory.scope.partition(":")
        if level == "session":
            return name if self._access.in_session(name).sees(memory) else None
        return memory.session if self._access.sees(memory) else None

    def _lines(self, session: str, messages: Iterable[Message]) -> builtins.list[TranscriptLine]:
        key, lines = transcript_key(self._access, session), []
        access = self._access.in_session(validate.name(session, "session"))
        for message in message_list(messages, as_given=True):
            role_of(message)  # these two refuse what could not be read back
            message_text(message.get("content"))
            copy = validate.json_data(message, "A message", without_blocks)
            if role_of(copy) != "tool":
                access.note_secrets(message_text(copy.get("content")))
                copy = map_dialogue(copy, access.mask)
            lines.append(TranscriptLine(key, copy))
        return lines


def transcript_key(access: Access, session: str) -> str:
    name = validate.name(session, "session")
    # An incognito view cannot write, so no transcript has the name that it reads under.
    return json.dumps([] if access.incognito else [access.workspace, name])


def start(access: Access, session: str | None, query: str, budget: int, mode: Mode) -> SessionStart:
    id = access.id_of("sessions")
    with access.writing() as write:
        number = 1 + (counter.count if (counter := write.item(SessionCounter, id)) else 0)
        write.save(SessionCounter(id=id, count=number))
    session = session or access.session or f"session-{number}-{new_id()[:6]}"
    access = access.in_session(session)
    with access.reading() as replica:
        pins = tuple(standing_pins(access, replica))
    config = access.config
    search = Search(access, query, access.select({}), config.block.limit, config.recall.preset, [])
    block = BlockBuilder(search, mode, is_opening=True).block(budget)
    return SessionStart(number, session, pins, block)


def end(access: Access, facts: Iterable[str], lessons: Iterable[Sequence[str]]) -> SessionEnd:
    """Store facts and lessons in one transaction, and return any that are refused, with reasons."""
    drafts, lesson_by_id = _drafts(access, facts, lessons)
    longest = access.config.sessions.max_length
    why = f"It is over {longest} characters. Say it more briefly, or split it."
    refused = [Refusal(memory.content, why) for memory in drafts if len(memory.content) > longest]
    if not (drafts := [memory for memory in drafts if len(memory.content) <= longest]):
        return SessionEnd(refused=tuple(refused))
    kept: list[Memory] = []
    learned = []
    with analyse_then_write(access, drafts) as (write, analysed):
        encoding = Encoding(access, write)
        for candidate in analysed:
            if known := _repeated(access, write.replica, candidate.memory, kept):
                refused.append(
                    Refusal(candidate.memory.content, f"It repeats the memory {known.id}.")
                )
                continue
            kept.append(memory := encoding.add(candidate))
            if lesson := lesson_by_id.get(memory.id):
                learned.append(save_lesson(access, write, lesson, memory, None))
    return SessionEnd(tuple(m for m in kept if m.kind == "note"), tuple(learned), tuple(refused))


def _drafts(
    access: Access, facts: Iterable[str], lessons: Iterable[Sequence[str]]
) -> tuple[list[Memory], dict[str, Lesson]]:
    """Return draft memories for the facts and lessons, and each lesson by its memory's id."""
    if not (isinstance(facts, Iterable) and isinstance(lessons, Iterable)):
        raise InvalidInputError("facts and lessons must each be a list.")
    texts = [facts] if isinstance(facts, str) else validate.batch(facts, "facts", _MAX_FACTS)
    lessons = validate.batch(lessons, "lessons", _MAX_FACTS)
    drafts, lesson_by_id = [draft(access, text, {"source": "session end"}) for text in texts], {}
    for parts in lessons:
        if isinstance(parts, str) or not isinstance(parts, Sequence) or len(parts) != 3:
            raise InvalidInputError("Each lesson is three texts: (topic, trigger, strategy).")
        lesson = lesson_of(access, *parts)
        drafts.append(draft(access, wording_of(lesson), WEIGHTY, "lesson"))
        lesson_by_id[drafts[-1].id] = lesson
    return drafts, lesson_by_id


def _repeated(access: Access, replica: Replica, new: Memory, batch: list[Memory]) -> Memory | None:
    """Return the memory that `new` repeats, if any. A changed name or number is no repeat."""
    said = Assertion.of(new.content, None)
    near = (replica.memories[id] for id in replica.sharing_rare_terms(set(terms(new.content))))
    least = access.config.sessions.repeat_overlap
    for other in (*batch, *filter(access.sees, near)):
        # Only what lasts as long, and can be told as freely, makes the new one needless.
        stands = (
            not other.is_generated and other.is_derivable and other.scope in (GLOBAL, new.scope)
        )
        if stands and said.repeats(Assertion.of(other.content, None), least):
            return other
    return None
