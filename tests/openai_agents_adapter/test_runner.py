"""What is the Agents SDK's own. The promises that all adapters share are in tests/adapting."""

import asyncio
import json
from types import SimpleNamespace

import agents
import openai
import pytest
from agents import Agent, GuardrailFunctionOutput, RunConfig, function_tool
from agents.run import ModelInputData

from tests.servers import providers
from tests.servers.providers import GPT, calls
from vividmemory import IdentityError
from vividmemory_openai_agents import MemoryRunner

pytestmark = pytest.mark.no_encoder

CAT, ASK_CAT = "My cat is called Miso", "What is my cat called?"


@pytest.fixture
def server():
    with providers.running() as server:
        yield server


@pytest.fixture
def client(server):
    return openai.AsyncOpenAI(base_url=server.url, api_key="none", max_retries=0)


@pytest.fixture
def agent(client):
    model = agents.OpenAIResponsesModel(GPT, client)
    return lambda name="front", **more: Agent(name, **{"model": model, **more})


@pytest.fixture
def ana(open_memory):
    ana = open_memory(user="ana", config={"vividness": {"massed_within": 0}})
    ana.remember(CAT)
    return ana


@pytest.fixture
def runner(ana):
    return MemoryRunner(ana, raise_errors=True)


@pytest.fixture(params=["run", "run_streamed"])
def run(request, runner):
    async def streamed(*arguments, **options):
        result = runner.run_streamed(*arguments, **options)
        async for _ in result.stream_events():
            pass
        return result

    return runner.run if request.param == "run" else streamed


@function_tool
def weather() -> str:
    return "Drizzle"


def turns(memory):
    return [one.content for one in memory.list(kind="turn").items[::-1] if not one.abandoned]


def cats(server):
    return [str(body).count(CAT) for body in server.bodies]


@pytest.mark.parametrize(
    ("user", "context"),
    [
        (None, {"user_id": "ana"}),
        (None, agents.RunContextWrapper(SimpleNamespace(user_id="ana"))),
        (lambda context: context.account, SimpleNamespace(account="ana")),
    ],
)
async def test_the_context_names_the_user(user, context, agent, server, memory, ana):
    server.script = ["Miso."]
    await MemoryRunner(memory, user=user).run(agent(), ASK_CAT, context=context)
    assert (cats(server), turns(ana)) == ([1], [ASK_CAT, "Miso."])


async def test_a_context_that_contradicts_the_memory_stops_the_run(run, agent):
    with pytest.raises(IdentityError):
        await run(agent(), ASK_CAT, context={"user_id": "bob"})


def test_run_sync_with_chat_completions_and_a_history_in_a_list(runner, agent, client, server, ana):
    server.script = [calls("weather", "Let me see."), "Miso.", "Good."]
    front = agent(model=agents.OpenAIChatCompletionsModel(GPT, client), tools=[weather])
    config = {"group_id": "monday"}
    first = runner.run_sync(front, ASK_CAT, run_config=config)
    later = [*first.to_input_list(), {"role": "user", "content": "Right"}]
    runner.run_sync(front, later, run_config=config)
    assert (cats(server), server.changes, CAT in str(later)) == ([1, 1, 1], [], False)
    assert turns(ana) == [ASK_CAT, "Let me see.", "Miso.", "Right", "Good."]
    assert ana.list(session="monday").total == 5


async def test_the_applications_own_filter_and_hooks_come_first(run, agent, server, ana):
    seen = []

    class Hooks(agents.RunHooks):
        async def on_agent_start(self, *_):
            seen.append("agent")

        async def on_tool_start(self, *_):
            seen.append("tool")

    async def redact(data):
        items = json.dumps(data.model_data.input).replace("555 0100", "[phone]")
        return ModelInputData(json.loads(items), "Be kind")

    server.script, config = [calls("weather"), "Done."], RunConfig(call_model_input_filter=redact)
    await run(agent(tools=[weather]), "Call 555 0100", hooks=Hooks(), run_config=config)
    assert (turns(ana), seen) == (["Call [phone]", "Done."], ["agent", "tool"])
    assert server.bodies[0]["instructions"] == "Be kind"


@pytest.mark.parametrize("first_step", ["answer", "tool", "handoff"])
@pytest.mark.parametrize("trips", [True, False])
async def test_a_question_is_stored_only_once_it_passes_its_guardrail(
    trips, first_step, run, agent, server, ana
):
    @agents.input_guardrail
    async def slower_than_the_model(*_):
        while not server.bodies:
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.05)
        return GuardrailFunctionOutput(None, trips)

    steps = {"tool": [calls("weather")], "handoff": [calls("transfer_to_vet")]}
    server.script = [*steps.get(first_step, []), "Miso."]
    front = agent(
        tools=[weather], handoffs=[agent("vet")], input_guardrails=[slower_than_the_model]
    )
    if trips:
        with pytest.raises(agents.InputGuardrailTripwireTriggered):
            await run(front, ASK_CAT)
    else:
        await run(front, ASK_CAT)
    assert turns(ana) == ([] if trips else [ASK_CAT, "Miso."])


