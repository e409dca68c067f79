"""The durable record. Every statement about records names their owner: a user is a wall."""

import hashlib
import json
import secrets
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from pydantic import TypeAdapter
from sqlalchemy import BigInteger, Connection, Text, bindparam, select

from vividmemory.embedding.encoder import Signature, Vectors
from vividmemory.errors import EncryptionKeyError, StoreError
from vividmemory.records import Strength, TranscriptLine
from vividmemory.storage import payloads, schema
from vividmemory.storage.changes import VECTOR_TYPE, Changes, Entry, Picture, Record
from vividmemory.storage.cipher import choose_cipher
from vividmemory.storage.database import Database
from vividmemory.storage.kinds import KINDS, TYPES
from vividmemory.storage.migrations import migrate, pending_migrations
from vividmemory.storage.schema import records, store, strengths, users

_NO_THREAD = ""

_WHO, _ID = bindparam("who", type_=Text), bindparam("which", type_=Text)
_SINCE = bindparam("since", type_=BigInteger)
_body, _vectors = schema.payloads.alias("body"), schema.payloads.alias("vectors")
_COUNTERS = select(users.c.change, users.c.reset).where(users.c.owner == _WHO)
_ENTRIES = (
    select(records.c.id, records.c.kind, records.c.position, _body.c.data, _vectors.c.data)
    .outerjoin(_body, _body.c.slot == records.c.body)
    .outerjoin(_vectors, _vectors.c.slot == records.c.vectors)
    .where(records.c.owner == _WHO, records.c.thread == bindparam("line_of"))
    .where(records.c.change > _SINCE)
    .order_by(records.c.change)
)
_STRENGTHS = select(strengths.c.id, strengths.c.state).where(
    strengths.c.owner == _WHO, strengths.c.change > _SINCE
)
_ONE_RECORD = (records.c.owner == _WHO) & (records.c.id == _ID)
_ONE_STRENGTH = (strengths.c.owner == _WHO) & (strengths.c.id == _ID)
_SLOTS = select(records.c.thread, records.c.position, records.c.body, records.c.vectors)
_ENCODER = select(store.c.encoder)
_ADD_RECORDS, _ADD_STRENGTHS = records.insert(), strengths.insert()
_FIND_RECORD, _SET_RECORD = _SLOTS.where(_ONE_RECORD), records.update().where(_ONE_RECORD)
_DROP_STRENGTHS = strengths.delete().where(_ONE_STRENGTH)
_SET_COUNTERS = users.update().where(users.c.owner == _WHO)


class Counters(NamedTuple):
    change: int = 0
    reset: int = 0


