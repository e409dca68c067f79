"""Control for each run, and seeing what happened."""

import logging
from datetime import UTC, date, datetime

import pytest
from langchain.agents import create_agent
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt
from llama_index.core.instrumentation import get_dispatcher
from llama_index.core.instrumentation.event_handlers import BaseEventHandler
from llama_index.core.instrumentation.events.retrieval import RetrievalEndEvent

from tests.langchain_adapter.support import ASK_CAT, CAT, ScriptedModel, as_user, call, say, stored
from tests.llamaindex_adapter import support as llama
from tests.support import assistant, unchanged, user
from vividmemory import InvalidInputError
from vividmemory.adapting import Bridge
from vividmemory_langchain import MemoryMiddleware, VividChatMessageHistory, VividRetriever
from vividmemory_llamaindex import VividChatMemory

VET = "I have a vet appointment tomorrow"
TEN_AT_NIGHT_IN_DENVER = datetime(2026, 6, 18, 4, tzinfo=UTC)


@pytest.fixture
def model():
    return ScriptedModel()


@pytest.fixture(params=["config", "context"])
def ask(request, memory, model):
    """Runs one turn for Ana, with options for that run alone."""
    agent = create_agent(model, middleware=[MemoryMiddleware(memory, tools=True)])

    def ask(text, **options):
        given = {"user_id": "ana", **options}
        if request.param == "config":
            return agent.invoke(say(text), {"configurable": given})
        return agent.invoke(say(text), context=given)

    return ask


def test_a_runs_time_zone_says_when_tomorrow_is(ask, ana, clock):
    clock.now = TEN_AT_NIGHT_IN_DENVER
    ask(VET, timezone="America/Denver")
    ask(f"{VET} too")
    days = {one.content: one.dates[0].start for one in ana.list(role="user")}
    assert days == {VET: date(2026, 6, 18), f"{VET} too": date(2026, 6, 19)}


def test_with_no_zone_today_is_the_hosts(ana, clock, host_in_denver):
    clock.now = TEN_AT_NIGHT_IN_DENVER
    (turn,) = ana.observe([user(VET)])
    assert turn.dates[0].start == date(2026, 6, 18)
    assert "2026-06-17 user" in ana.context("When is my vet appointment?").text
    assert [day.day for day in ana.reports.timeline()] == [date(2026, 6, 17)]


@pytest.mark.parametrize("user_id", ["ana", None])
def test_an_incognito_run_neither_stores_nor_recalls(user_id, ask, ana, model, store):
    ana.remember(CAT)
    model.script = [call("remember", content="A secret"), call("recall", query=ASK_CAT)]
    with unchanged(store):
        result = ask(ASK_CAT, incognito=True, user_id=user_id)
    assert "Miso" not in repr(model.requests)
    assert all("Memory is off" in m.text for m in result["messages"] if m.type == "tool")


def test_every_adapter_can_be_incognito(memory, ana, store):
    ana.remember(CAT)
    model = llama.ScriptedModel()
    with unchanged(store):
        engine = llama.simple(model, VividChatMemory(memory, "t1", incognito=True))
        engine.chat("Hello")
        engine.chat(ASK_CAT)
        assert VividRetriever(ana).invoke(ASK_CAT, {"configurable": {"incognito": True}}) == []
        with pytest.raises(InvalidInputError, match="incognito"):
            ana.scoped(incognito=True).scoped(session="t2").remember(VET)
    assert llama.contents(model.requests[-1]) == ["Hello", llama.ANSWER, ASK_CAT]


def test_a_resumed_turn_keeps_its_options(memory, ana):
    @tool
    def confirm() -> str:
        """Ask first."""
        return interrupt("Sure?")

    model, middleware = ScriptedModel(script=[call("confirm")]), [MemoryMiddleware(memory)]
    agent = create_agent(model, [confirm], middleware=middleware, checkpointer=InMemorySaver())
    filters = {"where": lambda one: True}
    agent.invoke(say(CAT), as_user(), context={"incognito": True, "recall_filters": filters})
    agent.invoke(Command(resume="yes"), as_user())
    assert (len(model.requests), stored(ana)) == (2, [])


