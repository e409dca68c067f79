import json
import random
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import numpy as np
import pytest

from tests.every_kind import Life, Marks, bytes_under, exported, picture, read_everything
from tests.llm.support import Model
from tests.servers.chroma import ChromaServer
from tests.storage.tokens import derived_key, files_of, with_tokens_opened
from tests.support import (
    SMALL,
    MirrorEncoder,
    assistant,
    contents,
    fill,
    python,
    sql,
    stored_bytes,
    user,
    wait_for_chroma,
    wait_until,
    word,
)
from vividmemory import NotFoundError
from vividmemory.storage.journal import sqlite
from vividmemory.storage.vectors import feeder

KEY = "open sesame"


def readable(store, key):
    """Gives the store's bytes, with all that its key makes of them."""
    derived = key and derived_key(store, key)
    return lambda: with_tokens_opened(stored_bytes(store), derived)


def found(traces, data):
    return {name for name, trace in traces.items() if trace in data}


@contextmanager
def another_process(store, key, life):
    """Gives all that a process which stays open can read."""
    reader = """
        import json, sys
        from datetime import datetime
        from tests.every_kind import read_everything
        from tests.support import MirrorEncoder
        from vividmemory import VividMemory
        key, names, now = json.loads(sys.argv[2])
        options = {"embedder": MirrorEncoder(), "clock": lambda: datetime.fromisoformat(now)}
        memory = VividMemory(sys.argv[1], encryption_key=key, **options).scoped(**names)
        for query in sys.stdin:
            print(json.dumps(read_everything(memory, [query])))
    """
    with python(reader, store, json.dumps([key, life.names, life.clock().isoformat()])) as process:

        def read(query):
            print(query, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline() or pytest.fail(process.stderr.read()))

        yield read


@pytest.mark.folder_only
@pytest.mark.parametrize("key", [None, KEY], ids=["plain", "key"])
def test_forgetting_each_kind_of_memory_leaves_nothing_in_a_folder(open_memory, store, clock, key):
    forget_each_kind_and_erase(open_memory, store, clock, key)


@pytest.mark.postgres_only
def test_forgetting_each_kind_of_memory_leaves_nothing_in_a_row(open_memory, store, clock):
    forget_each_kind_and_erase(open_memory, store, clock, None)


def forget_each_kind_and_erase(open_memory, store, clock, key):
    memory = open_memory(embedder=MirrorEncoder(), encryption_key=key)
    memory.scoped(user="bob").remember("Bob keeps bees")
    life, stored = Life(memory, clock), readable(store, key)
    kept = life.memory.remember(life.mark("kept", "text"))
    with another_process(store, key, life) as elsewhere:
        results, data = elsewhere("I keep"), stored()
        for subject, text in life.texts.items():
            traces, id, words = life.traces(subject), life.ids[subject], life.mark.of(subject)
            assert found(traces, data) == traces.keys() and words in results, subject
            life.memory.forget(id)
            results, data = elsewhere(text), stored()
            assert found(traces, data) == set(), subject
            assert words not in results, subject
            # Only its empty row may still name it: no link, slot, move or audit entry.
            assert results.count(id) == 1, subject
        with pytest.raises(NotFoundError):
            life.memory.get(life.ids["fact"])
        assert kept.content in results and life.mark.chinese.encode() not in data

        own = read_everything(life.memory, ["I keep"])
        assert [subject for subject in life.texts if life.mark.of(subject) in own] == []

        life.memory.erase()
        assert life.mark.stem not in elsewhere("I keep")
    assert life.mark.stem.encode() not in stored() and b"Bob keeps bees" in stored()


def test_erase_leaves_only_a_hash_and_a_counter(open_memory, store, database, clock):
    key = {"folder": KEY, "postgres": None}[database]
    memory, other = (open_memory(embedder=MirrorEncoder(), encryption_key=key) for _ in range(2))
    life, stored = Life(memory, clock), readable(store, key)
    other, stem = other.scoped(**life.names), life.mark.stem
    assert stem in read_everything(other, ["I keep"]) and stem.encode() in stored()
    life.memory.erase()
    data = stored()
    assert stem.encode() not in data and b"anxious" not in data
    assert not any(found(life.traces(subject), data) for subject in life.texts)
    for handle in other, life.memory:
        assert stem not in read_everything(handle, [life.texts["note"]])
        assert exported(handle) == handle.admin.users() == [] and not any(handle.mood.get().feeling)
    assert sql(store, "SELECT name FROM vividmemory_users") == [(None,)]
    for table in "records", "strengths":
        assert sql(store, f"SELECT * FROM vividmemory_{table}") == []


