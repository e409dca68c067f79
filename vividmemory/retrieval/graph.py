"""Yggdrasil: one user's memories as a NetworkX graph, built on first use and then kept up."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Hashable
from typing import TYPE_CHECKING

from vividmemory.config.mechanisms import GraphConfig
from vividmemory.mechanisms.edges import bonds, names
from vividmemory.records import GLOBAL, Link, Memory
from vividmemory.storage.view import UserView
from vividmemory.text.terms import overlap

if TYPE_CHECKING:
    pass

_NEAREST = 3  # a new memory meets so many on either side, on each of its timelines


class Graph:
    """Ordinary edges follow from the memories. Links are stored, and are never pruned."""

    def __init__(self, view: UserView) -> None:
        import networkx

        self._view = view
        self._ordinary: networkx.Graph[str] = networkx.Graph()
        self._timelines: dict[Hashable, list[tuple[float, str]]] = defaultdict(list)
        self._rows_seen = 0
        self._edits_seen = len(view.edited)

    def edges_of(self, id: str, rules: GraphConfig) -> dict[str, dict[str, float]]:
        """By neighbour, strongest first, the weight of each kind of edge to it."""
        self._catch_up(rules)
        edges = {other: dict(edge["kinds"]) for other, edge in self._ordinary[id].items()}
        for link in self._view.items.citing(id, Link):
            for other in set(link.sources) - {id}:
                edges.setdefault(other, {})[link.kind] = link.weight
        return dict(sorted(edges.items(), key=lambda edge: -max(edge[1].values())))

    def _catch_up(self, rules: GraphConfig) -> None:
        view = self._view
        if (self._rows_seen, self._edits_seen) == (len(view.passages), len(view.edited)):
            return
        edited = view.edited[self._edits_seen :]
        self._ordinary.remove_nodes_from(edited)
        for id in dict.fromkeys([*view.passages.ids[self._rows_seen :], *edited]):
            if id in view.memories:
                self._add(view.memories[id], rules)
        self._rows_seen, self._edits_seen = len(view.passages), len(view.edited)

    def _add(self, memory: Memory, rules: GraphConfig) -> None:
        self._ordinary.add_node(memory.id)
        if not rules.enabled:
            return
        words = self._view.terms_of(memory.id)
        for id in self._candidates(memory, words):
            other = self._view.memories[id]
            if memory.scope != other.scope and GLOBAL not in (memory.scope, other.scope):
                continue
            if kinds := bonds(memory, other, overlap(words, self._view.terms_of(id)), rules):
                self._ordinary.add_edge(memory.id, id, kinds=kinds, rank=_rank(kinds))
                self._prune(id, rules)
        self._prune(memory.id, rules)

    def _candidates(self, memory: Memory, words: set[str]) -> list[str]:
        """A handful from each index, however large the store is."""
        row = self._view.rows[memory.id][0]
        ids = self._view.sharing_rare_terms(words, row)
        if row < self._rows_seen:  # an old memory that was edited has later ones to meet again
            ids += self._view.sharing_rare_terms(words)
        moment = memory.at.timestamp(), memory.id
        for key in (None, ("emotion", memory.emotion), *names(memory)):
            timeline = self._timelines[key]
            index = bisect_left(timeline, moment)
            ids += [id for _, id in timeline[max(0, index - _NEAREST) : index + _NEAREST]]
            if timeline[index : index + 1] != [moment]:
                insort(timeline, moment)
        return [id for id in dict.fromkeys(ids) if id != memory.id and id in self._ordinary]

    def _prune(self, id: str, rules: GraphConfig) -> None:
        if len(edges := self._ordinary[id]) > rules.max_edges:
            weakest = sorted(edges, key=lambda other: edges[other]["rank"])[: -rules.max_edges]
            self._ordinary.remove_edges_from((id, other) for other in weakest)


def _rank(kinds: dict[str, float]) -> tuple[float, float]:
    """An edge that rests on time alone goes first: a chat is full of them."""
    return sum(weight for kind, weight in kinds.items() if kind != "time"), kinds.get("time", 0)
