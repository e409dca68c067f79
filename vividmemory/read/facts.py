"""Making claims, and finding the facts that bear on a query."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from difflib import SequenceMatcher
from itertools import zip_longest

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.mechanisms.fact_history import (
    Version,
    chain_of,
    is_single_valued,
    last_told,
    versions,
)
from vividmemory.records import Memory
from vividmemory.records.knowledge import Claim, Fact, normal
from vividmemory.retrieval.query.parse import Query
from vividmemory.storage.replica.replica import Replica
from vividmemory.text.scripts import CJK
from vividmemory.text.terms import first_terms, terms, whole_words
from vividmemory.text.topics import related_terms

FAINTEST_SHORT_FACT = 0.1
_RESPELT = 0.85  # the share of a clause's letters that a mended typo leaves
_THE_USER = {"user", "the user", "i", "me", "用户", "我"}
USER_TERMS = first_terms("user speaker 用户 用 户")
_IS_PAIR = re.compile(f"[{CJK}]{{2}}").fullmatch
_CLAUSE_END = re.compile(r"(?i)[.,;!?](?:\s|$)|[\n，。；！？]|\b(?:and|but|while)\b|而且|但是|另外")


def entity_name(name: str) -> str:
    return "user" if normal(name) in _THE_USER else name


def claim_of(
    access: Access,
    home: str,
    triple: tuple[str, str, str],
    since: datetime,
    sources: Sequence[Memory],
    single_valued: bool | None,
) -> Claim:
    """Return a claim. The same statement gets the same id, so writing it twice adds nothing."""
    subject, predicate, value = (
        validate.phrase(part, what, access.mask)
        for part, what in zip(triple, ("subject", "predicate", "object"), strict=True)
    )
    subject = entity_name(subject)
    cited = tuple(dict.fromkeys(memory.id for memory in sources))
    identity = *map(normal, (subject, predicate, value)), str(since.astimezone(UTC))
    return Claim(
        id=access.id_of("claim", home, *identity, *wordings_of(sources)),
        scope=home,
        sources=cited,
        subject=subject,
        predicate=predicate,
        object=value,
        valid_from=since,
        single_valued=bool(is_single_valued(predicate) if single_valued is None else single_valued),
    )


def wordings_of(sources: Iterable[Memory]) -> list[str]:
    """Return a key for each source's wording, for derived ids.

    A removed id stays taken, so a correction needs a new one.
    """
    return sorted(
        {f"{source.id} {len(source.history)} {source.at.timestamp()}" for source in sources}
    )


def effective_now(replica: Replica, now: datetime) -> datetime:
    """Return now or, if the clock has gone back, just after the last claim, to keep their order."""
    last = replica.derived(_LastClaimTime).current()
    return last + timedelta(microseconds=1) if last and now < last else now


def versions_seen(access: Access, replica: Replica) -> list[Version]:
    return versions(access.items(replica, Claim))


def query_match(query: Query, subject: str, said: str) -> float:
    """Score how well a statement about `subject` answers the query. From 1 on, it does so alone."""
    asked = whole_words(term for term, emphasis in query.terms.items() if emphasis == 1)
    words, who = set(terms(said)), set(terms(subject))
    if who & USER_TERMS:  # "user's sister" is asked for as "my sister"
        who = whole_words(who - USER_TERMS)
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


def holds_value(text: str, fact: Fact | Claim) -> bool:
    if value := _words(fact.object):
        return 2 * len(value & _words(text)) > len(value)
    return normal(fact.object) in normal(text)  # "US" is a stop word


def says_only(text: str, fact: Fact) -> bool:
    return holds_value(text, fact) and _words(text) - USER_TERMS <= _words(str(fact))


def outlasts_rewording(claim: Claim, old: str, new: str) -> bool:
    """Whether the new text only mends some spelling, outside the clauses that tell the claim."""
    before, after = _CLAUSE_END.split(old), _CLAUSE_END.split(new)
    own = [clause for clause in before if holds_value(clause, claim)]
    if not own:
        return False
    who = _words(claim.subject) - USER_TERMS
    own += [clause for clause in before if who & _words(clause)]
    return all(
        was == now or (was not in own and SequenceMatcher(None, was, now).quick_ratio() >= _RESPELT)
        for was, now in zip_longest(before, after, fillvalue="")
    )


def is_beside_the_point(query: Query, text: str, fact: Fact) -> bool:
    """Whether the query matches another clause of the text better than the fact's own."""
    clauses = _CLAUSE_END.split(text)
    own = [clause for clause in clauses if holds_value(clause, fact)]
    asked = whole_words(term for term, emphasis in query.terms.items() if emphasis == 1)

    def met(said: str) -> int:
        words = set(terms(said))
        return sum(term in words or not words.isdisjoint(related_terms(term)) for term in asked)

    best = met(" ".join([*own, fact.predicate, fact.object]))
    return bool(own) and any(met(clause) > best for clause in clauses)


