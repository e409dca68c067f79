"""Changing many memories at once. With `dry_run`, each route gives its preview."""

from typing import Any

from pydantic import Field

from vividmemory import InvalidInputError, Memory, VividMemory
from vividmemory_dashboard.calls import Body, Call, preview, route

_FIELDS = {
    "importance": "importance",
    "trust": "trust",
    "privacy": "privacy",
    "expires": "expires_at",
}


class Chosen(Body):
    ids: list[str] = Field(min_length=1)
    dry_run: bool = False


class Edit(Chosen):
    importance: int | None = None
    trust: float | None = None
    privacy: str | None = None
    expires: str | None = None
    state: str | None = None


class Move(Chosen):
    to: str
    """As in `Memory.scope`."""


class Undo(Body):
    id: str
    to: str


def edit(call: Call) -> object:
    memory, body = call.memory, call.body(Edit)
    asked = body.model_dump(exclude={"ids", "dry_run"}, exclude_none=True)
    before = {id: memory.get(id) for id in body.ids}
    tiers = {id: memory.reports.strength(id).tier for id in before}
    edited = memory.curate.edit_all(
        where=lambda one: one.id in before,
        since=min(one.at for one in before.values()),  # these spare most memories the question
        until=max(one.at for one in before.values()),
        dry_run=body.dry_run,
        **asked,
    )

    def changes(new: Memory) -> list[tuple[str, Any, Any]]:
        found = [
            (name, getattr(before[new.id], field), getattr(new, field))
            for name, field in _FIELDS.items()
        ]
        if body.state:
            found.append(("state", "cold" if tiers[new.id] == "cold" else "active", body.state))
        return [(name, old, new) for name, old, new in found if old != new]

    return {"items": [preview(one) | {"changes": changes(one)} for one in edited]}


def move(call: Call) -> object:
    memory, body = call.memory, call.body(Move)
    chosen = [memory.get(id) for id in dict.fromkeys(body.ids)]
    level: Any = body.to.partition(":")[0]
    if any(one.scope != body.to and one.scope.startswith(f"{level}:") for one in chosen):
        raise InvalidInputError(
            f"No view has two {level}s, so a memory cannot go straight from one to another. "
            "Move it to global first."
        )
    made = _reaching(memory, body.to).curate.move(level, body.ids, dry_run=body.dry_run)
    origins = dict(made.origins)
    items = [
        preview(one) | {"changes": [("scope", one.scope, made.to)] if one.id in origins else []}
        for one in chosen
    ]
    return {"id": made.id, "to": made.to, "items": items}


def undo_move(call: Call) -> None:
    body = call.body(Undo)
    _reaching(call.memory, body.to).curate.undo_move(body.id)


def _reaching(memory: VividMemory, scope: str) -> VividMemory:
    match scope.partition(":"):
        case ("global", "", ""):
            return memory
        case ("workspace", _, name):
            return memory.scoped(workspace=name)
        case ("session", _, name):
            return memory.scoped(session=name)
    raise InvalidInputError("A scope is global, workspace:NAME or session:NAME.")


ROUTES = [
    route("POST", "/bulk/edit", edit),
    route("POST", "/bulk/move", move),
    route("POST", "/bulk/undo-move", undo_move),
]
