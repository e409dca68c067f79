"""A user's profile. It is worked out from their statements, so it has no copy to keep in step."""

import zlib
from collections import defaultdict
from dataclasses import dataclass, field

from vividmemory.access.access import Access
from vividmemory.errors import NotFoundError
from vividmemory.read.facts import USER_TERMS
from vividmemory.read.instructions import called_off_by, instructions_of
from vividmemory.records import Memory, ProfileEntry, ProfileKind, Statement
from vividmemory.records.profile import Ending
from vividmemory.retrieval.revisions import corrections_of
from vividmemory.storage.replica.replica import Replica
from vividmemory.text.duplicates import Assertion
from vividmemory.text.terms import terms, whole_words

_LIKELY = 0.5
_RESTATED_SHARE = 0.5


@dataclass(eq=False)
class Told:
    """One statement, and what became of it."""

    memory: Memory
    statement: Statement
    text: str
    kind: ProfileKind
    ended: Ending | None = None
    by: "Told | None" = None
    amends: "Told | None" = None
    """What it corrects, if it makes no sense alone."""
    restates: list["Told"] = field(default_factory=list)
    """For a consolidated fact, the statements that it was made from."""

    @property
    def id(self) -> str:
        return entry_id(self.memory, self.statement)


def entry_id(memory: Memory, statement: Statement) -> str:
    """Return an id that follows the words, and so never comes to mean another sentence."""
    return f"{memory.id}-{zlib.crc32(memory.words_of(statement).encode()):08x}"


def restated_by(fact: str, turn: Memory) -> list[Statement]:
    """Return the statements of a turn that a consolidated fact puts in other words."""
    words = _words(fact)
    shared = {one: _words(turn.words_of(one)) for one in turn.statements or ()}
    return [
        one
        for one, own in shared.items()
        if own & words and len(own & words) >= _RESTATED_SHARE * min(len(own), len(words))
    ]


