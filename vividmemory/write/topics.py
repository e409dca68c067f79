"""Where a conversation stays on one topic, so that what is withheld takes its follow-ups along."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from vividmemory.embedding.encoder import Vectors
from vividmemory.embedding.minilm import is_english
from vividmemory.records import Memory, Statement
from vividmemory.records.statements import CORRECTING_ACTS
from vividmemory.statements import reading
from vividmemory.statements.classifier import classify
from vividmemory.statements.relations import unit
from vividmemory.storage.write import Write
from vividmemory.text.filler import is_filler
from vividmemory.text.languages import CHINESE, language_of
from vividmemory.text.repetition import changes_the_subject, is_a_follow_up, keys
from vividmemory.text.terms import tokens
from vividmemory.write.retellings import Retellings

# What each sign adds to the log-odds that some words go on from those before them.
_AT_FIRST, _OF_NEARNESS = -2.7, 17.0
_LEANS, _ANSWERS, _IS_A_FRAGMENT = 2.2, 1.5, 1.5
_OPENS, _ASKS = -2.3, -0.8
_UNKNOWN_NEARNESS = 0.08
_LIKELY = 0.6  # a chance
_MOST_BEFORE, _MOST_AFTER = 3, 6  # turns
_LONGEST_READ = 2_000  # characters

_MAY_CORRECT = re.compile(r"(?i)\W*(?:sorry|oops|no|actually|wait|typo|i meant?|\d)|\*").match
_LEANS_ON_THE_LAST = re.compile(
    r"(?i)\W*(?:yes|yeah|yep|no|nope|not|and|but|plus|so|just|about|since|because|the|there|only"
    r"|mostly|maybe|then)\b"
).match
SPEAKS_OF_SELF = re.compile(r"(?i)\b(?:i|im|ive|my|we|our)\b|我")
_WHOSE = re.compile(r"(?i)\W*my (\w+)").match


class Topics:
    """Judges one user's turns as a write leaves them."""

    def __init__(self, write: Write, retellings: Retellings) -> None:
        self._write, self._retellings = write, retellings
        self._exchanges: dict[str, Vectors | None] = {}

    def continues(self, turn: Memory, topic: Sequence[Memory], head_start: float = 0) -> bool:
        """Whether a turn goes on from the ones just before it. `head_start` is in log-odds."""
        if goes_on(turn.content):
            return True
        whose = _WHOSE(turn.content)
        if whose and any(keys(whose[1]) & keys(one.content) for one in topic):
            return False  # it names the same brother again, to tell another thing
        last = next(self._retellings.before(turn), None)
        is_asked = bool(last and last.is_generated and last.content.rstrip()[-1:] in "?？")
        nearness = self.nearness(self.gist([turn]), self.gist(topic))
        signature = self._write.replica.signature
        if signature and is_english(signature) and _language(turn) == CHINESE:
            nearness = None  # read word for word, any two short texts are near
        return odds_of_going_on(turn.content, turn.statements, nearness, is_asked) > -head_start

    def around(
        self,
        turn: Memory,
        may_join: Callable[[Memory], bool],
        head_start: Callable[[Memory], float] = lambda _: 0,
    ) -> list[Memory]:
        """Return a turn with those that lead up to it and go on from it, in their order."""
        topic = [turn]
        if turn.kind != "turn":
            return topic
        for one in islice(_spoken(self._retellings.before(turn)), _MOST_BEFORE):
            if not (may_join(one) and self.continues(topic[0], [one], head_start(one))):
                break
            topic.insert(0, one)
        for one in islice(_spoken(self._retellings.after(turn)), _MOST_AFTER):
            if not (may_join(one) and self.continues(one, topic, head_start(one))):
                break
            topic.append(one)
        return topic

    def gist(self, turns: Iterable[Memory]) -> Vectors | None:
        """Return one vector for some turns and their answers, which often name their topic."""
        known = [vector for turn in turns if (vector := self._exchange(turn)) is not None]
        return unit(np.sum(known, axis=0)) if known else None

    def vectors_of(self, memory: Memory) -> Vectors | None:
        """Return None too if the encoder cannot read it, since all such texts look alike."""
        is_read = self._write.replica.reads(_language(memory))
        return self._write.vectors_of(memory.id) if is_read else None

    def nearness(self, one: Vectors | None, other: Vectors | None) -> float | None:
        if one is None or other is None:
            return None
        return float(self._write.replica.scaled(np.array(one @ other, float)))

    def _exchange(self, turn: Memory) -> Vectors | None:
        if turn.id not in self._exchanges:
            answers = (m for m in self._retellings.answers_to(turn) if not is_filler(m.content))
            found = map(self.vectors_of, [turn, *islice(answers, 1)])
            firsts = [vectors[0] for vectors in found if vectors is not None]
            self._exchanges[turn.id] = unit(np.sum(firsts, axis=0)) if firsts else None
        return self._exchanges[turn.id]


def odds_of_going_on(
    text: str, statements: Sequence[Statement] | None, nearness: float | None, is_asked: bool
) -> float:
    """Return the log-odds that some words go on from those before, given how near they are."""
    if changes_the_subject(text):
        return -np.inf
    is_a_request = any(one.act in ("request", "handover") for one in statements or ())
    asks = "?" in text or (is_a_request and reading.asks(text))
    return (
        _AT_FIRST
        + _OF_NEARNESS * (_UNKNOWN_NEARNESS if nearness is None else nearness)
        + _LEANS * bool(_LEANS_ON_THE_LAST(text))
        + _OPENS * bool(SPEAKS_OF_SELF.match(text))
        + _ASKS * asks
        + _ANSWERS * (is_asked and not asks)
        + _IS_A_FRAGMENT * (not asks and not SPEAKS_OF_SELF.search(text))
    )


def goes_on(text: str) -> bool:
    """Whether a turn says little without the one before it, which it corrects or adds to."""
    corrects = _MAY_CORRECT(text) and classify(text).chance(*CORRECTING_ACTS)
    return (corrects or 0) >= _LIKELY or is_a_follow_up(text)


def _language(memory: Memory) -> str | None:
    text = memory.content[:_LONGEST_READ]
    return language_of(text, tokens(text))


def _spoken(turns: Iterable[Memory]) -> Iterator[Memory]:
    return (one for one in turns if not (one.is_generated or is_filler(one.content)))
