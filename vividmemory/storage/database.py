"""Connections and transactions on the SQLite file, and its errors in our words."""

import logging
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError

from vividmemory.errors import InvalidInputError, StoreError

FILE_NAME = "journal.sqlite3"
_PATIENCE_SECONDS = 60
_FORK_PATIENCE_SECONDS = 5
_REMEDIES = {
    sqlite3.SQLITE_NOTADB: "It is not a vividmemory store: choose another folder.",
    sqlite3.SQLITE_CORRUPT: "It is damaged: restore it from a backup.",
    sqlite3.SQLITE_FULL: "Free some disk space and try again.",
    sqlite3.SQLITE_BUSY: "Another process has kept it locked for a minute: try again.",
}
_CHECK_ACCESS = "Check that the folder exists and that this user may write to it."

logger = logging.getLogger("vividmemory")


class Database:
    def __init__(self, folder: Path) -> None:
        path = _create_file(folder)
        self.place = str(path)
        self._engine = create_engine(
            URL.create("sqlite", database=self.place),
            connect_args={"timeout": _PATIENCE_SECONDS, "isolation_level": None},
            max_overflow=-1,
            hide_parameters=True,
        )
        event.listen(self._engine, "connect", _configure)
        self._writer = threading.RLock()  # threads queue here, not in SQLite's sleeping retries
        self._door = threading.Lock()  # shut while the process forks
        self._users: list[int] = []  # the thread that has each connection in use
        self._closed = False

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        if self._closed:
            raise StoreError("This memory is closed. Open a new VividMemory to use the store.")
        with self._door:
            self._users.append(threading.get_ident())
        try:
            with self._engine.connect() as connection:
                yield connection
        except (DBAPIError, sqlite3.Error) as error:
            remedy, cause = (
                _REMEDIES.get(_code(error), _CHECK_ACCESS),
                getattr(error, "orig", error),
            )
            raise StoreError(f"Cannot use {self.place}: {cause}. {remedy}") from error
        finally:
            self._users.remove(threading.get_ident())

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        with self.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """The caller commits; leaving without that rolls back."""
        with self._writer, self.connect() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def use_write_ahead_log(self) -> None:
        # SQLite does not wait for this lock, and several processes may be creating the store.
        deadline = time.monotonic() + _PATIENCE_SECONDS
        with self.connect() as connection:
            while True:
                try:
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL")
                    return
                except DBAPIError as error:
                    if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                    time.sleep(0.01)

    def scrub(self) -> None:
        """Empty the write-ahead log, which still holds what was just overwritten."""
        with self._writer, self.connect() as connection:
            # It gives up at once if another process is at a checkpoint too.
            if not _wait_until(
                lambda: not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar(),
                _PATIENCE_SECONDS,
            ):
                logger.warning(
                    "A long read keeps forgotten bytes in %s-wal until the next forget, or until "
                    "the last process closes the store.",
                    self.place,
                )

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Around a fork: SQLite's locks break if a child inherits a connection."""
        with self._writer, self._door:
            _wait_until(lambda: {threading.get_ident()} >= {*self._users}, _FORK_PATIENCE_SECONDS)
            self._engine.dispose()
            yield

    def close(self) -> None:
        with self._writer:
            self._closed = True
            self._engine.dispose()


def _create_file(folder: Path) -> Path:
    """Make the folder and the file, for their owner's eyes only."""
    try:
        path = folder.expanduser().absolute() / FILE_NAME
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Closing any handle on an open database would drop this process's locks on it.
        if not path.exists():
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    except (ValueError, RuntimeError) as error:
        raise InvalidInputError(
            f"{str(folder)!r} cannot be the path of a folder ({error}). Choose another."
        ) from error
    except (FileExistsError, NotADirectoryError) as error:
        raise StoreError(
            f"{folder} is a file, or lies under one, and not a vividmemory store. "
            "A store is a folder: give the path of one, new or existing."
        ) from error
    except OSError as error:
        raise StoreError(
            f"Cannot write to the folder {folder}: {error.strerror}. "
            "Choose a folder that this user may write to."
        ) from error
    return path


def _wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.005)
    return True


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA synchronous=FULL")
    connection.execute("PRAGMA secure_delete=ON")


def _code(error: Exception) -> int:
    return getattr(getattr(error, "orig", error), "sqlite_errorcode", 0) & 0xFF
