"""In which session and workspace a run reads and writes. The model has no say."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from langchain_core.runnables import RunnableConfig, ensure_config
from langgraph.runtime import Runtime

from vividmemory import IdentityError, VividMemory
from vividmemory_langchain.identity import from_context

_caller: ContextVar[VividMemory | None] = ContextVar("vividmemory_caller", default=None)


@contextmanager
def calling_from(memory: VividMemory) -> Iterator[None]:
    """An agent that runs inside this block is a subagent, and shares this session."""
    token = _caller.set(memory)
    try:
        yield
    finally:
        _caller.reset(token)


def placed(
    memory: VividMemory,
    runtime: Runtime[Any] | None = None,
    *,
    started_in: str | None = None,
    config: RunnableConfig | None = None,
) -> VividMemory:
    """One user's `memory`, in the run's place. `started_in` is the workspace of an open turn."""
    configurable = ensure_config(config)["configurable"]
    context = runtime.context if runtime else None
    claims = {
        "the adapter": memory.workspace,
        "the run's context": from_context(context, "workspace_id"),
        "the run's config": configurable.get("workspace_id"),
        "the turn in progress": started_in,
    }
    claims = {source: name for source, name in claims.items() if name is not None}
    if len(set(map(str, claims.values()))) > 1:
        found = ", ".join(f"{source} says {name!r}" for source, name in claims.items())
        raise IdentityError(f"The workspace is ambiguous: {found}. Name one workspace.")
    workspace, session = next(iter(claims.values()), None), configurable.get("thread_id")
    if (caller := _caller.get()) and caller.user == memory.user:
        session = caller.session or session
        workspace = caller.workspace if workspace is None else workspace
    return memory.scoped(
        session=None if session in (None, "") else str(session), workspace=workspace
    )
