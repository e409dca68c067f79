import json

import pytest
from llama_index.core.tools import ToolMetadata
from llama_index.core.tools.calling import call_tool

from tests.llamaindex_adapter.support import (
    ANSWER,
    ASK_CAT,
    CAT,
    call,
    contents,
    function_agent,
    react_agent,
    run,
    stored,
)
from tests.tools.support import examples, scripted_llm
from vividmemory import InvalidInputError
from vividmemory.tools import TOOLS
from vividmemory_llamaindex import VividToolSpec


@pytest.fixture
def tools(ana):
    return VividToolSpec(ana).to_tool_list()


@pytest.fixture
def use(model, tools):
    """Has an agent call one tool, and returns what the model is told."""

    def use(tool, **arguments):
        model.script = [call(tool, **arguments)]
        assert run(function_agent(model, tools=tools), "Go on") == ANSWER
        return model.requests[-1][-1].content

    return use


def test_the_model_is_offered_the_engines_tools_with_their_bounds_and_no_user(tools):
    offered = {tool.metadata.name: tool.metadata.to_openai_tool()["function"] for tool in tools}
    assert [(name, tool["description"]) for name, tool in offered.items()] == [
        (tool.name, tool.description) for tool in TOOLS
    ]
    arguments = offered["recall"]["parameters"]["properties"]
    assert (list(arguments), arguments["limit"]["maximum"]) == (
        ["query", "limit", "since", "until", "kind"],
        20,
    )


@pytest.mark.parametrize("name", ["user_id", "user", "memory"])
def test_a_model_that_names_another_user_neither_reads_nor_changes_them(name, use, memory, ana):
    bob = memory.scoped(user="bob")
    note = bob.remember(CAT)
    assert "Miso" not in use("recall", query=ASK_CAT, **{name: "bob"})
    assert "No memory has that id" in use("forget", id=note.id, **{name: "bob"})
    use("remember", content="I keep bees", **{name: "bob"})
    assert (stored(ana), stored(bob)) == (["I keep bees"], [CAT])


def react_call(tool, **arguments):
    return f"Thought: I need a tool.\nAction: {tool}\nAction Input: {json.dumps(arguments)}"


@pytest.mark.parametrize(("agent", "step"), [(function_agent, call), (react_agent, react_call)])
def test_what_an_agent_forgets_does_not_return_through_its_own_steps(
    agent, step, model, tools, chat, ana, cat
):
    model.script = [step("recall", query="cat"), step("forget", id=cat.id), "Miso is forgotten."]
    run(agent(model, tools=tools), "Olvida el nombre de mi gato", memory=chat)
    assert "Miso" in model.prompt
    assert "Miso" not in str(ana.sessions.transcript("t1"))
    assert contents(chat.get_all())[:1] == stored(ana) == ["Olvida el nombre de mi gato"]


def test_the_question_stays_in_view_when_the_agent_forgets_it(model, tools, chat, ana):
    model.script = [lambda request: call("forget", id=ana.list().items[0].id)]
    run(function_agent(model, tools=tools), CAT, memory=chat)
    assert model.requests[1][0].content == CAT
    assert (stored(ana), contents(chat.get_all())) == ([], [])


def test_the_application_chooses_and_may_rename_the_tools(ana, cat):
    spec = VividToolSpec(ana)
    (search,) = spec.to_tool_list(["recall"], {"recall": ToolMetadata("Search.", "search")})
    assert (search.metadata.name, CAT in search(ASK_CAT).content) == ("search", True)
    assert spec.to_tool_list([]) == []
    with pytest.raises(InvalidInputError, match="Choose from remember, recall, get"):
        spec.to_tool_list(["erase"])


def test_a_lone_argument_may_come_by_position(ana, cat):
    (forget,) = VividToolSpec(ana).to_tool_list(["forget"])
    assert not call_tool(forget, {"id": cat.id}).is_error
    assert stored(ana) == []


def test_an_agent_can_call_every_tool(open_memory, model):
    ana = open_memory(user="ana", embedder=False, llm=scripted_llm)
    tools = VividToolSpec(ana, groups="all").to_tool_list()
    calls = examples(ana)
    for name, arguments in calls.items():
        model.script = [call(name, **arguments)]
        run(function_agent(model, tools=tools), "Go on")
        assert isinstance(json.loads(model.requests[-1][-1].content), dict), name


def test_a_read_only_spec_cannot_be_asked_for_a_tool_that_writes(ana):
    spec = VividToolSpec(ana, groups=["stats"], read_only=True)
    names = [tool.metadata.name for tool in spec.to_tool_list()]
    assert names == ["recall", "get", "context", "about_entity", "stats"]
    with pytest.raises(InvalidInputError, match="no tool named 'forget'"):
        spec.to_tool_list(["forget"])
