"""Requests only grow, and stay acceptable to the provider when the past must change."""

import anthropic
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware, dynamic_prompt, wrap_model_call
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent
from llama_index.core.chat_engine import SimpleChatEngine

from tests.adapting.chats import (
    ADAPTERS,
    CHATS,
    Checkpointed,
    LlamaIndexAgent,
    Resent,
    SdkLoop,
    langchain_model,
    llamaindex_llm,
)
from tests.langchain_adapter.support import ScriptedModel, as_user
from tests.servers.providers import calls
from tests.support import stored_bytes
from vividmemory_langchain import MemoryMiddleware, MemoryNodes, RecallState
from vividmemory_llamaindex import VividChatMemory

FACTS = {
    "Am I allergic to peanuts?": "I am allergic to peanuts",
    "Where does my sister keep bees?": "My sister keeps bees in Braga",
    "What colour is my bicycle?": "My bicycle is teal",
    "Which instrument do I play?": "I play the cello on Sundays",
}
PEANUTS, BEES, BICYCLE, CELLO = FACTS


@pytest.fixture(autouse=True)
def notes(ana):
    return {question: ana.remember(fact) for question, fact in FACTS.items()}


def test_the_server_refuses_a_changed_past_a_gap_and_thinking_that_is_put_back(server, ana):
    chat = SdkLoop(server, ana, "anthropic", prefetch=False)
    chat.say("one", "two", "three")
    client = anthropic.Anthropic(base_url=server.url, api_key="none")

    def send(messages):
        asked = [*messages, {"role": "user", "content": "four"}]
        reply = client.messages.create(model="claude", max_tokens=9, messages=asked)
        return [*asked, {"role": "assistant", "content": reply.content}]

    def without_thinking(*positions):
        return [
            {**message, "content": message["content"][1:]} if at in positions else message
            for at, message in enumerate(chat.history)
        ]

    later = send(without_thinking(1, 3, 5))[6:]
    changed = [{"role": "user", "content": "1"}, *chat.history[1:]]
    for messages in changed, without_thinking(3), [*chat.history, *later]:
        with pytest.raises(anthropic.BadRequestError, match="different conversation"):
            send(messages)


@pytest.mark.parametrize(
    ("kind", "provider"),
    [(name, "anthropic") for name, kind in CHATS.items() if kind.can_use_claude]
    + [(name, "openai") for name in CHATS if name != "SdkLoop"],
)
def test_a_conversation_with_tools_and_restarts_only_grows(
    kind, provider, server, ana, open_memory
):
    chat = CHATS[kind](server, ana, provider)
    server.script = ["Yes.", calls("weather", "Let me look."), calls("weather"), "In Braga."]
    for question in [PEANUTS, BEES, "something else", PEANUTS, BICYCLE]:
        chat.say(question)
        chat.memory = open_memory(user="ana")

    assert (len(server.bodies), server.changes) == (7, [])
    assert [server.last.count(FACTS[one]) for one in (PEANUTS, BEES, BICYCLE)] == [1, 1, 1]
    assert server.thoughts == (6 if "claude" in server.last else 0)


def test_the_readmes_chat_engine_only_grows(server, ana):
    llm = llamaindex_llm(server, "anthropic")
    engine = SimpleChatEngine.from_defaults(llm=llm, memory=VividChatMemory(ana))
    for question in FACTS:
        engine.chat(question)
    assert (server.changes, server.thoughts) == ([], 3)
    assert all(fact in server.last for fact in FACTS.values())


@pytest.mark.parametrize("kind", sorted(CHATS.keys() - {"LlamaIndexAgent"}))
def test_a_lesson_comes_after_the_error_that_calls_for_it(kind, server, ana):
    ana.lessons.add("Docker builds", "the disk is full", "prune old layers first")
    server.script = [calls("build"), calls("build")]
    CHATS[kind](server, ana, "anthropic").say(PEANUTS, BEES)
    assert (server.changes, server.last.count("prune old layers")) == ([], 1)
    assert server.last.index("no space left") < server.last.index("prune old layers")


REMOVALS = {
    "forget": lambda ana, id: ana.forget(id),
    "seal": lambda ana, id: ana.update(id, privacy="sealed"),
    "expire": lambda ana, id: ana.update(id, expires="2026-06-01"),
}


@pytest.mark.parametrize("removal", REMOVALS)
def test_a_removed_memory_leaves_the_past_and_its_neighbours_stay(start, removal, server, ana):
    cashews = ana.remember("I am allergic to cashews too")
    chat = start()
    chat.say(PEANUTS, BEES)
    assert "cashews" in server.last
    REMOVALS[removal](ana, cashews.id)
    chat.say("something else", BICYCLE, CELLO)

    assert (server.changes, server.thoughts) == ([2], 2 if chat.can_use_claude else 0)
    assert "cashews" not in server.last
    assert all(fact in server.last for fact in FACTS.values())


