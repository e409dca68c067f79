"""From ranked hits to a block that fits its budget."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import tzinfo

from vividmemory.config import BlockConfig
from vividmemory.records import ContextBlock, Hit, Memory
from vividmemory.text.markers import CLOSING, OPENING, as_data
from vividmemory.text.sameness import Gist

_LONGEST_QUESTION = 120
_SHOWN_WHOLE_UP_TO = 0.25  # of the budget; a longer memory is shown as the passage that matched


@dataclass(frozen=True, slots=True)
class _Line:
    memory: Memory
    text: str


def build_block(
    hits: Sequence[Hit],
    questions: Mapping[str, str],
    budget: int,
    config: BlockConfig,
    count_tokens: Callable[[str], int],
    zone: tzinfo | None,
) -> ContextBlock:
    room = budget - count_tokens(_render([]))
    lines = []
    for hit in _distinct(hits, config.duplicate_overlap):
        line = _line(
            hit,
            questions.get(hit.memory.id),
            min(room, budget * _SHOWN_WHOLE_UP_TO),
            count_tokens,
            zone,
        )
        cost = count_tokens(line.text + "\n")
        if cost <= room:
            lines.append(line)
            room -= cost
    # A real tokeniser's counts don't add up exactly, and the budget is hard.
    while lines:
        shown = sorted(lines, key=lambda line: line.memory.at)
        text = _render(shown)
        if (tokens := count_tokens(text)) <= budget:
            return ContextBlock(text, tokens, tuple(line.memory for line in lines))
        lines.pop()
    return ContextBlock()


def _distinct(hits: Sequence[Hit], threshold: float) -> Iterator[Hit]:
    seen: list[Gist] = []
    for hit in hits:
        gist = Gist.of(hit.excerpt, _source(hit.memory))
        if not any(gist.repeats(other, threshold) for other in seen):
            seen.append(gist)
            yield hit


def _line(
    hit: Hit,
    question: str | None,
    room: float,
    count_tokens: Callable[[str], int],
    zone: tzinfo | None,
) -> _Line:
    memory, words = hit.memory, hit.memory.content
    # No tokeniser packs more than a few characters into a token, so don't count a whole book.
    if hit.excerpt != words and (len(words) > 10 * room or count_tokens(words) > room):
        words = f"… {hit.excerpt} …"
    day = (memory.at.astimezone(zone) if zone else memory.at).date()
    asked = f', asked "{as_data(question[-_LONGEST_QUESTION:])}"' if question else ""
    return _Line(memory, f"- {day} {_source(memory)}{asked}: {as_data(words)}")


def _source(memory: Memory) -> str:
    if memory.speaker is None:
        return memory.role or memory.kind
    name = as_data(memory.speaker).replace(":", "：")
    return name if memory.role == "user" else f"{name} ({memory.role})"


def _render(lines: Sequence[_Line]) -> str:
    return "\n".join([OPENING, *(line.text for line in lines), CLOSING])
