import pytest

from tests.support import contents, stored_bytes, unchanged, user
from tests.write.test_retellings import ADDRESS, ECHO, chat


@pytest.fixture(autouse=True)
def turns(memory):
    chat(memory, "b", "I keep bees")
    return chat(memory, "a", ADDRESS, ECHO)


@pytest.mark.parametrize("command", ["forget", "forget-session", "forget-before"])
def test_a_dry_run_shows_what_then_goes(run, data, memory, store, turns, command):
    target = {"forget": turns[0].id, "forget-session": "a", "forget-before": "2026-07-01"}[command]
    with unchanged(store):
        shown, preview = run(command, target, "--dry-run"), data(command, target, "--dry-run")
        run(command, target, code=2)  # there is no terminal to ask on
    assert ECHO in shown.stderr and "Would forget" in shown.stdout
    assert data(command, target, "--yes") == preview
    assert turns[1].id in preview["forgotten"] + preview["replies"]
    assert b"Elm" not in stored_bytes(store) and len(memory.list()) == (command != "forget-before")


def test_a_dry_run_of_everything(run, store):
    with unchanged(store):
        assert "Would forget all" in run("forget", "--all", "--dry-run").stdout


def test_what_is_withheld_is_listed_restored_and_erased(run, data, memory):
    chat(memory, "a", "please forget that")
    chat(memory, "b", "please forget that")
    address, bees = (one["id"] for one in data("withheld"))
    assert "Elm" in run("withheld").stdout
    assert len(data("withheld", "--restore", bees)["restored"]) == 2
    run("withheld", "--erase", address, "--yes")
    assert contents(memory.list()) == ["please forget that", "I keep bees"]
    run("withheld", "--restore", address, code=2)


def test_users_and_purge(run, data, memory, store):
    memory.scoped(user="gone").observe([user("The safe is in the cellar", expires="2026-06-18")])
    assert run("users").stdout.split() == data("users") == ["default", "gone"]
    with unchanged(store):
        assert "gone" in run("purge", "--dry-run").stdout
    assert data("purge") == [{"user": "gone", "memories": 1, "messages": 0, "problem": None}]
    assert b"cellar" not in stored_bytes(store)
