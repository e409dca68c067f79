"""Conversations with labelled questions, and how they are put into a store."""

import json
import os
import random
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import accumulate, groupby, pairwise
from pathlib import Path
from typing import Any, Literal, TypeVar

from rich.console import Console
from rich.progress import track

from vividmemory import Memory, VividMemory

EVERYDAY = Path(__file__).parent / "everyday"
SCENES = Path(__file__).parent / "scenes"
WEEKS = Path(__file__).parent / "weeks"
LANGUAGES = Path(__file__).parent / "languages"

Part = Literal["fitted", "unseen"]
"""The unseen part of a file is for reporting: no weight is fitted on it."""
_T = TypeVar("_T")


@dataclass(frozen=True)
class Question:
    question: str
    kind: str
    evidence: list[str]
    history: list[dict[str, str]] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)
    answer: Any = ""
    evidence_sessions: list[str] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)
    withdrawn_by: list[str] = field(default_factory=list)
    useful: list[str] = field(default_factory=list)
    """Turns that are not needed, and are no junk either."""
    turn: dict[str, Any] | None = None
    """The turn that it is, if it was said in the middle of its conversation."""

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
        turns_hash = zlib.crc32(f"{self.turns} {options.get('embedder')}".encode())
        path = folder / f"{self.id}-{turns_hash:x}"
        memory = VividMemory(path, **{"clock": lambda: self.now, **options})
        if not (path / "filled").exists():
            memory.erase()
            for is_note, turns in groupby(self.turns, lambda turn: turn.get("role") == "note"):
                if is_note:
                    for turn in turns:
                        memory.remember(turn["text"], at=turn["at"], metadata={"turn": turn["id"]})
                else:
                    memory.observe(map(message_of, turns))
            (path / "filled").touch()
        return memory


def progress(items: Sequence[_T], description: str) -> Iterable[_T]:
    return track(items, description, console=Console(stderr=True), transient=True)


def turn_id(memory: Memory) -> str:
    return str(memory.metadata.get("turn"))


def outside_data(name: str) -> Path:
    """Return that folder of BENCHMARK_DATA, or exit and say what to set."""
    root = os.environ.get("BENCHMARK_DATA")
    if not root or not Path(root, name).is_dir():
        raise SystemExit(
            "This benchmark needs data that is not in the repository. Set BENCHMARK_DATA to a "
            f"folder that holds {name}/. See docs/benchmarks.md."
        )
    return Path(root, name)


def load(folder: Path | None) -> list[Conversation]:
    """Read the conversations in `folder`, or else those in BENCHMARK_DATA."""
    folder = folder or outside_data("conversations")
    conversations = []
    for path in sorted(folder.glob("*-[0-9]*.json")):
        data = json.loads(path.read_text(encoding="utf-8"))
        last = datetime.fromisoformat(data["turns"][-1]["at"])
        now = datetime.fromisoformat(data["now"]) if "now" in data else last + timedelta(days=1)
        questions = list(map(_question, data["questions"]))
        conversations.append(Conversation(data["id"], data["turns"], questions, now))
    if not conversations:
        raise SystemExit(f"{folder} holds no conversation files. See docs/benchmarks.md.")
    return conversations


def assistant_set(name: str) -> list[Conversation]:
    """Read one set of chats between a user and an assistant, from BENCHMARK_DATA."""
    stores = []
    for number, path in enumerate(sorted(outside_data(f"assistant/{name}").glob("*.json"))):
        data = json.loads(path.read_text(encoding="utf-8"))
        last = max(datetime.fromisoformat(turn["at"]) for turn in data["turns"])
        questions = [_question(one) for one in data["questions"] if one["evidence"]]
        stores.append(
            Conversation(f"{name}-{number}", data["turns"], questions, last + timedelta(hours=3))
        )
    return stores


@cache
def peoples_prompts() -> list[str]:
    """Prompts that people wrote, and that need no memory."""
    data = json.loads((outside_data("assistant") / "offtopic.json").read_text(encoding="utf-8"))
    return [one["question"] for one in data["questions"]]


@cache
def background_chats(language: str = "") -> list[list[list[str]]]:
    return [chat["turns"] for chat in _json_lines(SCENES / language / "background.jsonl")]


def parallel_sentences() -> dict[str, list[str]]:
    """Return the same ten sentences, by language."""
    lines = (LANGUAGES / "parallel.txt").read_text(encoding="utf-8").splitlines()
    rows = (line.split("|") for line in lines if not line.startswith("#"))
    return {language: sentences for language, *sentences in rows}


def needs_in_passing() -> list[Conversation]:
    """Tastes and constraints in the middle of other talk, each with a request that needs it."""
    now, rng = datetime(2026, 6, 1, tzinfo=UTC), random.Random(0)
    cases, stores = _json_lines(EVERYDAY / "in_passing.jsonl"), []
    rng.shuffle(cases)
    for number, (start, end) in enumerate(pairwise(accumulate([*[50] * 16, *[6] * 26], initial=0))):
        chats, questions = [], []
        for case, other in zip(
            cases[start:end], rng.sample(background_chats(), end - start), strict=True
        ):
            before = other[: rng.choice([0, 0, 2, 4])] if len(case["turns"]) == 2 else []
            evidence = f"{len(chats)}.{len(before) + case['evidence']}"
            questions.append(Question(case["ask"], "need", [evidence]))
            # A request of another store's is on a near subject, and tells nothing.
            asked = [
                ["user", rng.choice(cases[:start] + cases[end:])["ask"]],
                ["assistant", "Sure."],
            ]
            chats += [before + case["turns"], other[len(before) :] + asked]
        turns = _turns(chats, rng.sample(range(1, 200), len(chats)), now)
        stores.append(Conversation(f"passing-{number}", turns, questions, now))
    return stores


