"""What the user is working toward."""

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BaseModel, Field

from vividmemory.tools.arguments import (
    MemoryId,
    Paging,
    Priority,
    id_from,
    text,
)
from vividmemory.tools.definition import tool
from vividmemory.tools.results import (
    Done,
    Line,
    Listing,
    Saved,
    page,
)

if TYPE_CHECKING:
    from vividmemory.engine import VividMemory

GoalId = Annotated[str, id_from("list_goals")]


class AddGoalArguments(BaseModel):
    goal: Annotated[str, text(500, "What the user wants to achieve.")]
    priority: Priority = 3


class SetGoalArguments(BaseModel):
    id: GoalId
    status: Annotated[
        Literal["active", "paused", "removed"],
        Field(description="Remove a goal that is reached or given up. Its memories stay."),
    ]


class LinkGoalArguments(BaseModel):
    id: GoalId
    memory_id: MemoryId


class GoalRow(BaseModel):
    id: str
    text: Line
    priority: int
    paused: bool


@tool("adds")
def add_goal(memory: "VividMemory", arguments: AddGoalArguments) -> Saved:
    """Record a long-term goal of the user's. Adding the same goal again sets its priority."""
    return Saved(id=memory.goals.add(arguments.goal, priority=arguments.priority).id)


@tool("reads")
def list_goals(memory: "VividMemory", arguments: Paging) -> Listing[GoalRow]:
    """List the user's goals, paused ones too, the highest priority first."""
    return page(
        memory.goals.list(include_paused=True),
        arguments,
        lambda goal: GoalRow(
            id=goal.id, text=goal.text, priority=goal.priority, paused=goal.paused
        ),
    )


@tool("destroys", if_not_found="No goal has that id. Call list_goals, and use an id from it.")
def set_goal_status(memory: "VividMemory", arguments: SetGoalArguments) -> Done:
    """Pause, resume or remove a goal."""
    goals = memory.goals
    changes = {"active": goals.resume, "paused": goals.pause, "removed": goals.forget}
    changes[arguments.status](arguments.id)
    return Done()


@tool("adds", if_not_found="One id is unknown. Take id from list_goals, and memory_id from recall.")
def link_goal(memory: "VividMemory", arguments: LinkGoalArguments) -> Done:
    """Say that a memory serves a goal, so that it ranks higher while the goal is active."""
    memory.goals.link(arguments.id, arguments.memory_id)
    return Done()


TOOLS = (add_goal, list_goals, set_goal_status, link_goal)
