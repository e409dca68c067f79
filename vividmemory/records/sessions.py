"""What starting and ending a session return."""

from dataclasses import dataclass

from vividmemory.records.memory import Memory
from vividmemory.records.organisation import Pin
from vividmemory.records.results import ContextBlock
from vividmemory.records.work import Lesson


@dataclass(frozen=True, slots=True)
class SessionStart:
    number: int
    session: str
    pins: tuple[Pin, ...]
    pack: ContextBlock


@dataclass(frozen=True, slots=True)
class Refusal:
    text: str
    why: str


@dataclass(frozen=True, slots=True)
class SessionEnd:
    facts: tuple[Memory, ...] = ()
    lessons: tuple[Lesson, ...] = ()
    refused: tuple[Refusal, ...] = ()
