"""Which results of memory tools show what has since been forgotten, sealed, withheld or expired.

A result has the id of each record that it shows, be that an item or a shared space's memory.
"""

from collections.abc import Sequence
from datetime import datetime

from vividmemory.access.access import Access
from vividmemory.storage.replica.replica import Replica


def naming_what_is_taken(access: Access, ids: Sequence[Sequence[str]]) -> set[int]:
    """Given the ids in each message, return the positions of the messages that must go."""
    named, taken, now = set[str]().union(*ids), set[str](), access.now()
    for owner in (access, *access.spaces()) if named else ():
        with owner.reading() as replica:
            taken.update(id for id in named if _is_taken(replica, id, now))
    return {at for at, own in enumerate(ids) if not taken.isdisjoint(own)}


def _is_taken(replica: Replica, id: str, now: datetime) -> bool:
    if item := replica.items.get(id):
        return bool(item.withheld_by) or any(_is_taken(replica, one, now) for one in item.sources)
    memory = replica.memories.get(id)
    return not memory.may_stay_in_history(now) if memory else id in replica.forgotten
