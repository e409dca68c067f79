"""`encrypt`, `rotate-key` and `restore`, and what `export` says of a key."""

import os
import select
import subprocess
import sys
import sysconfig
import warnings
from pathlib import Path

import pytest

from tests.support import PATIENCE, contents, stored_bytes, unchanged

COMMAND = Path(sysconfig.get_path("scripts"), "vividmemory")
KEY, NEW_KEY = "VIVIDMEMORY_ENCRYPTION_KEY", "VIVIDMEMORY_NEW_ENCRYPTION_KEY"


@pytest.fixture(autouse=True)
def note(run, keywords_only):
    run("remember", "plumbago")


@pytest.fixture
def encrypted(run, monkeypatch):
    monkeypatch.setenv(KEY, "open sesame")
    assert "has its new key" in run("encrypt").stdout


def test_encrypt_is_safe_to_run_again(encrypted, run, data, recalled, store, monkeypatch):
    assert b"plumbago" not in stored_bytes(store) and recalled("plumbago") == ["plumbago"]
    with unchanged(store):
        assert data("encrypt") == {"changed": False}
        monkeypatch.setenv(KEY, "open barley")
        assert "vividmemory rotate-key" in run("encrypt", code=1).stderr


def test_rotate_key_needs_the_old_key_once(encrypted, run, data, recalled, store, monkeypatch):
    monkeypatch.setenv(NEW_KEY, "open barley")
    with unchanged(store), monkeypatch.context() as patch:
        patch.setenv(KEY, "a guess")
        assert "does not open this store" in run("rotate-key", code=1).stderr
        patch.delenv(KEY)
        assert KEY in run("rotate-key", code=1).stderr
    assert data("rotate-key") == {"changed": True}
    with unchanged(store):
        assert "already has that key" in run("rotate-key").stdout
    run("list", code=1)
    monkeypatch.setenv(KEY, "open barley")
    assert recalled("plumbago") == ["plumbago"]


@pytest.mark.parametrize(("command", "variable"), [("encrypt", KEY), ("rotate-key", NEW_KEY)])
@pytest.mark.parametrize("value", [None, "", " "])
def test_without_a_key_or_a_terminal_nothing_changes(
    run, store, monkeypatch, command, variable, value
):
    if value is not None:
        monkeypatch.setenv(variable, value)
    with unchanged(store):
        assert "key" in run(command, code=2).stderr.lower()


def test_encrypt_makes_no_store(run, tmp_path, monkeypatch):
    monkeypatch.setenv(KEY, "open sesame")
    assert "There is no store" in run("encrypt", "--store", tmp_path / "typo", code=1).stderr
    assert not (tmp_path / "typo").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="It has no pseudo-terminals")
def test_a_terminal_is_asked_twice_and_shown_no_key(open_memory):
    keyboard, terminal = os.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    screen = b""

    def wait_for(text):
        nonlocal screen
        start = len(screen)
        while text not in screen[start:]:
            assert select.select([keyboard], [], [], PATIENCE)[0], screen
            screen += os.read(keyboard, 1000)

    # In a session of its own, or it would ask on the terminal that runs the tests.
    with subprocess.Popen([COMMAND, "encrypt"], start_new_session=True, **streams) as process:
        try:
            for again in "sesane", "sesame":  # a slip makes it ask anew
                for prompt, answer in (b"New key: ", "sesame"), (b"confirmation: ", again):
                    wait_for(prompt)
                    os.write(keyboard, f"芝麻 {answer}\n".encode())
            wait_for(b"cannot be recovered")
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()
            os.close(keyboard)
            os.close(terminal)
    assert b"sesa" not in screen
    assert contents(open_memory(embedder=False, encryption_key="芝麻 sesame").list()) == [
        "plumbago"
    ]


@pytest.mark.parametrize("action", ["ignore", "error"])
def test_export_warns_whatever_python_is_told(encrypted, run, tmp_path, action):
    with warnings.catch_warnings(action=action, category=UserWarning):
        result = run("export", tmp_path / "export.jsonl")
    assert "Warning: The store is encrypted, and the export" in result.stderr


def test_restore_asks_before_it_discards(run, data, recalled, store, tmp_path, open_memory):
    run("backup", folder := tmp_path / "backup")
    with open_memory(embedder=False) as memory:
        memory.erase()
        memory.space("team").remember("No user is left, and yet there is something to lose")
    with unchanged(store):
        assert "--yes" in run("restore", folder, code=2).stderr
        assert "There is no backup" in run("restore", tmp_path, "--yes", code=2).stderr
    for _ in range(2):
        assert data("restore", folder, "--yes") == {"folder": str(folder), "users": 1}
        assert recalled("plumbago") == ["plumbago"]


def test_a_failed_restore_leaves_no_new_store_in_the_way(
    encrypted, run, recalled, tmp_path, monkeypatch
):
    run("backup", folder := tmp_path / "backup")
    monkeypatch.setenv("VIVIDMEMORY_STORE", str(tmp_path / "new"))
    monkeypatch.delenv(KEY)
    (tmp_path / "new").mkdir()
    (own := tmp_path / "new" / "journal.sqlite3.bak").touch()
    assert "The backup is encrypted" in run("restore", folder, code=1).stderr
    monkeypatch.setenv(KEY, "a slip")
    assert "does not open the backup" in run("restore", folder, code=1).stderr
    assert list((tmp_path / "new").iterdir()) == [own]
    monkeypatch.setenv(KEY, "open barley")
    monkeypatch.setenv("VIVIDMEMORY_BACKUP_KEY", "open sesame")
    assert "Restored 1 user" in run("restore", folder).stdout
    assert recalled("plumbago") == ["plumbago"]
