"""Storing what `interchange` reads, one batch to a transaction.

Ids follow from the source's own keys. So what is there already is known before anything is
embedded: a second import adds nothing, and an interrupted one carries on where it stopped.
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from typing import TypeAlias

from vividmemory.access.access import Access
from vividmemory.errors import InvalidInputError
from vividmemory.interchange.batch import ImportBatch
from vividmemory.records import Item, Message
from vividmemory.records.imports import ImportProblem, ImportReport
from vividmemory.records.work import Work
from vividmemory.storage.replica.replica import Replica
from vividmemory.storage.write import Write
from vividmemory.transfer.batches import ImportedMemory, Unpacker, has_unknown_emotion
from vividmemory.write.analyse import analyse_then_write
from vividmemory.write.catch_up import complete
from vividmemory.write.forget_requests import ForgetRequest, read_requests
from vividmemory.write.retellings import Retellings
from vividmemory.write.withhold import Withholder
from vividmemory.write.writer import add_turns

Progress: TypeAlias = Callable[[ImportReport], object]


def import_batches(
    access: Access,
    format: str,
    batches: Iterable[ImportBatch],
    dry_run: bool,
    progress: Progress | None,
) -> ImportReport:
    run = _Importer(access, format, dry_run)
    for batch in batches:
        run.take(batch)
        if progress:
            progress(run.report())
    run.withhold_late_arrivals()
    return run.report()


class _Importer:
    def __init__(self, access: Access, format: str, dry_run: bool) -> None:
        self._access, self._format, self._dry_run = access, format, dry_run
        self._unpacker = Unpacker(access, format)
        self._counts: Counter[str] = Counter()
        self._unplaced: Counter[str] = Counter()
        self._problems: list[ImportProblem] = []
        self._dry_run_ids: set[str] = set()
        """What a dry run would have stored so far."""
        self._requests: list[tuple[str, ForgetRequest, int]] = []
        """Each request to forget, with its turn's id and where its batch ends in `_stored`."""
        self._stored: list[tuple[str, datetime]] = []

    def report(self) -> ImportReport:
        return ImportReport(
            format=self._format,
            dry_run=self._dry_run,
            unplaced=dict(+self._unplaced),
            problems=tuple(self._problems),
            **self._counts,
        )

    def take(self, batch: ImportBatch) -> None:
        self._problems += batch.problems
        self._unplaced.update(batch.unplaced)
        arrivals = _oldest_first(self._turns(batch, batch.messages)) + self._notes(batch)
        items = self._items(batch, arrivals)
        with self._access.reading() as replica:
            new, counts = self._classify(replica, arrivals, items)
        if self._dry_run:
            self._dry_run_ids.update(new)
        elif new:
            counts = self._store(arrivals, items, new)
        self._counts.update(counts)

    def withhold_late_arrivals(self) -> None:
        """Apply each request to forget to the older turns that the source lists after it."""
        access = self._access
        for id, request, end in self._requests:
            with access.reading() as replica:
                turn = replica.memories.get(id)
            late = {other for other, at in self._stored[end:] if turn and at < turn.at}
            if not late:
                continue
            with access.writing() as write:
                retellings = Retellings(access, write.replica, write)
                withholder = Withholder(access, write, retellings, {id: request})
                if turn := write.find(id):
                    withholder.follow_again(turn, late)
                rests = withholder.finish()
            complete(access, rests)

    def _turns(self, batch: ImportBatch, messages: Sequence[Message]) -> list[ImportedMemory]:
        try:
            turns = self._unpacker.turns(messages)
        except InvalidInputError as error:
            if len(messages) > 1:  # so that a bad one costs only itself
                return [turn for one in messages for turn in self._turns(batch, [one])]
            reason = str(error).removeprefix("Message 1: ")
            self._problems.append(ImportProblem(messages[0].get("origin", batch.name), reason))
            return []
        self._counts["skipped"] += len(messages) - len(turns)
        return turns

    def _notes(self, batch: ImportBatch) -> list[ImportedMemory]:
        arrivals = []
        for note in batch.notes:
            try:
                arrivals.append(self._unpacker.note(note))
            except InvalidInputError as error:
                self._problems.append(
                    ImportProblem(f"{batch.name}, {note.label or note.key:.60}", str(error))
                )
            else:
                self._unplaced["unknown emotion"] += has_unknown_emotion(note)
                self._unplaced["image"] += bool(note.image and not arrivals[-1].picture)
        return arrivals

    def _items(self, batch: ImportBatch, arrivals: list[ImportedMemory]) -> list[Item]:
        items, scopes = [], {arrival.memory.id: arrival.memory.scope for arrival in arrivals}
        for item in batch.items:
            try:
                if isinstance(item, Work) and not item.sources:
                    raise InvalidInputError("It has no memory by which to find it.")
                items.append(self._unpacker.item(item, scopes))
            except InvalidInputError as error:
                self._problems.append(ImportProblem(f"{batch.name}, {item.id:.60}", str(error)))
        return items

    def _classify(
        self, replica: Replica, arrivals: list[ImportedMemory], items: list[Item]
    ) -> tuple[set[str], Counter[str]]:
        """Return the ids that are to be stored, and counts of what is new, present or skipped."""
        new: set[str] = set()
        counts: Counter[str] = Counter()

        def is_there(id: str) -> bool:
            return (
                id in new
                or id in self._dry_run_ids
                or id in replica.memories
                or id in replica.items
            )

        def sort(id: str, heading: str, is_orphan: bool) -> None:
            if is_there(id):
                heading = "already_there"
            elif is_orphan or id in replica.forgotten:
                heading = "skipped"
            else:
                new.add(id)
            counts[heading] += 1

        for memory, *_ in arrivals:
            sort(memory.id, "memories", not replica.forgotten.isdisjoint(memory.cites))
        for item in items:
            sort(item.id, "items", not all(map(is_there, item.sources)))
        return new, counts

    def _store(
        self, arrivals: list[ImportedMemory], items: list[Item], new: set[str]
    ) -> Counter[str]:
        access = self._access
        wanted: dict[str, ImportedMemory] = {}
        for arrival in arrivals:
            if arrival.memory.id in new:
                wanted.setdefault(arrival.memory.id, arrival)
        drafts = [arrival.memory for arrival in wanted.values()]
        requests = read_requests(access, drafts)
        with analyse_then_write(access, drafts) as (write, read):
            new, counts = self._classify(
                write.replica, arrivals, items
            )  # another may have been faster
            rests = add_turns(
                access,
                write,
                (analysed for analysed in read if analysed.memory.id in new),
                requests,
                lambda memory: wanted[memory.rest_of or memory.id].sets_reminders,
            )
            for id, arrival in wanted.items():
                if id in new:
                    _restore_source_fields(write, arrival)
            for item in items:
                if item.id in new:
                    write.save(item)
                    new.remove(item.id)
        if self._requests:
            self._stored += [(memory.id, memory.at) for memory in drafts]
        self._requests += [(id, request, len(self._stored)) for id, request in requests.items()]
        complete(access, rests)
        return counts


def _oldest_first(turns: list[ImportedMemory]) -> list[ImportedMemory]:
    """Turn round a chat that is listed newest first, since a turn is read after those before it."""
    times = [turn.memory.at for turn in turns]
    is_reversed = len(set(times)) > 1 and all(a >= b for a, b in pairwise(times))
    return turns[::-1] if is_reversed else turns


def _restore_source_fields(write: Write, arrival: ImportedMemory) -> None:
    memory = replace(write.memory(arrival.memory.id), **arrival.fields)
    memory = replace(memory, cites=tuple(filter(write.has, memory.cites)))
    if memory.merged_into and not write.has(memory.merged_into):
        memory = replace(memory, merged_into=None)
    if arrival.picture:
        sha256 = hashlib.sha256(arrival.picture).hexdigest()
        write.add_picture(sha256, arrival.picture)
        memory = replace(memory, image=sha256)
    write.amend(memory)
    write.set_strength(memory.id, replace(write.strength(memory.id), **arrival.strength))
