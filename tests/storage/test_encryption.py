import numpy as np
import pytest

from tests.support import MirrorEncoder, bytes_on_disk, contents, unchanged, user
from vividmemory import EncryptionKeyError

KEY = "芝麻 open sesame"
PRIVATE = "anabela plumbago 杭州 speakername sessionname workspacename metakey transcribed anxious"


@pytest.mark.parametrize("key", [KEY, None])
def test_a_key_hides_every_word_name_and_vector(open_memory, store, key):
    options = {"encryption_key": key, "embedder": MirrorEncoder()}
    scope = {"user": "anabela", "workspace": "workspacename", "session": "sessionname"}
    memory = open_memory(**options).scoped(**scope)
    memory.remember("plumbago", emotion="anxious", metadata={"metakey": 1})
    (turn,) = memory.observe([user("杭州", name="speakername", metadata={"long": "x" * 200})])
    memory.update(turn.id, metadata={})  # rewritten in place, with padding
    memory.sessions.append("sessionname", [user("transcribed")])

    vector = MirrorEncoder()(["plumbago"])[0]
    stored_vector = (vector / np.linalg.norm(vector)).astype("<f2").tobytes()[:16]
    everything = {*PRIVATE.encode().split(), stored_vector}
    disk = bytes_on_disk(store)
    visible = {secret for secret in everything if secret in disk}
    assert visible == (set() if key else everything)
    assert KEY.encode() not in disk

    reopened = open_memory(**options).scoped(**scope)
    assert reopened.list() == memory.list()
    assert contents(reopened.recall("plumbago"[::-1], 1)) == ["plumbago"]
    assert reopened.sessions.transcript("sessionname") == [user("transcribed")]


@pytest.mark.parametrize(
    ("created_with", "opened_with", "message"),
    [
        (KEY, "open barley", "does not open this store"),
        (KEY, None, "is encrypted. Pass its encryption_key"),
        (None, KEY, "is not encrypted"),
    ],
)
def test_each_wrong_key_has_its_own_error(open_memory, store, created_with, opened_with, message):
    open_memory(encryption_key=created_with)
    with unchanged(store), pytest.raises(EncryptionKeyError, match=message):
        open_memory(encryption_key=opened_with)


def test_a_store_is_for_its_owners_eyes_only(memory, store):
    memory.remember("I keep bees")
    assert {path.stat().st_mode & 0o077 for path in (store, *store.iterdir())} == {0}
