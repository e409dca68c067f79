"""`memory.yggdrasil`: the graph of how memories are tied together."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.mechanisms.edges import is_root, names
from vividmemory.read.facts import versions_seen
from vividmemory.read.graph import branches, reading_graph
from vividmemory.records import Branch, Link, Memory
from vividmemory.records.knowledge import Fact, normal
from vividmemory.retrieval.similar import Neighbours
from vividmemory.sleep.infer import infer_links
from vividmemory.storage.replica.replica import Replica

if TYPE_CHECKING:
    import networkx

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Yggdrasil:
    """The graph of memories. The first call builds it, and later ones add only what is new."""

    def __init__(self, access: Access) -> None:
        self._access = access

    def roots(self) -> list[Memory]:
        """Return anchors, flashbulbs and the most important memories, the weightiest first."""
        with self._access.reading() as replica:
            memories = self._access.memories(replica)
        roots = (memory for memory in memories if is_root(memory, self._access.config.graph))
        return sorted(roots, key=lambda memory: -memory.importance)

    def branches(self, id: str) -> list[Branch]:
        """Return a memory's edges in the whole graph, the strongest first."""
        with reading_graph(self._access) as replica:
            return branches(self._access, replica, self._access.find(replica, id).id)

    def neighbours(self, id: str) -> list[Branch]:
        """Return a memory's links and then its own strongest ties. No graph is built for it."""
        access = self._access
        with access.reading() as replica:
            near = Neighbours(replica, access.rows(replica), access.config.graph, access.visible)
            return near.of(access.find(replica, id).id)

    def traverse(self, id: str, depth: int = 2) -> list[list[Memory]]:
        """Return the memories one edge away, then those two edges away, and so on."""
        depth = validate.whole_number(depth, "depth", 1)
        with reading_graph(self._access) as replica:
            layers = islice(self._layers(replica, self._access.find(replica, id).id), depth)
            return [[replica.memories[id] for id in layer] for layer in layers]

    def path(self, id: str, other_id: str) -> list[Memory]:
        """Return the shortest path between two memories, ends included, or an empty list."""
        with reading_graph(self._access) as replica:
            start, end = (self._access.find(replica, key).id for key in (id, other_id))
            came_from: dict[str, str] = {}
            layers = self._layers(replica, start)
            while end != start and end not in came_from:
                if (layer := next(layers, None)) is None:
                    return []
                came_from |= layer
            path = [end]
            while path[-1] != start:
                path.append(came_from[path[-1]])
            return [replica.memories[id] for id in reversed(path)]

    def entities(self) -> dict[str, list[Memory]]:
        """Return each name with the memories that have it, the most often named first."""
        with self._access.reading() as replica:
            return by_entity(self._access.memories(replica))

    def infer(self, ids: Iterable[str]) -> list[Link]:
        """Have the LLM link each of these to recent memories that share no words with it."""
        with self._access.reading() as replica:
            memories = [self._access.find(replica, id) for id in validate.ids(ids)]
        return infer_links(self._access, memories)

    def graph(self, *, knowledge: bool = False) -> "networkx.Graph[str]":
        """Return a copy of the graph. Nodes have a `memory`; edges a `weight` and `kinds`.

        With `knowledge`, there are also nodes with an `entity` and nodes with a `fact`. Their edges
        have the kinds `mentions`, `subject`, `object`, `source` and `replaces`.
        """
        import networkx

        graph: networkx.Graph[str] = networkx.Graph()
        with reading_graph(self._access) as replica:
            memories = self._access.memories(replica)
            graph.add_nodes_from((memory.id, {"memory": memory}) for memory in memories)
            for memory in memories:
                for branch in branches(self._access, replica, memory.id):
                    graph.add_edge(
                        memory.id, branch.memory.id, weight=branch.weight, kinds=branch.kinds
                    )
            if validate.flag(knowledge, "knowledge"):
                _add_knowledge(
                    graph, memories, [v.fact for v in versions_seen(self._access, replica)]
                )
        return graph

    def neighbourhood(
        self, id: str | None = None, *, limit: int = 100, knowledge: bool = False
    ) -> "networkx.Graph[str]":
        """Return a graph of `limit` memories around this one, or else of the newest.

        Each is tied to those of its `neighbours` that are there. An edge's `of` has the ids of
        the ends that count the other as a neighbour.
        """
        import networkx

        access, rules = self._access, self._access.config.graph
        limit = validate.whole_number(limit, "limit", 1)
        graph: networkx.Graph[str] = networkx.Graph()
        with access.reading() as replica:
            rows = access.rows(replica)
            near = Neighbours(replica, rows, rules, access.visible)
            if id is None:
                ids = [replica.passages.ids[row] for row in rows[-limit:].tolist()]
            else:
                ids = near.around(access.find(replica, id).id, limit)
            memories = [replica.memories[node] for node in ids]
            graph.add_nodes_from((memory.id, {"memory": memory}) for memory in memories)
            for node in ids:
                for branch in (one for one in near.of(node) if one.memory.id in graph):
                    known = graph[node].get(other := branch.memory.id, {})
                    of = (*known.get("of", ()), node)
                    graph.add_edge(node, other, weight=branch.weight, kinds=branch.kinds, of=of)
            if validate.flag(knowledge, "knowledge"):
                facts = [version.fact for version in versions_seen(access, replica)]
                facts = facts if id is None else _facts_of(memories, facts)
                _add_knowledge(graph, memories, facts[-limit:])
        return graph

    def graphml(self, *, knowledge: bool = False) -> str:
        """Return the graph as GraphML, for Gephi, yEd or Cytoscape."""
        import networkx

        graph = networkx.relabel_nodes(self.graph(knowledge=knowledge), _as_xml)
        for _, attributes in graph.nodes(data=True):
            if (memory := attributes.pop("memory", None)) is None:
                kind, value = attributes.popitem()
                attributes.update(kind=kind, content=_as_xml(str(value)))
                if isinstance(value, Fact):
                    attributes["at"] = value.valid_from.isoformat()
                    attributes["until"] = value.valid_to.isoformat() if value.valid_to else ""
                continue
            attributes.update(
                content=_as_xml(memory.content),
                at=memory.at.isoformat(),
                kind=memory.kind,
                emotion=memory.emotion,
                importance=memory.importance,
                root=is_root(memory, self._access.config.graph),
            )
        for *_, attributes in graph.edges(data=True):
            attributes["kinds"] = ",".join(attributes["kinds"])
        return "\n".join(networkx.generate_graphml(graph))

    def _layers(self, replica: Replica, start: str) -> Iterator[dict[str, str]]:
        """Yield, breadth first, each newly reached id and the id that it was reached from."""
        seen, layer = {start}, {start: start}
        while True:
            frontier, layer = layer, {}
            for id in frontier:
                for branch in branches(self._access, replica, id):
                    if branch.memory.id not in seen:
                        seen.add(branch.memory.id)
                        layer[branch.memory.id] = id
            if not layer:
                return
            yield layer


