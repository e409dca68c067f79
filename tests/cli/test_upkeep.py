import json
import sqlite3
import threading
from contextlib import closing

import pytest

from tests.support import assistant, unchanged, user

BEES, PORTO = "I keep bees", "I moved to Porto"
FIRST = "(SELECT {} FROM vividmemory_records WHERE vectors IS NOT NULL ORDER BY position LIMIT 1)"
BODY, VECTORS = FIRST.format("body"), FIRST.format("vectors")
OTHER_VECTORS = (
    "(SELECT data FROM vividmemory_payloads"
    " WHERE slot = (SELECT max(vectors) FROM vividmemory_records))"
)


@pytest.fixture
def damage(run, store):
    run("remember", BEES)
    run("remember", PORTO, "--user", "ben")

    def damage(script):
        with closing(sqlite3.connect(store / "journal.sqlite3")) as connection:
            connection.executescript(script)

    return damage


@pytest.fixture
def doctor(run):
    def doctor(*options, code):
        checks = json.loads(run("doctor", "--json", *options, code=code).stdout)["checks"]
        return {check["name"]: check["status"] for check in checks if check["status"] != "ok"}

    return doctor


def test_a_sound_store_is_left_alone(doctor, memory, store):
    memory.observe([user(f"{BEES}. " * 300), assistant("我也养蜜蜂")], session="a")
    memory.forget(memory.remember(PORTO).id)
    memory.update(memory.remember("I like tea").id, "I like coffee")
    memory.pins.add("Be brief")
    with unchanged(store):
        assert doctor("--repair", code=0) == {}


@pytest.mark.parametrize(
    ("script", "check"),
    [
        (f"UPDATE vividmemory_payloads SET data = x'00' WHERE slot = {VECTORS}", "index"),
        (
            f"UPDATE vividmemory_payloads SET data = zeroblob(length(data)) WHERE slot = {VECTORS}",
            "index",
        ),
        (f"UPDATE vividmemory_payloads SET data = {OTHER_VECTORS} WHERE slot = {VECTORS}", "index"),
        ("UPDATE vividmemory_records SET vectors = NULL", "index"),
        ("DELETE FROM vividmemory_strengths", "strengths"),
        ("UPDATE vividmemory_strengths SET state = x'00'", "strengths"),
        (
            "CREATE INDEX stale ON vividmemory_records(position); PRAGMA writable_schema=ON; "
            "UPDATE sqlite_schema SET sql = replace(sql, 'position', 'kind') WHERE name = 'stale'",
            "file",
        ),
    ],
)
def test_what_is_derived_is_rebuilt(doctor, damage, recalled, script, check):
    damage(script)
    assert doctor(code=1)[check] == "failed"
    assert doctor("--repair", code=0) == {check: "repaired"}
    assert doctor(code=0) == {}
    assert (recalled("apiary"), recalled("Porto", "--user", "ben")) == ([BEES], [PORTO])


@pytest.mark.parametrize(
    "script",
    [
        f"UPDATE vividmemory_payloads SET data = substr(data, 1, 60) WHERE slot = {BODY}",
        "UPDATE vividmemory_records SET vectors = body",
    ],
)
def test_no_repair_touches_a_store_with_damaged_words(doctor, damage, store, script):
    damage(script)
    with unchanged(store):
        assert doctor("--repair", code=1)["records"] == "failed"


def test_no_repair_drops_the_vectors_for_want_of_an_encoder(doctor, damage, store):
    damage(f"UPDATE vividmemory_payloads SET data = x'00' WHERE slot = {VECTORS}")
    with unchanged(store):
        found = doctor("--repair", "--embedder", "none", code=1)
    assert found == {"encoder": "skipped", "index": "failed"}


def test_the_wrong_encoder_fails_alone(run, doctor):
    run("remember", BEES, "--embedder", "none")
    assert doctor("--repair", code=1) == {"encoder": "failed", "index": "skipped"}


def test_a_backup_is_an_encrypted_store(run, recalled, keywords_only, monkeypatch, tmp_path):
    monkeypatch.setenv("VIVIDMEMORY_ENCRYPTION_KEY", "correct horse")
    run("remember", BEES, "--user", "ben")
    run("backup", copy := tmp_path / "copy")
    (file,) = copy.iterdir()
    assert b"keep bees" not in file.read_bytes()
    assert not file.stat().st_mode & 0o077
    assert recalled("bees", "--store", copy, "--user", "ben") == [BEES]


def test_a_backup_replaces_nothing(run, keywords_only, store):
    run("remember", BEES)
    with unchanged(store):
        assert "replaces nothing" in run("backup", store, code=2).stderr


def test_a_backup_during_writes_holds_only_whole_ones(open_memory, tmp_path):
    memory, stop = open_memory(embedder=False), threading.Event()
    memory.observe([user(BEES), assistant(PORTO)])

    def write():
        for number in range(1000):
            if not stop.is_set():
                memory.observe([user(f"Question {number}"), assistant(f"Answer {number}")])

    (writer := threading.Thread(target=write)).start()
    for name in "abc":
        memory.admin.backup(tmp_path / name)
    stop.set()
    writer.join()
    for name in "abc":
        copy = open_memory(tmp_path / name, embedder=False)
        assert copy.stats().turns in range(2, 2003, 2)
        assert "failed" not in {check.status for check in copy.admin.check()}
