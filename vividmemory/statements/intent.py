"""What a query wants of memory, as the classifier reads it."""

from dataclasses import dataclass, field

from vividmemory.embedding.encoder import Vectors
from vividmemory.statements.classifier import FACT_SLOTS, Model, classify

_LEAST_CHANCE = 0.1


@dataclass(frozen=True, slots=True)
class Intent:
    """Each number is a chance."""

    advice: float = 0.0
    """It wants something done, and does not ask what was said or what happened."""
    tells: float = 0.0
    """It tells something, and does not ask."""
    areas: dict[int, float] = field(default_factory=dict)
    """The areas of life that it touches, by their place in `Area`."""
    slots: dict[str, float] = field(default_factory=dict)
    """What it asks for, such as the employer."""
    past: float = 0.0
    overview: float = 0.0
    """It wants a history summed up, or put in order."""
    personal: float = 0.0
    """Knowing the user could change a good answer."""
    of_oneself: float = 0.0
    """It is about whoever asks, and not about someone whom they know."""


def intent_of(text: str, vector: Vectors | None, model: Model, names_a_speaker: bool) -> Intent:
    labels = classify(text, vector, model)
    slots = zip(FACT_SLOTS[1:], labels.fact_slots[1:].tolist(), strict=True)
    recall = max(labels.flag("recall"), labels.flag("overview")) * min(
        1, 2 * labels.flag("personal")
    )
    is_one_word = text.isascii() and len(text.split()) == 1
    return Intent(
        advice=0.0 if names_a_speaker or is_one_word else 1 - recall,
        tells=1 - labels.chance("request", "handover"),
        areas={area: p for area, p in enumerate(labels.areas.tolist()) if p >= _LEAST_CHANCE},
        slots={slot: chance for slot, chance in slots if chance >= _LEAST_CHANCE},
        past=labels.flag("past"),
        overview=labels.flag("overview"),
        personal=labels.flag("personal"),
        of_oneself=0.0 if names_a_speaker else recall * (1 - labels.flag("other")),
    )
