"""A store in PostgreSQL, which any number of machines share. Each user has a lock of their own."""

import logging
import zlib
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, create_engine

from vividmemory.errors import InvalidInputError, MissingExtraError, StoreError
from vividmemory.storage import schema
from vividmemory.storage.database import PATIENCE_SECONDS, Database

_WRITERS = 16
_STORE_LOCK, _USER_LOCKS = 0x76697630, 0x76697631  # apart from an application's advisory locks
_UNLESS_GIVEN = {
    "application_name": "vividmemory",
    "connect_timeout": 10,
    # Without these, a server that has vanished is waited for during a quarter of an hour or more.
    "keepalives_idle": 30,
    "tcp_user_timeout": PATIENCE_SECONDS * 1000,
}
_REMEDIES = {  # by the start of the SQLSTATE
    "25006": "It is read-only: name the primary server, and not a replica.",
    "42501": "Let this role create tables in its schema, and read and write vividmemory's.",
    "53100": "Free some disk space on the server and try again.",
    "55P03": "Another process has kept it locked for a minute: try again.",
    "3F000": "Create the schema that the search_path names.",
    "XX": "It is damaged: restore a backup into a new database with `vividmemory restore`.",
}
_CHECK_SERVER = (
    "Check that the server is up, that the database exists and that the URL is right. "
    "A write that was under way happened whole or not at all."
)

logger = logging.getLogger("vividmemory")


class PostgresDatabase(Database):
    def __init__(self, url: str) -> None:
        given = _parse(url)
        engine = create_engine(
            "postgresql+psycopg://",
            # Prepared statements would not survive a pooler such as PgBouncer.
            connect_args=_UNLESS_GIVEN | given | {"prepare_threshold": None},
            isolation_level="AUTOCOMMIT",
            pool_pre_ping=True,  # so that the first call after a restart succeeds
            pool_size=8,
            max_overflow=-1,  # a thread that has a connection may need a second
            use_native_hstore=False,
            hide_parameters=True,
        )
        host = ":".join(given[part] for part in ("host", "port") if part in given)
        super().__init__(engine, f"postgresql://{host}/{given.get('dbname', '')}", _WRITERS)

    def start_serving(self) -> None:
        """The server is its administrator's to set up."""

    def owe_scrub(self, connection: Connection, *, deep: bool = False) -> None:
        """Dead rows are autovacuum's to find."""

    def scrub(self, *, deep: bool = False) -> None:
        """Only a rewrite removes dead rows' bytes, and it stops every reader: too much for one."""
        if not deep:
            return
        rewrite = f"VACUUM FULL {', '.join(schema.store.metadata.tables)}"
        try:
            with self.connect() as connection:
                connection.detach()  # its setting must not go back to the pool
                connection.exec_driver_sql(f"SET lock_timeout = '{PATIENCE_SECONDS}s'")
                connection.exec_driver_sql(rewrite)
        except StoreError as error:
            logger.warning("The old rows' bytes remain until you run `%s`. %s", rewrite, error)

    def faults(self, connection: Connection) -> list[str]:
        """It raises when it reads a damaged page, and has no check of its own built in."""
        return []

    def owns(self, path: Path) -> bool:
        return False

    def _begin_snapshot(self) -> str:
        return "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

    def _begin_write(self, owner: str | None) -> str:
        # Each later statement must see what the lock's last holder wrote, whatever the default.
        begin = "BEGIN ISOLATION LEVEL READ COMMITTED"
        locks = f"pg_advisory_xact_lock({_STORE_LOCK}, 0)"
        if owner is not None:
            locks = (
                f"pg_advisory_xact_lock_shared({_STORE_LOCK}, 0), "
                f"pg_advisory_xact_lock({_USER_LOCKS}, {zlib.crc32(owner.encode()) >> 1})"
            )
        return f"{begin}; SET LOCAL lock_timeout = '{PATIENCE_SECONDS}s'; SELECT {locks}"

    def _remedy(self, error: BaseException) -> str:
        state = getattr(error, "sqlstate", None) or ""
        return next((v for k, v in _REMEDIES.items() if state.startswith(k)), _CHECK_SERVER)


def _parse(url: str) -> dict[str, Any]:
    """By libpq's rules, so that several hosts, a socket's folder and `sslmode` all work."""
    try:
        from psycopg import ProgrammingError
        from psycopg.conninfo import conninfo_to_dict
    except ImportError as error:
        raise MissingExtraError.for_extra("postgres", "A store in PostgreSQL") from error

    unreadable = InvalidInputError(  # the driver's complaint would quote the password
        "The store's URL cannot be read. Write postgresql://user:password@host:5432/database, "
        "with any @, / or % in the password as %40, %2F or %25, and only libpq's parameters."
    )
    try:
        given = conninfo_to_dict("postgresql://" + url.partition("://")[2])
    except (ProgrammingError, UnicodeError):
        raise unreadable from None
    if any("@" in str(given.get(part, "")) for part in ("host", "port", "dbname")):
        raise unreadable
    return {name: str(value) for name, value in given.items()}
