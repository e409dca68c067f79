"""What a language's table is made of."""

import re
from collections.abc import Callable
from datetime import date
from typing import NamedTuple

from vividmemory.records import Period
from vividmemory.text.dates import periods
from vividmemory.text.dates.periods import Cycle
from vividmemory.text.dates.tense import Tense, tense_at

# What words mean: definite days, something whose week or year is still open, or no date.
Reading = Period | Cycle | None


class Phrase(NamedTuple):
    """A match in the folded text, with what is needed to read it."""

    match: re.Match[str]
    text: str
    today: date
    looking_back: bool

    def group(self, name: str) -> str:
        """A group's words, singly spaced; empty if the pattern lacks it or it took no part."""
        words = self.match[name] if name in self.match.re.groupindex else None
        return " ".join(words.split()) if words else ""

    def is_capitalised(self, name: str) -> bool:
        return self.text[self.match.start(name)].isupper()

    def tense(self) -> Tense | None:
        return tense_at(self.match.string, *self.match.span(), looking_back=self.looking_back)

    def this(self, cycle: Cycle) -> Period:
        """As in "this Friday": the current week's or year's, unless the tense rules that out."""
        begun = periods.latest(cycle, self.today)
        if begun.end >= self.today or (tense := self.tense()) is Tense.PAST:
            return begun
        return periods.earliest(cycle, self.today) if tense else cycle(self.today, 0)

    def settle(self, reading: Period | Cycle) -> Period:
        """Choose the week or year that the words leave open."""
        if isinstance(reading, Period):
            return reading
        tense = self.tense()
        if tense is Tense.FUTURE:
            return periods.earliest(reading, self.today)
        if tense is Tense.MOVED:
            return periods.coming_or_recent(reading, self.today)
        if tense is Tense.PAST or self.looking_back:
            return periods.latest(reading, self.today)
        return periods.nearest(reading, self.today)


class Rule(NamedTuple):
    """One way to write a date. Where matches overlap, the leftmost and then the longest wins."""

    pattern: str
    read: Callable[[Phrase], Reading]
    # Words such as "May" or "2000" are a date only if this passes, or as part of a longer phrase.
    stands_alone: Callable[[Phrase], bool] = lambda phrase: True


class Modifier(NamedTuple):
    """Words next to a date that narrow or move it: "the end of", "two days after", "上旬"."""

    pattern: str
    reshape: Callable[[Phrase, Period], Period]


def no_date(phrase: Phrase) -> None:
    """The reading of an idiom, which keeps other rules off its words."""
