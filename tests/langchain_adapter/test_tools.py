"""The memory tools, in LangChain."""

import json

import pytest
from langchain.agents import create_agent
from langchain_core.messages import ToolMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langchain_tests.integration_tests import ToolsIntegrationTests
from langchain_tests.unit_tests import ToolsUnitTests

from tests.langchain_adapter.support import ASK_CAT, CAT, ScriptedModel, as_user, call, say, stored
from tests.tools.support import ALL, examples, scripted_llm
from vividmemory import IdentityError, VividMemory
from vividmemory.tools import GROUPS, READ_ONLY_NOTICE, TOOL_NOTICE, TOOLS
from vividmemory_langchain import MemoryMiddleware, memory_tools

DEFAULT = [tool.name for tool in TOOLS]


def tools_by_name(memory, user=None):
    return {tool.name: tool for tool in memory_tools(memory, user, groups="all")}


def tool_results(result):
    return [message for message in result["messages"] if isinstance(message, ToolMessage)]


@pytest.fixture(params=["middleware", "standalone"])
def agent_with_tools(request, memory):
    def build(*script):
        model = ScriptedModel(script=list(script))
        if request.param == "standalone":
            return create_agent(model, memory_tools(memory))
        return create_agent(model, middleware=[MemoryMiddleware(memory, tools=True, sync=False)])

    return build


def test_the_model_can_remember_recall_and_forget(run, agent_with_tools, ana, cat):
    agent = agent_with_tools(
        call("remember", content="我住在成都"),
        call("recall", query=ASK_CAT),
        call("forget", id=cat.id),
    )
    results = tool_results(run(agent, say("Tidy my notes"), as_user()))

    assert [message.status for message in results] == ["success"] * 3
    assert CAT in results[1].text
    assert cat.id in results[1].text
    assert stored(ana) == ["我住在成都"]


def test_a_mistake_is_an_error_message_and_the_run_goes_on(run, agent_with_tools, ana, cat):
    agent = agent_with_tools(
        call("forget", id="no-such-id"), call("remember", content="Tea", importance=99), "Sorry"
    )
    result = run(agent, say("Tidy my notes"), as_user())
    unknown_id, out_of_range = tool_results(result)

    assert (unknown_id.status, out_of_range.status) == ("error", "error")
    assert "recall" in unknown_id.text
    assert "importance" in out_of_range.text
    assert result["messages"][-1].text == "Sorry"
    assert stored(ana) == [CAT]


def test_the_model_cannot_choose_the_user(run, agent_with_tools, memory, ana, cat):
    bob = memory.scoped(user="bob")
    bobs = bob.remember("My cat is called Tofu")
    as_bob = {
        "user_id": "bob",
        "user": "bob",
        "config": as_user("bob"),
        "runtime": {"context": {"user_id": "bob"}},
    }
    agent = agent_with_tools(
        call("recall", query=ASK_CAT, **as_bob),
        call("remember", content="I keep bees", **as_bob),
        call("forget", id=bobs.id, **as_bob),
    )
    recalled, _, forgotten = tool_results(run(agent, say("Tidy my notes"), as_user()))

    assert "Miso" in recalled.text
    assert "Tofu" not in recalled.text
    assert forgotten.status == "error"
    assert stored(bob) == ["My cat is called Tofu"]
    assert stored(ana) == ["I keep bees", CAT]


def test_a_memory_forgotten_mid_turn_leaves_the_block(memory, cat):
    model = ScriptedModel(script=[call("forget", id=cat.id)])
    middleware = MemoryMiddleware(memory, tools=True, raise_errors=True)
    create_agent(model, middleware=[middleware]).invoke(say(ASK_CAT), as_user())
    assert [len(blocks) for blocks in model.blocks] == [1, 0]


