"""Upgrading what version 0.1 wrote. If one of these fails, leave format_1/ alone."""

import signal

import numpy as np
import pytest

from tests.compatibility.readings import FORMATS, KEYS, known_part
from tests.every_kind import exported
from tests.support import PATIENCE, python, sql, user, wait_until
from vividmemory import VividMemory
from vividmemory.storage.migrations import MIGRATIONS


@pytest.fixture
def made():
    return FORMATS[1]


def test_it_answers_before_it_is_upgraded(made, tmp_path):
    with VividMemory(made.copy_of("plain", tmp_path), clock=lambda: made.now) as memory:
        memory._access.store.jobs.stop()
        old = memory.scoped(**made.views["first user"])
        assert all(one.statements is None for one in old.list(limit=1000))
        assert "dachshund" in old.recall("pet dog", 1)[0].memory.content
        assert {check.status for check in old.admin.check()} == {"ok"}


def is_upgraded(view):
    return all(one.statements is not None for one in view.list(limit=1000) if one.is_from_a_person)


def assert_as_good_as_new(view, tmp_path):
    wait_until(lambda: is_upgraded(view))
    with VividMemory(tmp_path / "new", clock=view._access.now) as new:
        turns = view.list(role="user", kind="turn", limit=1000).items
        assert turns
        for turn in turns:
            (fresh,) = new.observe([user(turn.content)])
            assert turn.statements == fresh.statements
            with view._access.reading() as ours, new._access.reading() as theirs:
                assert np.array_equal(ours.vectors_of(turn.id), theirs.vectors_of(fresh.id))
    assert {check.status for check in view.admin.check()} == {"ok"}


def test_it_ends_up_as_good_as_a_new_store(old, tmp_path):
    assert_as_good_as_new(old, tmp_path)


@pytest.mark.parametrize("name", KEYS)
def test_once_upgraded_it_reads_the_same_and_so_does_its_export(made, name, tmp_path):
    store, first = made.copy_of(name, tmp_path), made.views["first user"]
    with VividMemory(store, encryption_key=KEYS[name], clock=lambda: made.now) as memory:
        wait_until(lambda: all(is_upgraded(memory.scoped(**view)) for view in made.views.values()))
    assert sql(store, "SELECT format FROM vividmemory") == [(len(MIGRATIONS),)]
    with VividMemory(store, encryption_key=KEYS[name], clock=lambda: made.now) as memory:
        made.assert_reads_back(memory, made.views)
        assert known_part(exported(memory.scoped(**first)), made.exported) == made.exported
        memory.scoped(**first).admin.export(tmp_path / "upgraded.jsonl")
    with VividMemory(tmp_path / "imported", clock=lambda: made.now) as memory:
        memory.scoped(**first).admin.import_file(tmp_path / "upgraded.jsonl")
        made.assert_reads_back(memory, ["first user"])


KILLED_WHILE_UPGRADING = """
    import os, signal, sys, threading
    from vividmemory import VividMemory
    from vividmemory.storage.journal.user_rows import UserRows
    from vividmemory.write import catch_up

    catch_up._BATCH_CHARACTERS, save, saved = 1, UserRows.save, []

    def save_and_die(*arguments):
        saved.append(save(*arguments))
        if len(saved) == 3:  # before it is committed
            os.kill(os.getpid(), signal.SIGKILL)

    UserRows.save = save_and_die
    VividMemory(sys.argv[1], encryption_key=sys.argv[2] or False, user=sys.argv[3]).list()
    threading.Event().wait()
"""


@pytest.mark.parametrize("name", KEYS)
def test_the_upgrade_survives_a_kill(made, name, tmp_path):
    store, view = made.copy_of(name, tmp_path), made.views["first user"]
    with python(KILLED_WHILE_UPGRADING, store, KEYS[name] or "", view["user"]) as process:
        assert process.wait(PATIENCE) == -signal.SIGKILL
    with VividMemory(store, encryption_key=KEYS[name], clock=lambda: made.now) as memory:
        old = memory.scoped(**view)
        with memory._access.store.reading(old._access.owner) as replica:
            assert sum(one.statements is not None for one in replica.memories.values()) == 2
        assert_as_good_as_new(old, tmp_path)
        made.assert_reads_back(memory, ["first user"])
