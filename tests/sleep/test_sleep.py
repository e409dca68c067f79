import threading
from dataclasses import replace
from datetime import timedelta
from itertools import count

import pytest

from tests.llm.support import Model
from tests.namespaces.support import BEES, MORE_BEES, wake
from tests.support import PATIENCE, contents, fill, run_python, unchanged, user, wait_until, word
from vividmemory import InvalidInputError
from vividmemory.adapting import Bridge
from vividmemory.records import SleepReport
from vividmemory.sleep.run import _SleepPass
from vividmemory.storage.store import Store


@pytest.fixture
def memory(open_memory):
    return open_memory(embedder=False)


@pytest.fixture
def before_write(monkeypatch):
    """Does something just before the nth transaction after sleep has taken its snapshot."""
    writing, run = Store.writing, _SleepPass.run

    def before_write(nth, action):
        numbers = count()

        def interrupted(*arguments):
            if next(numbers) == nth:
                action()
            return writing(*arguments)

        def watched(night):
            monkeypatch.setattr(Store, "writing", interrupted)
            return run(night)

        monkeypatch.setattr(_SleepPass, "run", watched)

    return before_write


def a_month_ago(memory, clock, others=0):
    turns = memory.observe([user(BEES), user(MORE_BEES)])
    fill(memory, others)
    clock.advance(days=30)
    return turns


def state(memory):
    return {
        one.content: (bool(one.merged_into), memory.reports.strength(one.id))
        for one in memory.list(limit=1000)
    }


def has_slept(memory):
    wake(memory)
    return not memory.sleep(dry_run=True).strengthened


def test_an_empty_store_has_nothing_to_report(memory, store):
    with unchanged(store):
        assert memory.sleep() == SleepReport()


def test_a_dry_run_tells_what_sleep_then_does_and_a_repeat_does_nothing(memory, store, clock):
    under, lead = a_month_ago(memory, clock, others=1)
    memory.mood.event("conflict")
    with unchanged(store):
        planned = memory.sleep(dry_run=True)
    assert replace(planned, insights=()) == SleepReport(((under.id, lead.id),), 3, 3)
    assert memory.sleep() == planned
    with unchanged(store):
        assert memory.sleep() == SleepReport()


def test_it_resets_the_chemistry_and_leaves_the_mood(memory):
    at_rest, stirred = memory.mood.get(), memory.mood.feel("furious")
    memory.sleep()
    assert memory.mood.get().chemistry == at_rest.chemistry != stirred.chemistry
    assert memory.mood.get().feeling == stirred.feeling


def test_it_leaves_other_users_alone_and_reports_on_no_other_workspace(memory, clock):
    bo, farm = memory.scoped(user="bo"), memory.scoped(workspace="farm")
    a_month_ago(bo, clock)
    under, lead = a_month_ago(farm, clock)
    before = state(bo)
    assert memory.sleep() == SleepReport()
    assert state(bo) == before
    assert farm.get(under.id).merged_into == lead.id