def _words(text: str) -> set[str]:
    """Return a text's terms, Chinese by its characters, as a pair may straddle two words."""
    return {term for term in terms(text) if not _IS_PAIR(term)}


def facts_of_the_user(access: Access, replica: Replica, now: datetime) -> list[Fact]:
    """Return the user's current open facts: the most important first, then the newest."""
    if not replica.items.of(Claim):
        return []
    chains = replica.derived(_ClaimIndex).current().claims
    claims = (claim for (subject, _), its in chains.items() if subject == "user" for claim in its)
    memories = replica.memories
    facts = [
        fact
        for fact in facts_to_tell(access, replica, claims)
        if fact.holds_at(now) and all(memories[id].privacy == "open" for id in fact.sources)
    ]

    def weight(fact: Fact) -> int:
        """Return a fact's importance. One without a source was added on purpose, and gets 10."""
        return max((memories[id].importance for id in fact.sources), default=10)

    return sorted(facts, key=weight)[::-1]


def facts_near(
    access: Access, replica: Replica, query: Query, recalled: Sequence[str]
) -> list[Fact]:
    """Return each version that a model may see, for subjects that the query or a hit touches."""
    if not replica.items.of(Claim):
        return []
    index = replica.derived(_ClaimIndex).current()
    asked = {*query.terms, *(r for term in query.terms for r in related_terms(term))}
    touched = {key for term in asked for key in index.keys_by_term.get(term, ())}
    touched.update(chain_of(claim) for id in recalled for claim in replica.items.citing(id, Claim))
    claims = (claim for key in sorted(touched) for claim in index.claims[key])
    return facts_to_tell(access, replica, claims)


def facts_to_tell(access: Access, replica: Replica, claims: Iterable[Claim]) -> list[Fact]:
    """Return the facts that a model may see."""
    told = (claim for claim in claims if access.may_tell(replica, claim))
    return [version.fact for version in versions(told)]


class _LastClaimTime:
    """Caches the latest claim's time, since the index is too slow to rebuild for each addition."""

    def __init__(self, replica: Replica) -> None:
        self._replica, self._edition = replica, -1
        self._time: datetime | None = None

    def current(self) -> datetime | None:
        if self._edition != (edition := self._replica.items.edition(Claim)):
            self._edition, self._time = edition, last_told(self._replica.items.of(Claim).values())
        return self._time


class _ClaimIndex:
    """Indexes claims by chain and term. It is rebuilt when claims change, which is rare."""

    def __init__(self, replica: Replica) -> None:
        self._replica, self._edition = replica, -1

    def current(self) -> "_ClaimIndex":
        if self._edition != (edition := self._replica.items.edition(Claim)):
            self._edition = edition
            self.claims: dict[tuple[str, str], list[Claim]] = defaultdict(list)
            self.keys_by_term: dict[str, set[tuple[str, str]]] = defaultdict(set)
            for claim in self._replica.items.of(Claim).values():
                self.claims[key := chain_of(claim)].append(claim)
                named = "" if claim.subject == "user" else claim.subject
                for term in terms(f"{named} {claim.predicate} {claim.object}"):
                    self.keys_by_term[term].add(key)
        return self
