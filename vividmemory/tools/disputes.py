"""Doubting memories, and ending facts."""

from typing import TYPE_CHECKING, Annotated

from pydantic import BaseModel

from vividmemory.tools.arguments import OneMemory, id_from, text
from vividmemory.tools.definition import tool
from vividmemory.tools.results import Done

if TYPE_CHECKING:
    from vividmemory.engine import VividMemory

Reason = Annotated[str, text(300, "Why, in a few words.")]


class DisputeArguments(OneMemory):
    reason: Reason


class CloseFactArguments(BaseModel):
    id: Annotated[str, id_from("the facts of about_entity")]
    reason: Reason


@tool("adds", idempotent=False)
def dispute(memory: "VividMemory", arguments: DisputeArguments) -> Done:
    """Mark a memory as doubtful, when you do not know the truth. It stays, but ranks lower and is
    shown as disputed. If you know the truth, call update instead."""
    memory.curate.dispute(arguments.id, arguments.reason)
    return Done()


@tool("adds")
def restore(memory: "VividMemory", arguments: DisputeArguments) -> Done:
    """Lift every dispute of a memory that turned out to be right."""
    memory.curate.undispute(arguments.id, arguments.reason)
    return Done()


@tool(
    "destroys",
    idempotent=False,
    if_not_found="No lasting fact has that id. Call about_entity, and use an id from its facts. "
    "To remove a jotted one, call forget.",
)
def close_fact(memory: "VividMemory", arguments: CloseFactArguments) -> Done:
    """Say that a fact no longer holds, when nothing replaces it. It stays in the history."""
    memory.facts.close(arguments.id, arguments.reason)
    return Done()


TOOLS = (dispute, restore, close_fact)
