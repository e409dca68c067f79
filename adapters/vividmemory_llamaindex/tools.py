"""The engine's tools, for LlamaIndex agents."""

from collections.abc import Callable

from llama_index.core.tools import FunctionTool, ToolMetadata
from llama_index.core.tools.tool_spec.base import SPEC_FUNCTION_TYPE, BaseToolSpec

from vividmemory import InvalidInputError, VividMemory
from vividmemory.tools import TOOLS, Tool
from vividmemory_llamaindex import checks


class VividToolSpec(BaseToolSpec):
    """Remember, recall and forget, for one user: `tools=VividToolSpec(ana).to_tool_list()`."""

    def __init__(self, memory: VividMemory) -> None:
        self._memory = checks.one_users(memory)
        self.spec_functions = [tool.name for tool in TOOLS]

    def to_tool_list(
        self,
        spec_functions: list[SPEC_FUNCTION_TYPE] | None = None,
        func_to_metadata_mapping: dict[str, ToolMetadata] | None = None,
    ) -> list[FunctionTool]:
        """All the tools, or those named: `to_tool_list(["recall"])` only lets the model read."""
        names = self.spec_functions if spec_functions is None else spec_functions
        overrides = func_to_metadata_mapping or {}
        return [
            FunctionTool(self._bound(tool), overrides.get(tool.name) or _metadata(tool))
            for tool in map(_named, names)
        ]

    def _bound(self, tool: Tool) -> Callable[..., str]:
        # A closure, because a model can override `partial_params`.
        def call(*values: object, **arguments: object) -> str:
            by_position = dict(zip(tool.arguments.model_fields, values, strict=False))
            return tool.run(self._memory, by_position | arguments).model_dump_json()

        return call


def _named(name: SPEC_FUNCTION_TYPE) -> Tool:
    for tool in TOOLS:
        if tool.name == name:
            return tool
    known = ", ".join(tool.name for tool in TOOLS)
    raise InvalidInputError(f"There is no tool named {name!r:.40}. Choose from {known}.")


def _metadata(tool: Tool) -> ToolMetadata:
    return ToolMetadata(tool.description, tool.name, tool.arguments)
