"""One memory: all that is known of it, and correcting it."""

from datetime import datetime, timedelta
from typing import Any

from starlette.responses import Response

from vividmemory import InvalidInputError, Memory, NotFoundError, VividMemory
from vividmemory.records import StrengthReport
from vividmemory_dashboard.calls import Body, Call, preview, route
from vividmemory_dashboard.effects import changing, tracked

_POINTS = 60
_LONGEST_CURVE = 36_500  # days; a stability may be set to outlast the calendar
_TURNS_AROUND = 2
_SITTING = timedelta(hours=12)


class Change(Body):
    content: str | None = None
    importance: int | None = None
    emotion: str | None = None
    privacy: str | None = None


class Reason(Body):
    reason: str | None = None


def show(call: Call) -> object:
    view, id, now = call.memory, call.path("id"), call.opened.clock()
    dossier = view.reports.dossier(id, neighbours=False)
    memory, rules = dossier.memory, view.config.vividness
    return {
        "memory": memory,
        "disputes": memory.disputes,
        "strength": dossier.strength,
        "curve": {
            "now": now,
            "points": _curve(view, id, dossier.strength, now),
            "hot_above": rules.hot_above,
            "cold_below": rules.cold_below,
        },
        "categories": list(view.categories.of(id)),
        "cites": [preview(view.get(source)) for source in memory.cites if _is_shown(view, source)],
        "conversation": list(map(preview, _conversation(view, memory))),
        "merged": list(map(preview, dossier.merged)),
    }


def _is_shown(view: VividMemory, id: str) -> bool:
    """Whether the view sees a cited turn, which may since have expired or moved."""
    try:
        view.get(id)
    except NotFoundError:
        return False
    return True


def _curve(view: VividMemory, id: str, strength: StrengthReport, now: datetime) -> list[Any]:
    """Plot a memory from its last recall until it has faded, and at least until after now."""
    start = min(strength.reinforced_at, now)
    fading = timedelta(min(5 * strength.stability, _LONGEST_CURVE))
    end = max(start + fading, now + (now - start) / 6)
    times = {start + fading * step / _POINTS for step in range(_POINTS)} | {now, end}
    return [(at, view.reports.strength(id, at=at).vividness) for at in sorted(times)]


def _conversation(view: VividMemory, memory: Memory) -> list[Memory]:
    """Return a turn, among those said just before and after it."""
    if memory.kind != "turn":
        return []
    sitting = view.list(
        limit=10**9,
        kind="turn",
        session=memory.session,
        scope=memory.scope,
        since=memory.at - _SITTING,
        until=memory.at + _SITTING,
    )
    turns = [turn for turn in reversed(sitting.items) if turn.session == memory.session]
    place = next((index for index, turn in enumerate(turns) if turn.id == memory.id), 0)
    return turns[max(0, place - _TURNS_AROUND) : place + _TURNS_AROUND + 1]


def image(call: Call) -> Response:
    picture = call.memory.images.get(call.path("id"), original=True)
    return Response(picture.data, media_type="image/webp")


def update(call: Call) -> object:
    """Save what the form shows. An estimate that it leaves alone is fixed only if it would move."""
    memory, id = call.memory, call.path("id")
    form, old = call.body(Change).model_dump(exclude_none=True), memory.get(id)
    asked = {name: value for name, value in form.items() if value != getattr(old, name)}
    if "content" in asked:
        if old.document:
            raise InvalidInputError("A document's text is replaced by the program that added it.")
        trial = memory.track(lambda view: view.update(id, **asked), dry_run=True).records
        new = next((one.after for one in trial if one.after and one.after.id == id), old)
        asked |= {name: value for name, value in form.items() if value != getattr(new, name)}
    return tracked(call, lambda view: preview(view.memory.update(id, **asked) if asked else old))


def curate(call: Call) -> object:
    id, curating = call.path("id"), call.memory.curate
    match call.path("action"):
        case "anchor" | "unanchor" | "cherish" | "uncherish" | "undispute" as action:
            return preview(getattr(curating, action)(id))
        case "dispute":
            reason = call.body(Reason).reason if call.content else None
            return preview(curating.dispute(id, reason))
    raise NotFoundError("Use anchor, unanchor, cherish, uncherish, dispute or undispute.")


def forget(call: Call) -> None:
    call.memory.forget(call.path("id"))


ROUTES = [
    route("GET", "/memories/{id}", show),
    route("GET", "/memories/{id}/image", image),
    route("PATCH", "/memories/{id}", update),
    changing("POST", "/memories/{id}/{action}", curate),
    changing("DELETE", "/memories/{id}", forget),
]
