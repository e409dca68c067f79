"""From lines to a block that fits its budget."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

from vividmemory.records import BlockLine, ContextBlock, Item, Memory
from vividmemory.records.organisation import Pin
from vividmemory.records.reports import Inclusion, Omission
from vividmemory.text.escaping import STANDING, UNTRUSTED, as_data, framed

_LONGEST_LINE = 0.4  # of the budget; a longer one is shown in its short form
# Each mark, what it stands for, and its name: the legend may not hold a tag or a brace itself.
_ESCAPES = (
    ("&lt;", "<＜", "a less-than sign"),
    ("｛", "{", "an ASCII opening brace"),
    ("｝", "}", "an ASCII closing brace"),
    ("⏎", "\n\r", "a line break"),
)

logger = logging.getLogger("vividmemory")


class Section(Enum):
    """In their order in the block, from the stable to the changing."""

    STANDING = STANDING.removeprefix("# ")
    GOALS = "Goals"
    FACTS = "Facts"
    IMPRESSIONS = "Impressions"
    WORK = "Lessons and tasks"
    ON_THE_MIND = "On the mind"
    RECALLED = "Recalled"
    IMAGES = "Images"
    CALENDAR = "Calendar"
    FORGOTTEN = "Asked to forget"
    CORRECTIONS = "Since the last block"
    FEELING = "Feeling"


@dataclass(frozen=True, slots=True)
class Line:
    section: Section
    text: str
    memory: Memory | None = None
    passage: str | None = None
    """The part of the memory that it shows, which no other line then repeats."""
    place: float = 0.0
    """Within its section."""
    in_full: Callable[[], str] | None = None
    """For a long memory, of which `text` shows only the part that matched."""
    cites: tuple[Memory | Item, ...] = ()
    """The records, apart from `memory`, whose words it holds."""
    score: float | None = None
    fact_id: str | None = None
    said_by: tuple[frozenset[str], ...] = ()
    """Ids of memories and facts. It is needless once all of one set are shown."""
    stands_in_for: frozenset[str] = frozenset()
    """Ids of memories. It is shown only if there is no room for them all."""
    needs: frozenset[str] = frozenset()
    """Ids of the memories that revise it. It is never shown without those that are on offer."""
    takes_back: bool = False
    derived_from: tuple[Memory, ...] = ()
    """The memories from which a fact or an insight was drawn."""
    reason: Inclusion = field(default="match", compare=False)
    """What offers it."""

    @property
    def pin(self) -> Pin | None:
        pins = (item for item in self.cites if isinstance(item, Pin))
        return next((pin for pin in pins if pin.unpinned_at is None), None)

    @property
    def memories(self) -> tuple[Memory, ...]:
        """Those that it tells of. A line that takes something back has none."""
        if self.takes_back:
            return ()
        return (*(one for one in self.sources if isinstance(one, Memory)), *self.derived_from)

    def is_among(self, shown: Mapping[str, Sequence[str]]) -> bool:
        """Whether an earlier block has it. `shown` has their rows, by their sources' ids."""
        rows = shown.get(next((one.id for one in self.sources), ""), ())
        if self.section is Section.RECALLED and self.memory and not self.memory.disputes:
            return any(as_data(self.passage or "") in row for row in rows)
        wordings = (self.text, self.in_full()) if rows and self.in_full else (self.text,)
        return any(f"- {text}" in rows for text in wordings)

    @property
    def sources(self) -> tuple[Memory | Item, ...]:
        return (self.memory, *self.cites) if self.memory else self.cites

    @property
    def subject(self) -> tuple[str, str | None] | None:
        """No two lines of a block have the same. A lesson may have been learned twice."""
        if not (memory := self.memory):
            return (self.text, None) if self.section is Section.GOALS else None
        return memory.content if memory.kind in ("lesson", "solution") else memory.id, self.passage


_ORDER = tuple(Section)
_Chosen = list[tuple[Line, str]]
_Report = Callable[[Line, str, Omission | None], None]


def because(reason: Inclusion, lines: Iterable[Line]) -> list[Line]:
    """Give this reason to the lines that have none of their own."""
    return [replace(line, reason=reason) if line.reason == "match" else line for line in lines]


def build_block(
    lines: Sequence[Line],
    budget: int,
    count: Callable[[str], int],
    report: _Report | None = None,
) -> ContextBlock:
    """`lines` come weightiest first. `report` is told each one's wording, and why if it is out."""
    chosen = _choose(lines, budget, count) if lines else []
    # A real tokeniser's counts don't add up exactly, and the budget is hard.
    while chosen and (tokens := count(text := _render(chosen))) > budget:
        chosen.pop()
    if report:
        _report_fates(lines, chosen, report)
    pinned = {line.pin.id for line, _ in chosen if line.pin}
    omitted = tuple(line.pin for line in lines if line.pin and line.pin.id not in pinned)
    if omitted:
        logger.warning(
            "A budget of %d tokens has no room for %d of the pins. Raise it, or unpin some.",
            budget,
            len(omitted),
        )
    if not chosen:
        return ContextBlock(omitted_pins=omitted)
    memories = {line.memory.id: line.memory for line, _ in chosen if line.memory}
    memories |= {memory.id: memory for line, _ in chosen for memory in line.memories}
    scores = {
        line.memory.id: line.score for line, _ in chosen if line.memory and line.score is not None
    }
    rows = tuple(_rows(chosen))
    return ContextBlock(text, tokens, tuple(memories.values()), omitted, lines=rows, scores=scores)


