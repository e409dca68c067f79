"""From a search to a block: what each store offers, the weightiest first, packed to fit."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import get_args

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.access.history import History
from vividmemory.access.turns import sanitise
from vividmemory.context.pack import Line, Section, because, build_block
from vividmemory.context.recalled import recalled_lines
from vividmemory.context.relevant import relevant_hits
from vividmemory.context.render import LineRenderer, distinct
from vividmemory.context.sections import Sections, has_faded
from vividmemory.context.standing import StandingLines
from vividmemory.context.tool_errors import tool_errors
from vividmemory.context.trace import Trace
from vividmemory.context.withheld import notices
from vividmemory.context.work import WorkLines
from vividmemory.errors import InvalidInputError
from vividmemory.read.reader import category_path, last_speaker, preset_of
from vividmemory.read.search import Search
from vividmemory.records import (
    BlockLine,
    ContextBlock,
    Filters,
    Message,
    Mode,
    Preset,
)
from vividmemory.records.reports import Inclusion
from vividmemory.records.work import Lesson, Solution
from vividmemory.text.escaping import masking_with

_Section = Callable[[Sections], Iterable[Line]]
_BEST = 3  # so many recalled memories go before anything that is only volunteered

_VOLUNTEERED: dict[Mode, tuple[_Section, ...]] = {
    "chat": (
        Sections.person_present,
        Sections.goals,
        Sections.calendar,
        Sections.feeling,
        Sections.working,
        Sections.insight_lines,
    ),
    "coding": (Sections.unfinished_work, Sections.goals, Sections.working),
    "research": (Sections.working,),
}
_REASONS: dict[_Section, Inclusion] = {
    Sections.person_present: "present",
    Sections.goals: "goal",
    Sections.calendar: "near",
    Sections.feeling: "feeling",
    Sections.working: "working",
    Sections.insight_lines: "insight",
    Sections.unfinished_work: "unfinished",
}

_USUAL_BUDGET = 800  # what `block.limit` and `block.score_margin` are meant for
_MOST_GROWTH = 5
_STANDING_SHARE = 0.45  # of the budget, for pins and instructions together
_INSTRUCTION_SHARE = 0.3


@dataclass(slots=True)
class _CandidateLines:
    """One store's lines, by their claim on the budget."""

    pins: list[Line]
    called_for: list[Line]
    instructions: list[Line] = field(default_factory=list)
    late_pins: list[Line] = field(default_factory=list)
    recalled: list[Line] = field(default_factory=list)
    volunteered: list[Line] = field(default_factory=list)
    """These only join a block that has something else to say."""

    def add_shared(self, other: "_CandidateLines") -> None:
        self.pins += other.pins
        self.called_for += other.called_for
        # Scores of two stores cannot be compared, and both have cleared the bar.
        ranked = [*enumerate(self.recalled), *enumerate(other.recalled)]
        self.recalled = [line for _, line in sorted(ranked, key=lambda pair: pair[0])]

    def remove_shown(self, shown: Sequence[BlockLine]) -> list[Line]:
        """Take out the lines that earlier blocks have, and return them.

        It is done after ranking, so that worse lines do not move up into their places.
        """
        rows = defaultdict(list)
        for row in shown:
            for key in [source.id for source in row.sources] or [""]:
                rows[key].append(row.text)
        groups = [getattr(self, group.name) for group in fields(self)]
        repeated = [line for lines in groups for line in lines if line.is_among(rows)]
        needless = set(map(id, repeated))
        for lines in groups:
            lines[:] = [line for line in lines if id(line) not in needless]
        return repeated

    def limit_standing(self, budget: int, count: Callable[[str], int]) -> list[Line]:
        """Keep pins and instructions to their share, and return the instructions that must go.

        Pins past their share come after the best of the recalled lines.
        """
        self.pins, self.late_pins, used = _split(self.pins, _STANDING_SHARE * budget, count)
        room = min(_STANDING_SHARE * budget - used, _INSTRUCTION_SHARE * budget)
        self.instructions, too_many, _ = _split(self.instructions, room, count)
        return too_many

    def lines(self) -> list[Line]:
        best, rest = self.recalled[:_BEST], self.recalled[_BEST:]
        first = [*self.pins, *self.instructions, *self.called_for, *best]
        # Of the plans that nobody asked about, only the next goes before what was asked for.
        plans = [line for line in self.volunteered if line.section is Section.CALENDAR]
        later = plans[1:]
        sooner = [line for line in self.volunteered if not any(line is one for one in later)]
        return [*first, *self.late_pins, *sooner, *rest, *later]


