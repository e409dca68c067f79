"""The clock stands at 09:00 on Wednesday 17 June 2026."""

import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import assistant, contents, user
from vividmemory.read import reminders
from vividmemory.text.dates.clock import find_time

pytestmark = pytest.mark.no_encoder

UNRELATED = "Explain photosynthesis"


def times_due(memory):
    return [f"{reminder.due:%d %H:%M}" for reminder in memory.timeline.reminders()]


def told(memory, query=UNRELATED):
    block = memory.context(query)
    memory.reinforce(one.id for one in block.memories)
    return block.text


@pytest.mark.parametrize(
    ("text", "due"),
    [
        ("Remind me in two hours to take my pills.", "17 11:00"),
        ("Can you remind me in half an hour?", "17 09:30"),
        ("remind me in an hour and a half to stir the stew", "17 10:30"),
        ("Remind me in 45 mins about the oven", "17 09:45"),
        ("Remind me tonight to lock the shed", "17 20:00"),
        ("Remind me at 3pm tomorrow to call Sam.", "18 15:00"),
        ("Remind me at 3 p.m. tomorrow to call Sam.", "18 15:00"),
        ("Remind me on Friday at 7:15 to leave", "19 07:15"),
        ("Remind me tomorrow morning to run", "18 08:00"),
        ("Remind me at 8 to stretch", "17 20:00"),
        ("Remind me at 8am to stretch", "18 08:00"),
        ("Remind me at 17:30 to stretch", "17 17:30"),
        ("Remind me tomorrow about my 3pm meeting", "18 00:00"),
        ("Remind me tomorrow that the match is at 10:30", "18 00:00"),
        ("I see the dentist tomorrow at 3pm", "18 00:00"),
        ("两小时后提醒我吃药", "17 11:00"),
        ("过二十分钟提醒我关火", "17 09:20"),
        ("一个半小时以后提醒我", "17 10:30"),
        ("明天下午三点提醒我开会", "18 15:00"),
        ("今晚十点半提醒我锁门", "17 22:30"),
        ("明天早上提醒我早一点出门", "18 08:00"),
        ("Remind me what I said this evening", None),
        ("You remind me of my aunt at night", None),
        ("I land in two hours", None),
        ("Don't remind me about Friday.", None),
        ("I won't be at the party on Friday.", None),
        ("The concert on Friday is cancelled", None),
        ("周五不用提醒我", None),
        ("我周五不去聚会了", None),
        ("I can't come on Friday, but I will come on Saturday", "20 00:00"),
        ("The demo was moved from June 19 to June 23", "23 00:00"),
        ("The demo was moved to June 23", "23 00:00"),
        ("Don't let me forget the bins on Friday", "19 00:00"),
        ("I can't wait for the party on Friday", "19 00:00"),
        ("I won't be home until Friday", "19 00:00"),
    ],
)
def test_when_it_is_due(memory, text, due):
    memory.observe([user(text)])
    assert times_due(memory) == ([due] if due else [])


@given(
    st.lists(
        st.sampled_from(
            [*"十两零三半个点分后过:. 09", "小时", "in ", "at ", "half  an", " hours", "pm", "晚上"]
        )
    )
)
def test_no_wording_of_a_time_is_an_error_or_in_the_past(parts):
    now = datetime(2026, 6, 17, 9, tzinfo=UTC)
    assert (find_time("".join(parts), now, None) or now) >= now


def test_a_time_is_the_users_own_and_an_earlier_chat_does_not_spend_it(memory, clock):
    memory = memory.scoped(timezone="Asia/Shanghai")
    memory.observe([user("Remind me at 3pm tomorrow to call Sam.")])
    clock.advance(hours=21)
    assert "Sam" in told(memory, "Who will I call?")
    assert memory.timeline.fire() == []
    clock.advance(hours=1)
    assert "call Sam" in told(memory)


