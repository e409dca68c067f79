"""Turning an import batch into checked records, with ids in place of the source's keys."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.access.details import checked
from vividmemory.access.item_ids import with_own_id
from vividmemory.access.turns import turns_of
from vividmemory.errors import InvalidInputError
from vividmemory.interchange.batch import Note
from vividmemory.mechanisms.emotions import EMOTIONS, known_emotion
from vividmemory.read.facts import claim_of
from vividmemory.records import Item, Memory, Message
from vividmemory.records.items import MOOD_ID, StoredMood
from vividmemory.records.knowledge import Claim
from vividmemory.records.memory import GLOBAL, Strength
from vividmemory.records.work import Action, Lesson
from vividmemory.storage.journal.codec import adapter_of
from vividmemory.storage.kinds import ITEM_KINDS
from vividmemory.write.images import stored_form
from vividmemory.write.writer import draft

_T = TypeVar("_T")


class ImportedMemory(NamedTuple):
    """A draft memory, with the values that the source gave and that must not be derived again."""

    memory: Memory
    fields: dict[str, Any]
    strength: dict[str, Any]
    picture: bytes | None = None
    sets_reminders: bool = True


class Unpacker:
    def __init__(self, access: Access, format: str) -> None:
        self._access, self._format = access, format

    def turns(self, messages: Sequence[Message]) -> list[ImportedMemory]:
        turns = turns_of(self._access, messages, self._access.session)
        return [ImportedMemory(turn, {}, {}) for turn in turns]

    def note(self, note: Note) -> ImportedMemory:
        access, details = self._access, dict(note.details)
        if has_unknown_emotion(note):
            del details["emotion"]
        given, strength = self._cleaned_values(note.fields), self._cleaned_values(note.strength)
        if "cites" in given:
            given["cites"] = tuple(map(self._memory_id, note.fields["cites"]))
        if "merged_into" in given:
            given["merged_into"] = self._memory_id(note.fields["merged_into"])
        memory = draft(access, note.content, checked(access, details), note.kind)
        memory = _round_tripped(replace(memory, id=self._memory_id(note.key), **given))
        if note.drifted_to in EMOTIONS and memory.is_emotion_given:
            strength["drift"] = memory.feeling, EMOTIONS[note.drifted_to]
        state = _round_tripped(replace(Strength(stability=1, reinforced_at=memory.at), **strength))
        if not state.stability > 0 or state.recalls < 0:
            raise InvalidInputError("Its stability must be above 0, and its recalls 0 or more.")
        return ImportedMemory(
            memory,
            {name: getattr(memory, name) for name in given},
            {name: getattr(state, name) for name in strength},
            None if note.image is None else stored_form(note.image),
            note.sets_reminders,
        )

    def item(self, keyed: Item, scopes: dict[str, str]) -> Item:
        """Return a checked item under our ids.

        `scopes` maps the batch's memory ids to their scopes.
        """
        access, sources = self._access, tuple(map(self._memory_id, keyed.sources))
        item: Item = _round_tripped(self._cleaned(keyed))
        if isinstance(item, StoredMood):
            return replace(item, id=MOOD_ID)
        if item.scope == GLOBAL:
            item = replace(item, scope=self._home_of(sources, scopes))
        item = replace(item, id=self._item_id(keyed.id), sources=sources)
        if parent := ITEM_KINDS[type(item)].parent:
            reference: dict[str, Any] = {parent.field: self._item_id(getattr(keyed, parent.field))}
            item = replace(item, **reference)
        match keyed, item:
            case Action(task_id=key), Action():
                item = replace(item, task_id=self._item_id(key))
            case Lesson(cause=str(key)), Lesson():
                item = replace(item, cause=self._memory_id(key))
            case _, Claim():
                triple = item.subject, item.predicate, item.object
                told = claim_of(access, item.scope, triple, item.valid_from, (), None)
                is_single = item.single_valued or told.single_valued
                item = replace(item, subject=told.subject, single_valued=is_single)
        return with_own_id(access, item)

    def _home_of(self, sources: tuple[str, ...], scopes: dict[str, str]) -> str:
        with self._access.reading() as replica:
            homes = (
                m.scope if (m := replica.memories.get(id)) else scopes.get(id) for id in sources
            )
            return next(filter(None, homes), self._access.home)

    def _memory_id(self, key: str) -> str:
        return self._access.id_of(self._format, self._access.home, "memory", key)

    def _item_id(self, key: str) -> str:
        return self._access.id_of(self._format, self._access.home, "item", key)

    def _cleaned_values(self, values: Any) -> dict[str, Any]:
        return {name: self._cleaned(value) for name, value in values.items() if value is not None}

    def _cleaned(self, value: Any) -> Any:
        """Return a value with a zone on every time, and no secret in any text."""
        if isinstance(value, str):
            return self._access.mask(validate.text(value, "A text"))
        if isinstance(value, datetime):
            return validate.moment(value, "A time", self._access.zone)
        if type(value) in (tuple, list):
            return tuple(map(self._cleaned, value))
        if is_dataclass(value) and not isinstance(value, type):
            return replace(
                value, **{f.name: self._cleaned(getattr(value, f.name)) for f in fields(value)}
            )
        return value


def has_unknown_emotion(note: Note) -> bool:
    try:
        if (emotion := note.details.get("emotion")) is not None:
            known_emotion(emotion)
    except InvalidInputError:
        return True
    return False


def _round_tripped(record: _T) -> _T:
    """Return a record as the journal would read it back.

    An unreadable one would lock the user out.
    """
    record_type: Any = type(record)
    adapter = adapter_of(record_type)
    try:
        valid: _T = adapter.validate_json(adapter.dump_json(record, warnings=False))
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInputError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    return valid