class ProfileReading:
    """The profile that one view sees now. Use it while the replica is locked."""

    def __init__(self, access: Access, replica: Replica) -> None:
        self._access, self._replica = access, replica
        self._told: dict[int, Told] = {}
        self._listed: set[int] = set()
        self._read_lasting()
        self._read_instructions()
        self._read_corrections()
        self._read_retired()
        self._restated = self._read_consolidated()
        self._groups = self._fold()
        self._entry_ids = {one: group[0].id for group in self._groups for one in group}
        for fact, id in list(self._entry_ids.items()):  # it is listed in its statements' place
            self._entry_ids |= dict.fromkeys(self._restated.intersection(fact.restates), id)

    def id_of(self, told: Told) -> str | None:
        """Return the id of the entry that lists a statement, if one does."""
        return self._entry_ids.get(told)

    def entries(self) -> list[ProfileEntry]:
        """Return the entries, the ended ones too, oldest first."""
        shown = (group for group in self._groups if not self._restated.issuperset(group))
        return sorted(map(self.entry, shown), key=lambda entry: entry.at)

    def find(self, id: str) -> list[Told]:
        """Return the statement with this id and its repeats."""
        for group in self._groups:
            if any(one.id == id for one in group):
                return group
        raise NotFoundError(
            f"No profile entry has the id {id!r:.60}. Take ids from profile.list(), as this user."
        )

    def entry(self, group: list[Told]) -> ProfileEntry:
        first, last = group[0], group[-1]
        sources = {memory.id: memory for one in group for memory in self._sources(one)}
        return ProfileEntry(
            id=first.id,
            text=last.text,
            kind=last.kind,
            areas=(last.amends or last).statement.areas,
            at=last.memory.last_said,
            speaker=self._speaker(last),
            sources=tuple(sorted(sources.values(), key=lambda memory: memory.at)),
            conditional="when" in (last.amends or last).statement.flags,
            ended=last.ended,
            ended_by=last.by.memory if last.by else None,
            replaced_by=self.id_of(last.by) if last.by else None,
        )

    def with_restatements(self, group: list[Told]) -> list[Told]:
        """Add what says the same: a fact's own statements, and the facts made from a statement."""
        originals = {original for one in group for original in one.restates}
        repeats = [one for other in self._groups if originals.intersection(other) for one in other]
        facts = [one for one in self._told.values() if any(o in group for o in one.restates)]
        return list(dict.fromkeys([*group, *originals, *repeats, *facts]))

    def superseded_by(self, group: list[Told]) -> list[Told]:
        """Return all that these ended in their own scope, directly or not."""
        earlier = defaultdict(list)
        for one in self._told.values():
            if one.by and one.by.memory.scope == one.memory.scope:
                earlier[one.by].append(one)
        found = list(group)
        for one in found:  # it grows
            found += [old for old in earlier[one] if old not in found]
        return found[len(group) :]

    def _at(self, number: int) -> Told:
        if number not in self._told:
            statement = self._replica.statements.records[number]
            kind: ProfileKind = "preference" if statement.binding >= _LIKELY else "fact"
            self._told[number] = Told(
                self._replica.memory_of(number),
                statement,
                self._replica.text_of(number),
                "instruction" if statement.is_a_rule else kind,
            )
        return self._told[number]

    def _order(self, number: int) -> tuple[object, ...]:
        return (
            self._replica.memory_of(number).at,
            self._replica.statements.row.values[number],
            number,
        )

    def _counts(self, number: int) -> bool:
        memory = self._replica.memory_of(number)
        is_believed = self._access.may_tell(self._replica, memory) and not memory.disputes
        return is_believed and memory.kind != "impression"

    def _read_lasting(self) -> None:
        """List the lasting statements, and end each that a later value of its slot replaces."""
        statements = self._replica.statements
        notable = statements.notable.values[statements.alive.values[statements.notable.values]]
        current: dict[object, list[Told]] = defaultdict(list)
        for number in sorted(filter(self._counts, notable.tolist()), key=self._order):
            new = self._at(number)
            statement, memory = new.statement, new.memory
            if statement.is_a_rule:
                continue
            if statement.lasting >= _LIKELY:
                self._listed.add(number)
            if statement.slot and statement.of_another < _LIKELY and not memory.cites:
                values = current[memory.speaker, statement.slot]
                for old in list(values):
                    # A new diet does not end the allergy that was told in the same breath.
                    is_vital = "vital" in old.statement.flags
                    if (
                        old.memory is not memory
                        and memory.trust >= old.memory.trust
                        and not is_vital
                    ):
                        old.ended, old.by = "replaced", new
                        values.remove(old)
                        self._listed.add(number)  # "I've just moved" is told as an event
                if number in self._listed:
                    values.append(new)

    def _read_instructions(self) -> None:
        replica, rules = self._replica, self._replica.statements.rules.values
        by_speaker = defaultdict(list)
        for number in filter(self._counts, rules[replica.statements.alive.values[rules]].tolist()):
            memory = self._replica.memory_of(number)
            if memory.privacy == "open" and memory.trust >= 1:  # as a block requires
                by_speaker[memory.speaker].append(number)
        for speaker, numbers in by_speaker.items():
            state = instructions_of(self._access, replica, speaker)
            for number in {*state.in_force, *state.ended_by}.intersection(numbers):
                self._listed.add(number)
                told, ender = self._at(number), called_off_by(replica, number)
                if (ender := state.ended_by.get(number, ender)) is not None:
                    told.by = self._at(ender) if self._counts(ender) else None
                    is_new_rule = replica.statements.records[ender].act == "instruction"
                    told.ended = "replaced" if is_new_rule else "cancelled"

    def _read_corrections(self) -> None:
        for number in sorted(self._listed, key=self._order):
            old = first = self._at(number)
            for revision in corrections_of(self._replica, number):
                new = self._at(revision.number)
                is_believed = self._counts(revision.number) and new.memory.trust >= old.memory.trust
                if not (is_believed and _is_meant_by(new, first)):
                    break
                if new.statement.act == "cancel":
                    old.ended, old.by = "cancelled", new
                    break
                if new.statement.lasting < _LIKELY:  # "sorry, the 24th"
                    new.text = f"{old.text} → {self._replica.text_of(revision.number)}"
                    new.kind, new.amends = old.kind, first
                    if old.ended and old.by is not new:
                        new.ended, new.by = old.ended, old.by
                self._listed.add(revision.number)
                old.ended, old.by = "corrected", new
                old = new

    def _read_retired(self) -> None:
        statements = self._replica.statements
        retired = [self._at(number) for number in statements.retired if self._counts(number)]
        self._listed.update(filter(self._counts, statements.retired))
        by_id = {one.id: one for one in self._told.values()} if retired else {}
        for one in retired:
            one.by = by_id.get(one.statement.replaced_by or "")
            one.ended = "replaced" if one.by else "retired"

    def _read_consolidated(self) -> set[Told]:
        """Tie each fact to its statements, and return what another entry stands for."""
        replica, restated = self._replica, set[Told]()
        facts_of: dict[Told, list[Told]] = defaultdict(list)
        for fact in [one for one in map(self._at, self._listed) if one.memory.cites]:
            for turn in self._sources(fact):
                own = restated_by(fact.text, turn)
                numbers = replica.statements.of_memory.get(turn.id, ())
                fact.restates += [one for one in map(self._at, numbers) if one.statement in own]
            originals = [one for one in fact.restates if not one.statement.retired]
            if originals and not fact.ended and all(one.ended for one in originals):
                fact.ended, fact.by = originals[-1].ended, originals[-1].by
            if fact.restates and all(one.statement.is_a_rule for one in fact.restates):
                restated.add(fact)
            for one in fact.restates:
                if not one.statement.is_a_rule and bool(one.ended) == bool(fact.ended):
                    facts_of[one].append(fact)
        for one, facts in facts_of.items():
            words, covered = _words(one.text), _words(" ".join(fact.text for fact in facts))
            if len(words & covered) >= _RESTATED_SHARE * len(words):
                restated.add(one)
        return restated

    def _fold(self) -> list[list[Told]]:
        """Group the statements that say the same and have met the same end."""
        listed = [self._at(number) for number in sorted(self._listed, key=self._order)]
        alike: dict[object, list[Assertion]] = defaultdict(list)
        meaning: dict[Told, Assertion] = {}
        for one in listed:
            own = Assertion.of(one.text, self._speaker(one))
            known = alike[own.words or one.text, one.kind == "instruction"]
            meaning[one] = next((other for other in known if own.repeats(other, 0)), own)
            if meaning[one] is own:
                known.append(own)
        groups: dict[object, list[Told]] = defaultdict(list)
        for one in listed:
            last = one
            while last.by and not last.statement.retired and meaning.get(last.by) is meaning[one]:
                last = last.by
            groups[id(meaning[one]), last.ended, last.by].append(one)
        return list(groups.values())

    def _sources(self, told: Told) -> list[Memory]:
        cited = filter(None, map(self._replica.memories.get, told.memory.cites))
        seen = [turn for turn in cited if self._access.may_tell(self._replica, turn)]
        return seen or [one.memory for one in (told.amends, told) if one]

    def _speaker(self, told: Told) -> str | None:
        """A consolidated fact has the speaker of its turns, if they have only one."""
        speakers = {memory.speaker for memory in self._sources(told) if not memory.is_generated}
        return speakers.pop() if len(speakers) == 1 else None


def _is_meant_by(correction: Told, old: Told) -> bool:
    """Whether, of its turn's statements, this is the one that the next turn puts right."""
    words, memory = _words(correction.memory.content), old.memory
    has_number = any(map(str.isdigit, correction.memory.content))

    def fit(one: Statement) -> tuple[object, ...]:
        text = memory.words_of(one)
        shares_number = has_number and any(map(str.isdigit, text))
        tells = one.act not in ("filler", "request", "handover")
        return len(words & _words(text)), shares_number, tells, one.start

    return max(memory.statements or (), key=fit) == old.statement


def _words(text: str) -> set[str]:
    return whole_words(terms(text)) - USER_TERMS
