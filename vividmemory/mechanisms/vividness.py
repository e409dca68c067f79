"""The forgetting curve (Ebbinghaus 1885) and the spacing effect (Cepeda et al. 2006)."""

import math
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np

from vividmemory.config import VividnessConfig
from vividmemory.records import Strength, Tier

DAY = 86_400.0


def first_strength(at: datetime, arousal: float, curve: VividnessConfig) -> Strength:
    """High arousal slows fading (McGaugh 2004)."""
    stability = curve.initial_stability * (1 + curve.arousal_gain * arousal)
    return Strength(stability=min(stability, curve.max_stability), reinforced_at=at)


def retrieval_strength(seconds_since_reinforced: Any, stability: Any) -> Any:
    """For numbers or arrays alike. A clock that went back counts as no time."""
    return np.exp(np.maximum(seconds_since_reinforced, 0) / (-DAY * stability))


def vividness(importance: Any, seconds_since_reinforced: Any, stability: Any) -> Any:
    return importance / 10 * retrieval_strength(seconds_since_reinforced, stability)


def storage_strength(strength: Strength) -> float:
    """Bjork & Bjork 1992: unlike retrieval strength, it never falls."""
    return 1 - math.exp(-(1 + strength.recalls) / 4)


def reinforced(strength: Strength, now: datetime, curve: VividnessConfig) -> Strength:
    """A spaced recall multiplies stability, by less each time. A massed one adds nothing."""
    if (now - strength.reinforced_at).total_seconds() < curve.massed_within * DAY:
        return strength
    gain = 1 + (curve.spacing_gain - 1) * curve.gain_decay**strength.recalls
    stability = min(strength.stability * gain, curve.max_stability)
    return replace(strength, stability=stability, reinforced_at=now, recalls=strength.recalls + 1)


def tier(vividness: float, curve: VividnessConfig) -> Tier:
    if vividness < curve.cold_below:
        return "cold"
    return "hot" if vividness >= curve.hot_above else "warm"
