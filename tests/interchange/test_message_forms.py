"""One exchange with a tool call and reasoning, in each program's form."""

import json

import pytest

from tests.support import assistant, user
from vividmemory import InvalidInputError
from vividmemory.adapting import Bridge, message_text
from vividmemory.interchange.message_forms import as_message

pytestmark = pytest.mark.no_encoder

ASKED, ANSWERED = "I keep bees in Braga", "How many hives do you have?"
THOUGHT, RESULT, RULES = "Perhaps they sell honey", "Rain until Friday", "Be brief with everyone"
ARGUMENTS = {"city": "Braga"}


def langchain():
    from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

    return [
        SystemMessage(RULES),
        HumanMessage("They spoke of wasps", additional_kwargs={"lc_source": "summarization"}),
        HumanMessage(ASKED),
        AIMessage(
            [{"type": "reasoning", "reasoning": THOUGHT}],
            tool_calls=[{"id": "c", "name": "weather", "args": ARGUMENTS}],
        ),
        ToolMessage(RESULT, tool_call_id="c"),
        AIMessage(ANSWERED),
    ]


def langchain_to_dict():
    from langchain_core.messages import messages_to_dict

    return messages_to_dict(langchain())


def langchain_dumpd():
    from langchain_core.load import dumpd

    return dumpd(langchain())


def llamaindex():
    from llama_index.core.base.llms.types import ChatMessage, ThinkingBlock, ToolCallBlock

    call = ToolCallBlock(tool_call_id="c", tool_name="weather", tool_kwargs=ARGUMENTS)
    return [
        ChatMessage(role="system", content=RULES),
        ChatMessage(role="user", content=ASKED),
        ChatMessage(role="assistant", blocks=[ThinkingBlock(content=THOUGHT), call]),
        ChatMessage(role="tool", content=RESULT, additional_kwargs={"tool_call_id": "c"}),
        ChatMessage(role="assistant", content=ANSWERED),
    ]


def pydantic_ai():
    from pydantic_ai import messages as m

    picture = m.BinaryContent(b"\x89PNG", media_type="image/png")
    return [
        m.ModelRequest([m.SystemPromptPart(RULES), m.UserPromptPart([ASKED, picture])]),
        m.ModelResponse([m.ThinkingPart(THOUGHT), m.ToolCallPart("weather", ARGUMENTS, "c")]),
        m.ModelRequest([m.ToolReturnPart("weather", RESULT, "c"), m.UserPromptPart("A map")]),
        m.ModelResponse([m.TextPart(ANSWERED)]),
    ]


def pydantic_ai_json():
    from pydantic_ai.messages import ModelMessagesTypeAdapter

    return json.loads(ModelMessagesTypeAdapter.dump_json(pydantic_ai()))


def openai_chat():
    from openai.types.chat import ChatCompletionMessage

    call = {"id": "c", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
    return [
        {"role": "user", "content": ASKED},
        ChatCompletionMessage(role="assistant", tool_calls=[call]),
        {"role": "tool", "tool_call_id": "c", "content": RESULT},
        ChatCompletionMessage(role="assistant", content=ANSWERED),
    ]


def openai_responses():
    from openai.types import responses as r

    thought = [{"type": "summary_text", "text": THOUGHT}]
    answer = [{"type": "output_text", "text": ANSWERED, "annotations": []}]
    return [
        {"role": "user", "content": [{"type": "input_text", "text": ASKED}]},
        {"type": "mcp_list_tools", "id": "l", "server_label": "hives", "tools": []},
        r.ResponseReasoningItem(type="reasoning", id="r", summary=thought),
        r.ResponseFunctionToolCall(type="function_call", call_id="c", name="weather", arguments=""),
        {"type": "function_call_output", "call_id": "c", "output": RESULT},
        r.ResponseOutputMessage(
            type="message", id="m", role="assistant", status="completed", content=answer
        ),
    ]


def anthropic():
    from anthropic.types import Message

    def reply(*content):
        usage = {"input_tokens": 1, "output_tokens": 1}
        return Message(
            id="m", type="message", role="assistant", model="m", usage=usage, content=list(content)
        )

    return [
        {"role": "user", "content": ASKED},
        reply(
            {"type": "thinking", "thinking": THOUGHT, "signature": "s"},
            {"type": "tool_use", "id": "c", "name": "weather", "input": ARGUMENTS},
        ),
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "c", "content": RESULT}],
        },
        reply({"type": "text", "text": ANSWERED}),
    ]


def gemini_json():
    call = {"functionCall": {"name": "weather", "args": ARGUMENTS}}
    result = {"functionResponse": {"name": "weather", "response": {"output": RESULT}}}
    return [
        {"parts": [{"text": ASKED}, {"inlineData": {"mimeType": "image/png", "data": "AAAA"}}]},
        {"role": "model", "parts": [{"text": THOUGHT, "thought": True}, call]},
        {"role": "user", "parts": [result]},
        {"role": "model", "parts": [{"text": ANSWERED}]},
    ]


def gemini():
    from google.genai import types

    return [types.Content.model_validate(content) for content in gemini_json()]


def vercel_ui():
    tool = {"toolCallId": "c", "state": "output-available", "input": ARGUMENTS, "output": RESULT}
    steps = [{"type": "reasoning", "text": THOUGHT}, {"type": "tool-weather", **tool}]
    answer = [{"type": "step-start"}, {"type": "text", "text": ANSWERED}]
    return [
        {"id": "1", "role": "user", "parts": [{"type": "text", "text": ASKED}]},
        {"id": "2", "role": "assistant", "parts": [*steps, *answer]},
    ]


