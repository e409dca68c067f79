"""`memory.profile`: the user's standing instructions, preferences and lasting facts."""

import builtins
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Unpack, get_args

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.access.details import checked
from vividmemory.errors import InvalidInputError
from vividmemory.read.profile import ProfileReading, Told, entry_id
from vividmemory.records import Details, Memory, ProfileEntry, ProfileKind, Statement
from vividmemory.records.statements import Area
from vividmemory.storage.write import Write
from vividmemory.write import writer
from vividmemory.write.analyse import analyse_then_write
from vividmemory.write.encode import Encoding
from vividmemory.write.forget import unmerge
from vividmemory.write.hiding import pass_retirement_on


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
            same = profile.with_restatements(profile.find(validate.text(id, "An id")))
            # What the application's own entry replaced was wrong, and not just outdated.
            earlier = profile.superseded_by([one for one in same if not one.statement.is_given])
            for one in (*same, *earlier):
                _mark(self._access, write, one, retired=False, replaced_by=None)
        return self._entry(id)

    def _retire(self, write: Write, id: str, replaced_by: str | None) -> None:
        profile = ProfileReading(self._access, write.replica)
        same = profile.with_restatements(profile.find(validate.text(id, "An id")))
        for one in same:
            _mark(
                self._access,
                write,
                one,
                retired=True,
                replaced_by=replaced_by or one.statement.replaced_by,
            )
        for one in profile.superseded_by(same):  # or the value before would hold again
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


def _mark(
    access: Access, write: Write, told: Told, *, retired: bool, replaced_by: str | None
) -> None:
    memory = write.memory(told.memory.id)
    statements = tuple(
        replace(one, retired=retired, replaced_by=replaced_by)
        if one.start == told.statement.start
        else one
        for one in memory.statements or ()
    )
    if statements != memory.statements:
        write.amend(replace(memory, statements=statements, merged_into=None))
        unmerge(write, {memory.id})
        pass_retirement_on(access, write, write.memory(memory.id))
