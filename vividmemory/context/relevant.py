"""Which hits are worth telling a model."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from vividmemory.context.bar import chances
from vividmemory.context.trace import Trace
from vividmemory.read.search import Search
from vividmemory.records import Hit
from vividmemory.records.reports import Measure, Omission
from vividmemory.retrieval.candidates import Candidates, Question
from vividmemory.retrieval.ranking import Ranked
from vividmemory.retrieval.signals import Credit
from vividmemory.storage.column import Mask, Scores
from vividmemory.text.traits import Trait

_CROWDED = 1.0  # log-odds
_FAINTEST_LASTING, _FAINTEST, _FAINTEST_REQUEST = 0.05, 0.2, 0.3  # in meaning
_CUE = 0.35
_MEANT, _MEANT_BY_WORDS = 0.45, 0.33

_Grounds = dict[str, tuple[Scores | Mask, Scores | float]]
"""By name, each candidate's value and the least that will do."""


def relevant_hits(
    search: Search, found: Candidates, trace: Trace | None
) -> list[tuple[Hit, Question | None]]:
    """Return those that clear the bar, each with the question that it needs beside it."""
    rules, ranked = search.access.config.block, search.ranked(found)
    chance = chances(found, ranked, rules.score_margin)
    cleared = [one for one, its in zip(ranked, chance, strict=True) if its >= rules.min_relevance]
    # What a link brought up need not match by itself.
    cleared += [
        one for one in ranked if cleared and "linked" in one.hit.signals and one not in cleared
    ]
    own_faults = faults(found, cleared, is_shared=search.access.space is not None)
    kept = [one for one, fault in zip(cleared, own_faults, strict=True) if fault is None]
    if trace:
        grounds = _grounds(found)
        _note_measures(trace, found, ranked, chance, rules.min_relevance, grounds)
        for one, fault in zip(cleared, own_faults, strict=True):
            if fault:
                trace.drop(one.hit.memory.id, fault)
        # An echo has given its score to its source, which is why it is behind.
        trace.narrow(
            (one.hit for one in ranked if cleared and one.hit.signals.get("echo")), (), "echo"
        )
        under: Omission = "small_talk" if found.query.is_filler else "off_topic"
        hits = [one.hit for one in ranked]
        trace.narrow(hits, (one.hit for one in cleared), "far_behind" if cleared else under)
        trace.came_as(
            (one.hit for one in kept if _is_a_constraint(found, one, grounds)), "constraint"
        )
        trace.came_as((one.hit for one in kept if "linked" in one.hit.signals), "linked")
    return [(one.hit, found.question_before(one.candidate)) for one in _varied(found, kept)]


def faults(found: Candidates, hits: list[Ranked], is_shared: bool = False) -> list[Omission | None]:
    """Return what keeps out each of these hits, though it may have cleared the bar."""
    grounds = _grounds(found) if hits else {}
    bears = np.any([value >= needed for value, needed in grounds.values()], axis=0)
    return [_fault(found, one, bears, is_shared) for one in hits]


def _fault(found: Candidates, one: Ranked, bears: Mask, is_shared: bool) -> Omission | None:
    if "linked" not in one.hit.signals:
        if not bears[one.candidate]:
            return "no_bearing"
        if fault := _tells_nothing(found, one):
            return fault
    if is_shared and not found.matches_firmly[one.candidate]:
        return "faint_in_space"  # only a user's own life is worth a guess
    return "echo" if "echo" in one.hit.signals else None


def _note_measures(
    trace: Trace,
    found: Candidates,
    ranked: list[Ranked],
    chances: list[float],
    bar: float,
    grounds: _Grounds,
) -> None:
    if trace.relevance is None:  # the user's own store is asked first
        trace.relevance = max(chances, default=0.0)
    best, credit = max((one.hit.score for one in ranked), default=0.0), Credit(found)
    for one, chance in zip(ranked, chances, strict=True):
        at, size = one.candidate, len(found.rows)
        measures = [
            Measure(name, float(value[at]), float(np.broadcast_to(needed, size)[at]))
            for name, (value, needed) in grounds.items()
        ]
        hit = replace(one.hit, signals=credit.where_due(one.hit.signals, at))
        trace.judged(hit, Measure("chance", chance, bar), best - hit.score, measures)


