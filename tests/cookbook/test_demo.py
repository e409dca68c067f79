import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support import PATIENCE, ROOT

KEY = "the-right-key"


class MockProvider(BaseHTTPRequestHandler):
    """Speaks OpenAI's chat protocol, and numbers its replies."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.headers["Authorization"] != f"Bearer {KEY}":
            self.reply(401, {"error": {"message": "Incorrect API key"}})
            return
        self.server.requests.append(request)
        message = {"role": "assistant", "content": f"Reply {len(self.server.requests)}."}
        self.reply(200, {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]})

    def reply(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def provider():
    with HTTPServer(("127.0.0.1", 0), MockProvider) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.fixture
def demo(provider, tmp_path):
    """Runs the demo where OpenAI is the mock, and the developer's own keys are out of reach."""

    def demo(*arguments, **environment):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("OPENAI_")}
        url = f"http://127.0.0.1:{provider.server_port}/v1"
        return subprocess.run(
            [sys.executable, ROOT / "cookbook" / "demo.py", *arguments],
            cwd=tmp_path,
            env=inherited | {"OPENAI_BASE_URL": url, "TMPDIR": str(tmp_path), **environment},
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


def test_both_frameworks_remember_in_a_new_process(demo, tmp_path):
    run = demo()
    assert run.returncode == 0, run.stderr
    assert run.stdout.startswith("Using a stand-in model")
    assert len(set(re.findall(r"Process (\d+)", run.stdout))) == 2
    asked = run.stdout.partition(": ask ===")[2]
    langchain, llamaindex = asked.split("LlamaIndex chat engine")
    for output in langchain, llamaindex:
        cat, food = printed_blocks(output)
        assert "user: My cat is called Miso." in cat
        assert "user: I'm allergic to peanuts" in food
    assert not list(tmp_path.glob("vividmemory-demo-*"))


def test_a_provider_gets_the_printed_blocks_and_its_replies_are_shown(demo, provider):
    run = demo("--model", "openai:tiny:latest", OPENAI_API_KEY=KEY)
    assert run.returncode == 0, run.stderr
    assert "stand-in" not in run.stdout
    assert {request["model"] for request in provider.requests} == {"tiny:latest"}
    assert re.findall(r"Model: Reply (\d+)", run.stdout) == [str(n) for n in range(1, 11)]
    blocks = printed_blocks(run.stdout)
    for block, request in zip(blocks, provider.requests[6:], strict=True):
        assert request["messages"][-1]["content"].startswith(block)
    assert ["Miso" in block for block in blocks[::2]] == [True, True]


def test_a_missing_key(demo):
    assert_refused(demo("--model", "openai:tiny"), "Cannot set up openai:tiny", "OPENAI_API_KEY")


def test_a_wrong_key(demo):
    run = demo("--model", "openai:tiny", OPENAI_API_KEY="wrong")
    assert_refused(run, "openai:tiny did not answer", "Incorrect API key")


def test_a_missing_package(demo, tmp_path):
    (tmp_path / "langchain_openai.py").write_text("raise ModuleNotFoundError")
    run = demo("--model", "openai:tiny", PYTHONPATH=str(tmp_path))
    assert_refused(run, "pip install langchain-openai", sys.executable)


@pytest.mark.parametrize(("model", "advice"), [("tiny", "provider:name"), ("acme:tiny", "openai")])
def test_a_model_without_a_known_provider(demo, model, advice):
    assert_refused(demo("--model", model), model, advice)
