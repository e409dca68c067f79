"""Where a run reads and writes, and what else the options bring into the block."""

import pytest
from langchain.agents import create_agent
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt

from tests.langchain_adapter.support import (
    ASK_CAT,
    CAT,
    ScriptedModel,
    as_user,
    call,
    prompt_text,
    say,
)
from tests.support import wait_until
from vividmemory import IdentityError, InvalidInputError
from vividmemory_langchain import (
    MemoryMiddleware,
    VividChainMemory,
    VividChatMessageHistory,
    VividRetriever,
    memory_tools,
)


@pytest.fixture
def memory(open_memory):
    return open_memory(embedder=False)


def agent_with(model, memory, **options):
    return create_agent(model, middleware=[MemoryMiddleware(memory, raise_errors=True, **options)])


def within(workspace, thread="t1"):
    return {"configurable": {"user_id": "ana", "thread_id": thread, "workspace_id": workspace}}


def test_each_run_names_its_workspace(memory, model, run):
    agent = agent_with(model, memory)
    run(agent, say(CAT), within("shop"))
    run(agent, say(ASK_CAT), within("blog", "t2"))
    run(agent, say(ASK_CAT), as_user(thread="t3"), context={"workspace_id": "shop"})
    assert [CAT in "".join(blocks) for blocks in model.blocks] == [False, False, True]


def test_two_workspaces_are_an_error(memory, model):
    with pytest.raises(IdentityError, match="workspace is ambiguous"):
        agent_with(model, memory, workspace="shop").invoke(say(CAT), within("blog"))


def test_a_resumed_turn_keeps_its_workspace(memory, ana):
    @tool
    def confirm() -> str:
        """Ask first."""
        return interrupt("Sure?")

    model = ScriptedModel(script=[call("confirm"), call("remember", content=CAT)])
    middleware = [MemoryMiddleware(memory, tools=True)]
    agent = create_agent(model, [confirm], middleware=middleware, checkpointer=InMemorySaver())
    agent.invoke(say("Note my cat"), as_user(), context={"workspace_id": "shop"})
    agent.invoke(Command(resume="yes"), as_user())
    assert [one.scope for one in ana.scoped(workspace="shop").list()] == ["workspace:shop"] * 3


def test_the_thread_is_the_session_scope_for_every_reader(memory, ana, model, run):
    agent = agent_with(model, memory, writes_to="session")
    run(agent, say(CAT), as_user())
    recall = memory_tools(memory)[1]
    for thread in ("t1", "t2"):
        run(agent, say(ASK_CAT), config := as_user(thread=thread))
        retrieved = VividRetriever(ana).invoke(ASK_CAT, config)
        for seen in (model.last_block, recall.invoke({"query": ASK_CAT}, config), str(retrieved)):
            assert (CAT in seen) == (thread == "t1")


def test_a_subagent_shares_its_roots_session_and_workspace(memory, ana, run):
    inner = ScriptedModel(script=[call("remember", content="The vet is in Braga")])
    subagent = agent_with(inner, memory, sync=False, tools=True)

    @tool
    def delegate() -> str:
        """Ask the subagent."""
        return subagent.invoke(say(ASK_CAT), as_user(thread="its own"))["messages"][-1].text

    ana.scoped(session="t1", writes_to="session").remember(CAT)
    outer = ScriptedModel(script=[call("delegate")])
    root = create_agent(outer, [delegate], middleware=[MemoryMiddleware(memory)])
    run(root, say("Find out"), as_user(), context={"workspace_id": "shop"})
    (note,) = ana.scoped(workspace="shop").list(kind="note")
    assert CAT in inner.last_block and (note.session, note.workspace) == ("t1", "shop")


@pytest.mark.parametrize("by_context", [False, True])
def test_a_run_for_another_user_inherits_none_of_the_callers_spaces(memory, run, by_context):
    memory.space("home").remember(CAT)
    inner, found = ScriptedModel(), []

    @tool
    def delegate() -> str:
        """Ask the subagents."""
        for user in ("ana", "bob"):
            agent_with(inner, memory.scoped(user=user)).invoke(say(ASK_CAT))
            found.append(bool(VividRetriever(memory=memory.scoped(user=user)).invoke(ASK_CAT)))
        bobs = agent_with(inner, memory.scoped(user="bob"))
        bobs.invoke(say(ASK_CAT), context={"shared_spaces": ["home"]})
        return "Done"

    outer, spaces = ScriptedModel(script=[call("delegate")]), {"shared_spaces": ["home"]}
    root = create_agent(outer, [delegate], middleware=[MemoryMiddleware(memory.scoped(user="ana"))])
    config, context = ({}, spaces) if by_context else ({"configurable": spaces}, None)
    run(root, say("Find out"), config, context=context)
    assert [CAT in prompt_text(request) for request in inner.requests] == [True, False, True]
    assert found == [True, False]


@pytest.mark.parametrize("mode", ["chat", "coding"])
def test_the_mode_chooses_the_sections(memory, ana, cat, model, mode):
    ana.tasks.start("Repair the fence")
    agent_with(model, memory, mode=mode).invoke(say(ASK_CAT), as_user())
    assert ("fence" in model.last_block) == (mode == "coding")


def test_impressions_are_of_who_speaks_now(memory, ana, cat, model):
    ana.people.add("Ines", "Prefers brief replies")
    ana.people.add("Rui", "Enjoys puns")
    earlier = [HumanMessage("Hello", name="Rui"), {"role": "assistant", "content": "Hello"}]
    messages = [*earlier, HumanMessage(ASK_CAT, name="Ines")]
    agent_with(model, memory).invoke({"messages": messages}, as_user())
    assert "brief" in model.last_block and "puns" not in model.last_block


def test_the_frameworks_model_consolidates_in_background_sleep(open_memory, model):
    memory = open_memory(embedder=False, config={"sleep": {"after_memories": 1}})
    fact = '{"subject": "user", "predicate": "has", "object": "Miso", "turns": [1]}'
    llm = ScriptedModel(afterwards=f'{{"memories": [], "facts": [{fact}]}}')
    agent_with(model, memory, llm=llm).invoke(say(CAT), as_user())
    wait_until(memory.scoped(user="ana").facts.list)
    assert len(model.requests) == 1


def test_the_older_interfaces_choose_a_place_too(ana):
    VividChatMessageHistory(ana, "t1", workspace="shop").add_user_message("Use tabs")
    chain = VividChainMemory(ana, "t2", writes_to="session", history_budget=0)
    chain.save_context({"input": CAT}, {"output": "Noted"})
    assert CAT in chain.load_memory_variables({"input": ASK_CAT})["history"]
    assert (len(ana.list()), len(ana.scoped(workspace="shop").list())) == (0, 1)


def test_a_retriever_gives_no_sealed_memory(ana):
    ana.remember(CAT, privacy="sealed")
    assert VividRetriever(ana).invoke(ASK_CAT) == []
    with pytest.raises(InvalidInputError, match="sealed"):
        VividRetriever(ana).invoke(ASK_CAT, include_sealed=True)
