"""What the stores in format_1/ are opened with, and all that is read from them."""

import hashlib
from pathlib import Path

from pydantic_core import to_jsonable_python

FOLDER = Path(__file__).parent / "format_1"
KEY = "an invented passphrase, 不是秘密"
JOURNAL = "journal.sqlite3"


def read_records(memory):
    """What was stored, and nothing that a formula works out: those may be improved."""
    memories = memory.list(limit=1000).items
    tasks = memory.tasks.list(None, every_project=True)
    goals = memory.goals.list(include_paused=True)
    sessions = memory.sessions.list()
    pictured = [one.id for one in memories if one.image]
    found = {
        "memories": {one.id: memory.get(one.id) for one in memories},
        "pictures": {id: digest(memory.images.get(id, original=True).data) for id in pictured},
        "transcripts": {  # as stored: what is served lacks the messages of the sealed memory
            name: [line.message for line in memory.sessions._stored(name).values()]
            for name in sessions
        },
        "sessions started": memory.sessions.count(),
        "facts": memory.facts.history(),
        "short facts": memory.facts.jotted(include_faded=True),
        "people": memory.people.list(),
        "documents": [one.id for one in memory.documents.list()],
        "project": memory.tasks.overview(),
        "actions": {task.id: memory.tasks.actions(task.id) for task in tasks},
        "lessons": _by_id(memory.lessons.list(include_faded=True)),
        "goals": goals,
        "pursuits": {goal.id: sorted(_by_id(memory.goals.memories(goal.id))) for goal in goals},
        "pins": memory.pins.list(),
        "categories": {one.id: memory.categories.of(one.id) for one in memories},
        "reminders": memory.timeline.reminders(),
        "insights": _by_id(memory.insights.list()),
        "nights": memory.reports.nights(),
        "moves": memory.curate.moves(),
        "audit": memory.mood.audit(1000),
    }
    return to_jsonable_python(found)


def _by_id(records):
    return {one.id: one for one in records}


def digest(data):
    return hashlib.sha256(data).hexdigest()


def checksums(folder):
    """As `sha256sum` writes them."""
    paths = sorted(path for pattern in ("*.json*", "*/*") for path in folder.glob(pattern))
    return "".join(f"{digest(p.read_bytes())}  {p.relative_to(folder).as_posix()}\n" for p in paths)
