"""The rank stage: vividness, mood, recency and the bonuses, on top of relevance."""

from collections.abc import Iterator
from itertools import combinations

from vividmemory.config import Config
from vividmemory.mechanisms import at_ranking, edges
from vividmemory.mechanisms.emotions import match
from vividmemory.mechanisms.vividness import vividness
from vividmemory.records import Link, Mind
from vividmemory.retrieval.candidates import Candidates
from vividmemory.retrieval.contenders import Contender
from vividmemory.text.terms import overlap

_LEAST_SPAN = 4.0  # log-odds; without it, rescaling would blow up the gap between two equals
_NEIGHBOURHOOD = 10
_MOST_NEIGHBOURS = 3


def weigh(found: Candidates, best: list[Contender], mind: Mind, config: Config) -> None:
    """Shift the scores in place. `best` is in order of relevance.

    The five-signal formula rescales relevance to 0..1 among these. Scaling its other terms up
    gives the same order, and keeps the named parts of relevance.
    """
    weights, top = config.ranking, best[0].score
    full = max(_LEAST_SPAN, top - best[-1].score) / weights.relevance
    unit = full if weights.five_signal else weights.near_tie
    neighbours = _neighbours(found, best[:_NEIGHBOURHOOD], config)
    for one in best:
        total = max(0, weights.relevance - (top - one.score) / full)
        for signal, share in _shares(found, one, mind, neighbours.get(one.index, 0), config):
            one.shift(signal, unit * share)
            total += share
        if one.memory.cherished:
            one.shift("cherished", unit * total * (weights.cherished - 1))
        if one.memory.marks and (disputes := one.memory.disputes):  # no near-tie: it was meant
            one.shift("disputed", full * total * (weights.disputed**disputes - 1))


def _shares(
    found: Candidates, one: Contender, mind: Mind, neighbours: int, config: Config
) -> Iterator[tuple[str, float]]:
    memory, weights, now = one.memory, config.ranking, found.query.now
    strength = found.view.strengths[memory.id]
    vivid = vividness(memory, strength, now, config)
    if any(mind.mood):
        vivid = at_ranking.in_this_state(vivid, memory, mind.mood, config.state_dependence)
        yield "mood", weights.mood * match(at_ranking.present_feeling(memory, strength), mind.mood)
    yield "vividness", weights.vividness * vivid
    yield "recency", weights.recency * at_ranking.recency(memory, now, weights)
    if mind.primed and config.priming.enabled:
        yield "priming", at_ranking.priming_bonus(one.terms, mind.primed, config.priming)
    if memory.dates and config.prospective.enabled:
        asked = found.query.periods
        yield "dates", at_ranking.date_bonus(memory, asked, now.date(), config.prospective)
    if memory.image and config.imagery.enabled:
        yield "image", config.imagery.bonus
    if neighbours:
        yield "neighbours", config.graph.neighbour_bonus * min(neighbours, _MOST_NEIGHBOURS)


def _neighbours(found: Candidates, best: list[Contender], config: Config) -> dict[int, int]:
    """How many of the others each is tied to, tested pair by pair so that no graph is needed.

    Ties of time or emotion alone don't count: every turn of a chat has them.
    """
    counts: dict[int, int] = {}
    if not (rules := config.graph).enabled:
        return counts
    citing = found.view.items.citing
    ties = [
        (one, edges.names(one.memory), {link.id for link in citing(one.memory.id, Link)})
        for one in best
    ]
    for (first, names, links), (second, other_names, other_links) in combinations(ties, 2):
        if (
            edges.share_words(overlap(first.terms, second.terms), rules)
            or (names and edges.share_an_entity(names, other_names, rules))
            or (links and not links.isdisjoint(other_links))
        ):
            for index in (first.index, second.index):
                counts[index] = counts.get(index, 0) + 1
    return counts
