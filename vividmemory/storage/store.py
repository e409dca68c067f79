"""The journal and its views, kept in step. Any number of processes may share one store."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from vividmemory.config.engine import CacheConfig
from vividmemory.embedding.encoder import Encoder, Signature, Vectors
from vividmemory.records import Memory
from vividmemory.records.items import ID_KEY, IdKey
from vividmemory.records.knowledge import Cursor
from vividmemory.storage import forking
from vividmemory.storage.changes import Changes
from vividmemory.storage.journal import backup, embedder_check
from vividmemory.storage.journal.database import Database
from vividmemory.storage.journal.journal import Journal
from vividmemory.storage.journal.user_rows import UserRows
from vividmemory.storage.outbox import Outbox
from vividmemory.storage.replica.cache import ReplicaCache
from vividmemory.storage.replica.replica import Replica
from vividmemory.storage.vectors.chroma.client import Chroma
from vividmemory.storage.vectors.collections import Indexes
from vividmemory.storage.worker import BackgroundJobs
from vividmemory.storage.write import Write

Embed = Callable[[list[Memory]], Iterable[tuple[Memory, Vectors | None]]]

_is_scrub_put_off = ContextVar("is_scrub_put_off", default=False)


class Store:
    """A thread that is in a transaction never waits for a replica, nor for a second connection.

    Behind a pooler, whoever has the replica may be waiting for that very connection.
    """

    def __init__(
        self,
        database: Database,
        key: str | None,
        encoder: Encoder | None,
        chroma: Chroma | None,
        limits: CacheConfig,
        alternative: Encoder | None = None,
    ) -> None:
        """`alternative` takes the place of `encoder` if it is the one that the store has."""
        self.database, self.chroma, self._limits = database, chroma, limits
        self._embedder_check = embedder_check.EmbedderCheck(encoder)
        self._replicas, self.jobs = ReplicaCache(limits), BackgroundJobs()
        self.outbox = Outbox()
        self.next_purge: datetime | None = None
        try:
            self.journal = Journal(database, key)
            with database.snapshot() as connection:
                codec = self.journal.codec(connection)
                stored = embedder_check.recorded(connection, codec)
                if alternative and stored and stored.name == alternative.name:
                    self._embedder_check = embedder_check.EmbedderCheck(alternative)
                self._embedder_check.checked(connection, codec)
        except BaseException:
            database.close()
            raise
        self.indexes = Indexes(self.journal, chroma, limits.chroma_from)
        forking.guarded.add(self)

    @property
    def encoder(self) -> Encoder | None:
        return self._embedder_check.encoder

    @contextmanager
    def reading(self, owner: str) -> Iterator[Replica]:
        """The user's view, with every write that was acknowledged before now, by any process."""
        replica = self._cached_replica(owner)
        with replica.lock:
            if self.journal.change_of(owner) != replica.change:
                with self.journal.reading(owner) as user_rows:
                    self._catch_up(user_rows, replica)
            yield replica
        self.indexes.feeder.note_call()

    @contextmanager
    def writing(self, owner: str, name: str | None) -> Iterator[Write]:
        """All of the write is durable when this returns, or none of it happened."""
        replica = self._cached_replica(owner)
        if not replica.change:  # load it before holding up other writers
            with self.reading(owner):
                pass
        with self._locked(owner, replica) as user_rows:
            if user_rows.change != replica.change:
                self._catch_up(user_rows, replica)
            write = Write(user_rows, replica)
            yield write
            # Asked now: once the write is durable, nothing may fail.
            stale = self.indexes.collections(user_rows.connection, owner) if write.dead_keys else []
            if write.changes.upto > replica.change:
                self._commit(user_rows, write, name)
        if write.needs_scrub and not _is_scrub_put_off.get():
            self.database.scrub()
        self.indexes.purge(stale, write.dead_keys)
        self.indexes.feeder.note_call()

    @contextmanager
    def scrubbing_once(self) -> Iterator[None]:
        """Scrub after a run of erasing writes, and not after each. A failure leaves it owed."""
        token = _is_scrub_put_off.set(True)
        try:
            yield
        finally:
            _is_scrub_put_off.reset(token)
        self.database.scrub()

    def erase(self, owner: str) -> None:
        self.outbox.discard(owner)
        replica = self._cached_replica(owner)
        with self._locked(owner, replica) as user_rows:
            stale = self.indexes.collections(user_rows.connection, owner)
            user_rows.erase()
            self.database.owe_scrub(user_rows.connection)
            user_rows.connection.commit()
            replica.clear()
            self._replicas.weigh(owner, replica)
        self.database.scrub()
        self.indexes.purge(stale)

    def adopted_key(self, owner: str) -> str | None:
        """As of the last read or write: the caller may be inside one, whose view must not move."""
        replica = self._replicas.get(owner)
        with (
            replica.lock,
            nullcontext(replica) if replica.change else self.reading(owner) as loaded,
        ):
            adopted = loaded.items.of(IdKey).get(ID_KEY)
        return adopted.key if adopted else None

    def can_complete(self) -> bool:
        """Whether it has an encoder, or is known to need none."""
        if self.encoder:
            return True
        with self.database.snapshot() as connection:
            recorded = embedder_check.recorded(connection, self.journal.codec(connection))
            return recorded is None and embedder_check.is_paired(connection)

    def picture(self, owner: str, sha256: str) -> bytes | None:
        with self.journal.reading(owner) as user_rows:
            return user_rows.picture(sha256)

    def reindex(self, encoder: Encoder | None, embed: Embed) -> int:
        """Give every user's memories new vectors, in one transaction. Returns how many."""
        new = embedder_check.EmbedderCheck(encoder)
        with self.database.transaction() as connection:
            stale, owners = self.indexes.collections(connection), self.journal.owners(connection)
            count = sum(_embed_again(self.journal.user_rows(connection, o), embed) for o in owners)
            new.record(connection, self.journal.codec(connection))
            connection.commit()
            self._embedder_check = new
        self.indexes.purge(stale)
        return count

    def restore(self, folder: Path, key: str | None) -> None:
        with self.database.snapshot() as connection:
            stale = self.indexes.collections(connection)
        backup.restore(self.journal, folder, key)
        self.indexes.purge(stale)

    def close(self) -> None:
        self.outbox.flush_all()
        self.jobs.stop()
        self.indexes.feeder.stop()  # it reads the journal
        self.database.close()
        self._replicas = ReplicaCache(self._limits)
        if self.chroma:
            self.chroma.close()

    @contextmanager
    def paused(self) -> Iterator[None]:
        # The feeder first, since its steps read the journal.
        with self.indexes.feeder.working, self.database.paused():
            yield

    def start_afresh(self) -> None:
        """For a forked child. Another thread may have held any view, and none came along."""
        self.indexes.start_afresh()
        self.jobs.abandon()
        self.outbox = Outbox()  # or both processes would make up the same writes
        self._replicas, self.jobs = ReplicaCache(self._limits), BackgroundJobs()

    @contextmanager
    def _locked(self, owner: str, replica: Replica) -> Iterator[UserRows]:
        """Begin a write and take the replica, in that order if it can, so that readers go on."""
        with self.journal.writing(owner) as user_rows, ExitStack() as held:
            if replica.lock.acquire(blocking=False):
                held.callback(replica.lock.release)
                yield user_rows
                return
        with replica.lock, self.journal.writing(owner) as user_rows:
            yield user_rows

    def _cached_replica(self, owner: str) -> Replica:
        self.indexes.feeder.note_call()
        self.jobs.note_call()
        return self._replicas.get(owner)

    def _commit(self, user_rows: UserRows, write: Write, name: str | None) -> None:
        if write.has_new_text:
            self._embedder_check.admit(user_rows.connection, user_rows.codec, write.changes)
        if write.needs_scrub:
            self.database.owe_scrub(user_rows.connection)
        is_indexed = write.replica.passages and (write.replica.vectors or not self.encoder)
        signature = None if is_indexed else self._signature(user_rows)
        user_rows.save(write.changes, name)
        user_rows.connection.commit()
        self._apply(user_rows.owner, write.replica, write.changes, signature)

    def _catch_up(self, user_rows: UserRows, replica: Replica) -> None:
        signature = self._signature(user_rows)
        with nullcontext() if replica.change else _without_collecting_garbage():
            changes = user_rows.changes(replica.change, len(signature.probe) if signature else 0)
            self._apply(user_rows.owner, replica, changes, signature)

    def _apply(
        self, owner: str, replica: Replica, changes: Changes, signature: Signature | None
    ) -> None:
        try:
            if changes.reset:
                replica.clear()
            if signature and not (replica.passages and replica.vectors):
                replica.use_vectors(signature, self.indexes.new(owner, len(signature.probe)))
            replica.apply(changes)
        except BaseException:  # Ctrl-C included: a half-changed view would give wrong answers
            replica.clear()
            raise
        self._replicas.weigh(owner, replica)

    def _signature(self, user_rows: UserRows) -> Signature | None:
        return self._embedder_check.checked(user_rows.connection, user_rows.codec)


def _embed_again(user_rows: UserRows, embed: Embed) -> int:
    replica = Replica()
    replica.apply(user_rows.changes(since=0, width=0))
    write, memories = Write(user_rows, replica), list(replica.memories.values())
    for memory, vectors in embed(memories):
        write.put(memory, vectors)
    for cursor in replica.items.of(Cursor).values():  # positions are new, in the old order
        read = sum(position <= cursor.position for position in replica.positions.values())
        write.save(replace(cursor, position=replica.change + read))
    write.changes.upto += 1
    write.changes.reset = True
    user_rows.save(write.changes)
    return len(memories)


@contextmanager
def _without_collecting_garbage() -> Iterator[None]:
    """Loading a view makes many objects and no garbage. Looking for some takes a quarter longer."""
    if was_enabled := gc.isenabled():  # if not, whoever switched it off will switch it on
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
