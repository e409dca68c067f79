"""The way from a query to its hits: understand, embed, gather, rank."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from vividmemory.embedding.minilm import MiniLM
from vividmemory.records import Hit, Mind, Preset
from vividmemory.retrieval.background import Background
from vividmemory.retrieval.candidates import Candidates
from vividmemory.retrieval.cross_encoder import reranked
from vividmemory.retrieval.gate import has_bearing, relevance
from vividmemory.retrieval.query import understand
from vividmemory.retrieval.ranking import rank
from vividmemory.retrieval.selection import Selection
from vividmemory.retrieval.weights import Weights, fitted
from vividmemory.services.scope import Scope


@dataclass(frozen=True, slots=True)
class Search:
    scope: Scope
    text: str
    selection: Selection
    limit: int
    preset: Preset
    earlier: Sequence[str] | None = None
    """The exchange before the query; None looks for it in the store."""

    @contextmanager
    def gathering(self) -> Iterator[Candidates]:
        """Holds the view's lock, but not while embedding, which may be a call to a server."""
        scope = self.scope
        while True:
            with scope.reading() as view:
                now, passages = scope.now(), view.passages
                background = Background(view, scope.visible, scope.session, now, self.earlier)
                query = understand(self.text, now, background)
                needs_vector = view.vectors and view.memories and self.preset != "keyword"
                encoder = scope.store.encoder if needs_vector else None
            is_readable = encoder and encoder.reads(query.text)
            vector = encoder.embed_query(query.text) if encoder and is_readable else None
            with view.lock:
                if view.passages is passages:  # or an erase or a reindex came between
                    yield Candidates(view, query, vector, self.selection.mask(view), self._depth)
                    return

    def best_hits(self) -> list[Hit]:
        with self.gathering() as found:
            weights, config = self._weights(found), self.scope.config
            ranked = rank(found, weights.signals, self._depth, self._mind(found), config)
        return self.finished([one.hit for one in ranked])

    def relevant_hits(self, found: Candidates) -> list[tuple[Hit, str | None]]:
        """Only those worth telling a model, each with the question that it needs beside it."""
        weights, config = self._weights(found), self.scope.config
        if relevance(found, weights.gate) < config.block.min_relevance:
            return []
        bears = has_bearing(found)
        ranked = [
            one
            for one in rank(found, weights.signals, self._depth, self._mind(found), config)
            if "linked" in one.hit.signals
            or (bears[one.candidate] and "echo" not in one.hit.signals)
        ]
        return [
            (one.hit, found.question_before(one.candidate))
            for one in ranked
            if one.hit.score >= ranked[0].hit.score - config.block.score_margin
        ]

    def finished(self, hits: list[Hit]) -> list[Hit]:
        """Call it without the view's lock."""
        if self.preset == "cross-encoder":
            hits = reranked(self.text, hits, self.scope.config.recall)
        return hits[: self.limit]

    @property
    def _depth(self) -> int:
        reread = self.scope.config.recall.cross_encoder_depth
        return max(self.limit, reread) if self.preset == "cross-encoder" else self.limit

    def _weights(self, found: Candidates) -> Weights:
        return fitted(found.vector is not None, isinstance(self.scope.store.encoder, MiniLM))

    def _mind(self, found: Candidates) -> Mind:
        return self.scope.mind(found.view, found.query.now)
