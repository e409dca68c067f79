"""Checking the whole store, and rebuilding what is derived. No repair removes a record."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from vividmemory.access.access import Access
from vividmemory.embedding.encoder import Encoder, Signature, Vectors
from vividmemory.embedding.minilm import is_english
from vividmemory.errors import EncoderError, StoreError
from vividmemory.mechanisms.vividness import first_strength
from vividmemory.records import Memory
from vividmemory.records.memory import Strength
from vividmemory.records.upkeep import Check
from vividmemory.storage.changes import Changes
from vividmemory.storage.journal import embedder_check, verify
from vividmemory.storage.store import Store
from vividmemory.text.languages import ENGLISH, language_of
from vividmemory.text.passages import split_passages
from vividmemory.text.terms import tokens
from vividmemory.write.embed import embed
from vividmemory.write.reindex import reindex

_MAX_IDS_LISTED = 10
_SAMPLE_SIZE = 32
_OPENING = 200  # characters, which tell a language
_MAX_VECTOR_DISTANCE = 0.5
_RESTORE = "Restore the store from a backup."


def check(access: Access, repair: bool) -> tuple[Check, ...]:
    return *_check_journal(access, repair), *_check_external_chroma(access.store, repair)


def _check_external_chroma(store: Store, repair: bool) -> list[Check]:
    if not (store.chroma and store.chroma.is_shared):
        return []
    try:
        store.chroma.ping()
        swept = store.indexes.sweep() if repair else 0
    except StoreError as error:
        return [Check("chroma", "failed", f"{error} Until then, recall scans exactly.")]
    if swept:
        return [Check("chroma", "repaired", f"Deleted {swept:,} vectors that the journal has not.")]
    return [Check("chroma", "ok", f"Chroma at {store.chroma.place} answers.")]


def _check_journal(access: Access, repair: bool) -> tuple[Check, ...]:
    before = _examine(access.store)
    failed = {result.name: result for result in before if result.status == "failed"}
    if not repair or not failed or "records" in failed:
        return before
    if "file" in failed:
        if not _rebuild_file_indexes(access.store):
            return before
        _, *rest = _check_journal(access, repair)  # only now can they be examined
        return Check("file", "repaired", "Rebuilt SQLite's indexes."), *rest
    if "strengths" in failed:
        _renew_strengths(access)
    # Never with another encoder, or with none: that would change the store, not mend it.
    if "index" in failed and _passed(before, "encoder"):
        reindex(access.store, access.store.encoder)
    return tuple(
        replace(result, status="repaired")
        if result.status == "ok" and result.name in failed
        else result
        for result in _examine(access.store)
    )


@dataclass
class _JournalScan:
    signature: Signature | None
    is_claimed: bool
    """Whether a first memory has settled the store's encoder."""
    damaged: set[str]
    records: int = 0
    memories: int = 0
    waiting: int = 0
    languages: Counter[str] = field(default_factory=Counter)
    """How many memories show each."""
    without_strength: list[str] = field(default_factory=list)
    bad_vectors: list[str] = field(default_factory=list)
    sample: list[tuple[Memory, Vectors]] = field(default_factory=list)
    """To embed again: the first few, and any whose vectors are not of unit length."""

    def take(self, row: verify.Row) -> None:
        self.records += 1
        if row.record is None:
            self.damaged.add(row.id)
        elif isinstance(row.record, Memory):
            self.memories += 1
            self.waiting += row.record.awaits_vectors
            opening = row.record.content[:_OPENING]
            if language := language_of(opening, tokens(opening)):
                self.languages[language] += 1
            if row.strength is None:
                self.without_strength.append(row.id)
            if self.signature:
                self._take_vectors(row.record, row.numbers, len(self.signature.probe))

    def _take_vectors(self, memory: Memory, numbers: Vectors | None, width: int) -> None:
        if memory.awaits_vectors:
            return
        size = (len(split_passages(memory.content)) + len(memory.statements or ())) * width
        if numbers is None or numbers.size != size or not np.isfinite(numbers).all():
            self.bad_vectors.append(memory.id)
            return
        vectors = numbers.reshape(-1, width)
        is_unit = np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=0.01)
        if len(self.sample) < _SAMPLE_SIZE or not is_unit:
            self.sample.append((memory, vectors))


