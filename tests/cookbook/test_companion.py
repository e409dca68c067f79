"""The companion recipe, run as a user would run it."""

import re

import pytest

from tests.cookbook.running import run_recipe


@pytest.fixture(scope="module")
def story():
    """What it prints under each heading."""
    output = run_recipe("companion")
    parts = (part.partition("\n") for part in output.split("\n\n"))
    return {heading.partition(",")[0]: body for heading, _, body in parts}


def test_a_shock_is_a_flashbulb_and_sets_the_mood(story):
    assert "stored as terrified, importance 10, flashbulb" in story["Day 26"]
    assert "| - Mood: anxious, cortisol high" in story["Day 26"]


def test_an_appointment_comes_up_on_its_day(story):
    assert re.search(r"\| - Today 2026-03-20.*dentist appointment", story["Day 19"])


@pytest.mark.parametrize(
    "finding",
    ["Insight: .*passport", "Insight: .*pottery", "Insight: .*Marta has bright", "Dream: .*bowl"],
)
def test_sleep_finds_what_runs_through_the_diary(story, finding):
    assert re.search(finding, "\n".join(story.values()))


def test_the_first_evening_is_recalled_on_the_last(story):
    assert "| - 2026-03-02 Ana: I had lentil soup for lunch." in story["Day 90"]


def test_the_unused_fades_and_nothing_is_lost(story):
    ending = story["After 90 days"]
    rows = re.findall(r"^ +([\d.]+) +(\w+) +\d+ +.*(heart attack|bowl|passport)", ending, re.M)
    state = {subject: (float(vividness), tier) for vividness, tier, subject in rows}
    assert state["heart attack"] == (0.85, "hot")
    assert state["bowl"][0] > 0.1
    assert state["passport"] == (0, "cold")
    assert re.search(r"Of the (\d+) things that Ana said, \1 can still be read", ending)
