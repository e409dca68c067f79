"""What becomes a long-term memory, and how many times."""

import pytest
from llama_index.core.agent.workflow import CodeActAgent
from llama_index.core.base.llms.types import ChatMessage, TextBlock, ThinkingBlock
from llama_index.core.tools import FunctionTool

from tests.llamaindex_adapter.support import (
    ANSWER,
    ASK_CAT,
    CAT,
    WAYS,
    Documents,
    assistant,
    call,
    condense_plus_context,
    condense_question,
    contents,
    context,
    function_agent,
    react_agent,
    recalls,
    result,
    run,
    simple,
    stored,
    user,
    weather,
)
from vividmemory_llamaindex import VividChatMemory

REACT_CALL = 'Thought: I need the sky.\nAction: weather\nAction Input: {"city": "Porto"}'


def test_a_turn_is_stored_once_by_the_time_its_answer_is_complete(ask, model, chat, ana):
    assert ask(model, chat, CAT) == ANSWER
    assert stored(ana) == [CAT, ANSWER]
    assert [(m.role, m.session) for m in ana.list()] == [("assistant", "t1"), ("user", "t1")]
    assert [message.role for message in chat.get_all()] == ["user", "assistant"]


@pytest.mark.parametrize("send", WAYS)
def test_the_condensing_engine_stores_the_question_as_it_was_asked(send, model, chat, ana):
    engine = condense_question(model, chat)
    send(engine, CAT)
    send(engine, "And he is grey")
    assert stored(ana) == [CAT, ANSWER, "And he is grey", ANSWER]


def test_a_question_is_kept_when_the_model_fails_and_a_retry_adds_no_copy(model, chat, ana):
    model.script = [TimeoutError()]
    engine = simple(model, chat)
    with pytest.raises(TimeoutError):
        engine.chat(CAT)
    assert stored(ana) == [CAT]
    engine.chat(CAT)
    assert stored(ana) == contents(chat.get_all()) == [CAT, ANSWER]


@pytest.mark.parametrize("question_in_history", [False, True])
def test_a_retried_request_that_resends_its_history_adds_no_copy(question_in_history, model, ana):
    def request():
        history = [user("Hello"), assistant("Hi")] + [user(CAT)] * question_in_history
        question = None if question_in_history else CAT
        run(function_agent(model), question, chat_history=history, memory=VividChatMemory(ana, "t"))

    model.script = [TimeoutError()]
    with pytest.raises(TimeoutError):
        request()
    request()
    assert stored(ana) == [CAT, ANSWER]


@pytest.mark.parametrize("caller", [simple, context, condense_plus_context])
def test_a_growing_history_and_a_fresh_object_per_request_store_each_turn_once(caller, model, ana):
    history = []
    for question in (CAT, "I live in Porto", CAT):
        caller(model, VividChatMemory(ana, "t1")).chat(question, chat_history=history)
        history += [user(question), assistant(ANSWER)]
    assert stored(ana) == contents(VividChatMemory(ana, "t1").get_all()) == contents(history)


@pytest.mark.parametrize("also_as_user_msg", [False, True])
def test_an_agent_given_its_question_in_the_history_stores_it_once(also_as_user_msg, model, ana):
    history = []
    for question in (CAT, "I live in Porto", CAT):
        history.append(user(question))
        run(
            function_agent(model),
            question if also_as_user_msg else None,
            chat_history=history,
            memory=VividChatMemory(ana, "t1"),
        )
        history.append(assistant(ANSWER))
    assert stored(ana) == contents(history)


def test_setting_a_history_does_not_import_it(chat, ana):
    chat.set([user(CAT), assistant(ANSWER)])
    assert contents(chat.get_all()) == [CAT, ANSWER]
    assert stored(ana) == []


def test_reset_and_an_empty_history_clear_the_transcript_but_not_the_memory(model, chat, ana):
    engine = simple(model, chat)
    engine.chat(CAT)
    engine.reset()
    assert VividChatMemory(ana, "t1").get_all() == []
    engine.chat("I live in Porto")
    engine.chat(ASK_CAT, chat_history=[])
    assert contents(engine.chat_history) == [ASK_CAT, ANSWER]
    assert CAT in model.prompt
    assert stored(ana)[::2] == [CAT, "I live in Porto", ASK_CAT]


def forget(*texts):
    return lambda chat, ana: [ana.forget(m.id) for m in ana.list() if m.content in texts]


