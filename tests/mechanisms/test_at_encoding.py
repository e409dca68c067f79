"""Flashbulbs, novelty, pattern separation and the narrative arc."""

import pytest

from tests.mechanisms.support import DEFAULTS, OFF, a_memory
from tests.support import user
from vividmemory import EMOTIONS
from vividmemory.mechanisms import at_encoding
from vividmemory.records import Pad

BACKUP = "The nightly job copied every customer table from the main server into storage bucket {}"


@pytest.mark.parametrize(
    ("importance", "arousal", "role", "is_forced", "expected"),
    [
        (8, 0.6, "user", False, True),
        (7, 1.0, "user", False, False),
        (10, 0.59, "user", False, False),
        (3, 0.6, "user", True, True),
        (3, 0.59, "user", True, False),
        (3, 0.6, "assistant", True, False),
    ],
)
def test_what_makes_a_flashbulb(importance, arousal, role, is_forced, expected):
    memory = a_memory(importance=importance, feeling=Pad(0, arousal, 0), role=role)
    assert at_encoding.is_flashbulb(memory, is_forced, DEFAULTS.flashbulb) is expected


@pytest.mark.parametrize(
    ("settings", "stability", "vividness", "tier"),
    [
        ({}, 120, 0.85, "hot"),
        ({"stability": 50}, 50, 0.85, "hot"),
        ({"vividness": 0.2}, 120, 0.2, "warm"),
        (OFF, 5.4, 0, "cold"),
        ({"min_importance": 9}, 5.4, 0, "cold"),
        ({"min_arousal": 0.9}, 5.4, 0, "cold"),
    ],
)
def test_a_flashbulb_outlasts_the_years(configured, clock, settings, stability, vividness, tier):
    memory = configured(flashbulb=settings)
    note = memory.remember("The barn caught fire", importance=8, emotion="afraid")
    clock.advance(days=3650)
    memory.sleep()
    report = memory.reports.strength(note.id)
    assert (report.stability, round(report.vividness, 6)) == (stability, vividness)
    assert report.tier == tier


def test_a_flashbulb_follows_an_update(configured):
    memory = configured()
    note = memory.remember("The barn caught fire", importance=5, emotion="afraid")
    assert memory.update(note.id, importance=9).flashbulb
    assert not memory.update(note.id, emotion="calm").flashbulb


def test_a_life_event_is_a_flashbulb_and_a_new_topic_is_not(configured):
    _, lunch, death = configured().observe(
        [
            user("I keep bees"),
            user("I'm so excited about pizza for lunch"),
            user("My father passed away last night and I'm heartbroken"),
        ]
    )
    assert (lunch.novelty, lunch.importance, lunch.flashbulb) == (1, 7, False)
    assert (death.importance, death.flashbulb) == (10, True)


def test_novelty_is_the_share_of_new_words():
    assert at_encoding.novelty(set("abcd"), [set("ax"), set("ay")]) == 0.75
    assert at_encoding.novelty(set("abcd"), []) is None
    assert at_encoding.novelty(set("ab"), [set("x")]) is None


@pytest.mark.parametrize(
    ("importance", "score", "similarity", "expected"),
    [
        (4, 0.9, 0, 5),
        (6, 0.9, 0, 7),
        (8, 0.9, 0, 10),
        (6, 0.85, 0.4, 6),
        (6, 0.2, 0.41, 5),
        (1, 0, 1, 1),
    ],
)
def test_novelty_scales_importance(importance, score, similarity, expected):
    assert at_encoding.by_novelty(importance, score, similarity, DEFAULTS.novelty) == expected


