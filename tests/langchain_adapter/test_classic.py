"""Memory for langchain-classic chains."""

import pytest
from langchain_classic.chains import ConversationChain, LLMChain
from langchain_core.messages import HumanMessage
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder

from tests.langchain_adapter.support import ASK_CAT, CAT, ScriptedModel, prompt_text, stored
from vividmemory import InvalidInputError
from vividmemory_langchain import VividChainMemory

pytestmark = pytest.mark.filterwarnings(
    "ignore::langchain_core._api.deprecation.LangChainDeprecationWarning"
)

ANSWER = ScriptedModel().afterwards


async def test_a_conversation_chain_gets_its_transcript_and_other_sessions_memories(ana, model):
    ConversationChain(llm=model, memory=VividChainMemory(ana, "monday")).invoke(CAT)
    chain = ConversationChain(llm=model, memory=VividChainMemory(memory=ana, session="friday"))
    chain.invoke("I keep bees")
    await chain.ainvoke(ASK_CAT)

    assert CAT in model.last_block
    assert f"Human: I keep bees\nAI: {ANSWER}\n\n{model.last_block}" in model.requests[-1][0].text
    assert stored(ana, role="user") == ["I keep bees", CAT, ASK_CAT]


def test_it_fills_a_messages_placeholder(ana, cat, model):
    prompt = ChatPromptTemplate([("system", "Be kind"), MessagesPlaceholder("past"), "{question}"])
    memory = VividChainMemory(ana, memory_key="past", return_messages=True)
    chain = LLMChain(llm=model, prompt=prompt, memory=memory)
    chain.invoke("What is the capital of Mongolia?")
    chain.invoke(ASK_CAT)

    assert CAT in model.last_block
    assert [m.text for m in model.requests[-1]] == [
        "Be kind",
        "What is the capital of Mongolia?",
        ANSWER,
        model.last_block,
        ASK_CAT,
    ]


def test_an_answered_turn_reinforces_and_looking_does_not(ana, cat, clock, model):
    memory = VividChainMemory(ana)
    clock.advance(days=1)
    assert CAT in memory.load_memory_variables({"input": ASK_CAT})["history"]
    assert ana.reports.strength(cat.id).recalls == 0
    ConversationChain(llm=model, memory=memory).invoke(ASK_CAT)
    assert ana.reports.strength(cat.id).recalls == 1


def test_keys_choose_among_several_inputs_and_outputs(ana):
    inputs, outputs = {"ask": CAT, "tone": "dry"}, {"reply": {"name": "味噌"}, "sources": []}
    with pytest.raises(InvalidInputError, match=r"input_key.*\['ask', 'tone'\]"):
        VividChainMemory(ana).load_memory_variables(inputs)
    with pytest.raises(InvalidInputError, match="output_key is 'answer'"):
        VividChainMemory(ana, input_key="ask", output_key="answer").save_context(inputs, outputs)

    VividChainMemory(ana, input_key="ask", output_key="reply").save_context(inputs, outputs)
    assert stored(ana) == [CAT, '{"name":"味噌"}']


def test_an_executors_intermediate_steps_are_passed_over(ana):
    outputs = {"intermediate_steps": ["Looked it up"], "output": ANSWER}
    VividChainMemory(ana).save_context({"input": HumanMessage(CAT)}, outputs)
    assert stored(ana) == [ANSWER, CAT]


def test_what_falls_out_of_the_history_budget_is_recalled_instead(ana, model):
    chain = ConversationChain(llm=model, memory=VividChainMemory(ana, history_budget=40))
    for text in (CAT, "I keep bees on the roof", "They swarm in the spring", ASK_CAT):
        chain.invoke(text)
    assert f"Human: {CAT}" not in prompt_text(model.requests[-1])
    assert CAT in model.last_block


def test_clearing_keeps_long_term_memory(ana):
    memory = VividChainMemory(ana)
    memory.save_context({"input": CAT}, {"response": ANSWER})
    assert memory.load_memory_variables({}) == {"history": f"Human: {CAT}\nAI: {ANSWER}"}
    memory.clear()
    assert memory.load_memory_variables({}) == {"history": ""}
    assert stored(ana) == [ANSWER, CAT]


def test_sync_and_prefetch_can_be_turned_off(ana, cat, model):
    memory = VividChainMemory(ana, sync=False, prefetch=False)
    ConversationChain(llm=model, memory=memory).invoke(ASK_CAT)
    assert model.last_block == ""
    assert stored(ana) == [CAT]
