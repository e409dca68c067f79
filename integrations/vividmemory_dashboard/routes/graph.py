"""Yggdrasil and the facts, as nodes and edges."""

from collections.abc import Mapping
from typing import Any

from vividmemory_dashboard.calls import Call, preview, route


def graph(call: Call) -> object:
    memory = call.memory
    part = memory.yggdrasil.neighbourhood(
        call.text("around"), limit=call.number("limit", 80, 1, 300), knowledge=True
    )
    return {
        "total": memory.stats().memories,
        "nodes": [{"id": id, **_node(held)} for id, held in part.nodes(data=True)],
        "edges": [
            {"source": first, "target": second, "kinds": edge["kinds"], "of": edge.get("of")}
            for first, second, edge in part.edges(data=True)
        ],
    }


def neighbours(call: Call) -> object:
    near = call.memory.yggdrasil.neighbours(call.path("id"))
    return {"items": [preview(one.memory) | {"kinds": list(one.kinds)} for one in near]}


def _node(held: Mapping[str, Any]) -> dict[str, Any]:
    if "memory" in held:
        memory = preview(held["memory"])
        return {"type": "memory", "label": memory["content"], "memory": memory}
    if "fact" in held:
        return {"type": "fact", "label": str(held["fact"]), "fact": held["fact"]}
    return {"type": "entity", "label": held["entity"]}


ROUTES = [route("GET", "/graph", graph), route("GET", "/memories/{id}/neighbours", neighbours)]
