"""`memory.lessons`: what to do differently next time."""

import builtins
from dataclasses import replace

from vividmemory.access import validate
from vividmemory.access.access import Access
from vividmemory.errors import InvalidInputError
from vividmemory.mechanisms.vividness import steadied, tier
from vividmemory.read.items import current_project
from vividmemory.records import Memory
from vividmemory.records.work import Attempt, Lesson
from vividmemory.storage.changes import new_id
from vividmemory.storage.replica.replica import Replica
from vividmemory.storage.write import Write
from vividmemory.write import writer
from vividmemory.write.forget import remove_memory
from vividmemory.write.links import cross_link
from vividmemory.write.reinforce import count_as_recalled
from vividmemory.write.rewording import wording_of
from vividmemory.write.writer import recording

WEIGHTY = {"importance": 7, "is_importance_given": True}


class Lessons:
    """Keeps what to do differently next time, and how each attempt went."""

    def __init__(self, access: Access) -> None:
        self._access = access

    def add(self, topic: str, trigger: str, strategy: str, *, cause: str | None = None) -> Lesson:
        """Store a lesson. `trigger` is when it applies, and `cause` the memory that taught it."""
        access, lesson = self._access, lesson_of(self._access, topic, trigger, strategy)
        with recording(access, "lesson", wording_of(lesson), WEIGHTY) as (write, memory):
            taught_by = None if cause is None else access.find(write.replica, cause)
            return save_lesson(access, write, lesson, memory, taught_by)

    def get(self, id: str) -> Lesson:
        """Return the lesson with this id."""
        with self._access.reading() as replica:
            return self._access.find_item(replica, Lesson, id)

    def list(self, *, include_faded: bool = False) -> builtins.list[Lesson]:
        """Return the lessons that have not gone cold: failing ones first, then the newest."""
        include_faded = validate.flag(include_faded, "include_faded")
        with self._access.reading() as replica:
            lessons = [
                lesson
                for lesson in self._access.items(replica, Lesson)
                if include_faded or lesson.is_failing or not _is_cold(self._access, replica, lesson)
            ]
        return sorted(lessons, key=lambda lesson: (lesson.is_failing, lesson.at))[::-1]

    def update(self, id: str, *, trigger: str | None = None, strategy: str | None = None) -> Lesson:
        """Reword a lesson. Its attempts stay, and its memory's history keeps the old wording."""
        if trigger is None and strategy is None:
            raise InvalidInputError("Nothing to update. Pass trigger or strategy.")
        access, old = self._access, self.get(id)
        trigger = validate.optional_prose(trigger, "trigger", self._access.mask) or old.trigger
        strategy = validate.optional_prose(strategy, "strategy", self._access.mask) or old.strategy

        def reworded(lesson: Lesson) -> Lesson:
            return replace(lesson, trigger=trigger, strategy=strategy)

        def save(write: Write) -> None:  # read again: an attempt may have come meanwhile
            write.save(reworded(access.find_item(write.replica, Lesson, id)))

        writer.update(access, old.memory_id, wording_of(reworded(old)), {}, save)
        return self.get(id)

    def record(
        self, id: str, action: str, *, succeeded: bool, diagnosis: str | None = None
    ) -> Lesson:
        """Note how an attempt went. A failure keeps it vivid; a success steadies its cause."""
        access, config = self._access, self._access.config
        action = validate.prose(action, "action", self._access.mask)
        diagnosis = validate.optional_prose(diagnosis, "diagnosis", self._access.mask)
        attempt = Attempt(access.now(), action, validate.flag(succeeded, "succeeded"), diagnosis)
        with access.writing() as write:
            old = access.find_item(write.replica, Lesson, id)
            write.save(lesson := replace(old, attempts=(*old.attempts, attempt)))
            memory = replace(write.memory(lesson.memory_id), unfinished=lesson.is_failing)
            write.amend(memory)
            count_as_recalled(access, write, [memory])
            cause = write.replica.memories.get(lesson.cause or "")
            if succeeded and cause and access.sees(cause) and config.cross_level.enabled:
                gain = config.cross_level.success_gain
                steadier = steadied(write.strength(cause.id), gain, config.vividness)
                write.set_strength(cause.id, steadier)
        return lesson

    def forget(self, id: str) -> None:
        """Remove a lesson and its memory for good."""
        with self._access.writing() as write:
            lesson = self._access.find_item(write.replica, Lesson, id)
            remove_memory(write, write.memory(lesson.memory_id))


def lesson_of(access: Access, topic: str, trigger: str, strategy: str) -> Lesson:
    with access.reading() as replica:
        project = current_project(access, replica)
    return Lesson(
        id=new_id(),
        project=project,
        scope=access.home,
        at=access.now(),
        topic=validate.prose(topic, "topic", access.mask),
        trigger=validate.prose(trigger, "trigger", access.mask),
        strategy=validate.prose(strategy, "strategy", access.mask),
    )


def save_lesson(
    access: Access, write: Write, lesson: Lesson, memory: Memory, cause: Memory | None
) -> Lesson:
    lesson = replace(lesson, sources=(memory.id,), cause=cause.id if cause else None)
    write.save(lesson)
    if cause:
        cross_link(access, write, (cause, memory), "lesson")
    return lesson


def _is_cold(access: Access, replica: Replica, lesson: Lesson) -> bool:
    memory, strength = replica.memories[lesson.memory_id], replica.strengths[lesson.memory_id]
    return tier(memory, strength, access.now(), access.config) == "cold"
