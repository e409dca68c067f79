import os
import tempfile
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import pytest

from tests.support import assistant, sql, stored_bytes, unchanged, user
from vividmemory import (
    InvalidInputError,
    NotFoundError,
    StoreError,
    StoreVersionError,
    VividMemory,
)

NOBODY = 65534
CYCLE = {}
CYCLE["self"] = CYCLE


@pytest.fixture
def memory(open_memory):
    return open_memory(embedder=False)


@pytest.fixture
def note(memory):
    return memory.remember("I keep bees")


@contextmanager
def refused(store, message, error=InvalidInputError):
    with unchanged(store), pytest.raises(error, match=message):
        yield


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"content": ""}, "content is empty"),
        ({"content": " \n\u3000"}, "content is empty"),
        ({"content": 42}, "content must be text.*not int"),
        ({"content": b"bees"}, "content must be text.*not bytes"),
        ({"content": ["bees"]}, "content must be text.*not list"),
        ({"content": "a" * 1_000_001}, "limit is 1,000,000. Split it"),
        *(
            ({"at": at}, "at is not a date.*ISO 8601")
            for at in ("soon", "", "2026-02-30", "03/09/2026", "0001-01-01", 1_700_000_000)
        ),
        ({"emotion": "anxous"}, "Unknown emotion 'anxous'. Try anxious"),
        ({"emotion": 3}, "Unknown emotion 3"),
        ({"emotion": 10**50}, "Unknown emotion .a huge number"),
        ({"emotion": ["happy"]}, "Unknown emotion .list"),
        *(
            ({"importance": value}, "importance must be a whole number from 1 to 10")
            for value in (0, 11, 0.5, float("nan"), "9", True)
        ),
        ({"metadata": ["a"]}, "metadata must be a dict"),
        ({"metadata": {"a": {1}}}, "metadata holds a set"),
        ({"metadata": {"a": float("inf")}}, "finite numbers"),
        ({"metadata": {1: "a"}}, "text keys"),
        ({"metadata": CYCLE}, "nested more than 32 deep"),
        ({"metadata": {"a": "b " * 40_000}}, "Store long text as content"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_bad_field(memory, store, note, bad, message):
    with refused(store, message):
        memory.remember(**{"content": "I keep hens", **bad})
    with refused(store, message):
        memory.update(note.id, **bad)
    assert memory.list().items == (note,)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("hello", "A message is a dict"),
        ({"content": "hello"}, "Unknown role None"),
        ({"role": "Ana", "content": "hello"}, "Unknown role 'Ana'.*goes in \"name\""),
        ({"role": "user", "text": "hello"}, 'It has no "content"'),
        (user(42), "Content must be text"),
        (user([42]), "A content block is text or a dict"),
        (user("hello", at="soon"), "at is not a date"),
        (user("hello", id=["1"]), "id must be text"),
        (user("hello", name={}), "name must be text"),
        (user("hello", metadata="a"), "metadata must be a dict"),
    ],
)
def test_one_bad_message_is_named_and_stores_none(memory, store, bad, message):
    with refused(store, "Message 2: " + message):
        memory.observe([user("I keep hens"), bad, assistant("How many?")])
    assert memory.stats().memories == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.remember(None), "content must be text"),
        (lambda m: m.observe("hello"), "Pass a list of messages"),
        (lambda m: m.observe(user("hello")), "Pass a list of messages"),
        (lambda m: m.observe(None), "Pass a list of messages"),
        (lambda m: m.update("id"), "Nothing to update"),
        (lambda m: m.get(None), "id must be text"),
        (lambda m: m.reinforce(None), "Pass a list of ids"),
        (lambda m: m.recall(" "), "query is empty"),
        (lambda m: m.recall(None), "query must be text"),
        (lambda m: m.recall("bees", limit=0), "limit must be a whole number of 1 or more"),
        (lambda m: m.recall("bees", sesion="a"), "Unknown filter 'sesion'.*session"),
        (lambda m: m.recall("bees", role="system"), "Unknown role 'system'"),
        (lambda m: m.list(kind="rumour"), "Unknown kind 'rumour'"),
        (lambda m: m.list(since="soon"), "since is not a date"),
        (lambda m: m.list(offset=-1), "offset must be"),
        (lambda m: m.context("bees", budget=-1), "budget must be"),
        (lambda m: m.context("bees", history="hello"), "Pass a list of messages"),
        (lambda m: m.scoped(session=""), "session is empty"),
        (lambda m: m.scoped(timezone="Mars/Olympus"), "Unknown time zone.*Europe/Lisbon"),
        (lambda m: m.sessions.append("s", [user("fine"), user(42)]), "Content must be text"),
        (lambda m: m.sessions.append("s", [user("a", data=b"")]), "holds a bytes"),
        (lambda m: m.sessions.transcript(None), "session must be text"),
    ],
)
def test_a_bad_argument(memory, store, call, message):
    with refused(store, message):
        call(memory)


