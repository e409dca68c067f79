"""Other programs' messages, as objects or as JSON, in the engine's form.

That form is an OpenAI-style dict whose content may hold Anthropic's blocks. A message is known by
its fields, so no framework is imported. Only what a speaker said becomes a block of text.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from vividmemory.errors import InvalidInputError

_Fields = dict[str, Any]

_LANGCHAIN_ROLES = {
    **dict.fromkeys(("human", "HumanMessageChunk"), "user"),
    **dict.fromkeys(("ai", "AIMessageChunk"), "assistant"),
    **dict.fromkeys(("tool", "ToolMessageChunk", "function", "FunctionMessageChunk"), "tool"),
    **dict.fromkeys(("system", "SystemMessageChunk", "remove"), "system"),
    **dict.fromkeys(("chat", "ChatMessageChunk"), None),  # these name their own role
}
_RESPONSES_BOOKKEEPING = ("mcp_", "compaction", "item_reference")
_VERCEL_TOOL_PARTS = ("tool-call", "tool-result")
_SDK_FIELDS = ("id", "name", "tool_calls", "function_call", "tool_call_id")
_CLAUDE_PROVIDERS = ("anthropic", "bedrock")


def as_message(item: Any) -> Any:
    """Return one message of any known form as one in the engine's, so positions stay the same.

    What is already in that form, or in no known one, is returned as it is.
    """
    if type(item) is dict and type(item.get("content")) is str and "role" in item:
        return item
    if type(item) is tuple and len(item) == 2 and isinstance(item[0], str):  # LangChain's shorthand
        return {"role": item[0], "content": item[1]}
    role, kind = _get(item, "role"), _get(item, "type")
    if _get(item, "kind") in ("request", "response") and _get(item, "parts") is not None:
        return _from_pydantic_ai(item)
    if isinstance(kind, str):
        if kind == "constructor" and _get(item, "lc"):
            return as_message(_get(item, "kwargs"))
        if kind in _LANGCHAIN_ROLES and (role is None or not isinstance(item, Mapping)):
            return _from_langchain(kind, _get(item, "data") or item)
        if role is None:
            return _from_responses(kind, item)
    if role is not None and _get(item, "additional_kwargs") is not None and _has(item, "blocks"):
        return _from_llamaindex(item)
    if _has(item, "parts") and not _get(item, "content"):
        return _from_parts(item, "parts")
    if role is None:
        return item
    content = _get(item, "content")
    if isinstance(content, list) and any(_get(p, "type") in _VERCEL_TOOL_PARTS for p in content):
        return _from_parts(item, "content")
    if isinstance(item, Mapping) or not _has(item, "content"):
        return item
    return {**_other_fields(item), "role": _role(item), "content": content}


def _from_langchain(kind: str, fields: Any) -> Any:
    if not _has(fields, "content"):
        return fields
    role = _LANGCHAIN_ROLES[kind] or _get(fields, "role")
    if role in ("user", "human") and _get(_get(fields, "additional_kwargs"), "lc_source"):
        role = "system"  # a summary or a notification, which poses as the user's
    message = {**_other_fields(fields), "role": role, "content": _get(fields, "content")}
    if role == "assistant":
        message["tool_calls"] = _get(fields, "tool_calls") or _get(fields, "invalid_tool_calls")
    elif role == "tool":
        message["is_error"] = _get(fields, "status") == "error"
    return message


def _from_llamaindex(item: Any) -> _Fields:
    extras = _get(item, "additional_kwargs")
    blocks = [_llamaindex_block(block) for block in _parts(item, "blocks")]
    message = {**_other_fields(item, "blocks"), "role": _role(item), "content": blocks}
    # A `ChatMessage` has no fields for these: model integrations read the keywords.
    for key in "name", "tool_call_id", "tool_calls":
        if value := _get(extras, key):
            message[key] = value
    if "tool_call_id" in message and message["role"] == "assistant":
        message["role"] = "tool"  # an agent gave a tool's result as its answer
    return message


def _llamaindex_block(block: Any) -> _Fields:
    match kind := _get(block, "block_type"):
        case "text" | None:
            return _text(_get(block, "text"))
        case "tool_call":
            return _call(*(_get(block, k) for k in ("tool_call_id", "tool_name", "tool_kwargs")))
        case "thinking":
            return _reasoning(_has(_get(block, "additional_information"), "signature"))
    return {"type": kind}


def _from_pydantic_ai(item: Any) -> _Fields:
    parts = _parts(item, "parts")
    if any(map(_may_bring_content, parts)):
        unread = {"part_kind": "prompt-beside-a-tool-result"}  # an import's report counts it
        parts = [unread if _get(part, "part_kind") == "user-prompt" else part for part in parts]
    blocks = [block for part in parts for block in _pydantic_ai_blocks(part)]
    prompts = [part for part in parts if _get(part, "part_kind") in ("user-prompt", "speech")]
    if _get(item, "kind") == "response":
        role, prompts = "assistant", []
    else:
        has_results = any(block["type"] == "tool_result" for block in blocks)
        role = "user" if prompts or has_results else "system"
    at = _get(prompts[0] if prompts else item, "timestamp")
    return {"role": role, "content": blocks, "at": at}


def _may_bring_content(part: Any) -> bool:
    """What a tool returns beside its result follows it as a user prompt, with no mark."""
    is_result = _get(part, "part_kind") == "tool-return" and _get(part, "tool_kind") != "output"
    return is_result and _get(part, "outcome") in (None, "success")


def _pydantic_ai_blocks(part: Any) -> Iterator[_Fields]:
    kind, content = str(_get(part, "part_kind")), _get(part, "content")
    id, tool = _get(part, "tool_call_id"), _get(part, "tool_name")
    if kind in ("user-prompt", "text"):
        for piece in [content] if isinstance(content, str) else _parts(part, "content"):
            if isinstance(piece, str) or _get(piece, "kind") == "text-content":
                yield _text(piece if isinstance(piece, str) else _get(piece, "content"))
            elif _get(piece, "kind") != "cache-point":
                yield {"type": _get(piece, "kind")}
    elif kind == "speech":
        yield _text(_get(part, "transcript"))
    elif kind == "thinking":
        is_claudes = _get(part, "provider_name") in _CLAUDE_PROVIDERS
        yield _reasoning(is_claudes and bool(_get(part, "signature")))
    elif not tool or kind.startswith("builtin-"):  # the provider ran it, within one answer
        yield {"type": kind}
    elif kind.endswith("-call"):
        yield _call(id, tool, _get(part, "args"))
    else:
        has_failed = kind == "retry-prompt" or _get(part, "outcome") in ("failed", "retried")
        yield _result(id, content, has_failed)


def _from_responses(kind: str, item: Any) -> Any:
    id = _get(item, "call_id", "id")
    if kind.endswith("_output"):
        return {"role": "tool", "tool_call_id": id, "content": _as_text(_get(item, "output"))}
    if kind.endswith("_call"):
        arguments = _get(item, "arguments", "input", "action")
        return {"role": "assistant", "content": [_call(id, _get(item, "name") or kind, arguments)]}
    if kind == "reasoning":
        is_claudes = bool(_get(_get(item, "provider_data"), "thinking_blocks"))  # the Agents SDK's
        return {"role": "assistant", "content": [_reasoning(is_claudes)]}
    if kind.startswith(_RESPONSES_BOOKKEEPING):
        return {"role": "system", "content": [{"type": kind}]}
    return item


def _from_parts(item: Any, key: str) -> _Fields:
    """Gemini's and Vercel's messages. Gemini lets the user's go without a role."""
    blocks = [block for part in _parts(item, key) for block in _part_blocks(part)]
    role = _role(item) or "user"
    if role in ("tool", "function") and any(block["type"] == "tool_result" for block in blocks):
        role = "user"  # as with Anthropic, where one message may hold several results
        blocks = [block for block in blocks if block["type"] != "text"]
    return {**_other_fields(item, "parts"), "role": role, "content": blocks}


