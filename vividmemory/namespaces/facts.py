"""`memory.facts`: triples that hold for a time, and short facts that hold for now."""

import builtins
from collections.abc import Iterable
from dataclasses import replace

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.access.item_ids import with_own_id
from vividmemory.errors import InvalidInputError, NotFoundError
from vividmemory.mechanisms.fact_history import Version, short_fact_vividness, versions
from vividmemory.read.facts import (
    FAINTEST_SHORT_FACT,
    claim_of,
    effective_now,
    entity_name,
    versions_seen,
)
from vividmemory.records import Moment
from vividmemory.records.knowledge import Claim, Closure, Consolidation, Fact, ShortFact, normal
from vividmemory.sleep.consolidate import consolidate
from vividmemory.storage.replica.replica import Replica


class Facts:
    """Keeps triples that hold for a time, and short facts that hold for now."""

    def __init__(self, access: Access) -> None:
        self._access = access

    def add(
        self,
        subject: str,
        predicate: str,
        object: str,
        *,
        at: Moment | None = None,
        sources: Iterable[str] = (),
        single_valued: bool | None = None,
    ) -> Fact:
        """Store a fact that holds from `at` on.

        A single-valued predicate closes the earlier value.
        """
        access = self._access
        given = None if at is None else validate.moment(at, "at", access.zone)
        if single_valued is not None:
            validate.flag(single_valued, "single_valued")
        with access.writing() as write:
            cited = [access.find(write.replica, id) for id in validate.ids(sources)]
            if withheld := next((one for one in cited if one.is_withheld), None):
                raise InvalidInputError(
                    f"The user asked to forget the memory {withheld.id}, so no fact can cite it. "
                    "Leave it out of sources, or restore it with withheld.restore()."
                )
            since = given or effective_now(write.replica, access.now())
            claim = claim_of(
                access, access.home, (subject, predicate, object), since, cited, single_valued
            )
            if (same := write.item(Claim, claim.id)) is None:
                write.save(replace(claim, is_undated=given is None))
            elif single_valued not in (None, same.single_valued):
                write.save(replace(same, single_valued=claim.single_valued))
        return self.get(claim.id)

    def get(self, id: str) -> Fact:
        """Return the fact with this id, whether or not it still holds."""
        with self._access.reading() as replica:
            return self._version(replica, id).fact

    def list(
        self,
        subject: str | None = None,
        predicate: str | None = None,
        *,
        as_of: Moment | None = None,
    ) -> builtins.list[Fact]:
        """Return the facts that hold now, or held at `as_of`."""
        return self._holding(self.history(subject, predicate), as_of)

    def about(self, entity: str, *, as_of: Moment | None = None) -> builtins.list[Fact]:
        """Return the facts whose subject or object is `entity`, as of now or `as_of`."""
        name = normal(entity_name(validate.name(entity, "entity")))
        facts = [f for f in self.history() if name in (normal(f.subject), normal(f.object))]
        return self._holding(facts, as_of)

    def history(
        self, subject: str | None = None, predicate: str | None = None
    ) -> builtins.list[Fact]:
        """Return every version of the matching facts, closed ones too, oldest first."""
        who = None if subject is None else normal(entity_name(validate.name(subject, "subject")))
        what = None if predicate is None else normal(validate.name(predicate, "predicate"))
        with self._access.reading() as replica:
            facts = [version.fact for version in versions_seen(self._access, replica)]
        return [
            f
            for f in facts
            if who in (None, normal(f.subject)) and what in (None, normal(f.predicate))
        ]

    def close(self, id: str, reason: str, *, at: Moment | None = None) -> Fact:
        """Record that a fact no longer holds. It stays in the history, with the reason."""
        access = self._access
        given = None if at is None else validate.moment(at, "at", access.zone)
        reason = validate.phrase(reason, "reason", self._access.mask)
        with access.writing() as write:
            end = given or effective_now(write.replica, access.now())
            version = self._version(write.replica, id)
            if not (told := [claim for claim in version.claims if claim.valid_from <= end]):
                raise InvalidInputError(
                    f"A fact cannot end before it began, on {version.fact.valid_from:%Y-%m-%d}. "
                    "Pass a later time, or forget it."
                )
            write.save(replace(told[-1], closure=Closure(end, reason, given is None)))
        return self.get(id)

    def reopen(self, id: str) -> Fact:
        """Make a closed fact hold again, beside any later value that would close it."""
        with self._access.writing() as write:
            claims = {claim.id: claim for claim in self._access.items(write.replica, Claim)}
            own = self._version(write.replica, id).claims

            def reopened() -> Version:
                found = versions(claims.values())
                return next(one for one in found if claims[id] in one.claims)

            claims |= {claim.id: replace(claim, closure=None) for claim in own}
            if reopened().fact.replaced_by:
                claims |= {one.id: replace(claims[one.id], is_kept_open=True) for one in own}
            if end := reopened().fact.valid_to:
                raise InvalidInputError(
                    f"This fact was told again later, and that ended on {end:%Y-%m-%d}. "
                    "Reopen the later one."
                )
            for claim in own:
                write.save(claims[claim.id])
        return self.get(id)

    def forget(self, id: str) -> None:
        """Remove a fact or a short fact for good. What it had replaced holds again."""
        with self._access.writing() as write:
            if validate.text(id, "A fact's id") in write.replica.items.of(ShortFact):
                write.erase(self._access.find_item(write.replica, ShortFact, id).id)
            else:
                for claim in self._version(write.replica, id).claims:
                    write.erase(claim.id)

    def jot(self, entity: str, attribute: str, value: str) -> ShortFact:
        """Note what is true for now, in place of the attribute's last value."""
        access = self._access
        entity, attribute = (
            validate.phrase(entity, "entity", self._access.mask),
            validate.phrase(attribute, "attribute", self._access.mask),
        )
        entity = entity_name(entity)
        fact = ShortFact(
            id="",
            scope=access.home,
            entity=entity,
            attribute=attribute,
            value=validate.phrase(value, "value", self._access.mask),
            at=access.now(),
        )
        with access.writing() as write:
            write.save(fact := with_own_id(access, fact))
        return fact

    def jotted(self, *, include_faded: bool = False) -> builtins.list[ShortFact]:
        """Return the short facts, newest first."""
        now, half_life = self._access.now(), self._access.config.facts.short_half_life_hours
        with self._access.reading() as replica:
            facts = sorted(self._access.items(replica, ShortFact), key=lambda f: f.at)[::-1]
        least = 0 if validate.flag(include_faded, "include_faded") else FAINTEST_SHORT_FACT
        return [fact for fact in facts if short_fact_vividness(fact.at, now, half_life) >= least]

    def consolidate(self) -> Consolidation:
        """Have the LLM read the next batch of unread turns. Sleep does this too."""
        return consolidate(self._access, self._access.visible)

    def _version(self, replica: Replica, id: str) -> Version:
        if validate.text(id, "A fact's id") in replica.items.of(Claim):
            for version in versions_seen(self._access, replica):
                if any(claim.id == id for claim in version.claims):
                    return version
        raise NotFoundError(f"No fact has the id {id!r:.60}. List the facts, as this user.")

    def _holding(self, facts: builtins.list[Fact], as_of: Moment | None) -> builtins.list[Fact]:
        access = self._access
        if as_of is None:
            with access.reading() as replica:
                moment = effective_now(replica, access.now())
        else:
            moment = validate.moment(as_of, "as_of", access.zone, validate.END_OF_DAY)
        return [fact for fact in facts if fact.holds_at(moment)]
