"""Settings for storing, ranking and the block."""

import re
from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from vividmemory.config.section import Count, Factor, Positive, Section, Share, Weight, setting
from vividmemory.records import Mode, Preset, Role


def _compiled(pattern: object) -> object:
    """Compile a pattern. Pydantic would not say what is wrong, and lets two errors through."""
    try:
        return re.compile(pattern) if isinstance(pattern, str) else pattern
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"this regular expression does not compile ({error})") from None


class SyncConfig(Section):
    """Which messages `observe` and the adapters keep. `remember` is not affected."""

    roles: tuple[Literal["user", "assistant"], ...] = setting(
        ("user", "assistant"), "Whose turns become memories. System and tool messages never do."
    )
    max_length: dict[Role, Count] = setting(
        {}, "The most characters kept of a message, by role, as in `{'assistant': 500}`."
    )
    ignore: tuple[Annotated[re.Pattern[str], BeforeValidator(_compiled)], ...] = setting(
        (), "Regular expressions. A message that matches any of them is not stored."
    )
    skip_filler: bool = setting(False, "Do not store greetings, thanks and acknowledgements.")


class SecretsConfig(Section):
    """Masking of passwords, keys and card numbers."""

    mask: bool | Callable[[str], str] = setting(
        True,
        "Mask secrets in what is stored and in what a model is shown. A function from text to "
        "text replaces the built-in rules.",
    )


class ForgettingConfig(Section):
    """Requests to forget that users make in conversation."""

    on_request: Literal["withhold", "erase", "ignore"] = setting(
        "withhold",
        "What happens when a user says 'forget that': hide it from models, delete it, or do "
        "nothing.",
    )


class RetentionConfig(Section):
    """How long conversation turns are kept."""

    turn_days: Annotated[float, Field(gt=0, le=36_500)] | None = setting(
        None,
        "The days after which a new turn expires, unless it has its own `expires`. `None` keeps "
        "turns for ever.",
    )
    purge_every_hours: Annotated[float, Field(ge=0, le=87_600)] = setting(
        24.0,
        "How often an adapter erases what has expired, for all users. 0 turns that off, as does "
        "`sleep.automatic=False`.",
    )


class EncoderConfig(Section):
    """Options for an `embedder` of your own. They are seldom needed."""

    query_prefix: str | None = setting(
        None, "Text put before each query. `None` uses the model's own prefix."
    )
    passage_prefix: str | None = setting(
        None,
        "Text put before each stored text. `None` uses the model's own prefix. Reindex the "
        "store after changing it.",
    )
    max_tokens: Annotated[int, Field(ge=32)] | None = setting(
        None,
        "A text with more tokens than this is embedded in pieces. `None` uses the model's own "
        "limit.",
    )
    batch_size: Count = setting(256, "The most texts sent to the embedder in one call.")


class RecallConfig(Section):
    """How memories are searched."""

    preset: Preset = setting("default", "The search preset of a call that names none.")
    cross_encoder: str = setting(
        "cross-encoder/ms-marco-MiniLM-L6-v2",
        "The model of the cross-encoder preset, as a name or a folder.",
    )
    cross_encoder_weight: Weight = setting(
        0.3, "How much the cross-encoder's logit adds to a hit's score."
    )
    cross_encoder_depth: Count = setting(30, "How many of the best hits the cross-encoder reads.")


class RankingConfig(Section):
    """How vividness, mood and recency reorder the most relevant hits."""

    five_signal: bool = setting(
        False,
        "Give vividness, mood and recency a full share of the score. If off, they only break "
        "near-ties.",
    )
    near_tie: Weight = setting(
        0.5,
        "How strongly those signals break near-ties when `five_signal` is off. At 0 they do not "
        "affect the order.",
    )
    relevance: Positive = setting(0.6, "The weight of keywords and meaning together.")
    vividness: Weight = setting(0.2, "The weight of a memory's vividness.")
    mood: Weight = setting(0.1, "The weight of a memory's agreement with the current mood.")
    recency: Weight = setting(0.1, "The weight of how recent a memory is.")
    recency_half_life: Positive = setting(
        5.0, "The age in days at which the recency signal has halved."
    )
    cherished: Factor = setting(1.1, "Multiplies the weighted signals of a cherished memory.")
    disputed: Share = setting(
        0.4, "Multiplies the weighted signals of a memory once for each dispute."
    )


class BlockConfig(Section):
    """The block of memories that goes into a prompt."""

    budget: Count = setting(
        800, "The most tokens in a block, including its frame, if the call gives no `budget`."
    )
    conversation_budget: Count = setting(
        8_000, "The most tokens of all the blocks in one request to a model."
    )
    limit: Count = setting(30, "The most memories in a block, if the call gives no `limit`.")
    min_relevance: Share = setting(
        0.5, "How relevant a memory must be to enter a block, from 0 to 1. Lower it to show more."
    )
    score_margin: Positive = setting(
        4.5,
        "How far below the best hit a memory may score and still enter a block. Raise it to "
        "show more.",
    )
    mode: Mode = setting("chat", "The block mode of a call that names none.")
    inner_life: bool = setting(
        False, "Show the mood, the chemistry and the latest emotional events in the block."
    )


class CacheConfig(Section):
    """How much a process holds in RAM. The least recently used user is dropped first."""

    users: Count = setting(2_000, "The most users whose indexes are held in RAM.")
    memories: Count = setting(
        250_000,
        "The most memories held in RAM, over all users. One user always stays, however large.",
    )
    chroma_from: Count = setting(
        1_000,
        "The number of vectors from which a user gets a ChromaDB collection. Fewer are faster "
        "to scan.",
    )
