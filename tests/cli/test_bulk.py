import json

import pytest

from tests.support import assistant, unchanged, user

CHAT = [{"role": "system", "content": "Be kind"}, user("I keep bees"), assistant("我也养蜜蜂")]


@pytest.fixture
def file(tmp_path):
    def file(*messages):
        path = tmp_path / "chat.jsonl"
        path.write_text("\n".join(map(json.dumps, messages)))
        return path

    return file


def test_importing_again_adds_only_what_is_new(run, data, recalled, file):
    assert run("import", file(*CHAT)).stdout.startswith("2 stored, 0 already there, 1 skipped")
    again = data("import", file(*CHAT, user("I sell honey")))
    assert again == {"stored": 1, "already_there": 2, "skipped": 1}
    assert data("stats")["turns"] == 3
    assert recalled("蜜蜂", "--role", "assistant") == ["我也养蜜蜂"]


def test_a_forgotten_message_does_not_come_back(data, file, memory):
    data("import", file(*CHAT))
    memory.forget(memory.recall("I keep bees")[0].memory.id)
    assert data("import", file(*CHAT)) == {"stored": 0, "already_there": 1, "skipped": 2}


def test_the_user_session_and_zone_are_applied(run, file, memory):
    path = file(user("One", at="2026-03-09 09:00"), user("Two", session="own", name="Ana"))
    run("import", path, "--user", "ana", "--session", "given", "--timezone", "Asia/Tokyo")
    turns = {turn.content: turn for turn in memory.scoped(user="ana").list()}
    assert turns["One"].at.isoformat() == "2026-03-09T09:00:00+09:00"
    assert (turns["One"].session, turns["Two"].session) == ("given", "own")
    assert turns["Two"].speaker == "Ana"
    assert memory.stats().memories == 0


@pytest.mark.parametrize(
    ("bad", "complaint"),
    [
        ({"role": "wizard", "content": "Hi"}, "Unknown role 'wizard'"),
        ({"role": "user", "body": "Hi"}, 'It has no "content"'),
        (user(5), "Content must be text"),
        (user("Hi", at="03/04/2026"), "The time '03/04/2026' could be"),
    ],
)
def test_one_bad_message_stores_nothing_and_its_line_is_named(run, file, store, bad, complaint):
    run("remember", "I keep goats")
    with unchanged(store):
        assert f"chat.jsonl, line 4: {complaint}" in run("import", file(*CHAT, bad), code=2).stderr


def test_a_missing_file_starts_no_store(run, store, tmp_path):
    assert "Cannot read" in run("import", tmp_path / "absent.json", code=2).stderr
    assert not store.exists()


def test_reindex_changes_the_encoder_for_every_user(run, data, recalled, monkeypatch):
    monkeypatch.setenv("VIVIDMEMORY_EMBEDDER", "none")
    run("remember", "I adopted a kitten", "--user", "ana")
    run("remember", "I keep bees", "--user", "ben")
    assert recalled("feline", "--user", "ana") == []
    monkeypatch.delenv("VIVIDMEMORY_EMBEDDER")
    assert "vividmemory reindex" in run("recall", "feline", "--user", "ana", code=1).stderr
    assert data("stats", "--user", "ana")["memories"] == 1

    assert data("reindex") == {"reindexed": 2, "embedder": "default"}
    assert recalled("feline", "--user", "ana") == ["I adopted a kitten"]
    assert run("reindex", "--embedder", "none").stdout.startswith("Reindexed 2 memories")
