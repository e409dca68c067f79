"""Words first, vectors later: giving memories the vectors and statements that they still lack.

They are a turn that was too long to wait for, one stored while the encoder was down, and those of
a format 1 store. The records themselves say what is missing, so the work survives a restart.
"""

import logging
import time
from dataclasses import replace

from vividmemory.access.access import Access
from vividmemory.embedding.encoder import Vectors
from vividmemory.errors import EncoderError
from vividmemory.records import Memory
from vividmemory.records.forgetting import Withholding
from vividmemory.storage.write import Write
from vividmemory.write.analyse import with_feeling
from vividmemory.write.embed import embed_spans, labelled, with_sentences
from vividmemory.write.encode import Encoding
from vividmemory.write.forget_requests import read_requests
from vividmemory.write.hiding import pass_limits_on
from vividmemory.write.retellings import Retellings
from vividmemory.write.withhold import Withholder

_BATCH_CHARACTERS = 4_000
_PAUSE_AFTER_FAILURE = 60.0  # seconds

logger = logging.getLogger("vividmemory")


def catch_up_in_background(access: Access) -> None:
    """Queue the work for this user, unless the encoder must not be tried yet."""
    store, encoder = access.store, access.store.encoder
    if (encoder is None or encoder.may_be_tried) and not access.incognito:
        store.jobs.start((access.owner, "catch up"), lambda: catch_up(access))


def catch_up(access: Access) -> None:
    """Complete the user's memories, the newest first, for as long as the encoder works."""
    access, encoder = replace(access, catch_up=None), access.store.encoder
    if encoder and encoder.is_down and not encoder.recovers():
        return
    with access.reading() as replica:
        waiting = sorted(replica.incomplete, key=replica.positions.__getitem__)
    if not waiting:
        return
    has_failed = True
    try:
        if access.store.can_complete():
            has_failed = not _complete_all(access, [*waiting, *_protect(access, waiting)])
    finally:
        # Or every read would start the same failure again. An outage has the encoder's own pauses.
        if has_failed and not (encoder and encoder.is_down):
            replica.retry_at = time.monotonic() + _PAUSE_AFTER_FAILURE


def complete(access: Access, ids: list[str]) -> None:
    """Complete a few memories now, if the encoder works."""
    if ids:
        _complete_all(replace(access, catch_up=None), ids)


def _protect(access: Access, waiting: list[str]) -> list[str]:
    """Do for the unread memories of a format 1 store what is now done as they are stored.

    It needs no vectors, and comes first, since until then a reply may tell what is sealed.
    Returns the ids of the rests that it leaves.
    """
    with access.reading() as replica:
        unread = [m for id in waiting if (m := replica.memories.get(id)) and m.statements is None]
    requests, rests = read_requests(access, unread), []
    due = [m for m in unread if m.id in requests or m.privacy == "sealed" or m.expires_at]
    for batch in access.store.jobs.in_batches(due):
        with access.writing() as write:
            asked = {one.request for one in write.replica.items.of(Withholding).values()}
            for id in (memory.id for memory in batch if memory.id not in asked):
                if (memory := write.find(id)) and memory.statements is None:
                    there = access.in_scope(memory.scope)
                    unlimited = replace(memory, privacy="open", expires_at=None)
                    pass_limits_on(there, write, unlimited, memory, copies=False)
                    retellings = Retellings(there, write.replica, write)
                    withholder = Withholder(there, write, retellings, requests)
                    withholder.follow(write.memory(id))
                    rests += withholder.finish()
    return rests


def _complete_all(access: Access, waiting: list[str]) -> bool:
    encoder, is_whole = access.store.encoder, True
    while waiting and not (encoder and encoder.is_down):
        batch: list[Memory] = []
        with access.reading() as replica:
            while waiting and sum(len(memory.content) for memory in batch) < _BATCH_CHARACTERS:
                if (id := waiting.pop()) in replica.incomplete:
                    batch.append(replica.memories[id])
        is_whole &= _complete(access, batch)
    return is_whole


def _complete(access: Access, batch: list[Memory]) -> bool:
    """Return whether the encoder took them all. One text that it refuses holds up no other."""
    access.store.jobs.check_open()
    encoder, spans = access.store.encoder, with_sentences(access, batch)
    try:
        texts = [memory.content for memory in batch]
        vectors = embed_spans(encoder, texts, spans, access.store.jobs.paced)
    except EncoderError:
        if encoder and (encoder.is_down or not encoder.recovers()):
            return False
        if len(batch) > 1:
            done = [_complete(access, [memory]) for memory in batch]
            return all(done)
        logger.exception("The encoder fails on memory %s, which only keywords find.", batch[0].id)
        return False
    read = list(map(labelled, batch, spans, [encoder] * len(batch), vectors))
    felt = [
        with_feeling(access, new, encoder, own) if new.awaits_vectors and not access.tagger else new
        for new, own in zip(read, vectors, strict=True)
    ]
    with access.writing() as write:
        if access.store.encoder is encoder:  # or a reindex came between
            for old, new, own in reversed(list(zip(batch, felt, vectors, strict=True))):
                _store(access, write, old, new, own)
    return True


def _store(access: Access, write: Write, old: Memory, read: Memory, own: Vectors | None) -> None:
    """Add what was read to the memory as it is now, unless it was reworded or completed since."""
    now = write.find(old.id)
    if not now or now.content != old.content or old.id not in write.replica.incomplete:
        return
    retired = {one.start for one in now.statements or () if one.retired}
    statements = read.statements and tuple(
        replace(one, retired=one.start in retired) for one in read.statements
    )
    new = replace(now, statements=statements, awaits_vectors=False)
    if now.awaits_vectors:  # a format 1 memory keeps the importance and the feeling that it had
        if not now.is_emotion_given:
            new = replace(new, emotion=read.emotion, feeling=read.feeling)
        new = Encoding(access, write, write.replica.rows[now.id].start).revised(now, new)
    write.complete(new, own)
