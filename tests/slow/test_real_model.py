"""A real local model answers from what an earlier process was told, and cannot without it."""

from collections.abc import Callable

import pytest
from langchain.agents import create_agent
from langchain_core.language_models import SimpleChatModel
from langchain_core.messages import convert_to_openai_messages
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.core.llms import ChatMessage, ChatResponse, MockLLM

from tests.support import run_python
from vividmemory import VividMemory
from vividmemory_langchain import MemoryMiddleware
from vividmemory_llamaindex import VividChatMemory

pytestmark = pytest.mark.slow

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
QUESTION = "What is my cat called?"
EARLIER_PROCESS = """
    import sys
    from langchain.agents import create_agent
    from langchain_core.language_models import FakeListChatModel
    from llama_index.core.chat_engine import SimpleChatEngine
    from llama_index.core.llms import MockLLM
    from vividmemory import VividMemory
    from vividmemory_langchain import MemoryMiddleware
    from vividmemory_llamaindex import VividChatMemory

    memory = VividMemory(sys.argv[1])
    middleware = MemoryMiddleware(memory, user="ana")
    agent = create_agent(FakeListChatModel(responses=["OK."]), middleware=[middleware])
    chat = VividChatMemory(memory.scoped(user="ben"))
    engine = SimpleChatEngine.from_defaults(llm=MockLLM(max_tokens=1), memory=chat)
    for fact in "I moved to Porto.", "My cat is called {}.", "I'm allergic to peanuts.":
        agent.invoke({"messages": fact.format("Pimento")})
        engine.chat(fact.format("Zanzibar"))
"""


class LangChainModel(SimpleChatModel):
    answer: Callable

    @property
    def _llm_type(self):
        return MODEL

    def _call(self, messages, *_, **__):
        return self.answer(convert_to_openai_messages(messages))


class LlamaIndexModel(MockLLM):
    def __init__(self, answer):
        super().__init__()
        self._answer = answer

    def chat(self, messages, **_):
        text = self._answer([{"role": m.role.value, "content": m.content} for m in messages])
        return ChatResponse(message=ChatMessage(role="assistant", content=text))


def ask_langchain(memory, answer):
    middleware = MemoryMiddleware(memory, raise_errors=True)
    agent = create_agent(LangChainModel(answer=answer), middleware=[middleware])
    return agent.invoke({"messages": QUESTION})["messages"][-1].text


def ask_llamaindex(memory, answer):
    chat = VividChatMemory(memory, raise_errors=True)
    engine = SimpleChatEngine.from_defaults(llm=LlamaIndexModel(answer), memory=chat)
    return engine.chat(QUESTION).response


@pytest.fixture
def answer():
    """The real model, as a function from messages to its reply."""
    reason = 'the real model needs torch: pip install -e ".[sentence-transformers]"'
    pytest.importorskip("torch", reason=reason)
    transformers = pytest.importorskip("transformers", reason=reason)
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32")

    def answer(messages):
        prompt = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"
        )
        tokens = model.generate(**prompt, max_new_tokens=20, do_sample=False)
        return tokenizer.decode(tokens[0, prompt["input_ids"].shape[1] :], skip_special_tokens=True)

    return answer


# One test, so that parallel workers do not each load the model.
def test_a_real_model_answers_from_an_earlier_process(answer, store, tmp_path):
    run_python(EARLIER_PROCESS, store)
    with VividMemory(store) as told, VividMemory(tmp_path / "empty") as untold:
        for ask, user, cat in (
            (ask_langchain, "ana", "Pimento"),
            (ask_llamaindex, "ben", "Zanzibar"),
        ):
            with_memory = ask(told.scoped(user=user), answer)
            without = ask(untold.scoped(user=user), answer)
            print(f"{ask.__name__}: {with_memory!r} with memory, {without!r} without")
            assert cat in with_memory
            assert without.strip()
            assert cat not in without
