"""The few hundred rows worth scoring, and what is known of how each matches."""

import re
from collections import Counter
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vividmemory.embedding.encoder import Vectors
from vividmemory.records import Link, Memory
from vividmemory.records.memory import MACHINE_ROLES
from vividmemory.records.statements import CORRECTING_ACTS, Act
from vividmemory.retrieval.matching import match_dates, match_words
from vividmemory.retrieval.query.parse import Query
from vividmemory.retrieval.statements import StatementMatches, notable_rows
from vividmemory.statements.classifier import model_of
from vividmemory.statements.relations import relations_of
from vividmemory.storage.column import Mask, Rows, Scores, best
from vividmemory.storage.replica.bm25 import Postings
from vividmemory.storage.replica.replica import Replica
from vividmemory.text.scripts import HAN
from vividmemory.text.traits import Trait

REACH = 4
"""How many passages on either side count as a row's surroundings."""

_SEEDS = 60  # from each of keywords, vectors and dates
_SEEDS_WITH_NEIGHBOURS = 25
_SEEDS_OF_CHATS = 6
_QUERY_CENTRING = 0.7  # a question has less of the store's common centre in it than a turn has
_STANDS_ALONE = 4  # terms
_CHINESE = re.compile(f"[{HAN}]{{2}}").search
_QUESTION = re.compile(r"[^.!?。！？\n]+[?？]")
_CROWDING = 15
_FIRM_MEANING = 0.3
_PRIOR_ROWS = 30  # keeps a small store's mean vector near zero


class Question(NamedTuple):
    """The passage that a short reply answers."""

    memory: Memory
    text: str


