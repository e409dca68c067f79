"""Whose memory there is, and its state as a whole."""

from collections.abc import Iterable, Iterator
from typing import get_args

from vividmemory import EMOTIONS
from vividmemory.records import Category, Kind
from vividmemory_dashboard.calls import Call, route


def store(call: Call) -> object:
    """What the switchers and the forms offer."""
    memory, own = call.memory, call.opened.memory
    shown = {one.name: one.value for one in call.opened.settings}
    return {
        "store": shown.get("store"),
        "timezone": shown.get("timezone"),
        "now": call.opened.clock(),
        "user": memory.user,
        "users": memory.admin.users(),
        "fixed_workspace": own.workspace,
        "scopes": memory.admin.scopes(),
        "categories": list(_paths(memory.categories.list())),
        "kinds": get_args(Kind),
        "emotions": {name: feeling.pleasure for name, feeling in EMOTIONS.items()},
        "budget": memory.config.block.budget,
    }


def overview(call: Call) -> object:
    memory = call.memory
    mood = memory.mood.get()
    levels = zip(mood.chemistry._asdict().items(), memory.config.chemistry.baselines, strict=True)
    return {
        "stats": memory.stats(),
        "facts": len(memory.facts.list()),
        "reminders": len(memory.timeline.reminders()),
        "timeline": memory.reports.timeline(),
        "distributions": memory.reports.distributions(),
        "mood": {"emotion": mood.emotion, **mood.feeling._asdict()},
        "chemistry": [
            {"name": name, "level": level, "baseline": baseline}
            for (name, level), baseline in levels
        ],
    }


def _paths(categories: Iterable[Category]) -> Iterator[str]:
    for category in categories:
        yield category.path
        yield from _paths(category.children)


ROUTES = [route("GET", "/store", store), route("GET", "/overview", overview)]
