"""Checking constructor arguments, so that a mistake shows before the first turn."""

from vividmemory import IdentityError, InvalidInputError, VividMemory


def one_users(memory: object, incognito: bool = False) -> VividMemory:
    """Check that the memory names a user, since LlamaIndex passes none with a call."""
    if not isinstance(memory, VividMemory):
        raise InvalidInputError(
            f"Expected a VividMemory, not {type(memory).__name__}. "
            'Pass one such as VividMemory("./memory", user="ana").'
        )
    if not (memory.has_explicit_user or memory.incognito or incognito):
        raise IdentityError(
            "This memory has no user, so everyone would share it. Pass memory.scoped(user=...)."
        )
    return memory


def share(value: object, what: str) -> float:
    if not isinstance(value, int | float) or isinstance(value, bool) or not 0 <= value <= 1:
        raise InvalidInputError(f"{what} must be a number from 0 to 1, not {value!r:.40}.")
    return value


def positive(value: object, what: str) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or value < 1:
        raise InvalidInputError(f"{what} must be a whole number of 1 or more, not {value!r:.40}.")
    return value


def optional_positive(value: object, what: str) -> int | None:
    return None if value is None else positive(value, what)
