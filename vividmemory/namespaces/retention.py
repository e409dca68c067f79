"""`memory.retention`: forgetting by conversation and by age."""

from collections.abc import Callable

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.namespaces.sessions import transcript_key
from vividmemory.records import Forgotten, Memory, Moment
from vividmemory.records.forgetting import Withholding
from vividmemory.storage.replica.replica import Replica
from vividmemory.write.erase import Extent, erase


class Retention:
    """Forgets a whole session, or all that is older than a date. Documents stay."""

    def __init__(self, access: Access) -> None:
        self._access = access

    def forget_session(self, session: str, *, dry_run: bool = False) -> Forgotten:
        """Remove a session's memories and transcript for good, and replies that repeat them."""
        access = self._access.in_session(name := validate.name(session, "session"))
        with access.store.journal.reading(access.owner) as user_rows:
            lines = user_rows.line_ids(transcript_key(access, name))

        def is_chosen(record: Memory | Withholding) -> bool:
            is_its_own = record.session == name or record.scope == f"session:{name}"
            return is_its_own and record.scope in access.visible

        return _erase(access, is_chosen, Extent(), dry_run, lines)

    def forget_before(self, moment: Moment, *, dry_run: bool = False) -> Forgotten:
        """Remove for good what was said before a time, or before a day began.

        It reaches all of the user's scopes, unless this view is bound to a workspace or a session.
        """
        access = self._access
        limit = validate.moment(moment, "moment", access.zone)
        is_bound = access.workspace is not None or access.session is not None or access.incognito

        def is_chosen(record: Memory | Withholding) -> bool:
            # A note that was saved again has no later copy, as a turn has.
            is_note = isinstance(record, Memory) and record.kind != "turn"
            at = record.last_said if isinstance(record, Memory) and is_note else record.at
            return at < limit and (not is_bound or record.scope in access.visible)

        return _erase(access, is_chosen, Extent(openings=True), dry_run, [])


def _erase(
    access: Access,
    is_chosen: Callable[[Memory | Withholding], bool],
    extent: Extent,
    dry_run: bool,
    lines: list[str],
) -> Forgotten:
    def choose(replica: Replica) -> list[str]:
        return [m.id for m in replica.memories.values() if not m.document and is_chosen(m)]

    access.refuse_dry_run("Forgetting by session or age")
    if not validate.flag(dry_run, "dry_run"):  # or a write that failed would be made up later
        access.store.outbox.flush(access.owner, past_failures=True)
    forgotten = erase(access, choose, extent, dry_run, lines)
    if (forgotten.memories or forgotten.elsewhere) and not dry_run:
        with access.writing() as write:  # a spent request still names its session and speaker
            memories, items = write.replica.memories.values(), write.replica.items
            in_use = {tie.source for memory in memories for tie in memory.ties}
            for one in filter(is_chosen, items.of(Withholding).values()):
                if one.id not in in_use and not items.withheld_by(one.id):
                    write.erase(one.id)
    return forgotten
