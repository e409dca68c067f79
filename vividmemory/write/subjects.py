"""Finding what a user has said about a subject, such as "my therapist"."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from heapq import nlargest
from itertools import chain, islice, pairwise
from math import ceil
from typing import NamedTuple

from vividmemory.embedding.encoder import Vectors
from vividmemory.records import Memory, Statement
from vividmemory.records.forgetting import Withholding
from vividmemory.statements.classifier import AREAS, Model, classify
from vividmemory.statements.relations import relations_of
from vividmemory.storage.write import Write
from vividmemory.text.forget_requests import bare_subject, subject_keys
from vividmemory.text.repetition import (
    Keys,
    changes_the_subject,
    is_a_follow_up,
    keys,
    specific,
    values,
)
from vividmemory.text.sentences import Span
from vividmemory.write.forget_requests import ForgetRequest
from vividmemory.write.retellings import Retellings, sentences_of, without
from vividmemory.write.topics import SPEAKS_OF_SELF, Topics, odds_of_going_on

_MOST_OF_IT = 0.6  # of the subject's keys
# How near in meaning a sentence must be: by itself, with one of the keys, and with them all.
_SAME_MEANING, _WITH_A_KEY, _IN_A_QUESTION = 0.5, 0.42, 0.3
# What each sign adds to the log-odds that a stretch of talk is on the subject.
_AT_FIRST, _IN_THIS_CHAT, _TELLS, _OF_ITS_AREA, _A_KEY = -13.5, 5.4, 2.5, 1.0, 2.0
_OF_A_SENTENCE, _OF_ITS_GIST = 12.0, 10.0  # times their nearness to the subject
_OF_PRIVACY = 25.0  # times its nearness to a private matter, which is what people take back
_FAINT_FIT, _CLEAR_FIT = -3.0, 0.0
_IN_PASSING = -2.0  # for a turn beside one that is mainly about something else
# Of the nearness alone: what the best stretch needs, what will do for it, and for any other.
_MAY_FIT, _FITS, _ALSO_FITS = 1.5, 4.5, 7.0
_AN_ASIDE, _NEAR_AN_INSTRUCTION = 0.1, 0.2  # nearnesses
_NEAREST, _RECENT = 20, 60  # statements, and turns
_LIKELY = 0.6  # a chance

_CLAUSE = re.compile(
    r"(?i)(?:(?:[,;]| -)? (?:and|but|also|plus|btw|oh and)(?: also)?,? |[,;] )"
    r"(?=(?:i|i['’]?m|i['’]?ve|my|we)\b)|[，；](?=我)"
)
_IS_ONLY_A_NAME = re.compile(r"(?i)\W*(?:my [a-z-]+(?: [a-z]+)?|(?!i\b|im\b)[a-z]*)\W*").fullmatch
_TITLE = r"(?i:dr|mrs?|ms)\.? "
_NAME_AFTER = rf"(?:['’]s name)?,? (?:is )?(?:(?:(?i:called|named) |{_TITLE})+(\w+)|([A-Z][a-z]+))"
# The words with which people say what they later call by one word.
_SAID_AS = {
    subject: keys(words)
    for subjects, words in {
        "salary income pay wage earn": "salary income wage earn payslip",
        "address": "address postcode",
        "debt owe": "debt owe loan overdraft",
        "medication meds medicine pills": "medication meds prescribed prescription pills tablets",
        "diagnosis": "diagnosis diagnosed",
        "name": "name called",
        "birthday birth": "birthday born",
        "sexuality orientation": "gay lesbian bisexual queer",
        "religion faith": "church mosque synagogue muslim christian jewish catholic atheist",
        "marriage": "married husband wife",
        "divorce breakup": "divorce separated",
        "lawsuit": "suing sued court",
        "weight": "weight weigh",
        "therapist therapy counsellor": "therapist counsellor counselor psychologist",
        "boss manager": "boss manager",
        "children": "son daughter children",
        "pregnancy": "pregnant trimester",
    }.items()
    for subject in keys(subjects)
}
_SLOTS = {"residence": "address live", "employer": "employer workplace work", "age": "age old"}
_AREAS = {"health": "health medical", "money": "finances financial money"}


@dataclass(frozen=True, slots=True)
class _Sentence:
    span: Span
    statement: Statement | None
    vector: Vectors | None
    nearness: float


class _Guess(NamedTuple):
    """A stretch of talk, by the sentence of it that is nearest to the subject."""

    fit: float
    nearness: float
    """The part of the fit that the subject accounts for."""
    has_a_key: bool
    """Then its words have been weighed already: a brother's chess is not his arrest."""
    id: str
    span: Span


