"""Users stay apart, and what is forgotten is gone, through the server and the command alike."""

import json

import pytest
from mcp import Client
from typer.testing import CliRunner

from tests.support import stored_bytes, user
from vividmemory_cli.app import app
from vividmemory_mcp import create_server


@pytest.fixture
def command(store, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))

    def command(*arguments):
        words = [*map(str, arguments), f"--store={store}", "--embedder=none"]
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return command


async def call(memory, tool, **arguments):
    async with Client(create_server(memory)) as client:
        result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    return result.content[0].text


async def test_users_with_like_names_each_touch_only_their_own(open_memory, command, tmp_path):
    memory, file = open_memory(embedder=False), tmp_path / "export.jsonl"
    pets = {"%": "zebra", "ana": "llama", "ana_b": "otter", "ana-b": "gecko", "ana2": "koala"}
    for name, pet in pets.items():
        command("remember", f"My pet is a {pet}", "--user", name)
    for name, pet in pets.items():  # each finds theirs although those before were erased
        command("export", file, "--yes", "--user", name)
        for shown in (
            file.read_text(encoding="utf-8"),
            command("list", "--user", name),
            command("recall", "pet", "--user", name),
            await call(memory.scoped(user=name), "recall", query="pet"),
        ):
            assert [one for one in pets.values() if one in shown] == [pet]
        command("forget", "--all", "--yes", "--user", name)


async def test_erasing_by_command_reaches_an_open_server_and_the_files(memory, command, store):
    await call(memory, "remember", content="codeword plumbago")
    assert "plumbago" in await call(memory, "recall", query="codeword")
    assert b"plumbago" in stored_bytes(store)
    command("forget", "--all", "--yes")
    assert "plumbago" not in await call(memory, "recall", query="codeword")
    assert b"plumbago" not in stored_bytes(store)


@pytest.mark.parametrize("way", ["command", "server"])
async def test_forgetting_a_turn_takes_what_was_made_of_it(memory, command, store, way):
    (turn,) = memory.observe([user("I see Dr Okafor for migraines")])
    reply = {
        "memories": [{"text": "The user's doctor is Okafor", "turns": [1]}],
        "facts": [{"subject": "user", "predicate": "sees", "object": "Dr Okafor", "turns": [1]}],
    }
    memory.scoped(llm=lambda _: json.dumps(reply)).facts.consolidate()
    found = json.loads(await call(memory, "recall", query="Okafor"))
    assert (len(found["memories"]), len(found["facts"])) == (2, 1)
    if way == "command":
        command("forget", turn.id, "--yes")
    else:
        await call(memory, "forget", id=turn.id)
    assert json.loads(await call(memory, "recall", query="Okafor")) == {"memories": [], "facts": []}
    assert b"okafor" not in stored_bytes(store).lower()
