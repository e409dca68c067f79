"""Finding what a user has said about a subject, such as "my therapist"."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from math import ceil

import numpy as np

from vividmemory.embedding.encoder import Vectors
from vividmemory.records import Memory, Statement
from vividmemory.records.statements import CORRECTING_ACTS
from vividmemory.statements.classifier import AREAS, Model, classify
from vividmemory.statements.relations import relations_of
from vividmemory.storage.write import Write
from vividmemory.text.filler import is_filler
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
from vividmemory.write.retellings import Retellings, sentences_of

_MOST_OF_IT = 0.6  # of the subject's keys
# How near in meaning a sentence must be: by itself, and with one of the keys.
_SAME_MEANING, _WITH_A_KEY = 0.5, 0.42
# A sentence's fit is its nearness to what the subject needs, plus these shares of other signs.
_OF_ITS_REPLY, _OF_ITS_AREA, _A_HINT = 0.7, 0.3, 0.1
_CLEAR_FIT, _FAINT_FIT = 0.34, 0.2
_ELSEWHERE = 0.2  # off the fit in another conversation: of very many, some fit by chance
_NEARLY_AS_GOOD = 0.7  # of the best fit
_SAME_TOPIC = 0.36
_NEAREST, _RECENT = 20, 60  # statements, and turns
_LIKELY = 0.6  # a chance
_FOLLOW_UPS = 6  # turns

_CLAUSE = re.compile(
    r"(?i)(?:(?:[,;]| -)? (?:and|but|also|plus|btw|oh and)(?: also)?,? |[,;] )"
    r"(?=(?:i|i['’]?m|i['’]?ve|my|we)\b)|[，；](?=我)"
)
_IS_ONLY_A_NAME = re.compile(r"(?i)\W*(?:my [a-z-]+(?: [a-z]+)?|(?!i\b|im\b)[a-z]*)\W*").fullmatch
_MAY_CORRECT = re.compile(r"(?i)\W*(?:sorry|oops|no|actually|wait|typo|i meant?|\d)|\*").match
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
    nearness: float


class Subject:
    """One subject, in one user's memories. `may_cover` says whose they may be."""

    def __init__(
        self, text: str, vector: Vectors | None, model: Model, write: Write, retellings: Retellings
    ) -> None:
        self._keys, self._vector = subject_keys(text), vector
        self._write, self._replica, self._retellings = write, write.replica, retellings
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
            or one.nearness >= _FAINT_FIT
            or self._met(keys(_words(memory.content, one.span)))
            for memory in chain(stored, islice(self._retellings.before(request), _RECENT))
            if memory and memory.id != request.id and not memory.is_hidden
            for one in self._sentences(memory, self._vector)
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
            for turn in self._neighbours(memory, may_cover):
                found.setdefault(turn.id, [Span(0, len(turn.content))])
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
        text, sentences = memory.content, self._sentences(memory, self._vector)
        parts: list[Span] = []
        # The words of a subject may be spread: "My brother called. He has been arrested."
        is_spread = self._is_named_by(keys(text)) and len(self._keys) > 1
        is_spread &= not any(self._is_named_by(keys(_words(text, one.span))) for one in sentences)
        carried: Keys | None = None
        for sentence in sentences:
            clauses = _clauses(text, sentence.span)
            chosen = [one for one in clauses if self._is_named_by(keys(_words(text, one)))]
            its_keys = keys(_words(text, sentence.span))
            is_guessed = (memory.id, sentence.span) in self._guesses
            if not chosen and (is_guessed or self._is_about_it(sentence, its_keys, is_spread)):
                chosen = [one for one in clauses if self._met(keys(_words(text, one)))]
                if not chosen and "residence" in self._slots:
                    chosen = [one for one in clauses if keys("live") <= keys(_words(text, one))]
                chosen = chosen or clauses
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
        """The sentences that "the health stuff" likeliest means, though they share no word with it.

        The request's own conversation comes first. Others count only if nothing else is found.
        """
        recent = filter(may_cover, islice(self._retellings.before(request), _RECENT))
        fits = dict(chain.from_iterable(map(self._fits, recent)))
        if not found and max(fits.values(), default=0) < _CLEAR_FIT:
            others = chain.from_iterable(map(self._fits, filter(may_cover, self._candidates())))
            fits = {place: fit - _ELSEWHERE for place, fit in others} | fits
        best = max(fits.values(), default=0)
        least = max(_NEARLY_AS_GOOD * best, _CLEAR_FIT)
        if is_sure and not found and best >= _FAINT_FIT:
            least = min(least, best)
        return {place for place, fit in fits.items() if fit >= least and place[0] not in found}

    def _fits(self, memory: Memory) -> Iterator[tuple[tuple[str, Span], float]]:
        """A reply often says in general words what the user gave the details of."""
        replies = self._retellings.answers_to(memory)
        reply = next((one for one in replies if not is_filler(one.content)), None)
        vectors, of_reply = self._write.vectors_of(reply.id) if reply else None, 0.0
        if vectors is not None and self._need is not None:
            of_reply = self._replica.scaled((vectors @ self._need).astype(float)).max()
        for one in self._sentences(memory, self._need):
            areas = one.statement.areas if one.statement else ()
            its_keys = keys(_words(memory.content, one.span))
            hints = len(self._met(its_keys)) + sum(
                bool(its_keys & keys(_SLOTS[slot])) for slot in self._slots
            )
            hints += bool(one.statement and one.statement.tells)
            in_area = max(map(self._in_area.__getitem__, areas), default=0)
            signs = _OF_ITS_REPLY * of_reply + _OF_ITS_AREA * in_area + _A_HINT * hints
            yield (memory.id, one.span), one.nearness + signs

    def _sentences(self, memory: Memory, toward: Vectors | None) -> list[_Sentence]:
        spans, statements = sentences_of(memory), memory.statements
        nearness = [0.0] * len(spans)
        vectors = self._write.vectors_of(memory.id) if statements else None
        if vectors is not None and toward is not None:
            cosines = vectors[-len(spans) :] @ toward
            nearness = self._replica.scaled(cosines.astype(float)).tolist()
        return list(map(_Sentence, spans, statements or [None] * len(spans), nearness))

    def _names_in(self, memory: Memory) -> Keys:
        """Of the person who is the subject: "my therapist, Dr Vance"."""
        if len(self._keys) != 1:
            return frozenset()
        word = rf"(?i:{re.escape(min(self._keys))}\w*)"
        pattern = (
            rf"\b(?i:my) (?:\w+ )?{word}{_NAME_AFTER}|\b([A-Z][a-z]+)(?:,| is) my (?:\w+ )?{word}"
        )
        return specific(keys(" ".join(map(" ".join, re.findall(pattern, memory.content)))))

    def _neighbours(self, memory: Memory, may_cover: Callable[[Memory], bool]) -> Iterator[Memory]:
        """The turn that led up to it, and the next ones for as long as they stay on its topic."""
        if memory.kind != "turn":
            return
        last = next((one for one in self._retellings.before(memory) if not one.is_generated), None)
        if last and may_cover(last) and shares_a_topic(self._write, memory, [last]):
            yield last
        later = (one for one in self._retellings.after(memory) if not one.is_generated)
        topic = [memory]
        for turn in islice(later, _FOLLOW_UPS):
            if not (may_cover(turn) and stays_on_topic(self._write, self._retellings, turn, topic)):
                return
            topic.append(turn)
            yield turn