def test_one_that_was_asked_for_or_set_by_hand_waits_until_it_is_told(memory, clock):
    memory.observe([user("Remind me on June 20 to pay the rent."), user("I swim on June 20")])
    memory.timeline.remind("Water the fig", "2026-06-19")
    clock.advance(days=40)
    text = told(memory)
    assert ("rent" in text, "fig" in text, "swim" in text) == (True, True, False)
    assert not told(memory)


@pytest.mark.parametrize(
    ("turn", "left"),
    [
        (user("Don't remind me about the party."), ["dentist", "体检"]),
        (user("I won't be at the party on Friday."), ["dentist", "体检"]),
        (user("Please don't remind me about Friday"), ["体检"]),
        (user("不用提醒我体检了"), ["party", "dentist"]),
        (user("Ugh, don't remind me!"), ["party", "dentist", "体检"]),
        (user("I won't be at the office on Friday."), ["party", "dentist", "体检"]),
        (user("What if I can't go to the party on Friday?"), ["party", "dentist", "体检"]),
        (assistant("I won't be at the party on Friday."), ["party", "dentist", "体检"]),
    ],
)
def test_a_later_refusal_withdraws_what_it_names(memory, turn, left):
    plans = {
        "party": "The party is on Friday",
        "dentist": "I see the dentist on Friday",
        "体检": "我周六去体检",
    }
    memory.observe(map(user, plans.values()))
    memory.observe([turn])
    assert [one.text for one in memory.timeline.reminders()] == [plans[name] for name in left]


def test_a_long_note_reminds_with_the_passage_of_that_day(memory):
    compost = "Turn the compost and keep it as damp as a sponge. " * 9
    text = f"{compost}My locker code at the gym is 4471. {compost}The plumber comes tomorrow."
    note = memory.remember(text)
    assert "plumber" in memory.timeline.reminders()[0].text
    assert "4471" in memory.context("What is my locker code?").text
    memory.update(note.id, text.replace("plumber", "roofer"))
    assert "roofer" in memory.timeline.reminders()[0].text


@pytest.mark.parametrize("sleeps", [False, True])
def test_repeats_take_one_place_and_are_spent_together(memory, clock, sleeps):
    for text in [*["My dentist appointment is on June 19"] * 3, "My flight to Oslo is on June 19"]:
        memory.observe([user(text, at=clock.now)])
        clock.advance(minutes=5)
    assert len(memory.timeline.reminders()) == 4
    if sleeps:
        assert memory.sleep().merged
    clock.advance(days=2)
    text = told(memory)
    assert (text.count("dentist"), text.count("Oslo")) == (1, 1)
    assert memory.timeline.reminders() == []


def test_reinforcing_spends_none_that_a_block_would_not_tell(memory, clock):
    note = memory.remember("I see the dentist tomorrow")
    clock.advance(days=4)
    memory.reinforce([note.id])
    assert len(memory.timeline.fire()) == 1


def test_a_reworded_note_stays_on_the_day_that_was_set_by_hand(memory):
    reminder = memory.timeline.remind("Call mum", "2026-06-19T18:00")
    memory.update(reminder.sources[0], "Call mum and dad")
    assert contents(memory.timeline.upcoming()) == ["Call mum and dad"]


def test_a_block_does_not_go_through_the_reminders_of_the_past(memory, monkeypatch):
    for year in range(1900, 2000):
        memory.timeline.remind(f"Chore {year}", f"{year}-06-01")
    memory.timeline.fire()
    memory.context(UNRELATED)
    looked_at, due = [], reminders.due_timestamp
    monkeypatch.setattr(reminders, "due_timestamp", lambda one: looked_at.append(one) or due(one))
    memory.context(UNRELATED)
    assert 0 < len(looked_at) < 40


DENTIST = "I see the dentist on Thursday"


