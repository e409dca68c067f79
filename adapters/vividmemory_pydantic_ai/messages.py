"""A run's messages as the engine's history, and a request's changes back in them.

Each part of a request counts as one message, since Pydantic AI merges requests that follow
each other, and a history must look the same in the next run.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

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
_PROMPTS = "vividmemory_prompt_times"
_SENT_FIELDS = ("part_kind", "content", "args", "tool_call_id", "signature")


# A message's kind, its parts, and False if it only poses as the user's words or as an answer.
_Piece = tuple[str, Sequence[Any], bool]


def as_history(messages: Sequence[ModelMessage], prompt: object) -> Translated:
    """Return the messages for the engine. `prompt` is what the application began the run with."""
    pieces: list[_Piece] = []
    for at, message in enumerate(messages):
        if isinstance(message, ModelResponse):
            after = messages[at + 1].parts if at + 1 < len(messages) else ()
            is_plain = len(after) == 1 and type(after[0]) is UserPromptPart  # as most are
            pieces.append(
                ("response", message.parts, True) if is_plain else _judged(message, after)
            )
            continue
        for part in message.parts:
            is_said = not _may_be_a_tools(part, message, prompt) or _is_marked(part, messages, at)
            pieces.append(("request", [part], is_said))
    return Translated(pieces, _translate, _outline)


def mark_prompts(response: ModelResponse, sent: Sequence[ModelMessage], prompt: object) -> None:
    """Note in a response which prompts were the user's, if they will be merged with results."""
    latest = list(takewhile(lambda message: message.kind == "request", reversed(sent)))
    times = [
        part.timestamp.isoformat()
        for message in latest
        for part in message.parts
        if isinstance(part, UserPromptPart) and not _may_be_a_tools(part, message, prompt)
    ]
    if times and any(map(_has_results, latest)):
        response.metadata = {**(response.metadata or {}), _PROMPTS: times}


def _is_marked(part: Any, messages: Sequence[ModelMessage], at: int) -> bool:
    metadata = messages[at + 1].metadata if at + 1 < len(messages) else None
    return part.timestamp.isoformat() in (metadata or {}).get(_PROMPTS, ())


def _may_be_a_tools(part: Any, request: ModelMessage, prompt: object) -> bool:
    """What a tool returns beside its result follows it as a user prompt, with no mark."""
    is_beside = len(request.parts) > 1 and isinstance(part, UserPromptPart)
    return is_beside and part.content != prompt and _has_results(request)


def _has_results(request: ModelMessage) -> bool:
    return any(one.tool_kind != "output" for one in _successes(request.parts))


def _judged(response: ModelResponse, after: Sequence[Any]) -> _Piece:
    """An answer that was sent back is none, and an output tool's accepted arguments are one."""
    is_rejected = any(p.part_kind in _RETRIES and not getattr(p, "tool_name", None) for p in after)
    ids = {one.tool_call_id for one in _successes(after) if one.tool_kind == "output"}
    calls = (one for one in response.parts if isinstance(one, ToolCallPart))
    answers = [TextPart(one.args_as_json_str()) for one in calls if one.tool_call_id in ids]
    return "response", [*response.parts, *answers], not is_rejected


def _successes(parts: Sequence[Any]) -> list[ToolReturnPart]:
    return [one for one in parts if isinstance(one, ToolReturnPart) and one.outcome == "success"]


def _translate(piece: _Piece) -> dict[str, Any]:
    kind, parts, is_said = piece
    message = as_message({"kind": kind, "parts": parts})
    return {"role": message["role"] if is_said else "system", "content": message["content"]}


def _outline(pieces: Sequence[_Piece]) -> Iterator[tuple[str, object, object]]:
    for kind, parts, is_said in pieces:
        if is_said and len(parts) == 1 and type(parts[0]) in (UserPromptPart, TextPart):
            yield kind, parts[0].content, None
        else:
            yield kind, [list(map(vars(part).get, _SENT_FIELDS)) for part in parts], [is_said]


def with_changes(messages: Sequence[ModelMessage], request: Request) -> list[ModelMessage]:
    """Return the messages to send. Those that change are copies."""
    sent, start = list[ModelMessage](), 0
    stale, absent = set(request.without_thinking), set(request.left_out)
    for message in messages:
        if isinstance(message, ModelResponse):
            if start in stale:
                kept = [part for part in message.parts if not isinstance(part, ThinkingPart)]
                message = replace(message, parts=kept or [TextPart("…")])
            sent += [message] * (start not in absent)
            start += 1
            continue
        places = range(start, start + len(message.parts))
        start = places.stop
        if request.blocks.keys().isdisjoint(places) and absent.isdisjoint(places):
            sent.append(message)
        elif own := {
            at: p for at, p in zip(places, message.parts, strict=True) if at not in absent
        }:
            blocks = list(map(request.blocks.get, own))
            sent.append(replace(message, parts=_with_blocks(list(own.values()), blocks)))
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
