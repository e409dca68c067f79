"""The public API is as recorded, and the comparison notices each way of breaking it."""

import re
from typing import Annotated, Literal

import pytest
import typer
from pydantic import create_model
from typer.main import get_command

from tests.compatibility import snapshot
from tests.compatibility.changes import compare
from tests.compatibility.interfaces import describe_command, describe_fields
from tests.compatibility.python_api import MODULES, describe, namespaces, settings
from tests.support import ROOT

IMPORTS = "from dataclasses import *; from typing import *; from argparse import ArgumentParser\n"
RECORD = "@dataclass\nclass it:\n "


@pytest.mark.parametrize("surface", snapshot.SURFACES)
def test_the_api_is_as_recorded(surface):
    found = dict(snapshot.SURFACES[surface]())
    if complaint := snapshot.complaint(snapshot.read(surface), found):
        pytest.fail(complaint, pytrace=False)


def test_every_module_that_the_manual_calls_public_is_described():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert set(re.findall(r"^\| `(vividmemory[\w.]*)` \|", page, re.MULTILINE)) == MODULES.keys()


def described(source):
    """Of the thing that `source` names `it`."""
    names = {"__name__": "tests.support"}  # dataclasses look for their module
    exec(IMPORTS + source, names)
    return dict(describe("it", names["it"]))


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("def it(a, b=1): ...", "def it(a): ...", "it b was removed or renamed"),
        ("def it(a=1): ...", "def it(b=1): ...", "it a was removed or renamed"),
        ("def it(a): ...", "def it(a, *, b): ...", "it b is new, and required"),
        ("def it(a=1): ...", "def it(a): ...", "it a lost [default 1] and gained [required]"),
        ("def it(a, b): ...", "def it(b, a): ...", "lost [position 1] and gained [position 2]"),
        ("def it(a=1): ...", "def it(b=1, a=1): ...", "it a lost [position 1]"),
        ("def it(a=1): ...", "def it(a=2): ...", "lost [default 1] and gained [default 2]"),
        ("def it(a): ...", "def it(*, a): ...", "it a lost [position 1]"),
        ("def it(a): ...", "def it(a, /): ...", "it a lost [keyword]"),
        ("def it(**more): ...", "def it(): ...", "it ** was removed"),
        ("def it(): ...", "async def it(): ...", "gained [async function]"),
        ("def it() -> list[int]: ...", "def it() -> int: ...", "lost [returns list[int]]"),
        ("def it(a: Literal[1, 2]): ...", "def it(a: Literal[1]): ...", "lost [choice 2]"),
        ("class it:\n def a(self): ...", "class it:\n def b(self): ...", "it.a was removed"),
        ("class it:\n def __len__(self): ...", "class it: ...", "it.__len__ was removed"),
        ("class it(KeyError): ...", "class it(LookupError): ...", "lost [is a KeyError]"),
        ("class it(ArgumentParser): ...", "class it: ...", "lost [is a ArgumentParser]"),
        (RECORD + "a: int; b: int", RECORD + "a: int", "it b was removed"),
        (RECORD + "a: int", RECORD + "a: int; b: int", "it b is new, and required"),
        (
            RECORD + "a: list = field(default_factory=list)",
            RECORD + "a: list = field(default_factory=dict)",
            "it a lost [default []]",
        ),
        ("class it(NamedTuple): a: int", "class it(NamedTuple): a: int; b: int = 0", "tuple of 1"),
        ("class it(TypedDict): a: int", "class it(TypedDict): a: int; b: int", "b is new, and req"),
        ("it = {'a': 1, 'b': 2}", "it = {'a': 1}", "it lost [has b]"),
    ],
)
def test_a_break_is_caught_and_named(before, after, message):
    assert message in "\n".join(compare(described(before), described(after)).breaks)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("def it(a): ...", "def it(a, b=1, *, c=2): ..."),
        ("def it(a): ...", "def it(a=1): ..."),
        ("def it(*, a): ...", "def it(a): ..."),
        ("def it(a: Literal[1]): ...", "def it(a: Literal[1, 2]): ..."),
        ("class it: ...", "class it:\n def new(self, needed): ..."),
        ("class it(LookupError): ...", "class it(KeyError): ..."),
        (RECORD + "a: int", RECORD + "a: int; b: int = 0"),
        ("class it(TypedDict): a: int", "class it(TypedDict): a: int; b: NotRequired[int]"),
    ],
)
def test_growth_is_no_break_but_must_be_recorded(before, after):
    assert compare(described(before), described(after)).breaks == []
    assert snapshot.complaint(described(before), described(after)).startswith("These additions")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("def it(*, a, b): ...", "def it(*, b, a): ..."),
        ("def it(*values, **options): ...", "def it(*args, **kwargs): ..."),
        ("def it() -> Optional[int]: ...", "def it() -> None | int: ..."),
        ("class it:\n def _a(self): ...", "class it: ..."),
        ("class it:\n def a(self): ...", "class Base:\n def a(self): ...\nclass it(Base): ..."),
    ],
)
def test_what_no_caller_can_see_is_no_change(before, after):
    assert snapshot.complaint(described(before), described(after)) == ""


