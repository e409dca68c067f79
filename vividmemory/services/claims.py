"""Making claims, and finding the facts that bear on a query."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime

from vividmemory.mechanisms.versions import Version, is_single_valued, normal, versions
from vividmemory.records import Memory
from vividmemory.records.knowledge import Claim, Fact
from vividmemory.retrieval.query import Query
from vividmemory.services import checks
from vividmemory.services.scope import Scope
from vividmemory.storage.view import UserView
from vividmemory.text.terms import terms, whole_words
from vividmemory.text.topics import related_terms

FAINTEST_SHORT_FACT = 0.1
_THE_USER = {"user", "the user", "i", "me", "用户", "我"}


def claim_of(
    scope: Scope,
    home: str,
    triple: tuple[str, str, str],
    since: datetime,
    sources: Sequence[Memory],
    single_valued: bool | None,
) -> Claim:
    """The same telling has the same id, so writing it twice adds nothing."""
    subject, predicate, value = map(checks.phrase, triple, ("subject", "predicate", "object"))
    subject = "user" if normal(subject) in _THE_USER else subject
    cited = tuple(dict.fromkeys(memory.id for memory in sources))
    telling = *map(normal, (subject, predicate, value)), str(since.astimezone(UTC)), *sorted(cited)
    return Claim(
        id=scope.id_of("claim", home, *telling),
        scope=home,
        sources=cited,
        subject=subject,
        predicate=predicate,
        object=value,
        valid_from=since,
        single_valued=is_single_valued(predicate) if single_valued is None else single_valued,
    )


def versions_seen(scope: Scope, view: UserView) -> list[Version]:
    return versions(scope.items(view, Claim))


def fit(query: Query, subject: str, said: str) -> float:
    """How well a statement about `subject` answers the query; from 1 on, by itself."""
    asked = whole_words(term for term, emphasis in query.terms.items() if emphasis == 1)
    words, who = set(terms(said)), set(terms(subject))
    shared = len(asked & words) + 0.9 * any(
        not words.isdisjoint(related_terms(t)) for t in asked - words
    )
    if normal(subject) in _THE_USER or subject in query.speakers:
        return (
            (shared + 0.1)
            * (1 if query.is_about_own_life or query.speakers else 0.5)
            * bool(shared)
        )
    return shared + 1 if who and who <= query.terms.keys() else shared / 4


def facts_near(scope: Scope, view: UserView, query: Query, recalled: Sequence[str]) -> list[Fact]:
    """Every version that a model may be told, for each subject that the query or a hit touches."""
    if not view.items.of(Claim):
        return []
    index = view.derived(_Index).current()
    asked = {*query.terms, *(r for term in query.terms for r in related_terms(term))}
    touched = {key for term in asked for key in index.keys_by_term.get(term, ())}
    touched.update(k for id in recalled for c in view.items.citing(id, Claim) for k in _keys(c))
    claims = {claim.id: claim for key in touched for claim in index.claims[key]}
    in_order = sorted(claims.values(), key=lambda claim: (view.items.position(claim.id), claim.id))
    return [v.fact for v in versions(claim for claim in in_order if scope.may_tell(view, claim))]


def _keys(claim: Claim) -> tuple[tuple[str, str], ...]:
    """Whatever can close it shares one of these."""
    subject = normal(claim.subject)
    return (subject, normal(claim.predicate)), (subject, normal(claim.object))


class _Index:
    """Made anew when claims change, which is rare and away from a turn."""

    def __init__(self, view: UserView) -> None:
        self._view, self._edition = view, -1

    def current(self) -> "_Index":
        if self._edition != (edition := self._view.items.edition(Claim)):
            self._edition = edition
            self.claims: dict[tuple[str, str], list[Claim]] = defaultdict(list)
            self.keys_by_term: dict[str, set[tuple[str, str]]] = defaultdict(set)
            for claim in self._view.items.of(Claim).values():
                for key in _keys(claim):
                    self.claims[key].append(claim)
                named = "" if claim.subject == "user" else claim.subject
                for term in terms(f"{named} {claim.predicate} {claim.object}"):
                    self.keys_by_term[term].update(_keys(claim))
        return self
