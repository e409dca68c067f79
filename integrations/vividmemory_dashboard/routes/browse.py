"""Listing, searching and adding memories."""

from typing import Any

from vividmemory_dashboard.calls import Body, Call, preview, route
from vividmemory_dashboard.effects import changing

_FILTERS = "kind", "category", "scope", "tier", "since", "until"
_MOST_MATCHES = 100  # a ranking has no end, and its order depends on how deep it is read


class Note(Body):
    content: str
    importance: int | None = None
    emotion: str | None = None
    to: str | None = None
    """The level of its scope."""


def memories(call: Call) -> object:
    """List memories, newest first or, with `q`, best first."""
    memory = call.memory
    filters: Any = {name: call.text(name) for name in _FILTERS}
    limit, offset = call.number("limit", 25, 1, 200), call.number("offset", 0, 0, 10**9)
    if query := (call.text("q") or "").strip():
        hits = memory.recall(query, _MOST_MATCHES, include_sealed=True, **filters)
        found, total = [hit.memory for hit in hits[offset : offset + limit]], len(hits)
    else:
        page = memory.list(limit=limit, offset=offset, **filters)
        found, total = list(page), page.total
    items = [preview(one) | {"tier": memory.reports.strength(one.id).tier} for one in found]
    return {"items": items, "total": total}


def add(call: Call) -> object:
    note = call.body(Note)
    return preview(call.writing_to(note.to).remember(**note.model_dump(exclude={"to"})))


ROUTES = [route("GET", "/memories", memories), changing("POST", "/memories", add)]
