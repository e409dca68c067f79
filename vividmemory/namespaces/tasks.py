"""`memory.tasks`: projects, tasks, actions, solutions and artifacts."""

import builtins
import math
from dataclasses import replace
from typing import Any, TypeVar, get_args

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.access.item_ids import with_own_id
from vividmemory.errors import InvalidInputError
from vividmemory.namespaces.lessons import WEIGHTY, lesson_of, save_lesson
from vividmemory.read import reader
from vividmemory.read.items import current_project
from vividmemory.read.search import Search
from vividmemory.records import Memory
from vividmemory.records.work import (
    Action,
    Artifact,
    Attempt,
    CurrentProject,
    Lesson,
    ProjectOverview,
    Solution,
    Task,
    TaskStatus,
    Work,
)
from vividmemory.storage.changes import new_id
from vividmemory.storage.replica.replica import Replica
from vividmemory.storage.write import Write
from vividmemory.write import writer
from vividmemory.write.forget import remove_memories
from vividmemory.write.links import cross_link
from vividmemory.write.reinforce import count_as_recalled
from vividmemory.write.rewording import text_of, wording_of
from vividmemory.write.writer import recording

_W = TypeVar("_W", bound=Work)
_REUSE_WEIGHT = 0.7  # log-odds, for each e-fold of reuses


