"""SIGKILL in the middle of work. What is left is compared with the states of a whole run."""

import json
from collections import Counter
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from random import Random
from unittest.mock import patch

import pytest
from sqlalchemy import inspect

from tests.faults.harness import IS_FULL, SEED, everything, failed_checks, open_store
from tests.faults.killing import WAYS, draw_point, run_until
from tests.support import assistant, contents, fill, stored_bytes, user, word
from vividmemory import EncryptionKeyError
from vividmemory.storage import migrations
from vividmemory.storage.journal import sqlite
from vividmemory.storage.journal.location import open_database

pytestmark = pytest.mark.usefixtures("quick_keys")


class Work:
    """`run` acknowledges each step, which is all or nothing. `resume` finishes the work."""

    keys = (None,)
    """The store's before the work, and any other that it may have after."""
    has_bystander = True
    """Whether a process that has the store open can carry on."""
    removed = ()
    """Words that must leave the files, or the rows, when they leave the store."""

    def __init__(self, store, clock, scratch):
        self.store, self.clock, self.scratch = store, clock, scratch

    def open(self):
        opened = {}
        for key in self.keys:
            with suppress(EncryptionKeyError):
                opened[key] = open_store(self.store, self.clock, encryption_key=key)
        assert len(opened) == 1, f"it opens with {list(opened)}"
        ((self.key, memory),) = opened.items()
        return memory

    def begin(self):
        return self.open()

    def prepare(self):
        with open_store(self.store, self.clock, encryption_key=self.keys[0]) as memory:
            fill(memory, 8)
            fill(memory.scoped(user="bob"), 4, start=100)
            memory.sessions.append("chat", [user(word(number)) for number in range(4)])
            self.add_to(memory)

    def add_to(self, memory):
        pass

    def resume(self, memory, steps_done):
        self.run(memory, lambda *_: None)

    def state(self):
        with self.open() as memory:
            assert failed_checks(memory) == {}
            seen = everything(memory)
            if self.removed:
                files, readable = stored_bytes(self.store), "" if self.key else str(seen)
                assert [w for w in self.removed if w.encode() in files and w not in readable] == []
        return self.key, seen

    def check(self, left, states, acknowledged):
        assert left in states[acknowledged : acknowledged + 2]
        return states.index(left, acknowledged)


class Writes(Work):
    removed = (word(2), word(100))

    def run(self, memory, acknowledge, start=0):
        def id_of(number):
            return next(one.id for one in memory.list() if one.content == word(number))

        for step in [
            lambda: memory.remember(word(20)),
            lambda: memory.observe(user(word(n), id=n) for n in range(30, 45)),
            lambda: memory.update(id_of(1), word(21)),
            lambda: memory.forget(id_of(2)),
            lambda: memory.sessions.append("chat", [user(word(22)), user(word(23))]),
            lambda: memory.scoped(user="bob").erase(),
            lambda: memory.update(id_of(21), word(24)),
        ][start:]:
            step()
            acknowledge()

    def resume(self, memory, steps_done):
        self.run(memory, lambda: None, steps_done)


class Forgetting(Work):
    """No state may have a reply that tells what is gone, or hidden."""

    removed = (word(60), word(61), word(62), word(63), word(64))

    def add_to(self, memory):
        for number in range(60, 65):
            said = [user(f"My locker code is {word(number)}"), assistant(f"Noted: {word(number)}")]
            memory.sessions.append("chat", said)
            memory.observe(said, session=f"s{number}")

    def run(self, memory, acknowledge, start=0):
        def id_of(number):
            return memory.list(role="user", session=f"s{number}").items[0].id

        for step in [
            lambda: memory.forget(id_of(60)),
            lambda: memory.update(id_of(61), privacy="sealed"),
            lambda: memory.observe([user("Please forget that")], session="s62"),
            lambda: memory.withheld.restore(memory.withheld.list()[0].id),
            lambda: memory.retention.forget_session("s63"),
            lambda: memory.forget(id_of(61)),
        ][start:]:
            step()
            acknowledge()

    resume = Writes.resume


class Sleep(Work):
    def add_to(self, memory):
        for number in range(200, 203):
            said = f"My neighbour {word(number)} keeps {word(number + 10)} bees in the garden"
            memory.observe([user(said, at="2025-01-05"), user(f"{said}.", at="2025-01-06")])

    def run(self, memory, acknowledge):
        memory.sleep()
        acknowledge()

    def check(self, left, states, acknowledged):
        """A night is many transactions, and each must leave all the words."""
        before, after = (seen["ann"] for _, seen in states)
        assert any(lead for _, _, lead, *_ in after), "this night merges nothing"
        assert [one[:2] for one in left[1]["ann"]] == [one[:2] for one in before]


class Expiry(Work):
    """More than one transaction's worth, and so much text that the file is then rebuilt."""

    removed = (word(400), word(470), word(539))

    def add_to(self, memory):
        said = [user(f"{word(number)} " * 200) for number in range(400, 540)]
        memory.sessions.append("chat", said)
        memory.observe([{**one, "expires": "2026-01-01"} for one in said], session="chat")

    def run(self, memory, acknowledge):
        memory.sleep()
        acknowledge()

    def check(self, left, states, acknowledged):
        (_, before), (_, after), (_, seen) = *states, left
        assert len(before["ann", "transcript"]) == 144 and len(after["ann", "transcript"]) == 4
        assert [one[:2] for one in seen["ann"]] == [one[:2] for one in before["ann"]]
        assert seen["ann", "transcript"][:4] == after["ann", "transcript"]


class Purge(Expiry):
    def run(self, memory, acknowledge):
        memory.scoped(user="bob").admin.purge()
        acknowledge()


