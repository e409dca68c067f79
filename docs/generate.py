"""Write the generated part of each reference page from the code: `make docs`."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import griffe
from pydantic import BaseModel
from typer.main import get_command

from vividmemory import Config
from vividmemory.config import with_profile
from vividmemory.tools import GROUPS, TOOLS
from vividmemory_cli.app import app
from vividmemory_cli.settings import DEFAULTS

DOCS = Path(__file__).parent
MARKER = "<!-- `make docs` writes the rest of this page from the code. -->\n"
LAZY_EXPORTS = {"vividmemory_langchain": ["VividChainMemory"]}  # it needs an extra of its own


def one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def table(header: str, rows: list[tuple[str, ...]]) -> str:
    lines = (" | ".join(one_line(cell).replace("|", r"\|") for cell in row) for row in rows)
    rule = "|---" * (header.count("|") + 1)
    return "\n".join([f"| {header} |", f"{rule}|", *(f"| {line} |" for line in lines)])


def settings() -> Iterator[str]:
    usual, companion = Config(), with_profile("companion", None)

    def row(prefix: str, key: str, section: BaseModel, companions: BaseModel) -> tuple[str, ...]:
        field, value = type(section).model_fields[key], getattr(section, key)
        default, description = f"`{value!r}`", field.description or ""
        if getattr(companions, key) != value:
            default += f", or `{getattr(companions, key)!r}` for a companion"
        if get_origin(field.annotation) is Literal:
            description += f" One of {', '.join(f'`{c!r}`' for c in get_args(field.annotation))}."
        return f"`{prefix}{key}`", default, description

    header = "Setting | Default | Effect"
    sections = {name: value for name, value in usual if isinstance(value, BaseModel)}
    yield table(header, [row("", key, usual, companion) for key, _ in usual if key not in sections])
    for name, section in sections.items():
        yield f"### `{name}`\n\n{one_line(section.__doc__)}"
        other = getattr(companion, name)
        yield table(header, [row(f"{name}.", key, section, other) for key, _ in section])


def commands() -> Iterator[str]:
    def row(one: Any) -> tuple[str, ...]:
        usage = one.name.upper()
        if one.param_type_name == "option":
            usage = one.opts[0] if one.is_flag else f"{one.opts[0]} {one.metavar}"
        text = one.help.replace(str(DEFAULTS["store"]), "`vividmemory` in your data folder")
        return f"`{usage}`", text + (f" The default is {one.default}." if one.default else "")

    found = get_command(app).commands
    rows = {name: [row(one) for one in command.params] for name, command in found.items()}
    common = [one for one in rows["remember"] if all(one in others for others in rows.values())]
    yield "Every command takes these options, after its name:"
    yield table("Option | Meaning", common)
    for name, command in found.items():
        yield f"### `{name}`\n\n{one_line(command.help)}"
        if own := [one for one in rows[name] if one not in common]:
            yield table("Argument | Meaning", own)


def tools() -> Iterator[str]:
    def row(tool: Any) -> tuple[str, ...]:
        fields = tool.arguments.model_fields
        arguments = ", ".join(key + "?" * (not one.is_required()) for key, one in fields.items())
        traits = {"reads": tool.read_only, "destructive": tool.destructive, "LLM": tool.open_world}
        marks = ", ".join(name for name, has in traits.items() if has)
        returns = ", ".join(f"`{key}`" for key in tool.result.model_fields)
        return f"`{tool.name}({arguments})`", marks, tool.description, returns

    for title, members in {"Default": TOOLS, **{f"`{k}`": v for k, v in GROUPS.items()}}.items():
        yield f"### {title}"
        yield table("Tool | Kind | Description | Returns", [row(tool) for tool in members])


@cache
def package(name: str) -> griffe.Module:
    """Parse the source, so that signatures read as they are written on any Python."""
    folders = [DOCS.parent / folder for folder in (".", "adapters", "integrations")]
    return griffe.load(name, search_paths=folders, try_relative_path=False)


def find(path: str) -> Any:
    top, _, rest = path.partition(".")
    found = package(top)[rest] if rest else package(top)
    return find(found.target_path) if found.is_alias else found


def signature(name: str, function: griffe.Function) -> str:
    parts = []
    for one in function.parameters:
        kind = one.kind.name
        if kind == "keyword_only" and not any(part.startswith("*") for part in parts):
            parts.append("*")
        stars = {"var_positional": "*", "var_keyword": "**"}.get(kind, "")
        default = "" if stars or one.default is None else f" = {one.default}"
        if one.name not in ("self", "cls"):
            parts.append(f"{stars}{one.name}: {one.annotation}{default}")
    returns = "" if str(function.returns) == "None" else f" -> {function.returns}"
    text = f"{'async ' * ('async' in function.labels)}{name}({', '.join(parts)}){returns}"
    return text.replace("builtins.", "").replace("_DEFAULT_USER", "...")


def prose(thing: Any, indent: str = "") -> str:
    """Return a docstring as one paragraph, with its `Args` as a list."""
    text = ""
    for section in thing.docstring.parse("google", warnings=False) if thing.docstring else ():
        if isinstance(section.value, str):
            text += one_line(section.value)
        else:
            for one in section.value:
                text += f"\n{indent}- `{one.name}`: {one_line(one.description)}"
    return text


def is_a_type(thing: Any) -> bool:
    return thing.is_attribute and str(thing.annotation) == "TypeAlias"


def entry(name: str, thing: Any) -> str:
    if thing.is_function:
        name = signature(name, thing)
    elif thing.is_class:
        name += f"({', '.join(map(str, thing.bases))})"
    elif is_a_type(thing):
        name += f" = {thing.value}"
    elif thing.annotation:
        name += f": {thing.annotation}"
    return f"- `{name}` {prose(thing, '  ')}".rstrip()


def members(cls: griffe.Class) -> dict[str, Any]:
    """Return the public members that it defines, or inherits from a class of the same package."""
    found = {
        name: one for base in (*reversed(cls.mro()), cls) for name, one in base.members.items()
    }
    return {name: one for name, one in found.items() if not name.startswith(("_", "model_config"))}


def describe(cls: griffe.Class, without: tuple[str, ...] = ()) -> Iterator[str]:
    found = {name: one for name, one in members(cls).items() if name not in without}
    init = cls.members.get("__init__")
    if init and "dataclass" not in cls.labels and "namespaces" not in cls.path:
        yield f"`{signature(cls.name, init)}`"
        # A field of a framework's model only repeats an argument.
        found = {name: one for name, one in found.items() if one.docstring or one.is_function}
    yield prose(cls)
    if any(base.name == "Item" for base in cls.mro()):
        yield "It also has the fields of [`Item`](#item)."
        found = {name: one for name, one in found.items() if one.parent.name != "Item"}
    if init and init.docstring:
        yield prose(init)
    twins = [name for name in found if re.sub("^a(sync_)?", "", name) in found.keys() - {name}]
    twins += [name for name in members(cls) if name[1:] in found and name not in found]
    found = {name: one for name, one in found.items() if name not in twins}
    if any(one.docstring for one in found.values()):
        yield "\n".join(entry(name, one) for name, one in found.items())
    else:
        yield ", ".join(entry(name, one).removeprefix("- ") for name, one in found.items())
    if twins:
        yield f"Async twins: {', '.join(f'`{name}`' for name in twins)}."


def api() -> Iterator[str]:
    engine = find("vividmemory.VividMemory")
    spaces = {
        name: find(one.value.arguments[0].canonical_path)
        for name, one in members(engine).items()
        if one.is_attribute and str(one.value).startswith("_namespace(")
    }
    yield "## The engine"
    yield from describe(engine, without=tuple(spaces))
    yield "## Namespaces"
    for name, cls in spaces.items():
        yield f"### `memory.{name}`"
        yield from describe(cls)

    seen = {engine.path, find("vividmemory.Config").path, *(cls.path for cls in spaces.values())}
    intro = (DOCS / "api.md").read_text("utf-8").partition(MARKER)[0]
    for path in re.findall(r"^\| `(vividmemory[\w.]*)` \|", intro, re.MULTILINE):
        module = find(path)
        names = [*module.exports, *LAZY_EXPORTS.get(path, ())]
        things = {name: find(f"{path}.{name}") for name in names}
        elsewhere = [
            name
            for name, one in things.items()
            if one.path in seen or (path == "vividmemory" and ".records." in one.path)
        ]
        own = {name: one for name, one in things.items() if name not in elsewhere}
        seen |= {one.path for one in own.values()}
        yield f"## `{path}`"
        if elsewhere:
            yield f"It also exports {', '.join(f'`{name}`' for name in elsewhere)}."
        classes = {n: one for n, one in own.items() if one.is_class and not n.endswith("Error")}
        yield "\n".join(entry(name, one) for name, one in own.items() if name not in classes)
        for name, cls in classes.items():
            yield f"### `{name}`"
            yield from describe(cls)
        if path == "vividmemory.records":
            yield "### Other values\n\nThese types of fields are not exported."
            inner = (one for part in module.modules.values() for one in part.members.values())
            types = (one for one in inner if not one.is_alias and is_a_type(one))
            lines = sorted(entry(one.name, one) for one in types if one.name not in names)
            yield "\n".join(lines)


PAGES = {"api.md": api, "cli.md": commands, "configuration.md": settings, "tools.md": tools}


def current(name: str) -> str:
    """Return a page as it should be: its written part, and then the generated one."""
    written = (DOCS / name).read_text("utf-8").partition(MARKER)[0]
    return written + MARKER + "\n" + "\n\n".join(filter(None, PAGES[name]())) + "\n"


if __name__ == "__main__":
    for page in PAGES:
        (DOCS / page).write_text(current(page), "utf-8")
