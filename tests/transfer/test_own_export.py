"""Our own export, there and back."""

import os
import tracemalloc
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from tests.every_kind import Life, exported
from tests.support import MirrorEncoder, contents, fill, unchanged, user, word
from vividmemory import InvalidInputError
from vividmemory.interchange import native
from vividmemory.records.knowledge import Cursor
from vividmemory.sleep.consolidate import _unread
from vividmemory.storage.kinds import TYPES

CHAT = [user("I keep bees", id="1"), user("A regret about Lisbon", id="2")]


@pytest.fixture
def memory(open_memory):
    return open_memory(embedder=False)


@pytest.fixture
def other(open_memory, tmp_path):
    return open_memory(tmp_path / "other", embedder=False, user="someone else")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "export.jsonl"


def live(memory, clock):
    """A few plain records that tests can name. `Life` has every kind."""
    bees, regret = memory.observe(CHAT, session="s")
    memory.sessions.append("s", CHAT)
    memory.sessions.start("s")
    note = memory.remember("我住在里斯本 \u2028🐝", emotion="happy", metadata={"n": [1, None]})
    memory.update(note.id, "我住在波尔图")
    memory.forget(regret.id)
    memory.facts.add("user", "lives in", "Lisbon", at="2020-01-01")
    memory.facts.add("user", "lives in", "Porto", at="2025-01-01", sources=[note.id])
    memory.facts.jot("car", "parked", "level 2")
    memory.tasks.start("Paint the hives")
    memory.goals.link(memory.goals.add("Sell honey").id, bees.id)
    memory.categories.add("hobby/bees", bees.id)
    access = memory._access
    cursor_id = access.id_of("cursor", "global")
    with access.writing() as write:  # as if an LLM had read this far
        write.save(Cursor(id=cursor_id, position=write.replica.positions[bees.id]))
    clock.advance(days=3)
    memory.reinforce([bees.id])
    return bees


def records(memory):
    lines = exported(memory)
    for line in lines:  # positions keep their order, and not their numbers
        line.pop("position", None)
        line.get("record", {}).pop("position", None)
    return lines


def test_every_type_of_record_comes_back(memory, other, clock, file):
    life = Life(memory, clock)
    memory, other = life.memory, other.scoped(**life.names)
    memory.observe([{"role": "user", "content": "I row. Don't remember this, but I cheat"}])
    memory.admin.export(file)
    before = records(memory)
    exported = TYPES.keys() - {"id key", "conversation", "gap"}
    assert {line["type"] for line in before} == exported | {"forgotten"}
    assert other.admin.import_file(file).unplaced == {}
    assert records(other) == before
    assert list(other.list(include_sealed=True)) == list(memory.list(include_sealed=True))
    assert other.images.get(life.ids["note"], original=True).data == life.pictures["note"]
    assert other.sessions.transcript(other.session) == memory.sessions.transcript(memory.session)


def test_recall_is_the_same_after_reopening(open_memory, clock, file, tmp_path):
    memory = open_memory(embedder=MirrorEncoder())
    fill(memory, 300)
    live(memory, clock)
    memory.sleep()
    memory.admin.export(file)
    with open_memory(tmp_path / "other", embedder=MirrorEncoder()) as other:
        other.admin.import_file(file)
    other = open_memory(tmp_path / "other", embedder=MirrorEncoder())
    for query in "bees", "Where do I live?", "波尔图", word(7), word(250)[::-1]:
        ours, theirs = memory.recall(query), other.recall(query)
        assert [hit.memory for hit in theirs] == [hit.memory for hit in ours]
        assert [hit.score for hit in theirs] == pytest.approx([hit.score for hit in ours])
    assert len(other.facts.history("user")) == 2
    assert other.facts.history("user") == memory.facts.history("user")


def test_derived_ids_and_the_cursor_survive(memory, other, clock, file, open_memory, tmp_path):
    bees = live(memory, clock)
    memory.admin.export(file)
    elsewhere = open_memory(tmp_path / "other", embedder=False, user=other.user)
    elsewhere.sessions.start("early")  # it has looked at the user, and holds the old key
    other.admin.import_file(file)
    assert [turn.id for turn in elsewhere.observe(CHAT, session="s")] == [bees.id]
    other.facts.jot("car", "parked", "level 3")
    assert [fact.value for fact in other.facts.jotted()] == ["level 3"]
    assert other.sessions.count() == 1
    with memory._access.reading() as ours, other._access.reading() as theirs:
        unread = _unread(other._access, theirs, ["global"])
        assert unread == _unread(memory._access, ours, ["global"])
        assert unread and bees.id not in [one.id for one in unread]


