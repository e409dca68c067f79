"""Corrections, changes and look-alikes: the outdated value never comes without the current one."""

import pytest

from tests.support import assistant, contents, user

CORRECTIONS = [
    ("my flight to berlin is on the 14th", "sorry typo, 24th", "when is my flight?"),
    ("my daughters name is ana", "*anna", "what is my daughter called?"),
    ("im allergic to penicillin", "oops thats my husband not me", "what am i allergic to?"),
    ("dentist appt is on thursday at 3pm", "actually its been cancelled", "when is the dentist?"),
]


@pytest.mark.parametrize(("wrong", "right", "query"), CORRECTIONS)
def test_a_correction_comes_first_and_is_never_left_behind(memory, wrong, right, query):
    memory.observe([user(wrong), assistant("Noted."), user(right), assistant("Fine.")], session="a")
    assert contents(memory.recall(query, 2)) == [right, wrong]
    assert f"[correction]: {right}" in memory.context(query).text
    for budget in range(30, 110, 4):
        text = memory.context(query, budget).text
        assert right in text or wrong not in text


def test_a_correction_belongs_to_its_own_speaker(memory):
    said = [("my flight is on the 14th", "Odile"), ("sorry typo, 24th", "Bram")]
    memory.observe([user(text, name=name) for text, name in said], session="a")
    assert "[correction]" not in memory.context("when is Odile's flight?").text


@pytest.mark.parametrize(
    ("old", "new", "query"),
    [
        (
            "I'm employed by Tessaly Freight",
            "I started at Orbin Labs this week",
            "Who is my employer?",
        ),
        (
            "Coffee is my favourite drink",
            "I've gone off coffee completely",
            "What do I like to drink?",
        ),
        ("My daughter is 6", "My daughter is 7 now", "How old is my daughter?"),
    ],
)
def test_a_later_value_comes_first(memory, old, new, query):
    memory.observe([user(old, at="2026-01-10")], session="a")
    memory.observe([user(new, at="2026-06-01")], session="b")
    assert contents(memory.recall(query)) == [new, old]
    assert new in memory.context(query).text


def test_a_value_that_returns_is_the_current_one(memory):
    for month, drink in enumerate(["lemonade", "cocoa", "lemonade"], 1):
        memory.observe(
            [user(f"My favourite drink is {drink}", at=f"2026-0{month}-10")], session=str(month)
        )
    assert memory.recall("What is my favourite drink?")[0].memory.at.month == 3
    assert memory.context("What is my favourite drink?").lines[-1].text.endswith("lemonade")


def test_a_question_about_a_period_gets_the_value_of_that_time(memory):
    memory.observe([user("I work at Norvik", at="2025-11-10")], session="a")
    memory.observe([user("I now work at Halden", at="2026-05-03")], session="b")
    assert "Norvik" in memory.recall("Where did I work in April 2026?")[0].excerpt


@pytest.mark.parametrize(
    ("fact", "later", "query"),
    [
        ("I drive a Skoda", "My wife drives a Volvo now", "What car do I drive?"),
        (
            "Wanda is CTO at Fernlea",
            "Wanda hosts Fernlea's quiz night",
            "What is Wanda's job at Fernlea?",
        ),
    ],
)
def test_what_changes_nothing_is_no_update(memory, fact, later, query):
    memory.observe([user(fact, at="2026-01-10")], session="a")
    memory.observe([user(later, at="2026-06-01")], session="b")
    assert memory.recall(query)[0].excerpt == fact
    assert "[update]" not in memory.context(query).text


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("I opted in to the newsletter", "I opted out of the newsletter"),
        ("I take my pill before breakfast", "I take my pill after breakfast"),
        ("I have a flight to Berlin", "I have a flight from Berlin"),
        ("My blood type is A+", "My blood type is A-"),
    ],
)
def test_opposites_are_no_duplicates_even_after_sleep(memory, clock, first, second):
    for text in (first, second):
        memory.observe([user(text)], session=text)
        clock.advance(days=2)
    memory.sleep()
    assert contents(memory.context(f"Is it true that {first}?").memories).count(second) == 1
    assert first in memory.context(f"Is it true that {second}?").text


def test_in_a_group_i_is_whoever_asks(memory):
    said = {"Odile": "I'm allergic to walnuts", "Bram": "I'm allergic to penicillin"}
    memory.observe([user(text, name=name) for name, text in said.items()], session="a")
    for name, text in said.items():
        asked = user("What am I allergic to?", name=name)
        assert memory.recall(asked["content"], history=[asked])[0].excerpt == text


