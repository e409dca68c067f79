"""The emotion and importance of what the caller did not label."""

import pytest

from tests.mechanisms.support import OFF, about
from tests.support import MirrorEncoder, assistant, user
from vividmemory import EMOTIONS, InvalidInputError
from vividmemory.mechanisms import emotions
from vividmemory.records import Pad

IMPLIED = "This is the funniest thing I have ever seen"
GO_EMOTIONS = """
    admiration amusement anger annoyance approval caring confusion curiosity desire disappointment
    disapproval disgust embarrassment excitement fear gratitude grief joy love nervousness optimism
    pride realization relief remorse sadness surprise neutral
"""


def test_the_vocabulary():
    assert len(set(EMOTIONS.values())) >= 60
    assert EMOTIONS.keys() >= set(GO_EMOTIONS.split())
    assert all(abs(p) <= 1 and 0 <= a <= 1 and abs(d) <= 1 for p, a, d in EMOTIONS.values())


def test_the_geometry_of_feelings():
    assert emotions.blend(Pad(0, 0, 1), Pad(1, 0.5, 0), 0.3) == (0.3, 0.15, 0.7)
    assert emotions.match(Pad(1, 0, 0), Pad(0.6, 0.8, 0)) == about(0.6)  # the cosine
    assert emotions.match(Pad(1, 0, 0), Pad(0.1, 0, 0)) == about(0.25)  # one is faint
    assert emotions.match(EMOTIONS["happy"], EMOTIONS["sad"]) == 0
    assert emotions.name_of(Pad(0.05, 0.05, 0)) == "neutral"
    assert emotions.name_of(EMOTIONS["terrified"]) == "anxious"


def test_notes_and_turns_get_an_emotion(memory):
    (turn,) = memory.observe([user(IMPLIED)])
    for stored in (turn, memory.remember(IMPLIED)):
        assert (stored.emotion, stored.feeling) == ("amusement", EMOTIONS["amusement"])


@pytest.mark.parametrize("embedder", [MirrorEncoder(384), False], ids=["another", "none"])
def test_without_the_default_encoder_only_a_stated_emotion_counts(open_memory, embedder):
    notes = map(open_memory(embedder=embedder).remember, [IMPLIED, "I'm so nervous", "我很难过"])
    assert [note.emotion for note in notes] == ["neutral", "nervous", "sad"]


@pytest.mark.parametrize(
    ("text", "emotion"),
    [
        ("我今天很难过", "sad"),
        ("我下午去了超市", "neutral"),
        ("Der Zug kommt heute später", "neutral"),
        ("if (love == true) { return hate(); }", "neutral"),
        ("thanks!", "neutral"),
    ],
)
def test_what_the_head_cannot_judge_is_neutral_unless_stated(memory, text, emotion):
    assert memory.remember(text).emotion == emotion


@pytest.mark.parametrize(
    ("given", "emotion", "feeling"),
    [
        ({"emotion": "焦虑"}, "焦虑", EMOTIONS["anxious"]),
        ({"emotion": "neutral"}, "neutral", (0, 0, 0)),
        ({"emotion": "sad", "arousal": 0.9}, "sad", (-0.7, 0.9, -0.45)),
        ({"valence": 0.9, "arousal": 0.4}, "grateful", (0.9, 0.4, 0)),
    ],
)
def test_the_callers_feeling_wins(configured, given, emotion, feeling):
    note = configured().remember("I'm so happy", **given)
    assert (note.emotion, note.feeling) == (emotion, feeling)


@pytest.mark.parametrize(
    ("given", "message"),
    [({"emotion": "hapy"}, "Try happy"), ({"valence": 2}, "valence"), ({"arousal": -1}, "arousal")],
)
def test_a_bad_feeling_is_refused(configured, given, message):
    with pytest.raises(InvalidInputError, match=message):
        configured().remember("I keep bees", **given)


def test_a_tagger_replaces_the_estimate(open_memory, caplog):
    answers = {"Das Dach": "Proud", "I'm so happy": None, "The gate": "no such emotion"}
    memory = open_memory(embedder=False, tagger=answers.__getitem__)
    turns = memory.observe([*map(user, answers), user("It raises"), user("Mine", emotion="sad")])
    assert [turn.emotion for turn in turns] == ["proud", "neutral", "neutral", "neutral", "sad"]
    assert caplog.text.count("The tagger failed") == 2


@pytest.mark.parametrize(
    ("message", "importance"),
    [
        (user("ok thanks"), 1),
        (user("What time is it?"), 3),
        (assistant("I'm allergic to nothing, being a program"), 3),
        (user("The bus was late"), 5),
        (user("I'm furious that the bus was late"), 6),
        (user("I live in Porto"), 6),
        (user("I'm allergic to peanuts"), 8),
        (user("我对花生过敏"), 8),
        (user("I'm allergic to peanuts", importance=2), 2),
    ],
)
def test_importance_follows_the_stakes(configured, message, importance):
    assert configured().observe([message])[0].importance == importance


@pytest.mark.parametrize(
    ("field", "on", "off"),
    [("emotion", "worried", "neutral"), ("importance", 9, 5), ("entities", ("Marta",), ())],
)
def test_each_estimate_has_a_switch(configured, field, on, off):
    text = "I'm worried because my sister Marta is allergic to peanuts"
    assert getattr(configured().remember(text), field) == on
    assert getattr(configured(estimates={field: False}, novelty=OFF).remember(text), field) == off


@pytest.mark.parametrize(
    ("text", "emotion"),
    [
        ("My dog died this morning", "grief"),
        ("我奶奶上周去世了", "grief"),
        ("I was laid off on Monday", "anxiety"),
        ("We finally got engaged", "excitement"),
        ("My phone died this morning", "neutral"),
        ("What if my dog died?", "neutral"),
    ],
)
def test_a_life_event_is_felt_however_flatly_it_is_told(open_memory, text, emotion):
    assert open_memory(embedder=False).remember(text).emotion == emotion


def test_a_rewording_is_estimated_anew_but_what_was_given_stays(open_memory):
    memory = open_memory(embedder=False)
    estimated = memory.remember("I am happy about the house")
    given = memory.remember("I am happy about the car", emotion="proud", importance=2)
    reworded = [memory.update(note.id, "My mother died") for note in (estimated, given)]
    assert [(note.emotion, note.importance) for note in reworded] == [("grief", 9), ("proud", 2)]
