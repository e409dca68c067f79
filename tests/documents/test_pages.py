"""The examples in the manual."""

import re

import pytest

from tests.langchain_adapter.support import ScriptedModel
from tests.support import ROOT

EXAMPLES = {
    f"{page}-{number}": code
    for page in ("langgraph", "rag")
    for number, code in enumerate(
        re.findall(r"(?s)```python\n(.*?)```", (ROOT / f"docs/{page}.md").read_text("utf-8"))
    )
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(EXAMPLES[name], {"model": ScriptedModel()})
