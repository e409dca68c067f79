"""One user's rows, in one transaction. Every statement names their owner: a user is a wall."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, Connection, Text, bindparam, select

from vividmemory.records import Memory
from vividmemory.records.memory import Strength, TranscriptLine
from vividmemory.storage.changes import Changes, Entry, Picture
from vividmemory.storage.journal import payloads, schema
from vividmemory.storage.journal.codec import Codec
from vividmemory.storage.journal.schema import records, strengths, users
from vividmemory.storage.kinds import KINDS, TYPES

_NO_THREAD = ""
_FIRST_PAGE, _LARGEST_PAGE = 32, 512

_WHO, _ID = bindparam("who", type_=Text), bindparam("which", type_=Text)
_SINCE = bindparam("since", type_=BigInteger)
_body, _vectors = schema.payloads.alias("body"), schema.payloads.alias("vectors")
_ENTRIES = (
    select(records.c.id, records.c.kind, records.c.position, _body.c.data, _vectors.c.data)
    .add_columns(records.c.body)
    .outerjoin(_body, _body.c.slot == records.c.body)
    .outerjoin(_vectors, _vectors.c.slot == records.c.vectors)
    .where(records.c.owner == _WHO, records.c.thread == bindparam("line_of"))
    .where(records.c.change > _SINCE)
    .order_by(records.c.change)
)
_MEMORIES = (
    select(_body.c.data)
    .join_from(records, _body, _body.c.slot == records.c.body)
    .where(records.c.owner == _WHO, records.c.kind == KINDS[Memory])
)
_OF_THREAD = (records.c.owner == _WHO) & (records.c.thread == bindparam("line_of"))
_LINE_IDS = select(records.c.id).where(_OF_THREAD).order_by(records.c.change)
_PAGE = (
    select(_body.c.data)
    .join_from(records, _body, _body.c.slot == records.c.body)
    .where(_OF_THREAD)
    .limit(bindparam("size"))
    .offset(bindparam("skipped"))
)
_OLDEST_LINES, _NEWEST_LINES = map(_PAGE.order_by, (records.c.change, records.c.change.desc()))
_STRENGTHS = select(strengths.c.id, strengths.c.state).where(
    strengths.c.owner == _WHO, strengths.c.change > _SINCE
)
_LATER_THREADS = (
    select(records.c.thread)
    .where(records.c.owner == _WHO, records.c.thread > _NO_THREAD, records.c.kind == "line")
    .where(records.c.change > _SINCE)
    .distinct()
)
_PRESENT = select(records.c.id).where(
    records.c.owner == _WHO, records.c.id.in_(bindparam("ids", expanding=True))
)
_ONE_RECORD = (records.c.owner == _WHO) & (records.c.id == _ID)
_ONE_STRENGTH = (strengths.c.owner == _WHO) & (strengths.c.id == _ID)
_SLOTS = select(records.c.thread, records.c.position, records.c.body, records.c.vectors)
_ADD_RECORDS, _ADD_STRENGTHS = records.insert(), strengths.insert()
_FIND_RECORD, _SET_RECORD = _SLOTS.where(_ONE_RECORD), records.update().where(_ONE_RECORD)
_DROP_STRENGTHS = strengths.delete().where(_ONE_STRENGTH)
_UPDATE_USER_ROW = users.update().where(users.c.owner == _WHO)


class UserRow(NamedTuple):
    """A user's row in `users`, as the transaction found it."""

    change: int
    reset: int
    name: int | None


