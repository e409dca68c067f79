"""Whose memory a run uses."""

import asyncio
from dataclasses import dataclass
from uuid import UUID

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from tests.langchain_adapter.support import ASK_CAT, CAT, ScriptedModel, as_user, call, say, stored
from vividmemory import IdentityError
from vividmemory_langchain import (
    MemoryMiddleware,
    VividChainMemory,
    VividChatMessageHistory,
    VividRetriever,
)

APPROVE = Command(resume={"decisions": [{"type": "approve"}]})


@dataclass
class Caller:
    user_id: str | None = None
    account: str | None = None


def by_account(runtime):
    return runtime.context.account


def run_with(memory, *, scope=None, user=None, config=None, context=None):
    memory = memory.scoped(user=scope) if scope else memory
    agent = create_agent(ScriptedModel(), middleware=[MemoryMiddleware(memory, user=user)])
    agent.invoke(say(CAT), as_user(config), context=context)


@pytest.mark.parametrize(
    "sources",
    [
        {"user": "ana"},
        {"user": by_account, "context": Caller(account="ana")},
        {"scope": "ana"},
        {"config": "ana"},
        {"context": Caller("ana")},
        {"context": {"user_id": "ana"}},
        {"user": "ana", "scope": "ana", "config": "ana", "context": Caller("ana")},
    ],
    ids=["id", "function", "scope", "config", "object", "dict", "all"],
)
def test_each_source_can_name_the_user(sources, memory, ana):
    run_with(memory, **sources)
    assert stored(ana, role="user") == [CAT]
    assert stored(memory) == []


@pytest.mark.parametrize("user", [0, UUID(int=7)])
def test_a_database_key_names_the_same_user_as_its_text(user, memory, model):
    agent = create_agent(model, middleware=[MemoryMiddleware(memory, user=str(user))])
    agent.invoke(say(CAT), as_user(user))
    assert stored(memory.scoped(user=str(user)), role="user") == [CAT]


@pytest.mark.parametrize(
    ("sources", "complaint"),
    [
        ({}, "user_id"),
        ({"context": Caller()}, "user_id"),
        ({"config": " "}, "non-empty"),
        ({"config": ["ana"]}, "non-empty"),
        ({"user": by_account}, "found no user"),
        ({"user": by_account, "context": Caller(), "config": "ana"}, "gives None"),
        ({"user": "ana", "config": "bob"}, "ambiguous"),
        ({"scope": "ana", "context": Caller("bob")}, "ambiguous"),
        ({"config": "ana", "context": {"user_id": "bob"}}, "ambiguous"),
        ({"user": by_account, "context": Caller("bob", account="ana")}, "ambiguous"),
    ],
)
def test_a_missing_or_disputed_user_raises(sources, complaint, memory):
    with pytest.raises(IdentityError, match=complaint):
        run_with(memory, **sources)
    assert [stored(memory.scoped(user=user)) for user in ("default", "ana", "bob")] == [[], [], []]


def test_the_failure_callback_cannot_absorb_a_missing_user(run, memory, model):
    failures = []
    agent = create_agent(model, middleware=[MemoryMiddleware(memory, on_error=failures.append)])
    with pytest.raises(IdentityError):
        run(agent, say(CAT))
    assert failures == model.requests == []


def test_a_fixed_user_that_contradicts_the_scope_is_refused_at_once(ana):
    with pytest.raises(IdentityError, match=r"'bob'.*'ana'"):
        MemoryMiddleware(ana, user="bob")


def interrupted_agent(run, memory, user=None):
    model = ScriptedModel(script=[call("remember", content="Ana prefers aisle seats")])
    middleware = [
        HumanInTheLoopMiddleware({"remember": True}),
        MemoryMiddleware(memory, user=user, tools=True),
    ]
    agent = create_agent(model, middleware=middleware, checkpointer=InMemorySaver())
    context = Caller(account="ana") if user else Caller("ana")
    run(agent, say("Please note where I like to sit"), as_user(None), context=context)
    assert stored(memory.scoped(user="ana")) == ["Please note where I like to sit"]
    return agent


