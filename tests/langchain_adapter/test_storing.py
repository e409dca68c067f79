"""What the middleware stores, and what it must not."""

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    ModelRetryMiddleware,
    PIIDetectionError,
    PIIMiddleware,
    SummarizationMiddleware,
    after_model,
    before_agent,
    wrap_model_call,
)
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_core.caches import InMemoryCache
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel

from tests.langchain_adapter.support import (
    ASK_CAT,
    CAT,
    ScriptedModel,
    as_user,
    call,
    prompt_text,
    say,
    stored,
    weather,
)
from vividmemory_langchain import MemoryMiddleware

BEES = "I keep bees on the roof"
ANSWER = ScriptedModel().afterwards

either_side = pytest.mark.parametrize("order", [list, reversed], ids=["after-it", "before-it"])


def test_each_message_is_stored_once_and_no_checkpoint_holds_a_block(run, memory, ana, cat):
    questions = [ASK_CAT, "Should my cat go out today?", "Is my cat's name a good one?"]
    answers = ["It has a soup's name", "Better to stay indoors", "It is an excellent name"]
    model = ScriptedModel(script=[answers[0], call("weather"), *answers[1:]])
    saver = InMemorySaver()
    agent = create_agent(
        model,
        [weather],
        system_prompt="You are a patient vet",
        middleware=[MemoryMiddleware(memory)],
        checkpointer=saver,
    )
    for question in questions:
        run(agent, say(question), as_user())

    assert [len(blocks) for blocks in model.blocks] == [1, 1, 1, 1]
    checkpoints = repr(list(saver.list(as_user())))
    assert ASK_CAT in checkpoints
    assert "<vividmemory>" not in checkpoints
    assert "Miso" not in checkpoints
    assert stored(ana) == sorted([CAT, *questions, *answers])
    assert stored(ana, session="t1", role="assistant") == sorted(answers)


def test_a_failed_run_keeps_the_message_and_going_on_adds_no_copy(run, memory, ana):
    model = ScriptedModel(script=[TimeoutError("provider is down")])
    agent = create_agent(model, middleware=[MemoryMiddleware(memory)], checkpointer=InMemorySaver())
    with pytest.raises(TimeoutError):
        run(agent, say(BEES), as_user())
    assert stored(ana) == [BEES]

    run(agent, None, as_user(None))
    assert stored(ana) == [ANSWER, BEES]


def test_replaying_a_checkpoint_adds_no_copy_of_the_question(run, memory, ana, model):
    agent = create_agent(model, middleware=[MemoryMiddleware(memory)], checkpointer=InMemorySaver())
    run(agent, say(BEES), as_user())
    for snapshot in list(agent.get_state_history(as_user())):
        if snapshot.next and snapshot.values["messages"]:
            run(
                agent, None, {"configurable": {**snapshot.config["configurable"], "user_id": "ana"}}
            )

    assert len(model.requests) == 3
    assert stored(ana, role="user") == [BEES]


def test_a_stream_closed_early_keeps_the_message(memory, ana, model):
    agent = create_agent(model, middleware=[MemoryMiddleware(memory)])
    tokens = agent.stream(say(BEES), as_user(), stream_mode="messages")
    next(tokens)
    tokens.close()
    assert stored(ana) == [BEES]


async def test_an_async_stream_carries_only_the_answer_and_stores_it_whole(memory, ana, cat, model):
    agent = create_agent(model, middleware=[MemoryMiddleware(memory)])
    events = agent.astream(say(ASK_CAT), as_user(), stream_mode=["messages", "updates"])
    events = [event async for event in events]

    tokens = [data[0].text for mode, data in events if mode == "messages"]
    assert len(tokens) > 1
    assert "".join(tokens) == ANSWER
    assert "Miso" in model.last_block
    assert "Miso" not in repr(events)
    assert stored(ana, role="assistant") == [ANSWER]