def test_a_forgotten_item_can_be_made_again(memory, other, file, open_memory, tmp_path):
    memory.facts.forget(memory.facts.jot("car", "parked", "level 2").id)
    memory.admin.export(file)
    other.admin.import_file(file)
    fact = other.facts.jot("car", "parked", "level 3")
    assert open_memory(tmp_path / "other", embedder=False, user=other.user).facts.jotted() == [fact]


def test_twice_adds_nothing_and_a_dry_run_nothing_at_all(
    memory, other, clock, file, tmp_path, store
):
    memory = Life(memory, clock).memory
    with unchanged(store):
        memory.admin.export(file)
    with unchanged(tmp_path / "other"):
        dry = other.admin.import_file(file, dry_run=True)
    assert other.admin.import_file(file) == replace(dry, dry_run=False)
    with unchanged(tmp_path / "other"):
        assert other.admin.import_file(file).already_there == dry.memories + dry.items


def test_into_a_user_who_has_memories(memory, other, clock, file, tmp_path):
    bees = live(memory, clock)
    memory.admin.export(file)
    own = other.observe([user("I row", id="1")])
    assert other.admin.import_file(file).unplaced["cursor record"] == 1
    with unchanged(tmp_path / "other"):
        other.admin.import_file(file)
    assert other.observe([user("I row", id="1")]) == own
    other.facts.jot("car", "parked", "level 3")
    assert len(other.facts.jotted()) == 1
    other.categories.remove("hobby/bees", bees.id)
    (goal,) = other.goals.list()
    other.goals.unlink(goal.id, bees.id)
    assert not other.categories.of(bees.id) and not other.goals.memories(goal.id)


def test_an_old_export_does_not_undo_forgetting(memory, clock, file):
    bees = live(memory, clock)
    memory.admin.export(file)
    memory.forget(bees.id)
    memory.sessions.clear("s")
    report = memory.admin.import_file(file)
    assert (report.memories, report.items, memory.sessions.transcript("s")) == (0, 0, [])


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda text: text[:-30], "is not JSON"),
        (lambda text: text[: text.rindex("{")], "cut short"),
        (lambda text: text.replace("bees", "wasps"), "has been changed"),
        (lambda text: text + text, "has been changed"),
        (lambda text: text.replace('export": 2', 'export": 3'), "newer vividmemory"),
    ],
)
def test_a_damaged_or_newer_export_stores_nothing(memory, other, file, tmp_path, spoil, complaint):
    memory.observe(CHAT)
    memory.admin.export(file)
    file.write_text(spoil(file.read_text()))
    with unchanged(tmp_path / "other"), pytest.raises(InvalidInputError, match=complaint):
        other.admin.import_file(file)


@pytest.mark.parametrize(
    "record",
    [{"due": "2026-01-01T00:00"}, {"due": "2026-01-01T00:00Z", "sources": ["absent"]}, {}],
)
def test_a_record_that_would_harm_the_store_is_refused(other, file, record):
    line = {"type": "reminder", "position": 1, "record": {"id": "r", "text": "Go", **record}}
    file.write_text("\n".join(native.lines({"id_key": "k"}, [line])))
    with pytest.raises(InvalidInputError, match="is damaged"):
        other.admin.import_file(file)


def test_saving_it_again_on_windows_does_no_harm(memory, other, file):
    memory.remember("我养蜜蜂")
    memory.admin.export(file)
    file.write_text(file.read_text(encoding="utf-8"), encoding="utf-16", newline="\r\n")
    other.admin.import_file(file)
    assert contents(other.list()) == ["我养蜜蜂"]


def test_a_space_goes_back_into_a_space(memory, other, file):
    memory.space("team").remember("We ship on Fridays")
    memory.space("team").admin.export(file)
    with pytest.raises(InvalidInputError, match=r"space\('team'\)"):
        other.admin.import_file(file)
    assert other.space("team").admin.import_file(file).memories == 1


@pytest.mark.parametrize("format", ["jsonl", "markdown"])
def test_it_is_private_and_holds_one_user(memory, file, format):
    memory.remember("Mine")
    memory.scoped(user="bo").remember("Theirs")
    file.write_text("old")
    memory.admin.export(file, format=format)
    assert "Mine" in (text := file.read_text(encoding="utf-8")) and "Theirs" not in text
    assert os.name == "nt" or file.stat().st_mode & 0o777 == 0o600


