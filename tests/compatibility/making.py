"""What the makers of every format's stores share."""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

from tests.compatibility.readings import (
    FORMATS,
    JOURNAL,
    KEY,
    checksums,
    read_records,
    read_unexported,
)
from tests.conftest import Clock
from tests.every_kind import Life, picture
from tests.support import assistant, user
from vividmemory import VividMemory
from vividmemory.interchange import native
from vividmemory.storage.kinds import TYPES
from vividmemory.storage.migrations import MIGRATIONS

KEPT = [
    user("My dachshund sleeps under the piano", id="kept-1"),
    assistant("That sounds cosy.", id="kept-2"),
    user("我对花生过敏", id="kept-3"),
]
FORGOTTEN = user("I once pawned a borrowed trombone", id="forgotten-1")


def fill(memory, clock):
    """Store all that format 1 has. Returns what the tests must know of it."""
    life = Life(memory, clock)
    first = life.memory
    first.observe(KEPT)
    (regret,) = first.observe([FORGOTTEN])
    first.forget(regret.id)
    first.images.remember(picture("harbour"), "A photograph of the harbour at dusk")
    first.curate.dispute(first.remember("The meeting was on 3 June 2026").id, "It was put off")
    first.remember("My salary is modest", privacy="private", trust=0.5, unfinished=True)
    second = memory.scoped(user="波波")
    second.remember("I cycle to the office", importance=8, emotion="happy", metadata={"km": 7.5})
    second.facts.add("user", "lives in", "Lisbon", at="2020-01-01")
    second.facts.add("user", "lives in", "Porto", at="2025-01-01")
    memory.space("handbook").remember("Refunds take five working days")
    views = {
        "first user": life.names,
        "second user": {"user": second.user},
        "a reader of the space": {"user": "carol", "shared": ["handbook"]},
    }
    return {"views": views, "kept": KEPT, "forgotten": {"message": FORGOTTEN, "id": regret.id}}


def make(folder, fill, scratch):
    clock, plain, encrypted = Clock(), scratch / "plain", scratch / "encrypted"
    config = {"sleep": {"automatic": False}}  # or it would change records while they are read
    with VividMemory(plain, clock=clock, encryption_key=False, config=config) as memory:
        expected = fill(memory, clock)
        views = {name: memory.scoped(**view) for name, view in expected["views"].items()}
        views["first user"].admin.export(folder / "export.jsonl")
        expected |= {
            "now": clock().isoformat(),
            "kinds": sorted(TYPES),
            "users": memory.admin.users(),
            "records": {name: read_records(view) for name, view in views.items()},
            "unexported": read_unexported(views["first user"]),
        }
    shutil.copytree(plain, encrypted)
    with VividMemory(encrypted, clock=clock, encryption_key=False) as memory:
        memory.admin.change_key(KEY)
    for store in (plain, encrypted):
        (folder / store.name).mkdir(exist_ok=True)
        shutil.copyfile(store / JOURNAL, folder / store.name / JOURNAL)
    text = json.dumps(expected, ensure_ascii=False, indent=1)
    (folder / "expected.json").write_text(f"{text}\n", "utf-8")
    (folder / "SHA256SUMS").write_text(checksums(folder), "utf-8")


def main(number, fill):
    folder, parser = FORMATS[number].folder, argparse.ArgumentParser()
    parser.add_argument("--replace", action="store_true", help="Only before the format's release.")
    if not parser.parse_args().replace:
        sys.exit(f"{folder} must stay as it is. Before its format is released, pass --replace.")
    if (len(MIGRATIONS), native.VERSION) != (number, number):
        sys.exit(f"This version does not write format {number}. Give each a folder of its own.")
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        make(folder, fill, Path(scratch))
