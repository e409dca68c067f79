"""What follows a memory's new wording: the day that its dates count from, and its work record."""

import re
from dataclasses import replace
from datetime import datetime
from difflib import get_close_matches
from typing import Any, TypeVar

from vividmemory.records import Memory
from vividmemory.records.work import Action, Artifact, Lesson, Solution, Task, Work, is_made_of
from vividmemory.storage.replica.replica import Replica
from vividmemory.storage.write import Write
from vividmemory.text.dates import find_dates
from vividmemory.text.dates.clock import find_time

_W = TypeVar("_W", bound=Work)
_MISSPELT = 0.8  # how alike "tomorow" is to "tomorrow", at the least
# Each kind's fields in the order of its text, with what stands before and after each.
_WORDINGS: dict[type[Work], dict[str, tuple[str, str]]] = {
    Task: {"description": ("", "")},
    Lesson: {"topic": ("", ""), "trigger": (": ", ""), "strategy": (" → ", "")},
    Solution: {"problem": ("", ""), "solution": (" → ", "")},
    Artifact: {"name": ("", ""), "description": (": ", ""), "state": (" (", ")")},
    Action: {
        "action": ("", ""),
        "result": ("; result: ", ""),
        "error": ("; error: ", ""),
        "fix": ("; fix: ", ""),
    },
}
_OPTIONAL = ("state", "result", "error", "fix")


def keeps_dates(old: Memory, text: str, said: datetime, now: datetime) -> bool:
    """Whether "tomorrow" in a new wording counts from when the old one was `said`, and not `now`.

    A turn was said once. A note is written anew only if all its words about time are new.
    """
    if old.kind == "turn":
        return True
    today = {(one.start, one.period) for one in find_dates(text, now.date())}
    relative = [
        one for one in find_dates(text, said.date()) if (one.start, one.period) not in today
    ]
    if relative:
        return any(_is_nearly_in(text[one.start : one.end], old.content) for one in relative)
    return find_time(text, said, None) in (None, find_time(old.content, said, None))


def _is_nearly_in(phrase: str, text: str) -> bool:
    phrase, text = phrase.casefold(), text.casefold()
    words, size = re.findall(r"\w+", text), len(phrase.split())
    runs = {" ".join(words[start : start + size]) for start in range(len(words))}
    return phrase in text or bool(get_close_matches(phrase, runs, 1, _MISSPELT))


def text_of(kind: type[Work], **fields: str | None) -> str:
    """Return the text of the memory by which a work record with these fields is found."""
    return "".join(
        f"{before}{fields[name]}{after}"
        for name, (before, after) in _WORDINGS[kind].items()
        if fields.get(name)
    )


def wording_of(work: Work) -> str:
    return text_of(type(work), **{name: getattr(work, name) for name in _WORDINGS[type(work)]})


def _with_wording(work: _W, text: str) -> _W:
    """Read the fields from a text. One that is there unchanged may hold a separator."""
    (name, _), *later = _WORDINGS[type(work)].items()
    fields: dict[str, Any] = {one: None if one in _OPTIONAL else "" for one, _ in later}
    for following, (before, after) in later:
        was = getattr(work, name) or ""
        cut = text.find(before, len(was) if was and text.startswith(was) else 1)
        rest = text[cut + len(before) :].removesuffix(after)
        if cut > 0 and rest and text.endswith(after):
            fields[name], name, text = text[:cut], following, rest
    fields[name] = text
    return replace(work, **fields)


def lessons_of_task(replica: Replica, memory: Memory) -> list[tuple[Memory, str]]:
    """Return each lesson made of a task that now has this memory, with the text that it needs."""
    return [
        (replica.memories[lesson.memory_id], wording_of(replace(lesson, topic=memory.content)))
        for task in replica.items.citing(memory.id, Task)
        for lesson in replica.items.of(Lesson).values()
        if is_made_of(lesson, task) and lesson.topic != memory.content
    ]


def reword_work(write: Write, memory: Memory) -> None:
    """Give a task, a lesson or the like the words that its memory now has."""
    for stored in write.replica.items.citing(memory.id, Work):
        work = write.item(type(stored), stored.id)
        if work and wording_of(work) != memory.content:
            write.save(_with_wording(work, memory.content))
    for task in write.replica.items.citing(memory.id, Task):
        for lesson in write.replica.items.of(Lesson).values():
            if is_made_of(lesson, task):
                write.save(replace(lesson, topic=memory.content))
