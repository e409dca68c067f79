"""Finding a model's answer in its reply, and refusing a reply that was cut off."""

import json
import re
from collections.abc import Mapping
from typing import Any

from vividmemory.errors import LlmError

_REASON_FIELDS = "finish_reason", "stop_reason", "stopReason", "done_reason", "status"
_UNFINISHED = re.compile(r"(?i)length|max_\w*tokens|context_window|incomplete|filter|safety|error")
_TAG = r"(?:\w{1,9}:)?(?:think|thinking|thought|reasoning)"
_OPENS_REASONING = re.compile(
    rf"(?i)<{_TAG}>|\[think\]|◁think▷|<\|channel\|?>(?:analysis|thought)|<\|begin_of_thought\|>"
)
_CLOSES_REASONING = re.compile(
    rf"(?i)</{_TAG}>|\[/think\]|◁/think▷|<\|channel\|>final|<channel\|>|<\|end_of_thought\|>"
)
_BARE_START = re.compile(r"\s*(?:```\w*\s*)?\{")
_OBJECT_START = re.compile(r'\{\s*"')


class CutOffError(LlmError):
    """The model stopped before it had finished, so a shorter question may succeed."""

    def __init__(self, sign: str) -> None:
        super().__init__(
            f"The LLM's reply was cut off ({sign}). Nothing was changed: give the model a longer "
            "context or more tokens for its reply, or lower llm.context_tokens."
        )


def check_finished(details: Any) -> None:
    """Raise if a provider's account of a reply, as a dict or an object, says it is unfinished."""
    if choices := _field(details, "choices"):
        details = choices[0]
    for name in _REASON_FIELDS:
        if isinstance(reason := _field(details, name), str) and _UNFINISHED.search(reason):
            raise CutOffError(f"{name} is {reason!r:.40}")


def answer_in(reply: str) -> object:
    """Return the JSON object after any reasoning, whatever fences or chatter surround it."""
    text = _after_reasoning(reply)
    try:
        answer, end = json.JSONDecoder().raw_decode(text, text.index("{"))
    except (ValueError, RecursionError):
        if text.count("{") > text.count("}"):
            raise CutOffError("its JSON does not end") from None
        raise LlmError(
            "The LLM's reply is not JSON. Nothing was changed: try again, or use a stronger model."
        ) from None
    # A chat template may open the reasoning itself, and then no tag marks a draft as one.
    if not _BARE_START.match(text) and (rest := text[end:].rstrip()):
        if rest[-1].isalnum() or rest[-1] in ",，:":
            raise CutOffError("it ends in the middle of a sentence")
        if _OBJECT_START.search(rest):
            raise LlmError("The LLM's reply has several answers. Nothing was changed: try again.")
    return answer


def _after_reasoning(reply: str) -> str:
    start = 0
    while not _BARE_START.match(reply, start):  # a tag inside the answer is a memory's, quoted
        if not (closing := _CLOSES_REASONING.search(reply, start)):
            if _OPENS_REASONING.search(reply[start:].partition("{")[0]):
                raise CutOffError("its reasoning does not end")
            break
        start = closing.end()
    return reply[start:]


def _field(holder: Any, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)
