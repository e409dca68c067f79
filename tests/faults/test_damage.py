"""A damaged database gives our own error, never another's, and a backup brings all back."""

import shutil
from random import Random

import pytest

from tests.faults.harness import IS_FULL, SEED, everything, failed_checks, in_a_child, open_store
from tests.support import contents, fill, sql, stored_bytes, word
from vividmemory import StoreError

pytestmark = pytest.mark.usefixtures("quick_keys")

PAGE = 4096
REMEDY = "(?i)damaged.*restore"


@pytest.fixture
def key():
    return None


@pytest.fixture
def sound(open_quickly, tmp_path, key):
    """What the store held when it was backed up, and closed."""
    with open_quickly(encryption_key=key) as memory:
        fill(memory, 40)
        fill(memory.scoped(user="bob"), 40, start=100)
        memory.admin.backup(tmp_path / "backup")
        return everything(memory)


@pytest.mark.folder_only
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:50],
        lambda data: bytes(100) + data[100:],
        lambda data: data[:PAGE] + Random(SEED).randbytes(len(data) - PAGE),
    ],
    ids=["half", "stump", "zeroed header", "garbage"],
)
def test_a_ruined_file_is_left_alone_and_a_backup_replaces_it(
    sound, store, open_quickly, tmp_path, damage
):
    file = store / "journal.sqlite3"
    file.write_bytes(ruined := damage(file.read_bytes()))
    with pytest.raises(StoreError, match=REMEDY):
        open_quickly()
    assert file.read_bytes() == ruined
    store.rename(tmp_path / "aside")
    memory = open_quickly()
    memory.admin.restore(tmp_path / "backup")
    assert everything(memory) == sound


@pytest.mark.folder_only
@pytest.mark.parametrize("key", [None, "secret"])
def test_garbage_in_any_page_is_harmless_or_is_named(sound, store, clock, tmp_path, key):
    data, rng = (store / "journal.sqlite3").read_bytes(), Random(SEED)
    pages, noticed = range(0, len(data), PAGE), 0
    for start in pages if IS_FULL else rng.sample(pages, 6):
        (copy := tmp_path / str(start)).mkdir()
        garbled = data[:start] + rng.randbytes(PAGE) + data[start + PAGE :]
        (copy / "journal.sqlite3").write_bytes(garbled)
        try:
            with open_store(copy, clock, encryption_key=key) as memory:
                assert failed_checks(memory) != {}
                assert everything(memory) == sound
                memory.forget(memory.remember(word(500)).id)
        except StoreError as error:
            assert "damaged" in str(error) and "restore" in str(error)
            noticed += 1
    assert noticed


BODY, VECTORS = (f"(SELECT min({slot}) FROM vividmemory_records)" for slot in ("body", "vectors"))
DAMAGES = {
    "body": f"UPDATE vividmemory_payloads SET data = 'garbage' WHERE slot = {BODY}",
    "vectors": f"UPDATE vividmemory_payloads SET data = 'garbage' WHERE slot = {VECTORS}",
    "no body": f"DELETE FROM vividmemory_payloads WHERE slot = {BODY}",
    "no vectors": f"DELETE FROM vividmemory_payloads WHERE slot = {VECTORS}",
    "kind": f"UPDATE vividmemory_records SET kind = 'garbage' WHERE body = {BODY}",
    "no strength": "DELETE FROM vividmemory_strengths WHERE id = "
    f"(SELECT id FROM vividmemory_records WHERE body = {BODY})",
}


@pytest.mark.parametrize("statement", DAMAGES.values(), ids=DAMAGES)
def test_a_damaged_record_stops_only_its_user_who_can_still_be_erased(
    sound, store, open_quickly, statement
):
    sql(store, statement)
    ann = open_quickly()
    bob = ann.scoped(user="bob")
    for call in (lambda: ann.recall(word(0)), lambda: ann.remember(word(500))):
        with pytest.raises(StoreError, match=REMEDY):
            call()
    assert failed_checks(bob) != {}
    bob.forget(bob.remember(word(500)).id)
    assert contents(bob.recall(word(100), 1)) == [word(100)]
    ann.erase()
    assert word(1).encode() not in stored_bytes(store)
    assert contents(fill(ann, 1)) == contents(ann.list()) == [word(0)]
    assert failed_checks(ann) == {} and everything(ann)["bob"] == sound["bob"]


@pytest.mark.parametrize("key", ["secret"])
def test_a_damaged_record_stops_a_change_of_key_until_it_is_restored(
    sound, store, open_quickly, tmp_path, key
):
    sql(store, DAMAGES["body"])
    memory = open_quickly(encryption_key=key)
    with pytest.raises(StoreError, match=REMEDY):
        memory.admin.change_key("new")
    memory.admin.restore(tmp_path / "backup")
    memory.admin.change_key("new")
    assert everything(open_quickly(encryption_key="new")) == sound


@pytest.mark.folder_only
@pytest.mark.parametrize("kept", [0, 0.5])
def test_without_its_log_a_store_is_as_it_was_a_little_earlier(
    sound, store, clock, open_quickly, tmp_path, kept
):
    def copy_it_as_a_crash_would_leave_it():
        memory = open_store(store, clock)
        for number in range(500, 510):
            memory.remember(word(number))
        shutil.copytree(store, tmp_path / "crashed")

    in_a_child(copy_it_as_a_crash_would_leave_it)
    log = tmp_path / "crashed" / "journal.sqlite3-wal"
    start = log.read_bytes()[: int(log.stat().st_size * kept)]
    log.write_bytes(start) if start else log.unlink()
    memory = open_quickly(log.parent)
    newer = sorted(contents(memory.list(limit=100)))[40:]
    assert newer == [word(500 + n) for n in range(len(newer))] and bool(newer) == bool(kept)
    assert len(newer) < 10 and failed_checks(memory) == {}


@pytest.mark.folder_only
def test_a_file_cut_to_nothing_does_not_pass_for_a_new_store(sound, store, open_quickly):
    (store / "journal.sqlite3").write_bytes(b"")
    with pytest.raises(StoreError, match=REMEDY):
        open_quickly()
    (store / "journal.sqlite3").unlink()
    with pytest.raises(StoreError, match=REMEDY):
        open_quickly()


@pytest.mark.folder_only
def test_a_store_that_was_moved_aside_takes_no_more_writes(open_quickly, store, tmp_path):
    memory = open_quickly()
    fill(memory, 1)
    store.rename(tmp_path / "aside")
    for _ in ("with nothing in its place", "with another store there"):
        with pytest.raises(StoreError, match="moved, deleted or replaced"):
            fill(memory, 1, start=1)
        open_quickly()
