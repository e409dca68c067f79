"""Numbered migrations. A store's format is the number of them that it has been through."""

from collections.abc import Callable

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    inspect,
    select,
)

from vividmemory.errors import StoreError, StoreVersionError
from vividmemory.storage import schema


def _create_tables(connection: Connection) -> None:
    """Spelled out apart from `schema`, which follows later migrations while this never changes."""
    tables = MetaData()
    store = Table(
        "vividmemory",
        tables,
        Column("format", Integer, nullable=False),
        *(Column(name, LargeBinary) for name in ("salt", "secret", "encoder")),
    )
    Table(
        "users",
        tables,
        Column("owner", Text, primary_key=True),
        *(Column(name, BigInteger, nullable=False) for name in ("change", "reset")),
        sqlite_with_rowid=False,
    )
    Table(
        "records",
        tables,
        *(Column(name, Text, primary_key=True) for name in ("owner", "id")),
        *(Column(name, Text, nullable=False) for name in ("kind", "thread")),
        *(Column(name, BigInteger, nullable=False) for name in ("position", "change")),
        *(Column(name, BigInteger) for name in ("body", "vectors")),
        Index("records_by_change", "owner", "thread", "change"),
    )
    Table(
        "strengths",
        tables,
        *(Column(name, Text, primary_key=True) for name in ("owner", "id")),
        Column("change", BigInteger, nullable=False),
        Column("state", LargeBinary, nullable=False),
        Index("strengths_by_change", "owner", "change"),
    )
    Table(
        "payloads",
        tables,
        Column("slot", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        Column("data", LargeBinary, nullable=False),
    )
    tables.create_all(connection)
    connection.execute(store.insert().values(format=0))


MIGRATIONS: list[Callable[[Connection], None]] = [_create_tables]


def pending_migrations(connection: Connection, place: str) -> list[Callable[[Connection], None]]:
    """What the database still needs. Raises, having changed nothing, if it is not ours to use."""
    tables = inspect(connection).get_table_names()
    if not tables:
        return MIGRATIONS
    if schema.store.name not in tables:
        raise StoreError(
            f"{place} is another program's database, not a vividmemory store. "
            "Choose another folder."
        )
    version: int = connection.execute(select(schema.store.c.format)).scalar_one()
    if version > len(MIGRATIONS):
        raise StoreVersionError(
            f"{place} was written by a newer vividmemory (format {version}; this version reads "
            f"up to {len(MIGRATIONS)}). Upgrade vividmemory to open it."
        )
    return MIGRATIONS[version:]


def migrate(connection: Connection, place: str) -> None:
    for migration in pending_migrations(connection, place):
        try:
            migration(connection)
        except Exception as error:
            raise StoreError(
                f"Cannot bring {place} to format {len(MIGRATIONS)}: "
                f"{getattr(error, 'orig', error)}. It is left as it was: check the disk and try "
                "again, or go on with the earlier vividmemory."
            ) from error
    connection.execute(schema.store.update().values(format=len(MIGRATIONS)))