def test_a_new_number_corrects_the_last_turn_that_had_one(memory):
    said = (
        "My dentist appointment is on the 14th of March.",
        "It is with Dr Patel.",
        "sorry typo, 24th",
    )
    memory.observe(map(user, said), session="a")
    assert "24th" in memory.context("When is my dentist appointment?").text


def test_a_private_update_is_not_volunteered_and_neither_is_what_it_replaced(memory):
    memory.observe([user("I live in Paris.", at="2026-01-10")], session="a")
    (moved,) = memory.observe([user("I moved to Berlin to escape my ex.")], session="b")
    memory.update(moved.id, privacy="private")
    assert not memory.context("Suggest a cafe in Paris")
    assert "Berlin" in memory.context("When did I move to Berlin?").text


@pytest.mark.parametrize(
    ("old", "look_alike", "query"),
    [
        ("I drive a Dacia", "My neighbour drives a Lexus now", "What car do I drive?"),
        ("I work at Norvik", "My brother has started at Halden", "Where do I work?"),
    ],
)
def test_someone_elses_change_ranks_below_the_users_own(memory, old, look_alike, query):
    memory.observe([user(old, at="2026-01-10")], session="a")
    memory.observe([user(look_alike, at="2026-05-10")], session="b")
    own, theirs = memory.recall(query)
    assert own.excerpt == old
    assert theirs.signals["someone_else"] < own.signals["someone_else"]
    assert "[update]" not in memory.context(query).text


@pytest.mark.parametrize(
    ("told", "next_turn"),
    [
        ("my son is obsessed with sharks", "oh and the lisbon trip is off, i cant get the leave"),
        ("I keep three hives of bees", "Friday's book club has been cancelled, by the way"),
    ],
)
def test_calling_off_something_else_leaves_the_turn_before_alone(memory, told, next_turn):
    memory.observe([user(told), assistant("I see."), user(next_turn)], session="a")
    assert next_turn not in memory.context(f"Remind me: {told}?").text
    assert [entry.text for entry in memory.profile.list()] == [told]


def test_what_moved_a_reminder_comes_with_the_old_day(memory, clock):
    plan, move = "The Fuchs cover is due on June 25", "Katrin rang, the cover is now due on July 2"
    memory.observe([user(plan)], session="a")
    clock.advance(days=2)
    memory.observe([user(move)], session="b")
    for budget in range(30, 110, 8):
        text = memory.context("What am I doing for Fuchs?", budget).text
        assert move in text or plan not in text
    assert plan in text


def test_a_reminder_comes_with_a_cancellation_that_shares_no_word(memory, clock):
    memory.observe([user("My mother comes to visit on Friday")], session="a")
    clock.advance(days=1)
    memory.observe([user("mum isnt coming after all, she has the flu")], session="b")
    clock.advance(days=2)
    text = memory.context("Anything on today?").text
    assert "flu" in text or "mother" not in text
    assert "flu" in memory.context("When does my mother visit?").text


def test_turns_of_one_moment_are_told_in_their_order(memory):
    wrong, right, query = CORRECTIONS[0]
    memory.observe([user(wrong), user(right)], session="a")
    text = memory.context(query).text
    assert text.index(wrong) < text.index(right)


def test_a_short_correction_is_not_given_the_assistants_question(memory):
    wrong, right, query = CORRECTIONS[0]
    memory.observe([user(wrong), assistant("Nice. Need a hotel?"), user(right)], session="a")
    assert f"user [correction]: {right}" in memory.context(query).text


def test_a_plan_of_its_own_corrects_no_constraint(memory):
    said = ["i get asthma in cold weather", "dentist is friday at 3 so not that day"]
    memory.observe([user(said[0]), assistant("Run on Monday and Friday."), user(said[1])])
    assert [entry.text for entry in memory.profile.list()] == said[:1]


def test_what_reads_as_no_correction_is_never_marked_as_one(memory):
    said = [user("my wifi keeps dropping"), assistant("Change the channel."), user("that worked!!")]
    memory.observe(said, session="a")
    text = memory.context("what was wrong with my wifi?").text
    assert "keeps dropping" in text and "[correction]" not in text


def test_an_update_that_shares_only_the_question_comes_first(memory):
    old, new = "My manager is Declan", "After the reorg I report to Shalini"
    for day, text in enumerate([old, new], 1):
        memory.observe([user(text, at=f"2026-05-0{day}")], session=text)
    assert contents(memory.recall("who's my manager at the moment", 2)) == [new, old]
