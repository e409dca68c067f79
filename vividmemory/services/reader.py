"""The everyday verbs that change nothing."""

from collections.abc import Iterable
from typing import get_args

from vividmemory.context.block import build_block
from vividmemory.records import (
    ContextBlock,
    Filters,
    Hit,
    IndexStatus,
    Message,
    Page,
    Preset,
    Stats,
)
from vividmemory.services import checks
from vividmemory.services.briefing import briefing
from vividmemory.services.scope import Scope
from vividmemory.services.search import Search
from vividmemory.services.sync import message_list, storable, worded
from vividmemory.text.messages import message_text, role_of


def recall(
    scope: Scope,
    query: str,
    limit: int,
    preset: Preset | None,
    history: Iterable[Message] | None,
    filters: Filters,
) -> list[Hit]:
    text = storable(checks.filled_text(query, "The query"))
    limit = checks.whole_number(limit, "limit", 1)
    earlier = _last_exchange(_spoken(scope, history), text)
    return Search(
        scope, text, scope.select(filters), limit, _preset(scope, preset), earlier
    ).best_hits()


def context(
    scope: Scope,
    query: str,
    budget: int | None,
    limit: int | None,
    preset: Preset | None,
    history: Iterable[Message] | None,
    filters: Filters,
) -> ContextBlock:
    config = scope.config.block
    text = storable(checks.text(query, "The query"))
    budget = checks.whole_number(config.budget if budget is None else budget, "budget", 0)
    limit = checks.whole_number(config.limit if limit is None else limit, "limit", 1)
    visible = _spoken(scope, history)
    selection, earlier = scope.select(filters, set(visible or ())), _last_exchange(visible, text)
    search = Search(scope, text, selection, limit, _preset(scope, preset), earlier)
    return build_block(briefing(search), budget, scope.count_tokens)


def page(scope: Scope, limit: int, offset: int, filters: Filters) -> Page:
    limit, offset = checks.whole_number(limit, "limit", 1), checks.whole_number(offset, "offset", 0)
    with scope.reading() as view:
        newest_first = scope.select(filters).memories(view)[::-1]
    return Page(tuple(newest_first[offset : offset + limit]), len(newest_first))


def stats(scope: Scope) -> Stats:
    with scope.reading() as view:
        memories = [memory for memory in view.memories.values() if scope.sees(memory)]
        index = view.vectors.status() if view.vectors else IndexStatus(0, 0, None)
    return Stats(
        memories=len(memories),
        notes=sum(memory.kind == "note" for memory in memories),
        turns=sum(memory.kind == "turn" for memory in memories),
        sessions=len({memory.session for memory in memories} - {None}),
        oldest=min((memory.at for memory in memories), default=None),
        newest=max((memory.at for memory in memories), default=None),
        encoder=scope.store.encoder.name if scope.store.encoder else None,
        index=index,
    )


def _preset(scope: Scope, preset: Preset | None) -> Preset:
    if preset is None:
        return scope.config.recall.preset
    return checks.one_of(preset, "preset", get_args(Preset))


def _spoken(scope: Scope, history: Iterable[Message] | None) -> list[str] | None:
    """The turns among these messages, worded as memories of them would be."""
    if history is None:
        return None
    return [
        worded(text, role, scope.config.sync)
        for turn in message_list(history)
        if (role := role_of(turn)) in ("user", "assistant")
        and (text := storable(message_text(turn.get("content"))))
    ]


def _last_exchange(spoken: list[str] | None, query: str) -> list[str] | None:
    return spoken and [text for text in spoken[-3:] if text != query][-2:]
