"""What every adapter does around a model call, whatever the framework."""

import inspect
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Literal, TypedDict

from vividmemory.engine import VividMemory
from vividmemory.errors import InvalidInputError, NotFoundError
from vividmemory.records import ContextBlock, Message
from vividmemory.services import checks
from vividmemory.services.sleep import after_turn
from vividmemory.text.markers import as_data
from vividmemory.text.messages import message_text, trim_history

__all__ = ["Bridge", "BridgeOptions", "Failure", "as_data", "message_text", "trim_history"]

Operation = Literal["write", "recall"]

logger = logging.getLogger("vividmemory")


@dataclass(frozen=True, slots=True)
class Failure:
    """What `on_error` is given."""

    operation: Operation
    user: str
    error: Exception


class BridgeOptions(TypedDict, total=False):
    """The keywords that every adapter takes. `Bridge` has their defaults."""

    sync: bool
    prefetch: bool
    budget: int | None
    limit: int | None
    min_query_length: int
    on_error: Callable[[Failure], None] | None
    raise_errors: bool


class Bridge:
    """Stores, prefetches and reinforces under one failure policy. Its calls block."""

    def __init__(
        self,
        *,
        sync: bool = True,
        prefetch: bool = True,
        budget: int | None = None,
        limit: int | None = None,
        min_query_length: int = 2,
        on_error: Callable[[Failure], None] | None = None,
        raise_errors: bool = False,
    ) -> None:
        if on_error and (not callable(on_error) or inspect.iscoroutinefunction(on_error)):
            raise InvalidInputError(
                "on_error must be a plain function, not an async one, that takes a Failure. "
                "To have failures raised, pass raise_errors=True."
            )
        self._sync = sync
        self._prefetch = prefetch
        self._budget = None if budget is None else checks.whole_number(budget, "budget", 0)
        self._limit = None if limit is None else checks.whole_number(limit, "limit", 1)
        self._min_query_length = checks.whole_number(min_query_length, "min_query_length", 0)
        self._on_error = on_error
        self._raise_errors = raise_errors

    def store(
        self, memory: VividMemory, messages: Iterable[Message], *, session: str | None = None
    ) -> None:
        if self._sync:
            with self.guard("write", memory):
                if any(turn.role == "user" for turn in memory.observe(messages, session=session)):
                    after_turn(memory._scope)

    def end(self, memory: VividMemory, session: str) -> None:
        """Call it when a conversation is cleared or closed."""
        if self._sync:
            with self.guard("write", memory):
                memory.sessions.end(session)

    def prefetch(
        self, memory: VividMemory, query: str, *, history: Sequence[Message] = ()
    ) -> ContextBlock:
        """The block for `query`, without the query itself or the `history` before it."""
        if self._prefetch and len(query.strip()) >= self._min_query_length:
            with self.guard("recall", memory):
                visible = [*history, {"role": "user", "content": query}]
                return memory.context(query, self._budget, limit=self._limit, history=visible)
        return ContextBlock()

    def reinforce(self, memory: VividMemory, ids: Iterable[str]) -> None:
        """Call it once a turn, with what was injected."""
        if self._sync and (ids := list(ids)):
            with self.guard("write", memory):
                try:
                    memory.reinforce(ids)
                except NotFoundError:  # a tool forgot one of them during the turn
                    for id in ids:
                        with suppress(NotFoundError):
                            memory.reinforce([id])

    @contextmanager
    def guard(self, operation: Operation, memory: VividMemory) -> Iterator[None]:
        """Log a failure, pass it to `on_error` and go on, or raise it if so configured."""
        try:
            yield
        except Exception as error:
            if self._on_error:
                self._on_error(Failure(operation, memory.user, error))
            if self._raise_errors:
                raise
            logger.exception("A memory %s failed, and the agent goes on without it.", operation)
