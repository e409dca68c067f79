"""Mnemosyne's SQLite database."""

import shutil
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from vividmemory.errors import InvalidInputError
from vividmemory.interchange.batch import ImportBatch, Note, failed
from vividmemory.interchange.packing import OTHERS, Convert, Piece, owners_wanted, pack
from vividmemory.interchange.row import Row, key_of
from vividmemory.interchange.sniff import FileSample
from vividmemory.records.knowledge import Claim, Closure
from vividmemory.records.memory import Revision

_OLD_LAYOUT = "memories"
_CURRENT = "working_memory", "episodic_memory"
_CANONICAL = "canonical_facts"
_PERSONA = "memoria_persona"
_TRIPLES_FILE = "triples.db"
_INDEXES = "fts_", "vec_", "sqlite_"
_NO_SESSION = _NO_OWNER = "default"
_LABELS = "veracity", "memory_type", "trust_tier", "author_type", "channel_id", "superseded_by"


def recognises(sample: FileSample) -> bool:
    return not sample.holds_files and sample.head.startswith(b"SQLite format 3\0")


def read(path: Path, from_user: str | None = None) -> Iterator[ImportBatch]:
    try:
        with _opened(path) as database:
            yield from _batches(path, database, from_user)
    except sqlite3.Error as error:
        raise InvalidInputError(
            f"{path} cannot be read as a database ({error}). Stop Mnemosyne, and copy it again."
        ) from None


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    """Even a read-only connection makes files beside a database, unless it is `immutable`.

    That overlooks the log, which holds the latest writes. So one with a log is read from a copy.
    """
    path = path.resolve()
    logs = [log for end in ("-wal", "-journal") if (log := Path(f"{path}{end}")).exists()]
    with ExitStack() as stack:
        uri = f"{path.as_uri()}?mode=ro&immutable=1"
        if logs:
            folder = Path(stack.enter_context(TemporaryDirectory()))
            for file in (path, *logs):
                shutil.copyfile(file, folder / file.name)
            uri = (folder / path.name).as_uri()
        database = stack.enter_context(closing(sqlite3.connect(uri, uri=True)))
        database.row_factory = sqlite3.Row
        yield database


def _batches(
    path: Path, database: sqlite3.Connection, from_user: str | None
) -> Iterator[ImportBatch]:
    tables = [
        name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    ]
    if {*_CURRENT, _CANONICAL, "triples"}.isdisjoint(tables):
        raise InvalidInputError(
            f"{path} is an SQLite database, but not Mnemosyne's: it has no working_memory table."
        )
    owners, lapsing = {}, set()
    for table in (table for table in _CURRENT if table in tables):
        for row in map(dict, _all(database, table)):
            owners[row.get("id")] = _owner(row)
            if row.get("valid_until") or row.get("superseded_by"):
                lapsing.add(row.get("id"))
    cards = list(map(dict, _all(database, _CANONICAL))) if _CANONICAL in tables else []
    wanted = owners_wanted(path, {*owners.values(), *map(_owner, cards)}, from_user)
    memory, lasting = partial(_memory, lapsing), owners.keys() - lapsing
    converters: dict[str, Convert] = {  # summaries come after what they cite
        "working_memory": memory,
        _OLD_LAYOUT: memory,
        "episodic_memory": memory,
        _CANONICAL: _canonical,
        _PERSONA: _persona,
        "scratchpad": _scratch,
        "triples": _triple,
    }
    for table, convert in converters.items():
        if table not in tables:
            continue
        rows: Iterator[dict[str, Any]] = map(dict, _all(database, table))
        if table == _OLD_LAYOUT:
            rows = (row for row in rows if row.get("id") not in owners)
        elif table == _PERSONA:  # a copy of a memory, which outlives it
            rows = (row for row in rows if row.get("source_memory_id") not in lasting)
        elif table == _CANONICAL:
            rows = _latest_versions(cards)
        try:
            yield from pack(table, rows, partial(_if_wanted, wanted, convert))
        except sqlite3.Error as error:
            yield failed(table, f"The rest of this table is damaged ({error}).")
    others = [name for name in tables if name not in converters and not name.startswith(_INDEXES)]
    yield ImportBatch(
        name=path.name,
        unplaced={
            f"table {name}": _all(database, name, "count(*)").fetchone()[0] for name in others
        },
    )
    if path.name != _TRIPLES_FILE and path.with_name(_TRIPLES_FILE).is_file():
        yield failed(_TRIPLES_FILE, "Mnemosyne keeps more facts in this file. Import it too.")


def _all(database: sqlite3.Connection, table: str, what: str = "*") -> sqlite3.Cursor:
    quoted = table.replace('"', '""')
    return database.execute(f'SELECT {what} FROM "{quoted}"')


