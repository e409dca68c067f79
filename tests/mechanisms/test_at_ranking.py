"""The five signals, the bonuses on top of them, and the two profiles."""

from datetime import date, timedelta

import pytest

from tests.mechanisms.support import DEFAULTS, NOW, OFF, a_memory, about, signals
from tests.support import contents
from vividmemory import EMOTIONS, Config
from vividmemory.mechanisms import at_ranking
from vividmemory.records import Pad, Period

NEAR_TIE = 0.5  # what `assistant` scales each share by


def day(number):
    return Period(date(2026, 6, number), date(2026, 6, number))


def test_recency_halves_in_five_days_from_when_it_was_last_said():
    old = NOW - timedelta(days=10)
    assert at_ranking.recency(a_memory(at=old), NOW, DEFAULTS.ranking) == 0.25
    assert at_ranking.recency(a_memory(at=old, restated_at=NOW), NOW, DEFAULTS.ranking) == 1


@pytest.mark.parametrize(
    ("settings", "vividness", "mood", "recency"),
    [
        ({}, 0.08, 0.05, 0.025),  # 0.5 x (0.2 x 0.8, 0.1 x 1, 0.1 x 0.5)
        ({"near_tie": 1}, 0.16, 0.1, 0.05),
        ({"vividness": 0.4}, 0.16, 0.05, 0.025),
        ({"mood": 0.2}, 0.08, 0.1, 0.025),
        ({"recency": 0.2}, 0.08, 0.05, 0.05),
        ({"recency_half_life": 2.5}, 0.08, 0.05, 0.0125),
        ({"five_signal": True}, 1.0667, 0.6667, 0.3333),  # x 4 / 0.6 in place of 0.5
        ({"five_signal": True, "relevance": 0.8}, 0.8, 0.5, 0.25),
    ],
)
def test_the_weights(configured, clock, settings, vividness, mood, recency):
    memory = configured(ranking=settings, state_dependence=OFF)
    note = memory.remember("I keep bees", importance=8, emotion="calm")
    clock.advance(days=5)
    memory.reinforce([note.id])
    memory.mood.override("calm", 1)
    (hit,) = memory.recall("bees")
    parts = [hit.signals[name] for name in ("vividness", "mood", "recency")]
    assert parts == about([vividness, mood, recency])
    assert sum(hit.signals.values()) == about(hit.score)


@pytest.mark.parametrize(
    ("verb", "settings", "signal", "shift"),
    [
        ("cherish", {}, "cherished", 0.04),  # 0.5 x 0.1 x (0.6 + 0.2 x 0.5 + 0.1)
        ("cherish", {"cherished": 1.5}, "cherished", 0.2),
        ("dispute", {}, "disputed", -3.2),  # 4 / 0.6 x 0.8 x (0.4 - 1)
        ("dispute", {"disputed": 0.7}, "disputed", -1.6),
    ],
)
def test_curation_scales_the_whole(configured, verb, settings, signal, shift):
    memory = configured(ranking=settings)
    note = getattr(memory.curate, verb)(memory.remember("I keep bees", importance=5).id)
    assert signals(memory, "bees", note)[signal] == about(shift)


@pytest.mark.parametrize("profile", ["assistant", "companion"])
def test_mood_decides_among_equals(configured, profile):
    memory = configured(profile)
    memory.remember("Warm sunshine lit the lake", importance=5, emotion="happy")
    memory.remember("Cold drizzle hid the lake", importance=5, emotion="sad")
    for emotion in ("happy", "sad"):
        memory.mood.override(emotion, 1)
        hits = {hit.memory.emotion: hit.signals["mood"] for hit in memory.recall("lake")}
        assert max(hits, key=hits.get) == emotion
        if profile == "companion":
            assert memory.recall("lake")[0].memory.emotion == emotion


@pytest.mark.parametrize("profile", ["assistant", "companion"])
def test_relevance_outweighs_a_flashbulb_in_its_own_mood(open_memory, profile):
    memory = open_memory(profile=profile)
    memory.remember("The spare key is under the blue flowerpot", importance=1, at="2021-01-01")
    memory.remember("A burglar broke into our house", importance=10, emotion="terrified")
    assert "flowerpot" in contents(memory.recall("Where is the spare key to the house?"))[0]


def test_a_profile_is_only_defaults(configured):
    switches = {
        "ranking": {"five_signal": True},
        "block": {"inner_life": True},
        **{name: {"enabled": True} for name in ("reconsolidation", "involuntary", "gist")},
    }
    undone = {name: dict.fromkeys(section, False) for name, section in switches.items()}
    assert configured("companion").config.model_dump() == Config(**switches).model_dump()
    assert configured("companion", **undone).config.model_dump() == DEFAULTS.model_dump()
    assert configured("companion", gist={"words": 5}).config.gist.enabled


@pytest.mark.parametrize(
    ("vividness", "mood", "expected"),
    [
        (0.5, Pad(1, 0, 0), 0.8),
        (0.5, Pad(0.6, 0.8, 0), 0.68),
        (0.5, Pad(-1, 0, 0), 0.5),
        (0.9, Pad(1, 0, 0), 1),
    ],
)
def test_state_dependence(vividness, mood, expected):
    memory, rules = a_memory(mood=Pad(1, 0, 0)), DEFAULTS.state_dependence
    assert at_ranking.in_this_state(vividness, memory, mood, rules) == about(expected)


@pytest.mark.parametrize(("settings", "vividness"), [({}, 0.8), (OFF, 0.5), ({"boost": 0.1}, 0.6)])
def test_a_memory_is_more_vivid_in_the_mood_it_was_made_in(configured, settings, vividness):
    memory = configured(state_dependence=settings)
    memory.mood.override("sad", 1)
    note = memory.remember("I keep bees", importance=5)
    assert note.mood == EMOTIONS["sad"]
    assert signals(memory, "bees", note)["vividness"] == about(NEAR_TIE * 0.2 * vividness)
    memory.mood.override("happy", 1)
    assert signals(memory, "bees", note)["vividness"] == about(NEAR_TIE * 0.2 * 0.5)


@pytest.mark.parametrize(
    ("spoken_of", "asked", "bonus"),
    [
        (day(17), [], 0.12),
        (day(19), [], 0.0857),  # 0.12 x 5/7
        (day(15), [day(15)], 0.1657),
        (day(30), [day(30)], 0.08),
        (day(30), [day(29)], 0),
        (Period(date(2026, 1, 1), date(2026, 12, 31)), [], 0),
    ],
)
def test_the_date_bonuses(spoken_of, asked, bonus):
    memory, rules = a_memory(dates=(spoken_of,)), DEFAULTS.prospective
    assert at_ranking.date_bonus(memory, asked, NOW.date(), rules) == about(bonus)


@pytest.mark.parametrize(
    ("settings", "bonus"),
    [
        ({}, 0.1657),
        (OFF, 0),
        ({"shared_date_bonus": 0}, 0.0857),
        ({"near_date_bonus": 0}, 0.08),
        ({"near_within": 4}, 0.14),
    ],
)
@pytest.mark.parametrize(
    ("text", "query"),
    [("The vet comes on June 19", "vet on 2026-06-19"), ("兽医后天来", "兽医6月19日会来吗")],
)
def test_a_date_raises_a_memory(configured, settings, bonus, text, query):
    memory = configured(prospective=settings)
    assert signals(memory, query, memory.remember(text)).get("dates", 0) == about(NEAR_TIE * bonus)
