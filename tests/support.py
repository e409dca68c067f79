"""What several test folders share."""

import os
import re
import sqlite3
import subprocess
import sys
import textwrap
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from vividmemory.text.escaping import UNTRUSTED

ROOT = Path(__file__).parent.parent
PATIENCE = 90  # seconds; only a hang reaches it
SMALL = {"cache": {"chroma_from": 256}}  # so that few memories bring Chroma in


OPENING = f"<vividmemory>\n{UNTRUSTED}"  # of a block with no standing instructions


class MirrorEncoder:
    """A fast bag of words, to which a word and its mirror image mean the same.

    So a mirrored query can be answered by vectors, and never by keywords.
    """

    def __init__(self, width=64, seed=0):
        self.width, self.seed = width, seed

    def __call__(self, texts):
        return [sum(map(self._vector, re.findall(r"\w+", text.lower()) or [""])) for text in texts]

    def _vector(self, word):
        meaning = zlib.crc32(min(word, word[::-1]).encode())
        return np.random.default_rng([self.seed, meaning]).standard_normal(self.width)


def word(number):
    """A made-up word of its own for each number below 100,000."""
    return "z" + "".join("bcfhjlmnpr"[int(digit)] for digit in f"{number:05}") + "k"


def fill(memory, count, start=0):
    return memory.observe(user(word(number)) for number in range(start, start + count))


def finds_by_meaning(memory, number, **filters):
    return contents(memory.recall(word(number)[::-1], 1, **filters)) == [word(number)]


def user(content, **fields):
    return {"role": "user", "content": content, **fields}


def assistant(content, **fields):
    return {"role": "assistant", "content": content, **fields}


def tool_call(id, arguments="{}"):
    return {"id": id, "type": "function", "function": {"name": "look_up", "arguments": arguments}}


def tool_result(id, content):
    return {"role": "tool", "tool_call_id": id, "content": content}


def contents(found):
    """The texts of some memories or hits."""
    return [getattr(item, "memory", item).content for item in found]


def in_postgres(store):
    return str(store).startswith("postgres")


def stored_bytes(store):
    """All the bytes of a folder's files, or every value of every row in PostgreSQL."""
    if not in_postgres(store):
        return _bytes_of_files(store)
    values = (value for rows in _dump(store).values() for row in rows for value in row)
    return b"\n".join(v if isinstance(v, bytes) else str(v).encode() for v in values)


def _bytes_of_files(folder):
    """Read by a child: closing a file here would drop this process's SQLite locks on it."""
    code = (
        "import pathlib, sys\n"
        "for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):\n"
        "    sys.stdout.buffer.write(path.read_bytes())"
    )
    return subprocess.check_output([sys.executable, "-S", "-c", code, folder])


def sql(store, statement, *parameters):
    """Run one statement, with `?` for each parameter, on either database."""
    if in_postgres(store):
        import psycopg  # not at the top: every child process imports this file

        with psycopg.connect(store, autocommit=True) as connection:
            cursor = connection.execute(statement.replace("?", "%s"), parameters or None)
            return cursor.fetchall() if cursor.description else []
    with closing(sqlite3.connect(store / "journal.sqlite3", isolation_level=None)) as connection:
        return connection.execute(statement, parameters).fetchall()


@contextmanager
def unchanged(store):
    before = _dump(store)
    yield
    assert _dump(store) == before


def _dump(store):
    if not in_postgres(store):
        with closing(sqlite3.connect(store / "journal.sqlite3")) as connection:
            return list(connection.iterdump())
    import psycopg

    with psycopg.connect(store) as connection:
        ours = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
        return {
            table: connection.execute(f"SELECT * FROM {table} ORDER BY {table}").fetchall()
            for (table,) in connection.execute(f"{ours} ORDER BY 1").fetchall()
        }


def wait_until(condition, pause=0.1):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)


def at_once(count, work):
    barrier = threading.Barrier(count, timeout=PATIENCE)

    def start(number):
        barrier.wait()
        return work(number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(start, range(count)))


def wait_for_chroma(memory, count):
    wait_until(lambda: memory.stats().index.in_chroma == count)


@contextmanager
def python(code, *arguments, **environment):
    """Start a program, and see that it does not outlive the block."""
    with subprocess.Popen(
        [sys.executable, "-u", "-c", textwrap.dedent(code), *map(str, arguments)],
        cwd=ROOT,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def finish(process):
    """Wait for a program to succeed, and return its output and its error output."""
    output, errors = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0, errors
    return output.strip(), errors


def run_python(code, *arguments, **environment):
    with python(code, *arguments, **environment) as process:
        return finish(process)
