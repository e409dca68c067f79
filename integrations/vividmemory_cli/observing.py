"""`vividmemory observe`: storing the messages that another program pipes in."""

import json
import re
import sys
from typing import Annotated, Any

from typer import Option

from vividmemory_cli import options, output
from vividmemory_cli.opening import open_memory
from vividmemory_cli.settings import Settings

_NOT_SPACE = re.compile(r"\S")
_EXAMPLE = """echo '{"role": "user", "content": "..."}' | vividmemory observe"""


def observe(
    settings: Settings,
    session: Annotated[str | None, Option(metavar="ID", help="The session they belong to.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Store the messages on standard input, as JSON or JSON Lines."""
    messages: list[Any] = []
    for value in piped_json():
        held = value.get("messages", value) if isinstance(value, dict) else value
        messages += held if isinstance(held, list) else [held]
    with open_memory(settings, create=True) as memory:
        turns = memory.observe(messages, session=session)
    if as_json:
        output.show_json(turns)
    else:
        given = output.counted(len(messages), "message", "messages")
        output.show(f"Stored {len(turns):,} of {given}.")


def piped_json() -> list[Any]:
    """Return the JSON values on standard input, of which there is at least one."""
    from vividmemory import InvalidInputError

    data = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()
    values, decoder = [], json.JSONDecoder()
    try:
        text = data.decode(json.detect_encoding(data))  # PowerShell pipes UTF-16
        at = _after_space(text, 0)
        while at < len(text):
            value, end = decoder.raw_decode(text, at)
            values.append(value)
            at = _after_space(text, end)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(
            f"Standard input is not JSON or JSON Lines in UTF-8: {error}. Nothing was stored."
        ) from None
    if not values:
        raise InvalidInputError(f"Standard input is empty. Pipe JSON into it, as in: {_EXAMPLE}")
    return values


def _after_space(text: str, at: int) -> int:
    return found.start() if (found := _NOT_SPACE.search(text, at)) else len(text)
