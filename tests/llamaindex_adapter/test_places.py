"""Where a conversation reads and writes, and what else the options bring into the block."""

import pytest
from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.llms import MockLLM
from llama_index.core.memory import Memory

from tests.llamaindex_adapter.support import ASK_CAT, CAT, assistant, text_of, user
from tests.support import wait_until
from vividmemory import InvalidInputError
from vividmemory_llamaindex import VividChatMemory, VividMemoryBlock, VividRetriever, VividToolSpec


@pytest.fixture
def memory(open_memory):
    return open_memory(embedder=False)


def shown(chat, message):
    chat.put(message)
    return text_of(chat.get())


def test_tools_retrievers_and_subagents_share_the_session(ana):
    ours, other = (VividChatMemory(ana, writes_to="session") for _ in range(2))
    VividToolSpec(ours.scoped_memory).to_tool_list()[0].call(content=CAT)
    for chat in (ours, other):
        view = chat.scoped_memory
        subagent = Memory.from_defaults(
            memory_blocks=[VividMemoryBlock(view)], tokenizer_fn=str.split
        )
        for seen in (
            shown(chat, user(ASK_CAT)),
            shown(subagent, user(ASK_CAT)),
            str(VividToolSpec(view).to_tool_list()[1].call(query=ASK_CAT)),
            str(VividRetriever(view).retrieve(ASK_CAT)),
        ):
            assert (CAT in seen) == (chat is ours)


def test_a_shared_space_and_a_mode(memory, ana):
    memory.space("home").remember(CAT)
    ana.remember("My cat is grey")
    ana.tasks.start("Repair the fence")
    seen = shown(VividChatMemory(ana, shared=["home"], mode="coding"), user("Is my cat grey?"))
    assert "fence" in seen
    assert CAT in shown(VividChatMemory(ana, shared=["home"]), user(ASK_CAT))


def test_the_speakers_name_is_stored_and_brings_impressions(ana, chat, cat):
    ana.people.add("Ines", "Prefers brief replies")
    ana.people.add("Rui", "Enjoys puns")
    chat.put_messages([ChatMessage("Hello", additional_kwargs={"name": "Rui"}), assistant("Hello")])
    seen = shown(chat, ChatMessage(ASK_CAT, additional_kwargs={"name": "Ines"}))
    assert "brief" in seen and "puns" not in seen
    assert {turn.speaker for turn in ana.list(role="user")} == {"Ines", "Rui"}


def test_the_frameworks_model_consolidates_when_the_conversation_ends(ana):
    asked = []

    class Consolidator(MockLLM):
        def complete(self, prompt, **_options):
            asked.append(prompt)
            fact = '{"subject": "user", "predicate": "has", "object": "Miso", "turns": [1]}'
            return super().complete(f'{{"memories": [], "facts": [{fact}]}}')

    chat = VividChatMemory(ana, llm=Consolidator())
    shown(chat, user(CAT))
    assert asked == []
    chat.reset()
    wait_until(ana.facts.list)


def test_a_retriever_gives_no_sealed_memory(ana):
    with pytest.raises(InvalidInputError, match="sealed"):
        VividRetriever(ana, include_sealed=True)