def vercel_model():
    tool = {"toolCallId": "c", "toolName": "weather"}
    call = {"type": "tool-call", **tool, "input": ARGUMENTS}
    result = {"type": "tool-result", **tool, "output": {"type": "text", "value": RESULT}}
    return [
        {"role": "user", "content": ASKED},
        {"role": "assistant", "content": [{"type": "reasoning", "text": THOUGHT}, call]},
        {"role": "tool", "content": [result]},
        {"role": "assistant", "content": [{"type": "text", "text": ANSWERED}]},
    ]


def dumped(form):
    def dump():
        return [m if isinstance(m, dict) else m.model_dump(mode="json") for m in form()]

    dump.__name__ = f"{form.__name__}_dumped"
    return dump


OBJECTS = [langchain, llamaindex, openai_chat, openai_responses, anthropic, gemini]
FORMS = [
    *OBJECTS,
    *map(dumped, OBJECTS),
    *(langchain_to_dict, langchain_dumpd, pydantic_ai, pydantic_ai_json),
    *(gemini_json, vercel_ui, vercel_model),
]


@pytest.mark.parametrize("form", FORMS)
def test_only_what_was_said_is_stored_and_a_history_is_not_recalled(memory, form):
    messages = form()
    turns = memory.observe(messages, tool_results=["weather"])
    said = [(turn.role, turn.content) for turn in turns if turn.role != "tool"]
    assert said == [("user", ASKED), ("assistant", ANSWERED)]
    assert [(RESULT in t.content, t.source) for t in turns if t.role == "tool"] == [
        (True, "weather")
    ]
    assert ASKED in memory.context("bees in Braga").text
    assert ASKED not in memory.context("bees in Braga", history=messages).text
    ours = list(map(as_message, messages))
    assert list(map(as_message, ours)) == ours


@pytest.mark.parametrize("form", [openai_chat, openai_responses, anthropic, gemini, vercel_model])
def test_a_loop_sends_its_own_form_with_the_block_in_the_question(memory, form):
    memory.remember("My bees in Braga swarmed in May")
    bridge, messages = Bridge(), form()
    for end in 1, len(messages) - 1:
        request = bridge.request(memory, messages[:end])
        assert request.messages[1:] == messages[1:end]
        asked = message_text(as_message(request.messages[0])["content"])
        assert asked.startswith(request.blocks[0]) and asked.endswith(ASKED)
    bridge.finish(memory, messages, request)
    assert {one.content for one in memory.list(kind="turn")} == {ASKED, ANSWERED}
    if form is gemini:
        assert type(messages[0]).model_validate(request.messages[0])


@pytest.mark.parametrize("is_claudes", [True, False])
def test_a_reasoning_item_is_left_out_of_an_unknown_past_only_if_it_is_claudes(memory, is_claudes):
    item = {"type": "reasoning", "id": "r", "summary": []}
    if is_claudes:
        item["provider_data"] = {"thinking_blocks": [{"type": "thinking", "signature": "s"}]}
    messages = [user(ASKED), item, assistant(ANSWERED), user("Three")]
    assert (item in Bridge().request(memory, messages).messages) != is_claudes


def test_a_step_of_several_items_is_stored_before_the_next(memory):
    *asked, call, result, _ = openai_responses()
    Bridge().request(memory, [*asked, assistant("Let me look"), call, result])
    assert [one.content for one in memory.list(role="assistant")] == ["Let me look"]


@pytest.mark.parametrize("form", [llamaindex, pydantic_ai, pydantic_ai_json])
def test_a_frameworks_messages_are_never_sent_in_another_form(memory, form):
    memory.remember("My bees in Braga swarmed in May")
    request = Bridge().request(memory, form()[:-1])
    assert "swarmed" in request.block.text
    with pytest.raises(InvalidInputError, match="Use its adapter"):
        request.changes()


def test_a_message_keeps_its_time(memory):
    prompt = {"part_kind": "user-prompt", "content": ASKED, "timestamp": "2024-03-19T14:30:00Z"}
    parts = {"role": "model", "parts": [ANSWERED], "createdAt": "2024-03-20T09:00:00Z"}
    turns = memory.observe([{"kind": "request", "parts": [prompt]}, parts])
    assert [f"{turn.at:%F}" for turn in turns] == ["2024-03-19", "2024-03-20"]


@pytest.mark.parametrize(
    ("message", "complaint"),
    [
        ({"type": "note", "text": ASKED}, "Unknown role"),
        ({"type": "human", "text": ASKED}, "Unknown role"),
        ({"role": "user", "parts": {"text": ASKED}}, '"parts" must be a list'),
        ({"role": "user", "parts": [{"text": 7}]}, "not int"),
        (object(), "A message is a dict"),
    ],
)
def test_an_unknown_form_is_refused_and_not_passed_over(memory, message, complaint):
    with pytest.raises(InvalidInputError, match=complaint):
        memory.observe([message])


def test_langchains_pairs_of_role_and_text_are_messages(plain):
    turns = plain.observe([("system", "Be brief"), ("human", "I keep bees"), ("ai", "Lovely")])
    assert [(t.role, t.content) for t in turns] == [
        ("user", "I keep bees"),
        ("assistant", "Lovely"),
    ]


def test_one_message_object_in_place_of_a_list_is_refused_by_name(plain):
    message = pytest.importorskip("langchain_core.messages").HumanMessage("I keep bees")
    with pytest.raises(InvalidInputError, match=r"Pass a list.*not HumanMessage"):
        plain.observe(message)