class UserRows:
    def __init__(
        self,
        connection: Connection,
        owner: str,
        codec: Codec,
        user_row: UserRow,
        opaque: Callable[..., str],
    ) -> None:
        self.connection, self.owner, self.codec = connection, owner, codec
        self.change = user_row.change
        self._user_row, self._opaque = user_row, opaque

    def changes(self, since: int, width: int) -> Changes:
        """Return what happened after change `since`, with vectors if their `width` is not 0."""
        # A counter that went back means that the database was restored behind our back.
        reset = not self.continues(since)
        since = 0 if reset else since
        entries = [self._entry(row, width) for row in self._rows(_NO_THREAD, since)]
        entries.sort(key=lambda entry: entry.position)
        states = self.connection.execute(_STRENGTHS, {"who": self.owner, "since": since}).all()
        loaded = {id: self.codec.load(Strength, state) for id, state in states}
        if not since and any(isinstance(e.record, Memory) and e.id not in loaded for e in entries):
            raise self.codec.damaged()
        return Changes(self.change, reset, entries, loaded)

    def continues(self, change: int) -> bool:
        """Whether all that happened since `change` is in the rows, with no erasure or restore."""
        return self._user_row.reset <= change <= self.change

    def has_expired(self, now: datetime) -> bool:
        """Whether any memory has. It parses only those that have an expiry, and reads no vector."""
        for (body,) in self.connection.execute(_MEMORIES, {"who": self.owner}).all():
            if b'"expires_at"' in self.codec.unseal(body):
                end = self.codec.load(Memory, body).ends_at
                if end and end <= now:
                    return True
        return False

    def transcript(self, session: str) -> dict[str, TranscriptLine]:
        return self._lines(self._thread_of(session))

    def lines(self, session: str, newest_first: bool = False) -> Iterator[TranscriptLine]:
        """Yield a transcript's lines from one end, reading no more than is taken."""
        where = {"who": self.owner, "line_of": self._thread_of(session)}
        page, size, skipped = _NEWEST_LINES if newest_first else _OLDEST_LINES, _FIRST_PAGE, 0
        while True:
            rows = self.connection.execute(page, where | {"size": size, "skipped": skipped}).all()
            yield from (self.codec.load(TranscriptLine, body) for (body,) in rows)
            if len(rows) < size:
                return
            size, skipped = min(4 * size, _LARGEST_PAGE), skipped + size

    def line_ids(self, session: str) -> list[str]:
        where = {"who": self.owner, "line_of": self._thread_of(session)}
        return list(self.connection.execute(_LINE_IDS, where).scalars())

    def transcripts(self, since: int = 0) -> list[dict[str, TranscriptLine]]:
        """Return each transcript's lines that were added after change `since`."""
        found = self.connection.execute(_LATER_THREADS, {"who": self.owner, "since": since})
        return [self._lines(thread, since) for thread in found.scalars().all()]

    def present(self, ids: Sequence[str]) -> Iterator[str]:
        for start in range(0, len(ids), _LARGEST_PAGE):
            page = {"who": self.owner, "ids": ids[start : start + _LARGEST_PAGE]}
            yield from self.connection.execute(_PRESENT, page).scalars().all()

    def picture_id(self, sha256: str) -> str:
        return self._opaque("picture", self.owner, sha256)

    def picture(self, sha256: str) -> bytes | None:
        found = self._rows(self.picture_id(sha256))
        return self.codec.unseal(found[0][3]) if found else None

    def save(self, changes: Changes, name: str | None = None) -> None:
        """Write the changes. `name` is the user's, kept so that a store's users can be listed."""
        added = [entry for entry in changes.entries if entry.is_new]
        for entry in changes.entries:
            if not entry.is_new:
                self._rewrite(entry, changes.upto)
        self._add(added)
        self._save_strengths(changes, {entry.id for entry in added})
        slot = self._user_row.name
        if slot is None and name is not None:
            (slot,) = payloads.append(self.connection, [self.codec.dump(name, str)])
        self._save_user_row(
            changes.upto, changes.upto if changes.reset else self._user_row.reset, slot
        )

    def erase(self) -> None:
        """Delete all of the user's rows without reading any, so a damaged one is no obstacle."""
        rows = self.connection.execute(_SLOTS.where(records.c.owner == self.owner))
        slots = [slot for row in rows for slot in (row.body, row.vectors)]
        payloads.remove(self.connection, [*slots, self._user_row.name])
        for table in (records, strengths):
            self.connection.execute(table.delete().where(table.c.owner == self.owner))
        self._save_user_row(self.change + 1, self.change + 1, None)

    def _save_user_row(self, change: int, reset: int, name: int | None) -> None:
        row = UserRow(change, reset, name)._asdict()
        if self._user_row.change:
            self.connection.execute(_UPDATE_USER_ROW, {"who": self.owner, **row})
        else:
            self.connection.execute(users.insert(), {"owner": self.owner, **row})

    def _rows(self, thread: str, since: int = 0) -> Sequence[Sequence[Any]]:
        where = {"who": self.owner, "line_of": thread, "since": since}
        return self.connection.execute(_ENTRIES, where).all()

    def _lines(self, thread: str, since: int = 0) -> dict[str, TranscriptLine]:
        rows = self._rows(thread, since)
        return {row[0]: self.codec.load(TranscriptLine, row[3]) for row in rows}

    def _entry(self, row: Sequence[Any], width: int) -> Entry:
        id, kind, position, body, vectors, slot = row
        if slot is None:  # it was forgotten
            return Entry(id, None, position)
        if body is None or kind not in TYPES:
            raise self.codec.damaged()
        entry = Entry(id, self.codec.load(TYPES[kind], body), position)
        if width and isinstance(entry.record, Memory) and not entry.record.awaits_vectors:
            if not vectors:
                raise self.codec.damaged()
            entry.vectors = self.codec.load_vectors(vectors, width)
        return entry

    def _add(self, entries: list[Entry]) -> None:
        rows, blobs = [], []
        for entry in entries:
            rows.append(
                {
                    "owner": self.owner,
                    "id": entry.id,
                    "kind": "" if entry.record is None else KINDS[type(entry.record)],
                    "thread": self._thread(entry),
                    "position": entry.position,
                    "change": entry.position,
                }
            )
            if entry.record is not None:
                body = self.codec.dump(entry.record)
                blobs.append(body if isinstance(entry.record, Picture) else payloads.Text(body))
                blobs += self._vectors_of(entry)
        slots = iter(payloads.append(self.connection, blobs))
        for row, entry in zip(rows, entries, strict=True):
            slot = None if entry.record is None else next(slots)
            row.update(body=slot, vectors=None if entry.vectors is None else next(slots))
        if rows:
            self.connection.execute(_ADD_RECORDS, rows)

    def _rewrite(self, new: Entry, change: int) -> None:
        connection, where = self.connection, {"who": self.owner, "which": new.id}
        old = connection.execute(_FIND_RECORD, where).one()
        body, vectors = None, old.vectors
        if new.position != old.position or new.vectors is not None:
            payloads.remove(connection, [old.vectors])
            vectors = next(iter(payloads.append(connection, self._vectors_of(new))), None)
        if new.record is not None:
            body = payloads.replace(connection, old.body, self.codec.dump(new.record))
        else:
            payloads.remove(connection, [old.body])
            connection.execute(_DROP_STRENGTHS, where)
        if new.record is None and old.thread != _NO_THREAD:
            connection.execute(records.delete().where(_ONE_RECORD), where)
        else:  # a forgotten record's row stays, empty, to tell other processes' replicas
            state = {"position": new.position, "change": change, "body": body, "vectors": vectors}
            kind = {} if new.record is None else {"kind": KINDS[type(new.record)]}
            connection.execute(_SET_RECORD, where | state | kind)

    def _save_strengths(self, changes: Changes, new_ids: set[str]) -> None:
        known = [{"who": self.owner, "which": id} for id in changes.strengths if id not in new_ids]
        if known:
            self.connection.execute(_DROP_STRENGTHS, known)
        rows = [
            {"owner": self.owner, "id": id, "change": changes.upto, "state": self.codec.dump(state)}
            for id, state in changes.strengths.items()
        ]
        if rows:
            self.connection.execute(_ADD_STRENGTHS, rows)

    def _vectors_of(self, entry: Entry) -> list[bytes]:
        return [] if entry.vectors is None else [self.codec.dump_vectors(entry.vectors)]

    def _thread(self, entry: Entry) -> str:
        if isinstance(entry.record, TranscriptLine):
            return self._thread_of(entry.record.session)
        return entry.id if isinstance(entry.record, Picture) else _NO_THREAD

    def _thread_of(self, session: str) -> str:
        return self._opaque("thread", self.owner, session)
