"""Reading LangChain messages, and translating them to and from the engine's dicts."""

import json
from collections.abc import Mapping, Sequence
from itertools import dropwhile, takewhile
from typing import Any

from langchain_core.messages import (
    LC_AUTO_PREFIX,
    LC_ID_PREFIX,
    AIMessage,
    BaseMessage,
    ChatMessage,
    FunctionMessage,
    HumanMessage,
    ToolMessage,
    convert_to_messages,
    get_notification_metadata,
    message_chunk_to_message,
    messages_from_dict,
)
from pydantic_core import to_jsonable_python

from vividmemory.adapting import message_text

_CHAT_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "ai": "assistant"}


def role_of(message: BaseMessage) -> str:
    match message:
        case HumanMessage():
            return "user"
        case AIMessage():
            return "assistant"
        case ToolMessage() | FunctionMessage():
            return "tool"
        case ChatMessage(role=role) if role in _CHAT_ROLES:
            return _CHAT_ROLES[role]
    return "system"


def is_from_user(message: BaseMessage) -> bool:
    """Summaries and notifications pose as human messages, but nobody typed them."""
    return role_of(message) == "user" and get_notification_metadata(message) is None


def is_from_model(message: BaseMessage) -> bool:
    """A model's reply has its provider's or its run's id. Text made up by middleware has not."""
    if not isinstance(message, AIMessage) or message.id is None:
        return False
    return message.id.startswith(LC_ID_PREFIX) or not message.id.startswith(LC_AUTO_PREFIX)


def is_answer(message: BaseMessage) -> bool:
    calls_tools = isinstance(message, AIMessage) and (
        message.tool_calls or message.invalid_tool_calls
    )
    return role_of(message) == "assistant" and not calls_tools


def trailing_user_messages(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """What the user has said since the model last spoke, oldest first."""
    tail = takewhile(lambda m: role_of(m) not in ("assistant", "tool"), reversed(messages))
    return [message for message in tail if is_from_user(message)][::-1]


def pending_messages(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """The user's newest run of messages, unless it has been answered. Tool calls are no answer."""
    unanswered = takewhile(lambda m: not is_answer(m), reversed(messages))
    until_newest = dropwhile(lambda m: not is_from_user(m), unanswered)
    return trailing_user_messages(list(until_newest)[::-1])


def own_messages(messages: Sequence[BaseMessage], others_until: str | None) -> list[BaseMessage]:
    """Without those, up to that id, that somebody else left unanswered in a shared thread."""
    own = takewhile(lambda m: m.id is None or m.id != others_until, reversed(messages))
    return list(own)[::-1]


def query_of(asked: Sequence[BaseMessage]) -> str:
    """A run of messages as one text, without repeats."""
    return "\n".join(filter(None, dict.fromkeys(message_text(m.content) for m in asked)))


def has_just_forgotten(messages: Sequence[BaseMessage]) -> bool:
    """Whether the forget tool has succeeded since the user last spoke."""
    turn = takewhile(lambda m: not is_from_user(m), reversed(messages))
    return any(
        isinstance(m, ToolMessage) and m.name == "forget" and m.status == "success" for m in turn
    )


def dialogue(messages: Sequence[BaseMessage]) -> list[dict[str, Any]]:
    """The user's words and the answers to them, as `observe` and `context` take them."""
    return [
        {"role": role_of(m), "content": m.content, "id": m.id, "name": m.name}
        for m in messages
        if is_from_user(m) or is_answer(m)
    ]


def history_for(
    asked: Sequence[BaseMessage], messages: Sequence[BaseMessage]
) -> list[dict[str, Any]]:
    """What `prefetch` takes: all that was said, and what tools have returned in this turn."""
    turn = takewhile(lambda m: not (is_from_user(m) or is_answer(m)), reversed(messages))
    results = [
        {"role": "tool", "content": str(m.text), "is_error": m.status == "error"}
        for m in turn
        if isinstance(m, ToolMessage)
    ]
    # A follow-up is read in the light of the history's end, which must not be itself.
    return [*dialogue([*asked, *(m for m in messages if m not in asked)]), *reversed(results)]


def to_transcript(message: BaseMessage) -> dict[str, Any]:
    """An OpenAI-style dict, with whatever else rebuilds the message under "langchain"."""
    message = message_chunk_to_message(message)
    # Tool artifacts and provider metadata can hold any object.
    fields = to_jsonable_python(message.model_dump(), bytes_mode="base64", fallback=str)
    entry = {"role": role_of(message), "content": fields.pop("content"), "langchain": fields}
    if calls := fields.get("tool_calls", []) + fields.get("invalid_tool_calls", []):
        entry["tool_calls"] = [_openai_call(call) for call in calls]
    if isinstance(message, ToolMessage):
        entry["tool_call_id"] = message.tool_call_id
    return entry


def from_transcript(entry: Mapping[str, Any]) -> BaseMessage:
    if fields := entry.get("langchain"):
        data = {**fields, "content": entry["content"]}
        return messages_from_dict([{"type": fields["type"], "data": data}])[0]
    # Written by the application itself, or by another adapter.
    portable = ("role", "content", "name", "tool_calls", "tool_call_id")
    return convert_to_messages([{key: entry[key] for key in portable if key in entry}])[0]


def _openai_call(call: Mapping[str, Any]) -> dict[str, Any]:
    function = {"name": call["name"], "arguments": json.dumps(call["args"], ensure_ascii=False)}
    return {"id": call["id"], "type": "function", "function": function}
