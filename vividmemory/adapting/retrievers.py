"""What every framework's retriever shares."""

from collections.abc import Callable, Mapping
from typing import Any, cast

from vividmemory.errors import InvalidInputError, did_you_mean
from vividmemory.records import Filters, Hit, Memory


def retriever_filters(
    filters: Mapping[str, Any], passes: Callable[[Memory], bool] | None = None
) -> Filters:
    """A retriever's keywords as `recall`'s filters. `passes` is its framework's own filter."""
    if filters.get("include_sealed"):
        raise InvalidInputError(
            "A retriever feeds a model, so it gives no sealed memory. Use memory.recall()."
        )
    if unknown := filters.keys() - Filters.__annotations__.keys():
        known = [name for name in Filters.__annotations__ if name != "include_sealed"]
        raise InvalidInputError(
            f"The retriever has no option {min(unknown)!r}.{did_you_mean(min(unknown), known)} "
            "Beside its framework's own, it takes "
            f"recall's filters as keywords: {', '.join(known)}."
        )
    where = filters.get("where")
    if where is not None and not callable(where):
        raise InvalidInputError("where must be a function from a Memory to True or False.")
    if passes is None:
        return cast(Filters, dict(filters))
    both = passes if where is None else lambda memory: where(memory) and passes(memory)
    return cast(Filters, {**filters, "where": both})


def around_the_match(hit: Hit, size: int | None) -> str:
    """Return at most `size` characters of a hit's text, with the passage that matched."""
    text = hit.memory.content
    if size is None or len(text) <= size:
        return text
    start = max(text.find(hit.excerpt) - max(size - len(hit.excerpt), 0) // 2, 0)
    start = min(start, len(text) - size)
    return text[start : start + size]


def hit_metadata(hit: Hit) -> dict[str, Any]:
    """What a retriever tells of a memory: its own metadata, overlaid with its fields."""
    memory = hit.memory
    return {
        **memory.metadata,
        "at": memory.at.isoformat(),
        "kind": memory.kind,
        "role": memory.role,
        "speaker": memory.speaker,
        "session": memory.session,
        "emotion": memory.emotion,
        "importance": memory.importance,
        "excerpt": hit.excerpt,
    }
