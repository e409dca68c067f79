"""No tool shows, changes or forgets a sealed memory, or what was derived from one."""

import json

import pytest

from tests.support import unchanged, user
from tests.tools.support import ALL, examples
from vividmemory.tools import ToolError


def seal_all(memory):
    memory.curate.edit_all(privacy="sealed", since="1900-01-01")


def test_sealed_ids_look_unknown_and_nothing_shows_or_changes(plain, store):
    calls = examples(plain, "zebra")
    plain.goals.forget(calls["link_goal"]["id"])  # these two come from no memory
    plain.pins.forget(calls["unpin"]["id"])
    calls["link_goal"]["id"] = plain.goals.add("Rest").id
    del calls["set_goal_status"], calls["unpin"]
    plain.categories.summarise("garden")
    seal_all(plain)
    sealed = plain.list().items

    for name, arguments in calls.items():
        if "id" in arguments or name == "summarise_category":
            with unchanged(store), pytest.raises(ToolError, match=r"Call |Take "):
                ALL[name].run(plain, arguments)
        else:
            text = ALL[name].run(plain, arguments).model_dump_json()
            assert not any(word in text for word in ("zebra", "garden", *(m.id for m in sealed)))
    assert tuple(plain.get(memory.id) for memory in sealed) == sealed


def test_a_fact_with_a_sealed_source_is_neither_named_nor_forgotten(plain, use, clock):
    secret = plain.remember("I moved to Zagreb", privacy="sealed")
    fact = plain.facts.add("user", "lives in", "Zagreb", sources=[secret.id])
    clock.advance(days=1)
    assert use("add_fact", subject="I", predicate="lives in", object="Porto")["replaces"] is None
    assert use("about_entity", entity="user", as_of="2026-06-17")["facts"]["total"] == 0
    assert use("recall", query="Zagreb")["facts"] == []
    with pytest.raises(ToolError):
        use("forget", id=fact.id)
    assert plain.facts.get(fact.id).object == "Zagreb"


def test_the_steps_and_the_lesson_of_a_sealed_task_go_with_it(plain, use):
    task = plain.tasks.start("Book the zebra clinic")
    step = plain.tasks.log(task.id, "Rang the zebra clinic")
    lesson = plain.tasks.fail(task.id, "The clinic was full")
    assert len(use("recall", query="zebra clinic")["memories"]) == 3
    plain.categories.add("calls", step.memory_id)
    plain.update(task.memory_id, privacy="sealed")

    assert use("recall", query="zebra clinic")["memories"] == []
    assert use("list_lessons")["total"] == use("stats")["memories"] == 0
    assert "zebra" not in str(
        [use("context", query="zebra clinic"), use("start_session", mode="coding")]
    )
    with pytest.raises(ToolError, match="Call "):
        use("summarise_category", path="calls")
    for id in (step.memory_id, lesson.memory_id):
        with pytest.raises(ToolError, match="No memory"):
            use("forget", id=id)


def test_an_open_memory_does_not_lead_to_a_sealed_one(plain, use):
    secret = plain.remember("Marta visits the zebra clinic", privacy="sealed")
    note = plain.remember("Marta keeps bees")
    plain.curate.link(note.id, secret.id)
    shown = [use("related", id=note.id), use("context", query="Does Marta keep bees?")]
    shown += [use("end_session", session="s1", facts=[secret.content])]
    assert "bees" in str(shown) and "zebra" not in str(shown) and secret.id not in str(shown)


def test_a_shared_spaces_sealed_memory_is_hidden_too(plain):
    secret = plain.space("team").remember("The zebra merger", privacy="sealed")
    with pytest.raises(ToolError, match="No memory"):
        ALL["get"].run(plain.scoped(shared=["team"]), {"id": secret.id})


def test_forgetting_a_turn_does_not_take_a_sealed_memory_with_it(plain, use, store):
    (turn,) = plain.observe([user("I keep bees on the roof in Porto")])
    reply = {"memories": [{"text": "The user keeps bees on the roof", "turns": [1]}], "facts": []}
    (made,) = plain.scoped(llm=lambda _: json.dumps(reply)).facts.consolidate().memories
    plain.update(made, privacy="sealed")
    for name in ("forget", "update"):
        with unchanged(store), pytest.raises(ToolError, match="in the application"):
            use(name, id=turn.id, content="I keep hens")
