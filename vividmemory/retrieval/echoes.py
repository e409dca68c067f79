"""Among the best matches: the assistant's turns that only say back what the user told it."""

from collections.abc import Iterator

from vividmemory.retrieval.candidates import Candidates
from vividmemory.retrieval.shortlist import ScoredHit
from vividmemory.text.terms import first_terms
from vividmemory.text.traits import NOT_A_STATEMENT

_ECHOED_SHARE = 0.6  # of what the assistant adds to the query's own words
_HEARSAY_TERMS = 12
_HEARSAY_LEAD = 3.0
_NOT_A_STATEMENT = NOT_A_STATEMENT.value
_REPORTING = first_terms(
    "tell mention say remember recall earlier yes right course 记得 提到 告诉 之前"
)


def echoes(found: Candidates, best: list[ScoredHit]) -> Iterator[tuple[ScoredHit, ScoredHit]]:
    """Each turn in which the assistant says back what the user had told it, with its source."""
    query = found.query
    if query.asks_assistant or query.speakers or query.wants_both_sides:
        return
    sources = [one for one in best if not one.is_assistant and not one.traits & _NOT_A_STATEMENT]
    for echo in best if sources else ():
        if not echo.is_assistant:
            continue
        added = echo.terms.difference(query.terms, _REPORTING)
        enough = max(1, _ECHOED_SHARE * len(added))
        alike = [one for one in sources if len(added & one.terms) >= enough]
        source = next(filter(echo.is_after, alike), None)
        if source or _is_hearsay(found, echo, sources[0]):
            yield echo, source or sources[0]


def _is_hearsay(found: Candidates, reply: ScoredHit, own_words: ScoredHit) -> bool:
    """A short reply to a question about the user, where the user's own words will do."""
    return (
        found.query.is_personal
        and len(reply.terms) <= _HEARSAY_TERMS
        and reply.score - own_words.score <= _HEARSAY_LEAD
        and bool(found.answers_about_user[reply.index])
    )
