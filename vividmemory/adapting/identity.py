"""Whose memory a run uses. Only the application has a say; the model has none."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from typing import Any, TypeAlias
from uuid import UUID

from vividmemory.engine import VividMemory
from vividmemory.errors import IdentityError, InvalidInputError

UserId: TypeAlias = str | int | UUID


def require_memory(memory: object) -> None:
    """Refuse anything but an engine or a view of one."""
    if not isinstance(memory, VividMemory):
        raise InvalidInputError(
            f'Pass an engine, such as VividMemory("./memory"), not {type(memory).__name__}.'
        )


def from_context(context: object, name: str) -> Any:
    """Read a value from a run's context, which is a dict, an object or None."""
    return context.get(name) if isinstance(context, Mapping) else getattr(context, name, None)


class UserClaims:
    """Collects every statement of who the user is, and insists that they agree.

    `user` is an id, or a function that finds one. `remedy` says how a run can name its user.
    """

    def __init__(
        self, memory: VividMemory, user: UserId | Callable[[Any], UserId | None] | None, remedy: str
    ) -> None:
        require_memory(memory)
        self._lookup, self._remedy = user if callable(user) else None, remedy
        self._fixed: dict[str, object] = {}
        if user is not None and not callable(user):
            self._fixed["user="] = user
        if memory.has_explicit_user:
            self._fixed["the memory's scope"] = memory.user
        if self._fixed:
            _agreed(self._fixed)

    def agreed(
        self,
        claims: Mapping[str, object],
        run: object,
        *,
        is_optional: bool = False,
        looks_up: bool = True,
    ) -> str | None:
        """Return the user that all sources name, or None if there is none and `is_optional`.

        `claims` has a run's own, by their sources. The function, if any, is called with `run`.
        """
        claims = {**self._fixed, **{by: user for by, user in claims.items() if user is not None}}
        if self._lookup and looks_up:
            with suppress(IdentityError) if is_optional else nullcontext():
                claims["user="] = _look_up(self._lookup, run)
        if is_optional and all(user is None for user in claims.values()):
            return None
        if not claims:
            raise IdentityError(
                f"Cannot tell whose memory to use. Run with {self._remedy}, "
                "pass user=, or pass memory.scoped(user=...)."
            )
        return _agreed(claims)


def agreed_workspace(claims: Mapping[str, object]) -> Any:
    """Return the workspace that all these sources name, or None if none names one."""
    claims = {source: name for source, name in claims.items() if name is not None}
    if len(set(map(str, claims.values()))) > 1:
        found = ", ".join(f"{source} says {name!r}" for source, name in claims.items())
        raise IdentityError(f"The workspace is ambiguous: {found}. Name one workspace.")
    return next(iter(claims.values()), None)


def _look_up(lookup: Callable[[Any], object], run: object) -> object:
    try:
        return lookup(run)
    except (AttributeError, LookupError, TypeError) as error:
        raise IdentityError(
            f"The user= function found no user ({error!r}). It is called with the run's "
            f"{type(run).__name__}: pass the context that it reads."
        ) from error


def _agreed(claims: Mapping[str, object]) -> str:
    for source, user in claims.items():
        if isinstance(user, bool) or not isinstance(user, UserId) or not str(user).strip():
            raise IdentityError(
                f"{source} gives {user!r} as the user. Use non-empty text, an integer or a UUID."
            )
    users = {str(user) for user in claims.values()}
    if len(users) > 1:
        found = ", ".join(f"{source} says {user!r}" for source, user in claims.items())
        raise IdentityError(f"The user is ambiguous: {found}. Name one user, or name it once.")
    return users.pop()