def _split(
    lines: Sequence[Line], room: float, count: Callable[[str], int]
) -> tuple[list[Line], list[Line], int]:
    """Those that fit in turn, the others, and the tokens that the first take."""
    fitting, others, used = list[Line](), list[Line](), 0
    for line in lines:
        fits = used + (cost := count(f"- {line.text}\n")) <= room
        (fitting if fits else others).append(line)
        used += cost * fits
    return fitting, others, used


@dataclass(frozen=True, slots=True)
class BlockBuilder:
    search: Search
    mode: Mode = "chat"
    previous: ContextBlock | None = None
    is_opening: bool = False
    """At the start of a session, all that stands is told without a cue."""
    history: Sequence[Message] = ()
    """Errors among its tool results call for lessons and solutions, and for nothing else."""
    shown: Sequence[BlockLine] = ()
    """The rows of earlier blocks that the model still has."""
    trace: Trace | None = None

    def block(self, budget: int) -> ContextBlock:
        with masking_with(self.search.access.masker):
            return self._block(budget)

    def _block(self, budget: int) -> ContextBlock:
        access, trace = self.search.access, self.trace
        renderer = LineRenderer(access.config, access.now(), access.zone)
        own, *shared = (self._offer(search, renderer) for search in self.search.everywhere())
        for other in shared:
            own.add_shared(other)
        too_many = own.limit_standing(budget, access.count_tokens)
        repeated = own.remove_shown(self.shown) if self.shown else []
        if trace:
            trace.leave_out(too_many, "share")
            trace.leave_out(repeated, "shown_earlier")
        block = build_block(
            own.lines(), budget, access.count_tokens, trace.placed if trace else None
        )
        still_shown = {line.memory.id: line.memory for line in repeated if line.memory}
        return replace(block, still_shown=tuple(still_shown.values()))

    def _offer(self, search: Search, renderer: LineRenderer) -> _CandidateLines:
        with search.gathering() as found:
            relevant = relevant_hits(search, found, self.trace) if search.text.strip() else []
            sections = Sections(search, found, renderer, relevant, search.asker, self.is_opening)
            cued = [
                *because("precedent", sections.precedents()),
                *because("agenda", sections.agenda()),
                *sections.facts(),
                *because("named", sections.people_named()),
            ]
            offer = _CandidateLines(sections.pins(), cued)
            not_to_recall: set[int] = set()
            instructing: set[str] = set()
            if search is self.search:
                standing = StandingLines(search, found, renderer)
                offer.instructions = [*standing.withdrawn(self.shown), *standing.lines()]
                not_to_recall, instructing = standing.not_to_recall, standing.told
                if self.trace:
                    for line, reason in standing.untold():
                        self.trace.leave_out([line], reason)
                due = because("due", sections.due())
                offer.called_for[:0] = [*due, *sections.corrections(self.previous)]
                if offer.called_for or sections.hits or self.is_opening:
                    offer.volunteered = [
                        line
                        for section in self._volunteered()
                        for line in because(_REASONS[section], section(sections))
                    ]
                offer.called_for[:0] = notices(
                    search.access, found.replica, search.text, search.asker
                )
            hits, summaries = sections.hits, sections.summaries()
            lines = recalled_lines(found, hits, not_to_recall, sections.recalled, self.trace)
        offer.called_for += because("precedent", self._remedies(search, renderer))
        finished = search.finished(hits)
        best = list(distinct(finished))
        offer.recalled = list(
            {id(one): one for hit in best for one in lines[hit.memory.id]}.values()
        )
        if trace := self.trace:
            if sections.is_portrait:
                trace.chosen_by_importance(hits)
            trace.rescored(finished)
            trace.narrow(hits, finished, "limit")
            trace.narrow(finished, best, "duplicate")
            for memory in (hit.memory for hit in best):
                if not any(line.memory == memory for line in lines[memory.id]):
                    # A failed task is told by the line of its lesson.
                    is_told = memory.id in instructing or memory.kind == "task"
                    trace.drop(memory.id, "said_already" if is_told else "ended")
        offer.recalled[_BEST:_BEST] = summaries
        return offer

    def _remedies(self, search: Search, renderer: LineRenderer) -> list[Line]:
        """Each tool's error is a query of its own."""
        if not self.history:
            return []
        with search.access.reading() as replica:
            if not replica.items.of(Lesson) and not replica.items.of(Solution):
                return []
        lines: list[Line] = []
        for error in tool_errors(self.history):
            lookup = replace(search, text=sanitise(error, search.access.mask), earlier=[])
            with lookup.gathering() as found:
                lines += WorkLines(search.access, found, renderer).precedents()
        return lines

    def _volunteered(self) -> Sequence[_Section]:
        usual = _VOLUNTEERED[self.mode]
        if self.is_opening and Sections.unfinished_work not in usual:
            return (Sections.unfinished_work, *usual)
        return usual


