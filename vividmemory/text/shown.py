"""A refused value, for the error that refuses it."""

from collections.abc import Collection

_WIDEST_NUMBER = 128  # bits


def shown(value: object, width: int = 40) -> str:
    """The start of its repr. That of a structure or a huge number could take for ever to make."""
    if isinstance(value, str | bytes):
        value = value[:width]
    elif isinstance(value, Collection):
        return f"({type(value).__name__})"
    elif isinstance(value, int) and value.bit_length() > _WIDEST_NUMBER:
        return "(a huge number)"
    return repr(value)[:width]
