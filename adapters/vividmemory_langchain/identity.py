"""Whose memory a run uses. Only the application has a say; the model has none."""

from collections.abc import Callable
from typing import Any, overload

from langchain_core.runnables import ensure_config
from langgraph.runtime import Runtime

from vividmemory import IdentityError, VividMemory
from vividmemory.adapting import UserClaims, UserId, from_context, require_memory

UserSource = UserId | Callable[[Runtime[Any]], UserId | None]
_REMEDY = '{"configurable": {"user_id": ...}} or a context that has a user_id'


def require_user(memory: VividMemory) -> None:
    """Refuse a memory with no explicit user, for classes whose calls name none."""
    require_memory(memory)
    if not memory.has_explicit_user:
        raise IdentityError(
            "This memory has no user, so everyone would share it. Pass memory.scoped(user=...)."
        )


class Identity:
    """Finds the user of a run."""

    def __init__(self, memory: VividMemory, user: UserSource | None) -> None:
        self._claims = UserClaims(memory, user, _REMEDY)

    @overload
    def resolve(self, runtime: Runtime[Any], started_by: str | None = None) -> str: ...
    @overload
    def resolve(
        self, runtime: Runtime[Any], started_by: str | None = None, *, is_optional: bool
    ) -> str | None: ...
    def resolve(
        self, runtime: Runtime[Any], started_by: str | None = None, *, is_optional: bool = False
    ) -> str | None:
        """Return the user of this run, or None if there is none and `is_optional`.

        `started_by` is the user of a turn that is already under way.
        """
        context = runtime.context
        claims = {
            "the run's context": from_context(context, "user_id"),
            "the run's config": ensure_config()["configurable"].get("user_id"),
            "the turn in progress": started_by,
        }
        # A resumed run loses its context, which leaves a lookup nothing to read.
        looks_up = started_by is None or context is not None
        return self._claims.agreed(claims, runtime, is_optional=is_optional, looks_up=looks_up)
