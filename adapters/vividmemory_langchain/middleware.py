"""Long-term memory for agents made by `create_agent`."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Unpack, cast, get_args

from langchain.agents.middleware import (
    AgentMiddleware,
    ExtendedModelResponse,
    ModelRequest,
    ModelResponse,
    ToolCallRequest,
)
from langchain_core.messages import AIMessage, BaseMessage, SystemMessage, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.runtime import Runtime
from langgraph.types import Command
from pydantic_core import to_json

from vividmemory import InvalidInputError, VividMemory
from vividmemory.adapting import BridgeOptions, Placement, checks_options
from vividmemory.tools import READ_ONLY_NOTICE, TOOL_NOTICE
from vividmemory_langchain.identity import UserSource
from vividmemory_langchain.messages import (
    as_dicts,
    as_question,
    is_answer,
    is_from_model,
    last_turn,
    own_messages,
    pending_messages,
    trailing_user_messages,
)
from vividmemory_langchain.run import calling_from
from vividmemory_langchain.tools import build_tools
from vividmemory_langchain.turn import TURN, MemoryState, Turn, Turns

_ToolResult = ToolMessage | Command[Any]


class MemoryMiddleware(AgentMiddleware[MemoryState, Any, Any]):
    """Stores each turn, and shows the model what it should remember. List it last.

    Args:
        memory: The engine, or a view of it that is scoped to one user.
        user: A user id, or a function from the run's `Runtime` to one. Without it the user is
            the memory's explicit user, or else the `user_id` of the run's context or config.
        placement: "user" prefixes each block to the user message that called for it, so that
            requests only grow. "system" appends the blocks to the system prompt.
        subagent: Whether its prompts come from another agent, and so are not stored. By default
            that is so when a tool runs it.
        tools: Give the model the default memory tools. A list of groups, or "all", adds more.
        read_only_tools: With `tools`, offer only those that read.
        tool_notice: With `tools`, add a sentence about them to the system prompt.
        options: What to store and recall, where, and what to do when either fails.
    """

    state_schema = MemoryState

    @checks_options
    def __init__(
        self,
        memory: VividMemory,
        *,
        user: UserSource | None = None,
        placement: Placement = "user",
        subagent: bool | None = None,
        tools: bool | str | Sequence[str] = False,
        read_only_tools: bool = False,
        tool_notice: bool = True,
        **options: Unpack[BridgeOptions],
    ) -> None:
        if placement not in get_args(Placement):
            raise InvalidInputError(f'placement must be "user" or "system", not {placement!r}.')
        self._turns = turns = Turns(memory, user, subagent, options)
        self._placement = placement
        self._announce_tools = tools and tool_notice
        self._notice = READ_ONLY_NOTICE if read_only_tools else TOOL_NOTICE
        groups = () if isinstance(tools, bool) else tools
        self.tools = (
            build_tools(turns.memory, turns.identity, turns.bridge, groups, read_only_tools)
            if tools
            else []
        )

    def before_agent(self, state: MemoryState, runtime: Runtime[Any]) -> dict[str, Any]:
        """Begin a turn for this run's user."""
        # No text is stored here: other middleware has yet to redact or block it.
        return {TURN: self._turns.begin(runtime, state["messages"], state.get(TURN))}

    async def abefore_agent(self, state: MemoryState, runtime: Runtime[Any]) -> dict[str, Any]:
        """Like `before_agent`, off the event loop."""
        return await asyncio.to_thread(self.before_agent, state, runtime)

    def wrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], ModelResponse[Any]],
    ) -> ExtendedModelResponse[Any]:
        """Store what is new, and call the model with what it should remember."""
        request, turn = self._prepare(request)
        return _with_turn(handler(request), turn)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ExtendedModelResponse[Any]:
        """Like `wrap_model_call`, with the memory's work off the event loop."""
        request, turn = await asyncio.to_thread(self._prepare, request)
        return _with_turn(await handler(request), turn)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _ToolResult]
    ) -> _ToolResult:
        """Store what the model said beside its call, and run the tool in this session."""
        self._store_announcement(request)
        with self._lending_session(request):
            return handler(request)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_ToolResult]]
    ) -> _ToolResult:
        """Like `wrap_tool_call`, with the memory's work off the event loop."""
        await asyncio.to_thread(self._store_announcement, request)
        with self._lending_session(request):
            return await handler(request)

    def after_agent(self, state: MemoryState, runtime: Runtime[Any]) -> dict[str, Any] | None:
        """Store the answer, and strengthen what the turn recalled."""
        turn, messages = state.get(TURN), state["messages"]
        if turn is None or turn["finished"]:
            return None
        bridge, memory = self._turns.step(turn, runtime)
        last = next((m for m in reversed(messages) if isinstance(m, AIMessage)), None)
        answer = last if last and last.id == turn.get("answer_id") else None
        end = len(messages)
        while not answer and end and is_answer(messages[end - 1]):  # made up, or overruled
            end -= 1
        if "request_id" in turn:
            bridge.finish(memory, last_turn(messages[:end]), turn["request_id"])
        if answer and not is_answer(answer):
            # A structured answer that came as a tool call is kept as JSON, like a provider's own.
            content = to_json(state.get("structured_response"), fallback=str).decode()
            structured = AIMessage(content, id=f"{answer.id}-answer", name=answer.name)
            bridge.store(memory, as_dicts([structured]), history=last_turn(messages))
        return {TURN: {**turn, "asked": [], "answer_id": None, "finished": True}}

    async def aafter_agent(
        self, state: MemoryState, runtime: Runtime[Any]
    ) -> dict[str, Any] | None:
        """Like `after_agent`, off the event loop."""
        return await asyncio.to_thread(self.after_agent, state, runtime)

    def _prepare(self, request: ModelRequest[Any]) -> tuple[ModelRequest[Any], Turn]:
        """Store what is new, and add to the request what it brings to mind."""
        turn = self._current_turn(request)
        if self._announce_tools:
            request = _append_to_system(request, self._notice)
        if said := _new_user_messages(request, turn):
            turn["asked"] = as_question(said)
        elif not turn.get("asked"):  # another agent has handed the question over
            pending = pending_messages(request.messages)
            turn["asked"] = as_question(own_messages(pending, turn["others_until"]))
        prompt = request.system_message
        built, messages = self._turns.request(
            turn,
            request.runtime,
            request.messages,
            placement=self._placement,
            frame=(prompt and prompt.text, list(map(_outline_of, request.tools))),
        )
        turn["request_id"] = built.id
        request = request.override(messages=messages)
        return _append_to_system(request, built.system) if built.system else request, turn

    def _current_turn(self, request: ModelRequest[Any]) -> Turn:
        state = cast(MemoryState, request.state)
        turn = state.get(TURN)
        # `before_agent` is skipped by `update_state`, and by middleware that jumps over it.
        if turn is None or (turn["finished"] and trailing_user_messages(state["messages"])):
            return self._turns.begin(request.runtime, state["messages"], turn)
        return {**self._turns.resume(turn, request.runtime), "finished": False}

    def _store_announcement(self, request: ToolCallRequest) -> None:
        """Store what the model said beside its call: the user saw it, even if the tool raises."""
        turn, messages = request.state.get(TURN), request.state.get("messages")
        if turn and messages and isinstance(messages[-1], AIMessage) and messages[-1].text:
            bridge, memory = self._turns.step(turn, None)
            bridge.store(memory, as_dicts(messages[-1:]), history=last_turn(messages[:-1]))

    def _lending_session(self, request: ToolCallRequest) -> AbstractContextManager[None]:
        if (turn := request.state.get(TURN)) is None:
            return nullcontext()
        memory = self._turns.step(turn, None)[1]
        return calling_from(memory, turn.get("options", {}), request.runtime.context)


