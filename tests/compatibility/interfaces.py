"""The command line, the tools and the dashboard's routes, as names and traits."""

import asyncio
import re
import tempfile
from pathlib import Path
from unittest.mock import patch

from mcp import Client
from starlette.testclient import TestClient
from typer.main import get_command

from tests.compatibility.changes import REQUIRED
from tests.compatibility.python_api import (
    alternatives,
    choices,
    default,
    empty_memory,
    is_model,
    need_of_model_field,
    parts,
)
from tests.support import ROOT
from vividmemory import InvalidInputError
from vividmemory.tools import GROUPS, TOOLS
from vividmemory_cli import output
from vividmemory_cli.app import app
from vividmemory_cli.settings import DEFAULTS, variable
from vividmemory_dashboard.app import create_app
from vividmemory_dashboard.calls import Call
from vividmemory_dashboard.routes import ROUTES
from vividmemory_dashboard.workbench import Opened, Workbench
from vividmemory_mcp import create_server

_VARIABLE = re.compile(r'"VIVIDMEMORY_(\w+)"|\bvariable\("(\w+)"\)')
_OF_EVERY_ROUTE = "user", "workspace", "session"


def command_line():
    for name, command in get_command(app).commands.items():
        yield from describe_command(f"vividmemory {name}", command)
    yield from ((name, ["variable"]) for name in _variables())
    for name, value in DEFAULTS.items():  # the default store depends on the machine
        yield f"config.toml {name}", ["setting", *([] if name == "store" else [default(value)])]
    yield "exit code of bad input", [str(output.BAD_INPUT)]
    yield "exit code of a failure", [str(output.FAILED)]


def describe_command(name, command):
    yield name, ["command"]
    position = 0
    for one in command.params:
        traits = [REQUIRED if one.required else default(one.default)]
        traits += ["repeatable"] * (one.multiple or one.nargs == -1)
        if one.param_type_name == "argument":
            position += 1
            yield f"{name} <{position}>", [f"argument {one.name}", *traits]
        else:
            for flag in (*one.opts, *one.secondary_opts):
                yield f"{name} {flag}", ["switch" if one.is_flag else "takes a value", *traits]


def _variables():
    folders = "vividmemory", "adapters", "integrations"
    sources = (path.read_text("utf-8") for f in folders for path in (ROOT / f).rglob("*.py"))
    named = {"".join(match) for source in sources for match in _VARIABLE.findall(source)}
    return sorted(map(variable, {*named, *DEFAULTS, "section.key"}))


def tools():
    over_mcp = asyncio.run(_listed_over_mcp())
    for group, members in {"default": TOOLS, **GROUPS}.items():
        for tool in members:
            traits = [f"group {group}", *["read only"] * tool.read_only]
            yield tool.name, traits + ["over MCP"] * (tool.name in over_mcp)
            for key, traits in describe_fields(tool.arguments):
                is_served = key in over_mcp.get(tool.name, ())
                yield f"{tool.name} {key}", traits + ["over MCP"] * is_served
            yield f"{tool.name}.result", [f"has {path}" for path in _paths(tool.result)]


async def _listed_over_mcp():
    with tempfile.TemporaryDirectory() as folder, empty_memory(folder) as memory:
        async with Client(create_server(memory, groups="all")) as client:
            listed = (await client.list_tools()).tools
    return {tool.name: tool.input_schema.get("properties", {}) for tool in listed}


def describe_fields(model):
    for key, field in model.model_fields.items():
        types = [f"takes {name}" for name in alternatives(field.annotation)]
        yield key, [need_of_model_field(field), *types, *choices(field.annotation)]


def _paths(model, within=()):
    for key, field in model.model_fields.items():
        yield key
        for inner in filter(is_model, parts(field.annotation)):
            if inner not in (*within, model):  # a category holds categories
                yield from (f"{key}.{path}" for path in _paths(inner, (*within, model)))


def routes():
    """A route declares no parameters, so each is called, to see which it asks for."""
    with tempfile.TemporaryDirectory() as folder:
        workbench = Workbench(lambda _: Opened(empty_memory(folder), []), Path(folder, "a.toml"))
        client = TestClient(
            create_app(workbench, "token"),
            base_url="http://127.0.0.1",
            headers={"Authorization": "Bearer token"},
        )
        common = set()
        for route in ROUTES:
            for method in route.methods - {"HEAD"}:
                # Of the actions, only "dispute" reads a body. As an id or a name it is unknown.
                asked = _asked_for(client, method, re.sub(r"{\w+}", "dispute", route.path))
                common |= {key for key in _OF_EVERY_ROUTE if asked.pop(f"?{key}", None)}
                yield f"{method} {route.path}", ["route"]
                yield from ((f"{method} {route.path} {key}", asked[key]) for key in asked)
        workbench.close()
    yield from ((f"every route ?{key}", ["query"]) for key in common)


def _asked_for(client, method, path):
    asked = {}

    def text(_call, name):
        asked[f"?{name}"] = ["query"]

    def number(_call, name, usual, *_range):
        asked[f"?{name}"] = ["query", default(usual)]
        return usual

    def body(_call, shape):
        asked.update((key, ["body", *traits]) for key, traits in describe_fields(shape))
        raise InvalidInputError("That is all that we came for.")

    with patch.multiple(Call, text=text, number=number, body=body):
        response = client.request(method, path, json={})
    assert response.status_code in (200, 400, 404), response.text
    return asked