def test_a_summary_is_not_stored_and_recall_keeps_the_real_question(run, memory, ana, cat):
    summary = "They discussed tax returns"
    ana.remember("My tax returns are due in April")
    summariser = SummarizationMiddleware(
        ScriptedModel(afterwards=summary), trigger=("messages", 3), keep=("messages", 2)
    )
    model = ScriptedModel(script=[call("weather")])
    agent = create_agent(model, [weather], middleware=[summariser, MemoryMiddleware(memory)])
    run(agent, say(ASK_CAT), as_user())

    assert summary in prompt_text(model.requests[1])
    assert ASK_CAT not in prompt_text(model.requests[1])
    assert "Miso" in model.last_block
    assert model.blocks[0] == model.blocks[1]
    assert stored(ana, session="t1") == [ANSWER, ASK_CAT]


@either_side
def test_only_redacted_text_is_stored(run, order, memory, ana):
    model = ScriptedModel(script=["I will copy in boss@example.com as well"])
    middleware = [PIIMiddleware("email", apply_to_output=True), MemoryMiddleware(memory)]
    agent = create_agent(model, middleware=list(order(middleware)))
    run(agent, say("Write to me at ana@example.com"), as_user())

    assert stored(ana) == [
        "I will copy in [REDACTED_EMAIL] as well",
        "Write to me at [REDACTED_EMAIL]",
    ]


@either_side
def test_a_blocked_message_is_not_stored(run, order, memory, ana, model):
    middleware = [PIIMiddleware("email", strategy="block"), MemoryMiddleware(memory)]
    agent = create_agent(model, middleware=list(order(middleware)))
    with pytest.raises(PIIDetectionError):
        run(agent, say("Write to me at ana@example.com"), as_user())
    assert stored(ana) == []


@pytest.mark.parametrize("thread", ["t1", None])
def test_resent_history_stores_only_the_new_turn(run, thread, memory, ana):
    model = ScriptedModel(script=["Bees are good company", "Honey keeps for years"])
    agent = create_agent(model, middleware=[MemoryMiddleware(memory)])
    history = [("user", BEES), ("assistant", "Bees are good company")]
    run(agent, {"messages": history[:1]}, as_user(thread=thread))
    run(agent, {"messages": [*history, ("user", "Does honey spoil?")]}, as_user(thread=thread))

    assert stored(ana) == [
        "Bees are good company",
        "Does honey spoil?",
        "Honey keeps for years",
        BEES,
    ]
    assert {item.session for item in ana.list().items} == {thread}


def test_two_threads_may_use_the_same_message_id(run, memory, ana, model):
    agent = create_agent(model, middleware=[MemoryMiddleware(memory)], checkpointer=InMemorySaver())
    for thread in ("t1", "t2"):
        run(agent, say(BEES, id="1"), as_user(thread=thread))
    assert sorted(item.session for item in ana.list(role="user").items) == ["t1", "t2"]


def test_a_run_with_no_thread_uses_the_memorys_session(ana, model):
    agent = create_agent(model, middleware=[MemoryMiddleware(ana.scoped(session="kiosk"))])
    agent.invoke(say(BEES))
    agent.invoke(say(CAT), as_user(thread=7))
    assert stored(ana, session="kiosk", role="user") == [BEES]
    assert stored(ana, session="7", role="user") == [CAT]


@either_side
def test_exhausted_retries_are_no_answer(run, order, memory, ana):
    model = ScriptedModel(afterwards=TimeoutError("provider is down"))
    middleware = [ModelRetryMiddleware(max_retries=2, initial_delay=0), MemoryMiddleware(memory)]
    result = run(create_agent(model, middleware=list(order(middleware))), say(BEES), as_user())

    assert "Model call failed" in result["messages"][-1].text
    assert stored(ana) == [BEES]


@pytest.mark.parametrize("reply_id", [None, "chatcmpl-7"])
def test_a_cached_reply_is_still_the_models_answer(reply_id, memory):
    model = ScriptedModel(script=[AIMessage(ANSWER, id=reply_id)], cache=InMemoryCache())
    agent = create_agent(model, middleware=[MemoryMiddleware(memory)])
    for user in ("ana", "bob"):
        agent.invoke(say(BEES), as_user(user))
        assert stored(memory.scoped(user=user)) == [ANSWER, BEES]
    assert len(model.requests) == 1


