"""Which hits are worth telling a model."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np

from vividmemory.context.bar import chances
from vividmemory.context.trace import Trace
from vividmemory.read.search import Search
from vividmemory.records import Hit
from vividmemory.records.reports import Omission
from vividmemory.retrieval.candidates import Candidates, Question
from vividmemory.retrieval.ranking import Ranked
from vividmemory.storage.column import Mask
from vividmemory.text.traits import Trait

_CROWDED = 1.0  # log-odds
_FAINTEST_LASTING, _FAINTEST, _FAINTEST_REQUEST = 0.05, 0.2, 0.3  # in meaning
_CUE = 0.35
_MEANT, _MEANT_BY_WORDS = 0.45, 0.33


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
    bears = _has_bearing(found) if cleared else np.zeros(0, np.bool_)
    telling = [
        one
        for one in cleared
        if "linked" in one.hit.signals or (bears[one.candidate] and _tells_something(found, one))
    ]
    if search.access.space is not None:  # only a user's own life is worth a guess
        telling = [one for one in telling if found.matches_firmly[one.candidate]]
    kept = [one for one in telling if "echo" not in one.hit.signals]
    if trace:
        if trace.relevance is None:  # the user's own store is asked first
            trace.relevance = max(chance, default=0.0)
        trace.consider(one.hit for one in ranked)
        stages = ranked, cleared, telling, kept
        reasons: tuple[Omission, ...] = (
            "far_behind" if cleared else "off_topic",
            "no_bearing",
            "echo",
        )
        for (before, after), reason in zip(pairwise(stages), reasons, strict=True):
            trace.narrow((one.hit for one in before), (one.hit for one in after), reason)
        trace.narrow(
            (one.hit for one in ranked if cleared and "echo" in one.hit.signals), (), "echo"
        )
    return [(one.hit, found.question_before(one.candidate)) for one in _varied(found, kept)]


def _varied(found: Candidates, ranked: list[Ranked]) -> list[Ranked]:
    """Order them by score, but keep one long chat from taking the room of all the others."""
    taken: Counter[int] = Counter()

    def claim(one: Ranked) -> float:
        taken[sitting := found.passages.sitting.column.values.item(found.rows[one.candidate])] += 1
        return _CROWDED * math.log(taken[sitting]) - one.hit.score

    return sorted(sorted(ranked, key=lambda one: -one.hit.score), key=claim)


def _has_bearing(found: Candidates) -> Mask:
    """It matches by itself in some way, or replies to what does."""
    own = found.sentence_meaning >= np.where(found.tells, _FAINTEST, _FAINTEST_REQUEST)
    # Where vectors can tell, a word of the same topic is no match by itself.
    words = found.by_words if found.vector is None or found.is_glossed else found.exact
    own |= (words > 0) @ found.words.shares >= np.where(found.tells, 0.01, _MEANT_BY_WORDS / 2)
    statements = found.statements
    lasting = np.maximum(statements.lasting, statements.is_vital)
    own |= found.best_of(
        (statements.in_area + statements.meaning) * lasting
    ) + found.in_slot >= _FAINTEST_LASTING + _FAINTEST * (1 - found.query.intent.advice)
    own |= found.constraint_in_chat * found.query.intent.advice >= _FAINTEST_REQUEST
    if found.dates:
        own |= found.dates.within[found.rows] > 0
    bears: Mask = own | (found.matches_firmly & found.is_reply)
    return bears


def _tells_something(found: Candidates, one: Ranked) -> bool:
    """Filler does only as a reply, and a bare question only if the query is about asking."""
    at = one.candidate
    if one.hit.memory.privacy != "open" and not (
        found.word_share[at] or found.sentence_meaning[at] >= _CUE
    ):
        return False  # its area of life is no cue
    # Pasted text is not the user's life, so it comes only when it is meant.
    if found.pasted[at] > 0.5 and found.told_meaning[at] <= found.meaning[at] / 2:
        # Its "I" is not the user, so "Where do I live?" does not mean it.
        if found.query.intent.of_oneself >= 0.5 and found.has(Trait.FIRST_PERSON)[at]:
            return bool(np.count_nonzero(found.exact[at]) > 1 or found.meaning[at] >= _MEANT)
        return bool(found.word_share[at] >= _MEANT_BY_WORDS or found.meaning[at] >= _MEANT)
    number = found.best_statement(at)
    act = None if number is None else found.replica.statements.records[number].act
    if (act == "filler" and found.word_share[at] < _MEANT_BY_WORDS) or found.traits[
        at
    ] & Trait.FILLER.value:
        return bool(found.is_reply[at] and found.matches_firmly[at])
    if found.query.asks_about_asking or not found.traits[at] & Trait.ONLY_ASKS.value:
        return True
    # "What can I cook for my coeliac son?" is a question, and tells something all the same.
    return act not in (None, "request")
