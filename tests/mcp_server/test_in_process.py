"""The server, through the SDK's client."""

import asyncio
import json
import re

import pytest
from mcp import Client
from mcp.shared.exceptions import MCPError

from tests.support import contents, unchanged
from tests.tools.support import ALL, examples, scripted_llm
from vividmemory.tools import TOOLS, choose_tools
from vividmemory_mcp import create_server, skill

VERSIONS = {"auto": "2026-07-28", "legacy": "2025-11-25"}


@pytest.fixture
def ana(open_memory):
    return open_memory(user="ana", embedder=False, chroma=False, llm=scripted_llm)


async def test_every_tool_is_described_and_its_result_fits_its_schema(ana, mode):
    async with Client(create_server(ana, groups="all"), mode=mode) as client:
        assert client.protocol_version == VERSIONS[mode]
        listed = {tool.name: tool for tool in (await client.list_tools()).tools}
        calls = examples(ana)
        assert listed.keys() == calls.keys() == ALL.keys()
        for name, arguments in calls.items():
            ours, hints = ALL[name], listed[name].annotations
            assert (
                hints.read_only_hint,
                hints.destructive_hint,
                hints.idempotent_hint,
                hints.open_world_hint,
            ) == (ours.read_only, ours.destructive, ours.idempotent, ours.open_world)
            assert listed[name].output_schema["properties"]
            result = await client.call_tool(name, arguments)  # the client checks the schema
            assert not result.is_error, result
            assert json.loads(result.content[0].text) == result.structured_content
    assert listed["recall"].input_schema["properties"]["limit"]["maximum"] == 20
    assert listed["forget"].annotations.destructive_hint is True


async def test_mistakes_come_back_as_advice(ana, mode):
    async with Client(create_server(ana), mode=mode) as client:
        for name, arguments, advice in [
            ("forget", {"id": "nothing"}, "Call recall"),
            ("recall", {"query": "bees", "limit": 99}, "limit.*20.*retry"),
            ("remember", None, "content: Field required"),
        ]:
            result = await client.call_tool(name, arguments)
            assert result.is_error and re.search(advice, result.content[0].text)


async def test_a_client_cannot_name_another_user(ana, mode):
    bob = ana.scoped(user="bob")
    note, as_bob = bob.remember("I keep hens"), {"user_id": "bob", "user": "bob"}
    async with Client(create_server(ana), mode=mode) as client:
        found = await client.call_tool("recall", {"query": "hens", **as_bob})
        assert found.structured_content == {"memories": [], "facts": []}
        assert (await client.call_tool("forget", {"id": note.id, **as_bob})).is_error
        await client.call_tool("remember", {"content": "I keep bees", **as_bob})
    assert (contents(ana.list()), contents(bob.list())) == (["I keep bees"], ["I keep hens"])


async def test_a_read_only_server_neither_lists_nor_runs_what_writes(ana, mode, store):
    async with Client(create_server(ana, groups="all", read_only=True), mode=mode) as client:
        assert all(tool.annotations.read_only_hint for tool in (await client.list_tools()).tools)
        with unchanged(store), pytest.raises(MCPError, match="Choose from recall"):
            await client.call_tool("remember", {"content": "I keep bees"})


@pytest.mark.parametrize("read_only", [False, True])
async def test_the_instructions_are_the_skill_and_name_the_tools_on_offer(ana, mode, read_only):
    async with Client(create_server(ana, read_only=read_only), mode=mode) as client:
        text = client.instructions
    assert skill(read_only=read_only).startswith("---\nname: vividmemory\ndescription: ")
    assert skill(read_only=read_only).endswith(f"---\n\n{text}\n")
    offered = {tool.name for tool in choose_tools(read_only=read_only)}
    assert set(re.findall(r"`(\w+)`", text)) == offered


async def test_calls_may_overlap(ana):
    async with Client(create_server(ana)) as client:
        assert len((await client.list_tools()).tools) == len(TOOLS)
        await asyncio.gather(
            *(client.call_tool("remember", {"content": f"Hive {n}"}) for n in range(10))
        )
    assert ana.stats().notes == 10


async def test_a_broken_store_is_logged_and_the_model_is_told_to_go_on(ana, caplog):
    async with Client(create_server(ana)) as client:
        ana.close()
        result = await client.call_tool("recall", {"query": "bees"})
    assert result.is_error and "Go on without it" in result.content[0].text
    assert "StoreError" in caplog.text
