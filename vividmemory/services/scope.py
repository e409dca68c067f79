"""A store as one user sees it."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime, time, tzinfo
from functools import cached_property
from typing import get_args

from vividmemory.config import Config
from vividmemory.errors import InvalidInputError, NotFoundError
from vividmemory.records import Filters, Kind, Memory, Role
from vividmemory.retrieval.selection import Selection
from vividmemory.services import checks
from vividmemory.storage.store import Store
from vividmemory.storage.view import UserView
from vividmemory.storage.write import Write
from vividmemory.text.tokens import estimate_tokens


@dataclass(frozen=True)
class Scope:
    """Services reach records through this alone, so none can name another user."""

    store: Store
    config: Config
    clock: Callable[[], datetime]
    zone: tzinfo | None
    user: str
    has_explicit_user: bool
    session: str | None = None
    workspace: str | None = None

    @cached_property
    def owner(self) -> str:
        return self.store.journal.opaque("user", self.user)

    @property
    def count_tokens(self) -> Callable[[str], int]:
        return self.config.count_tokens or estimate_tokens

    def now(self) -> datetime:
        now = self.clock()
        if not isinstance(now, datetime) or now.utcoffset() is None:
            raise InvalidInputError(
                f"clock returned {now!r:.60}. It must return an aware datetime, "
                "as datetime.now(timezone.utc) does."
            )
        return self.local(now)

    def local(self, moment: datetime) -> datetime:
        """In the user's zone or, if none was set, at the offset that it came with."""
        return moment.astimezone(self.zone) if self.zone else moment

    def reading(self) -> AbstractContextManager[UserView]:
        return self.store.reading(self.owner)

    def writing(self) -> AbstractContextManager[Write]:
        return self.store.writing(self.owner)

    def sees(self, memory: Memory) -> bool:
        return memory.workspace in (None, self.workspace)

    def find(self, view: UserView, id: str) -> Memory:
        memory = view.memories.get(checks.text(id, "A memory's id"))
        if memory is None or not self.sees(memory):
            raise NotFoundError(
                f"No memory has the id {id!r:.60}. Take ids from recall() or list(), as this user."
            )
        return memory

    def select(self, filters: Filters, unwanted_texts: Collection[str] = ()) -> Selection:
        if not filters:
            return Selection(self.workspace, unwanted_texts=unwanted_texts)
        if unknown := filters.keys() - Filters.__annotations__.keys():
            raise InvalidInputError(
                f"Unknown filter {min(unknown)!r}. Use {', '.join(Filters.__annotations__)}."
            )
        return Selection(
            workspace=self.workspace,
            since=self._timestamp(filters.get("since"), "since", time.min),
            until=self._timestamp(filters.get("until"), "until", time.max),
            kinds=_names(filters.get("kind"), "kind", get_args(Kind)),
            roles=_names(filters.get("role"), "role", get_args(Role)),
            sessions=_names(filters.get("session"), "session"),
            metadata=checks.metadata(filters.get("metadata")),
            unwanted_texts=unwanted_texts,
        )

    def _timestamp(self, value: object, what: str, time_of_day: time) -> float | None:
        if value is None:
            return None
        return checks.moment(value, what, self.zone, time_of_day).timestamp()


def _names(value: object, what: str, choices: Collection[str] = ()) -> set[str] | None:
    if value is None:
        return None
    several = value if isinstance(value, Collection) and not isinstance(value, str) else [value]
    names = {checks.name(one, what) for one in several}
    if choices and (unknown := names.difference(choices)):
        raise InvalidInputError(f"Unknown {what} {min(unknown)!r}. Use {' or '.join(choices)}.")
    return names
