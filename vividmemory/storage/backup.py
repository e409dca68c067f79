"""Copying a store while it is in use."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from vividmemory.errors import InvalidInputError, StoreError
from vividmemory.storage.database import FILE_NAME, Database


def back_up(database: Database, folder: Path) -> None:
    """Page for page and from one snapshot, so it is consistent, and encrypted as the store is."""
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InvalidInputError(
                f"{folder} exists, and a backup replaces nothing. Name a new or empty folder."
            )
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Half a copy must never pass for a store.
        with tempfile.TemporaryDirectory(".partial", ".vividmemory-", folder) as scratch:
            (partial := Path(scratch, FILE_NAME)).touch(mode=0o600)
            _copy(database, partial, folder)
            partial.rename(folder / FILE_NAME)
    except OSError as error:
        raise InvalidInputError(
            f"Cannot write to {folder}: {error.strerror}. Choose another place."
        ) from error


def _copy(database: Database, file: Path, folder: Path) -> None:
    with database.connect() as connection:
        source = connection.connection.driver_connection
        assert source is not None
        try:
            with closing(sqlite3.connect(file)) as copy:
                source.backup(copy)
        except sqlite3.Error as error:
            raise StoreError(
                f"Cannot copy the store to {folder}: {error}. Check that there is room for it."
            ) from error
