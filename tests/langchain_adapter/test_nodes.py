"""Recall and sync nodes in hand-built graphs."""

import threading

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from tests.langchain_adapter.support import ASK_CAT, CAT, as_user, call, say, stored, weather
from vividmemory import IdentityError
from vividmemory_langchain import MemoryNodes, RecallState


@pytest.fixture
def build(memory, model):
    def build(checkpointer=None, recalls=True, pause_before=None, **options):
        nodes = MemoryNodes(memory, **options)
        graph = StateGraph(RecallState)
        graph.add_node("recall", nodes.recall if recalls else lambda state: None)
        graph.add_node("model", lambda state: {"messages": [model.invoke(nodes.messages(state))]})
        graph.add_node("tools", ToolNode([weather])).add_node("sync", nodes.sync)
        graph.add_edge(START, "recall").add_edge("recall", "model").add_edge("tools", "recall")
        graph.add_conditional_edges("model", tools_condition, {"tools": "tools", END: "sync"})
        return graph.compile(checkpointer, interrupt_before=pause_before)

    return build


def test_every_step_sees_the_block_and_no_checkpoint_does(run, build, model, ana, cat, clock):
    clock.advance(days=2)
    model.script = [call("weather"), "It is Miso"]
    graph = build(saver := InMemorySaver())
    run(graph, say(ASK_CAT), as_user())

    assert [len(blocks) for blocks in model.blocks] == [1, 1]
    assert CAT in model.last_block
    assert ASK_CAT not in model.last_block
    saved = repr(list(saver.list(None)))
    assert ASK_CAT in saved
    assert CAT not in saved
    assert stored(ana, session="t1") == ["It is Miso", ASK_CAT]
    assert ana.reports.strength(cat.id).recalls == 1


def test_a_resumed_turn_keeps_its_user_and_is_stored_once(run, build, model, ana):
    model.script = [call("weather"), "It is Miso"]
    graph = build(InMemorySaver(), pause_before=["tools"])
    run(graph, say(ASK_CAT), as_user(None), context={"user_id": "ana"})
    assert stored(ana) == [ASK_CAT]
    run(graph, None, as_user(None))
    assert stored(ana) == ["It is Miso", ASK_CAT]


@pytest.mark.parametrize("recalls", [True, False])
def test_a_resent_history_adds_only_the_new_turn(recalls, run, build, model, ana):
    model.script = ["A fine name", "It is Miso"]
    graph = build(recalls=recalls)
    first = run(graph, say(CAT), as_user(thread=None))["messages"]
    run(graph, {"messages": [*((m.type, m.content) for m in first), ASK_CAT]}, as_user(thread=None))
    assert stored(ana) == ["A fine name", "It is Miso", CAT, ASK_CAT]


def test_an_unanswered_message_is_not_the_next_users(build, model, memory, ana):
    model.script = [RuntimeError("overloaded"), "Hello Bob"]
    graph = build(InMemorySaver())
    with pytest.raises(RuntimeError):
        graph.invoke(say(CAT), as_user())
    graph.invoke(say("I keep bees"), as_user("bob"))
    assert stored(ana) == [CAT]
    assert stored(memory.scoped(user="bob")) == ["Hello Bob", "I keep bees"]


def test_a_missing_or_ambiguous_user_is_an_error(run, build):
    with pytest.raises(IdentityError, match="whose"):
        run(build(), say(CAT))
    with pytest.raises(IdentityError, match="ambiguous"):
        run(build(user="ana"), say(CAT), as_user("bob"))


async def test_an_async_run_keeps_them_off_the_event_loop(build):
    threads = []
    await build(user=lambda _: threads.append(threading.get_ident()) or "ana").ainvoke(say(CAT))
    assert threads
    assert threading.get_ident() not in threads


@pytest.mark.parametrize("said", ["Go ahead", "y"])
def test_a_failed_tool_call_brings_its_lesson(run, build, model, ana, said):
    ana.lessons.add("Tools", "forecast is not a valid tool", "call weather")
    model.script = [call("forecast")]
    run(build(raise_errors=True), say(said), as_user())
    assert ["call weather" in "".join(blocks) for blocks in model.blocks] == [False, True]
