"""The everyday verbs that store something.

A new memory takes four steps. Each has the `Access`, which holds the user, settings and clock.

1. `draft`, or `turns_of`, checks the input and makes a bare `Memory` of it.
2. `analyse_then_write` reads and embeds it with no lock held, and then opens a `Write`.
3. `Encoding.add` weighs it against the mood and earlier memories, and puts it in the `Write`.
4. Leaving the `with` block commits the `Write` to the journal, as one transaction.

A turn whose vectors cannot be had in step 2 is stored without them, and `catch_up` completes it.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, get_args

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.access.details import checked
from vividmemory.access.history import History
from vividmemory.access.turns import sanitise, turns_of
from vividmemory.errors import InvalidInputError
from vividmemory.mechanisms.at_encoding import estimate_importance, is_flashbulb, narrative_arc
from vividmemory.mechanisms.reminders import due_times
from vividmemory.mechanisms.vividness import reinforced
from vividmemory.read.facts import outlasts_rewording
from vividmemory.records import Kind, Memory, Message, Period, Privacy, Reminder, Revision
from vividmemory.records.knowledge import Claim
from vividmemory.records.memory import frozen
from vividmemory.storage.changes import new_id
from vividmemory.storage.replica.replica import Replica
from vividmemory.storage.write import Write
from vividmemory.write.analyse import AnalysedMemory, analyse_then_write
from vividmemory.write.branches import WINDOW, Route
from vividmemory.write.catch_up import complete
from vividmemory.write.encode import Encoding
from vividmemory.write.erase import erase_as_asked
from vividmemory.write.forget import drop_derived, made_of_tasks, unmerge
from vividmemory.write.forget_requests import ForgetRequest, read_requests
from vividmemory.write.gaps import close_gap, late_replies, leave_out_reply
from vividmemory.write.hiding import pass_dispute_on, pass_limits_on
from vividmemory.write.reminders import follow_plans, reword_reminders, set_reminders
from vividmemory.write.rewording import keeps_dates, lessons_of_task, reword_work
from vividmemory.write.withhold import Withholder


def remember(access: Access, content: str, details: Mapping[str, Any]) -> Memory:
    given = checked(access, details)
    with analyse_then_write(access, [draft(access, content, given)]) as (write, (note,)):
        if first := _same_note(write.replica, note.memory, on_any_day="at" not in given):
            return _repeat(
                access, write, first, note.memory, checked(access, details, first.feeling)
            )
        return Encoding(access, write).add(note)


def draft(access: Access, content: str, fields: Mapping[str, Any], kind: Kind = "note") -> Memory:
    defaults = {"at": access.now(), "session": access.session}
    return Memory(
        id=new_id(),
        content=_content(access, content),
        kind=kind,
        scope=access.home,
        **{**defaults, **fields},
    )


def observe(
    access: Access,
    messages: Iterable[Message],
    session: str | None,
    history: Iterable[Message] | None = None,
    tools: Collection[str] = (),
) -> list[Memory]:
    session = validate.optional_name(session, "session") or access.session
    route = None
    if history is None:
        turns = turns_of(access, messages, session, tools=tools)
    else:
        route = _route(
            access.in_session(session), messages, History.of(history, access.masker), tools
        )
        turns = route.turns
    new: dict[str, Memory] = {}
    with access.reading() as replica:
        stored = {
            turn.id: replica.memories[turn.id] for turn in turns if turn.id in replica.memories
        }
        for turn in [*(route.edits if route else ()), *turns]:
            if not replica.has_row(turn.id):  # a forgotten turn keeps its row, and so stays away
                new.setdefault(turn.id, turn)
    if new or (route and route.changes_branch):
        stored |= _store_turns(access, list(new.values()), route)
    if access.config.forgetting.on_request == "erase":
        # In an adapter the model has yet to read the request, and its answer must go with it.
        last = turns[-1] if turns else None
        if not (access.is_in_a_turn and (last is None or last.role == "user")):
            for id in erase_as_asked(access):
                stored.pop(id, None)
    return [
        stored[turn.id]
        for turn in turns
        if turn.id in stored
        and stored[turn.id].scope
        in {turn.scope, *access.visible}  # or it has been moved out of view
    ]


def keep_branch(access: Access, upcoming: Iterable[Message], history: History) -> None:
    """Abandon what these messages will leave behind, without storing them yet."""
    route = _route(access, upcoming, history, ())
    with access.reading() as replica:
        new = [turn for turn in route.turns if not replica.has_row(turn.id)]
    if read_requests(access, new):  # which cannot wait until the model has been told
        _store_turns(access, [*route.edits, *new], route)
    elif route.changes_branch:
        _store_turns(access, route.edits, route)


def _route(
    access: Access, messages: Iterable[Message], history: History, tools: Collection[str]
) -> Route:
    history = history.as_stored(access)
    drafts = turns_of(
        access,
        messages,
        access.session,
        linked=True,
        shown=history.shown,
        tools=tools,
        history=history[-WINDOW:],
    )
    return Route(access, history, drafts)


def _store_turns(access: Access, turns: list[Memory], route: Route | None) -> dict[str, Memory]:
    requests = read_requests(access, turns)
    with analyse_then_write(access, turns, words_first=True) as (write, analysed):
        if route:
            route.apply(write)
        replica = write.replica
        for reply in list(late_replies(access, replica, turns, route.history if route else None)):
            if not replica.has_row(reply.id):
                leave_out_reply(access, write, reply)
        for session in {turn.session for turn in turns if turn.role == "user"}:
            close_gap(access, write, session)
        # What has a row was stored by a faster thread or process, or has been forgotten.
        new = [turn for turn in analysed if not write.has_row(turn.memory.id)]
        rests = add_turns(access, write, new, requests)
        stored = {turn.id: memory for turn in turns if (memory := write.find(turn.id))}
    complete(access, rests)
    return stored


def add_turns(
    access: Access,
    write: Write,
    turns: Iterable[AnalysedMemory],
    requests: Mapping[str, ForgetRequest],
    sets_reminders: Callable[[Memory], bool] = lambda _: True,
) -> list[str]:
    """Add memories in their order, and carry out the requests to forget among them.

    Returns the ids of the rests that this leaves, which await their vectors.
    """
    encoding, added = Encoding(access, write), []
    withholder = Withholder(access, write, encoding.retellings, requests)
    for turn in turns:
        added.append(memory := encoding.add(turn, sets_reminders=False))
        withholder.follow(memory)
    rests, new = withholder.finish(), {memory.id for memory in added}
    added += [rest for rest in map(write.memory, rests) if rest.rest_of in new]
    planning = list(filter(sets_reminders, added))
    for request in (one for one in planning if one.id in withholder.honoured):
        set_reminders(
            access, write, request
        )  # it calls nothing off, or restoring could not undo it
    # Together, since one turn may call off another's plan.
    follow_plans(access, write, (one for one in planning if one.id not in withholder.honoured))
    return rests


def update(
    access: Access,
    id: str,
    content: str | None,
    details: Mapping[str, Any],
    along_with: Callable[[Write], None] | None = None,
) -> Memory:
    if content is None and not checked(access, details):
        raise InvalidInputError(
            "Nothing to update. Pass content, importance, emotion, at or metadata."
        )
    while True:
        with access.reading() as replica:
            old = access.find(replica, id)
        changes = checked(access, details, old.feeling)
        if "importance" in changes:  # which would count for nothing under another memory
            changes["merged_into"] = None
        new = replace(old if content is None else reworded(access, old, content), **changes)
        if new.at != old.at:  # from which its dates count again
            new = replace(new, history=tuple(replace(r, keeps_dates=True) for r in new.history))
        drafts = [new] if (new.content, new.at) != (old.content, old.at) else []
        with access.reading() as replica:
            lessons = lessons_of_task(replica, new) if drafts else []
        drafts += [reworded(access, *lesson) for lesson in lessons]
        with analyse_then_write(access, drafts) as (write, reread):
            latest = lessons_of_task(write.replica, new) if drafts else []
            if (access.find(write.replica, id), latest) != (old, lessons):
                continue  # changed while we were embedding: start from the newer state
            if along_with:
                along_with(write)
            for other in reread[1:]:  # first, so that the memory's new limits reach them
                store_reworded(access, write, other)
            return store_reworded(access, write, reread[0]) if reread else amend(access, write, new)


def reworded(access: Access, old: Memory, content: object) -> Memory:
    if (text := _content(access, content)) == old.content:
        return old
    # The new words may be a model's, so they are read afresh. Only what was retired stays so.
    retired = tuple(
        replace(one, start=start, end=start + one.end - one.start, is_given=False)
        for one in old.statements or ()
        if one.retired and (start := text.find(old.words_of(one))) >= 0
    )
    now = access.now()
    revision = Revision(old.content, now, keeps_dates(old, text, access.local(old.worded_at), now))
    history = (*old.history, revision)
    return replace(old, content=text, history=history, statements=retired or None)


def store_reworded(access: Access, write: Write, reread: AnalysedMemory) -> Memory:
    if reread.memory.document:
        raise InvalidInputError("This is a document. Replace it with memory.documents.add().")
    reminders = write.replica.items.citing(reread.memory.id, Reminder)
    days = [access.local(one.due).date() for one in reminders if one.is_due_given]
    dates = tuple(dict.fromkeys([*reread.memory.dates, *map(Period, days, days)]))
    new = replace(reread.memory, dates=dates, merged_into=None, restated_at=None)
    old = write.replica.memories[new.id]
    is_estimated = not new.is_importance_given and access.config.estimates.importance
    # Words that weigh the same keep what novelty and merging have added to their estimate.
    if is_estimated and (estimate := estimate_importance(new)) != estimate_importance(old):
        new = replace(new, importance=estimate)
    _drop_derived_items(write, old, new)
    write.put(new, reread.vectors)
    reword_reminders(access, write, old, replace(new, dates=reread.memory.dates))
    reword_work(write, new)
    return _store_change(access, write, new)


def amend(access: Access, write: Write, new: Memory) -> Memory:
    """Store a changed importance, emotion or flag, and what follows from it."""
    old, now = write.replica.memories[new.id], access.now()
    had_reminders = write.replica.items.citing(old.id, Reminder) or due_times(
        old, now, access.config.prospective
    )
    if new.importance > old.importance and not had_reminders:
        set_reminders(access, write, new)
    return _store_change(access, write, new)


def _store_change(access: Access, write: Write, new: Memory) -> Memory:
    old, config = write.replica.memories[new.id], access.config
    if (new.importance, new.feeling) != (old.importance, old.feeling):
        is_forced = old.flashbulb and new.importance >= old.importance
        new = replace(new, flashbulb=is_flashbulb(new, is_forced, config.flashbulb))
    if new.feeling != old.feeling:
        if config.arc.enabled:
            new = replace(new, arc=narrative_arc(new.own_text, new.role, new.feeling))
        write.set_strength(new.id, replace(write.strength(new.id), drift=()))
    if new.importance > old.importance and write.strength(new.id).is_cold:
        write.set_strength(new.id, replace(write.strength(new.id), is_cold=False))
    if (new.privacy, new.expires_at) != (old.privacy, old.expires_at):
        drop_derived(write, old)
        unmerge(write, {old.id})
        new = replace(new, merged_into=None)
        _pass_limits_on(access, write, old, new)
    if bool(new.disputes) != bool(old.disputes):
        pass_dispute_on(write, new)
    write.amend(new)
    pass_limits_on(access, write, old, new)
    return new


def _pass_limits_on(access: Access, write: Write, old: Memory, new: Memory) -> None:
    """From a task to its actions and its lesson. Opening the task opens neither."""
    for id in filter(write.has, made_of_tasks(write.replica, {old.id})):
        part = write.memory(id)
        privacy = max(part.privacy, new.privacy, key=get_args(Privacy).index)
        own_end = None if part.expires_at == old.expires_at else part.expires_at
        end = min(filter(None, (own_end, new.expires_at)), default=None)
        if (privacy, end) != (part.privacy, part.expires_at):
            _store_change(access, write, replace(part, privacy=privacy, expires_at=end))


def _drop_derived_items(write: Write, old: Memory, new: Memory) -> None:
    items, strength = write.replica.items, write.strength(old.id)
    drop_derived(write, old)
    for claim in items.citing(old.id, Claim):
        if new.at != old.at or not outlasts_rewording(claim, old.content, new.content):
            write.delete(claim.id)
    unmerge(write, {old.id})
    since = strength.reinforced_at if strength.recalls else new.at
    write.set_strength(old.id, replace(strength, reinforced_at=since, is_cold=False))


def _content(access: Access, content: object) -> str:
    return validate.filled_text(sanitise(validate.text(content, "content"), access.mask), "content")


def _same_note(replica: Replica, note: Memory, on_any_day: bool) -> Memory | None:
    """An earlier note in the same words, unless merging would lose a date, limit or metadata."""
    for id in replica.ids_by_content.get(note.content, ()):
        first = replica.memories[id]
        if (
            (first.kind, first.scope) == (note.kind, note.scope)
            and not (first.has_retired or first.is_given or first.ties)
            and (first.privacy, first.expires_at) == (note.privacy, note.expires_at)
            and (first.at.date() == note.at.date() or (on_any_day and not first.dates))
            and first.metadata | note.metadata == note.metadata | first.metadata
        ):
            return first
    return None


def _repeat(
    access: Access, write: Write, first: Memory, note: Memory, given: dict[str, Any]
) -> Memory:
    before = write.strength(first.id)
    if (after := reinforced(before, access.now(), access.config.vividness)) != before:
        write.set_strength(first.id, after)
    fields: dict[str, Any] = {**given, "at": first.at, "source": first.source}
    fields["metadata"] = frozen(first.metadata | note.metadata)
    if "importance" in given and first.is_importance_given:
        fields["importance"] = max(first.importance, note.importance)
    if note.at > first.last_said:
        fields |= {"restated_at": note.at, "merged_into": None}  # its lead was not said again
    repeated = replace(first, **fields)
    return first if repeated == first else amend(access, write, repeated)


@contextmanager
def recording(
    access: Access, kind: Kind, text: str, fields: Mapping[str, Any] | None = None
) -> Iterator[tuple[Write, Memory]]:
    drafts = [draft(access, text, fields or {}, kind)]
    with analyse_then_write(access, drafts) as (write, (analysed,)):
        yield write, Encoding(access, write).add(analysed)
