"""The arguments that several tools share. Every one is bounded."""

from typing import Annotated, Any

from pydantic import BaseModel, Field


def text(longest: int, description: str) -> Any:
    return Field(max_length=longest, description=description)


def id_from(tool: str) -> Any:
    return text(100, f"An id from {tool}.")


MemoryId = Annotated[str, text(100, "A memory's id, as recall gives it.")]
Query = Annotated[str, text(1000, "A question or a few keywords.")]
Importance = Annotated[
    int | None, Field(ge=1, le=10, description="1 is trivia, 10 must never be missed.")
]
Priority = Annotated[int, Field(ge=1, le=5, description="5 is the most urgent.")]
Limit = Annotated[int, Field(ge=1, le=20, description="How many at most.")]
Budget = Annotated[int, Field(ge=100, le=4000, description="How many tokens at most.")]


class NoArguments(BaseModel):
    pass


class OneMemory(BaseModel):
    id: MemoryId


class Paging(BaseModel):
    limit: Limit = 10
    offset: Annotated[int, Field(ge=0, le=1_000_000, description="How many to skip.")] = 0
