"""A failure is logged and reported, and the turn goes on, unless the caller wants it raised."""

import pytest

from tests.llamaindex_adapter.support import (
    ANSWER,
    ASK_CAT,
    CAT,
    assistant,
    call,
    contents,
    run,
    simple,
    stored,
    user,
    workflow,
)
from vividmemory import InvalidInputError, StoreError, VividMemory
from vividmemory_llamaindex import VividChatMemory


@pytest.fixture
def failures():
    return []


@pytest.fixture
def chat(ana, failures):
    return VividChatMemory(ana, "t1", on_error=failures.append)


@pytest.fixture
def outage(ana):
    """`outage("observe")` makes that call fail until `outage()` ends it."""
    with pytest.MonkeyPatch.context() as patch:

        def fail(*_args, **_kwargs):
            raise StoreError("The disk is full.")

        def begin(*verbs):
            patch.undo()
            for verb in verbs:
                owner = VividMemory if hasattr(VividMemory, verb) else type(ana.sessions)
                patch.setattr(owner, verb, fail)

        yield begin


FAILING_CALLS = [
    ("observe", "write"),
    ("append", "write"),
    ("reinforce", "write"),
    ("context", "recall"),
    ("recent", "recall"),
]


@pytest.mark.parametrize(("verb", "operation"), FAILING_CALLS)
def test_a_failure_is_logged_and_reported_and_the_question_is_answered(
    verb, operation, model, chat, cat, outage, failures, caplog
):
    outage(verb)
    assert str(simple(model, chat).chat(ASK_CAT)) == ANSWER
    assert model.prompt.endswith(ASK_CAT)
    assert (CAT in model.prompt) == (verb != "context")
    assert {(f.operation, f.user, str(f.error)) for f in failures} == {
        (operation, "ana", "The disk is full.")
    }
    assert f"{operation} failed" in caplog.text


def test_every_caller_still_answers_once_the_store_is_closed(ask, model, chat, ana, failures):
    ana.close()
    assert ask(model, chat, ASK_CAT) == ANSWER
    assert model.requests[-1][-1].content == ASK_CAT
    assert {failure.operation for failure in failures} == {"write", "recall"}


def test_a_handoff_reaches_the_next_agent_when_nothing_can_be_written(model, chat, outage):
    outage("append", "observe")
    model.script = [call("handoff", to_agent="vet", reason="A pet")]
    run(workflow(model), ASK_CAT, memory=chat)
    assert [message.role for message in model.requests[1]] == ["user", "assistant", "tool"]


def test_the_conversation_goes_on_through_an_outage_and_is_saved_after_it(model, ana, outage):
    engine = simple(model, VividChatMemory(ana, "t1", prefetch=False))
    engine.chat("one")
    outage("append")
    engine.chat("two")
    engine.chat("three")
    assert contents(model.requests[-1]) == ["one", ANSWER, "two", ANSWER, "three"]
    outage()
    engine.chat("four")
    assert contents(VividChatMemory(ana, "t1").get_all())[::2] == ["one", "two", "three", "four"]


def test_a_history_that_could_not_be_saved_still_replaces_the_old_one(model, ana, outage):
    engine = simple(model, VividChatMemory(ana, "t1", prefetch=False))
    engine.chat("old")
    outage("replace")
    engine.chat("two", chat_history=[user("one"), assistant("Yes?")])
    assert contents(model.requests[-1]) == ["one", "Yes?", "two"]


@pytest.mark.parametrize("verb", ["append", "observe"])
def test_retrying_a_raised_write_completes_it_without_a_copy(verb, ana, outage):
    chat = VividChatMemory(ana, "t1", raise_errors=True)
    outage(verb)
    with pytest.raises(StoreError):
        chat.put(user(CAT))
    outage()
    chat.put(user(CAT))
    assert stored(ana) == contents(VividChatMemory(ana, "t1").get_all()) == [CAT]


def test_a_message_that_the_store_refuses_does_not_block_later_ones(chat, ana, failures):
    question = user(ASK_CAT)
    for _ in range(40):
        question.additional_kwargs = {"nested": question.additional_kwargs}
    chat.put(question)
    assert chat.get() == [question]
    chat.put(assistant(ANSWER))
    assert [type(failure.error) for failure in failures] == [InvalidInputError]
    assert contents(VividChatMemory(ana, "t1").get_all()) == [ANSWER]
