"""What ties two memories together in Yggdrasil (Collins & Loftus 1975)."""

from vividmemory.config import GraphConfig
from vividmemory.mechanisms.vividness import DAY
from vividmemory.records import Memory


def bonds(first: Memory, second: Memory, overlap: float, rules: GraphConfig) -> dict[str, float]:
    """Each kind of edge that holds between them, with its weight."""
    found = {}
    # Above the upper bound they say the same thing, which is no association.
    if rules.min_overlap <= overlap <= rules.max_overlap:
        found["words"] = overlap
    days_apart = abs((first.at - second.at).total_seconds()) / DAY
    if days_apart < rules.within_days:
        found["time"] = 1 - days_apart / rules.within_days
    if first.emotion == second.emotion != "neutral" and rules.emotion_weight:
        found["emotion"] = rules.emotion_weight
    return found
