"""Long-term memory for agents made by `create_agent`."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Literal, Unpack, cast, get_args

from langchain.agents.middleware import (
    AgentMiddleware,
    ExtendedModelResponse,
    ModelRequest,
    ModelResponse,
    ToolCallRequest,
)
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langgraph.runtime import Runtime
from langgraph.types import Command
from pydantic_core import to_json

from vividmemory import InvalidInputError, VividMemory
from vividmemory.adapting import Bridge, BridgeOptions
from vividmemory.tools import READ_ONLY_NOTICE, TOOL_NOTICE
from vividmemory_langchain.identity import Identity, UserSource
from vividmemory_langchain.messages import (
    dialogue,
    has_just_forgotten,
    history_for,
    is_answer,
    is_from_model,
    own_messages,
    pending_messages,
    query_of,
    trailing_user_messages,
)
from vividmemory_langchain.place import calling_from, placed
from vividmemory_langchain.prompt import append_to_system, prefix_to_question
from vividmemory_langchain.tools import build_tools
from vividmemory_langchain.turn import TURN, MemoryState, Question, Turn, new_turn

Placement = Literal["user", "system"]
_ToolResult = ToolMessage | Command[Any]


class MemoryMiddleware(AgentMiddleware[MemoryState, Any, Any]):
    """Stores each turn, and shows the model what it should remember. List it last.

    Args:
        memory: The engine, or a view of it that is scoped to one user.
        user: A user id, or a function from the run's `Runtime` to one. Without it the user is
            the memory's explicit user, or else the `user_id` of the run's context or config.
        placement: "user" prefixes the block to the pending user message, which leaves the
            system prompt and older history intact for prompt caches. "system" appends it to
            the system prompt.
        tools: Give the model the default memory tools. A list of groups, or "all", adds more.
        read_only_tools: With `tools`, offer only those that read.
        tool_notice: With `tools`, add a sentence about them to the system prompt.
        options: What to store and recall, where, and what to do when either fails.
    """

    state_schema = MemoryState

    def __init__(
        self,
        memory: VividMemory,
        *,
        user: UserSource | None = None,
        placement: Placement = "user",
        tools: bool | str | Sequence[str] = False,
        read_only_tools: bool = False,
        tool_notice: bool = True,
        **options: Unpack[BridgeOptions],
    ) -> None:
        if placement not in get_args(Placement):
            raise InvalidInputError(f'placement must be "user" or "system", not {placement!r}.')
        self._identity = Identity(memory, user)
        self._bridge = Bridge(**options)
        self._memory = self._bridge.bind(memory)
        self._placement = placement
        self._announce_tools = tools and tool_notice
        self._notice = READ_ONLY_NOTICE if read_only_tools else TOOL_NOTICE
        groups = () if isinstance(tools, bool) else tools
        self.tools = (
            build_tools(self._memory, self._identity, self._bridge, groups, read_only_tools)
            if tools
            else []
        )

    def before_agent(self, state: MemoryState, runtime: Runtime[Any]) -> dict[str, Any]:
        # No text is stored here: other middleware has yet to redact or block it.
        return {TURN: self._new_turn(runtime, state)}

    async def abefore_agent(self, state: MemoryState, runtime: Runtime[Any]) -> dict[str, Any]:
        return await asyncio.to_thread(self.before_agent, state, runtime)

    def wrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], ModelResponse[Any]],
    ) -> ExtendedModelResponse[Any]:
        request, turn = self._prepare(request)
        return _with_turn(handler(request), turn)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ExtendedModelResponse[Any]:
        request, turn = await asyncio.to_thread(self._prepare, request)
        return _with_turn(await handler(request), turn)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _ToolResult]
    ) -> _ToolResult:
        with self._lending_session(request):
            return handler(request)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_ToolResult]]
    ) -> _ToolResult:
        with self._lending_session(request):
            return await handler(request)

    def after_agent(self, state: MemoryState, runtime: Runtime[Any]) -> dict[str, Any] | None:
        turn = state.get(TURN)
        if turn is None:
            return None
        memory = self._view(turn, runtime)
        answer = _final_answer(state, turn)
        # "I have forgotten that you ..." would store the fact again.
        if answer and not has_just_forgotten(state["messages"]):
            self._bridge.store(memory, dialogue([answer]))
        # Left until now so that every step of a tool loop ranks alike and gets the same block.
        if not turn["finished"]:
            self._bridge.reinforce(memory, turn["recalled_ids"])
        return {TURN: {**turn, "answer_id": None, "finished": True}}

    async def aafter_agent(
        self, state: MemoryState, runtime: Runtime[Any]
    ) -> dict[str, Any] | None:
        return await asyncio.to_thread(self.after_agent, state, runtime)

    def _prepare(self, request: ModelRequest[Any]) -> tuple[ModelRequest[Any], Turn]:
        """Store what the user said, and add to the request what it brings to mind."""
        turn = self._current_turn(request)
        memory = self._view(turn, request.runtime)
        if said := _new_user_messages(request, turn):
            self._bridge.store(memory, dialogue(said))
        if self._announce_tools:
            request = append_to_system(request, self._notice)

        asked = own_messages(pending_messages(request.messages), turn["others_until"])
        if asked:
            turn["question"] = Question(
                id=asked[-1].id, text=query_of(asked), speaker=asked[-1].name
            )
        question = turn["question"]
        if question is None:
            return request, turn
        history = history_for(asked, request.messages)
        block = self._bridge.prefetch(
            memory, question["text"], history=history, person=question.get("speaker")
        )
        turn["recalled_ids"] = [recalled.id for recalled in block.memories]
        if not block.text:
            return request, turn
        if self._placement == "system":
            return append_to_system(request, block.text), turn
        return prefix_to_question(request, block.text, question["id"]), turn

    def _current_turn(self, request: ModelRequest[Any]) -> Turn:
        state = cast(MemoryState, request.state)
        turn = state.get(TURN)
        # `before_agent` is skipped by `update_state`, and by middleware that jumps over it.
        if turn is None or (turn["finished"] and trailing_user_messages(state["messages"])):
            return self._new_turn(request.runtime, state)
        self._identity.resolve(request.runtime, started_by=turn["user"])
        return turn.copy()

    def _new_turn(self, runtime: Runtime[Any], state: MemoryState) -> Turn:
        memory = self._memory.scoped(user=self._identity.resolve(runtime))
        return new_turn(placed(memory, runtime), state)

    def _view(self, turn: Turn, runtime: Runtime[Any] | None) -> VividMemory:
        memory = self._memory.scoped(user=turn["user"])
        return placed(memory, runtime, started_in=turn.get("workspace"))

    def _lending_session(self, request: ToolCallRequest) -> AbstractContextManager[None]:
        turn = request.state.get(TURN)
        return calling_from(self._view(turn, None)) if turn else nullcontext()


def _new_user_messages(request: ModelRequest[Any], turn: Turn) -> list[BaseMessage]:
    """This user's trailing messages as the model will see them, that is, after any redaction."""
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


def _final_answer(state: MemoryState, turn: Turn) -> AIMessage | None:
    """The model's answer as the caller will get it, if the run ended with one."""
    last = next((m for m in reversed(state["messages"]) if isinstance(m, AIMessage)), None)
    if last is None or last.id != turn["answer_id"]:
        return None
    if is_answer(last):
        return last
    # A structured answer that came as a tool call is kept as JSON, as a provider's own would be.
    content = to_json(state.get("structured_response"), fallback=str).decode()
    return AIMessage(content, id=last.id, name=last.name)
