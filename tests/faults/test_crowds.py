"""Many processes, threads and tasks on one store."""

import asyncio
import json
import logging
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from http.client import HTTPConnection

import pytest

from tests.faults.harness import IS_FULL, ROUNDS, child, failed_checks, forks, open_store
from tests.support import PATIENCE, ROOT, contents, user, wait_until, word

PROCESSES, HANDS = 8, 4  # in each process, two threads and two tasks


@pytest.mark.usefixtures("quick_keys")
@pytest.mark.parametrize("key", [None, "secret"])
def test_eight_processes_create_one_store_at_the_same_moment(new_store, clock, key):
    def create(store, number):
        barrier.wait()
        with open_store(store, clock, encryption_key=key) as memory:
            memory.remember(word(number))

    barrier = forks.Barrier(PROCESSES, timeout=PATIENCE)
    for store in (new_store() for _ in range(ROUNDS)):
        together(create, store)
        with open_store(store, clock, encryption_key=key) as memory:
            assert sorted(contents(memory.list())) == [word(n) for n in range(PROCESSES)]


def test_eight_processes_with_threads_and_tasks_lose_no_update(open_quickly, store, clock, caplog):
    # Then every recall counts, however soon after the last.
    config = {"vividness": {"massed_within": 0}}
    memory = open_quickly(config=config)
    shared = memory.remember("wording 0")
    numbers = range(1, PROCESSES * HANDS * ROUNDS + 1)
    barrier = forks.Barrier(PROCESSES, timeout=PATIENCE * ROUNDS)

    def in_a_thread(mine, numbers):
        for number in numbers:
            mine.update(shared.id, f"wording {number}")
            mine.reinforce([shared.id])
            mine.sessions.append("chat", [user(word(number))])
            mine.scoped(user="bob").observe([user("Everybody sends this", id="once")])
            mine.forget(mine.remember(word(number + 5000)).id)
            note = mine.remember(word(number))
            assert mine.recall(word(number), 1)[0].memory == note

    async def in_a_task(mine, numbers):
        for number in numbers:
            await mine.aupdate(shared.id, f"wording {number}")
            await mine.areinforce([shared.id])
            mine.sessions.append("chat", [user(word(number))])
            await mine.aobserve([user(word(number))])
            await mine.asleep()

    async def in_a_process(mine, numbers):
        await asyncio.gather(
            *(asyncio.to_thread(in_a_thread, mine, numbers[n::HANDS]) for n in (0, 1)),
            *(in_a_task(mine, numbers[n::HANDS]) for n in (2, 3)),
        )

    def work(process):
        mine = memory if process % 2 else open_store(store, clock, config=config)
        barrier.wait()
        asyncio.run(in_a_process(mine, numbers[process::PROCESSES]))
        barrier.wait()
        assert [r.getMessage() for r in caplog.records if r.levelno >= logging.WARNING] == []
        return sorted(contents(mine.list(limit=1000)))

    seen, words = together(work), [word(number) for number in numbers]
    final = memory.get(shared.id)
    assert seen == [[final.content, *words]] * PROCESSES
    assert sorted(contents([final, *final.history])) == sorted(
        f"wording {number}" for number in (0, *numbers)
    )
    assert memory.reports.strength(shared.id).recalls == len(numbers)
    assert sorted(line["content"] for line in memory.sessions.transcript("chat")) == words
    assert memory.scoped(user="bob").stats().memories == 1
    assert failed_checks(memory) == {}


def test_of_eight_processes_one_is_handed_each_reminder(open_quickly, clock):
    memory, barrier = open_quickly(), forks.Barrier(PROCESSES, timeout=PATIENCE)
    for number in range(5):
        memory.timeline.remind(word(number), clock.now + timedelta(hours=1))
    clock.advance(hours=2)

    def work(_):
        barrier.wait()
        return len(memory.timeline.fire()), memory.sessions.start().number

    fired, sessions = zip(*together(work), strict=True)
    assert sum(fired) == 5 and sorted(sessions) == list(range(1, PROCESSES + 1))


def together(work, *arguments):
    with ExitStack() as stack:
        children = [stack.enter_context(child(work, *arguments, n)) for n in range(PROCESSES)]
        return [one.result() for one in children]


# The quick subset pairs each kind of worker with one database.
SERVERS = [("folder", "sync"), ("postgres", "gthread"), ("folder", "gthread"), ("postgres", "sync")]


@pytest.mark.folder_only  # it names its databases itself
@pytest.mark.parametrize(("database", "workers"), SERVERS if IS_FULL else SERVERS[:2])
def test_gunicorn_with_preload(store, workers, tmp_path):
    numbers = range(1000, 1000 + (200 if IS_FULL else 24))
    with (
        gunicorn(store, workers, tmp_path / "log") as (server, ask),
        ThreadPoolExecutor(8) as clients,
    ):

        def answered_by(count):
            answers = clients.map(ask, ["/read/0"] * 8)
            processes.update(answer["process"] for answer in answers)
            return len(processes) == count

        processes, written = set(), []
        for quarter in range(4):  # each new worker is forked while the others are at work
            writing = clients.map(ask, [f"/write/{number}" for number in numbers[quarter::4]])
            if quarter:
                server.send_signal(signal.SIGTTIN)
            written += writing
            wait_until(lambda count=quarter + 1: answered_by(count))
        read = list(clients.map(ask, [f"/read/{number}" for number in numbers]))
    assert len({answer["process"] for answer in written + read}) > 1
    for number, answer in zip(numbers, read, strict=True):
        assert answer["found"] == [word(number), "I keep bees in the garden"]
        assert answer["recalls"] == answer["wordings"] == len(numbers)
    log = (tmp_path / "log").read_text()
    assert not any(sign in log for sign in ("Traceback", "[ERROR]", "[CRITICAL]", "failed")), log


@contextmanager
def gunicorn(store, workers, log):
    with socket.create_server(("127.0.0.1", 0)) as listener, log.open("w") as output:
        command = [
            *(sys.executable, "-m", "gunicorn", "--preload", "--workers=1"),
            *(f"--worker-class={workers}", f"--threads={1 if workers == 'sync' else 4}"),
            *(f"--bind=fd://{listener.fileno()}", f"--timeout={PATIENCE}", "--no-control-socket"),
            f"tests.faults.web_app:create({str(store)!r})",
        ]
        server = subprocess.Popen(
            command, cwd=ROOT, pass_fds=[listener.fileno()], stdout=output, stderr=output
        )
        address = listener.getsockname()

    def ask(path):
        connection = HTTPConnection(*address, timeout=PATIENCE)
        connection.request("POST", path, headers={"Connection": "close"})
        with connection.getresponse() as response:
            assert response.status == 200, log.read_text()
            return json.load(response)

    try:
        yield server, ask
        server.terminate()
        assert server.wait(PATIENCE) == 0
    finally:
        server.terminate()
        server.wait()
        print(log.read_text())
