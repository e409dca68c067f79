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
    assert (found[chat[1]["content"]], found["Any more bees?"]) == ("echo", "no_bearing")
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
