"""Each mechanism's switch and parameters. Times are in days unless a name says otherwise."""

from typing import Annotated

from pydantic import Field

from vividmemory.config.section import (
    Count,
    Factor,
    Importance,
    Positive,
    Section,
    Share,
    Weight,
    setting,
)


class VividnessConfig(Section):
    """How memories fade and strengthen.

    Stability is the number of days in which vividness falls to 37%.
    """

    initial_stability: Positive = setting(3.0, "The stability of a new memory, in days.")
    max_stability: Positive = setting(180.0, "The highest stability, in days.")
    arousal_gain: Weight = setting(
        1.0, "How much a strong emotion raises a new memory's stability. At 1 it can double it."
    )
    spacing_gain: Factor = setting(
        1.8, "The first reinforcement multiplies a memory's stability by this."
    )
    gain_decay: Share = setting(
        0.85, "The share of that gain which each later reinforcement keeps."
    )
    massed_within: Weight = setting(
        0.5, "Reinforcing a memory again within this many days has no effect."
    )
    hot_above: Share = setting(0.3, "A memory at least this vivid is in the hot tier.")
    cold_below: Share = setting(0.01, "Sleep moves a memory less vivid than this to the cold tier.")
    anchor_stability: Positive = setting(
        90.0, "The lowest stability of an anchored memory, in days."
    )
    anchor_vividness: Share = setting(0.30, "The lowest vividness of an anchored memory.")


class EstimatesConfig(Section):
    """What is estimated for a new memory when the caller does not give it."""

    emotion: bool = setting(
        True, "Estimate the emotion. If off it is neutral, unless you pass a `tagger`."
    )
    importance: bool = setting(True, "Estimate the importance. If off it starts at 5.")
    entities: bool = setting(True, "Find the names of people, places and things in the text.")


class FlashbulbConfig(Section):
    """Flashbulb memories."""

    enabled: bool = setting(True, "Keep important, emotional memories vivid.")
    min_importance: Importance = setting(8, "The lowest importance that makes a flashbulb memory.")
    min_arousal: Share = setting(0.6, "The lowest emotional arousal that makes a flashbulb memory.")
    stability: Positive = setting(120.0, "The lowest stability of a flashbulb memory, in days.")
    vividness: Share = setting(0.85, "The lowest vividness of a flashbulb memory.")


class ReconsolidationConfig(Section):
    """Reconsolidation."""

    enabled: bool = setting(
        False, "Move a memory's feeling toward the current mood each time that it is reinforced."
    )
    rate: Share = setting(0.05, "The share of the way that the feeling moves.")


class StateDependenceConfig(Section):
    """State-dependent recall."""

    enabled: bool = setting(
        True, "Favour memories that were stored in a mood like the current one."
    )
    boost: Share = setting(0.3, "The most vividness that a matching mood adds.")


class PrimingConfig(Section):
    """Spreading activation."""

    enabled: bool = setting(
        True, "Favour memories that share words with those that were just reinforced."
    )
    per_word: Weight = setting(0.02, "The ranking bonus for each shared word.")
    max_bonus: Weight = setting(0.06, "The highest bonus for all shared words together.")
    decay: Share = setting(
        0.8, "The share of its effect that a word keeps at each later reinforcement."
    )


class SuppressionConfig(Section):
    """Retrieval-induced forgetting."""

    enabled: bool = setting(
        True, "When a memory is reinforced, weaken similar ones that were not recalled."
    )
    min_overlap: Share = setting(
        0.7, "The share of words that two memories must have in common to count as similar."
    )
    loss: Weight = setting(0.15, "The days of stability that a similar memory loses.")


class ZeigarnikConfig(Section):
    """The Zeigarnik effect."""

    enabled: bool = setting(True, "Keep memories of unfinished business more vivid.")
    factor: Factor = setting(1.5, "Multiplies the vividness of an unfinished memory.")


class InvoluntaryConfig(Section):
    """Involuntary recall."""

    enabled: bool = setting(
        False, "Now and then, bring up a memory that has nothing to do with the query."
    )
    chance: Share = setting(0.05, "The chance of that in each block and each call of `resonate`.")


class GistConfig(Section):
    """Gist."""

    enabled: bool = setting(
        False, "Shorten old memories in a block to their first words and their emotion."
    )
    after: Weight = setting(90.0, "The age in days from which a memory is shortened.")
    words: Count = setting(15, "How many words are kept. Two Chinese characters count as one word.")


class ProspectiveConfig(Section):
    """Dates and reminders."""

    enabled: bool = setting(
        True,
        "Set reminders from future dates, show them in blocks, and favour memories about nearby "
        "dates.",
    )
    min_importance: Importance = setting(
        4, "The lowest importance at which a future date sets a reminder."
    )
    shown_for: Positive = setting(
        2.0, "For how many days a due reminder that has not fired stays in blocks."
    )
    shared_date_bonus: Weight = setting(
        0.08, "The ranking bonus for a memory that shares a date with the query."
    )
    near_date_bonus: Weight = setting(0.12, "The ranking bonus for a memory about today.")
    near_within: Positive = setting(
        7.0, "The distance from today, in days, at which that bonus reaches 0."
    )


