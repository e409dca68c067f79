"""What all settings share."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
Factor = Annotated[float, Field(ge=1)]
Count = Annotated[int, Field(ge=1)]
Importance = Annotated[int, Field(ge=1, le=10)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @field_validator("*", mode="wrap")
    @classmethod
    def _refuse_a_switch_for_a_number(
        cls, given: object, read: Callable[[object], object]
    ) -> object:
        """Pydantic must read numbers from an environment's text, and so takes true for 1 too."""
        if _is_misread(given, value := read(given)):
            raise ValueError("this takes a number, and not true or false")
        return value


def _is_misread(given: object, value: object) -> bool:
    if isinstance(given, Mapping) and isinstance(value, Mapping):
        given, value = list(given.values()), list(value.values())
    if isinstance(given, list | tuple) and isinstance(value, list | tuple):
        return any(map(_is_misread, given, value))
    return isinstance(given, bool) and not isinstance(value, bool)


def setting(default: object, description: str) -> Any:
    """Declare a setting. The reference and the dashboard show its description."""
    return Field(default=default, description=description)
