"""From candidates and their signals to hits, best first."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from vividmemory.config import Config
from vividmemory.mechanisms.vividness import vividness
from vividmemory.records import Hit
from vividmemory.retrieval.candidates import Candidates
from vividmemory.retrieval.rivals import Contender, about_others, contenders, echoes, updates
from vividmemory.retrieval.signals import SIGNALS, measure
from vividmemory.storage.column import Rows, Scores
from vividmemory.text.traits import Trait

_NAMES = (*SIGNALS, "vividness")
_COMPARED = 20  # the best so many are compared with each other
_COMPARED_FOR_UPDATES = 10
_SOURCES = 3
_REPEAT_PENALTY = 10.0
_JUST_PAST = 0.01


@dataclass(frozen=True, slots=True)
class Ranked:
    hit: Hit
    candidate: int
    """Its index among the candidates."""


def rank(found: Candidates, weights: Scores, limit: int, config: Config) -> list[Ranked]:
    parts = np.vstack([measure(found) * weights[:, None], _vividness(found, config)])
    scores = parts.sum(axis=0)
    indices, repeats = _best_of_each_memory(found, scores, max(limit, _COMPARED))
    best = contenders(found, _with_sources(found, indices, scores), scores)
    shifts = _compare(found, best, repeats)
    best = sorted(best, key=lambda one: -one.score)[:limit]
    ranked = []
    for one, values in zip(best, parts.T[[one.index for one in best]].tolist(), strict=True):
        signals = dict(zip(_NAMES, values, strict=True)) | shifts[one.index]
        hit = Hit(found.view.memory_at(one.row), one.score, signals, found.passages.texts[one.row])
        ranked.append(Ranked(hit, one.index))
    return ranked


def _vividness(found: Candidates, config: Config) -> Scores:
    passages, rows = found.passages, found.rows
    age = found.query.now.timestamp() - passages.reinforced_at.values[rows]
    vivid: Scores = vividness(
        passages.importance.values[rows], age, passages.stability.values[rows]
    )
    return config.recall.vividness_weight * vivid


def _best_of_each_memory(found: Candidates, scores: Scores, count: int) -> tuple[Rows, set[int]]:
    """Best first; and which of them say the very same as a better one, and only fill up places."""
    ids, texts, rows, voices = found.passages.ids, found.passages.texts, found.rows, found.voice
    seen_ids, seen_texts = set(), set()
    distinct: list[int] = []
    repeats: list[int] = []
    order = np.lexsort((rows, found.passages.at.values[rows], scores))[::-1]
    for index, row, voice in zip(
        order.tolist(), rows[order].tolist(), voices[order].tolist(), strict=True
    ):
        if ids[row] not in seen_ids:
            (repeats if (texts[row], voice) in seen_texts else distinct).append(index)
            seen_ids.add(ids[row])
            seen_texts.add((texts[row], voice))
            if len(distinct) == count:
                break
    return np.array([*distinct, *repeats][:count], np.intp), set(repeats)


def _with_sources(found: Candidates, indices: Rows, scores: Scores) -> Rows:
    """If the assistant has taken the places, add the user's best turns: it may be echoing them."""
    if (found.voice[indices] % 2).sum() < _COMPARED / 2:
        return indices
    ids = found.passages.ids
    placed = {ids[row] for row in found.rows[indices].tolist()}
    told = ((found.voice % 2 == 0) & ~found.has(Trait.ONLY_ASKS | Trait.FILLER)).nonzero()[0]
    sources = {ids[found.rows[i]]: i for i in told[np.argsort(scores[told])[-_SOURCES:]].tolist()}
    return np.array([*indices, *(i for id, i in sources.items() if id not in placed)], np.intp)


def _compare(
    found: Candidates, best: list[Contender], repeats: set[int]
) -> dict[int, dict[str, float]]:
    """Change the scores of rivals in place, and return the changes as signals, by candidate."""
    shifts: dict[int, dict[str, float]] = defaultdict(dict)

    def shift(one: Contender, signal: str, change: float) -> None:
        one.score += change
        shifts[one.index][signal] = shifts[one.index].get(signal, 0) + change

    for one in best:
        if one.index in repeats:
            shift(one, "repeat", -_REPEAT_PENALTY)
    for echo, source in echoes(found, best):
        if echo.score > source.score:  # the source is what it matches for, so they swap places
            lead = echo.score - source.score
            shift(source, "echoed", lead)
            shift(echo, "echo", -lead)
        else:
            shift(echo, "echo", 0.0)
    for other, own in about_others(found.query, best[:_COMPARED_FOR_UPDATES]):
        shift(other, "someone_else", min(0, own.score - _JUST_PAST - other.score))
    for new, old in updates(found, best[:_COMPARED_FOR_UPDATES]):
        shift(new, "newer", max(0, old.score + _JUST_PAST - new.score))
    return shifts
