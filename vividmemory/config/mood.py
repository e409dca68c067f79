"""Settings for mood and neurochemistry."""

from typing import Self

from pydantic import model_validator

from vividmemory.config.section import Count, Positive, Section, Share, Weight, setting


class MoodConfig(Section):
    """The mood that is kept for each user."""

    enabled: bool = setting(
        True, "Let emotional memories move the mood. If off, it is always neutral."
    )
    blend: Share = setting(0.3, "The share of the way that one memory's feeling moves the mood.")
    half_life_hours: Positive = setting(
        6.0, "The half-life of the mood's return to neutral, in hours."
    )
    audit_entries: Count = setting(200, "How many changes of mood a user's audit log keeps.")


class ChemistryConfig(Section):
    """Five simulated chemical levels that modulate mood and memory.

    An effect that is set to 0 is off.
    """

    enabled: bool = setting(
        True, "Let emotional events move the levels. If off, they stay at their baselines."
    )
    baselines: tuple[Share, Share, Share, Share, Share] = setting(
        (0.5, 0.3, 0.6, 0.4, 0.5),
        "The resting levels of dopamine, cortisol, serotonin, oxytocin and norepinephrine.",
    )
    half_life_minutes: tuple[Positive, Positive, Positive, Positive, Positive] = setting(
        (20, 46, 69, 35, 17),
        "The half-life of each level's return to its baseline, in the same order.",
    )
    min_level: Share = setting(0.05, "No event takes a level below this.")
    max_level: Share = setting(0.95, "No event takes a level above this.")
    max_swing: Share = setting(0.3, "The most that one event moves a level.")
    encoding_boost: Weight = setting(
        1.0, "How much dopamine and norepinephrine raise a new memory's stability."
    )
    attention_width: Weight = setting(
        1.0, "How much norepinephrine reduces the number of hits that `resonate` reinforces."
    )
    mood_decay: Weight = setting(1.0, "How much serotonin shortens a mood.")
    mood_influence: Weight = setting(
        1.0, "How much cortisol increases a feeling's effect on the mood."
    )
    social_boost: Weight = setting(
        1.0, "How much oxytocin raises the stability of a new memory that names an entity."
    )
    warmth_nudge: Weight = setting(0.2, "How much oxytocin makes the mood more pleasant.")
    consolidation_bonus: Weight = setting(
        0.1, "How much dopamine adds to the strengthening of memories in sleep."
    )
    yerkes_dodson: Weight = setting(
        1.0, "How much cortisol changes a new memory's stability: a little helps, and a lot harms."
    )
    forced_flashbulb_above: Share = setting(
        0.8,
        "Under stress, norepinephrine above this level makes any emotional memory a flashbulb. "
        "At 1 it never does.",
    )

    @model_validator(mode="after")
    def _rests_within_the_firewall(self) -> Self:
        if not all(self.min_level <= level <= self.max_level for level in self.baselines):
            raise ValueError("each of the baselines must lie between min_level and max_level")
        return self
