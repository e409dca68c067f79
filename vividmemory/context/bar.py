"""The bar that each recalled line must clear: the chance that it is of use to the model."""

import math
from collections.abc import Sequence

import numpy as np

from vividmemory.retrieval.candidates import Candidates
from vividmemory.retrieval.query.parse import Query
from vividmemory.retrieval.ranking import Ranked
from vividmemory.retrieval.weights import fitted
from vividmemory.statements.classifier import AREAS
from vividmemory.storage.column import Mask, Scores

_FITTED_MARGIN = 4.5
_NEARLY_ALL_WORDS = _SURELY_IN_AREA = 0.65
_IMPERSONAL, _GENERAL_KNOWLEDGE = 0.25, 1.8
_OFF_THE_CALENDAR = 4.0
_FEW_ROWS = 40  # smaller stores are all alike


class Clues:
    """Each public method gives the logistic model a number for the query, or one for each hit."""

    def __init__(self, found: Candidates, ranked: Sequence[Ranked]) -> None:
        self._found, self._ranked, self._query = found, ranked, found.query
        self._at = np.array([one.candidate for one in ranked], np.intp)

    def bias(self) -> float:
        return 1.0

    # The hit

    def behind(self) -> Scores:
        """How far it trails the best, by relevance or by its final score, whichever is kinder."""
        scores = np.array([(one.relevance, one.hit.score) for one in self._ranked])
        gaps: Scores = (scores.max(axis=0) - scores).min(axis=1)
        return gaps

    def meaning(self) -> Scores:
        return self._found.sentence_meaning[self._at]

    def stands_out(self) -> Scores:
        """Its meaning, without what all of this user's passages have in common."""
        return self._found.similarity[self._at]

    def chat(self) -> Scores:
        return self._found.chat_meaning[self._at]

    def told(self) -> Scores:
        return self._found.told_meaning[self._at]

    def need(self) -> Scores:
        return self._found.need[self._at]

    def tells(self) -> Scores:
        return self._found.tells[self._at]

    def lasting(self) -> Scores:
        return self._found.best_of(self._found.statements.lasting)[self._at]

    def binding(self) -> Scores:
        return self._found.best_of(self._found.statements.binding)[self._at]

    def constraint(self) -> Scores:
        return self._found.constraint_meaning[self._at]

    def said_in_passing(self) -> Scores:
        return self._found.constraint_in_chat[self._at]

    def area(self) -> Scores:
        return self._found.constraint_in_area[self._at]

    def vital(self) -> Scores:
        return self._found.vital_in_area[self._at]

    def slot(self) -> Scores:
        return self._found.in_slot[self._at]

    def words(self) -> Scores:
        return self._found.word_share[self._at]

    def topic(self) -> Scores:
        share: Scores = (self._found.stand_ins[self._at] > 0) @ self._found.words.shares
        return share

    def assistant(self) -> Mask:
        is_wanted = self._query.asks_assistant or self._query.wants_both_sides
        return self._found.is_assistant[self._at] & (not is_wanted)

    def dated(self) -> Mask | float:
        dates = self._found.dates
        return dates.within[self._found.rows[self._at]] > 0 if dates else 0.0

    def of_another_day(self) -> Mask | float:
        return self.dated() == 0 if self._query.periods else 0.0

    # The query, and how well the store matches it at all

    def best_meaning(self) -> float:
        return float(self._found.told_meaning.max())

    def crowd(self) -> float:
        """Where many hits score alike, each is unlikely to be the one."""
        scores = np.array([one.relevance for one in self._ranked])
        return math.log(np.exp(scores - scores.max()).sum())

    def length(self) -> float:
        return math.log1p(len(self._found.words.terms))

    def only_tells(self) -> float:
        return self._query.intent.tells

    def asks_when(self) -> float:
        return self._query.asks_when

    def known_words(self) -> float:
        """By the rows that the call may see: an adapter has just stored the query itself."""
        return float(self._found.words.shares @ self._found.exact.any(axis=0))

    def glossed(self) -> float:
        """Across languages a match in meaning is weak evidence, and a shared word is strong."""
        return self._found.is_glossed * self.known_words()

    def about_own_life(self) -> float:
        return self._query.is_about_own_life

    def needs_the_user(self) -> float:
        """In log-odds, since the classifier's degree of certainty tells much."""
        chance = min(max(self._query.intent.personal, 0.002), 0.998)
        return math.log(chance / (1 - chance)) / 4

    def store_size(self) -> float:
        return math.log(np.count_nonzero(self._found.allowed) + _FEW_ROWS) / 10


