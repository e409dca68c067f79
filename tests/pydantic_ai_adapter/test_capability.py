"""What is Pydantic AI's own. The promises that all adapters share are in tests/adapting."""

import asyncio
from dataclasses import dataclass, replace

import pytest
from pydantic import BaseModel
from pydantic_ai import Agent, BinaryContent, DeferredToolRequests, ModelRetry, RunContext, Tool
from pydantic_ai.capabilities import AbstractCapability, ProcessHistory
from pydantic_ai.exceptions import RetryModelRequest
from pydantic_ai.messages import (
    ModelMessagesTypeAdapter,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturn,
    UserPromptPart,
)
from pydantic_ai.models.function import FunctionModel

from tests.support import contents
from vividmemory import IdentityError
from vividmemory.tools import READ_ONLY_NOTICE, TOOL_NOTICE, choose_tools
from vividmemory_pydantic_ai import MemoryCapability

pytestmark = pytest.mark.no_encoder

CAT, ASK_CAT, ANSWER = "My cat is called Miso", "What is my cat called?", "Here you are."


class Script:
    """A model that gives these replies, each a text or a list of parts, and then `ANSWER`."""

    def __init__(self, *replies):
        self.replies, self.requests = list(replies), []
        self.model = FunctionModel(self.respond, stream_function=self.stream)

    def respond(self, messages, info):
        self.requests.append(repr(messages))
        self.info, reply = info, self.replies.pop(0) if self.replies else ANSWER
        return ModelResponse([TextPart(reply)] if isinstance(reply, str) else reply)

    async def stream(self, messages, info):
        for letter in self.respond(messages, info).text:
            yield letter


@pytest.fixture
def ana(open_memory):
    ana = open_memory(user="ana", config={"vividness": {"massed_within": 0}})
    ana.remember(CAT)
    return ana


def agent_of(script, memory, options=(), **more):
    capability = MemoryCapability(memory, raise_errors=True, **dict(options))
    return Agent(script.model, capabilities=[capability, *more.pop("capabilities", ())], **more)


def turns(memory):
    return [one.content for one in memory.list(kind="turn").items[::-1] if not one.abandoned]


@dataclass
class Deps:
    user_id: object = None
    account: str | None = None


@pytest.mark.parametrize(
    ("options", "run"),
    [
        ({}, {"user_id": "ana"}),
        ({}, {"deps": Deps("ana")}),
        ({}, {"deps": {"user_id": "ana"}, "user_id": "ana"}),
        ({"user": "ana"}, {}),
        ({"user": lambda ctx: ctx.deps.account}, {"deps": Deps(account="ana")}),
    ],
)
async def test_each_source_can_name_the_user(options, run, memory, ana):
    await agent_of(script := Script(), memory, options).run(ASK_CAT, **run)
    assert (CAT in script.requests[0], turns(ana)) == (True, [ASK_CAT, ANSWER])


@pytest.mark.parametrize(
    ("options", "run"),
    [
        ({}, {"user_id": "ana", "deps": Deps("bob")}),
        ({"user": lambda ctx: ctx.deps.account}, {}),
        ({"user": "ana", "workspace": "shop"}, {"deps": {"workspace_id": "blog"}}),
    ],
)
async def test_a_disputed_or_missing_user_or_place_stops_the_run(options, run, memory):
    with pytest.raises(IdentityError):
        await agent_of(Script(), memory, options).run(ASK_CAT, **run)


async def test_one_agent_serves_users_at_once_each_with_the_options_in_their_deps(memory):
    agent, names = agent_of(Script(), memory), ["bo", "cy", "di"]
    deps = [{"user_id": one, "workspace_id": "shop", "incognito": one == "di"} for one in names]
    await asyncio.gather(
        *(agent.run(f"I am {one['user_id']}", deps=one) for one in deps),
        agent.run("I am nobody", deps={"incognito": True}),
    )
    assert [turns(memory.scoped(user=one, workspace="shop")) for one in names] == [
        ["I am bo", ANSWER],
        ["I am cy", ANSWER],
        [],
    ]
    assert turns(memory.scoped(user="bo")) == []


