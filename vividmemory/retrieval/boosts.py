"""The rank stage: vividness, mood, recency and the bonuses, on top of relevance."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from vividmemory.config import Config
from vividmemory.mechanisms import at_ranking, edges
from vividmemory.mechanisms.emotions import match
from vividmemory.mechanisms.vividness import vividness
from vividmemory.records import Link, Memory
from vividmemory.records.items import StoredMood
from vividmemory.records.memory import GLOBAL
from vividmemory.records.organisation import Goal, GoalLink
from vividmemory.retrieval.candidates import Candidates
from vividmemory.retrieval.selection import weight_in
from vividmemory.retrieval.shortlist import ScoredHit
from vividmemory.storage.replica.replica import Replica
from vividmemory.text.terms import overlap

_LEAST_SPAN = 4.0  # log-odds; without it, rescaling would blow up the gap between two equals
_MOST_SPAN = 6.0  # or one hopeless hit would let vividness outweigh any match
_NEIGHBOURHOOD = 10
_MOST_NEIGHBOURS = 3


@dataclass(frozen=True, slots=True)
class RankingState:
    """Who is asking, in what state, with what on their mind."""

    config: Config
    mind: StoredMood
    scopes: frozenset[str] = frozenset({GLOBAL})
    focus: str | None = None


def weigh(found: Candidates, best: list[ScoredHit], state: RankingState) -> None:
    """Shift the scores in place. `best` is in order of relevance.

    The five-signal formula rescales relevance to 0..1 among these. Scaling its other terms up
    gives the same order, and keeps the named parts of relevance.
    """
    config, top = state.config, best[0].score
    weights = config.ranking
    full = min(max(_LEAST_SPAN, top - best[-1].score), _MOST_SPAN) / weights.relevance
    unit = full if weights.five_signal else weights.near_tie
    neighbours = _neighbours(found, best[:_NEIGHBOURHOOD], state)
    for one in best:
        total = max(0, weights.relevance - (top - one.score) / full)
        for signal, share in _shares(found, one, state.mind, neighbours.get(one.index, 0), config):
            one.shift(signal, unit * share)
            total += share
        for signal, factor in _leanings(found.replica, one.memory, state):
            one.shift(signal, unit * total * (factor - 1))
        for signal, factor in verdicts(found.replica, one.memory, state):
            one.shift(signal, full * total * (factor - 1))


def _leanings(replica: Replica, memory: Memory, state: RankingState) -> Iterator[tuple[str, float]]:
    """Factors that count as much as the profile lets cognition count."""
    if memory.cherished:
        yield "cherished", state.config.ranking.cherished
    if goals := replica.items.of(Goal):
        served = (
            goals[goal_link.goal_id] for goal_link in replica.items.citing(memory.id, GoalLink)
        )
        if priorities := [g.priority for g in served if not g.paused and g.scope in state.scopes]:
            yield "goal", 1 + state.config.goals.boost * max(priorities) / 5


def verdicts(replica: Replica, memory: Memory, state: RankingState) -> Iterator[tuple[str, float]]:
    """Factors that the caller asked for in so many words, and that count in full in any profile."""
    if memory.marks and (disputes := memory.disputes):
        yield "disputed", state.config.ranking.disputed**disputes
    if memory.trust < 1:
        yield "trust", memory.trust
    if state.focus:
        rules, weight = (
            state.config.categories,
            weight_in(replica, memory, state.focus, state.scopes),
        )
        yield "focus", rules.out_of_focus if weight is None else 1 + rules.focus_boost * weight


def _shares(
    found: Candidates, one: ScoredHit, mind: StoredMood, neighbours: int, config: Config
) -> Iterator[tuple[str, float]]:
    memory, weights, now = one.memory, config.ranking, found.query.now
    strength = found.replica.strengths[memory.id]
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


def _neighbours(found: Candidates, best: list[ScoredHit], state: RankingState) -> dict[int, int]:
    """How many of the others each is tied to, tested pair by pair so that no graph is needed.

    Ties of time or emotion alone don't count: every turn of a chat has them.
    """
    counts: dict[int, int] = {}
    if not (rules := state.config.graph).enabled:
        return counts
    citing = found.replica.items.citing
    ties = [
        (
            one,
            edges.names(one.memory),
            {link.id for link in citing(one.memory.id, Link) if link.scope in state.scopes},
        )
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
