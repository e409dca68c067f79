"""The encode stage: what happens to a memory on its way into the journal."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from vividmemory.embedding.encoder import Encoder, Vectors
from vividmemory.mechanisms.emotions import EMOTIONS
from vividmemory.mechanisms.vividness import first_strength
from vividmemory.records import Memory
from vividmemory.services.scope import Scope
from vividmemory.storage.write import Write
from vividmemory.text.dates import find_dates
from vividmemory.text.passages import split_passages


def embed(encoder: Encoder | None, memories: Sequence[Memory]) -> list[Vectors | None]:
    """Each memory's vectors, one for each passage. It is slow, so call it outside a write."""
    if encoder is None or not memories:
        return [None] * len(memories)
    passages = [split_passages(memory.content) for memory in memories]
    vectors = encoder.embed([text for texts in passages for text in texts])
    return [vectors[a:b] for a, b in pairwise(accumulate(map(len, passages), initial=0))]


def with_dates(scope: Scope, memory: Memory) -> Memory:
    mentions = find_dates(memory.content, scope.local(memory.at).date())
    dates = tuple(dict.fromkeys(mention.period for mention in mentions))
    return memory if dates == memory.dates else replace(memory, dates=dates)


def encode(scope: Scope, write: Write, draft: Memory, vectors: Vectors | None) -> Memory:
    memory = with_dates(scope, draft)
    arousal = EMOTIONS[memory.emotion].arousal
    write.put(memory, vectors)
    write.set_strength(memory.id, first_strength(memory.at, arousal, scope.config.vividness))
    return memory
