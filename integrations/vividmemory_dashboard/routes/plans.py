"""Tasks, lessons, goals, pins and reminders."""

from collections.abc import Callable, Sequence

from vividmemory import NotFoundError, VividMemory
from vividmemory.records import Reminder
from vividmemory_dashboard.calls import Call, route
from vividmemory_dashboard.effects import changing

_ACTIONS: dict[tuple[str, str], Callable[[VividMemory, str], object]] = {
    ("tasks", "complete"): lambda memory, id: memory.tasks.complete(id),
    ("tasks", "forget"): lambda memory, id: memory.tasks.forget(id),
    ("lessons", "forget"): lambda memory, id: memory.lessons.forget(id),
    ("goals", "pause"): lambda memory, id: memory.goals.pause(id),
    ("goals", "resume"): lambda memory, id: memory.goals.resume(id),
    ("goals", "forget"): lambda memory, id: memory.goals.forget(id),
    ("pins", "unpin"): lambda memory, id: memory.pins.unpin(id),
    ("reminders", "cancel"): lambda memory, id: memory.timeline.cancel(id),
}
_MOST = 200  # of one kind: a long chat leaves thousands of reminders


def plans(call: Call) -> object:
    memory = call.memory
    tasks = memory.tasks.list(None, every_project=True)
    lists: dict[str, Sequence[object]] = {
        "tasks": sorted(tasks, key=lambda task: task.status != "open"),
        "lessons": memory.lessons.list(include_faded=True),
        "goals": memory.goals.list(include_paused=True),
        "pins": memory.pins.list(),
        "reminders": _nearest_first(call),
    }
    return {kind: {"total": len(items), "items": items[:_MOST]} for kind, items in lists.items()}


def _nearest_first(call: Call) -> list[Reminder]:
    """Order reminders: what is to come, and then what was missed."""
    now = call.opened.clock()
    reminders = call.memory.timeline.reminders()
    return sorted(reminders, key=lambda one: (one.due < now, abs(one.due - now)))


def act(call: Call) -> object:
    if (action := _ACTIONS.get((call.path("kind"), call.path("action")))) is None:
        raise NotFoundError(f"There is no such action. Use {', '.join(map('/'.join, _ACTIONS))}.")
    return action(call.memory, call.path("id"))


ROUTES = [route("GET", "/plans", plans), changing("POST", "/plans/{kind}/{id}/{action}", act)]
