"""Finding a memory's words in transcripts: to erase them, or to serve a transcript without."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cache
from typing import Any, NamedTuple

from vividmemory.access.access import Access
from vividmemory.access.history import ids_in_results
from vividmemory.read.taken import naming_what_is_taken
from vividmemory.records import Memory, Message
from vividmemory.records.forgetting import Withholding
from vividmemory.records.memory import GLOBAL, TranscriptLine
from vividmemory.records.organisation import Move
from vividmemory.storage.replica.replica import Replica
from vividmemory.storage.write import Write
from vividmemory.text.escaping import as_data, masking_with, verbatim
from vividmemory.text.fragments import Fragments
from vividmemory.text.messages import (
    exchanges,
    has_tool_results,
    is_answer,
    role_of,
    spoken_text,
    tool_calls,
)
from vividmemory.text.passages import split_passages
from vividmemory.text.repetition import Reply, Saying, keys
from vividmemory.text.secrets import MASK, mask_secrets, unmasked
from vividmemory.text.sentences import split_clauses, split_message, split_sentences

_QUOTABLE_LENGTH = 20  # a shorter text turns up inside other messages by chance
_MACHINE_MADE = re.compile(r"^\s*[\[{]|</?vividmemory>")  # JSON or a block quotes on purpose
_FEW = 4  # testing every message for so few is quicker than indexing them
_MOST_COMPARED, _LONGEST_COMPARED = 50, 2_000  # memories and characters, for an unstored reply
_MOST_TWINS, _MOST_SEARCHES = 50, 16
_LONGEST_ANSWER = timedelta(hours=1)
_LABELS = ("id", "name", "tool_call_id")
_TYPE_TAGS = ("role", "type", "block_type")


class _Wanted(NamedTuple):
    """All that decides which messages go with a memory."""

    wordings: frozenset[str]
    homes: frozenset[str]
    session: str | None
    is_a_persons: bool
    takes_answers: bool
    """Whatever answers it goes too, and not only what repeats it."""


class Quotations(NamedTuple):
    """The ids of the messages that went with some memories, as of a change."""

    change: int
    line_ids: dict[_Wanted, list[str]]


def find_quotations(access: Access, memories: Sequence[Memory]) -> Quotations:
    """Search the transcripts ahead of a removal, while holding up no writer."""
    with access.reading() as replica:
        wanted = _wanted(replica, memories)
    with access.store.journal.reading(access.owner) as rows:
        change, transcripts = rows.change, rows.transcripts() if wanted else []
    return Quotations(change, _search(transcripts, wanted, replica))


def served(access: Access, lines: Sequence[TranscriptLine]) -> list[dict[str, Any]]:
    """Return the messages, without those that would tell what is sealed, expired or withheld."""
    if not lines:
        return []
    with access.reading() as replica:
        now = access.now()
        hidden = {one.id: one for one in replica.kept_from_history(now)}
        searches = replica.derived(_ServingSearches).among(hidden)
        sound = _sound_lines(replica, lines, now) if hidden else set()
        asked = lines[: _start_of_open_request(replica, lines, now)] if hidden else []
        left_out = {
            at
            for search in searches
            for one, exchange, answers_it in search.hits(asked, sound)
            if (answers_it and one.takes_answers) or exchange.start not in sound
            for at in range(exchange.start, exchange.stop)
        }
    left_out.update(_with_results_taken(access, [line.message for line in lines]))
    return [line.message for at, line in enumerate(lines) if at not in left_out]


def _with_results_taken(access: Access, messages: Sequence[Message]) -> Iterator[int]:
    """A turn that is under way keeps its results, or the model would call its tools again."""
    answers = (at for at in reversed(range(len(messages))) if is_answer(messages[at]))
    ended = messages[: next(answers, 0)]
    if taken := naming_what_is_taken(access, list(map(ids_in_results, ended))):
        places = (range(one.start, one.stop) for one in exchanges(ended))
        yield from taken.union(*(own for own in places if not taken.isdisjoint(own)))


def opening_lines(access: Access, memories: Sequence[Memory]) -> list[str]:
    """Return the ids of the messages up to these turns, as far as no other turn is among them."""
    ids, sessions = {m.id for m in memories}, {m.session for m in memories if m.kind == "turn"}
    with access.store.journal.reading(access.owner) as rows:
        transcripts = rows.transcripts() if sessions else []
    found: list[str] = []
    for transcript in transcripts:
        session, waiting, is_going = _session_of(next(iter(transcript.values()))), [], False
        with access.reading() as replica:
            for id, line in transcript.items() if session in sessions else ():
                turns = {m.id in ids for m in _twins(replica, line) if m.session == session}
                if turns == {False}:
                    break
                is_going = turns == {True} or (is_going and not _is_question(line))
                waiting += [id] * (role_of(line.message) != "system")
                if is_going:
                    found, waiting = found + waiting, []
    return found


def _sound_lines(replica: Replica, lines: Sequence[TranscriptLine], now: datetime) -> set[int]:
    """The places of the messages that are memories in good standing, and so repeat nothing.

    If the same words were said several times, messages and memories are paired from the end.
    """
    sound, seen = set(), Counter[str]()
    for at, line in reversed(list(enumerate(lines))):
        if twins := _twins(replica, line):
            own = [one for one in twins if one.session == _session_of(line)]
            seen[twins[0].content] += 1
            paired = own[-seen[twins[0].content] :][:1] or twins
            if any(one.may_stay_in_history(now) for one in paired):
                sound.add(at)
    return sound


def _twins(replica: Replica, line: TranscriptLine) -> list[Memory]:
    ids = replica.ids_by_content.get(spoken_text(line.message), ())
    return [replica.memories[id] for id in ids[-_MOST_TWINS:]]


def _start_of_open_request(replica: Replica, lines: Sequence[TranscriptLine], now: datetime) -> int:
    """The model must read "don't remember this, but..." once, in order to answer it."""
    for at in reversed(range(len(lines))):
        message, session = lines[at].message, _session_of(lines[at])
        if role_of(message) == "assistant" and not tool_calls(message):
            break
        if _is_question(lines[at]):
            own = [
                one.id for one in replica.items.of(Withholding).values() if one.session == session
            ]
            twins = (m for m in _twins(replica, lines[at]) if now - m.at < _LONGEST_ANSWER)
            if any(m.is_tied_to(id) for m in twins for id in own):
                return at
            break
    return len(lines)


def _is_question(line: TranscriptLine) -> bool:
    return role_of(line.message) == "user" and not has_tool_results(line.message)


def _session_of(line: TranscriptLine) -> str:
    session: str = json.loads(line.session)[1]
    return session


def forget_in_transcripts(
    write: Write, memories: Sequence[Memory], found: Quotations | None = None
) -> None:
    """Remove the messages that hold or quote their words, with their tool traffic."""
    replica, rows, ids = write.replica, write.rows, set[str]()
    wanted = _wanted(replica, memories)
    if found and rows.continues(found.change) and (known := wanted & found.line_ids.keys()):
        wanted -= known
        ids.update(*(found.line_ids[one] for one in known))
        for later in rows.transcripts(since=found.change):
            if any(
                _search([later], known, replica).values()
            ):  # its exchange may have begun earlier
                whole = rows.transcript(next(iter(later.values())).session)
                ids.update(*_search([whole], known, replica).values())
    if wanted:
        ids.update(*_search(rows.transcripts(), wanted, replica).values())
    for id in rows.present(list(ids)):
        write.erase(id)


def _wanted(replica: Replica, memories: Sequence[Memory]) -> set[_Wanted]:
    memories = [m for m in memories if not (m.document or _is_a_stock_answer(replica, m))]
    homes = {memory.id: {memory.scope} for memory in memories}
    for move in replica.items.of(Move).values():  # it was quoted wherever it has been
        for id, origin in move.origins:
            if id in homes:
                homes[id] |= {origin, move.to}
    return {
        _Wanted(
            frozenset(map(str.strip, (memory.content, *(r.content for r in memory.history)))),
            frozenset(homes[memory.id]),
            memory.session,
            memory.is_from_a_person,
            memory.is_withheld and not memory.rest,
        )
        for memory in memories
    }


def _is_a_stock_answer(replica: Replica, memory: Memory) -> bool:
    """ "Noted." is withheld for where it stands, and its like elsewhere are not."""
    twins = replica.ids_by_content.get(memory.content, ()) if memory.is_withheld else ()
    return memory.is_generated and not all(replica.memories[id].is_withheld for id in twins)


def _search(
    transcripts: Sequence[dict[str, TranscriptLine]], wanted: set[_Wanted], replica: Replica
) -> dict[_Wanted, list[str]]:
    found: dict[_Wanted, list[str]] = {one: [] for one in wanted}
    search = _Search(wanted, replica) if transcripts else None
    for transcript in transcripts:
        ids = list(transcript)
        for one, exchange, _ in search.hits(list(transcript.values())) if search else ():
            found[one] += ids[exchange]
    return found


class _Search:
    """Finds the exchanges that quote some memories, or in which a model repeats them."""

    def __init__(self, wanted: set[_Wanted], replica: Replica) -> None:
        self._test, self._suspects = cache(_test_for), _suspects(wanted)
        self._stored = replica.ids_by_content
        persons = sorted((one for one in wanted if one.is_a_persons), key=lambda o: min(o.wordings))
        self._sayings = [
            (one, Saying.of(text[span.start : span.end]))
            for one in persons[:_MOST_COMPARED]
            for text in one.wordings
            for span in split_sentences(text, 0, min(len(text), _LONGEST_COMPARED))
        ]

    def hits(
        self, lines: Sequence[TranscriptLine], sound: Container[int] = ()
    ) -> Iterator[tuple[_Wanted, slice, bool]]:
        """Yield a memory, an exchange, and whether that answers the memory's own message."""
        whole, question, asked = exchanges([line.message for line in lines]), "", set[_Wanted]()
        # A trimmed transcript may begin with tool results whose call is gone.
        for exchange in (slice(0, whole[0].start if whole else len(lines)), *whole):
            if not (own := lines[exchange]):
                continue
            quoted = {one for line in own for one in self._suspects(line) if self._test(one)(line)}
            yield from ((one, exchange, False) for one in quoted)
            if _is_question(own[0]):
                question = spoken_text(own[0].message)
                is_sound = exchange.start in sound
                asked = {one for one in quoted if question.strip() in one.wordings and not is_sound}
            elif role_of(own[0].message) != "system":
                yield from ((one, exchange, True) for one in asked if _is_answered(one, own))
                yield from ((one, exchange, False) for one in self._repeated(own[0], question))

    def _repeated(self, line: TranscriptLine, question: str) -> set[_Wanted]:
        """A reply that is a memory has been judged as that, with more to go by."""
        if not self._sayings or (text := spoken_text(line.message)) in self._stored:
            return set()
        reply = Reply(text, question)
        found = (one for one, saying in self._sayings if any(reply.giveaways(saying, False)))
        return {one for one in found if _is_near(one, line)}


