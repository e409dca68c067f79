"""`memory.withheld`: what users have asked to forget, and the application's say over it."""

import builtins
from collections import defaultdict

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.errors import NotFoundError
from vividmemory.records import Forgotten, Memory, Withheld
from vividmemory.records.forgetting import Withholding
from vividmemory.storage.replica.replica import Replica
from vividmemory.write.erase import erase_withheld
from vividmemory.write.withhold import restore


class WithheldMemories:
    """Lists, restores and erases what is kept from models because the user said "forget that"."""

    def __init__(self, access: Access) -> None:
        self._access = access

    def list(self) -> builtins.list[Withheld]:
        """Return the requests that still withhold something, oldest first."""
        members = defaultdict(builtins.list)
        with self._access.reading() as replica:
            requests = self._access.items(replica, Withholding)
            for memory in self._access.memories(replica) if requests else ():
                for tie in memory.ties:
                    members[tie.source].append(memory)
        return [
            Withheld(one.id, one.at, one.session, one.speaker, one.reach, tuple(members[one.id]))
            for one in requests
            if members[one.id]
        ]

    def restore(self, id: str) -> builtins.list[Memory]:
        """Let models be told again what a request withheld, and return those memories."""
        with self._access.writing() as write:
            restored = restore(write, self._find(write.replica, id))
        return [memory for memory in restored if self._access.sees(memory)]

    def erase(self, id: str, *, dry_run: bool = False) -> Forgotten:
        """Remove for good what a request withheld."""
        self._access.refuse_dry_run("Erasing what is withheld")
        with self._access.reading() as replica:
            self._find(replica, id)
        return erase_withheld(self._access, id, validate.flag(dry_run, "dry_run"))

    def _find(self, replica: Replica, id: str) -> Withholding:
        found = replica.items.of(Withholding).get(validate.text(id, "An id"))
        if found is None or found.is_erased or not self._access.sees(found):
            raise NotFoundError(
                f"Nothing is withheld under the id {id!r:.60}. Take ids from withheld.list(), "
                "as this user."
            )
        return found