@pytest.mark.parametrize("fresh_object", [False, True])
@pytest.mark.parametrize(
    "shorten",
    [
        pytest.param(lambda chat, ana: chat.reset(), id="reset"),
        pytest.param(lambda chat, ana: chat.set([]), id="set"),
        pytest.param(forget(CAT), id="forget-question"),
        pytest.param(forget(ANSWER), id="forget-answer"),
        pytest.param(forget(CAT, ANSWER), id="forget-both"),
    ],
)
def test_no_turn_is_lost_after_the_transcript_was_shortened(
    shorten, fresh_object, model, chat, ana
):
    simple(model, chat).chat(CAT)
    shorten(chat, ana)
    before = stored(ana)
    simple(model, VividChatMemory(ana, "t1") if fresh_object else chat).chat(CAT)
    assert stored(ana) == [*before, CAT, ANSWER]


def test_an_unanswered_question_can_be_forgotten_and_then_said_again(chat, ana):
    chat.put(user(CAT))
    forget(CAT)(chat, ana)
    assert chat.get_all() == []
    chat.put(user(CAT))
    assert stored(ana) == [CAT]


def test_tool_traffic_reasoning_and_system_text_stay_out_of_memory(chat, ana):
    look = call("weather")
    look.blocks.insert(0, TextBlock(text="Let me look."))
    answer = assistant([ThinkingBlock(content="Be brief."), TextBlock(text="It drizzles.")])
    chat.put_messages([ChatMessage(role="system", content="Be kind."), user("Weather?")])
    chat.put_messages([look, result("Drizzle"), answer])
    assert stored(ana) == ["Weather?", "Let me look.", "It drizzles."]
    assert len(chat.get_all()) == 5


def test_of_a_react_trace_only_the_final_answer_is_stored(model, chat, ana):
    def weather(city: str) -> str:
        """A tool whose output looks like a step."""
        return "FAQ\nThought: none\nAnswer: it rains"

    model.script = [REACT_CALL, "Thought: I know now.\nAnswer: Take a coat.\nAnswer: really."]
    run(react_agent(model, tools=[weather]), "Weather?", memory=chat)
    assert stored(ana) == ["Weather?", "Take a coat.\nAnswer: really."]
    assert "Observation: FAQ" in chat.get_all()[-1].content


def test_forgetting_a_short_react_answer_removes_its_trace(model, chat, ana):
    run(react_agent(model), CAT, memory=chat)
    forget(ANSWER)(chat, ana)
    assert contents(chat.get_all()) == [CAT]


@pytest.mark.parametrize(
    ("agent", "step"), [(function_agent, call("weather")), (react_agent, REACT_CALL)]
)
def test_a_tool_result_returned_directly_is_not_stored_as_an_answer(agent, step, model, chat, ana):
    model.script = [step]
    direct = FunctionTool.from_defaults(weather, return_direct=True)
    assert run(agent(model, tools=[direct]), "Weather?", memory=chat) == weather()
    assert stored(ana) == ["Weather?"]


def test_code_and_its_output_are_not_taken_for_conversation(model, chat, ana):
    model.script = ["<execute>print(6 * 7)</execute>", "It is 42."]
    run(CodeActAgent(code_execute_fn=lambda code: "42", llm=model), "Six sevens?", memory=chat)
    assert stored(ana) == ["Six sevens?", "It is 42."]
    assert [message.role for message in chat.get_all()] == ["user", "assistant"] * 2


@pytest.mark.parametrize("send", WAYS)
@pytest.mark.parametrize("engine", [context, condense_plus_context])
def test_an_engine_that_finds_no_documents_stores_no_answer(engine, send, model, chat, ana, cat):
    assert send(engine(model, chat, Documents()), ASK_CAT) == "Empty Response"
    assert stored(ana) == [CAT, ASK_CAT]
    assert recalls(ana, cat) == 0


def test_the_model_sees_a_secret_in_its_own_turn_but_none_is_kept(model, chat, ana):
    question = "Connect to postgres://app:fakepw123@db/x"
    model.script = [call("weather")]
    run(function_agent(model), question, memory=chat)
    assert [request[0].content for request in model.requests] == [question, question]
    assert "fakepw123" not in str([stored(ana), ana.sessions.transcript("t1")])


def test_without_sync_the_transcript_is_kept_and_memory_is_only_read(model, ana, cat):
    chat = VividChatMemory(ana, "t1", sync=False)
    simple(model, chat).chat(ASK_CAT)
    assert CAT in model.prompt
    assert contents(chat.get_all()) == [ASK_CAT, ANSWER]
    assert (stored(ana), recalls(ana, cat)) == ([CAT], 0)
