"""The messages that a model can see, with a digest of each."""

import hashlib
import json
import marshal
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property, partial
from itertools import islice
from typing import Any, NamedTuple, TypeVar, overload

import numpy as np

from vividmemory.access.access import Access
from vividmemory.access.turns import message_list, sanitise, truncate_for_role, words_digest
from vividmemory.config.engine import SyncConfig
from vividmemory.interchange.message_forms import as_message
from vividmemory.records import BlockLine, Message
from vividmemory.storage.replica.replica import Replica
from vividmemory.text.messages import (
    content_blocks,
    has_tool_results,
    is_answer,
    is_thinking,
    role_of,
    spoken_text,
    tool_calls,
)
from vividmemory.text.secrets import Masker

_T = TypeVar("_T")
_ID = re.compile(r"\b[0-9a-f]{20}\b")
_MOST_CACHED = 200_000
_LONGEST_UNMEASURED = 50_000
_SEARCHED_FOR_REPEATS = 200  # of the last messages, so that the cost of a turn stays flat


class Digest(NamedTuple):
    """What is known of a message. It is masked first, so that it gives no secret away."""

    role: str
    """A user message that only carries tool results counts as a tool's."""
    words: int
    """Of its role and words, whatever their spacing."""
    whole: int
    """Of all that a provider gets of it."""
    text_hash: int
    """Python's hash of the text that a memory of it would have."""
    is_answer: bool
    has_thinking: bool
    has_secret: bool
    ids: tuple[str, ...]
    """What looks like ids of records, in a tool's result."""


# By Python's hash of a message, so that it holds no text. Masking is too slow to repeat each turn.
_cache: dict[tuple[Masker, int], Digest] = {}
_capped_hashes: dict[tuple[int, int], int] = {}


class Translated(Sequence[Message]):
    """A framework's messages, which are translated only if they are read or have not been seen.

    `outline` yields three things for each: its kind, its content, and whatever else `translate`
    would make a provider see, such as its tool calls.
    """

    def __init__(
        self,
        originals: Sequence[_T],
        translate: Callable[[_T], Message],
        outline: Callable[[Sequence[_T]], Iterable[tuple[str, object, object]]],
    ) -> None:
        self._originals: Sequence[Any] = originals
        self._translate: Callable[[Any], Message] = translate
        self.outline = partial(outline, originals)

    @overload
    def __getitem__(self, index: int) -> Message: ...
    @overload
    def __getitem__(self, index: slice) -> list[Message]: ...
    def __getitem__(self, index: int | slice) -> Message | list[Message]:
        if isinstance(index, slice):
            return list(map(self._translate, self._originals[index]))
        return self._translate(self._originals[index])

    def __len__(self) -> int:
        return len(self._originals)


