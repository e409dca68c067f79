"""Correcting by hand changes what was asked for, and nothing else."""

from dataclasses import replace
from datetime import date

import pytest

from tests.llm.support import Model
from tests.support import contents, user
from vividmemory import InvalidInputError
from vividmemory.records import Edit


def dues(memory):
    return [reminder.due.isoformat()[:16] for reminder in memory.timeline.reminders()]


def said(memory, kind, text):
    return memory.remember(text) if kind == "note" else memory.observe([user(text)])[0]


@pytest.mark.parametrize("kind", ["turn", "note"])
@pytest.mark.parametrize(
    ("typed", "mended"),
    [
        ("I see the dentsit tomorrow", "I see the dentist tomorrow"),
        ("I see the dentist tomorow", "I see the dentist tomorrow"),
        ("My exma is next Friday", "My exam is next Friday"),
        ("我明天去看牙衣", "我明天去看牙医"),
        ("Remind me in two hours to cal Ines", "Remind me in two hours to call Ines"),
    ],
)
def test_a_mended_typo_keeps_its_dates_and_makes_no_reminder(plain, clock, kind, typed, mended):
    right = said(plain.scoped(user="careful"), kind, mended)
    old = said(plain, kind, typed)
    before = dues(plain)
    for text in (mended, f"{mended}!"):
        clock.advance(days=40)
        assert plain.update(old.id, text).dates == right.dates
        assert dues(plain) == before
    clock.advance(days=1)
    assert "Today" not in plain.context("Hello").text


def test_new_words_about_time_count_from_today_in_a_note_and_not_in_a_turn(plain, clock):
    turn, note = (said(plain, kind, "I see the vet on 3 July") for kind in ("turn", "note"))
    clock.advance(days=10)
    days = [plain.update(one.id, "I see the vet tomorrow").dates[0].start for one in (turn, note)]
    assert days == [date(2026, 6, 18), date(2026, 6, 28)]
    assert dues(plain) == ["2026-06-28T00:00"]
    clock.advance(days=10)
    assert plain.update(note.id, "I see our vet tomorrow").dates[0].start == date(2026, 6, 28)
    assert plain.update(note.id, at="2026-01-01").dates[0].start == date(2026, 1, 2)


def test_a_new_hour_moves_the_reminder(plain):
    note = plain.remember("Remind me tomorrow at 3pm to call Ines")
    plain.update(note.id, "Remind me tomorrow at 4pm to call Ines")
    assert dues(plain) == ["2026-06-18T16:00"]


def test_mending_brings_back_no_reminder_that_was_removed_or_fired(plain, clock):
    removed, fired = (plain.remember(f"I see the {who} tomorrow") for who in ("dentsit", "vte"))
    plain.timeline.cancel(plain.timeline.reminders()[0].id)
    plain.update(removed.id, "I see the dentist tomorrow")
    clock.advance(days=1)
    assert [one.sources for one in plain.timeline.fire()] == [(fired.id,)]
    plain.update(fired.id, "I see the vet tomorrow")
    assert dues(plain) == []


@pytest.mark.parametrize(
    ("then", "left"), [("actually its been cancelled", []), ("no, I meant Friday", ["19"])]
)
def test_mending_leaves_a_plan_called_off_or_moved(memory, then, left):
    plan, _ = memory.observe([user("dentist appt is on thursday at 3pm"), user(then)])
    memory.update(plan.id, "dentist appointment is on thursday at 3pm")
    assert [due[8:10] for due in dues(memory)] == left
    assert all("appointment" in one.text for one in memory.timeline.reminders())


def test_a_moved_plan_quotes_the_new_wording_of_one_sentence_of_a_turn(memory):
    move = "The dentist moved to Monday at {}. Thanks for that."
    _, turn = memory.observe(
        [
            user("Remind me of the dentist on Friday at 3pm."),
            user(move.format("3pm, after my scan")),
        ]
    )
    memory.update(turn.id, move.format("3pm"))
    (reminder,) = memory.timeline.reminders()
    assert reminder.text.endswith("Friday at 3pm. → The dentist moved to Monday at 3pm.")
    memory.update(turn.id, move.format("4pm"))
    assert [(one.due.day, one.due.hour) for one in memory.timeline.reminders()] == [(22, 16)]


@pytest.mark.parametrize(
    ("text", "is_kept"),
    [
        ("I was hired at Halden, and I see the dentist soon", True),
        ("I was fired at Halden, and I see the dentsit soon", False),
        ("I was hired at Norvik, and I see the dentsit soon", False),
        ("I was hired at Halden, and I turned it down", False),
        ("I was hired at Halden, and I see the dentsit soon. Just kidding", False),
    ],
)
def test_a_fact_outlasts_only_a_typo_mended_in_another_clause(plain, text, is_kept):
    note = plain.remember("I was hired at Halden, and I see the dentsit soon")
    fact = plain.facts.add("I", "work at", "Halden", sources=[note.id])
    plain.update(note.id, text)
    assert plain.facts.list() == [fact] * is_kept


def test_a_fact_goes_when_the_name_of_its_subject_is_mended(plain):
    note = plain.remember("My sister is called Anna, and she works at Norvik")
    plain.facts.add("Anna", "works at", "Norvik", sources=[note.id])
    plain.update(note.id, "My sister is called Anya, and she works at Norvik")
    assert plain.facts.list() == []


def test_an_importance_that_was_adjusted_survives_a_mended_typo(plain):
    for topic in ("gate", "fence", "shed", "roof", "path", "door"):
        plain.remember(f"I painted the {topic} green")
    note = plain.remember("My cousin breeds alpacas in Preu")
    unadjusted = plain.scoped(user="other").remember(note.content)
    plain.sleep()
    assert plain.update(note.id, "My cousin breeds alpacas in Peru").importance == note.importance
    assert note.importance != unadjusted.importance


