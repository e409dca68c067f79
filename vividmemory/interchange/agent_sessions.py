"""What the session logs of coding agents share: a file to a session, and text that nobody typed."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from vividmemory.errors import InvalidInputError
from vividmemory.interchange.batch import ImportBatch
from vividmemory.interchange.message_forms import as_message
from vividmemory.interchange.messages import wordless_blocks
from vividmemory.interchange.packing import Part, in_batches, with_ids
from vividmemory.interchange.sniff import AGENT_SESSION
from vividmemory.interchange.source import Member, opened

INJECTED = "text added by the agent"
SUBAGENT = "sub-agent's message"

# The agents' own tags have a hyphen or an underscore, as HTML's do not, but for these few.
_OPENING_TAG = re.compile(r"\s*<([a-z]+[-_][a-z_-]+|skill|tick|goal)(?: [^<>]*)?>")
_REMINDER = re.compile(r"^<system-reminder>.*?(?:</system-reminder>|\Z)", re.DOTALL | re.MULTILINE)
_NOT_TYPED = re.compile(
    r"\[Request interrupted by user|# AGENTS\.md instructions|</?image\b[^<>]*>\Z"
    r"|This session is being continued from a previous conversation"
)
_AFTER_EDITOR_CONTEXT = "## My request for Codex:"


def read_sessions(path: Path, convert: Callable[[Member], Iterator[Part]]) -> Iterator[ImportBatch]:
    """Yield what `convert` makes of each session's file, in batches."""
    with opened(path) as source:
        members = source.needed(AGENT_SESSION, "session in a .jsonl file")
        for member in members:
            yield from in_batches(str(member.path), with_ids(convert(member)))
        yield ImportBatch(name=path.name, unplaced=source.unread(members))


def words_of(item: Any, unplaced: list[str]) -> tuple[str, str]:
    """Return a message's role, and what was typed or answered. The rest is added to `unplaced`."""
    message = as_message(item)
    if not isinstance(message, dict) or not isinstance(message.get("role"), str):
        raise InvalidInputError('Its message has no "role".')
    role, content = message["role"].strip().lower(), message.get("content")
    if role == "tool":
        unplaced.append("tool_result block")
        return role, ""
    if not isinstance(content, str | list):
        raise InvalidInputError('Its message has no usable "content".')
    blocks = [{"text": content}] if isinstance(content, str) else content
    texts = []
    for block in blocks:
        if wordless := list(wordless_blocks([block])):
            unplaced += wordless
        elif not isinstance(text := block["text"] if isinstance(block, dict) else block, str):
            raise InvalidInputError('A block of its message has no usable "text".')
        else:
            texts.append(typed := _typed(text) if role == "user" else text.strip())
            unplaced += [INJECTED] * (typed != text.strip())
    return role, "\n".join(filter(None, texts))


def _typed(text: str) -> str:
    """Both agents put their context, commands and notices into messages of the user's."""
    start = 0
    while (tag := _OPENING_TAG.match(text, start)) and (
        end := text.find(f"</{tag[1]}>", start)
    ) > 0:
        start = end + len(f"</{tag[1]}>")
    text = _REMINDER.sub("", text[start:]).rpartition(_AFTER_EDITOR_CONTEXT)[2].strip()
    return "" if _NOT_TYPED.match(text) else text
