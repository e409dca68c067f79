import pytest

from tests.mechanisms.support import OFF
from vividmemory.config.mechanisms import GistConfig
from vividmemory.mechanisms.gist import gist

STORY = "I drove the bees to the orchard at dawn and set all six hives down beside the old mill"
FADED = "I drove the bees to the orchard at dawn and set all six hives down … (proud)"


@pytest.mark.parametrize(
    ("text", "emotion", "expected"),
    [
        ("one two three four", "sad", "one two three … (sad)"),
        ("one two three", "neutral", "one two three"),
        ("我们今天一起去公园散步", "happy", "我们今天一起 … (happy)"),
    ],
)
def test_a_gist_is_the_opening_and_the_emotion(text, emotion, expected):
    assert gist(text, emotion, GistConfig(words=3)) == expected


@pytest.mark.parametrize(
    ("settings", "days", "shown"),
    [
        ({}, 90, STORY),
        ({}, 91, FADED),
        (OFF, 91, STORY),
        ({"after": 10}, 11, FADED),
        ({"words": 4}, 91, "I drove the bees … (proud)"),
    ],
)
def test_an_old_memory_is_shown_as_its_gist(configured, clock, settings, days, shown):
    memory = configured("companion", gist=settings)
    note = memory.remember(STORY, emotion="proud")
    clock.advance(days=days)
    assert shown in memory.context("the bees in the orchard").text
    assert memory.get(note.id).content == memory.recall("bees")[0].excerpt == STORY


def test_a_flashbulb_keeps_its_words(configured):
    memory = configured("companion")
    memory.remember(STORY, importance=9, emotion="thrilled", at="2020-01-01")
    assert STORY in memory.context("the bees in the orchard").text


def test_what_was_just_said_again_keeps_its_words(configured, clock):
    memory = configured("companion")
    memory.remember(STORY)
    clock.advance(days=100)
    memory.remember(STORY)
    assert STORY in memory.context("the bees in the orchard").text
