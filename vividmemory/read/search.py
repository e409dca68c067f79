"""The way from a query to its hits: understand, embed, gather, rank."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from vividmemory.access.access import Access
from vividmemory.embedding.encoder import query_vector
from vividmemory.embedding.minilm import MiniLM
from vividmemory.records import Hit, Preset
from vividmemory.retrieval.boosts import RankingState
from vividmemory.retrieval.candidates import Candidates
from vividmemory.retrieval.cross_encoder import reranked
from vividmemory.retrieval.documents import rank_documents
from vividmemory.retrieval.query.background import Background
from vividmemory.retrieval.query.parse import literal, understand
from vividmemory.retrieval.ranking import Ranked, rank
from vividmemory.retrieval.relevance import with_relevance
from vividmemory.retrieval.selection import Selection
from vividmemory.retrieval.signals import SIGNALS
from vividmemory.retrieval.weights import fitted
from vividmemory.statements.classifier import can_read, model_of
from vividmemory.statements.foreign import plain_intent
from vividmemory.statements.intent import Intent, intent_of

_STORE_WEIGHT = 10.0
_SURELY_A_REQUEST = 0.9  # "dessert ideas?" is no search for those words
_FAR_BEHIND = 4.5  # log-odds


@dataclass(frozen=True, slots=True)
class Search:
    """One query in one store."""

    access: Access
    text: str
    selection: Selection
    limit: int
    preset: Preset
    earlier: Sequence[str] | None = None
    """The exchange before the query; None looks for it in the store."""
    focus: str | None = None
    asker: str | None = None
    min_relevance: float = 0.0

    @contextmanager
    def gathering(self) -> Iterator[Candidates]:
        """Yield the candidates under the replica's lock, which is not held while embedding."""
        access = self.access
        while True:
            with access.reading() as replica:
                now, passages = access.now(), replica.passages
                background = Background(replica, access.visible, access.session, now, self.earlier)
                query = understand(self.text, now, background, self.asker)
                query = literal(query) if self._is_of_documents else query
                is_lookup = query.is_bare and all(map(background.knows, query.terms))
                needs_vector = replica.vectors and replica.memories and self.preset != "keyword"
                is_read = replica.reads(query.language)
                encoder = access.store.encoder if needs_vector and is_read else None
            vector, is_default = query_vector(encoder, query.text), isinstance(encoder, MiniLM)
            model = model_of(None if vector is None else encoder)
            if can_read(query.language, model):
                intent = intent_of(query.typed, vector, model, bool(query.speakers))
            else:
                intent = plain_intent(query.is_personal)
            kinds = self.selection.kinds
            is_lookup &= intent.personal < _SURELY_A_REQUEST
            if is_lookup or (kinds is not None and not {"turn", "note"} & {*kinds}):
                intent = Intent()  # it is a plain search
            query = replace(query, intent=intent)
            with replica.lock:
                if replica.passages is passages:  # or an erase or a reindex came between
                    allowed = self.selection.mask(replica)
                    yield Candidates(replica, query, vector, allowed, self._depth, is_default)
                    return

    def everywhere(self) -> list["Search"]:
        """Itself, and the same search in each shared space that the user may read."""
        return [
            self,
            *(
                replace(self, access=space, selection=replace(self.selection, scopes=space.visible))
                for space in self.access.spaces()
            ),
        ]

    def best_hits(self) -> list[Hit]:
        """Return the best of the user's store and of each shared space."""
        searches = self.everywhere()
        hits = [hit for search in searches for hit in search._own_hits(weighed=len(searches) > 1)]
        hits = [hit for hit in hits if hit.relevance >= self.min_relevance]
        return self.finished(sorted(hits, key=lambda hit: -hit.score))

    def ranked(self, found: Candidates) -> list[Ranked]:
        return rank(found, fitted(found, "signals", SIGNALS), self._depth, self._state(found))

    def firm_hits(self, found: Candidates) -> list[Hit]:
        """Return those that clearly match and are near the best, where a guess would do harm."""
        hits = [one.hit for one in self.ranked(found) if found.matches_firmly[one.candidate]]
        return [hit for hit in hits if hits[0].score - hit.score <= _FAR_BEHIND]

    def finished(self, hits: list[Hit]) -> list[Hit]:
        """Return the best hits, after the slow second reading that the preset may ask for."""
        if self.preset == "cross-encoder":
            hits = reranked(self.text, hits, self.access.config.recall)
        return hits[: self.limit]

    @property
    def _depth(self) -> int:
        reread = self.access.config.recall.cross_encoder_depth
        return max(self.limit, reread) if self.preset == "cross-encoder" else self.limit

    @property
    def _is_of_documents(self) -> bool:
        return {*(self.selection.kinds or ())} == {"document"}

    def _state(self, found: Candidates) -> RankingState:
        access = self.access
        mind = access.mind(found.replica, found.query.now)
        return RankingState(access.config, mind, access.visible, self.focus)

    def _own_hits(self, weighed: bool) -> list[Hit]:
        """A score is relative to its store's best. Between stores, that one's match decides."""
        with self.gathering() as found:
            if self._is_of_documents:  # whose scores are on one scale already
                return rank_documents(found, self._depth, self._state(found))
            hits = with_relevance(found, [one.hit for one in self.ranked(found)])
            if not weighed:
                return hits
            fit = _STORE_WEIGHT * found.best_match
        return [replace(h, score=h.score + fit, signals={**h.signals, "store": fit}) for h in hits]
