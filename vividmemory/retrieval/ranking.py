"""From candidates and their signals to hits, best first."""

import math
from dataclasses import dataclass
from datetime import date

import numpy as np

from vividmemory.config.mechanisms import GraphConfig
from vividmemory.records import Hit, Link
from vividmemory.retrieval.boosts import RankingState, weigh
from vividmemory.retrieval.candidates import Candidates
from vividmemory.retrieval.echoes import echoes
from vividmemory.retrieval.revisions import LEAST_CHANCE, LIKELY, revisions
from vividmemory.retrieval.shortlist import ScoredHit, by_score, folded, scored, shortlist
from vividmemory.retrieval.signals import SIGNALS, measure
from vividmemory.storage.column import Scores

_CONTENDERS = 20
_CONTENDERS_FOR_FIVE_SIGNALS = 50
_REVISED = 3  # so many of the best hits give way to their later values
_GUESSED = 2
_MAY_REVISE = 0.15
_REACH = 4.0  # the likelier an update, the worse it may match the query and still come first
_STRETCHES = 8  # into which an overview cuts a history
_CROWDED = 0.6  # log-odds that each better hit of the same stretch costs
_ACTIVATING = 3  # the best so many spread activation
_LINK_COST = 4.0  # log-odds that a memory stays below its source, over a link of no strength
_JUST_PAST = 0.01


@dataclass(frozen=True, slots=True)
class Ranked:
    hit: Hit
    candidate: int
    """Its index among the candidates."""
    relevance: float
    """Its score before cognition."""


def rank(found: Candidates, weights: Scores, limit: int, state: RankingState) -> list[Ranked]:
    config = state.config
    if not len(found.rows):
        return []
    parts = measure(found) * weights[:, None]
    scores = parts.sum(axis=0)
    activation = _spread(found, scores, config.graph, state.scopes)
    for index, lift in activation.items():
        scores[index] += lift
    count = _CONTENDERS_FOR_FIVE_SIGNALS if config.ranking.five_signal else _CONTENDERS
    is_overview = found.query.intent.overview >= 0.5
    best = folded(
        shortlist(found, scores, max(count, 3 * limit if is_overview else limit + limit // 2))
    )
    if is_overview:
        best = _covering(best)
    relevance = {one.index: one.score for one in best}
    weigh(found, best, state)
    best = _current_first(found, _sources_first(found, by_score(best)), scores)[:limit]
    ranked = []
    for one, values in zip(best, parts.T[[one.index for one in best]].tolist(), strict=True):
        signals = dict(zip(SIGNALS, values, strict=True)) | one.shifts
        if one.index in activation:
            signals["linked"] = activation[one.index]
        hit = Hit(one.memory, one.score, signals, found.passages.texts[one.row])
        ranked.append(Ranked(hit, one.index, relevance.get(one.index, one.score)))
    return ranked


def _spread(
    found: Candidates, scores: Scores, rules: GraphConfig, scopes: frozenset[str]
) -> dict[int, float]:
    """What each candidate gains by a link to one of the very best (Collins & Loftus 1975)."""
    lifts: dict[int, float] = {}
    if not (rules.enabled and rules.spread and found.replica.items.of(Link)):
        return lifts
    for source in np.argsort(-scores)[:_ACTIVATING].tolist():
        for row, link in found.linked(found.rows[source]):
            if link.scope in scopes and (index := found.index_of(row)) is not None:
                reached = scores[source] - _LINK_COST * (1 - rules.spread * link.weight)
                if (lift := float(reached - scores[index])) > lifts.get(index, 0):
                    lifts[index] = lift
    return lifts


def _covering(best: list[ScoredHit]) -> list[ScoredHit]:
    """Spread the hits over the history, so that its busiest part does not take every place."""
    start, end = min(one.at for one in best), max(one.at for one in best)
    stretch = {one.index: int((one.at - start) * _STRETCHES / (end - start + 1)) for one in best}
    taken = [0] * _STRETCHES
    for one in best:
        one.shift("coverage", -_CROWDED * taken[stretch[one.index]])
        taken[stretch[one.index]] += 1
    return by_score(best)


def _sources_first(found: Candidates, best: list[ScoredHit]) -> list[ScoredHit]:
    for echo, source in echoes(found, [one for one in best if not one.memory.document]):
        lead = max(0, echo.score - source.score)  # it matches for its source's words: they swap
        echo.shift("echo", -lead)
        if lead:
            source.shift("echoed", lead)
    return by_score(best)


def _current_first(found: Candidates, best: list[ScoredHit], scores: Scores) -> list[ScoredHit]:
    """Put each revision above what it revises or, if an earlier time is asked about, below it."""
    query, by_id = found.query, {one.memory.id: one for one in best}
    olds = [(one, found.best_statement(one.index)) for one in best[:_REVISED]]
    stated = [(one, number) for one, number in olds if number is not None]
    end = max((period.end for period in query.periods), default=date.max)
    if query.periods:  # the value of that time may be anywhere behind
        olds = [(one, found.best_statement(one.index)) for one in best[_REVISED:]]
        stated += [(one, number) for one, number in olds if number is not None]
    for (old, _), later in zip(
        stated, revisions(found, [n for _, n in stated], _GUESSED), strict=True
    ):
        for revision in sorted(later, key=lambda one: one.memory.last_said, reverse=True):
            new = by_id.get(revision.memory.id)
            if revision.memory.at.date() > end:
                if new and revision.chance >= _MAY_REVISE and old.memory.at.date() <= end:
                    old.shift("of_that_time", max(0, new.score + _JUST_PAST - old.score))
                continue
            if old not in best[:_REVISED] or (
                query.asks_past and not query.periods and not revision.corrects
            ):
                continue
            index = found.index_of(found.replica.statements.row.values[revision.number])
            if new is None and index is not None:
                (new,) = scored(found, np.array([index]), scores, {})
                by_id[new.memory.id] = new
            is_likely = not (query.speakers or query.periods or query.is_follow_up or query.is_bare)
            is_likely &= not revision.corrects or revision.chance >= LIKELY
            reach = _REACH * math.log(revision.chance / LEAST_CHANCE)
            reach *= 1 - query.intent.advice / 2  # a request has many answers, and no one current
            if new and (revision.is_sure or (is_likely and old.score - new.score < reach)):
                rivals = [
                    old,
                    *(
                        by_id[r.memory.id]
                        for r in later
                        if r.memory.id in by_id and r.memory.at < new.memory.at
                    ),
                ]
                lead = max(one.score for one in rivals) + _JUST_PAST * len(rivals) - new.score
                if lead > 0 and old.at <= new.at:
                    new.shift("newer", lead)
    return by_score(list(by_id.values()))
