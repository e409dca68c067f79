"""The sync rules: which messages become memories, and in what words."""

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import groupby, takewhile
from typing import Any

from pydantic import BaseModel, RootModel

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.access.details import checked
from vividmemory.config.engine import SyncConfig
from vividmemory.errors import InvalidInputError, shown
from vividmemory.interchange.columns import KEYS, folded
from vividmemory.interchange.message_forms import as_message
from vividmemory.interchange.times import read_time
from vividmemory.records import BlockLine, Memory, Message, TurnLink
from vividmemory.storage.changes import new_id
from vividmemory.text.escaping import without_blocks, without_quoted_rows
from vividmemory.text.filler import is_filler
from vividmemory.text.messages import (
    has_tool_results,
    role_of,
    spoken_text,
    tool_calls,
    tool_results,
)
from vividmemory.text.secrets import Masker
from vividmemory.text.terms import terms

_DETAILS = ("at", "metadata", "emotion", "importance", "privacy", "expires", "source", "trust")
# Other programs' keys for our fields, once case and separators are gone. The first wins.
_SPELLINGS = {
    "at": (*KEYS["at"], "sentat"),
    "expires": ("expires", "expiresat", "expireat", "expiry", "expiration", "validuntil"),
    "name": KEYS["name"],
    "source": ("source",),
    "trust": ("trust",),
}
_VAGUE = ("date", "time")  # either may hold half of a time, or a duration
_USUAL_KEYS = frozenset({"role", "content", "id", "name", "session", "tool_calls", *_DETAILS})
_ISO_TIME = re.compile(r"\s*(\d{4}-\d\d-\d\d([T ]\d\d:[\d:.Z+-]+)?|never)\s*")
_FORGET_RESULT = '{"forgotten":'


def message_list(messages: Iterable[Any], *, as_given: bool = False) -> list[Message]:
    """Return messages of any known form as a list, by default in the engine's form."""
    # A framework's message is a pydantic model, which iterates over its fields.
    is_one = isinstance(messages, BaseModel) and not isinstance(messages, RootModel)
    if is_one or isinstance(messages, str | bytes | Mapping) or not isinstance(messages, Iterable):
        raise InvalidInputError(
            f'Pass a list of messages such as [{{"role": "user", "content": "..."}}], '
            f"not {type(messages).__name__}."
        )
    return validate.batch(messages if as_given else map(as_message, messages), "messages")


def turns_of(
    access: Access,
    messages: Iterable[Message],
    session: str | None,
    *,
    linked: bool = False,
    shown: Sequence[BlockLine] = (),
    tools: Collection[str] = (),
    history: Sequence[Message] = (),
) -> list[Memory]:
    """Check every message, and make a memory of each that is to be kept.

    An error names the message by its number. `linked` turns get
    a link that follows nothing yet. `shown` rows are not stored again, and the results of `tools`
    are stored, though their calls may be in the `history`.
    """
    messages = message_list(messages)
    with access.reading():  # another process may have restored an export, and with it a key
        reader = _TurnReader(access, access.now(), linked, {line.text for line in shown})
    turns: list[Memory | None] = []
    called = {id: name for one in history if tools for id, name, _ in tool_calls(one)}
    for number, message in enumerate(messages, 1):
        try:
            role = role_of(message)
            if tools:
                called |= {id: name for id, name, _ in tool_calls(message)}
                for id, text in tool_results(message):
                    if (name := called.get(id) or message.get("name")) in tools:
                        result = {**message, "content": text, "id": id, "name": None}
                        turns.append(reader.turn(result, "tool", session, source=name))
            if role in access.config.sync.roles:
                turns.append(reader.turn(message, role, session))
        except InvalidInputError as error:
            raise InvalidInputError(f"Message {number}: {error}") from None
    return [turn for turn in turns if turn]


def respelt(message: Message) -> Message:
    """Return a message with our keys added for those it spells otherwise, as `created_at`."""
    if _USUAL_KEYS.issuperset(message):
        return message
    given = {folded(k): v for k, v in message.items() if isinstance(k, str) and v is not None}
    fields = {}
    for field, spellings in _SPELLINGS.items():
        key = next((key for key in spellings if key in given), None)
        if key and message.get(field) is None:
            fields[field] = _time(key, given[key]) if field in ("at", "expires") else given[key]
    return {**message, **fields}


