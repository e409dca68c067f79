"""What the fault tests share. `make faults` sets FAULTS=full."""

import multiprocessing
import os
import traceback
from contextlib import contextmanager
from dataclasses import astuple

from tests.support import PATIENCE, MirrorEncoder
from vividmemory import VividMemory

IS_FULL = os.environ.get("FAULTS") == "full"
SEED = int(os.environ.get("FAULTS_SEED", "0"))
ROUNDS = 10 if IS_FULL else 1
USERS = ("ann", "bob")
VISIT = """
    import sqlite3, sys
    connection = sqlite3.connect(sys.argv[1])
    connection.execute("SELECT * FROM vividmemory").fetchall()
    connection.close()  # which removes the log, if nobody else seems to be using it
"""

forks = multiprocessing.get_context("fork")  # a child then has no imports to wait for


def open_store(store, clock, **options):
    defaults = {"embedder": MirrorEncoder(), "chroma": False, "user": USERS[0]}
    return VividMemory(store, clock=clock, **defaults | options)


def everything(memory):
    """What the users can see, without the ids, which differ from store to store."""
    seen = {}
    for name in USERS:
        view = memory.scoped(user=name)
        kept = {one.id: one for one in view.list(limit=10_000)}
        seen[name] = sorted(
            (
                one.content,
                [earlier.content for earlier in one.history],
                kept[one.merged_into].content if one.merged_into else "",
                astuple(view.reports.strength(one.id)),
                one.is_hidden,
            )
            for one in kept.values()
        )
        seen[name, "transcript"] = [line.message for line in view.sessions._stored("chat").values()]
        seen[name, "insights"] = sorted(insight.text for insight in view.insights.list())
    return seen


def failed_checks(memory):
    return {one.name: one.detail for one in memory.admin.check() if one.status == "failed"}


class Child:
    def __init__(self, work, *arguments):
        self._results, sender = forks.Pipe(duplex=False)

        def run():
            try:
                sender.send((work(*arguments), None))
            except BaseException:  # noqa: BLE001 - pytest's failures included; the parent raises it
                sender.send((None, traceback.format_exc()))

        self.process = forks.Process(target=run)
        self.process.start()
        sender.close()

    def result(self):
        """EOFError if it died without one."""
        assert self._results.poll(PATIENCE * ROUNDS), "the child hangs"
        value, failure = self._results.recv()
        assert failure is None, failure
        return value


@contextmanager
def child(work, *arguments):
    started = Child(work, *arguments)
    try:
        yield started
    finally:
        started.process.kill()
        started.process.join()


def in_a_child(work, *arguments):
    with child(work, *arguments) as started:
        return started.result()
