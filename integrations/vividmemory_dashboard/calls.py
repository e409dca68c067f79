"""What every route shares: a request as a plain call, and its result as JSON."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from datetime import datetime
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from vividmemory import InvalidInputError, Memory, VividMemory
from vividmemory_dashboard.workbench import Opened, Workbench

_LONGEST_PREVIEW = 600


class Body(BaseModel):
    """A request's body, of which only the shape is checked. The engine checks the values."""

    model_config = ConfigDict(extra="forbid", strict=True)


_B = TypeVar("_B", bound=Body)


@dataclass(frozen=True, slots=True)
class Call:
    request: Request
    content: bytes
    workbench: Workbench
    opened: Opened

    @property
    def memory(self) -> VividMemory:
        """The view that `user`, `workspace` and `session` name."""
        memory = self.opened.memory
        return memory.scoped(
            user=self.text("user") or memory.user,
            workspace=self.text("workspace"),
            session=self.text("session"),
        )

    def writing_to(self, level: Any) -> VividMemory:
        """That view, writing at this level if one is given."""
        return self.memory.scoped(writes_to=level)

    def on(self, memory: VividMemory) -> "Call":
        return replace(self, opened=replace(self.opened, memory=memory))

    def path(self, name: str) -> str:
        return str(self.request.path_params[name])

    def text(self, name: str) -> str | None:
        return self.request.query_params.get(name) or None

    def flag(self, name: str) -> bool:
        return bool(self.number(name, 0, 0, 1))

    def number(self, name: str, default: int, lowest: int, highest: int) -> int:
        if (text := self.text(name)) is None:
            return default
        if not (text.isdecimal() and len(text) < 12 and lowest <= int(text) <= highest):
            raise InvalidInputError(f"{name} must be a whole number from {lowest} to {highest}.")
        return int(text)

    def body(self, shape: type[_B]) -> _B:
        try:
            return shape.model_validate_json(self.content)
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"]))
            raise InvalidInputError(f"Bad request: {field}: {first['msg']}.") from None


def route(method: str, path: str, answer: Callable[[Call], object]) -> Route:
    def respond(request: Request, content: bytes) -> Response:
        workbench: Workbench = request.app.state.workbench
        with workbench.using() as opened:
            result = answer(Call(request, content, workbench, opened))
        if isinstance(result, Response):
            return result
        if not ((zone := opened.setting("timezone")) and zone.value):
            result = _in_local_time(result)
        json = to_json({} if result is None else result, inf_nan_mode="null")
        return Response(json, media_type="application/json")

    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(respond, request, await request.body())

    return Route(f"/api{path}", endpoint, methods=[method])


def as_plain(record: Any) -> dict[str, Any]:
    """Return a record's fields, or a dict's."""
    if is_dataclass(record):
        return {field.name: getattr(record, field.name) for field in fields(record)}
    return dict(record)


def _in_local_time(value: Any) -> Any:
    """With no zone set, the engine takes a time in UTC for this machine's, and keeps any other."""
    if isinstance(value, datetime):
        return value if value.utcoffset() else value.astimezone()
    if isinstance(value, Mapping) or is_dataclass(value):
        return {key: _in_local_time(part) for key, part in as_plain(value).items()}
    return list(map(_in_local_time, value)) if isinstance(value, list | tuple) else value


def preview(memory: Memory) -> dict[str, Any]:
    """Return what a list shows of a memory, which may be a whole book."""
    fields = "id", "at", "kind", "role", "speaker", "scope", "emotion", "importance", "privacy"
    flags = "anchored", "cherished", "flashbulb", "disputes", "merged_into", "image", "ties"
    return {
        **{name: getattr(memory, name) for name in (*fields, *flags)},
        "content": memory.content[:_LONGEST_PREVIEW],
        "expires_at": memory.expires_at,
        "is_cut": len(memory.content) > _LONGEST_PREVIEW,
    }