def _is_a_constraint(found: Candidates, one: Ranked, grounds: _Grounds) -> bool:
    """It lacks the query's words, and bears on it as a constraint, a taste or something vital."""
    at, statements = one.candidate, found.statements
    met = {name for name, (value, needed) in grounds.items() if (value >= needed)[at]}
    binds = found.best_of(np.maximum(statements.binding, statements.is_vital))[at] >= 0.5
    return bool(binds and "words" not in met and met & {"lasting", "in_passing"})


def _varied(found: Candidates, ranked: list[Ranked]) -> list[Ranked]:
    """Order them by score, but keep one long chat from taking the room of all the others."""
    taken: Counter[int] = Counter()

    def claim(one: Ranked) -> float:
        taken[sitting := found.passages.sitting.column.values.item(found.rows[one.candidate])] += 1
        return _CROWDED * math.log(taken[sitting]) - one.hit.score

    return sorted(sorted(ranked, key=lambda one: -one.hit.score), key=claim)


def _grounds(found: Candidates) -> _Grounds:
    """It must match by itself in one of these ways, or reply to what does."""
    statements, advice = found.statements, found.query.intent.advice
    # Where vectors can tell, a word of the same topic is no match by itself.
    words = found.by_words if found.vector is None or found.is_glossed else found.exact
    lasting = np.maximum(statements.lasting, statements.is_vital)
    grounds: _Grounds = {
        "meaning": (found.sentence_meaning, np.where(found.tells, _FAINTEST, _FAINTEST_REQUEST)),
        "words": (
            (words > 0) @ found.words.shares,
            np.where(found.tells, 0.01, _MEANT_BY_WORDS / 2),
        ),
        "lasting": (
            found.best_of((statements.in_area + statements.meaning) * lasting) + found.in_slot,
            _FAINTEST_LASTING + _FAINTEST * (1 - advice),
        ),
        "in_passing": (found.constraint_in_chat * advice, _FAINTEST_REQUEST),
        "reply": (found.matches_firmly & found.is_reply, 1),
    }
    if found.dates:
        grounds["date"] = found.dates.within[found.rows] > 0, 1
    return grounds


def _tells_nothing(found: Candidates, one: Ranked) -> Omission | None:
    """Filler tells only as a reply, and a bare question only if the query is about asking."""
    at = one.candidate
    if one.hit.memory.privacy != "open" and not (
        found.word_share[at] or found.sentence_meaning[at] >= _CUE
    ):
        return "private"  # its area of life is no cue
    # Pasted text is not the user's life, so it comes only when it is meant.
    if found.pasted[at] > 0.5 and found.told_meaning[at] <= found.meaning[at] / 2:
        has_the_words = found.word_share[at] >= _MEANT_BY_WORDS
        # Its "I" is not the user, so "Where do I live?" does not mean it.
        if found.query.intent.of_oneself >= 0.5 and found.has(Trait.FIRST_PERSON)[at]:
            has_the_words = np.count_nonzero(found.exact[at]) > 1
        return None if has_the_words or found.meaning[at] >= _MEANT else "pasted"
    act = found.act_of(at)
    if (act == "filler" and found.word_share[at] < _MEANT_BY_WORDS) or found.traits[
        at
    ] & Trait.FILLER.value:
        return None if found.is_reply[at] and found.matches_firmly[at] else "filler"
    if found.query.asks_about_asking or not found.traits[at] & Trait.ONLY_ASKS.value:
        return None
    # "What can I cook for my coeliac son?" is a question, and tells something all the same.
    return "only_asks" if act in (None, "request") else None
