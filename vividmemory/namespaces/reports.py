"""`memory.reports`: looking at memory's state, which never changes it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, Unpack

import numpy as np

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.context import build, replay
from vividmemory.context.trace import Trace
from vividmemory.mechanisms import drift, vividness
from vividmemory.mechanisms.at_ranking import present_feeling
from vividmemory.mechanisms.emotions import name_of
from vividmemory.mechanisms.sleep.muninn import has_gone_cold
from vividmemory.namespaces.mood import Mood
from vividmemory.namespaces.yggdrasil import Yggdrasil, by_entity
from vividmemory.read import reader
from vividmemory.records import ContextBlock, Filters, Item, Memory, Mode, Moment, Preset
from vividmemory.records.items import Night
from vividmemory.records.memory import Strength
from vividmemory.records.reports import (
    Bias,
    ConversationReport,
    DayReport,
    Distributions,
    Dossier,
    Drifted,
    DriftReport,
    Explanation,
    GraphReport,
    Overview,
    Replay,
    StrengthReport,
)
from vividmemory.retrieval.counts import counts_of
from vividmemory.storage.column import Scores
from vividmemory.text.dates.zones import host_zone

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_QUARTER_HOUR = 900


class Reports:
    """Describes the state of a user's memory, and never changes it."""

    def __init__(self, access: Access) -> None:
        self._access, self._config = access, access.config

    def explain(
        self,
        query: str,
        *,
        budget: int | None = None,
        at: Moment | None = None,
        limit: int | None = None,
        preset: Preset | None = None,
        history: Iterable[Any] | None = None,
        focus: str | None = None,
        mode: Mode | None = None,
        person: str | None = None,
        previous: ContextBlock | None = None,
        **filters: Unpack[Filters],
    ) -> Explanation:
        """Return the block that `context` gives, now or `at` some time, and what it left out."""
        asked = build.BlockRequest(
            query, budget, limit, preset, history, focus, mode, person, previous, filters
        )
        trace = Trace()
        return trace.explanation(build.context(self._as_of(at), asked, trace))

    def conversations(self) -> list[ConversationReport]:
        """Return the sessions that `replay` can show, the latest first."""
        return replay.conversations(self._access)

    def replay(self, session: str | None, *, limit: int = 25, offset: int = 0) -> Replay:
        """Return a session's turns, each with the block that it got and the reasons for it."""
        return replay.replay(
            self._access,
            validate.optional_name(session, "session"),
            validate.whole_number(limit, "limit", 1),
            validate.whole_number(offset, "offset", 0),
        )

    def strength(self, id: str, *, at: Moment | None = None) -> StrengthReport:
        """Return where a memory stands on its forgetting curve, now or `at` some time."""
        now = self._as_of(at).now()
        with self._access.reading() as replica:
            return self._strength(self._access.find(replica, id), replica.strengths[id], now)

    def dossier(self, id: str, *, neighbours: bool = True) -> Dossier:
        """Return all that is known about a memory, with its `neighbours` or without."""
        access = self._access
        near = Yggdrasil(access).neighbours(id) if validate.flag(neighbours, "neighbours") else []
        with access.reading() as replica:
            memory = access.find(replica, id)
            merged = [other for other in replica.memories.values() if other.merged_into == id]
            return Dossier(
                memory=memory,
                strength=self._strength(memory, replica.strengths[id], access.now()),
                drift=replica.strengths[id].drift,
                neighbours=tuple(branch.memory for branch in near),
                merged=tuple(sorted(filter(access.sees, merged), key=lambda other: other.at)),
                derived=tuple(
                    item for item in replica.items.citing(id, Item) if access.shows(replica, item)
                ),
            )

    def nights(self) -> list[Night]:
        """Return the counts of the latest sleeps that did anything, newest first."""
        with self._access.reading() as replica:
            return self._access.items(replica, Night)[::-1]

    def fading(self, days: int = 7) -> list[Memory]:
        """Return the memories that will go cold within `days` days, the most important first."""
        then = self._access.now() + timedelta(validate.whole_number(days, "days", 0, 36_500))
        states = self._states() if self._config.muninn.enabled else []
        found = [m for m, state in states if has_gone_cold(m, state, then, self._config)]
        return sorted(found, key=lambda memory: -memory.importance)

    def timeline(self) -> list[DayReport]:
        """Return each day's number of memories and mean valence, oldest first."""
        with self._access.reading() as replica:
            rows, counts_by_row = self._access.rows(replica), counts_of(replica, self._config)
            times, felt = replica.passages.at.values[rows], counts_by_row.column("pleasure")[rows]
            offsets = counts_by_row.column("utc_offset")[rows]
        zone = self._access.zone
        is_converted = np.ones(len(rows), np.bool_) if zone else offsets == 0  # as `local_time`
        offsets[is_converted] = _offsets(times[is_converted], zone or host_zone())
        days, which, sizes = np.unique(
            (times + offsets) // vividness.DAY, return_inverse=True, return_counts=True
        )
        means = np.bincount(which, felt) / sizes
        return [
            DayReport(_EPOCH.date() + timedelta(day), size, mean)
            for day, size, mean in zip(days.tolist(), sizes.tolist(), means.tolist(), strict=True)
        ]

    def distributions(self) -> Distributions:
        """Count the memories by emotion, importance, arc and tier."""
        with self._access.reading() as replica:
            rows, counts_by_row = self._access.rows(replica), counts_of(replica, self._config)
            importance = np.bincount(replica.passages.importance.values[rows]).tolist()
            tiers = counts_by_row.tiers(self._access.now().timestamp())
            return Distributions(
                emotions=counts_by_row.counts("emotion", rows),
                importance={level: size for level, size in enumerate(importance) if size},
                arcs=counts_by_row.counts("arc", rows),
                tiers={name: n for name, mask in tiers.items() if (n := int(mask[rows].sum()))},
            )

    def drift(self) -> DriftReport:
        """Return the memories whose feeling has moved, and the entities remembered one-sidedly."""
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
        told = [memory for memory, _ in states if not memory.is_generated]
        biases = [
            Bias(entity, "positive" if bias[0] > 0 else "negative", bias[1], len(memories))
            for entity, memories in by_entity(told).items()
            if (bias := drift.bias([feelings[memory.id] for memory in memories], rules))
        ]
        return DriftReport(tuple(sorted(drifted, key=lambda entry: -entry.distance)), tuple(biases))

    def graph(self) -> GraphReport:
        """Count the graph's nodes, edges, roots and components."""
        import networkx

        yggdrasil = Yggdrasil(self._access)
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
        """Return every report in one value."""
        return Overview(
            stats=reader.stats(self._access),
            timeline=tuple(self.timeline()),
            distributions=self.distributions(),
            drift=self.drift(),
            mood=Mood(self._access).get(),
            graph=self.graph(),
        )

    def _as_of(self, at: Moment | None) -> Access:
        if at is None:
            return self._access
        moment = validate.moment(at, "at", self._access.zone, validate.END_OF_DAY)
        return replace(self._access, clock=lambda: moment)

    def _states(self) -> list[tuple[Memory, Strength]]:
        with self._access.reading() as replica:
            return [
                (memory, replica.strengths[memory.id]) for memory in self._access.memories(replica)
            ]

    def _strength(self, memory: Memory, strength: Strength, now: datetime) -> StrengthReport:
        return StrengthReport(
            vividness=vividness.vividness(memory, strength, now, self._config),
            tier=vividness.tier(memory, strength, now, self._config),
            stability=max(strength.stability, vividness.floors(memory, self._config)[0]),
            recalls=strength.recalls,
            storage=vividness.storage_strength(strength),
            retrieval=vividness.retrieval_strength(memory, strength, now, self._config),
            reinforced_at=strength.reinforced_at,
        )


def _offsets(times: Scores, zone: tzinfo) -> Scores:
    """Return the zone's offset in seconds at each timestamp. Clocks change on the quarter hour."""
    quarters, which = np.unique(times // _QUARTER_HOUR, return_inverse=True)
    starts = (_EPOCH + timedelta(seconds=q * _QUARTER_HOUR) for q in quarters.tolist())
    offsets = (start.astimezone(zone).utcoffset() or timedelta() for start in starts)
    return np.array([offset.total_seconds() for offset in offsets])[which]