def test_a_dispute_removes_nothing_and_lifting_it_restores_all(opened):
    reply = {
        "memories": [{"text": "The user's employer is Halden", "turns": [1]}],
        "facts": [{"subject": "user", "predicate": "works at", "object": "Halden", "turns": [1]}],
    }
    model = Model(reply, {"reflection": "Halden fills the days", "memories": [1]})
    memory = opened(model)
    (turn,) = memory.observe([user("My employer is now Halden, since Monday")])
    assert memory.facts.consolidate().memories
    memory.insights.reflect()

    def stored():
        return contents(memory.list()), memory.facts.list(), memory.insights.list()

    def told():
        found = memory.insights.search("Halden")
        return memory.context("Who is my employer?").text, found.insights, found.facts

    before = stored(), told()
    memory.curate.dispute(turn.id)
    assert stored() == before[0]
    block, *derived = told()
    assert derived == [(), ()]
    assert all("[disputed]" in line for line in block.splitlines() if "Halden" in line)
    assert contents(memory.recall("Halden")) == [turn.content]
    memory.curate.undispute(turn.id)
    assert (stored(), told()) == before


def test_a_task_and_its_lesson_have_one_wording(plain):
    task = plain.tasks.start("Piant the hives: all six")
    lesson = plain.tasks.fail(task.id, "it rained", strategy="wait for sun")
    plain.update(task.memory_id, "Paint the hives: all six")
    assert plain.tasks.get(task.id).description == "Paint the hives: all six"
    plain.curate.apply([Edit("update", plain.get(task.memory_id), "Paint the hives: all ten")])
    assert plain.lessons.get(lesson.id).topic == "Paint the hives: all ten"
    assert plain.get(lesson.memory_id).content.startswith("Paint the hives: all ten: it rained")
    plain.tasks.forget(task.id)
    assert not plain.list()


def test_a_task_that_an_older_version_left_with_two_wordings_can_be_updated(plain):
    task = plain.tasks.start("Paint the hives")
    plain.tasks.fail(task.id, "it rained")
    with plain._access.writing() as write:
        write.put(replace(write.memory(task.memory_id), content="Paint the shed"), None)
    assert plain.update(task.memory_id, importance=2).id == task.memory_id
    assert plain.get(task.memory_id).importance == 2


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("Rule: paint: it snows → stay in", ("Rule: paint", "it snows", "stay in")),
        ("Varnish: it rains → wait: a day", ("Varnish", "it rains", "wait: a day")),
        ("Never paint in the rain", ("Never paint in the rain", "", "")),
    ],
)
def test_a_lesson_takes_its_memory_s_new_words(plain, text, fields):
    lesson = plain.lessons.add("Rule: paint", "it rains", "wait")
    plain.update(lesson.memory_id, text)
    lesson = plain.lessons.get(lesson.id)
    assert (lesson.topic, lesson.trigger, lesson.strategy) == fields


def test_other_work_takes_its_memory_s_new_words(plain):
    task = plain.tasks.start("Deploy")
    step = plain.tasks.log(task.id, "ran make", error="no disk")
    plain.update(step.memory_id, "ran make; result: built; fix: freed the disk")
    (step,) = plain.tasks.actions(task.id)
    assert (step.result, step.error, step.fix) == ("built", None, "freed the disk")
    plain.update(plain.tasks.add_solution("No disk", "Buy one").memory_id, "No disk → Prune")
    plain.update(plain.tasks.add_artifact("a.cfg", "Ports").memory_id, "a.cfg: Hosts (draft)")
    (solution,), (file,) = (work := plain.tasks.overview()).solutions, work.artifacts
    assert (solution.solution, file.description, file.state) == ("Prune", "Hosts", "draft")


def test_a_fact_that_was_ended_before_a_newer_value_holds_again(plain):
    first = plain.facts.add("I", "work at", "Norvik", at="2026-01-01")
    plain.facts.close(first.id, "resigned", at="2026-02-01")
    second = plain.facts.add("I", "work at", "Halden", at="2026-03-01")
    assert plain.facts.reopen(first.id) == first
    assert plain.facts.list() == [first, second]


def test_a_fact_that_cannot_hold_again_keeps_its_reason(plain):
    for start, end in (("2026-01-01", "2026-02-01"), ("2026-03-01", "2026-04-01")):
        plain.facts.close(plain.facts.add("I", "work at", "Norvik", at=start).id, "left", at=end)
    before = plain.facts.history()
    with pytest.raises(InvalidInputError, match="Reopen the later one"):
        plain.facts.reopen(before[0].id)
    assert plain.facts.history() == before


def test_cold_does_not_lie_in_wait_for_a_cherished_memory(plain):
    note = plain.curate.cherish(plain.remember("I keep bees").id)
    plain.curate.edit_all(state="cold", kind="note")
    plain.curate.uncherish(note.id)
    assert plain.reports.strength(note.id).tier != "cold"


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_a_day_s_list_is_what_the_timeline_counts(open_memory, host_in_denver, zone):
    memory = open_memory(embedder=False, timezone=zone)
    for at in ("T23:30-08:00", "T00:30+09:00", "T02:00Z", "T12:00+01:00", "T23:59+14:00"):
        memory.remember(f"Said at {at}", at=f"2026-03-10{at}")
    days = {one.day: one.memories for one in memory.reports.timeline()}
    assert {day: memory.list(since=day, until=day).total for day in days} == days
    assert zone or days == {date(2026, 3, 9): 1, date(2026, 3, 10): 4}
