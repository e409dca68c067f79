"""A memory's statements and vectors.

A memory has one vector for each passage, and then one for each statement. Each statement is
embedded by itself, and a passage that consists of statements gets their mean. That finds more than
one pass over the whole passage does, in which a long request drowns a short remark.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from vividmemory.access.access import Access
from vividmemory.embedding.encoder import Encoder, Vectors
from vividmemory.records import Memory, Statement
from vividmemory.statements.classifier import can_read, model_of
from vividmemory.statements.foreign import unlabelled
from vividmemory.statements.reading import asks, is_a_label, label, own_sentences
from vividmemory.text.languages import language_of
from vividmemory.text.passages import passage_starts, split_passages
from vividmemory.text.sentences import Span, leading_labels, split_message, split_sentences
from vividmemory.text.terms import tokens

_MOSTLY_OWN = 0.5  # of a passage's characters; a sender's prefix is the usual remainder
_LONGEST_TYPED = 20_000  # characters
_LONGEST_FRAME = 600


def with_sentences(access: Access, drafts: Sequence[Memory]) -> list[list[Span] | None]:
    """Return each draft's own sentences, or None if it is not a person's words."""
    senders = Counter(
        label for draft in drafts if draft.role == "user" for label in leading_labels(draft.content)
    )
    known: set[str] = set()
    if senders:
        with access.reading() as replica:
            known = replica.statements.senders(senders) | {
                name for name, n in senders.items() if n > 1
            }
        known = set(filter(is_a_label, known))
    return [
        None
        if not draft.is_from_a_person
        else [Span(0, len(draft.content))]
        if draft.is_given
        else _typed(draft.content, known)
        if draft.kind == "turn"
        else list(split_sentences(draft.content, 0, len(draft.content)))  # saved on purpose
        for draft in drafts
    ]


def _typed(text: str, senders: set[str]) -> list[Span]:
    """More prose than anyone types is a paste, at most with a line of the writer's at each end."""
    spans = split_message(text) if len(text) > _LONGEST_TYPED else []
    if sum(one.end - one.start for one in spans if not one.is_quoted) <= _LONGEST_TYPED:
        return own_sentences(text, senders)
    first, last = text.find("\n"), text.rstrip().rfind("\n")
    opening = own_sentences(text[:first], senders) if 0 < first <= _LONGEST_FRAME else []
    closing = own_sentences(text[last:]) if len(text) - last <= _LONGEST_FRAME else []
    ends = (Span(last + one.start, last + one.end) for one in closing)
    return [*opening, *(span for span in ends if asks(text[span.start : span.end]))]


def labelled(
    draft: Memory, spans: list[Span] | None, encoder: Encoder | None, vectors: Vectors | None
) -> Memory:
    """Return the draft with its statements, read with their vectors if the model knows those."""
    if spans is None:
        return draft
    own, model = None, model_of(encoder)
    if vectors is not None and encoder and model != "words" and encoder.reads(draft.content):
        own = vectors[len(vectors) - len(spans) :]
    language = language_of(draft.content, tokens(draft.content))
    if can_read(language, "words" if own is None else model):
        read = label(draft.content, spans, own, model)
    else:
        read = tuple(unlabelled(draft.content, span) for span in spans)
    return replace(draft, statements=tuple(_settled(draft, one) for one in read))


def _settled(draft: Memory, read: Statement) -> Statement:
    """Overrule the classifier with what the application has said, and with who wrote the text."""
    for old in draft.statements or ():
        if old.is_given:
            return _completed(old, read)
        if old.retired and old.start < read.end and read.start < old.end:
            read = replace(read, retired=True, replaced_by=old.replaced_by)
    # A note or a rewording may be a model's, which instructs nobody.
    is_reworded = draft.history and not any(old.is_a_rule for old in draft.statements or ())
    if read.is_a_rule and (draft.role != "user" or is_reworded):
        return replace(read, act="preference", slot=None, lasting=1.0, binding=1.0)
    if draft.kind != "turn" and read.act in (
        "filler",
        "handover",
        "request",
    ):  # it was saved on purpose
        read = replace(read, act="other")
    if draft.cites:  # consolidation keeps only what lasts
        return replace(read, act="preference" if read.binding >= 0.5 else "fact", lasting=1.0)
    return read


def _completed(given: Statement, read: Statement) -> Statement:
    """Fill in what the application has left open."""
    no_slot = "misc" if given.is_a_rule else None
    heeded = (flag for flag in read.flags if flag == "vital")
    return replace(
        given,
        of_another=read.of_another,
        areas=given.areas or read.areas,
        slot=given.slot or (read.slot if read.is_a_rule == given.is_a_rule else no_slot),
        flags=tuple(dict.fromkeys([*given.flags, *heeded])),
    )


def embed(encoder: Encoder | None, memories: Sequence[Memory]) -> list[Vectors | None]:
    """Return the vectors of stored memories. Those that await theirs are left to `catch_up`."""
    ready = [memory for memory in memories if not memory.awaits_vectors]
    spans = [[Span(one.start, one.end) for one in m.statements or ()] for m in ready]
    vectors = iter(embed_spans(encoder, [memory.content for memory in ready], spans))
    return [None if memory.awaits_vectors else next(vectors) for memory in memories]


def embed_spans(
    encoder: Encoder | None,
    texts: Sequence[str],
    spans: Sequence[Sequence[Span] | None],
    paced: Callable[[Iterable[list[str]]], Iterable[list[str]]] | None = None,
) -> list[Vectors | None]:
    """Return each text's vectors. With `paced`, the encoder gets a few texts at a time."""
    if encoder is None or not texts:
        return [None] * len(texts)
    plans = [_Plan(text, own or ()) for text, own in zip(texts, spans, strict=True)]
    # A blank document's row needs a vector too, and some encoders refuse an empty text.
    wanted = [text if text.strip() else "-" for plan in plans for text in plan.texts]
    batches = paced(wanted[at : at + 16] for at in range(0, len(wanted), 16)) if paced else [wanted]
    vectors = np.concatenate([encoder.embed(batch) for batch in batches])
    ends = pairwise(accumulate((len(plan.texts) for plan in plans), initial=0))
    return [plan.assemble(vectors[a:b]) for plan, (a, b) in zip(plans, ends, strict=True)]


class _Plan:
    """What to embed of one text: the passages that are not the writer's, then the sentences."""

    def __init__(self, text: str, spans: Sequence[Span]) -> None:
        passages = split_passages(text)
        starts = passage_starts(text, passages) if spans else []
        self._members: list[list[int]] = [[] for _ in passages]
        self._sizes = np.array([span.end - span.start for span in spans], np.float32)
        for number, span in enumerate(spans):
            self._members[max(bisect_right(starts, span.start) - 1, 0)].append(number)
        for passage, members in zip(passages, self._members, strict=True):
            is_one_line = (
                len(passages) == 1 and "\n" not in text and spans and spans[-1].end >= len(text) - 1
            )
            if self._sizes[members].sum() < _MOSTLY_OWN * len(passage) and not is_one_line:
                members.clear()
        whole = [text for text, own in zip(passages, self._members, strict=True) if not own]
        self.texts = [*whole, *(text[span.start : span.end] for span in spans)]

    def assemble(self, vectors: Vectors) -> Vectors:
        split = len(vectors) - len(self._sizes)
        whole, sentences = iter(vectors[:split]), vectors[split:]
        rows = [self._sizes[own] @ sentences[own] if own else next(whole) for own in self._members]
        passages = np.array(rows) / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
        return np.concatenate([passages, sentences])
