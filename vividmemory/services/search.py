"""The way from a query to its hits: understand, embed, gather, rank."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from vividmemory.mechanisms.vividness import DAY
from vividmemory.records import Hit, Preset
from vividmemory.retrieval.candidates import REACH, Candidates
from vividmemory.retrieval.cross_encoder import reranked
from vividmemory.retrieval.gate import has_bearing, relevance
from vividmemory.retrieval.query import understand
from vividmemory.retrieval.ranking import rank
from vividmemory.retrieval.selection import Selection
from vividmemory.retrieval.weights import fitted
from vividmemory.services.scope import Scope
from vividmemory.storage.view import UserView

_STILL_TALKING = DAY / 48
_NEEDS_ITS_QUESTION = 4  # a reply with fewer terms than this


@contextmanager
def gathering(
    scope: Scope,
    text: str,
    selection: Selection,
    limit: int,
    preset: Preset,
    earlier: Sequence[str] | None,
) -> Iterator[Candidates]:
    """`earlier` is the exchange before the query; None looks for it in the store."""
    with scope.reading() as view:
        before = partial(_last_exchange, scope, view, text) if earlier is None else lambda: earlier
        speakers = view.passages.speaker.in_use()
        query = understand(text, scope.now(), speakers, view.keywords.frequency, before)
        encoder = (
            scope.store.encoder if view.vectors and view.memories and preset != "keyword" else None
        )
    vector = encoder.embed_query(query.text) if encoder and encoder.reads(query.text) else None
    with view.lock:  # not held while embedding, which may be a call to a server
        yield Candidates(view, query, vector, selection.mask(view), limit)


def best_hits(
    scope: Scope,
    text: str,
    selection: Selection,
    limit: int,
    preset: Preset,
    earlier: Sequence[str] | None,
) -> list[Hit]:
    depth = _depth(scope, limit, preset)
    with gathering(scope, text, selection, depth, preset, earlier) as found:
        ranked = rank(found, fitted(found.vector is not None).signals, depth, scope.config)
    return _finished(scope, text, [one.hit for one in ranked], limit, preset)


def relevant_hits(
    scope: Scope,
    text: str,
    selection: Selection,
    limit: int,
    preset: Preset,
    earlier: Sequence[str] | None,
) -> tuple[list[Hit], dict[str, str]]:
    """Only those worth telling a model; and, by id, the question that a short reply answers."""
    config, depth = scope.config.block, _depth(scope, limit, preset)
    with gathering(scope, text, selection, depth, preset, earlier) as found:
        weights = fitted(found.vector is not None)
        if relevance(found, weights.gate) < config.min_relevance:
            return [], {}
        bears = has_bearing(found)
        ranked = [
            one
            for one in rank(found, weights.signals, depth, scope.config)
            if bears[one.candidate] and "echo" not in one.hit.signals
        ]
        questions = {
            one.hit.memory.id: found.passages.texts[found.surroundings[REACH - 1, one.candidate]]
            for one in ranked
            if found.is_reply[one.candidate]
            and len(found.passages.terms[found.rows[one.candidate]]) < _NEEDS_ITS_QUESTION
        }
    hits = [one.hit for one in ranked if one.hit.score >= ranked[0].hit.score - config.score_margin]
    return _finished(scope, text, hits, limit, preset), questions


def _depth(scope: Scope, limit: int, preset: Preset) -> int:
    return (
        max(limit, scope.config.recall.cross_encoder_depth) if preset == "cross-encoder" else limit
    )


def _finished(scope: Scope, text: str, hits: list[Hit], limit: int, preset: Preset) -> list[Hit]:
    return (reranked(text, hits, scope.config.recall) if preset == "cross-encoder" else hits)[
        :limit
    ]


def _last_exchange(scope: Scope, view: UserView, query: str) -> list[str]:
    """The end of this session or, for a view with none, of a conversation that is going on."""
    passages, session = view.passages, scope.session
    if session is None:
        is_turn = passages.kind.among({"turn"}) & passages.workspace.among({scope.workspace})
        recent = passages.at.values >= scope.now().timestamp() - _STILL_TALKING
        rows = (is_turn & recent & passages.alive.values).nonzero()[0]
        if not len(rows):
            return []
        session = view.memory_at(rows[-1]).session
    texts = [passages.texts[row] for row in passages.threads.latest((scope.workspace, session), 3)]
    return [text for text in texts if text != query][-2:]
