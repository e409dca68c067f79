"""Five neuromodulators: what moves them, and what they change. Levels run from 0 to 1."""

import math
from functools import lru_cache
from typing import Literal, TypeAlias

from vividmemory.config.mood import ChemistryConfig
from vividmemory.records import Chemistry, Modifiers, Pad

Event: TypeAlias = Literal[
    "positive surprise",
    "negative surprise",
    "conflict",
    "warmth",
    "novelty",
    "resolution",
    "achievement",
    "loss",
    "humour",
    "stress",
]

# The feeling that is typical of each event, and what it does at full intensity. Model-labelled.
_EVENTS: dict[Event, tuple[Pad, Chemistry]] = {
    "positive surprise": (Pad(0.5, 0.8, 0.1), Chemistry(dopamine=0.3, norepinephrine=0.2)),
    "negative surprise": (
        Pad(-0.4, 0.9, -0.4),
        Chemistry(dopamine=-0.15, cortisol=0.3, norepinephrine=0.35),
    ),
    "conflict": (
        Pad(-0.55, 0.55, 0.3),
        Chemistry(cortisol=0.25, serotonin=-0.1, oxytocin=-0.15, norepinephrine=0.2),
    ),
    "warmth": (Pad(0.7, 0.35, 0.05), Chemistry(cortisol=-0.1, serotonin=0.1, oxytocin=0.3)),
    "novelty": (Pad(0.2, 0.45, 0.0), Chemistry(dopamine=0.2, norepinephrine=0.1)),
    "resolution": (
        Pad(0.5, 0.1, 0.25),
        Chemistry(cortisol=-0.2, serotonin=0.15, norepinephrine=-0.15),
    ),
    "achievement": (Pad(0.8, 0.55, 0.5), Chemistry(dopamine=0.35, serotonin=0.15)),
    "loss": (Pad(-0.7, 0.3, -0.45), Chemistry(dopamine=-0.2, cortisol=0.2, serotonin=-0.25)),
    "humour": (Pad(0.7, 0.5, 0.3), Chemistry(dopamine=0.15, cortisol=-0.1, oxytocin=0.1)),
    "stress": (
        Pad(-0.55, 0.65, -0.5),
        Chemistry(cortisol=0.3, serotonin=-0.05, norepinephrine=0.2),
    ),
}
_BEST_STRESS = 0.15  # cortisol above its baseline
_NOTICEABLE = 0.15
_LEAST_FACTOR = 0.25


@lru_cache(maxsize=256)
def event_for(feeling: Pad) -> tuple[Event, float]:
    """The event that a feeling is most like, and its intensity."""
    event = min(_EVENTS, key=lambda name: math.dist(_EVENTS[name][0], feeling))
    return event, round(min(1, math.hypot(*feeling) / 1.2), 2)


def levels(surplus: Chemistry, rules: ChemistryConfig) -> Chemistry:
    return Chemistry(*(round(a + b, 4) for a, b in zip(rules.baselines, surplus, strict=True)))


def standing_out(surplus: Chemistry) -> list[str]:
    pairs = surplus._asdict().items()
    return [f"{name} {'high' if by > 0 else 'low'}" for name, by in pairs if abs(by) >= _NOTICEABLE]


def relaxed(surplus: Chemistry, minutes: float, rules: ChemistryConfig) -> Chemistry:
    """Exponentially toward the baseline, which it never overshoots."""
    pairs = zip(surplus, rules.half_life_minutes, strict=True)
    return Chemistry(*(round(extra * 0.5 ** (minutes / half), 4) for extra, half in pairs))


def mood_hours(surplus: Chemistry, hours: float, rules: ChemistryConfig) -> float:
    """How long `hours` count for a mood: serotonin changes its pace only while it lasts."""
    half_life = Chemistry(*rules.half_life_minutes).serotonin / 60
    lasting = half_life / math.log(2) * (1 - math.pow(0.5, hours / half_life))
    return hours + (modifiers(surplus, rules).mood_decay - 1) * lasting


def after_event(
    surplus: Chemistry, event: Event, intensity: float, rules: ChemistryConfig
) -> Chemistry:
    """The firewall bounds each swing, and each level."""
    moved = []
    for base, extra, push in zip(rules.baselines, surplus, _EVENTS[event][1], strict=True):
        swing = max(-rules.max_swing, min(rules.max_swing, push * intensity))
        level = max(rules.min_level, min(rules.max_level, base + extra + swing))
        moved.append(round(level - base, 4))
    return Chemistry(*moved)


def modifiers(surplus: Chemistry, rules: ChemistryConfig) -> Modifiers:
    if not rules.enabled or not any(surplus):
        return Modifiers()
    dopamine, cortisol, serotonin, oxytocin, norepinephrine = surplus
    inverted_u = (_BEST_STRESS**2 - (cortisol - _BEST_STRESS) ** 2) * 2
    return Modifiers(
        encoding_boost=_factor(rules.encoding_boost * (dopamine + norepinephrine) / 2),
        attention_width=_factor(-rules.attention_width * norepinephrine),
        mood_decay=_factor(rules.mood_decay * serotonin),
        mood_influence=_factor(rules.mood_influence * cortisol),
        social_boost=_factor(rules.social_boost * oxytocin),
        warmth_nudge=rules.warmth_nudge * oxytocin,
        consolidation_bonus=_factor(rules.consolidation_bonus * max(0, dopamine)),
        forced_flashbulb=levels(surplus, rules).norepinephrine > rules.forced_flashbulb_above
        and cortisol > _BEST_STRESS,
        yerkes_dodson=_factor(rules.yerkes_dodson * inverted_u),
    )


def _factor(change: float) -> float:
    return max(_LEAST_FACTOR, 1 + change)
