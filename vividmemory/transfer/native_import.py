"""Importing our own export, in one transaction. Nothing is derived again but the vectors.

The file is read a line at a time: once to check it and to see what is new, and again for only that.
"""

import base64
import hashlib
import json
from collections import Counter
from dataclasses import dataclass, field, fields, is_dataclass, replace
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from vividmemory.access.access import Access
from vividmemory.access.item_ids import with_own_id
from vividmemory.embedding.encoder import Vectors
from vividmemory.errors import InvalidInputError
from vividmemory.interchange import native
from vividmemory.interchange.batch import BATCH
from vividmemory.records import Item, Memory
from vividmemory.records.imports import ImportReport
from vividmemory.records.items import ID_KEY, IdKey
from vividmemory.records.knowledge import Cursor
from vividmemory.records.memory import Strength, TranscriptLine
from vividmemory.records.organisation import SessionCounter
from vividmemory.storage.journal.codec import adapter_of
from vividmemory.storage.kinds import ITEM_KINDS, KINDS, TYPES, parent_id
from vividmemory.storage.replica.replica import Replica
from vividmemory.storage.write import Write
from vividmemory.transfer.exporter import exported_items
from vividmemory.transfer.importer import Progress
from vividmemory.write.catch_up import catch_up
from vividmemory.write.embed import embed


@dataclass
class Export:
    id_key: str
    space: str | None
    records: dict[str, Memory | Item] = field(default_factory=dict)
    """In the order in which they were written. A memory is an outline, without its words."""
    positions: dict[str, int] = field(default_factory=dict)
    strengths: dict[str, Strength] = field(default_factory=dict)
    pictures: set[str] = field(default_factory=set)
    lines: Counter[str] = field(default_factory=Counter)
    """How many each session's transcript has."""
    forgotten: set[str] = field(default_factory=set)
    checksum: object = None


@dataclass
class _Loaded:
    """The bulky parts of an export, as far as they are to be stored."""

    memories: dict[str, Memory] = field(default_factory=dict)
    pictures: dict[str, bytes] = field(default_factory=dict)
    lines: dict[str, list[TranscriptLine]] = field(default_factory=dict)


def read_export(path: Path) -> Export:
    lines = native.read(path)
    _, header = next(lines)
    key = header.get("id_key")
    if not isinstance(key, str) or not key.isascii() or not 0 < len(key) <= 64:
        raise native.damaged(path, "its first line has no usable id_key")
    export = Export(key, header.get("space"))
    for number, line in lines:
        try:
            _add_line(export, line)
        except (KeyError, TypeError, ValueError):  # whose own words could quote private text
            raise native.damaged(path, f"line {number} is not a valid record") from None
    for id, record in export.records.items():
        if isinstance(record, Memory):
            is_whole = record.image is None or record.image in export.pictures
        else:
            is_whole = all(source in export.strengths for source in record.sources)
            if parent := ITEM_KINDS[type(record)].parent:
                is_whole &= isinstance(export.records.get(parent_id(record) or ""), parent.record)
        if not is_whole or id in export.forgotten or id == ID_KEY:
            raise native.damaged(path, f"the record {id!r:.40} does not fit the others")
    return export


def _add_line(export: Export, line: native.Line) -> None:
    if line["type"] == "end":
        export.checksum = line["sha256"]
    elif line["type"] == "forgotten":
        export.forgotten.add(_parsed(str, line["id"]))
    elif line["type"] == "picture":
        export.pictures.add(_picture(line)[0])
    elif isinstance(record := _parsed(TYPES[line["type"]], line["record"]), TranscriptLine):
        export.lines[record.session] += 1
    elif record.id in export.records:
        raise ValueError("an id is used twice")
    else:
        export.records[record.id] = _outline(record) if isinstance(record, Memory) else record
        export.positions[record.id] = _parsed(int, line["position"])
        if isinstance(record, Memory):
            export.strengths[record.id] = _parsed(Strength, line["strength"])


def _outline(memory: Memory) -> Memory:
    """Return only what decides whether a memory is imported."""
    kept = "id", "at", "scope", "cites", "image", "document", "merged_into"
    return Memory(content="", **{name: getattr(memory, name) for name in kept})


def _picture(line: native.Line) -> tuple[str, bytes]:
    data = base64.b64decode(line["base64"], validate=True)
    return hashlib.sha256(data).hexdigest(), data


def _parsed(record_type: Any, value: object) -> Any:
    record = adapter_of(record_type).validate_json(json.dumps(value))
    for held in (getattr(record, f.name) for f in fields(record)) if is_dataclass(record) else ():
        if isinstance(held, datetime) and held.utcoffset() is None:
            raise ValueError("a time has no zone")
    return record


@dataclass
class _Plan:
    is_fresh: bool
    records: list[Memory | Item] = field(default_factory=list)
    sessions: list[str] = field(default_factory=list)
    """Those whose transcripts are added."""
    counts: Counter[str] = field(default_factory=Counter)
    unplaced: Counter[str] = field(default_factory=Counter)

    def report(self, dry_run: bool) -> ImportReport:
        unplaced = dict(self.unplaced)
        return ImportReport(
            format=native.NAME, dry_run=dry_run, unplaced=unplaced, problems=(), **self.counts
        )


