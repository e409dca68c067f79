"""What the stores in format_N/ are opened with, and all that is read from them."""

import hashlib
import json
import shutil
from datetime import datetime
from functools import cached_property
from pathlib import Path

from pydantic_core import to_jsonable_python

from vividmemory.storage.kinds import ITEM_KINDS

KEY = "an invented passphrase, 不是秘密"
KEYS = {"plain": False, "encrypted": KEY}
JOURNAL = "journal.sqlite3"
COLLECTION = "manuals"
ID_MAPS = "memories", "pictures", "transcripts", "lessons", "insights"


class Made:
    """The files that a version wrote in one format."""

    def __init__(self, number):
        self.number, self.folder = number, Path(__file__).parent / f"format_{number}"

    @cached_property
    def expected(self):
        return json.loads((self.folder / "expected.json").read_text("utf-8"))

    @property
    def now(self):
        return datetime.fromisoformat(self.expected["now"])

    @property
    def views(self):
        return self.expected["views"]

    @property
    def exported(self):
        """The export's records. An import keeps the order of positions, and not their numbers."""
        _, *lines, _ = map(json.loads, (self.folder / "export.jsonl").read_bytes().splitlines())
        for line in lines:
            line.pop("position", None)
            line.get("record", {}).pop("position", None)
        return lines

    def copy_of(self, name, tmp_path):
        return shutil.copytree(self.folder / name, tmp_path / name)

    def assert_reads_back(self, memory, names):
        for name in names:
            found = read_records(memory.scoped(**self.views[name]))
            expected = self.expected["records"][name]
            assert known_part(found, expected) == expected, name
            for part in ID_MAPS:  # a new key here is no new field, but a record from nowhere
                assert found[part].keys() == expected[part].keys(), (name, part)


FORMATS = {number: Made(number) for number in (1, 2)}


def known_part(found, expected):
    """`found`, without the fields that later versions have added."""
    if isinstance(found, dict) and isinstance(expected, dict):
        return {key: known_part(found[key], expected[key]) for key in expected if key in found}
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        return list(map(known_part, found, expected))
    return found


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
        "given profile": {  # whether any other sentence is an entry is a matter of weights
            one.id: (one.text, one.kind, one.conditional)
            for one in memory.profile.list(include_ended=True)
            if one.sources[-1].is_given
        },
        "withheld": {
            one.id: (one.at, one.session, one.reach, sorted(_by_id(one.memories)))
            for one in memory.withheld.list()
        },
        "collection": memory.documents.collection(COLLECTION).list(),
    }
    return to_jsonable_python(found)


def read_unexported(memory):
    """The items that no public call returns, by their kinds."""
    with memory._access.reading() as replica:
        kinds = (kind for kind in ITEM_KINDS.values() if not kind.exported)
        return to_jsonable_python(
            {kind.name: dict(replica.items.of(kind.record)) for kind in kinds}
        )


def _by_id(records):
    return {one.id: one for one in records}


def digest(data):
    return hashlib.sha256(data).hexdigest()


def checksums(folder):
    """As `sha256sum` writes them."""
    paths = sorted(path for pattern in ("*.json*", "*/*") for path in folder.glob(pattern))
    return "".join(f"{digest(p.read_bytes())}  {p.relative_to(folder).as_posix()}\n" for p in paths)
