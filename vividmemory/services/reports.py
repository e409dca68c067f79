"""`memory.reports`: looking at memory's state, which never changes it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from statistics import fmean

from vividmemory.mechanisms import drift, vividness
from vividmemory.mechanisms.at_ranking import present_feeling
from vividmemory.mechanisms.emotions import name_of
from vividmemory.mechanisms.muninn import has_gone_cold
from vividmemory.records import Item, Memory, Stats, Strength
from vividmemory.records.reports import (
    Bias,
    DayReport,
    Distributions,
    Dossier,
    Drifted,
    DriftReport,
    GraphReport,
    StrengthReport,
)
from vividmemory.services import checks, reader
from vividmemory.services.mood import Mood, MoodState
from vividmemory.services.scope import Scope
from vividmemory.services.yggdrasil import Yggdrasil, branches, by_entity, reading_graph


@dataclass(frozen=True, slots=True)
class Overview:
    stats: Stats
    timeline: tuple[DayReport, ...]
    distributions: Distributions
    drift: DriftReport
    mood: MoodState
    graph: GraphReport


class Reports:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._config = scope, scope.config

    def strength(self, id: str) -> StrengthReport:
        """Where a memory stands on its forgetting curve."""
        with self._scope.reading() as view:
            return self._strength(self._scope.find(view, id), view.strengths[id], self._scope.now())

    def dossier(self, id: str) -> Dossier:
        """All that is known about one memory."""
        scope = self._scope
        with reading_graph(scope) as view:
            memory = scope.find(view, id)
            return Dossier(
                memory=memory,
                strength=self._strength(memory, view.strengths[id], scope.now()),
                drift=view.strengths[id].drift,
                neighbours=tuple(branch.memory for branch in branches(scope, view, id)),
                merged=tuple(other for other in scope.memories(view) if other.merged_into == id),
                derived=tuple(one for one in view.items.citing(id, Item) if scope.shows(view, one)),
            )

    def fading(self, days: int = 7) -> list[Memory]:
        """What will go cold within so many days unless it is recalled, the weightiest first."""
        then = self._scope.now() + timedelta(checks.whole_number(days, "days", 0, 36_500))
        states = self._states() if self._config.muninn.enabled else []
        found = [m for m, state in states if has_gone_cold(m, state, then, self._config)]
        return sorted(found, key=lambda memory: -memory.importance)

    def timeline(self) -> list[DayReport]:
        days: dict[date, list[float]] = defaultdict(list)
        for memory, _ in self._states():
            days[self._scope.local(memory.at).date()].append(memory.feeling.pleasure)
        return [DayReport(day, len(felt), fmean(felt)) for day, felt in sorted(days.items())]

    def distributions(self) -> Distributions:
        states, now = self._states(), self._scope.now()
        return Distributions(
            emotions=dict(Counter(memory.emotion for memory, _ in states).most_common()),
            importance=dict(sorted(Counter(memory.importance for memory, _ in states).items())),
            arcs=dict(Counter(memory.arc for memory, _ in states if memory.arc)),
            tiers=dict(Counter(vividness.tier(*state, now, self._config) for state in states)),
        )

    def drift(self) -> DriftReport:
        """Memories whose feeling has moved, and entities that are remembered one-sidedly."""
        if not (rules := self._config.drift).enabled:
            return DriftReport()
        states = self._states()
        feelings = {memory.id: present_feeling(memory, strength) for memory, strength in states}
        drifted = [
            Drifted(memory, name_of(feelings[memory.id]), distance, drift.speed(strength))
            for memory, strength in states
            if strength.drift
            and (distance := drift.distance(memory, strength)) >= rules.min_distance
        ]
        told = [memory for memory, _ in states if memory.role != "assistant"]
        biases = [
            Bias(entity, "positive" if bias[0] > 0 else "negative", bias[1], len(memories))
            for entity, memories in by_entity(told).items()
            if (bias := drift.bias([feelings[memory.id] for memory in memories], rules))
        ]
        return DriftReport(tuple(sorted(drifted, key=lambda one: -one.distance)), tuple(biases))

    def graph(self) -> GraphReport:
        import networkx

        yggdrasil = Yggdrasil(self._scope)
        graph = yggdrasil.graph()
        kinds = Counter(kind for *_, edge in graph.edges(data=True) for kind in edge["kinds"])
        return GraphReport(
            nodes=len(graph),
            edges=graph.number_of_edges(),
            roots=len(yggdrasil.roots()),
            components=networkx.number_connected_components(graph),
            edges_by_kind=dict(kinds),
        )

    def overview(self) -> Overview:
        """Every report, in one value."""
        return Overview(
            stats=reader.stats(self._scope),
            timeline=tuple(self.timeline()),
            distributions=self.distributions(),
            drift=self.drift(),
            mood=Mood(self._scope).get(),
            graph=self.graph(),
        )

    def _states(self) -> list[tuple[Memory, Strength]]:
        with self._scope.reading() as view:
            return [(memory, view.strengths[memory.id]) for memory in self._scope.memories(view)]

    def _strength(self, memory: Memory, strength: Strength, now: datetime) -> StrengthReport:
        return StrengthReport(
            vividness=vividness.vividness(memory, strength, now, self._config),
            tier=vividness.tier(memory, strength, now, self._config),
            stability=max(strength.stability, vividness.floors(memory, self._config)[0]),
            recalls=strength.recalls,
            storage=vividness.storage_strength(strength),
            retrieval=vividness.retrieval_strength(memory, strength, now, self._config),
        )
