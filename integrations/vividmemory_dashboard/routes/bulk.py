"""Changing many memories at once, and undoing moves."""

from typing import Any

from pydantic import Field

from vividmemory import InvalidInputError, NotFoundError, VividMemory
from vividmemory.records import Move
from vividmemory_dashboard.calls import Body, Call, preview, route
from vividmemory_dashboard.effects import changing, tracked

_LISTED_MOVES = 50
_QUOTED = 3


class Chosen(Body):
    ids: list[str] = Field(min_length=1)
    dry_run: bool = False


class Edit(Chosen):
    importance: int | None = None
    trust: float | None = None
    privacy: str | None = None
    expires: str | None = None
    """A day or a time to come, or "never"."""
    state: str | None = None


class Destination(Chosen):
    to: str
    """As in `Memory.scope`."""


class Undo(Body):
    id: str
    to: str | None = None
    """If given, the move must have gone there."""


def edit(call: Call) -> object:
    body = call.body(Edit)
    asked = body.model_dump(exclude={"ids", "dry_run"}, exclude_none=True)
    if not asked:
        raise InvalidInputError("Nothing would change. Fill in at least one field.")
    times = {id: call.memory.get(id).at for id in body.ids}

    def edit_all(view: Call, dry_run: bool = False) -> Any:
        return view.memory.curate.edit_all(
            where=lambda one: one.id in times,
            since=min(times.values()),  # these spare most memories the question
            until=max(times.values()),
            dry_run=dry_run,
            **asked,
        )

    ends = (one.expires_at for one in (edit_all(call, dry_run=True) if body.expires else ()))
    if any(end and end <= call.opened.clock() for end in ends):
        raise InvalidInputError(
            "That expiry has passed, so they would be gone at once and for good. "
            "Choose today or a later day, or else seal or delete them."
        )
    return tracked(call, lambda view: {"items": list(map(preview, edit_all(view)))}, body.dry_run)


def move(call: Call) -> object:
    body = call.body(Destination)
    chosen = [call.memory.get(id) for id in dict.fromkeys(body.ids)]
    level: Any = body.to.partition(":")[0]
    if any(one.scope != body.to and one.scope.startswith(f"{level}:") for one in chosen):
        raise InvalidInputError(
            f"No view has two {level}s, so a memory cannot go straight from one to another. "
            "Move it to global first."
        )
    return tracked(
        call,
        lambda view: _reaching(view.memory, body.to).curate.move(level, body.ids),
        body.dry_run,
    )


def moves(call: Call) -> object:
    """List the user's moves, newest first. Most have an end that the page's view does not see."""
    memory = call.memory
    made = memory.curate.moves(every_scope=True)[::-1]

    def row(one: Move) -> dict[str, Any]:
        ids = {id for id, _ in one.origins}
        there = _reaching(memory, one.to).list(
            limit=_QUOTED, scope=one.to, where=lambda memory: memory.id in ids
        )
        origins = sorted({origin for _, origin in one.origins})
        shown = {"memories": list(map(preview, there)), "still_there": there.total}
        return {
            "id": one.id,
            "at": one.at,
            "from": origins,
            "to": one.to,
            "size": len(ids),
            **shown,
        }

    return {"items": list(map(row, made[:_LISTED_MOVES])), "total": len(made)}


def undo_move(call: Call) -> None:
    body = call.body(Undo)
    view = _reaching(call.memory, body.to or "global")
    for made in view.curate.moves(every_scope=True):
        if made.id == body.id and body.to in (None, made.to):
            for scope in {made.to, *(origin for _, origin in made.origins)}:
                view = _reaching(view, scope)
            return view.curate.undo_move(made.id)
    raise NotFoundError("There is no such move. It may have been undone already.")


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
    route("GET", "/bulk/moves", moves),
    changing("POST", "/bulk/undo-move", undo_move),
]
