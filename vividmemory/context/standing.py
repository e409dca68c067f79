"""The block's first voice: what the user and the application have asked the model to do."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice

import numpy as np

from vividmemory.context.pack import Line
from vividmemory.context.render import LineRenderer
from vividmemory.read.instructions import amendments, called_off_by, instructions_of
from vividmemory.read.search import Search
from vividmemory.records import BlockLine, Item, Memory
from vividmemory.records.organisation import Pin
from vividmemory.records.reports import Omission
from vividmemory.retrieval.candidates import Candidates
from vividmemory.text.escaping import STANDING, as_data
from vividmemory.text.terms import terms, whole_words

_MOST = 24
# An instruction carries its condition, so one too many does little harm.
_APPLIES, _NEARLY_AS_GOOD = 0.2, 0.6
_IN_AREA, _SHARED_WORD = 0.17, 0.11


class StandingLines:
    """The instructions of whoever asks, for one query."""

    def __init__(self, search: Search, found: Candidates, renderer: LineRenderer) -> None:
        self._found, self._replica, self._renderer = found, found.replica, renderer
        self._state = instructions_of(search.access, found.replica, search.asker)
        self._claiming = self._by_claim()
        self._told = list(islice(filter(self._holds, self._claiming), _MOST))

    @property
    def not_to_recall(self) -> set[int]:
        """The statements that are told here already, or that have ended."""
        return {*self._told, *self._state.ended_by}

    @property
    def told(self) -> set[str]:
        """The ids of the memories that have a line here."""
        return {self._replica.memory_of(number).id for number in self._told}

    def lines(self) -> Iterator[Line]:
        """Yield the weightiest first. Those of one turn share a line."""
        return self._lines_of(self._told)

    def untold(self) -> Iterator[tuple[Line, Omission]]:
        """Yield those that are in force and get no line, each with the reason."""
        for number in filter(self._holds, self._state.in_force):
            if number not in self._told:
                (line,) = self._lines_of([number])
                yield line, "share" if number in self._claiming else "condition"

    def _lines_of(self, chosen: Sequence[int]) -> Iterator[Line]:
        replica = self._replica
        for _, group in groupby(chosen, lambda number: self._replica.memory_of(number).id):
            numbers = sorted(group)
            memory, words = (
                self._replica.memory_of(numbers[0]),
                " ".join(map(replica.text_of, numbers)),
            )
            later = [
                one for one in amendments(replica, numbers[-1]) if self._found.may_offer(one.memory)
            ]
            later = [one for one in later if replica.statements.records[one.number].act != "cancel"]
            amended = [(one.memory, replica.text_of(one.number)) for one in later]
            line = self._renderer.instruction(memory, words, amended)
            has_condition = all("when" in replica.statements.records[n].flags for n in numbers)
            yield replace(line, reason="conditional") if has_condition else line

    def withdrawn(self, shown: Sequence[BlockLine]) -> Iterator[Line]:
        """Take back what an earlier block of this conversation told the model to follow."""
        is_standing = False
        for row in shown:
            if row.text.startswith("# "):
                is_standing = row.text == STANDING
            elif is_standing and row.sources:
                source = row.sources[0]
                yield from (
                    self._renderer.withdrawn(source, words)
                    for words in self._ended(source, row.text)
                )

    def _ended(self, source: Memory | Item, row: str) -> Iterator[str]:
        if isinstance(source, Pin) and source.unpinned_at:
            yield source.text
        replica = self._replica
        for number in replica.statements.of_memory.get(source.id, ()):
            is_over = number in self._state.ended_by or not replica.statements.alive.values[number]
            if is_over and as_data(words := replica.text_of(number)) in row:
                yield words

    def _by_claim(self) -> list[int]:
        """The name, then those whose condition is met, then the others from the newest."""
        statements, numbers = (
            self._replica.statements,
            np.array(self._state.in_force[::-1], np.intp),
        )
        has_condition = statements.has(numbers, "when")
        plain = sorted(
            numbers[~has_condition].tolist(), key=lambda n: statements.records[n].slot != "name"
        )
        return [*plain[:1], *self._applying(numbers[has_condition]), *plain[1:]]

    def _applying(self, numbers: np.ndarray) -> list[int]:
        query = self._found.query
        if not len(numbers) or query.is_filler:
            return []
        matches = self._found.match(numbers)
        meaning = (matches.meaning + matches.need) / 2 + _IN_AREA * matches.in_area
        asked = whole_words(term for term, emphasis in query.terms.items() if emphasis == 1)
        for place in meaning.argsort()[-_MOST:].tolist():
            shared = asked.intersection(terms(self._replica.text_of(numbers[place])))
            meaning[place] += _SHARED_WORD * len(shared) * (2 if self._found.vector is None else 1)
        order = (-meaning).argsort(kind="stable")
        # A question about the past is seldom the occasion that an instruction has in mind.
        least = max(_APPLIES * (1.3 - 0.3 * query.intent.advice), _NEARLY_AS_GOOD * meaning.max())
        applying: list[int] = numbers[order[meaning[order] >= least]].tolist()
        return applying

    def _holds(self, number: int) -> bool:
        memory = self._replica.memory_of(number)
        return self._found.may_offer(memory) and called_off_by(self._replica, number) is None
