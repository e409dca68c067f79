"""What the middleware shows the model, where, and what that strengthens."""

import subprocess
import sys
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import dynamic_prompt
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver

from tests.langchain_adapter.support import (
    ASK_CAT,
    CAT,
    ScriptedModel,
    as_user,
    call,
    say,
    stored,
    weather,
)
from vividmemory import InvalidInputError
from vividmemory_langchain import MemoryMiddleware, VividChatMessageHistory

EARLIER_PROCESS = """
import sys
from langchain.agents import create_agent
from tests.langchain_adapter.support import CAT, ScriptedModel, as_user, say
from vividmemory import VividMemory
from vividmemory_langchain import MemoryMiddleware, VividChatMessageHistory

memory = VividMemory(sys.argv[1])
create_agent(ScriptedModel(), middleware=[MemoryMiddleware(memory)]).invoke(say(CAT), as_user())
VividChatMessageHistory(memory.scoped(user="ana"), "notes").add_user_message("我住在成都")
"""


def test_memory_and_transcript_outlive_the_process(store, open_memory, model):
    root = Path(__file__).parents[2]
    subprocess.run([sys.executable, "-c", EARLIER_PROCESS, store], cwd=root, check=True)
    memory = open_memory()

    agent = create_agent(model, middleware=[MemoryMiddleware(memory)])
    agent.invoke(say(ASK_CAT), as_user(thread="another"))
    assert CAT in model.last_block
    history = VividChatMessageHistory(memory.scoped(user="ana"), "notes")
    assert history.messages == [HumanMessage("我住在成都")]


def test_the_block_is_prefixed_to_a_copy_of_the_question(run, memory, cat, model):
    question = HumanMessage(ASK_CAT, id="q")
    agent = create_agent(model, system_prompt="Be kind", middleware=[MemoryMiddleware(memory)])
    result = run(agent, {"messages": [question]}, as_user())

    assert CAT in model.last_block
    assert [m.content for m in model.requests[0]] == ["Be kind", f"{model.last_block}\n\n{ASK_CAT}"]
    assert question == result["messages"][0] == HumanMessage(ASK_CAT, id="q")


@pytest.mark.parametrize("said", [[ASK_CAT, "Be brief."], ["Be brief.", ASK_CAT]])
def test_all_pending_messages_make_the_query_and_none_is_recalled(run, said, memory, cat):
    model = ScriptedModel(script=[call("weather")])
    agent = create_agent(model, [weather], middleware=[MemoryMiddleware(memory)])
    run(agent, {"messages": said}, as_user())

    assert model.blocks[0] == model.blocks[1]
    assert CAT in model.last_block
    assert not any(text in model.last_block for text in said)
    assert [m.content for m in model.requests[0]] == [said[0], f"{model.last_block}\n\n{said[1]}"]


@pytest.mark.parametrize("name", ["Marta", "Ines"])
def test_a_follow_up_in_two_messages_is_read_with_the_exchange_before_it(name, memory, ana, model):
    ana.remember("Marta is 41 years old")
    ana.remember("Ines is 35 years old")
    said = [f"I had lunch with {name}", AIMessage("Lovely!"), "how old is she?", "be brief"]
    agent = create_agent(model, middleware=[MemoryMiddleware(memory, limit=1)])
    agent.invoke({"messages": said}, as_user())
    assert f"{name} is" in model.last_block


def test_a_question_that_a_tool_answered_is_not_part_of_the_next_query(memory, cat, model):
    asked = call("weather")
    result = ToolMessage("Drizzle", tool_call_id=asked.tool_calls[0]["id"])
    agent = create_agent(model, middleware=[MemoryMiddleware(memory)])
    agent.invoke({"messages": [ASK_CAT, asked, result, "Capital of Mongolia?"]}, as_user())
    assert model.last_block == ""


def test_what_another_user_left_unanswered_is_not_part_of_the_query(memory, cat):
    model = ScriptedModel(script=[RuntimeError("overloaded")])
    agent = create_agent(model, middleware=[MemoryMiddleware(memory)], checkpointer=InMemorySaver())
    with pytest.raises(RuntimeError, match="overloaded"):
        agent.invoke(say(ASK_CAT), as_user("bob"))
    agent.invoke(say("Capital of Mongolia?"), as_user("ana"))
    assert model.last_block == ""


def test_a_question_made_of_blocks_keeps_them(memory, cat, model):
    parts = [{"type": "text", "text": ASK_CAT}, {"type": "image", "url": "cat.png"}]
    create_agent(model, middleware=[MemoryMiddleware(memory)]).invoke(say(parts), as_user())
    first, *rest = model.requests[0][0].content
    assert CAT in first["text"]
    assert rest == parts