class _ServingSearches:
    """Keeps the searches for what is hidden, which mostly only grows from turn to turn."""

    def __init__(self, replica: Replica) -> None:
        self._replica, self._known = replica, dict[str, Memory]()
        self._searches: list[_Search] = []

    def among(self, hidden: dict[str, Memory]) -> list[_Search]:
        is_stale = any(hidden.get(id) is not memory for id, memory in self._known.items())
        if is_stale or len(self._searches) > _MOST_SEARCHES:
            self._known, self._searches = {}, []
        if new := [memory for id, memory in hidden.items() if id not in self._known]:
            self._searches.append(_Search(_wanted(self._replica, new), self._replica))
            self._known = hidden
        return self._searches


def _is_answered(wanted: _Wanted, exchange: Sequence[TranscriptLine]) -> bool:
    if wanted.takes_answers:
        return True
    calls = (json.dumps(call[2], ensure_ascii=False) for call in tool_calls(exchange[0].message))
    reply = Reply(" ".join([spoken_text(exchange[0].message), *calls]))
    return any(reply.echoes(keys(text[:_LONGEST_COMPARED])) for text in wanted.wordings)


def _is_near(wanted: _Wanted, line: TranscriptLine) -> bool:
    """Whether the memory could be seen from the line's conversation."""
    workspace, session = json.loads(line.session)
    seen = {GLOBAL, f"workspace:{workspace}", f"session:{session}"}
    return any(home in seen or home.startswith("shared:") for home in wanted.homes)