def _part_blocks(part: Any) -> Iterator[_Fields]:
    kind = _get(part, "type")
    if isinstance(part, str):
        yield _text(part)
    elif kind == "reasoning" or _get(part, "thought"):
        yield _reasoning(is_signed=False)
    elif call := _get(part, "function_call", "functionCall"):
        yield _call(_get(call, "id", "name"), _get(call, "name"), _get(call, "args"))
    elif result := _get(part, "function_response", "functionResponse"):
        yield _result(_get(result, "id", "name"), _get(result, "response"), has_failed=False)
    elif isinstance(kind, str) and kind.startswith(("tool-", "dynamic-tool")):
        yield from _vercel_tool_blocks(kind, _get(part, "toolInvocation") or part)
    elif kind in (None, "text") and (text := _get(part, "text", "content")) is not None:
        yield _text(text)
    else:
        yield {"type": kind or "file"}


def _vercel_tool_blocks(kind: str, part: Any) -> Iterator[_Fields]:
    """A model message has a call or a result in a part. A UI message has both, and a state."""
    id, output = _get(part, "toolCallId", "tool_call_id"), _get(part, "output", "result")
    is_ui, error = _has(part, "state"), _get(part, "errorText", "error_text")
    if is_ui or kind == "tool-call":
        name = _get(part, "toolName", "tool_name") or kind.removeprefix("tool-")
        yield _call(id, name, _get(part, "input", "args"))
    if is_ui and (error or output is not None):
        yield _result(id, error or output, has_failed=bool(error))
    elif not is_ui and kind == "tool-result":
        has_failed = _get(part, "isError") or str(_get(output, "type")).startswith("error")
        is_wrapped = _has(output, "type") and _has(output, "value")
        yield _result(id, _get(output, "value") if is_wrapped else output, bool(has_failed))


