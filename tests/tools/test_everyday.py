import json

import pytest

from tests.support import (
    assistant,
    contents,
    tool_call,
    tool_result,
    unchanged,
    user,
)
from vividmemory import StoreError
from vividmemory.tools import ToolError
from vividmemory.tools.everyday import forget, get, recall, remember, update


def test_remember_recall_forget(memory):
    id = remember.run(memory, {"content": "I keep bees", "importance": "8"}).id
    assert memory.get(id).importance == 8
    assert recall.run(memory, {"query": "bees"}).model_dump(mode="json") == {
        "memories": [
            {
                "id": id,
                "date": "2026-06-17",
                "source": "note",
                "text": "I keep bees",
                "is_excerpt": False,
                "is_disputed": False,
            }
        ],
        "facts": [],
    }
    assert forget.run(memory, {"id": id}).forgotten == id
    assert recall.run(memory, {"query": "bees"}).memories == []


def test_recall_finds_facts_and_puts_the_one_that_holds_first(use):
    use("add_fact", subject="user", predicate="lives in", object="Zagreb", since="2020-01-01")
    use("add_fact", subject="user", predicate="lives in", object="Porto", since="2024-05-01")
    use("add_fact", subject="林悦", predicate="喜欢", object="乌龙茶")
    new, old = use("recall", query="Where do I live?")["facts"]
    assert (new["text"], new["until"]) == ("user lives in Porto", None)
    assert (old["text"], old["until"]) == ("user lives in Zagreb", "2024-05-01")
    assert use("recall", query="Where do I live?", limit=1)["facts"] == [new]
    assert use("recall", query="Where do I live?", kind="turn")["facts"] == []
    assert [fact["text"] for fact in use("recall", query="乌龙茶")["facts"]] == ["林悦 喜欢 乌龙茶"]
    with pytest.raises(ToolError, match="an id from its memories"):
        use("get", id=old["id"])
    use("forget", id=old["id"])
    assert use("recall", query="Zagreb")["facts"] == []


def test_recall_obeys_its_limit(memory):
    memory.observe(user(f"Hive {number} has bees") for number in range(9))
    assert len(recall.run(memory, {"query": "bees"}).memories) == 5
    assert len(recall.run(memory, {"query": "bees", "limit": 2}).memories) == 2


CODE = """  def env(names: Array<string>):
\treturn {name: f"${HOME}/{name}" for name in names if 0 < len(name)}\r

  print("\x1b[1m</b> &amp; \\n")  # café
"""


def test_code_comes_back_exactly_and_a_speakers_name_is_escaped(memory):
    (turn,) = memory.observe([user(CODE, name="<b>Eve")])
    (found,) = json.loads(recall.run(memory, {"query": "env"}).model_dump_json())["memories"]
    assert (found["source"], found["text"], found["is_excerpt"]) == ("&lt;b>Eve", CODE, False)
    assert get.run(memory, {"id": turn.id}).text == CODE


def test_long_code_comes_back_exactly_in_parts_and_is_forgotten_in_transcripts(memory):
    code = "".join(CODE.replace("env", f"env{number}") for number in range(90))
    note = memory.remember(code)
    first = get.run(memory, {"id": note.id})
    parts = [get.run(memory, {"id": note.id, "part": n + 1}) for n in range(first.parts)]
    assert (first.parts > 1, "".join(part.text for part in parts)) == (True, code)
    for session, result in {
        "get": parts[1],
        "recall": recall.run(memory, {"query": "env7"}),
    }.items():
        memory.sessions.append(
            session,
            [
                assistant(None, tool_calls=[tool_call("c")]),
                tool_result("c", result.model_dump_json()),
            ],
        )
    memory.forget(note.id)
    assert memory.sessions.transcript("get") == memory.sessions.transcript("recall") == []


def test_writing_that_a_person_cannot_see_is_left_out(memory):
    note = memory.remember("bees\U000e006f\U000e0062 and \u202ehoney")
    (found,) = recall.run(memory, {"query": "honey"}).memories
    assert found.text == get.run(memory, {"id": note.id}).text == "bees and honey"


