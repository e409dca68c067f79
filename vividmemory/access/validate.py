"""Checking what callers pass in, before anything is stored. `docs/api.md` has the sizes."""

import json
import operator
import uuid
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import date, datetime, time, tzinfo
from itertools import chain
from numbers import Real
from typing import Any, TypeVar

from vividmemory.config import named_zone
from vividmemory.errors import InvalidInputError, shown
from vividmemory.text.dates.zones import host_zone
from vividmemory.text.messages import MAX_MESSAGE
from vividmemory.text.secrets import Masker

_T = TypeVar("_T")
MAX_TEXT = 1_000_000
MAX_PROSE = 20_000
MAX_NAME = 512
MAX_METADATA = 64_000
MAX_NESTING = 32
MAX_VALUES = 1_000_000
MAX_BATCH = 1_000_000
MAX_BATCH_TEXT = 500_000_000
END_OF_DAY = time.max
_YEARS = range(1000, 9000)
_MAX_COUNT = 1_000_000_000  # a count that still fits a float, and a 32-bit parameter
_HUGE = 10**300  # a little more fits no float, and much more Python refuses to write


def text(value: object, what: str) -> str:
    """Return a str within the size limit, with any lone surrogate replaced."""
    if not isinstance(value, str):
        raise InvalidInputError(f"{what} must be text (a str), not {type(value).__name__}.")
    if len(value) > MAX_TEXT:
        raise InvalidInputError(
            f"{what} has {len(value):,} characters, and the limit is {MAX_TEXT:,}. Split it."
        )
    return _encodable(value)


def filled_text(value: object, what: str) -> str:
    """Return what `text` does, and refuse blank text."""
    checked = text(value, what)
    if not checked.strip():
        raise InvalidInputError(f"{what} is empty. Pass some text.")
    return checked


def name(value: object, what: str) -> str:
    """Return an id or a name as text. An integer or a UUID is accepted too."""
    is_number = isinstance(value, int | uuid.UUID) and not isinstance(value, bool)
    if not _is_huge_number(value) and not (isinstance(value, str) and len(value) > MAX_NAME):
        checked = filled_text(str(value) if is_number else value, what)
        if len(checked) <= MAX_NAME and (is_number or checked == value):
            return checked
    raise InvalidInputError(
        f"{what} must be valid Unicode of at most {MAX_NAME} characters. Use a shorter one."
    )


def optional_name(value: object, what: str) -> str | None:
    """Return what `name` does, or None for None and for empty text."""
    return None if value is None or value == "" else name(value, what)


def whole_number(value: Any, what: str, lowest: int, highest: int | None = None) -> int:
    """Return an int within the bounds. It accepts 3.0 and NumPy's integers, but no bool."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if hasattr(value, "__index__") and not isinstance(value, bool):
        number = operator.index(value)
        if number >= lowest and (highest is None or number <= highest):
            return min(number, _MAX_COUNT) if highest is None else number
    span = f"of {lowest} or more" if highest is None else f"from {lowest} to {highest}"
    raise InvalidInputError(f"{what} must be a whole number {span}, not {shown(value)}.")


def number(value: object, what: str, lowest: float, highest: float) -> float:
    """Return a real number within the bounds as a float."""
    if (
        isinstance(value, Real)
        and not (isinstance(value, bool) or _is_huge_number(value))
        and lowest <= float(value) <= highest
    ):
        return float(value)
    raise InvalidInputError(
        f"{what} must be a number from {lowest} to {highest}, not {shown(value)}."
    )


def phrase(value: object, what: str, mask: Masker) -> str:
    """Return a few words that name something, stripped and with secrets masked."""
    return mask(name(value, what)).strip()


def prose(value: object, what: str, mask: Masker) -> str:
    """Return text of up to `MAX_PROSE` characters, with secrets masked."""
    if isinstance(value, str) and len(value) > MAX_PROSE:
        raise InvalidInputError(f"{what} is over {MAX_PROSE:,} characters. Shorten it.")
    return mask(filled_text(value, what))


def optional_prose(value: object, what: str, mask: Masker) -> str | None:
    return None if value is None else prose(value, what, mask)


def path(value: object, mask: Masker) -> str:
    """Return a category's path in lower case, without empty parts."""
    parts = [part.strip() for part in phrase(value, "A category", mask).casefold().split("/")]
    if not any(parts):
        raise InvalidInputError('A category needs a name, such as "tech/python".')
    return "/".join(filter(None, parts))


def batch(items: Iterable[_T], what: str, most: int = MAX_BATCH) -> list[_T]:
    """Return the items as a list. An endless iterable is read only as far as the limits."""
    taken: list[_T] = []
    characters = 0
    for item in items:
        characters += _text_length(item)
        if len(taken) == most:
            raise InvalidInputError(f"There are over {most:,} {what}. Pass them in several calls.")
        if characters > MAX_BATCH_TEXT:
            raise InvalidInputError(
                f"The {what} hold over {MAX_BATCH_TEXT:,} characters. Pass them in several calls."
            )
        taken.append(item)
    return taken


def ids(value: object) -> list[str]:
    """Return a list of ids, given several or a single str."""
    if not isinstance(value, Iterable):
        raise InvalidInputError(f"Pass a list of ids, not {type(value).__name__}.")
    return [value] if isinstance(value, str) else [text(id, "An id") for id in batch(value, "ids")]


