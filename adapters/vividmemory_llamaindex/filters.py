"""LlamaIndex's metadata filters, at any depth."""

from collections.abc import Mapping
from typing import Any

from llama_index.core.vector_stores import FilterCondition, MetadataFilter, MetadataFilters
from llama_index.core.vector_stores.utils import build_metadata_filter_fn

from vividmemory import InvalidInputError


def checked(filters: MetadataFilters | None) -> MetadataFilters | None:
    if not isinstance(filters, MetadataFilters | None):
        raise InvalidInputError(
            f"filters must be LlamaIndex's MetadataFilters, not {type(filters).__name__}."
        )
    return filters


def passes(filters: MetadataFilters | MetadataFilter, metadata: Mapping[str, Any]) -> bool:
    if isinstance(filters, MetadataFilter):
        test = build_metadata_filter_fn(lambda _: metadata, MetadataFilters(filters=[filters]))
        try:
            return test("")
        except TypeError:  # this node has another type of value under that key
            return False
    results = (passes(one, metadata) for one in filters.filters)
    if filters.condition == FilterCondition.OR and filters.filters:
        return any(results)
    return not any(results) if filters.condition == FilterCondition.NOT else all(results)
