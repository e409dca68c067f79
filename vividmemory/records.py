"""The immutable values that the API takes and returns."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Annotated, Any, Literal, NoReturn, TypeAlias, TypedDict

from pydantic import AfterValidator

Message: TypeAlias = Mapping[str, Any]
"""An OpenAI-style chat message."""

Moment: TypeAlias = datetime | date | str
"""A time, a day, or either as ISO 8601 text."""

Kind: TypeAlias = Literal["turn", "note"]
Preset: TypeAlias = Literal["default", "cross-encoder", "keyword"]
Role: TypeAlias = Literal["user", "assistant"]
Tier: TypeAlias = Literal["hot", "warm", "cold"]


def _refuse_change(*_args: object, **_kwargs: object) -> NoReturn:
    raise TypeError("A memory's metadata is read-only: change it with memory.update().")


class _FrozenDict(dict[str, Any]):
    __setitem__ = __delitem__ = __ior__ = _refuse_change
    clear = pop = popitem = setdefault = update = _refuse_change

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class _FrozenList(list[Any]):
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse_change
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse_change

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def frozen(value: Any) -> Any:
    """Return JSON data that cannot be changed, since every reader shares one record."""
    if isinstance(value, dict):
        return _FrozenDict({key: frozen(item) for key, item in value.items()})
    if isinstance(value, list):
        return _FrozenList(map(frozen, value))
    return value


@dataclass(frozen=True, slots=True)
class Period:
    """A run of calendar days in the user's time zone, both ends included."""

    start: date
    end: date


@dataclass(frozen=True, slots=True)
class Revision:
    """What a memory said before `update` reworded it."""

    content: str
    replaced_at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Memory:
    """A turn of a conversation (from `observe`) or a note (from `remember`)."""

    id: str
    content: str
    at: datetime
    kind: Kind = "turn"
    role: Role | None = None
    speaker: str | None = None
    session: str | None = None
    workspace: str | None = None
    emotion: str = "neutral"
    importance: int = 5
    metadata: Annotated[dict[str, Any], AfterValidator(frozen)] = field(
        default_factory=_FrozenDict, hash=False
    )
    dates: tuple[Period, ...] = ()
    """The days that the text speaks of: "yesterday" is resolved against `at`."""
    history: tuple[Revision, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Strength:
    """The counters behind a memory's vividness, kept apart so that reinforcing is cheap."""

    stability: float
    reinforced_at: datetime
    recalls: int = 0


@dataclass(frozen=True, slots=True)
class TranscriptLine:
    session: str
    message: dict[str, Any]


class Filters(TypedDict, total=False):
    """Keywords that narrow `recall`, `context` and `list`. A memory must pass all of them."""

    since: Moment | None
    until: Moment | None
    kind: Kind | Collection[Kind] | None
    role: Role | Collection[Role] | None
    session: str | Collection[str] | None
    metadata: Mapping[str, Any] | None


@dataclass(frozen=True, slots=True)
class Hit:
    memory: Memory
    score: float
    signals: Mapping[str, float]
    """The named parts that add up to `score`."""
    excerpt: str
    """The passage that matched: all of a short memory, a piece of a long one."""


@dataclass(frozen=True, slots=True)
class ContextBlock:
    """Text for a prompt. It is empty, and false, when there is nothing worth saying."""

    text: str = ""
    tokens: int = 0
    memories: tuple[Memory, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.text)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True)
class Page:
    items: tuple[Memory, ...]
    total: int
    """How many memories pass the filters, on all pages."""

    def __iter__(self) -> Iterator[Memory]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)


@dataclass(frozen=True, slots=True)
class IndexStatus:
    """Who searches this user's vectors: Chroma, or the exact scan that stands in for it."""

    in_chroma: int
    scanned: int
    problem: str | None
    """Why Chroma is out of use, if it failed. Recall is still complete."""


@dataclass(frozen=True, slots=True)
class Stats:
    memories: int
    notes: int
    turns: int
    sessions: int
    oldest: datetime | None
    newest: datetime | None
    encoder: str | None
    index: IndexStatus


@dataclass(frozen=True, slots=True)
class StrengthReport:
    vividness: float
    tier: Tier
    stability: float
    """The days in which retrieval strength falls to 1/e."""
    recalls: int
    storage: float
    """How well it is learned, from 0 to 1. It only grows."""
    retrieval: float
    """How readily it comes to mind, from 0 to 1. It fades, and a recall resets it."""
