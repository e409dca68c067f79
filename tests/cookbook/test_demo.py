import os
import re
import subprocess
import sys

import pytest

from tests.cookbook.provider import KEY
from tests.support import PATIENCE, ROOT


@pytest.fixture
def demo(provider, tmp_path):
    def demo(*arguments, **environment):
        return subprocess.run(
            [sys.executable, ROOT / "cookbook" / "demo.py", *arguments],
            cwd=tmp_path,
            env=os.environ | {"TMPDIR": str(tmp_path), **environment},
            capture_output=True,
            text=True,
            timeout=3 * PATIENCE,
        )

    return demo


def printed_blocks(output):
    lines = "\n".join(re.findall(r"^    \| (.*)", output, re.MULTILINE))
    return re.findall(r"<vividmemory>.*?</vividmemory>", lines, re.DOTALL)


def assert_refused(run, *words):
    assert run.returncode == 1
    assert "Traceback" not in run.stderr
    assert "Model:" not in run.stdout
    for word in words:
        assert word in run.stderr


def test_both_frameworks_get_the_readmes_block_in_a_new_process(demo, tmp_path):
    run = demo()
    assert run.returncode == 0, run.stderr
    assert run.stdout.startswith("Using a stand-in model")
    assert len(set(re.findall(r"in process (\d+)", run.stdout))) == 2
    readme = (ROOT / "README.md").read_text("utf-8")
    assert re.findall(r"Ana: (.+)", run.stdout) == re.findall(r"Ana: (.+)", readme)
    assert (
        printed_blocks(run.stdout) == re.findall(r"(?s)<vividmemory>.*?</vividmemory>", readme) * 2
    )
    assert not list(tmp_path.glob("vividmemory-demo-*"))


@pytest.mark.slow
def test_a_provider_gets_the_printed_blocks_and_its_replies_are_shown(demo, provider):
    provider.answer = lambda request: {"content": f"Reply {len(provider.requests)}."}
    run = demo("--model", "openai:tiny:latest", OPENAI_API_KEY=KEY)
    assert run.returncode == 0, run.stderr
    assert "stand-in" not in run.stdout
    assert {request["model"] for request in provider.requests} == {"tiny:latest"}
    assert re.findall(r"Model: Reply (\d+)", run.stdout) == [str(n) for n in range(1, 11)]
    blocks = printed_blocks(run.stdout)
    for block, request in zip(blocks, provider.requests[8:], strict=True):
        assert request["messages"][-1]["content"].startswith(block)
    assert ["peanuts" in block for block in blocks] == [True, True]


@pytest.mark.slow
def test_a_wrong_key(demo):
    run = demo("--model", "openai:tiny", OPENAI_API_KEY="wrong")
    assert_refused(run, "openai:tiny did not answer", "Incorrect API key")


def test_a_missing_package(demo, tmp_path):
    (tmp_path / "langchain_openai.py").write_text("raise ModuleNotFoundError")
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    run = demo("--model", "openai:tiny", PYTHONPATH=path)
    assert_refused(run, "pip install langchain-openai", sys.executable)


def without(package, folder):
    """An environment in which the package cannot be found."""
    (folder / "sitecustomize.py").write_text(f"import sys; sys.modules[{package!r}] = None")
    paths = filter(None, [str(folder), os.environ.get("PYTHONPATH")])
    return {"PYTHONPATH": os.pathsep.join(paths)}


def test_the_langchain_extra_is_enough(demo, tmp_path):
    run = demo(**without("llama_index", tmp_path))
    assert run.returncode == 0, run.stderr
    assert "LangChain alone" in run.stdout
    assert ["peanuts" in block for block in printed_blocks(run.stdout)] == [True]


def test_it_names_the_extra_that_it_needs(demo, tmp_path):
    assert_refused(demo(**without("langchain_core", tmp_path)), "needs the langchain extra")