def _suspects(wanted: set[_Wanted]) -> Callable[[TranscriptLine], set[_Wanted]]:
    """Return what narrows many memories down to the few that a message may hold."""
    if len(wanted) <= _FEW:
        return lambda _: wanted
    by_wording: dict[tuple[str, str | None], list[_Wanted]] = defaultdict(list)
    by_quote = Fragments[_Wanted]()
    has_mask = any(MASK in text for one in wanted for text in one.wordings)
    for one in wanted:
        for text in one.wordings:
            by_wording[text, None if _is_quotable(text) else one.session].append(one)
            for quote in set(_quotes(text)):
                by_quote.add(quote.casefold(), one)

    def suspects(line: TranscriptLine) -> set[_Wanted]:
        sessions, found = (None, _session_of(line)), set[_Wanted]()
        for text in _texts(line, has_mask):
            found.update(*(by_wording.get((text.strip(), session), ()) for session in sessions))
            found.update(by_quote.perhaps_in(text.casefold()))
        return found

    return suspects


def _texts(line: TranscriptLine, masked_too: bool) -> set[str]:
    """Tool traffic is kept unmasked, so a masked memory is found only in its masked form."""
    said = {key: value for key, value in line.message.items() if key not in _LABELS}
    texts = {*_strings(said), spoken_text(line.message)}
    return texts | set(map(mask_secrets, texts)) if masked_too else texts