def flag(value: object, what: str) -> bool:
    if not isinstance(value, bool):
        raise InvalidInputError(f"{what} must be True or False, not {shown(value)}.")
    return value


def one_of(value: _T, what: str, choices: Collection[object]) -> _T:
    if not isinstance(value, str) or value not in choices:
        raise InvalidInputError(
            f"Unknown {what} {shown(value)}. Use {' or '.join(map(str, choices))}."
        )
    return value


def remark(value: object, what: str, mask: Masker) -> str | None:
    """Return a short optional text, such as a reason, with secrets masked."""
    return None if value is None else mask(name(value, what))


def importance(value: object) -> int:
    return whole_number(value, "importance", 1, 10)


def moment(value: object, what: str, zone: tzinfo | None, time_of_day: time = time.min) -> datetime:
    """Return an aware time. A bare day gets `time_of_day`, and no offset means `zone`."""
    parsed = _parse_moment(value.strip().upper()) if isinstance(value, str) else value
    if not isinstance(parsed, date) or parsed.year not in _YEARS:
        raise InvalidInputError(
            f"{what} is not a date that can be read: {shown(value, 60)}. Pass a datetime, or "
            "ISO 8601 text such as 2026-03-09 or 2026-03-09T14:30:00+01:00, in the years 1000 "
            "to 8999."
        )
    if not isinstance(parsed, datetime):
        parsed = datetime.combine(parsed, time_of_day)
    return parsed.replace(tzinfo=zone or host_zone()) if parsed.utcoffset() is None else parsed


def bare_day(value: object) -> date | None:
    """Return the day that a moment names, if it names no time."""
    parsed = _parse_moment(value.strip()) if isinstance(value, str) else value
    return parsed if isinstance(parsed, date) and not isinstance(parsed, datetime) else None


def time_zone(value: object) -> tzinfo | None:
    if value is None or isinstance(value, tzinfo):
        return value
    return named_zone(name(value, "timezone"))


def metadata(value: object, mask: Masker) -> dict[str, Any]:
    """Return a copy that JSON can hold, within the size limit and with secrets masked."""
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise InvalidInputError(f"metadata must be a dict, not {type(value).__name__}.")
    if _fits(value, "metadata", MAX_METADATA, MAX_METADATA):
        checked: dict[str, Any] = _copied(value, "metadata", mask)
        if len(json.dumps(checked, ensure_ascii=False)) <= MAX_METADATA:
            return checked
    raise InvalidInputError(
        f"metadata is over {MAX_METADATA:,} characters as JSON. Store long text as content."
    )


def json_data(value: object, what: str, clean: Callable[[str], str]) -> Any:
    """A copy that JSON can hold unchanged, with each text value passed through `clean`."""
    if not _fits(value, what, MAX_MESSAGE, MAX_VALUES):
        raise InvalidInputError(
            f"{what} holds over {MAX_MESSAGE:,} characters or {MAX_VALUES:,} values. "
            "Keep large data in a file, and pass its name."
        )
    return _copied(value, what, clean)


def _fits(value: object, what: str, characters: int, values: int) -> bool:
    """Tell whether the value is within both limits. A shared part counts each time it occurs."""
    waiting: list[tuple[Iterable[object], int]] = [([value], 0)]
    values -= 1
    while waiting:
        parts, depth = waiting.pop()
        for part in parts:
            if depth > MAX_NESTING:
                raise InvalidInputError(
                    f"{what} is nested more than {MAX_NESTING} deep. Flatten it."
                )
            if isinstance(part, str):
                characters -= len(part)
            elif isinstance(part, list | tuple | Mapping):
                values -= len(part)
                inside = chain(part, part.values()) if isinstance(part, Mapping) else part
                waiting.append((inside, depth + 1))
            if characters < 0 or values < 0:
                return False
    return True


def _copied(value: object, what: str, clean: Callable[[str], str]) -> Any:
    if _is_huge_number(value):
        raise InvalidInputError(f"{what} holds a number of over 300 digits. Pass it as text.")
    if isinstance(value, str):
        return clean(_encodable(value))
    if value is None or isinstance(value, int) or (isinstance(value, float) and value - value == 0):
        return value
    if isinstance(value, list | tuple):
        return [_copied(item, what, clean) for item in value]
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {_encodable(key): _copied(item, what, clean) for key, item in value.items()}
    raise InvalidInputError(
        f"{what} holds a {type(value).__name__} that JSON cannot. Use text, finite numbers, "
        "booleans, None, lists, and dicts with text keys."
    )


def _is_huge_number(value: object) -> bool:
    return isinstance(value, int) and not -_HUGE < value < _HUGE


def _text_length(item: object) -> int:
    """Of a text, a message or a document."""
    content = item.get("content") if isinstance(item, Mapping) else item
    if isinstance(content, list | tuple):
        return sum(1 + _block_length(block) for block in content)
    return len(content) if isinstance(content, str) else 0


def _block_length(block: object) -> int:
    words = block.get("text") if isinstance(block, Mapping) else block
    return len(words) if isinstance(words, str) else 0


def _parse_moment(spelled: str) -> date | None:
    try:
        return (date if len(spelled) <= 10 else datetime).fromisoformat(spelled)
    except ValueError:
        return None


def _encodable(value: str) -> str:
    """Half an emoji, as a cut-off stream leaves it, must not cost the whole message."""
    if value.isascii():
        return value
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
