import base64
import re
import tempfile
import warnings

import pytest
from cryptography.fernet import Fernet
from sqlalchemy import Engine, event

from tests.every_kind import Life, Marks, bytes_under, disguises, exported
from tests.storage.tokens import derived_key
from tests.support import MirrorEncoder, contents, in_postgres, sql, unchanged
from vividmemory import EncryptionKeyError, InvalidInputError, StoreError
from vividmemory.adapting import Bridge
from vividmemory.storage.kinds import TYPES

KEY = "芝麻 open sesame"
VARIABLE = "VIVIDMEMORY_ENCRYPTION_KEY"


@pytest.fixture
def sent_to_the_database():
    """Every value. SQLite unlinks its temporary files at once, but they can hold only these."""
    sent = []

    def note(_connection, _cursor, statement, parameters, _context, _many):
        pending = [statement, parameters]
        while pending:
            value = pending.pop()
            if isinstance(value, dict | list | tuple):
                pending += value.values() if isinstance(value, dict) else value
            else:
                value = getattr(value, "obj", value)  # psycopg wraps bytes
                sent.append(bytes(value) if isinstance(value, bytes | memoryview) else value)

    event.listen(Engine, "before_cursor_execute", note)
    yield lambda: b"\n".join(v if isinstance(v, bytes) else str(v).encode() for v in sent)
    event.remove(Engine, "before_cursor_execute", note)


