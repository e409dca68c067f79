"""An agent's runs, for a framework in which one object can last as long as a run does."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType
from typing import Any, cast, get_args

from vividmemory.access import validate
from vividmemory.access.history import History
from vividmemory.adapting.bridge import Bridge, BridgeOptions, Placement
from vividmemory.adapting.identity import UserClaims, UserId, agreed_workspace, from_context
from vividmemory.adapting.request import Request
from vividmemory.engine import VividMemory, in_thread
from vividmemory.records import Message
from vividmemory.write.branches import WINDOW

RUN_OPTIONS: Mapping[str, str] = MappingProxyType(
    {
        "timezone": "timezone",
        "incognito": "incognito",
        "shared_spaces": "shared",
        "recall_filters": "recall_filters",
        "turn_metadata": "turn_metadata",
    }
)
"""The keys that a run's context may have, and the option that each sets."""

_caller: ContextVar["Run | None"] = ContextVar("vividmemory_run", default=None)


class Runs:
    """An adapter's settings, from which each of its runs begins."""

    def __init__(
        self,
        memory: VividMemory,
        options: BridgeOptions,
        *,
        user: UserId | Callable[[Any], UserId | None] | None = None,
        subagent: bool | None = None,
        placement: Placement = "user",
        remedy: str = "a context that has a user_id",
    ) -> None:
        self._claims, self._bridge = UserClaims(memory, user, remedy), Bridge(**options)
        self._memory = self._bridge.bind(memory)
        self._subagent = None if subagent is None else validate.flag(subagent, "subagent")
        self._placement = validate.one_of(placement, "placement", get_args(Placement))

    def begin(
        self,
        context: object,
        *,
        user_id: object = None,
        session: str | None = None,
        run: object = None,
    ) -> "Run":
        """Begin a run for the user, and in the place, that the application names.

        A `user` function is called with `run`, or else with `context`. Inside another run, the
        calling run's user holds unless this one has its own. With the same user, so do its place
        and options.
        """
        caller = _caller.get()
        given = {option: from_context(context, key) for key, option in RUN_OPTIONS.items()}
        options = {option: value for option, value in given.items() if value is not None}
        if self._memory.incognito or (caller and caller.memory.incognito):
            options["incognito"] = True
        is_subagent = caller is not None if self._subagent is None else self._subagent
        user = self._claims.agreed(
            {"the run": user_id, "the run's context": from_context(context, "user_id")},
            context if run is None else run,
            is_optional=bool(caller or options.get("incognito")),
        )
        user = user or (caller.memory.user if caller else None)
        named = from_context(context, "workspace_id")
        workspace = agreed_workspace(
            {"the adapter": self._memory.workspace, "the run's context": named}
        )
        if caller and caller.memory.user == user:
            options = {**caller._options, **options}
            workspace = caller.memory.workspace if workspace is None else workspace
            session = (caller.memory.session if is_subagent else None) or session
        changed = options | ({"sync": False} if is_subagent else {})  # a model wrote its prompt
        bridge = self._bridge.with_options(**cast(BridgeOptions, changed))
        view = self._memory if user is None else self._memory.scoped(user=user)
        view = view.scoped(workspace=workspace, session=self._memory.session or session)
        return Run(self, bridge, bridge.bind(view), options)

    def current(self) -> "Run | None":
        """Return its run that this code was called from, if there is one."""
        run = _caller.get()
        return run if run and run._runs is self else None


class Run:
    """One run: call `request` before each step, and `finish` if it ends with an answer."""

    def __init__(
        self, runs: Runs, bridge: Bridge, memory: VividMemory, options: Mapping[str, Any]
    ) -> None:
        self._runs, self._options = runs, options
        self.bridge, self.memory = bridge, memory
        self._request: Request | None = None
        self._question: list[Message] = []
        self._length = 0
        self._held: History | None = None

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Make any run that begins inside this block a sub-agent's."""
        token = _caller.set(self)
        try:
            yield
        finally:
            _caller.reset(token)

    def request(
        self,
        messages: Sequence[Any],
        *,
        frame: object = None,
        repeat: bool = False,
        is_vetted: bool = True,
    ) -> Request:
        """Return what to send. A question that is not vetted is stored only if the run goes on."""
        history = History(messages, self.memory._access.masker)
        self._store_held()
        news = range(self._length, len(history)) if self._request else ()
        if cut := next((at for at in news if history.digests[at].role == "user"), None):
            self.finish(history[:cut])  # the user has spoken in mid-run
        asked = [history[at] for at in history.question() if history.digests[at].role == "user"]
        self._question = asked or self._question  # a summary may have replaced it
        self._length, self._held = len(history), None if is_vetted else history
        self._request = self.bridge.request(
            self.memory,
            history,
            placement=self._runs._placement,
            frame=frame,
            question=self._question,
            store=is_vetted,
            repeat=repeat,
        )
        return self._request

    def request_for_subagent(self, messages: Sequence[Any], *, frame: object = None) -> Request:
        """Return what to send for an agent that shares this run, and whose words are not stored."""
        bridge = self.bridge.with_options(sync=False)
        return bridge.request(self.memory, messages, placement=self._runs._placement, frame=frame)

    def store(self, messages: Sequence[Any]) -> None:
        """Store the turn so far, as before a tool runs or the run pauses."""
        self._store_turn(messages, None)

    def finish(self, messages: Sequence[Any]) -> None:
        """Store the answer at the end of `messages`, and strengthen what the turn recalled."""
        self._store_turn(messages, self._request)

    arequest = in_thread(request)
    arequest_for_subagent = in_thread(request_for_subagent)
    astore = in_thread(store)
    afinish = in_thread(finish)

    def _store_turn(self, messages: Sequence[Any], request: Request | None) -> None:
        if self._request:  # a resumed run may call a tool, and even end, before any request
            self._store_held()
            self.bridge.finish(self.memory, messages, request)

    def _store_held(self) -> None:
        history, self._held = self._held, None
        if history and (asked := history.question()):
            earlier = history.part(asked.start - WINDOW, asked.start)
            self.bridge.store(self.memory, self._question, history=earlier)
