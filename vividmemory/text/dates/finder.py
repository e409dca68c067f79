"""Find dates in three steps: match the rules, attach modifiers, join ranges."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import islice
from typing import NamedTuple

from vividmemory.records import Period
from vividmemory.text.dates import chinese, english, numeric, periods
from vividmemory.text.dates.patterns import compiled, english_words, fold, has_chinese
from vividmemory.text.dates.periods import IMPOSSIBLE, Cycle
from vividmemory.text.dates.rules import Modifier, Phrase, Rule

_REACH = 48  # characters in which to look for the words that lead up to a date
_MOST_MODIFIERS = 2  # "the week before the end of May"
_MOST_MATCHES = 5_000  # each takes as long to read as a page without dates


@dataclass(frozen=True, slots=True)
class DateMention:
    """The days that `text[start:end]` refers to."""

    start: int
    end: int
    period: Period


class _Candidate(NamedTuple):
    start: int
    end: int
    reading: Period | Cycle
    phrase: Phrase
    is_sure: bool


def find_dates(text: str, today: date, *, looking_back: bool = False) -> list[DateMention]:
    """The dates in a text written on `today`, in order and without overlaps.

    Where the week or year is left open ("on Friday", "in March") the sentence's tense decides.
    Without one it is the nearest or, with `looking_back` (for queries), the most recent.
    An impossible date is no mention. A text with thousands is a log or a table, and has none.
    """
    folded = fold(text)
    matches = list(islice(_scan(folded, _rules_for(folded)), _MOST_MATCHES + 1))
    if len(matches) > _MOST_MATCHES:
        return []
    found: list[_Candidate] = []
    for rule, match in matches:
        if found and match.start() < found[-1].end:
            continue  # a modifier took these words
        try:
            _add(found, rule, Phrase(match, text, today, looking_back))
        except IMPOSSIBLE:
            continue
    return list(_mentions(_with_ranges(found, folded))) if found else []


def _rules_for(folded: str) -> list[Rule]:
    """Leave out the rules that cannot match, which for most texts is all of them."""
    rules: list[Rule] = []
    if words := english.CUES.intersection(english_words(folded)):
        rules += [rule for cues, family in english.FAMILIES if cues & words for rule in family]
    if compiled(r"\d").search(folded):
        rules += numeric.RULES + english.NUMBER_RULES
    if has_chinese(folded) and compiled(chinese.CUE).search(folded):
        rules += chinese.RULES
    return rules


def _scan(folded: str, rules: list[Rule]) -> Iterator[tuple[Rule, re.Match[str]]]:
    """Leftmost, longest matches. Each rule goes through the text once."""
    ahead = [(rule, match) for rule in rules if (match := compiled(rule.pattern).search(folded))]
    while ahead:
        best = min(ahead, key=lambda entry: (entry[1].start(), -entry[1].end()))
        yield best
        end = best[1].end()
        ahead = [
            (rule, match)
            for rule, old in ahead
            if (match := old if old.start() >= end else old.re.search(folded, end))
        ]


def _add(found: list[_Candidate], rule: Rule, phrase: Phrase) -> None:
    if (reading := rule.read(phrase)) is None:
        return
    candidate = _Candidate(*phrase.match.span(), reading, phrase, rule.stands_alone(phrase))
    for _ in range(_MOST_MODIFIERS):
        if not (modification := next(_modifiers_of(candidate), None)):
            break
        candidate = _modified(candidate, *modification)
    # "Friday" was not a date of its own in "the Friday before 9 June".
    while found and found[-1].end > candidate.start:
        found.pop()
    found.append(candidate)


def _modifiers_of(candidate: _Candidate) -> Iterator[tuple[Modifier, re.Match[str]]]:
    folded, start = candidate.phrase.match.string, candidate.start
    if has_chinese(candidate.phrase.match[0]):
        for modifier in chinese.MODIFIERS:
            if match := compiled(modifier.pattern).match(folded, candidate.end):
                yield modifier, match
    elif compiled(english.MODIFIER_CUE).search(folded, max(0, start - 12), start):
        for modifier in english.MODIFIERS:
            if match := compiled(modifier.pattern).search(folded, max(0, start - _REACH), start):
                yield modifier, match


def _modified(candidate: _Candidate, modifier: Modifier, match: re.Match[str]) -> _Candidate:
    reshape = partial(modifier.reshape, candidate.phrase._replace(match=match))
    old = candidate.reading
    return candidate._replace(
        start=min(candidate.start, match.start()),
        end=max(candidate.end, match.end()),
        reading=reshape(old) if isinstance(old, Period) else periods.reshaped(old, reshape),
        is_sure=True,
    )


def _with_ranges(found: list[_Candidate], folded: str) -> Iterator[_Candidate]:
    index = 0
    while index < len(found):
        pair = found[index : index + 2]
        joined = _range(pair[0], pair[1], folded) if len(pair) == 2 else None
        yield joined or pair[0]
        index += 2 if joined else 1


def _range(left: _Candidate, right: _Candidate, folded: str) -> _Candidate | None:
    link = compiled(f"{english.RANGE_LINK}|{chinese.RANGE_LINK}").fullmatch(
        folded, left.end, right.start
    )
    if not link:
        return None
    lead_up = folded[max(0, left.start - _REACH) : left.start]
    opener = compiled(english.RANGE_OPENER).search(lead_up)
    if link["and"] and not (opener and opener["between"]):
        return None
    if not (opener or left.is_sure or right.is_sure):
        return None
    if compiled(f"{english.RESCHEDULING}|{chinese.RESCHEDULING}").search(lead_up):
        return None
    try:
        first, last = _ends(left, right)
    except IMPOSSIBLE:
        return None
    if first.start > last.end:
        return None
    start = left.start - len(opener[0]) if opener else left.start
    return _Candidate(start, right.end, Period(first.start, last.end), left.phrase, is_sure=True)


def _ends(left: _Candidate, right: _Candidate) -> tuple[Period, Period]:
    """An end whose week or year is open takes it from the other: "3 May to 9 June 2021"."""
    if not isinstance(right.reading, Period):
        first = left.phrase.settle(left.reading)
        return first, periods.following(right.reading, first.start)
    if isinstance(left.reading, Period):
        return left.reading, right.reading
    return periods.previous(left.reading, right.reading.end), right.reading


def _mentions(candidates: Iterable[_Candidate]) -> Iterator[DateMention]:
    for start, end, reading, phrase, is_sure in candidates:
        try:
            if is_sure:
                yield DateMention(start, end, phrase.settle(reading))
        except IMPOSSIBLE:
            continue  # "30 February" is in no year
