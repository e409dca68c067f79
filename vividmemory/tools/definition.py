"""What a tool is, whichever framework offers it to a model."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ValidationError

from vividmemory.config import describe
from vividmemory.errors import InvalidInputError, VividMemoryError

if TYPE_CHECKING:
    from vividmemory.engine import VividMemory


class ToolError(VividMemoryError):
    """A tool call failed. The message is for the model, and says what to do next."""


@dataclass(frozen=True)
class Tool:
    """The application supplies the memory, and so the user. The model supplies the arguments."""

    name: str
    description: str
    arguments: type[BaseModel]
    _function: Callable[["VividMemory", Any], BaseModel]

    def run(self, memory: "VividMemory", arguments: Mapping[str, Any]) -> BaseModel:
        """Validate the arguments, ignoring any that the tool does not have, and call it."""
        try:
            checked = self.arguments.model_validate(arguments)
        except ValidationError as error:
            raise ToolError(f"Bad arguments: {describe(error)}. Fix them and retry.") from None
        try:
            return self._function(memory, checked)
        except InvalidInputError as error:
            raise ToolError(str(error)) from error


def tool(function: Callable[["VividMemory", Any], BaseModel]) -> Tool:
    """Make a tool of a function: its name, its docstring and the type of its `arguments`."""
    description = " ".join((inspect.getdoc(function) or "").split())
    return Tool(function.__name__, description, function.__annotations__["arguments"], function)
