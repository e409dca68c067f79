"""The reference pages keep up with the code, and the manual's links lead somewhere."""

import re
from dataclasses import fields, is_dataclass
from importlib import import_module
from itertools import pairwise
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from docs import generate
from tests.compatibility import snapshot
from tests.support import ROOT


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", generate.PAGES)
def test_the_reference_is_current(name):
    if page(name) != generate.current(name):
        pytest.fail(f"docs/{name} is stale. Run `make docs`.", pytrace=False)


def test_every_setting_has_a_description():
    described = re.findall(r"^\| `([\w.]+)` \| `.+ \| \S.* \|$", page("configuration.md"), re.M)
    assert sorted(described) == sorted(snapshot.read("settings"))


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def names_in_the_reference():
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", page("api.md")))))


@pytest.mark.parametrize("suffix", ["", ".adapting", ".config", ".llm", ".records", ".tools"])
def test_the_reference_names_every_export_and_field(suffix):
    module = import_module(f"vividmemory{suffix}")
    records = filter(is_dataclass, (getattr(module, name) for name in module.__all__))
    names = {*module.__all__, *(field.name for record in records for field in fields(record))}
    assert {name for name in names if not name.startswith("_")} - names_in_the_reference() == set()


def test_the_reference_names_every_verb_and_namespace_method(memory):
    members = [getattr(memory, name) for name in public(memory)]
    namespaces = [m for m in members if type(m).__module__.startswith("vividmemory.namespaces")]
    assert namespaces
    assert public(memory).union(*map(public, namespaces)) - names_in_the_reference() == set()


def parsed(path):
    return MarkdownIt().enable("table").parse(path.read_text(encoding="utf-8"))


def links_in(path):
    inline = (child for token in parsed(path) for child in token.children or ())
    targets = (token.attrGet("href") or token.attrGet("src") for token in inline)
    return {target for target in targets if target and not re.match(r"\w+:", target)}


def anchors_in(path):
    """As GitHub makes them from headings."""
    titles = (text.content for tag, text in pairwise(parsed(path)) if tag.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def broken_links(path):
    for link in links_in(path):
        name, _, anchor = unquote(link).partition("#")
        target = path.parent / (name or path.name)
        if not target.exists() or (anchor and anchor not in anchors_in(target)):
            yield link


def test_every_relative_link_and_anchor_resolves():
    pages = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]
    assert [(path.name, link) for path in pages for link in broken_links(path)] == []


def test_a_missing_file_or_heading_is_a_broken_link(tmp_path):
    path = tmp_path / "a.md"
    path.write_text("# 1. `It` is\n[a](#1-it-is) [b](a.md#no) ![c](c.svg) `[d](d.md)`")
    assert set(broken_links(path)) == {"a.md#no", "c.svg"}


def test_the_readme_lists_every_page():
    listed = re.findall(
        r"^\|.*\| \[.+?\]\(docs/(.+?)\)", (ROOT / "README.md").read_text("utf-8"), re.M
    )
    assert sorted(listed) == sorted(path.name for path in (ROOT / "docs").glob("*.md"))


def test_every_page_that_the_source_names_exists():
    folders = "vividmemory", "adapters", "integrations", "benchmarks", "cookbook"
    sources = (path.read_text("utf-8") for f in folders for path in (ROOT / f).rglob("*.py"))
    named = {name for source in sources for name in re.findall(r"\bdocs/[\w-]+\.md", source)}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []
