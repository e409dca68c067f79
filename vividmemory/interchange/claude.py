"""Claude's data export. Newer ones hold every branch, and name each message's parent."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vividmemory.interchange.archive import branch, part, read_conversations
from vividmemory.interchange.batch import ImportBatch
from vividmemory.interchange.columns import keyword
from vividmemory.interchange.packing import Part, or_problem
from vividmemory.interchange.sniff import FileSample
from vividmemory.interchange.times import read_time
from vividmemory.records.imports import ImportProblem


def recognises(sample: FileSample) -> bool:
    return "chat_messages" in sample.keys


def read(path: Path) -> Iterator[ImportBatch]:
    return read_conversations(path, "name", _conversation)


def _conversation(conversation: dict[str, Any], name: str) -> Iterator[Part]:
    every = part(conversation, "chat_messages", list, "It")
    by_id = {}
    for number, message in enumerate(every, 1):
        if isinstance(message, dict) and isinstance(message.get("uuid"), str):
            by_id[message["uuid"]] = message
        else:
            yield ImportProblem(f"{name}, message {number}", 'It has no "uuid". Export it again.')
    parents = {id: message.get("parent_message_uuid") for id, message in by_id.items()}
    shown = list(by_id)
    if shown and all(parents[id] for id in shown[1:]):
        shown = branch(parents, conversation.get("current_leaf_message_uuid") or shown[-1])
    yield from ["message on another branch"] * (len(by_id) - len(shown))
    session = part(conversation, "uuid", str, "It")
    at = read_time(start) if (start := conversation.get("created_at")) else None

    def message_in(id: str) -> Iterator[Part]:
        nonlocal at
        message = by_id[id]
        at = read_time(sent) if (sent := message.get("created_at")) else at
        held = (
            files for key in ("attachments", "files") if type(files := message.get(key)) is list
        )
        unplaced = ["attachment"] * sum(map(len, held))
        role, text = part(message, "sender", str, "A message"), _text(message, unplaced)
        said = {"id": id, "role": role, "content": text, "at": at}
        yield said | {"session": session, "metadata": {"title": name}}
        yield from unplaced

    for number, id in enumerate(shown, 1):
        yield from or_problem(f"{name}, message {number}", message_in(id))


def _text(message: dict[str, Any], unplaced: list[str]) -> str:
    """Where there are blocks, "text" repeats them, the model's thinking included."""
    if not message.get("content"):
        return str(part(message, "text", str, "A message"))
    texts = []
    for block in part(message, "content", list, "A message"):
        if (kind := keyword(part(block, "type", str, "A block"))) in ("text", "voice_note"):
            texts.append(part(block, "text", str, "A block"))
        else:
            unplaced.append(f"{kind:.40} block")
    return "\n".join(filter(None, texts))
