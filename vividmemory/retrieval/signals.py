"""The signals that a score is summed from. `weights.toml` says how much each counts."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from vividmemory.retrieval.candidates import REACH, Candidates
from vividmemory.storage.column import Mask, Scores
from vividmemory.text.terms import terms
from vividmemory.text.traits import Trait

_STEPS_AWAY = np.abs(np.arange(-REACH, REACH + 1))
_NEAR = (0.92**_STEPS_AWAY)[:, None]
_PREVIOUS = REACH - 1
_PROBABLY = 0.5
_A_FAIR_MATCH = 0.3


def relative(values: Scores, least: float = 0.0) -> Scores:
    """As a share of the best, or of `least` if even the best is below that."""
    return values / (values.max(initial=least) or 1)


class Signals:
    """Each public method is a signal: one value for each candidate, or None if it does not apply.

    Values run from 0 to about 1, or to -1 for what counts against a passage.
    """

    def __init__(self, candidates: Candidates) -> None:
        self._found = candidates
        self._query = candidates.query
        self._passages = candidates.passages

    # The passage's own words and meaning

    def keyword(self) -> Scores:
        """BM25, on its own scale: a query's best match may still be a poor one."""
        bm25: Scores = np.minimum(self._found.exact.sum(axis=1), 40) / 10
        return bm25

    def topic(self) -> Scores:
        """It has a particular word ("beagle") for a general one that it lacks ("pet")."""
        return relative(self._found.stand_ins.max(axis=1, initial=0))

    def word_share(self) -> Scores:
        return self._found.word_share

    def glossed_topic(self) -> Scores | None:
        """The query's vector comes from a glossary and is rough, so its words count for more."""
        return self.topic() if self._found.is_glossed else None

    def meaning(self) -> Scores:
        return np.sqrt(self._meaning)

    def sentence(self) -> Scores:
        return relative(self._found.sentence_meaning, _A_FAIR_MATCH)

    # What its statements tell of the user

    def need(self) -> Scores:
        """It tells the kind of thing that such a query needs, perhaps in quite other words."""
        return relative(self._found.need, _A_FAIR_MATCH)

    def lasting(self) -> Scores:
        statements = self._found.statements
        return self._found.best_of(statements.need * statements.lasting)

    def constraint(self) -> Scores:
        return self._found.constraint_meaning

    def area(self) -> Scores:
        """It is a constraint or a taste in an area of life that the query touches."""
        return self._found.constraint_in_area

    def same_area(self) -> Scores:
        statements = self._found.statements
        return self._found.best_of(statements.in_area * statements.tells)

    def vital(self) -> Scores:
        statements = self._found.statements
        return (
            self._found.best_of(statements.need * statements.is_vital) + self._found.vital_in_area
        )

    def slot(self) -> Scores:
        """It sets what the query asks for, such as the employer."""
        return self._found.in_slot

    def someone_else(self) -> Scores:
        """What it tells is about someone else, and the query asks about the user."""
        found, statements = self._found, self._found.statements
        share = (statements.need + 1e-3) * statements.tells
        is_own = 1 - found.replica.statements.of_another.values[statements.numbers]
        against = found.best_of(share * is_own) - (best := found.best_of(share))
        return against / (best + 1e-9) * self._query.intent.of_oneself

    def same_chat(self) -> Scores:
        return self._found.chat_meaning * self._found.tells

    # Its surroundings: "Yes, last Friday!" means nothing by itself

    def nearby_words(self) -> Scores:
        """The turns around it have the query's words between them."""
        return relative(self._words_nearby)

    def nearby_meaning(self) -> Scores:
        nearby: Scores = (self._meaning_around * _NEAR).max(axis=0)
        return nearby

    def answers(self) -> Scores:
        """It replies to a question that has the query's words."""
        return self._words_of_question

    def short_answer(self) -> Scores:
        """The fewer words it has of its own, the more it rests on that question."""
        asked = np.maximum(
            self._words_of_question, self._found.is_reply * self._meaning_around[_PREVIOUS]
        )
        share: Scores = asked / (1 + self._fresh_terms / 3)
        return share

    # Who said it, and when

    def speaker(self) -> Mask | Scores | None:
        """The query names them first, or says "you told me". Otherwise it asks about the user."""
        found, labels, speakers = self._found, self._passages.speaker, self._query.speakers[:1]
        if not speakers and self._query.asker and self._query.is_personal:
            speakers = () if self._query.asks_assistant else (self._query.asker,)
        if self._query.wants_both_sides:
            return None
        if not speakers:
            said: Mask = found.is_assistant == self._query.asks_assistant
            return said if self._query.is_personal else np.where(said, _PROBABLY, 0.0)
        codes = labels.column.values[found.rows]
        theirs: Mask = codes == labels.codes[speakers[0]]
        name = set(terms(speakers[0]))
        theirs |= (codes == 0) & ~found.is_assistant & (not self._query.speakers)
        for index in (codes == 0).nonzero()[0].tolist():  # a note about them is as good
            theirs[index] |= not name.isdisjoint(self._passages.terms[found.rows[index]])
        return theirs if self._query.speakers else 2.0 * theirs - (codes > 0)

    def in_period(self) -> Scores | None:
        """It was said in the period that the query names, or speaks of it."""
        return self._narrowed(self._found.dates.within) if self._found.dates else None

    def near_period(self) -> Scores | None:
        return self._narrowed(self._found.dates.said) if self._found.dates else None

    def mentions_date(self) -> Scores | None:
        return self._found.dates.mentioned[self._found.rows] if self._found.dates else None

    # Whether it has the kind of thing that is asked for

    def tells_when(self) -> Mask | None:
        return self._found.has(Trait.TELLS_TIME) if self._query.asks_when else None

    def tells_name(self) -> Mask | None:
        return self._found.has(Trait.NAMES_SOMETHING) if self._query.asks_name else None

    # Whether it is worth recalling at all

    def substance(self) -> Scores:
        """It matches, and brings words that the conversation did not just have."""
        match = np.maximum(self._meaning, relative(self._found.by_words.sum(axis=1)))
        substance: Scores = match * self.fresh_words()
        return substance

    def fresh_words(self) -> Scores:
        fresh: Scores = np.log1p(np.minimum(self._fresh_terms, 30)) / 3
        return fresh

    def first_telling(self) -> Scores:
        """Its words were new to this user when it was written. An echo has none such."""
        kinds, rows = self._passages.kind, self._found.rows
        is_document = kinds.column.values[rows] == kinds.codes.get("document", -1)
        return np.where(is_document, _PROBABLY, self._found.replica.keywords.novelty(rows))

    def opener(self) -> Scores:
        """News comes at the start of a conversation."""
        window = self._found.surroundings
        earlier: Scores = (window[:REACH] != window[1 : REACH + 1]).sum(axis=0)
        return 1 / (1 + earlier)

    def note(self) -> Mask:
        """Someone chose to save it, and it has no neighbours to speak for it."""
        is_note: Mask = self._passages.role.column.values[self._found.rows] == 0
        return is_note

    def question(self) -> Scores:
        return self._against(Trait.ENDS_IN_QUESTION)

    def only_asks(self) -> Scores:
        return self._against(Trait.ONLY_ASKS)

    def tells(self) -> Scores:
        """One of its sentences says something, as opposed to asking for something."""
        return self._found.tells

    def filler(self) -> Scores:
        found = self._found
        is_filler = found.replica.statements.does(found.statements.numbers, "filler")
        only_filler = found.best_of(is_filler) > found.best_of(~is_filler) + found.pasted
        return np.where(found.has(Trait.FILLER) | only_filler, -1.0, 0.0)

    def _against(self, trait: Trait) -> Scores:
        return np.where(self._found.has(trait), -1.0, 0.0)

    @cached_property
    def _meaning(self) -> Scores:
        return relative(np.maximum(self._found.similarity, 0))

    @cached_property
    def _meaning_around(self) -> Scores:
        return self._found.around(self._meaning)

    @cached_property
    def _words_around(self) -> Scores:
        return self._found.around(self._found.by_words)

    @property
    def _words_nearby(self) -> Scores:
        nearby: Scores = (self._words_around * _NEAR[:, None]).max(axis=0) @ self._distinctive
        return nearby

    @cached_property
    def _words_of_question(self) -> Scores:
        return self._found.is_reply * relative(self._words_around[_PREVIOUS] @ self._distinctive)

    @cached_property
    def _fresh_terms(self) -> Scores:
        fresh: Scores = self._passages.fresh_terms.values[self._found.rows]
        return fresh

    @property
    def _distinctive(self) -> Scores:
        return self._found.words.distinctiveness

    def _narrowed(self, fit: Scores) -> Scores:
        """A period counts for more, the fewer memories it holds."""
        inside = fit[self._passages.alive.values].sum()
        narrowed: Scores = (
            fit[self._found.rows] * np.log1p(self._found.replica.keywords.live / (1 + inside)) / 4
        )
        return narrowed


