"""Ranking documents alone. They have no speaker, age or neighbours, so relevance orders them."""

from collections.abc import Sequence

import numpy as np

from vividmemory.records import Hit
from vividmemory.retrieval.boosts import RankingState, verdicts
from vividmemory.retrieval.candidates import Candidates
from vividmemory.retrieval.relevance import CLUES, chance, log_odds
from vividmemory.storage.column import Scores
from vividmemory.storage.replica.replica import Replica
from vividmemory.text.terms import overlap

_CONTENDERS = 20
_VERDICT_SPAN = 10.0  # the log-odds that a document loses if it is not trusted at all


def rank_documents(found: Candidates, limit: int, state: RankingState) -> list[Hit]:
    """Return the best documents, each by its best passage."""
    if not len(found.rows):
        return []
    parts = log_odds(found, np.arange(len(found.rows)))
    odds, hits = parts.sum(axis=0), dict[str, Hit]()
    for index in np.argsort(-odds, kind="stable").tolist():
        memory = found.replica.memory_at(row := found.rows[index])
        if memory.id in hits:
            continue
        signals = dict(zip(CLUES, parts[:, index].tolist(), strict=True))
        for signal, factor in verdicts(found.replica, memory, state):
            signals[signal] = _VERDICT_SPAN * (factor - 1)
        score, excerpt = sum(signals.values()), found.passages.texts[row]
        hits[memory.id] = Hit(memory, score, signals, excerpt, relevance=chance(odds[index]))
        if len(hits) == limit + _CONTENDERS:
            break
    return sorted(hits.values(), key=lambda hit: -hit.score)[:limit]


def varied(replica: Replica, hits: Sequence[Hit], limit: int, diversity: float) -> list[Hit]:
    """Choose by maximal marginal relevance (Carbonell & Goldstein 1998), the best hit first."""
    hits = [hit for hit in hits if hit.memory.id in replica.memories]
    if not hits:
        return []
    worth = np.array([hit.relevance for hit in hits])
    worth /= worth.max() or 1
    likeness, chosen = _likeness(replica, [hit.memory.id for hit in hits]), [0]
    while len(chosen) < min(limit, len(hits)):
        gains = (1 - diversity) * worth - diversity * likeness[chosen].max(axis=0)
        gains[chosen] = -np.inf
        chosen.append(int(gains.argmax()))
    return [hits[index] for index in chosen]


def _likeness(replica: Replica, ids: list[str]) -> Scores:
    """Return how alike each two documents are: in meaning, or with no vectors in their words."""
    if not replica.vectors:
        terms = list(map(replica.terms_of, ids))
        return np.array([[overlap(one, other) for other in terms] for one in terms], np.float64)
    sums = np.array([replica.vectors.matrix.values[replica.rows[id]].sum(axis=0) for id in ids])
    units = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
    return replica.scaled(units @ units.T)