CLUES = tuple(name for name in vars(Clues) if not name.startswith("_"))


def clues(found: Candidates, ranked: Sequence[Ranked]) -> Scores:
    """Return a table of shape (clues, hits)."""
    reader, table = Clues(found, ranked), np.empty((len(CLUES), len(ranked)))
    for row, name in zip(table, CLUES, strict=True):
        row[:] = getattr(reader, name)()
    return table


def chances(found: Candidates, ranked: Sequence[Ranked], margin: float) -> list[float]:
    """Return a number from 0 to 1 for each hit, shifted so that the best place to cut is 0.5.

    A wider `margin` goes further down the ranking, and opens no block that would be empty.
    """
    if found.query.is_filler or not ranked:
        return [0.0] * len(ranked)
    table = clues(found, ranked)
    by_name = dict(zip(CLUES, table, strict=True))
    is_called_for = _called_for(found.query, by_name, margin)
    by_name["behind"] *= _FITTED_MARGIN / margin  # a row of the table
    log_odds = fitted(found, "bar", CLUES) @ table - _doubt(found, by_name)
    log_odds[is_called_for] = np.maximum(log_odds[is_called_for], 0)
    result: list[float] = (1 / (1 + np.exp(-np.maximum(log_odds, -50)))).tolist()
    return result


def _called_for(query: Query, clue: dict[str, Scores], margin: float) -> Mask:
    """Return the hits that a user would miss for sure, whatever the weights make of them."""
    matches = clue["words"] >= _NEARLY_ALL_WORDS / (2 if query.is_bare else 1)
    is_past = bool(query.periods) and all(one.end < query.now.date() for one in query.periods)
    if is_past and sum(emphasis == 1 for emphasis in query.terms.values()) <= 1:
        matches |= clue["dated"] > 0  # "What happened on 8 May?" has nothing else to match
    called_for: Mask = matches & (clue["behind"] <= margin)
    # The best constraint of a request's area of life comes, however far apart their words are.
    binds = (clue["area"] >= _SURELY_IN_AREA) & (clue["behind"] <= margin / 2)
    if binds.any() and query.intent.advice - query.intent.tells > 0.5:
        called_for[binds.argmax()] = True
    return called_for


def _doubt(found: Candidates, clue: dict[str, Scores]) -> Scores:
    """Return log-odds to take off, for queries to which all of a life is about equally near."""
    query, intent, doubt = found.query, found.query.intent, np.zeros(len(clue["words"]))
    is_impersonal = intent.advice > 0.5 and intent.personal < _IMPERSONAL
    if is_impersonal and not (
        query.is_about_own_life or query.is_follow_up or _asks_of_someone(found)
    ):
        doubt += _GENERAL_KNOWLEDGE
    is_of_time = intent.areas.get(AREAS.index("schedule"), 0) >= 0.5
    if query.periods and is_of_time and len(query.terms) <= 3:  # "What's on my calendar today?"
        doubt[(clue["dated"] == 0) & (clue["words"] < _NEARLY_ALL_WORDS / 2)] += _OFF_THE_CALENDAR
    return doubt


def _asks_of_someone(found: Candidates) -> bool:
    """Whether it is a question with one name, which the store has: "When did Kate move?"."""
    names = [found.words.terms.index(one) for one in found.query.names & {*found.words.terms}]
    is_question = found.query.typed.rstrip().endswith("?") and len(found.query.names) == 1
    return is_question and bool(found.exact[:, names].any())