@pytest.mark.folder_only
def test_a_consolidated_memory_can_be_forgotten_and_its_turn_kept(open_memory, store, clock):
    life = Life(open_memory(embedder=False), clock)
    fact = life.memory.get(life.ids["fact"])
    assert fact.content.encode() in stored_bytes(store)
    life.memory.forget(fact.id)
    assert fact.content.encode() not in stored_bytes(store)
    assert life.memory.get(life.ids["turn"])


@pytest.mark.folder_only
def test_an_expired_memory_is_hidden_at_once_and_erased_by_the_next_sleep(
    open_memory, store, clock
):
    life = Life(open_memory(embedder=MirrorEncoder()), clock)
    traces = life.traces("expiring")
    clock.advance(days=30)
    assert life.texts["expiring"] not in contents(life.memory.recall(life.texts["expiring"]))
    assert found(traces, stored_bytes(store)) == traces.keys()
    assert life.memory.sleep().expired == 1
    assert found(traces, stored_bytes(store)) == set()


def fact(memory, text):
    made = memory.facts.add("user", "likes", text)
    memory.facts.close(made.id, text)
    return lambda: memory.facts.forget(made.id)


def short_fact(memory, text):
    memory.facts.jot("car", "parked", f"{text}, and earlier")
    made = memory.facts.jot("car", "parked", text)
    return lambda: memory.facts.forget(made.id)


def document(memory, text):
    memory.documents.add([{"key": text, "content": text}])
    return lambda: memory.documents.forget([text])


def recalled_document(memory, text):
    forget = document(memory, text)
    memory.resonate(text)
    return forget


def transcript(memory, text):
    memory.sessions.append(text, [user(text)])
    return lambda: memory.sessions.clear(text)


def link(memory, text):
    ids = memory.remember("I keep bees").id, memory.remember("I sell honey").id
    memory.curate.link(*ids, text)
    return lambda: memory.curate.unlink(*ids)


def insight(memory, text):
    memory.remember("I keep bees")
    made = memory.scoped(llm=Model({"reflection": text, "memories": [1]})).insights.reflect()
    return lambda: memory.insights.dismiss(made.id)


def in_a_space(memory, text):
    memory.space(text).remember(text)
    return memory.space(text).erase


@pytest.mark.folder_only
@pytest.mark.parametrize(
    "make",
    [
        *(fact, short_fact, document, recalled_document),
        *(transcript, link, insight, in_a_space),
    ],
)
def test_a_namespaces_own_removal_leaves_no_byte(open_memory, store, make):
    """Work and organisation have theirs in tests/namespaces."""
    remove = make(open_memory(embedder=False), "plumbago")
    assert b"plumbago" in stored_bytes(store)
    remove()
    assert b"plumbago" not in stored_bytes(store)


def test_a_picture_goes_with_the_last_memory_that_has_it(open_memory, store):
    memory = open_memory(embedder=False)
    first, twin = (memory.images.remember(picture("hive"), text) for text in ("A hive", "Again"))
    heart = memory.images.get(first.id, original=True).data[60:90]
    memory.forget(first.id)
    assert heart in stored_bytes(store) and heart in memory.images.get(twin.id, original=True).data
    memory.images.forget(twin.id)
    assert heart not in stored_bytes(store)


@pytest.mark.folder_only
def test_a_move_can_be_undone_for_what_is_left_of_it(open_memory):
    memory = open_memory(embedder=False).scoped(workspace="hives")
    gone, kept = memory.remember("I keep bees"), memory.remember("I sell honey")
    memory.curate.move("global", [gone.id, kept.id])
    memory.forget(gone.id)
    (move,) = memory.curate.moves()
    assert move.origins == ((kept.id, "workspace:hives"),)
    memory.curate.undo_move(move.id)
    assert memory.get(kept.id).workspace == "hives"


@pytest.mark.folder_only
def test_what_erasure_is_said_not_to_reach(open_memory):
    memory = open_memory(embedder=False)
    text = "The spare key is under the plumbago"
    turn, reply = memory.observe([user(text, id="1"), assistant("A shrub is a poor hiding place")])
    memory.forget(turn.id)
    assert memory.observe([user(text, id="1")]) == [] and contents(memory.list()) == [reply.content]

    shared, quoted = memory.space("team").remember(text), [user(text)]
    memory.documents.add([{"key": "faq", "content": text}])
    memory.sessions.append("chat", quoted)
    memory.space("team").forget(shared.id)
    memory.documents.forget(["faq"])
    assert memory.sessions.transcript("chat") == quoted