def _examine(store: Store) -> tuple[Check, ...]:
    try:
        with store.database.snapshot() as connection:
            if faults := store.database.faults(connection):
                remedy = "A repair rebuilds SQLite's indexes. Failing that, restore a backup."
                return _file_failure(f"SQLite reports: {faults[0]}. {remedy}")
            signature = embedder_check.recorded(connection, store.journal.codec(connection))
            scan = _JournalScan(
                signature, embedder_check.is_paired(connection), verify.entangled(connection)
            )
            for row in verify.rows(store.journal, connection):
                scan.take(row)
    except StoreError as error:
        return _file_failure(str(error))
    encoder = _check_encoder(store.encoder, scan)
    return (
        Check("file", "ok", "The database reports no fault."),
        Check("records", "failed", f"Unreadable: {_id_list(scan.damaged)}. {_RESTORE}")
        if scan.damaged
        else Check("records", "ok", f"Read {scan.records:,}."),
        Check(
            "strengths",
            "failed",
            f"Missing or unreadable: {_id_list(scan.without_strength)}. A repair starts them anew.",
        )
        if scan.without_strength
        else Check("strengths", "ok", f"Read {scan.memories:,}."),
        encoder,
        _check_index(store.encoder if encoder.status == "ok" else None, scan),
    )


def _file_failure(detail: str) -> tuple[Check, ...]:
    why = "It needs a sound file."
    return (
        Check("file", "failed", detail),
        Check("records", "skipped", why),
        Check("strengths", "skipped", why),
        Check("encoder", "skipped", why),
        Check("index", "skipped", why),
    )


def _check_encoder(encoder: Encoder | None, scan: _JournalScan) -> Check:
    stored = scan.signature
    if encoder is None:
        why = f"Opened without the store's, {stored.name}." if stored else "Keywords only."
        return Check("encoder", "skipped", why)
    try:
        # Under a name of its own, so that the vectors decide and not the model's name.
        probe = Encoder(encoder.name, encoder.embed)
        width = len(probe.signature.probe)
    except EncoderError as error:
        return Check("encoder", "failed", str(error))
    if scan.is_claimed and not (stored and probe.matches(stored)):
        return Check(
            "encoder",
            "failed",
            f"{encoder.name} does not give the vectors that this store was made with. "
            "Open it with the encoder that it had, or reindex it.",
        )
    return Check("encoder", "ok", f"{encoder.name} gives {width} numbers.{_advice(scan)}")


def _advice(scan: _JournalScan) -> str:
    """Suggest the multilingual encoder for a store that the English one mostly cannot read."""
    others = scan.languages.total() - scan.languages[ENGLISH]
    if not (scan.signature and is_english(scan.signature) and others > scan.languages[ENGLISH]):
        return ""
    return (
        f" It knows English, and {others:,} of {scan.memories:,} memories are in other languages. "
        "To find those by meaning, install vividmemory[multilingual] and run "
        "`vividmemory reindex --store STORE --embedder multilingual`."
    )


def _check_index(encoder: Encoder | None, scan: _JournalScan) -> Check:
    waiting = f" {scan.waiting:,} await their vectors, which `sleep` adds." if scan.waiting else ""
    if scan.signature is None:
        return Check("index", "skipped", f"The store has no vectors.{waiting}")
    bad, sample = list(scan.bad_vectors), scan.sample if encoder else []
    for (memory, kept), fresh in zip(sample, embed(encoder, [m for m, _ in sample]), strict=True):
        if fresh is None or np.linalg.norm(kept - fresh, axis=1).max() > _MAX_VECTOR_DISTANCE:
            bad.append(memory.id)
    if bad:
        remedy = "A repair with the store's encoder rebuilds them, if every record is readable."
        return Check("index", "failed", f"Missing or wrong vectors: {_id_list(bad)}. {remedy}")
    detail = f"Read {scan.memories:,}, and embedded {len(sample):,} again.{waiting}"
    return Check("index", "ok", detail)


def _passed(checks: tuple[Check, ...], name: str) -> bool:
    return any(result.name == name and result.status == "ok" for result in checks)


def _id_list(ids: Collection[str]) -> str:
    rest = f" and {len(ids) - _MAX_IDS_LISTED:,} more" if len(ids) > _MAX_IDS_LISTED else ""
    return ", ".join(sorted(ids)[:_MAX_IDS_LISTED]) + rest


def _rebuild_file_indexes(store: Store) -> bool:
    """Reindex SQLite, and commit only if that leaves the file sound.

    Writing to a broken file may break more.
    """
    try:
        with store.database.transaction() as connection:
            connection.exec_driver_sql("REINDEX")
            if store.database.faults(connection):
                return False
            connection.commit()
    except StoreError:  # the caller reports the fault that it found
        return False
    return _passed(_examine(store), "file")


def _renew_strengths(access: Access) -> None:
    """Give each memory whose strength is lost that of one stored today."""
    journal, now = access.store.journal, access.now()
    with access.store.database.transaction() as connection:
        renewed: dict[str, dict[str, Strength]] = defaultdict(dict)
        for row in verify.rows(journal, connection):
            if isinstance(row.record, Memory) and row.strength is None:
                arousal = row.record.feeling.arousal
                renewed[row.owner][row.id] = first_strength(
                    now, arousal, 1, access.config.vividness
                )
        for owner, states in renewed.items():
            user_rows = journal.user_rows(connection, owner)
            user_rows.save(Changes(user_rows.change + 1, strengths=states))
        connection.commit()