@dataclass(frozen=True, slots=True)
class BlockRequest:
    """The arguments of `VividMemory.context`, in their order and not yet checked."""

    query: str
    budget: int | None
    limit: int | None
    preset: Preset | None
    history: Iterable[Message] | None
    focus: str | None
    mode: Mode | None
    person: str | None
    previous: ContextBlock | None
    filters: Filters


def context(access: Access, asked: BlockRequest, trace: Trace | None = None) -> ContextBlock:
    budget, previous = budget_of(access, asked.budget), asked.previous
    if not isinstance(previous, ContextBlock | None):
        raise InvalidInputError("previous must be a block that context() returned, not its text.")
    history = None if asked.history is None else History.of(asked.history, access.masker)
    person = validate.optional_name(asked.person, "person") or last_speaker(history or [])
    builder = BlockBuilder(
        _search_for_block(_grown(access, budget), asked, history, person),
        mode_of(access, asked.mode),
        previous,
        history=history or (),
        shown=history.shown if history else (),
        trace=trace,
    )
    block = builder.block(budget)
    return _with_changes(access, block, previous) if previous else block


def budget_of(access: Access, budget: int | None) -> int:
    return validate.whole_number(
        access.config.block.budget if budget is None else budget, "budget", 0
    )


def mode_of(access: Access, mode: Mode | None) -> Mode:
    return (
        access.config.block.mode if mode is None else validate.one_of(mode, "mode", get_args(Mode))
    )


def _search_for_block(
    access: Access, asked: BlockRequest, history: History | None, person: str | None
) -> Search:
    """It leaves out the turns of the `history`, which the model has already."""
    if asked.filters.get("include_sealed"):
        raise InvalidInputError("A sealed memory never goes into a block. Use recall() to read it.")
    text = sanitise(validate.text(asked.query, "The query"), access.mask)
    limit = access.config.block.limit if asked.limit is None else asked.limit
    return Search(
        access,
        text,
        access.select(asked.filters, history.text_hashes(access) if history else ()),
        validate.whole_number(limit, "limit", 1),
        preset_of(access, asked.preset),
        None if history is None else history.last_exchange(text),
        category_path(asked.focus),
        person,
    )


def _grown(access: Access, budget: int) -> Access:
    """A larger budget reaches further down the ranking."""
    if (growth := min(budget / _USUAL_BUDGET, _MOST_GROWTH)) <= 1:
        return access
    rules = access.config.block
    wider = {"limit": int(rules.limit * growth), "score_margin": rules.score_margin * growth**0.5}
    config = access.config.model_copy(update={"block": rules.model_copy(update=wider)})
    return replace(access, config=config)


def _with_changes(access: Access, block: ContextBlock, previous: ContextBlock) -> ContextBlock:
    faded, disputed, shown = [], [], {memory.id for memory in block.memories}
    with access.reading() as replica:
        for before in filter(lambda memory: memory.scope in access.visible, previous.memories):
            memory = replica.memories.get(before.id)
            if not (memory and access.may_tell(replica, memory)):
                faded.append(before.id)
            elif memory.disputes > before.disputes:
                disputed.append(memory.id)
            elif memory.id not in shown and has_faded(access, replica, memory):
                faded.append(memory.id)
    return replace(block, faded=tuple(faded), disputed=tuple(disputed))