class Tasks:
    """Keeps tasks, actions, solutions and artifacts, which belong to the current project."""

    def __init__(self, access: Access) -> None:
        self._access = access

    def switch(self, project: str | None) -> None:
        """Set this scope's current project, which lasts across restarts."""
        access, name = self._access, validate.remark(project, "project", self._access.mask)
        with access.writing() as write:
            write.save(with_own_id(access, CurrentProject(id="", scope=access.home, project=name)))

    def start(self, description: str, *, priority: int = 3) -> Task:
        """Open a task in the current project, with a priority from 1 to 5."""
        description = validate.prose(description, "description", self._access.mask)
        priority = validate.whole_number(priority, "priority", 1, 5)
        fields = {"importance": 3 + priority, "is_importance_given": True, "unfinished": True}
        with recording(self._access, "task", description, fields) as (write, memory):
            return self._save(write, memory, Task, None, description=description, priority=priority)

    def get(self, id: str) -> Task:
        """Return the task with this id."""
        with self._access.reading() as replica:
            return self._access.find_item(replica, Task, id)

    def list(
        self,
        status: TaskStatus | None = "open",
        *,
        project: str | None = None,
        every_project: bool = False,
    ) -> builtins.list[Task]:
        """Return a project's tasks, the most urgent first. A `status` of None gives all."""
        if status is not None:
            validate.one_of(status, "status", get_args(TaskStatus))
        if validate.flag(every_project, "every_project"):
            with self._access.reading() as replica:
                tasks = self._all(replica, Task)
        else:
            tasks = [*self.overview(project).tasks]
        tasks = [task for task in tasks if status in (None, task.status)]
        return sorted(tasks, key=lambda task: -task.priority)

    def complete(self, id: str, outcome: str | None = None) -> Task:
        """Close an open task as done, and return it."""
        outcome = validate.optional_prose(outcome, "outcome", self._access.mask)
        with self._access.writing() as write:
            return self._finish(write, id, "done", outcome)

    def fail(self, id: str, reason: str, *, strategy: str | None = None) -> Lesson:
        """Close the task, and make of it a lesson for when the same problem comes up again."""
        access, task, reason = (
            self._access,
            self.get(id),
            validate.prose(reason, "reason", self._access.mask),
        )
        strategy = "this failed; try another way" if strategy is None else strategy
        lesson = replace(
            lesson_of(access, task.description, reason, strategy),
            project=task.project,
            attempts=(Attempt(access.now(), task.description, False, reason),),
        )
        fields = WEIGHTY | {"unfinished": True} | self._limits_of(task)
        with recording(access, "lesson", wording_of(lesson), fields) as (write, memory):
            cause = write.memory(self._finish(write, id, "failed", reason).memory_id)
            return save_lesson(access, write, lesson, memory, cause)

    def log(
        self,
        id: str,
        action: str,
        *,
        result: str | None = None,
        error: str | None = None,
        fix: str | None = None,
    ) -> Action:
        """Record one step of a task."""
        given = {"result": result, "error": error, "fix": fix}
        parts = {
            key: validate.prose(value, key, self._access.mask)
            for key, value in given.items()
            if value is not None
        }
        id, action = validate.text(id, "An id"), validate.prose(action, "action", self._access.mask)
        text = text_of(Action, action=action, **parts)
        limits = self._limits_of(self.get(id))
        with recording(self._access, "action", text, limits) as (write, memory):
            return self._save(write, memory, Action, id, task_id=id, action=action, **parts)

    def actions(self, id: str) -> builtins.list[Action]:
        """Return the logged steps of a task, oldest first."""
        with self._access.reading() as replica:
            task = self._access.find_item(replica, Task, id)
            return [action for action in self._all(replica, Action) if action.task_id == task.id]

    def link(self, id: str, memory_id: str) -> None:
        """Say that a memory belongs to a task."""
        with self._access.writing() as write:
            self._attach(write, id, self._access.find(write.replica, memory_id))

    def add_solution(self, problem: str, solution: str, *, task_id: str | None = None) -> Solution:
        """Store how a problem was solved."""
        problem, solution = (
            validate.prose(problem, "problem", self._access.mask),
            validate.prose(solution, "solution", self._access.mask),
        )
        text = text_of(Solution, problem=problem, solution=solution)
        with recording(self._access, "solution", text, WEIGHTY) as (write, memory):
            return self._save(write, memory, Solution, task_id, problem=problem, solution=solution)

    def find_solutions(self, problem: str, limit: int = 5) -> builtins.list[Solution]:
        """Return solutions from every project, best first. Reused ones rank higher."""
        access, limit = self._access, validate.whole_number(limit, "limit", 1)
        text, selection = (
            validate.filled_text(problem, "problem"),
            access.select({"kind": "solution"}),
        )
        search = Search(access, text, selection, 3 * limit, access.config.recall.preset, [])
        with search.gathering() as found:
            scored = [
                (hit.score + _REUSE_WEIGHT * math.log1p(solution.reuses), solution)
                for hit in search.firm_hits(found)
                for solution in found.replica.items.citing(hit.memory.id, Solution)
            ]
        return [solution for _, solution in sorted(scored, key=lambda pair: -pair[0])[:limit]]

    def reuse(self, solution_id: str) -> Solution:
        """Say that a solution worked again."""
        with self._access.writing() as write:
            old = self._access.find_item(write.replica, Solution, solution_id)
            write.save(solution := replace(old, reuses=old.reuses + 1))
            count_as_recalled(self._access, write, [write.memory(old.memory_id)])
        return solution

    def add_artifact(
        self, name: str, description: str, *, state: str | None = None, task_id: str | None = None
    ) -> Artifact:
        """Track a file, a document or anything else that the work makes."""
        fields = {
            "name": validate.phrase(name, "name", self._access.mask),
            "description": validate.prose(description, "description", self._access.mask),
            "state": validate.remark(state, "state", self._access.mask),
        }
        with recording(self._access, "artifact", text_of(Artifact, **fields)) as (write, memory):
            return self._save(write, memory, Artifact, task_id, **fields)

    def update_artifact(
        self, id: str, *, description: str | None = None, state: str | None = None
    ) -> Artifact:
        """Change an artifact's description or state. Its memory's history keeps the old one."""
        if description is None and state is None:
            raise InvalidInputError("Nothing to update. Pass description or state.")
        with self._access.reading() as replica:
            old = self._access.find_item(replica, Artifact, id)
        new = replace(
            old,
            at=self._access.now(),
            description=validate.optional_prose(description, "description", self._access.mask)
            or old.description,
            state=validate.remark(state, "state", self._access.mask) or old.state,
        )
        text = wording_of(new)
        writer.update(
            self._access, new.memory_id, text, {"at": new.at}, lambda write: write.save(new)
        )
        return new

    def overview(self, project: str | None = None) -> ProjectOverview:
        """Return the tasks, artifacts, solutions and lessons of a project, or the current one."""
        with self._access.reading() as replica:
            name = validate.remark(project, "project", self._access.mask) or current_project(
                self._access, replica
            )

            def its(kind: type[_W]) -> tuple[_W, ...]:
                return tuple(item for item in self._all(replica, kind) if item.project == name)

            return ProjectOverview(name, its(Task), its(Artifact), its(Solution), its(Lesson))

    def projects(self) -> builtins.list[str]:
        """Return the sorted names of the projects that hold any work."""
        with self._access.reading() as replica:
            kinds = (Task, Artifact, Solution, Lesson)
            work = [item for kind in kinds for item in self._access.items(replica, kind)]
        return sorted({item.project for item in work if item.project})

    def forget(self, id: str) -> None:
        """Remove one action, solution or artifact, or a task with all that repeats its words."""
        id = validate.text(id, "An id")
        with self._access.writing() as write:
            items = write.replica.items
            kind = next((k for k in (Action, Solution, Artifact) if id in items.of(k)), Task)
            found: Work = self._access.find_item(write.replica, kind, id)
            remove_memories(write, [write.memory(found.memory_id)])

    def _limits_of(self, task: Task) -> dict[str, Any]:
        """Return a task's privacy and expiry, which its actions and its lesson inherit."""
        told = reader.get(self._access, task.memory_id)
        return {"privacy": told.privacy, "expires_at": told.expires_at}

    def _all(self, replica: Replica, kind: type[_W]) -> builtins.list[_W]:
        return sorted(self._access.items(replica, kind), key=lambda item: item.at)

    def _save(
        self, write: Write, memory: Memory, kind: type[_W], task_id: str | None, /, **fields: Any
    ) -> _W:
        """Save a record of work, in its task's project or else the current one."""
        if task_id is None:
            fields["project"] = current_project(self._access, write.replica)
        else:
            fields["project"] = self._attach(write, task_id, memory).project
        item = kind(id=new_id(), scope=memory.scope, sources=(memory.id,), at=memory.at, **fields)
        write.save(item)
        return item

    def _attach(self, write: Write, task_id: str, memory: Memory) -> Task:
        task = self._access.find_item(write.replica, Task, task_id)
        cross_link(self._access, write, (write.memory(task.memory_id), memory), "task")
        return task

    def _finish(self, write: Write, id: str, status: TaskStatus, outcome: str | None) -> Task:
        old = self._access.find_item(write.replica, Task, id)
        if old.status != "open":
            raise InvalidInputError(f"This task is {old.status} already. Start a new one.")
        write.save(task := replace(old, status=status, outcome=outcome))
        write.amend(replace(write.memory(task.memory_id), unfinished=False))
        return task
