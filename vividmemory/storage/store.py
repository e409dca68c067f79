"""The journal and its views, kept in step. Any number of processes may share one store."""

import gc
import logging
import os
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection

from vividmemory.config.engine import CacheConfig
from vividmemory.embedding.encoder import Encoder, Signature, Vectors
from vividmemory.errors import EncoderError, EncoderMismatchError
from vividmemory.records import Memory, TranscriptLine
from vividmemory.records.items import ID_KEY, IdKey
from vividmemory.records.knowledge import Cursor
from vividmemory.storage.cache import ViewCache
from vividmemory.storage.changes import Changes
from vividmemory.storage.chores import Chores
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
        self._views, self._feeder, self.chores = ViewCache(limits), Feeder(), Chores()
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
                    _check_widths(write.changes, self._claim_for_encoder(connection))
                self.journal.save(connection, owner, write.changes, view.change)
                connection.commit()
                self._apply(connection, owner, view, write.changes)
        if write.needs_scrub:
            self._database.scrub()
        if write.changes.reset:
            self._purge_shared_index(owner, self._recorded_signature())
        elif write.dead_keys:
            self._purge_shared_index(owner, self._recorded_signature(), write.dead_keys)
        self._feeder.note_call()

    def adopted_key(self, owner: str) -> str | None:
        """As of the last read or write: the caller may be inside one, whose view must not move."""
        view = self._views.get(owner)
        with view.lock, nullcontext(view) if view.change else self.reading(owner) as loaded:
            adopted = loaded.items.of(IdKey).get(ID_KEY)
        return adopted.key if adopted else None

    @property
    def database(self) -> Database:
        """For upkeep, which must not depend on a view that may fail to load."""
        return self._database

    def owns(self, path: Path) -> bool:
        journal, file = Path(self._database.place).resolve(), path.resolve()
        return file.parent == journal.parent and file.name.startswith(journal.name)

    def transcript(self, owner: str, session: str) -> list[TranscriptLine]:
        with self._database.connect() as connection:
            thread = self.journal.thread_of(owner, session)
            return list(self.journal.lines(connection, owner, thread).values())

    def picture(self, owner: str, sha256: str) -> bytes | None:
        with self._database.connect() as connection:
            return self.journal.picture(connection, owner, sha256)

    def reindex(
        self, encoder: Encoder | None, embed: Callable[[list[Memory]], list[Vectors | None]]
    ) -> int:
        """Give every user's memories new vectors, in one transaction. Returns how many."""
        count, old = 0, self._recorded_signature()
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
                for cursor in view.items.of(Cursor).values():  # positions are new, in the old order
                    read = sum(position <= cursor.position for position in view.positions.values())
                    write.save(replace(cursor, position=view.change + read))
                write.changes.upto += 1
                write.changes.reset = True
                self.journal.save(connection, owner, write.changes, view.change)
                count += len(memories)
            self.journal.set_encoder(connection, encoder.signature if encoder else None)
            connection.commit()
            self.encoder, self._accepted = encoder, (None, None)
        for owner in owners:
            self._purge_shared_index(owner, old)
        return count

    def close(self) -> None:
        self.chores.stop()
        self._database.close()
        self._feeder.stop()
        self._views = ViewCache(self._limits)
        if self._chroma:
            self._chroma.close()

    def _start_afresh(self) -> None:
        """For a forked child. Another thread may have held any view, and none came along."""
        self._feeder.abandon()
        self.chores.abandon()
        self._views, self._feeder, self.chores = ViewCache(self._limits), Feeder(), Chores()
        if self._chroma:
            self._chroma.after_fork()

    def _cached_view(self, owner: str) -> UserView:
        self._feeder.note_call()
        self.chores.note_call()
        return self._views.get(owner)

    def _catch_up(self, connection: Connection, owner: str, view: UserView) -> None:
        signature = self._stored_signature(connection)
        width = len(signature.probe) if signature else 0
        with nullcontext() if view.change else _without_collecting_garbage():
            changes = self.journal.changes(connection, owner, view.change, width)
            self._apply(connection, owner, view, changes)

    def _apply(self, connection: Connection, owner: str, view: UserView, changes: Changes) -> None:
        try:
            if changes.reset:
                view.clear()
            if not view.passages and (signature := self._stored_signature(connection)):
                view.signature = signature
                name = self._collection_name(owner, signature)
                view.vectors = VectorIndex(
                    len(signature.probe), name, self._chroma, self._feeder, self._limits.chroma_from
                )
            view.apply(changes)
        except BaseException:  # Ctrl-C included: a half-changed view would give wrong answers
            view.clear()
            raise
        self._views.weigh(owner, view)

    def _collection_name(self, owner: str, signature: Signature) -> str:
        is_shared = self._chroma and self._chroma.is_shared
        return f"vividmemory-{owner if is_shared else new_id()}-{len(signature.probe)}"

    def _purge_shared_index(
        self, owner: str, signature: Signature | None, keys: list[str] | None = None
    ) -> None:
        """Remove some vectors, or all. The feeder won't do: the process may be about to end."""
        if signature and self._chroma and self._chroma.is_shared and self._chroma.usable:
            name = self._collection_name(owner, signature)
            try:
                if keys:
                    self._chroma.delete(name, keys)
                else:
                    self._chroma.drop(name)
            except Exception as error:  # noqa: BLE001 - the journal's part is done
                logger.warning(
                    "Vectors that should be gone may remain (%r). Delete the Chroma collection "
                    "%s yourself; it refills as needed.",
                    error,
                    name,
                )

    def _recorded_signature(self) -> Signature | None:
        """The store's encoder, whether or not it is ours."""
        with self._database.connect() as connection:
            stored = self.journal.encoder(connection)
        return None if stored is None else self.journal.signature(stored)

    def _stored_signature(self, connection: Connection) -> Signature | None:
        """The store's encoder, having checked that it is ours. None if we use no vectors."""
        return self._accept(self.journal.encoder(connection))

    def _accept(self, stored: bytes | None) -> Signature | None:
        if stored is None or self.encoder is None:
            return None
        if stored != self._accepted[0]:
            signature = self.journal.signature(stored)
            if signature is None or not self.encoder.matches(signature):
                raise self._mismatch(signature)
            self._accepted = stored, signature
        return self._accepted[1]

    def _claim_for_encoder(self, connection: Connection) -> Signature | None:
        stored = self.journal.encoder(connection)
        if stored is None:
            signature = self.encoder.signature if self.encoder else None
            self.journal.set_encoder(connection, signature)
            return signature
        if self.encoder is None and (signature := self.journal.signature(stored)):
            raise self._mismatch(signature)  # keywords can read any store, but not add to it
        return self._accept(stored)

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


def _check_widths(changes: Changes, signature: Signature | None) -> None:
    """One vector of another width would make all of a user's records unreadable."""
    widths = {entry.vectors.shape[1] for entry in changes.entries if entry.vectors is not None}
    if signature and (odd := widths - {len(signature.probe)}):
        raise EncoderError(
            f"The encoder {signature.name} gave a vector of {min(odd)} numbers, and this "
            f"store's have {len(signature.probe)}. It must always give the same number."
        )


_open_stores: weakref.WeakSet[Store] = weakref.WeakSet()
_forking = threading.local()


def _before_fork() -> None:
    """Wait until no other thread is inside SQLite or Chroma."""
    _forking.pauses = ExitStack()
    for store in list(_open_stores):
        _forking.pauses.enter_context(store._database.paused())
        _forking.pauses.enter_context(store._feeder.working)


def _after_fork() -> None:
    _forking.pauses.close()


def _after_fork_in_child() -> None:
    _after_fork()
    for store in _open_stores:
        store._start_afresh()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork_in_child
    )
