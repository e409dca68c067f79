"""The steps of a turn, under one failure policy."""

import inspect
import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeAlias, TypedDict, Unpack, get_args

from vividmemory.access import validate
from vividmemory.access.history import History
from vividmemory.access.turns import message_list, respelt, without_talk_of_forgetting
from vividmemory.adapting.conversation import NextRequest, record_replies, rows_sent
from vividmemory.adapting.options import checks_options
from vividmemory.adapting.request import Request
from vividmemory.engine import VividMemory, in_thread
from vividmemory.errors import InvalidInputError, NotFoundError
from vividmemory.llm.models import choose_llm
from vividmemory.records import ContextBlock, Filters, Level, Message, Mode
from vividmemory.sleep.run import after_turn
from vividmemory.storage.changes import new_id
from vividmemory.text.forget_requests import may_ask_to_forget
from vividmemory.text.messages import message_text
from vividmemory.text.secrets import unmasked
from vividmemory.tools import Tool, ToolError
from vividmemory.write.branches import WINDOW
from vividmemory.write.writer import keep_branch

Operation = Literal["write", "recall"]
Placement: TypeAlias = Literal["user", "system"]
Tracer = Callable[[str, Callable[[], ContextBlock]], ContextBlock]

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
    timezone: Any
    incognito: bool
    recall_filters: Filters | None
    turn_metadata: Mapping[str, Any] | None
    tool_results: Iterable[str]
    conversation_budget: int | None
    on_recall: Callable[[ContextBlock], None] | None