class Candidates:
    """Arrays have one value for each of `rows`, unless they say otherwise."""

    def __init__(
        self,
        replica: Replica,
        query: Query,
        vector: Vectors | None,
        allowed: Mask,
        limit: int,
        is_default_encoder: bool,
    ) -> None:
        self.replica, self.passages, self.query = replica, replica.passages, query
        self.words = match_words(replica, query, allowed)
        self.dates = match_dates(replica.passages, query)
        self.vector, self.allowed = vector, allowed
        self.relations = relations_of(model_of(replica.signature))
        self.chances_of_ending: dict[tuple[int, int], float] = {}
        self.need_vector = None if vector is None else self.relations.needed_by(vector)
        self.rows = self._choose(allowed, max(_SEEDS, 2 * limit))
        self._index = np.full(len(allowed), len(self.rows), np.int32)
        self._index[self.rows] = np.arange(len(self.rows))
        self.traits = self.passages.traits.values[self.rows]
        self.is_glossed = is_default_encoder and bool(_CHINESE(query.text))
        self.cosine, self.similarity = self._compare()
        if vector is not None and not (is_read := replica.is_read(self.rows)).all():
            # Their words must stand in for their meaning.
            self.cosine[~is_read] = self.similarity[~is_read] = self.word_share[~is_read]
        numbers, self._owners = replica.statements.within(self.rows)
        self.statements = self.match(numbers)

    def has(self, trait: Trait) -> Mask:
        found: Mask = (self.traits & trait.value) != 0
        return found

    def index_of(self, row: int) -> int | None:
        return int(self._index[row]) if self._index[row] < len(self.rows) else None

    def may_offer(self, memory: Memory) -> bool:
        """Whether it may be told unasked, under the call's filters. It need be no candidate."""
        is_allowed = self.allowed[self.replica.rows[memory.id][0]] and not memory.is_retired
        return bool(is_allowed) and memory.privacy == "open" and not memory.disputes

    def linked(self, row: int) -> list[tuple[int, Link]]:
        """The first row of each memory that is linked to this row's, with the link."""
        id = self.passages.ids[row]
        return [
            (self.replica.rows[other][0], link)
            for link in self.replica.items.citing(id, Link)
            for other in link.sources
            if other != id
        ]

    @cached_property
    def surroundings(self) -> Rows:
        """Rows, shaped (2 * REACH + 1, candidates): from the earliest to the latest."""
        threads = self.passages.threads
        window = np.empty((2 * REACH + 1, len(self.rows)), np.intp)
        window[REACH] = self.rows
        for step in range(REACH):
            window[REACH - step - 1] = threads.before.values[window[REACH - step]]
            window[REACH + step + 1] = threads.after.values[window[REACH + step]]
        return window

    @cached_property
    def _surrounding_candidates(self) -> Rows:
        indices: Rows = self._index[self.surroundings].astype(np.intp)
        return indices

    def around(self, values: Scores) -> Scores:
        """`values` for the surroundings. A row that is no candidate matched nothing: it has 0."""
        padded = np.concatenate([values, np.zeros((1, *values.shape[1:]), values.dtype)])
        return padded.take(self._surrounding_candidates, axis=0)

    def match(self, numbers: Rows) -> StatementMatches:
        """Compare any of the user's statements with the query."""
        statements, cosines = self.replica.statements, np.zeros((len(numbers), 2))
        if (
            self.vector is not None
            and self.need_vector is not None
            and statements.vectors is not None
        ):
            both = np.column_stack([self.vector, self.need_vector])
            cosines += statements.vectors.values.take(numbers, axis=0) @ both
            is_read = self.replica.is_read(statements.row.values[numbers])
            cosines = self.replica.scaled(cosines) * is_read[:, None]
        return StatementMatches(statements, numbers, cosines, self.query.intent)

    @cached_property
    def meaning(self) -> Scores:
        return self.replica.scaled(self.cosine)

    def best_of(self, values: Scores | Mask) -> Scores:
        """Return each row's highest value, given one for each of `statements`."""
        highest = np.zeros(len(self.rows))
        np.maximum.at(highest, self._owners, values.astype(np.float64))
        return highest

    def best_statement(self, index: int) -> int | None:
        """Return the number of the row's statement that matches best, if it has any."""
        own, found = slice(*self._owners.searchsorted([index, index + 1])), self.statements
        if own.stop - own.start < 2:
            return found.numbers.item(own.start) if own.stop > own.start else None
        scores = found.need[own] + 0.2 * found.tells[own] + found.in_slot[own]
        return int(found.numbers[own][scores.argmax()])

    def act_of(self, index: int) -> Act | None:
        """Return what the row's best statement does, if it has any."""
        number = self.best_statement(index)
        return None if number is None else self.replica.statements.records[number].act

    @cached_property
    def sentence_meaning(self) -> Scores:
        """The match of its best sentence, or of all of it."""
        return np.maximum(self.best_of(self.statements.meaning), self.meaning)

    @cached_property
    def told_meaning(self) -> Scores:
        """The same, among what the user stated or saved, and did not ask or paste."""
        return self.best_of(self.statements.meaning * self.statements.tells) + self._whole_meaning

    @cached_property
    def _whole_meaning(self) -> Scores:
        """The match of the user's own words that have not been read into statements."""
        is_whole = ~self.is_assistant & (self.pasted == 0)
        is_whole[self._owners] = False
        meaning: Scores = self.meaning * is_whole
        return meaning

    @cached_property
    def tells(self) -> Scores:
        """1 if one of its statements tells something, or if it has none to judge it by."""
        tells = np.ones(len(self.rows))
        tells[self._owners] = 0
        return tells + self.best_of(self.statements.tells)

    @cached_property
    def constraint_meaning(self) -> Scores:
        return self.best_of(self.statements.need * self.statements.binding)

    @cached_property
    def need(self) -> Scores:
        """How well the best of what it tells meets the query's need."""
        return self.best_of(self.statements.need * self.statements.tells) + self._whole_meaning

    @cached_property
    def chat_meaning(self) -> Scores:
        """The best match of anything that was said in its sitting."""
        sittings = self.passages.sitting
        own, highest = sittings.column.values[self.rows], np.zeros(len(sittings.codes))
        np.maximum.at(highest, own, self.sentence_meaning)
        meaning: Scores = highest[own]
        return meaning

    @cached_property
    def constraint_in_chat(self) -> Scores:
        return self.chat_meaning * self.best_of(self.statements.binding)

    @cached_property
    def constraint_in_area(self) -> Scores:
        return self.best_of(self.statements.in_area * self.statements.binding)

    @cached_property
    def vital_in_area(self) -> Scores:
        return self.best_of(self.statements.in_area * self.statements.is_vital)

    @cached_property
    def in_slot(self) -> Scores:
        return self.best_of(self.statements.in_slot)

    @cached_property
    def pasted(self) -> Scores:
        pasted: Scores = self.passages.pasted.values[self.rows]
        return pasted

    @cached_property
    def word_share(self) -> Scores:
        """How much of the query's words it has."""
        share: Scores = (self.exact > 0) @ self.words.shares * ~self.has(Trait.FILLER)
        return share

    @cached_property
    def matches_firmly(self) -> Mask:
        """By a word or clearly in meaning, itself or as the reply to a passage that does."""
        own = (self.sentence_meaning >= _FIRM_MEANING) | self.by_words.any(axis=1)
        firm: Mask = own | (self.is_reply & (self.around(own.astype(np.float64))[REACH - 1] > 0))
        return firm

    @property
    def best_match(self) -> float:
        """How well the best passage matches, on a scale that is the same in every store."""
        words = ((self.by_words > 0) @ self.words.shares).max(initial=0)
        return float((self.meaning * ~self.has(Trait.FILLER)).max(initial=0) + words / 2)

    @cached_property
    def exact(self) -> Scores:
        """BM25, shaped (candidates, terms)."""
        return self._by_term(self.words.exact)

    @cached_property
    def stand_ins(self) -> Scores:
        """Like `exact`, for the terms that a row lacks but has a related word for."""
        stand_ins: Scores = self._by_term(self.words.related) * (self.exact == 0)
        return stand_ins

    @cached_property
    def by_words(self) -> Scores:
        """`exact` and `stand_ins` together."""
        return self.exact + self.stand_ins

    @cached_property
    def is_reply(self) -> Mask:
        previous = self.surroundings[REACH - 1]
        asked = self.passages.traits.values[previous] & Trait.HAS_QUESTION.value
        is_reply: Mask = (
            (asked != 0) & (self.voices(previous) != self.voice) & self.allowed[previous]
        )
        return is_reply

    @cached_property
    def answers_about_user(self) -> Mask:
        """It replies to nothing but a question in the first person."""
        wanted = (Trait.ONLY_ASKS | Trait.FIRST_PERSON).value
        asked = self.passages.traits.values[self.surroundings[REACH - 1]] & wanted
        answers: Mask = self.is_reply & (asked == wanted)
        return answers

    def question_before(self, index: int) -> Question | None:
        """What a reply answers, if it is too short to make sense without."""
        if not self.is_reply[index] or len(self.passages.terms[self.rows[index]]) >= _STANDS_ALONE:
            return None
        if self.act_of(index) in (*CORRECTING_ACTS, "request"):
            return None
        row = int(self.surroundings[REACH - 1, index])
        asked = _QUESTION.findall(text := self.passages.texts[row])
        return Question(self.replica.memory_at(row), asked[-1].strip() if asked else text)

    @cached_property
    def voice(self) -> Rows:
        """Equal if the same party said them. Notes are the user's."""
        return self.voices(self.rows)

    @cached_property
    def is_assistant(self) -> Mask:
        return self._is_assistant(self.rows)

    def voices(self, rows: Rows) -> Rows:
        voices: Rows = 2 * self.passages.speaker.column.values[rows] + self._is_assistant(rows)
        return voices

    def _is_assistant(self, rows: Rows | slice) -> Mask:
        roles = self.passages.role
        is_assistant: Mask = roles.table(MACHINE_ROLES)[roles.column.values[rows]]
        return is_assistant

    def _by_term(self, postings: Postings) -> Scores:
        table = np.zeros((len(self.rows) + 1, len(self.words.terms)))
        table[self._index[postings.rows], postings.terms] = postings.weights
        return table[:-1]

    def _choose(self, allowed: Mask, count: int) -> Rows:
        """The best by each route, and the neighbours of the very best."""
        seeds = [*self._by_words_and_dates(allowed, count), *self._by_meaning(allowed, count)]
        if len(allowed) > len(self.replica.memories) + count and (crowd := self._crowd(seeds)):
            rest = allowed.copy()
            rest[crowd] = False
            seeds += [*self._by_words_and_dates(rest, count), *self._by_meaning(rest, count)]
        threads, chosen = self.passages.threads, np.zeros(len(allowed), np.bool_)
        earlier = later = np.concatenate([rows[:_SEEDS_WITH_NEIGHBOURS] for rows in seeds])
        if self.replica.items.of(Link):
            linked = [other for row in earlier.tolist() for other, _ in self.linked(row)]
            seeds.append(np.array(linked, np.intp))
        best_rows = np.concatenate([rows[:_SEEDS_OF_CHATS] for rows in seeds])
        seeds.append(
            notable_rows(self.replica, self.query.intent, self.need_vector, allowed, best_rows)
        )
        for _ in range(2):
            earlier, later = threads.before.values[earlier], threads.after.values[later]
            seeds += [earlier, later]
        chosen[np.concatenate(seeds)] = True
        return (chosen & allowed).nonzero()[0]

    def _crowd(self, seeds: list[Rows]) -> list[int]:
        """The rows of long memories that have taken many of the places."""
        counts = Counter(self.passages.ids[row] for row in np.concatenate(seeds).tolist())
        crowding = (id for id, count in counts.items() if count > _CROWDING)
        return [row for id in crowding for row in self.replica.rows[id]]

    def _by_words_and_dates(self, allowed: Mask, count: int) -> list[Rows]:
        exact, related, size = self.words.exact, self.words.related, len(allowed)
        sums = np.bincount(
            np.concatenate([exact.rows, related.rows]),
            np.concatenate([exact.weights, related.weights]),
            size,
        )
        scores: Scores = np.where(allowed, sums, 0.0)
        found = [self._strongest(scores, count)]
        if len(found[0]) == count and self._is_assistant(found[0]).sum() > 0.8 * count:
            found.append(self._strongest(scores * ~self._is_assistant(slice(None)), count))
        if self.dates:
            fit = (self.dates.said + self.dates.mentioned) * allowed
            found.append(self._strongest(fit * (1 + scores), count))
        if self.query.speakers and len(found[0]) < _SEEDS_WITH_NEIGHBOURS:
            theirs = self.passages.speaker.among(self.query.speakers) & allowed
            found.append(theirs.nonzero()[0][::-1][:_SEEDS_WITH_NEIGHBOURS])
        return found

    def _strongest(self, scores: Scores, count: int) -> Rows:
        """Best first. A sentence that was said a hundred times must not take every place."""
        rows = (scores > 0).nonzero()[0]
        values = scores[rows] / (1 + 9 * self.passages.is_repeat.values[rows]) + 1e-12 * rows
        top = best(values, count)
        strongest: Rows = rows[top[np.argsort(-values[top])]]
        return strongest

    def _by_meaning(self, allowed: Mask, count: int) -> list[Rows]:
        if self.vector is None or not (index := self.replica.vectors):
            return []
        direction, is_repeat = self._direction(self.vector), self.passages.is_repeat.values
        found = [index.nearest(direction, count, allowed)]
        if np.count_nonzero(is_repeat[found[0]]) > len(found[0]) // 2:
            found.append(index.nearest(direction, count, allowed & ~is_repeat))
        return [
            rows[np.argsort(-(index.matrix.values[rows] @ direction))[:count]] for rows in found
        ]

    @cached_property
    def centre(self) -> Vectors:
        """What all of this user's passages have in common, which tells none of them apart."""
        distinct = np.count_nonzero(self.passages.alive.values > self.passages.is_repeat.values)
        return (self.replica.vector_sum / (distinct + _PRIOR_ROWS)).astype(np.float32)

    def _compare(self) -> tuple[Scores, Scores]:
        """Plain cosines with the query, and cosines as seen from the centre."""
        if self.vector is None or not self.replica.vectors:
            return np.zeros(len(self.rows)), np.zeros(len(self.rows))
        centre, direction = self.centre, self._direction(self.vector)
        vectors = self.replica.vectors.matrix.values.take(self.rows, axis=0)
        cosine, central = (vectors @ self.vector).astype(np.float64), vectors @ centre
        products = cosine - _QUERY_CENTRING * central - centre @ direction
        squares = (1 - 2 * central + centre @ centre) * (direction @ direction)
        return cosine, products / np.sqrt(np.maximum(squares, 1e-9))

    def _direction(self, query: Vectors) -> Vectors:
        return query - np.float32(_QUERY_CENTRING) * self.centre