def lone_needs(rows: list[list[str]]) -> list[Conversation]:
    """A few constraints among a new user's other talk, each with two requests that need it."""
    now, rng, stores = datetime(2026, 6, 1, tzinfo=UTC), random.Random(0), []
    for number in range(count := len(rows) // 8):
        own = rows[number::count]
        chats = [[["user", row[2]]] for row in own] + rng.sample(background_chats(), 8)
        questions = [
            Question(ask, "need", [f"{n}.0"]) for n, row in enumerate(own) for ask in row[3:5]
        ]
        turns = _turns(chats, rng.sample(range(1, 200), len(chats)), now)
        stores.append(Conversation(f"lone-{number}", turns, questions, now))
    return stores


def changes(rows: list[list[str]]) -> list[Conversation]:
    """Facts among other talk. Each has an update and a look-alike, and then a question."""
    now, rng, stores = datetime(2026, 6, 1, tzinfo=UTC), random.Random(0), []
    for number, start in enumerate(range(0, len(rows), 12)):
        chats, questions = [], []
        for old, update, look_alike, ask in rows[start : start + 12]:
            # The ranker is to find the matter. Which value is the current one is not its job.
            own = [old, *[update] * (rng.random() < 0.4)]
            ids = [f"{len(chats) + place}.0" for place in range(len(own))]
            questions.append(Question(ask, "change", ids))
            chats += [[["user", text]] for text in (*own, look_alike)]
        chats += rng.sample(background_chats(), 10)
        turns = _turns(chats, range(len(chats), 0, -1), now)
        stores.append(Conversation(f"changes-{number}", turns, questions, now))
    return stores


def weeks(part: Part, padded: bool = False) -> list[Conversation]:
    """People's weeks of chat. Each of their turns is a question, though most need nothing.

    `padded` puts unrelated chats before them, as in the store of a user of long standing.
    """
    paths = sorted(WEEKS.glob("held_out_*.txt" if part == "unseen" else "person_*.txt"))
    return [_weeks_of(path, padded) for path in paths]


def _weeks_of(path: Path, padded: bool) -> Conversation:
    turns, questions = [], []
    for line in filter(None, path.read_text(encoding="utf-8").splitlines()):
        if line.startswith("@ "):
            session, at, history = line, datetime.fromisoformat(f"{line[2:]}Z"), []
            continue
        head, _, text = line.partition(": ")
        if head in ("need", "fine"):
            labels = questions[-1].evidence if head == "need" else questions[-1].useful
            labels += text.replace(",", " ").split()
            continue
        role, text = "user" if head[0] == "u" else "assistant", text.replace("\\n", "\n")
        at += timedelta(seconds=40)
        id = head[2:-1] or str(len(turns))
        turns.append({"id": id, "session": session, "role": role, "text": text, "at": at})
        if role == "user":
            questions.append(Question(text, "turn", [], history, turn=turns[-1]))
        history = [*history, {"role": role, "content": text}]
    chats = background_chats() if padded else []
    before = _turns(chats, range(1, len(chats) + 1), turns[0]["at"])
    return Conversation(f"weeks-of-{path.stem}", before + turns, questions, at)


def _turns(
    chats: list[list[list[str]]], days: Sequence[int], now: datetime
) -> list[dict[str, Any]]:
    turns = [
        {"id": f"{n}.{i}", "session": f"s{n}", "role": role, "text": text}
        | {"at": now - timedelta(days=days[n], minutes=60 - i)}
        for n, chat in enumerate(chats)
        for i, (role, text) in enumerate(chat)
    ]
    return sorted(turns, key=lambda turn: turn["at"])


def off_topic_prompts(part: Part) -> list[str]:
    return list(_part("off_topic.json", part))


def needs(part: Part) -> list[Conversation]:
    """Facts, each with a request that needs it: four to a new user's store, and all in one."""
    now = datetime(2026, 6, 1, tzinfo=UTC)
    turns, questions = [], []
    for number, case in enumerate(_part("needs.json", part)):
        id, at = f"need-{number}", now - timedelta(days=1 + number)
        turns.append({"id": id, "session": id, "at": at, "text": case["fact"]})
        questions.append(Question(case["request"], "need", [id]))
    few = [
        Conversation(f"needs-{i}-{part}-{i // 20}", turns[i : i + 4], questions[i : i + 4], now)
        for i in range(0, len(turns), 4)
    ]
    return [*few, Conversation(f"hundred-{part}-all", turns, questions, now)]


def _question(data: dict[str, Any]) -> Question:
    return Question(**{key: data[key] for key in data.keys() & Question.__dataclass_fields__})


def _json_lines(path: Path) -> list[Any]:
    return list(map(json.loads, path.read_text(encoding="utf-8").splitlines()))


def _part(file: str, part: Part) -> list[Any]:
    return list(json.loads((EVERYDAY / file).read_text(encoding="utf-8"))[part])


def message_of(turn: dict[str, Any]) -> dict[str, Any]:
    return {
        "role": turn.get("role", "user"),
        "name": turn.get("speaker"),
        "content": turn["text"],
        "at": turn["at"],
        "session": turn["session"],
        "metadata": {"turn": turn["id"]},
    }
