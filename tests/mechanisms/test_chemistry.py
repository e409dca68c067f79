from dataclasses import astuple
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.mechanisms.support import DEFAULTS, OFF, about
from tests.support import user
from vividmemory import EMOTIONS, Config, InvalidInputError
from vividmemory.mechanisms import chemistry
from vividmemory.records import Chemistry, Modifiers

RULES = DEFAULTS.chemistry
EVENTS = get_args(chemistry.Event)
BASELINES = (0.5, 0.3, 0.6, 0.4, 0.5)


@pytest.mark.parametrize(
    ("emotion", "event", "levels"),
    [
        ("amazed", "positive surprise", (0.8, 0.3, 0.6, 0.4, 0.7)),
        ("shocked", "negative surprise", (0.35, 0.6, 0.6, 0.4, 0.8)),
        ("angry", "conflict", (0.5, 0.55, 0.5, 0.25, 0.7)),
        ("grateful", "warmth", (0.5, 0.2, 0.7, 0.7, 0.5)),
        ("curious", "novelty", (0.7, 0.3, 0.6, 0.4, 0.6)),
        ("relieved", "resolution", (0.5, 0.1, 0.75, 0.4, 0.35)),
        ("proud", "achievement", (0.8, 0.3, 0.75, 0.4, 0.5)),
        ("sad", "loss", (0.3, 0.5, 0.35, 0.4, 0.5)),
        ("amused", "humour", (0.65, 0.2, 0.6, 0.5, 0.5)),
        ("anxious", "stress", (0.5, 0.6, 0.55, 0.4, 0.7)),
    ],
)
def test_the_ten_events(configured, emotion, event, levels):
    assert chemistry.event_for(EMOTIONS[emotion])[0] == event
    memory = configured()
    assert memory.mood.event(event, 1).chemistry == levels
    memory.observe([user("The bees", emotion=emotion)])
    assert memory.mood.audit()[0].detail.startswith(event)


def test_each_level_relaxes_at_its_own_pace():
    for index, minutes in enumerate((20, 46, 69, 35, 17)):
        assert chemistry.relaxed(Chemistry(*[-0.2] * 5), minutes, RULES)[index] == -0.1
    assert not any(chemistry.relaxed(Chemistry(*[0.4] * 5), 10_000, RULES))


@given(st.lists(st.tuples(st.sampled_from(EVENTS), st.floats(0, 1)), min_size=10))
def test_the_firewall_bounds_levels_and_swings(events):
    surplus = Chemistry()
    for event, intensity in events:
        before, surplus = surplus, chemistry.after_event(surplus, event, intensity, RULES)
        assert all(0.05 <= level <= 0.95 for level in chemistry.levels(surplus, RULES))
        assert all(abs(a - b) < 0.3001 for a, b in zip(before, surplus, strict=True))


@pytest.mark.parametrize(
    ("settings", "events", "minutes", "dopamine"),
    [
        ({}, ["novelty"], 0, 0.7),
        ({}, ["novelty"], 20, 0.6),
        (OFF, ["novelty"], 0, 0.5),
        ({"baselines": [0.2] * 5}, ["novelty"], 0, 0.4),
        ({"half_life_minutes": [10] * 5}, ["novelty"], 20, 0.55),
        ({"max_swing": 0.1}, ["novelty"], 0, 0.6),
        ({}, ["novelty"] * 3, 0, 0.95),
        ({"max_level": 0.8}, ["novelty"] * 3, 0, 0.8),
        ({}, ["loss"] * 3, 0, 0.05),
        ({"min_level": 0.2}, ["loss"] * 3, 0, 0.2),
    ],
)
def test_the_settings_of_a_level(configured, clock, settings, events, minutes, dopamine):
    memory = configured(chemistry=settings)
    for event in events:
        memory.mood.event(event, 1)
    clock.advance(minutes=minutes)
    assert memory.mood.get().chemistry.dopamine == dopamine


def test_a_baseline_outside_the_firewall_is_refused():
    with pytest.raises(InvalidInputError, match="between min_level and max_level"):
        Config(chemistry={"max_level": 0.4})


