"""The mechanisms that decide among relevant memories. Each gives a share of a score of 1."""

from collections.abc import Mapping, Sequence, Set
from datetime import date, datetime

from vividmemory.config.engine import RankingConfig
from vividmemory.config.mechanisms import PrimingConfig, ProspectiveConfig, StateDependenceConfig
from vividmemory.mechanisms.emotions import match
from vividmemory.mechanisms.vividness import days_between
from vividmemory.records import Memory, Pad, Period
from vividmemory.records.memory import Strength


def present_feeling(memory: Memory, strength: Strength) -> Pad:
    return strength.drift[-1] if strength.drift else memory.feeling


def in_this_state(
    vividness: float, memory: Memory, mood: Pad, rules: StateDependenceConfig
) -> float:
    """More vivid in the mood in which it was stored (Godden & Baddeley 1975)."""
    return (
        min(1, vividness + rules.boost * match(memory.mood, mood)) if rules.enabled else vividness
    )


def recency(memory: Memory, now: datetime, weights: RankingConfig) -> float:
    if memory.document:  # it has no age, and is neither new nor old
        return 0.5
    return float(0.5 ** (days_between(memory.last_said, now) / weights.recency_half_life))


def priming_bonus(words: Set[str], primed: Mapping[str, float], rules: PrimingConfig) -> float:
    """Words that were just recalled are quicker to come again (Collins & Loftus 1975)."""
    return min(rules.max_bonus, rules.per_word * sum(primed[w] for w in words & primed.keys()))


def date_bonus(
    memory: Memory, asked: Sequence[Period], today: date, rules: ProspectiveConfig
) -> float:
    """For speaking of a day that is asked about, or near (Einstein & McDaniel 1990)."""
    is_shared = any(a.start <= b.end and b.start <= a.end for a in asked for b in memory.dates)
    # The farther end counts, so that "this year" is not near.
    away = min(max(abs(day - today).days for day in (p.start, p.end)) for p in memory.dates)
    nearness = max(0, 1 - away / rules.near_within)
    return rules.shared_date_bonus * is_shared + rules.near_date_bonus * nearness