@pytest.mark.folder_only
def test_a_failed_export_leaves_the_old_one(memory, file, monkeypatch, store):
    def full(_descriptor):
        raise OSError(28, "No space left on device")

    file.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InvalidInputError, match="No space left"):
        memory.admin.export(file)
    assert (file.read_text(), set(file.parent.iterdir())) == ("old", {file, store})
    with pytest.raises(InvalidInputError, match="file of this store"):
        memory.admin.export(store / "journal.sqlite3")


def test_in_markdown_stored_text_stays_text(memory, clock, tmp_path):
    live(memory, clock)
    text = "# Big\n<script>x</script> ![a](http://b) `c` &amp;\n===\n    1. d\n- e\n\x1b[2J"
    memory.remember(text)
    memory.pins.add(text)
    memory.admin.export(page := tmp_path / "page.md", format="markdown")
    html = MarkdownIt().render(page.read_text(encoding="utf-8"))
    for markup in "<h1>Big", "<script", "<img", "<code", "<ol", "<li>e<", "\x1b":
        assert markup not in html
    for words in (
        "# Big",
        "![a](http://b) `c` &amp;amp;",
        "我住在里斯本",
        "Porto",
        "Paint the hives",
    ):
        assert words in html
    with pytest.raises(InvalidInputError, match="for reading"):
        memory.admin.import_file(page)


def test_a_document_that_is_here_is_not_hidden_by_its_exported_namesake(memory, other, file):
    old, _ = memory.documents.add([{"key": "a", "content": "Old"}, {"key": "b", "content": "B"}])
    memory.categories.add("faq", old.id)
    memory.admin.export(file)
    other.documents.add([{"key": "a", "content": "New"}])
    report = other.admin.import_file(file)
    assert (report.memories, report.items) == (1, 0)
    assert sorted(contents(other.documents.list())) == ["B", "New"]


def test_markdown_tells_of_expiry_keys_and_each_scopes_own_facts(memory, tmp_path):
    memory.remember("The door code", expires="2999-01-02")
    memory.documents.add([{"key": "prefs", "content": "", "metadata": {"theme": "dark"}}])
    memory.scoped(workspace="x").facts.add("app", "status", "live", at="2020-01-01")
    memory.scoped(workspace="y").facts.add("app", "status", "draft", at="2021-01-01")
    memory.admin.export(page := tmp_path / "page.md", format="markdown")
    text = page.read_text(encoding="utf-8")
    for words in "expires 2999-01-02", "key prefs", '"theme": "dark"', "# Facts in workspace:x":
        assert words in text
    assert "replaced by" not in text


def test_a_later_export_ties_no_memory_to_a_goal_that_was_forgotten_here(memory, other, file):
    goal = memory.goals.add("Sell honey")
    memory.admin.export(file)
    other.admin.import_file(file)
    other.goals.forget(goal.id)
    memory.goals.link(goal.id, memory.remember("I keep bees").id)
    memory.admin.export(file)
    assert other.admin.import_file(file).items == 0
    assert contents(other.recall("bees")) == ["I keep bees"]
    assert other.sleep().replayed == 0


def test_a_pursuit_of_no_goal_is_refused(other, file):
    line = {"type": "pursuit", "position": 1, "record": {"id": "p", "goal_id": "absent"}}
    file.write_text("\n".join(native.lines({"id_key": "k"}, [line])))
    with pytest.raises(InvalidInputError, match="does not fit the others"):
        other.admin.import_file(file)


def test_only_what_is_new_is_held_in_memory(open_memory, file):
    memory = open_memory(embedder=False)
    for n in range(150):
        memory.remember(f"Note {n}", metadata={"padding": "x " * 25_000})
    memory.admin.export(file)
    tracemalloc.start()
    try:
        assert memory.scoped(user="new").admin.import_file(file, dry_run=True).memories == 150
        assert memory.admin.import_file(file).already_there >= 150
        assert tracemalloc.get_traced_memory()[1] < file.stat().st_size / 4
    finally:
        tracemalloc.stop()


def test_an_export_that_is_replaced_between_its_two_readings(memory, other, file, monkeypatch):
    memory.remember("I keep bees")
    memory.admin.export(file)

    def read_and_replace(path, read=native.read):
        yield from read(path)
        memory.remember("I keep hens")
        memory.admin.export(file)

    monkeypatch.setattr(native, "read", read_and_replace)
    with pytest.raises(InvalidInputError, match="changed while it was being imported"):
        other.admin.import_file(file)
