"""`reports.explain` gives the block that `context` does, and accounts for every candidate."""

import pytest

from tests.support import assistant, tool_call, tool_result, user
from vividmemory import InvalidInputError

NOTES = (
    "I keep bees on the roof",
    "The bees swarmed in May, and I lost a queen",
    "My cat is called Miso",
    "I moved to Porto",
    "我对花生过敏",
)
QUERIES = "Do I keep bees?", "我对什么过敏？", "What do you know about me?", "Thanks!", ""


@pytest.fixture
def memory(open_memory):
    return open_memory(embedder=False)


def reasons(explanation):
    return {one.hit.memory.content: one.left_out for one in explanation.candidates}


@pytest.mark.parametrize("profile", ["assistant", "companion"])
def test_the_block_is_the_same_and_each_candidate_is_in_it_or_has_a_reason(open_memory, profile):
    memory = open_memory(profile=profile).scoped(shared=["handbook"])
    memory.space("handbook").remember("Bees need water nearby")
    memory.pins.add("Be brief")
    for note in NOTES:
        memory.remember(note)
    for query in QUERIES:
        for options in ({}, {"budget": 60}, {"budget": 0}, {"limit": 1}, {"kind": "turn"}):
            why = memory.reports.explain(query, **options)
            assert why.block == memory.context(query, **options)
            for one in why.candidates:
                assert (one.left_out is None) == (one.hit.memory in why.block.memories)
                assert one.hit.score == pytest.approx(sum(one.hit.signals.values()))


@pytest.mark.parametrize("query", ["Go ahead", "Database connection refused. Do I keep bees?"])
@pytest.mark.parametrize("budget", [0, 60, 800])
def test_the_same_holds_in_the_middle_of_a_turn_whose_tool_failed(memory, query, budget):
    lesson = memory.lessons.add("Database", "database connection refused", "restart the pool")
    wasps = memory.remember("I keep wasps")
    memory.remember(NOTES[0])
    previous = memory.context("Do I keep wasps?")
    memory.curate.dispute(wasps.id)
    call = assistant(None, tool_calls=[tool_call("1")])
    history = [user(query), call, tool_result("1", "Error: database connection refused")]
    why = memory.reports.explain(query, budget=budget, history=iter(history), previous=previous)
    assert why.block == memory.context(query, budget, history=history, previous=previous)
    shown = {one.id for one in why.block.memories}
    assert budget < 800 or (lesson.memory_id in shown and why.block.disputed == (wasps.id,))
    assert all((one.left_out is None) == (one.hit.memory.id in shown) for one in why.candidates)
    assert why.relevance == memory.reports.explain(query, history=history[:1]).relevance


def test_no_room_and_off_topic(memory):
    memory.remember("I keep bees on the roof")
    assert [*reasons(memory.reports.explain("Do I keep bees?")).values()] == [None]
    assert [*reasons(memory.reports.explain("Do I keep bees?", budget=5)).values()] == ["budget"]
    why = memory.reports.explain(
        "Explain how a gambrel roof distributes snow load, compared with a mansard or gable design"
    )
    assert why.relevance < 0.5 and [*reasons(why).values()] == ["off_topic"]


def test_echoes_questions_and_duplicates(open_memory):
    memory = open_memory(config={"block": {"min_relevance": 0.01}})
    said = "I keep bees on the roof of my flat"
    chat = user(said), assistant("You keep bees on the roof of your flat"), user("Any more bees?")
    memory.observe(chat, session="one")
    memory.observe([user(f"{said}!")], session="two")
    found = reasons(memory.reports.explain("Where do I keep bees?"))
    assert (found[chat[1]["content"]], found["Any more bees?"]) == ("echo", "only_asks")
    assert {found[said], found[f"{said}!"]} == {None, "duplicate"}


def test_a_failed_task_is_said_by_its_lesson(memory):
    memory.tasks.fail(memory.tasks.start("Paint the hives").id, "It rained")
    found = reasons(memory.reports.explain("Did I paint the hives?"))
    assert found.pop("Paint the hives") == "said_already"
    assert [*found.values()] == [None]


def test_far_behind(open_memory):
    memory = open_memory(embedder=False, config={"block": {"score_margin": 0.01}})
    for note in NOTES[1::-1]:
        memory.remember(note)
    found = reasons(memory.reports.explain("Do I keep bees on the roof?"))
    assert found == {NOTES[0]: None, NOTES[1]: "far_behind"}


def test_another_time_is_only_looked_at(memory, clock):
    note = memory.remember("I keep bees", expires="2026-12-31")
    strength = memory.reports.strength(note.id)
    later = memory.reports.explain("Do I keep bees?", at="2026-07-17T09:00Z")
    faded = memory.reports.strength(note.id, at="2026-07-17T09:00Z")
    assert not memory.reports.explain("Do I keep bees?", at="2027-01-01").candidates
    assert memory.reports.strength(note.id) == strength != faded
    clock.advance(days=30)
    assert later == memory.reports.explain("Do I keep bees?")
    assert faded == memory.reports.strength(note.id)
    with pytest.raises(InvalidInputError, match="at is not a date"):
        memory.reports.explain("bees", at="soon")


def test_a_sealed_memory_is_no_candidate(memory):
    memory.remember("I keep bees", privacy="sealed")
    assert not memory.reports.explain("Do I keep bees?").candidates