def test_the_modifiers():
    surplus = Chemistry(
        dopamine=0.2, cortisol=0.3, serotonin=-0.1, oxytocin=0.25, norepinephrine=0.4
    )
    assert astuple(chemistry.modifiers(surplus, RULES)) == about(
        (1.3, 0.6, 0.9, 1.3, 1.25, 0.05, 1.02, True, 1)
    )
    assert chemistry.modifiers(surplus, Config(chemistry=OFF).chemistry) == Modifiers()


def test_some_stress_helps_and_much_harms():
    curve = [
        chemistry.modifiers(Chemistry(cortisol=c), RULES).yerkes_dodson for c in (0, 0.15, 0.6)
    ]
    assert curve == about([1, 1.045, 0.64])


def stability_of_a_note(memory, clock):
    return memory.reports.strength(memory.remember("I keep bees").id).stability


def stability_of_a_note_about_someone(memory, clock):
    return memory.reports.strength(memory.remember("I met my friend Marta").id).stability


def stability_after_sleep(memory, clock):
    note, _ = map(memory.remember, ["I keep bees", "I play the oboe"])
    before = memory.reports.strength(note.id).stability
    memory.sleep()
    assert memory.mood.get().chemistry == BASELINES
    return memory.reports.strength(note.id).stability / before


def hits_reinforced(memory, clock):
    words = ["amber", "birch", "cedar", "dune", "elm", "fern", "gorse", "heath"]
    texts = (" ".join(words[:length]) for length in range(1, 9))
    notes = [memory.remember(text, at="2026-06-01") for text in texts]
    memory.resonate(" ".join(words))
    return sum(memory.reports.strength(note.id).recalls for note in notes)


def sadness_felt(memory, clock):
    return -memory.mood.feel("sad").feeling.pleasure


def sadness_left_after_an_hour(memory, clock):
    felt = sadness_felt(memory, clock)
    clock.advance(hours=1)
    return -memory.mood.get().feeling.pleasure / felt


def makes_a_flashbulb(memory, clock):
    return memory.remember("A car backfired", importance=3, emotion="afraid").flashbulb


NEUTRAL = {
    "encoding_boost": 0,
    "attention_width": 0,
    "mood_decay": 0,
    "mood_influence": 0,
    "social_boost": 0,
    "warmth_nudge": 0,
    "consolidation_bonus": 0,
    "yerkes_dodson": 0,
    "forced_flashbulb_above": 1,
}


@pytest.mark.parametrize(
    ("modifier", "event", "outcome", "direction"),
    [
        ("encoding_boost", "novelty", stability_of_a_note, +1),
        ("attention_width", "stress", hits_reinforced, -1),
        ("mood_decay", "resolution", sadness_left_after_an_hour, -1),
        ("mood_influence", "stress", sadness_felt, +1),
        ("social_boost", "warmth", stability_of_a_note_about_someone, +1),
        ("warmth_nudge", "warmth", sadness_felt, -1),
        ("consolidation_bonus", "achievement", stability_after_sleep, +1),
        ("yerkes_dodson", "stress", stability_of_a_note, -1),
        ("forced_flashbulb_above", "stress", makes_a_flashbulb, +1),
    ],
)
def test_each_modifier_has_an_effect_of_its_own(
    configured, clock, modifier, event, outcome, direction
):
    def under(settings):
        memory = configured(chemistry=settings)
        memory.mood.event(event, 1)
        memory.mood.event(event, 1)
        return outcome(memory, clock)

    alone = {name: value for name, value in NEUTRAL.items() if name != modifier}
    assert direction * (under(alone) - under(NEUTRAL)) > 0.001
    assert under(NEUTRAL) == about(under(OFF))


def test_a_forced_flashbulb_stays_one_when_it_comes_to_matter_more(configured):
    memory = configured()
    memory.mood.event("stress", 1)
    memory.mood.event("stress", 1)
    note = memory.remember("A car backfired", importance=3, emotion="afraid")
    assert memory.update(note.id, importance=4).flashbulb
    assert not memory.update(note.id, importance=1).flashbulb
