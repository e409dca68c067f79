import pytest

from tests.support import unchanged


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["remember", " "], "content is empty"),
        (["remember", "Hi", "--importance", "11"], "from 1 to 10"),
        (["remember", "Hi", "--importance", "high"], "--importance"),
        (["remember", "Hi", "--emotion", "blorp"], "blorp"),
        (["remember", "Hi", "--at", "2026-02-30"], "2026-02-30"),
        (["remember", "Hi", "--metadata", "[1]"], "Give a JSON object"),
        (["remember", "Hi", "--metadata", "topic=food"], "Give a JSON object"),
        (["remember", "Hi", "--user", ""], "user is empty"),
        (["remember", "Hi", "--store", ""], "path of a folder"),
        (["recall", "bees", "--limit", "-1"], "limit must be"),
        (["recall", "bees", "--role", "wizard"], "Use user or assistant"),
        (["recall", "bees", "--since", "soon"], "since is not a date"),
        (["context", "bees", "--budget", "-1"], "budget must be"),
        (["stats", "--timezone", "Mars/Olympus"], "Unknown time zone"),
        (["recall", "bees", "--now", "soon"], "--now is not a date"),
        (["list", "--now", "2026-03-09", "--timezone", "Mars"], "Unknown time zone"),
        (["show", "nothing"], "No memory has the id"),
        (["forget", "--yes"], "either the ids"),
        (["forget", "x", "--all", "--yes"], "either the ids"),
        (["stats", "--config", "absent.toml"], "Cannot read"),
        (["backup", "~no-such-person/copy"], "no home folder"),
        (["recall"], "Missing argument"),
    ],
)
def test_bad_input_exits_with_2_and_changes_nothing(run, store, arguments, complaint):
    run("remember", "I keep bees")
    with unchanged(store):
        result = run(*arguments, "--json", code=2)
    assert complaint in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize("variable", ["VIVIDMEMORY_USER", "VIVIDMEMORY_STORE"])
def test_an_empty_variable_does_not_mean_the_default(run, store, monkeypatch, variable):
    run("remember", "I keep bees")
    monkeypatch.setenv(variable, "")
    assert f"{variable} is set but empty" in run("stats", code=2).stderr
    run("stats", "--user", "ana", "--store", store)


@pytest.mark.parametrize(
    "command", [["recall", "x"], ["context", "x"], ["stats"], ["reindex"], ["doctor"], ["sleep"]]
)
def test_only_a_write_starts_a_store(run, store, command):
    assert f"There is no store in {store}" in run(*command, code=1).stderr
    assert not store.exists()


def test_a_refused_first_note_leaves_the_encoder_open(run):
    run("remember", "Hi", "--importance", 11, "--embedder", "none", code=2)
    run("remember", "Hi")


def test_a_store_that_is_a_file(run, store):
    store.write_text("my diary")
    assert str(store) in run("remember", "Hi", code=1).stderr
    assert store.read_text() == "my diary"


def test_a_journal_that_is_no_store(run, store):
    store.mkdir()
    (store / "journal.sqlite3").write_text("my diary " * 100)
    assert str(store) in run("stats", code=1).stderr


def test_the_key_comes_from_the_environment(run, recalled, monkeypatch):
    monkeypatch.setenv("VIVIDMEMORY_ENCRYPTION_KEY", "correct horse")
    run("remember", "I keep bees")
    assert recalled("bees") == ["I keep bees"]
    monkeypatch.delenv("VIVIDMEMORY_ENCRYPTION_KEY")
    assert "VIVIDMEMORY_ENCRYPTION_KEY" in run("recall", "bees", code=1).stderr
