"""Vividness is importance / 10 x exp(-days since it was reinforced / stability)."""

from dataclasses import replace

import pytest


def about(expected):
    return pytest.approx(expected, abs=1e-4)


@pytest.fixture
def after(open_memory, clock):
    """A new note's strength after being recalled at each of some intervals, and a last wait."""

    def after(*intervals, wait=0, importance=5, emotion=None, at=None, sleep=False, **settings):
        memory = open_memory(embedder=False, config={"vividness": settings})
        memory.erase()
        note = memory.remember("I keep bees", importance=importance, emotion=emotion, at=at)
        for days in intervals:
            clock.advance(days=days)
            memory.reinforce([note.id])
        clock.advance(days=wait)
        if sleep:
            memory.sleep()
        return memory.reports.strength(note.id)

    return after


@pytest.mark.parametrize(
    ("importance", "days", "vividness", "tier"),
    [
        (8, 0, 0.8, "hot"),
        (3, 0, 0.3, "hot"),
        (10, 3, 0.3679, "hot"),  # 1/e
        (8, 3, 0.2943, "warm"),
        (5, 6, 0.0677, "warm"),  # 0.5 x 0.1353
        (5, 12, 0.0092, "cold"),  # 0.5 x 0.0183
        (5, -5, 0.5, "hot"),  # the clock went back
    ],
)
def test_the_curve(after, importance, days, vividness, tier):
    report = after(wait=days, importance=importance, sleep=True)
    assert (report.vividness, report.tier) == (about(vividness), tier)


def test_a_memory_fades_from_its_own_time(after):
    assert after(at="2026-06-14T09:00Z").vividness == about(0.1839)


def test_each_spaced_recall_gains_less(after):
    assert after().stability == 3
    assert after(1).stability == about(5.4)  # x 1.8
    assert after(1, 1).stability == about(9.072)  # x (1 + 0.8 x 0.85)
    assert after(1, 1, 1).stability == about(14.3156)  # x (1 + 0.8 x 0.85 x 0.85)


def test_a_recall_restarts_a_slower_curve(after):
    assert after(10).vividness == about(0.5)
    assert after(10, wait=5.4).vividness == about(0.1839)


def test_massed_repeats_add_nothing(after):
    massed, once = after(1, 0, 0.1, 0.1), after(1, wait=0.2)
    assert replace(massed, reinforced_at=once.reinforced_at) == once  # the two share a clock


def test_stability_stops_at_180_days(after):
    assert after(*[1] * 40).stability == 180


def test_arousal_slows_fading(after):
    assert after(emotion="anxious").stability == about(5.1)  # 3 x (1 + 0.7)


def test_storage_only_grows_while_retrieval_fades_and_resets(after):
    fresh, faded, recalled = after(), after(wait=3), after(3)
    assert fresh.storage == faded.storage == about(0.2212)  # 1 - exp(-1/4)
    assert recalled.storage == about(0.3935)  # 1 - exp(-2/4)
    assert (fresh.retrieval, faded.retrieval, recalled.retrieval) == (1, about(0.3679), 1)


def test_each_setting(after):
    assert after(initial_stability=10).stability == 10
    assert after(1, max_stability=4).stability == 4
    assert after(emotion="anxious", max_stability=4).stability == 4
    assert after(emotion="anxious", arousal_gain=0).stability == 3
    assert after(1, spacing_gain=3).stability == 9
    assert after(1, 1, gain_decay=0.5).stability == about(7.56)  # 3 x 1.8 x 1.4
    assert after(1, massed_within=2).recalls == 0
    assert after(hot_above=0.6).tier == "warm"
    assert after(wait=6, cold_below=0.1, sleep=True).tier == "cold"


def test_a_cold_memory_is_still_found(memory, clock):
    note = memory.remember("I keep bees")
    clock.advance(days=3650)
    assert memory.reports.strength(note.id).tier == "warm"  # only sleep makes it cold
    memory.sleep()
    assert memory.reports.strength(note.id).tier == "cold"
    assert memory.context("Do I keep bees?").memories == (note,)
    assert memory.recall("bees", include_cold=False) == []
    memory.reinforce([note.id])
    assert memory.reports.strength(note.id).tier == "hot"


@pytest.mark.parametrize(
    ("settings", "stability", "vividness"),
    [({}, 90, 0.30), ({"anchor_stability": 30}, 30, 0.30), ({"anchor_vividness": 0.2}, 90, 0.2)],
)
def test_an_anchor_has_floors(open_memory, clock, settings, stability, vividness):
    memory = open_memory(embedder=False, config={"vividness": settings})
    note = memory.curate.anchor(memory.remember("I keep bees").id)
    clock.advance(days=3650)
    memory.sleep()
    report = memory.reports.strength(note.id)
    assert (report.stability, report.vividness) == (stability, vividness)
    assert report.tier != "cold"


@pytest.mark.parametrize(
    ("importance", "settings", "vividness"),
    [(4, {}, 0.6), (4, {"enabled": False}, 0.4), (4, {"factor": 2}, 0.8), (9, {}, 1)],
)
def test_what_is_unfinished_is_more_vivid(open_memory, importance, settings, vividness):
    memory = open_memory(embedder=False, config={"zeigarnik": settings})
    note = memory.remember("Mend the gate", importance=importance, unfinished=True)
    assert memory.reports.strength(note.id).vividness == about(vividness)
    memory.update(note.id, unfinished=False)
    assert memory.reports.strength(note.id).vividness == about(importance / 10)
