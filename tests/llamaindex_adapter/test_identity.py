"""Users stay apart, whatever LlamaIndex does with the objects."""

import asyncio
import copy
import json
import pickle
import threading

import pytest
from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.core.workflow import Context
from workflows.context.serializers import JsonSerializer, PickleSerializer

from tests.llamaindex_adapter.support import (
    ANSWER,
    ASK_CAT,
    CAT,
    ScriptedModel,
    call,
    contents,
    function_agent,
    run,
    simple,
    stored,
    user,
    workflow,
)
from vividmemory import IdentityError, InvalidInputError
from vividmemory_llamaindex import (
    VividChatMemory,
    VividMemoryBlock,
    VividRetriever,
    VividToolSpec,
)

CLASSES = [VividChatMemory, VividMemoryBlock, VividRetriever, VividToolSpec]


@pytest.mark.parametrize("adapter", CLASSES)
def test_a_memory_without_a_user_is_refused(adapter, memory):
    with pytest.raises(IdentityError, match=r"memory\.scoped\(user=\.\.\.\)"):
        adapter(memory)


@pytest.mark.parametrize("adapter", CLASSES)
def test_a_path_in_place_of_a_memory_is_refused(adapter):
    with pytest.raises(InvalidInputError, match="Expected a VividMemory, not str"):
        adapter("./memory")


@pytest.mark.parametrize(
    "option",
    [{"session": ""}, {"token_limit": 0}, {"token_limit": "9"}, {"placement": "top"}, {"limit": 0}],
)
def test_a_bad_option_is_named(option, ana):
    with pytest.raises(InvalidInputError, match=next(iter(option))):
        VividChatMemory(ana, **option)


def test_an_engine_cannot_build_the_memory_from_its_class(model):
    with pytest.raises(InvalidInputError, match="no default store or user"):
        SimpleChatEngine.from_defaults(llm=model, memory_cls=VividChatMemory)


async def test_concurrent_users_with_the_same_session_name_stay_apart(memory):
    cats = {"ada@example.com": "Miso", "u1": "Tofu", "u10": "Nori"}

    async def converse(name):
        model, theirs = ScriptedModel(), memory.scoped(user=name)
        agent = function_agent(model)
        await agent.run(f"My cat is called {cats[name]}", memory=VividChatMemory(theirs, "t1"))
        await agent.run(ASK_CAT, memory=VividChatMemory(theirs, "t2"))
        return [cat for cat in cats.values() if cat in str(model.requests)]

    assert await asyncio.gather(*map(converse, cats)) == [["Miso"], ["Tofu"], ["Nori"]]


@pytest.mark.filterwarnings("ignore:Skipping serialization")
@pytest.mark.parametrize("build", [function_agent, workflow])
@pytest.mark.parametrize("serializer", [None, JsonSerializer, PickleSerializer])
async def test_a_reused_context_carries_nothing_to_the_next_user(
    build, serializer, model, memory, ana
):
    agent, bob = build(model), memory.scoped(user="bob")
    ctx = Context(agent)
    await agent.run(CAT, ctx=ctx, memory=VividChatMemory(ana, "t1"))
    if serializer:
        saved = json.loads(json.dumps(ctx.to_dict(serializer=serializer())))
        ctx = Context.from_dict(agent, saved, serializer=serializer())
    await agent.run(ASK_CAT, ctx=ctx, memory=VividChatMemory(bob, "t1"))
    assert model.prompt == ASK_CAT
    assert (stored(ana), stored(bob)) == ([CAT, ANSWER], [ASK_CAT, ANSWER])


@pytest.mark.parametrize("serialise", [VividChatMemory.to_json, pickle.dumps])
def test_serialising_is_refused_with_the_remedy(serialise, chat):
    with pytest.raises(InvalidInputError, match="memory= on every run"):
        serialise(chat)


def test_a_deep_copy_is_the_same_conversation(chat):
    assert copy.deepcopy({"memory": chat})["memory"] is chat


def test_a_tool_that_edits_the_state_does_not_detach_the_memory(model, chat, ana):
    async def count(ctx: Context) -> str:
        """Count a visit."""
        async with ctx.store.edit_state() as state:
            state["visits"] = 1
        return "Counted"

    model.script = [call("count")]
    run(function_agent(model, tools=[count]), CAT, memory=chat)
    assert stored(ana) == [CAT, ANSWER]
    assert contents(chat.get()) == [CAT, None, "Counted", ANSWER]


def test_an_agents_state_prompt_is_neither_stored_nor_written_into_the_callers_message(
    model, chat, ana
):
    question = ChatMessage(role="user", content=CAT)
    run(function_agent(model, initial_state={"plan": "gold"}), question, memory=chat)
    assert "gold" in model.prompt
    assert stored(ana) == contents(chat.get_all()) == [question.content, ANSWER] == [CAT, ANSWER]


async def test_async_calls_keep_the_encoder_off_the_event_loop(open_memory, model):
    threads = set()

    def embed(texts):
        threads.add(threading.current_thread())
        return [[1.0, float(len(text))] for text in texts]

    ana = open_memory(user="ana", embedder=embed)
    chat = VividChatMemory(ana)
    for use in (
        lambda: simple(model, chat).achat(CAT, chat_history=[user("Hello there")]),
        lambda: chat.aput_messages([user("I keep bees")]),
        lambda: VividRetriever(ana).aretrieve("Any pets?"),
        lambda: VividMemoryBlock(ana).aget([user("Any insects?")]),
        lambda: VividToolSpec(ana).to_tool_list(["recall"])[0].acall(query="Any honey?"),
    ):
        threads.clear()
        await use()
        assert threads
        assert threading.current_thread() not in threads
