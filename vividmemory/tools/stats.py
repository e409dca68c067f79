"""How much is stored."""

from datetime import date
from typing import TYPE_CHECKING

from pydantic import BaseModel

from vividmemory.tools.arguments import NoArguments
from vividmemory.tools.definition import tool
from vividmemory.tools.results import local

if TYPE_CHECKING:
    from vividmemory.engine import VividMemory


class Counts(BaseModel):
    memories: int
    notes: int
    turns: int
    sessions: int
    oldest: date | None
    newest: date | None


@tool("reads")
def stats(memory: "VividMemory", arguments: NoArguments) -> Counts:
    """Count this user's memories and sessions, and give the days of the oldest and the newest."""
    counts = memory.stats()
    return Counts(
        memories=counts.memories,
        notes=counts.notes,
        turns=counts.turns,
        sessions=counts.sessions,
        oldest=counts.oldest and local(memory, counts.oldest).date(),
        newest=counts.newest and local(memory, counts.newest).date(),
    )


TOOLS = (stats,)