def _outline_of(tool: BaseTool | dict[str, Any]) -> object:
    """Return what shows a change in a tool. Its JSON schema is too slow to build at each step."""
    if not isinstance(tool, BaseTool):
        return tool
    fields = getattr(tool.args_schema, "model_fields", None)
    if fields is None:
        return tool.name, tool.description, tool.args_schema
    arguments = [(name, str(one.annotation), one.description) for name, one in fields.items()]
    return tool.name, tool.description, arguments


def _append_to_system(request: ModelRequest[Any], text: str) -> ModelRequest[Any]:
    """Add to the system message. Its content blocks stay, and keep their `cache_control`."""
    prompt = request.system_message
    if prompt is None or not prompt.content:
        return request.override(system_message=SystemMessage(text))
    content = (
        f"{prompt.content}\n\n{text}"
        if isinstance(prompt.content, str)
        else [*prompt.content, {"type": "text", "text": f"\n\n{text}"}]
    )
    return request.override(system_message=prompt.model_copy(update={"content": content}))


def _new_user_messages(request: ModelRequest[Any], turn: Turn) -> list[BaseMessage]:
    """Return this user's trailing messages as the model will see them, after any redaction."""
    received = [m.id for m in trailing_user_messages(request.state["messages"])]
    if not received:
        return []
    shown = trailing_user_messages(request.messages)
    # Other middleware may add messages of its own, or put new ones in place of the user's.
    said = [m for m in shown if m.id in received] or [
        m.model_copy(update={"id": received[-1]}) for m in shown
    ]
    return own_messages(said, turn["others_until"])


def _with_turn(response: ModelResponse[Any], turn: Turn) -> ExtendedModelResponse[Any]:
    is_structured = response.structured_response is not None
    answers = (m for m in response.result if is_from_model(m) and (is_structured or is_answer(m)))
    turn["answer_id"] = next((answer.id for answer in answers), None)
    return ExtendedModelResponse(response, Command(update={TURN: turn}))
