"""From what a caller calls a store to its database."""

import os
import re
from pathlib import Path

from vividmemory.errors import InvalidInputError
from vividmemory.storage.database import Database
from vividmemory.storage.postgres import PostgresDatabase
from vividmemory.storage.sqlite import SqliteDatabase


def open_database(store: object) -> Database:
    if isinstance(store, str) and re.match(r"postgres(ql)?(\+\w+)?://", store.strip(), re.I):
        return PostgresDatabase(store.strip())
    path = os.fspath(store) if isinstance(store, str | os.PathLike) else ""
    # Path() folds a URL's two slashes into one, and its password must not name a folder.
    if not isinstance(path, str) or not path.strip() or re.search(r"://|^[\w+]{2,}:/", path):
        raise InvalidInputError(
            'The store must be the path of a folder, such as "./memory", or a URL as text, such '
            'as "postgresql://user@host/database".'
        )
    return SqliteDatabase(Path(path))
