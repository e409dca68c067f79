"""Yggdrasil: one user's memories as a NetworkX graph, built on first use and then kept up."""

from bisect import bisect_left, insort
from collections import defaultdict
from typing import TYPE_CHECKING

from vividmemory.config import GraphConfig
from vividmemory.mechanisms.edges import bonds
from vividmemory.records import Memory
from vividmemory.storage.view import UserView
from vividmemory.text.terms import overlap, terms

if TYPE_CHECKING:
    import networkx

# A new memory meets this many others from each index, however large the store is.
_RAREST_TERMS = 5
_NEAREST = 3


class Graph:
    def __init__(self, view: UserView) -> None:
        import networkx

        self._view = view
        self._graph: networkx.Graph[str] = networkx.Graph()
        self._timelines: dict[str | None, list[tuple[float, str]]] = defaultdict(list)
        self._rows_seen = 0
        self._edits_seen = len(view.edited)

    def current(self, rules: GraphConfig) -> "networkx.Graph[str]":
        view = self._view
        edited = view.edited[self._edits_seen :]
        self._graph.remove_nodes_from(edited)
        for id in dict.fromkeys([*edited, *view.passages.ids[self._rows_seen :]]):
            if id in view.memories:
                self._add(view.memories[id], rules)
        self._rows_seen, self._edits_seen = len(view.passages), len(view.edited)
        return self._graph

    def _add(self, memory: Memory, rules: GraphConfig) -> None:
        self._graph.add_node(memory.id)
        words = set(terms(memory.content))
        for id in self._candidates(memory):
            other = self._view.memories[id]
            if kinds := bonds(memory, other, overlap(words, set(terms(other.content))), rules):
                self._graph.add_edge(memory.id, id, kinds=kinds, weight=max(kinds.values()))
                self._prune(id, rules)
        self._prune(memory.id, rules)

    def _candidates(self, memory: Memory) -> list[str]:
        view = self._view
        row = view.rows[memory.id][0]
        words = set(terms(view.passages.texts[row]))
        rows = view.keywords.rows_before(row, words, _RAREST_TERMS, _NEAREST)
        ids = [view.passages.ids[row] for row in rows]
        for timeline in (self._timelines[None], self._timelines[memory.emotion]):
            moment = memory.at.timestamp(), memory.id
            index = bisect_left(timeline, moment)
            ids += [id for _, id in timeline[max(0, index - _NEAREST) : index + _NEAREST]]
            insort(timeline, moment)
        return [id for id in dict.fromkeys(ids) if id != memory.id and id in self._graph]

    def _prune(self, id: str, rules: GraphConfig) -> None:
        """Keep the best edges. One that rests on time alone goes first: a chat is full of them."""
        edges = self._graph[id]
        ranked = sorted(
            edges, key=lambda n: (set(edges[n]["kinds"]) != {"time"}, edges[n]["weight"])
        )
        self._graph.remove_edges_from((id, other) for other in ranked[: -rules.max_edges])
