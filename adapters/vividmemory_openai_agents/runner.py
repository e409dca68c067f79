"""The SDK's `Runner`, with long-term memory."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import aclosing
from dataclasses import replace
from typing import Any, Unpack

from agents import (
    Agent,
    FunctionTool,
    RunConfig,
    RunContextWrapper,
    Runner,
    RunResult,
    RunResultStreaming,
    RunState,
    StreamEvent,
    TResponseInputItem,
)
from agents.tool_context import ToolContext

from vividmemory import VividMemory
from vividmemory.adapting import BridgeOptions, Placement, Runs, UserId, checks_options
from vividmemory.tools import Tool, ToolError, choose_tools
from vividmemory_openai_agents.steps import ServerSteps, Steps

_Input = str | list[TResponseInputItem] | RunState[Any]
_KEPT_BY_OPENAI = ("conversation_id", "previous_response_id", "auto_previous_response_id")


class MemoryRunner:
    """Runs agents as `Runner` does, storing each turn and showing the model what it remembers.

    Args:
        memory: The engine, or a view of it that is scoped to one user.
        user: A user id, or a function from the run's `context` to one. Without it the user is
            the memory's explicit user, or else the `user_id` of the context.
        placement: "user" prefixes each block to the user message that called for it, so that
            requests only grow. "system" appends the blocks to the instructions.
        subagent: Whether its prompts come from another agent, and so are not stored. By default
            that is so for a run inside another run with memory.
        options: What to store and recall, where, and what to do when either fails.
    """

    @checks_options
    def __init__(
        self,
        memory: VividMemory,
        *,
        user: UserId | Callable[[Any], UserId | None] | None = None,
        placement: Placement = "user",
        subagent: bool | None = None,
        **options: Unpack[BridgeOptions],
    ) -> None:
        self._runs = Runs(memory, options, user=user, subagent=subagent, placement=placement)

    async def run(self, starting_agent: Agent[Any], input: _Input, **options: Any) -> RunResult:
        """Run an agent, with the keywords of `Runner.run`."""
        steps, options = self._begin(input, options)
        with steps.run.calling():
            result = await Runner.run(starting_agent, input, **options)
        await asyncio.to_thread(steps.end, result)
        return result

    def run_sync(self, starting_agent: Agent[Any], input: _Input, **options: Any) -> RunResult:
        """Run an agent, with the keywords of `Runner.run_sync`."""
        steps, options = self._begin(input, options)
        with steps.run.calling():
            result = Runner.run_sync(starting_agent, input, **options)
        steps.end(result)
        return result

    def run_streamed(
        self, starting_agent: Agent[Any], input: _Input, **options: Any
    ) -> RunResultStreaming:
        """Start a streamed run. Its answer is stored as `stream_events()` ends."""
        steps, options = self._begin(input, options)
        with steps.run.calling():
            result = Runner.run_streamed(starting_agent, input, **options)
        stream_events: Any = result.stream_events

        async def stream_and_end() -> AsyncIterator[StreamEvent]:
            async with aclosing(stream_events()) as events:
                async for event in events:
                    yield event
            await asyncio.to_thread(steps.end, result)

        result.stream_events = stream_and_end  # type: ignore[method-assign]
        return result

    @checks_options
    def tools(
        self, *, groups: str | Iterable[str] = (), read_only: bool = False
    ) -> list[FunctionTool]:
        """Return the default memory tools, and those of the named `groups` or of "all"."""
        return list(map(self._adapt, choose_tools(groups, read_only=read_only)))

    def _begin(self, input: _Input, options: dict[str, Any]) -> tuple[Steps, dict[str, Any]]:
        config = options.get("run_config") or {}
        config = RunConfig(**config) if isinstance(config, dict) else config
        context, saved = options.get("context"), {}
        if isinstance(input, RunState):  # it has no public attributes for these
            saved = {key: getattr(input, f"_{key}") for key in _KEPT_BY_OPENAI}
            context = input._context if context is None else context
        if isinstance(context, RunContextWrapper):
            context = context.context
        kept = {key: options.get(key) or saved.get(key) for key in _KEPT_BY_OPENAI}
        session = getattr(options.get("session"), "session_id", None)
        run = self._runs.begin(
            context, session=session or kept["conversation_id"] or config.group_id
        )
        steps = (ServerSteps if any(kept.values()) else Steps)(run, config, options.get("hooks"))
        config = replace(config, call_model_input_filter=steps.prepare)
        return steps, {**options, "run_config": config, "hooks": steps}

    def _adapt(self, tool: Tool) -> FunctionTool:
        async def invoke(context: ToolContext[Any], arguments: str) -> str:
            run = self._runs.current() or self._runs.begin(context.context)
            try:
                return await run.bridge.arun_tool(run.memory, tool, json.loads(arguments or "{}"))
            except json.JSONDecodeError as error:
                return f"Bad arguments: they are not JSON ({error}). Fix them and retry."
            except ToolError as error:
                return str(error)

        schema = tool.arguments.model_json_schema()
        # A strict schema would make the model give every optional argument.
        return FunctionTool(tool.name, tool.description, schema, invoke, strict_json_schema=False)
