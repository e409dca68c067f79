"""What one run says about memory: its session, workspace and options. The model has no say."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, cast

from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.runtime import Runtime, get_runtime

from vividmemory import VividMemory
from vividmemory.adapting import RUN_OPTIONS, BridgeOptions, agreed_workspace, from_context


class _Caller(NamedTuple):
    memory: VividMemory
    options: BridgeOptions
    context: object
    configured_spaces: object


_caller: ContextVar[_Caller | None] = ContextVar("vividmemory_caller", default=None)


@contextmanager
def calling_from(memory: VividMemory, options: BridgeOptions, context: object) -> Iterator[None]:
    """Make any agent that runs inside this block a sub-agent, with this session and options."""
    spaces = ensure_config()["configurable"].get("shared_spaces")
    token = _caller.set(_Caller(memory, options, context, spaces))
    try:
        yield
    finally:
        _caller.reset(token)


def is_inside_tool() -> bool:
    return _caller.get() is not None or "lc_tool_call_id" in ensure_config()["metadata"]


def is_time_travel() -> bool:
    """Whether the run was started from a checkpoint of the application's choice."""
    return bool(ensure_config()["metadata"].get("checkpoint_id"))


def run_options(
    runtime: Runtime[Any] | None,
    user: str | None,
    pinned: BridgeOptions | None = None,
    config: RunnableConfig | None = None,
) -> BridgeOptions:
    """Return the run's options, over those of an open turn and of the same user's calling agent."""
    caller, configurable = _caller.get(), ensure_config(config)["configurable"]
    context = runtime.context if runtime else None
    given = {key: [configurable.get(key), from_context(context, key)] for key in RUN_OPTIONS}
    options: dict[str, Any] = {**(pinned or {})}
    if caller and caller.memory.user == user:
        options = {**caller.options, **options}
    elif caller:  # LangGraph itself hands a caller's config and context down
        configured, named = given["shared_spaces"]
        given["shared_spaces"] = [
            None if configured is caller.configured_spaces else configured,
            None if context is caller.context else named,
        ]
    if caller and caller.memory.incognito:
        options["incognito"] = True
    for key, option in RUN_OPTIONS.items():
        for value in given[key]:
            if value is not None and not (option == "incognito" and options.get(option)):
                options[option] = value
    return cast(BridgeOptions, options)


def checkpointable(options: BridgeOptions) -> BridgeOptions:
    """Return the options that outlast an interrupt: no checkpoint can hold a function."""
    kept: dict[str, Any] = dict(options)
    if filters := kept.get("recall_filters"):
        kept["recall_filters"] = {name: one for name, one in filters.items() if name != "where"}
    if not isinstance(zone := kept.pop("timezone", None), str):
        zone = getattr(zone, "key", None)
    return cast(BridgeOptions, kept | ({"timezone": zone} if zone else {}))


def current_runtime() -> Runtime[Any] | None:
    """Return the runtime of the graph that this code is running in, if there is one."""
    return get_runtime() if var_child_runnable_config.get() else None


def with_run_options(memory: VividMemory, options: BridgeOptions) -> VividMemory:
    """Return the view for a tool or a retriever, which follow the options that a view can hold."""
    return memory.scoped(
        timezone=options.get("timezone"),
        shared=options.get("shared"),
        incognito=options.get("incognito", False),
    )


def placed(
    memory: VividMemory,
    runtime: Runtime[Any] | None = None,
    *,
    started_in: str | None = None,
    config: RunnableConfig | None = None,
) -> VividMemory:
    """Return a view of `memory` in the run's place. `started_in` is an open turn's workspace."""
    configurable = ensure_config(config)["configurable"]
    context = runtime.context if runtime else None
    claims = {
        "the adapter": memory.workspace,
        "the run's context": from_context(context, "workspace_id"),
        "the run's config": configurable.get("workspace_id"),
        "the turn in progress": started_in,
    }
    workspace, session = agreed_workspace(claims), configurable.get("thread_id")
    if (caller := _caller.get()) and caller.memory.user == memory.user:
        session = caller.memory.session or session
        workspace = caller.memory.workspace if workspace is None else workspace
    return memory.scoped(
        session=None if session in (None, "") else str(session), workspace=workspace
    )
