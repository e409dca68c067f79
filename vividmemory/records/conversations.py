"""What was sent to a model in one conversation, so that later requests can repeat it."""

from dataclasses import dataclass
from datetime import datetime

from vividmemory.records.items import Item


@dataclass(frozen=True, slots=True)
class SentRow:
    """One row of a block. Only the words of its `sources` decrypt it."""

    sources: tuple[str, ...]
    encrypted: str


@dataclass(frozen=True, slots=True)
class Asked:
    """The user's message that a request answers, by which a replay finds its turn."""

    words: int
    """Their digest."""
    at: datetime
    repeats: int
    """How many earlier messages of the history have the same words."""


@dataclass(frozen=True, slots=True)
class SentBlock:
    rows: tuple[SentRow, ...]
    tokens: int
    message: int
    """The digest of the words of the message that it was added to."""
    is_mid_turn: bool = False
    asked: Asked | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class SentRequest:
    id: str
    number: int
    """It rises with each of the user's requests, in whichever conversation."""
    length: int
    history: int
    """The digest of all its messages, as the application gave them."""
    last_two: tuple[int, ...]
    """The digests of the words of its last messages, by which it is found after trimming."""
    sent: int
    """The digest of all that the model got: system prompt, tools, messages and blocks."""
    blocks: tuple[tuple[int, str], ...] = ()
    """The position of a message, and the key of the block that was added to it."""
    thinking_from: int = 0
    """The messages before this position were sent without their thinking."""
    recalled: tuple[str, ...] = ()
    """The ids of the memories that its turn has recalled so far."""
    replies: tuple[int, int] | None = None
    """How many messages the turn added after it, and their digest."""
    asked: Asked | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Conversation(Item):
    session: str | None = None
    workspace: str | None = None
    requests: tuple[SentRequest, ...]
    """The latest few, oldest first. After an edit they belong to several branches."""
    blocks: dict[str, SentBlock]
