"""The everyday verbs that change nothing."""

from collections.abc import Iterable

import numpy as np

from vividmemory.context.block import build_block
from vividmemory.records import ContextBlock, Filters, Hit, IndexStatus, Message, Page, Stats
from vividmemory.retrieval.search import Query, search
from vividmemory.retrieval.selection import Selection
from vividmemory.services import checks
from vividmemory.services.scope import Scope
from vividmemory.services.sync import message_list, storable
from vividmemory.text.messages import message_text, role_of


def recall(scope: Scope, query: str, limit: int, filters: Filters) -> list[Hit]:
    text = storable(checks.filled_text(query, "The query"))
    limit = checks.whole_number(limit, "limit", 1)
    return _search(scope, text, scope.select(filters), limit, gated=False)


def context(
    scope: Scope,
    query: str,
    budget: int | None,
    limit: int | None,
    history: Iterable[Message],
    filters: Filters,
) -> ContextBlock:
    config = scope.config.block
    text = storable(checks.text(query, "The query"))
    budget = checks.whole_number(config.budget if budget is None else budget, "budget", 0)
    limit = checks.whole_number(config.limit if limit is None else limit, "limit", 1)
    visible = {
        storable(message_text(message.get("content")))
        for message in message_list(history)
        if role_of(message) in ("user", "assistant")
    }
    hits = _search(scope, text, scope.select(filters, visible), limit, gated=True)
    return build_block(hits, budget, config, scope.count_tokens, scope.zone)


def page(scope: Scope, limit: int, offset: int, filters: Filters) -> Page:
    limit, offset = checks.whole_number(limit, "limit", 1), checks.whole_number(offset, "offset", 0)
    with scope.reading() as view:
        rows = scope.select(filters).mask(view).nonzero()[0]
        newest_first = rows[np.argsort(view.passages.at.values[rows], kind="stable")[::-1]]
        ids = list(dict.fromkeys(view.passages.ids[row] for row in newest_first.tolist()))
        return Page(tuple(view.memories[id] for id in ids[offset : offset + limit]), len(ids))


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


def _search(scope: Scope, text: str, selection: Selection, limit: int, gated: bool) -> list[Hit]:
    if not text.strip():
        return []
    encoder = scope.store.encoder
    query = Query(text, encoder.embed_query(text) if encoder else None, scope.now())
    with scope.reading() as view:
        return search(view, query, selection.mask(view), limit, scope.config.recall, gated=gated)
