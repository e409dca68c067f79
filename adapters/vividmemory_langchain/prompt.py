"""Adding text to a model request. Only copies change, so none of it reaches a checkpoint."""

from collections.abc import Sequence
from typing import Any

from langchain.agents.middleware import ModelRequest
from langchain_core.messages import AnyMessage, SystemMessage

from vividmemory_langchain.messages import role_of


def append_to_system(request: ModelRequest[Any], text: str) -> ModelRequest[Any]:
    """Existing content blocks stay as they are, and so keep their `cache_control`."""
    prompt = request.system_message
    if prompt is None or not prompt.content:
        return request.override(system_message=SystemMessage(text))
    content = (
        f"{prompt.content}\n\n{text}"
        if isinstance(prompt.content, str)
        else [*prompt.content, {"type": "text", "text": f"\n\n{text}"}]
    )
    return request.override(system_message=prompt.model_copy(update={"content": content}))


def prefix_to_question(
    request: ModelRequest[Any], text: str, question_id: str | None
) -> ModelRequest[Any]:
    """If the question was summarised away, the summary that stands for it takes the text."""
    candidates = [m for m in reversed(request.messages) if role_of(m) == "user"]
    if not candidates:
        return append_to_system(request, text)
    target = next((m for m in candidates if m.id == question_id), candidates[0])
    return request.override(messages=with_prefix(request.messages, target, text))


def with_prefix(messages: Sequence[AnyMessage], target: AnyMessage, text: str) -> list[AnyMessage]:
    """The messages, with a copy of `target` that begins with `text` in its place."""
    content = (
        f"{text}\n\n{target.content}"
        if isinstance(target.content, str)
        else [{"type": "text", "text": f"{text}\n\n"}, *target.content]
    )
    return [m.model_copy(update={"content": content}) if m is target else m for m in messages]