@pytest.mark.parametrize("is_one_call", [False, True])
@pytest.mark.parametrize(
    ("plan", "change", "due"),
    [
        (DENTIST, "The dentist is now on Friday", "19 00:00"),
        (DENTIST, "Actually, my dentist appointment was moved to Monday.", "22 00:00"),
        (DENTIST, "They rescheduled the dentist for 3pm on June 25", "25 00:00"),
        (DENTIST, "The dentist is on Saturday instead", "20 00:00"),
        (DENTIST, "Thursday's dentist visit got pushed back to Friday", "19 00:00"),
        (DENTIST, "The dentist is now today", None),
        ("The demo is on June 19", "Sam moved the demo from Friday to Tuesday", "23 00:00"),
        ("My flight to Oslo is on Friday", "My flight is postponed until Sunday", "21 00:00"),
        ("Remind me about the party on Friday", "The party is Saturday now", "20 00:00"),
        ("我周四去看牙医", "牙医改到周五了", "19 00:00"),
        ("我周六去体检", "体检改到明天了", "18 00:00"),
        ("The party is on Friday", "The party on Friday is cancelled", None),
    ],
)
def test_a_plan_that_moves_takes_its_reminder_along(open_memory, plan, change, due, is_one_call):
    memory, turns = open_memory(embedder=False), [user(plan, importance=5), user(change)]
    for batch in [turns] if is_one_call else [turns[:1], turns[1:]]:
        memory.observe(batch)
    assert times_due(memory) == ([due] if due else [])
    assert {one.text for one in memory.timeline.reminders()} <= {f"{plan} → {change}"}


@pytest.mark.parametrize(
    ("plans", "turn"),
    [
        ([DENTIST], user("The party is now on Friday")),
        ([DENTIST], user("I also see the dentist on Friday")),
        ([DENTIST], user("Was the dentist moved to Friday?")),
        ([DENTIST], user("The dentist wasn't moved to Friday")),
        ([DENTIST], user("The dentist might be moved to Friday")),
        ([DENTIST], user("Last time the dentist was moved to June 10")),
        ([DENTIST], user("I cancelled my gym membership")),
        ([DENTIST], user("yoga is cancelled")),
        ([DENTIST], user("I won't be home until Friday")),
        ([DENTIST], user("actually its been cancelled", name="Bo")),
        ([DENTIST], user("actually its been cancelled", session="another")),
        ([DENTIST], user("Proofread this:\n> The dentist is cancelled")),
        (["Lunch with Sam is on Friday", "Lunch with Bo is on Friday"], user("Lunch is cancelled")),
        ([DENTIST], user("The dentist is now on Thursday at four")),
        ([DENTIST], user("The dentist was moved from June 23 to June 25")),
        ([DENTIST], user("The dentist is now on Friday", name="Bo")),
        ([DENTIST], assistant("The dentist is now on Friday")),
        ([DENTIST, "Tim sees the dentist on Saturday"], user("The dentist is now on Monday")),
        (["I fly to Porto on Thursday"], user("I'm moving to Porto until Sunday")),
        (["Remind me tomorrow to buy a cake for the party"], user("The party is now on Sunday")),
        (["我周四去看牙医"], user("牙医没有改到周五")),
    ],
)
def test_what_does_not_clearly_move_a_plan_keeps_its_reminder(open_memory, plans, turn):
    memory = open_memory(embedder=False)
    memory.observe(user(plan, importance=5) for plan in plans)
    memory.observe([turn])
    assert set(plans) <= {one.text for one in memory.timeline.reminders()}


def test_a_plan_moves_again_whatever_was_on_an_earlier_day(open_memory, clock):
    memory = open_memory(embedder=False)
    memory.remember(DENTIST)
    clock.advance(days=7)
    for text in (DENTIST, "The dentist is now on Friday", "The dentist was moved to Monday"):
        memory.observe([user(text)])
    assert times_due(memory) == ["18 00:00", "29 00:00"]