def test_a_run_names_its_spaces_filters_and_metadata(ask, memory, ana, model):
    memory.space("home").remember(CAT)
    ana.remember("My cat sleeps in the basket", metadata={"topic": "pets"})
    ana.remember("My cat hates the vet")
    ask(ASK_CAT, shared_spaces=["home"], turn_metadata={"channel": "web"})
    assert CAT in model.last_block
    ask("Tell me about my cat", recall_filters={"metadata": {"topic": "pets"}})
    assert [word in model.last_block for word in ("Miso", "basket", "vet")] == [False, True, False]
    assert ana.list(metadata={"channel": "web"}).total == 2


@pytest.mark.parametrize(
    "option",
    [
        {"timezone": "Mars/Olympus"},
        {"incognito": "yes"},
        {"recall_filters": {"colour": "red"}},
        {"recall_filters": {"include_sealed": True}},
        {"turn_metadata": "web"},
    ],
    ids=str,
)
def test_a_bad_option_stops_the_run(option, ask, model):
    with pytest.raises(InvalidInputError):
        ask(CAT, **option)
    assert model.requests == []


async def test_langchain_traces_a_recall_as_a_retrieval(ana, model):
    found = []

    class Tracer(BaseCallbackHandler):
        def on_retriever_start(self, serialized, query, *, parent_run_id, **_):
            found.append((query, parent_run_id is not None))

        def on_retriever_end(self, documents, **_):
            found.extend((one.page_content, one.metadata["score"] > 0) for one in documents)

    ana.remember(CAT)
    agent = create_agent(model, middleware=[MemoryMiddleware(ana)])
    await agent.ainvoke(say(ASK_CAT), {"callbacks": [Tracer()]})
    assert found == [(ASK_CAT, True), (CAT, True)]


def test_llamaindex_traces_a_recall_as_a_retrieval(ana, monkeypatch):
    found = []

    class Tracer(BaseEventHandler):
        def handle(self, event, **_):
            if isinstance(event, RetrievalEndEvent):
                found.extend((event.str_or_query_bundle, n.text, n.score > 0) for n in event.nodes)

    ana.remember(CAT)
    monkeypatch.setattr(get_dispatcher(), "event_handlers", [Tracer()])
    llama.simple(llama.ScriptedModel(), VividChatMemory(ana)).chat(ASK_CAT)
    assert found == [(ASK_CAT, CAT, True)]


async def test_a_turn_logs_counts_and_times_without_text(ana, caplog):
    cat, bridge, history = ana.remember(CAT), Bridge(), [user(ASK_CAT)]
    with caplog.at_level(logging.DEBUG, "vividmemory"):
        request = await bridge.arequest(ana, history)
        await bridge.afinish(ana, [*history, assistant("It is Miso")], request)
    asked, finished = caplog.messages
    assert ("1 memories" in asked, "1 memories reinforced" in finished) == (True, True)
    assert " ms" in asked and not any(word in caplog.text for word in ("Miso", "cat ", cat.id))


def test_incognito_reaches_a_subagent_a_retriever_and_a_history(memory, ana, store):
    ana.remember(CAT)
    ana.sessions.append("t1", [user(CAT)])
    inner = ScriptedModel()

    @tool
    def look() -> str:
        """Look everywhere."""
        create_agent(inner, middleware=[MemoryMiddleware(ana)]).invoke(say(ASK_CAT))
        (history := VividChatMessageHistory(ana, "t1")).add_user_message(VET)
        return str([VividRetriever(ana).invoke(ASK_CAT), history.messages])

    outer, middleware = (
        ScriptedModel(script=[call("look")]),
        [MemoryMiddleware(ana, incognito=True)],
    )
    with unchanged(store):
        create_agent(outer, [look], middleware=middleware).invoke(say("Go"))
    assert (outer.requests[-1][-1].text, inner.last_block) == ("[[], []]", "")
