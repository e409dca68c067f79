"""What each section of a block has to offer for one query."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from datetime import timedelta
from itertools import islice
from random import Random

from vividmemory.access.access import Access
from vividmemory.context.agenda import asks_for_goals, asks_for_tasks, speaks_of
from vividmemory.context.excerpts import Excerpt
from vividmemory.context.facts import FactLines
from vividmemory.context.pack import Line, Section, because
from vividmemory.context.render import LineRenderer
from vividmemory.context.work import WorkLines
from vividmemory.mechanisms import chemistry
from vividmemory.mechanisms.vividness import tier
from vividmemory.mechanisms.working import at_hand
from vividmemory.read.items import by_priority, standing_pins
from vividmemory.read.reminders import due_reminders, near_reminders
from vividmemory.read.search import Search
from vividmemory.read.unprompted import may_volunteer, pick_involuntary_memory
from vividmemory.records import AuditEntry, ContextBlock, Hit, Insight, Memory, Reminder
from vividmemory.records.knowledge import normal
from vividmemory.records.memory import MACHINE_ROLES
from vividmemory.records.organisation import Goal, Summary, WorkingEntry
from vividmemory.retrieval.candidates import Candidates, Question
from vividmemory.retrieval.revisions import LIKELY, revisions
from vividmemory.retrieval.selection import weight_in
from vividmemory.storage.column import Mask
from vividmemory.storage.replica.replica import Replica
from vividmemory.text.terms import terms

_CUES = 3  # the best so many hits may bring something else to mind
_MOST = 3  # of what is volunteered in one section
_MOST_ASKED_FOR = 10  # goals, and as many tasks
_PORTRAIT = 12
_LATELY = timedelta(hours=12)


class Sections:
    def __init__(
        self,
        search: Search,
        found: Candidates,
        renderer: LineRenderer,
        relevant: Sequence[tuple[Hit, Question | None]],
        person: str | None,
        is_opening: bool,
    ) -> None:
        self._search, self._access, self._renderer = search, search.access, renderer
        self._replica, self._query, self._now = found.replica, found.query, renderer.now
        self._found, self._person = found, person
        self._questions = {hit.memory.id: question for hit, question in relevant}
        self._tells_of_user = found.query.asks_about_self or is_opening
        self.is_portrait = found.query.asks_about_self or (is_opening and not relevant)
        self.hits = self._portrait() if self.is_portrait else [hit for hit, _ in relevant]
        self._facts = FactLines(search, found, renderer, self.hits)
        self._work = WorkLines(search.access, found, renderer)

    def recalled(self, hit: Hit, excerpt: Excerpt, mark: str) -> Line:
        if hit.memory.kind in ("lesson", "task", "solution"):
            return self._work.line_of(hit.memory)
        return self._facts.recalled(hit, excerpt, self._questions.get(hit.memory.id), mark)

    def summaries(self) -> list[Line]:
        """Of the categories that hold several of the lesser hits, in case those find no room."""
        replica, access = self._replica, self._access
        lesser, lines = {hit.memory.id for hit in self.hits[_CUES:]}, []
        summaries = replica.items.of(Summary).values() if len(lesser) >= _MOST else ()
        for summary in sorted(summaries, key=lambda summary: -summary.path.count("/")):
            members = frozenset(
                hit.memory.id
                for hit in self.hits
                if weight_in(replica, hit.memory, summary.path, access.visible) is not None
            )
            if (
                len(lesser & members) >= _MOST
                and access.may_tell(replica, summary)
                and all(self._found.may_offer(replica.memories[id]) for id in summary.sources)
            ):
                lesser -= members
                lines.append(self._renderer.summary(summary, members))
        return lines

    def pins(self) -> list[Line]:
        return list(map(self._renderer.pin, standing_pins(self._access, self._replica)))

    def goals(self) -> Iterator[Line]:
        return map(self._renderer.goal, self._active_goals()[:_MOST])

    def agenda(self) -> Iterator[Line]:
        """The goals and open tasks that the query asks for, or speaks of."""
        text, query = self._search.text, self._query
        if goals := self._active_goals():
            if not asks_for_goals(text):
                goals = [goal for goal in goals if speaks_of(query, goal.text)][:_MOST]
            yield from map(self._renderer.goal, goals[:_MOST_ASKED_FOR])
        if tasks := self._work.open_tasks:
            if not asks_for_tasks(text):
                tasks = [task for task in tasks if speaks_of(query, task.content)][:_MOST]
            yield from map(self._work.line_of, tasks[:_MOST_ASKED_FOR])

    def facts(self) -> list[Line]:
        lines = self._facts.for_the_query(self.hits[:_CUES] if self._questions else [])
        own = self._facts.of_the_user() if self._tells_of_user else []
        others = (line for line in own if line not in lines)
        return because("fact", lines) + because("fact_of_user", others)

    def person_present(self) -> list[Line]:
        return (
            self._impressions(impressions_of(self._replica, self._person)) if self._person else []
        )

    def people_named(self) -> list[Line]:
        return self._impressions(
            impressions_named(self._replica, self._query.terms.keys()), even_cold=True
        )

    def precedents(self) -> Iterator[Line]:
        return self._work.precedents()

    def unfinished_work(self) -> Iterator[Line]:
        return self._work.unfinished()

    def working(self) -> Iterator[Line]:
        access, replica = self._access, self._replica
        for slot in at_hand(access.items(replica, WorkingEntry), self._now, access.config.working):
            memory = replica.memories[slot.sources[0]]
            if memory.id not in self._questions and self._found.may_offer(memory):
                yield self._renderer.volunteered(Section.ON_THE_MIND, memory)

    def insight_lines(self) -> Iterator[Line]:
        """An insight that the best hits bring up, and now and then a memory that nothing does."""
        access, replica, near = self._access, self._replica, [hit.memory for hit in self.hits]
        cued = [
            insight
            for memory in near[:_CUES]
            for insight in replica.items.citing(memory.id, Insight)
            if access.may_tell(replica, insight)
        ]
        if cued:
            latest = max(cued, key=lambda insight: (insight.at, insight.id))
            sources = tuple(replica.memories[id] for id in latest.sources)
            yield replace(self._renderer.insight(latest), derived_from=sources)
        if near and access.config.involuntary.enabled:
            # Chance, yet the same request must give the same bytes.
            rng = Random(f"{self._now.date()} {self._search.text}")
            if stray := pick_involuntary_memory(access, replica, near, self._search.selection, rng):
                line = self._renderer.volunteered(Section.ON_THE_MIND, stray, "[unbidden] ")
                yield replace(line, reason="unbidden")

    def due(self) -> Iterator[Line]:
        for reminder in due_reminders(self._access, self._replica, self._now):
            yield from self._reminder_lines(reminder)

    def calendar(self) -> Iterator[Line]:
        for reminder in near_reminders(self._access, self._replica, self._now):
            yield from self._reminder_lines(reminder)

    def corrections(self, previous: ContextBlock | None) -> Iterator[Line]:
        for before in previous.memories if previous else ():
            memory = self._replica.memories.get(before.id)
            if memory and self._access.may_tell(self._replica, memory):
                if memory.disputes > before.disputes:
                    yield self._renderer.correction(memory, "Now disputed")
                elif memory.id not in self._questions and has_faded(
                    self._access, self._replica, memory
                ):
                    yield self._renderer.correction(memory, "Has faded")

    def feeling(self) -> Iterator[Line]:
        access = self._access
        if not access.config.block.inner_life:
            return
        mind = access.mind(self._replica, self._now)
        if feeling := self._renderer.feeling(mind.mood, chemistry.standing_out(mind.surplus)):
            yield Line(Section.FEELING, feeling)
            causes = [
                entry
                for entry in self._replica.items.of(AuditEntry).values()
                if entry.kind != "mood" and entry.at >= self._now - _LATELY
                if access.may_tell(self._replica, entry)
            ]
            if latest := heapq.nlargest(_MOST, causes, key=lambda entry: entry.number):
                yield Line(Section.FEELING, self._renderer.audit(latest[::-1]), cites=tuple(latest))

    def _reminder_lines(self, reminder: Reminder) -> Iterator[Line]:
        """What may have put it right or called it off comes with it."""
        replica, source = self._replica, self._replica.memories[reminder.sources[0]]
        own = replica.statements.of_memory.get(source.id, ())
        olds = [number for number in own if replica.text_of(number) in reminder.text]
        later = {
            one.memory.id: one
            for possible in revisions(self._found, olds, len(olds))
            for one in possible
            if one.chance >= LIKELY and one.memory.id not in reminder.sources
            if self._found.may_offer(one.memory)
        }
        for one in later.values():
            line = self._renderer.volunteered(Section.CALENDAR, one.memory, "[later] ")
            yield replace(line, place=reminder.due.timestamp() + 1, reason="correction")
        yield replace(self._renderer.reminder(reminder, source), needs=frozenset(later))

    def _active_goals(self) -> list[Goal]:
        return by_priority(
            [one for one in self._access.items(self._replica, Goal) if not one.paused]
        )

    def _portrait(self) -> list[Hit]:
        """For "What do you know about me?", which no words can match: what matters most."""
        replica = self._replica
        told = (
            memory
            for memory in weightiest_first(replica, self._found.allowed)
            if may_volunteer(self._access, replica, memory, self._now, even_cold=True)
        )
        return [
            Hit(memory, 0.0, {}, replica.passages.texts[replica.rows[memory.id][0]])
            for memory in islice(told, _PORTRAIT)
        ]

    def _impressions(self, memories: Iterable[Memory], even_cold: bool = False) -> list[Line]:
        told = (
            m
            for m in memories
            if self._found.may_offer(m)
            and (even_cold or not has_faded(self._access, self._replica, m))
        )
        weightiest = heapq.nlargest(_MOST, told, key=lambda m: (m.importance, m.at, m.content))
        return [self._renderer.volunteered(Section.IMPRESSIONS, memory) for memory in weightiest]


def has_faded(access: Access, replica: Replica, memory: Memory) -> bool:
    """Gone cold. What is unfinished is still told, however cold it is."""
    strength = replica.strengths[memory.id]
    return not memory.unfinished and tier(memory, strength, access.now(), access.config) == "cold"


def weightiest_first(replica: Replica, allowed: Mask) -> Iterator[Memory]:
    """What the user told, by importance and then the newest first. Take only what you need."""
    passages = replica.passages
    told = allowed & passages.kind.among({"turn", "note", "fact"})
    told &= ~passages.role.among(MACHINE_ROLES)
    for importance in range(10, 0, -1):
        rows = (told & (passages.importance.values == importance)).nonzero()[0]
        for row in rows[passages.at.values[rows].argsort(kind="stable")][::-1]:
            if replica.rows[(memory := replica.memory_at(row)).id][0] == row:
                yield memory


def impressions_of(replica: Replica, name: str) -> list[Memory]:
    return _Index.of(replica).impressions(normal(name))


def impressions_named(replica: Replica, words: Set[str]) -> list[Memory]:
    """Of those whose whole name is among the words. An impression's own text rarely has it."""
    if "impression" not in replica.passages.kind.codes:
        return []
    index = _Index.of(replica)
    names = sorted(name for name, its in index.terms.items() if its and its <= words)
    return [memory for name in names for memory in index.impressions(name)]


class _Index:
    def __init__(self, replica: Replica) -> None:
        self._replica, self._rows_read = replica, 0
        self._ids: dict[str, set[str]] = defaultdict(set)
        self.terms: dict[str, frozenset[str]] = {}

    @staticmethod
    def of(replica: Replica) -> "_Index":
        index, kinds = replica.derived(_Index), replica.passages.kind
        new = kinds.column.values[index._rows_read :] == kinds.codes.get("impression", -1)
        for row in (new.nonzero()[0] + index._rows_read).tolist():
            if replica.passages.alive.values[row]:
                memory = replica.memory_at(row)
                index._ids[name := normal(memory.about or "")].add(memory.id)
                index.terms[name] = frozenset(terms(name))
        index._rows_read = len(replica.passages)
        return index

    def impressions(self, name: str) -> list[Memory]:
        memories = self._replica.memories
        return [memories[id] for id in self._ids.get(name, ()) if id in memories]
