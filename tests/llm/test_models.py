"""What `llm=` takes, and when it is called."""

import json
import threading

import pytest
from langchain_core.language_models import FakeListChatModel, FakeListLLM, GenericFakeChatModel
from langchain_core.messages import AIMessage
from llama_index.core.llms import CompletionResponse, MockLLM

from tests.llm.support import Model, distilled, said, triple
from tests.support import PATIENCE, user
from vividmemory import InvalidInputError, LlmError, LlmRequiredError

REPLY = json.dumps(distilled(triple("我", "住在", "成都", 1)), ensure_ascii=False)


class ScriptedLlamaIndexModel(MockLLM):
    def complete(self, prompt, formatted=False, **_):
        return CompletionResponse(text=REPLY)


def consolidated(memory):
    memory.observe([user("我住在成都 {x}")])
    memory.facts.consolidate()
    return said(memory.facts.list())


@pytest.mark.parametrize(
    "model",
    [
        FakeListChatModel(responses=[REPLY]),
        FakeListLLM(responses=[REPLY]),
        GenericFakeChatModel(messages=iter([AIMessage([{"type": "text", "text": REPLY}])])),
        ScriptedLlamaIndexModel(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_framework_model_is_an_llm(opened, model):
    assert consolidated(opened(model)) == ["user 住在 成都"]


def test_what_is_no_model_is_refused(opened):
    async def later(prompt):
        return prompt

    for llm in "a model's name", later:
        with pytest.raises(InvalidInputError, match="llm cannot be"):
            opened(llm)
    with pytest.raises(LlmError, match="must return text"):
        consolidated(opened(lambda _: None))


def test_without_an_llm_each_call_says_so_and_the_rest_works(plain):
    note = plain.remember("I keep bees")
    for call in (
        plain.facts.consolidate,
        plain.insights.reflect,
        lambda: plain.insights.explore("bees"),
        lambda: plain.curate.plan("Forget the bees"),
        lambda: plain.yggdrasil.infer([note.id]),
    ):
        with pytest.raises(LlmRequiredError, match="needs an LLM"):
            call()
    assert plain.sleep().problems == ()


def test_turns_neither_call_the_model_nor_wait_for_it(opened):
    asked, released = threading.Event(), threading.Event()
    model = Model(lambda _: asked.set() or (released.wait(PATIENCE) and distilled()))
    memory = opened(model)
    memory.remember("I keep bees")
    night = threading.Thread(target=memory.facts.consolidate)
    night.start()
    assert asked.wait(PATIENCE)
    memory.observe([user("My bees swarmed")])
    memory.remember("Buy a hive")
    assert memory.recall("bees") and memory.resonate("bees") and memory.context("My bees?").text
    assert night.is_alive()
    released.set()
    night.join()
    assert len(model.prompts) == 1
