"""The engine's agent tools as LangChain tools."""

from collections.abc import Iterable
from typing import Any

from langchain.tools import ToolRuntime
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.runtime import Runtime, get_runtime
from pydantic import ValidationError
from pydantic.v1 import ValidationError as ValidationErrorV1

from vividmemory import VividMemory
from vividmemory.adapting import Bridge, checks_options
from vividmemory.tools import Tool, ToolError, choose_tools
from vividmemory_langchain.identity import Identity, UserSource
from vividmemory_langchain.run import placed, run_options, with_run_options
from vividmemory_langchain.turn import TURN, Turn


@checks_options
def memory_tools(
    memory: VividMemory,
    user: UserSource | None = None,
    *,
    groups: str | Iterable[str] = (),
    read_only: bool = False,
) -> list[BaseTool]:
    """Return the default memory tools, and those of the named `groups` or of "all".

    The user, workspace and session are found as `MemoryMiddleware` finds them, never from the
    model's arguments.
    """
    return build_tools(memory, Identity(memory, user), Bridge(), groups, read_only)


def build_tools(
    memory: VividMemory,
    identity: Identity,
    bridge: Bridge,
    groups: str | Iterable[str],
    read_only: bool,
) -> list[BaseTool]:
    tools = choose_tools(groups, read_only=read_only)
    return [_adapt(tool, memory, identity, bridge) for tool in tools]


def _adapt(tool: Tool, memory: VividMemory, identity: Identity, bridge: Bridge) -> BaseTool:
    def run(
        *bare_input: str,
        # LangChain injects by this exact annotation; the default allows calls outside a graph.
        runtime: ToolRuntime[Any, Any] = None,  # type: ignore[assignment]
        **arguments: Any,
    ) -> str:
        run, turn = get_runtime() or Runtime(), _turn(runtime)
        pinned = turn.get("options") if turn else None
        scoped = with_run_options(memory, run_options(run, None, pinned))
        if not scoped.incognito:  # or the tool only tells the model that memory is off
            user = identity.resolve(run, started_by=turn["user"] if turn else None)
            workspace = turn.get("workspace") if turn else None
            scoped = with_run_options(memory.scoped(user=user), run_options(run, user, pinned))
            scoped = placed(scoped, run, started_in=workspace)
        arguments.update(zip(tool.arguments.model_fields, bare_input, strict=False))
        try:
            return bridge.run_tool(scoped, tool, arguments)
        except ToolError as error:
            raise ToolException(str(error)) from error

    return StructuredTool(
        name=tool.name,
        description=tool.description,
        args_schema=tool.arguments,
        func=run,
        metadata={
            "read_only": tool.read_only,
            "destructive": tool.destructive,
            "idempotent": tool.idempotent,
            "open_world": tool.open_world,
        },
        handle_tool_error=True,
        handle_validation_error=_explain,
    )


def _explain(error: ValidationError | ValidationErrorV1) -> str:
    """Word a validation error for the model. Outside `create_agent`, raising would end the run."""
    problems = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
    return f"Bad arguments: {problems}. Fix them and retry."


def _turn(runtime: object) -> Turn | None:
    """Return the open turn, whose user and workspace outlast an interrupt."""
    if isinstance(runtime, ToolRuntime) and isinstance(runtime.state, dict):
        return runtime.state.get(TURN)
    return None
