"""The results that several tools share. Stored text is masked and cut short here."""

from collections.abc import Callable, Sequence
from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated, Generic, TypeVar

from pydantic import AfterValidator, BaseModel, Field

from vividmemory.records import Memory
from vividmemory.text.escaping import as_data, safe_excerpt, verbatim
from vividmemory.text.passages import split_passages
from vividmemory.tools.arguments import Paging

if TYPE_CHECKING:
    from vividmemory.engine import VividMemory

_T = TypeVar("_T")
_Row = TypeVar("_Row", bound=BaseModel)


def _line(text: str) -> str:
    """Cut a text at a passage's end, because `forget` finds quotes in transcripts by passage."""
    first, *rest = split_passages(text.strip())
    return f"{as_data(first)} …" if rest else as_data(first)


Line = Annotated[str, AfterValidator(_line)]
"""Stored text: one passage of it, as data."""


class Saved(BaseModel):
    id: str


class Done(BaseModel):
    done: bool = True


class Entry(BaseModel):
    id: str
    date: date | None
    source: Line
    text: str
    is_excerpt: bool
    is_disputed: bool


class Listing(BaseModel, Generic[_Row]):
    items: list[_Row]
    total: Annotated[int, Field(description="On all pages. Pass offset for the rest.")]


def local(memory: "VividMemory", moment: datetime) -> datetime:
    return memory._access.local(moment)


def source_of(found: Memory) -> str:
    return found.speaker or found.role or found.kind


def entry(memory: "VividMemory", found: Memory, excerpt: str | None = None) -> Entry:
    """Return a memory as one line of a listing, which `get` expands."""
    text = split_passages(excerpt or found.content)[0]
    return Entry(
        id=found.id,
        date=None if found.document else local(memory, found.at).date(),
        source=source_of(found),
        text=verbatim(safe_excerpt(found, text)),
        is_excerpt=text != found.content,
        is_disputed=found.disputes > 0,
    )


def page(found: Sequence[_T], paging: Paging, row: Callable[[_T], _Row]) -> Listing[_Row]:
    shown = found[paging.offset : paging.offset + paging.limit]
    return Listing(items=[row(item) for item in shown], total=len(found))