def _owner(row: dict[str, Any]) -> str:
    """An agent that writes to the same database is not another user."""
    if (owner := row.get("owner_id")) not in (None, _NO_OWNER):
        return str(owner)
    is_person = row.get("author_type") in (None, "", "human")
    return str(row.get("author_id") or "") if is_person else ""


def _if_wanted(wanted: set[str], convert: Convert, row: Row) -> list[Piece]:
    is_wanted = _owner(row.pick("author_id", "author_type", "owner_id")) in wanted
    return list(convert(row)) if is_wanted else [OTHERS]


def _memory(lapsing: set[Any], row: Row) -> Iterator[Piece]:
    at, importance = row.time("timestamp", "created_at"), row.number("importance", 0, 1)
    labels = {name: value for name, value in row.pick(*_LABELS).items() if value != "unknown"}
    metadata = labels | row.mapping("metadata_json")
    sources = map(str.strip, (row.text("summary_of") or "").split(","))
    row.ignore("rowid", "event_date", "event_date_precision", "temporal_tags")  # read from the text
    yield Note(
        key=row.needed_text("id"),
        content=row.needed_text("content"),
        details={
            "at": at,
            "importance": None if importance is None else max(1, round(importance * 10)),
            "emotion": metadata.get("emotion"),
            "source": row.text("source"),
            "expires": row.deadline("valid_until") or (at if "superseded_by" in labels else None),
            "metadata": metadata,
        },
        fields={
            **_place(row),
            "speaker": row.text("author_id"),
            "anchored": row.flag("pinned"),
            # A summary would be removed along with a source that expires.
            "cites": [id for id in sources if id and id not in lapsing],
        },
        strength={"recalls": row.whole("recall_count"), "reinforced_at": row.time("last_recalled")},
    )


def _latest_versions(cards: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Yield each slot's last row, with the rows that it replaced as "earlier"."""
    slots = defaultdict(list)
    for card in cards:
        slots[card.get("owner_id"), card.get("category"), card.get("name")].append(card)
    for versions in slots.values():
        *earlier, latest = sorted(versions, key=lambda card: not card.get("valid_until"))
        yield {**latest, "earlier": earlier}


def _canonical(row: Row) -> Iterator[Piece]:
    name, body, at = row.needed_text("name"), row.needed_text("body"), row.time("valid_from")
    topic = name.replace("_", " ")

    def worded(body: str) -> str:
        return body if topic.lower() in body.lower() else f"{topic}: {body}"

    history = [
        Revision(worded(old.needed_text("body")), old.needed_time("valid_until"))
        for old in map(Row, row.values("earlier"))
    ]
    row.ignore("id", "version", "created_at")
    yield Note(
        key=key_of(_CANONICAL, *map(row.get, ("owner_id", "category")), name, body, at),
        content=worded(body),
        details={
            "at": at,
            "source": row.text("source"),
            "expires": row.deadline("valid_until"),
            "metadata": row.pick("category", "name", "confidence"),
        },
        fields={"anchored": True, "history": history},
    )


def _persona(row: Row) -> Iterator[Piece]:
    content, at = row.needed_text("content"), row.time("created_at")
    row.ignore("id", "source_memory_id")
    yield Note(
        key=key_of(_PERSONA, content),
        content=content,
        details={
            "at": at and at.replace(tzinfo=at.tzinfo or UTC),  # SQLite itself wrote it
            "reason": row.text("promotion_reason"),
            "metadata": row.pick("tier", "topic", "confidence"),
        },
        fields={**_place(row), "anchored": row.text("tier") == "permanent"},
    )


def _scratch(row: Row) -> Iterator[Piece]:
    yield Note(
        key=key_of("scratchpad", row.needed_text("id")),
        content=row.needed_text("content"),
        details={"at": row.time("updated_at", "created_at"), "source": "scratchpad"},
        fields=_place(row),
    )


def _place(row: Row) -> dict[str, str | None]:
    session, is_global = row.text("session_id"), row.text("scope") == "global"
    if session in (None, _NO_SESSION):
        return {}
    return {"session": session, "scope": None if is_global else f"session:{session}"}


def _triple(row: Row) -> Iterator[Piece]:
    subject, predicate, value = map(row.needed_text, ("subject", "predicate", "object"))
    since, until = row.needed_time("valid_from", "created_at"), row.time("valid_until")
    row.ignore("id")  # only a row's number
    yield Claim(
        id=key_of(subject, predicate, value, since),
        subject=subject,
        predicate=predicate,
        object=value,
        valid_from=since,
        single_valued=False,
        closure=Closure(until, "closed in Mnemosyne") if until else None,
    )
