"""Where a query's words and dates occur among all of a user's rows."""

from dataclasses import dataclass
from datetime import datetime, time

import numpy as np

from vividmemory.mechanisms.vividness import DAY
from vividmemory.retrieval.query.parse import Query
from vividmemory.storage.column import Mask, Rows, Scores
from vividmemory.storage.replica.bm25 import KeywordIndex, Postings, rarity
from vividmemory.storage.replica.passages import Passages
from vividmemory.storage.replica.replica import Replica
from vividmemory.text.inflections import other_forms
from vividmemory.text.languages import is_foreign
from vividmemory.text.topics import related_terms

_MOST_TERMS = 32
_RELATED_SHARE = 0.6  # of a keyword's worth, for a word of its topic
_NO_ROWS = np.zeros(0, np.intp)
_DAYS_TOLD_AFTER = 5  # people tell of a day in the week that follows it
_DAYS_TOLD_BEFORE = 3


@dataclass(frozen=True, slots=True)
class WordMatches:
    terms: list[str]
    shares: Scores
    """Each term's part of the query, by emphasis. Together they stay below 1."""
    worth: Scores
    """Each term's emphasis times its rarity, by which its postings are weighted."""
    distinctiveness: Scores
    """Its rarity among sittings, over that among passages: a word that fills one day marks it."""
    exact: Postings
    related: Postings
    """Rows that have a word of the term's topic."""


def match_words(replica: Replica, query: Query, allowed: Mask) -> WordMatches:
    index, terms = replica.keywords, list(query.terms)
    if len(terms) > _MOST_TERMS:
        terms = sorted(terms, key=lambda term: index.frequency(term) or index.live)[:_MOST_TERMS]
    emphasis = np.array([query.terms[term] for term in terms])
    if not is_foreign(query.language):
        which, rows, strength = index.postings(terms)
    else:
        forms = [[term, *other_forms(term, query.language, index.vocabulary)] for term in terms]
        which, rows, strength = index.merged_postings(forms)
        terms = [max(own, key=lambda form: (index.frequency(form), form)) for own in forms]
    rarities = rarity(np.bincount(which, minlength=len(terms)), index.live)
    weights = emphasis * rarities
    return WordMatches(
        terms,
        # Half a term of doubt: one shared word out of one is less sure than four out of four.
        shares=emphasis / (emphasis.sum() + 0.5),
        worth=weights,
        distinctiveness=_rarity_among_sittings(replica.passages, which, rows, len(terms))
        / rarities,
        exact=Postings(which, rows, strength * weights[which] * allowed[rows]),
        related=_match_topics(index, terms, emphasis, allowed),
    )


def _rarity_among_sittings(passages: Passages, which: Rows, rows: Rows, terms: int) -> Scores:
    # A sitting's rows lie together, so each change along a term's postings is one more sitting.
    marks = passages.sitting.column.values[rows] * terms + which
    is_first = np.ones(len(marks), np.bool_)
    is_first[1:] = marks[1:] != marks[:-1]
    total = int(np.count_nonzero(passages.sitting.sizes.values))
    return rarity(np.minimum(np.bincount(which[is_first], minlength=terms), total), total)


def _match_topics(
    index: KeywordIndex, terms: list[str], emphasis: Scores, allowed: Mask
) -> Postings:
    found = {
        i: index.rows_with(t.difference(terms))
        for i, t in enumerate(map(related_terms, terms))
        if t
    }
    if not found:
        return Postings(_NO_ROWS, _NO_ROWS, np.zeros(0))
    sizes = np.array([len(found.get(i, ())) for i in range(len(terms))])
    which, rows = np.arange(len(terms)).repeat(sizes), np.concatenate(list(found.values()))
    weights = _RELATED_SHARE * emphasis * rarity(np.minimum(sizes, index.live), index.live)
    return Postings(which, rows, weights[which] * allowed[rows])


@dataclass(frozen=True, slots=True)
class DateMatches:
    """For every row, from 0 to 1."""

    said: Scores
    """How near to the period it was said."""
    mentioned: Scores
    """How much of a period that it speaks of lies in the query's."""
    within: Scores
    """The greater of `mentioned` and of whether it was said inside the period."""


def match_dates(passages: Passages, query: Query) -> DateMatches | None:
    if not query.periods:
        return None
    at, said, mentioned = passages.at.values, np.zeros(len(passages)), np.zeros(len(passages))
    for period in query.periods:
        start = datetime.combine(period.start, time.min, query.now.tzinfo).timestamp()
        end = datetime.combine(period.end, time.max, query.now.tzinfo).timestamp()
        near: Rows = ((at > start - 14 * DAY) & (at < end + 21 * DAY)).nonzero()[0]
        distance = np.maximum(
            (start - at[near]) / _DAYS_TOLD_BEFORE, (at[near] - end) / _DAYS_TOLD_AFTER
        )
        closeness = np.where(distance > 0, 0.9 * np.exp(-np.abs(distance) / DAY), 1.0)
        said[near] = np.maximum(said[near], closeness)

        rows, first, last = passages.dates.values.T
        shared = (
            np.minimum(last, period.end.toordinal())
            - np.maximum(first, period.start.toordinal())
            + 1
        )
        met = (shared > 0).nonzero()[0]
        np.maximum.at(mentioned, rows[met], np.sqrt(shared[met] / (last[met] - first[met] + 1)))
    said[passages.kind.among({"document"})] = 0  # the day of its upload tells nothing
    return DateMatches(said, mentioned, np.maximum(said == 1, mentioned))
