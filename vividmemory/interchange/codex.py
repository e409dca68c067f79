"""Codex's rollouts, from ~/.codex/sessions: Responses items, among events that repeat them."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from vividmemory.interchange.agent_sessions import SUBAGENT, read_sessions, words_of
from vividmemory.interchange.batch import ImportBatch
from vividmemory.interchange.columns import keyword
from vividmemory.interchange.packing import Part, or_problem
from vividmemory.interchange.row import Row
from vividmemory.interchange.sniff import FileSample
from vividmemory.interchange.source import Member
from vividmemory.records.imports import ImportProblem


def recognises(sample: FileSample) -> bool:
    is_early_layout = sample.has_shape("record_type") and sample.keys >= {"id", "timestamp"}
    return "role" not in sample.keys and (sample.has_shape("type", "payload") or is_early_layout)


def read(path: Path) -> Iterator[ImportBatch]:
    return read_sessions(path, partial(_session, {}))


def _session(earlier: dict[str, list[int]], member: Member) -> Iterator[Part]:
    """`earlier` has the hashes of the messages of each session that has been read."""
    header: dict[str, Any] = {}
    parts: list[Part] = []
    for place, line in member.records():
        match line:
            case ImportProblem():
                parts.append(line)
            case {"type": "session_meta", "payload": dict(fields)}:
                header = header or fields  # a fork goes on with its parent's
            case {"id": _, "timestamp": _} if not header and "type" not in line:
                header = line
            case {"payload": {"type": "thread_rolled_back", "num_turns": int(count)}}:
                _roll_back(parts, count)
            case {"record_type": _}:
                pass
            case _:
                parts += or_problem(place, _line(line, header))
    said = {
        index: hash((part["role"], part["content"]))
        for index, part in enumerate(parts)
        if isinstance(part, dict)
    }
    # A fork starts with a copy of its parent under new times, so only the words tell it.
    parent = earlier.get(str(header.get("forked_from_id")), [])
    for (index, own), inherited in zip(said.items(), parent, strict=False):
        if own != inherited:
            break
        parts[index] = "message copied into a fork"
    if isinstance(id := header.get("id"), str):
        earlier[id] = list(said.values())
    yield from parts


def _line(line: object, header: dict[str, Any]) -> Iterator[Part]:
    row, session = Row(line), Row(header)
    kind = keyword(row.needed_text("type"))
    item = row.get("payload") or line
    if item is not line and kind != "response_item":
        yield f"{kind:.40} line"
    elif (form := keyword(Row(item).needed_text("type"))) != "message":
        yield f"{form:.40} item"
    elif isinstance(source := header.get("source"), dict) and "subagent" in source:
        yield SUBAGENT
    else:
        unplaced: list[str] = []
        role, text = words_of(item, unplaced)
        yield from unplaced
        if text:
            said = {"role": role, "content": text, "session": session.text("id")}
            at = row.time("timestamp") or session.time("timestamp")
            yield said | {"at": at, "metadata": session.pick("cwd")}


def _roll_back(parts: list[Part], turns: int) -> None:
    for index in reversed(range(len(parts))):
        if turns <= 0:
            break
        if isinstance(message := parts[index], dict):
            parts[index] = "message on another branch"
            turns -= message["role"] == "user"
