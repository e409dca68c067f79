"""Among the best matches: which one repeats, echoes or outdates another."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from vividmemory.mechanisms.vividness import DAY
from vividmemory.retrieval.candidates import Candidates
from vividmemory.retrieval.query import Query
from vividmemory.storage.column import Rows, Scores
from vividmemory.text.terms import first_terms, overlap
from vividmemory.text.topics import related_terms
from vividmemory.text.traits import Trait
from vividmemory.text.words import CHINESE_STOP_CHARACTERS

_ECHOED_SHARE = 0.6  # of what the assistant adds to the query's own words
_RIVALS_AMONG = 3
_SAME_WORDING = 0.3
_ANOTHER_DAY = DAY / 2
_LIKENESS_WITH_THE_WORDS = {False: 0.5, True: 0.2}
_NOT_A_STATEMENT = Trait.ONLY_ASKS.value | Trait.FILLER.value
_REPORTING = first_terms(
    "tell mention say remember recall earlier yes right course 记得 提到 告诉 之前"
)
_OTHER_PEOPLE = first_terms("""
    sister brother mother father parents son daughter wife husband partner girlfriend boyfriend aunt
    uncle cousin grandma grandpa friend colleague coworker neighbor boss roommate
    姐 妹 哥 弟 妈 爸 儿子 女儿 老公 老婆 朋友 同事 邻居 室友
""")


class _Bar(NamedTuple):
    """What a later statement needs to be taken for an update."""

    likeness: float
    relevance: float
    """As a share of the older one's similarity to the query."""
    score_gap: float


# By whether it tells of a change: "moved", "now", "换".
_BAR = {False: _Bar(0.35, 0.55, 3.2), True: _Bar(0.15, 0.35, 4.5)}


@dataclass(slots=True)
class Contender:
    """A candidate's best passage, as plain Python values."""

    index: int
    row: int
    score: float
    at: float
    voice: int
    traits: int
    similarity: float
    terms: set[str]

    def is_after(self, other: "Contender") -> bool:
        return (self.at, self.row) > (other.at, other.row)

    @property
    def tells_change(self) -> bool:
        return bool(self.traits & Trait.TELLS_CHANGE.value)


def contenders(found: Candidates, indices: Rows, scores: Scores) -> list[Contender]:
    rows = found.rows[indices]
    columns = (
        indices,
        rows,
        scores[indices],
        found.passages.at.values[rows],
        found.voice[indices],
        found.traits[indices],
        found.similarity[indices],
    )
    terms = (set(found.passages.terms[row]) for row in rows.tolist())
    return list(map(Contender, *(column.tolist() for column in columns), terms))


def echoes(found: Candidates, best: list[Contender]) -> Iterator[tuple[Contender, Contender]]:
    """Each turn in which the assistant says back what the user had told it, with its source."""
    if found.query.asks_assistant or found.query.speakers:
        return
    sources = [one for one in best if one.voice % 2 == 0 and not one.traits & _NOT_A_STATEMENT]
    for echo in best:
        if echo.voice % 2 and (added := echo.terms.difference(found.query.terms, _REPORTING)):
            needed = _ECHOED_SHARE * len(added)
            for source in sources:
                if echo.is_after(source) and len(added & source.terms) >= needed:
                    yield echo, source
                    break


def about_others(query: Query, best: list[Contender]) -> Iterator[tuple[Contender, Contender]]:
    """Each statement that says of someone else what a lower one says of the speaker, and that one.

    "My sister's favourite colour" is not mine, however much better it matches.
    """
    for place, other in enumerate(best[:_RIVALS_AMONG], 1):
        if people := (other.terms & _OTHER_PEOPLE).difference(query.terms):
            said = other.terms - people
            for own in best[place:]:
                if (
                    own.voice == other.voice
                    and not own.traits & _NOT_A_STATEMENT
                    and own.terms.isdisjoint(_OTHER_PEOPLE)
                    and set() < said.intersection(query.terms) <= own.terms
                    and overlap(said, own.terms) >= _SAME_WORDING
                ):
                    yield other, own
                    break


def updates(found: Candidates, best: list[Contender]) -> Iterator[tuple[Contender, Contender]]:
    """Each statement that ranks below an earlier one which it seems to replace, and that one."""
    query = found.query
    if query.asks_past or query.periods or query.asks_assistant:
        return
    statements = [one for one in best if not one.traits & _NOT_A_STATEMENT]
    pairs = [
        (new, old)
        for place, old in enumerate(statements[:_RIVALS_AMONG], 1)
        for new in statements[place:]
        if new.is_after(old) and new.voice == old.voice and _may_replace(query, new, old)
    ]
    for new, old in pairs:
        if _has_same_subject(found, new, old):
            yield new, old


def _may_replace(query: Query, new: Contender, old: Contender) -> bool:
    """It answers the query nearly as well, and is about the same people and things."""
    return (
        new.similarity >= _BAR[new.tells_change].relevance * old.similarity
        and not (new.terms & _OTHER_PEOPLE).difference(old.terms, query.terms)
        and query.names & old.terms <= new.terms
    )


def _has_same_subject(found: Candidates, new: Contender, old: Contender) -> bool:
    # "我住" and "住在" are no words of their own beside "住".
    asked = set(filter(CHINESE_STOP_CHARACTERS.isdisjoint, old.terms & found.query.terms.keys()))
    kept = sum(term in new.terms or not new.terms.isdisjoint(related_terms(term)) for term in asked)
    keeps_the_words = kept >= len(asked) / (2 if new.tells_change else 1)
    likeness = found.likeness(new.row, old.row)
    if likeness is None:
        is_alike = new.tells_change or len(new.terms & old.terms) >= len(old.terms) / 2
        return is_alike and bool(kept) and keeps_the_words
    # Days later, people tell of a change in other words. Within one talk, they go into detail.
    if new.at - old.at > _ANOTHER_DAY and not (found.query.is_follow_up or found.query.speakers):
        least = _BAR[new.tells_change and (kept > 0 or not asked)].likeness
        if likeness >= least and old.score - new.score <= _BAR[new.tells_change].score_gap:
            return True
    return keeps_the_words and likeness >= _LIKENESS_WITH_THE_WORDS[new.tells_change]
