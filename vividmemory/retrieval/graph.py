"""Yggdrasil: one user's memories as a NetworkX graph, built on first use and then kept up."""

from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Hashable

from vividmemory.config.mechanisms import GraphConfig
from vividmemory.mechanisms.edges import bonds, edge_rank, names
from vividmemory.records import Link, Memory
from vividmemory.storage.replica.replica import Replica
from vividmemory.text.terms import overlap

_NEAREST = 3  # a new memory meets so many on either side, on each of its timelines


def graph_of(replica: Replica, scopes: frozenset[str]) -> "Graph":
    """One for each set of readers, or what they cannot see would take a node's few edges."""
    graphs = replica.derived(_graphs)
    scopes = frozenset(
        s for s in scopes if not s.startswith("session:") or s in replica.passages.scope.codes
    )
    if scopes not in graphs:
        graphs[scopes] = Graph(replica, scopes)
    return graphs[scopes]


def _graphs(_replica: Replica) -> dict[frozenset[str], "Graph"]:
    return {}


class Graph:
    """Ordinary edges follow from the memories. Links are stored, and are never pruned."""

    def __init__(self, replica: Replica, scopes: frozenset[str]) -> None:
        import networkx

        self._replica, self._scopes = replica, scopes
        self._ordinary: networkx.Graph[str] = networkx.Graph()
        self._timelines: dict[Hashable, list[tuple[float, str]]] = defaultdict(list)
        self._waiting: deque[str] = deque()
        self._rows_seen = self._last_row_added = 0
        self._edits_seen = len(replica.edited)

    def edges_of(self, id: str, rules: GraphConfig) -> dict[str, dict[str, float]]:
        """By neighbour, strongest first, the weight of each kind of edge to it."""
        self.catch_up(rules)
        edges = {other: dict(edge["kinds"]) for other, edge in self._ordinary[id].items()}
        for link in self._replica.items.citing(id, Link):
            for other in set(link.sources) - {id}:
                if other in self._ordinary and link.scope in self._scopes:
                    edges.setdefault(other, {})[link.kind] = link.weight
        return dict(sorted(edges.items(), key=lambda edge: -max(edge[1].values())))

    def catch_up(self, rules: GraphConfig, at_most: int | None = None) -> bool:
        """Add what is new or changed, or only so much of it. True if nothing is left."""
        replica, waiting = self._replica, self._waiting
        changed = [*replica.passages.ids[self._rows_seen :], *replica.edited[self._edits_seen :]]
        changed = [id for id in changed if not self._has_the_same_bonds(id)]
        for id in changed:
            self._remove(id)
        waiting += dict.fromkeys(changed)
        self._rows_seen, self._edits_seen = len(replica.passages), len(replica.edited)
        for _ in range(min(len(waiting), at_most or len(waiting))):
            memory = replica.memories.get(waiting[0])
            if memory and memory.scope in self._scopes and memory.id not in self._ordinary:
                self._add(memory, rules)
            waiting.popleft()
        return not waiting

    def _has_the_same_bonds(self, id: str) -> bool:
        """Adding a node again would not bring back the edges that later ones made to it."""
        memory = self._replica.memories.get(id)
        if memory is None or id not in self._ordinary:
            return False
        return _bonding(memory) == _bonding(self._ordinary.nodes[id]["memory"])

    def _add(self, memory: Memory, rules: GraphConfig) -> None:
        self._ordinary.add_node(memory.id, memory=memory)
        if not rules.enabled:
            return
        words = self._replica.terms_of(memory.id)
        for id in self._candidates(memory, words):
            other = self._replica.memories[id]
            if kinds := bonds(memory, other, overlap(words, self._replica.terms_of(id)), rules):
                self._ordinary.add_edge(memory.id, id, kinds=kinds, rank=edge_rank(kinds))
                self._prune(id, rules)
        self._prune(memory.id, rules)

    def _remove(self, id: str) -> None:
        if id in self._ordinary:
            memory = self._ordinary.nodes[id]["memory"]
            for key in _timelines_of(memory):
                timeline, moment = self._timelines[key], (memory.at.timestamp(), id)
                del timeline[bisect_left(timeline, moment) : bisect_right(timeline, moment)]
                if not timeline:
                    del self._timelines[key]
            self._ordinary.remove_node(id)

    def _candidates(self, memory: Memory, words: set[str]) -> list[str]:
        """A handful from each index, however large the store is."""
        row = self._replica.rows[memory.id][0]
        ids = self._replica.sharing_rare_terms(words, row)
        if row < self._last_row_added:  # an old memory that was edited has later ones to meet again
            ids += self._replica.sharing_rare_terms(words)
        self._last_row_added = max(self._last_row_added, row)
        moment = memory.at.timestamp(), memory.id
        for key in _timelines_of(memory):
            timeline = self._timelines[key]
            index = bisect_left(timeline, moment)
            ids += [id for _, id in timeline[max(0, index - _NEAREST) : index + _NEAREST]]
            timeline.insert(index, moment)
        return [id for id in dict.fromkeys(ids) if id != memory.id and id in self._ordinary]

    def _prune(self, id: str, rules: GraphConfig) -> None:
        if len(edges := self._ordinary[id]) > rules.max_edges:
            weakest = sorted(edges, key=lambda other: edges[other]["rank"])[: -rules.max_edges]
            self._ordinary.remove_edges_from((id, other) for other in weakest)


def _bonding(memory: Memory) -> object:
    return memory.content, memory.at, memory.emotion, memory.entities, memory.scope


def _timelines_of(memory: Memory) -> list[Hashable]:
    return [None, ("emotion", memory.emotion), *sorted(names(memory))]
