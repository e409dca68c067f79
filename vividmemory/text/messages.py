"""Reading OpenAI-style chat messages."""

import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import pairwise
from typing import Any, TypeVar

from vividmemory.errors import InvalidInputError, shown
from vividmemory.interchange.roles import ROLES
from vividmemory.records import Message
from vividmemory.text.token_count import estimate_tokens

_M = TypeVar("_M", bound=Message)

MAX_MESSAGE = 100_000_000
"""In characters. A transcript keeps a tool's whole result, and files in base64."""

_TEXT_BLOCKS = ("text", "input_text", "output_text")
_MEDIA_BLOCKS = ("image", "audio", "video", "file", "document")
_THINKING = ("thinking", "redacted_thinking", "reasoning_content")
_MEDIA_TOKENS = 800
_SENT_BESIDE_CONTENT = frozenset({"name", "function_call", "reasoning_content", "tool_calls"})
_MESSAGE_OVERHEAD = 4
_MOST_COUNTED = 50_000
# A history is counted again at every step. The keys are hashes, so that it holds no text.
_counted: dict[int, int] = {}
_STRUCTURE = frozenset({"role", "type", "block_type", "id", "signature"})
_TOOL_TRAFFIC = re.compile(r"(?i)tool_?(?:call|use|result)|function_?(?:call|response)")
_INLINE_REASONING = re.compile(
    r"\A\s*<think>.*?(?:</think>\s*|\Z)|<antThinking>.*?(?:</antThinking>\s*|\Z)", re.DOTALL
)


def role_of(message: Message) -> str:
    """One of user, assistant, system and tool."""
    if type(message) is dict and type(role := message.get("role")) is str and role in ROLES:
        return ROLES[role]
    if not isinstance(message, Mapping):
        raise InvalidInputError(
            f'A message is a dict such as {{"role": "user", "content": "..."}}, '
            f"or a framework's or an SDK's own, not {type(message).__name__}."
        )
    role = message.get("role")
    is_structure = isinstance(role, Collection) and not isinstance(role, str)
    if not is_structure and (known := ROLES.get(str(role).strip().lower())):
        return known
    raise InvalidInputError(
        f"Unknown role {shown(role)}. Use user, assistant, system or tool; "
        'a speaker\'s name goes in "name".'
    )


def message_text(content: object) -> str:
    """The words in a message's content. Images, reasoning and tool blocks have none."""
    if type(content) is str and len(content) <= MAX_MESSAGE:
        return content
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


def content_blocks(message: Message) -> list[Mapping[str, Any]]:
    """Return a message's content as dicts, whether it is text, dicts or an SDK's objects."""
    blocks = (_plain(block) for block in _blocks(message))
    return [b if isinstance(b, Mapping) else {"type": "text", "text": b} for b in blocks]


def is_thinking(block: object) -> bool:
    """Whether it is Claude's signed thinking, in Anthropic's, Bedrock's or LangChain's form."""
    if not isinstance(fields := _plain(block), Mapping):
        return False
    if (kind := fields.get("type")) == "non_standard":
        return is_thinking(fields.get("value"))
    return kind in _THINKING or (
        kind == "reasoning" and "signature" in (fields.get("extras") or ())
    )


def has_tool_results(message: Message) -> bool:
    if role_of(message) == "tool":
        return True
    blocks = () if isinstance(message.get("content"), str) else content_blocks(message)
    return any(one.get("type") == "tool_result" for one in blocks)


def tool_calls(message: Message) -> list[tuple[Any, Any, Any]]:
    """Return the id, the tool's name and the arguments of each call that a message makes."""
    uses = [block for block in content_blocks(message) if block.get("type") == "tool_use"]
    calls = []
    for call in map(_plain, message.get("tool_calls") or uses):
        fields = call if isinstance(call, Mapping) else {}
        function = fields.get("function") or fields
        arguments = function.get("arguments") or function.get("args") or function.get("input")
        calls.append((fields.get("id"), function.get("name"), arguments))
    return calls


def is_answer(message: Message) -> bool:
    """Whether it is the assistant's, and waits for no tool. Vercel's hold their own results."""
    if role_of(message) != "assistant":
        return False
    calls = tool_calls(message)
    return not calls or (len(calls) <= len(tool_results(message)) and _ends_in_words(message))


def _ends_in_words(message: Message) -> bool:
    return bool(_block_text(_blocks(message)[-1]))


def tool_results(message: Message) -> list[tuple[Any, str]]:
    """Return the call's id and the text of each tool result in a message."""
    if role_of(message) == "tool":
        return [(message.get("tool_call_id"), message_text(message.get("content")))]
    blocks = (block for block in content_blocks(message) if block.get("type") == "tool_result")
    return [(block.get("tool_use_id"), message_text(block.get("content"))) for block in blocks]


def map_dialogue(data: Any, change: Callable[[str], str]) -> Any:
    """Return a message's JSON data with its words changed, but not its tool calls or results."""
    if isinstance(data, str):
        return change(data)
    if isinstance(data, list):
        return [map_dialogue(part, change) for part in data]
    if not isinstance(data, dict):
        return data
    if _TOOL_TRAFFIC.search(str(data.get("type") or data.get("block_type"))):
        return data
    return {
        key: part if key in _STRUCTURE or _TOOL_TRAFFIC.search(key) else map_dialogue(part, change)
        for key, part in data.items()
    }


def _plain(part: Any) -> Any:
    """Programs put an SDK's own blocks and calls into their history."""
    return part.model_dump() if hasattr(part, "model_dump") else part


def _block_text(block: object) -> str:
    block = _plain(block)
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
            message_tokens(m, count_tokens or estimate_tokens) for m in messages[exchange]
        )
        if budget < 0:
            break
        start = exchange.start
    return list(messages[start:])


def exchanges(messages: Sequence[Message]) -> list[slice]:
    """Each message together with the tool results that follow it."""
    starts = [index for index, message in enumerate(messages) if not has_tool_results(message)]
    return [slice(start, end) for start, end in pairwise([*starts, len(messages)])]


def _blocks(message: Message) -> Sequence[Any]:
    content = message.get("content")
    return content if isinstance(content, (list, tuple)) else [content or ""]


def message_tokens(message: Message, count_tokens: Callable[[str], int]) -> int:
    """Return what a message costs in a prompt, with its tool calls and attachments."""
    tokens = _MESSAGE_OVERHEAD + sum([_cost(part, count_tokens) for part in _blocks(message)])
    if not _SENT_BESIDE_CONTENT.isdisjoint(message):
        beside = [message.get(key) for key in _SENT_BESIDE_CONTENT - {"tool_calls"}]
        parts = filter(None, [*beside, *(message.get("tool_calls") or ())])
        tokens += sum(_cost(part, count_tokens) for part in parts)
    return tokens


def _cost(part: Any, count_tokens: Callable[[str], int]) -> int:
    if not isinstance(part, str):
        if _is_media(part):
            return _MEDIA_TOKENS
        part = json.dumps(part, ensure_ascii=False, default=str)
    if count_tokens is not estimate_tokens:
        return count_tokens(part)
    if (tokens := _counted.get(key := hash(part))) is None:
        if len(_counted) >= _MOST_COUNTED:
            _counted.clear()
        tokens = _counted[key] = count_tokens(part)
    return tokens


def _is_media(block: object) -> bool:
    if not isinstance(block, Mapping):
        return False
    source = block.get("source")
    holds_text = isinstance(source, Mapping) and source.get("type") in ("text", "content")
    return not holds_text and any(kind in str(block.get("type")) for kind in _MEDIA_BLOCKS)
