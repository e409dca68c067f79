"""How each kind of record reads in a block. Stored text passes through `as_data` here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, tzinfo

from vividmemory.config import Config
from vividmemory.config.engine import BlockConfig
from vividmemory.context.block import Line, Section
from vividmemory.mechanisms.emotions import name_of
from vividmemory.mechanisms.gist import gist, has_faded_to_gist
from vividmemory.records import AuditEntry, Hit, Insight, Memory, Pad, Reminder
from vividmemory.text.markers import as_data
from vividmemory.text.passages import split_passages
from vividmemory.text.sameness import Gist

_LONGEST_QUESTION = 120


@dataclass(frozen=True, slots=True)
class Wording:
    config: Config
    now: datetime
    zone: tzinfo | None

    def recalled(self, hit: Hit, question: str | None) -> Line:
        memory = hit.memory
        asked = f', asked "{as_data(question[-_LONGEST_QUESTION:])}"' if question else ""
        lead, place = f"{self._origin(memory)}{asked}: ", memory.last_said.timestamp()
        if hit.excerpt == memory.content or has_faded_to_gist(memory, self.now, self.config.gist):
            return Line(Section.RECALLED, lead + self._words(memory, hit.excerpt), memory, place)
        part = f"{lead}… {as_data(hit.excerpt)} …"
        return Line(Section.RECALLED, part, memory, place, lambda: lead + as_data(memory.content))

    def unbidden(self, memory: Memory) -> Line:
        words = self._words(memory, split_passages(memory.content)[0])
        return Line(Section.ON_THE_MIND, f"[unbidden] {self._origin(memory)}: {words}", memory)

    def insight(self, insight: Insight) -> Line:
        mark = "dream" if insight.is_dream else "insight"
        return Line(Section.ON_THE_MIND, f"[{mark}] {as_data(insight.text)}")

    def reminder(self, reminder: Reminder, source: Memory) -> Line:
        day = self._day(reminder.due)
        when = "Today" if day == self.now.date() else "Was due" if day < self.now.date() else "On"
        text = f"{when} {day}, from {self._origin(source)}: {as_data(reminder.text)}"
        return Line(Section.CALENDAR, text, source, reminder.due.timestamp())

    def feeling(self, mood: Pad, chemicals: Sequence[str]) -> str | None:
        name = name_of(mood)
        return f"Mood: {', '.join([name, *chemicals])}" if name != "neutral" or chemicals else None

    def audit(self, entries: Sequence[AuditEntry]) -> str:
        return "Lately: " + "; ".join(as_data(entry.detail.partition(",")[0]) for entry in entries)

    def _words(self, memory: Memory, text: str) -> str:
        is_faded = has_faded_to_gist(memory, self.now, self.config.gist)
        return as_data(gist(text, memory.emotion, self.config.gist) if is_faded else text)

    def _origin(self, memory: Memory) -> str:
        origin = f"{self._day(memory.at)} {_source(memory)}"
        if memory.restated_at and self._day(memory.restated_at) != self._day(memory.at):
            origin += f", again {self._day(memory.restated_at)}"
        if memory.marks and memory.disputes:
            origin += " [disputed]"
        return f"{origin} [image]" if memory.image else origin

    def _day(self, moment: datetime) -> date:
        return (moment.astimezone(self.zone) if self.zone else moment).date()


def distinct(hits: Sequence[Hit], config: BlockConfig) -> Iterator[Hit]:
    seen: list[Gist] = []
    for hit in hits:
        said = Gist.of(hit.excerpt, _source(hit.memory))
        if not any(said.repeats(other, config.duplicate_overlap) for other in seen):
            seen.append(said)
            yield hit


def _source(memory: Memory) -> str:
    if memory.speaker is None:
        return memory.role or memory.kind
    name = as_data(memory.speaker).replace(":", "：")
    return name if memory.role == "user" else f"{name} ({memory.role})"
