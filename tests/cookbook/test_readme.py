"""The README's framework samples remember across a restart. test_demo.py checks its block."""

import re

import pytest

from tests.support import ROOT, run_python

README = (ROOT / "README.md").read_text(encoding="utf-8")
LANGCHAIN, LLAMAINDEX, _ = re.findall(r"```python\n(.*?)```", README, re.DOTALL)

# Each prints the last message that it is sent.
LANGCHAIN_MODEL = """
from langchain_core.language_models import FakeListChatModel
class Model(FakeListChatModel):
    def _call(self, messages, *_, **__):
        print(messages[-1].text)
        return "OK."
model = Model(responses=[])
"""
LLAMAINDEX_MODEL = """
from llama_index.core.llms import ChatMessage, ChatResponse, MockLLM
class Model(MockLLM):
    def chat(self, messages, **_):
        print(messages[-1].content)
        return ChatResponse(message=ChatMessage(role="assistant", content="OK."))
llm = Model()
"""


def run_in(folder, code):
    return run_python(f"import os, sys; os.chdir(sys.argv[1])\n{code}", folder)[0]


@pytest.mark.parametrize(
    ("model", "sample"),
    [(LANGCHAIN_MODEL, LANGCHAIN), (LLAMAINDEX_MODEL, LLAMAINDEX)],
    ids=["LangChain", "LlamaIndex"],
)
def test_six_lines_remember_across_a_restart(tmp_path, model, sample):
    assert len([line for line in sample.splitlines() if line]) <= 6
    assert run_in(tmp_path, model + sample) == "My cat is called Miso"
    asking = sample.replace("My cat is called Miso", "What is my cat called?")
    assert "user: My cat is called Miso\n</vividmemory>" in run_in(tmp_path, model + asking)
