"""`memory.admin`: moving a user's records in and out, and work on the whole store."""

import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, get_args

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.embedding.choose import choose_encoder
from vividmemory.errors import InvalidInputError
from vividmemory.interchange import native
from vividmemory.interchange.files import write_lines
from vividmemory.interchange.formats import FORMATS, reader_for, recognise
from vividmemory.interchange.times import DateOrder
from vividmemory.records import Purged
from vividmemory.records.imports import ImportReport
from vividmemory.records.upkeep import Check
from vividmemory.sleep.purge import purge
from vividmemory.storage.vectors.chroma.choose import check_fit_for_encryption
from vividmemory.transfer.exporter import as_jsonl, as_markdown, exported_items
from vividmemory.transfer.importer import Progress, import_batches
from vividmemory.transfer.native_import import import_own
from vividmemory.write.catch_up import catch_up
from vividmemory.write.reindex import reindex


class Admin:
    """Import and export for one user, and backups, keys and checks for the whole store."""

    def __init__(self, access: Access) -> None:
        self._access, self._store = access, access.store

    def import_file(
        self,
        path: str | os.PathLike[str],
        *,
        format: str | None = None,
        from_user: str | None = None,
        date_order: DateOrder | None = None,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> ImportReport:
        """Add what a file or folder holds to this user's memory. Doing so again adds nothing.

        `from_user` says whose records to take from a source that has several users'.
        `date_order` says how to read 03/04/26 in a file whose own dates leave that open.
        `progress` is given the report so far, after each conversation or batch.
        """
        self._access.refuse_dry_run("An import")
        source, dry_run = self._path(path), validate.flag(dry_run, "dry_run")
        _check_progress(progress)
        if from_user is not None:
            from_user = validate.optional_name(from_user, "from_user") or ""
        if date_order is not None:
            date_order = validate.one_of(date_order, "date_order", get_args(DateOrder))
        try:
            name = (
                recognise(source) if format is None else validate.one_of(format, "format", FORMATS)
            )
            if name == native.NAME and from_user is None and date_order is None:
                return import_own(self._access, source, dry_run, progress)
            read = reader_for(name, from_user=from_user, date_order=date_order)
            return import_batches(self._access, name, read(source), dry_run, progress)
        except OSError as error:
            if error.filename is None:  # not the source's
                raise
            raise InvalidInputError(
                f"Cannot read {error.filename}: {error.strerror}. Check the path."
            ) from error

    def scopes(self) -> list[str]:
        """Return the scopes in which this user has anything, whether or not this view sees them."""
        with self._access.reading() as replica:
            return sorted(
                {
                    *replica.passages.scope.in_use(),
                    *(item.scope for item in exported_items(replica)),
                }
            )

    def export(
        self, path: str | os.PathLike[str], *, format: Literal["jsonl", "markdown"] = "jsonl"
    ) -> None:
        """Write all that this user has stored, sealed memories included, and unencrypted.

        "jsonl" is complete, and can be imported. "markdown" is for reading.
        """
        target, writers = self._path(path), {"jsonl": as_jsonl, "markdown": as_markdown}
        as_lines = writers[validate.one_of(format, "format", writers)]
        # First, so that whoever makes warnings errors gets no unencrypted file.
        if self._store.journal.keys.key is not None:
            warnings.warn(
                f"The store is encrypted, and the export {target} is not. Keep it safe, or use "
                "a backup, which stays encrypted.",
                stacklevel=2,
            )
        write_lines(target, as_lines(self._access))

    def reindex(
        self, embedder: Any = None, *, progress: Callable[[int, int], object] | None = None
    ) -> int:
        """Embed every user's memories with `embedder`, which the store then uses.

        Returns their number. It is one transaction: if interrupted, the store stays as it was.
        `progress` is given how many are done and how many there are, and must not use the store.
        """
        self._access.refuse_tracking("Reindexing")
        _check_progress(progress)
        encoder = choose_encoder(embedder, self._access.config.encoder)
        count = reindex(self._store, encoder, progress)
        catch_up(self._access)
        return count

    def backup(self, path: str | os.PathLike[str]) -> None:
        """Copy the whole store, even in use, to a new folder that opens with the same key."""
        from vividmemory.storage.journal.backup import back_up  # it loads SQLAlchemy

        back_up(self._store.journal, self._path(path))

    def restore(self, path: str | os.PathLike[str], *, encryption_key: str | None = None) -> None:
        """Put the whole store, even in use, back to a backup of it, or fill an empty one from any.

        The store keeps its key. `encryption_key` is the backup's, if that is another.
        """
        self._access.refuse_tracking("Restoring")
        folder = self._path(path)
        self._path(folder / "journal.sqlite3")  # a store is no backup of itself
        if encryption_key is not None:
            encryption_key = validate.filled_text(encryption_key, "encryption_key")
        self._store.restore(folder, encryption_key)

    def change_key(self, new_key: str) -> None:
        """Encrypt the whole store under a new key, whether or not it had one.

        It is one transaction. Other processes must then open the store again.
        """
        from vividmemory.storage.journal.rekey import change_key  # it loads SQLAlchemy

        self._access.refuse_tracking("Changing the key")
        new_key = validate.filled_text(new_key, "new_key")
        check_fit_for_encryption(self._store.chroma, self._access.config.chroma)
        change_key(self._store.journal, new_key)

    def users(self) -> list[str]:
        """Return the sorted names of all who have stored something since they were last erased."""
        return self._store.journal.user_names()

    def purge(self, *, dry_run: bool = False) -> list[Purged]:
        """Erase what has expired, for every user and shared space, and say how much each had."""
        dry_run = validate.flag(dry_run, "dry_run")
        self._access.refuse_tracking("A purge")
        return self._store.jobs.run(lambda: purge(self._access, dry_run))

    def check(self, *, repair: bool = False) -> list[Check]:
        """Examine every user's records. `repair` rebuilds what is derived, and removes no words."""
        from vividmemory.namespaces.doctor import check  # it loads SQLAlchemy

        self._access.refuse_tracking("A check")
        return list(check(self._access, validate.flag(repair, "repair")))

    def _path(self, value: object) -> Path:
        if not isinstance(value, str | os.PathLike) or not str(value).strip() or "\0" in str(value):
            raise InvalidInputError(f"path must be the path of a file, not {value!r:.40}.")
        try:
            path = Path(value).expanduser()
        except RuntimeError:
            raise InvalidInputError(f"{value} names no home folder. Give the full path.") from None
        # Even reading one does harm: closing it drops this process's SQLite locks.
        if self._store.database.owns(path):
            raise InvalidInputError(f"{path} is a file of this store. Choose another.")
        return path


def _check_progress(progress: object) -> None:
    if progress is not None and not callable(progress):
        raise InvalidInputError(f"progress must be a function, not {type(progress).__name__}.")