def test_a_return_direct_tool_is_no_answer(run, memory, ana):
    @tool(return_direct=True)
    def lookup() -> str:
        """Look it up."""
        return "Row 17 of the hive register"

    announced = call("lookup").model_copy(update={"content": "Let me look that up for you"})
    agent = create_agent(
        ScriptedModel(script=[announced]), [lookup], middleware=[MemoryMiddleware(memory)]
    )
    result = run(agent, say(BEES), as_user())

    assert result["messages"][-1].text == "Row 17 of the hive register"
    assert stored(ana) == [BEES, announced.text]


class Pet(BaseModel):
    name: str


@pytest.mark.parametrize("strategy", [ToolStrategy, ProviderStrategy])
def test_a_structured_answer_is_stored_as_json(run, strategy, memory, ana, cat):
    # The first call lacks its argument, so the model is asked again.
    as_tool = [call("Pet"), call("Pet", name="味噌")]
    model = ScriptedModel(script=as_tool if strategy is ToolStrategy else ['{"name":"味噌"}'])
    agent = create_agent(
        model, response_format=strategy(Pet), middleware=[MemoryMiddleware(memory)]
    )
    result = run(agent, say(ASK_CAT), as_user())

    assert result["structured_response"] == Pet(name="味噌")
    assert "Miso" in model.last_block
    assert stored(ana, session="t1") == [ASK_CAT, '{"name":"味噌"}']


def test_text_is_taken_from_content_blocks_and_nothing_else_is(run, memory, ana):
    image = {"type": "image", "base64": "aGVsbG8gaW1hZ2U=", "mime_type": "image/png"}
    thought = {"type": "reasoning", "reasoning": "They seem proud of it"}
    reply = AIMessage([thought, {"type": "text", "text": "Teal suits a bike"}])
    model = ScriptedModel(script=[call("weather"), reply, "That is a fine photo"])
    agent = create_agent(model, [weather], middleware=[MemoryMiddleware(memory, raise_errors=True)])
    run(agent, say([{"type": "text", "text": "my bike is teal"}, image]), as_user())
    run(agent, say([image]), as_user())

    assert stored(ana) == ["Teal suits a bike", "That is a fine photo", "my bike is teal"]


def test_several_new_messages_are_all_stored_with_their_speakers(memory, ana, model):
    agent = create_agent(model, middleware=[MemoryMiddleware(memory)])
    messages = [
        HumanMessage(BEES, name="Ana"),
        HumanMessage("我住在成都"),
        SystemMessage("Be brief"),
    ]
    agent.invoke({"messages": messages}, as_user())

    assert stored(ana) == [ANSWER, BEES, "我住在成都"]
    assert ana.recall("bees")[0].memory.speaker == "Ana"


@pytest.mark.parametrize(
    ("rewrite", "expected"),
    [
        (lambda messages: [*messages, HumanMessage("Reminder: cite your sources")], BEES),
        (
            lambda messages: [HumanMessage("I keep [ANIMAL] on the roof")],
            "I keep [ANIMAL] on the roof",
        ),
    ],
    ids=["added", "replaced"],
)
def test_messages_made_by_outer_middleware(rewrite, expected, memory, ana):
    @wrap_model_call
    def outer(request, handler):
        return handler(request.override(messages=rewrite(request.messages)))

    model = ScriptedModel(script=[call("weather")])
    agent = create_agent(model, [weather], middleware=[outer, MemoryMiddleware(memory)])
    agent.invoke(say(BEES), as_user())
    assert stored(ana, role="user") == [expected]


def test_an_answer_overruled_by_a_guardrail_is_not_stored(memory, ana, model):
    @after_model
    def overrule(state, runtime):
        return {"messages": [AIMessage("I cannot help with that")]}

    create_agent(model, middleware=[overrule, MemoryMiddleware(memory)]).invoke(
        say(BEES), as_user()
    )
    assert stored(ana) == [BEES]


@pytest.mark.parametrize(("target", "expected"), [("end", []), ("model", [ANSWER, BEES])])
def test_middleware_may_jump_over_the_start_of_a_turn(target, expected, memory, model):
    @before_agent(can_jump_to=[target])
    def jump(state, runtime):
        return {"jump_to": target}

    agent = create_agent(
        model, middleware=[jump, MemoryMiddleware(memory)], checkpointer=InMemorySaver()
    )
    for user in ("ana", "bob"):
        agent.invoke(say(BEES), as_user(user))
        assert stored(memory.scoped(user=user)) == expected
