"""Long-term memory for hand-built graphs."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Annotated, Any, NotRequired, TypedDict, Unpack

from langchain_core.messages import AnyMessage, BaseMessage, SystemMessage
from langgraph.channels import UntrackedValue
from langgraph.graph import MessagesState
from langgraph.runtime import Runtime

from vividmemory import VividMemory
from vividmemory.adapting import Bridge, BridgeOptions
from vividmemory_langchain.identity import Identity, UserSource
from vividmemory_langchain.messages import (
    dialogue,
    has_just_forgotten,
    history_for,
    is_answer,
    own_messages,
    pending_messages,
    query_of,
    role_of,
)
from vividmemory_langchain.place import placed
from vividmemory_langchain.prompt import with_prefix


class _Turn(TypedDict):
    """Checkpointed, so it must never hold recalled text."""

    user: str
    workspace: str | None
    question_id: str | None
    # In a shared thread, the last message that somebody else sent.
    others_until: str | None
    recalled_ids: list[str]
    finished: bool


class RecallState(MessagesState):
    """A graph's state, or its base. No checkpoint holds `recalled`."""

    recalled: NotRequired[Annotated[str, UntrackedValue]]
    vividmemory_node_turn: NotRequired[_Turn]


class MemoryNodes:
    """Put `recall` before the model and `sync` after its answer.

    Both serve async runs too, where LangGraph calls them off the event loop. The arguments are
    those of `MemoryMiddleware`.
    """

    def __init__(
        self,
        memory: VividMemory,
        *,
        user: UserSource | None = None,
        **options: Unpack[BridgeOptions],
    ) -> None:
        self._identity = Identity(memory, user)
        self._bridge = Bridge(**options)
        self._memory = self._bridge.bind(memory)

    def recall(self, state: RecallState, runtime: Runtime[Any]) -> dict[str, Any]:
        """Store what the user has just said, and put what it brings to mind in `recalled`."""
        messages = state["messages"]
        turn, asked = self._turn(state, messages, runtime)
        if not asked:
            return {"recalled": "", "vividmemory_node_turn": turn}
        memory = self._view(turn, runtime)
        self._bridge.store(memory, dialogue(asked))
        query, history = query_of(asked), history_for(asked, messages)
        block = self._bridge.prefetch(memory, query, history=history, person=asked[-1].name)
        turn["recalled_ids"] = [recalled.id for recalled in block.memories]
        return {"recalled": block.text, "vividmemory_node_turn": turn}

    def sync(self, state: RecallState, runtime: Runtime[Any]) -> dict[str, Any]:
        """Store the turn and, once it has its answer, strengthen what was recalled for it."""
        messages = state["messages"]
        answers = list(takewhile(is_answer, reversed(messages)))  # the last one is final
        turn, asked = self._turn(state, messages[: len(messages) - len(answers)], runtime)
        memory = self._view(turn, runtime)
        # "I have forgotten that you ..." would store the fact again.
        answer = [] if has_just_forgotten(messages) else answers[:1]
        self._bridge.store(memory, dialogue([*asked, *answer]))
        if not answers:
            return {"vividmemory_node_turn": turn}
        self._bridge.reinforce(memory, turn["recalled_ids"])
        ended = {**turn, "recalled_ids": [], "finished": True}
        return {"recalled": "", "vividmemory_node_turn": ended}

    @staticmethod
    def messages(state: Mapping[str, Any]) -> list[AnyMessage]:
        """What to send the model: the block is prefixed to a copy of the last user message."""
        messages, block = list(state["messages"]), state.get("recalled")
        if not block:
            return messages
        asked = next((m for m in reversed(messages) if role_of(m) == "user"), None)
        if asked is None:
            return [SystemMessage(block), *messages]
        return with_prefix(messages, asked, block)

    def _turn(
        self, state: RecallState, messages: Sequence[BaseMessage], runtime: Runtime[Any]
    ) -> tuple[_Turn, list[BaseMessage]]:
        """The turn that is under way, or a new one, and what its user has asked in it."""
        pending, last = pending_messages(messages), state.get("vividmemory_node_turn")
        question_id = pending[-1].id if pending else None
        if last and (question_id == last["question_id"] if pending else not last["finished"]):
            self._identity.resolve(runtime, started_by=last["user"])
            turn = last.copy()
        else:
            user, others_until = self._identity.resolve(runtime), None
            if last:
                others_until = last["others_until" if last["user"] == user else "question_id"]
            turn = _Turn(
                user=user,
                workspace=placed(self._memory.scoped(user=user), runtime).workspace,
                question_id=question_id or others_until,
                others_until=others_until,
                recalled_ids=[],
                finished=False,
            )
        return turn, own_messages(pending, turn["others_until"])

    def _view(self, turn: _Turn, runtime: Runtime[Any]) -> VividMemory:
        memory = self._memory.scoped(user=turn["user"])
        return placed(memory, runtime, started_in=turn["workspace"])