@pytest.mark.parametrize("remove", ["memory", "pin", "space"])
def test_no_file_holds_a_sent_row_once_its_source_is_gone(remove, server, memory, ana, store):
    words = "The allergy clinic is at Quince Row"
    owner = memory.space("family") if remove == "space" else ana
    record = ana.pins.add(words) if remove == "pin" else owner.remember(words)
    chat = SdkLoop(server, ana, "anthropic", shared=["family"])
    chat.say("Where is the allergy clinic?")
    assert "Quince" in server.last
    ana.pins.forget(record.id) if remove == "pin" else owner.forget(record.id)
    assert b"Quince" not in stored_bytes(store)
    chat.say("thanks")
    assert "Quince" not in server.last


def test_at_the_bound_the_oldest_blocks_go_and_may_be_shown_again(start, server, ana):
    two_blocks = 2 * max(ana.context(question).tokens for question in FACTS)
    chat = start(conversation_budget=two_blocks)
    chat.say(PEANUTS, BEES, BICYCLE)
    assert FACTS[PEANUTS] not in server.last
    chat.say(PEANUTS)
    assert FACTS[PEANUTS] in server.last
    assert max(str(body).count("<vividmemory>") for body in server.bodies) == 2


def test_the_bound_is_a_setting_too(server, open_memory):
    ana = open_memory(user="ana", config={"block": {"conversation_budget": 80}})
    SdkLoop(server, ana, "anthropic").say(*FACTS)
    assert server.last.count("<vividmemory>") == 1


@pytest.mark.parametrize("kind", ADAPTERS.values())
def test_the_system_prompt_changes_only_when_there_is_something_new(kind, server, ana):
    server.script = ["Yes.", calls("weather")]
    kind(server, ana, "anthropic", placement="system").say(PEANUTS, "thanks", BEES, PEANUTS)
    assert server.changes == [3]
    assert all(FACTS[one] in str(server.prompts[-1][1]) for one in (PEANUTS, BEES))


def agent_after(outer, server, ana):
    middleware = [outer, MemoryMiddleware(ana, raise_errors=True)]
    model = langchain_model(server, "anthropic")
    agent = create_agent(model, middleware=middleware, checkpointer=InMemorySaver())
    return lambda *texts: [agent.invoke({"messages": [text]}, as_user()) for text in texts]


def test_a_block_stays_while_its_message_is_in_a_sliding_window(server, ana):
    window = wrap_model_call(lambda r, send: send(r.override(messages=r.messages[-5:])))
    say = agent_after(window, server, ana)
    say(PEANUTS, BEES, "thanks", "something else")
    assert (FACTS[PEANUTS] in server.last, server.last.count(FACTS[BEES])) == (False, 1)
    say(PEANUTS)
    assert FACTS[PEANUTS] in server.last
    assert ana.list(where=lambda one: one.abandoned).total == 0


def test_a_summary_abandons_nothing_and_what_it_dropped_comes_back(server, ana):
    summariser = ScriptedModel(afterwards="They chatted.")
    middleware = SummarizationMiddleware(summariser, trigger=("messages", 6), keep=("messages", 1))
    agent_after(middleware, server, ana)(
        "My vet is Dr Okafor", BEES, "thanks", "ok", "Who is my vet?"
    )
    assert ("They chatted" in server.last, "Okafor" in server.last) == (True, True)
    assert ana.list(where=lambda one: one.abandoned).total == 0


def test_a_system_prompt_that_changes_is_still_accepted(server, ana):
    prompt = dynamic_prompt(lambda request: f"There are {len(request.messages)} messages")
    agent_after(prompt, server, ana)(PEANUTS, BEES)
    assert (server.thoughts, FACTS[PEANUTS] in server.last) == (0, True)


@pytest.mark.parametrize("said_by", ["user", "model"])
def test_a_transcript_that_masks_a_secret_is_still_accepted(said_by, server, ana):
    secret = "It is postgres://app:fakepw123@db/x"
    server.script = [calls("weather", secret), "Done."] if said_by == "model" else []
    LlamaIndexAgent(server, ana, "anthropic").say(
        secret if said_by == "user" else "Go", BEES, CELLO
    )
    assert ("fakepw123" in server.last, server.thoughts) == (False, 1)