async def test_an_answer_that_trips_a_guardrail_is_not_stored(run, agent, ana):
    trip = agents.output_guardrail(lambda *_: GuardrailFunctionOutput(None, True))
    with pytest.raises(agents.OutputGuardrailTripwireTriggered):
        await run(agent(output_guardrails=[trip]), ASK_CAT)
    assert turns(ana) == [ASK_CAT]


async def test_words_beside_a_call_are_stored_even_if_the_tool_raises(run, agent, server, ana):
    @function_tool(failure_error_function=None)
    def refund() -> str:
        raise TimeoutError

    server.script = [calls("refund", "I am refunding it")]
    with pytest.raises(agents.UserError):
        await run(agent(tools=[refund]), "It broke")
    assert turns(ana) == ["It broke", "I am refunding it"]


@pytest.mark.parametrize("is_nested", [False, True])
async def test_a_handoff_keeps_the_block_and_stores_no_summary(is_nested, run, agent, server, ana):
    server.script = [calls("transfer_to_vet"), "Miso."]
    config = RunConfig(nest_handoff_history=is_nested)
    await run(agent(handoffs=[agent("vet")]), ASK_CAT, run_config=config)
    assert (cats(server), turns(ana)) == ([1, 1], [ASK_CAT, "Miso."])
    assert ("CONVERSATION HISTORY" in server.last, "is_summary" in server.last) == (
        is_nested,
        False,
    )


@pytest.mark.parametrize("called_by", ["as_tool", "runner"])
async def test_a_subagent_recalls_and_stores_nothing(called_by, run, agent, server, memory, ana):
    @function_tool
    async def delegate(input: str) -> str:
        return (await MemoryRunner(memory).run(agent("helper"), input)).final_output

    tool = agent("helper").as_tool("delegate", "Asks") if called_by == "as_tool" else delegate
    server.script = [calls("delegate", input=ASK_CAT), "A verdict", calls("weather"), "Done."]
    await run(agent(tools=[tool, weather]), "Check it")
    assert (cats(server), turns(ana)) == ([0, 1, 0, 0], ["Check it", "Done."])


async def test_a_run_that_waits_for_approval_is_one_turn(agent, server, memory, ana, clock):
    clock.advance(days=2)
    runner = MemoryRunner(memory, raise_errors=True)
    front = agent(tools=[function_tool(lambda: "Yes", name_override="ask", needs_approval=True)])
    server.script = [calls("ask", "Let me ask"), "Miso."]
    paused = await runner.run(front, ASK_CAT, context={"user_id": "ana"})
    assert turns(ana) == [ASK_CAT, "Let me ask"]
    state = await agents.RunState.from_string(front, paused.to_state().to_string())
    state.approve(state.get_interruptions()[0])
    await runner.run(front, state)
    assert (cats(server), turns(ana)) == ([1, 1], [ASK_CAT, "Let me ask", "Miso."])
    assert ana.reports.strength(ana.list(kind="note").items[0].id).recalls == 1


async def test_a_message_that_is_queued_in_mid_run_ends_the_turn_before_it(run, agent, server, ana):
    queue = agents.RunInputQueue()

    class Interrupting(agents.RunHooks):
        async def on_llm_end(self, *_):
            if len(server.bodies) == 1:
                queue.add_input("One more thing")

    server.script = ["Miso.", "Go on."]
    await run(agent(), ASK_CAT, hooks=Interrupting(), run_config=RunConfig(input_queue=queue))
    assert turns(ana) == [ASK_CAT, "Miso.", "One more thing", "Go on."]


async def test_in_a_conversation_that_openai_keeps_no_item_holds_a_block(
    run, agent, server, ana, clock
):
    clock.advance(days=2)
    server.script = [calls("weather", "Let me see."), "Miso.", "First.", "Second."]
    for text in ASK_CAT, "yes", "yes":
        await run(agent(tools=[weather]), text, conversation_id="conv_1")
    assert [CAT in str(body.get("instructions")) for body in server.bodies[:2]] == [True, True]
    assert [len(body["input"]) for body in server.bodies] == [1] * 4
    assert not any(CAT in str(body["input"]) for body in server.bodies)
    assert turns(ana) == [ASK_CAT, "Let me see.", "Miso.", "yes", "First.", "yes", "Second."]
    assert ana.reports.strength(ana.list(kind="note").items[0].id).recalls == 1


async def test_a_stream_that_is_cancelled_keeps_only_the_question(runner, agent, ana):
    result = runner.run_streamed(agent(), ASK_CAT)
    async for event in result.stream_events():
        if event.type == "raw_response_event":
            result.cancel()
    assert turns(ana) == [ASK_CAT]


async def test_the_tools_work_under_the_plain_runner_too(agent, server, memory, ana):
    tools = MemoryRunner(memory).tools(read_only=True)
    server.script = [calls("recall", query=ASK_CAT)]
    await agents.Runner.run(agent(tools=tools), "Look", context={"user_id": "ana"})
    assert (cats(server), "remember" in server.last, turns(ana)) == ([0, 1], False, [])
    context = SimpleNamespace(context={"user_id": "ana"})
    assert "not JSON" in await tools[0].on_invoke_tool(context, '{"query": ')
