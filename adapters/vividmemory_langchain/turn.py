"""One turn of an agent or a graph, and what is carried from each of its steps to the next."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Final, NotRequired, TypedDict

from langchain.agents.middleware.types import AgentState, PrivateStateAttr
from langchain_core.messages import AnyMessage, BaseMessage
from langchain_core.runnables import ensure_config
from langchain_core.runnables.config import get_callback_manager_for_config
from langgraph.runtime import Runtime

from vividmemory import ContextBlock, Hit, VividMemory
from vividmemory.adapting import Bridge, BridgeOptions, Request
from vividmemory_langchain.identity import Identity, UserSource
from vividmemory_langchain.messages import as_history
from vividmemory_langchain.retriever import as_document
from vividmemory_langchain.run import (
    checkpointable,
    is_inside_tool,
    is_time_travel,
    placed,
    run_options,
)

TURN: Final = "vividmemory_turn"


class Turn(TypedDict, total=False):
    """A turn's state. It is checkpointed and visible in streams, so it holds no recalled text."""

    # None in an incognito run that names nobody.
    user: str | None
    workspace: str | None
    options: BridgeOptions
    # The thread's newest message when the turn began.
    opened_by: str | None
    # In a shared thread, the last message that somebody else sent.
    others_until: str | None
    # The user went back to before the thread's first turn.
    restarts: bool
    # Kept because summarising can remove the question before it is answered.
    asked: list[dict[str, Any]]
    request_id: str | None
    answer_id: str | None
    finished: bool


class MemoryState(AgentState[Any]):
    vividmemory_turn: NotRequired[Annotated[Turn, PrivateStateAttr]]


class Turns:
    """Begins turns, and gives each step the bridge and the view of its turn."""

    def __init__(
        self,
        memory: VividMemory,
        user: UserSource | None,
        subagent: bool | None,
        options: BridgeOptions,
    ) -> None:
        self.identity = Identity(memory, user)
        self.bridge = Bridge(**options)
        self.memory = self.bridge.bind(memory)
        self._subagent = subagent

    def begin(
        self, runtime: Runtime[Any], messages: Sequence[BaseMessage], previous: Turn | None
    ) -> Turn:
        anyones = self.bridge.with_options(**run_options(runtime, None))
        user = self.identity.resolve(runtime, is_optional=anyones.bind(self.memory).incognito)
        options = run_options(runtime, user)
        if is_inside_tool() if self._subagent is None else self._subagent:
            options["sync"] = False  # its prompt was written by a model
        others_until = None
        if previous:
            is_own = previous["user"] == user and not previous.get("options", {}).get("incognito")
            others_until = previous.get("others_until") if is_own else previous.get("opened_by")
        return Turn(
            user=user,
            workspace=placed(self._of(user), runtime).workspace,
            options=checkpointable(options),
            opened_by=messages[-1].id if messages else None,
            others_until=others_until,
            restarts=previous is None and is_time_travel(),
            finished=False,
        )

    def resume(self, turn: Turn, runtime: Runtime[Any]) -> Turn:
        """Return a copy of an open turn, having checked that its user has not changed."""
        self.identity.resolve(runtime, started_by=turn["user"], is_optional=turn["user"] is None)
        return turn.copy()

    def step(self, turn: Turn, runtime: Runtime[Any] | None) -> tuple[Bridge, VividMemory]:
        bridge = self.bridge.with_options(**run_options(runtime, turn["user"], turn.get("options")))
        view = placed(self._of(turn["user"]), runtime, started_in=turn.get("workspace"))
        return bridge, bridge.bind(view)

    def request(
        self,
        turn: Turn,
        runtime: Runtime[Any] | None,
        messages: Sequence[AnyMessage],
        **options: Any,
    ) -> tuple[Request, list[AnyMessage]]:
        """Return the bridge's request for `messages`, and the messages to send."""
        bridge, memory = self.step(turn, runtime)
        request = bridge.request(
            memory,
            as_history(messages),
            question=turn.get("asked", ()),
            restarts=turn.get("restarts", False),
            trace=_traced,
            **options,
        )
        sent = list(messages)
        for at, changed in request.changes().items():
            sent[at] = sent[at].model_copy(update={"content": changed["content"]})
        for at in reversed(request.left_out):
            del sent[at]
        return request, sent

    def _of(self, user: str | None) -> VividMemory:
        return self.memory if user is None else self.memory.scoped(user=user)


def _traced(query: str, recall: Callable[[], ContextBlock]) -> ContextBlock:
    """Show a recall to the run's callbacks as a retrieval."""
    callbacks = get_callback_manager_for_config(ensure_config())
    run = callbacks.on_retriever_start(None, query, name="vividmemory")
    try:
        block = recall()
    except Exception as error:
        run.on_retriever_error(error)
        raise
    hits = (Hit(one, block.scores.get(one.id, 0.0), {}, one.content) for one in block.memories)
    run.on_retriever_end(list(map(as_document, hits)))
    return block
