"""What the model is shown, where, and what that strengthens."""

import pytest
from llama_index.core.base.llms.types import ChatMessage

from tests.llamaindex_adapter.support import (
    ANSWER,
    ASK_CAT,
    CAT,
    HANDBOOK,
    OPENING,
    assistant,
    call,
    condense_plus_context,
    contents,
    context,
    function_agent,
    react_agent,
    recalls,
    run,
    simple,
    stored,
    user,
    workflow,
)
from vividmemory import VividMemory
from vividmemory_llamaindex import VividChatMemory


@pytest.fixture
def calls_to(monkeypatch):
    """Records the arguments of one of the engine's verbs, which still runs."""

    def spy(verb):
        calls, real = [], getattr(VividMemory, verb)

        def recorded(self, first, *args, **kwargs):
            calls.append(first)
            return real(self, first, *args, **kwargs)

        monkeypatch.setattr(VividMemory, verb, recorded)
        return calls

    return spy


def test_every_caller_shows_one_block_and_reinforces_it(ask, model, chat, ana, cat):
    ask(model, chat, ASK_CAT)
    assert [model.prompt.count(text) for text in (OPENING, CAT, ASK_CAT)] == [1, 1, 1]
    assert recalls(ana, cat) == 1
    assert OPENING not in str(ana.sessions.transcript("t1"))


def test_all_pending_messages_make_the_query_and_none_is_recalled(ask, model, chat, cat):
    chat.put(user(ASK_CAT))
    ask(model, chat, "Be brief.")
    assert [model.prompt.count(text) for text in (CAT, ASK_CAT, "Be brief.")] == [1, 1, 1]


@pytest.mark.parametrize("name", ["Marta", "Ines"])
def test_a_follow_up_in_two_messages_is_read_with_the_exchange_before_it(name, model, ana):
    ana.remember("Marta is 41 years old")
    ana.remember("Ines is 35 years old")
    history = [user(f"I had lunch with {name}"), assistant("Lovely!"), user("how old is she?")]
    simple(model, VividChatMemory(ana, limit=1)).chat("be brief", chat_history=history)
    assert f"{name} is" in model.prompt


def test_an_answered_question_is_not_part_of_the_next_query(model, chat, cat):
    simple(model, chat).chat("Capital of Mongolia?", [user(ASK_CAT), assistant(ANSWER)])
    assert OPENING not in model.prompt


def test_chinese_is_recalled_as_it_was_said(model, chat, ana):
    simple(model, chat).chat("我的猫叫豆豆")
    simple(model, VividChatMemory(ana, "t2")).chat("我的猫叫什么？")
    assert "user: 我的猫叫豆豆" in model.prompt


def test_what_was_trimmed_from_the_history_comes_back_in_the_block(model, ana):
    engine = simple(model, VividChatMemory(ana, "t1", token_limit=15))
    engine.chat(CAT)
    engine.chat(ASK_CAT)
    (question,) = model.requests[-1]
    assert f"user: {CAT}" in question.content


def test_five_tool_steps_show_the_same_block_and_reinforce_once(model, chat, cat, calls_to):
    reinforced = calls_to("reinforce")
    model.script = [call("weather", f"call-{step}") for step in range(5)]
    run(function_agent(model), ASK_CAT, memory=chat)
    (question,) = {request[0].content for request in model.requests}
    assert len(model.requests) == 6
    assert (question.count(CAT), question.count(ASK_CAT)) == (1, 1)
    assert reinforced == [[cat.id]]


def test_looking_changes_nothing(chat, ana, cat):
    assert CAT in chat.get(input=ASK_CAT)[0].content
    assert CAT in chat.get(input=user(ASK_CAT))[0].content
    assert (stored(ana), chat.get_all(), recalls(ana, cat)) == ([CAT], [], 0)


@pytest.mark.parametrize("agent", [function_agent, react_agent, workflow])
def test_an_agents_closing_read_recalls_nothing(agent, model, chat, cat, calls_to):
    queries = calls_to("context")
    run(agent(model), ASK_CAT, memory=chat)
    assert queries == [ASK_CAT]


@pytest.mark.parametrize("system_prompt", [None, "Be kind."])
def test_a_react_agent_sees_the_block_beside_one_system_message(system_prompt, model, chat, cat):
    run(react_agent(model, system_prompt=system_prompt), ASK_CAT, memory=chat)
    assert [message.role for message in model.requests[0]] == ["system", "user"]
    assert CAT in model.requests[0][1].content


def test_after_a_handoff_the_next_agent_sees_the_block_and_one_system_message(
    model, chat, ana, cat
):
    model.script = [call("handoff", to_agent="vet", reason="A pet")]
    run(workflow(model, system_prompt="Be kind."), ASK_CAT, memory=chat)
    assert [m.role for m in model.requests[1]] == ["system", "user", "assistant", "tool"]
    assert CAT in model.requests[1][1].content
    assert stored(ana) == [CAT, ASK_CAT, ANSWER]


def test_an_engine_that_reads_first_never_gets_the_block_on_an_older_question(model, chat, cat):
    chat.put(user("This one was never answered"))
    context(model, chat).chat(ASK_CAT)
    _documents, block, *rest = model.requests[0]
    assert (block.role, CAT in block.content) == ("system", True)
    assert contents(rest) == ["This one was never answered", ASK_CAT]


@pytest.mark.parametrize("engine", [context, condense_plus_context])
@pytest.mark.parametrize("said_in", ["t1", "another session"])
def test_placeholders_in_the_users_words_are_not_expanded(engine, said_in, model, chat, ana):
    said = "My cat is called {context_str} {query_str}"
    VividChatMemory(ana, said_in).put_messages([user(said), assistant(ANSWER)])
    engine(model, chat).chat(ASK_CAT)
    assert [model.prompt.count(text) for text in (HANDBOOK, ASK_CAT, "context_str")] == [1, 1, 1]
    assert stored(ana)[0] == said


def test_system_placement_leaves_the_question_alone(model, ana, cat):
    simple(model, VividChatMemory(ana, placement="system")).chat(ASK_CAT)
    system, question = model.requests[0]
    assert (system.role, CAT in system.content, question.content) == ("system", True, ASK_CAT)


def test_system_placement_extends_a_system_message_in_the_history(model, ana, cat):
    history = [ChatMessage(role="system", content="Be kind.")]
    simple(model, VividChatMemory(ana, placement="system")).chat(ASK_CAT, chat_history=history)
    system, _question = model.requests[0]
    assert system.content.startswith(f"Be kind.\n\n{OPENING}")
    assert contents(history) == ["Be kind."]


def test_limit_and_budget_each_shrink_the_block(ana, cat):
    ana.remember("My cat sleeps in the laundry basket")
    ana.remember("My cat only eats salmon")

    def shown(**options):
        (block,) = VividChatMemory(ana, **options).get(input="Tell me about my cat")
        return block.content.count("My cat")

    whole = ana.context("Tell me about my cat").tokens
    assert (shown(), shown(limit=1), shown(budget=whole - 1)) == (3, 1, 2)
