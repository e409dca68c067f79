"""Which words of a recalled memory a line shows: the sentence that matters, and its context."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from vividmemory.records import Hit, Memory
from vividmemory.retrieval.candidates import Candidates
from vividmemory.retrieval.statements import StatementMatches
from vividmemory.text.escaping import safe_excerpt
from vividmemory.text.sentences import Span, split_clauses, split_sentences

_SHORT = 110  # bytes, which follow tokens better than characters do
_ROOM, _ROOM_OF_THE_BEST = 80, 240
_STANDS_ALONE = 45
_NEARLY_AS_GOOD = 0.7
_POINTS_BACK = re.compile(
    r"(?i)\W*(?:\w+ )?(?:it|its|that|this|they|them|these|those|he|she|his|her)\b|[他她它这那]"
)
_DETAIL = re.compile(r"\d[\d,.:]*|(?<=[a-z] )[A-Z][a-z]")
_ENDS_SENTENCE = re.compile(r"(?:[.!?][\"'”’)]*\s|[。！？]\S?|\n)\s*\Z").search


@dataclass(frozen=True, slots=True)
class Excerpt:
    text: str
    """An ellipsis stands for what is left out."""
    may_grow: bool = False
    """The whole memory is shown if there is room."""
    is_pasted: bool = False


class Excerpts:
    """Chooses sentences for one query. `unwanted` are statements that no line may show."""

    def __init__(self, found: Candidates, unwanted: Collection[int]) -> None:
        self._found, self._replica, self._unwanted = found, found.replica, unwanted
        words = found.words
        # A stem nearly always starts its word, and looking for it is quicker than stemming.
        stems = (term[:-1] if len(term) > 4 else term for term in words.terms)
        self._stems = list(zip(stems, words.shares.tolist(), strict=True))

    def statements(self, hit: Hit, is_among_the_best: bool) -> list[int] | None:
        """Return the numbers of the statements to show, or None if something else in it matched."""
        memory, replica = hit.memory, self._replica
        if not (own := replica.statements.of_memory.get(memory.id)):
            return None
        alive = replica.statements.alive.values
        wanted = [number for number in own if alive[number] and number not in self._unwanted]
        if len(wanted) == len(own) and (memory.kind != "turn" or _size(memory.content) <= _SHORT):
            return wanted
        texts = list(map(replica.text_of, own))
        scores = self._scores(own, texts)
        if self._is_pasted_part_better(hit, own, texts):
            return None
        best, scores = (
            max(scores),
            [s if n in wanted else -1 for n, s in zip(own, scores, strict=True)],
        )
        if max(scores) < min(best, _NEARLY_AS_GOOD * best):  # it matched by what is told elsewhere
            return []
        room = _ROOM_OF_THE_BEST if is_among_the_best else _ROOM
        chosen = {own[place] for place in _choose(texts, scores, room)}
        first, statements = min(chosen), replica.statements

        def changes_its_sense(n: int) -> bool:
            """As "Here is my character" does before it, and "No, I meant Friday" after it."""
            return (
                statements.records[n].act == "handover"
                if n < first
                else n in statements.corrections
            )

        return [n for n in wanted if n in chosen or changes_its_sense(n)]

    def around(self, memory: Memory, number: int) -> list[int]:
        """Return a statement's number or, in a short turn, those of all that may be shown."""
        own, alive = (
            self._replica.statements.of_memory[memory.id],
            self._replica.statements.alive.values,
        )
        if _size(memory.content) > _SHORT:
            return [number]
        return [one for one in own if alive[one] and one not in self._unwanted]

    def of_statements(self, memory: Memory, numbers: Collection[int], may_be_cut: bool) -> Excerpt:
        statements = self._replica.statements
        row, own = self._replica.rows[memory.id][0], statements.of_memory[memory.id]
        pasted = self._replica.passages.pasted.values.item(row)
        if len(numbers) == len(own) and _size(memory.content) <= _SHORT:
            return Excerpt(memory.content, is_pasted=pasted > 0.5)
        records = [statements.records[number] for number in sorted(numbers)]
        spans = [Span(one.start, one.end) for one in records]
        # Any clause of a constraint or of a change may be the one that matters.
        if (
            may_be_cut
            and len(records) == 1
            and records[0].binding < 0.5
            and records[0].outdates < 0.3
        ):
            spans = [self._best_clauses(memory.content, spans[0])]
        return Excerpt(_joined(memory.content, spans))

    def _best_clauses(self, text: str, sentence: Span) -> Span:
        """Return the run of clauses with the most of the query's words, names and numbers."""
        if _size(text[sentence.start : sentence.end]) <= _ROOM:
            return sentence
        clauses = split_clauses(text, sentence)
        runs = (Span(a.start, b.end) for a, b in combinations_with_replacement(clauses, 2))
        fitting = (
            run for run in runs if run in clauses or _size(text[run.start : run.end]) <= _ROOM
        )

        def worth(run: Span) -> float:
            words = text[run.start : run.end]
            details = min(len(_DETAIL.findall(words)), 4)
            return (
                self._word_share(words)
                + 0.1 * details
                + 0.15 * (run.start == sentence.start)
                + len(words) / 2000
            )

        return max(fitting, key=worth)

    def of_passage(self, hit: Hit, is_among_the_best: bool) -> Excerpt:
        """For what has no statements: an answer, a document or pasted text. And for a note."""
        memory, passage = hit.memory, safe_excerpt(hit.memory, hit.excerpt)
        is_pasted = memory.kind == "turn" and memory.statements is not None
        is_wanted_whole = memory.kind != "turn" or self._found.query.asks_assistant
        if is_wanted_whole or is_among_the_best or _size(passage) <= _ROOM:
            text = passage if passage == memory.content else f"… {passage} …"
            return Excerpt(text, is_wanted_whole and text != memory.content, is_pasted)
        spans = list(split_sentences(passage, 0, len(passage))) or [Span(0, len(passage))]
        texts = [passage[span.start : span.end] for span in spans]
        chosen = _choose(texts, list(map(self._word_share, texts)), _ROOM)
        shown = [self._best_clauses(passage, spans[place]) for place in chosen]
        text = _joined(passage, shown).strip("… ")
        return Excerpt(f"… {text} …", is_pasted=is_pasted)

    def _scores(self, own: range, texts: Sequence[str]) -> list[float]:
        matches = self._matches(own)
        advice = self._found.query.intent.advice
        scores = matches.meaning * (1 - advice) + matches.need * advice + 0.3 * matches.in_slot
        scores += matches.tells * (0.12 + 0.08 * advice)
        scores += 0.3 * advice * (matches.binding + matches.is_vital) * (0.3 + matches.in_area)
        return [
            score + 0.5 * self._word_share(text)
            for score, text in zip(scores.tolist(), texts, strict=True)
        ]

    def _matches(self, own: range) -> StatementMatches:
        return self._found.match(np.arange(own.start, own.stop))

    def _is_pasted_part_better(self, hit: Hit, own: range, texts: Sequence[str]) -> bool:
        found, passages = self._found, self._replica.passages
        rows = self._replica.rows[hit.memory.id]
        row = next((row for row in rows if passages.texts[row] == hit.excerpt), rows[0])
        if passages.pasted.values[row] < 0.1 or (index := found.index_of(row)) is None:
            return False
        said = self._matches(own).meaning.max() + self._word_share(" ".join(texts)) / 2
        return bool(found.meaning[index] + self._word_share(hit.excerpt) / 2 > said + 0.05)

    def _word_share(self, text: str) -> float:
        text = text.lower()
        return sum(share for stem, share in self._stems if stem in text)


