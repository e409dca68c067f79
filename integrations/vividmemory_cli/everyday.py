"""The subcommands that are one verb of the engine each."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from vividmemory_cli import options, output
from vividmemory_cli.opening import KEYWORDS_ONLY, open_memory
from vividmemory_cli.options import DEFAULT_EMBEDDER, DEFAULT_STORE, DEFAULT_USER

if TYPE_CHECKING:
    from vividmemory import Filters, Hit


def remember(
    text: Annotated[str, Argument(help="What to remember.")],
    importance: Annotated[int | None, Option(metavar="1-10", help="How much it matters.")] = None,
    emotion: Annotated[str | None, Option(metavar="NAME", help="Such as happy or anxious.")] = None,
    at: Annotated[str | None, Option(metavar="DATE", help="When it was said, if not now.")] = None,
    session: Annotated[str | None, Option(metavar="ID", help="The session it belongs to.")] = None,
    metadata: Annotated[Any, options.metadata_option("Your own data, to filter by.")] = None,
    store: options.Store = DEFAULT_STORE,
    user: options.User = DEFAULT_USER,
    embedder: options.Embedder = DEFAULT_EMBEDDER,
    timezone: options.Timezone = None,
    as_json: options.AsJson = False,
) -> None:
    """Store a note."""
    with open_memory(store, user, embedder, timezone, create=True) as memory:
        note = memory.scoped(session=session).remember(
            text, importance=importance, emotion=emotion, at=at, metadata=metadata
        )
    if as_json:
        output.show_json(note)
    else:
        output.show(f"Remembered as {note.id}.")


def recall(
    query: Annotated[str, Argument(help="A question, or some words.")],
    limit: Annotated[int, Option(metavar="N", help="The most matches to show.")] = 10,
    since: options.Since = None,
    until: options.Until = None,
    kind: options.Kinds = None,
    role: options.Roles = None,
    session: options.Sessions = None,
    metadata: options.Matching = None,
    store: options.Store = DEFAULT_STORE,
    user: options.User = DEFAULT_USER,
    embedder: options.Embedder = DEFAULT_EMBEDDER,
    timezone: options.Timezone = None,
    as_json: options.AsJson = False,
) -> None:
    """Find the memories that best match a query."""
    filters = _filters(since, until, kind, role, session, metadata)
    with open_memory(store, user, embedder, timezone) as memory:
        hits = memory.recall(query, limit, **filters)
    if as_json:
        output.show_json(hits)
    elif hits:
        for rank, hit in enumerate(hits, 1):
            _show_hit(rank, hit, timezone)
    else:
        output.tell(f"Nothing found for the user {user}.")


def context(
    query: Annotated[str, Argument(help="What the model is about to be asked.")],
    budget: Annotated[int | None, Option(metavar="N", help="The most tokens to use.")] = None,
    limit: Annotated[int | None, Option(metavar="N", help="The most memories to use.")] = None,
    since: options.Since = None,
    until: options.Until = None,
    kind: options.Kinds = None,
    role: options.Roles = None,
    session: options.Sessions = None,
    metadata: options.Matching = None,
    store: options.Store = DEFAULT_STORE,
    user: options.User = DEFAULT_USER,
    embedder: options.Embedder = DEFAULT_EMBEDDER,
    timezone: options.Timezone = None,
    as_json: options.AsJson = False,
) -> None:
    """Print the block that a model would be given."""
    filters = _filters(since, until, kind, role, session, metadata)
    with open_memory(store, user, embedder, timezone) as memory:
        block = memory.context(query, budget, limit=limit, **filters)
    if as_json:
        output.show_json(block)
    elif block:
        output.show(block.text)
    else:
        output.tell(f"The block is empty: no memory of the user {user} is relevant and fits.")


def stats(
    store: options.Store = DEFAULT_STORE,
    user: options.User = DEFAULT_USER,
    timezone: options.Timezone = None,
    as_json: options.AsJson = False,
) -> None:
    """Count a user's memories."""
    with open_memory(store, user, KEYWORDS_ONLY, timezone) as memory:  # which opens any store
        found = memory.stats()
    rows = {
        "store": store,
        "user": user,
        "memories": found.memories,
        "notes": found.notes,
        "turns": found.turns,
        "sessions": found.sessions,
    }
    span = {"oldest": found.oldest, "newest": found.newest}
    if as_json:
        output.show_json(rows | span)
    else:
        times = {end: output.local_time(at, timezone) for end, at in span.items() if at}
        output.show_table(rows | times)


def _filters(
    since: str | None, until: str | None, kind: Any, role: Any, session: Any, metadata: Any
) -> "Filters":
    return {
        "since": since,
        "until": until,
        "kind": kind,
        "role": role,
        "session": session,
        "metadata": metadata,
    }


def _show_hit(rank: int, hit: "Hit", timezone: str | None) -> None:
    memory = hit.memory
    words = hit.excerpt if hit.excerpt == memory.content else f"… {hit.excerpt} …"
    details = [
        output.local_time(memory.at, timezone),
        memory.speaker or memory.role or memory.kind,
        memory.session and f"session {memory.session}",
        f"score {hit.score:.2f}",
        f"id {memory.id}",
    ]
    output.show(f"{rank:2}. {output.one_line(words)}")
    output.show(f"    {output.one_line(', '.join(filter(None, details)))}", dim=True)
