import json

import pytest

from tests.support import assistant, unchanged, user

pytestmark = pytest.mark.usefixtures("keywords_only")

CHAT = [{"role": "system", "content": "Be kind"}, user("I keep bees"), assistant("我也养蜜蜂")]


@pytest.fixture
def file(tmp_path):
    def file(*messages):
        path = tmp_path / "chat.jsonl"
        path.write_text("\n".join(map(json.dumps, messages)))
        return path

    return file


def test_importing_again_adds_only_what_is_new(run, data, recalled, file):
    assert "2 memories and 0 other records stored" in run("import", file(*CHAT)).stdout
    again = data("import", file(*CHAT, user("I sell honey")))
    assert (again["memories"], again["already_there"], again["skipped"]) == (1, 2, 1)
    assert recalled("蜜蜂", "--role", "assistant") == ["我也养蜜蜂"]


def test_a_dry_run_changes_nothing_and_starts_no_store(run, data, file, store):
    assert data("import", file(*CHAT), "--dry-run")["memories"] == 2
    assert not store.exists()
    run("import", file(*CHAT))
    with unchanged(store):
        assert "1 memory and" in run("import", file(*CHAT, user("Honey")), "--dry-run").stdout


def test_the_user_and_zone_are_applied(run, data, file):
    path = file(user("One", at="2026-03-09 09:00"))
    run("import", path, "--user", "ana", "--timezone", "Asia/Tokyo")
    assert data("list", "--user", "ana")["items"][0]["at"] == "2026-03-09T09:00:00+09:00"
    assert data("stats")["memories"] == 0


def test_a_bad_message_is_named_and_the_rest_go_in(run, data, file):
    path = file(*CHAT, {"role": "wizard", "content": "Hi", "session": "odd one"})
    output = run("import", path, code=3).stdout
    assert "chat.jsonl, line 4: " in output
    assert "wizard" in output
    assert data("stats")["turns"] == 2


def test_what_had_no_home_is_listed(run, tmp_path):
    message = {"uuid": "m", "sender": "human", "text": "Bees", "files": [{"file_name": "a.png"}]}
    (path := tmp_path / "c.json").write_text(json.dumps({"uuid": "c", "chat_messages": [message]}))
    assert "had no home here" in run("import", path).stdout


def test_an_export_imports_into_another_store(run, data, tmp_path):
    run("remember", "I keep bees, 在成都")
    run("export", path := tmp_path / "out.jsonl")
    run("import", path, "--store", tmp_path / "other")
    assert data("list", "--store", tmp_path / "other") == data("list")


def test_an_export_replaces_a_file_only_when_told_to(run, data, tmp_path):
    run("remember", "I keep bees")
    (path := tmp_path / "out.md").write_text("my diary")
    assert "--yes" in run("export", path, code=2).stderr
    assert path.read_text() == "my diary"
    assert data("export", path, "--yes")["format"] == "markdown"
    assert "I keep bees" in path.read_text()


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
