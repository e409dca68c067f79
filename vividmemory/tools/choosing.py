"""Which tools a model is offered, and the sentence that announces them."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType

from vividmemory.access import validate
from vividmemory.errors import InvalidInputError
from vividmemory.tools import (
    categories,
    disputes,
    everyday,
    facts,
    goals,
    lessons,
    links,
    pins,
    reminders,
    sessions,
    sleep,
    stats,
    tasks,
    working,
)
from vividmemory.tools.definition import Tool

TOOLS = (*everyday.TOOLS, *facts.TOOLS)
"""The default tools. `GROUPS` has the others."""
GROUPS: Mapping[str, tuple[Tool, ...]] = MappingProxyType(
    {
        "goals": goals.TOOLS,
        "pins": pins.TOOLS,
        "categories": categories.TOOLS,
        "links": links.TOOLS,
        "disputes": disputes.TOOLS,
        "working": working.TOOLS,
        "tasks": tasks.TOOLS,
        "lessons": lessons.TOOLS,
        "reminders": reminders.TOOLS,
        "sessions": sessions.TOOLS,
        "sleep": sleep.TOOLS,
        "stats": stats.TOOLS,
    }
)

READ_ONLY_NOTICE = "You have long-term memory: use recall to look up earlier conversations."
TOOL_NOTICE = (
    "You have long-term memory: use recall to look up earlier conversations, remember to save "
    "what will matter later, and forget when the user asks for it."
)
"""A sentence about the tools for a system prompt, as `READ_ONLY_NOTICE` is for a read-only set."""


def choose_tools(groups: str | Iterable[str] = (), *, read_only: bool = False) -> tuple[Tool, ...]:
    """Return the default tools and those of the named groups, or of "all"."""
    if not isinstance(groups, Iterable):
        raise InvalidInputError(
            f'Name the tool groups in a list, or pass "all", not {groups!r:.40}.'
        )
    names = [groups] if isinstance(groups, str) else validate.batch(groups, "tool groups")
    for name in names:
        if not isinstance(name, str) or name not in (*GROUPS, "all"):
            raise InvalidInputError(
                f"There is no tool group named {name!r:.40}. Use {', '.join(GROUPS)} or all."
            )
    read_only = validate.flag(read_only, "read_only")
    added = (tool for name, tools in GROUPS.items() if {name, "all"} & {*names} for tool in tools)
    return tuple(tool for tool in (*TOOLS, *added) if tool.read_only or not read_only)