async def test_a_streamed_answer_is_stored_whole_and_a_picture_is_kept(ana):
    script, picture = Script(), BinaryContent(b"\x89PNG", media_type="image/png")
    async with agent_of(script, ana).run_stream([ASK_CAT, picture]) as stream:
        assert "".join([text async for text in stream.stream_text(delta=True)]) == ANSWER
    assert (CAT in script.requests[0], "image/png" in script.requests[0]) == (True, True)
    assert (turns(ana), CAT in repr(stream.all_messages())) == ([ASK_CAT, ANSWER], False)


async def test_blocks_in_the_instructions_stay_out_of_the_history(ana):
    agent = agent_of(script := Script(), ana, {"placement": "system"}, instructions="Be kind")
    result = await agent.run(ASK_CAT)
    assert script.info.instructions.startswith("Be kind") and CAT in script.info.instructions
    assert CAT not in repr(result.all_messages())


async def test_an_answer_that_a_validator_rejects_is_not_stored(ana):
    agent = agent_of(script := Script("It is Tofu", "It is Miso"), ana)

    @agent.output_validator
    def check(answer: str) -> str:
        if "Tofu" in answer:
            raise ModelRetry("Look again")
        return answer

    await agent.run(ASK_CAT)
    assert (turns(ana), script.requests[1].count(CAT)) == ([ASK_CAT, "It is Miso"], 1)


async def test_a_structured_answer_is_stored_as_json_and_the_conversation_goes_on(ana):
    class Pet(BaseModel):
        name: str

    replies = [{"age": 3}, {"name": "Miso"}, {"name": "Rex"}]
    script = Script(*([ToolCallPart("final_result", reply)] for reply in replies))
    agent = agent_of(script, ana, output_type=Pet)
    first = await agent.run(ASK_CAT)
    await agent.run("And the dog?", message_history=first.all_messages())
    assert turns(ana) == [ASK_CAT, '{"name":"Miso"}', "And the dog?", '{"name":"Rex"}']
    assert [request.count(CAT) for request in script.requests] == [1, 1, 1]


async def test_only_what_a_history_processor_leaves_is_stored(ana):
    def redact(messages):
        return [*messages[:-1], replace(messages[-1], parts=[UserPromptPart("Call [phone]")])]

    await agent_of(Script(), ana, capabilities=[ProcessHistory(redact)]).run("Call 555 0100")
    assert turns(ana) == ["Call [phone]", ANSWER]


async def test_what_a_tool_sends_the_model_is_not_the_users(ana):
    def fetch():
        return ToolReturn("Fetched", content="I am allergic to shellfish")

    await agent_of(Script([ToolCallPart("fetch")]), ana, tools=[fetch]).run("Get the page")
    assert turns(ana) == ["Get the page", ANSWER]


async def test_words_beside_a_call_are_stored_even_if_the_tool_raises(ana):
    def refund():
        raise TimeoutError

    script = Script([TextPart("I am refunding it"), ToolCallPart("refund")])
    with pytest.raises(TimeoutError):
        await agent_of(script, ana, tools=[refund]).run("It broke")
    assert turns(ana) == ["It broke", "I am refunding it"]


async def test_a_run_that_waits_for_approval_is_one_turn(ana, clock):
    clock.advance(days=2)
    script = Script([TextPart("Let me ask"), ToolCallPart("ask")])
    tool = Tool(lambda: "Yes", name="ask", requires_approval=True)
    agent = agent_of(script, ana, tools=[tool], output_type=[str, DeferredToolRequests])
    paused = await agent.run(ASK_CAT)
    assert turns(ana) == [ASK_CAT, "Let me ask"]
    approval = paused.output.build_results(approve_all=True)
    await agent.run(message_history=paused.all_messages(), deferred_tool_results=approval)
    assert (turns(ana), script.requests[1].count(CAT)) == ([ASK_CAT, "Let me ask", ANSWER], 1)
    assert ana.reports.strength(ana.list(kind="note").items[0].id).recalls == 1


