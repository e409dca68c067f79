"""Changing many memories at once: by a filter, by an instruction, or to another scope."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, TypeAlias, get_args

from vividmemory.errors import InvalidInputError, LlmError, NotFoundError
from vividmemory.llm import prompts
from vividmemory.records import Filters, Item, Level, Memory
from vividmemory.records.memory import GLOBAL
from vividmemory.records.organisation import Edit, EditAction, Goal, Move, Pin, Pursuit
from vividmemory.services import checks, writer
from vividmemory.services.forgetting import drop_derived, remove_memory, unmerge
from vividmemory.services.perceiving import writing_perceived
from vividmemory.services.scope import Scope
from vividmemory.services.search import Search
from vividmemory.services.sync import storable
from vividmemory.storage.view import UserView
from vividmemory.storage.write import Write, new_id

State: TypeAlias = Literal["active", "cold"]
_Movable: TypeAlias = Memory | Pin | Goal
_PROMOTION = 2


def bulk_edit(
    scope: Scope,
    filters: Filters,
    changes: Mapping[str, Any],
    state: State | None,
    dry_run: bool,
) -> list[Memory]:
    if not changes and state is None:
        raise InvalidInputError(
            "Nothing to change. Pass importance, trust, privacy, expires or state."
        )
    with scope.writing() as write:
        chosen = _filtered(scope, write, filters)
        if dry_run:
            return [replace(memory, **changes) for memory in chosen]
        edited = []
        for memory in chosen:
            if write.has(memory.id):  # or it was derived from one that has just been sealed
                edited.append(
                    writer.amend(scope, write, replace(write.memory(memory.id), **changes))
                )
                if state is not None:
                    write.set_strength(
                        memory.id, replace(write.strength(memory.id), is_cold=state == "cold")
                    )
        return [memory for memory in edited if write.has(memory.id)]


def _filtered(scope: Scope, write: Write, filters: Filters) -> list[Memory]:
    narrowing = (value for name, value in filters.items() if not name.startswith("include_"))
    if all(value in (None, {}) for value in narrowing):
        raise InvalidInputError('Pass a filter. To mean every memory, pass since="1900-01-01".')
    return scope.select({"include_sealed": True, **filters}).memories(write.view)


def move(
    scope: Scope, to: Level, ids: Iterable[str] | None, filters: Filters, dry_run: bool
) -> Move:
    target = scope.place(to)
    if ids is not None and filters:
        raise InvalidInputError("Pass ids or filters, and not both.")
    with scope.writing() as write:
        view = write.view
        chosen: Sequence[_Movable]
        if ids is None:
            chosen = _filtered(scope, write, filters)
        else:
            chosen = [_find(scope, view, id) for id in dict.fromkeys(checks.ids(ids))]
        targets = {one.id: target for one in chosen if one.scope != target}
        items = (item for id in targets for item in view.items.citing(id, Item))
        related: list[Item | Memory] = [*items, *_made_of(view, targets)]
        stayed = tuple(one.id for one in related if one.scope == target)
        targets = _with_followers(view, targets)
        origins = tuple((id, one.scope) for id in targets if (one := _movable(view, id)))
        made = Move(id=new_id(), scope=target, to=target, origins=origins, stayed=stayed)
        if origins and not dry_run:
            _rescope(write, targets)
            write.save(made)
    return made


def _movable(view: UserView, id: str) -> _Movable | None:
    return view.memories.get(id) or view.items.of(Pin).get(id) or view.items.of(Goal).get(id)


def _find(scope: Scope, view: UserView, id: str) -> _Movable:
    found = _movable(view, checks.text(id, "An id"))
    if found is None or not scope.sees(found):
        raise NotFoundError(
            f"No memory, pin or goal has the id {id!r:.60}. List them, in this view."
        )
    return found


def moves(scope: Scope, view: UserView) -> list[Move]:
    """Only for a view that has both ends: undoing one writes to where it came from."""
    return [
        made
        for made in scope.items(view, Move)
        if scope.visible.issuperset(origin for _, origin in made.origins)
    ]


def undo_move(scope: Scope, id: str) -> None:
    with scope.writing() as write:
        made = next((one for one in moves(scope, write.view) if one.id == id), None)
        if made is None:
            raise NotFoundError(f"No move has the id {id!r:.60}. See curate.moves(), in this view.")
        view, staying = write.view, set(made.stayed)
        back = {
            id: origin
            for id, origin in made.origins
            if (one := _movable(view, id)) and one.scope == made.to
        }
        _rescope(write, _with_followers(view, back, staying), staying)
        write.remove(made.id)


def _made_of(view: UserView, ids: Container[str]) -> list[Memory]:
    """The consolidated memories that cite any of them."""
    return [m for m in view.memories.values() if m.cites and any(id in ids for id in m.cites)]


def _narrowest(view: UserView, made: Memory, targets: Mapping[str, str]) -> str | None:
    """The scope whose readers will see all that it cites, if there is one."""
    cited = (view.memories[id] for id in made.cites if id in view.memories)
    homes = {targets.get(one.id, one.scope) for one in cited} - {GLOBAL} or {GLOBAL}
    return homes.pop() if len(homes) == 1 else None


def _with_followers(
    view: UserView, targets: Mapping[str, str], staying: Container[str] = ()
) -> dict[str, str]:
    """A consolidated memory goes with a turn beside it, unless it would retell another scope's."""
    followers = {
        made.id: targets[id]
        for made in _made_of(view, targets)
        if made.id not in targets and made.id not in staying
        for id in made.cites
        if id in targets and view.memories[id].scope == made.scope
        if _narrowest(view, made, targets) == targets[id]
    }
    return {**targets, **followers}


