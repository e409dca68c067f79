"""`memory.profile`: the user's standing instructions, preferences and lasting facts."""

import builtins
from collections import ChainMap
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Unpack, get_args

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.access.details import checked
from vividmemory.errors import InvalidInputError
from vividmemory.mechanisms.reminders import is_in_force
from vividmemory.read.profile import ProfileReading, Told, entry_id
from vividmemory.records import (
    Details,
    Insight,
    Item,
    Memory,
    ProfileChange,
    ProfileEntry,
    ProfileKind,
    Reminder,
    Statement,
    Summary,
    Tie,
)
from vividmemory.records.knowledge import Claim
from vividmemory.records.statements import Area
from vividmemory.storage.replica.replica import Replica
from vividmemory.storage.write import Write
from vividmemory.write import writer
from vividmemory.write.analyse import analyse_then_write
from vividmemory.write.encode import Encoding
from vividmemory.write.forget import unmerge
from vividmemory.write.hiding import pass_retirement_on, repeating_retired
from vividmemory.write.retellings import Retellings


class UserProfile:
    """Shows and edits the user's standing instructions, preferences and lasting facts."""

    def __init__(self, access: Access) -> None:
        self._access = access

    def list(
        self,
        kind: ProfileKind | None = None,
        *,
        speaker: str | None = None,
        include_ended: bool = False,
    ) -> builtins.list[ProfileEntry]:
        """Return what holds now, oldest first. `speaker` leaves out what others have said."""
        kinds = get_args(ProfileKind)
        wanted = kinds if kind is None else [validate.one_of(kind, "kind", kinds)]
        speaker = validate.optional_name(speaker, "speaker")
        include_ended = validate.flag(include_ended, "include_ended")
        with self._access.reading() as replica:
            entries = ProfileReading(self._access, replica).entries()
        return [
            entry
            for entry in entries
            if entry.kind in wanted and (include_ended or not entry.ended)
            if speaker is None or entry.speaker in (speaker, None)
        ]

    def add(
        self,
        text: str,
        kind: ProfileKind = "fact",
        *,
        conditional: bool = False,
        areas: Iterable[Area] = (),
        speaker: str | None = None,
        **details: Unpack[Details],
    ) -> ProfileEntry:
        """Store an entry as a note. A model follows an instruction, so never pass a model's text.

        A `conditional` instruction names its condition in `text`, and comes when that applies.
        """
        access = self._access
        fields = checked(access, details) | {"speaker": validate.optional_name(speaker, "speaker")}
        note = _given(access, text, kind, conditional, areas, fields)
        is_limited = note.privacy != "open" or note.trust < 1
        if note.is_hidden or not access.sees(note) or (kind == "instruction" and is_limited):
            raise InvalidInputError(
                "A profile entry cannot be sealed or expired, and an instruction must be open and "
                "fully trusted. Store this with memory.remember()."
            )
        with analyse_then_write(access, [note]) as (write, (analysed,)):
            Encoding(access, write).add(analysed, sets_reminders=False)
        return self._entry(_id_of(note))

    def correct(self, id: str, text: str) -> ProfileEntry:
        """Retire an entry, and return a new one of the same kind, scope and limits in its place."""
        access = self._access
        old = self._entry(id)
        source = old.sources[-1]
        limits = {"privacy": source.privacy, "trust": source.trust, "expires_at": source.expires_at}
        fields = {"speaker": old.speaker, **limits}
        note = _given(access, text, old.kind, old.conditional, (), fields)
        with analyse_then_write(access, [replace(note, scope=source.scope)]) as (write, (new,)):
            self._retire(write, id, _id_of(note))
            Encoding(access, write).add(new, sets_reminders=False)
        return self._entry(_id_of(note))

    def retire(self, id: str) -> ProfileEntry:
        """Keep an entry out of every block, with its repeats and what it replaced. No words go."""
        with self._access.writing() as write:
            self._retire(write, id, None)
        return self._entry(id)

    def restore(self, id: str) -> ProfileEntry:
        """Undo `retire`. An entry that the user has since replaced or cancelled stays ended."""
        with self._access.writing() as write:
            profile = ProfileReading(self._access, write.replica)
            same, earlier = _reached(profile, id, retiring=False)
            for one in (*same, *earlier):
                _mark(self._access, write, one, retired=False, replaced_by=None)
        return self._entry(id)

    def preview(self, id: str) -> ProfileChange:
        """Return what would go with an entry if it were retired or, once it is, come back."""
        access = self._access
        with access.reading() as replica:
            profile = ProfileReading(access, replica)
            own = profile.find(validate.text(id, "An id"))
            retiring = not own[-1].statement.retired
            same, earlier = _reached(profile, id, retiring=retiring)
            after: dict[str, Memory] = {}
            for one in (*same, *earlier):
                memory = after.get(one.memory.id, one.memory)
                after[memory.id] = _marked(memory, one, retired=retiring, replaced_by=None)
            ids = {profile.id_of(one) for one in (*same, *earlier)} - {profile.id_of(own[0])}
            return ProfileChange(
                not retiring,
                tuple(entry for entry in profile.entries() if entry.id in ids),
                tuple(_replies_changed(access, replica, after)),
                tuple(_items_changed(access, replica, after)),
            )

    def _retire(self, write: Write, id: str, replaced_by: str | None) -> None:
        same, earlier = _reached(ProfileReading(self._access, write.replica), id, retiring=True)
        for one in same:
            successor = replaced_by or one.statement.replaced_by
            _mark(self._access, write, one, retired=True, replaced_by=successor)
        for one in earlier:  # or the value before would hold again
            _mark(self._access, write, one, retired=True, replaced_by=one.by.id if one.by else None)

    def _entry(self, id: str) -> ProfileEntry:
        with self._access.reading() as replica:
            profile = ProfileReading(self._access, replica)
            return profile.entry(profile.find(validate.text(id, "An id")))


