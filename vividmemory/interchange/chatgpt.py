"""ChatGPT's data export. A conversation is a tree, of which the user saw one branch."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vividmemory.interchange.archive import branch, part, read_conversations
from vividmemory.interchange.batch import ImportBatch
from vividmemory.interchange.packing import Part, or_problem
from vividmemory.interchange.sniff import FileSample
from vividmemory.interchange.times import read_time

# The page draws these as widgets: a name that can be clicked, or a citation.
_ENTITY = re.compile('\ue200entity\ue202\\["[^"]{0,99}",\\s*"([^"]{0,200})"[^\ue200\ue201]*\ue201')
_WIDGET = re.compile(" ?\ue200[^\ue200\ue201]*\ue201|[\ue203-\ue206]|【\\d[\\d:]*†[^【】]*】")


def recognises(sample: FileSample) -> bool:
    return not sample.keys.isdisjoint({"mapping", "current_node"})


def read(path: Path) -> Iterator[ImportBatch]:
    return read_conversations(path, "title", _conversation)


def _conversation(conversation: dict[str, Any], name: str) -> Iterator[Part]:
    mapping = part(conversation, "mapping", dict, "It")
    parents = {id: part(mapping, id, dict, "It").get("parent") for id in mapping}
    shown = branch(parents, conversation.get("current_node") or next(reversed(parents), None))
    yield from ["message on another branch"] * (len(mapping) - len(shown))
    session = conversation.get("conversation_id") or conversation.get("id") or shown[0]
    at = read_time(start) if (start := conversation.get("create_time")) else None

    def message_in(id: str) -> Iterator[Part]:
        nonlocal at
        message = part(mapping[id], "message", dict, "A node")
        role = part(part(message, "author", dict, "A message"), "role", str, "An author")
        unplaced: list[str] = []
        if kind := _unseen(message, role):
            yield kind
        elif text := _text(part(message, "content", dict, "A message"), unplaced):
            at = read_time(sent) if (sent := message.get("create_time")) else at
            said = {"id": id, "role": role, "content": text, "at": at}
            yield said | {"session": session, "metadata": {"title": name}}
        yield from unplaced

    filled = (id for id in shown if mapping[id].get("message") is not None)
    for number, id in enumerate(filled, 1):
        yield from or_problem(f"{name}, message {number}", message_in(id))


def _unseen(message: dict[str, Any], role: str) -> str | None:
    metadata = message.get("metadata")
    is_hidden = isinstance(metadata, dict) and metadata.get("is_visually_hidden_from_conversation")
    if is_hidden or role == "system":
        return "hidden message"
    if role == "tool" or (message.get("recipient") or "all") != "all":
        return "tool message"
    return None


def _text(content: dict[str, Any], unplaced: list[str]) -> str:
    if (kind := content.get("content_type")) not in ("text", "multimodal_text"):
        unplaced.append(f"{kind!s:.40} block")
        return ""
    texts = []
    for block in part(content, "parts", list, "A message"):
        if isinstance(block, str):
            texts.append(block)
        elif isinstance(block, dict):
            if (kind := block.get("content_type")) == "audio_transcription":
                texts.append(part(block, "text", str, "A transcription"))
            else:
                unplaced.append(f"{kind!s:.40} block")
    return _WIDGET.sub("", _ENTITY.sub(r"\1", "\n".join(texts))).strip()
