"""How format_1/ was made. It stands for users' stores, so after release it is never made again."""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

from tests.compatibility.readings import FOLDER, JOURNAL, KEY, checksums, read_records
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
    return {
        "first user": life.names,
        "second user": {"user": second.user},
        "a reader of the space": {"user": "carol", "shared": ["handbook"]},
    }, regret.id


def make(scratch):
    clock, plain, encrypted = Clock(), scratch / "plain", scratch / "encrypted"
    with VividMemory(plain, clock=clock, encryption_key=False) as memory:
        views, forgotten_id = fill(memory, clock)
        memory.scoped(**views["first user"]).admin.export(FOLDER / "export.jsonl")
        expected = {
            "now": clock().isoformat(),
            "kinds": sorted(TYPES),
            "users": memory.admin.users(),
            "views": views,
            "kept": KEPT,
            "forgotten": {"message": FORGOTTEN, "id": forgotten_id},
            "records": {name: read_records(memory.scoped(**view)) for name, view in views.items()},
        }
    shutil.copytree(plain, encrypted)
    with VividMemory(encrypted, clock=clock, encryption_key=False) as memory:
        memory.admin.change_key(KEY)
    for store in (plain, encrypted):
        (FOLDER / store.name).mkdir(exist_ok=True)
        shutil.copyfile(store / JOURNAL, FOLDER / store.name / JOURNAL)
    text = json.dumps(expected, ensure_ascii=False, indent=1)
    (FOLDER / "expected.json").write_text(f"{text}\n", "utf-8")
    (FOLDER / "SHA256SUMS").write_text(checksums(FOLDER), "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replace", action="store_true", help="Only before the first release.")
    if not parser.parse_args().replace:
        sys.exit(f"{FOLDER} must stay as it is. Before the first release, pass --replace.")
    if (len(MIGRATIONS), native.VERSION) != (1, 1):
        sys.exit("This version no longer writes format 1. Give the new format a folder of its own.")
    with tempfile.TemporaryDirectory() as scratch:
        make(Path(scratch))