@pytest.mark.postgres_only
@pytest.mark.parametrize("verb", ["forget", "erase"])
def test_postgres_keeps_the_bytes_until_vacuum_full_and_in_its_log(
    open_memory, store, postgres, request, verb
):
    memory, text = open_memory(embedder=False), Marks(verb)("note")
    memory.scoped(user="bob").observe(user(word(number)) for number in range(20))
    note = memory.remember(text)
    sql(store, "ANALYZE")
    memory.erase() if verb == "erase" else memory.forget(note.id)

    assert text.encode() not in stored_bytes(store)
    sampled = "SELECT attname FROM pg_stats WHERE schemaname = current_schema()"
    sampled += " AND coalesce(histogram_bounds::text, most_common_vals::text) IS NOT NULL"
    assert {"id", "data", "state"} & {name for (name,) in sql(store, sampled)} == {"id"}
    assert text.encode() in files_of(store, request)
    sql(store, "VACUUM FULL vividmemory_payloads")
    assert text.encode() not in files_of(store, request)
    assert text.encode() in bytes_under(postgres.data / "pg_wal")


@pytest.mark.folder_only
def test_the_next_opening_finishes_a_scrub_that_is_owed(open_memory, store, monkeypatch):
    memory = open_memory(embedder=False)  # it stays open, so that closing empties no log
    note = memory.remember("plumbago")
    with monkeypatch.context() as patch:
        patch.setattr(sqlite.SqliteDatabase, "scrub", lambda _: None)  # as if it died just then
        memory.forget(note.id)
    assert b"plumbago" in stored_bytes(store)
    open_memory(embedder=False)
    assert b"plumbago" not in stored_bytes(store)


@pytest.mark.folder_only
def test_no_stray_copy_survives_among_records_of_mixed_and_changing_sizes(open_memory, store):
    """SQLite's own secure delete leaves a few rows in a thousand behind."""
    rng = random.Random(0)
    memory = open_memory(embedder=False)
    ana, bob = memory.scoped(user="ana"), memory.scoped(user="bob")

    def text(number):
        return f"{word(number)} " * rng.choice([1, 5, 20, 70, 900 if number % 50 == 0 else 2])

    def on_disk():
        return {found.decode() for found in re.findall(rb"z[a-r]{5}k", stored_bytes(store))}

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


@pytest.mark.folder_only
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
        assert b"plumbago" in stored_bytes(store)
    forgetting.result()
    assert b"plumbago" not in stored_bytes(store) and not caplog.text


@pytest.mark.folder_only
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
    assert b"plumbago" not in stored_bytes(store)


@pytest.mark.folder_only
@pytest.mark.slow
def test_a_chroma_server_gives_up_the_vectors_and_keeps_their_bytes(
    open_memory, tmp_path, monkeypatch
):
    monkeypatch.setattr(feeder, "_START_AFTER", 0)
    monkeypatch.setattr(feeder, "_PAUSE_WHEN_BUSY", 0)
    with ChromaServer(tmp_path / "chroma") as server:
        with open_memory(embedder=MirrorEncoder(), chroma=server.url, config=SMALL) as memory:
            ana = memory.scoped(user=word(999))
            first, *rest = fill(ana, 256)
            wait_for_chroma(ana, 256)
            (collection,) = server.client.list_collections()
            keys = [key for key in collection.get(include=[])["ids"] if first.id in key]
            (vector,) = collection.get(keys, include=["embeddings"])["embeddings"]
            ana.forget(first.id)
            assert server.memory_ids() == {turn.id for turn in rest}
            ana.erase()
            assert not server.client.list_collections()
        files = bytes_under(server.folder)
    # Nearly the same numbers, at any offset: Chroma may have scaled them.
    numbers = np.concatenate(
        [np.frombuffer(files[n:][: len(files) // 4 * 4 - 4], "<f4") for n in range(4)]
    )
    vector = vector.astype(np.float32)
    runs = np.lib.stride_tricks.sliding_window_view(numbers, 8)
    assert ((runs > vector[:8] - 1e-4) & (runs < vector[:8] + 1e-4)).all(axis=1).any()
    assert not [number for number in (0, 255, 999) if word(number).encode() in files]
