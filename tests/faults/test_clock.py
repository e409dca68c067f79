"""A clock that is put back: by a time server, a restored machine or a dead battery."""

from datetime import timedelta

import pytest

from tests.faults.harness import failed_checks
from tests.support import contents, user

pytestmark = pytest.mark.folder_only  # no database's own clock is ever read


@pytest.fixture(params=[timedelta(seconds=5), timedelta(1), timedelta(20 * 365)], ids=str)
def jump(request):
    return request.param


@pytest.fixture
def memory(open_quickly):
    return open_quickly(profile="companion")


def test_everything_works_and_stays_in_range(memory, clock, jump):
    said = "I will plant the apple trees tomorrow, and I am so happy"
    (first,) = memory.observe([user(said)], session="chat")
    memory.working.add(first.id)
    memory.facts.jot("car", "parked", "level 3")
    memory.lessons.add("trees", "planting", "water them")
    memory.goals.link(memory.goals.add("Grow an orchard").id, first.id)
    fresh = memory.reports.strength(first.id)
    clock.now -= jump
    assert memory.reports.strength(first.id) == fresh
    memory.observe([user("The pear trees have died, and I am sad")], session="chat")
    memory.relive(first.id)
    for _ in range(2):  # with the clock behind, and then with it right again
        assert memory.sleep().problems == ()
        assert memory.resonate("apple trees")[0].memory.id == first.id
        assert first.id in [one.id for one in memory.context("apple trees").memories]
        for one in memory.list():
            strength = memory.reports.strength(one.id)
            assert 0 <= strength.vividness <= 1 and 0 <= strength.retrieval <= 1
        assert all(0 <= slot.activation <= 4 for slot in memory.working.list())
        assert all(abs(part) <= 1 for part in memory.reports.overview().mood.feeling)
        clock.now += jump
    assert failed_checks(memory) == {}


def test_transcripts_and_wordings_keep_their_order(memory, clock, jump):
    note = memory.remember("first")
    for text in ("second", "third", "fourth"):
        memory.sessions.append("chat", [user(text)])
        memory.update(note.id, text)
        clock.now -= jump
    assert memory.sessions.transcript("chat") == [user("second"), user("third"), user("fourth")]
    assert contents(memory.get(note.id).history) == ["first", "second", "third"]


def test_the_fact_that_was_told_last_holds(memory, clock, jump):
    def homes():
        return [fact.object for fact in memory.facts.list("user", "lives in")]

    memory.facts.add("user", "lives in", "Paris")
    clock.now -= jump
    assert homes() == ["Paris"]
    for town in ("Rome", "Paris", "Oslo"):
        fact = memory.facts.add("user", "lives in", town)
        assert homes() == [town]
    for question in ("Where do I live?", "What do you know about me?"):
        assert "Oslo" in memory.context(question).text
    clock.now += 2 * jump
    assert homes() == ["Oslo"]
    assert [one.object for one in memory.facts.history()] == ["Paris", "Rome", "Paris", "Oslo"]
    memory.facts.close(fact.id, "moved away")
    clock.now -= 2 * jump
    assert homes() == []


def test_a_fact_that_was_dated_ahead_still_waits_for_its_day(memory, clock):
    memory.facts.add("user", "lives in", "Rome", at=clock.now + timedelta(30))
    memory.facts.add("user", "lives in", "Paris")
    assert [fact.object for fact in memory.facts.list()] == ["Paris"]


def test_a_reminder_fires_once_when_its_time_has_come(memory, clock, jump):
    memory.timeline.remind("Call the dentist", clock.now + timedelta(seconds=1))
    clock.now -= jump
    assert memory.timeline.fire() == []
    clock.now += jump + timedelta(seconds=2)
    assert len(memory.timeline.fire()) == 1
    for step in (-jump, jump):
        clock.now += step
        assert memory.timeline.fire() == []


def test_sleep_takes_up_what_was_stored_before_and_after(memory, clock, jump):
    memory.observe([user("My neighbour keeps bees in the garden")])
    memory.sleep()
    clock.now -= jump
    memory.observe([user("My neighbour keeps bees in the garden.")])
    assert len(memory.sleep().merged) == 1


def test_a_mood_still_moves_and_passes(memory, clock, jump):
    memory.mood.feel("sad")
    clock.now -= jump
    before = memory.mood.get().feeling
    memory.observe([user("They have cut down my trees", emotion="angry")])
    assert (felt := memory.mood.get().feeling) != before
    clock.advance(days=30)
    assert abs(memory.mood.get().feeling.pleasure) < abs(felt.pleasure) / 10
