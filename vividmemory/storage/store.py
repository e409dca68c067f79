"""The journal and its views, kept in step. Any number of processes may share one store."""

import logging
import os
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection

from vividmemory.config import CacheConfig
from vividmemory.embedding.encoder import Encoder, Signature, Vectors
from vividmemory.errors import EncoderMismatchError
from vividmemory.records import Memory, TranscriptLine
from vividmemory.storage.changes import Changes
from vividmemory.storage.chroma import Chroma
from vividmemory.storage.database import Database
from vividmemory.storage.feeder import Feeder
from vividmemory.storage.journal import Journal
from vividmemory.storage.vectors import VectorIndex
from vividmemory.storage.view import UserView
from vividmemory.storage.write import Write, new_id

logger = logging.getLogger("vividmemory")


class Store:
    """Locks are taken in one order: the database's writer, then a view, then the cache."""

    def __init__(
        self,
        folder: Path,
        key: str | None,
        encoder: Encoder | None,
        chroma: Chroma | None,
        limits: CacheConfig,
    ) -> None:
        self.encoder = encoder
        self._chroma = chroma
        self._limits = limits
        self._accepted: tuple[bytes | None, Signature | None] = None, None
        self._start_afresh()
        self._database = Database(folder)
        try:
            self.journal = Journal(self._database, key)
            with self._database.connect() as connection:
                self._stored_signature(connection)
        except BaseException:
            self._database.close()
            raise
        _open_stores.add(self)

    @contextmanager
    def reading(self, owner: str) -> Iterator[UserView]:
        """The user's view, with every write that was acknowledged before now, by any process."""
        view = self._cached_view(owner)
        with view.lock:
            with self._database.connect() as connection:
                is_current = self.journal.counters(connection, owner).change == view.change
            if not is_current:
                with self._database.snapshot() as connection:
                    self._catch_up(connection, owner, view)
            yield view
        self._feeder.note_call()

    @contextmanager
    def writing(self, owner: str) -> Iterator[Write]:
        """All of the write is durable when this returns, or none of it happened."""
        view = self._cached_view(owner)
        if not view.change:  # load it before holding up other writers
            with self.reading(owner):
                pass
        with self._database.transaction() as connection, view.lock:
            if self.journal.counters(connection, owner).change != view.change:
                self._catch_up(connection, owner, view)
            write = Write(self.journal, connection, owner, view)
            yield write
            if write.changes.upto > view.change:
                if write.has_new_text:
                    self._claim_for_encoder(connection)
                self.journal.save(connection, owner, write.changes, view.change)
                connection.commit()
                self._apply(connection, owner, view, write.changes)
        if write.needs_scrub:
            self._database.scrub()
        if write.changes.reset:
            self._drop_shared_collection(owner)
        self._feeder.note_call()

    def transcript(self, owner: str, session: str) -> list[TranscriptLine]:
        with self._database.connect() as connection:
            thread = self.journal.thread_of(owner, session)
            return list(self.journal.lines(connection, owner, thread).values())

    def reindex(
        self, encoder: Encoder | None, embed: Callable[[list[Memory]], list[Vectors | None]]
    ) -> int:
        """Give every user's memories new vectors, in one transaction. Returns how many."""
        count = 0
        with self._database.transaction() as connection:
            owners = self.journal.owners(connection)
            for owner in owners:
                stored = self.journal.changes(connection, owner, since=0, width=0)
                view = UserView()
                view.apply(stored)
                write = Write(self.journal, connection, owner, view)
                memories = list(view.memories.values())
                for memory, vectors in zip(memories, embed(memories), strict=True):
                    write.put(memory, vectors)
                write.changes.upto += 1
                write.changes.reset = True
                self.journal.save(connection, owner, write.changes, view.change)
                count += len(memories)
            self.journal.set_encoder(connection, encoder.signature if encoder else None)
            connection.commit()
            self.encoder, self._accepted = encoder, (None, None)
        return count

    def close(self) -> None:
        self._database.close()
        self._feeder.stop()
        with self._cache_lock:
            self._views.clear()
        if self._chroma:
            self._chroma.close()

    def _start_afresh(self) -> None:
        self._views: OrderedDict[str, UserView] = OrderedDict()
        self._cache_lock = threading.Lock()
        self._feeder = Feeder()

    def _cached_view(self, owner: str) -> UserView:
        self._feeder.note_call()
        with self._cache_lock:
            if owner in self._views:
                self._views.move_to_end(owner)
                return self._views[owner]
            self._make_room()
            view = self._views[owner] = UserView()
            return view

    def _make_room(self) -> None:
        held = sum(len(view.memories) for view in self._views.values())
        while len(self._views) >= self._limits.users or held > self._limits.memories:
            _, view = self._views.popitem(last=False)
            held -= len(view.memories)
            if vectors := view.vectors:
                vectors.release()

    def _catch_up(self, connection: Connection, owner: str, view: UserView) -> None:
        signature = self._stored_signature(connection)
        width = len(signature.probe) if signature else 0
        self._apply(
            connection, owner, view, self.journal.changes(connection, owner, view.change, width)
        )

    def _apply(self, connection: Connection, owner: str, view: UserView, changes: Changes) -> None:
        try:
            if changes.reset:
                view.clear()
            if not view.passages and (signature := self._stored_signature(connection)):
                view.signature = signature
                name = self._collection_name(owner, signature)
                view.vectors = VectorIndex(len(signature.probe), name, self._chroma, self._feeder)
            view.apply(changes)
        except BaseException:  # Ctrl-C included: a half-changed view would give wrong answers
            view.clear()
            raise

    def _collection_name(self, owner: str, signature: Signature) -> str:
        is_shared = self._chroma and self._chroma.is_shared
        return f"vividmemory-{owner if is_shared else new_id()}-{len(signature.probe)}"

    def _drop_shared_collection(self, owner: str) -> None:
        signature = self._accepted[1]
        if signature and self._chroma and self._chroma.is_shared and self._chroma.usable:
            name = self._collection_name(owner, signature)
            try:
                self._chroma.drop(name)
            except Exception as error:  # noqa: BLE001 - the erasure itself is done
                logger.warning("Delete the Chroma collection %s yourself: %r.", name, error)

    def _stored_signature(self, connection: Connection) -> Signature | None:
        """The store's encoder, having checked that it is ours. None if we use no vectors."""
        stored = self.journal.encoder(connection)
        if stored is None or self.encoder is None:
            return None
        if stored != self._accepted[0]:
            signature = self.journal.signature(stored)
            if signature is None or not self.encoder.matches(signature):
                raise self._mismatch(signature)
            self._accepted = stored, signature
        return self._accepted[1]

    def _claim_for_encoder(self, connection: Connection) -> None:
        stored = self.journal.encoder(connection)
        if stored is None:
            self.journal.set_encoder(connection, self.encoder.signature if self.encoder else None)
        elif self.encoder is None and (signature := self.journal.signature(stored)):
            raise self._mismatch(signature)  # keywords can read any store, but not add to it
        elif stored != self._accepted[0]:
            self._stored_signature(connection)

    def _mismatch(self, stored: Signature | None) -> EncoderMismatchError:
        was, now = (
            f"the encoder {e.name}" if e else "keywords only" for e in (stored, self.encoder)
        )
        folder = str(Path(self._database.place).parent)
        return EncoderMismatchError(
            f"This store is indexed with {was}, and was opened with another: {now}. Open it as "
            f"before, or reindex it, which keeps every memory: `vividmemory reindex --store "
            f"{folder} --embedder NAME`, or VividMemory({folder!r}, embedder=False)"
            ".admin.reindex(new_embedder)."
        )


_open_stores: weakref.WeakSet[Store] = weakref.WeakSet()


def _before_fork() -> None:
    for store in _open_stores:
        store._database.before_fork()


def _after_fork() -> None:
    """Another thread may have held any lock, and no thread but this one came along."""
    for store in _open_stores:
        store._feeder.abandon()
        store._database.after_fork()
        store._start_afresh()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork)
