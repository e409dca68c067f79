"""A store as one user sees it."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from functools import cached_property
from random import Random
from time import monotonic
from typing import TYPE_CHECKING, TypeVar, get_args

from vividmemory.access import validate
from vividmemory.access.filters import narrowed
from vividmemory.access.tracking import Tracker
from vividmemory.config import Config
from vividmemory.errors import InvalidInputError, LlmRequiredError, NotFoundError
from vividmemory.llm.asking import Asker
from vividmemory.llm.models import Llm
from vividmemory.mechanisms import mood
from vividmemory.mechanisms.reminders import is_in_force
from vividmemory.records import Filters, Item, Level, Memory, Reminder
from vividmemory.records.items import MOOD_ID, StoredMood
from vividmemory.records.memory import GLOBAL
from vividmemory.retrieval.selection import Selection
from vividmemory.storage.column import Rows
from vividmemory.storage.replica.replica import Replica
from vividmemory.storage.write import Write
from vividmemory.text.dates.zones import local_time
from vividmemory.text.secrets import Masker, find_secrets, mask_secrets
from vividmemory.text.secrets.repeats import SeenSecrets, mask_values
from vividmemory.text.token_count import estimate_tokens

if TYPE_CHECKING:
    from vividmemory.storage.store import Store

_I = TypeVar("_I", bound=Item)


@dataclass(frozen=True)
class Access:
    """Binds a store to one user. Higher layers read and write through it, and name no user."""

    store: "Store"
    config: Config
    clock: Callable[[], datetime]
    rng: Random
    tagger: Callable[[str], str | None] | None
    masker: Masker
    seen_secrets: SeenSecrets
    zone: tzinfo | None
    user: str
    has_explicit_user: bool
    session: str | None = None
    workspace: str | None = None
    writes_to: Level | None = None
    shared: tuple[str, ...] = ()
    """The shared spaces that may be read."""
    space: str | None = None
    """The shared space that owns the records, in place of the user."""
    llm: Llm | None = None
    catch_up: "Callable[[Access], None] | None" = None
    """Called when a read finds memories that lack their vectors or statements."""
    is_in_a_turn: bool = False
    """A model call is waiting, so slow work is left for later."""
    incognito: bool = False
    """Whether to see no record and refuse every write."""
    given_owner: str | None = None
    """For work on the whole store, which knows a shared space only by its hash."""
    tracker: Tracker | None = None

    @property
    def owner(self) -> str:
        if self.given_owner is not None:
            return self.given_owner
        if self.space is not None:
            return self.store.journal.opaque("space", self.space)
        return self.store.journal.opaque("user", self.user)

    @property
    def home(self) -> str:
        """The scope that writes go to."""
        return self.place(self.writes_to or ("global" if self.workspace is None else "workspace"))

    @cached_property
    def visible(self) -> frozenset[str]:
        if self.incognito:
            return frozenset()
        bound = {"global": True, "workspace": self.workspace, "session": self.session}
        return frozenset(self.place(level) for level in get_args(Level) if bound[level])

    def place(self, level: Level) -> str:
        """Return the scope at this level. An unset level is an error, never a wider scope."""
        if self.space is not None:
            return f"shared:{self.space}"
        if validate.one_of(level, "scope", get_args(Level)) == "global":
            return GLOBAL
        if (name := self.workspace if level == "workspace" else self.session) is None:
            raise InvalidInputError(f"No {level} is set. Use memory.scoped({level}=...).")
        return f"{level}:{name}"

    def in_session(self, session: str | None) -> "Access":
        return self if session in (None, self.session) else replace(self, session=session)

    def in_scope(self, scope: str) -> "Access":
        """Return the narrowest view that sees this scope of the same owner."""
        level, _, name = scope.partition(":")
        session, workspace = (name if level == one else None for one in ("session", "workspace"))
        return replace(self, session=session, workspace=workspace, writes_to=None)

    def spaces(self) -> list["Access"]:
        return [replace(self, space=name, shared=()) for name in self.shared]

    def id_of(self, *names: str | None) -> str:
        """Return an id derived from the names, which reveals nothing about them."""
        key = self.id_key.encode()
        return hashlib.blake2b(json.dumps(names).encode(), key=key, digest_size=10).hexdigest()

    @property
    def id_key(self) -> str:
        """The owner's key for ids. An export holds it, and never the store's own secret."""
        return self.store.adopted_key(self.owner) or self.store.journal.opaque(self.owner, "key")

    @property
    def is_dry_run(self) -> bool:
        return bool(self.tracker and self.tracker.dry_run)

    def asker(self, purpose: str) -> Asker:
        if self.is_dry_run:
            raise LlmRequiredError(f"{purpose} needs an LLM, which a dry run never asks.")
        if self.llm is None:
            raise LlmRequiredError(
                f"{purpose} needs an LLM. Pass llm= to VividMemory or to scoped()."
            )
        return Asker(self.llm, self.config.llm, self.store.jobs.check_open)

    @property
    def count_tokens(self) -> Callable[[str], int]:
        return self.config.count_tokens or estimate_tokens

    def mask(self, text: str) -> str:
        """Mask a text as the settings say, along with what this session has had masked."""
        return mask_values(self.masker(text), self.seen_secrets.of(self.owner, self.session))

    def note_secrets(self, text: str) -> None:
        """Have `mask` replace the secrets of this turn wherever the session repeats them."""
        if self.masker is mask_secrets and not self.incognito and (found := find_secrets(text)):
            self.seen_secrets.add(self.owner, self.session, found)

    def now(self) -> datetime:
        now = self.clock()
        if not isinstance(now, datetime) or now.utcoffset() is None:
            raise InvalidInputError(
                f"clock returned {now!r:.60}. It must return an aware datetime, "
                "as datetime.now(timezone.utc) does."
            )
        return self.local(now)

    def local(self, moment: datetime) -> datetime:
        return local_time(moment, self.zone)

    @contextmanager
    def reading(self) -> Iterator[Replica]:
        with self.store.reading(self.owner) as replica:
            is_down = self.store.encoder and self.store.encoder.is_down
            if (
                self.catch_up
                and (replica.incomplete or is_down)
                and monotonic() >= replica.retry_at
            ):
                self.catch_up(replace(self, catch_up=None))
            yield replica

    def writing(self) -> AbstractContextManager[Write]:
        if self.incognito:
            raise InvalidInputError("This view is incognito. Write through one that is not.")
        writing = self.store.writing(self.owner, self.user if self.space is None else None)
        return self._tracked(writing, self.tracker) if self.tracker else writing

    @contextmanager
    def _tracked(self, writing: AbstractContextManager[Write], by: Tracker) -> Iterator[Write]:
        with writing as write:
            yield write
            by.note(self, write)

    def refuse_tracking(self, what: str) -> None:
        """For work that no single `Write` holds, which a dry run could not take back."""
        if self.tracker:
            raise InvalidInputError(f"{what} cannot be tracked. Call it outside track().")

    def refuse_dry_run(self, what: str) -> None:
        """For work in batches, of which a tracked dry run would tell only the first."""
        if self.is_dry_run:
            raise InvalidInputError(
                f"{what} takes several writes. Call it outside track(), with its own dry_run=True."
            )

    def sees(self, record: Memory | Item) -> bool:
        expires_at = record.ends_at if isinstance(record, Memory) else None
        return record.scope in self.visible and (expires_at is None or self.now() < expires_at)

    def shows(self, replica: Replica, item: Item) -> bool:
        """Whether the item and all its sources are visible, and it is in force."""
        sources = (replica.memories[id] for id in item.sources)
        return (
            self.sees(item)
            and item.withheld_by is None
            and all(self.sees(one) and not (one.abandoned or one.is_withheld) for one in sources)
            and (not isinstance(item, Reminder) or is_in_force(item, replica.memories.get))
        )

    def may_tell(self, replica: Replica, record: Memory | Item) -> bool:
        """Whether the record may go into a prompt."""
        if isinstance(record, Memory):
            return self.sees(record) and not record.is_hidden
        sources = [replica.memories[id] for id in record.sources]
        # A reminder quotes its source, and so can show doubt or leave a retired sentence out.
        if not isinstance(record, Reminder) and any(s.has_retired or s.disputes for s in sources):
            return False
        return not any(source.is_hidden for source in sources) and self.shows(replica, record)

    def find(self, replica: Replica, id: str) -> Memory:
        memory = replica.memories.get(validate.text(id, "A memory's id"))
        if memory is None or not self.sees(memory):
            raise NotFoundError(
                f"No memory has the id {id!r:.60}. Take ids from recall or list, as this user."
            )
        return memory

    def find_item(self, replica: Replica, kind: type[_I], id: str) -> _I:
        item = replica.items.of(kind).get(validate.text(id, "An id"))
        if item is None or not self.shows(replica, item):
            name = kind.__name__.lower()
            raise NotFoundError(f"No {name} has the id {id!r:.60}. List the {name}s, as this user.")
        return item

    def memories(self, replica: Replica) -> list[Memory]:
        """Return the visible memories, sealed ones included, oldest first."""
        return self.select({"include_sealed": True}).memories(replica)

    def rows(self, replica: Replica) -> Rows:
        """Return the first passage row of each visible memory, oldest first."""
        return self.select({"include_sealed": True}).rows(replica)

    def items(self, replica: Replica, kind: type[_I]) -> list[_I]:
        return [item for item in replica.items.of(kind).values() if self.shows(replica, item)]

    def mind(self, replica: Replica, now: datetime) -> StoredMood:
        return mood.as_of(replica.items.of(StoredMood).get(MOOD_ID), now, self.config)

    def select(self, filters: Filters, unwanted_texts: Sequence[int] = ()) -> Selection:
        selection = Selection(
            self.visible, now=self.now().timestamp(), unwanted_texts=unwanted_texts
        )
        return narrowed(selection, filters, self.zone, self.config) if filters else selection
