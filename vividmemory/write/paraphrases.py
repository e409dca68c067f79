"""Whether a reply tells a statement again in other words, judged by their stored vectors."""

import re
from collections.abc import Callable, Iterator

import numpy as np

from vividmemory.embedding.encoder import Vectors
from vividmemory.records import Memory
from vividmemory.storage.column import Mask, Scores
from vividmemory.storage.replica.replica import Replica
from vividmemory.text.languages import ENGLISH, language_of
from vividmemory.text.repetition import Keys, keys
from vividmemory.text.terms import tokens

# How near to the statement its very answer must be, and a later reply.
_AN_ANSWER, _A_LATER_REPLY = 0.22, 0.35
_NOT_FROM_THE_QUESTION = 0.18  # nearer than the question is, which would account for it
_NEAREST = 8  # rows
_MOST_STATEMENTS = 8  # of one memory
_LONGEST_READ = 2_000  # characters
_SAYS_IT_OF_THE_USER = re.compile(
    r"(?i)(?:\b(?:with|given|of|after|since|despite|about|for|on) |^\W*)(?:your|my)\b"
    r"|\b(?:since|as|because|given|know|that) you\b|\bas an? [\w -]{1,30}, you"
    r"|^\W*you(?:['’](?:re|ve))? (?!can|could|should|might|may|will|would)"
).search


class Paraphrases:
    """Compares one user's memories. `vectors_of` may know some that the replica does not."""

    def __init__(self, replica: Replica, vectors_of: Callable[[str], Vectors | None]) -> None:
        self._replica, self._vectors_of = replica, vectors_of

    def told(self, memory: Memory, kept: Keys) -> Vectors | None:
        """Return the vectors of what a memory tells of its writer, less what is `kept` of it."""
        statements = memory.statements or ()
        chosen = [
            at - len(statements)
            for at, one in enumerate(statements)
            if one.tells and not one.is_a_rule and not kept & keys(memory.words_of(one))
        ]
        vectors = self.of(memory) if chosen else None
        return None if vectors is None else vectors[chosen[:_MOST_STATEMENTS]]

    def of(self, memory: Memory) -> Vectors | None:
        """Return its vectors, if it is in English, for which the bars are set."""
        if (vectors := self._vectors_of(memory.id)) is None:
            return None
        text = memory.content[:_LONGEST_READ]
        return vectors if language_of(text, tokens(text)) in (ENGLISH, None) else None

    def near(self, vectors: Vectors | None, among: Mask) -> Iterator[str]:
        """Yield the ids of the stored memories that may be a paraphrase, or its source."""
        if vectors is not None and (index := self._replica.vectors) and len(among):
            nearness = self._nearness(index.matrix.values[: len(among)], vectors) * among
            rows = np.flatnonzero(nearness >= _A_LATER_REPLY - 0.1)
            best = rows[nearness[rows].argsort()[-_NEAREST:]]
            yield from map(self._replica.passages.ids.__getitem__, best.tolist())

    def answers(self, reply: Memory, told: Vectors) -> bool:
        """Whether, as the very answer to some statements, it takes them up."""
        own = self.of(reply)
        return own is not None and bool(self._nearness(own, told).max() >= _AN_ANSWER)

    def retells(
        self, reply: Memory, told: Vectors, asked: list[Memory], leaves: Callable[[str], bool]
    ) -> bool:
        """Whether a later reply says them of the user, and no other words of theirs explain it."""
        is_personal = reply.kind != "turn" or _SAYS_IT_OF_THE_USER(reply.content[:_LONGEST_READ])
        if not is_personal or (own := self.of(reply)) is None:
            return False
        nearness = self._nearness(own, told)
        questions = (v for one in asked if (v := self._vectors_of(one.id)) is not None)
        prompted = max((self._nearness(one, told).max() for one in questions), default=0)
        if nearness.max() < max(_A_LATER_REPLY, prompted + _NOT_FROM_THE_QUESTION):
            return False
        rivals = self._nearer(own[nearness.argmax()], nearness.max())
        return not any(
            not leaves(one.id) and one not in asked and one.at <= reply.at for one in rivals
        )

    def _nearer(self, vector: Vectors, nearness: float) -> Iterator[Memory]:
        """The user's memories in good standing that have a statement as near as this."""
        replica, statements = self._replica, self._replica.statements
        if statements.vectors:
            is_near = self._nearness(statements.vectors.values, vector[None]) >= nearness
            for number in np.flatnonzero(is_near & statements.alive.values).tolist():
                memory = replica.memory_at(statements.row.values[number])
                if statements.records[number].tells and not memory.is_hidden:
                    yield memory

    def _nearness(self, rows: Vectors, others: Vectors) -> Scores:
        """Of each row, to the nearest of the others."""
        return self._replica.scaled((rows @ others.T).max(axis=1))
