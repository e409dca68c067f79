"""The slow half of storing a memory, which needs no lock: its vectors, emotion and the like."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vividmemory.access.access import Access
from vividmemory.embedding.emotion_head import can_judge, emotion_of
from vividmemory.embedding.encoder import Encoder, Vectors
from vividmemory.embedding.minilm import MiniLM
from vividmemory.errors import EncoderError
from vividmemory.mechanisms.at_encoding import narrative_arc
from vividmemory.mechanisms.emotions import EMOTIONS, known_emotion
from vividmemory.records import Memory
from vividmemory.storage.replica.replica import Replica
from vividmemory.storage.write import Write
from vividmemory.text.crisis import tells_of_a_crisis
from vividmemory.text.cues import emotion_of_event
from vividmemory.text.dates import find_dates
from vividmemory.text.entities import find_entities, possible_names
from vividmemory.text.feelings import stated_emotion
from vividmemory.text.filler import is_filler
from vividmemory.text.sentences import Span
from vividmemory.write.embed import embed, embed_spans, labelled, with_sentences

_LONGEST_AWAITED = 12_000  # characters, which take the default encoder about half a second

logger = logging.getLogger("vividmemory")


class AnalysedMemory(NamedTuple):
    memory: Memory
    vectors: Vectors | None


@contextmanager
def analyse_then_write(
    access: Access,
    drafts: Sequence[Memory],
    *,
    words_first: bool = False,
) -> Iterator[tuple[Write, list[AnalysedMemory]]]:
    """Embed and analyse the drafts without a lock, then open a write transaction.

    With `words_first`, drafts whose vectors cannot be had now are stored without them.
    """
    encoder, spans = access.store.encoder, with_sentences(access, drafts)
    vectors = _embed(access, encoder, drafts, spans, words_first)
    memories = []
    for draft, own, its_vectors in zip(drafts, spans, vectors, strict=True):
        read = with_feeling(
            access, labelled(draft, own, encoder, its_vectors), encoder, its_vectors
        )
        memories.append(_with_mentions(access, read))
    with access.writing() as write:
        if access.store.encoder is not encoder:  # a reindex came between
            vectors = embed(encoder := access.store.encoder, memories)
        if access.config.estimates.entities:
            memories = list(with_known_names(access, write.replica, memories))
        yield (
            write,
            [
                AnalysedMemory(replace(memory, awaits_vectors=bool(encoder) and own is None), own)
                for memory, own in zip(memories, vectors, strict=True)
            ],
        )


def _embed(
    access: Access,
    encoder: Encoder | None,
    drafts: Sequence[Memory],
    spans: Sequence[list[Span] | None],
    words_first: bool,
) -> list[Vectors | None]:
    texts = [draft.content for draft in drafts]
    if not (encoder and words_first):
        return embed_spans(encoder, texts, spans)
    is_too_long = access.is_in_a_turn and sum(map(len, texts)) > _LONGEST_AWAITED
    if not (encoder.is_down or is_too_long):
        try:
            return embed_spans(encoder, texts, spans)
        except EncoderError as error:
            encoder.note_failure(error)
    return [None] * len(drafts)


def _with_mentions(access: Access, draft: Memory) -> Memory:
    """The dates and names in it, and its place in a story."""
    text = draft.content if len(draft.content) <= _LONGEST_AWAITED else draft.own_text
    mentions = find_dates(text, access.local(draft.worded_at).date())
    entities = find_entities(text) if access.config.estimates.entities else ()
    if draft.about:
        entities = (draft.about, *(name for name in entities if name != draft.about))
    has_arc = access.config.arc.enabled
    return replace(
        draft,
        dates=tuple(dict.fromkeys(mention.period for mention in mentions)),
        entities=entities,
        arc=narrative_arc(draft.own_text, draft.role, draft.feeling) if has_arc else None,
    )


def with_feeling(
    access: Access, draft: Memory, encoder: Encoder | None, vectors: Vectors | None
) -> Memory:
    """Return the draft with the emotion of its writer's own words, unless one was given."""
    if draft.is_emotion_given:
        return draft
    text, emotion = draft.own_text.strip(), None
    if access.tagger and text:
        emotion = _ask_tagger(access, text)
    elif access.config.estimates.emotion and text:
        emotion = _estimate(draft, text, vectors if isinstance(encoder, MiniLM) else None)
    return replace(draft, emotion=emotion or "neutral", feeling=EMOTIONS[emotion or "neutral"])


def _estimate(draft: Memory, text: str, vectors: Vectors | None) -> str | None:
    is_lived = not draft.is_generated
    if is_lived and tells_of_a_crisis(text):  # in which the head hears only a wish
        return "despair"
    if (stated := stated_emotion(text)) or is_filler(text):
        return stated
    judged = None
    if vectors is not None and can_judge(text):
        own = vectors[len(vectors) - len(draft.statements) :] if draft.statements else vectors[:1]
        judged = emotion_of(own.sum(axis=0) / np.linalg.norm(own.sum(axis=0)))
    return emotion_of_event(text) if judged in (None, "neutral") and is_lived else judged


def _ask_tagger(access: Access, text: str) -> str | None:
    assert access.tagger is not None
    try:
        answer = access.tagger(text)
        return None if answer is None else known_emotion(answer)
    except Exception:  # the caller's code, whose failure must not cost the user's words
        logger.exception("The tagger failed, so this memory is stored as neutral.")
        return None


def with_known_names(
    access: Access, replica: Replica, memories: Iterable[Memory]
) -> Iterator[Memory]:
    known = replica.derived(_KnownNames)
    known.catch_up()
    just_met: set[str] = set()
    for memory in memories:
        found = [
            name
            for name in possible_names(memory.content)
            if name in just_met or (name in known.ids and known.is_seen(name, access))
            if not any(name in entity for entity in memory.entities)
        ]
        just_met.update(_names_of(memory))
        yield replace(memory, entities=(*memory.entities, *found)) if found else memory


class _KnownNames:
    def __init__(self, replica: Replica) -> None:
        self._replica, self._rows_seen = replica, 0
        self.ids: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        """By name and scope, the memories that have had it."""

    def catch_up(self) -> None:
        rows = self._replica.passages.ids
        for memory in map(self._replica.memories.get, dict.fromkeys(rows[self._rows_seen :])):
            if memory and memory.entities:
                for name in _names_of(memory):
                    self.ids[name][memory.scope].append(memory.id)
        self._rows_seen = len(rows)

    def is_seen(self, name: str, access: Access) -> bool:
        for place in access.visible:
            ids = self.ids[name].get(place, [])
            while ids:
                memory = self._replica.memories.get(ids[-1])
                if memory and memory.scope == place and name in memory.entities:
                    return True
                ids.pop()  # forgotten, moved or reworded since
        return False


def _names_of(memory: Memory) -> list[str]:
    """A title is often an ordinary word, and is a name only between its marks."""
    return [name for name in memory.entities if f"《{name}》" not in memory.content]