def test_the_model_sees_the_engines_arguments_and_no_others(memory):
    for ours, engines in zip(memory_tools(memory, groups="all"), ALL.values(), strict=True):
        function = convert_to_openai_tool(ours)["function"]
        assert (function["name"], function["description"]) == (engines.name, engines.description)
        assert set(function["parameters"]["properties"]) == set(engines.arguments.model_fields)
        assert ours.metadata["read_only"] is engines.read_only


def test_tools_work_outside_an_agent(memory, cat):
    assert CAT in tools_by_name(memory, "ana")["recall"].invoke(ASK_CAT)
    found = tools_by_name(memory)["recall"].invoke({"query": ASK_CAT}, as_user())
    assert [item["id"] for item in json.loads(found)["memories"]] == [cat.id]


def test_a_bad_argument_is_explained_outside_an_agent_too(ana):
    (tool_call,) = call("recall", query=ASK_CAT, limit=0).tool_calls
    result = tools_by_name(ana)["recall"].invoke(tool_call)
    assert result.status == "error"
    assert "limit" in result.text


def test_a_user_function_reads_the_runs_context(memory, ana):
    tools = memory_tools(memory, user=lambda runtime: runtime.context["account"])
    agent = create_agent(ScriptedModel(script=[call("remember", content=CAT)]), tools)
    agent.invoke(say("Note it"), context={"account": "ana"})
    assert stored(ana) == [CAT]


@pytest.mark.parametrize(("user", "config"), [(None, None), ("ana", "bob")])
def test_a_missing_or_disputed_user_stops_the_run(run, user, config, memory):
    model = ScriptedModel(script=[call("remember", content=CAT)])
    with pytest.raises(IdentityError):
        run(create_agent(model, memory_tools(memory, user)), say("Note it"), as_user(config))


@pytest.mark.parametrize(
    ("options", "offered", "prompt"),
    [
        ({}, [], "Be kind"),
        ({"tools": True}, DEFAULT, f"Be kind\n\n{TOOL_NOTICE}"),
        ({"tools": True, "tool_notice": False}, DEFAULT, "Be kind"),
        (
            {"tools": ["pins"]},
            DEFAULT + [tool.name for tool in GROUPS["pins"]],
            f"Be kind\n\n{TOOL_NOTICE}",
        ),
        (
            {"tools": True, "read_only_tools": True},
            ["recall", "get", "context", "about_entity"],
            f"Be kind\n\n{READ_ONLY_NOTICE}",
        ),
    ],
    ids=["none", "announced", "unannounced", "a group", "read-only"],
)
def test_the_middleware_offers_and_announces_tools(options, offered, prompt, ana, model):
    middleware = MemoryMiddleware(ana, **options)
    create_agent(model, system_prompt="Be kind", middleware=[middleware]).invoke(say("Hello"))
    assert [tool.name for tool in model.offered_tools] == offered
    assert model.requests[0][0].content == prompt


def test_an_agent_can_call_every_tool(open_memory):
    ana = open_memory(user="ana", embedder=False, llm=scripted_llm)
    calls = [call(name, **arguments) for name, arguments in examples(ana).items()]
    agent = create_agent(ScriptedModel(script=calls), memory_tools(ana, groups="all"))
    results = tool_results(agent.invoke(say("Try them all"), {"recursion_limit": 200}))
    assert {result.name: result.status for result in results} == dict.fromkeys(ALL, "success")


@pytest.fixture(scope="module")
def furnished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    with VividMemory(folder, user="ana", embedder=False, chroma=False) as ana:
        yield tools_by_name(ana), examples(ana)


class EachTool:
    """The suites check a tool's form, whatever it answers, so they can share one store."""

    @pytest.fixture(autouse=True, params=ALL)
    def _choose(self, request, furnished):
        self.chosen, self.example = (by_name[request.param] for by_name in furnished)

    @property
    def tool_constructor(self):
        return self.chosen

    @property
    def tool_invoke_params_example(self):
        return self.example


class TestStandardUnitSuite(EachTool, ToolsUnitTests):
    pass


class TestStandardIntegrationSuite(EachTool, ToolsIntegrationTests):
    pass
