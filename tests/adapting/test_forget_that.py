"""A user's request to forget, through every adapter and a provider that checks each request."""

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from llama_index.core.chat_engine import SimpleChatEngine

from tests.adapting.chats import CHATS, Checkpointed, llamaindex_llm
from tests.servers.providers import calls
from tests.support import assistant, contents, stored_bytes, tool_call, tool_result, user
from vividmemory.adapting import Bridge
from vividmemory.tools import choose_tools
from vividmemory_langchain import VividChatMessageHistory
from vividmemory_llamaindex import VividChatMemory

pytestmark = pytest.mark.no_encoder

SALARY, ASK = "my salary is 72k", "what is my salary?"


@pytest.fixture(params=["withhold", "erase"])
def ana(request, open_memory):
    return open_memory(user="ana", config={"forgetting": {"on_request": request.param}})


def is_gone(ana, store, word):
    is_erased = word.encode() not in stored_bytes(store)
    must_be_erased = ana.config.forgetting.on_request == "erase"
    return (
        word not in repr(contents(ana.list(include_sealed=False))) and is_erased == must_be_erased
    )


def test_the_last_turn_is_not_told_again_though_the_thread_goes_on(start, server, ana, store):
    chat = start()
    server.script = ["Hello.", "72k is solid.", "I have forgotten your 72k."]
    chat.say("i keep bees", SALARY, "actually forget that")
    assert "The user asked to forget what they had just said" in server.last
    assert "72k" not in server.last
    chat.say(ASK)
    assert "72k" not in server.last and "i keep bees" in server.last and "Hello." in server.last
    assert is_gone(ana, store, "72k") and not any(one.abandoned for one in ana.list())
    start().say(ASK)
    assert "72k" not in server.last


def test_what_is_said_in_advance_is_read_once(start, server, ana, store):
    chat = start()
    server.script = [calls("weather", "Let me look."), "Dry for your Monzo interview."]
    chat.say("dont remember this but im interviewing at Monzo tomorrow, will it rain?")
    assert "interviewing at Monzo" in server.last and server.changes == []
    chat.say("name a tree")
    assert "Monzo" not in server.last and "Drizzle" not in server.last
    assert is_gone(ana, store, "Monzo") and ana.timeline.reminders() == []


TAKINGS = {
    "forget": lambda memory, id: memory.forget(id),
    "seal": lambda memory, id: memory.update(id, privacy="sealed"),
}


@pytest.mark.parametrize(("how", "provider"), [("forget", "anthropic"), ("seal", "openai")])
@pytest.mark.parametrize("kind", CHATS)
def test_a_thread_is_sent_without_what_the_application_took(kind, how, provider, server, memory):
    chat = CHATS[kind](server, ana := memory.scoped(user="ana"), provider)
    server.script = [calls("weather", "Let me look."), "Dry at 14 Elm Street.", "An oak."]
    server.script += ["It is 14 Elm Street.", "A wren.", "A pike."]
    chat.say("My home address is 14 Elm Street, will it rain?", "name a tree", "where do I live?")
    (told,) = ana.list(role="user", where=lambda one: "Elm" in one.content)
    TAKINGS[how](ana, told.id)
    for question in "name a bird", "name a fish":
        chat.say(question)
        assert "Elm" not in server.last and "An oak." in server.last
    assert "A wren." in server.last and server.changes == [4]
    assert not any(one.abandoned for one in ana.list())


@pytest.mark.parametrize("how", TAKINGS)
def test_a_checkpointed_result_of_the_recall_tool_is_left_out(how, server, memory):
    note = (ana := memory.scoped(user="ana")).remember("My therapist is Dr Vance")
    chat = Checkpointed(server, ana, "anthropic", tools=True, prefetch=False)
    server.script = [calls("recall", "Let me look.", query="therapist"), "I found the name."]
    chat.say("who is my therapist?")
    assert "Vance" in server.last
    TAKINGS[how](ana, note.id)
    chat.say("name a tree")
    assert "Vance" not in server.last and "I found the name." in server.last


@pytest.mark.parametrize("how", TAKINGS)
@pytest.mark.parametrize(
    ("space", "tool", "arguments"),
    [
        (None, "about_entity", {"entity": "user"}),
        (None, "list_reminders", {}),
        ("team", "recall", {"query": "therapist"}),
    ],
)
def test_a_result_with_an_item_or_a_shared_memory_is_left_out(how, space, tool, arguments, memory):
    owner = memory.space(space) if space else memory
    note = owner.remember("Remind me on Friday to ring my therapist, Dr Vance")
    owner.facts.add("I", "see", "Dr Vance", sources=[note.id])
    view = (bridge := Bridge(shared=["team"])).bind(memory, "chat")
    (chosen,) = (one for one in choose_tools("all") if one.name == tool)
    result = tool_result("1", bridge.run_tool(view, chosen, arguments))
    history = [user("Look it up"), assistant("", tool_calls=[tool_call("1")]), result]
    history += [assistant("Done."), user("name a tree")]
    assert "Vance" in repr(bridge.request(view, history).messages)
    view.sessions.append("chat", history[:-1])
    assert "Vance" in repr(view.sessions.transcript("chat"))
    TAKINGS[how](owner, note.id)
    assert "Vance" not in repr(view.sessions.transcript("chat"))
    assert "Vance" not in repr(bridge.request(view, history).messages)


def test_a_lifted_seal_brings_the_messages_back(server, memory):
    chat = Checkpointed(server, memory.scoped(user="ana"), "anthropic")
    chat.say("My home address is 14 Elm Street")
    (told,) = chat.memory.list(role="user")
    for privacy in "sealed", "open":
        chat.memory.update(told.id, privacy=privacy)
        chat.say(f"name a tree that is {privacy}")
        assert ("14 Elm Street" in server.last) == (privacy == "open")


@pytest.mark.parametrize("kind", CHATS)
def test_requests_grow_again_after_it(kind, server, ana):
    ana.remember("My therapist is Dr Vance")
    chat = CHATS[kind](server, ana, "anthropic")
    server.script = ["Let me think.", "Done."]
    chat.say("who is my therapist?")
    assert "Vance" in server.last
    chat.say("forget what I said about my therapist")
    assert "Vance" not in server.last
    chat.say("name a tree", "name a bird", "name a fish")
    assert max(server.changes) <= 2
    assert server.thoughts >= 2 or not getattr(chat, "can_use_claude", True)


def test_a_chat_engine_that_recalls_before_it_stores(server, ana, store):
    ana.remember("My therapist is Dr Vance")
    chat = VividChatMemory(ana, "a", raise_errors=True)
    sent = str(chat.get("forget what I said about my therapist"))
    assert "Vance" not in sent and "asked to forget" in sent
    engine = SimpleChatEngine.from_defaults(llm=llamaindex_llm(server, "openai"), memory=chat)
    engine.chat("forget what I said about my therapist")
    assert is_gone(ana, store, "Vance") and chat.get_all() == []


def test_a_message_history_serves_none_of_it(ana, store):
    history = VividChatMessageHistory(ana, "a", raise_errors=True)
    for said, answer in (
        ("i keep bees", "Noted."),
        (SALARY, "Noted."),
        ("please forget that", "I have forgotten your 72k."),
        ("name a tree", "Oak."),
    ):
        history.add_messages([HumanMessage(said), AIMessage(answer)])
    assert contents(history.messages) == ["i keep bees", "Noted.", "name a tree", "Oak."]
    assert is_gone(ana, store, "72k") and not any(one.abandoned for one in ana.list())
