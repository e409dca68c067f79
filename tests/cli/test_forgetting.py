import re

import pytest

from tests.llm.support import Model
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


def test_what_models_are_not_told_is_marked(run, memory, turns):
    memory.remember("I have a tortoise", privacy="sealed")
    chat(memory, "a", "please forget that")
    rows = run("list").stdout.splitlines()
    for words, mark in ("Elm", "(withheld)"), ("tortoise", "(sealed)"), ("bees", ""):
        assert {"".join(re.findall(r"\(\w+\)", row)) for row in rows if words in row} == {mark}
    assert "withheld" in run("show", turns[0].id).stdout
    assert "Elm" not in run("recall", "Elm Street").stdout


def test_what_was_made_of_a_disputed_memory_is_marked(run, memory):
    (turn,) = memory.observe([user("My employer is now Halden, since Monday")])
    said = {"text": "The user's employer is Halden", "turns": [memory.list().total]}
    reply = {"memories": [said], "facts": []}
    (made,) = memory.scoped(llm=Model(reply)).facts.consolidate().memories
    memory.curate.dispute(turn.id)
    assert re.search(r"kept from models\W+disputed", run("show", made).stdout)


@pytest.mark.parametrize(("embedder", "replies"), [("default", 1), ("none", 0)])
def test_a_reply_in_other_words_goes_if_the_vectors_can_be_read(
    data, open_memory, tmp_path, embedder, replies
):
    memory = open_memory(tmp_path / "with vectors", embedder=None)
    said, _ = chat(memory, "a", "I owe 30k on credit cards", "That much debt is stressful.")
    options = "--store", tmp_path / "with vectors", "--embedder", embedder, "--yes"
    assert len(data("forget", said.id, *options)["replies"]) == replies


def test_another_embedder_does_not_stand_in_the_way_of_forgetting(run, open_memory, tmp_path):
    memory = open_memory(tmp_path / "keywords", embedder=False)
    said, _ = chat(memory, "a", ADDRESS, ECHO)
    result = run("forget", said.id, "--store", tmp_path / "keywords", "--yes")
    assert "words alone" in result.stderr and not memory.list()


def test_users_and_purge(run, data, memory, store):
    memory.scoped(user="gone").observe([user("The safe is in the cellar", expires="2026-06-18")])
    assert run("users").stdout.split() == data("users") == ["default", "gone"]
    with unchanged(store):
        assert "gone" in run("purge", "--dry-run").stdout
    assert data("purge") == [{"user": "gone", "memories": 1, "messages": 0, "problem": None}]
    assert b"cellar" not in stored_bytes(store)
