"""Conversations with labelled questions, and how they are put into a store."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

from rich.console import Console
from rich.progress import track

from vividmemory import Memory, VividMemory

EVERYDAY = Path(__file__).parent / "everyday"
SHARED = Path(__file__).resolve().parents[2] / "shared" / "data" / "conversations"

_T = TypeVar("_T")


@dataclass(frozen=True)
class Question:
    question: str
    kind: str
    evidence: list[str]
    history: list[dict[str, str]] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)

    def recall_of(self, memories: Iterable[Memory]) -> float:
        """The share of its evidence that is among `memories`."""
        return len(set(self.evidence) & set(map(turn_id, memories))) / len(set(self.evidence))


@dataclass(frozen=True)
class Conversation:
    id: str
    turns: list[dict[str, Any]]
    questions: list[Question]
    now: datetime

    @property
    def data_set(self) -> str:
        return self.id.partition("-")[0]

    def open(self, folder: Path, **options: Any) -> VividMemory:
        """A store of its own under `folder`, filled unless an earlier run did that."""
        memory = VividMemory(folder / self.id, clock=lambda: self.now, **options)
        if not memory.stats().memories:
            for is_note, turns in groupby(self.turns, lambda turn: turn.get("role") == "note"):
                if is_note:
                    for turn in turns:
                        memory.remember(turn["text"], at=turn["at"], metadata={"turn": turn["id"]})
                else:
                    memory.observe(map(_message, turns))
        return memory


def progress(items: Sequence[_T], description: str) -> Iterable[_T]:
    return track(items, description, console=Console(stderr=True), transient=True)


def turn_id(memory: Memory) -> str:
    return str(memory.metadata.get("turn"))


def load(folder: Path) -> list[Conversation]:
    conversations = []
    for path in sorted(folder.glob("*-[0-9]*.json")):
        data = json.loads(path.read_text(encoding="utf-8"))
        last = datetime.fromisoformat(data["turns"][-1]["at"])
        now = datetime.fromisoformat(data["now"]) if "now" in data else last + timedelta(days=1)
        questions = [
            Question(**{key: value for key, value in question.items() if key != "answer"})
            for question in data["questions"]
        ]
        conversations.append(Conversation(data["id"], data["turns"], questions, now))
    if not conversations:
        raise SystemExit(f"{folder} holds no conversation files. See docs/benchmarks.md.")
    return conversations


def off_topic_prompts() -> list[str]:
    return list(json.loads((EVERYDAY / "off_topic.json").read_text(encoding="utf-8"))["prompts"])


def _message(turn: dict[str, Any]) -> dict[str, Any]:
    return {
        "role": turn.get("role", "user"),
        "name": turn.get("speaker"),
        "content": turn["text"],
        "at": turn["at"],
        "session": turn["session"],
        "metadata": {"turn": turn["id"]},
    }
