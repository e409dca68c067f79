"""Routes that change the store. Each can be previewed, and says what it did."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

from starlette.routing import Route

from vividmemory import Memory, VividMemory
from vividmemory.records import Effect, Fact, Item, Reminder, ShortFact
from vividmemory_dashboard.calls import Call, as_plain, route

_LONGEST_TEXT = 300
_ITEM_FIELDS = "scope", "status", "paused", "trigger", "strategy"


def changing(method: str, path: str, change: Callable[[Call], object]) -> Route:
    """Return a route for one call of the engine. With `?dry_run=1` it only tells its effects."""
    return route(method, path, lambda call: tracked(call, change))


def tracked(call: Call, change: Callable[[Call], object], dry_run: bool = False) -> object:
    """Return what `change` returns, with its `effects`."""
    result: dict[str, Any] = {}

    def run(view: VividMemory) -> None:
        result.update(as_plain(change(call.on(view)) or {}))

    effects = call.opened.memory.track(run, dry_run=dry_run or call.flag("dry_run"))
    records = list(filter(None, map(_described, effects.records)))
    return result | {"effects": as_plain(effects) | {"records": records}}


def _described(effect: Effect) -> dict[str, Any] | None:
    """Describe an effect, unless nothing that the page shows is changed by it."""
    before, after = (dict(_shown(one)) if one else {} for one in (effect.before, effect.after))
    action = "change" if before and after else "add" if after else "remove"
    changes = [
        (name, old, after[name]) for name, old in before.items() if after.get(name, old) != old
    ]
    changes += [("tier", *effect.tiers)] if effect.tiers else []
    if action == "change" and not changes:
        return None
    now = after or before
    return {
        "action": action,
        "kind": effect.kind,
        "text": str(now["text"])[:_LONGEST_TEXT],
        "changes": [(name, *_from_difference(old, new)) for name, old, new in changes],
        "details": [(name, now[name]) for name in ("due", "from", "until") if now.get(name)],
    }


def _shown(record: Memory | Fact | Item) -> Iterator[tuple[str, Any]]:
    """Yield what the page shows of a record, under the names that it has there."""
    yield "text", _text(record)
    if isinstance(record, Memory):
        for name in ("importance", "emotion", "privacy", "trust", "scope", "anchored", "cherished"):
            yield name, getattr(record, name)
        days = (f"{one.start}" + f" to {one.end}" * (one.start != one.end) for one in record.dates)
        yield "speaks of", ", ".join(days)
        yield "expires", _time(record.ends_at)
        yield "said again", _time(record.restated_at)
        yield "disputed", bool(record.disputes)
        yield "merged", bool(record.merged_into)
        yield "retired statements", sum(one.retired for one in record.statements or ())
        yield "kept from the model", record.is_hidden
    elif isinstance(record, Fact):
        yield "from", _time(record.valid_from)
        yield "until", _time(record.valid_to)
        yield "ended because", None if record.replaced_by else record.closed_because
        yield "sources", len(record.sources)
    else:
        yield from ((name, getattr(record, name)) for name in _ITEM_FIELDS if hasattr(record, name))
        yield "due", _time(record.due) if isinstance(record, Reminder) else None
        yield "unpinned", bool(getattr(record, "unpinned_at", None))


def _text(record: Memory | Fact | Item) -> str:
    if isinstance(record, Fact):
        return str(record)
    if isinstance(record, ShortFact):
        return f"{record.entity} {record.attribute} {record.value}"
    names = "content", "text", "topic", "name", "description", "action", "problem", "path", "label"
    return next(filter(None, (getattr(record, name, None) for name in names)), "")


def _time(moment: datetime | None) -> dict[str, datetime] | None:
    """Mark a time, which the page could not tell from a user's text."""
    return {"time": moment} if moment else None


def _from_difference(old: Any, new: Any) -> tuple[Any, Any]:
    """Cut two long texts down to where they first differ."""
    if not (isinstance(old, str) and isinstance(new, str)):
        return old, new
    pairs = enumerate(zip(old, new, strict=False))
    same = next((n for n, (a, b) in pairs if a != b), min(len(old), len(new)))
    start = max(0, same - _LONGEST_TEXT // 6)
    lead, part = "…" * bool(start), slice(start, start + _LONGEST_TEXT)
    return lead + old[part], lead + new[part]
