"""The subcommands that look through users and their memories."""

import json
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from vividmemory_cli import options, output
from vividmemory_cli.opening import open_without_encoder
from vividmemory_cli.settings import Settings

if TYPE_CHECKING:
    from vividmemory import Filters, Memory


def list_memories(
    settings: Settings,
    filters: "Filters",
    limit: Annotated[int, Option(metavar="N", help="The most memories to show.")] = 20,
    offset: Annotated[int, Option(metavar="N", help="How many to pass over.")] = 0,
    now: options.Now = None,
    as_json: options.AsJson = False,
) -> None:
    """List memories, newest first."""
    then = options.moment(now, settings.timezone)
    with open_without_encoder(settings, then) as memory:
        scoped = memory.scoped(session=options.sole_session(filters))
        page = scoped.list(limit=limit, offset=offset, **options.as_of(then, filters))
    if as_json:
        output.show_json(page)
        return
    rows = [
        (
            listed.id,
            output.local_time(listed.at, settings.timezone),
            _marked(listed.role or listed.kind, listed),
            output.opening_words(listed.content),
        )
        for listed in page
    ]
    if rows:
        output.show_columns(("id", "when", "kind", "text"), rows)
    more = f" For more, pass --offset {end}." if (end := offset + len(page)) < page.total else ""
    output.tell(f"{len(page):,} of {page.total:,} for the user {settings.user}.{more}")


def profile(
    settings: Settings,
    ended: Annotated[bool, Option("--ended", help="Also show what no longer holds.")] = False,
    session: options.InSession = None,
    as_json: options.AsJson = False,
) -> None:
    """List the user's instructions, preferences and lasting facts."""
    with open_without_encoder(settings, None) as memory:
        entries = memory.scoped(session=session).profile.list(include_ended=ended)
    if as_json:
        output.show_json(entries)
        return
    rows = [
        (one.id, f"{one.kind} ({one.ended})" if one.ended else one.kind, one.text)
        for one in entries
    ]
    if rows:
        output.show_columns(("id", "kind", "text"), rows)
    output.tell(f"{output.counted(len(rows), 'entry', 'entries')} for the user {settings.user}.")


def show(
    settings: Settings,
    id: Annotated[str, Argument(help="A memory's id, from list or recall.")],
    session: options.InSession = None,
    now: options.Now = None,
    as_json: options.AsJson = False,
) -> None:
    """Show one memory in full, and how vivid it is."""
    with open_without_encoder(settings, options.moment(now, settings.timezone)) as memory:
        scoped = memory.scoped(session=session)
        found, strength = scoped.get(id), scoped.reports.strength(id)
    if as_json:
        output.show_json({"memory": found, "strength": strength})
        return
    rows = {
        "id": found.id,
        "when": output.local_time(found.at, settings.timezone),
        "kind": found.kind,
        "speaker": found.speaker or found.role,
        "session": found.session,
        "scope": found.scope,
        "privacy": found.privacy,
        "kept from models": _why_hidden(found),
        "importance": found.importance,
        "emotion": found.emotion,
        "vividness": f"{strength.vividness:.2f} ({strength.tier})",
        "entities": ", ".join(found.entities),
        "merged into": found.merged_into,
        "metadata": found.metadata and json.dumps(found.metadata, ensure_ascii=False),
    }
    earlier = {f"wording {n}": revision.content for n, revision in enumerate(found.history, 1)}
    output.show_table({label: value for label, value in rows.items() if value} | earlier)
    output.show("")
    for line in found.content.splitlines():
        output.show(f"    {line}")  # indented, so that no line can pass for a field


def users(settings: Settings, as_json: options.AsJson = False) -> None:
    """List the users who have stored something."""
    with open_without_encoder(settings) as memory:
        names = memory.admin.users()
    if as_json:
        output.show_json(names)
        return
    for name in names:
        output.show(output.one_line(name))
    output.tell(f"{output.counted(len(names), 'user', 'users')}.")


def _marked(kind: str, memory: "Memory") -> str:
    return f"{kind} ({why})" if (why := _why_hidden(memory)) else kind


def _why_hidden(memory: "Memory") -> str:
    reasons: set[str] = {tie.reason for tie in memory.ties if tie.reason != "expires"}
    reasons |= {"sealed"} if memory.privacy == "sealed" else set()
    reasons |= {"abandoned"} if memory.abandoned else set()
    return ", ".join(sorted(reasons))
