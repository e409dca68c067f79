"""The lessons, solutions and tasks that a block tells. Hold the view's lock."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np

from vividmemory.access.access import Access
from vividmemory.context.pack import Line
from vividmemory.context.render import LineRenderer
from vividmemory.read.items import current_project
from vividmemory.records import Memory
from vividmemory.records.work import Lesson, Task, is_made_of
from vividmemory.retrieval.candidates import Candidates

_MOST = 3  # of one kind
_KINDS = ("lesson", "solution")
_LEAST_MATCH = 0.35  # meaning, plus half the share of the query's words
_LEAST_WORDS = 0.5  # enough by themselves, as they must be without an encoder


class WorkLines:
    def __init__(self, access: Access, found: Candidates, renderer: LineRenderer) -> None:
        self._access, self._found, self._replica, self._renderer = (
            access,
            found,
            found.replica,
            renderer,
        )

    def precedents(self) -> Iterator[Line]:
        return map(self.line_of, precedents(self._found)[:_MOST])

    def unfinished(self) -> Iterator[Line]:
        """The current project's latest failing lessons and most urgent open tasks."""
        replica, project = self._replica, current_project(self._access, self._replica)
        lessons = reversed(list(replica.items.of(Lesson).values()))
        failing = [one for one in lessons if one.is_failing and one.project in (None, project)]
        memories = (replica.memories[lesson.memory_id] for lesson in failing)
        yield from map(self.line_of, islice(filter(self._found.may_offer, memories), _MOST))
        yield from map(self.line_of, self.open_tasks[:_MOST])

    @cached_property
    def open_tasks(self) -> list[Memory]:
        """The current project's, the most urgent first."""
        replica = self._replica
        if not (
            tasks := [task for task in replica.items.of(Task).values() if task.status == "open"]
        ):
            return []
        project = current_project(self._access, replica)
        tasks.sort(key=lambda task: -task.priority)
        memories = (replica.memories[task.memory_id] for task in tasks if task.project == project)
        return list(filter(self._found.may_offer, memories))

    def line_of(self, memory: Memory) -> Line:
        if lessons := self._replica.items.citing(memory.id, Lesson):
            return self._renderer.lesson(lessons[0], memory)
        if tasks := self._replica.items.citing(memory.id, Task):
            return self._lesson_from(tasks[0]) or self._renderer.task(tasks[0], memory)
        return self._renderer.work(memory)

    def _lesson_from(self, task: Task) -> Line | None:
        """It says all that the failed task would, and what to do about it."""
        for lesson in self._replica.items.of(Lesson).values() if task.status == "failed" else ():
            memory = self._replica.memories[lesson.memory_id]
            if is_made_of(lesson, task) and self._found.may_offer(memory):
                return replace(self._renderer.lesson(lesson, memory), reason="failed_task")
        return None


def precedents(found: Candidates) -> list[Memory]:
    """The closest first."""
    kinds = found.passages.kind
    if kinds.codes.keys().isdisjoint(_KINDS) or found.query.is_filler:
        return []
    words = (found.by_words > 0) @ found.words.shares
    match = found.meaning + words / 2
    is_work = kinds.table(_KINDS)[kinds.column.values[found.rows]]
    met = (is_work & ((match >= _LEAST_MATCH) | (words >= _LEAST_WORDS))).nonzero()[0]
    rows = found.rows[met[np.argsort(-match[met], kind="stable")]].tolist()
    return list({memory.id: memory for memory in map(found.replica.memory_at, rows)}.values())
