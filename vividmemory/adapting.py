"""Memory around a model call: for a loop of your own, and under every adapter."""

import inspect
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, cast, get_args

from vividmemory.engine import VividMemory
from vividmemory.errors import InvalidInputError, NotFoundError
from vividmemory.llm.models import choose_llm
from vividmemory.records import ContextBlock, Filters, Hit, Level, Memory, Message, Mode
from vividmemory.services import checks
from vividmemory.services.checks import batch as read_batch
from vividmemory.services.sleep import after_turn
from vividmemory.text.markers import as_data
from vividmemory.text.messages import message_text, trim_history

__all__ = [
    "Bridge",
    "BridgeOptions",
    "Failure",
    "Level",
    "as_data",
    "hit_metadata",
    "message_text",
    "read_batch",
    "retriever_filters",
    "trim_history",
]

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
    """The steps of a turn, under one failure policy. Its calls block.

    `bind` a conversation's memory once. Then, each turn, `store` the question, `prefetch` the
    block, ask the model, `store` the answer and `reinforce` the block's memories.
    """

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
        self._sync = checks.flag(sync, "sync")
        self._prefetch = checks.flag(prefetch, "prefetch")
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
        self._raise_errors = checks.flag(raise_errors, "raise_errors")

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
        """Observe the messages, and start background sleep if it is due."""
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
        if not isinstance(query, str):
            raise InvalidInputError(
                f"The query must be text, not {type(query).__name__}. "
                "For a message's content, pass message_text(content)."
            )
        if self._prefetch:
            visible = [*history, {"role": "user", "content": query}]
            if len(query.strip()) < self._min_query_length:
                # It recalls nothing, but pins, what is due and a tool's errors still count.
                query, visible = "", [one for one in history if one.get("role") == "tool"]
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


def retriever_filters(
    filters: Mapping[str, Any], passes: Callable[[Memory], bool] | None = None
) -> Filters:
    """A retriever's keywords as `recall`'s filters. `passes` is its framework's own filter."""
    if filters.get("include_sealed"):
        raise InvalidInputError(
            "A retriever feeds a model, so it gives no sealed memory. Use memory.recall()."
        )
    if unknown := filters.keys() - Filters.__annotations__.keys():
        known = (name for name in Filters.__annotations__ if name != "include_sealed")
        raise InvalidInputError(
            f"The retriever has no option {min(unknown)!r}. Beside its framework's own, it takes "
            f"recall's filters as keywords: {', '.join(known)}."
        )
    where = filters.get("where")
    if where is not None and not callable(where):
        raise InvalidInputError("where must be a function from a Memory to True or False.")
    if passes is None:
        return cast(Filters, dict(filters))
    both = passes if where is None else lambda memory: where(memory) and passes(memory)
    return cast(Filters, {**filters, "where": both})


def hit_metadata(hit: Hit) -> dict[str, Any]:
    """What a retriever tells of a memory: its own metadata, overlaid with its fields."""
    memory = hit.memory
    return {
        **memory.metadata,
        "at": memory.at.isoformat(),
        "kind": memory.kind,
        "role": memory.role,
        "speaker": memory.speaker,
        "session": memory.session,
        "emotion": memory.emotion,
        "importance": memory.importance,
        "excerpt": hit.excerpt,
    }
