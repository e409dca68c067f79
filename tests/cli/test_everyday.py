from importlib.metadata import version

import pytest

from tests.support import assistant, user

PEANUTS, PORTO = "I'm allergic to peanuts", "I moved to Porto"


def test_a_note_is_recalled_by_meaning(run, data):
    run("remember", PORTO)
    id = run("remember", PEANUTS).stdout.removeprefix("Remembered as ").rstrip(".\n")
    words, details = run("recall", "Which food is dangerous?", "--limit", 1).stdout.splitlines()
    assert words == f" 1. {PEANUTS}"
    assert f"id {id}" in details
    best = data("recall", "Which food is dangerous?")[0]
    assert best["memory"]["id"] == id
    assert best["score"] == pytest.approx(sum(best["signals"].values()))


def test_every_detail_reaches_the_store(data, memory):
    details = "--importance", 9, "--emotion", "anxious", "--at", "2026-03-09T10:00Z"
    shown = data("remember", PEANUTS, *details, "--session", "s", "--metadata", '{"topic": "食"}')
    note = memory.get(shown["id"])
    assert (note.importance, note.emotion, note.session) == (9, "anxious", "s")
    assert (note.at.isoformat(), note.metadata) == ("2026-03-09T10:00:00+00:00", {"topic": "食"})


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--since", "2026-02-01"], {"black tea", "mint tea"}),
        (["--until", "2026-02-01"], {"green tea", "black tea"}),
        (["--kind", "note"], {"mint tea"}),
        (["--role", "assistant"], {"black tea"}),
        (["--session", "a", "--session", "b"], {"green tea", "black tea"}),
        (["--metadata", '{"hot": true}'], {"green tea"}),
    ],
)
def test_filters(memory, data, recalled, options, expected):
    memory.observe([user("green tea", at="2026-01-01", metadata={"hot": True})], session="a")
    memory.observe([assistant("black tea", at="2026-02-01T12:00")], session="b")
    memory.remember("mint tea", at="2026-03-01")
    assert set(recalled("tea", *options)) == expected
    in_block = {found["content"] for found in data("context", "tea", *options)["memories"]}
    assert in_block
    assert in_block <= expected


def test_context_prints_the_engines_block(run, data, memory):
    memory.remember(PEANUTS)
    block = memory.context("What am I allergic to?")
    assert PEANUTS in block.text
    assert run("context", "What am I allergic to?").stdout == block.text + "\n"
    assert data("context", "What am I allergic to?")["tokens"] == block.tokens
    too_small = run("context", "What am I allergic to?", "--budget", 5)
    assert too_small.stdout == ""
    assert "empty" in too_small.stderr


def test_finding_nothing_is_no_error_and_leaves_a_pipe_empty(run, data):
    run("remember", PEANUTS)
    result = run("recall", "peanuts", "--user", "ben")
    assert (result.stdout, result.stderr) == ("", "Nothing found for the user ben.\n")
    assert data("recall", "peanuts", "--user", "ben") == []


def test_stats(run, data, memory, store):
    memory.remember(PEANUTS, at="2026-01-01")
    memory.observe([user(PORTO), assistant("Nice")], session="a")
    counts = {"memories": 3, "notes": 1, "turns": 2, "sessions": 1}
    span = {"oldest": "2026-01-01T00:00:00Z", "newest": "2026-06-17T09:00:00Z"}
    assert data("stats") == {"store": str(store), "user": "default"} | counts | span
    assert "memories  3\n" in run("stats").stdout
    assert "oldest" not in run("stats", "--user", "ben").stdout


def test_times_are_read_and_shown_in_the_users_zone(run, monkeypatch):
    run("remember", PORTO, "--at", "2026-03-09T07:00", "--timezone", "Asia/Tokyo")
    assert "2026-03-09 07:00 +09:00" in run("recall", "Porto").stdout
    monkeypatch.setenv("VIVIDMEMORY_TIMEZONE", "Europe/Paris")
    assert "2026-03-08 23:00 CET" in run("recall", "Porto").stdout
    assert "2026-03-08 23:00 CET" in run("stats").stdout


def test_options_beat_the_environment(run, recalled, monkeypatch, tmp_path):
    monkeypatch.setenv("VIVIDMEMORY_USER", "ana")
    run("remember", "green tea")
    run("remember", "black tea", "--user", "ben")
    run("remember", "mint tea", "--store", tmp_path / "other")
    assert recalled("tea", "--user", "ana") == ["green tea"]
    assert recalled("tea", "--user", "ben") == ["black tea"]
    assert recalled("tea", "--store", tmp_path / "other") == ["mint tea"]


def test_a_store_in_the_home_folder(run, recalled, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    run("remember", PORTO, "--store", "~/notes")
    assert recalled("Porto", "--store", "~/notes") == [PORTO]
    assert recalled("Porto", "--store", "notes") == [PORTO]


def test_the_version_is_the_installed_one(run):
    assert run("--version").stdout == f"vividmemory {version('vividmemory')}\n"
