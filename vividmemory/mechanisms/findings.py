"""What Huginn and Völva read, and what they write."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from typing import NamedTuple, Protocol, TypeVar

from vividmemory.records import InsightKind, Memory

_T = TypeVar("_T")


class Pace(Protocol):
    """Wraps a long loop, so that it gives way to a turn."""

    def __call__(self, items: Iterable[_T], /) -> Iterator[_T]: ...


@dataclass(frozen=True)
class Life:
    memories: Sequence[Memory]
    """What people said or noted in one scope, oldest first."""
    now: datetime
    zone: tzinfo | None = None
    paced: Pace = iter

    def day_of(self, memory: Memory) -> date:
        return (memory.at.astimezone(self.zone) if self.zone else memory.at).date()


class Finding(NamedTuple):
    kind: InsightKind
    key: str
    """A finding of one kind and key is made once."""
    text: str
    sources: tuple[str, ...]
    """Every memory whose words are in the text is among them."""
