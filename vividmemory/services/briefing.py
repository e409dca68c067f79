"""Choosing what a block may say, the weightiest first."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from vividmemory.context.block import Line
from vividmemory.context.wording import Wording, distinct
from vividmemory.records import ContextBlock, Mode
from vividmemory.services.search import Search
from vividmemory.services.sections import Sections

_Section = Callable[[Sections], Iterable[Line]]
_BEST = 3  # so many recalled memories go before anything that is only volunteered

# What joins the recalled memories in each mode, before the best of them and after.
_MODES: dict[Mode, tuple[list[_Section], list[_Section]]] = {
    "chat": (
        [Sections.facts],
        [
            Sections.impressions,
            Sections.goals,
            Sections.calendar,
            Sections.feeling,
            Sections.working,
            Sections.musings,
        ],
    ),
    "coding": ([Sections.work, Sections.facts], [Sections.goals, Sections.working]),
    "research": ([Sections.facts], [Sections.working]),
}


@dataclass(frozen=True, slots=True)
class Briefing:
    search: Search
    mode: Mode = "chat"
    person: str | None = None
    previous: ContextBlock | None = None
    is_opening: bool = False
    """At the start of a session, all that stands is told without a cue."""

    def lines(self) -> list[Line]:
        scope = self.search.scope
        wording = Wording(scope.config, scope.now(), scope.zone)
        own, *shared = (self._read(search, wording) for search in self.search.everywhere())
        first, recalled, last = own
        for their_first, their_recalled, _ in shared:
            first += their_first
            recalled = _interleaved(recalled, their_recalled)
        return [*first, *recalled[:_BEST], *last, *recalled[_BEST:]]

    def _read(self, search: Search, wording: Wording) -> tuple[list[Line], list[Line], list[Line]]:
        with search.gathering() as found:
            relevant = search.relevant_hits(found) if search.text.strip() else []
            sections = Sections(search, found, wording, relevant, self.person, self.is_opening)
            first, last = self._sections(sections, is_own=search is self.search)
            hits, summaries = sections.condensed()
            lines = {hit.memory.id: sections.recalled(hit) for hit in hits}
        best = distinct(search.finished(hits), search.scope.config.block)
        recalled = [lines[hit.memory.id] for hit in best]
        return first, [*recalled[:_BEST], *summaries, *recalled[_BEST:]], last

    def _sections(self, sections: Sections, is_own: bool) -> tuple[list[Line], list[Line]]:
        pins = list(sections.pins())
        if not is_own:
            return [*pins, *sections.facts()], []
        openers = [*sections.due(), *sections.corrections(self.previous)]
        before, after = _MODES[self.mode]
        if not (openers or sections.hits or sections.facts() or self.is_opening):
            return pins, []
        if self.is_opening and Sections.work not in before:
            before = [Sections.work, *before]
        return [*pins, *openers, *_told(sections, before)], _told(sections, after)


def _told(sections: Sections, which: Sequence[_Section]) -> list[Line]:
    return [line for section in which for line in section(sections)]


def _interleaved(ours: list[Line], theirs: list[Line]) -> list[Line]:
    """Scores of two stores cannot be compared, and both have passed their own gate."""
    ranked = [*enumerate(ours), *enumerate(theirs)]
    return [line for _, line in sorted(ranked, key=lambda pair: pair[0])]