async def test_a_prompt_that_comes_with_an_approval_is_the_users(ana):
    tool = Tool(lambda: "Yes", name="ask", requires_approval=True)
    script = Script([ToolCallPart("ask")])
    agent = agent_of(script, ana, tools=[tool], output_type=[str, DeferredToolRequests])
    paused = await agent.run("Book it")
    approval = paused.output.build_results(approve_all=True)
    await agent.run(ASK_CAT, message_history=paused.all_messages(), deferred_tool_results=approval)
    assert (turns(ana), CAT in script.requests[1]) == (["Book it", ASK_CAT, ANSWER], True)


async def test_a_queued_prompt_is_the_users_and_keeps_its_block_in_the_next_run(ana):
    def fetch(ctx: RunContext):
        ctx.enqueue("I keep bees")
        return ToolReturn("Fetched", content="I am allergic to shellfish")

    agent = agent_of(script := Script([ToolCallPart("fetch")]), ana, tools=[fetch])
    async with agent.iter("Get the page") as run:
        async for node in run:
            if Agent.is_model_request_node(node) and len(script.requests) == 1:
                run.enqueue(ASK_CAT)
    saved = ModelMessagesTypeAdapter.validate_json(run.result.all_messages_json())
    await agent.run("Thanks", message_history=saved)
    assert turns(ana) == ["Get the page", ASK_CAT, ANSWER, "Thanks", ANSWER]
    assert [request.count(CAT) for request in script.requests] == [0, 1, 1]


async def test_a_second_attempt_gets_the_same_block(ana):
    class Again(AbstractCapability):
        async def after_model_request(self, ctx, *, request_context, response):
            if request_context.attempt == 1:
                raise RetryModelRequest
            return response

    script, blocks = Script("A draft"), []
    await agent_of(script, ana, {"on_recall": blocks.append}, capabilities=[Again()]).run(ASK_CAT)
    assert ([one.count(CAT) for one in script.requests], len(blocks)) == ([1, 1], 1)
    assert turns(ana) == [ASK_CAT, ANSWER]


@pytest.mark.parametrize("called_by", ["tool", "output function"])
@pytest.mark.parametrize("subagent", [None, False])
async def test_a_subagent_recalls_for_the_same_user_and_stores_nothing(
    called_by, subagent, memory, ana
):
    helper = agent_of(inner := Script("A verdict"), memory, {"subagent": subagent})

    async def delegate(ctx: RunContext) -> str:
        return (await helper.run(ASK_CAT)).output

    is_tool = called_by == "tool"
    script = Script([ToolCallPart("delegate" if is_tool else "final_result", {})])
    root = agent_of(
        script, memory, **{"tools": [delegate]} if is_tool else {"output_type": delegate}
    )
    await root.run("Check it", deps=Deps("ana"))
    assert (CAT in inner.requests[0], ASK_CAT in turns(ana)) == (True, subagent is False)
    assert "Check it" in turns(ana)


async def test_a_run_for_another_user_inherits_none_of_the_callers_spaces(memory):
    memory.space("home").remember(CAT)
    helper = agent_of(inner := Script(), memory)

    async def delegate() -> str:
        return str([await helper.run(ASK_CAT, user_id=user) for user in ("ana", "bob")])

    root = agent_of(Script([ToolCallPart("delegate")]), memory, tools=[delegate])
    await root.run("Check it", deps={"user_id": "ana", "shared_spaces": ["home"]})
    assert [CAT in request for request in inner.requests] == [True, False]


@pytest.mark.parametrize("read_only", [False, True])
async def test_the_tools_are_offered_and_announced(read_only, ana):
    options = {"tools": "all", "read_only_tools": read_only}
    await agent_of(script := Script(), ana, options).run("Hello")
    offered = {tool.name for tool in script.info.function_tools}
    assert offered == {tool.name for tool in choose_tools("all", read_only=read_only)}
    assert script.info.instructions == (READ_ONLY_NOTICE if read_only else TOOL_NOTICE)


async def test_mistakes_with_a_tool_use_up_no_retries(ana):
    script = Script(*([ToolCallPart("get", {"id": "none"})] for _ in range(3)))
    result = await agent_of(script, ana, {"tools": True, "tool_notice": False}).run("Look")
    assert (result.output, script.info.instructions) == (ANSWER, None)
    assert contents(ana.list(kind="note")) == [CAT]
