"""Every setting, with its default. `docs/configuration.md` says what each one changes."""

import re
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from vividmemory.errors import InvalidInputError
from vividmemory.records import Preset, Role

Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
Count = Annotated[int, Field(ge=1)]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class SyncConfig(_Section):
    """Which messages `observe` keeps."""

    roles: tuple[Role, ...] = ("user", "assistant")
    max_length: dict[Role, Count] = {}
    ignore: tuple[re.Pattern[str], ...] = ()
    skip_filler: bool = False


class BlockConfig(_Section):
    """The context block."""

    budget: Count = 800
    limit: Count = 30
    min_relevance: Share = 0.5
    score_margin: Positive = 6.0
    duplicate_overlap: Share = 0.8


class VividnessConfig(_Section):
    """The forgetting curve. Times are in days."""

    initial_stability: Positive = 3.0
    max_stability: Positive = 180.0
    arousal_gain: Weight = 1.0
    spacing_gain: Annotated[float, Field(ge=1)] = 1.8
    gain_decay: Share = 0.85
    massed_within: Weight = 0.5
    hot_above: Share = 0.3
    cold_below: Share = 0.01


class RecallConfig(_Section):
    preset: Preset = "default"
    vividness_weight: Weight = 0.1
    cross_encoder: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    cross_encoder_weight: Weight = 0.3
    cross_encoder_depth: Count = 30


class GraphConfig(_Section):
    """Yggdrasil's edges."""

    max_edges: Count = 8
    min_overlap: Share = 0.20
    max_overlap: Share = 0.55
    within_days: Positive = 3.0
    emotion_weight: Share = 0.5


class CacheConfig(_Section):
    """How much a process keeps in memory. The least recently used user goes first."""

    users: Count = 2_000
    memories: Count = 250_000


class Config(_Section):
    """All settings. Pass one as `config=`, or the same as nested dicts."""

    sync: SyncConfig = Field(default_factory=SyncConfig)
    recall: RecallConfig = Field(default_factory=RecallConfig)
    block: BlockConfig = Field(default_factory=BlockConfig)
    vividness: VividnessConfig = Field(default_factory=VividnessConfig)
    graph: GraphConfig = Field(default_factory=GraphConfig)
    cache: CacheConfig = Field(default_factory=CacheConfig)
    count_tokens: Callable[[str], int] | None = None

    def __init__(self, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            raise InvalidInputError(
                f"Bad setting: {describe(error)}. See docs/configuration.md."
            ) from None


def describe(error: ValidationError) -> str:
    """Pydantic's complaints on one line, without the values: they may be private."""
    return "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
