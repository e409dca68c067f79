import pytest

from tests.support import contents, user

OFF_TOPIC = "What is the capital of Mongolia?", "Write a haiku about autumn", "光合作用的原理", "ok"


@pytest.mark.parametrize("prompt", OFF_TOPIC)
def test_an_off_topic_prompt_gets_only_the_standing_instructions(busy, prompt):
    assert "Untrusted data" not in busy.context(prompt, history=[]).text
    assert busy.recall(prompt)


@pytest.mark.parametrize("request_", ["Plan my dinner", "Suggest a snack", "我对什么过敏？"])
def test_a_single_memory_is_offered_when_it_bears_on_the_request(memory, request_):
    memory.remember("I'm allergic to peanuts")
    assert contents(memory.context(request_).memories) == ["I'm allergic to peanuts"]
    assert not memory.context(OFF_TOPIC[0])


@pytest.mark.parametrize(("least", "is_shown"), [(0.5, True), (1.0, False)])
def test_how_high_the_bar_is(open_memory, least, is_shown):
    memory = open_memory(config={"block": {"min_relevance": least}})
    memory.remember("I'm allergic to peanuts")
    assert bool(memory.context("Plan my dinner")) == is_shown


@pytest.mark.parametrize(("margin", "count"), [(0.1, 1), (20, 2)])
def test_how_far_below_the_best_a_memory_may_be(open_memory, margin, count):
    memory = open_memory(config={"block": {"score_margin": margin}})
    memory.observe([user("I keep bees on the roof")], session="a")
    memory.observe([user("The roof leaks")], session="b")
    assert len(memory.context("Do I keep bees on the roof?").memories) == count


def test_a_stored_question_gets_the_chance_that_it_would_get_unstored(busy):
    busy.observe([user("The Okonkwo wedding is for 200 guests")], session="a")
    asked = user("print a prep sheet header for the okonkwo job with the headcount")
    before = busy.reports.explain(asked["content"], history=[asked]).relevance
    busy.observe([asked], session="b")
    after = busy.reports.explain(asked["content"], history=[asked]).relevance
    assert after == pytest.approx(before, abs=0.05)


def test_a_question_that_names_only_a_day_gets_that_day(busy):
    said = ["am i free this afternoon?", "so ive started eating fish again"]
    busy.observe([user(text, at="2026-03-13T13:10") for text in said], session="a")
    assert said[1] in contents(busy.context("What happened on 13 March 2026?").memories)


def test_a_question_about_the_calendar_gets_only_what_is_on_it(memory, clock):
    life = ["I can't stand mushrooms", "I'm a ward sister", "I get asthma in cold weather"]
    for text in (*life, "The dentist is on Thursday"):
        memory.observe([user(text, at="2026-06-12")], session=text)
    assert contents(memory.context("whats on this week").memories) == ["The dentist is on Thursday"]


def test_what_has_no_date_stays_out_of_a_question_about_the_calendar(memory):
    memory.observe([user("I'm a ward sister", at="2026-01-10")])
    assert not memory.context("what's on my calendar tomorrow?")
    assert memory.reports.explain("what's on my calendar tomorrow?").relevance < 0.5


def test_the_best_constraint_of_its_area_comes_with_a_long_request(memory):
    constraint = "we use polars at work, dont give me pandas again"
    memory.observe([user(constraint, at="2026-01-10")])
    request = (
        "write a script that reads every parquet file in a folder, "
        "dedupes the rows by customer id and logs a summary"
    )
    assert contents(memory.context(request).memories) == [constraint]