def test_an_imported_history_leaves_only_the_last_day_of_a_plan(open_memory, tmp_path):
    file = tmp_path / "chat.json"
    file.write_text(json.dumps([user(DENTIST), user("The dentist is now on Friday")]))
    memory = open_memory(embedder=False)
    memory.admin.import_file(file)
    assert times_due(memory) == ["19 00:00"]


APPOINTMENT = "dentist appt is on thursday at 3pm"


@pytest.mark.parametrize("embedder", [None, False])
@pytest.mark.parametrize(
    ("turn", "due"),
    [
        ("actually its been cancelled", None),
        ("no, I meant Friday", "19 00:00"),
        ("sorry typo, 24th", "24 00:00"),
        ("sorry, friday not thursday", "19 00:00"),
    ],
)
def test_the_next_turn_needs_no_name_for_the_plan(open_memory, embedder, turn, due):
    memory = open_memory(embedder=embedder)
    memory.observe([user(APPOINTMENT), assistant("Noted.")])
    memory.observe([user(turn)])
    assert times_due(memory) == ([due] if due else [])
    assert all(APPOINTMENT in one.text for one in memory.timeline.reminders())


def test_a_later_turn_that_names_no_plan_moves_none(memory):
    memory.observe([user(APPOINTMENT), user("What is a glacier?"), user("It was moved to Friday")])
    assert APPOINTMENT in [one.text for one in memory.timeline.reminders()]


def test_a_later_cancellation_names_its_plan(memory, clock):
    memory.observe([user("I see the dentist on June 25"), user("The party is on June 25")])
    clock.advance(days=2)
    memory.observe([user("the dentist got cancelled")])
    assert [one.text for one in memory.timeline.reminders()] == ["The party is on June 25"]


def test_a_corrected_hour_moves_a_reminder(memory):
    memory.observe([user("Remind me on June 25 at 3pm to call Sam"), user("sorry, I meant 4pm")])
    assert times_due(memory) == ["25 16:00"]


def test_a_plan_that_moves_to_this_day_of_the_week_moves_to_the_next_week(memory, clock):
    today = clock()
    memory.observe([user(DENTIST), user(f"The dentist is now on {today:%A}")])
    assert times_due(memory) == [f"{today.day + 7} 00:00"]


def test_a_cancellation_may_say_when_it_was_made(memory):
    memory.observe([user("The car goes to the garage on June 25")])
    memory.observe([user("I rang yesterday and cancelled the garage")], session="later")
    assert times_due(memory) == []


@pytest.mark.parametrize(
    "plan", ["My sister's birthday dinner is on Friday", "dentist friday at 3"]
)
def test_a_plan_with_no_tense_is_yet_to_come(memory, plan):
    memory.observe([user(plan)])  # on a Monday, so last Friday is nearer
    assert times_due(memory) == ["19 00:00"]


def test_a_day_of_the_month_needs_no_article(memory):
    memory.observe([user("remind me on 20th to send the invoice")])
    assert times_due(memory) == ["20 00:00"]


def test_a_moved_reminder_keeps_its_hour_and_week_and_goes_when_the_plan_is_forgotten(memory):
    (plan,) = memory.observe([user("Remind me on June 25 at 3pm to call Sam")])
    memory.observe([user("no, I meant Friday")])
    assert times_due(memory) == ["26 15:00"]
    memory.forget(plan.id)
    assert times_due(memory) == []


@pytest.mark.parametrize(
    "pasted",
    [
        "\n".join(f"2026-06-2{n} 04:00 job {n} will run, and a backup is due." for n in range(5)),
        "> Remind me on June 20 to pay the rent.",
        "```\nI fly to Oslo on June 20\n```",
    ],
)
def test_pasted_text_sets_none(memory, pasted):
    memory.observe([user(f"I see the dentist on Friday. Why does this look wrong?\n{pasted}")])
    assert times_due(memory) == ["19 00:00"]


def test_a_lesson_that_names_a_day_sets_no_reminder(memory):
    memory.lessons.add("Deploys", "it is Friday", "wait until Monday")
    assert memory.timeline.reminders() == []
