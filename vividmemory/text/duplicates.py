"""Whether two texts say the same thing."""

from dataclasses import dataclass
from functools import cached_property

from vividmemory.text.terms import overlap, terms_of_tokens, tokens
from vividmemory.text.words import CHINESE_NEGATIONS, NEGATIONS, word_set

_PERSONS = word_set("he his him she her they their")


@dataclass(frozen=True)
class Assertion:
    """A text, reduced to what it asserts."""

    text: str
    speaker: str | None
    words: frozenset[str]

    @classmethod
    def of(cls, text: str, speaker: str | None) -> "Assertion":
        return cls(text, speaker, frozenset(_words(text)))

    def repeats(self, other: "Assertion", min_overlap: float) -> bool:
        """True if this adds no word to `other`: one changed name or number is another fact."""
        return (
            self.words <= other.words
            and overlap(self.words, other.words) >= min_overlap
            and self.speaker == other.speaker
            and self._stance == other._stance
            and [word for word in other._order if word in self.words] == self._order
        )

    @cached_property
    def tokens(self) -> list[str]:
        return tokens(self.text)

    @cached_property
    def _stance(self) -> tuple[int, frozenset[str]]:
        """What the terms leave out: negations, and who is meant."""
        words = self.tokens
        negations = sum(word in NEGATIONS or word.endswith("n't") for word in words)
        negations += sum(character in CHINESE_NEGATIONS for character in self.text)
        return negations, _PERSONS.intersection(words) | frozenset("他她").intersection(self.text)

    @cached_property
    def _order(self) -> list[str]:
        """Who owes whom is told by the order alone."""
        return list(dict.fromkeys(_words(self.text)))


def _words(text: str) -> list[str]:
    """Other languages keep their function words, since we cannot tell which of those negate."""
    return terms_of_tokens(tokens(text))
