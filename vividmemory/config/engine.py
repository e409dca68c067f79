"""Settings for storing, ranking and the block."""

import re
from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from vividmemory.config.section import Count, Factor, Positive, Section, Share, Weight
from vividmemory.records import Mode, Preset, Role


def _compiled(pattern: object) -> object:
    """Compile a pattern. Pydantic would not say what is wrong, and lets two errors through."""
    try:
        return re.compile(pattern) if isinstance(pattern, str) else pattern
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"this regular expression does not compile ({error})") from None


class SyncConfig(Section):
    """Which messages `observe` keeps."""

    roles: tuple[Literal["user", "assistant"], ...] = ("user", "assistant")
    max_length: dict[Role, Count] = Field(default_factory=dict)
    ignore: tuple[Annotated[re.Pattern[str], BeforeValidator(_compiled)], ...] = ()
    skip_filler: bool = False


class SecretsConfig(Section):
    """Whether secrets are masked, or the application's own function for it."""

    mask: bool | Callable[[str], str] = True


class ForgettingConfig(Section):
    """What happens when a user says "forget that"."""

    on_request: Literal["withhold", "erase", "ignore"] = "withhold"


class RetentionConfig(Section):
    turn_days: Annotated[float, Field(gt=0, le=36_500)] | None = None
    purge_every_hours: Annotated[float, Field(ge=0, le=87_600)] = 24.0


class EncoderConfig(Section):
    """What an `embedder` of your choice needs, where that cannot be found out."""

    query_prefix: str | None = None
    passage_prefix: str | None = None
    max_tokens: Annotated[int, Field(ge=32)] | None = None
    batch_size: Count = 256


class RecallConfig(Section):
    preset: Preset = "default"
    cross_encoder: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    cross_encoder_weight: Weight = 0.3
    cross_encoder_depth: Count = 30


class RankingConfig(Section):
    """The five signals. Relevance stands for two of them: keyword and meaning."""

    five_signal: bool = False
    near_tie: Weight = 0.5
    relevance: Positive = 0.6
    vividness: Weight = 0.2
    mood: Weight = 0.1
    recency: Weight = 0.1
    recency_half_life: Positive = 5.0
    cherished: Factor = 1.1
    disputed: Share = 0.4


class BlockConfig(Section):
    budget: Count = 800
    conversation_budget: Count = 8_000
    limit: Count = 30
    min_relevance: Share = 0.5
    score_margin: Positive = 4.5
    mode: Mode = "chat"
    inner_life: bool = False


class CacheConfig(Section):
    """How much a process keeps in memory. The least recently used user goes first."""

    users: Count = 2_000
    memories: Count = 250_000
    chroma_from: Count = 1_000
