"""`openai_compatible`, against a server on this machine that answers as providers do."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from langchain_openai import ChatOpenAI
from llama_index.llms.openai_like import OpenAILike

from tests.llm.support import distilled, said, triple
from tests.support import user
from vividmemory import InvalidInputError, LlmError, MissingExtraError
from vividmemory.llm import openai_compatible

FACT = json.dumps(distilled(triple("我", "住在", "成都", 1)), ensure_ascii=False)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(SimpleNamespace(path=self.path, headers=self.headers, **body))
        replies = self.server.replies
        status, reply = replies.pop(0) if len(replies) > 1 else replies[0]
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write((reply if isinstance(reply, str) else json.dumps(reply)).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        server.replies = [completion("Hello")]
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def completion(content, finish_reason="stop"):
    message = {"role": "assistant", "content": content}
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}


def failure(status, message):
    return status, {"error": {"message": message}}


def test_a_server_is_an_llm(opened, server):
    server.replies = [completion(FACT)]
    memory = opened(openai_compatible(f"{server.url}/", "tiny", "key"))
    memory.observe([user("我住在成都")])
    memory.facts.consolidate()
    assert said(memory.facts.list()) == ["user 住在 成都"]
    (request,) = server.requests
    assert (request.path, request.model, request.temperature) == ("/v1/chat/completions", "tiny", 0)
    assert (request.headers["Authorization"], request.headers["api-key"]) == ("Bearer key", None)
    assert request.headers["User-Agent"].startswith("OpenAI/")
    assert "我住在成都" in request.messages[0]["content"]


def test_the_environments_credentials_are_not_sent(server, monkeypatch):
    for name in "OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID":
        monkeypatch.setenv(name, "plumbago")
    assert openai_compatible(server.url, "tiny")("Hi") == "Hello"
    headers = server.requests[0].headers
    assert "plumbago" not in str(headers) and "Authorization" not in headers


@pytest.mark.parametrize("end", ["", "/chat/completions"])
def test_azures_url_and_key(server, end):
    openai_compatible(f"{server.url}/deployments/d{end}?api-version=2025-01-01", "d", "key")("Hi")
    (request,) = server.requests
    assert request.path == "/v1/deployments/d/chat/completions?api-version=2025-01-01"
    assert request.headers["api-key"] == "key"


def test_a_temperature_that_is_refused_is_not_sent_again(server):
    server.replies.insert(0, failure(400, "This model takes no 'temperature' but its default."))
    model = openai_compatible(server.url, "reasoner")
    assert [model("Hi"), model("Hi")] == ["Hello", "Hello"]
    assert [hasattr(request, "temperature") for request in server.requests] == [True, False, False]


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_server_is_asked_again(server, status):
    server.replies.insert(0, failure(status, "Busy"))
    assert openai_compatible(server.url, "tiny")("Hi") == "Hello"


def test_content_in_blocks_is_read_without_its_thinking(server):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}
    server.replies = [completion([thinking, {"type": "text", "text": "Hello"}])]
    assert openai_compatible(server.url, "tiny")("Hi") == "Hello"


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (failure(401, "No such key: plumbago"), r"said 401: .*No such key: \[key\].*Check its key"),
        (failure(400, "Only 2048 tokens fit"), "Only 2048 tokens fit.*llm.context_tokens"),
        (failure(400, "The temperature is wrong"), "temperature is wrong"),
        (failure(429, "Out of credit"), "Out of credit.*later"),
        (failure(200, "The provider is down"), "The provider is down"),
        ((307, "Moved"), "said 307: Moved Check its URL"),
        ((200, "<html>Welcome</html>"), "No chat completion"),
        ((200, {"choices": []}), "No chat completion"),
        (completion(None), "no text"),
        (completion(None, "length"), "cut off"),
        (completion(FACT, "content_filter"), "cut off"),
    ],
)
def test_a_failure_is_named(server, reply, message):
    server.replies = [reply]
    with pytest.raises(LlmError, match=message):
        openai_compatible(server.url, "tiny", "plumbago")("Hi")


@pytest.mark.parametrize(
    "connect",
    [
        lambda url: openai_compatible(url, "tiny"),
        lambda url: ChatOpenAI(base_url=url, model="tiny", api_key="key"),
        lambda url: OpenAILike(api_base=url, model="tiny", api_key="key", is_chat_model=True),
    ],
    ids=["ours", "LangChain", "LlamaIndex"],
)
def test_valid_json_in_a_reply_that_ran_out_of_tokens_is_not_used(opened, server, connect):
    server.replies = [completion('{"action": "forget"}', "length")]
    memory = opened(connect(server.url))
    memory.remember("I keep bees")
    with pytest.raises(LlmError, match="cut off"):
        memory.curate.plan("Forget the bees")


def test_bad_arguments_are_refused_without_being_quoted(server):
    with_password = server.url.replace("//", "//me:plumbago@")
    for arguments in (
        ("v1", "a"),
        (server.url, ""),
        (server.url, "a", "plumbago\n"),
        (with_password, "a"),
    ):
        with pytest.raises(InvalidInputError) as raised:
            openai_compatible(*arguments)
        assert "plumbago" not in str(raised.value)


def test_the_missing_extra_is_named(server, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(MissingExtraError, match=r"vividmemory\[openai\]"):
        openai_compatible(server.url, "tiny")