class Import(Work):
    def add_to(self, memory):
        chats = [
            {"session": f"s{first}", "messages": [user(word(first + n)) for n in range(5)]}
            for first in range(300, 340, 10)
        ]
        (self.scratch / "chats.json").write_text(json.dumps(chats))

    def run(self, memory, acknowledge):
        memory.admin.import_file(self.scratch / "chats.json", progress=acknowledge)


class Encrypting(Work):
    keys, has_bystander, removed = (None, "new"), False, (word(0), word(100))

    def run(self, memory, acknowledge):
        memory.admin.change_key("new")
        acknowledge()


class Rotation(Encrypting):
    keys = ("old", "new")


class Restore(Work):
    removed = (word(50),)

    def add_to(self, memory):
        memory.admin.backup(self.scratch / "backup")
        memory.forget(memory.list().items[0].id)
        memory.scoped(user="bob").remember(word(50))

    def run(self, memory, acknowledge):
        memory.admin.restore(self.scratch / "backup")
        acknowledge()


class Creation(Work):
    has_bystander = False

    def prepare(self):
        pass

    def begin(self):
        return None

    def run(self, _memory, acknowledge):
        with self.open() as memory:
            memory.remember(word(0))
            acknowledge()


def add_a_column(connection):
    connection.exec_driver_sql("ALTER TABLE vividmemory_records ADD COLUMN rounds INT DEFAULT 0")


def fill_the_column(connection):
    for _ in range(10):
        connection.exec_driver_sql("UPDATE vividmemory_records SET rounds = rounds + 1")


class Migration(Creation):
    prepare = Work.prepare
    newer = (*migrations.MIGRATIONS, add_a_column, fill_the_column)

    def run(self, _memory, acknowledge):
        with patch.object(migrations, "MIGRATIONS", self.newer):
            self.open().close()
        acknowledge()

    def state(self):
        """Opened by the version that it belongs to, so that looking migrates nothing."""
        with closing(open_database(self.store)) as database, database.snapshot() as connection:
            version = connection.exec_driver_sql("SELECT format FROM vividmemory").scalar_one()
            last = inspect(connection).get_columns("vividmemory_records")[-1]["name"]
            values = last == "rounds" and set(
                connection.exec_driver_sql("SELECT rounds FROM vividmemory_records").scalars()
            )
        with patch.object(migrations, "MIGRATIONS", self.newer[:version]):
            return version, values, super().state()

    def resume(self, memory, steps_done):
        self.run(memory, lambda: None)


KILLS = {
    Writes: 60,
    Sleep: 24,
    Expiry: 12,
    Purge: 12,
    Forgetting: 30,
    Import: 24,
    Creation: 18,
    Migration: 18,
    Encrypting: 18,
    Rotation: 20,
    Restore: 18,
}


@pytest.mark.parametrize("kind", KILLS, ids=lambda kind: kind.__name__.lower())
def test_a_kill_loses_nothing_and_the_work_can_be_finished(
    kind, new_store, clock, tmp_path_factory
):
    def prepared():
        work = kind(new_store(), clock, tmp_path_factory.mktemp("work"))
        work.prepare()
        return work

    states, work = states_of(prepared()), prepared()
    whole, rng, tally = (
        run_until(work.run, work.begin),
        Random(f"{SEED} {kind.__name__}"),
        Counter(),
    )
    for number in range(KILLS[kind] if IS_FULL else len(WAYS)):
        way = WAYS[number % len(WAYS)]
        point = draw_point(rng, way, whole)
        while (progress := kill(work := prepared(), way, point)).is_finished:
            assert way == "moment", "the same work took fewer steps"
            tally["too late, so done again"] += 1
            point /= 2
        steps_done = work.check(work.state(), states, progress.acknowledged)
        with begun(work) as memory:
            work.resume(memory, steps_done)
        assert work.state() == states[-1], (way, point)
        tally.update({"kills": 1, "with uncommitted writes": progress.is_uncommitted})
    print(dict(tally))


@pytest.mark.folder_only
def test_one_scrub_does_not_write_off_that_of_a_process_that_died(open_quickly, store, monkeypatch):
    memory, other, empty_the_log = open_quickly(), open_quickly(), sqlite._empty_the_log
    first, second = fill(memory, 2)
    monkeypatch.setattr(other._access.store.database, "scrub", lambda: None)  # it dies before that

    monkeypatch.setattr(sqlite, "only_writer", lambda *_: nullcontext())  # as on Windows

    def empty_it_just_too_early(*arguments):
        outcome = empty_the_log(*arguments)
        other.forget(second.id)
        return outcome

    with patch.object(sqlite, "_empty_the_log", empty_it_just_too_early):
        memory.forget(first.id)
    assert word(1).encode() in stored_bytes(store)
    open_quickly()
    assert word(1).encode() not in stored_bytes(store)


def states_of(work):
    """Before the work, and after each of its steps."""
    states = [work.state()]
    with begun(work) as memory:
        work.run(memory, lambda *_: states.append(work.state()))
    assert len(states) > 1 and all(states.count(state) == 1 for state in states)
    return states


@contextmanager
def begun(work):
    memory = work.begin()
    yield memory
    if memory:
        memory.close()


def kill(work, way, point):
    """At every other point, another process has the store open all the while."""
    with ExitStack() as stack:
        bystander = work.has_bystander and hash(point) % 2 and stack.enter_context(work.open())
        look = (lambda: contents(bystander.list())) if bystander else (lambda: None)
        progress = run_until(work.run, work.begin, way, point, look)
        if isinstance(work.store, str):  # the server may still be at the victim's last commit
            with closing(open_database(work.store)) as database, database.transaction():
                pass
        if bystander:
            with work.open() as newcomer:
                assert everything(bystander) == everything(newcomer)
    return progress
