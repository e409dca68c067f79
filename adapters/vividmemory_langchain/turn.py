"""What the middleware carries from one step of a turn to the next."""

from typing import Annotated, Any, Final, NotRequired, TypedDict

from langchain.agents.middleware.types import AgentState, PrivateStateAttr

from vividmemory import VividMemory

TURN: Final = "vividmemory_turn"


class Question(TypedDict):
    id: str | None
    text: str
    speaker: str | None


class Turn(TypedDict):
    """Checkpointed and visible in streams, so it must never hold recalled text."""

    user: str
    workspace: str | None
    # The thread's newest message when the turn began.
    opened_by: str | None
    # In a shared thread, the last message that somebody else sent.
    others_until: str | None
    # Kept because summarising can remove the question before it is answered.
    question: Question | None
    recalled_ids: list[str]
    answer_id: str | None
    finished: bool


class MemoryState(AgentState[Any]):
    vividmemory_turn: NotRequired[Annotated[Turn, PrivateStateAttr]]


def new_turn(memory: VividMemory, state: MemoryState) -> Turn:
    user = memory.user
    others_until = None
    if previous := state.get(TURN):
        others_until = previous["others_until" if previous["user"] == user else "opened_by"]
    return Turn(
        user=user,
        workspace=memory.workspace,
        opened_by=state["messages"][-1].id if state["messages"] else None,
        others_until=others_until,
        question=None,
        recalled_ids=[],
        answer_id=None,
        finished=False,
    )