class History(Sequence[Message]):
    """A history, and what its caller knows about it."""

    def __init__(self, messages: Iterable[Any], masker: Masker) -> None:
        self.given, self._masker = _as_list(messages), masker
        """The messages in the form that they came in."""
        self.messages = _in_our_form(self.given)
        self.digests = _digests(self.messages, masker)
        self.shown: Sequence[BlockLine] = ()
        """The rows of the earlier blocks that go with it."""
        self.question_texts: Sequence[str] = ()
        """The question in hand, which is no memory to recall even if a summary has replaced it."""
        self.is_as_sent = False
        """These are the words that the model gets, so other words under a known id are an edit."""
        self.is_late = False
        """The write failed at first, so the conversation may have gone on meanwhile."""
        self.restarts = False
        """The user went back to before the first message of this session's conversation."""

    @classmethod
    def of(cls, messages: Iterable[Any], masker: Masker) -> "History":
        return messages if isinstance(messages, History) else cls(messages, masker)

    @classmethod
    def last_turn(cls, messages: Iterable[Any], masker: Masker, before: int) -> "History":
        """Return the user's last message and what follows it, with so many messages `before`."""
        whole = _as_list(messages)
        start = len(whole)
        while start and _digests([as_message(whole[start - 1])], masker)[0].role != "user":
            start -= 1
        return cls(whole[max(0, start - before) :], masker)

    @overload
    def __getitem__(self, index: int) -> Message: ...
    @overload
    def __getitem__(self, index: slice) -> list[Message]: ...
    def __getitem__(self, index: int | slice) -> Message | list[Message]:
        return list(self.messages[index]) if isinstance(index, slice) else self.messages[index]

    def __len__(self) -> int:
        return len(self.messages)

    def part(self, start: int, end: int) -> "History":
        """Return some of its messages, with what is known of the whole."""
        part, chosen = copy(self), slice(max(start, 0), end)
        part.messages, part.digests = self.messages[chosen], self.digests[chosen]
        part.given = part.messages
        vars(part).pop("_wholes", None)
        return part

    def digest(self, start: int, end: int) -> int:
        """Return one digest of a run of messages, which depends on their order."""
        return int(self._wholes[start:end] @ np.arange(1, 2 * (end - start), 2, dtype=np.uint64))

    def question(self) -> range:
        """Return the positions of the user's newest run of messages, if it has no answer yet."""
        end = len(self)
        while end and self.digests[end - 1].role != "user":
            # OpenAI's Responses API spreads one step over items: reasoning, words and calls.
            goes_on = end < len(self) and self.digests[end].role == "assistant"
            if self.digests[end - 1].is_answer and not goes_on:
                return range(0)
            end -= 1
        start = end
        while start and self.digests[start - 1].role in ("user", "system"):
            start -= 1
        return range(start, end)

    def last(self, *roles: str) -> int:
        """Return the position of the last message with one of these roles, or -1."""
        positions = range(len(self) - 1, -1, -1)
        return next((at for at in positions if self.digests[at].role in roles), -1)

    def as_stored(self, access: Access) -> "History":
        """Return it with the digests that its turns have once repeated secrets are masked.

        The session learns the secrets of its turns, even if another process stored those.
        """
        for at in [at for at, digest in enumerate(self.digests) if digest.has_secret]:
            access.note_secrets(spoken_text(self.messages[at]))
        if not (secrets := access.seen_secrets.of(access.owner, access.session)):
            return self
        history = self.part(0, len(self))
        for at in range(len(self))[-_SEARCHED_FOR_REPEATS:]:
            digest = self.digests[at]
            said = spoken_text(self.messages[at]) if digest.role in ("user", "assistant") else ""
            if any(secret in said for secret in secrets):
                text = sanitise(said, access.mask)
                words = words_digest(digest.role, text)
                history.digests[at] = digest._replace(words=words, text_hash=hash(text))
        return history

    def text_hashes(self, access: Access) -> list[int]:
        """Return the hashes by which the memories of its turns are kept out of a block."""
        rules, digests = access.config.sync, self.as_stored(access).digests
        questions = (sanitise(text, access.mask) for text in self.question_texts)
        asked = [hash(truncate_for_role(text, "user", rules)) for text in questions]
        if not rules.max_length:
            return asked + [digest.text_hash for digest in digests]
        pairs = zip(self.messages, digests, strict=True)
        return asked + [_capped_hash(*pair, rules, access.mask) for pair in pairs]

    def are_stored(self, access: Access, replica: Replica) -> list[bool]:
        """Return whether a memory has the words of each message."""
        passages, hashes = replica.passages, self.text_hashes(access)[-len(self) :]
        found: list[bool] = np.isin(
            hashes, passages.content_hash.values[passages.alive.values]
        ).tolist()
        return found

    def last_exchange(self, query: str) -> list[str]:
        """Return the last two turns before the query, in whose light a follow-up is read."""
        asked = {query, *(sanitise(text, self._masker) for text in self.question_texts)}
        newest_first = zip(reversed(self.messages), reversed(self.digests), strict=True)
        spoken = (m for m, digest in newest_first if digest.role in ("user", "assistant"))
        texts = filter(None, (sanitise(spoken_text(one), self._masker) for one in spoken))
        return list(islice((text for text in texts if text not in asked), 2))[::-1]

    @cached_property
    def _wholes(self) -> np.ndarray:
        return np.array([digest.whole for digest in self.digests], np.uint64)