SIGNALS = tuple(name for name in vars(Signals) if not name.startswith("_"))


def measure(candidates: Candidates) -> Scores:
    """Shaped (signals, candidates)."""
    signals, table = Signals(candidates), np.zeros((len(SIGNALS), len(candidates.rows)))
    for index, name in enumerate(SIGNALS):
        if (values := getattr(signals, name)()) is not None:
            table[index] = values
    return table


class Credit:
    """A passage is part of its own surroundings. An explanation must not credit others for that."""

    def __init__(self, found: Candidates) -> None:
        signals = Signals(found)
        words = signals._words_nearby
        self._shares = {
            ("nearby_words", "keyword"): (found.exact @ signals._distinctive, words),
            ("nearby_words", "topic"): (found.stand_ins @ signals._distinctive, words),
            ("nearby_meaning", "meaning"): (signals._meaning, signals.nearby_meaning()),
            ("same_chat", "meaning"): (found.sentence_meaning, found.chat_meaning),
        }

    def where_due(self, signals: Mapping[str, float], index: int) -> dict[str, float]:
        """Return a candidate's signals, with what its own match earned under its own signals."""
        due = dict(signals)
        for (around, own), (part, whole) in self._shares.items():
            moved = signals[around] * float(part[index] / (whole[index] or 1))
            due[around] -= moved
            due[own] += moved
        return due
