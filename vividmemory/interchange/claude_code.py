"""Claude Code's transcripts, from ~/.claude/projects. Each line names the line that it follows."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from vividmemory.interchange.agent_sessions import INJECTED, SUBAGENT, read_sessions, words_of
from vividmemory.interchange.batch import ImportBatch
from vividmemory.interchange.columns import keyword
from vividmemory.interchange.packing import Part, or_problem
from vividmemory.interchange.row import Row
from vividmemory.interchange.sniff import FileSample
from vividmemory.interchange.source import Member
from vividmemory.records.imports import ImportProblem

_NOT_SAID = "isMeta", "isCompactSummary", "isApiErrorMessage", "isVisibleInTranscriptOnly"


def recognises(sample: FileSample) -> bool:
    is_transcript = sample.has_shape("type", "uuid", "sessionId", "message")
    return "role" not in sample.keys and (is_transcript or sample.has_shape("type", "leafUuid"))


def read(path: Path) -> Iterator[ImportBatch]:
    return read_sessions(path, partial(_session, set()))


def _session(seen: set[str], member: Member) -> Iterator[Part]:
    """`seen` holds the ids of earlier files, whose lines a forked session repeats."""
    prompts, placed = _Prompts(), list[tuple[str | None, Part]]()
    for place, line in member.records():
        if isinstance(line, ImportProblem):
            yield line
            continue
        parts = or_problem(place, _line(line))
        is_prompt = any(isinstance(part, dict) and part["role"] == "user" for part in parts)
        prompt = prompts.add(line, is_prompt) if isinstance(line, dict) else None
        placed += [(prompt, part) for part in parts]
    rewound = prompts.rewound()
    for prompt, part in placed:
        if not isinstance(part, dict):
            yield part
        elif prompt in rewound:
            yield "message on another branch"
        elif part["id"] in seen:
            yield "message that another session repeats"
        else:
            seen.update(filter(None, [part["id"]]))
            yield part


def _line(line: object) -> Iterator[Part]:
    row = Row(line)
    kind, message = keyword(row.needed_text("type")), row.get("message")
    match row.get("attachment"):
        case {"type": "queued_command", "prompt": typed} as queued if kind == "attachment":
            # What the user types while Claude is working is kept nowhere else.
            if queued.get("commandMode", "prompt") == "prompt" and _is_human(queued):
                kind, message = "user", {"role": "user", "content": typed}
    if kind not in ("user", "assistant"):
        yield f"{kind:.40} line"
    elif row.get("isSidechain"):
        yield SUBAGENT
    elif any(map(row.get, _NOT_SAID)) or not _is_human(line) or _is_synthetic(message):
        yield INJECTED
    else:
        unplaced: list[str] = []
        role, text = words_of(message, unplaced)
        yield from unplaced
        if text:
            said = {"id": row.text("uuid"), "role": role, "content": text}
            place = {"session": row.text("sessionId"), "metadata": row.pick("cwd")}
            yield said | place | {"at": row.time("timestamp")}


def _is_human(line: Any) -> bool:
    origin = line.get("origin")
    return not isinstance(origin, dict) or origin.get("kind", "human") == "human"


def _is_synthetic(message: object) -> bool:
    return isinstance(message, dict) and message.get("model") == "<synthetic>"


class _Prompts:
    """The tree of a session's prompts. That of its lines also forks at parallel tool calls."""

    def __init__(self) -> None:
        self._prompt_of: dict[str, str | None] = {}
        self._before: dict[str, str | None] = {}

    def add(self, line: dict[str, Any], is_prompt: bool) -> str | None:
        """Take the next line, and return the id of the prompt whose turn it is part of."""
        id, prompt = line.get("uuid"), self._prompt_of.get(str(line.get("parentUuid")))
        if not isinstance(id, str):
            return prompt
        if is_prompt and line.get("type") != "attachment":
            self._before.setdefault(id, prompt)
            prompt = id
        return self._prompt_of.setdefault(id, prompt)

    def rewound(self) -> set[str]:
        """Return the prompts that a later one took the place of, and all that followed them."""
        last_after = {before: id for id, before in self._before.items()}
        rewound: set[str] = set()
        for id, before in self._before.items():
            if before in rewound or (before and last_after[before] != id):
                rewound.add(id)
        return rewound
