"""Moving memories and items to another scope, and undoing that."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.errors import InvalidInputError, NotFoundError
from vividmemory.namespaces.editing import filtered
from vividmemory.read.items import children_of
from vividmemory.records import Filters, Item, Level, Memory
from vividmemory.records.memory import GLOBAL
from vividmemory.records.organisation import Move
from vividmemory.storage.changes import new_id
from vividmemory.storage.kinds import ITEM_KINDS, parent_id
from vividmemory.storage.replica.replica import Replica
from vividmemory.storage.write import Write
from vividmemory.write.forget import drop_derived, unmerge


def move(
    access: Access, to: Level, ids: Iterable[str] | None, filters: Filters, dry_run: bool
) -> Move:
    target = access.place(to)
    if ids is not None and filters:
        raise InvalidInputError("Pass ids or filters, and not both.")
    with access.writing() as write:
        replica = write.replica
        chosen: Sequence[Memory | Item]
        if ids is None:
            chosen = filtered(access, write, filters)
        else:
            chosen = [_find(access, replica, id) for id in dict.fromkeys(validate.ids(ids))]
        targets = {record.id: target for record in chosen if record.scope != target}
        items = (item for id in targets for item in replica.items.citing(id, Item))
        related: list[Item | Memory] = [*items, *_consolidated_from(replica, targets)]
        stayed = tuple(record.id for record in related if record.scope == target)
        targets = _with_followers(replica, targets)
        origins = tuple((id, record.scope) for id in targets if (record := _movable(replica, id)))
        made = Move(
            id=new_id(), scope=target, to=target, origins=origins, stayed=stayed, at=access.now()
        )
        if origins and not dry_run:
            _rescope(write, targets)
            write.save(made)
    return made


def _movable(replica: Replica, id: str) -> Memory | Item | None:
    item = replica.items.get(id)
    return item if item and ITEM_KINDS[type(item)].moves else replica.memories.get(id)


def _find(access: Access, replica: Replica, id: str) -> Memory | Item:
    found = _movable(replica, validate.text(id, "An id"))
    if found is None or not access.sees(found):
        *names, last = "memory", *(kind.name for kind in ITEM_KINDS.values() if kind.moves)
        raise NotFoundError(
            f"No {', '.join(names)} or {last} has the id {id!r:.60}. List them, in this view."
        )
    return found


def moves(access: Access, replica: Replica) -> list[Move]:
    """Return the moves of which the view sees both ends, since undoing writes to the origin."""
    return [
        made
        for made in access.items(replica, Move)
        if access.visible.issuperset(origin for _, origin in made.origins)
    ]


def undo_move(access: Access, id: str) -> None:
    with access.writing() as write:
        made = next((move for move in moves(access, write.replica) if move.id == id), None)
        if made is None:
            raise NotFoundError(f"No move has the id {id!r:.60}. See curate.moves(), in this view.")
        replica, staying = write.replica, set(made.stayed)
        back = {
            id: origin
            for id, origin in made.origins
            if (record := _movable(replica, id)) and record.scope == made.to
        }
        _rescope(write, _with_followers(replica, back, staying), staying)
        write.erase(made.id)


def _consolidated_from(replica: Replica, ids: Container[str]) -> list[Memory]:
    """Return the consolidated memories that cite any of these ids."""
    return [m for m in replica.memories.values() if m.cites and any(id in ids for id in m.cites)]


def _common_scope(replica: Replica, made: Memory, targets: Mapping[str, str]) -> str | None:
    """Return the scope whose readers will see all that a memory cites, if there is one."""
    cited = (replica.memories[id] for id in made.cites if id in replica.memories)
    homes = {targets.get(turn.id, turn.scope) for turn in cited} - {GLOBAL} or {GLOBAL}
    return homes.pop() if len(homes) == 1 else None


def _with_followers(
    replica: Replica, targets: Mapping[str, str], staying: Container[str] = ()
) -> dict[str, str]:
    """Add the consolidated memories that move with their turns.

    One that would repeat another scope's words stays.
    """
    followers = {
        made.id: targets[id]
        for made in _consolidated_from(replica, targets)
        if made.id not in targets and made.id not in staying
        for id in made.cites
        if id in targets and replica.memories[id].scope == made.scope
        if _common_scope(replica, made, targets) == targets[id]
    }
    return {**targets, **followers}


def _rescope(write: Write, targets: Mapping[str, str], staying: Container[str] = ()) -> None:
    replica = write.replica
    for id, target in targets.items():
        if item := replica.items.get(id):
            _rescope_item(write, item, target)
    _rescope_memories(
        write, {id: to for id, to in targets.items() if id in replica.memories}, staying
    )


def _rescope_item(write: Write, item: Item, target: str) -> None:
    for record in (item, *children_of(write.replica, item)):
        if write.has(record.id):
            write.save(replace(record, scope=target))


def _rescope_memories(write: Write, targets: Mapping[str, str], staying: Container[str]) -> None:
    replica = write.replica
    in_place = (
        m.id
        for m in _consolidated_from(replica, targets)
        if _common_scope(replica, m, targets) in (GLOBAL, m.scope)
    )
    spared = {*targets, *in_place}
    for id in targets:
        drop_derived(write, replica.memories[id], sparing=spared)
        unmerge(write, {id})
    for id, target in targets.items():
        old = replica.memories[id]
        write.put(replace(write.memory(id), scope=target, merged_into=None), replica.vectors_of(id))
        for item in replica.items.citing(id, Item):
            # A child stays with its parent. An item with a source left behind is not made global.
            homes = {targets.get(source, replica.memories[source].scope) for source in item.sources}
            stays = parent_id(item) or (target == GLOBAL and homes != {GLOBAL})
            if item.scope == old.scope and write.has(item.id) and not (stays or item.id in staying):
                _rescope_item(write, item, target)
