"""What `resonate`, `reinforce` and `relive` change, and `recall` does not."""

from collections import Counter
from random import Random

import pytest

from tests.mechanisms.support import DEFAULTS, OFF, a_memory, a_strength, about, signals
from tests.support import assistant, contents, unchanged, user
from vividmemory import EMOTIONS, InvalidInputError, NotFoundError
from vividmemory.config.mechanisms import InvoluntaryConfig, ReconsolidationConfig
from vividmemory.mechanisms import after_recall, at_ranking
from vividmemory.records import Pad

ALWAYS = {"enabled": True, "chance": 1}
KEY = "The spare garage key hangs on the brass hook behind the kitchen {}"


def recalls(memory, *notes):
    return [memory.reports.strength(note.id).recalls for note in notes]


def test_resonate_is_a_recall_that_counts(memory, clock):
    bees, oboe = memory.remember("I keep bees"), memory.remember("I play the oboe")
    clock.advance(days=1)
    looked_at = memory.recall("Do I keep bees?")
    assert recalls(memory, bees, oboe) == [0, 0]
    assert memory.resonate("Do I keep bees?") == looked_at and len(looked_at) == 2
    assert recalls(memory, bees, oboe) == [1, 0]  # a mere filler of places gains nothing


def test_resonating_with_nothing_changes_nothing(open_memory, store):
    memory = open_memory(embedder=False)
    with unchanged(store):
        assert memory.resonate("bees") == []


def test_reinforce_counts_once_and_is_all_or_nothing(configured, clock):
    memory = configured()
    note, foreign = memory.remember("I keep bees"), memory.scoped(user="bo").remember("I ski")
    clock.advance(days=1)
    with pytest.raises(NotFoundError):
        memory.reinforce([note.id, foreign.id])
    with pytest.raises(InvalidInputError, match="list of ids"):
        memory.reinforce(7)
    assert recalls(memory, note) == [0]
    memory.reinforce([note.id, note.id])
    memory.reinforce(note.id)
    assert recalls(memory, note) == [1]


def test_reconsolidation_moves_a_twentieth_of_the_way():
    rules, mood = ReconsolidationConfig(enabled=True), Pad(-1, 1, 0)
    memory, strength = a_memory(feeling=Pad(1, 0, 0)), a_strength()
    for _ in range(2):
        strength = after_recall.reconsolidated(memory, strength, mood, rules)
    assert strength.drift == ((1, 0, 0), (0.9, 0.05, 0), (0.805, 0.0975, 0))
    assert not after_recall.reconsolidated(
        a_memory(flashbulb=True), a_strength(), mood, rules
    ).drift


@pytest.mark.parametrize(
    ("settings", "pleasure"), [({}, [0.85, 0.7725]), (OFF, []), ({"rate": 0.5}, [0.85, 0.075])]
)
def test_a_recall_colours_a_memory_and_keeps_the_original(configured, settings, pleasure):
    memory = configured("companion", reconsolidation=settings)
    note = memory.remember("I keep bees", emotion="happy")
    memory.mood.override("sad", 1)
    memory.resonate("bees")
    dossier = memory.reports.dossier(note.id)
    assert [step.pleasure for step in dossier.drift] == pleasure
    assert dossier.memory == note


def test_priming_decays_and_is_bounded():
    rules = DEFAULTS.priming
    primed = after_recall.primed({"bee": 1, "hive": 0.5, "wax": 0.11}, ["hive", "honey"], rules)
    assert primed == {"bee": 0.8, "hive": 1, "honey": 1}
    assert at_ranking.priming_bonus({"bee", "hive", "oboe"}, primed, rules) == about(0.036)
    assert at_ranking.priming_bonus(set("abcde"), dict.fromkeys("abcde", 1), rules) == 0.06
    assert len(after_recall.primed({}, map(str, range(1000)), rules)) == 64


@pytest.mark.parametrize(
    ("settings", "at_once", "a_tick_later"),
    [
        ({}, 0.04, 0.032),
        (OFF, 0, 0),
        ({"per_word": 0.01}, 0.02, 0.016),
        ({"max_bonus": 0.035}, 0.035, 0.032),
        ({"decay": 0.5}, 0.04, 0.02),
    ],
)
def test_recalled_words_prime_the_next_query(configured, settings, at_once, a_tick_later):
    memory = configured(priming=settings, ranking={"near_tie": 1})
    gift, *others = map(memory.remember, ["A gift of lavender honey", "Lavender honey", "My oboe"])
    for recalled, bonus in zip(others, (at_once, a_tick_later), strict=True):
        memory.reinforce([recalled.id])
        assert signals(memory, "gift", gift).get("priming", 0) == about(bonus)


def test_priming_is_one_users_and_survives_a_restart(open_memory):
    memory = open_memory(embedder=False)
    ours, theirs = (memory.scoped(user=name).remember("I keep bees") for name in ("ana", "bo"))
    memory.scoped(user="ana").resonate("bees")
    memory.close()
    assert signals(open_memory(embedder=False, user="ana"), "bees", ours)["priming"] > 0
    assert "priming" not in signals(open_memory(embedder=False, user="bo"), "bees", theirs)


