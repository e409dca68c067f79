"""What every adapter does around a model call, whatever the framework."""

import inspect
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, get_args

from vividmemory.engine import VividMemory
from vividmemory.errors import InvalidInputError, NotFoundError
from vividmemory.llm.models import choose_llm
from vividmemory.records import ContextBlock, Level, Message, Mode
from vividmemory.services import checks
from vividmemory.services.sleep import after_turn
from vividmemory.text.markers import as_data
from vividmemory.text.messages import message_text, trim_history

__all__ = ["Bridge", "BridgeOptions", "Failure", "Level", "as_data", "message_text", "trim_history"]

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
    mode: Mode | None
    focus: str | None
    workspace: str | None
    writes_to: Level | None
    shared: Iterable[str] | None
    llm: Any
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
        mode: Mode | None = None,
        focus: str | None = None,
        workspace: str | None = None,
        writes_to: Level | None = None,
        shared: Iterable[str] | None = None,
        llm: Any = None,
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
        self._mode = None if mode is None else checks.one_of(mode, "mode", get_args(Mode))
        self._focus = None if focus is None else checks.path(focus)
        self._workspace = None if workspace is None else checks.name(workspace, "workspace")
        self._writes_to = writes_to
        if writes_to is not None:
            checks.one_of(writes_to, "writes_to", get_args(Level))
        self._shared = None if shared is None else checks.ids(shared)
        self._llm = choose_llm(llm)
        self._on_error = on_error
        self._raise_errors = raise_errors

    def bind(self, memory: VividMemory, session: str | None = None) -> VividMemory:
        """The view to pass to the other calls: it reads and writes where the options say."""
        return memory.scoped(
            session=session,
            workspace=self._workspace,
            writes_to=self._writes_to,
            shared=self._shared,
            llm=self._llm,
        )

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
        self,
        memory: VividMemory,
        query: str,
        *,
        history: Sequence[Message] = (),
        person: str | None = None,
    ) -> ContextBlock:
        """The block for `query`, without the query itself or the `history` before it."""
        if self._prefetch:
            visible = [*history, {"role": "user", "content": query}]
            if len(query.strip()) < self._min_query_length:
                query, visible = "", []  # it recalls nothing, but pins and what is due still hold
            with self.guard("recall", memory):
                return memory.context(
                    query,
                    self._budget,
                    limit=self._limit,
                    history=visible,
                    mode=self._mode,
                    focus=self._focus,
                    person=person,
                )
        return ContextBlock()

    def reinforce(self, memory: VividMemory, ids: Iterable[str]) -> None:
        """Call it once a turn, with what was injected."""
        if self._sync and (ids := checks.ids(ids)):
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
