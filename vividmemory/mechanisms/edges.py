"""What ties two memories together in Yggdrasil (Collins & Loftus 1975)."""

from collections.abc import Set

from vividmemory.config.mechanisms import GraphConfig
from vividmemory.mechanisms.vividness import DAY
from vividmemory.records import Memory


def bonds(first: Memory, second: Memory, overlap: float, rules: GraphConfig) -> dict[str, float]:
    """Each kind of ordinary edge that holds between them, with its weight."""
    found = {}
    if share_an_entity(names(first), names(second), rules):
        found["entity"] = rules.entity_weight
    if share_words(overlap, rules):
        found["words"] = overlap
    days_apart = abs(first.at.timestamp() - second.at.timestamp()) / DAY
    if days_apart < rules.within_days:
        found["time"] = 1 - days_apart / rules.within_days
    if first.emotion == second.emotion != "neutral" and rules.emotion_weight:
        found["emotion"] = rules.emotion_weight
    return found


def edge_rank(kinds: dict[str, float]) -> tuple[float, float]:
    """An edge that rests on time alone ranks last: a chat is full of them."""
    return sum(weight for kind, weight in kinds.items() if kind != "time"), kinds.get("time", 0)


def names(memory: Memory) -> set[str]:
    return set(map(str.casefold, memory.entities))


def share_an_entity(first: Set[str], second: Set[str], rules: GraphConfig) -> bool:
    return bool(rules.entity_weight) and not first.isdisjoint(second)


def share_words(overlap: float, rules: GraphConfig) -> bool:
    # Above the upper bound they say the same thing, which is no association.
    return rules.min_overlap <= overlap <= rules.max_overlap


def is_root(memory: Memory, rules: GraphConfig) -> bool:
    return memory.anchored or memory.flashbulb or memory.importance >= rules.root_importance
