"""What being recalled does to a memory, to its rivals and to the next query."""

import heapq
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from random import Random

from vividmemory.config.mechanisms import (
    InvoluntaryConfig,
    PrimingConfig,
    ReconsolidationConfig,
    SuppressionConfig,
)
from vividmemory.mechanisms.at_ranking import present_feeling
from vividmemory.mechanisms.emotions import blend
from vividmemory.records import Memory, Pad
from vividmemory.records.memory import Strength
from vividmemory.text.terms import overlap

DRIFT_STEPS = 5
_MOST_PRIMED = 64
_FAINTEST_PRIMING = 0.1
_LEAST_STABILITY = 0.5


def reconsolidated(
    memory: Memory, strength: Strength, mood: Pad, rules: ReconsolidationConfig
) -> Strength:
    """Its feeling moves toward the mood of the recall (Nader et al. 2000)."""
    before = present_feeling(memory, strength)
    after = blend(before, mood, rules.rate)
    if not rules.enabled or memory.flashbulb or after == before:
        return strength
    return replace(strength, drift=(*(strength.drift or [before])[-DRIFT_STEPS:], after))


def primed(
    before: Mapping[str, float], recalled: Iterable[str], rules: PrimingConfig
) -> dict[str, float]:
    """One tick of spreading activation (Collins & Loftus 1975). Earlier words go first."""
    levels = dict.fromkeys(recalled, 1.0)
    for word, level in before.items():
        if level * rules.decay >= _FAINTEST_PRIMING:
            levels.setdefault(word, round(level * rules.decay, 3))
    return dict(heapq.nlargest(_MOST_PRIMED, levels.items(), key=lambda pair: pair[1]))


def is_rival(recalled: Set[str], other: Set[str], rules: SuppressionConfig) -> bool:
    return overlap(recalled, other) >= rules.min_overlap


def suppressed(strength: Strength, rules: SuppressionConfig) -> Strength:
    """Retrieval-induced forgetting (Anderson et al. 1994)."""
    least = min(strength.stability, _LEAST_STABILITY)
    return replace(strength, stability=max(least, strength.stability - rules.loss))


def mind_wanders(rng: Random, rules: InvoluntaryConfig) -> bool:
    """Whether a memory comes unasked this time (Berntsen 2009)."""
    return rules.enabled and rng.random() < rules.chance


def involuntary(distant: Sequence[Memory], rng: Random) -> Memory:
    """The weightier and the more stirring, the likelier."""
    return rng.choices(distant, [m.importance * (1 + m.feeling.arousal) for m in distant])[0]
