"""Chat messages in a JSON or JSON Lines file, in any form that `observe` takes, or ShareGPT's."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vividmemory.errors import InvalidInputError
from vividmemory.interchange import columns
from vividmemory.interchange.batch import ImportBatch
from vividmemory.interchange.columns import (
    KEYS,
    Conventions,
    Fields,
    first_key,
    folded,
    is_blank,
    keyword,
)
from vividmemory.interchange.json_file import records_of
from vividmemory.interchange.message_forms import as_message
from vividmemory.interchange.packing import OTHERS, Part, in_batches, with_ids
from vividmemory.interchange.sniff import JSON_SUFFIXES, FileSample
from vividmemory.interchange.times import DateOrder
from vividmemory.records.imports import ImportProblem

_KEYS = {**KEYS, "tool_calls": ("toolcalls", "functioncall")}
_LISTS = "messages", "conversations", "conversation", "chathistory", "history", "contents"
_LISTS_OF_A_PAGE = "items", "data"
_HOLDERS = "chatstore", "values", "channelvalues"  # LlamaIndex's buffer, and LangGraph's state
_NEXT_PAGE = "hasmore", "next", "nextcursor", "nextpagetoken"
_SHAREGPT_ROLES = {
    **dict.fromkeys(("bing", "bard"), "assistant"),
    **dict.fromkeys(("function_call", "function_response", "observation"), "tool"),
}
_TEXT_BLOCKS = "text", "input_text", "output_text"
_DEEPEST = 8
_EXAMPLE = '{"role": "user", "content": "..."}'


def recognises(sample: FileSample) -> bool:
    keys = set(map(folded, sample.keys))
    return not sample.holds_files and (
        sample.suffix in JSON_SUFFIXES or not keys.isdisjoint({"role", *_LISTS})
    )


def read(
    path: Path, from_user: str | None = None, date_order: DateOrder | None = None
) -> Iterator[ImportBatch]:
    conventions, found, first_problem = Conventions(date_order), 0, None
    for part in _File(path, from_user).parts():
        if isinstance(part, dict):
            conventions.learn(part)
            found += 1
        elif isinstance(part, ImportProblem):
            first_problem = first_problem or part
    if not found:
        cause = f"{first_problem.name}: {first_problem.reason}" if first_problem else None
        whose = "" if from_user is None else f" under the chat store's key {from_user!r:.40}"
        raise InvalidInputError(cause or f"{path} holds no messages{whose}. One is {_EXAMPLE}.")
    parts = (_settled(conventions, part) for part in _File(path, from_user).parts())
    yield from in_batches(path.name, with_ids(parts))


def _settled(conventions: Conventions, part: Part) -> Part:
    if not isinstance(part, dict):
        return part
    try:
        return conventions.settled(part)
    except InvalidInputError as error:
        return ImportProblem(part["origin"], str(error))


class _File:
    """Finds the messages in whatever lists, conversations and stores a file nests them."""

    def __init__(self, path: Path, from_user: str | None) -> None:
        self._path, self._from_user = path, from_user

    def parts(self) -> Iterator[Part]:
        """Yield each message with its times and sender unsettled, and what is left out."""
        has_next_page = False
        for place, value in records_of(self._path):
            if isinstance(value, ImportProblem):
                yield value
            else:
                yield from self._within(value, place, {}, 0)
                has_next_page = isinstance(value, dict) and _has_next_page(_folded(value))
        if has_next_page:
            yield ImportProblem(
                self._path.name,
                "Its last page says that more follow. Save those pages too, and import them.",
            )

    def _within(self, value: Any, origin: str, lent: Fields, depth: int) -> Iterator[Part]:
        try:
            if depth > _DEEPEST:
                raise InvalidInputError("It is nested too deeply to be a message.")
            if (inner := self._contents(value, origin, lent)) is not None:
                for held, its_origin, its_lent in inner:
                    yield from self._within(held, its_origin, its_lent, depth + 1)
            elif self._from_user is None or lent.get("store_key") == self._from_user:
                yield from _message(value, origin, lent)
            else:
                yield OTHERS
        except InvalidInputError as error:
            yield ImportProblem(origin, str(error))

    def _contents(
        self, value: Any, origin: str, lent: Fields
    ) -> list[tuple[Any, str, Fields]] | None:
        """Return what a container holds, with the session and time that it lends to each."""
        if isinstance(value, str) and value.startswith('{"') and "ChatStore" in value:
            return [(_decoded(value), origin, lent)]  # older LlamaIndex encodes its store twice
        if isinstance(value, list):
            return [(one, f"{origin}, message {n}", lent) for n, one in enumerate(value, 1)]
        if not isinstance(value, dict):
            return None
        given = _folded(value)
        if "messages" in given and not isinstance(given["messages"], list):
            raise InvalidInputError('"messages" must be an array of messages.')
        if "messages" not in given and _is_a_message(given):
            return None
        if key := next((k for k in _LISTS + _LISTS_OF_A_PAGE if type(given.get(k)) is list), None):
            names = *KEYS["session"], *(("id",) if key.startswith("conversation") else ())
            session = {"session": given[name]} if (name := first_key(given, names)) else {}
            return [(given[key], origin, lent | session | columns.spelled_time(given)[0])]
        if isinstance(store := given.get("store"), dict):
            return [
                (held, f"{origin}, {key:.40}", {"session": key, "store_key": key})
                for key, held in store.items()
            ]
        return [(given[key], origin, lent) for key in _HOLDERS if key in given] or None


def _is_a_message(given: Fields) -> bool:
    """Whether it is one, though it may have a list of its own under a key such as "items"."""
    has_words = first_key(given, KEYS["content"])
    return "role" in given or "parts" in given or bool(has_words and _speaker_key(given))


def _speaker_key(given: Fields) -> str | None:
    return columns.sender_key(given) or first_key(given, ("speaker",))


def _has_next_page(given: Fields) -> bool:
    return not given.keys().isdisjoint(_LISTS + _LISTS_OF_A_PAGE) and any(
        map(given.get, _NEXT_PAGE)
    )


def _decoded(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise InvalidInputError("The chat store is not valid JSON. Persist it again.") from None


def _message(value: object, origin: str, lent: Fields) -> Iterator[Part]:
    if not isinstance(value, dict):
        raise InvalidInputError(
            f"A message is an object such as {_EXAMPLE}, "
            f"not {json.dumps(value, ensure_ascii=False):.40}."
        )
    given = _in_our_form(value)
    message = {
        field: given[key] if (key := first_key(given, keys)) else None
        for field, keys in _KEYS.items()
        if not given.keys().isdisjoint(keys)
    }
    if message.get("role") is None:
        if not (key := _speaker_key(given)):
            raise InvalidInputError(
                f'It has no "role". A message is {_EXAMPLE}, and a conversation is '
                '{"messages": [...]}.'
            )
        message["sender"] = given[key]
        if message.get("name") == given[key]:
            del message["name"]
    beside = _folded(extra) if isinstance(extra := given.get("additionalkwargs"), dict) else {}
    message |= columns.spelled_time(given)[0] or columns.spelled_time(beside)[0]
    message |= {key: held for key, held in lent.items() if message.get(key) is None}
    if message.get("at") is None:
        known = {key for keys in _KEYS.values() for key in keys}
        yield from columns.unused_dates({k: v for k, v in value.items() if folded(k) not in known})
    for field in "id", "session":  # a data frame writes 7 as 7.0 in a column that has gaps
        if isinstance(number := message.get(field), float) and number.is_integer():
            message[field] = int(number)
    if isinstance(blocks := message.get("content"), list):
        message["content"] = blocks = [_block(b) if isinstance(b, dict) else b for b in blocks]
        yield from wordless_blocks(blocks)
    yield {**message, "origin": origin}


def _in_our_form(value: Fields) -> Fields:
    """Return a message of any form, with the fields of its envelope, under folded keys."""
    inner = value["message"] if isinstance(value.get("message"), dict) else value
    blocks = inner.get("blocks")
    for block in blocks if isinstance(blocks, list) else ():
        if isinstance(block, dict) and block.get("block_type"):
            block["block_type"] = keyword(block["block_type"])
    if not isinstance(converted := as_message(inner), dict):
        raise InvalidInputError(f"It holds no message. One is {_EXAMPLE}.")
    envelope = {} if "lc" in value else value  # there, "id" is the path of a class
    given = _folded(envelope)
    given |= {k: v for k, v in _folded(converted).items() if v is not None or k not in given}
    if "from" in given and "value" in given and is_blank(given.get("role")):
        role = _SHAREGPT_ROLES.get(str(given["from"]).strip().lower(), given["from"])
        given |= {"role": role, "content": given["value"]}
    if inner is not value:
        given.pop("message")
    return given


def wordless_blocks(blocks: list[Any]) -> Iterator[str]:
    """Name each block of a message's content from which no words are stored."""
    for block in blocks:
        if isinstance(block, dict):
            kind = keyword(block.get("type", "text"))
            if kind not in _TEXT_BLOCKS:
                yield f"{kind:.40} block"
            elif "text" not in block:
                yield "block with no text"


def _block(value: Fields) -> Fields:
    block = _folded(value)
    if isinstance(kind := block.pop("type", None), str) and kind.strip():
        block["type"] = keyword(kind)
    return block


def _folded(value: Fields) -> Fields:
    return {folded(key): item for key, item in value.items()}
