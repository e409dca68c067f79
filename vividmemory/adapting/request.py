"""One request to a model: a history, with what memory adds to it and takes from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from vividmemory.access.history import History
from vividmemory.errors import InvalidInputError
from vividmemory.records import ContextBlock, Message
from vividmemory.text.messages import has_tool_results, is_thinking, tool_calls


@dataclass(frozen=True)
class Request:
    """What to send. Keep the history as it was: only the request holds blocks."""

    _history: History = field(repr=False)
    id: str | None = None
    """What `Bridge.finish` knows it by. It is None if the request could not be recorded."""
    block: ContextBlock = field(default_factory=ContextBlock)
    """What this request has that no earlier one had."""
    system: str = ""
    """With `placement="system"`, the blocks to append to the system prompt."""
    blocks: Mapping[int, str] = field(default_factory=dict)
    """All other blocks, by the position of the message that each is added to."""
    without_thinking: tuple[int, ...] = ()
    """The positions of the messages whose thinking the provider would now refuse."""
    left_out: tuple[int, ...] = ()
    """The positions of the messages that would tell what is forgotten, sealed or expired."""

    @cached_property
    def messages(self) -> list[Any]:
        """The history with its blocks, less what is left out. Those that change are new dicts."""
        messages = list(self._history.given)
        for at, message in self.changes().items():
            messages[at] = message
        emptied = (at for at in self.without_thinking if _is_only_thinking(messages[at]))
        absent = {*self.left_out, *emptied}
        return [message for at, message in enumerate(messages) if at not in absent]

    def changes(self) -> dict[int, Message]:
        """Return only the messages that differ from the history's, by their positions."""
        given, digests = self._history.given, self._history.digests
        stale = (at for at in self.without_thinking if not _is_only_thinking(given[at]))
        changed = {at: _without_thinking(_fields(given[at])) for at in stale}
        for at, block in self.blocks.items():
            # It goes before a question, and after a tool's result, which providers want first.
            leads = digests[at].role == "user" and not has_tool_results(self._history[at])
            changed[at] = _with_block(changed.get(at) or _fields(given[at]), block, leads)
        return changed


def _is_only_thinking(message: Any) -> bool:
    """Among the Responses API's items it has one of its own, which is left out whole."""
    return isinstance(message, Mapping) and message.get("type") == "reasoning"


def _fields(message: Any) -> Message:
    """Return a provider's message as the dict that its SDK takes too."""
    fields = message.model_dump(exclude_none=True) if hasattr(message, "model_dump") else message
    if isinstance(fields, Mapping) and _key_of_words(fields) in fields:
        return fields
    raise InvalidInputError(
        "A block can be added only to a provider's message, and not to this framework's. "
        "Use its adapter, or add each of request.blocks to its message yourself."
    )


def _key_of_words(message: Message) -> str:
    if "output" in message and "role" not in message:
        return "output"  # a tool's result in OpenAI's Responses API
    has_plain_parts = "parts" in message and "kind" not in message  # not Pydantic AI's
    return "parts" if has_plain_parts and not message.get("content") else "content"


def _with_block(message: Message, block: str, leads: bool) -> Message:
    key, text = _key_of_words(message), f"{block}\n\n" if leads else f"\n\n{block}"
    words = message.get(key) or ""
    if isinstance(words, str):
        return {**message, key: text + words if leads else words + text}
    if not isinstance(words, list | tuple):  # a screenshot, which has no room for text
        return message
    added = _text_like(words, key, text)
    return {**message, key: [added, *words] if leads else [*words, added]}


def _text_like(parts: Sequence[Any], key: str, text: str) -> dict[str, str]:
    """Gemini's parts have no type, and OpenAI's Responses API has its own name for text."""
    kinds = {str(one["type"]) for one in parts if isinstance(one, Mapping) and "type" in one}
    if key == "parts" and not kinds:
        return {"text": text}
    is_responses = any(kind.startswith("input_") for kind in kinds - {"input_audio"})
    return {"type": "input_text" if is_responses else "text", "text": text}


def _without_thinking(message: Message) -> Message:
    content = message.get("content")
    kept = {key: value for key, value in message.items() if key != "thinking_blocks"}
    if isinstance(content, list | tuple):
        kept["content"] = [block for block in content if not is_thinking(block)]
        if not (kept["content"] or tool_calls(message)):  # an empty message is refused too
            kept["content"] = "…"
    return kept
