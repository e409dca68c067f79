"""A run's messages as the engine's history, and a request's changes back in them.

Each part of a request counts as one message, since Pydantic AI merges requests that follow
each other, and a history must look the same in the next run.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic_ai.messages import (
    ModelMessage,
    ModelResponse,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from vividmemory.adapting import Request, Translated, as_message

_RETRIES = ("retry-feedback", "retry-prompt")
_SENT_FIELDS = ("part_kind", "content", "args", "tool_call_id", "signature")


class _Piece(NamedTuple):
    kind: str
    parts: Sequence[Any]
    is_said: bool
    """False for what only poses as the user's words or as an answer."""


def as_history(messages: Sequence[ModelMessage], prompt: object) -> Translated:
    """Return the messages for the engine. `prompt` is what the application began the run with."""
    pieces: list[_Piece] = []
    for at, message in enumerate(messages):
        if isinstance(message, ModelResponse):
            after = messages[at + 1].parts if at + 1 < len(messages) else ()
            pieces.append(_response(message, after))
            continue
        # What a tool returns beside its result follows it as a user prompt, with no mark.
        from_tools = any(one.tool_kind != "output" for one in _successes(message.parts))
        for part in message.parts:
            poses = from_tools and isinstance(part, UserPromptPart) and part.content != prompt
            pieces.append(_Piece("request", [part], not poses))
    return Translated(pieces, _translate, _outline)


def _response(response: ModelResponse, after: Sequence[Any]) -> _Piece:
    """An answer that was sent back is none, and an output tool's accepted arguments are one."""
    is_rejected = any(p.part_kind in _RETRIES and not getattr(p, "tool_name", None) for p in after)
    ids = {one.tool_call_id for one in _successes(after) if one.tool_kind == "output"}
    calls = (one for one in response.parts if isinstance(one, ToolCallPart))
    answers = [TextPart(one.args_as_json_str()) for one in calls if one.tool_call_id in ids]
    return _Piece("response", [*response.parts, *answers], not is_rejected)


def _successes(parts: Sequence[Any]) -> list[ToolReturnPart]:
    return [one for one in parts if isinstance(one, ToolReturnPart) and one.outcome == "success"]


def _translate(piece: _Piece) -> dict[str, Any]:
    message = as_message({"kind": piece.kind, "parts": piece.parts})
    return {"role": message["role"] if piece.is_said else "system", "content": message["content"]}


def _outline(pieces: Sequence[_Piece]) -> Iterator[tuple[str, object, object]]:
    for kind, parts, is_said in pieces:
        yield kind, [list(map(vars(part).get, _SENT_FIELDS)) for part in parts], is_said


def with_changes(messages: Sequence[ModelMessage], request: Request) -> list[ModelMessage]:
    """Return the messages to send. Those that change are copies."""
    sent, start, stale = list(messages), 0, set(request.without_thinking)
    for at, message in enumerate(messages):
        if isinstance(message, ModelResponse):
            if start in stale:
                kept = [part for part in message.parts if not isinstance(part, ThinkingPart)]
                sent[at] = replace(message, parts=kept or [TextPart("…")])
            start += 1
            continue
        blocks = [request.blocks.get(start + n) for n in range(len(message.parts))]
        if any(blocks):
            sent[at] = replace(message, parts=_with_blocks(message.parts, blocks))
        start += len(blocks)
    return sent


def _with_blocks(parts: Sequence[Any], blocks: Sequence[str | None]) -> list[Any]:
    """A block goes before its question. Any other follows the results, which must come first."""
    changed, later = list[Any](), list[Any]()
    for part, block in zip(parts, blocks, strict=True):
        if isinstance(part, UserPromptPart):
            changed, later = changed + later, []
            if block and isinstance(words := part.content, str):
                part = replace(part, content=f"{block}\n\n{words}")
            elif block:
                part = replace(part, content=[f"{block}\n\n", *words])
        elif block:
            later.append(UserPromptPart(block))
        changed.append(part)
    return changed + later
