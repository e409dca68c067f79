"""The subcommands that work on many memories at once."""

import re
import sys
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from vividmemory_cli import options, output
from vividmemory_cli.opening import KEYWORDS_ONLY, engine_embedder, open_memory
from vividmemory_cli.options import DEFAULT_EMBEDDER, DEFAULT_STORE, DEFAULT_USER

if TYPE_CHECKING:
    from vividmemory import Memory, VividMemory

_NUMBERED_ERROR = re.compile(r"Message (\d+): (.*)", re.DOTALL)


def import_messages(
    file: Annotated[str, Argument(help="JSON or JSON Lines of OpenAI-style messages.")],
    session: Annotated[
        str | None, Option(metavar="ID", help="The session of messages that name none.")
    ] = None,
    store: options.Store = DEFAULT_STORE,
    user: options.User = DEFAULT_USER,
    embedder: options.Embedder = DEFAULT_EMBEDDER,
    timezone: options.Timezone = None,
    as_json: options.AsJson = False,
) -> None:
    """Store the chat messages in a file, all or none.

    Importing a file again adds only what is new in it.
    """
    from vividmemory.interchange import read_messages

    messages = read_messages(file)
    with (
        open_memory(store, user, embedder, timezone, create=True) as memory,
        output.working_on(f"Importing {output.counted(len(messages), 'message', 'messages')}"),
    ):
        known = {turn.id for turn in memory.list(limit=sys.maxsize)}
        turns = _observe(memory, messages, session)
    stored = len({turn.id for turn in turns} - known)
    already_there, skipped = len(turns) - stored, len(messages) - len(turns)
    if as_json:
        output.show_json({"stored": stored, "already_there": already_there, "skipped": skipped})
    else:
        why = " (system, tool, empty or forgotten)" if skipped else ""
        output.show(
            f"{stored:,} stored, {already_there:,} already there, {skipped:,} skipped{why}."
        )


def reindex(
    store: options.Store = DEFAULT_STORE,
    user: options.User = DEFAULT_USER,
    embedder: options.Embedder = DEFAULT_EMBEDDER,
    as_json: options.AsJson = False,
) -> None:
    """Change a store's encoder, keeping every memory.

    A store has one encoder, so this covers all its users, whatever --user says.
    """
    with open_memory(store, user, KEYWORDS_ONLY) as memory, output.working_on("Reindexing"):
        count = memory.admin.reindex(engine_embedder(embedder))
    if as_json:
        output.show_json({"reindexed": count, "embedder": embedder})
    else:
        memories = output.counted(count, "memory", "memories")
        output.show(f"Reindexed {memories} with --embedder {embedder}.")


def _observe(
    memory: "VividMemory", messages: list[dict[str, Any]], session: str | None
) -> list["Memory"]:
    """The engine names a bad message by its number in the list. Name its place in the file."""
    from vividmemory import InvalidInputError

    try:
        return memory.observe(messages, session=session)
    except InvalidInputError as error:
        if numbered := _NUMBERED_ERROR.fullmatch(str(error)):
            origin = messages[int(numbered[1]) - 1]["origin"]
            raise InvalidInputError(f"{origin}: {numbered[2]}") from None
        raise
