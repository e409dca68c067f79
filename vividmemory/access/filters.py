"""A caller's `Filters`, checked and turned into a selection of memories."""

from collections.abc import Collection
from dataclasses import replace
from datetime import time, tzinfo
from functools import partial
from typing import get_args

import numpy as np

from vividmemory.access import validate
from vividmemory.config import Config
from vividmemory.errors import InvalidInputError
from vividmemory.mechanisms.emotions import known_emotion, synonyms
from vividmemory.records import Filters, Kind, Role, Tier
from vividmemory.retrieval.counts import counts_of
from vividmemory.retrieval.selection import Selection
from vividmemory.storage.column import Mask
from vividmemory.storage.replica.replica import Replica
from vividmemory.text.secrets import unmasked


def narrowed(
    visible: Selection, filters: Filters, zone: tzinfo | None, config: Config
) -> Selection:
    if unknown := filters.keys() - Filters.__annotations__.keys():
        raise InvalidInputError(
            f"Unknown filter {min(unknown)!r}. Use {', '.join(Filters.__annotations__)}."
        )
    if (where := filters.get("where")) is not None and not callable(where):
        raise InvalidInputError("where must be a function from a Memory to True or False.")
    category = filters.get("category")
    emotions = _names(filters.get("emotion"), "emotion")
    tiers = _names(filters.get("tier"), "tier", get_args(Tier))
    return replace(
        visible,
        only_scopes=_names(filters.get("scope"), "scope"),
        in_tiers=None if tiers is None else partial(_in_tiers, tiers, visible.now, config),
        since=_timestamp(filters.get("since"), "since", zone, time.min),
        until=_timestamp(filters.get("until"), "until", zone, time.max),
        first_day=None if zone else validate.bare_day(filters.get("since")),
        last_day=None if zone else validate.bare_day(filters.get("until")),
        kinds=_names(filters.get("kind"), "kind", get_args(Kind)),
        roles=_names(filters.get("role"), "role", get_args(Role)),
        sessions=_names(filters.get("session"), "session"),
        emotions=emotions and {s for name in emotions for s in synonyms(known_emotion(name))},
        metadata=validate.metadata(filters.get("metadata"), unmasked),
        category=None if category is None else validate.path(category, unmasked),
        include_cold=validate.flag(filters.get("include_cold", True), "include_cold"),
        include_sealed=validate.flag(filters.get("include_sealed", False), "include_sealed"),
        where=where,
    )


def _in_tiers(wanted: Collection[str], now: float, config: Config, replica: Replica) -> Mask:
    mask = np.zeros(len(replica.passages), np.bool_)
    for tier, members in counts_of(replica, config).tiers(now).items():
        if tier in wanted:
            mask |= members
    return mask


def _timestamp(value: object, what: str, zone: tzinfo | None, time_of_day: time) -> float | None:
    return None if value is None else validate.moment(value, what, zone, time_of_day).timestamp()


def _names(value: object, what: str, choices: Collection[str] = ()) -> set[str] | None:
    if value is None:
        return None
    several = value if isinstance(value, Collection) and not isinstance(value, str) else [value]
    names = {validate.name(one, what) for one in validate.batch(several, f"values of {what}")}
    for name in sorted(names) if choices else ():
        validate.one_of(name, what, choices)
    return names
