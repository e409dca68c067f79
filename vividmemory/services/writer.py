"""The everyday verbs that change something."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from vividmemory.embedding.encoder import Vectors
from vividmemory.errors import InvalidInputError
from vividmemory.mechanisms.emotions import known_emotion
from vividmemory.mechanisms.vividness import reinforced
from vividmemory.records import Memory, Message, Moment, Revision, frozen
from vividmemory.services import checks
from vividmemory.services.encoding import embed, encode, with_dates
from vividmemory.services.scope import Scope
from vividmemory.services.sessions import forget_in_transcripts
from vividmemory.services.sync import storable, turns_of
from vividmemory.storage.view import UserView
from vividmemory.storage.write import Write, new_id


def remember(
    scope: Scope,
    content: str,
    importance: int | None,
    emotion: str | None,
    at: Moment | None,
    metadata: Mapping[str, Any] | None,
) -> Memory:
    details = _details(scope, importance, emotion, at, metadata)
    blank = Memory(id=new_id(), content=_content(content), at=scope.now(), kind="note")
    note = replace(blank, session=scope.session, workspace=scope.workspace, **details)
    with _writing_embedded(scope, [note]) as (write, (vectors,)):
        first = _same_note(write.view, note, on_any_day=at is None)
        if first is None:
            return encode(scope, write, note, vectors)
        _reinforce(scope, write, first.id)
        repeated = replace(
            first,
            importance=max(first.importance, details.get("importance", 1)),
            emotion=details.get("emotion", first.emotion),
            metadata=frozen(first.metadata | note.metadata),
        )
        if repeated != first:
            write.amend(repeated)
        return repeated


def observe(scope: Scope, messages: Iterable[Message], session: str | None) -> list[Memory]:
    turns = turns_of(scope, messages, checks.optional_name(session, "session") or scope.session)
    with scope.reading() as view:
        stored = {turn.id: view.memories[turn.id] for turn in turns if turn.id in view.memories}
        new = [turn for turn in turns if turn.id not in stored and turn.id not in view.forgotten]
    if new:
        with _writing_embedded(scope, new) as (write, vectors):
            for turn, its_vectors in zip(new, vectors, strict=True):
                if turn.id in write.view.memories:  # another thread or process was faster
                    stored[turn.id] = write.view.memories[turn.id]
                elif turn.id not in stored and turn.id not in write.view.forgotten:
                    stored[turn.id] = encode(scope, write, turn, its_vectors)
    return [stored[turn.id] for turn in turns if turn.id in stored]


def update(
    scope: Scope,
    id: str,
    content: str | None,
    importance: int | None,
    emotion: str | None,
    at: Moment | None,
    metadata: Mapping[str, Any] | None,
) -> Memory:
    changes = _details(scope, importance, emotion, at, metadata)
    if content is not None:
        changes["content"] = _content(content)
    if not changes:
        raise InvalidInputError(
            "Nothing to update. Pass content, importance, emotion, at or metadata."
        )
    while True:
        with scope.reading() as view:
            old = scope.find(view, id)
        new = replace(old, **changes)
        if new.content != old.content:
            new = replace(new, history=(*old.history, Revision(old.content, scope.now())))
        needs_indexing = (new.content, new.at) != (old.content, old.at)
        if needs_indexing:
            new = with_dates(scope, new)
        with _writing_embedded(scope, [new] if needs_indexing else []) as (write, vectors):
            if scope.find(write.view, id) != old:
                continue  # changed while we were embedding: start from the newer state
            if needs_indexing:
                write.put(new, vectors[0])
            else:
                write.amend(new)
            return new


def reinforce(scope: Scope, ids: Iterable[str]) -> None:
    if not isinstance(ids, Iterable):
        raise InvalidInputError(f"Pass a list of ids, not {type(ids).__name__}.")
    ids = [ids] if isinstance(ids, str) else list(ids)
    with scope.writing() as write:
        for id in ids:
            _reinforce(scope, write, scope.find(write.view, id).id)


def forget(scope: Scope, id: str) -> None:
    with scope.writing() as write:
        memory = scope.find(write.view, id)
        write.remove(memory.id)
        forget_in_transcripts(write, memory)
        write.needs_scrub = True


def erase(scope: Scope) -> None:
    with scope.writing() as write:
        write.erase()


@contextmanager
def _writing_embedded(
    scope: Scope, memories: Sequence[Memory]
) -> Iterator[tuple[Write, list[Vectors | None]]]:
    """A write, and the memories' vectors, which are made before other writers are held up."""
    encoder = scope.store.encoder
    vectors = embed(encoder, memories)
    with scope.writing() as write:
        if scope.store.encoder is not encoder:  # a reindex came between
            vectors = embed(scope.store.encoder, memories)
        yield write, vectors


def _content(content: object) -> str:
    return checks.filled_text(storable(checks.text(content, "content")), "content")


def _details(
    scope: Scope, importance: object, emotion: object, at: object, metadata: object
) -> dict[str, Any]:
    """Those that were given, checked."""
    details: dict[str, Any] = {}
    if importance is not None:
        details["importance"] = checks.importance(importance)
    if emotion is not None:
        details["emotion"] = known_emotion(emotion)
    if at is not None:
        details["at"] = checks.moment(at, "at", scope.zone)
    if metadata is not None:
        details["metadata"] = frozen(checks.metadata(metadata))
    return details


def _same_note(view: UserView, note: Memory, on_any_day: bool) -> Memory | None:
    """An earlier note in the same words, unless merging would lose a date or some metadata."""
    for id in view.ids_by_content.get(note.content, ()):
        first = view.memories[id]
        if (
            (first.kind, first.workspace) == (note.kind, note.workspace)
            and (first.at.date() == note.at.date() or (on_any_day and not first.dates))
            and first.metadata | note.metadata == note.metadata | first.metadata
        ):
            return first
    return None


def _reinforce(scope: Scope, write: Write, id: str) -> None:
    before = write.view.strengths[id]
    after = reinforced(before, scope.now(), scope.config.vividness)
    if after != before:
        write.set_strength(id, after)