@pytest.mark.parametrize("nth", range(4))
def test_an_interrupted_sleep_is_finished_by_the_next(configured, clock, before_write, nth):
    def press_ctrl_c():
        raise KeyboardInterrupt

    whole, broken = configured(), configured()
    for memory in (whole, broken):
        memory.observe([user(BEES), user(MORE_BEES)])
        fill(memory, 127)  # which leaves one for the last batch
    clock.advance(days=30)
    whole.sleep()
    before_write(nth, press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        broken.sleep()
    broken.sleep()
    assert state(broken) == state(whole)


@pytest.mark.parametrize("nth", range(3))
@pytest.mark.parametrize("change", ["forget", "update", "erase"])
def test_what_is_removed_meanwhile_stays_removed(open_memory, clock, before_write, nth, change):
    memory, other = open_memory(embedder=False), open_memory(embedder=False)
    under, lead = a_month_ago(memory, clock)
    arguments = {"forget": [lead.id], "update": [lead.id, "I sold my hives"], "erase": []}
    before_write(nth, lambda: getattr(other, change)(*arguments[change]))
    report = memory.sleep()
    assert report.merged == (((under.id, lead.id),) if nth else ())
    assert MORE_BEES not in contents(memory.list())
    assert not any(one.merged_into for one in memory.list())
    assert memory.stats().memories == {"forget": 0 if nth else 1, "update": 2, "erase": 0}[change]


def test_what_is_recalled_or_stored_meanwhile_is_kept(memory, clock, before_write):
    note = memory.remember(BEES)
    clock.advance(days=100)
    before_write(0, lambda: (memory.reinforce([note.id]), fill(memory, 2)))
    memory.sleep()
    strength = memory.reports.strength(note.id)
    assert (strength.recalls, strength.tier) == (1, "hot")
    assert memory.sleep().strengthened == 2


def test_two_sleeps_at_once_strengthen_once(configured, before_write):
    memory = configured(chemistry={"enabled": False})
    first, _ = fill(memory, 2)
    before_write(0, memory.sleep)
    memory.sleep()
    assert memory.reports.strength(first.id).stability == pytest.approx(3 * 1.05)


@pytest.mark.parametrize(
    ("settings", "turns"),
    [
        ({}, 51),
        ({"after_memories": 5}, 11),
        ({"after_memories": 5, "check_every": 3}, 7),
        ({"automatic": False}, None),
    ],
)
def test_it_starts_by_itself_once_enough_is_new(configured, settings, turns):
    memory = configured(sleep=settings)

    def sleeps_after(number):
        Bridge(raise_errors=True).store(memory, [user(word(number))])
        return number > 1 and has_slept(memory)

    assert next(filter(sleeps_after, range(1, 55)), None) == turns


@pytest.mark.parametrize(
    ("session", "automatic", "sleeps"),
    [("talk", True, True), ("silence", True, False), ("talk", False, False)],
)
def test_a_session_that_wrote_something_ends_in_sleep(configured, session, automatic, sleeps):
    memory = configured(sleep={"automatic": automatic})
    fill(memory.scoped(session="talk"), 2)
    memory.sessions.end(session)
    assert has_slept(memory) is sleeps


def test_turns_go_on_during_a_background_sleep_and_close_stops_it(
    open_memory, before_write, caplog
):
    memory, asleep = open_memory(embedder=False), threading.Event()
    jobs = memory._access.store.jobs
    fill(memory.scoped(session="talk"), 300)
    before_write(0, lambda: (asleep.set(), wait_until(lambda: jobs._stopped, pause=0.005)))
    memory.sessions.end("talk")
    assert asleep.wait(PATIENCE)
    memory.remember(BEES)
    assert contents(memory.recall("bees", 1)) == [BEES]
    memory.close()
    assert jobs._thread is None
    assert not caplog.records
    assert 0 < open_memory(embedder=False).sleep().strengthened <= 301


def test_a_failed_background_sleep_is_logged_and_tried_again(memory, before_write, caplog):
    fill(memory.scoped(session="talk"), 2)
    before_write(0, lambda: 1 / 0)
    memory.sessions.end("talk")
    assert not has_slept(memory)
    assert "ZeroDivisionError" in caplog.text
    memory.sessions.end("talk")
    assert has_slept(memory)


def test_a_program_may_exit_in_its_sleep(store, open_memory):
    code = """
        import sys
        from tests.support import fill
        from vividmemory import VividMemory
        memory = VividMemory(sys.argv[1], embedder=False)
        fill(memory.scoped(session="talk"), 1000)
        memory.sessions.end("talk")
    """
    assert run_python(code, store) == ("", "")
    assert open_memory(embedder=False).stats().memories == 1000


@pytest.mark.parametrize("profile", ["assistant", "companion"])
def test_an_allergy_outlives_500_turns_and_a_year_of_nights(open_memory, clock, profile):
    memory = open_memory(profile=profile)
    memory.observe([user("I'm allergic to peanuts")])
    jobs = ["painted", "measured", "cleaned", "moved", "fixed"]
    things = ["fence", "shelf", "bike", "printer", "window", "desk", "lamp", "boat", "door", "roof"]
    talk = [f"I {a} the {b} for {n + 2} minutes" for n in range(10) for a in jobs for b in things]
    for night in range(365):
        memory.observe(map(user, talk[10 * night : 10 * night + 10]))
        clock.advance(days=1)
        memory.sleep()
    assert "allergic to peanuts" in memory.context("What can't I eat?").text
    assert set(contents(memory.list(limit=1000))) > set(talk)


def test_a_dry_run_is_true_or_false(memory):
    with pytest.raises(InvalidInputError, match="dry_run must be True or False"):
        memory.sleep(dry_run="no")


def test_a_sleep_can_report_on_every_scope_and_its_log_always_does(opened, clock):
    model = Model({"memories": [], "facts": [], "related": []})
    memory = opened(model, sleep={"automatic": False})
    shop = memory.scoped(workspace="shop")
    shop.remember("The door code is temporary", expires=clock.now + timedelta(hours=1))
    for text in (
        "I keep bees on the roof",
        "I keep bees on the roof in summer",
        "Ines plays cello",
    ):
        shop.remember(text)
    clock.advance(hours=2)
    assert memory.sleep(dry_run=True) == SleepReport(consolidated=3)
    planned = memory.sleep(dry_run=True, every_scope=True)
    assert (len(planned.merged), planned.expired, planned.compared, model.prompts) == (1, 1, 1, [])
    assert memory.sleep(every_scope=True) == planned
    assert len(model.prompts) == 2
    shop.remember("Jars come on pallets")
    assert memory.sleep().strengthened == 0
    assert [night.strengthened for night in memory.reports.nights()] == [1, 3]
