"""The README's samples, run as they are written."""

import re
import shlex

import pytest
from typer.testing import CliRunner

from tests.support import ROOT, run_python
from vividmemory_cli.app import app

README = (ROOT / "README.md").read_text(encoding="utf-8")
LANGCHAIN, LLAMAINDEX, ENGINE = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
(BLOCK,) = re.findall(r"```text\n(.*?)\n```", README, re.DOTALL)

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


def undated(text):
    return re.sub(r"\d{4}-\d\d-\d\d", "DAY", text)


@pytest.mark.parametrize(
    ("model", "sample"),
    [(LANGCHAIN_MODEL, LANGCHAIN), (LLAMAINDEX_MODEL, LLAMAINDEX)],
    ids=["LangChain", "LlamaIndex"],
)
def test_six_lines_remember_across_a_restart(tmp_path, model, sample):
    assert len([line for line in sample.splitlines() if line]) <= 6
    assert run_in(tmp_path, model + sample) == "My cat is called Miso"
    asking = sample.replace("My cat is called Miso", "What is my cat called?")
    assert undated(run_in(tmp_path, model + asking)).startswith(undated(BLOCK))


def test_the_engine_sample(tmp_path):
    best, block = run_in(tmp_path, ENGINE).split("\n", 1)
    assert best == "I moved to Porto"
    assert "note: I'm allergic to peanuts" in block


def test_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = re.findall(r"^vividmemory (.*)", README, re.MULTILINE)
    results = [CliRunner().invoke(app, shlex.split(command)) for command in commands]
    assert [result.exit_code for result in results] == [0, 0]
    assert "I keep bees" in results[-1].stdout
