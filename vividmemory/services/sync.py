"""The sync rules: which messages become memories, and in what words."""

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any

from vividmemory.config.engine import SyncConfig
from vividmemory.errors import InvalidInputError
from vividmemory.records import Memory, Message
from vividmemory.services import checks
from vividmemory.services.details import checked
from vividmemory.services.scope import Scope
from vividmemory.storage.write import new_id
from vividmemory.text.filler import is_filler
from vividmemory.text.markers import without_blocks
from vividmemory.text.messages import role_of, spoken_text
from vividmemory.text.secrets import mask_secrets

_DETAILS = ("at", "metadata", "emotion", "importance", "privacy", "expires")


def message_list(messages: Iterable[Message]) -> list[Message]:
    if isinstance(messages, str | bytes | Mapping) or not isinstance(messages, Iterable):
        raise InvalidInputError(
            f'Pass a list of messages such as [{{"role": "user", "content": "..."}}], '
            f"not {type(messages).__name__}."
        )
    return checks.batch(messages, "messages")


def turns_of(
    scope: Scope,
    messages: Iterable[Message],
    session: str | None,
    origin_of: Callable[[Message], str | None] = lambda _: None,
) -> list[Memory]:
    """Check every message, and make a memory of each that is to be kept.

    An error names the message by its origin or, if it has none, by its number.
    """
    messages = message_list(messages)
    with scope.reading():  # another process may have restored an export, and with it a key
        turns, now = [], scope.now()
    for number, message in enumerate(messages, 1):
        try:
            if turn := _turn(scope, message, session, now):
                turns.append(turn)
        except InvalidInputError as error:
            where = origin_of(message) or f"Message {number}"
            raise InvalidInputError(f"{where}: {error}") from None
    return turns


def storable(text: str) -> str:
    """The text as a memory would hold it."""
    return mask_secrets(without_blocks(text))


def worded(text: str, role: Any, rules: SyncConfig) -> str:
    return text.lstrip()[:cap] if (cap := rules.max_length.get(role)) else text


def _turn(scope: Scope, message: Message, session: str | None, now: datetime) -> Memory | None:
    role = role_of(message)
    if role not in scope.config.sync.roles:
        return None
    if not message.keys() & {"content", "tool_calls", "function_call"}:
        raise InvalidInputError('It has no "content". Put the text under that key.')
    text = storable(checks.text(spoken_text(message), "content"))
    details = checked(scope, {key: message.get(key) for key in _DETAILS})
    key = checks.optional_name(message.get("id"), "id")
    session = checks.optional_name(message.get("session"), "session") or session
    if not _is_wanted(text, scope.config.sync):
        return None
    # The text is part of the identity, so that an id used again never drops new words.
    home = scope.in_session(session).home
    return Memory(
        id=new_id() if key is None else scope.id_of("turn", home, session, key, role, text),
        content=worded(text, role, scope.config.sync),
        role=role,
        speaker=checks.optional_name(message.get("name"), "name"),
        session=session,
        scope=home,
        **{"at": now, **details},
    )


def _is_wanted(text: str, rules: SyncConfig) -> bool:
    if not text.strip() or (rules.skip_filler and is_filler(text)):
        return False
    return not any(pattern.search(text) for pattern in rules.ignore)
