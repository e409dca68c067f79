"""What each section of a block has to offer for one query. Hold the view's lock."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import cached_property
from random import Random

from vividmemory.context.block import Line, Section
from vividmemory.context.wording import Wording
from vividmemory.mechanisms import chemistry
from vividmemory.mechanisms.versions import normal, short_fact_vividness
from vividmemory.mechanisms.vividness import tier
from vividmemory.mechanisms.working import at_hand
from vividmemory.records import AuditEntry, ContextBlock, Hit, Insight, Memory
from vividmemory.records.knowledge import Fact, ShortFact
from vividmemory.records.organisation import Filing, Goal, Pin, Slot, Summary
from vividmemory.records.work import Lesson, Task
from vividmemory.retrieval.candidates import Candidates
from vividmemory.services.claims import FAINTEST_SHORT_FACT, facts_near, fit
from vividmemory.services.goals import by_priority
from vividmemory.services.lessons import active_lessons, current_project
from vividmemory.services.reinforcing import may_volunteer, wander
from vividmemory.services.reminding import due_reminders, near_reminders
from vividmemory.services.search import Search

_CUES = 3  # the best so many hits may bring something else to mind
_MOST = 3  # of what is volunteered in one section
_MOST_FACTS = 8
_PORTRAIT = 12
_LATELY = timedelta(hours=12)


class Sections:
    def __init__(
        self,
        search: Search,
        found: Candidates,
        wording: Wording,
        relevant: Sequence[tuple[Hit, str | None]],
        person: str | None,
        is_opening: bool,
    ) -> None:
        self._search, self._scope, self._wording = search, search.scope, wording
        self._view, self._query, self._now = found.view, found.query, wording.now
        self._person = person
        self._questions = {hit.memory.id: question for hit, question in relevant}
        self._wants_portrait = found.query.asks_about_self or (is_opening and not relevant)
        self.hits = self._portrait() if self._wants_portrait else [hit for hit, _ in relevant]

    def recalled(self, hit: Hit) -> Line:
        memory, items = hit.memory, self._view.items
        if memory.kind == "lesson" and (lessons := items.citing(memory.id, Lesson)):
            return self._wording.lesson(lessons[0], memory)
        if memory.kind == "task" and (tasks := items.citing(memory.id, Task)):
            return self._wording.task(tasks[0], memory)
        told = [fact for fact in self._facts if {memory.id, *memory.cites} & {*fact.sources}]
        is_past = bool(told) and all(f.valid_to and f.valid_to <= self._now for f in told)
        return self._wording.recalled(hit, self._questions.get(memory.id), is_past)

    def condensed(self) -> tuple[list[Hit], list[Line]]:
        """The hits, less the lesser ones of a large category, and the summaries in their place."""
        items, scope = self._view.items, self._scope
        if not items.of(Summary):
            return self.hits, []
        by_path: dict[str, list[Hit]] = defaultdict(list)
        for hit in self.hits[_CUES:]:
            for filing in filter(scope.sees, items.citing(hit.memory.id, Filing)):
                by_path[filing.path].append(hit)
        summaries = {
            summary.path: summary
            for summary in items.of(Summary).values()
            if len(by_path[summary.path]) >= _MOST and scope.may_tell(self._view, summary)
        }
        covered = {hit.memory.id for path in summaries for hit in by_path[path]}
        hits = [hit for hit in self.hits if hit.memory.id not in covered]
        return hits, list(map(self._wording.summary, summaries.values()))

    def pins(self) -> Iterator[Line]:
        pins = self._scope.items(self._view, Pin)
        return (self._wording.pin(pin) for pin in pins if pin.unpinned_at is None)

    def goals(self) -> Iterator[Line]:
        active = [goal for goal in self._scope.items(self._view, Goal) if not goal.paused]
        return map(self._wording.goal, by_priority(active)[:_MOST])

    def facts(self) -> list[Line]:
        return self._fact_lines

    def impressions(self) -> Iterator[Line]:
        view, kinds = self._view, self._view.passages.kind
        if self._person and "impression" in kinds.codes:
            rows = (kinds.among({"impression"}) & self._search.selection.mask(view)).nonzero()[0]
            theirs = {
                memory
                for memory in map(view.memory_at, rows.tolist())
                if normal(memory.about or "") == normal(self._person)
                and self._may_volunteer(memory)
            }
            for memory in heapq.nlargest(_MOST, theirs, key=lambda m: (m.importance, m.at, m.id)):
                yield self._wording.volunteered(Section.IMPRESSIONS, memory)

    def work(self) -> Iterator[Line]:
        """The current project's failing lessons and open tasks, with no cue."""
        scope, view = self._scope, self._view
        project = current_project(scope, view)
        failing = [one for one in active_lessons(scope, view) if one.is_failing]
        for lesson in [one for one in failing if one.project in (None, project)][:_MOST]:
            if self._may_volunteer(memory := view.memories[lesson.memory_id], even_cold=True):
                yield self._wording.lesson(lesson, memory)
        tasks = [t for t in scope.items(view, Task) if (t.status, t.project) == ("open", project)]
        for task in sorted(tasks, key=lambda task: -task.priority)[:_MOST]:
            if self._may_volunteer(memory := view.memories[task.memory_id], even_cold=True):
                yield self._wording.task(task, memory)

    def working(self) -> Iterator[Line]:
        scope, view = self._scope, self._view
        slots = [slot for slot in view.items.of(Slot).values() if scope.may_tell(view, slot)]
        recalled = {hit.memory.id for hit in self.hits}
        for slot in at_hand(slots, self._now, scope.config.working):
            memory = view.memories[slot.sources[0]]
            if (
                memory.id not in recalled
                and memory.content not in self._search.selection.unwanted_texts
            ):
                yield self._wording.volunteered(Section.ON_THE_MIND, memory)

    def musings(self) -> Iterator[Line]:
        """An insight that the best hits bring up, and now and then a memory that nothing does."""
        scope, view, near = self._scope, self._view, [hit.memory for hit in self.hits]
        cued = [
            insight
            for memory in near[:_CUES]
            for insight in view.items.citing(memory.id, Insight)
            if scope.may_tell(view, insight)
            and not any(view.memories[id].disputes for id in insight.sources)
        ]
        if cued:
            yield self._wording.insight(max(cued, key=lambda insight: (insight.at, insight.id)))
        if near and scope.config.involuntary.enabled:
            # Chance, yet the same request must give the same bytes.
            rng = Random(f"{self._now.date()} {self._search.text}")
            if stray := wander(scope, view, near, self._search.selection, rng):
                yield self._wording.volunteered(Section.ON_THE_MIND, stray, "[unbidden] ")

    def due(self) -> Iterator[Line]:
        for reminder in due_reminders(self._scope, self._view, self._now):
            yield self._wording.reminder(reminder, self._view.memories[reminder.sources[0]])

    def calendar(self) -> Iterator[Line]:
        for reminder in near_reminders(self._scope, self._view, self._now):
            yield self._wording.reminder(reminder, self._view.memories[reminder.sources[0]])

    def corrections(self, previous: ContextBlock | None) -> Iterator[Line]:
        for before in previous.memories if previous else ():
            memory = self._view.memories.get(before.id)
            if memory and self._scope.may_tell(self._view, memory):
                if memory.disputes > before.disputes:
                    yield self._wording.correction(memory, "Now disputed")
                elif memory.id not in self._questions and self._is_cold(memory):
                    yield self._wording.correction(memory, "Has faded")

    def feeling(self) -> Iterator[Line]:
        scope = self._scope
        if not scope.config.block.inner_life:
            return
        mind = scope.mind(self._view, self._now)
        if feeling := self._wording.feeling(mind.mood, chemistry.standing_out(mind.surplus)):
            yield Line(Section.FEELING, feeling)
            causes = [
                entry
                for entry in self._view.items.of(AuditEntry).values()
                if entry.kind != "mood" and entry.at >= self._now - _LATELY
                if scope.may_tell(self._view, entry)
            ]
            if latest := heapq.nlargest(_MOST, causes, key=lambda entry: entry.number):
                yield Line(Section.FEELING, self._wording.audit(latest[::-1]))

    @cached_property
    def _facts(self) -> list[Fact]:
        recalled = [id for hit in self.hits for id in (hit.memory.id, *hit.memory.cites)]
        return facts_near(self._scope, self._view, self._query, recalled)

    @cached_property
    def _fact_lines(self) -> list[Line]:
        """Facts that answer the query by themselves, or that the best hits told."""
        query, wording = self._query, self._wording
        cues = {id for hit in self.hits[:_CUES] for id in (hit.memory.id, *hit.memory.cites)}
        replaced = {fact.replaced_by for fact in self._facts if not cues.isdisjoint(fact.sources)}
        scored = [
            (score, wording.fact(fact))
            for fact in self._facts
            if self._is_of_its_time(fact)
            for is_cued in [fact.id in replaced or not cues.isdisjoint(fact.sources)]
            if (score := fit(query, fact.subject, f"{fact.predicate} {fact.object}") + is_cued) >= 1
        ]
        half_life = self._scope.config.facts.short_half_life_hours
        scored += [
            (score, wording.short_fact(short))
            for short in self._scope.items(self._view, ShortFact)
            if short_fact_vividness(short.at, self._now, half_life) >= FAINTEST_SHORT_FACT
            if (score := fit(query, short.entity, f"{short.attribute} {short.value}")) >= 1
        ]
        return [line for _, line in heapq.nlargest(_MOST_FACTS, scored, key=lambda pair: pair[0])]

    def _is_of_its_time(self, fact: Fact) -> bool:
        if self._query.periods:
            end = fact.valid_to.date() if fact.valid_to else None
            start = fact.valid_from.date()
            return any(
                start <= p.end and (end is None or p.start <= end) for p in self._query.periods
            )
        return self._query.asks_past or fact.holds_at(self._now)

    def _portrait(self) -> list[Hit]:
        """For "What do you know about me?", which no words can match: what matters most."""
        view = self._view
        told = (
            memory
            for memory in self._search.selection.memories(view)
            if memory.kind in ("turn", "note", "fact")
            and self._may_volunteer(memory, even_cold=True)
        )
        weightiest = heapq.nlargest(_PORTRAIT, told, key=lambda m: (m.importance, m.at))
        return [Hit(m, 0.0, {}, view.passages.texts[view.rows[m.id][0]]) for m in weightiest]

    def _may_volunteer(self, memory: Memory, even_cold: bool = False) -> bool:
        return may_volunteer(self._scope, self._view, memory, self._now, even_cold)

    def _is_cold(self, memory: Memory) -> bool:
        return (
            tier(memory, self._view.strengths[memory.id], self._now, self._scope.config) == "cold"
        )