def test_suppression_has_a_floor():
    rules = DEFAULTS.suppression
    assert after_recall.is_rival(set("abcdefgh"), set("abcdefgij"), rules)  # 7 of 10
    assert not after_recall.is_rival(set("abcdefgh"), set("abcdefij"), rules)
    left = [after_recall.suppressed(a_strength(days), rules).stability for days in (3, 0.6, 0.2)]
    assert left == [2.85, 0.5, 0.2]


@pytest.mark.parametrize(
    ("settings", "stability"), [({}, 2.85), (OFF, 3), ({"loss": 1}, 2), ({"min_overlap": 0.9}, 3)]
)
def test_a_recall_weakens_its_rival_once(configured, clock, settings, stability):
    memory = configured(suppression=settings)
    recalled, rival = (memory.remember(KEY.format(place)) for place in ("door", "clock"))
    clock.advance(days=1)
    memory.reinforce([recalled.id])
    memory.reinforce([recalled.id])
    assert memory.reports.strength(rival.id).stability == stability


def test_rivals_that_are_recalled_together_both_gain(configured, clock):
    memory = configured()
    ids = [memory.remember(KEY.format(place)).id for place in ("door", "clock")]
    clock.advance(days=1)
    memory.reinforce(ids)
    assert [memory.reports.strength(id).stability for id in ids] == about([5.4, 5.4])


def test_the_mind_wanders_one_time_in_twenty_and_toward_the_weighty():
    rng, rules = Random(1), InvoluntaryConfig(enabled=True)
    assert 450 < sum(after_recall.mind_wanders(rng, rules) for _ in range(10_000)) < 550
    distant = [a_memory(importance=1), a_memory(importance=5, feeling=Pad(0, 0.8, 0))]  # 1 to 9
    picked = Counter(after_recall.involuntary(distant, rng).importance for _ in range(1000))
    assert 870 < picked[5] < 930


@pytest.mark.parametrize(
    ("settings", "strays"), [(ALWAYS, ["I play the oboe"]), (ALWAYS | OFF, []), ({"chance": 0}, [])]
)
def test_a_distant_memory_comes_unasked(configured, settings, strays):
    memory = configured("companion", involuntary=settings)
    memory.remember("I play the oboe", at="2026-06-10")
    memory.remember("I keep bees")
    assert contents(hit for hit in memory.resonate("bees") if hit.involuntary) == strays
    assert contents(memory.recall("bees")) == ["I keep bees"]


def test_what_never_comes_unasked(configured):
    memory, old = configured(involuntary=ALWAYS), {"at": "2026-06-10"}
    memory.remember("I went cold", at="2020-01-01")
    memory.sleep()
    memory.curate.dispute(memory.remember("I am doubtful", **old).id)
    memory.scoped(workspace="other").remember("I belong elsewhere", **old)
    memory.observe([assistant("Otters juggle", **old), user("What time is it?", **old)])
    memory.remember("I keep bees")
    assert contents(memory.resonate("bees")) == ["I keep bees"]
    memory.observe([user("I play the oboe", **old)])
    assert contents(memory.resonate("bees", kind="note")) == ["I keep bees"]


@pytest.mark.parametrize(("settings", "share"), [({}, 0.6), ({"blend": 0.2}, 0.2), (OFF, 0)])
def test_reliving_brings_back_the_mood_and_its_chemistry(configured, clock, settings, share):
    memory = configured(reliving=settings)
    memory.mood.override("proud", 1)
    note = memory.remember("I won the honey show", emotion="proud", importance=7)
    neighbour = memory.remember("A ribbon hangs there")
    memory.curate.link(note.id, neighbour.id)
    clock.advance(days=30)

    relived = memory.relive(note.id)

    assert (relived.mood_then, relived.mood_before) == (EMOTIONS["proud"], (0, 0, 0))
    assert relived.mood_after == about([share * part for part in EMOTIONS["proud"]])
    assert relived.mood_after == memory.mood.get().feeling
    assert (memory.mood.get().chemistry.dopamine > 0.5) is bool(share)
    assert (signals(memory, "ribbon", neighbour)["priming"] > 0) is bool(share)
    assert (relived.gist, relived.arc) == ("I won the honey show (proud)", "rising")
    assert (relived.neighbours, relived.vividness) == ((neighbour,), about(0.7))
    assert recalls(memory, note) == [1]


def test_reliving_tells_how_a_feeling_has_changed(configured):
    memory = configured("companion", reconsolidation={"rate": 0.9})
    note = memory.remember("I keep bees", emotion="happy")
    memory.mood.override("sad", 1)
    relived = memory.relive(note.id)
    assert (relived.emotion_then, relived.emotion_now, len(relived.drift)) == ("happy", "sad", 2)
    with pytest.raises(NotFoundError):
        memory.scoped(user="bo").relive(note.id)