class Bridge:
    """The steps of a turn, under one failure policy. One bridge serves all users and threads.

    `bind` a conversation's memory once. Then send the model what `request` returns, at every
    step, and `finish` the turn when it has its answer.
    """

    @checks_options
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
        timezone: Any = None,
        incognito: bool = False,
        recall_filters: Filters | None = None,
        turn_metadata: Mapping[str, Any] | None = None,
        tool_results: Iterable[str] = (),
        conversation_budget: int | None = None,
        on_recall: Callable[[ContextBlock], None] | None = None,
    ) -> None:
        self._options = BridgeOptions(
            sync=validate.flag(sync, "sync"),
            prefetch=validate.flag(prefetch, "prefetch"),
            budget=_number(budget, "budget", 0),
            limit=_number(limit, "limit", 1),
            min_query_length=validate.whole_number(min_query_length, "min_query_length", 0),
            mode=None if mode is None else validate.one_of(mode, "mode", get_args(Mode)),
            focus=None if focus is None else validate.path(focus, unmasked),
            workspace=None if workspace is None else validate.name(workspace, "workspace"),
            writes_to=writes_to and validate.one_of(writes_to, "writes_to", get_args(Level)),
            shared=None if shared is None else validate.ids(shared),
            llm=choose_llm(llm),
            on_error=_callback(on_error, "on_error", "a Failure (or pass raise_errors=True)"),
            raise_errors=validate.flag(raise_errors, "raise_errors"),
            timezone=validate.time_zone(timezone),
            incognito=validate.flag(incognito, "incognito"),
            recall_filters=_filters(recall_filters),
            turn_metadata=validate.metadata(turn_metadata, unmasked),
            tool_results=validate.ids(tool_results),
            conversation_budget=_number(conversation_budget, "conversation_budget", 0),
            on_recall=_callback(on_recall, "on_recall", "a ContextBlock"),
        )

    def with_options(self, **options: Unpack[BridgeOptions]) -> "Bridge":
        """Return a bridge with these options changed, as for one run."""
        return Bridge(**(self._options | options)) if options else self

    def bind(self, memory: VividMemory, session: str | None = None) -> VividMemory:
        """Return the view to pass to the other calls: it reads and writes where the options say."""
        options = self._options
        view = memory.scoped(
            session=session,
            workspace=options["workspace"],
            writes_to=options["writes_to"],
            shared=options["shared"],
            llm=options["llm"],
            timezone=options["timezone"],
            incognito=options["incognito"],
        )
        if filters := options["recall_filters"]:
            view._access.select(filters)  # a bad one is a mistake to raise, and not a failed recall
        return view

    def request(
        self,
        memory: VividMemory,
        messages: Iterable[Any],
        *,
        placement: Placement = "user",
        frame: object = None,
        question: Sequence[Message] | None = None,
        store: bool = True,
        repeat: bool = False,
        restarts: bool = False,
        trace: Tracer | None = None,
    ) -> Request:
        """Store what is new at the end of `messages`, recall for it, and return what to send.

        Args:
            placement: Where blocks go: into the messages, or into `Request.system`.
            frame: The system prompt and the tools as JSON data, if they can change.
            question: The user's messages that this turn answers, if `messages` cannot tell.
            store: False if the question will be stored later, and not now.
            repeat: The model has already seen a request for these messages: give that again.
            restarts: The user went back to before the first message of this session.
            trace: Runs each recall, given its query, inside a framework's tracing.
        """
        started = time.perf_counter()
        validate.one_of(placement, "placement", get_args(Placement))
        memory, history = self._view(memory), History.of(messages, memory._access.masker)
        history.is_as_sent, history.restarts = True, restarts
        if question is None:
            question = [
                history[at] for at in history.question() if history.digests[at].role == "user"
            ]
        built, is_readable = (
            NextRequest(memory._access, history, frame, placement == "system"),
            False,
        )
        with self.guard("recall" if self._options["prefetch"] else "write", memory):
            built.continue_earlier(repeat)
            history.shown, is_readable = built.shown, True
        if not built.is_repeat:
            self._store_news(memory, history, question, store)
            asked = (message_text(message.get("content")) for message in question)
            if is_readable and any(map(may_ask_to_forget, asked)):  # earlier rows may have to go
                with self.guard("recall", memory):
                    built.continue_earlier(repeat)
                    history.shown = built.shown
        stored = time.perf_counter()
        if question and is_readable and not built.is_repeat:
            self._recall_into(built, memory, history, question, trace)
        recalled, id = time.perf_counter(), None
        if is_readable and history and not memory.incognito:
            with self.guard("write", memory):
                id = built.record()
        request = built.finished(id)
        logger.debug(
            "Request of %d messages: %d memories in %d new tokens, %d rows shown earlier, thinking "
            "left out of %d. Storing took %.1f ms, recall %.1f ms and recording %.1f ms.",
            *(len(history), len(request.block.memories), request.block.tokens, len(history.shown)),
            len(request.without_thinking),
            *(
                1000 * span
                for span in (stored - started, recalled - stored, time.perf_counter() - recalled)
            ),
        )
        return request

    def finish(
        self, memory: VividMemory, messages: Sequence[Any], request: Request | str | None
    ) -> None:
        """End a turn: store what followed its question, and strengthen what it recalled.

        `messages` is the history with the answer, and `request` the turn's last one, or its id.
        """
        started, memory = time.perf_counter(), self._view(memory)
        id = request.id if isinstance(request, Request) else request
        history = History.last_turn(messages, memory._access.masker, before=WINDOW)
        start, recalled = history.last("user") + 1, tuple[str, ...]()
        if id and not memory.incognito:
            with self.guard("write", memory):
                recalled = record_replies(memory._access, id, history)
                if any(_may_quote_rows(reply) for reply in history[start:]):
                    history.shown = rows_sent(memory._access, id)
        self.store(memory, history[start:], history=history.part(0, start))
        self.reinforce(memory, recalled)
        logger.debug(
            "Turn finished with %d messages and %d memories reinforced, in %.1f ms.",
            *(len(history) - start, len(recalled), 1000 * (time.perf_counter() - started)),
        )

    def store(
        self,
        memory: VividMemory,
        messages: Iterable[Any],
        *,
        session: str | None = None,
        history: Sequence[Any] | None = None,
        restarts: bool = False,
    ) -> None:
        """Observe the messages, and start background sleep if it is due.

        With the `history` before them, edits and regenerations are noticed. A write that fails is
        made up by this process, before the user's next one.
        """
        memory = self._view(memory)
        options, access = self._options, memory._access
        if not options["sync"] or access.incognito:
            return
        with self.guard("write", memory):
            access.store.outbox.flush(access.owner)
        with self.guard("write", memory):
            if history is not None:
                history = (
                    history
                    if isinstance(history, History)
                    else History(history[-WINDOW:], access.masker)
                )
                history.restarts |= restarts
            said = without_talk_of_forgetting(message_list(messages), history or ())
            write = partial(
                memory.observe,
                [
                    self._stamped(message, memory, has_history=history is not None)
                    for message in said
                ],
                session=session,
                history=history,
                tool_results=options["tool_results"],
            )
            try:
                turns = write()
            except Exception as error:
                if not (options["raise_errors"] or isinstance(error, InvalidInputError)):
                    if history is not None:
                        history.is_late = True
                    access.store.outbox.add(access.owner, write)
                raise
            if any(turn.role == "user" or turn.awaits_vectors for turn in turns):
                after_turn(access)
            # The store works, so what still waits is held up only by a write that it cannot take.
            access.store.outbox.flush(access.owner, past_failures=True)
            if access.store.encoder and (failure := access.store.encoder.take_failure()):
                raise failure  # the words are stored, but the application should know

    def prefetch(
        self,
        memory: VividMemory,
        query: str,
        *,
        history: Sequence[Any] = (),
        person: str | None = None,
    ) -> ContextBlock:
        """Return one block for `query`, without the query itself or the `history` before it.

        It is for a prompt that is built anew each time. For a conversation, use `request`.
        """
        if not isinstance(query, str):
            raise InvalidInputError(
                f"The query must be text, not {type(query).__name__}. "
                "For a message's content, pass message_text(content)."
            )
        memory, block = self._view(memory), ContextBlock()
        if self._options["prefetch"] and not memory.incognito:
            with self.guard("recall", memory):
                visible = History(
                    [*history, {"role": "user", "content": query}], memory._access.masker
                )
                texts = (message_text(visible[at].get("content")) for at in visible.question())
                visible.question_texts = [text for text in texts if text in query]
                block = self._context(memory, query, visible, person, self._options["budget"])
                self._report(block)
        return block

    def reinforce(self, memory: VividMemory, ids: Iterable[str]) -> None:
        """Strengthen what a block of `prefetch` showed. Call it once a turn."""
        if (
            self._options["sync"]
            and not self._view(memory).incognito
            and (ids := validate.ids(ids))
        ):
            with self.guard("write", memory):
                try:
                    memory.reinforce(ids)
                except NotFoundError:  # a tool forgot one of them during the turn
                    for id in ids:
                        with suppress(NotFoundError):
                            memory.reinforce([id])

    def end(self, memory: VividMemory, session: str) -> None:
        """End a session whose conversation is cleared or closed."""
        if self._options["sync"] and not self._view(memory).incognito:
            with self.guard("write", memory):
                memory._access.store.outbox.flush(memory._access.owner)
                memory.sessions.end(session)

    def note_secrets(self, memory: VividMemory, messages: Iterable[Message]) -> None:
        """Mask these messages' secrets wherever the session repeats them. It stores nothing."""
        for message in messages:
            memory._access.note_secrets(message_text(message.get("content")))

    def run_tool(self, memory: VividMemory, tool: Tool, arguments: Mapping[str, Any]) -> str:
        """Return a tool's result as JSON. Any failure is a `ToolError`, worded for the model."""
        advice = "Memory is unavailable right now, and nothing was changed. Go on without it."
        with self.guard("recall" if tool.read_only else "write", memory):
            try:
                return tool.run(memory, arguments).model_dump_json()
            except ToolError as error:  # the model's mistake, and no failure of the store
                advice = str(error)
        raise ToolError(advice)

    arequest = in_thread(request)
    afinish = in_thread(finish)
    astore = in_thread(store)
    aprefetch = in_thread(prefetch)
    areinforce = in_thread(reinforce)
    aend = in_thread(end)
    arun_tool = in_thread(run_tool)

    @contextmanager
    def guard(self, operation: Operation, memory: VividMemory) -> Iterator[None]:
        """Log a failure, pass it to `on_error` and go on, or raise it if so configured."""
        try:
            yield
        except Exception as error:
            if on_error := self._options["on_error"]:
                on_error(Failure(operation, memory.user, error))
            if self._options["raise_errors"]:
                raise
            logger.exception("A memory %s failed, and the agent goes on without it.", operation)

    def _view(self, memory: VividMemory) -> VividMemory:
        """These two options hold even for a memory that was not bound."""
        zone, incognito = self._options["timezone"], self._options["incognito"]
        view = memory.scoped(timezone=zone, incognito=incognito) if zone or incognito else memory
        return view if view._access.is_in_a_turn else view._with(is_in_a_turn=True)

    def _stamped(self, message: Message, memory: VividMemory, has_history: bool) -> Message:
        """With its time and an identity, so that a late or repeated write stores the same turn."""
        if not isinstance(message, Mapping):
            return message  # `observe` says what is wrong with it
        own = {
            key: value
            for key, value in respelt(message).items()
            if value is not None or key == "content"
        }
        stamped = {"at": memory._access.now(), "id": None if has_history else new_id(), **own}
        if metadata := self._options["turn_metadata"]:
            stamped["metadata"] = {**metadata, **validate.metadata(own.get("metadata"), unmasked)}
        return stamped

    def _store_news(
        self, memory: VividMemory, history: History, question: Sequence[Message], store: bool
    ) -> None:
        """At a turn's start that is the question. Later it is the last step: words and results."""
        start, said = len(history), list[Message]()
        step, call = history.last("assistant", "tool"), history.last("assistant")
        if history.last("user") > step:
            start, said = step + 1, list(question)
        elif call >= 0 and not history.digests[call].is_answer:
            start = call
            while start and history.digests[start - 1].role == "assistant":  # one step's items
                start -= 1
            said = history[start:]
        earlier = history.part(start - WINDOW, start)
        if store:
            self.store(memory, said, history=earlier)
        elif self._options["sync"] and not memory.incognito:
            with self.guard("write", memory):
                keep_branch(memory._access, said, earlier)

    def _recall_into(
        self,
        built: NextRequest,
        memory: VividMemory,
        history: History,
        question: Sequence[Message],
        trace: Tracer | None,
    ) -> None:
        options, rules = self._options, memory.config.block
        if not options["prefetch"] or memory.incognito:
            return
        bound = _given(options["conversation_budget"], rules.conversation_budget)
        budget = min(_given(options["budget"], rules.budget), bound)
        texts = dict.fromkeys(message_text(message.get("content")) for message in question)
        # Later steps of a turn only look for what a tool's error calls for.
        query = "" if built.has_recalled else "\n".join(filter(None, texts))
        history.question_texts = list(texts)

        def recall() -> ContextBlock:
            person = question[-1].get("name")
            block = self._context(memory, query, history, person, budget)
            while block and built.make_room(block.tokens, bound):
                history.shown = built.shown  # what was dropped may be shown again
                block = self._context(memory, query, history, person, budget)
            return block

        with self.guard("recall", memory):
            block = trace(query, recall) if trace and query else recall()
            built.add(block)
            if query or block:
                self._report(block)

    def _context(
        self,
        memory: VividMemory,
        query: str,
        history: History,
        person: str | None,
        budget: int | None,
    ) -> ContextBlock:
        options = self._options
        # A short one recalls nothing, but pins, what is due and a tool's errors still count.
        is_short = len(query.strip()) < options["min_query_length"]
        return memory.context(
            "" if is_short else query,
            budget,
            limit=options["limit"],
            history=history,
            mode=options["mode"],
            focus=options["focus"],
            person=person,
            **(options["recall_filters"] or {}),
        )

    def _report(self, block: ContextBlock) -> None:
        if on_recall := self._options["on_recall"]:
            on_recall(block)


def _given(value: int | None, default: int) -> int:
    return default if value is None else value


def _number(value: int | None, what: str, lowest: int) -> int | None:
    return None if value is None else validate.whole_number(value, what, lowest)


def _callback(function: Any, what: str, argument: str) -> Any:
    if function and (not callable(function) or inspect.iscoroutinefunction(function)):
        raise InvalidInputError(
            f"{what} must be a plain function, not an async one, that takes {argument}."
        )
    return function


def _filters(filters: Filters | None) -> Filters | None:
    if filters is not None and (not isinstance(filters, Mapping) or filters.get("include_sealed")):
        raise InvalidInputError(
            "recall_filters must be a dict of recall's filters, such as "
            '{"role": "user"}. It cannot have include_sealed, since it feeds a model.'
        )
    return filters


def _may_quote_rows(reply: Message) -> bool:
    return "- " in message_text(reply.get("content"))
