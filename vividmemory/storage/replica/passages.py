"""One user's passages as columns, so that filters and signals work on whole arrays."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from itertools import pairwise

import numpy as np

from vividmemory.records import Memory, Period
from vividmemory.storage.column import Column, Mask
from vividmemory.storage.replica.turn_order import TurnOrder
from vividmemory.text.dates import find_dates
from vividmemory.text.languages import language_of
from vividmemory.text.passages import passage_starts
from vividmemory.text.terms import terms_of_tokens, tokens
from vividmemory.text.traits import NOT_A_STATEMENT, Trait, traits_of

_RECENT_PASSAGES = 3
_LONGEST_PREFIX = 120  # a sender's name or a time stamp is neither said nor pasted


class Labels:
    """A column of names, kept as small numbers."""

    def __init__(self) -> None:
        self.codes: dict[Hashable, int] = {None: 0}
        self.column = Column(np.intp)
        self.sizes = Column(np.intp)
        """How many live rows have each code."""
        self.sizes.extend([0])

    def extend(self, names: Sequence[Hashable]) -> None:
        codes = [self.codes.setdefault(name, len(self.codes)) for name in names]
        self.column.extend(codes)
        self.sizes.extend([0] * (len(self.codes) - len(self.sizes.values)))
        for code, count in Counter(codes).items():
            self.sizes.values[code] += count

    def remove(self, row: int) -> None:
        self.sizes.values[self.column.values[row]] -= 1

    def table(self, names: Collection[Hashable]) -> Mask:
        """By code, whether it stands for one of `names`."""
        wanted = np.zeros(len(self.codes), np.bool_)
        wanted[[self.codes[name] for name in names if name in self.codes]] = True
        return wanted

    def among(self, names: Collection[Hashable]) -> Mask:
        mask: Mask = self.table(names)[self.column.values]
        return mask

    def in_use(self) -> list[str]:
        sizes = self.sizes.values
        return [name for name, code in self.codes.items() if isinstance(name, str) and sizes[code]]


class Passages:
    """A short memory is one row and a long one several. Rows are in the order of writing."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self.texts: list[str] = []
        self.terms: list[list[str]] = []
        self.alive = Column(np.bool_)
        self.is_first = Column(np.bool_)
        """Of its memory's rows."""
        self.at, self.last_said = Column(np.float64), Column(np.float64)
        self.kind, self.role, self.speaker = Labels(), Labels(), Labels()
        self.session, self.scope = Labels(), Labels()
        self.sitting = Labels()
        """One day of one conversation."""
        self.language = Labels()
        """None where a passage does not show it."""
        self.threads = TurnOrder()
        self.traits = Column(np.uint16)
        self.fresh_terms = Column(np.float64)
        """How many of its terms the passages just before it lack."""
        self.is_repeat = Column(np.bool_)
        self.pasted = Column(np.float64)
        """The share of it that its writer pasted or quoted."""
        self.dates = Column(np.intp, 3)
        """The date index: a row, and the first and last day of a period that it speaks of."""
        self.importance = Column(np.uint8)
        self.content_hash = Column(np.int64)
        """Python's hash of the memory's whole text, or 0 for a document."""
        self.is_hidden = Column(np.bool_)
        self.is_doubted = Column(np.bool_)
        """It is disputed, or its source is not fully trusted."""
        self.expires_at = Column(np.float64)

    def __len__(self) -> int:
        return len(self.ids)

    def is_statement(self, row: int) -> bool:
        return not self.traits.values.item(row) & NOT_A_STATEMENT.value

    @property
    def usual_language(self) -> str | None:
        """The language that most passages show, if any does."""
        sizes, codes = self.language.sizes.values, self.language.codes
        return max(self.language.in_use(), key=lambda name: sizes[codes[name]], default=None)

    def add(
        self, memories: Sequence[Memory], texts: Sequence[str], repeats: Sequence[bool]
    ) -> None:
        """Add one row for each text, whose memory stands at the same index."""
        rows = range(len(self), len(self) + len(texts))
        self.ids += [memory.id for memory in memories]
        self.alive.extend([True] * len(rows))
        self.is_first.extend([one is not last for last, one in pairwise([None, *memories])])
        self.is_repeat.extend(repeats)
        self.pasted.extend([0.0] * len(rows))
        dates = list(map(_dates_of, memories, texts))
        self._add_texts(list(map(_indexed, memories, texts)), dates)
        self.texts += texts
        self._add_labels(memories)
        self.dates.extend(
            [
                (row, period.start.toordinal(), period.end.toordinal())
                for row, periods in zip(rows, dates, strict=True)
                for period in periods
            ]
        )
        self.importance.extend([memory.importance for memory in memories])
        self.content_hash.extend([0 if one.document else hash(one.content) for one in memories])
        self.is_hidden.extend([memory.is_hidden for memory in memories])
        self.is_doubted.extend(list(map(_is_doubted, memories)))
        self.expires_at.extend(list(map(_expiry, memories)))
        times = [memory.at.timestamp() for memory in memories]
        self.at.extend(times)
        self.last_said.extend([memory.last_said.timestamp() for memory in memories])
        self.threads.add([thread_of(memory) for memory in memories], times)
        self.fresh_terms.extend([1.0] * len(rows))
        self._count_fresh_terms(rows)

    def amend(self, rows: range, memory: Memory) -> None:
        self.importance.values[rows] = memory.importance
        self.last_said.values[rows] = memory.last_said.timestamp()
        self.is_hidden.values[rows] = memory.is_hidden
        self.is_doubted.values[rows] = _is_doubted(memory)
        self.expires_at.values[rows] = _expiry(memory)

    def note_pasted(self, rows: range, memory: Memory) -> None:
        """Measure how much of each row lies outside the memory's statements."""
        spans = memory.statements or ()
        if sum(one.end - one.start + 1 for one in spans) >= len(memory.content):
            self.pasted.values[rows.start : rows.stop] = 0
            return
        own, texts = memory.own_text, self.texts[rows.start : rows.stop]
        prefix = spans[0].start if spans and spans[0].start < _LONGEST_PREFIX else 0
        for row, text, start in zip(
            rows, texts, passage_starts(memory.content, texts), strict=True
        ):
            part = slice(max(start, prefix), start + len(text))
            said, whole = (len(words[part].split()) for words in (own, memory.content))
            self.pasted.values[row] = max(0, 1 - said / max(whole, 1))

    def remove(self, row: int, memory: Memory) -> None:
        self.alive.values[row] = False
        self.texts[row], self.terms[row] = "", []
        for labels in (self.kind, self.role, self.speaker, self.session, self.scope, self.sitting):
            labels.remove(row)
        self.language.remove(row)
        following = self.threads.after.values[row]
        self.threads.remove(thread_of(memory), memory.at.timestamp(), row)
        self._count_fresh_terms([following])

    def _add_texts(self, texts: Sequence[str], dates: Sequence[Sequence[Period]]) -> None:
        traits, languages = [], []
        for text, periods in zip(texts, dates, strict=True):
            words = tokens(text)
            languages.append(language := language_of(text, words))
            self.terms.append(terms_of_tokens(words, language))
            own = traits_of(text, words, language)
            traits.append(own | (Trait.TELLS_TIME.value if periods else 0))
        self.traits.extend(traits)
        self.language.extend(languages)

    def _add_labels(self, memories: Sequence[Memory]) -> None:
        self.kind.extend([memory.kind for memory in memories])
        self.role.extend([memory.role for memory in memories])
        self.speaker.extend([memory.speaker for memory in memories])
        self.session.extend([memory.session for memory in memories])
        self.scope.extend([memory.scope for memory in memories])
        self.sitting.extend([(thread_of(memory), memory.at.date()) for memory in memories])

    def _count_fresh_terms(self, changed: Sequence[int]) -> None:
        before, after = self.threads.before.values.item, self.threads.after.values.item
        affected = set(changed)
        for _ in range(_RECENT_PASSAGES if len(changed) < len(self) else 0):
            affected.update([after(row) for row in affected])
        for row in affected:
            fresh, earlier = set(self.terms[row]), row
            for _ in range(_RECENT_PASSAGES):
                if (earlier := before(earlier)) != row:
                    fresh.difference_update(self.terms[earlier])
            self.fresh_terms.values[row] = len(fresh)


def _indexed(memory: Memory, passage: str) -> str:
    """An impression is found by whom it is of, though it may not name them."""
    return f"{memory.about}: {passage}" if memory.about else passage


def _is_doubted(memory: Memory) -> bool:
    return memory.trust < 1 or bool(memory.marks and memory.disputes)


def _expiry(memory: Memory) -> float:
    return end.timestamp() if (end := memory.ends_at) else np.inf


def _dates_of(memory: Memory, passage: str) -> Sequence[Period]:
    if not memory.dates or passage == memory.content:
        return memory.dates
    return [mention.period for mention in find_dates(passage, memory.worded_at.date())]


def thread_of(memory: Memory) -> Hashable:
    """A note stands alone: only its own passages are its neighbours."""
    return (memory.scope, memory.session) if memory.kind == "turn" else memory.id
