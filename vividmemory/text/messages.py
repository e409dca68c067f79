"""Reading OpenAI-style chat messages."""

import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import pairwise
from typing import Any, TypeVar

from vividmemory.errors import InvalidInputError
from vividmemory.records import Message
from vividmemory.text.shown import shown
from vividmemory.text.tokens import estimate_tokens

_M = TypeVar("_M", bound=Message)

MAX_MESSAGE = 100_000_000
"""In characters. A transcript keeps a tool's whole result, and files in base64."""

_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "bot", "chatbot"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
_TEXT_BLOCKS = ("text", "input_text", "output_text")
_MEDIA_BLOCKS = ("image", "audio", "video", "file", "document")
_MEDIA_TOKENS = 800
_SENT_BESIDE_CONTENT = ("name", "function_call", "reasoning_content")
_MESSAGE_OVERHEAD = 4
_INLINE_REASONING = re.compile(
    r"\A\s*<think>.*?(?:</think>\s*|\Z)|<antThinking>.*?(?:</antThinking>\s*|\Z)", re.DOTALL
)


def role_of(message: Message) -> str:
    """One of user, assistant, system and tool."""
    if not isinstance(message, Mapping):
        raise InvalidInputError(
            f'A message is a dict such as {{"role": "user", "content": "..."}}, '
            f"not {type(message).__name__}."
        )
    role = message.get("role")
    is_structure = isinstance(role, Collection) and not isinstance(role, str)
    if not is_structure and (known := _ROLES.get(str(role).strip().lower())):
        return known
    raise InvalidInputError(
        f"Unknown role {shown(role)}. Use user, assistant, system or tool; "
        'a speaker\'s name goes in "name".'
    )


def message_text(content: object) -> str:
    """The words in a message's content. Images, reasoning and tool blocks have none."""
    if not isinstance(content, str | list | tuple | None):
        raise InvalidInputError(
            f"Content must be text, a list of blocks or None, not {type(content).__name__}."
        )
    texts = [content] if isinstance(content, str) else list(map(_block_text, content or ()))
    if sum(map(len, texts)) > MAX_MESSAGE:
        raise InvalidInputError(f"A message is over {MAX_MESSAGE:,} characters. Split it.")
    return "\n".join(filter(None, texts))


def spoken_text(message: Message) -> str:
    """A message's words, without the reasoning that local models put before their reply."""
    text = message_text(message.get("content"))
    return _INLINE_REASONING.sub("", text) if role_of(message) == "assistant" else text


def _block_text(block: object) -> str:
    if isinstance(block, Mapping):
        if block.get("type", "text") not in _TEXT_BLOCKS or block.get("thought"):
            return ""
        block = block.get("text") or ""
    if not isinstance(block, str):
        raise InvalidInputError(
            f'A content block is text or a dict such as {{"type": "text", "text": "..."}}, '
            f"not {type(block).__name__}."
        )
    return block


def trim_history(
    messages: Sequence[_M], budget: int, count_tokens: Callable[[str], int] | None = None
) -> list[_M]:
    """The newest messages that fit `budget` tokens. A tool call stays with its results."""
    start = len(messages)
    for exchange in reversed(exchanges(messages)):
        budget -= sum(
            _message_tokens(m, count_tokens or estimate_tokens) for m in messages[exchange]
        )
        if budget < 0:
            break
        start = exchange.start
    return list(messages[start:])


def exchanges(messages: Sequence[Message]) -> list[slice]:
    """Each message together with the tool results that follow it."""
    starts = [index for index, message in enumerate(messages) if not _is_tool_result(message)]
    return [slice(start, end) for start, end in pairwise([*starts, len(messages)])]


def _blocks(message: Message) -> Sequence[Any]:
    content = message.get("content")
    return content if isinstance(content, list | tuple) else [content or ""]


def _is_tool_result(message: Message) -> bool:
    return role_of(message) == "tool" or any(
        isinstance(block, Mapping) and block.get("type") == "tool_result"
        for block in _blocks(message)
    )


def _message_tokens(message: Message, count_tokens: Callable[[str], int]) -> int:
    def cost(part: Any) -> int:
        if _is_media(part):
            return _MEDIA_TOKENS
        text = part if isinstance(part, str) else json.dumps(part, ensure_ascii=False, default=str)
        return count_tokens(text)

    parts = [*_blocks(message), *(message.get("tool_calls") or ())]
    parts += filter(None, map(message.get, _SENT_BESIDE_CONTENT))
    return _MESSAGE_OVERHEAD + sum(map(cost, parts))


def _is_media(block: object) -> bool:
    if not isinstance(block, Mapping):
        return False
    source = block.get("source")
    holds_text = isinstance(source, Mapping) and source.get("type") in ("text", "content")
    return not holds_text and any(kind in str(block.get("type")) for kind in _MEDIA_BLOCKS)
