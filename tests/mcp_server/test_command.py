"""`vividmemory mcp`, as a process that a client starts or calls."""

import json
import os
import socket
import sys

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from typer.testing import CliRunner

from tests.support import PATIENCE, contents, finish, python
from tests.tools.support import ALL
from vividmemory_cli.app import app
from vividmemory_mcp import skill

TOKEN = "a-token-for-these-tests"
MAIN = "from vividmemory_cli import main; main()"


def run(*arguments, code=0, **environment):
    result = CliRunner().invoke(
        app, ["mcp", *map(str, arguments)], catch_exceptions=False, env=environment
    )
    assert result.exit_code == code, result.output
    return result


def configuration(*arguments, **environment):
    printed = run("--print-config", *arguments, **environment).stdout
    return json.loads(printed)["mcpServers"]["vividmemory"]


async def test_the_printed_configuration_starts_a_server_from_cold(
    store, mode, open_memory, monkeypatch
):
    monkeypatch.chdir(store.parent)
    launch = configuration("--store", store.name, "--user", "安娜", "--tools", "all")
    assert not store.exists()
    (elsewhere := store.parent / "elsewhere").mkdir()
    server = StdioServerParameters(**launch, env=dict(os.environ), cwd=elsewhere)
    async with Client(server, mode=mode) as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == list(ALL)
        await client.call_tool("remember", {"content": "I keep bees, 在成都"})
        found = await client.call_tool("recall", {"query": "apiary"})  # by meaning alone
    assert found.structured_content["memories"][0]["text"] == "I keep bees, 在成都"
    assert contents(open_memory(user="安娜").list()) == ["I keep bees, 在成都"]


def test_stdout_carries_only_the_protocol_and_closing_stdin_ends_the_server(store, memory):
    memory.remember("I keep bees")
    hello = {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {
            "id": 2,
            "method": "tools/call",
            "params": {"name": "recall", "arguments": {"query": "bees"}},
        },
        {"id": 3, "method": "tools/call", "params": {"name": "forget", "arguments": {"id": "x"}}},
    ]
    replies = []
    with python(MAIN, "mcp", "--read-only", "--store", store) as process:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)
            if "id" in message:
                replies.append(json.loads(process.stdout.readline()))
        assert finish(process)[0] == ""
    assert [reply["id"] for reply in replies] == [1, 2, 3]
    assert "I keep bees" in str(replies[1]["result"])
    assert "no tool named 'forget'" in replies[2]["error"]["message"]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    options = ["--http", "--port=0", "--embedder=none", "--store", tmp_path_factory.mktemp("store")]
    with python(MAIN, "mcp", *options, VIVIDMEMORY_MCP_TOKEN=TOKEN) as process:
        announcement = process.stderr.readline()
        assert announcement.startswith("Serving MCP at http://127.0.0.1:")
        yield announcement.split()[-1]


async def test_over_http(url, mode):
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    async with (
        httpx2.AsyncClient(headers=bearer, trust_env=False, timeout=PATIENCE) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        assert client.protocol_version == {"auto": "2026-07-28", "legacy": "2025-11-25"}[mode]
        saved = await client.call_tool("remember", {"content": f"I keep {mode} bees"})
        found = await client.call_tool("get", saved.structured_content)
    assert found.structured_content["text"] == f"I keep {mode} bees"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 401),
        ({"Authorization": f"Bearer {TOKEN}x"}, 401),
        ({"Authorization": "Bearer é".encode()}, 401),
        ({"Authorization": f"Bearer {TOKEN}", "Origin": "https://page.invalid"}, 403),
        ({"Authorization": f"Bearer {TOKEN}", "Host": "page.invalid"}, 421),
    ],
)
def test_http_refuses_a_wrong_token_and_a_web_page(url, headers, status):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    response = httpx2.post(url, json=request, headers=headers, trust_env=False, timeout=PATIENCE)
    assert response.status_code == status


def test_a_taken_port_is_explained(store):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        options = ["--http", "--port", ours.getsockname()[1], "--store", store]
        assert "another with --port" in run(*options, code=1, VIVIDMEMORY_MCP_TOKEN=TOKEN).stderr


@pytest.mark.parametrize(
    ("arguments", "token", "code", "advice"),
    [
        (["--tools", "goals,gaols"], None, 2, "no tool group named 'gaols'"),
        (["--http"], None, 2, "VIVIDMEMORY_MCP_TOKEN"),
        (["--http"], "short", 2, "16 or more"),
        (["--http", "--port=0", "--print-config"], None, 2, "fixed port"),
        (["--read-only"], None, 1, "no store"),
    ],
)
def test_a_mistake_is_explained(store, arguments, token, code, advice):
    result = run(*arguments, "--store", store, code=code, VIVIDMEMORY_MCP_TOKEN=token)
    assert advice in result.stderr and result.stdout == ""


def test_a_configuration_names_secrets_and_never_holds_them():
    secrets = {"VIVIDMEMORY_MCP_TOKEN": TOKEN, "VIVIDMEMORY_ENCRYPTION_KEY": TOKEN}
    assert configuration("--http", "--port=9000", **secrets) == {
        "type": "http",
        "url": "http://127.0.0.1:9000/mcp",
        "headers": {"Authorization": "Bearer ${VIVIDMEMORY_MCP_TOKEN}"},
    }
    launch = configuration("--read-only", **secrets)
    assert launch["env"] == {"VIVIDMEMORY_ENCRYPTION_KEY": "${VIVIDMEMORY_ENCRYPTION_KEY}"}
    assert launch["args"][-1] == "--read-only"


def test_the_skill_is_printed():
    assert run("--print-skill").stdout == skill()


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    monkeypatch.delitem(sys.modules, "vividmemory_mcp")
    assert 'pip install "vividmemory[mcp]"' in run(code=1).stderr


async def test_a_session_opens_what_is_scoped_to_it_and_no_others(store, open_memory):
    memory = open_memory(embedder=False)
    for name in ("club", "choir"):
        memory.scoped(session=name, writes_to="session").remember(f"The {name} meets in the attic")
    launch = configuration("--store", store, "--embedder", "none", "--session", "club")
    async with Client(StdioServerParameters(**launch, env=dict(os.environ))) as client:
        found = await client.call_tool("recall", {"query": "attic"})
        await client.call_tool("remember", {"content": "I keep bees"})
    texts = [one["text"] for one in found.structured_content["memories"]]
    assert texts == ["The club meets in the attic"]
    assert contents(memory.list(session="club")) == ["I keep bees"]
