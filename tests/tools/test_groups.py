"""Each tool does what it says."""

import pytest

from tests.tools.support import ALL
from vividmemory.tools import ToolError


def texts(listing):
    return [row.get("memory", row)["text"] for row in listing["items"]]


@pytest.fixture
def note(plain):
    return plain.remember("Marta keeps bees").id


def test_update_and_context(use, plain, note):
    use("update", id=note, content="Marta keeps hens", importance=9)
    assert (use("get", id=note)["text"], plain.get(note).importance) == ("Marta keeps hens", 9)
    assert "keeps hens" in use("context", query="Does Marta keep hens?")["text"]


def test_facts(use):
    use("add_fact", subject="我", predicate="住在", object="成都", since="2020-01-01")
    added = use("add_fact", subject="我", predicate="住在", object="北京")
    assert added["replaces"]["text"] == "user 住在 成都"
    assert texts(use("about_entity", entity="user")["facts"]) == ["user 住在 北京"]
    assert texts(use("about_entity", entity="user", as_of="2021-01-01")["facts"]) == [
        "user 住在 成都"
    ]
    use("forget", id=added["id"])
    assert use("about_entity", entity="北京")["facts"]["total"] == 0


def test_goals(use, plain, note):
    id = use("add_goal", goal="Sell honey", priority=5)["id"]
    use("link_goal", id=id, memory_id=note)
    assert [memory.id for memory in plain.goals.memories(id)] == [note]
    for status, paused in {"paused": [True], "active": [False], "removed": []}.items():
        use("set_goal_status", id=id, status=status)
        assert [goal["paused"] for goal in use("list_goals")["items"]] == paused


def test_pins_and_paging(use, clock):
    ids = [(use("pin", rule=f"Rule {n}")["id"], clock.advance(minutes=1))[0] for n in range(5)]
    use("unpin", id=ids[0])
    listed = use("list_pins", limit=2, offset=1)
    assert (texts(listed), listed["total"]) == (["Rule 2", "Rule 3"], 4)


def test_categories(use, note):
    use("categorise", id=note, path="Garden/Bees")
    assert [row["path"] for row in use("list_categories")["items"]] == ["garden", "garden/bees"]
    assert texts(use("browse_category", path="garden")) == ["Marta keeps bees"]
    assert use("summarise_category", path="garden") == {"summary": "About bees."}
    use("uncategorise", id=note, path="garden/bees")
    with pytest.raises(ToolError, match="Call list_categories"):
        use("summarise_category", path="garden")


def test_links(use, plain, note):
    other = plain.remember("My arm is swollen", at="2020-01-01").id
    use("link", id=note, other_id=other)
    assert texts(use("related", id=note)) == ["My arm is swollen"]
    use("unlink", id=other, other_id=note)
    assert texts(use("related", id=note)) == []
    linking = plain.scoped(llm=lambda _: '{"related": [{"n": 1, "why": "a sting"}]}')
    assert ALL["infer_links"].run(linking, {"id": other}).linked_to == [note]


def test_disputes(use, note):
    use("dispute", id=note, reason="She denies it")
    assert use("recall", query="bees")["memories"][0]["is_disputed"]
    assert use("get", id=note)["disputed_because"] == "She denies it"
    use("restore", id=note, reason="She joked")
    assert use("get", id=note)["disputed_because"] is None
    fact = use("add_fact", subject="Marta", predicate="owns", object="a van", since="2020-01-01")
    use("close_fact", id=fact["id"], reason="Sold")
    assert use("about_entity", entity="Marta")["facts"]["total"] == 0


def test_a_fact_from_a_disputed_memory_is_not_told(use, plain, note):
    plain.facts.add("Marta", "keeps", "bees", sources=[note])
    for tool, total in ("dispute", 0), ("restore", 1):
        use(tool, id=note, reason="She said so")
        assert use("about_entity", entity="Marta")["facts"]["total"] == total


def test_working_memory(use, note):
    use("keep_at_hand", id=note, hold=True)
    assert [row["held"] for row in use("list_at_hand")["items"]] == [True]
    use("put_away", id=note)
    assert use("list_at_hand")["total"] == 0
    use("jot", entity="Car", attribute="parked at", value="level 3")
    assert texts(use("about_entity", entity="car")["facts"]) == ["Car, parked at: level 3"]


def test_tasks_and_lessons(use):
    use("switch_project", project="apiary")
    id = use("start_task", description="Paint the hives")["id"]
    use("log_step", id=id, action="Sanded", error="rain")
    assert texts(use("list_steps", id=id)) == ["Sanded; error: rain"]
    use("finish_task", id=id, status="failed", outcome="Too wet")
    (task,) = use("list_tasks", status="failed")["items"]
    assert (task["project"], task["outcome"], use("list_tasks")["total"]) == (
        "apiary",
        "Too wet",
        0,
    )
    (lesson,) = use("list_lessons")["items"]
    use("record_attempt", id=lesson["id"], action="Waited for sun", succeeded=True)
    assert [lesson["is_failing"], use("list_lessons")["items"][0]["is_failing"]] == [True, False]
    use("update_lesson", id=lesson["id"], strategy="Wait for a dry week")
    assert use("list_lessons")["items"][0]["memory"]["text"].endswith("Wait for a dry week")
    use("add_solution", problem="Paint peels", solution="Prime first")
    assert "Prime first" in use("find_solutions", problem="The paint peels")["solutions"][0]["text"]


def test_reminders(use, clock):
    id = use("remind", content="Call the vet", due="2026-06-18T10:00+02:00")["id"]
    clock.advance(days=1)
    assert "Call the vet" in use("context", query="Hello")["text"]
    use("cancel_reminder", id=id)
    assert use("list_reminders")["total"] == 0


def test_sessions_sleep_and_stats(use, note, clock):
    use("pin", rule="Answer briefly")
    started = use("start_session")
    assert (started["number"], "Answer briefly" in started["pack"]) == (1, True)
    ended = use(
        "end_session", session=started["session"], facts=["Marta keeps bees", "I own a van"]
    )
    assert (len(ended["saved"]), note in ended["refused"][0]["why"]) == (1, True)
    assert (use("stats")["notes"], use("stats")["sessions"]) == (2, 1)
    clock.advance(days=3000)
    assert [use("sleep", dry_run=dry)["cooled"] for dry in (True, False, False)] == [2, 2, 0]