@pytest.mark.parametrize(
    ("settings", "novel", "familiar"),
    [
        ({}, (6, 1), (4, 0.25)),
        (OFF, (5, None), (5, None)),
        ({"window": 1}, (6, 1), (6, 1)),
        ({"novel_above": 1}, (5, 1), (4, 0.25)),
        ({"novel_factor": 1.4}, (7, 1), (4, 0.25)),
        ({"similar_above": 0.7}, (6, 1), (5, 0.25)),
        ({"similar_factor": 0.4}, (6, 1), (2, 0.25)),
    ],
)
def test_the_new_matters_more_than_the_familiar(configured, settings, novel, familiar):
    memory = configured(novelty=settings)
    texts = [
        "Red barn roofs leak",
        "Otters juggle smooth pebbles",
        "Red barn roofs collapse",
    ]
    _, *notes = map(memory.remember, texts)
    assert [(note.importance, note.novelty) for note in notes] == [novel, familiar]


def test_chinese_has_novelty_too(configured):
    _, novel, familiar = map(configured().remember, ["谷仓屋顶漏水", "水獭玩石头", "谷仓屋顶漏雨"])
    assert novel.novelty > 0.85 > 0.4 > familiar.novelty


def test_a_new_question_sets_no_reminder_unless_it_asks_for_one(configured):
    memory, errand = configured(), "Can you remind me to call the dentist tomorrow?"
    memory.observe(map(user, ["I keep bees", "What's the weather in Lisbon tomorrow?", errand]))
    assert [reminder.text for reminder in memory.timeline.reminders()] == [errand]


@pytest.mark.parametrize(
    ("older", "newer", "given", "expected"),
    [
        (5, 5, "", (5, 6)),
        (5, 4, "", (4, 5)),
        (10, 10, "", (9, 10)),
        (5, 7, "", (5, 7)),
        (9, 4, "", (9, 4)),
        (5, 4, "older", (5, 6)),
        (5, 5, "newer", (4, 5)),
        (5, 5, "older newer", (5, 5)),
    ],
)
def test_look_alikes_move_apart(older, newer, given, expected):
    older = a_memory(importance=older, is_importance_given="older" in given)
    newer = a_memory(importance=newer, is_importance_given="newer" in given)
    assert at_encoding.separated(older, newer) == expected


@pytest.mark.parametrize(
    ("settings", "expected"), [({}, [5, 6]), (OFF, [5, 5]), ({"min_overlap": 0.9}, [5, 5])]
)
def test_the_newer_look_alike_matters_more(configured, settings, expected):
    memory = configured(separation=settings, novelty=OFF)
    notes = [memory.remember(BACKUP.format(number)) for number in (1, 2)]
    assert [memory.get(note.id).importance for note in notes] == expected


def test_a_look_alike_from_the_past_raises_the_one_that_is_there(configured):
    memory = configured(novelty=OFF)
    newer = memory.remember(BACKUP.format(2))
    older = memory.remember(BACKUP.format(1), at="2020-01-01")
    assert (older.importance, memory.get(newer.id).importance) == (5, 6)


def test_a_run_of_look_alikes_does_not_climb(configured):
    memory = configured()
    assert max(memory.remember(BACKUP.format(n)).importance for n in range(20)) <= 6


@pytest.mark.parametrize(
    ("text", "emotion", "arc"),
    [
        ("I just started a pottery class", "neutral", "setup"),
        ("The leak is getting worse", "neutral", "rising"),
        ("That was the last straw", "neutral", "climax"),
        ("Things have calmed down", "neutral", "falling"),
        ("We finally fixed the roof", "excited", "resolution"),
        ("Looking back, it was worth it", "neutral", "denouement"),
        ("问题终于解决了", "neutral", "resolution"),
        ("The roof", "curious", "rising"),
        ("The roof", "terrified", "climax"),
        ("The roof", "sad", "falling"),
        ("The roof", "neutral", None),
    ],
)
def test_the_arc_comes_from_wording_or_else_arousal(text, emotion, arc):
    assert at_encoding.narrative_arc(text, "user", EMOTIONS[emotion]) == arc


@pytest.mark.parametrize(("settings", "arc"), [({}, "resolution"), (OFF, None)])
def test_a_memory_keeps_its_arc(configured, settings, arc):
    assert configured(arc=settings).remember("We finally fixed the roof").arc == arc