@pytest.mark.parametrize("user", [None, by_account])
def test_a_resume_without_context_acts_for_the_original_user(run, user, memory, ana):
    run(interrupted_agent(run, memory, user), APPROVE, as_user(None))
    assert stored(ana) == [
        "Ana prefers aisle seats",
        "Here is the answer you wanted",
        "Please note where I like to sit",
    ]
    assert stored(memory) == []


@pytest.mark.parametrize(
    ("user", "context"), [(None, Caller("bob")), (by_account, Caller(account="bob"))]
)
def test_a_resume_by_someone_else_raises(run, user, context, memory, ana):
    agent = interrupted_agent(run, memory, user)
    with pytest.raises(IdentityError, match="turn in progress"):
        run(agent, APPROVE, as_user(None), context=context)
    assert stored(ana) == ["Please note where I like to sit"]
    assert stored(memory.scoped(user="bob")) == []


def test_a_new_turn_does_not_inherit_the_threads_last_user(memory, model):
    agent = create_agent(model, middleware=[MemoryMiddleware(memory)], checkpointer=InMemorySaver())
    agent.invoke(say(CAT), as_user())
    with pytest.raises(IdentityError):
        agent.invoke(say(ASK_CAT), as_user(None))


def test_in_a_shared_thread_an_unanswered_message_stays_its_senders(memory, ana):
    model = ScriptedModel(script=[TimeoutError(), TimeoutError()])
    agent = create_agent(model, middleware=[MemoryMiddleware(memory)], checkpointer=InMemorySaver())
    for user, text in [("ana", CAT), ("bob", "I keep bees")]:
        with pytest.raises(TimeoutError):
            agent.invoke(say(text), as_user(user))
    agent.invoke(say("They swarm in May"), as_user("bob"))

    assert stored(ana) == [CAT]
    assert stored(memory.scoped(user="bob"), role="user") == ["I keep bees", "They swarm in May"]


def test_one_middleware_serves_users_in_turn_and_leaves_their_messages_alone(memory, model):
    agent = create_agent(model, middleware=[MemoryMiddleware(memory)])
    agent.invoke(say("My locker is number 12"), as_user("a"))
    agent.invoke(say("My locker is number 88"), as_user("b"))
    question = HumanMessage("Which locker is mine?", id="q")
    for user, own, other in [("a", 12, 88), ("b", 88, 12), ("a", 12, 88)]:
        agent.invoke({"messages": [question]}, as_user(user))
        assert f"number {own}" in model.last_block
        assert f"number {other}" not in model.last_block
    assert question == HumanMessage("Which locker is mine?", id="q")


@pytest.mark.parametrize("how", ["threads", "tasks"])
def test_concurrent_users_stay_separate(how, memory):
    cats = {"ada@example.com": "Miso", "u1": "Tofu", "u10": "Nori"}
    model = ScriptedModel(afterwards=lambda messages: messages[-1].text)
    agent = create_agent(model, middleware=[MemoryMiddleware(memory, raise_errors=True)])
    configs = [as_user(user) for user in cats]
    batch = agent.batch if how == "threads" else lambda *given: asyncio.run(agent.abatch(*given))

    batch([say(f"My cat is called {name}") for name in cats.values()], configs)
    results = batch([say(ASK_CAT) for _ in cats], configs)

    for own, result in zip(cats.values(), results, strict=True):
        assert [name for name in cats.values() if name in result["messages"][-1].text] == [own]


@pytest.mark.parametrize("build", [VividRetriever, VividChatMessageHistory, VividChainMemory])
def test_a_memory_without_a_user_is_refused_where_no_call_names_one(build, memory):
    with pytest.raises(IdentityError, match=r"scoped\(user="):
        build(memory)
