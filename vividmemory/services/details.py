"""What a caller may say about a memory besides its text."""

from collections.abc import Mapping
from typing import Any, TypedDict

from vividmemory.errors import InvalidInputError
from vividmemory.mechanisms.emotions import EMOTIONS, known_emotion, name_of
from vividmemory.records import NEUTRAL, Moment, Pad, frozen
from vividmemory.services import checks
from vividmemory.services.scope import Scope


class Details(TypedDict, total=False):
    """The keywords of `remember` and `update`."""

    importance: int | None
    emotion: str | None
    valence: float | None
    arousal: float | None
    at: Moment | None
    metadata: Mapping[str, Any] | None
    source: str | None
    reason: str | None
    unfinished: bool | None


def checked(scope: Scope, details: Mapping[str, Any], felt: Pad = NEUTRAL) -> dict[str, Any]:
    """Those that were given, as fields of a `Memory`. A lone valence or arousal amends `felt`."""
    if unknown := details.keys() - Details.__annotations__.keys():
        raise InvalidInputError(
            f"Unknown keyword {min(unknown)!r}. Use {', '.join(Details.__annotations__)}."
        )
    given = {key: value for key, value in details.items() if value is not None}
    fields = _feeling(given, felt)
    if "importance" in given:
        fields |= {
            "importance": checks.importance(given["importance"]),
            "is_importance_given": True,
        }
    if "at" in given:
        fields["at"] = checks.moment(given["at"], "at", scope.zone)
    if "metadata" in given:
        fields["metadata"] = frozen(checks.metadata(given["metadata"]))
    for key in given.keys() & {"source", "reason"}:
        fields[key] = checks.remark(given[key], key)
    if "unfinished" in given:
        fields["unfinished"] = checks.flag(given["unfinished"], "unfinished")
    return fields


def _feeling(given: dict[str, Any], felt: Pad) -> dict[str, Any]:
    if not given.keys() & {"emotion", "valence", "arousal"}:
        return {}
    emotion = known_emotion(given["emotion"]) if "emotion" in given else None
    is_partial = not given.keys() >= {"valence", "arousal"}
    feeling = EMOTIONS[emotion] if emotion else felt if is_partial else NEUTRAL
    if "valence" in given:
        feeling = feeling._replace(pleasure=checks.number(given["valence"], "valence", -1, 1))
    if "arousal" in given:
        feeling = feeling._replace(arousal=checks.number(given["arousal"], "arousal", 0, 1))
    return {"emotion": emotion or name_of(feeling), "feeling": feeling, "is_emotion_given": True}