def _report_fates(lines: Sequence[Line], chosen: _Chosen, report: _Report) -> None:
    told, subjects = _told(chosen), {line.subject for line, _ in chosen} - {None}
    texts = {id(line): text for line, text in chosen}
    missing = {line.memory.id for line in lines if line.memory and not _is_said(line, told)}
    missing -= {line.memory.id for line, _ in chosen if line.memory}
    for line in lines:
        is_spare = bool(line.stands_in_for) and missing.isdisjoint(line.stands_in_for)
        if id(line) in texts:
            report(line, texts[id(line)], None)
        elif is_spare or _is_said(line, told) or line.subject in subjects:
            report(line, line.text, "said_already")
        else:
            report(line, line.text, "needs_revision" if line.needs & missing else "budget")


def _choose(lines: Sequence[Line], budget: int, count: Callable[[str], int]) -> _Chosen:
    chosen = _pack_once_each([line for line in lines if not line.stands_in_for], budget, count)
    if not any(line.stands_in_for for line in lines):
        return chosen
    told = _told(chosen)
    left_out = {line.memory.id for line in lines if line.memory and not _is_said(line, told)}
    left_out -= {line.memory.id for line, _ in chosen if line.memory}
    needed = [line for line in lines if not line.stands_in_for or line.stands_in_for & left_out]
    return _pack_once_each(needed, budget, count)


def _pack_once_each(lines: Sequence[Line], budget: int, count: Callable[[str], int]) -> _Chosen:
    """A line that others make needless gives up its room, and those others keep theirs."""
    chosen = _pack(lines, budget, count)
    while any(_is_said(line, _told(chosen)) for line, _ in chosen if line.said_by):
        told, kept = _told(chosen), {id(line) for line, _ in chosen}
        lines = [line for line in lines if not _is_said(line, told)]
        lines.sort(key=lambda line: id(line) not in kept)
        chosen = _pack(lines, budget, count)
    return chosen


def _told(chosen: _Chosen) -> set[str]:
    """The facts, and the memories that are shown whole."""
    return {line.fact_id for line, _ in chosen if line.fact_id} | {
        line.memory.id
        for line, text in chosen
        if line.memory and (line.passage == line.memory.content or text != line.text)
    }


def _is_said(line: Line, told: set[str]) -> bool:
    return any(ids <= told for ids in line.said_by)


def _pack(lines: Sequence[Line], budget: int, count: Callable[[str], int]) -> _Chosen:
    room = budget - count(framed([STANDING])) + count(f"{STANDING}\n")
    chosen: _Chosen = []
    sections: list[Section] = []
    shown = set()
    escapes: set[str] = set()
    waiting = {line.memory.id for line in lines if line.memory}
    for line in lines:
        if ((subject := line.subject) and subject in shown) or not waiting.isdisjoint(line.needs):
            continue
        text = _fullest(line, min(room, budget * _LONGEST_LINE), count)
        headings = _new_headings(sections, line.section)
        cost = count(f"{headings}- {text}\n")
        if new := _escapes_in(line, text) - escapes:
            cost += count(_legend(escapes | new)) - (count(_legend(escapes)) if escapes else 0)
        if cost <= room:
            escapes |= new
            chosen.append((line, text))
            room -= cost
            shown.add(subject)
            waiting.discard(line.memory.id if line.memory else "")
            if line.section not in sections:
                sections.append(line.section)
    return chosen


def _escapes_in(line: Line, text: str) -> set[str]:
    """A mark that a memory held from the start is no escape."""
    stored = line.memory.content if line.memory else ""
    return {
        mark
        for mark, originals, _ in _ESCAPES
        if mark in text and (mark not in stored or any(one in stored for one in originals))
    }


def _legend(escapes: set[str]) -> str:
    readings = (f"{mark} as {name}" for mark, _, name in _ESCAPES if mark in escapes)
    return f"- (Read {', '.join(readings)}.)\n"


def _new_headings(sections: list[Section], section: Section) -> str:
    if section in sections:
        return ""
    before = _headed(sections)
    is_first_data = section is not Section.STANDING and set(sections) <= {Section.STANDING}
    headings = (f"# {s.value}\n" for s in _headed([*sections, section]) if s not in before)
    return f"{UNTRUSTED}\n" * is_first_data + "".join(headings)


def _headed(sections: list[Section]) -> list[Section]:
    """Recalled memories need no heading if there is nothing else."""
    return [] if sections == [Section.RECALLED] else sections


def _fullest(line: Line, room: float, count: Callable[[str], int]) -> str:
    # No tokeniser packs more than a few characters into a token, so don't count a whole book.
    if line.in_full and line.memory and len(line.memory.content) <= 10 * room:
        whole = line.in_full()
        return whole if count(whole) <= room else line.text
    return line.text


def _render(chosen: _Chosen) -> str:
    return framed(row.text for row in _rows(chosen))


def _rows(chosen: _Chosen) -> Iterator[BlockLine]:
    present = [line.section for line, _ in chosen]
    sections = [section for section in _ORDER if section in present]
    for section in sections:
        if _headed(sections):
            yield BlockLine(f"# {section.value}")
        own = [pair for pair in chosen if pair[0].section is section]
        for line, text in sorted(own, key=lambda pair: pair[0].place):
            yield BlockLine(f"- {text}", line.sources)
    if escapes := {mark for line, text in chosen for mark in _escapes_in(line, text)}:
        yield BlockLine(_legend(escapes).rstrip())
