"""Cutting a message into sentences, and telling by its layout which of them were pasted."""

import re
from collections.abc import Container, Iterator
from itertools import filterfalse, pairwise
from typing import NamedTuple

_LONGEST = 220  # characters; a longer sentence is cut between its clauses
_SHORTEST_PART, _SHORTEST_CLAUSE = 50, 30
_FEWEST_MACHINE_LINES = 2
_SHORTEST_QUOTATION = 25  # less is a title or a term, and part of the writer's sentence

_END = re.compile(
    r"\n|[。！？؟।۔]+|(?<!\b[DMdm]r)(?<!\b[Mm]rs)(?<!\bMs)(?<!\b[A-Z])(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)"
    r"(?<!\bSt)(?<!^\d)(?<!\n\d)[.!?][\"'”’)]*(?=\s)"
)
_CLAUSE_BREAKS = (
    re.compile(r"; |；| [-–—] |, (?=(?:and|but|so|because|can|could|how|what|I|my)\b)", re.I),
    re.compile(r", |，| (?=(?:and|but|so|because|anyway|also|btw)\b)", re.I),
    re.compile(r" "),
)
_PAUSE = re.compile(r"[,;] (?!\d)| [-–—] |[，；]")
# Where a long sentence turns from telling to asking.
_ASKS_NEXT = re.compile(
    r"(?:,| -) (?=(?:and |so |but )?(?:(?:can|could|would|do) you|should I|how (?:can|do) I)\b)",
    re.I,
)
# An id or a time, as a chat channel puts before each message, and then perhaps the sender's name.
_STAMP = re.compile(
    r"\s*(?:(?:\[[^\]\n]{1,80}\]|<[^>\n]{1,80}>|\([^)\n]{0,40}\d[^)\n]{0,40}\)"
    r"|[\w#@=/.-]{0,20}\d[\w:#=/.+-]{3,40}(?=[ ,]*(?:[|\[]|\w{1,20}: |\d\d:\d\d)|: ))[ \t|:,>-]*)*"
)
# What ends a channel's label. A full stop does so after a notice, but not after "Thanks a lot".
_SEPARATOR = re.compile(r"[:>|)\]}][ \t]+|：| (?:--?|[–—]) |\n+|(?<=[^.!?:\n]{24})\. ")
_LONGEST_HEAD, _LONGEST_LABEL = 160, 60
_SET_OFF = re.compile(
    r"(?s:```.*?(?:```|\Z))|(?s:\"\"\".*?\"\"\")|^[ \t]*>.*"
    r"|(?s:^(?:[-_ ]*(?:Forwarded|Original) [Mm]essage|From: [^\n]+\n(?:To|Sent|Date|Subject):).*)"
    # A letter, from its greeting to the name under its closing.
    r"|(?s:^(?:Dear|Hi|Hello|Hey) [^\n,.]{1,40},[ \t]*\n"
    r".{1,5000}?\n[A-Z][\w ]{2,20},[ \t]*\n[^\n]+)"
    r"|(?s:(?<=\n)Dear [^\n,.]{1,40},.*)",
    re.MULTILINE,
)
_QUOTATION = re.compile(
    rf"\"[^\"]{{{_SHORTEST_QUOTATION},2000}}\"|“[^“”]{{{_SHORTEST_QUOTATION},2000}}”|「[^「」]{{8,2000}}」"
    rf"|«[^«»]{{{_SHORTEST_QUOTATION},2000}}»|„[^„“”]{{{_SHORTEST_QUOTATION},2000}}[“”]"
    rf"|(?<!\S)['‘](?:[^'‘’\n]|\b['’]\b){{{_SHORTEST_QUOTATION},2000}}['’](?!\w)"
)
# What makes a quotation someone's words. A title or a term stays part of the writer's sentence.
_IS_SPEECH = re.compile(
    r"(?i)\b(?:i|im|me|my|we|our|you|your)\b|[.!?]\s|\n|[^\x00-\u024f‘’“”–—]|^[«„]|.{120}"
).search
_LINE = re.compile(r"[^\n]+")
_MACHINE_LINE = re.compile(
    r"\W{0,3}(?:\d{4}-\d\d-\d\d[ T]\d|\d\d:\d\d:\d\d|[A-Z][a-z]{2} +\d+ \d\d:\d\d)"
    r"|\W{0,3}[A-Z]{4,8}\b[:\]]"
    r"|(?: {4}|\t)(?![-*•\d])|.*[{};]\s*$|\s*[$|]|.*(?:\w=\S.*\w=\S|\t.*\t)"
)


