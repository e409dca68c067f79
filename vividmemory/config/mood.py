"""Settings for mood and neurochemistry."""

from typing import Self

from pydantic import model_validator

from vividmemory.config.section import Count, Mechanism, Positive, Share, Weight


class MoodConfig(Mechanism):
    blend: Share = 0.3
    half_life_hours: Positive = 6.0
    audit_entries: Count = 200


class ChemistryConfig(Mechanism):
    # Dopamine, cortisol, serotonin, oxytocin and norepinephrine.
    baselines: tuple[Share, Share, Share, Share, Share] = (0.50, 0.30, 0.60, 0.40, 0.50)
    half_life_minutes: tuple[Positive, Positive, Positive, Positive, Positive] = (
        20,
        46,
        69,
        35,
        17,
    )
    min_level: Share = 0.05
    max_level: Share = 0.95
    max_swing: Share = 0.3

    # How strongly each modifier follows its chemical. At 0 it is neutral.
    encoding_boost: Weight = 1.0
    attention_width: Weight = 1.0
    mood_decay: Weight = 1.0
    mood_influence: Weight = 1.0
    social_boost: Weight = 1.0
    warmth_nudge: Weight = 0.2
    consolidation_bonus: Weight = 0.1
    yerkes_dodson: Weight = 1.0
    forced_flashbulb_above: Share = 0.8

    @model_validator(mode="after")
    def _rests_within_the_firewall(self) -> Self:
        if not all(self.min_level <= level <= self.max_level for level in self.baselines):
            raise ValueError("each of the baselines must lie between min_level and max_level")
        return self
