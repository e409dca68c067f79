"""Keeping messages whole, and trimming them to a limit."""

import base64
import io

import pytest
from llama_index.core.base.llms.types import (
    ChatMessage,
    DocumentBlock,
    ImageBlock,
    TextBlock,
    ThinkingBlock,
)
from llama_index.core.storage.chat_store.base_db import MessageStatus

from tests.llamaindex_adapter.support import (
    ANSWER,
    ASK_CAT,
    CAT,
    assistant,
    call,
    contents,
    function_agent,
    result,
    run,
    simple,
    stored,
    user,
)
from vividmemory import InvalidInputError
from vividmemory_llamaindex import VividChatMemory

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
ESSAY = "word " * 3000


def window(ana, limit, **asked):
    return VividChatMemory(ana, "t1", token_limit=limit, prefetch=False).get(**asked)


def test_messages_come_back_from_the_store_as_they_were_put(chat, ana):
    messages = [
        ChatMessage(role="developer", content="Be kind."),
        user([TextBlock(text="看这个"), ImageBlock(image=PNG), DocumentBlock(data=b"plain text")]),
        call("weather", city="Porto"),
        result("Drizzle"),
        ChatMessage(
            role="model",
            blocks=[ThinkingBlock(content="Hm."), TextBlock(text="Wet."), TextBlock(text="Sorry.")],
            additional_kwargs={"usage": {"tokens": 7}},
        ),
    ]
    chat.put_messages(messages)
    assert VividChatMemory(ana, "t1").get_all() == messages


def test_images_and_empty_content_are_ordinary_and_only_text_is_remembered(model, chat, ana):
    model.script = [call("weather"), "Nice bike."]
    captioned = user([TextBlock(text="my bike is teal"), ImageBlock(image=PNG)])
    run(function_agent(model), captioned, memory=chat)
    run(function_agent(model), user([ImageBlock(image=PNG)]), memory=chat)
    assert stored(ana) == ["my bike is teal", "Nice bike.", ANSWER]
    assert model.requests[-1][-1].blocks[0].image == base64.b64encode(PNG)


def test_the_block_goes_before_an_image_and_the_callers_message_is_untouched(chat, cat):
    question = user([ImageBlock(image=io.BytesIO(PNG)), TextBlock(text=ASK_CAT)])
    chat.put(question)
    block, image, text = chat.get()[0].blocks
    assert (CAT in block.text, image.resolve_image().read(), text.text) == (True, PNG, ASK_CAT)
    assert len(question.blocks) == 2


def test_an_attachment_whose_file_is_gone_does_not_break_the_conversation(chat, tmp_path):
    upload = tmp_path / "upload.png"
    upload.write_bytes(PNG)
    chat.put(user([TextBlock(text="Look"), ImageBlock(path=upload)]))
    assert chat.get_all()[0].blocks[1].path == upload
    upload.unlink()
    assert contents(chat.get_all()) == ["Look\n[image no longer available]"]


def test_provider_objects_and_half_an_emoji_can_be_written(ana):
    extras = {"client": object(), "logprob": float("-inf"), "signature": b"\xff"}
    answer = ChatMessage(role="assistant", content="Cut \ud83d", additional_kwargs=extras)
    VividChatMemory(ana, "t1", raise_errors=True).put(answer)
    assert contents(VividChatMemory(ana, "t1").get_all()) == stored(ana) == ["Cut \ufffd"]


def test_something_that_is_not_a_message_is_refused_and_nothing_is_stored(chat, ana):
    with pytest.raises(InvalidInputError, match="Expected a ChatMessage, not dict"):
        chat.put_messages([user(CAT), {"role": "user", "content": CAT}])
    assert (chat.get_all(), stored(ana)) == ([], [])


PARALLEL_CALLS = {
    "blocks": assistant([*call("weather", "a").blocks, *call("weather", "b").blocks]),
    "kwargs": ChatMessage(
        role="assistant", additional_kwargs={"tool_calls": [{"id": "a"}, {"id": "b"}]}
    ),
}


@pytest.mark.parametrize("form", PARALLEL_CALLS)
@pytest.mark.parametrize("after", [[], [assistant("Wet."), user("Thanks")]], ids=["open", "past"])
def test_at_every_limit_calls_and_results_stay_together_and_the_question_stays(
    form, after, chat, ana
):
    exchange = [PARALLEL_CALLS[form], result("Drizzle", "a"), result("Hail", "b")]
    messages = [user("Weather?"), *exchange, *after]
    chat.put_messages(messages)
    question = after[-1] if after else messages[0]
    windows = [window(ana, limit) for limit in range(1, 200)]
    assert all(shown in ([question], messages) for shown in windows)
    assert (windows[0], windows[-1]) == ([question], messages)


@pytest.mark.parametrize(
    "bulk",
    [
        pytest.param([call("weather", city=ESSAY), result("Drizzle")], id="arguments"),
        pytest.param([call("weather"), result(ESSAY)], id="result"),
        pytest.param([assistant([ThinkingBlock(content=ESSAY)])], id="thinking"),
        pytest.param([assistant([ImageBlock(image=PNG)])], id="image"),
    ],
)
def test_every_kind_of_block_counts_towards_the_limit(bulk, chat, ana):
    recent = [user(CAT), assistant(ANSWER), user(ASK_CAT)]
    chat.set([user("Weather?"), *bulk, assistant("Wet."), *recent])
    assert window(ana, 500) == recent
    assert window(ana, 10_000) == chat.get_all()


def test_trimming_keeps_an_opening_system_message(chat, ana):
    system = ChatMessage(role="system", content="Be kind.")
    chat.set([system, user(ESSAY), assistant(ANSWER), user(ASK_CAT)])
    assert window(ana, 100) == [system, user(ASK_CAT)]


def test_a_question_that_is_still_to_be_put_takes_its_share_of_the_limit(chat, ana):
    chat.set([user(CAT), assistant(ANSWER)])
    assert len(window(ana, 100, input=ASK_CAT)) == 2
    assert window(ana, 100, input=ESSAY) == []


def test_the_engines_token_counter_is_used(open_memory):
    ana = open_memory(user="ana", config={"count_tokens": lambda text: 1000})
    VividChatMemory(ana, "t1").set([user(CAT), assistant(ANSWER), user(ASK_CAT)])
    assert window(ana, 2500) == [user(ASK_CAT)]


def test_the_session_is_the_given_one_or_the_memorys_or_a_new_one(model, ana):
    scoped = ana.scoped(session="scoped")
    simple(model, VividChatMemory(scoped)).chat("one")
    simple(model, VividChatMemory(scoped, session="given")).chat("two")
    simple(model, VividChatMemory(ana)).chat("three")
    assert contents(VividChatMemory(ana, "scoped").get_all()) == ["one", ANSWER]
    assert contents(VividChatMemory(ana, "given").get_all()) == ["two", ANSWER]
    assert VividChatMemory(ana).get_all() == []


async def test_nothing_is_archived_so_clearing_the_archive_keeps_the_transcript(chat):
    await chat.aput(user(CAT))
    assert await chat.aget_all(MessageStatus.ARCHIVED) == []
    await chat.areset(MessageStatus.ARCHIVED)
    assert await chat.aget_all(MessageStatus.ACTIVE) == [user(CAT)]
    await chat.areset()
    assert await chat.aget_all() == []
