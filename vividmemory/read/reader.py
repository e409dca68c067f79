"""The everyday verbs that change nothing."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import get_args

import numpy as np

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.access.history import History
from vividmemory.access.turns import sanitise
from vividmemory.errors import NotFoundError
from vividmemory.read.search import Search
from vividmemory.records import (
    Filters,
    Hit,
    IndexStatus,
    Memory,
    Message,
    Page,
    Preset,
    Stats,
)
from vividmemory.text.messages import role_of
from vividmemory.text.secrets import unmasked


def recall(
    access: Access,
    query: str,
    limit: int,
    preset: Preset | None,
    history: Iterable[Message] | None,
    filters: Filters,
    focus: str | None = None,
    min_relevance: float = 0.0,
) -> list[Hit]:
    text = sanitise(validate.filled_text(query, "The query"), access.mask)
    limit = validate.whole_number(limit, "limit", 1)
    messages = None if history is None else History.of(history, access.masker)
    return Search(
        access,
        text,
        access.select(filters),
        limit,
        preset_of(access, preset),
        None if messages is None else messages.last_exchange(text),
        category_path(focus),
        last_speaker(messages or ()),
        validate.number(min_relevance, "min_relevance", 0, 1),
    ).best_hits()


def get(access: Access, id: str) -> Memory:
    for space in access.spaces():
        with space.reading() as replica, suppress(NotFoundError):
            return space.find(replica, id)
    with access.reading() as replica:
        return access.find(replica, id)


def page(access: Access, limit: int, offset: int, filters: Filters) -> Page:
    limit, offset = (
        validate.whole_number(limit, "limit", 1),
        validate.whole_number(offset, "offset", 0),
    )
    with access.reading() as replica:
        newest_first = access.select({"include_sealed": True, **filters}).rows(replica)[::-1]
        shown = tuple(map(replica.memory_at, newest_first[offset : offset + limit].tolist()))
    return Page(shown, len(newest_first))


def stats(access: Access) -> Stats:
    with access.reading() as replica:
        rows, passages = access.rows(replica), replica.passages
        sessions = np.bincount(passages.session.column.values[rows])[1:]  # 0 stands for none
        return Stats(
            memories=len(rows),
            notes=int(passages.kind.among(["note"])[rows].sum()),
            turns=int(passages.kind.among(["turn"])[rows].sum()),
            sessions=int(np.count_nonzero(sessions)),
            oldest=replica.memory_at(rows[0]).at if len(rows) else None,
            newest=replica.memory_at(rows[-1]).at if len(rows) else None,
            encoder=access.store.encoder.name if access.store.encoder else None,
            index=replica.vectors.status() if replica.vectors else IndexStatus(0, 0, None),
        )


def category_path(category: str | None) -> str | None:
    return None if category is None else validate.path(category, unmasked)


def preset_of(access: Access, preset: Preset | None) -> Preset:
    if preset is None:
        return access.config.recall.preset
    return validate.one_of(preset, "preset", get_args(Preset))


def last_speaker(messages: Sequence[Message]) -> str | None:
    """Return the name on the last of the user's messages."""
    name = next((m.get("name") for m in reversed(messages) if role_of(m) == "user"), None)
    return name if isinstance(name, str) else None
