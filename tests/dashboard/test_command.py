import re
import signal
import socket
import subprocess
import sys
import webbrowser
from pathlib import Path
from queue import Queue

import httpx
import uvicorn
from typer.testing import CliRunner

from tests.dashboard.support import ok, texts
from tests.support import PATIENCE, run_python
from vividmemory_cli.app import app


def test_it_prints_a_url_that_works_and_stops_cleanly(agent, store):
    agent.remember("I keep bees")
    options = f"--store={store}", "--user=ana", "--embedder=none", "--port=0", "--no-browser"
    command = [sys.executable, "-m", "vividmemory_cli", "dashboard", *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as server, httpx.Client(trust_env=False) as http:
        try:
            line = server.stdout.readline()
            address, token = re.fullmatch(
                r"(http://127\.0\.0\.1:\d+)/\?token=(.{40,})\n", line
            ).groups()
            page = ok(http.get(f"{address}/api/memories?token={token}", timeout=PATIENCE))
            assert texts(page["items"]) == ["I keep bees"]
            server.send_signal(signal.SIGINT)
            rest, errors = server.communicate(timeout=PATIENCE)
        finally:
            server.kill()
    assert (server.returncode, rest) == (0, "")
    assert token not in errors and "Traceback" not in errors


def test_the_browser_gets_the_token_from_a_private_file(agent, store, monkeypatch):
    agent.remember("I keep bees")
    arguments, seen = Queue(), []

    def look(server, sockets):
        page = Path(arguments.get(timeout=PATIENCE).removeprefix("file://"))
        seen.extend([page, page.read_text(), page.parent.stat().st_mode & 0o077])

    monkeypatch.setattr(webbrowser, "open", arguments.put)
    monkeypatch.setattr(uvicorn.Server, "run", look)
    options = f"--store={store}", "--user=ana", "--embedder=none", "--port=0"
    url = CliRunner().invoke(app, ["dashboard", *options], catch_exceptions=False).stdout.strip()
    page, text, rights_of_others = seen
    assert "token=" in url and f'url={url}"' in text
    assert (rights_of_others, page.exists()) == (0, False)


def test_a_taken_port_or_a_missing_store_is_explained(store):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for port, message in ((taken.getsockname()[1], "--port"), (0, "There is no store")):
            result = CliRunner().invoke(app, ["dashboard", f"--store={store}", f"--port={port}"])
            assert (result.exit_code, message in result.output) == (1, True)
    assert not store.exists()


def test_a_missing_extra_names_its_install_command():
    program = """
        import sys
        from typer.testing import CliRunner
        from vividmemory_cli.app import app
        assert "vividmemory_dashboard" not in sys.modules
        sys.modules["uvicorn"] = None
        print(CliRunner().invoke(app, ["dashboard"]).output)
    """
    assert 'pip install "vividmemory[dashboard]"' in run_python(program)[0]