def _text(text: object) -> _Fields:
    return {"type": "text", "text": text}


def _reasoning(is_signed: bool) -> _Fields:
    """Claude's signed thinking is told apart, since it is bound to all that goes before it."""
    return {"type": "thinking" if is_signed else "reasoning"}


def _call(id: object, name: object, arguments: object) -> _Fields:
    return {"type": "tool_use", "id": id, "name": name, "input": arguments}


def _result(id: object, value: object, has_failed: bool) -> _Fields:
    content = _as_text(value)
    return {"type": "tool_result", "tool_use_id": id, "content": content, "is_error": has_failed}


def _as_text(value: object) -> str:
    """A tool may return text, blocks of text and media, or any other data."""
    if isinstance(value, str | None):
        return value or ""
    if isinstance(value, list) and all(_has(one, "type") for one in value):
        texts = [text for one in value if isinstance(text := _get(one, "text"), str)]
        if texts:
            return "\n".join(texts)
    return json.dumps(value, ensure_ascii=False, skipkeys=True, default=_as_data)


def _as_data(value: object) -> object:
    if isinstance(value, bytes):
        return f"{len(value)} bytes"
    fields = getattr(value, "__dict__", {})
    is_record = hasattr(value, "__dataclass_fields__") or hasattr(value, "model_dump")
    return {k: v for k, v in fields.items() if k[0] != "_"} if is_record and fields else str(value)


def _role(item: Any) -> Any:
    role = _get(item, "role")
    return getattr(role, "value", role)


def _other_fields(item: Any, *without: str) -> _Fields:
    """A dict keeps all its keys, since it may have been given a time or a session."""
    if isinstance(item, Mapping):
        return {key: value for key, value in item.items() if key not in without}
    fields = getattr(item, "__dict__", None)  # a pydantic model is slow to say what it lacks
    found = {key: _get(fields or item, key) for key in _SDK_FIELDS}
    return {key: value for key, value in found.items() if value is not None}


def _parts(item: Any, key: str) -> Sequence[Any]:
    parts = _get(item, key)
    if isinstance(parts, str) and key == "parts":
        return [parts]
    if not isinstance(parts, list | tuple | None):
        raise InvalidInputError(f'A message\'s "{key}" must be a list, not {type(parts).__name__}.')
    return parts or ()


def _has(item: Any, key: str) -> bool:
    return key in item if isinstance(item, Mapping) else hasattr(item, key)


def _get(item: Any, *keys: str) -> Any:
    """Return the first of these fields that has a value, from a dict or from an object."""
    for key in keys:
        value = item.get(key) if isinstance(item, Mapping) else getattr(item, key, None)
        if value is not None:
            return value
    return None