def test_what_a_framework_brings_is_left_out():
    found = described("class it(ArgumentParser):\n def ours(self): ...")
    assert found.keys() == {"it", "it.ours"}


def test_a_namespace_is_known_by_its_property_and_not_by_its_class():
    def engine(name, **methods):
        space = type(name, (), methods)
        return dict(namespaces("it", type("It", (), {"s": property(lambda _: space())})()))

    before = engine("Old", add=lambda self: None)
    assert engine("New", add=lambda self: None) == before
    assert compare(before, engine("Old")).breaks == ["it.s.add was removed or renamed"]


def test_breaks_of_a_command_are_caught():
    def command(function):
        app = typer.Typer(add_completion=False)
        app.command()(function)
        return dict(describe_command("it", get_command(app)))

    def old(a: str, b: str, n: int = 1, yes: Annotated[bool, typer.Option("--yes", "-y")] = False):
        pass

    def new(b: str, a: str, c: str, n: int = 2, yes: Annotated[int, typer.Option("--yes")] = 0):
        pass

    assert compare(command(old), command(new)).breaks == [
        "it -y was removed or renamed",
        "it <3> is new, and required",
        "it --n lost [default 1] and gained [default 2]",
        "it --yes lost [default False, switch] and gained [default 0, takes a value]",
        "it <1> lost [argument a] and gained [argument b]",
        "it <2> lost [argument b] and gained [argument a]",
    ]


def test_breaks_of_a_tools_or_a_routes_parameters_are_caught():
    def tool(**fields):
        found = describe_fields(create_model("Arguments", **fields))
        return {"it": [], **{f"it {key}": traits for key, traits in found}}

    before = tool(a=(str | None, None), b=(Literal["x", "y"], "x"))
    after = tool(a=(int | None, None), b=(Literal["x"], "x"), c=(str, ...))
    assert compare(before, after).breaks == [
        "it c is new, and required",
        "it a lost [takes str] and gained [takes int]",
        "it b lost [choice 'y'] and gained []",
    ]


def test_a_changed_default_deep_in_the_settings_is_caught():
    def config(limit):
        section = create_model("Section", limit=(int, limit))
        return dict(settings(create_model("Root", block=(section, section()))()))

    assert compare(config(1), config(2)).breaks == [
        "block.limit lost [default 1] and gained [default 2]"
    ]


def test_recording_takes_growth_and_drops_nothing_unless_told_to(tmp_path):
    def record(source, *flags):
        snapshot.main(flags, {"sample": lambda: described(source)}, tmp_path)

    snapshot.write("sample", described("def it(a): ..."), tmp_path)
    record(grown := "def it(a, b=1): ...")
    assert snapshot.complaint(snapshot.read("sample", tmp_path), described(grown)) == ""
    with pytest.raises(SystemExit, match=r"(?s)--allow-breaks.*it b was removed"):
        record(shrunk := "def it(a, c=1): ...")
    assert snapshot.read("sample", tmp_path) == described(grown)
    record(shrunk, "--allow-breaks")
    assert snapshot.read("sample", tmp_path) == described(shrunk)