def test_llamaindex_trims_in_strides(server, ana):
    llm = llamaindex_llm(server, "anthropic")
    for turn in range(60):
        chat = VividChatMemory(ana, "long", token_limit=3000, prefetch=False)
        SimpleChatEngine.from_defaults(llm=llm, memory=chat).chat(f"Tell me of thing {turn}")
    first = server.changes[0]
    assert len(server.changes) < (60 - first) / 2


def test_an_edit_keeps_the_blocks_and_the_thinking_before_it(start, server):
    chat = start()
    chat.say(PEANUTS, BEES, BICYCLE)
    chat.go_back(2)
    chat.say(CELLO)
    assert server.prompts[3][:-1] == server.prompts[2][:-1]
    assert FACTS[BICYCLE] not in server.last


@pytest.mark.parametrize("kind", [Resent, SdkLoop])
def test_two_chats_that_open_alike_each_keep_their_own_block(kind, server, ana):
    first, second = (kind(server, ana, "anthropic") for _ in range(2))
    first.say(PEANUTS)
    ana.remember("I am allergic to cashews too")
    second.say(PEANUTS)
    for chat, opening in (first, 0), (second, 1), (first, 0):
        chat.say("thanks")
        assert server.prompts[-1][:3] == server.prompts[opening]
    assert ["cashews" in str(body) for body in server.bodies] == [False, True, False, True, False]


def test_a_turn_while_the_store_is_down_and_the_next_are_accepted(server, ana, open_memory):
    chat = Checkpointed(server, ana, "anthropic", raise_errors=False)
    chat.say(PEANUTS)
    ana.close()
    chat.say(BEES)
    chat.memory = open_memory(user="ana")
    chat.say(BICYCLE, CELLO)
    assert (server.changes, FACTS[PEANUTS] in server.last) == ([1, 2], True)


@pytest.mark.parametrize("kind", [Checkpointed, SdkLoop])
def test_a_conversation_may_go_incognito_and_come_back(kind, server, ana):
    chat = kind(server, ana, "anthropic")
    chat.say(PEANUTS)
    chat.options["incognito"], server.script = True, [calls("weather")]
    chat.say("I have a secret allotment", BEES)
    assert "vividmemory" not in server.last
    chat.options["incognito"] = False
    chat.say(BICYCLE, CELLO)
    assert sorted(one.content for one in ana.list(role="user")) == [PEANUTS, BICYCLE, CELLO]


def test_only_the_latest_conversations_are_kept(server, ana, monkeypatch):
    monkeypatch.setattr("vividmemory.adapting.conversation._KEPT_CONVERSATIONS", 2)
    chats = [SdkLoop(server, ana, "anthropic") for _ in range(3)]
    for chat, question in zip(chats, FACTS, strict=False):
        chat.say(question)
    for chat, is_kept in (chats[2], True), (chats[0], False):
        chat.say("thanks")
        assert ("vividmemory" in server.last, server.thoughts) == (is_kept, is_kept)


def test_what_a_node_trims_away_is_recalled_again(ana):
    nodes, model = MemoryNodes(ana), ScriptedModel()

    def answer(state):
        trimmed = {**state, "messages": state["messages"][-2:]}
        return {"messages": [model.invoke(nodes.messages(trimmed))]}

    graph = StateGraph(RecallState).add_sequence([nodes.recall, answer, nodes.sync])
    graph = graph.add_edge(START, "recall").compile(InMemorySaver())
    for _ in range(2):
        graph.invoke({"messages": [PEANUTS]}, as_user())
        assert FACTS[PEANUTS] in model.last_block


def test_a_block_stays_in_an_opening_that_trimming_keeps(server, ana):
    def trim(request, send):
        return send(request.override(messages=request.messages[:2] + request.messages[2:][-3:]))

    agent_after(wrap_model_call(trim), server, ana)(PEANUTS, BEES, "ok", "fine", "something else")
    assert (FACTS[PEANUTS] in server.last, FACTS[BEES] in server.last) == (True, False)


@pytest.mark.parametrize("change", ["state", "handoff"])
async def test_what_a_llamaindex_workflow_changes_by_itself_is_accepted(change, server, ana):
    llm, names = llamaindex_llm(server, "anthropic"), ("front", "vet")
    agents = [FunctionAgent(llm=llm, name=one, description=one, system_prompt=one) for one in names]
    state = {"plan": "free"} if change == "state" else None
    server.script = [] if state else [calls("handoff", to_agent="vet", reason="A pet")]
    for question in PEANUTS, BEES, CELLO:
        workflow = AgentWorkflow(agents, root_agent="front", initial_state=state)
        await workflow.run(question, memory=VividChatMemory(ana, "t1"))
    assert FACTS[PEANUTS] in server.last