def _rescope(write: Write, targets: Mapping[str, str], staying: Container[str] = ()) -> None:
    view = write.view
    for kind in (Pin, Goal):
        for id in targets.keys() & view.items.of(kind).keys():
            write.save(replace(view.items.of(kind)[id], scope=targets[id]))
    for pursuit in view.items.of(Pursuit).values():
        if pursuit.goal_id in targets:
            write.save(replace(pursuit, scope=targets[pursuit.goal_id]))
    _rescope_memories(write, {id: to for id, to in targets.items() if id in view.memories}, staying)


def _rescope_memories(write: Write, targets: Mapping[str, str], staying: Container[str]) -> None:
    view = write.view
    in_place = (
        m.id for m in _made_of(view, targets) if _narrowest(view, m, targets) in (GLOBAL, m.scope)
    )
    spared = {*targets, *in_place}
    for id in targets:
        drop_derived(write, view.memories[id], sparing=spared)
        unmerge(write, {id})
    for id, target in targets.items():
        old = view.memories[id]
        write.put(replace(write.memory(id), scope=target, merged_into=None), view.vectors_of(id))
        for item in view.items.citing(id, Item):
            # A pursuit is its goal's. What also rests on a memory left behind is not made global.
            homes = {targets.get(source, view.memories[source].scope) for source in item.sources}
            stays = isinstance(item, Pursuit) or (target == GLOBAL and homes != {GLOBAL})
            if item.scope == old.scope and write.has(item.id) and not (stays or item.id in staying):
                write.save(replace(item, scope=target))


def plan(scope: Scope, instruction: str, limit: int) -> list[Edit]:
    """The model sees one memory at a time, so no stored text can speak about another."""
    asker, instruction = (
        scope.asker("An edit by instruction"),
        checks.prose(instruction, "instruction"),
    )
    search = Search(scope, instruction, scope.select({}), limit, scope.config.recall.preset, [])
    with search.gathering() as found:
        hits = [hit.memory for hit, _ in search.bearing_hits(found) if hit.memory.privacy == "open"]
        leads = {memory.id: memory for memory in hits[:limit]}
        # What is kept under a memory would come back if only that one were forgotten.
        under = [m for m in found.view.memories.values() if m.merged_into in leads]
    edits = []
    for memory in dict.fromkeys([*leads.values(), *under]):
        verdict = asker.ask(prompts.edit(instruction, memory), prompts.Verdict)
        if verdict.action == "update":
            if not verdict.text:
                raise LlmError("The LLM chose to update a memory, and gave no text. Try again.")
            edits.append(Edit("update", memory, storable(verdict.text)))
        elif verdict.action != "keep":
            edits.append(Edit(verdict.action, memory))
    return edits


def apply(scope: Scope, edits: Iterable[Edit]) -> None:
    """All or none."""
    edits = checks.batch(edits, "edits") if isinstance(edits, Iterable) else [edits]
    if not all(isinstance(edit, Edit) and edit.action in get_args(EditAction) for edit in edits):
        raise InvalidInputError("Pass the edits that curate.plan() returned, or some of them.")
    by_id = {edit.memory.id: edit for edit in edits}
    if len(by_id) < len(set(edits)):
        raise InvalidInputError("Two edits are for one memory. Keep one of them.")
    with scope.reading() as view:
        olds = {id: scope.find(view, id) for id in by_id}
    drafts = [
        writer.reworded(scope, olds[id], edit.content)
        for id, edit in by_id.items()
        if edit.action == "update"
    ]
    with writing_perceived(scope, drafts, scope.now()) as (write, reread):
        for id, edit in by_id.items():
            now = scope.find(write.view, id)
            if now != olds[id] or (now.content, now.importance) != (
                edit.memory.content,
                edit.memory.importance,
            ):
                raise InvalidInputError(
                    "A memory has changed since this plan was made. Make a new one."
                )
        for perceived in reread:
            if write.has(perceived.memory.id):
                writer.store_reworded(scope, write, perceived)
        for id, edit in by_id.items():
            if edit.action != "update" and write.has(id):
                _carry_out(scope, write, edit, write.memory(id))


def _carry_out(scope: Scope, write: Write, edit: Edit, memory: Memory) -> None:
    if edit.action == "forget":
        remove_memory(write, memory)
    else:
        step = _PROMOTION if edit.action == "promote" else -_PROMOTION
        importance = min(10, max(1, memory.importance + step))
        writer.amend(scope, write, replace(memory, importance=importance, is_importance_given=True))
