"""A memory, and what is stored beside it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Annotated, Any, Literal, NamedTuple, NoReturn, TypeAlias

from pydantic import AfterValidator

from vividmemory.records.statements import Statement

Message: TypeAlias = Mapping[str, Any]
"""An OpenAI-style chat message."""

Moment: TypeAlias = datetime | date | str
"""A time, a day, or either as ISO 8601 text."""

Arc: TypeAlias = Literal["setup", "rising", "climax", "falling", "resolution", "denouement"]
Kind: TypeAlias = Literal[
    "turn", "note", "fact", "impression", "lesson", "task", "action", "solution", "artifact",
    "document",
]  # fmt: skip
Level: TypeAlias = Literal["global", "workspace", "session"]
Mode: TypeAlias = Literal["chat", "coding", "research"]
Privacy: TypeAlias = Literal["open", "private", "sealed"]
Preset: TypeAlias = Literal["default", "cross-encoder", "keyword"]
Role: TypeAlias = Literal["user", "assistant", "tool"]
Tier: TypeAlias = Literal["hot", "warm", "cold"]

GLOBAL = "global"
MACHINE_ROLES = ("assistant", "tool")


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


class Pad(NamedTuple):
    """A feeling. Pleasure and dominance run from -1 to 1, arousal from 0 to 1 (Mehrabian 1996)."""

    pleasure: float
    arousal: float
    dominance: float


NEUTRAL = Pad(0.0, 0.0, 0.0)


@dataclass(frozen=True, slots=True)
class Revision:
    """What a memory said before `update` reworded it."""

    content: str
    replaced_at: datetime
    keeps_dates: bool = False
    """Whether "tomorrow" in the next wording counts from the same day as in this one."""


@dataclass(frozen=True, slots=True)
class Mark:
    """One act of curation that has a reason."""

    action: Literal["dispute", "restore", "reframe"]
    at: datetime
    reason: str | None = None
    former_emotion: str | None = None


@dataclass(frozen=True, slots=True)
class DocumentInfo:
    """What only a memory of the kind "document" has."""

    key: str
    added_at: datetime
    """When its key was first used. The memory's `at` is when it was last replaced."""
    number: int = 0
    """It orders those that were added at one time."""
    lifetime: timedelta | None = None
    attachment: Annotated[dict[str, Any], AfterValidator(frozen)] = field(
        default_factory=_FrozenDict, hash=False
    )


@dataclass(frozen=True, slots=True)
class TurnLink:
    """Where a turn stands in the tree of its conversation's edits and regenerations."""

    follows: str
    """The id of the turn before it. Turns that open a conversation follow a made-up id."""
    digest: int
    """Of the message's role and words, by which a resent history is recognised."""
    message_id: str | None = None


