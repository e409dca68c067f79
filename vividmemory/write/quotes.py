"""Finding a forgotten memory's words in transcripts."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from vividmemory.access.access import Access
from vividmemory.records import Memory
from vividmemory.records.memory import GLOBAL, TranscriptLine
from vividmemory.records.organisation import Move
from vividmemory.storage.replica.replica import Replica
from vividmemory.storage.write import Write
from vividmemory.text.escaping import as_data, masking_with, verbatim
from vividmemory.text.fragments import Fragments
from vividmemory.text.messages import exchanges, spoken_text
from vividmemory.text.passages import split_passages
from vividmemory.text.secrets import MASK, mask_secrets, unmasked
from vividmemory.text.sentences import split_clauses, split_message, split_sentences

_QUOTABLE_LENGTH = 20  # a shorter text turns up inside other messages by chance
_MACHINE_MADE = re.compile(r"^\s*[\[{]|</?vividmemory>")  # JSON or a block quotes on purpose
_FEW = 4  # testing every message for so few is quicker than indexing them
_LABELS = ("id", "name", "tool_call_id")
_TYPE_TAGS = ("role", "type", "block_type")


class _Wanted(NamedTuple):
    """All that decides which messages go with a memory."""

    wordings: frozenset[str]
    homes: frozenset[str]
    session: str | None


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
    return Quotations(change, _search(transcripts, wanted))


def forget_in_transcripts(
    write: Write, memories: Sequence[Memory], found: Quotations | None = None
) -> None:
    """Remove the messages that hold or quote their words, with their tool traffic."""
    wanted, rows, ids = _wanted(write.replica, memories), write.rows, set[str]()
    if found and rows.continues(found.change) and (known := wanted & found.line_ids.keys()):
        wanted -= known
        ids.update(*(found.line_ids[one] for one in known))
        for later in rows.transcripts(since=found.change):
            if any(_search([later], known).values()):  # its exchange may have begun earlier
                whole = rows.transcript(next(iter(later.values())).session)
                ids.update(*_search([whole], known).values())
    if wanted:
        ids.update(*_search(rows.transcripts(), wanted).values())
    for id in rows.present(list(ids)):
        write.erase(id)


def _wanted(replica: Replica, memories: Sequence[Memory]) -> set[_Wanted]:
    memories = [memory for memory in memories if not memory.document]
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
        )
        for memory in memories
    }


def _search(
    transcripts: Sequence[dict[str, TranscriptLine]], wanted: set[_Wanted]
) -> dict[_Wanted, list[str]]:
    found: dict[_Wanted, list[str]] = {one: [] for one in wanted}
    if not transcripts:
        return found
    tests, suspects = {one: _test_for(one) for one in wanted}, _suspects(wanted)
    for transcript in transcripts:
        ids, lines = list(transcript), list(transcript.values())
        whole = exchanges([line.message for line in lines])
        # A trimmed transcript may begin with tool results whose call is gone.
        for exchange in (slice(whole[0].start if whole else None), *whole):
            for one in {s for line in lines[exchange] for s in suspects(line) if tests[s](line)}:
                found[one] += ids[exchange]
    return found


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
        sessions, found = (None, json.loads(line.session)[1]), set[_Wanted]()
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
    wordings, homes = wanted.wordings, wanted.homes
    is_shared = any(home.startswith("shared:") for home in homes)
    quotes = {quote for text in wordings for quote in _quotes(text)}
    folded = {quote.casefold() for quote in quotes if _is_quotable(quote)}
    has_mask = any(MASK in text for text in wordings)

    def holds_it(line: TranscriptLine) -> bool:
        workspace, session = json.loads(line.session)
        is_near = not homes.isdisjoint({GLOBAL, f"workspace:{workspace}", f"session:{session}"})
        if not (is_near or is_shared):
            return False
        # A "yes" in another conversation is another yes.
        is_its_own = wanted.session in (None, session)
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
