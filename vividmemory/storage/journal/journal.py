"""The durable record: opening it, its keys, and the way in to each user's rows."""

import hashlib
import json
import secrets
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import NamedTuple

from sqlalchemy import Connection, Text, bindparam, func, select

from vividmemory.errors import EncryptionKeyError, StoreError
from vividmemory.storage.journal.cipher import choose_cipher
from vividmemory.storage.journal.codec import Codec
from vividmemory.storage.journal.database import Database
from vividmemory.storage.journal.schema import payloads, store, strengths, users
from vividmemory.storage.journal.user_rows import UserRow, UserRows
from vividmemory.storage.migrations import check_format, migrate, pending_migrations

_USER_ROW = select(store.c.format, store.c.secret, *users.c["change", "reset", "name"]).outerjoin(
    users, users.c.owner == bindparam("who", type_=Text)
)
_NAMES = select(payloads.c.data).join(users, users.c.name == payloads.c.slot)


class Keys(NamedTuple):
    """The keys that open a store."""

    key: str | None
    salt: bytes | None
    secret: bytes
    """It keys the hashes that stand in for names, and outlives a change of key."""
    sealed_secret: bytes
    codec: Codec


def make_keys(key: str | None, secret: bytes, place: str) -> Keys:
    salt = None if key is None else secrets.token_bytes(16)
    codec = Codec(choose_cipher(key, salt), place)
    return Keys(key, salt, secret, codec.seal(secret), codec)


def read_keys(connection: Connection, key: str | None, place: str) -> Keys:
    salt, sealed = connection.execute(select(store.c.salt, store.c.secret)).one()
    cipher = choose_cipher(key, salt)
    return Keys(key, salt, cipher.unseal(sealed), sealed, Codec(cipher, place))


def write_keys(connection: Connection, keys: Keys) -> None:
    connection.execute(store.update().values(salt=keys.salt, secret=keys.sealed_secret))


class Journal:
    def __init__(self, database: Database, key: str | None) -> None:
        self.database = database
        with up_to_date(database) as connection:
            if connection.execute(select(store.c.secret)).scalar_one() is None:
                self.keys = make_keys(key, secrets.token_bytes(32), database.place)
                write_keys(connection, self.keys)
            else:
                self.keys = read_keys(connection, key, database.place)
            connection.commit()  # only now: the wrong key must not migrate a store
            self._user_row_query = _USER_ROW.compile(connection)
        self._known_keys = {self.keys.sealed_secret: self.keys}
        database.start_serving()

    def opaque(self, *names: str | None) -> str:
        """Return a stable id for some names, which tells nothing about them without the key."""
        return hashlib.blake2b(
            json.dumps(names).encode(), key=self.keys.secret, digest_size=10
        ).hexdigest()

    def change_of(self, owner: str) -> int:
        with self.database.connect() as connection:
            return self._look_up(connection, owner)[1].change

    @contextmanager
    def reading(self, owner: str) -> Iterator[UserRows]:
        with self.database.snapshot() as connection:
            yield self.user_rows(connection, owner)

    @contextmanager
    def writing(self, owner: str) -> Iterator[UserRows]:
        with self.database.transaction(owner) as connection:
            yield self.user_rows(connection, owner)

    def user_rows(self, connection: Connection, owner: str) -> UserRows:
        keys, user_row = self._look_up(connection, owner)
        return UserRows(connection, owner, keys.codec, user_row, self.opaque)

    def codec(self, connection: Connection) -> Codec:
        return self.keys_in(connection).codec

    def keys_in(self, connection: Connection) -> Keys:
        """Return the keys as this transaction sees them. Another thread may be replacing `keys`."""
        return self._look_up(connection, "")[0]

    def owners(self, connection: Connection) -> Sequence[str]:
        return connection.execute(select(users.c.owner)).scalars().all()

    def count_memories(self) -> int:
        """Return how many memories all users have together. Each has one strength."""
        with self.database.snapshot() as connection:
            return connection.execute(select(func.count()).select_from(strengths)).scalar_one()

    def user_names(self) -> list[str]:
        with self.database.snapshot() as connection:
            codec = self.codec(connection)
            return sorted(codec.load(str, name) for name in connection.execute(_NAMES).scalars())

    def commit_keys(self, connection: Connection, keys: Keys) -> None:
        """End a transaction that has put all under `keys`. Our other threads go on undisturbed."""
        write_keys(connection, keys)
        self._known_keys[keys.sealed_secret] = keys
        self.database.owe_scrub(connection, deep=True)
        connection.commit()
        self.keys = keys

    def _look_up(self, connection: Connection, owner: str) -> tuple[Keys, UserRow]:
        """Read a user's row. Every call does, so it skips SQLAlchemy, which is ten times slower."""
        with closing(connection.connection.cursor()) as cursor:
            who = (owner,) if self._user_row_query.positional else {"who": owner}
            cursor.execute(self._user_row_query.string, who)
            row = cursor.fetchone()
        if row is None:
            raise StoreError(f"{self.database.place} is damaged: restore it from a backup.")
        version, sealed_secret, change, reset, name = row
        # Another process may have done either. Writing on as before would ruin the store.
        check_format(version, self.database.place)
        if sealed_secret not in self._known_keys:
            raise EncryptionKeyError(
                "Since this store was opened, its key was changed or it was filled from a backup. "
                "Open it again, with the key that it has now."
            )
        return self._known_keys[sealed_secret], UserRow(change or 0, reset or 0, name)


@contextmanager
def up_to_date(database: Database) -> Iterator[Connection]:
    """Migrate the store to today's format, which lasts only if the caller commits."""
    with database.snapshot() as connection:
        if not pending_migrations(connection, database.place):
            yield connection
            return
    with database.transaction() as connection:
        migrate(connection, database.place)
        yield connection