@dataclass(frozen=True, slots=True)
class Tie:
    """Why a memory is kept from models, or expires, on account of something else."""

    source: str
    """The id of the memory that it repeats or was made from, or of a request to forget."""
    reason: Literal["sealed", "expires", "withheld", "retired", "disputed"]
    expires_at: datetime | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Memory:
    """A turn of a conversation, a note, or the text by which some other record is found."""

    id: str
    content: str
    at: datetime
    restated_at: datetime | None = None
    """When the same was last said again."""
    kind: Kind = "turn"
    role: Role | None = None
    speaker: str | None = None
    session: str | None = None
    scope: str = GLOBAL
    """Who sees it: "global", "workspace:NAME", "session:NAME" or "shared:NAME"."""
    privacy: Privacy = "open"
    """A private one is told to a model only on a cue, and a sealed one never."""
    expires_at: datetime | None = None
    trust: float = 1.0
    about: str | None = None
    """Whom an impression is of."""
    cites: tuple[str, ...] = ()
    """The turns that consolidation made it from. Forgetting any of them removes it."""
    source: str | None = None
    reason: str | None = None
    """Why it was saved."""
    metadata: Annotated[dict[str, Any], AfterValidator(frozen)] = field(
        default_factory=_FrozenDict, hash=False
    )

    emotion: str = "neutral"
    feeling: Pad = NEUTRAL
    """As it was stored. `Strength.drift` has where recalls have moved it."""
    is_emotion_given: bool = False
    mood: Pad = NEUTRAL
    """The mood in which it was stored."""
    importance: int = 5
    is_importance_given: bool = False
    """Mechanisms adjust an estimate, and never the caller's own number."""
    novelty: float | None = None
    arc: Arc | None = None

    dates: tuple[Period, ...] = ()
    """The days that the text speaks of: "yesterday" is resolved against `at`."""
    entities: tuple[str, ...] = ()
    image: str | None = None
    """The SHA-256 of its picture."""
    document: DocumentInfo | None = None

    flashbulb: bool = False
    anchored: bool = False
    cherished: bool = False
    unfinished: bool = False
    merged_into: str | None = None
    """The memory that says the same in more words, and is recalled in this one's place."""
    marks: tuple[Mark, ...] = ()
    history: tuple[Revision, ...] = ()
    statements: tuple[Statement, ...] | None = None
    """The writer's own sentences. It is None if no person wrote it, or it has not been read yet."""
    awaits_vectors: bool = False
    """Only keywords find it so far."""
    link: TurnLink | None = None
    abandoned: bool = False
    """The user edited or regenerated it, or a turn before it, and went on without it."""
    ties: tuple[Tie, ...] = ()
    rest: str | None = None
    """If only part of it is withheld, the id of the memory that holds its other words."""
    rest_of: str | None = None

    @property
    def is_generated(self) -> bool:
        """Whether a model or a tool wrote it, as opposed to a person."""
        return self.role in MACHINE_ROLES

    @property
    def is_from_a_person(self) -> bool:
        """Whether it is a kind that has statements."""
        return self.kind in ("turn", "note", "fact", "impression") and not self.is_generated

    @property
    def is_grave(self) -> bool:
        """Whether its writer tells of a life event, or of a matter of health or safety."""
        return any("vital" in statement.flags for statement in self.statements or ())

    @property
    def own_text(self) -> str:
        """Its content, with blanks in place of what was pasted or quoted."""
        if self.statements is None:
            return self.content
        parts, end = [], 0
        for statement in self.statements:
            gap = self.content[end : statement.start]
            parts += [
                gap if gap.isspace() else "\n" * len(gap),
                self.content[statement.start : statement.end],
            ]
            end = statement.end
        return "".join(parts)

    def words_of(self, statement: Statement) -> str:
        """Return the text of one of its statements."""
        return self.content[statement.start : statement.end]

    def without_retired(self, text: str) -> str:
        """Return a part of its content, less the statements that are retired."""
        for statement in self.statements or ():
            if statement.retired:
                text = " ".join(filter(None, map(str.strip, text.split(self.words_of(statement)))))
        return text

    @property
    def has_retired(self) -> bool:
        """Whether any of its statements is retired."""
        return any(statement.retired for statement in self.statements or ())

    @property
    def is_retired(self) -> bool:
        """Whether retiring has left nothing of it to tell."""
        return self.has_retired and not self.without_retired(self.content)

    @property
    def is_given(self) -> bool:
        """Whether it is a note that the application added to the profile."""
        return any(statement.is_given for statement in self.statements or ())

    @property
    def is_hidden(self) -> bool:
        """Whether it is kept from models. The application still lists it."""
        is_tied = bool(self.ties) and any(tie.reason != "expires" for tie in self.ties)
        return self.abandoned or self.privacy == "sealed" or is_tied

    @property
    def is_withheld(self) -> bool:
        """Whether a user has asked for it to be forgotten, or for something that it repeats."""
        return bool(self.ties) and any(tie.reason == "withheld" for tie in self.ties)

    @property
    def ends_at(self) -> datetime | None:
        """When it expires, or something that it repeats does."""
        if not self.ties:
            return self.expires_at
        ends = (self.expires_at, *(tie.expires_at for tie in self.ties))
        return min(filter(None, ends), default=None)

    def may_stay_in_history(self, now: datetime) -> bool:
        """Whether a transcript may still show it: it is not sealed, withheld or expired."""
        reasons = {self.privacy, *(tie.reason for tie in self.ties)}
        is_over = self.ends_at is not None and self.ends_at <= now
        return not is_over and reasons.isdisjoint(("sealed", "withheld"))

    def is_tied_to(self, source: str) -> bool:
        """Whether it follows the memory, or the request to forget, with this id."""
        return bool(self.ties) and any(tie.source == source for tie in self.ties)

    @property
    def is_derivable(self) -> bool:
        """Whether anything may be derived from it, which would outlast its limits."""
        if self.document or self.abandoned:  # a document can be replaced at any time
            return False
        if self.has_retired or self.is_given:  # the application has had the last word on it
            return False
        return self.privacy == "open" and not (self.expires_at or self.ties or self.disputes)

    @property
    def last_said(self) -> datetime:
        """When it was last restated, or else stored."""
        return self.restated_at or self.at

    @property
    def worded_at(self) -> datetime:
        """What "tomorrow" in its text counts from."""
        anew = (one.replaced_at for one in reversed(self.history) if not one.keeps_dates)
        return next(anew, self.at)

    @property
    def workspace(self) -> str | None:
        """The name of the workspace that is its scope, if one is."""
        level, _, name = self.scope.partition(":")
        return name if level == "workspace" else None

    @property
    def disputes(self) -> int:
        """The number of disputes that stand. A restore lifts all before it."""
        count = 0
        for mark in self.marks:
            count = 0 if mark.action == "restore" else count + (mark.action == "dispute")
        return count


@dataclass(frozen=True, slots=True, kw_only=True)
class Strength:
    """What recall and sleep change about a memory, kept apart so that changing it is cheap."""

    stability: float
    reinforced_at: datetime
    recalls: int = 0
    drift: tuple[Pad, ...] = ()
    """Its feeling after each of the last few recalls."""
    has_slept: bool = False
    is_cold: bool = False


@dataclass(frozen=True, slots=True)
class TranscriptLine:
    session: str
    message: dict[str, Any]