def fates(explanation):
    """By the last words of each line."""
    return {one.text.rpartition(": ")[2]: (one.reason, one.left_out) for one in explanation.lines}


def candidate(explanation, memory):
    return next(one for one in explanation.candidates if one.hit.memory.id == memory.id)


def test_a_reminder_is_not_passed_off_as_a_match(open_memory):
    memory = open_memory()
    memory.remember("I can't eat peanuts")
    reminder = memory.timeline.remind("Order jars", "2026-06-17")
    why = memory.reports.explain("What can't I eat?")
    assert fates(why) == {"I can't eat peanuts": ("match", None), "Order jars": ("due", None)}
    jars = candidate(why, memory.get(reminder.sources[0]))
    assert (jars.left_out, jars.shown_as) == (None, "due") and jars.not_recalled


def test_every_reason_agrees_with_the_numbers_beside_it(open_memory):
    memory, seen = open_memory(config={"block": {"min_relevance": 0.05}}), set()
    for note in (*NOTES, "I can't eat peanuts", "The boiler was serviced"):
        memory.remember(note)
    for query in (*QUERIES, "What can't I eat?", "Where do I live?", "Explain photosynthesis"):
        why = memory.reports.explain(query)
        rows = [row.text for row in why.block.lines if row.text.startswith("- ")]
        assert [f"- {one.text}" for one in why.lines if not one.left_out] == rows
        for one in (one for one in why.candidates if one.chance and one.shown_as != "portrait"):
            seen.add(reason := one.not_recalled)
            is_under = one.chance.value < one.chance.needed
            assert is_under == (reason in ("off_topic", "small_talk", "far_behind"))
            bears = any(ground.value >= ground.needed for ground in one.grounds)
            assert is_under or bears == (reason != "no_bearing")
            assert one.gap == pytest.approx(why.candidates[0].hit.score - one.hit.score)
    assert seen >= {None, "small_talk", "far_behind", "no_bearing"}


def test_only_a_turn_with_a_matching_neighbour_scores_for_it(open_memory):
    memory, query = open_memory(), "Where do I keep bees?"
    note = memory.remember("I keep bees on the roof")
    _, reply = memory.observe([assistant("Where do you keep bees?"), user("Up there, mostly")])
    why = memory.reports.explain(query)
    for name in ("nearby_words", "nearby_meaning"):
        assert candidate(why, note).hit.signals[name] == pytest.approx(0, abs=1e-6)
    assert candidate(why, reply).hit.signals["nearby_meaning"] > 0.1
    scores = {hit.memory.id: hit.score for hit in memory.recall(query)}
    assert candidate(why, note).hit.score == pytest.approx(scores[note.id])


def test_the_parts_that_need_no_match_say_what_brought_them(open_memory):
    memory = open_memory().scoped(session="chat")
    memory.pins.add("Be brief")
    memory.goals.add("Sell honey")
    memory.facts.add("user", "keeps", "bees")
    memory.profile.add("Answer in French", "instruction")
    memory.profile.add("In code reviews, be blunt", "instruction", conditional=True)
    memory.observe([user("Don't remember this, but I'm leaving my job")])
    why = memory.reports.explain("Do I keep bees?")
    assert [(one.reason, one.left_out) for one in why.lines] == [
        *((reason, None) for reason in ("pin", "instruction", "goal", "fact", "notice")),
        ("conditional", "condition"),
    ]
    assert "leaving" not in repr(why)
    review = fates(memory.reports.explain("Review this code for me"))
    assert review["In code reviews, be blunt"] == ("conditional", None)
    tight = fates(memory.reports.explain("Do I keep bees?", budget=10))
    assert (tight["Be brief"], tight["Answer in French"]) == (
        ("pin", "budget"),
        ("instruction", "share"),
    )


def test_a_constraint_and_a_correction(open_memory, clock):
    memory = open_memory()
    memory.observe([user("im on warfarin since the clot last yr")], session="one")
    chat = user("my flight to berlin is on the 14th"), user("sorry typo, 24th")
    wrong, _ = memory.observe(chat, session="two")
    clock.advance(days=60)
    found = fates(memory.reports.explain("is ibuprofen ok for a headache"))
    assert found["im on warfarin since the clot last yr"] == ("constraint", None)
    why = memory.reports.explain("Which city is my flight to?", limit=2)
    (right,) = (one for one in why.lines if "24th" in one.text)
    assert (right.revises, right.left_out) == ((wrong,), None)
    tight = fates(memory.reports.explain("Which city is my flight to?", budget=5))
    assert tight[wrong.content][1] == "needs_revision"


def test_what_is_retired_is_not_called_said_already(open_memory):
    memory = open_memory()
    (turn,) = memory.observe([user("I'm allergic to peanuts. My cat is called Miso.")])
    memory.profile.retire(next(one.id for one in memory.profile.list() if "peanuts" in one.text))
    why = memory.reports.explain("Am I allergic to peanuts?")
    assert candidate(why, turn).left_out == "ended"


def test_the_bar_is_no_reason_in_a_portrait(memory):
    memory.observe([user("I keep bees"), assistant("What do you know about bees?")])
    left_out = {
        one.left_out for one in memory.reports.explain("What do you know about me?").candidates
    }
    assert left_out == {None, "portrait"}