def _given(
    access: Access,
    text: str,
    kind: ProfileKind,
    conditional: bool,
    areas: Iterable[Area],
    fields: Mapping[str, object],
) -> Memory:
    """Draft a note that is one statement, of the kind that the application says."""
    validate.one_of(kind, "kind", get_args(ProfileKind))
    if validate.flag(conditional, "conditional") and kind != "instruction":
        raise InvalidInputError('Only an instruction has a condition. Pass kind="instruction".')
    named = {validate.one_of(area, "An area", get_args(Area)) for area in validate.ids(areas)}
    note = writer.draft(access, validate.prose(text, "A profile entry", access.mask), fields)
    statement = Statement(
        0,
        len(note.content),
        kind,
        lasting=float(kind != "instruction"),
        binding=float(kind == "preference"),
        areas=tuple(area for area in get_args(Area) if area in named),
        flags=("when",) if conditional else (),
        is_given=True,
    )
    return replace(note, statements=(statement,))


def _id_of(note: Memory) -> str:
    (statement,) = note.statements or ()
    return entry_id(note, statement)


def _reached(profile: ProfileReading, id: str, *, retiring: bool) -> tuple[list[Told], list[Told]]:
    """Return the statements that say an entry, and the earlier values that follow it."""
    same = profile.with_restatements(profile.find(validate.text(id, "An id")))
    # What the application's own entry replaced was wrong, and not just outdated: it stays retired.
    leading = [one for one in same if retiring or not one.statement.is_given]
    return same, profile.superseded_by(leading)


def _replies_changed(access: Access, replica: Replica, after: Mapping[str, Memory]) -> list[Memory]:
    retellings, changed = Retellings(access, replica), dict[str, Memory]()
    for id, memory in after.items():
        tied = {one.id for one in replica.memories.values() if Tie(id, "retired") in one.ties}
        repeating = {one.id for one in repeating_retired(retellings, memory)}
        changed |= {reply: replica.memories[reply] for reply in tied ^ repeating}
    told = (one for one in changed.values() if _is_in_good_standing(access, one))
    return sorted(told, key=lambda one: (one.at, replica.positions[one.id]))


def _items_changed(access: Access, replica: Replica, after: Mapping[str, Memory]) -> list[Item]:
    states = replica.memories, ChainMap(dict(after), replica.memories)

    def is_told(item: Item, memories: Mapping[str, Memory]) -> bool:
        if isinstance(item, Reminder):
            return is_in_force(item, memories.get)
        return not any(memories[id].has_retired for id in item.sources)

    citing = {item.id: item for id in after for item in replica.items.citing(id, Item)}
    return [
        item
        for item in citing.values()
        if isinstance(item, Reminder | Claim | Insight | Summary)
        if access.sees(item) and item.withheld_by is None
        if all(_is_in_good_standing(access, replica.memories[id]) for id in item.sources)
        if len({is_told(item, memories) for memories in states}) > 1
    ]


def _is_in_good_standing(access: Access, memory: Memory) -> bool:
    """What is hidden anyway neither goes nor comes back."""
    return access.sees(memory) and not memory.abandoned and memory.may_stay_in_history(access.now())


def _marked(memory: Memory, told: Told, *, retired: bool, replaced_by: str | None) -> Memory:
    statements = tuple(
        replace(one, retired=retired, replaced_by=replaced_by)
        if one.start == told.statement.start
        else one
        for one in memory.statements or ()
    )
    return replace(memory, statements=statements)


def _mark(
    access: Access, write: Write, told: Told, *, retired: bool, replaced_by: str | None
) -> None:
    memory = write.memory(told.memory.id)
    if (marked := _marked(memory, told, retired=retired, replaced_by=replaced_by)) != memory:
        write.amend(replace(marked, merged_into=None))
        unmerge(write, {memory.id})
        pass_retirement_on(access, write, write.memory(memory.id))
