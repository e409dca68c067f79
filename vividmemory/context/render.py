"""How each kind of record reads in a block. Stored text passes through `as_data` here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, tzinfo

from vividmemory.config import Config
from vividmemory.context.excerpts import Excerpt
from vividmemory.context.pack import Line, Section
from vividmemory.mechanisms.emotions import name_of
from vividmemory.mechanisms.gist import gist, has_faded_to_gist
from vividmemory.records import AuditEntry, Hit, Insight, Item, Memory, Pad, Reminder
from vividmemory.records.knowledge import Claim, Fact, ShortFact
from vividmemory.records.organisation import Goal, Pin, Summary
from vividmemory.records.work import Lesson, Task
from vividmemory.retrieval.candidates import Question
from vividmemory.text.dates.zones import local_time
from vividmemory.text.escaping import as_data
from vividmemory.text.passages import split_passages

_LONGEST_QUESTION = 120
_LONGEST_SOURCE = 40
_LONGEST_WORK = 480  # bytes, which follow tokens better than characters do
_LONGEST_OUTCOME = 200


@dataclass(frozen=True, slots=True)
class LineRenderer:
    config: Config
    now: datetime
    zone: tzinfo | None

    def recalled(self, hit: Hit, excerpt: Excerpt, question: Question | None, mark: str) -> Line:
        memory = hit.memory
        asked = f', asked "{as_data(question.text[-_LONGEST_QUESTION:])}"' if question else ""
        marks = "".join(f" [{one}]" for one in (mark, "pasted" * excerpt.is_pasted) if one)
        lead = f"{self._origin(memory)}{marks}{asked}: "
        section = Section.IMAGES if memory.image else Section.RECALLED
        cites, place = (question.memory,) if question else (), memory.last_said.timestamp()
        text, passage = lead + self._words(memory, excerpt.text), excerpt.text
        if passage != memory.content:
            passage = passage.strip("… ")
        line = Line(section, text, memory, passage, place, cites=cites, score=hit.score)
        if excerpt.may_grow and not has_faded_to_gist(memory, self.now, self.config.gist):
            return replace(
                line, in_full=lambda: lead + as_data(memory.without_retired(memory.content))
            )
        return line

    def instruction(
        self, memory: Memory, words: str, amended: Sequence[tuple[Memory, str]]
    ) -> Line:
        """`amended` are the corrections that came right after it."""
        text = " → ".join(map(as_data, [words, *(correction for _, correction in amended)]))
        return Line(
            Section.STANDING,
            f"{self._origin(memory)}: {text}",
            memory,
            words,
            memory.at.timestamp(),
            cites=tuple(later for later, _ in amended),
            reason="instruction",
        )

    def withdrawn(self, source: Memory | Item, words: str) -> Line:
        text = f"No longer wanted: {as_data(words)}"
        return Line(Section.STANDING, text, cites=(source,), takes_back=True, reason="withdrawn")

    def volunteered(self, section: Section, memory: Memory, mark: str = "") -> Line:
        passage = split_passages(memory.content)[0]
        text = f"{mark}{self._origin(memory)}: {self._words(memory, passage)}"
        return Line(section, text, memory, passage, memory.last_said.timestamp())

    def correction(self, memory: Memory, what: str) -> Line:
        words = as_data(memory.without_retired(split_passages(memory.content)[0]))
        text = f"{what}: {self._origin(memory)}: {words}"
        return Line(Section.CORRECTIONS, text, cites=(memory,), takes_back=True, reason="changed")

    def pin(self, pin: Pin) -> Line:
        topic = f"{as_data(pin.topic)}: " if pin.topic else ""
        return Line(Section.STANDING, topic + as_data(pin.text), cites=(pin,), reason="pin")

    def goal(self, goal: Goal) -> Line:
        return Line(
            Section.GOALS, f"{as_data(goal.text)} (priority {goal.priority} of 5)", cites=(goal,)
        )

    def fact(self, fact: Fact, claim: Claim) -> Line:
        start = self._day(fact.valid_from)
        span = (
            f"since {start}" if fact.valid_to is None else f"{start} to {self._day(fact.valid_to)}"
        )
        if fact.closed_because and not fact.replaced_by:
            span += f", ended: {as_data(fact.closed_because)}"
        text = f"{as_data(str(fact))} ({span})"
        return Line(
            Section.FACTS, text, place=fact.valid_from.timestamp(), cites=(claim,), fact_id=fact.id
        )

    def short_fact(self, fact: ShortFact) -> Line:
        text = as_data(f"{fact.entity}, {fact.attribute}: {fact.value}")
        return Line(
            Section.FACTS,
            f"{text} (as of {self._day(fact.at)})",
            place=fact.at.timestamp(),
            cites=(fact,),
        )

    def lesson(self, lesson: Lesson, memory: Memory) -> Line:
        if not lesson.attempts or (last := lesson.attempts[-1]).diagnosis == lesson.trigger:
            return self.work(memory)
        outcome = "worked" if last.succeeded else "failed"
        why = f" ({last.diagnosis})" if last.diagnosis else ""
        return self.work(memory, outcome=f" | last attempt {outcome}: {last.action}{why}")

    def task(self, task: Task, memory: Memory) -> Line:
        return self.work(memory, f", {task.status}", f" → {task.outcome}" if task.outcome else "")

    def work(self, memory: Memory, status: str = "", outcome: str = "") -> Line:
        """An error's trace can be long, and the remedy after it must still fit."""

        def worded(content: str, outcome: str) -> str:
            return f"{self._origin(memory)}{status}: {as_data(content + outcome)}"

        return Line(
            Section.WORK,
            worded(_ends(memory.content, _LONGEST_WORK), _ends(outcome, _LONGEST_OUTCOME)),
            memory,
            place=memory.at.timestamp(),
            in_full=lambda: worded(memory.content, outcome),
        )

    def summary(self, summary: Summary, members: frozenset[str]) -> Line:
        mark = f"[summary of {as_data(summary.path)}, for {len(members)} matching memories]"
        return Line(
            Section.RECALLED,
            f"{mark} {as_data(summary.text)}",
            cites=(summary,),
            stands_in_for=members,
            reason="summary",
        )

    def insight(self, insight: Insight) -> Line:
        mark = "dream" if insight.is_dream else "insight"
        return Line(Section.ON_THE_MIND, f"[{mark}] {as_data(insight.text)}", cites=(insight,))

    def reminder(self, reminder: Reminder, source: Memory) -> Line:
        day = self._day(reminder.due)
        when = "Today" if day == self.now.date() else "Was due" if day < self.now.date() else "On"
        due = local_time(reminder.due, self.zone)
        hour = f" {due:%H:%M}" if due.hour or due.minute else ""
        words = as_data(source.without_retired(reminder.text))
        text = f"{when} {day}{hour}, from {self._origin(source)}: {words}"
        return Line(Section.CALENDAR, text, source, reminder.text, reminder.due.timestamp())

    def feeling(self, mood: Pad, chemicals: Sequence[str]) -> str | None:
        name = name_of(mood)
        return f"Mood: {', '.join([name, *chemicals])}" if name != "neutral" or chemicals else None

    def audit(self, entries: Sequence[AuditEntry]) -> str:
        return "Lately: " + "; ".join(as_data(entry.detail.partition(",")[0]) for entry in entries)

    def _words(self, memory: Memory, text: str) -> str:
        text = memory.without_retired(text)
        is_faded = has_faded_to_gist(memory, self.now, self.config.gist)
        return as_data(gist(text, memory.emotion, self.config.gist) if is_faded else text)

    def _origin(self, memory: Memory) -> str:
        origin = "document" if memory.document else f"{self._day(memory.at)} {_voice(memory)}"
        if memory.source and memory.kind != "fact":  # whose kind says as much
            origin += f" via {_label(_ends(memory.source, _LONGEST_SOURCE))}"
        if memory.restated_at and self._day(memory.restated_at) != self._day(memory.at):
            origin += f", again {self._day(memory.restated_at)}"
        if memory.marks and memory.disputes:
            origin += " [disputed]"
        return origin

    def _day(self, moment: datetime) -> date:
        return local_time(moment, self.zone).date()


def distinct(hits: Sequence[Hit]) -> Iterator[Hit]:
    """Drop only what has a better hit's very words: one changed word may mean the opposite."""
    seen = set()
    for hit in hits:
        said = (
            _voice(hit.memory),
            *hit.excerpt.casefold()
            .replace(",", " ")
            .replace("'m ", " am ")
            .rstrip(".!。！ ")
            .split(),
        )
        if said not in seen:
            seen.add(said)
            yield hit


def _ends(text: str, size: int) -> str:
    """Its beginning and its end, in so many bytes."""
    if len(data := text.encode()) <= size:
        return text
    return " … ".join(
        end.decode(errors="ignore") for end in (data[: size // 2], data[-size // 2 :])
    )


def _voice(memory: Memory) -> str:
    if memory.about:
        return f"impression of {_label(memory.about)}"
    if memory.speaker is None:
        return memory.role or memory.kind
    name = _label(memory.speaker)
    return f"{name} (assistant)" if memory.role == "assistant" else name


def _label(name: str) -> str:
    """A plain colon would pass for the one after which a memory's words begin."""
    return as_data(name).replace(":", "：")