class Subject:
    """One subject, in one user's memories. `may_cover` says whose they may be."""

    def __init__(
        self, request: ForgetRequest, model: Model, write: Write, retellings: Retellings
    ) -> None:
        text, vector = request.subject, request.vector
        self._keys, self._vector, self._private = subject_keys(text), vector, request.private
        self._replica, self._retellings = write.replica, retellings
        self._topics = Topics(write, retellings)
        self._need = None if vector is None else relations_of(model).needed_by(vector)
        areas = classify(bare_subject(text), vector, model).areas
        self._in_area = dict(zip(AREAS, areas.tolist(), strict=True))
        self._names: Keys = frozenset()
        self._guesses: set[tuple[str, Span]] = set()
        self._slots = {
            slot for slot, words in _SLOTS.items() if self._keys <= keys(f"{words} home")
        }
        self._slots -= set(_SLOTS) if self._keys == keys("home") else set()
        self._areas = {a for a, words in _AREAS.items() if self._keys <= keys(f"{words} history")}
        self._areas -= set(_AREAS) if self._keys == keys("history") else set()

    def find(
        self, may_cover: Callable[[Memory], bool], request: Memory, *, is_sure: bool
    ) -> dict[str, list[Span]]:
        """Return, by each memory's id, the parts of it that are about the subject.

        If it `is_sure` that the user has spoken of it, a faint fit will do for want of a better.
        """
        found = self._matches(may_cover)
        self._guesses = self._best_fits(may_cover, request, found, is_sure)
        return self._matches(may_cover) if self._guesses else found

    def is_an_instruction(self, request: Memory) -> bool:
        """Whether the user has given a standing instruction that the request may be about."""
        statements = self._replica.statements
        rows = (
            statements.row.values[n]
            for n, one in enumerate(statements.records)
            if one.act == "instruction" and statements.alive.values[n]
        )
        stored = (self._retellings.find(self._replica.passages.ids[row]) for row in rows)
        slots = {one.slot for one in request.statements or () if one.is_a_rule} - {"misc"}
        return any(
            one.statement.slot in slots
            or one.nearness >= _NEAR_AN_INSTRUCTION
            or self._met(keys(_words(memory.content, one.span)))
            for memory in chain(stored, islice(self._retellings.before(request), _RECENT))
            if memory and memory.id != request.id and not memory.is_hidden
            for one in self._sentences(memory)
            if one.statement and one.statement.act == "instruction"
        )

    def _matches(self, may_cover: Callable[[Memory], bool]) -> dict[str, list[Span]]:
        candidates = list(filter(may_cover, self._candidates()))
        found = {one.id: parts for one in candidates if (parts := self._parts(one))}
        memories = [one for one in candidates if one.id in found]
        self._names = frozenset(chain.from_iterable(map(self._names_in, memories)))
        for one in filter(may_cover, self._retellings.with_any_key(self._names)):
            if parts := self._parts(one):
                found[one.id] = parts
        for memory in memories:
            for turn, span in self._neighbours(memory, found[memory.id], may_cover):
                found.setdefault(turn.id, [span])
        return found

    def _candidates(self) -> Iterator[Memory]:
        replica, statements = self._replica, self._replica.statements
        numbers: list[int] = []
        if self._slots or self._areas:
            numbers = [n for n, one in enumerate(statements.records) if self._is_labelled(one)]
        if self._vector is not None and statements.vectors:
            numbers += (statements.vectors.values @ self._vector).argsort()[-_NEAREST:].tolist()
        rows = (statements.row.values[n] for n in numbers if statements.alive.values[n])
        ids: Iterable[str] = (replica.passages.ids[row] for row in rows)
        wanted = self._keys.union(*(_SAID_AS.get(key, ()) for key in self._keys))
        ids = chain(ids, sorted(id for id, _ in self._guesses))
        found = chain(self._retellings.with_any_key(wanted), map(self._retellings.find, ids))
        return iter({one.id: one for one in found if one}.values())

    def _parts(self, memory: Memory) -> list[Span]:
        text, sentences = memory.content, self._sentences(memory)
        parts: list[Span] = []
        # The words of a subject may be spread: "My brother called. He has been arrested."
        is_spread = self._is_named_by(keys(text)) and len(self._keys) > 1
        is_spread &= not any(self._is_named_by(keys(_words(text, one.span))) for one in sentences)
        carried: Keys | None = None
        for last, sentence in pairwise([*sentences[:1], *sentences]):
            clauses = _clauses(text, sentence.span)
            chosen = [one for one in clauses if self._is_named_in(_words(text, one), sentence)]
            its_keys = keys(_words(text, sentence.span))
            is_guessed = (memory.id, sentence.span) in self._guesses
            if not chosen and (is_guessed or self._is_about_it(sentence, its_keys, is_spread)):
                chosen = [one for one in clauses if self._met(keys(_words(text, one)))]
                if not chosen and "residence" in self._slots:
                    chosen = [one for one in clauses if keys("live") <= keys(_words(text, one))]
                chosen = chosen or clauses
            if carried is not None and self._follows(text, sentence, last):
                chosen.append(clauses[0])
            for clause in clauses:
                words = _words(text, clause)
                if clause in chosen or (carried is not None and _carries_on(words, carried)):
                    parts.append(clause)
                    carried = values(words) | (carried or frozenset())
                else:
                    carried = None
        pasted = keys(text) - keys(memory.own_text)
        if self._met(pasted) and self._is_named_by(keys(text)):
            return [Span(0, len(text))]
        return parts

    def _follows(self, text: str, sentence: _Sentence, last: _Sentence) -> bool:
        nearness = self._topics.nearness(sentence.vector, last.vector)
        statements = [sentence.statement] if sentence.statement else None
        return odds_of_going_on(_words(text, sentence.span), statements, nearness, False) > 0

    def _is_named_in(self, clause: str, sentence: _Sentence) -> bool:
        """Outside talk of oneself a word is not enough: "who pays tariffs" is not "my pay"."""
        is_own = not sentence.statement or sentence.statement.tells or SPEAKS_OF_SELF.search(clause)
        is_near = sentence.vector is None or sentence.nearness >= _IN_A_QUESTION
        found = keys(clause)
        is_enough = is_own or (is_near and specific(self._keys)) or found & self._names
        return bool(is_enough) and self._is_named_by(found)

    def _is_about_it(self, sentence: _Sentence, its_keys: Keys, is_spread: bool) -> bool:
        if sentence.statement and self._is_labelled(sentence.statement):
            return True
        if self._met(its_keys):
            return is_spread or sentence.nearness >= _WITH_A_KEY + 0.1 * (len(self._keys) == 2)
        return sentence.nearness >= _SAME_MEANING

    def _is_labelled(self, statement: Statement) -> bool:
        is_own = statement.tells and statement.of_another < _LIKELY
        return is_own and (
            statement.slot in self._slots or bool(self._areas & {*statement.areas[:1]})
        )

    def _met(self, found: Keys) -> Keys:
        return frozenset(
            key for key in self._keys if found & _SAID_AS.get(key, {key}) or key in found
        )

    def _is_named_by(self, found: Keys) -> bool:
        met, telling = self._met(found), specific(self._keys)
        is_enough = len(met) >= ceil(_MOST_OF_IT * len(self._keys)) and (
            met & telling or not telling
        )
        return bool(is_enough or found & self._names)

    def _best_fits(
        self,
        may_cover: Callable[[Memory], bool],
        request: Memory,
        found: Container[str],
        is_sure: bool,
    ) -> set[tuple[str, Span]]:
        """The sentences that "the health stuff" likeliest means, though they lack its words.

        What is withheld already is ranked too, so that asking twice takes nothing else.
        """

        def competes(memory: Memory) -> bool:
            is_withheld = memory.is_withheld and memory.is_from_a_person
            return may_cover(memory) or (is_withheld and not is_a_request(memory))

        def is_a_request(memory: Memory) -> bool:
            return memory.id == request.id or any(one.request == memory.id for one in requests)

        requests = self._replica.items.of(Withholding).values()
        recent = {one.id: one for one in islice(self._retellings.before(request), _RECENT)}
        guesses, seen = list[_Guess](), set[str]()
        for memory in filter(competes, chain(recent.values(), self._candidates())):
            if memory.id not in seen and sentences_of(memory):
                stretch = self._topics.around(memory, competes)
                seen.update(one.id for one in stretch)
                if memory.id in recent or any(map(_is_of_own_life, stretch)):
                    guesses.append(self._guess(stretch, memory.id in recent))
        least = _FAINT_FIT if is_sure and not found else _CLEAR_FIT
        chosen = [
            one
            for one in guesses
            if one.fit >= least and one.nearness >= _ALSO_FITS and not one.has_a_key
        ]
        enough = any if is_sure else all
        possible = (one for one in guesses if one.nearness >= _MAY_FIT and not found)
        likely = (one for one in possible if enough([one.fit >= least, one.nearness >= _FITS]))
        return {(one.id, one.span) for one in [*chosen, *nlargest(1, likely)]}

    def _guess(self, stretch: list[Memory], is_here: bool) -> _Guess:
        sentences = [(one, memory) for memory in stretch for one in self._sentences(memory)]
        near, id, span = max((self._hints(one, m), m.id, one.span) for one, m in sentences)
        gist = self._topics.gist(stretch)
        near += _OF_ITS_GIST * (self._topics.nearness(gist, self._need) or 0)
        tells = any(one.statement and one.statement.tells for one, _ in sentences)
        private = self._topics.nearness(gist, self._private) or 0
        prior = _AT_FIRST + _IN_THIS_CHAT * is_here + _TELLS * tells + _OF_PRIVACY * private
        has_a_key = any(self._met(keys(memory.content)) for memory in stretch)
        return _Guess(prior + near, near, has_a_key, id, span)

    def _hints(self, sentence: _Sentence, memory: Memory) -> float:
        areas = sentence.statement.areas if sentence.statement else ()
        its_keys = keys(_words(memory.content, sentence.span))
        met = len(self._met(its_keys)) + sum(bool(its_keys & keys(_SLOTS[s])) for s in self._slots)
        needed = self._topics.nearness(sentence.vector, self._need) or 0
        return (
            _OF_A_SENTENCE * (sentence.nearness + needed) / 2
            + _OF_ITS_AREA * max(map(self._in_area.__getitem__, areas), default=0)
            + _A_KEY * met
        )

    def _sentences(self, memory: Memory) -> list[_Sentence]:
        spans, statements = sentences_of(memory), memory.statements
        own = self._topics.vectors_of(memory) if statements else None
        unknown = [None] * len(spans)
        vectors = unknown if own is None else own[-len(spans) :]
        return [
            _Sentence(span, statement, vector, self._topics.nearness(vector, self._vector) or 0)
            for span, statement, vector in zip(spans, statements or unknown, vectors, strict=True)
        ]

    def _names_in(self, memory: Memory) -> Keys:
        """Of the person who is the subject: "my therapist, Dr Vance"."""
        if len(self._keys) != 1:
            return frozenset()
        word = rf"(?i:{re.escape(min(self._keys))}\w*)"
        pattern = (
            rf"\b(?i:my) (?:\w+ )?{word}{_NAME_AFTER}|\b([A-Z][a-z]+)(?:,| is) my (?:\w+ )?{word}"
        )
        return specific(keys(" ".join(map(" ".join, re.findall(pattern, memory.content)))))

    def _neighbours(
        self, memory: Memory, parts: list[Span], may_cover: Callable[[Memory], bool]
    ) -> Iterator[tuple[Memory, Span]]:
        """The turns that lead up to it and go on from it, as far as each stays on its topic."""
        is_in_passing = bool(subject_keys(without(memory.content, parts)))

        def head_start(turn: Memory) -> float:
            gist = self._topics.gist([turn])
            signs = (self._topics.nearness(gist, one) for one in (self._need, self._private))
            odds = sum(_OF_ITS_GIST * (one - _AN_ASIDE) for one in signs if one is not None)
            return odds + _IN_PASSING * is_in_passing

        for turn in self._topics.around(memory, may_cover, head_start):
            starts = (one.start for one in sentences_of(turn)[1:])
            turns_away = (at for at in starts if changes_the_subject(turn.content[at:]))
            yield turn, Span(0, next(turns_away, len(turn.content)))


def _is_of_own_life(memory: Memory) -> bool:
    return any(one.tells for one in memory.statements or ()) or bool(
        SPEAKS_OF_SELF.search(memory.own_text)
    )


def _carries_on(words: str, carried: Keys) -> bool:
    is_definite = words.lower().startswith("the ")  # "I'm suing him. The hearing is in July."
    return is_definite or is_a_follow_up(words) or bool(carried & keys(words))


def _clauses(text: str, sentence: Span) -> list[Span]:
    """Each begins where the last ends, so a conjunction goes with the clause after it."""
    cuts = [sentence.start]
    for match in _CLAUSE.finditer(text, sentence.start, sentence.end):
        if not _IS_ONLY_A_NAME(text[cuts[-1] : match.start()]):  # "Marcus and I"
            cuts.append(match.start())
    return [Span(*ends) for ends in pairwise([*cuts, sentence.end])]


def _words(text: str, span: Span) -> str:
    return text[span.start : span.end]