def _time(key: str, value: object) -> object:
    if isinstance(value, date) or (isinstance(value, str) and _ISO_TIME.fullmatch(value)):
        return value  # a bare day means one thing for `at`, and another for `expires`
    try:
        return read_time(value if isinstance(value, str | float) else shown(value))
    except InvalidInputError:
        if key in _VAGUE:
            return None
        raise


def without_talk_of_forgetting(
    messages: Sequence[Message], history: Sequence[Message]
) -> list[Message]:
    """Leave out what the model says around the forget tool, which would store the fact again."""
    earlier = takewhile(lambda one: has_tool_results(one) or role_of(one) != "user", history[::-1])
    has_forgotten = any(map(_has_forgotten, earlier))
    kept = []
    # The Responses API has a step's words and its calls in items of their own.
    for is_step, run in groupby(messages, lambda one: role_of(one) == "assistant"):
        group = list(run)
        names = (name for message in group for _, name, _ in tool_calls(message))
        if is_step and (has_forgotten or "forget" in names):
            continue
        for message in group:
            if has_tool_results(message):
                has_forgotten |= _has_forgotten(message)
            elif role_of(message) == "user":
                has_forgotten = False
        kept += group
    return kept


def words_digest(role: str, text: str) -> int:
    """Return the digest by which a message is known again. It is part of the storage format."""
    data = " ".join([role, *text.split()]).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest())


def message_turn_id(access: Access, key: str | None, role: str, text: str) -> str:
    """Return the id of a message's turn. It takes the text, or an id used again would drop that."""
    return access.id_of("turn", access.home, access.session, key, role, text)


def linked_id(access: Access, follows: str, digest: int) -> str:
    """Return the id of a turn that is known only by its place."""
    return access.id_of("turn", follows, str(digest))


def sanitise(text: str, mask: Masker) -> str:
    """The text as a memory would hold it."""
    return mask(without_blocks(text))


def truncate_for_role(text: str, role: Any, rules: SyncConfig) -> str:
    return text.lstrip()[:cap] if (cap := rules.max_length.get(role)) else text


@dataclass(frozen=True, slots=True)
class _TurnReader:
    access: Access
    now: datetime
    linked: bool
    shown: set[str]

    def turn(
        self, message: Message, role: Any, session: str | None, source: str | None = None
    ) -> Memory | None:
        access, message = self.access, respelt(message)
        if not message.keys() & {"content", "tool_calls", "function_call"}:
            raise InvalidInputError('It has no "content". Put the text under that key.')
        session = validate.optional_name(message.get("session"), "session") or session
        said = validate.text(spoken_text(message), "content")
        in_session = access.in_session(session)
        in_session.note_secrets(said)
        text = sanitise(said, in_session.mask)
        details = checked(in_session, {key: message.get(key) for key in _DETAILS})
        if days := access.config.retention.turn_days:
            details.setdefault("expires_at", details.get("at", self.now) + timedelta(days))
        key = validate.optional_name(message.get("id"), "id")
        own_words = self._without_quotes(text) if role == "assistant" else text
        if not _is_wanted(own_words, access.config.sync):
            return None
        # Without a session, unrelated chats may number their messages alike.
        is_known_by_id = key is not None and not (self.linked and session is None)
        return Memory(
            id=message_turn_id(in_session, key, role, text) if is_known_by_id else new_id(),
            content=truncate_for_role(own_words, role, access.config.sync),
            role=role,
            speaker=validate.optional_name(message.get("name"), "name"),
            session=session,
            scope=in_session.home,
            link=TurnLink("", words_digest(role, text), key) if self.linked else None,
            **{"at": self.now, **details, **({"source": source} if source else {})},
        )

    def _without_quotes(self, text: str) -> str:
        rows = (row for row in text.splitlines(keepends=True) if row.strip() not in self.shown)
        rest = without_quoted_rows("".join(rows), self._is_stored)
        return text if rest == text else rest.strip()

    def _is_stored(self, words: str) -> bool:
        """Whether a memory has nearly all these terms. Escaping or the model may add some."""
        quoted = set(terms(words))
        with self.access.reading() as replica:
            alike = map(replica.terms_of, replica.sharing_rare_terms(quoted))
            return any(len(quoted & own) > 0.7 * len(quoted) for own in alike)


def _has_forgotten(message: Message) -> bool:
    return any(text.startswith(_FORGET_RESULT) for _, text in tool_results(message))


def _is_wanted(text: str, rules: SyncConfig) -> bool:
    if not text.strip() or (rules.skip_filler and is_filler(text)):
        return False
    return not any(pattern.search(text) for pattern in rules.ignore)