def _test_for(wanted: _Wanted) -> Callable[[TranscriptLine], bool]:
    wordings = wanted.wordings
    quotes = {quote for text in wordings for quote in _quotes(text)}
    folded = {quote.casefold() for quote in quotes if _is_quotable(quote)}
    has_mask = any(MASK in text for text in wordings)

    def holds_it(line: TranscriptLine) -> bool:
        if not _is_near(wanted, line):
            return False
        # A "yes" in another conversation is another yes.
        is_its_own = wanted.session in (None, _session_of(line))
        whole = wordings if is_its_own else set(filter(_is_quotable, wordings))
        texts = _texts(line, has_mask)
        return (
            any(text.strip() in whole for text in texts)
            or any(
                quote in text for text in texts if _MACHINE_MADE.search(text) for quote in quotes
            )
            or any(quote in text for text in map(str.casefold, texts) for quote in folded)
        )

    return holds_it


def _quotes(text: str) -> Iterator[str]:
    """The forms in which a text turns up inside a message: blocks and tools also show parts."""
    passages = [passage for passage in split_passages(text) if _is_quotable(passage)]
    passages += filter(_is_quotable, _excerpts(text))
    forms = {text, *_as_shown([text, *passages])}
    with masking_with(unmasked):  # as shown with masking off
        forms |= _as_shown([text, *passages])
    for form in forms:
        yield form if _is_quotable(form) else f": {form}\n"  # a whole line of a block
        # Tool arguments and results are JSON inside a string.
        for escaped in (json.dumps(form, ensure_ascii=flag) for flag in (True, False)):
            yield escaped[1:-1] if _is_quotable(form) else escaped


def _as_shown(texts: Sequence[str]) -> set[str]:
    return {*map(as_data, texts), *map(verbatim, texts)}


def _excerpts(text: str) -> Iterator[str]:
    """Yield its sentences as a block sets them off. A bare one may be another message's own."""
    spans = {*split_message(text), *split_sentences(text, 0, len(text))}
    for span in spans.union(*(split_clauses(text, span) for span in spans)):
        if (sentence := text[span.start : span.end]) != text:
            yield from (f"… {sentence}", f"{sentence} …", f": {sentence}")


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