class Journal:
    def __init__(self, database: Database, key: str | None) -> None:
        with database.snapshot() as connection:
            outdated = bool(pending_migrations(connection, database.place))
        with database.transaction() if outdated else database.snapshot() as connection:
            if outdated:
                migrate(connection, database.place)
                _give_secret(connection, key)
            salt, secret = connection.execute(select(store.c.salt, store.c.secret)).one()
            self._cipher = choose_cipher(key, salt)
            self._secret = self._cipher.unseal(secret)
            connection.commit()  # only now: the wrong key must not migrate a store
            self._counters_sql = str(_COUNTERS.compile(connection))
        self._place = database.place
        database.use_write_ahead_log()

    def opaque(self, *names: str | None) -> str:
        """A stable id for some names, which tells nothing about them without the store's key."""
        return hashlib.blake2b(
            json.dumps(names).encode(), key=self._secret, digest_size=10
        ).hexdigest()

    def counters(self, connection: Connection, owner: str) -> Counters:
        """Every call reads them, so this skips SQLAlchemy, which takes ten times as long."""
        with closing(connection.connection.cursor()) as cursor:
            cursor.execute(self._counters_sql, (owner,))
            return Counters(*cursor.fetchone() or ())

    def owners(self, connection: Connection) -> Sequence[str]:
        return connection.execute(select(users.c.owner)).scalars().all()

    def changes(self, connection: Connection, owner: str, since: int, width: int) -> Changes:
        """What happened after change `since`, with vectors if their `width` is not 0."""
        counters = self.counters(connection, owner)
        # A counter that went back means that a backup was restored.
        reset = not counters.reset <= since <= counters.change
        where = {"who": owner, "since": 0 if reset else since}
        rows = connection.execute(_ENTRIES, {**where, "line_of": _NO_THREAD}).all()
        entries = sorted((self._entry(row, width) for row in rows), key=lambda e: e.position)
        states = connection.execute(_STRENGTHS, where).all()
        return Changes(
            counters.change, reset, entries, {id: self._load(Strength, s) for id, s in states}
        )

    def lines(self, connection: Connection, owner: str, thread: str) -> dict[str, TranscriptLine]:
        rows = connection.execute(_ENTRIES, {"who": owner, "line_of": thread, "since": 0})
        return {id: self._load(TranscriptLine, body) for id, _, _, body, _ in rows}

    def threads(self, connection: Connection, owner: str) -> Sequence[str]:
        mine = (
            (records.c.owner == owner)
            & (records.c.thread > _NO_THREAD)
            & (records.c.kind == "line")
        )
        return connection.execute(select(records.c.thread).where(mine).distinct()).scalars().all()

    def thread_of(self, owner: str, session: str) -> str:
        return self.opaque("thread", owner, session)

    def picture_id(self, owner: str, sha256: str) -> str:
        return self.opaque("picture", owner, sha256)

    def picture(self, connection: Connection, owner: str, sha256: str) -> bytes | None:
        where = {"who": owner, "line_of": self.picture_id(owner, sha256), "since": 0}
        row = connection.execute(_ENTRIES, where).first()
        return None if row is None else bytes(self._unseal(row[3], bytes))

    def save(self, connection: Connection, owner: str, changes: Changes, since: int) -> None:
        """Write `changes`, which were made to the user as of change `since`."""
        added = [entry for entry in changes.entries if entry.is_new]
        for entry in changes.entries:
            if not entry.is_new:
                self._rewrite(connection, owner, entry, changes.upto)
        self._add(connection, owner, added)
        self._save_strengths(connection, owner, changes, {entry.id for entry in added})
        counters = {"change": changes.upto, **({"reset": changes.upto} if changes.reset else {})}
        if since:
            connection.execute(_SET_COUNTERS, {"who": owner, **counters})
        else:
            connection.execute(users.insert(), {"owner": owner, "reset": 0, **counters})

    def erase(self, connection: Connection, owner: str) -> None:
        rows = connection.execute(_SLOTS.where(records.c.owner == owner))
        payloads.zero(connection, [slot for row in rows for slot in (row.body, row.vectors)])
        for table in (records, strengths):
            connection.execute(table.delete().where(table.c.owner == owner))

    def encoder(self, connection: Connection) -> bytes | None:
        stored: bytes | None = connection.execute(_ENCODER).scalar_one()
        return stored

    def signature(self, encoder: bytes) -> Signature | None:
        """None for a keyword-only store."""
        signature: Signature | None = self._load(Signature | None, encoder)
        return signature

    def decode(self, shape: Any, data: bytes) -> Any:
        """One payload, as a type of record or as `bytes`."""
        return self._unseal(data, bytes) if shape is bytes else self._load(shape, data)

    def set_encoder(self, connection: Connection, signature: Signature | None) -> None:
        data = _codec(Signature | None).dump_json(signature)
        connection.execute(store.update().values(encoder=self._cipher.seal(data)))

    def _add(self, connection: Connection, owner: str, entries: list[Entry]) -> None:
        rows, blobs = [], []
        for entry in entries:
            rows.append(
                {
                    "owner": owner,
                    "id": entry.id,
                    "kind": "" if entry.record is None else KINDS[type(entry.record)],
                    "thread": self._thread(owner, entry),
                    "position": entry.position,
                    "change": entry.position,
                }
            )
            if entry.record is not None:
                blobs += [self._dump(entry.record), *self._dump_vectors(entry.vectors)]
        slots = iter(payloads.append(connection, blobs))
        for row, entry in zip(rows, entries, strict=True):
            body = None if entry.record is None else next(slots)
            row.update(body=body, vectors=None if entry.vectors is None else next(slots))
        if rows:
            connection.execute(_ADD_RECORDS, rows)

    def _thread(self, owner: str, entry: Entry) -> str:
        if isinstance(entry.record, TranscriptLine):
            return self.thread_of(owner, entry.record.session)
        return entry.id if isinstance(entry.record, Picture) else _NO_THREAD

    def _rewrite(self, connection: Connection, owner: str, new: Entry, change: int) -> None:
        where = {"who": owner, "which": new.id}
        old = connection.execute(_FIND_RECORD, where).one()
        body, vectors = None, old.vectors
        if new.position != old.position:
            payloads.zero(connection, [old.vectors])
            vectors = next(iter(payloads.append(connection, self._dump_vectors(new.vectors))), None)
        if new.record is not None:
            body = payloads.replace(connection, old.body, self._dump(new.record))
        else:
            payloads.zero(connection, [old.body])
            connection.execute(_DROP_STRENGTHS, where)
        if new.record is None and old.thread != _NO_THREAD:
            connection.execute(records.delete().where(_ONE_RECORD), where)
        else:  # a forgotten record's row stays, empty, to tell other processes' views
            state = {"position": new.position, "change": change, "body": body, "vectors": vectors}
            kind = {} if new.record is None else {"kind": KINDS[type(new.record)]}
            connection.execute(_SET_RECORD, where | state | kind)

    def _save_strengths(
        self, connection: Connection, owner: str, changes: Changes, new_ids: set[str]
    ) -> None:
        if known := [{"who": owner, "which": id} for id in changes.strengths if id not in new_ids]:
            connection.execute(_DROP_STRENGTHS, known)
        rows = [
            {"owner": owner, "id": id, "change": changes.upto, "state": self._dump(strength)}
            for id, strength in changes.strengths.items()
        ]
        if rows:
            connection.execute(_ADD_STRENGTHS, rows)

    def _entry(self, row: Sequence[Any], width: int) -> Entry:
        id, kind, position, body, vectors = row
        entry = Entry(id, None if body is None else self._load(TYPES[kind], body), position)
        if width and vectors is not None:
            entry.vectors = self._unseal(
                vectors, lambda data: np.frombuffer(data, VECTOR_TYPE).reshape(-1, width)
            )
        return entry

    def _load(self, record_type: Any, data: bytes) -> Any:
        return self._unseal(data, _codec(record_type).validate_json)

    def _unseal(self, data: bytes, parse: Callable[[bytes], Any]) -> Any:
        try:
            return parse(self._cipher.unseal(data))
        except (ValueError, EncryptionKeyError):  # the key was proved when the store was opened
            raise StoreError(  # without the cause, which would quote private text
                f"A record in {self._place} is damaged: restore it from a backup."
            ) from None

    def _dump(self, record: Record | Strength) -> bytes:
        if isinstance(record, Picture):
            return self._cipher.seal(record.data)
        record_type: Any = type(record)
        return self._cipher.seal(_codec(record_type).dump_json(record, exclude_defaults=True))

    def _dump_vectors(self, vectors: Vectors | None) -> list[bytes]:
        return [] if vectors is None else [self._cipher.seal(vectors.astype(VECTOR_TYPE).tobytes())]


@cache
def _codec(record_type: Any) -> TypeAdapter[Any]:
    return TypeAdapter(record_type)


def _give_secret(connection: Connection, key: str | None) -> None:
    """Finish a new store, unless another process was first."""
    if connection.execute(select(store.c.secret)).scalar_one() is None:
        salt = None if key is None else secrets.token_bytes(16)
        secret = choose_cipher(key, salt).seal(secrets.token_bytes(32))
        connection.execute(store.update().values(salt=salt, secret=secret))
