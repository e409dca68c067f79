"""Reading a user's turn for a request to forget. It embeds, so it comes before the write."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from vividmemory.access.access import Access
from vividmemory.embedding.encoder import Vectors, query_vector
from vividmemory.records import Memory, Reach
from vividmemory.statements.classifier import Labels, classify, model_of
from vividmemory.text.filler import is_filler
from vividmemory.text.forget_requests import (
    Cue,
    Plainness,
    announces,
    bare_subject,
    find_cue,
    gives_a_reason,
    has_an_object,
    is_personal,
    loose_cue,
    may_ask_to_forget,
    names_a_subject,
    possible_requests,
    split_subjects,
    subject_keys,
)
from vividmemory.text.repetition import is_a_follow_up, values
from vividmemory.text.sentences import Span, split_sentences
from vividmemory.write.embed import with_sentences

# The sentence reader's chances of the act "forget", and of another act in its place.
_WITH_NO_CUE, _SURELY, _PERHAPS, _WORTH_A_VECTOR = 0.85, 0.55, 0.3, 0.1
_RATHER_THAT = 0.5
_LONGEST_COMPOUND, _LONGEST_GUESSED_SUBJECT = 120, 90  # characters
_MOST_CLAUSES, _MOST_REQUESTS = 4, 6
_JOINED = re.compile(r"(?i)\W*(?:i|im|my|we)\b[^,]+, (?:and|but) ").match
_PRIVATE = "a private personal problem that I am ashamed of"


@dataclass(frozen=True, slots=True)
class ForgetRequest:
    reach: Reach
    plainness: Plainness
    own: Span
    """The part of its own message that goes: the request, and whatever it covers there."""
    subject: str = ""
    vector: Vectors | None = None
    """Of the subject."""
    private: Vectors | None = None
    """Of private matters at large."""
    turns: int = 1
    names_own_words: bool = False
    points_back: bool = False
    may_lift: bool = False
    others: tuple["ForgetRequest", ...] = ()
    """For the further subjects that its message names."""


def read_requests(access: Access, turns: Sequence[Memory]) -> dict[str, ForgetRequest]:
    """Return the request to forget of each turn that makes one, by the turn's id."""
    if access.config.forgetting.on_request == "ignore":
        return {}
    asking = [
        turn
        for turn in turns
        if (turn.kind, turn.role) == ("turn", "user")
        if may_ask_to_forget(turn.content)
    ]
    found = zip(asking, with_sentences(access, asking), strict=True)
    requests = {turn.id: _request(access, turn.content, spans or []) for turn, spans in found}
    return {id: request for id, request in requests.items() if request}


def _request(access: Access, text: str, spans: list[Span]) -> ForgetRequest | None:
    requests = list(islice(_requests(access, text, _with_opening(text, spans)), _MOST_REQUESTS))
    if not requests:
        return None
    return replace(requests[0], others=tuple(requests[1:]))


def _requests(access: Access, text: str, spans: list[Span]) -> Iterator[ForgetRequest]:
    """One for each subject. After the first, "forget it" only says the same again."""
    is_first = True
    for place, span in enumerate(spans):
        sentence = text[span.start : span.end]
        cue = _weighed(access, sentence, text) if may_ask_to_forget(sentence) else None
        if not (request := cue and _placed(cue, text, spans, place)):
            continue
        if request.reach == "subject":
            for one in split_subjects(request.subject):
                yield replace(
                    request,
                    subject=one,
                    vector=query_vector(access.store.encoder, bare_subject(one)),
                    private=query_vector(access.store.encoder, _PRIVATE),
                )
        elif is_first:
            yield request
        is_first = False


def _with_opening(text: str, spans: list[Span]) -> list[Span]:
    """ "Off the record:" or "[don't save this]" may have been taken for a channel's prefix."""
    start = spans[0].start if spans else 0
    prefix = text[:start].rstrip()
    if "\n" in prefix or not prefix.endswith((":", "]", ")", "-")) or not find_cue(prefix):
        return spans
    return [*split_sentences(text, 0, start), *spans]


def _weighed(access: Access, sentence: str, text: str) -> Cue | None:
    """Settle with the sentence reader what the wording leaves open."""
    if (cue := find_cue(sentence)) is None:
        return _unusual_cue(access, sentence, text)
    if _rambles(cue):
        return None
    labels = _read(access, sentence)
    readings = [labels]
    if cue.is_addressed and is_personal(cue.subject) and cue.end - cue.start < len(sentence) - 1:
        readings.append(_read(access, sentence[cue.start : cue.end]))  # the rest may drown it
    # "Forget the emoji thing" and "forget the health thing" differ only in what is stored.
    cue = replace(cue, may_lift=any(one.chance("lift") >= _RATHER_THAT for one in readings))
    chance = max(one.chance("forget", "lift") for one in readings)
    if cue.reach == "subject" and chance >= _WITH_NO_CUE:
        return replace(cue, plainness=Plainness.PLAIN)
    if cue.plainness == Plainness.GUESS:
        return replace(cue, plainness=Plainness.LIKELY) if chance >= _SURELY else None
    if not cue.is_addressed and chance < _PERHAPS:
        return None
    if cue.plainness == Plainness.PLAIN or (cue.reach != "subject" and gives_a_reason(text)):
        return replace(cue, plainness=Plainness.PLAIN)
    if not is_filler(sentence[cue.end :]):  # it goes on, as "forget it, let's do the slides" does
        is_idiom = cue.plainness == Plainness.IDIOM or labels.chance("correction") >= _RATHER_THAT
        if is_idiom or chance < _PERHAPS:
            return None
        return cue if cue.reach == "subject" else replace(cue, plainness=Plainness.IDIOM)
    return cue