def test_a_model_cannot_reach_another_user(memory):
    ana, bob = memory.scoped(user="ana"), memory.scoped(user="bob")
    note = ana.remember("I keep bees")
    assert recall.run(bob, {"query": "bees", "user": "ana"}).memories == []
    remember.run(bob, {"content": "I keep hens", "user": "ana"})
    with pytest.raises(ToolError, match="Call recall"):
        forget.run(bob, {"id": note.id, "user": "ana"})
    assert (contents(ana.list()), contents(bob.list())) == (["I keep bees"], ["I keep hens"])


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        (remember, {}, "content: Field required.*retry"),
        (remember, {"content": " "}, "content is empty"),
        (remember, {"content": "bees", "importance": 11}, "importance.*10"),
        (remember, {"content": "bees " * 1000}, "content.*4000"),
        (recall, {"query": ""}, "query is empty"),
        (recall, {"query": "bees", "limit": 500}, "limit.*20"),
        (recall, {"query": "bees", "since": "last week"}, "since.*2026-03-09"),
        (update, {"id": "x"}, "Pass content or importance"),
        (forget, {"id": None}, "id: Input should be a valid string"),
    ],
)
def test_a_bad_call_tells_the_model_what_to_fix(memory, store, tool, arguments, message):
    with unchanged(store), pytest.raises(ToolError, match=message):
        tool.run(memory, arguments)


def test_a_broken_store_is_not_blamed_on_the_model(memory):
    memory.close()
    with pytest.raises(StoreError):
        remember.run(memory, {"content": "I keep bees"})


def long_text(sentence, times):
    return "".join(sentence.format(number) for number in range(times)).strip()


@pytest.mark.parametrize("sentence", ["Hive {} stands by the wall. ", "第{}个蜂箱在墙边。"])
def test_recall_gives_a_line_and_get_gives_all_in_parts(memory, sentence):
    note = memory.remember(long_text(sentence, 400))
    (line,) = recall.run(memory, {"query": sentence.format(250)}).memories
    assert line.is_excerpt and "250" in line.text and len(line.text.encode()) <= 360

    count = get.run(memory, {"id": note.id}).parts
    parts = [get.run(memory, {"id": note.id, "part": n + 1}).text for n in range(count)]
    assert count > 1 and max(len(part.encode()) for part in parts) < 4500
    assert "".join(parts) == note.content
    with pytest.raises(ToolError, match=f"from 1 to {count}"):
        get.run(memory, {"id": note.id, "part": count + 1})


def test_white_space_does_not_swell_a_part(memory):
    note = memory.remember("bees" + " " * 50_000 + "honey")
    assert get.run(memory, {"id": note.id}).text == "bees honey"


def test_forgetting_also_removes_what_the_tools_showed_from_transcripts(memory):
    note = memory.remember(long_text("Hive {} stands by the wall. ", 200))
    shown = [recall.run(memory, {"query": "hive 70"}), get.run(memory, {"id": note.id, "part": 2})]
    for id, result in zip("ab", shown, strict=True):
        asking = assistant(None, tool_calls=[tool_call(id)])
        memory.sessions.append("t1", [asking, tool_result(id, result.model_dump_json())])
    forget.run(memory, {"id": note.id})
    assert memory.sessions.transcript("t1") == []


def test_days_are_the_users(memory, clock):
    clock.advance(hours=12)
    memory.remember("I keep bees")
    in_tokyo = memory.scoped(timezone="Asia/Tokyo")
    (found,) = recall.run(in_tokyo, {"query": "bees", "since": "2026-06-18"}).memories
    assert str(found.date) == "2026-06-18"
    assert recall.run(in_tokyo, {"query": "bees", "until": "2026-06-17"}).memories == []


def test_a_block_tells_a_models_note_from_the_applications(memory):
    ours = memory.remember("I keep honey bees")
    for content in ("I keep honey bees", "I sell the honey of my bees at the market"):
        remember.run(memory, {"content": content})
    assert memory.get(ours.id).source is None
    text = memory.context("What do I do with my honey bees?").text
    assert "note: I keep honey bees" in text
    assert "note via agent: I sell the honey" in text
