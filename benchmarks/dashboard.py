"""How long the dashboard's routes take, over HTTP, while an agent writes to the same store.

    python benchmarks/dashboard.py [CONVERSATIONS] [--size 100000] [--store FOLDER]

Before each request another connection stores a turn, so that no answer can be a cached one.
It reads the server's CPU time from /proc, and so needs Linux.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # numpy reads these as it loads

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

from corpus import Conversation, load
from workload import fill, messages, open_store

from vividmemory import VividMemory

CALLS = 15
FACTS = 400
Ask = Callable[..., Any]


def client(url: str) -> Ask:
    address, _, token = url.strip().partition("/?token=")
    opener = build_opener(ProxyHandler({}))

    def ask(path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {token}"}
        with opener.open(Request(f"{address}/api{path}", data, headers)) as response:
            return json.load(response)

    return ask


def requests(ask: Ask, questions: list[str], ids: list[str]) -> dict[str, Callable[[], object]]:
    pick = random.Random(0).choice
    sessions = [one["session"] for one in ask("/conversations")["items"] if one["session"]]
    return {
        "frame": lambda: ask("/store"),
        "profile": lambda: ask("/profile"),
        "overview": lambda: ask("/overview"),
        "browse": lambda: ask("/memories"),
        "browse, a late page": lambda: ask(f"/memories?offset={len(ids) - 25}"),
        "browse, filtered": lambda: ask("/memories?tier=warm&kind=turn&since=2025-01-01"),
        "search": lambda: ask(f"/memories?q={quote(pick(questions))}"),
        "one memory": lambda: ask(f"/memories/{pick(ids)}"),
        "why this?": lambda: ask("/explain", {"query": pick(questions), "days": 30}),
        "conversations": lambda: ask("/conversations"),
        "replay": lambda: ask(f"/replay?name={quote(pick(sessions))}"),
        "neighbours": lambda: ask(f"/memories/{pick(ids)}/neighbours"),
        "graph": lambda: ask("/graph"),
        "graph, around one": lambda: ask(f"/graph?around={pick(ids)}"),
        "graph, 300 around one": lambda: ask(f"/graph?limit=300&around={pick(ids)}"),
        "facts": lambda: ask("/facts"),
        "plans": lambda: ask("/plans"),
        "sleep": lambda: ask("/sleep"),
        "settings": lambda: ask("/settings"),
        "bulk preview": lambda: ask("/bulk/edit", {"ids": ids[:25], "trust": 0.5, "dry_run": True}),
    }


def cpu_seconds(pid: int) -> float:
    """Unlike the clock's time, it is much the same on a busy machine."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def measure(agent: VividMemory, folder: Path, conversations: list[Conversation]) -> None:
    ids = [memory.id for memory in agent.list(limit=10**9) if not memory.is_withheld]
    for number in range(FACTS):
        agent.facts.add(
            f"Person {number // 4}", "lives in", f"Town {number}", sources=[ids[number]]
        )
    questions = [question.question for one in conversations for question in one.questions]
    turns, start = messages(conversations, seed=1), time.perf_counter()
    command = [sys.executable, "-m", "vividmemory_cli", "dashboard", "--no-browser", "--port=0"]
    with subprocess.Popen([*command, f"--store={folder}"], stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            ask = client(server.stdout.readline().decode())
            print(f"{len(ids):,} memories. The URL came after {time.perf_counter() - start:.0f} s.")
            print("| Request | Median ms | Slowest ms | CPU ms |\n|---|---|---|---|")
            for name, request in requests(ask, questions, ids).items():
                times, used = [], cpu_seconds(server.pid)
                for _ in range(CALLS):
                    agent.observe([next(turns)], session="now")
                    start = time.perf_counter()
                    request()
                    times.append(1000 * (time.perf_counter() - start))
                cpu = 1000 * (cpu_seconds(server.pid) - used) / CALLS
                print(
                    f"| {name} | {median(times):.0f} | {max(times):.0f} | {cpu:.0f} |", flush=True
                )
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversations", nargs="?", type=Path)
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--store", type=Path, help="Copy this store, and fill none.")
    options = parser.parse_args()
    conversations = load(options.conversations)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "store")
        if options.store:
            shutil.copytree(options.store, folder)
        else:
            fill(folder, conversations, options.size)
        with open_store(folder, chroma=False) as agent:
            measure(agent, folder, conversations)


if __name__ == "__main__":
    main()
