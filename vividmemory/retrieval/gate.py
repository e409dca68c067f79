"""Whether a prompt has anything to do with this user's memories, and which ones bear on it."""

import math

import numpy as np

from vividmemory.retrieval.candidates import REACH, Candidates
from vividmemory.storage.column import Mask, Scores
from vividmemory.text.traits import NOT_A_STATEMENT, Trait

CLUES = ("bias", "meaning", "words", "topic", "known_words", "personal", "dated", "store_size")

_FAINTEST_MEANING = 0.2


def clues(found: Candidates) -> Scores:
    """What the gate's logistic model reads, in the order of `CLUES`."""
    query, index, words = found.query, found.view.keywords, found.words
    telling = ~found.has(Trait.FILLER)
    emphasis = np.array([query.terms[term] for term in words.terms])
    # Half a term of doubt: one shared word out of one is less sure than four out of four.
    shares = emphasis / (emphasis.sum() + 0.5)
    return np.array(
        [
            1.0,
            _meaning(found)[telling].max(initial=0),
            ((found.exact > 0) @ shares)[telling].max(initial=0),
            ((found.stand_ins > 0) @ shares).max(initial=0),
            shares @ [index.frequency(term) > 0 for term in words.terms],
            query.is_personal,
            bool(found.dates and found.dates.within[found.rows].any()),
            math.log(index.live + 1) / 10,
        ]
    )


def relevance(found: Candidates, weights: Scores) -> float:
    """From 0 to 1. The weights are shifted so that the best place to cut is 0.5."""
    return 0.0 if found.query.is_filler else 1 / (1 + math.exp(-clues(found) @ weights))


def has_bearing(found: Candidates) -> Mask:
    """It matches by itself in some way, or is said right after a passage that does."""
    own = (_meaning(found) >= _FAINTEST_MEANING) | (found.exact + found.stand_ins).any(axis=1)
    if found.dates:
        own |= found.dates.within[found.rows] > 0
    answers: Mask = found.is_reply & (found.around(own.astype(np.float64))[REACH - 1] > 0)
    says_nothing = Trait.FILLER if found.query.asks_about_asking else NOT_A_STATEMENT
    return answers | (own & ~found.has(says_nothing))


def _meaning(found: Candidates) -> Scores:
    """Cosines on a scale where unrelated text is at 0, whichever encoder made them."""
    baseline = found.view.signature.baseline if found.view.signature else 0.0
    return np.maximum(found.cosine - baseline, 0) / max(1 - baseline, 1e-6)
