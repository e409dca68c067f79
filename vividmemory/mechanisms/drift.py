"""How far recall has moved what memories feel like (Schacter 2001)."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from vividmemory.config.mechanisms import DriftConfig
from vividmemory.mechanisms.at_ranking import present_feeling
from vividmemory.mechanisms.emotions import polarity
from vividmemory.records import Memory, Pad
from vividmemory.records.memory import Strength

_FEWEST_MEMORIES = 3


def distance(memory: Memory, strength: Strength) -> float:
    return math.dist(memory.feeling, present_feeling(memory, strength))


def speed(strength: Strength) -> float:
    """The mean step over the last five recalls."""
    return fmean(math.dist(a, b) for a, b in pairwise(strength.drift)) if strength.drift else 0.0


def bias(feelings: Sequence[Pad], rules: DriftConfig) -> tuple[int, float] | None:
    """The polarity that most of an entity's memories share, and their share, if it is too high."""
    if len(feelings) >= _FEWEST_MEMORIES:
        signs = list(map(polarity, feelings))
        for sign in (1, -1):
            if (share := signs.count(sign) / len(signs)) > rules.bias_above:
                return sign, share
    return None