@pytest.mark.parametrize("key", [KEY, None], ids=["key", "control"])
def test_a_key_hides_every_kind_of_record_in_every_byte_written(
    open_memory, store, clock, key, tmp_path, monkeypatch, request, sent_to_the_database
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    options, mark = {"encryption_key": key, "embedder": MirrorEncoder()}, Marks(request.node.name)
    memory = open_memory(**options)
    life = Life(memory, clock, mark)
    memory.space(mark("space", "name")).remember(mark("space", "text"))
    asked = [{"role": "user", "content": mark("request", "text")}]
    Bridge(raise_errors=True).request(memory.scoped(session=mark("request", "session")), asked)
    chat = memory.scoped(session=mark("withheld", "session"))
    said = {"role": "user", "content": f"Don't remember this, but {mark('withheld', 'text')}"}
    chat.forget(chat.observe([said, said | {"content": "Hello"}])[1].id)
    kinds = sql(store, "SELECT kind FROM vividmemory_records WHERE body IS NOT NULL")
    assert {kind for (kind,) in kinds} == TYPES.keys(), "give Life the new kind"
    memory.admin.backup(tmp_path / "backup")
    files = tmp_path  # with the store, its log and any temporary file
    if in_postgres(store):
        sql(store, "ANALYZE")
        sql(store, "CHECKPOINT")
        files = request.getfixturevalue("postgres").data

    binary = [life.traces(one)[part] for one in life.texts for part in ("picture", "vector")]
    for written in bytes_under(files), bytes_under(tmp_path / "backup"), sent_to_the_database():
        if key:
            hidden = [mark.stem, mark.chinese, KEY, *binary[:2]]
            assert not any(one in written for one in binary)
            assert [form for one in hidden for form in disguises(one) if form in written] == []
        else:
            words = {word.decode() for word in re.findall(mark.stem.encode() + rb"\w+", written)}
            assert {w for w in mark.used if not any(w in one for one in words)} == {mark.chinese}
            assert all(one in written for one in (*binary, mark.chinese.encode()))
    for unmarked in b"anxious", b"has_slept":  # an emotion, and a part of a strength
        assert (unmarked in sent_to_the_database()) == (key is None)

    reopened = open_memory(**options).scoped(**life.names)
    assert exported(reopened) == exported(life.memory)
    assert contents(reopened.recall(mark("turn", "more")[::-1], 1)) == [life.texts["turn"]]


@pytest.mark.folder_only
def test_no_plain_column_follows_from_what_was_said(open_memory, store, clock, tmp_path):
    """An unkeyed hash would be the same in two stores, and so would let a guess be tested."""

    def plain_values(folder):
        clock.now = start
        Life(open_memory(folder, encryption_key=KEY, embedder=False), clock)
        rows = sql(folder, "SELECT owner, id, thread FROM vividmemory_records")
        return {value for row in rows for value in row}

    start = clock.now
    common = plain_values(store) & plain_values(tmp_path / "twin")
    assert {re.sub(r"\d+", "N", value) for value in common} == {"", "mind", "id key", "audit-N"}


def test_values_are_fernet_under_pbkdf2_with_a_salt_of_their_own(open_memory, store, tmp_path):
    open_memory(encryption_key=KEY, embedder=False).remember("plumbago")
    open_memory(tmp_path / "twin", encryption_key=KEY, embedder=False)
    fernet = Fernet(base64.urlsafe_b64encode(derived_key(store, KEY)))
    values = "SELECT data FROM vividmemory_payloads UNION SELECT state FROM vividmemory_strengths"
    assert any(b"plumbago" in one for one in [fernet.decrypt(v) for (v,) in sql(store, values)])
    salts = {sql(one, "SELECT salt FROM vividmemory")[0][0] for one in (store, tmp_path / "twin")}
    assert [len(salt) for salt in salts] == [16, 16]


@pytest.mark.parametrize(
    ("created_with", "opened_with", "message"),
    [
        (KEY, "open barley", "does not open this store"),
        (KEY, None, "is encrypted. Pass its encryption_key"),
        (None, KEY, "is not encrypted"),
    ],
)
def test_a_wrong_key_has_its_own_error_and_changes_no_byte(
    open_memory, store, created_with, opened_with, message
):
    with open_memory(encryption_key=created_with, embedder=False) as memory:
        memory.remember("I keep bees")
    files = [] if in_postgres(store) else [store]
    before = bytes_under(*files)
    with unchanged(store), pytest.raises(EncryptionKeyError, match=message) as raised:
        open_memory(encryption_key=opened_with, embedder=False)
    assert bytes_under(*files) == before
    assert "open sesame" not in str(raised.value) and "barley" not in str(raised.value)


@pytest.mark.folder_only
def test_the_key_comes_from_the_environment_unless_the_caller_says(
    open_memory, store, tmp_path, monkeypatch
):
    monkeypatch.setenv(VARIABLE, KEY)
    open_memory(embedder=False).remember("plumbago")
    open_memory(tmp_path / "plain", embedder=False, encryption_key=False).remember("plumbago")
    assert b"plumbago" not in bytes_under(store)
    assert b"plumbago" in bytes_under(tmp_path / "plain")
    with pytest.raises(EncryptionKeyError, match="is encrypted"):
        open_memory(encryption_key=False)
    monkeypatch.setenv(VARIABLE, "another")
    assert contents(open_memory(embedder=False, encryption_key=KEY).list()) == ["plumbago"]


@pytest.mark.folder_only
@pytest.mark.parametrize(
    ("variable", "keyword"), [("", None), (" ", None), (KEY, ""), (KEY, True), (KEY, b"key")]
)
def test_an_unusable_key_makes_no_store(open_memory, store, monkeypatch, variable, keyword):
    monkeypatch.setenv(VARIABLE, variable)
    with pytest.raises(InvalidInputError, match=VARIABLE if keyword is None else "encryption_key"):
        open_memory(encryption_key=keyword)
    assert not store.exists()


@pytest.mark.folder_only
@pytest.mark.parametrize("fault", ["changed", "made up"])
def test_a_changed_or_made_up_record_is_refused(open_memory, store, fault):
    note = open_memory(encryption_key=KEY, embedder=False).remember("I keep bees")
    where = "WHERE slot = (SELECT body FROM vividmemory_records WHERE id = ?)"
    ((token,),) = sql(store, f"SELECT data FROM vividmemory_payloads {where}", note.id)
    data = token[:60] + (b"A" if token[60:61] != b"A" else b"B") + token[61:]
    if fault == "made up":
        data = f'{{"id":"{note.id}","content":"I keep wasps","at":"2026-06-17T09:00:00Z"}}'.encode()
    sql(store, f"UPDATE vividmemory_payloads SET data = ? {where}", data, note.id)
    with pytest.raises(StoreError, match="is damaged"):
        open_memory(encryption_key=KEY, embedder=False).list()


@pytest.mark.folder_only
@pytest.mark.parametrize("format", ["jsonl", "markdown"])
def test_an_export_warns_that_it_is_not_encrypted(open_memory, tmp_path, format):
    memory, file = open_memory(embedder=False), tmp_path / "export"
    memory.remember("plumbago")
    with warnings.catch_warnings(action="error"):
        memory.admin.export(tmp_path / "of a plain store", format=format)
        memory.admin.change_key(KEY)
        with pytest.raises(UserWarning):
            memory.admin.export(file, format=format)
    assert not file.exists()
    with pytest.warns(UserWarning, match="The store is encrypted, and the export") as raised:
        memory.admin.export(file, format=format)
    assert raised[0].filename == __file__ and b"plumbago" in file.read_bytes()


@pytest.mark.folder_only
def test_a_store_its_backups_and_exports_are_for_their_owner_alone(open_memory, store, tmp_path):
    memory = open_memory(embedder=False)
    memory.remember("I keep bees")
    memory.admin.backup(tmp_path / "backup")
    memory.admin.export(tmp_path / "export")
    assert {path.stat().st_mode & 0o077 for path in tmp_path.rglob("*")} == {0}
