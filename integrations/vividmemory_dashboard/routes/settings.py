"""The settings in force, editing their file, and checking the store."""

from typing import Any

from vividmemory import InvalidInputError
from vividmemory_dashboard.calls import Body, Call, route


class Value(Body):
    value: Any


def settings(call: Call) -> object:
    return {
        "file": call.workbench.file,
        "settings": call.opened.settings,
        "memories": call.memory.stats().memories,
    }


def change(call: Call) -> None:
    if (value := call.body(Value).value) is None:
        raise InvalidInputError("A setting needs a value. Reset it to have its default.")
    call.workbench.change(call.path("name"), value)


def reset(call: Call) -> None:
    call.workbench.change(call.path("name"), None)


def doctor(call: Call) -> object:
    return {"checks": call.memory.admin.check()}


ROUTES = [
    route("GET", "/settings", settings),
    route("PUT", "/settings/{name}", change),
    route("DELETE", "/settings/{name}", reset),
    route("GET", "/doctor", doctor),
]