def test_an_unknown_id(memory, store, clock, note):
    clock.advance(days=1)
    for call in (
        lambda: memory.get("nothing"),
        lambda: memory.forget("nothing"),
        lambda: memory.update("nothing", "I keep hens"),
        lambda: memory.reinforce([note.id, "nothing"]),
    ):
        with refused(store, "No memory has the id 'nothing'.*recall", NotFoundError):
            call()
    assert memory.reports.strength(note.id).recalls == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"timezone": "Mars/Olympus"}, "Unknown time zone"),
        ({"encryption_key": ""}, "encryption_key is empty"),
        ({"embedder": True}, "embedder cannot be bool"),
        ({"embedder": " "}, "embedder is empty"),
        ({"chroma": "./index"}, "chroma must be a server's URL"),
        ({"chroma": "http://"}, "chroma must be a server's URL"),
        ({"config": {"block": {"budget": 0}}}, "block.budget"),
        ({"config": {"blok": {}}}, "blok"),
        ({"config": {"sync": {"ignore": ["("]}}}, "sync.ignore"),
    ],
    ids=str,
)
@pytest.mark.folder_only
def test_a_bad_option_creates_no_store(store, options, message):
    with pytest.raises(InvalidInputError, match=message):
        VividMemory(store, **options)
    assert not store.exists()


@pytest.mark.parametrize("place", ["", None, 42, "mysql://host/db", "a\0b"])
def test_a_store_that_is_no_path(place):
    with pytest.raises(InvalidInputError, match="path of a folder"):
        VividMemory(place)


def test_a_clock_without_a_zone(open_memory, store):
    memory = open_memory(clock=datetime.now)
    with refused(store, "must return an aware datetime"):
        memory.remember("I keep bees")


@pytest.fixture
def public_folder():
    """Unlike `tmp_path`, one that any user can reach."""
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


@contextmanager
def read_only(folder):
    """Root ignores permissions, so root becomes an ordinary user for the while."""
    for path in (*folder.iterdir(), folder):
        path.chmod(0o555)
    me = os.geteuid()
    os.seteuid(me or NOBODY)
    try:
        yield
    finally:
        os.seteuid(me)


@pytest.mark.parametrize("name", ["", "new"])
def test_a_folder_that_cannot_be_written(public_folder, name):
    with read_only(public_folder), pytest.raises(StoreError, match=r"Cannot write.*denied. Choose"):
        VividMemory(public_folder / name)
    assert list(public_folder.iterdir()) == []


def test_a_store_that_can_no_longer_be_written(public_folder):
    with VividMemory(public_folder, embedder=False) as memory:
        memory.remember("I keep bees")
    before = stored_bytes(public_folder)
    with read_only(public_folder), pytest.raises(StoreError, match="this user may write to it"):
        VividMemory(public_folder, embedder=False).remember("I keep hens")
    assert stored_bytes(public_folder) == before


@pytest.mark.parametrize("name", ["", "below"])
@pytest.mark.folder_only
def test_a_file_in_place_of_the_folder(store, name):
    store.write_text("my diary")
    with pytest.raises(StoreError, match=r"is a file.*A store is a folder"):
        VividMemory(store / name)
    assert store.read_text() == "my diary"


def assert_cannot_be_opened(store, error, message):
    before = stored_bytes(store)
    with pytest.raises(error, match=message):
        VividMemory(store, embedder=False).list()
    assert stored_bytes(store) == before


@pytest.mark.folder_only
def test_a_journal_that_is_no_database(store):
    store.mkdir()
    (store / "journal.sqlite3").write_text("my diary " * 100)
    assert_cannot_be_opened(store, StoreError, "not a vividmemory store: choose another folder")


@pytest.mark.folder_only
def test_another_programs_database(store):
    store.mkdir()
    sql(store, "CREATE TABLE invoices (total)")
    assert_cannot_be_opened(store, StoreError, "another program's database")


def test_a_store_from_a_newer_version(memory, store, note):
    memory.close()
    sql(store, "UPDATE vividmemory SET format = 99")
    assert_cannot_be_opened(store, StoreVersionError, r"newer vividmemory \(format 99.*Upgrade")


@pytest.mark.folder_only
def test_a_journal_that_was_cut_short(memory, store, note):
    memory.close()
    os.truncate(store / "journal.sqlite3", 9000)
    assert_cannot_be_opened(store, StoreError, "damaged: .* restore a backup")


@pytest.mark.parametrize("key", [None, "open sesame"])
def test_a_damaged_record(open_memory, store, key):
    open_memory(encryption_key=key, embedder=False).remember("I keep bees")
    sql(store, "UPDATE vividmemory_payloads SET data = ?", b"rubbish")
    with refused(store, "damaged: restore it from a backup", StoreError):
        open_memory(encryption_key=key, embedder=False).list()


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"config": {"block": {"budget": True}}}, "block.budget.*takes a number"),
        ({"config": {"retention": {"turn_days": True}}}, "takes a number"),
        ({"config": {"chemistry": {"baselines": (True,) * 5}}}, "takes a number"),
        ({"timezone": "localtime"}, "IANA"),
        ({"timezone": "right/Europe/Lisbon"}, "IANA"),
    ],
)
def test_a_setting_that_would_be_misread_is_refused(open_memory, options, complaint):
    with pytest.raises(InvalidInputError, match=complaint):
        open_memory(embedder=False, **options)
