"""The engine's agent tools as LangChain tools."""

from collections.abc import Iterable
from typing import Any

from langchain.tools import ToolRuntime
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.runtime import Runtime, get_runtime
from pydantic import ValidationError
from pydantic.v1 import ValidationError as ValidationErrorV1

from vividmemory import VividMemory
from vividmemory.adapting import Bridge
from vividmemory.tools import Tool, ToolError, choose_tools
from vividmemory_langchain.identity import Identity, UserSource
from vividmemory_langchain.turn import TURN


def memory_tools(
    memory: VividMemory,
    user: UserSource | None = None,
    *,
    groups: str | Iterable[str] = (),
    read_only: bool = False,
) -> list[BaseTool]:
    """The default memory tools, and those of the named `groups` or of "all".

    The user is found as `MemoryMiddleware` finds it, never from the model's arguments.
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
        user = identity.resolve(get_runtime() or Runtime(), started_by=_turn_user(runtime))
        scoped = memory.scoped(user=user)
        arguments.update(zip(tool.arguments.model_fields, bare_input, strict=False))
        advice = "Memory is unavailable right now, and nothing was changed. Go on without it."
        with bridge.guard("recall" if tool.read_only else "write", scoped):
            try:
                return tool.run(scoped, arguments).model_dump_json()
            except ToolError as error:
                advice = str(error)
        raise ToolException(advice)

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
    """LangChain validates first, and outside `create_agent` a bad argument would end the run."""
    problems = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
    return f"Bad arguments: {problems}. Fix them and retry."


def _turn_user(runtime: object) -> str | None:
    """The user that the middleware pinned, who outlasts an interrupt."""
    if isinstance(runtime, ToolRuntime) and isinstance(runtime.state, dict):
        turn = runtime.state.get(TURN)
        return turn["user"] if turn else None
    return None
