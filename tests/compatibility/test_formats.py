"""Stores and exports that each format's version wrote. Every later one must pass these tests.

If one fails, mend the product, with a migration if need be, and leave format_N/ alone.
"""

import pytest

from tests.compatibility.readings import FORMATS, JOURNAL, KEYS, checksums, known_part
from tests.every_kind import exported
from tests.support import contents, sql, user
from vividmemory import EncryptionKeyError, NotFoundError, VividMemory
from vividmemory.storage.kinds import TYPES
from vividmemory.storage.migrations import MIGRATIONS


def test_the_newest_files_are_of_todays_format_and_hold_every_kind():
    assert FORMATS[len(MIGRATIONS)].expected["kinds"] == sorted(TYPES)


def test_only_added_fields_are_tolerated():
    expected = {"list": [{"a": 1}]}
    assert known_part({"list": [{"a": 1, "b": 2}], "c": 3}, expected) == expected
    for wrong in {}, {"list": []}, {"list": [{}]}, {"list": [{"a": 2}]}, {"list": [{"a": 1}] * 2}:
        assert known_part(wrong, expected) != expected


def test_the_files_are_as_they_were_made(made):
    recorded = (made.folder / "SHA256SUMS").read_text("utf-8")
    assert checksums(made.folder) == recorded, (
        f"Users have such files. Restore {made.folder} from git."
    )


@pytest.mark.parametrize("name", KEYS)
def test_a_store_is_of_its_format_and_holds_every_kind_of_it(made, name, tmp_path):
    store = made.copy_of(name, tmp_path)
    assert sql(store, "SELECT format FROM vividmemory") == [(made.number,)]
    kinds = sql(store, "SELECT DISTINCT kind FROM vividmemory_records WHERE body IS NOT NULL")
    assert sorted(kind for (kind,) in kinds) == made.expected["kinds"]
    assert set(made.expected["kinds"]) <= TYPES.keys()
    assert (b"dachshund" in (store / JOURNAL).read_bytes()) == (name == "plain")


@pytest.mark.parametrize("key", [False, "another passphrase"])
def test_the_encrypted_store_needs_its_key(made, key, tmp_path):
    with pytest.raises(EncryptionKeyError):
        VividMemory(made.copy_of("encrypted", tmp_path), encryption_key=key)


def test_every_record_reads_back(made, old, source, reopen):
    with reopen() as memory:
        made.assert_reads_back(memory, ["first user"] if source == "export" else made.views)
        assert memory.admin.users() == (
            [old.user] if source == "export" else made.expected["users"]
        )


def test_what_only_an_export_shows_reads_back_too(made, old):
    """Strengths, links, summaries, working memory, the mood, and how far consolidation got."""
    expected = made.exported
    assert known_part(exported(old), expected) == expected


def test_recall_by_meaning_uses_the_stored_vectors(old):
    query, answer = "pet dog", "My dachshund sleeps under the piano"
    assert answer not in contents(old.recall(query, 1, preset="keyword"))
    assert answer in contents(old.recall(query, 3))
    assert contents(old.recall("花生", 1)) == ["我对花生过敏"]


def test_a_resent_message_is_recognised_and_a_forgotten_one_stays_out(made, old):
    before, forgotten = old.list(limit=1000).items, made.expected["forgotten"]
    old.observe([*made.expected["kept"], forgotten["message"]])
    assert old.list(limit=1000).items == before
    with pytest.raises(NotFoundError):
        old.get(forgotten["id"])


def test_it_takes_new_writes_and_stays_sound(made, old, reopen):
    assert {check.status for check in old.admin.check()} == {"ok"}
    (turn,) = old.observe([user("I bought a violin", id="new-1")])
    (dog,) = old.list(where=lambda one: "dachshund" in one.content)
    old.update(dog.id, "My beagle sleeps on the sofa")
    (photograph,) = old.list(where=lambda one: "harbour" in one.content)
    old.forget(photograph.id)
    old.sleep()
    old.close()
    with reopen() as memory:
        again = memory.scoped(**made.views["first user"])
        assert again.recall("a new string instrument", 1)[0].memory.id == turn.id
        assert [revision.content for revision in again.get(dog.id).history] == [dog.content]
        with pytest.raises(NotFoundError):
            again.get(photograph.id)
        assert {check.status for check in again.admin.check()} == {"ok"}