class ImageryConfig(Section):
    """Pictures."""

    enabled: bool = setting(
        True, "Let pictures fade with their memories, and favour memories that have one."
    )
    vivid_above: Share = setting(
        0.7, "At this vividness or more, a picture is returned as it was stored."
    )
    faded_above: Share = setting(
        0.3,
        "At this vividness or more, a faded copy is returned. Below it, only the description is.",
    )
    faded_quality: Annotated[int, Field(ge=1, le=100)] = setting(
        30, "The WebP quality of the faded copy, from 1 to 100."
    )
    bonus: Weight = setting(0.05, "The ranking bonus for a memory that has a picture.")


class HuginnConfig(Section):
    """Huginn, the part of sleep that finds patterns."""

    enabled: bool = setting(
        True, "Find changed feelings, recurring themes and dropped plans in recent memories."
    )
    min_shift: Weight = setting(0.5, "How much a feeling must change to be reported.")
    theme_memories: Count = setting(3, "How many memories, on different days, make a theme.")
    follow_up_within: Weight = setting(
        3.0, "A plan is reported after this many days without another mention."
    )


class MuninnConfig(Section):
    """Muninn, the part of sleep that tidies."""

    enabled: bool = setting(True, "Merge repeated memories, and move faded ones to the cold tier.")
    min_overlap: Share = setting(
        0.40,
        "The share of words that two memories must have in common to be considered for merging.",
    )
    same_day_gain: Factor = setting(
        1.05, "Multiplies the stability of new memories that come from the same day."
    )


class GraphConfig(Section):
    """Yggdrasil, the graph of memories."""

    enabled: bool = setting(
        True,
        "Connect related memories, and use that in recall. If off, the graph holds only "
        "explicit links.",
    )
    max_edges: Count = setting(8, "The most edges of one memory, not counting explicit links.")
    entity_weight: Share = setting(
        0.8, "The weight of an edge between memories that name the same entity. 0 makes none."
    )
    min_overlap: Share = setting(
        0.20, "The lowest share of words in common that connects two memories."
    )
    max_overlap: Share = setting(
        0.55, "The highest such share. Above it, two memories count as saying the same thing."
    )
    within_days: Positive = setting(
        3.0, "Memories that are fewer days apart than this are connected by time."
    )
    emotion_weight: Share = setting(
        0.5, "The weight of an edge between memories with the same emotion. 0 makes none."
    )
    root_importance: Importance = setting(
        9, "The importance from which a memory is a root of the graph."
    )
    neighbour_bonus: Weight = setting(
        0.03, "The ranking bonus for each neighbour among the best hits, up to three."
    )
    spread: Share = setting(
        0.5, "How close a linked memory is lifted to the hit that it is linked to, from 0 to 1."
    )


class VolvaConfig(Section):
    """Völva, the part of sleep that dreams."""

    enabled: bool = setting(True, "Find connections between recent memories and much older ones.")
    samples: Count = setting(200, "How many older memories are sampled in one sleep.")
    bridge_days: Positive = setting(
        30.0, "After how many days of silence a subject's return is reported."
    )
    crowded_day: Count = setting(3, "How many important events make a day worth reporting.")


class SeparationConfig(Section):
    """Pattern separation."""

    enabled: bool = setting(
        True, "Give two nearly identical memories different importance, with the newer one higher."
    )
    min_overlap: Share = setting(0.8, "The share of words that they must have in common.")


class ArcConfig(Section):
    """Narrative arc."""

    enabled: bool = setting(
        True, "Label memories with their place in a story, such as setup or climax."
    )


class RelivingConfig(Section):
    """Reliving."""

    enabled: bool = setting(
        True, "Let `relive` move the mood toward the one in which the memory was stored."
    )
    blend: Share = setting(0.6, "The share of the way that the mood moves.")


class NoveltyConfig(Section):
    """Novelty."""

    enabled: bool = setting(
        True,
        "Raise the estimated importance of a memory on a new subject, and lower that of a "
        "familiar one.",
    )
    window: Count = setting(20, "How many of the latest memories a new one is compared with.")
    novel_above: Share = setting(
        0.85, "A memory is novel if more than this share of its words is new."
    )
    novel_factor: Positive = setting(1.3, "Multiplies the estimated importance of a novel memory.")
    similar_above: Share = setting(
        0.40,
        "A memory is familiar if it has more than this share of words in common with a recent one.",
    )
    similar_factor: Positive = setting(
        0.85, "Multiplies the estimated importance of a familiar memory."
    )


class DriftConfig(Section):
    """Drift analysis."""

    enabled: bool = setting(
        True, "Let `reports.drift` list the memories whose feeling has changed through recall."
    )
    min_distance: Weight = setting(0.1, "How far a feeling must have moved to be listed.")
    bias_above: Share = setting(
        0.75,
        "An entity is listed if more than this share of its memories is pleasant, or unpleasant.",
    )


class SleepConfig(Section):
    """Sleep, the maintenance that runs in the background."""

    automatic: bool = setting(
        True, "Let adapters and `sessions.end` start sleep in the background."
    )
    check_every: Count = setting(
        10, "An adapter checks whether sleep is due once in this many turns of a user."
    )
    after_memories: Count = setting(50, "Sleep is due when a user has this many new memories.")
    new_insights: Count = setting(5, "The most insights that one sleep adds to a scope.")
    kept_insights: Count = setting(
        100, "The most insights that a scope keeps. The oldest are removed first."
    )
