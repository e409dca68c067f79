"""`memory.curate`: deciding by hand what matters. Only `apply` can remove any words."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Unpack, get_args

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.access.details import checked
from vividmemory.errors import InvalidInputError
from vividmemory.mechanisms.emotions import EMOTIONS, known_emotion
from vividmemory.namespaces import editing, moves
from vividmemory.namespaces.editing import State
from vividmemory.records import Edit, Filters, Level, Link, Mark, Memory, Moment, Privacy
from vividmemory.records.organisation import Move
from vividmemory.write.links import link
from vividmemory.write.reinforce import count_as_recalled
from vividmemory.write.writer import amend


class Curate:
    """Marks, links, edits and moves memories by hand. A mark returns the updated memory."""

    def __init__(self, access: Access) -> None:
        self._access = access

    def anchor(self, id: str) -> Memory:
        """Give a memory floors of vividness and stability, below which it never fades."""
        return self._change(id, lambda memory: replace(memory, anchored=True, merged_into=None))

    def unanchor(self, id: str) -> Memory:
        """Let an anchored memory fade again."""
        return self._change(id, lambda memory: replace(memory, anchored=False))

    def cherish(self, id: str) -> Memory:
        """Make a memory rank a little higher, and never go cold."""
        return self._change(id, lambda memory: replace(memory, cherished=True, merged_into=None))

    def uncherish(self, id: str) -> Memory:
        """Undo `cherish`."""
        return self._change(id, lambda memory: replace(memory, cherished=False))

    def revisit(self, limit: int = 5) -> list[Memory]:
        """Reinforce and return the cherished memories that were recalled longest ago."""
        limit = validate.whole_number(limit, "limit", 1)
        with self._access.writing() as write:
            cherished = [
                memory for memory in self._access.memories(write.replica) if memory.cherished
            ]
            cherished.sort(key=lambda memory: write.strength(memory.id).reinforced_at)
            count_as_recalled(self._access, write, cherished[:limit])
        return cherished[:limit]

    def reframe(self, id: str, emotion: str, reason: str) -> Memory:
        """Change a memory's emotion. Its marks keep the former emotion and the reason."""
        emotion = known_emotion(emotion)
        why = validate.remark(validate.filled_text(reason, "reason"), "reason", self._access.mask)

        def reframed(memory: Memory) -> Memory:
            marks = (*memory.marks, Mark("reframe", self._access.now(), why, memory.emotion))
            return replace(
                memory,
                emotion=emotion,
                feeling=EMOTIONS[emotion],
                is_emotion_given=True,
                marks=marks,
                merged_into=None,
            )

        return self._change(id, reframed)

    def dispute(self, id: str, reason: str | None = None) -> Memory:
        """Mark a memory as doubtful. It ranks lower with each dispute, and a block says so.

        What was derived from it is kept from models meanwhile. Nothing is removed.
        """
        mark = Mark(
            "dispute", self._access.now(), validate.remark(reason, "reason", self._access.mask)
        )
        return self._change(
            id, lambda old: replace(old, marks=(*old.marks, mark), merged_into=None)
        )

    def undispute(self, id: str, reason: str | None = None) -> Memory:
        """Lift every dispute. They stay among its marks, followed by a "restore"."""
        mark = Mark(
            "restore", self._access.now(), validate.remark(reason, "reason", self._access.mask)
        )
        return self._change(
            id, lambda old: replace(old, marks=(*old.marks, mark)) if old.disputes else old
        )

    def link(
        self, id: str, other_id: str, label: str | None = None, *, weight: float = 1.0
    ) -> Link:
        """Tie two memories together, so that recalling one can bring the other."""
        label, weight = (
            validate.remark(label, "label", self._access.mask),
            validate.number(weight, "weight", 0, 1),
        )
        with self._access.writing() as write:
            first, second = (self._access.find(write.replica, end) for end in (id, other_id))
            if first.id == second.id:
                raise InvalidInputError("A memory cannot be linked to itself. Pass two ids.")
            return link(self._access, write, (first, second), "manual", weight, label)

    def unlink(self, id: str, other_id: str) -> None:
        """Remove the manual and inferred links between two memories."""
        with self._access.writing() as write:
            ends = {self._access.find(write.replica, end).id for end in (id, other_id)}
            for found in write.replica.items.citing(id, Link):
                if (
                    self._access.sees(found)
                    and set(found.sources) == ends
                    and found.kind in ("manual", "inferred")
                ):
                    write.erase(found.id)

    def edit_all(
        self,
        *,
        importance: int | None = None,
        trust: float | None = None,
        privacy: Privacy | None = None,
        expires: Moment | None = None,
        state: State | None = None,
        dry_run: bool = False,
        **filters: Unpack[Filters],
    ) -> list[Memory]:
        """Change every memory that passes the filters, all or none.

        It needs a filter, so for every memory pass `since="1900-01-01"`. `state` is "active" or
        "cold".
        """
        given = {"importance": importance, "trust": trust, "privacy": privacy, "expires": expires}
        if state is not None:
            validate.one_of(state, "state", get_args(State))
        validate.flag(dry_run, "dry_run")
        return editing.bulk_edit(
            self._access, filters, checked(self._access, given), state, dry_run
        )

    def move(
        self,
        to: Level,
        ids: Iterable[str] | None = None,
        *,
        dry_run: bool = False,
        **filters: Unpack[Filters],
    ) -> Move:
        """Move these memories, pins and goals, or the memories that pass the filters."""
        return moves.move(self._access, to, ids, filters, validate.flag(dry_run, "dry_run"))

    def moves(self, *, every_scope: bool = False) -> list[Move]:
        """Return the moves that this view can undo, or all of the user's, oldest first."""
        with self._access.reading() as replica:
            if validate.flag(every_scope, "every_scope") and not self._access.incognito:
                return list(replica.items.of(Move).values())
            return moves.moves(self._access, replica)

    def undo_move(self, id: str) -> None:
        """Put back the records of a move, except those that have moved on since."""
        moves.undo_move(self._access, id)

    def plan(self, instruction: str, limit: int = 8) -> list[Edit]:
        """Have the LLM propose edits to what an instruction is about. Nothing changes yet."""
        return editing.plan(self._access, instruction, validate.whole_number(limit, "limit", 1, 50))

    def apply(self, edits: Iterable[Edit]) -> None:
        """Carry out a plan, or the part of it that you keep."""
        editing.apply(self._access, edits)

    def _change(self, id: str, change: Callable[[Memory], Memory]) -> Memory:
        with self._access.writing() as write:
            old = self._access.find(write.replica, id)
            new = change(old)
            return old if new == old else amend(self._access, write, new)
