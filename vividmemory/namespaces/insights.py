"""`memory.insights`: what sleep has found, and other ways to look across memories."""

import builtins
import heapq
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, zip_longest
from typing import TypeVar, get_args

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.access.turns import sanitise
from vividmemory.llm import prompts
from vividmemory.mechanisms.at_ranking import in_this_state, present_feeling
from vividmemory.mechanisms.emotions import EMOTIONS, known_emotion, match, polarity
from vividmemory.mechanisms.vividness import vividness
from vividmemory.read import reader
from vividmemory.read.facts import facts_to_tell
from vividmemory.read.unprompted import may_volunteer
from vividmemory.records import Contradiction, Findings, Hit, Insight, InsightKind, Memory, Reminder
from vividmemory.records.knowledge import Claim, Fact
from vividmemory.retrieval.similar import closest_pairs, most_alike
from vividmemory.sleep.infer import reflect
from vividmemory.sleep.insights import dismiss
from vividmemory.text.terms import terms

_T = TypeVar("_T", Insight, Reminder, Fact)
_SAME_FEELING = 0.85
_CLOSE_IN_MEANING = 0.55
_NEARLY_AS_RELEVANT = 4.0  # log-odds
_LATEST_COMPARED = 2_000  # of each speaker and polarity


class Insights:
    """Gives what sleep has found, and other ways to look across memories."""

    def __init__(self, access: Access) -> None:
        self._access = access

    def list(self, kind: InsightKind | None = None) -> builtins.list[Insight]:
        """Return the insights, newest first."""
        if kind is not None:
            validate.one_of(kind, "kind", get_args(InsightKind))
        with self._access.reading() as replica:
            found = [
                insight
                for insight in self._access.items(replica, Insight)
                if kind in (None, insight.kind)
            ]
        return sorted(found, key=lambda insight: insight.at, reverse=True)

    def dismiss(self, id: str) -> None:
        """Remove an insight. It is not made again."""
        with self._access.writing() as write:
            dismiss(write, self._access.find_item(write.replica, Insight, id))

    def search(self, query: str, limit: int = 5) -> Findings:
        """Search memories, insights, reminders and facts, and return up to `limit` of each."""
        limit = validate.whole_number(limit, "limit", 1)
        memories = [hit.memory for hit in reader.recall(self._access, query, limit, None, None, {})]
        ids, words = {memory.id for memory in memories}, set(terms(query))

        def best(records: Sequence[_T], text_of: Callable[[_T], str]) -> tuple[_T, ...]:
            def fit(record: _T) -> int:
                is_cued = not ids.isdisjoint(record.sources)
                return 2 * len(words.intersection(terms(text_of(record)))) + is_cued

            return tuple(heapq.nlargest(limit, filter(fit, records), key=fit))

        with self._access.reading() as replica:
            undisputed = [
                insight
                for insight in self._access.items(replica, Insight)
                if not any(replica.memories[id].disputes for id in insight.sources)
            ]
            return Findings(
                tuple(memories),
                best(undisputed, lambda insight: insight.text),
                best(self._access.items(replica, Reminder), lambda reminder: reminder.text),
                best(facts_to_tell(self._access, replica, replica.items.of(Claim).values()), str),
            )

    def explore(self, query: str, limit: int = 10) -> builtins.list[Hit]:
        """Have the LLM split a vague query into two to four, and recall the best of each."""
        access, limit = self._access, validate.whole_number(limit, "limit", 1)
        text = sanitise(validate.filled_text(query, "The query"), self._access.mask)
        queries = (
            access.asker("Splitting a query").ask(prompts.split(text), prompts.Queries).queries
        )
        results = [reader.recall(access, part, limit, None, [], {}) for part in queries[:4]]
        hits: dict[str, Hit] = {}
        for hit in filter(None, chain.from_iterable(zip_longest(*results))):
            hits.setdefault(hit.memory.id, hit)
        return builtins.list(hits.values())[:limit]

    def reflect(self) -> Insight:
        """Have the LLM say what pattern the recent memories and the mood show, and keep that."""
        return reflect(self._access)

    def by_emotion(self, emotion: str, limit: int = 10) -> builtins.list[Memory]:
        """Return the memories whose present feeling is nearest to this, whatever their label."""
        wanted, limit = EMOTIONS[known_emotion(emotion)], validate.whole_number(limit, "limit", 1)
        with self._access.reading() as replica:
            feelings = [
                (present_feeling(memory, replica.strengths[memory.id]), memory)
                for memory in reversed(self._access.memories(replica))
            ]
        fits = [(1 if felt == wanted else match(felt, wanted), memory) for felt, memory in feelings]
        best = heapq.nlargest(limit, fits, key=lambda pair: pair[0])
        return [memory for fit, memory in best if fit >= _SAME_FEELING]

    def similar(self, memory_id: str, limit: int = 10) -> builtins.list[Memory]:
        """Return the memories that are most like this one."""
        limit = validate.whole_number(limit, "limit", 1)
        with self._access.reading() as replica:
            allowed = self._access.select({}).mask(replica)
            return most_alike(replica, self._access.find(replica, memory_id), allowed, limit)

    def contradictions(self, limit: int = 10) -> builtins.list[Contradiction]:
        """Return pairs of one speaker's memories, close in meaning and opposite in feeling."""
        limit = validate.whole_number(limit, "limit", 1)
        with self._access.reading() as replica:
            told: dict[tuple[str | None, int], builtins.list[Memory]] = defaultdict(builtins.list)
            for memory in self._access.memories(replica):
                if not memory.is_generated and not memory.merged_into:
                    told[memory.speaker, polarity(memory.feeling)].append(memory)
            pairs = []
            for speaker in dict.fromkeys(speaker for speaker, _ in told):
                liked, disliked = (told[speaker, sign][-_LATEST_COMPARED:] for sign in (1, -1))
                pairs += closest_pairs(replica, liked, disliked, _CLOSE_IN_MEANING)
        return [
            Contradiction(a, b, likeness) if a.at <= b.at else Contradiction(b, a, likeness)
            for a, b, likeness in heapq.nlargest(limit, pairs, key=lambda pair: pair[2])
        ]

    def active_self(self, query: str | None = None, limit: int = 10) -> builtins.list[Memory]:
        """Return the most vivid memories in the present mood, or those relevant to `query`."""
        access, now, limit = (
            self._access,
            self._access.now(),
            validate.whole_number(limit, "limit", 1),
        )
        hits = None if query is None else self._relevant_to(query, 3 * limit)
        with access.reading() as replica:
            mood, config = access.mind(replica, now).mood, access.config

            def presence(memory: Memory) -> float:
                strength = replica.strengths[memory.id]
                vivid = vividness(memory, strength, now, config)
                vivid = in_this_state(vivid, memory, mood, config.state_dependence)
                return vivid * (1 + match(present_feeling(memory, strength), mood))

            pool = access.memories(replica) if hits is None else [hit.memory for hit in hits]
            pool = [
                m
                for m in pool
                if m.id in replica.memories and may_volunteer(access, replica, m, now)
            ]
            return heapq.nlargest(limit, pool, key=presence)

    def _relevant_to(self, query: str, limit: int) -> builtins.list[Hit]:
        """Return only relevant memories, since a recall pads its results with anything."""
        hits = reader.recall(self._access, query, limit, None, None, {})
        return [hit for hit in hits if hit.score >= hits[0].score - _NEARLY_AS_RELEVANT]
