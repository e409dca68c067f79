"""A store in PostgreSQL, which any number of machines share. Each user has a lock of their own."""

import functools
import logging
import re
import zlib
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, create_engine, text

from vividmemory.errors import InvalidInputError, MissingExtraError, StoreError
from vividmemory.storage.journal import schema
from vividmemory.storage.journal.database import PATIENCE_SECONDS, Database, wait_until

_WRITERS, _READERS = 8, 8
_STORE_LOCK, _USER_LOCKS = 0x76697630, 0x76697631  # apart from an application's advisory locks
_DEFAULT_OPTIONS = {
    "application_name": "vividmemory",
    "connect_timeout": 10,
    # Without these, a server that has vanished is waited for during a quarter of an hour or more.
    "keepalives_idle": 30,
    "tcp_user_timeout": PATIENCE_SECONDS * 1000,
}
_FORCED_OPTIONS = {
    "client_encoding": "utf8",  # from a SQL_ASCII database, text would come back as bytes
    "prepare_threshold": None,  # prepared statements would not survive a pooler such as PgBouncer
}
# Only from "off": any other level is durable, and may be the administrator's choice for replicas.
_BE_DURABLE = (
    "SELECT set_config('synchronous_commit', 'on', true)"
    " WHERE current_setting('synchronous_commit') = 'off'"
)
# By default the server would keep the locks of a worker that has vanished for over two hours.
_NOTICE_A_LOST_WORKER = (
    "SET LOCAL tcp_keepalives_idle = 30; SET LOCAL tcp_keepalives_interval = 10;"
    " SET LOCAL tcp_keepalives_count = 3"
)
# A rewrite keeps the dead rows that these could still see. Autovacuum has no user, and sees none.
_OLDER_TRANSACTIONS = text(
    "SELECT count(*) FROM pg_stat_activity, age(CAST(:now AS xid)) AS since"
    " WHERE usename IS NOT NULL AND pid <> pg_backend_pid() AND"
    " (age(backend_xid) > since OR datname = current_database() AND age(backend_xmin) > since)"
)
_LOCK_TIMEOUT = "55P03"
_REMEDIES = {  # by the start of the SQLSTATE
    "25006": "It is read-only: name the primary server, and not a replica.",
    "42501": "Let this role create tables in its schema, and read and write vividmemory's.",
    "53100": "Free some disk space on the server and try again.",
    _LOCK_TIMEOUT: "Another process has kept it locked for a minute: try again.",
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
        if "," in str(given.get("host")):  # or the first that answers may be a replica
            given.setdefault("target_session_attrs", "read-write")
        engine = create_engine(
            "postgresql+psycopg://",
            connect_args=_DEFAULT_OPTIONS | given | _FORCED_OPTIONS,
            isolation_level="AUTOCOMMIT",
            pool_pre_ping=True,  # so that the first call after a restart succeeds
            pool_size=_WRITERS + _READERS,
            max_overflow=-1,  # a thread that has a connection may need a second
            use_native_hstore=False,
            hide_parameters=True,
        )
        host = ":".join(given[part] for part in ("host", "port") if part in given)
        place = f"postgresql://{host}/{given.get('dbname', '')}"
        super().__init__(engine, place, _WRITERS, _READERS)

    def start_serving(self) -> None:
        """Do nothing: the server is its administrator's to set up."""

    def owe_scrub(self, connection: Connection, *, deep: bool = False) -> None:
        """Do nothing: autovacuum finds dead rows."""

    def scrub(self, *, deep: bool = False) -> None:
        """Rewrite the tables if `deep`.

        Only that removes dead rows' bytes, and it stops every reader.
        """
        if not deep:
            return
        tables = schema.store.metadata.tables
        try:
            with self.connect() as connection:
                connection.detach()  # its setting must not go back to the pool
                _outwait_older_transactions(connection)
                # Readers queue behind our wait, and a writer that we wait for may be waiting for
                # one of them. So it is short, yet long enough for autovacuum to give way.
                connection.exec_driver_sql("SET lock_timeout = '2s'")
                for table in tables:
                    if not wait_until(
                        functools.partial(_rewrite, connection, table), PATIENCE_SECONDS
                    ):
                        raise StoreError("A long read is in the way.")
        except StoreError as error:
            logger.warning(
                "The old rows' bytes remain until you run `VACUUM FULL %s`. %s",
                ", ".join(tables),
                error,
            )

    def faults(self, connection: Connection) -> list[str]:
        """Return none: PostgreSQL raises on a damaged page, and has no check built in."""
        return []

    def owns(self, path: Path) -> bool:
        return False

    def _begin_snapshot(self) -> str:
        return "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

    def _begin_write(self, owner: str | None) -> str:
        locks = [f"pg_advisory_xact_lock({_STORE_LOCK}, 0)"]
        if owner is not None:
            locks = [
                f"pg_advisory_xact_lock_shared({_STORE_LOCK}, 0)",
                f"pg_advisory_xact_lock({_USER_LOCKS}, {zlib.crc32(owner.encode()) >> 1})",
            ]
        statements = [
            # Later statements must see what the lock's last holder wrote, whatever the default.
            "BEGIN ISOLATION LEVEL READ COMMITTED",
            f"SET LOCAL lock_timeout = '{PATIENCE_SECONDS}s'",
            _BE_DURABLE,
            _NOTICE_A_LOST_WORKER,
            *(f"SELECT {lock}" for lock in locks),  # within one statement, no order is promised
        ]
        return "; ".join(statements)

    def _remedy(self, error: BaseException) -> str:
        state = _sqlstate(error)
        return next((v for k, v in _REMEDIES.items() if state.startswith(k)), _CHECK_SERVER)


def _outwait_older_transactions(connection: Connection) -> None:
    now = {"now": connection.exec_driver_sql("SELECT pg_current_xact_id()::xid::text").scalar()}
    if not wait_until(
        lambda: not connection.execute(_OLDER_TRANSACTIONS, now).scalar(), PATIENCE_SECONDS, 0.05
    ):
        raise StoreError("An older transaction is still open on the server.")


def _rewrite(connection: Connection, table: str) -> bool:
    """Rewrite a table, or return False if it was in use."""
    file = f"SELECT pg_relation_filenode('{table}')"
    before = connection.exec_driver_sql(file).scalar()
    try:
        connection.exec_driver_sql(f"VACUUM FULL {table}")
    except StoreError as error:
        if _sqlstate(error.__cause__) == _LOCK_TIMEOUT:
            return False
        raise
    if connection.exec_driver_sql(file).scalar() == before:  # the server merely warns
        raise StoreError("Only the tables' owner may do that.")
    return True


def _sqlstate(error: BaseException | None) -> str:
    return getattr(error, "sqlstate", None) or ""


def _parse(url: str) -> dict[str, Any]:
    """Parse a URL by libpq's rules, so that several hosts, a socket and `sslmode` all work."""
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
        for host in str(given.get("host", "")).split(","):
            if not host.startswith("/"):
                host.encode("idna")  # or looking it up would raise, and not the driver's error
    except (ProgrammingError, UnicodeError):
        raise unreadable from None
    # Each of these is quoted in messages, and after such a slip would hold some of the password.
    host, port, name = (str(given.get(part, "")) for part in ("host", "port", "dbname"))
    if "@" in host + name or not re.fullmatch(r"[0-9,]*", port) or "\0" in url:
        raise unreadable
    return {name: str(value) for name, value in given.items()}