@pytest.mark.parametrize(("prompt", "prefix"), [("Be kind", "Be kind\n\n"), (None, "")])
def test_system_placement_appends_to_the_one_system_prompt(prompt, prefix, memory, cat, model):
    middleware = MemoryMiddleware(memory, placement="system")
    create_agent(model, system_prompt=prompt, middleware=[middleware]).invoke(
        say(ASK_CAT), as_user()
    )
    assert CAT in model.last_block
    assert [(m.type, m.content) for m in model.requests[0]] == [
        ("system", prefix + model.last_block),
        ("human", ASK_CAT),
    ]


def test_an_unknown_placement_is_refused(memory):
    with pytest.raises(InvalidInputError, match='"user" or "system"'):
        MemoryMiddleware(memory, placement="top")


@pytest.mark.parametrize("placement", ["user", "system"])
def test_a_block_list_prompt_keeps_its_cache_control(run, placement, memory, cat, model):
    cached = {"type": "text", "text": "Be kind", "cache_control": {"type": "ephemeral"}}
    prompt = SystemMessage([cached])
    middleware = MemoryMiddleware(memory, placement=placement)
    run(create_agent(model, system_prompt=prompt, middleware=[middleware]), say(ASK_CAT), as_user())

    assert model.requests[0][0].content[0] == cached
    assert CAT in model.last_block
    assert prompt.content == [cached]


def test_a_dynamic_prompt_listed_first_arrives_with_the_block(run, memory, cat, model):
    @dynamic_prompt
    def today(request):
        return "It is Tuesday"

    middleware = [today, MemoryMiddleware(memory, placement="system")]
    run(create_agent(model, middleware=middleware), say(ASK_CAT), as_user())
    assert CAT in model.last_block
    assert model.requests[0][0].content == f"It is Tuesday\n\n{model.last_block}"


def test_a_handed_over_question_is_recalled_for_but_not_stored_again(memory, ana, cat, model):
    handoff = call("transfer")
    done = ToolMessage("Transferred", tool_call_id=handoff.tool_calls[0]["id"])
    agent = create_agent(model, middleware=[MemoryMiddleware(memory)])
    agent.invoke({"messages": [HumanMessage(ASK_CAT), handoff, done]}, as_user())
    assert CAT in model.requests[0][0].text
    assert stored(ana, session="t1", role="user") == []


@pytest.mark.parametrize("steps", [0, 5])
def test_a_turn_reinforces_once_and_never_recalls_itself(run, steps, memory, ana, cat, clock):
    @tool
    def wait() -> str:
        """Let so much time pass that another reinforcement would count."""
        clock.advance(hours=3)
        return "Done"

    clock.advance(days=1)
    before = ana.reports.strength(cat.id).recalls
    model = ScriptedModel(script=[call("wait") for _ in range(steps)])
    run(create_agent(model, [wait], middleware=[MemoryMiddleware(memory)]), say(ASK_CAT), as_user())

    assert ana.reports.strength(cat.id).recalls == before + 1
    assert len(model.blocks) == steps + 1
    assert all(CAT in block and ASK_CAT not in block for (block,) in model.blocks)


def test_every_turn_of_a_thread_reinforces(memory, ana, cat, clock, model):
    agent = create_agent(model, middleware=[MemoryMiddleware(memory)], checkpointer=InMemorySaver())
    for _ in range(2):
        clock.advance(days=1)
        agent.invoke(say(ASK_CAT), as_user())
    assert ana.reports.strength(cat.id).recalls == 2


def test_stamps_in_any_zone_are_recalled_in_time_order(memory, ana, model):
    stamps = {
        "Kyoto": "2024-03-02T08:00:00+09:00",
        "Oslo": "2024-03-05T12:00:00",
        "Lima": "2024-03-01T22:00:00Z",
    }
    ana.observe(
        [
            {"role": "user", "content": f"I travelled to {city} for a holiday", "at": at}
            for city, at in stamps.items()
        ]
    )
    agent = create_agent(model, middleware=[MemoryMiddleware(memory, raise_errors=True)])
    agent.invoke(say("Where have I travelled for a holiday?"), as_user())
    assert sorted(stamps, key=model.last_block.index) == ["Lima", "Kyoto", "Oslo"]


def test_a_tools_error_brings_its_lesson_in_a_block_of_its_own(ana, cat, clock, run):
    @tool
    def build() -> str:
        """Build it."""
        return "Step 4/9: COPY . .\nERROR: write /var/lib/docker: no space left on device"

    lesson = ana.lessons.add("Docker builds", "the disk is full", "prune old layers first")
    clock.advance(days=2)
    model = ScriptedModel(script=[call("build"), call("weather")])
    middleware = [MemoryMiddleware(ana, raise_errors=True)]
    agent = create_agent(
        model, [build, weather], middleware=middleware, checkpointer=InMemorySaver()
    )
    for _ in range(2):
        run(agent, say(ASK_CAT), as_user())
    assert [[("prune" in one, CAT in one) for one in blocks] for blocks in model.blocks] == [
        [(False, True)],
        *[[(False, True), (True, False)]] * 3,
    ]
    assert ana.reports.strength(lesson.memory_id).recalls == 1
    assert not any("no space" in one.content for one in ana.list())
