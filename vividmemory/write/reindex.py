"""Giving every memory of a store the vectors of another encoder."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from vividmemory.embedding.encoder import Encoder, Vectors
from vividmemory.embedding.multilingual import Multilingual
from vividmemory.records import Memory
from vividmemory.text.sentences import Span
from vividmemory.write.embed import embed, labelled

if TYPE_CHECKING:
    from vividmemory.storage.store import Store

_BATCH = 64  # memories between two reports of progress


def reindex(
    store: "Store", encoder: Encoder | None, progress: Callable[[int, int], object] | None = None
) -> int:
    """Return how many memories there were. `progress` is given how many are done, and of all."""
    done, total = 0, store.journal.count_memories()

    def embedded(memories: list[Memory]) -> Iterator[tuple[Memory, Vectors | None]]:
        nonlocal done
        for start in range(0, len(memories), _BATCH):
            batch = memories[start : start + _BATCH]
            for memory, vectors in zip(batch, embed(encoder, batch), strict=True):
                yield _read_again(memory, encoder, vectors), vectors
            done += len(batch)
            if progress:
                progress(done, max(done, total))

    return store.reindex(encoder, embedded)


def _read_again(memory: Memory, encoder: Encoder | None, vectors: Vectors | None) -> Memory:
    """Label its statements anew, if this encoder reads languages that the last may not have."""
    if not (isinstance(encoder, Multilingual) and memory.statements and vectors is not None):
        return memory
    spans = [Span(one.start, one.end) for one in memory.statements]
    return labelled(memory, spans, encoder, vectors)
