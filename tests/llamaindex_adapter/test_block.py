import pytest
from llama_index.core.memory import Memory

from tests.llamaindex_adapter.support import (
    ANSWER,
    ASK_CAT,
    CAT,
    assistant,
    context,
    function_agent,
    recalls,
    run,
    simple,
    stored,
    text_of,
    user,
)
from vividmemory import IdentityError, InvalidInputError, StoreError
from vividmemory_llamaindex import VividMemoryBlock


def holding(block, **options):
    return Memory.from_defaults(memory_blocks=[block], **options)


@pytest.mark.parametrize(
    "ask",
    [
        lambda model, chat: simple(model, chat).chat(ASK_CAT),
        lambda model, chat: context(model, chat).chat(ASK_CAT),
        lambda model, chat: run(function_agent(model), ASK_CAT, memory=chat),
    ],
    ids=["simple", "context", "agent"],
)
def test_it_recalls_inside_the_stock_memory_and_changes_nothing(ask, model, ana, cat):
    ask(model, holding(VividMemoryBlock(ana)))
    assert ana.context(ASK_CAT).text in model.prompt
    assert (stored(ana), recalls(ana, cat)) == ([CAT], 0)


def test_an_overflowing_history_is_not_stored(model, ana):
    chat = holding(VividMemoryBlock(ana), token_limit=30)
    for turn in range(6):
        simple(model, chat).chat(f"This is turn number {turn}")
    assert len(chat.get()) < 12
    assert stored(ana) == []


async def test_it_recalls_only_for_an_unanswered_question_and_only_what_is_not_visible(ana, cat):
    block = VividMemoryBlock(ana)
    assert CAT in await block.aget([user(ASK_CAT)])
    assert CAT in await block.aget([user(ASK_CAT), user("Be brief.")])
    assert await block.aget() == ""
    assert await block.aget([user(ASK_CAT), assistant(ANSWER)]) == ""
    assert await block.aget([user(CAT), assistant(ANSWER), user(ASK_CAT)]) == ""


async def test_one_block_serves_each_session_from_its_own_users_memory(memory):
    owners = {"A": memory.scoped(user="ana"), "B": memory.scoped(user="bob")}
    owners["A"].remember("My locker is number 12")
    owners["B"].remember("My locker is number 88")
    block, question = VividMemoryBlock(owners.get), user("Which locker is mine?")
    shown = []
    for session in "ABA":
        chat = holding(block, session_id=session, insert_method="user")
        await chat.aput(question)
        text = text_of(await chat.aget())
        shown.append([number for number in ("12", "88") if f"number {number}" in text])
    assert shown == [["12"], ["88"], ["12"]]
    assert question == user("Which locker is mine?")


async def test_a_function_must_be_given_a_session_and_return_a_users_memory(memory, ana):
    with pytest.raises(IdentityError, match="session_id"):
        await VividMemoryBlock(lambda session: ana).aget([user(ASK_CAT)])
    with pytest.raises(IdentityError, match="scoped"):
        await VividMemoryBlock(lambda session: memory).aget([user(ASK_CAT)], session_id="A")


def test_name_priority_and_bridge_options_take_effect(ana, cat):
    def shown(**options):
        return text_of(holding(VividMemoryBlock(ana, **options), token_limit=20).get(ASK_CAT))

    assert "<recalled>" in shown()
    assert "<pets>" in shown(name="pets")
    assert shown(priority=1) == shown(prefetch=False) == shown(budget=10) == ""


async def test_asking_it_to_store_is_an_error_that_names_the_remedy(ana):
    with pytest.raises(InvalidInputError, match="VividChatMemory"):
        VividMemoryBlock(ana, sync=True)
    with pytest.raises(InvalidInputError, match="VividChatMemory"):
        await VividMemoryBlock(ana).aput([user(CAT)])


async def test_a_failed_recall_is_reported_or_raised(ana, caplog):
    failures = []
    ana.close()
    assert await VividMemoryBlock(ana, on_error=failures.append).aget([user(ASK_CAT)]) == ""
    assert [failure.operation for failure in failures] == ["recall"]
    assert "recall failed" in caplog.text
    with pytest.raises(StoreError):
        await VividMemoryBlock(ana, raise_errors=True).aget([user(ASK_CAT)])