class Span(NamedTuple):
    start: int
    end: int
    is_quoted: bool = False


def split_message(text: str, senders: Container[str] = ()) -> list[Span]:
    """Return the writer's sentences, and what is set off from them as whole quoted runs.

    `senders` are the labels with which this channel's messages begin, such as a name.
    """
    spans, done = [], _end_of_prefix(text, senders)
    if done:
        spans.append(Span(0, done, is_quoted=True))
    for start, end in sorted(_quoted_runs(text, done)):
        if end > done:
            spans += split_sentences(text, done, max(done, start))
            spans.append(Span(max(done, start), end, is_quoted=True))
            done = end
    return [*spans, *split_sentences(text, done, len(text))]


def without_quotations(sentence: str) -> str:
    return _QUOTATION.sub('"…"', sentence)


def without_prefix(text: str, senders: Container[str]) -> str:
    """Return the message without what its channel has put before it."""
    return text[_end_of_prefix(text, senders) :]


def leading_labels(text: str) -> dict[str, int]:
    """Return the labels that may be a channel's, without their digits, and where each ends."""
    labels, start = {}, 0
    for match in _SEPARATOR.finditer(text, 0, min(_LONGEST_HEAD, len(text.rstrip()) - 1)):
        if match.start() - start > _LONGEST_LABEL:
            break
        if label := "".join(filterfalse(str.isdigit, text[start : match.start()])).strip():
            labels[label] = match.end()
        start = match.end()
    return labels


def _end_of_prefix(text: str, senders: Container[str]) -> int:
    """A stamp needs no history to be known, and neither does the name that follows it."""
    ends = leading_labels(text)
    end = max((end for label, end in ends.items() if label in senders), default=0)
    if (stamp := _STAMP.match(text)) and stamp[0].strip() and stamp.end() < len(text.rstrip()):
        names = (end for end in ends.values() if 0 < end - stamp.end() <= _LONGEST_LABEL // 2)
        end = max(end, next((end for end in names if text[end - 1] != "\n"), stamp.end()))
    return end


def split_sentences(text: str, start: int, end: int) -> Iterator[Span]:
    for stop in [*(match.end() for match in _END.finditer(text, start, end)), end]:
        yield from _parts(text, start, stop)
        start = stop


def split_clauses(text: str, sentence: Span) -> list[Span]:
    """Cut a sentence at its commas and dashes, into parts long enough to mean something."""
    starts = [sentence.start]
    for pause in _PAUSE.finditer(text, sentence.start, sentence.end - _SHORTEST_CLAUSE):
        if pause.start() - starts[-1] >= _SHORTEST_CLAUSE:
            starts.append(pause.end())
    ends = pairwise([*starts, sentence.end])
    return [span for start, end in ends for span in _trimmed(text, start, end)]


def _parts(text: str, start: int, end: int) -> Iterator[Span]:
    if end - start > _LONGEST // 2 and (
        asks := _ASKS_NEXT.search(text, start + _SHORTEST_PART, end)
    ):
        yield from _cut_to_length(text, start, start := asks.end())
    yield from _cut_to_length(text, start, end)


def _cut_to_length(text: str, start: int, end: int) -> Iterator[Span]:
    while end - start > _LONGEST:
        last = min(start + _LONGEST, end - _SHORTEST_PART)
        breaks = (list(one.finditer(text, start + _SHORTEST_PART, last)) for one in _CLAUSE_BREAKS)
        cut = next((found[-1].end() for found in breaks if found), last)
        yield from _trimmed(text, start, cut)
        start = cut
    yield from _trimmed(text, start, end)


def _trimmed(text: str, start: int, end: int) -> Iterator[Span]:
    part = text[start:end]
    if any(map(str.isalnum, part)):
        yield Span(end - len(part.lstrip()), start + len(part.rstrip()))


def _quoted_runs(text: str, start: int) -> Iterator[tuple[int, int]]:
    yield from (match.span() for match in _SET_OFF.finditer(text, start))
    yield from (match.span() for match in _QUOTATION.finditer(text) if _IS_SPEECH(match[0]))
    run: list[tuple[int, int]] = []
    for line in [*_LINE.finditer(text), None] if "\n" in text else ():
        if line and _MACHINE_LINE.match(line[0][:300]):
            run.append(line.span())
            continue
        if len(run) >= _FEWEST_MACHINE_LINES:
            yield run[0][0], run[-1][1]
        run = []
