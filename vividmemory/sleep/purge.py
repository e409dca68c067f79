"""Erasing what has expired in the whole store, for users who never come back to sleep."""

import logging
from dataclasses import replace
from datetime import timedelta

from vividmemory.access.access import Access
from vividmemory.errors import StoreError
from vividmemory.records import Purged
from vividmemory.write.erase import erase_expired

_FIRST_AFTER = timedelta(hours=1)  # or every short program would begin to read the whole store

logger = logging.getLogger("vividmemory")


def purge(access: Access, dry_run: bool) -> list[Purged]:
    """Return what was erased for each owner who had anything. One's damage stops no other."""
    journal, jobs, purged = access.store.journal, access.store.jobs, []
    names = {journal.opaque("user", name): name for name in journal.user_names()}
    with access.store.database.snapshot() as connection:
        owners = journal.owners(connection)
    plain = replace(access, session=None, workspace=None, writes_to=None, shared=(), catch_up=None)
    for owner in jobs.paced(sorted(owners, key=lambda owner: names.get(owner, ""))):
        name = names.get(owner)
        theirs = replace(plain, user=name or "", space=None if name else "", given_owner=owner)
        try:
            with journal.reading(owner) as user_rows:  # far cheaper than loading their replica
                is_due = user_rows.has_expired(access.now())
            if is_due:
                forgotten = erase_expired(theirs, dry_run)
                count = len(forgotten.erased) + forgotten.elsewhere
                purged.append(Purged(name, count, forgotten.messages))
        except StoreError as error:
            jobs.check_open()
            purged.append(Purged(name, problem=str(error)))
            logger.warning("What one user has that expired could not be erased. %s", error)
    return purged


def purge_if_due(access: Access) -> None:
    """Start a purge in the background, if this process has not done one lately."""
    if not (hours := access.config.retention.purge_every_hours):
        return
    store, now, interval = access.store, access.now(), timedelta(hours=hours)
    if store.next_purge is None:
        store.next_purge = now + min(interval, _FIRST_AFTER)
    elif now >= store.next_purge:
        store.next_purge = now + interval
        store.jobs.start("purge", lambda: purge(access, dry_run=False))
