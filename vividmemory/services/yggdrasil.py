"""`memory.yggdrasil`: the graph of how memories are tied together."""

from typing import TYPE_CHECKING

from vividmemory.retrieval.graph import Graph
from vividmemory.services.scope import Scope

if TYPE_CHECKING:
    import networkx


class Yggdrasil:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def graph(self) -> "networkx.Graph[str]":
        """A copy. Nodes are ids, with their `memory`; edges have a `weight` and its `kinds`."""
        with self._scope.reading() as view:
            whole = view.derived(Graph).current(self._scope.config.graph)
            graph = whole.subgraph(id for id in whole if self._scope.sees(view.memories[id])).copy()
            for id, attributes in graph.nodes(data=True):
                attributes["memory"] = view.memories[id]
            for *_, attributes in graph.edges(data=True):
                attributes["kinds"] = dict(attributes["kinds"])
            return graph
