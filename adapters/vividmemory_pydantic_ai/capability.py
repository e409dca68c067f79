"""Long-term memory as a capability of an agent."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self, Unpack

from pydantic_ai import AgentRunResult, DeferredToolRequests, RunContext
from pydantic_ai import Tool as AgentTool
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import InstructionPart, ModelMessage, ModelResponse
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.tools import ToolAnnotations
from pydantic_ai.toolsets import FunctionToolset

from vividmemory import VividMemory
from vividmemory.adapting import (
    BridgeOptions,
    Placement,
    Run,
    Runs,
    Translated,
    UserId,
    checks_options,
)
from vividmemory.tools import READ_ONLY_NOTICE, TOOL_NOTICE, Tool, ToolError, choose_tools
from vividmemory_pydantic_ai.messages import as_history, mark_prompts, with_changes


class MemoryCapability(AbstractCapability[Any]):
    """Stores each turn, and shows the model what it should remember.

    Args:
        memory: The engine, or a view of it that is scoped to one user.
        user: A user id, or a function from the `RunContext` to one. Without it the user is the
            memory's explicit user, the run's `user_id`, or the `user_id` of its `deps`.
        placement: "user" prefixes each block to the user message that called for it, so that
            requests only grow. "system" appends the blocks to the instructions.
        subagent: Whether its prompts come from another agent, and so are not stored. By default
            that is so when a tool or an output function of an agent with memory runs it.
        tools: Give the model the default memory tools. A list of groups, or "all", adds more.
        read_only_tools: With `tools`, offer only those that read.
        tool_notice: With `tools`, add a sentence about them to the instructions.
        options: What to store and recall, where, and what to do when either fails.
    """

    # Only the copy that serves a run has these.
    _run: Run
    _sent: list[ModelMessage]

    @checks_options
    def __init__(
        self,
        memory: VividMemory,
        *,
        user: UserId | Callable[[RunContext[Any]], UserId | None] | None = None,
        placement: Placement = "user",
        subagent: bool | None = None,
        tools: bool | str | Sequence[str] = False,
        read_only_tools: bool = False,
        tool_notice: bool = True,
        **options: Unpack[BridgeOptions],
    ) -> None:
        remedy = "user_id=... or deps that have a user_id"
        self._runs = Runs(
            memory, options, user=user, subagent=subagent, placement=placement, remedy=remedy
        )
        groups = () if isinstance(tools, bool) else tools
        chosen = choose_tools(groups, read_only=read_only_tools) if tools else ()
        self._tools = [(tool, tool.arguments.model_json_schema()) for tool in chosen]
        notice = READ_ONLY_NOTICE if read_only_tools else TOOL_NOTICE
        self._notice = notice if tools and tool_notice else None

    @classmethod
    def get_serialization_name(cls) -> None:
        """An agent spec cannot hold an open store."""

    def get_instructions(self) -> str | None:
        """Return the sentence about the memory tools, if there is one."""
        return self._notice

    def get_toolset(self) -> FunctionToolset[Any] | None:
        """Return the memory tools, if any were chosen."""
        tools = [self._adapt(tool, schema) for tool, schema in self._tools]
        return FunctionToolset(tools) if tools else None

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        """Return a copy that is bound to this run's user and session."""
        own = copy(self)
        own._run = self._runs.begin(
            ctx.deps, user_id=ctx.user_id, session=ctx.conversation_id, run=ctx
        )
        own._sent = []
        return own

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """Store what is new, and add what the model should remember."""
        # This hook follows all history processors, and what it changes stays out of the history.
        parameters = request_context.model_request_parameters
        instructions = parameters.instruction_parts or []
        self._sent[:] = request_context.messages
        tools = [*parameters.function_tools, *parameters.output_tools]
        request = await self._run.arequest(
            as_history(self._sent, ctx.prompt),
            frame=(
                [part.content for part in instructions],
                [(one.name, one.description, one.parameters_json_schema) for one in tools],
            ),
            repeat=request_context.attempt > 1,
        )
        if request.system:
            blocks = InstructionPart(request.system, dynamic=True)
            parameters = replace(parameters, instruction_parts=[*instructions, blocks])
        messages = with_changes(self._sent, request)
        return replace(request_context, messages=messages, model_request_parameters=parameters)

    async def after_model_request(
        self, ctx: RunContext[Any], *, response: ModelResponse, **_: Any
    ) -> ModelResponse:
        """Note which prompts were the user's, for later runs."""
        mark_prompts(response, self._sent, ctx.prompt)
        return response

    async def wrap_tool_execute(
        self, ctx: RunContext[Any], *, args: Any, handler: Any, **_: Any
    ) -> Any:
        """Store the words beside the call, and make a run inside the tool a sub-agent's."""
        last = ctx.messages[-1] if ctx.messages else None
        # The user saw the words beside the call, even if the tool raises.
        if isinstance(last, ModelResponse) and last.text:
            await self._run.astore(self._with_reply(ctx, ctx.messages))
        with self._run.calling():
            return await handler(args)

    async def wrap_output_process(
        self, ctx: RunContext[Any], *, output: Any, handler: Any, **_: Any
    ) -> Any:
        """Make a run inside an output function a sub-agent's."""
        with self._run.calling():
            return await handler(output)

    async def after_run(
        self, ctx: RunContext[Any], *, result: AgentRunResult[Any]
    ) -> AgentRunResult[Any]:
        """Store the answer and, unless the run only pauses, strengthen what it recalled."""
        if self._sent:
            is_paused = isinstance(result.output, DeferredToolRequests)
            end = self._run.astore if is_paused else self._run.afinish
            await end(self._with_reply(ctx, result.all_messages()))
        return result

    def _with_reply(self, ctx: RunContext[Any], messages: Sequence[ModelMessage]) -> Translated:
        """Return the history as the model last got it, with its reply and what followed that."""
        positions = range(len(messages) - 1, -1, -1)
        reply = next((at for at in positions if messages[at].kind == "response"), len(messages))
        return as_history([*self._sent, *messages[reply:]], ctx.prompt)

    def _adapt(self, tool: Tool, schema: dict[str, Any]) -> AgentTool[Any]:
        async def call(**arguments: Any) -> str:
            try:
                return await self._run.bridge.arun_tool(self._run.memory, tool, arguments)
            except ToolError as error:
                raise ToolFailed(str(error)) from error  # a retry would use up the run's budget

        hints = ToolAnnotations(
            read_only=tool.read_only,
            destructive=tool.destructive,
            idempotent=tool.idempotent,
            open_world=tool.open_world,
        )
        return AgentTool.from_schema(call, tool.name, tool.description, schema, annotations=hints)