def stays_on_topic(write: Write, retellings: Retellings, turn: Memory, topic: list[Memory]) -> bool:
    """Whether a turn goes on from the ones just before it, or answers a question about those."""
    if goes_on(turn):
        return True
    if changes_the_subject(turn.content) or not (turn.statements and topic):
        return False
    last = next(retellings.before(turn), None)
    is_asked = (
        last is not None and last.is_generated and last.content.rstrip().endswith(("?", "？"))
    )
    if is_asked and not any(one.act in ("request", "handover") for one in turn.statements):
        return True
    return shares_a_topic(write, turn, topic)


def shares_a_topic(write: Write, turn: Memory, topic: list[Memory]) -> bool:
    """Whether a turn is near in meaning to the ones just before it."""
    is_another_thing = turn.content.lower().startswith("my ")  # if about the same brother
    if is_another_thing or changes_the_subject(turn.content):
        return False
    own, *others = (write.vectors_of(one.id) for one in (turn, *topic))
    cosines = [
        0.0 if own is None or other is None else float(own[0] @ other[0]) for other in others
    ]
    nearness = write.replica.scaled(np.array(cosines)).max()
    areas = {area for one in topic for said in one.statements or () for area in said.areas[:1]}
    is_in_area = any(one.tells and areas & {*one.areas[:1]} for one in turn.statements or ())
    return bool(nearness + 2 * _A_HINT * is_in_area >= _SAME_TOPIC)


def goes_on(turn: Memory) -> bool:
    """Whether a turn says little without the one before it, which it corrects or adds to."""
    corrects = _MAY_CORRECT(turn.content) and classify(turn.content).chance(*CORRECTING_ACTS)
    return (corrects or 0) >= _LIKELY or is_a_follow_up(turn.content)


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
