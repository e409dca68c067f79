"""`memory.curate`: deciding by hand what matters. Nothing here removes any words."""

from collections.abc import Callable
from dataclasses import replace

from vividmemory.errors import InvalidInputError
from vividmemory.mechanisms.emotions import EMOTIONS, known_emotion
from vividmemory.records import GLOBAL, Link, LinkKind, Mark, Memory
from vividmemory.services import checks
from vividmemory.services.reinforcing import count_as_recalled
from vividmemory.services.scope import Scope
from vividmemory.services.writer import amend
from vividmemory.storage.write import Write


class Curate:
    """Each change returns the memory as it now is."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def anchor(self, id: str) -> Memory:
        """Give it floors below which it never fades."""
        return self._change(id, lambda memory: replace(memory, anchored=True, merged_into=None))

    def unanchor(self, id: str) -> Memory:
        return self._change(id, lambda memory: replace(memory, anchored=False))

    def cherish(self, id: str) -> Memory:
        """It ranks a little higher, and never goes cold."""
        return self._change(id, lambda memory: replace(memory, cherished=True, merged_into=None))

    def uncherish(self, id: str) -> Memory:
        return self._change(id, lambda memory: replace(memory, cherished=False))

    def revisit(self, limit: int = 5) -> list[Memory]:
        """Reinforce and return the cherished memories that were recalled longest ago."""
        limit = checks.whole_number(limit, "limit", 1)
        with self._scope.writing() as write:
            cherished = [memory for memory in self._scope.memories(write.view) if memory.cherished]
            cherished.sort(key=lambda memory: write.strength(memory.id).reinforced_at)
            count_as_recalled(self._scope, write, cherished[:limit])
        return cherished[:limit]

    def reframe(self, id: str, emotion: str, reason: str) -> Memory:
        """Feel otherwise about it. Its marks keep the former emotion and the reason."""
        emotion = known_emotion(emotion)
        why = checks.remark(checks.filled_text(reason, "reason"), "reason")

        def reframed(memory: Memory) -> Memory:
            marks = (*memory.marks, Mark("reframe", self._scope.now(), why, memory.emotion))
            return replace(
                memory,
                emotion=emotion,
                feeling=EMOTIONS[emotion],
                is_emotion_given=True,
                marks=marks,
                merged_into=None,
            )

        return self._change(id, reframed)

    def set_importance(self, id: str, importance: int) -> Memory:
        given = checks.importance(importance)
        return self._change(
            id,
            lambda old: replace(old, importance=given, is_importance_given=True, merged_into=None),
        )

    def dispute(self, id: str, reason: str | None = None) -> Memory:
        """Mark it doubtful. It ranks lower with each dispute, and a block says so."""
        mark = Mark("dispute", self._scope.now(), checks.remark(reason, "reason"))
        return self._change(
            id, lambda old: replace(old, marks=(*old.marks, mark), merged_into=None)
        )

    def restore(self, id: str, reason: str | None = None) -> Memory:
        """Lift every dispute. They stay among its marks."""
        mark = Mark("restore", self._scope.now(), checks.remark(reason, "reason"))
        return self._change(
            id, lambda old: replace(old, marks=(*old.marks, mark)) if old.disputes else old
        )

    def link(self, id: str, other_id: str, label: str | None = None, weight: float = 1.0) -> Link:
        """Tie two memories together, so that recalling one can bring the other."""
        label, weight = checks.remark(label, "label"), checks.number(weight, "weight", 0, 1)
        with self._scope.writing() as write:
            first, second = (self._scope.find(write.view, one) for one in (id, other_id))
            if first.id == second.id:
                raise InvalidInputError("A memory cannot be linked to itself. Pass two ids.")
            return link(self._scope, write, (first, second), "manual", weight, label)

    def unlink(self, id: str, other_id: str) -> None:
        with self._scope.writing() as write:
            ends = {self._scope.find(write.view, one).id for one in (id, other_id)}
            for found in write.view.items.citing(id, Link):
                if set(found.sources) == ends and found.kind in ("manual", "inferred"):
                    write.remove(found.id)

    def _change(self, id: str, change: Callable[[Memory], Memory]) -> Memory:
        with self._scope.writing() as write:
            old = self._scope.find(write.view, id)
            new = change(old)
            return old if new == old else amend(self._scope, write, new)


def link(
    scope: Scope,
    write: Write,
    ends: tuple[Memory, Memory],
    kind: LinkKind,
    weight: float,
    label: str | None = None,
) -> Link:
    """Two memories have at most one link of a kind. It is seen where both of them are."""
    ids = tuple(memory.id for memory in ends)
    made = Link(
        id=scope.store.journal.opaque("link", kind, *sorted(ids)),
        scope=ends[1].scope if ends[0].scope == GLOBAL else ends[0].scope,
        sources=ids,
        kind=kind,
        weight=weight,
        label=label,
    )
    write.save(made)
    return made