def _facts_of(memories: list[Memory], facts: list[Fact]) -> list[Fact]:
    """Return the facts that come from these memories, or share a name with them."""
    ids = {memory.id for memory in memories}
    named = {normal(name) for memory in memories for name in memory.entities}
    return [
        fact
        for fact in facts
        if not ids.isdisjoint(fact.sources) or named & {normal(fact.subject), normal(fact.object)}
    ]


def _add_knowledge(graph: "networkx.Graph[str]", memories: list[Memory], facts: list[Fact]) -> None:
    def tie(first: str, second: str, kind: str) -> None:
        graph.add_edge(first, second, weight=1.0, kinds={kind: 1.0})

    def entity(name: str) -> str:
        if (node := f"entity:{normal(name)}") not in graph:
            graph.add_node(node, entity=name)
        return node

    for memory in memories:
        for name in memory.entities:
            tie(memory.id, entity(name), "mentions")
    graph.add_nodes_from((fact.id, {"fact": fact}) for fact in facts)
    for fact in facts:
        tie(fact.id, entity(fact.subject), "subject")
        tie(fact.id, entity(fact.object), "object")
        for source in fact.sources:
            if source in graph:
                tie(fact.id, source, "source")
        if fact.replaces and fact.replaces in graph:
            tie(fact.id, fact.replaces, "replaces")


def _as_xml(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)


def by_entity(memories: list[Memory]) -> dict[str, list[Memory]]:
    """Group memories by entity, under the spelling that came first."""
    spellings: dict[str, str] = {}
    groups: dict[str, list[Memory]] = {}
    for memory in memories:
        for name in memory.entities:
            spellings.setdefault(name.casefold(), name)
        for name in names(memory):
            groups.setdefault(spellings[name], []).append(memory)
    return dict(sorted(groups.items(), key=lambda group: (-len(group[1]), group[0])))