def _choose(texts: Sequence[str], scores: Sequence[float], room: int) -> list[int]:
    """The best sentence, what it needs to be understood, and those that are nearly as good."""
    best, *others = sorted(range(len(texts)), key=lambda place: -scores[place])
    is_short = _size(texts[best]) < _STANDS_ALONE
    context = [best - 1] * bool(is_short or _POINTS_BACK.match(texts[best])) + [best + 1] * is_short
    if best + 1 < len(texts) and _POINTS_BACK.match(texts[best + 1]):
        context.append(best + 1)
    good = [place for place in others if scores[place] >= _NEARLY_AS_GOOD * scores[best] > 0]
    chosen, size = [best], _size(texts[best])
    for place in (*context, *good):
        if 0 <= place < len(texts) and place not in chosen and size + _size(texts[place]) <= room:
            chosen.append(place)
            size += _size(texts[place])
    return sorted(chosen)


def _joined(text: str, spans: Sequence[Span]) -> str:
    """An ellipsis marks a gap, and an end that is cut in the middle of its sentence."""
    parts, end = list[str](), 0
    for span in spans:
        gap = text[end : span.start]
        if any(map(str.isalnum, gap)):
            gap = " … " if parts or not _ENDS_SENTENCE(gap) else ""
        parts += [gap, text[span.start : span.end]]
        end = span.end
    if any(map(str.isalnum, rest := text[end:])):
        rest = "" if _ENDS_SENTENCE(text[max(0, end - 3) : end + 1]) else " …"
    return "".join([*parts, rest]).strip()


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())
