"""From lines to a block that fits its budget."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum

from vividmemory.records import ContextBlock, Memory
from vividmemory.text.markers import CLOSING, OPENING

_LONGEST_LINE = 0.4  # of the budget; a longer one is shown in its short form


class Section(Enum):
    """In their order in the block, from the stable to the changing."""

    ON_THE_MIND = "On the mind"
    RECALLED = "Recalled"
    CALENDAR = "Due and upcoming"
    FEELING = "Feeling"


@dataclass(frozen=True, slots=True)
class Line:
    section: Section
    text: str
    memory: Memory | None = None
    place: float = 0.0
    """Within its section."""
    in_full: Callable[[], str] | None = None
    """For a long memory, of which `text` shows only the part that matched."""


def build_block(lines: Sequence[Line], budget: int, count: Callable[[str], int]) -> ContextBlock:
    """`lines` come weightiest first. A memory is shown once."""
    if not lines:
        return ContextBlock()
    room = budget - count(_render([]))
    chosen: list[tuple[Line, str]] = []
    sections, shown = {Section.RECALLED}, set()
    for line in lines:
        if line.memory and line.memory.id in shown:
            continue
        text = _fullest(line, min(room, budget * _LONGEST_LINE), count)
        heading = "" if line.section in sections else f"# {line.section.value}\n"
        if (cost := count(f"{heading}- {text}\n")) <= room:
            chosen.append((line, text))
            room -= cost
            sections.add(line.section)
            shown.add(line.memory and line.memory.id)
    # A real tokeniser's counts don't add up exactly, and the budget is hard.
    while chosen:
        if (tokens := count(text := _render(chosen))) <= budget:
            return ContextBlock(
                text, tokens, tuple(line.memory for line, _ in chosen if line.memory)
            )
        chosen.pop()
    return ContextBlock()


def _fullest(line: Line, room: float, count: Callable[[str], int]) -> str:
    # No tokeniser packs more than a few characters into a token, so don't count a whole book.
    if line.in_full and line.memory and len(line.memory.content) <= 10 * room:
        whole = line.in_full()
        return whole if count(whole) <= room else line.text
    return line.text


def _render(chosen: Sequence[tuple[Line, str]]) -> str:
    rows = [OPENING]
    for section in Section:
        if own := [pair for pair in chosen if pair[0].section is section]:
            if section is not Section.RECALLED or len(rows) > 1:
                rows.append(f"# {section.value}")
            rows += (f"- {text}" for _, text in sorted(own, key=lambda pair: pair[0].place))
    return "\n".join([*rows, CLOSING])