def digest_of(*parts: object) -> int:
    """Return a 64-bit digest of JSON data, which is the same in every process."""
    data = json.dumps(parts, default=str, skipkeys=True).encode()
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest())


def _as_list(messages: Iterable[Any]) -> Sequence[Message]:
    """A list is only copied, since measuring each of a long history's messages is slow."""
    if isinstance(messages, list) and len(messages) <= _LONGEST_UNMEASURED:
        return messages.copy()
    return messages if isinstance(messages, Translated) else message_list(messages, as_given=True)


def _in_our_form(messages: Sequence[Any]) -> Sequence[Message]:
    return messages if isinstance(messages, Translated) else list(map(as_message, messages))


def _digests(messages: Sequence[Message], masker: Masker) -> list[Digest]:
    outline = messages.outline() if isinstance(messages, Translated) else _outline(messages)
    keys = [
        hash((kind, content if type(content) is str and not rest else _as_bytes((content, rest))))
        for kind, content, rest in outline
    ]
    return [
        _cache.get((masker, key)) or _remember(key, messages[at], masker)
        for at, key in enumerate(keys)
    ]


def _outline(messages: Sequence[Message]) -> Iterator[tuple[str, object, object]]:
    for message in messages:
        role = role_of(message)
        calls, thinking = message.get("tool_calls"), message.get("thinking_blocks")
        yield role, message.get("content"), (calls, thinking) if thinking else calls


def _as_bytes(value: Any) -> bytes | str:
    try:
        return marshal.dumps(value, 2)  # the last version whose bytes depend on values alone
    except ValueError:  # an SDK's own objects
        return repr(value)


def ids_in_results(message: Message) -> tuple[str, ...]:
    return tuple(_ID.findall(str(message.get("content")))) if has_tool_results(message) else ()


def _remember(key: int, message: Message, masker: Masker) -> Digest:
    role = role_of(message)
    said = spoken_text(message) if role in ("user", "assistant") else ""
    text = sanitise(said, masker)
    if role == "user" and not text and has_tool_results(message):
        role = "tool"
    blocks = [_as_compared(block) for block in content_blocks(message)]
    calls = tool_calls(message)
    plain = json.loads(json.dumps([role, blocks, calls], default=str, skipkeys=True))
    given = json.dumps(plain, sort_keys=True, ensure_ascii=False)  # only text keys can be sorted
    masked = masker(given)
    if len(_cache) >= _MOST_CACHED:
        _cache.clear()
        _capped_hashes.clear()
    _cache[masker, key] = digest = Digest(
        role,
        words_digest(role, text or masked),
        digest_of(masked, masked == given, text),
        hash(text) if text else -1,
        is_answer(message),
        any(map(is_thinking, content_blocks(message))) or bool(message.get("thinking_blocks")),
        text != said,
        ids_in_results(message),
    )
    return digest


def _as_compared(block: Mapping[str, Any]) -> dict[str, Any]:
    """Providers let a cache marker move, and SDKs write absent fields as None."""
    return {k: v for k, v in block.items() if v is not None and k != "cache_control"}


def _capped_hash(message: Message, digest: Digest, rules: SyncConfig, masker: Masker) -> int:
    if digest.role not in rules.max_length:
        return digest.text_hash
    key = digest.text_hash, hash(tuple(rules.max_length.items()))
    if key not in _capped_hashes:
        _capped_hashes[key] = hash(
            truncate_for_role(sanitise(spoken_text(message), masker), digest.role, rules)
        )
    return _capped_hashes[key]
