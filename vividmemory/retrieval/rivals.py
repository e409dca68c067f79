"""Among the best matches: which one repeats, echoes or outdates another."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from vividmemory.retrieval.candidates import Candidates
from vividmemory.storage.column import Rows, Scores
from vividmemory.text.terms import first_terms
from vividmemory.text.topics import related_terms
from vividmemory.text.traits import Trait

_ECHOED_SHARE = 0.6  # of what the assistant adds to the query's own words
_SAME_SUBJECT = 0.5  # the similarity at which two statements are taken for rivals
_SAME_SUBJECT_IF_CHANGE = 0.2
_AS_RELEVANT = 0.75  # as a share of the older one's similarity to the query
_AS_RELEVANT_IF_CHANGE = 0.5
_NOT_A_STATEMENT = Trait.ONLY_ASKS.value | Trait.FILLER.value
_REPORTING = first_terms(
    "tell mention say remember recall earlier yes right course 记得 提到 告诉 之前"
)
_OTHER_PEOPLE = first_terms("""
    sister brother mother father parents son daughter wife husband partner girlfriend boyfriend aunt
    uncle cousin grandma grandpa friend colleague coworker neighbor boss roommate
    姐 妹 哥 弟 妈 爸 儿子 女儿 老公 老婆 朋友 同事 邻居 室友
""")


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
                if source.at <= echo.at and len(added & source.terms) >= needed:
                    yield echo, source
                    break


def updates(found: Candidates, best: list[Contender]) -> Iterator[tuple[Contender, Contender]]:
    """Each statement that ranks below an earlier one which it seems to replace, and that one."""
    query = found.query
    if query.asks_past or query.periods or query.asks_assistant:
        return
    statements = [one for one in best if not one.traits & _NOT_A_STATEMENT]
    likeness = found.likeness([one.row for one in statements])
    for (i, old), (j, new) in combinations(enumerate(statements), 2):
        is_later = (new.at, new.row) > (old.at, old.row)
        if is_later and new.voice == old.voice and _replaces(found, new, old, likeness[i][j]):
            yield new, old


def _replaces(found: Candidates, new: Contender, old: Contender, likeness: float | None) -> bool:
    query = found.query
    tells_change = bool(new.traits & Trait.TELLS_CHANGE.value)
    if likeness is not None:
        if likeness < (_SAME_SUBJECT_IF_CHANGE if tells_change else _SAME_SUBJECT):
            return False
        if new.similarity < old.similarity * (
            _AS_RELEVANT_IF_CHANGE if tells_change else _AS_RELEVANT
        ):
            return False
    elif not (tells_change or len(new.terms & old.terms) >= len(old.terms) / 2):
        return False
    # "My sister's favourite colour" does not replace mine.
    if (new.terms & _OTHER_PEOPLE).difference(old.terms, query.terms):
        return False
    asked = old.terms.intersection(query.terms)
    missing = {term for term in asked - new.terms if new.terms.isdisjoint(related_terms(term))}
    if not missing.isdisjoint(query.names):
        return False
    return len(missing) <= (len(asked) / 2 if tells_change else 0) and (
        likeness is not None or bool(asked)
    )
