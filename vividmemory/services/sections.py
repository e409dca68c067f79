"""What each section of a block has to offer for one query. Hold the view's lock."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from itertools import islice
from random import Random

from vividmemory.context.agenda import asks_for_goals, asks_for_tasks, speaks_of
from vividmemory.context.block import Line, Section
from vividmemory.context.wording import Wording
from vividmemory.mechanisms import chemistry
from vividmemory.mechanisms.versions import short_fact_vividness
from vividmemory.mechanisms.vividness import tier
from vividmemory.mechanisms.working import at_hand
from vividmemory.records import AuditEntry, ContextBlock, Hit, Insight, Memory
from vividmemory.records.knowledge import Fact, ShortFact
from vividmemory.records.organisation import Goal, Slot, Summary
from vividmemory.records.work import Lesson, Task, is_made_of
from vividmemory.retrieval.candidates import Candidates
from vividmemory.retrieval.gate import matches_firmly
from vividmemory.retrieval.precedents import precedents
from vividmemory.retrieval.selection import weight_in
from vividmemory.services.claims import (
    FAINTEST_SHORT_FACT,
    facts_near,
    facts_of_the_user,
    fit,
    holds_value,
    is_beside_the_point,
    present,
    says_only,
)
from vividmemory.services.goals import by_priority
from vividmemory.services.lessons import current_project
from vividmemory.services.pins import standing_pins
from vividmemory.services.portraits import impressions_named, impressions_of, weightiest_first
from vividmemory.services.reinforcing import may_volunteer, wander
from vividmemory.services.reminding import due_reminders, near_reminders
from vividmemory.services.scope import Scope
from vividmemory.services.search import Search
from vividmemory.storage.view import UserView

_CUES = 3  # the best so many hits may bring something else to mind
_MOST = 3  # of what is volunteered in one section
_MOST_FACTS = 8
_MOST_ASKED_FOR = 10  # goals, and as many tasks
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
        looks_back = search.selection.until is not None  # then an early clock is meant
        self._facts_at = self._now if looks_back else present(self._view, self._now)
        self._found, self._person = found, person
        self._questions = {hit.memory.id: question for hit, question in relevant}
        self._tells_of_user = found.query.asks_about_self or is_opening
        wants_portrait = found.query.asks_about_self or (is_opening and not relevant)
        self.hits = self._portrait() if wants_portrait else [hit for hit, _ in relevant]

    def recalled(self, hit: Hit) -> Line:
        memory = hit.memory
        if memory.kind in ("lesson", "task", "solution"):
            return self._work_line(memory)
        told = self._told_by(hit)
        is_past = any(holds_value(memory.content, fact) for fact in told) and all(
            fact.valid_to and fact.valid_to <= self._facts_at for fact in told
        )
        line = self._wording.recalled(hit, self._questions.get(memory.id), is_past)
        if memory.kind != "fact" or memory.source != "consolidation" or memory.history:
            return line
        triples = (frozenset([fact.id]) for fact in told if says_only(memory.content, fact))
        return replace(line, said_by=tuple(filter(None, (frozenset(memory.cites), *triples))))

    def summaries(self) -> list[Line]:
        """Of the categories that hold several of the lesser hits, in case those find no room."""
        view, scope = self._view, self._scope
        lesser, lines = {hit.memory.id for hit in self.hits[_CUES:]}, []
        summaries = view.items.of(Summary).values() if len(lesser) >= _MOST else ()
        for summary in sorted(summaries, key=lambda summary: -summary.path.count("/")):
            members = frozenset(
                hit.memory.id
                for hit in self.hits
                if weight_in(view, hit.memory, summary.path, scope.visible) is not None
            )
            if (
                len(lesser & members) >= _MOST
                and scope.sees(summary)
                and all(self._may_offer(view.memories[id]) for id in summary.sources)
            ):
                lesser -= members
                lines.append(self._wording.summary(summary, members))
        return lines

    def pins(self) -> list[Line]:
        return list(map(self._wording.pin, standing_pins(self._scope, self._view)))

    def goals(self) -> Iterator[Line]:
        return map(self._wording.goal, self._active_goals()[:_MOST])

    def agenda(self) -> Iterator[Line]:
        """The goals and open tasks that the query asks for, or speaks of."""
        text, query = self._search.text, self._query
        if goals := self._active_goals():
            if not asks_for_goals(text):
                goals = [goal for goal in goals if speaks_of(query, goal.text)][:_MOST]
            yield from map(self._wording.goal, goals[:_MOST_ASKED_FOR])
        if tasks := self._open_tasks:
            if not asks_for_tasks(text):
                tasks = [task for task in tasks if speaks_of(query, task.content)][:_MOST]
            yield from map(self._work_line, tasks[:_MOST_ASKED_FOR])

    def facts(self) -> list[Line]:
        scored = [*self._lasting_facts(), *self._short_facts()]
        lines = [line for _, line in heapq.nlargest(_MOST_FACTS, scored, key=lambda pair: pair[0])]
        own = map(self._wording.fact, self._own_facts)
        return lines + [line for line in own if line not in lines]

    def person_present(self) -> list[Line]:
        return self._impressions(impressions_of(self._view, self._person)) if self._person else []

    def people_named(self) -> list[Line]:
        return self._impressions(impressions_named(self._view, self._query.terms.keys()), True)

    def precedents(self) -> Iterator[Line]:
        return map(self._work_line, precedents(self._found)[:_MOST])

    def unfinished_work(self) -> Iterator[Line]:
        """The current project's latest failing lessons and most urgent open tasks."""
        view, project = self._view, current_project(self._scope, self._view)
        lessons = reversed(list(view.items.of(Lesson).values()))
        failing = [one for one in lessons if one.is_failing and one.project in (None, project)]
        memories = (view.memories[lesson.memory_id] for lesson in failing)
        yield from map(self._work_line, islice(filter(self._may_offer, memories), _MOST))
        yield from map(self._work_line, self._open_tasks[:_MOST])

    def working(self) -> Iterator[Line]:
        scope, view = self._scope, self._view
        for slot in at_hand(scope.items(view, Slot), self._now, scope.config.working):
            memory = view.memories[slot.sources[0]]
            if memory.id not in self._questions and self._may_offer(memory):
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
                elif memory.id not in self._questions and has_faded(
                    self._scope, self._view, memory
                ):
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

    def _active_goals(self) -> list[Goal]:
        return by_priority([one for one in self._scope.items(self._view, Goal) if not one.paused])

    @cached_property
    def _open_tasks(self) -> list[Memory]:
        """The current project's, the most urgent first."""
        view = self._view
        if not (tasks := [task for task in view.items.of(Task).values() if task.status == "open"]):
            return []
        project = current_project(self._scope, view)
        tasks.sort(key=lambda task: -task.priority)
        memories = (view.memories[task.memory_id] for task in tasks if task.project == project)
        return list(filter(self._may_offer, memories))

    @cached_property
    def _own_facts(self) -> list[Fact]:
        if not self._tells_of_user:
            return []
        return facts_of_the_user(self._scope, self._view, self._facts_at)[:_PORTRAIT]

    def _told_by(self, hit: Hit) -> list[Fact]:
        """The facts that it is recalled for. A sentence has only some of its turn's."""
        memory = hit.memory
        return [
            fact
            for fact in self._facts
            if memory.id in fact.sources
            or (
                not set(memory.cites).isdisjoint(fact.sources) and holds_value(memory.content, fact)
            )
            if not is_beside_the_point(self._query, memory.content, fact)
        ]

    def _firm_hits(self) -> Iterator[Hit]:
        firm = matches_firmly(self._found) if self._questions else None
        for hit in self.hits[:_CUES]:
            indexes = map(self._found.index_of, self._view.rows[hit.memory.id])
            if firm is not None and any(i is not None and firm[i] for i in indexes):
                yield hit

    @cached_property
    def _facts(self) -> list[Fact]:
        recalled = [id for hit in self.hits for id in (hit.memory.id, *hit.memory.cites)]
        return facts_near(self._scope, self._view, self._query, recalled)

    def _lasting_facts(self) -> Iterator[tuple[float, Line]]:
        """Those that answer the query by themselves, or that the best hits told, unless weak."""
        if not self._facts:
            return
        told = [fact for hit in self._firm_hits() for fact in self._told_by(hit)]
        cued = {id for fact in told for id in (fact.id, fact.replaced_by)}
        for fact in filter(self._is_of_its_time, self._facts):
            score = fit(self._query, fact.subject, f"{fact.predicate} {fact.object}")
            if (score := score + (fact.id in cued)) >= 1:
                yield score, self._wording.fact(fact)

    def _short_facts(self) -> Iterator[tuple[float, Line]]:
        half_life = self._scope.config.facts.short_half_life_hours
        for fact in self._scope.items(self._view, ShortFact):
            if (
                short_fact_vividness(fact.at, self._now, half_life) >= FAINTEST_SHORT_FACT
                and (score := fit(self._query, fact.entity, f"{fact.attribute} {fact.value}")) >= 1
            ):
                yield score, self._wording.short_fact(fact)

    def _is_of_its_time(self, fact: Fact) -> bool:
        if self._query.periods:
            end = fact.valid_to.date() if fact.valid_to else None
            start = fact.valid_from.date()
            return any(
                start <= p.end and (end is None or p.start <= end) for p in self._query.periods
            )
        # Where nothing took its place, its end is the answer.
        is_the_last_word = fact.valid_from <= self._facts_at and fact.replaced_by is None
        return self._query.asks_past or is_the_last_word or fact.holds_at(self._facts_at)

    def _portrait(self) -> list[Hit]:
        """For "What do you know about me?", which no words can match: what matters most."""
        view = self._view
        told = (
            memory
            for memory in weightiest_first(view, self._found.allowed)
            if may_volunteer(self._scope, view, memory, self._now, even_cold=True)
        )
        return [
            Hit(memory, 0.0, {}, view.passages.texts[view.rows[memory.id][0]])
            for memory in islice(told, _PORTRAIT)
        ]

    def _impressions(self, memories: Iterable[Memory], even_cold: bool = False) -> list[Line]:
        told = (
            m
            for m in memories
            if self._may_offer(m) and (even_cold or not has_faded(self._scope, self._view, m))
        )
        weightiest = heapq.nlargest(_MOST, told, key=lambda m: (m.importance, m.at, m.content))
        return [self._wording.volunteered(Section.IMPRESSIONS, memory) for memory in weightiest]

    def _work_line(self, memory: Memory) -> Line:
        if lessons := self._view.items.citing(memory.id, Lesson):
            return self._wording.lesson(lessons[0], memory)
        if tasks := self._view.items.citing(memory.id, Task):
            return self._lesson_from(tasks[0]) or self._wording.task(tasks[0], memory)
        return self._wording.work(memory)

    def _lesson_from(self, task: Task) -> Line | None:
        """It says all that the failed task would, and what to do about it."""
        for lesson in self._view.items.of(Lesson).values() if task.status == "failed" else ():
            memory = self._view.memories[lesson.memory_id]
            if is_made_of(lesson, task) and self._may_offer(memory):
                return self._wording.lesson(lesson, memory)
        return None

    def _may_offer(self, memory: Memory) -> bool:
        """Whether it may be told unasked, under the call's filters."""
        is_allowed = self._found.allowed[self._view.rows[memory.id][0]]
        return bool(is_allowed) and memory.privacy == "open" and not memory.disputes


def has_faded(scope: Scope, view: UserView, memory: Memory) -> bool:
    """Gone cold. What is unfinished is still told, however cold it is."""
    strength = view.strengths[memory.id]
    return not memory.unfinished and tier(memory, strength, scope.now(), scope.config) == "cold"
