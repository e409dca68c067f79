"""Telegram Desktop's export in JSON, of one chat or of a whole account."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vividmemory.interchange.batch import ImportBatch
from vividmemory.interchange.columns import keyword
from vividmemory.interchange.packing import Part, in_batches, or_problem
from vividmemory.interchange.row import Row
from vividmemory.interchange.sniff import TELEGRAM_RESULT, FileSample
from vividmemory.interchange.source import opened
from vividmemory.records.imports import ImportProblem

_OWN_KEYS = {"from_id", "actor_id", "date_unixtime", "text_entities"}
_MEDIA = "photo", "file", "poll", "location_information", "contact_information"


def recognises(sample: FileSample) -> bool:
    match sample.first:
        case {"chats": {"list": list()}}:
            return True
        case {"type": _, "messages": [dict(message), *_]}:
            return "role" not in message and not _OWN_KEYS.isdisjoint(message)
    return False


def read(path: Path) -> Iterator[ImportBatch]:
    with opened(path) as source:
        members = source.needed(TELEGRAM_RESULT, "result.json")
        for member in members:
            for place, export in member.records():
                yield from in_batches(path.name, _export(place, export))
        yield ImportBatch(name=path.name, unplaced=source.unread(members))


def _export(place: str, export: Any) -> Iterator[Part]:
    match export:
        case ImportProblem():
            yield export
        case {"messages": list(messages)}:
            title = str(export.get("name") or export.get("type"))[:200]
            for number, message in enumerate(messages, 1):
                yield from or_problem(f"{title}, message {number}", _message(message, export))
        case {"chats": {"list": list(chats)}}:
            match export.get("left_chats"):
                case {"list": list(left)}:
                    chats = chats + left
            for number, chat in enumerate(chats, 1):
                yield from _export(f"{place}, chat {number}", chat)
        case _:
            yield ImportProblem(place, 'It has no "messages". Export it again, as JSON.')


def _message(value: object, export: object) -> Iterator[Part]:
    row, chat = Row(value), Row(export)
    if (kind := keyword(row.needed_text("type"))) != "message":
        yield f"{kind:.40} event"
        return
    yield from ("attachment" for _ in row.pick(*_MEDIA))
    pieces = text if isinstance(text := row.get("text"), list) else [row.text("text") or ""]
    yield {
        "id": row.whole("id", -1e18, 1e18),
        "role": "user",
        # What was forwarded is its writer's words, and not the sender's.
        "name": row.text("forwarded_from") or row.text("from") or row.needed_text("from_id"),
        "content": "".join(map(_words, pieces)),
        "at": row.needed_time("date_unixtime", "date"),
        "session": f"telegram-{chat.whole('id', -1e18, 1e18) or chat.needed_text('name')}",
        "metadata": {"title": title} if (title := chat.text("name")) else None,
    }


def _words(piece: object) -> str:
    if isinstance(piece, str):
        return piece
    entity = Row(piece)
    words = str(entity.get("text") or "")
    return f"{words} ({link})" if (link := entity.text("href")) else words
