import random
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from tests.support import MirrorEncoder, bytes_on_disk, contents, python, user, wait_until, word
from vividmemory import NotFoundError
from vividmemory.storage import sqlite


@pytest.mark.parametrize("verb", ["forget", "erase"])
def test_nothing_is_left_in_any_handle_or_file(open_memory, store, verb):
    memory, other = open_memory(embedder=MirrorEncoder()), open_memory(embedder=MirrorEncoder())
    memory.scoped(user="bob").remember("Bob keeps bees")
    (turn,) = memory.observe([user("codeword plumbago", name="Okafor", metadata={"at": "Quito"})])
    memory.sessions.append("chat", [user("codeword plumbago")])
    memory.update(turn.id, "plumbago")
    assert contents(memory.recall("plumbago")) == contents(other.recall("plumbago")) == ["plumbago"]
    assert turn.id in other.yggdrasil.graph()
    vector = MirrorEncoder()(["plumbago"])[0]
    traces = [b"plumbago", b"codeword", b"Okafor", b"Quito"]
    traces.append((vector / np.linalg.norm(vector)).astype("<f2").tobytes()[:16])
    disk = bytes_on_disk(store)
    assert all(trace in disk for trace in traces)

    memory.erase() if verb == "erase" else memory.forget(turn.id)

    disk = bytes_on_disk(store)
    assert [trace for trace in traces if trace in disk] == []
    assert b"Bob keeps bees" in disk
    for handle in (memory, other):
        assert handle.recall("plumbago") == handle.sessions.transcript("chat") == []
        assert not handle.list() and not handle.yggdrasil.graph()
        with pytest.raises(NotFoundError):
            handle.get(turn.id)


def test_no_stray_copy_survives_among_records_of_mixed_and_changing_sizes(open_memory, store):
    """SQLite's own secure delete leaves a few rows in a thousand behind."""
    rng = random.Random(0)
    memory = open_memory(embedder=False)
    ana, bob = memory.scoped(user="ana"), memory.scoped(user="bob")

    def text(number):
        return f"{word(number)} " * rng.choice([1, 5, 20, 70, 900 if number % 50 == 0 else 2])

    def on_disk():
        return {found.decode() for found in re.findall(rb"z[a-r]{5}k", bytes_on_disk(store))}

    turns = {ana: [], bob: []}
    for start in range(0, 1500, 25):
        view = bob if start % 50 else ana
        turns[view] += view.observe(user(text(number)) for number in range(start, start + 25))
    for turn in rng.sample(turns[ana], 40):
        ana.update(turn.id, turn.content + "more")
        ana.update(turn.id, metadata={"padding": "x" * rng.randrange(900)})
    forgotten = rng.sample(turns[ana], 40)
    for turn in forgotten:
        ana.forget(turn.id)
    assert on_disk() == {*map(word, range(1500))} - {turn.content[:7] for turn in forgotten}
    ana.erase()
    assert on_disk() == {turn.content[:7] for turn in turns[bob]}


def test_forget_waits_its_turn_behind_another_processs_checkpoint(open_memory, store, caplog):
    """SQLite refuses a second checkpoint at once, where for any other lock it would wait."""
    checkpointer = """
        import fcntl, sys
        with open(sys.argv[1], "r+b") as index:
            fcntl.lockf(index, fcntl.LOCK_EX, 1, 121)  # the checkpoint lock, by SQLite's format
            print("locked")
            input()
    """
    memory = open_memory(embedder=False)
    note = memory.remember("plumbago")
    with ThreadPoolExecutor() as pool, python(checkpointer, store / "journal.sqlite3-shm") as other:
        assert other.stdout.readline() == "locked\n"
        forgetting = pool.submit(memory.forget, note.id)
        wait_until(lambda: not memory.list())
        assert b"plumbago" in bytes_on_disk(store)
    forgetting.result()
    assert b"plumbago" not in bytes_on_disk(store) and not caplog.text


def test_a_reader_that_keeps_the_bytes_alive_is_reported(open_memory, store, monkeypatch, caplog):
    monkeypatch.setattr(sqlite, "PATIENCE_SECONDS", 0.05)
    memory = open_memory(embedder=False)
    note = memory.remember("codeword plumbago")
    with closing(sqlite3.connect(store / "journal.sqlite3")) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM vividmemory_users").fetchall()
        memory.forget(note.id)
    assert "keeps forgotten bytes" in caplog.text
    assert not memory.list()
    memory.close()
    assert b"plumbago" not in bytes_on_disk(store)
