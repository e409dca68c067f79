import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support import unchanged, user

pytestmark = pytest.mark.usefixtures("keywords_only")


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("VIVIDMEMORY_CONFIG", str(path := tmp_path / "settings.toml"))
    return path


def test_an_option_beats_the_environment_which_beats_the_file(data, file, monkeypatch):
    file.write_text('store = "kept"\nuser = "a"\n[block]\nbudget = 5\nlimit = 7', "utf-8-sig")
    monkeypatch.delenv("VIVIDMEMORY_STORE")
    assert data("config")["settings"]["store"] == str(file.parent / "kept")
    monkeypatch.setenv("VIVIDMEMORY_USER", "b")
    monkeypatch.setenv("VIVIDMEMORY_BLOCK__LIMIT", "9")
    monkeypatch.setenv("VIVIDMEMORY_SYNC__ROLES", '["user"]')
    shown = data("config")["settings"]
    assert (shown["user"], shown["block.budget"], shown["block.limit"]) == ("b", 5, 9)
    assert shown["sync.roles"] == ["user"]
    assert data("config", "--user", "c")["sources"]["user"] == "option"


def test_the_file_reaches_the_engine(run, data, file):
    file.write_text("")
    run("remember", "I'm allergic to peanuts")
    assert data("context", "allergic to peanuts")["memories"]
    file.write_text('profile = "companion"\n[block]\nbudget = 5')
    assert not data("context", "allergic to peanuts")["memories"]
    assert data("config", "--all")["settings"]["gist.enabled"] is True


@pytest.mark.parametrize("command", [["config"], ["config", "--json"], ["mcp", "--print-config"]])
def test_secrets_are_never_printed(run, file, monkeypatch, command):
    file.write_text('encryption_key = "hush1"\nllm_model = "m"')
    monkeypatch.setenv("VIVIDMEMORY_LLM_KEY", "hush2")
    monkeypatch.setenv("VIVIDMEMORY_LLM_URL", "https://llm.invalid/v1?key=hush3")
    output = run(*command).output
    assert "llm_key" in output.lower()
    assert "hush" not in output


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("user = ana", "not valid TOML"),
        ("user = 7", "must be text"),
        ('usr = "ana"', "no setting 'usr'"),
        ("[block]\nbudget = -1", "block.budget"),
        ("[blok]\nbudget = 1", "blok"),
        ('profile = "pet"', "Unknown profile"),
        ('llm_model = "m"', "both llm_url and llm_model"),
    ],
)
def test_a_bad_file_is_explained(run, file, text, complaint):
    file.write_text(text)
    assert complaint in run("config", code=2).stderr


def test_sleep_asks_the_llm_and_reports_its_failure(run, open_memory, monkeypatch, store):
    requests = []

    class Refusing(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append((self.path, self.headers["Authorization"], body["model"]))
            self.send_error(401)

    open_memory(embedder=False).observe([user("I moved to Porto and keep bees")], session="a")
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("VIVIDMEMORY_LLM_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("VIVIDMEMORY_LLM_MODEL", "small")
        monkeypatch.setenv("VIVIDMEMORY_LLM_KEY", "hush")
        with unchanged(store):
            run("sleep", "--dry-run")
        result = run("sleep", code=3)
        server.shutdown()
    assert requests[0] == ("/v1/chat/completions", "Bearer hush", "small")
    assert "401" in result.stderr


def test_a_password_in_the_llms_url_is_refused_unquoted(run, monkeypatch):
    monkeypatch.setenv("VIVIDMEMORY_LLM_MODEL", "m")
    monkeypatch.setenv("VIVIDMEMORY_LLM_URL", "https://me:hush@llm.invalid/v1")
    output = run("config", code=2).output
    assert "holds a password" in output and "hush" not in output