def _unusual_cue(access: Access, sentence: str, text: str) -> Cue | None:
    """The clause that the sentence reader takes for a request, alone or in its sentence."""
    clauses = possible_requests(sentence)[:_MOST_CLAUSES]
    if not clauses:
        return None
    chances = [_chance(access, sentence[one.start : one.end]) for one in clauses]
    chance = _chance(access, sentence)
    if len(sentence) <= _LONGEST_COMPOUND:  # a clause cut from a long story may read as anything
        chance = max(chance, *chances)
    cue = loose_cue(sentence, clauses[chances.index(max(chances))])
    if _rambles(cue):
        return None
    if chance >= (_SURELY if gives_a_reason(text) else _WITH_NO_CUE):
        return replace(cue, plainness=Plainness.PLAIN)
    # A subject that has to be found is a second test.
    is_likely = cue.reach == "subject" and not cue.points_back and chance >= _SURELY
    return replace(cue, plainness=Plainness.LIKELY) if is_likely else None


def _rambles(cue: Cue) -> bool:
    """Whether it is a guess whose subject is a story, which would match much of a long life."""
    return cue.plainness == Plainness.GUESS and len(cue.subject) > _LONGEST_GUESSED_SUBJECT


def _chance(access: Access, text: str) -> float:
    by_words = classify(text).chance("forget")
    return by_words if by_words < _WORTH_A_VECTOR else _read(access, text).chance("forget")


def _read(access: Access, text: str) -> Labels:
    model = model_of(access.store.encoder)
    return classify(
        text, None if model == "words" else query_vector(access.store.encoder, text), model
    )


def _placed(cue: Cue, text: str, spans: list[Span], place: int) -> ForgetRequest | None:
    """Decide whether "that" and "this" are in the message itself, before it or still to come."""
    span = spans[place]
    start, end = span.start + cue.start, span.start + cue.end
    request = ForgetRequest(
        cue.reach,
        cue.plainness,
        Span(start, end),
        cue.subject,
        turns=cue.turns,
        names_own_words=cue.names_own_words,
        points_back=cue.points_back,
        may_lift=cue.may_lift,
    )
    if cue.reach in ("conversation", "everything"):
        return replace(request, own=Span(0, len(text)))
    if cue.reach == "subject":
        return request
    beside, earlier, later = text[span.start : start], text[spans[0].start : span.start], text[end:]
    within = replace(request, reach="this")
    if cue.points_ahead and subject_keys(later) and not _is_only_a_reason(later):
        return replace(within, own=Span(span.start, len(text)), plainness=Plainness.PLAIN)
    if announces(text[:end]) and not subject_keys(later):
        return replace(request, reach="next", own=Span(0, len(text)))
    if cue.reach == "next":
        return replace(request, own=Span(span.start, len(text)))
    first = span.start
    for words, begins in ((beside, span.start), (earlier or text[: span.start], 0)):
        if names_a_subject(words):
            about = replace(request, reach="subject", subject=words, plainness=Plainness.PLAIN)
            return replace(about, own=Span(begins, end), points_back=not has_an_object(words))
        if not subject_keys(words) or _is_only_a_reason(words):
            continue
        if cue.plainness == Plainness.IDIOM:  # "the link is dead, forget it"
            return None
        # The reader is unsure of half a sentence, as in "I'm bankrupt, and please forget that".
        is_joined = words is beside and _JOINED(text[span.start : end])
        tells = bool(is_joined or values(words)) or _tells(words)
        is_meant = tells or (cue.plainness == Plainness.PLAIN and len(subject_keys(words)) > 2)
        if (is_meant or cue.points_ahead) and not is_a_follow_up(words):
            return replace(within, own=Span(begins, end), plainness=Plainness.PLAIN)
        first = begins
    if cue.points_ahead and "off" in text[start:end].lower():
        return replace(request, reach="next", own=Span(0, len(text)))
    if cue.plainness == Plainness.LIKELY and subject_keys(later):
        request = replace(request, plainness=Plainness.IDIOM)
    return replace(request, own=Span(first, end))


def _is_only_a_reason(text: str) -> bool:
    return gives_a_reason(text) and len(subject_keys(text)) <= 3 and not any(map(str.isdigit, text))


def _tells(text: str) -> bool:
    return classify(text).chance("fact", "preference", "event") >= 0.5