def import_own(
    access: Access, path: Path, dry_run: bool, progress: Progress | None
) -> ImportReport:
    export = read_export(path)
    if export.space != access.space:
        where = "a user" if export.space is None else f"memory.space({export.space!r:.60})"
        raise InvalidInputError(f"{path} was exported from {where}. Import it into {where}.")
    vectors: dict[str, Vectors | None] = {}
    encoder, loaded = access.store.encoder, _Loaded()
    while True:  # reading and embedding hold no lock, so what is new must be asked again after
        with access.writing() as write:
            plan = _plan(access, write, export)
            if access.store.encoder is not encoder:
                vectors, encoder = {}, access.store.encoder
            ids = [record.id for record in plan.records if isinstance(record, Memory)]
            is_loaded = loaded.memories.keys() >= {*ids} and loaded.lines.keys() >= {*plan.sessions}
            if dry_run:
                break
            if is_loaded and vectors.keys() >= {*ids}:
                _store(write, export, plan, loaded, vectors)
                break
        loaded = loaded if is_loaded else _load(path, export, plan)
        missing = [loaded.memories[id] for id in ids if id not in vectors]
        for start in range(0, len(missing), BATCH):
            batch = missing[start : start + BATCH]
            vectors.update(zip((m.id for m in batch), embed(encoder, batch), strict=True))
            if progress:
                progress(ImportReport(format=native.NAME, memories=len(vectors)))
    if not dry_run:
        catch_up(access)  # a format 1 export has no statements, and a turn may await its vectors
    if progress:
        progress(plan.report(dry_run))
    return plan.report(dry_run)


def _plan(access: Access, write: Write, export: Export) -> _Plan:
    replica = write.replica
    sessions = {line.session for lines in write.transcripts() for line in lines.values()}
    has_items = any(ITEM_KINDS[type(item)].marks_store_used for item in exported_items(replica))
    plan = _Plan(is_fresh=not (replica.memories or replica.forgotten or sessions or has_items))
    memories = (record for record in export.records.values() if isinstance(record, Memory))
    gone = {
        memory.id
        for memory in memories
        if memory.id not in replica.memories
        and not replica.forgotten.isdisjoint((memory.id, *memory.cites))
    }
    clashes = _clashing_documents(replica, export)
    left_out: set[str] = set()
    for record in export.records.values():
        if isinstance(record, Item) and not plan.is_fresh and access.id_key != export.id_key:
            record = with_own_id(access, record)
        sources = record.sources if isinstance(record, Item) else (record.id,)
        if not plan.is_fresh and (write.has(record.id) or record.id in clashes):
            plan.counts["already_there"] += 1
        elif (
            record.id in replica.forgotten
            or parent_id(record) in replica.forgotten
            or parent_id(record) in left_out
            or any(id in gone or id in clashes for id in sources)
        ):
            left_out.add(record.id)
            plan.counts["skipped"] += 1
        elif not plan.is_fresh and isinstance(record, Item) and not ITEM_KINDS[type(record)].merges:
            left_out.add(record.id)
            plan.unplaced[f"{KINDS[type(record)]} record"] += 1
        else:
            if isinstance(record, Memory) and record.merged_into in gone:
                record = replace(record, merged_into=None)
            plan.counts["memories" if isinstance(record, Memory) else "items"] += 1
            plan.records.append(record)
    for session, count in export.lines.items():
        if session in sessions:
            plan.counts["already_there"] += count
        elif gone:  # any line might quote what was forgotten
            plan.counts["skipped"] += count
        else:
            plan.counts["items"] += count
            plan.sessions.append(session)
    return plan


def _load(path: Path, export: Export, plan: _Plan) -> _Loaded:
    memories = {record.id: record for record in plan.records if isinstance(record, Memory)}
    images = {memory.image for memory in memories.values()}
    loaded = _Loaded(lines={session: [] for session in plan.sessions})
    try:
        for _, line in islice(native.read(path), 1, None):
            kind, held = TYPES.get(line["type"]), line.get("record", {})
            if kind is Memory and held["id"] in memories:
                loaded.memories[held["id"]] = _parsed(Memory, held)
            elif kind is TranscriptLine and held["session"] in loaded.lines:
                loaded.lines[held["session"]].append(_parsed(TranscriptLine, held))
            elif line["type"] == "picture" and (picture := _picture(line))[0] in images:
                loaded.pictures.update([picture])
            elif line["type"] == "end" and line["sha256"] != export.checksum:
                raise ValueError("another export has taken its place")
    except (KeyError, TypeError, ValueError):
        raise native.damaged(path, "it changed while it was being imported") from None
    return loaded


def _clashing_documents(replica: Replica, export: Export) -> set[str]:
    """Return the ids of exported documents whose keys are taken here, and would hide ours."""
    taken = {(m.scope, m.document.key) for m in replica.memories.values() if m.document}
    memories = (record for record in export.records.values() if isinstance(record, Memory))
    same = {m.id for m in memories if m.document and (m.scope, m.document.key) in taken}
    return same - replica.memories.keys()


def _store(
    write: Write, export: Export, plan: _Plan, loaded: _Loaded, vectors: dict[str, Vectors | None]
) -> None:
    if plan.is_fresh:
        for counter in write.replica.items.of(SessionCounter).keys() - export.records.keys():
            write.delete(counter)
        write.save(IdKey(key=export.id_key))
        for id in sorted(export.forgotten):
            if not write.replica.has_row(id):
                write.add_tombstone(id)
    positions = {}  # each memory's old one, and its new
    for record in plan.records:
        if isinstance(record, Memory):
            memory = replace(loaded.memories[record.id], merged_into=record.merged_into)
            write.put(memory, vectors[record.id])
            positions[export.positions[record.id]] = write.changes.upto
            write.set_strength(record.id, export.strengths[record.id])
            if record.image:
                write.add_picture(record.image, loaded.pictures[record.image])
        else:
            write.save(record)
    for cursor in (record for record in plan.records if isinstance(record, Cursor)):
        read = (new for old, new in positions.items() if old <= cursor.position)
        write.save(replace(cursor, position=max(read, default=0)))
    for session in plan.sessions:
        for line in loaded.lines[session]:
            write.add_line(line)
