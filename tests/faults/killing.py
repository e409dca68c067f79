"""Running work in a forked child, and ending it with SIGKILL at a chosen point."""

import ctypes
import os
import signal
import sqlite3
import time
from contextlib import suppress

from sqlalchemy import Connection, Engine, event

from tests.faults.harness import child, forks
from tests.support import PATIENCE

WAYS = ("statement", "commit", "moment")


class Progress(ctypes.Structure):
    """In shared memory, so that it outlives the child."""

    _fields_ = (
        ("statement", ctypes.c_int),
        ("commit", ctypes.c_int),  # counted just before each, and just after
        ("moment", ctypes.c_double),  # the seconds that all of the work took
        ("acknowledged", ctypes.c_int),
        ("is_uncommitted", ctypes.c_bool),
        ("is_finished", ctypes.c_bool),
    )


def run_until(work, memory_of, way=None, point=None, meanwhile=lambda: None):
    """`work(memory, acknowledge)` dies at a statement's or commit's number, or after some seconds.

    Without a `way` it runs to its end, which shows how many points there are.
    """
    progress, has_begun = forks.RawValue(Progress), forks.Semaphore(0)

    def count(what):
        setattr(progress, what, getattr(progress, what) + 1)
        if (what, getattr(progress, what)) == (way, point):
            os.kill(os.getpid(), signal.SIGKILL)

    def before_statement(_connection, _cursor, statement, *_):
        if statement.lstrip().startswith(("INSERT", "UPDATE", "DELETE", "CREATE", "ALTER")):
            progress.is_uncommitted = True
        count("statement")

    def commit(connection, commit=Connection.commit):
        count("commit")
        commit(connection)
        progress.is_uncommitted = False
        count("commit")

    def victim():
        event.listen(Engine, "connect", _spill_early)
        memory = memory_of()
        event.listen(Engine, "before_cursor_execute", before_statement)
        Connection.commit = commit
        has_begun.release()
        start = time.monotonic()
        work(memory, lambda *_: count("acknowledged"))
        progress.moment, progress.is_finished = time.monotonic() - start, True

    with child(victim) as started:
        assert has_begun.acquire(timeout=PATIENCE), started.result()
        meanwhile()
        if way == "moment":
            time.sleep(point)
            started.process.kill()
        with suppress(EOFError):
            started.result()
        started.process.join(PATIENCE)
        assert progress.is_finished or started.process.exitcode == -signal.SIGKILL
    return progress


def draw_point(rng, way, whole):
    most = getattr(whole, way)
    return rng.uniform(0, most) if way == "moment" else rng.randint(1, most)


def _spill_early(connection, _record):
    """So that a small transaction's pages reach the file before its commit, as a large one's do."""
    if isinstance(connection, sqlite3.Connection):
        connection.execute("PRAGMA cache_size=2")
