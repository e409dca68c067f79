"""Many users and several stateless workers, reading and writing one store.

    python benchmarks/load.py STORE [--chroma URL] [--users 10000] [--memories 1000000]

STORE is a folder or a postgresql:// URL, which is filled first if need be. docs/benchmarks.md
gives the method. It needs Linux, for the figures in /proc.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # numpy reads these as it loads

import argparse
import multiprocessing
import random
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from corpus import Conversation, load, progress
from workload import messages

from vividmemory import Memory, VividMemory, VividMemoryError
from vividmemory.embedding.minilm import MiniLM

MIX = {"context": 60, "recall": 10, "observe": 20, "reinforce": 9, "forget": 1}
ACTIVE_USERS, ACTIVE_SHARE = 0.05, 0.8  # a twentieth of the users make four calls in five
HEAVY_EVERY, HEAVY_TIMES = 100, 20  # one user in a hundred has twenty times as many memories
DISTINCT_TEXTS = 10_000


@dataclass
class SessionCounter:
    seconds: dict[tuple[str, str], list[float]] = field(default_factory=lambda: defaultdict(list))
    errors: Counter[str] = field(default_factory=Counter)
    checked: int = 0
    foreign: int = 0
    degraded: int = 0
    footprints: list[tuple[int, int]] = field(default_factory=list)
    """Megabytes and open files, at the end of each minute."""


def shares(users: int, memories: int) -> list[int]:
    weights = np.where(np.arange(users) % HEAVY_EVERY == 0, HEAVY_TIMES, 1)
    return np.diff(np.r_[0, weights.cumsum() * memories // weights.sum()]).tolist()


def stamped(message: dict[str, Any], user: int) -> dict[str, Any]:
    """All users say the same things, so only this tells whose a result is."""
    return {**message, "metadata": {"owner": user}}


def fill(options: argparse.Namespace, conversations: list[Conversation]) -> None:
    texts = list(islice(messages(conversations, seed=0), DISTINCT_TEXTS))
    encoder, known = MiniLM(), {}

    def precomputed(batch: list[str]) -> list[Any]:
        if new := [text for text in batch if text not in known]:
            known.update(zip(new, encoder.embed(new), strict=True))
        return [known[text] for text in batch]

    config, now = {"cache": {"users": 1}}, datetime.now(UTC)
    with VividMemory(options.store, embedder=precomputed, chroma=False, config=config) as memory:
        there, sizes = set(memory.admin.users()), shares(options.users, options.memories)
        for user in progress([u for u in range(options.users) if str(u) not in there], "Filling"):
            said = random.Random(user).sample(texts, sizes[user])
            memory.scoped(user=user).observe(
                stamped(one, user) | {"session": f"s{n // 20}", "at": now - timedelta(hours=ago)}
                for n, (one, ago) in enumerate(zip(said, range(len(said), 0, -1), strict=True))
            )


class Worker:
    """It calls without pause, for any user: nothing routes a user to the same worker twice."""

    def __init__(self, memory: VividMemory, conversations: list[Conversation], seed: int) -> None:
        self.tally, self._memory, self._rng = SessionCounter(), memory, random.Random(seed)
        self._questions = [q.question for one in conversations for q in one.questions]
        self._said = messages(conversations, seed)
        self._stored: dict[int, str] = {}  # by user, an id that no other worker will forget

    def call_once(self, users: int) -> None:
        is_active = self._rng.random() < ACTIVE_SHARE
        user = self._rng.randrange(max(1, int(users * ACTIVE_USERS)) if is_active else users)
        (verb,) = self._rng.choices(list(MIX), list(MIX.values()))
        if verb in ("reinforce", "forget") and user not in self._stored:
            verb = "observe"
        view = self._memory.scoped(user=user, session="live")
        is_warm = view._access.owner in view._access.store._replicas._sizes
        start = time.perf_counter()
        try:
            results = self._call(view, user, verb)
        except VividMemoryError as error:
            self.tally.errors[str(error)] += 1
            return
        self.tally.seconds[verb, "warm" if is_warm else "cold"].append(time.perf_counter() - start)
        self.tally.checked += len(results)
        self.tally.foreign += sum(one.metadata["owner"] != user for one in results)
        chroma = view._access.store.chroma
        self.tally.degraded += bool(chroma and chroma.problem)

    def _call(self, view: VividMemory, user: int, verb: str) -> list[Memory]:
        if verb == "context":
            return list(view.context(self._rng.choice(self._questions)).memories)
        if verb == "recall":
            return [hit.memory for hit in view.recall(self._rng.choice(self._questions))]
        if verb == "observe":
            turns = view.observe(stamped(one, user) for one in islice(self._said, 2))
            self._stored[user] = turns[-1].id
            return turns
        if verb == "reinforce":
            view.reinforce([self._stored[user]])
        else:
            view.forget(self._stored.pop(user))
        return []


def work(options: argparse.Namespace, seed: int) -> SessionCounter:
    config = {"cache": {"memories": options.cached_memories}}
    with VividMemory(options.store, chroma=options.chroma, config=config) as memory:
        worker = Worker(memory, load(options.conversations), seed)
        memory.scoped(user=1).recall("Load the encoder before the clock starts")
        start = time.monotonic()
        for minute in range(1, options.minutes + 1):
            while time.monotonic() < start + 60 * minute:
                worker.call_once(options.users)
            worker.tally.footprints.append(footprint())
    return worker.tally


def footprint() -> tuple[int, int]:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") >> 20, len(list(Path("/proc/self/fd").iterdir()))


def report(tallies: list[SessionCounter], minutes: int) -> bool:
    seconds = defaultdict(list)
    for tally in tallies:
        for key, times in tally.seconds.items():
            seconds[key] += times
    calls = sum(map(len, seconds.values()))
    print(f"{calls:,} calls, {calls / minutes / 60:.0f} a second\n")
    print(f"{'':<16}{'calls':>8}{'p50 ms':>9}{'p99 ms':>9}")
    for (verb, warmth), times in sorted(seconds.items()):
        p50, p99 = np.percentile(times, [50, 99]) * 1000
        print(f"{verb:<10}{warmth:<6}{len(times):>8,}{p50:>9.1f}{p99:>9.1f}")
    megabytes, files = np.max([tally.footprints for tally in tallies], axis=0).T
    print("\nThe largest worker, by minute\nMB:        ", *megabytes, "\nOpen files:", *files)
    errors = sum((tally.errors for tally in tallies), Counter())
    checked, foreign, degraded = (
        sum(getattr(tally, name) for tally in tallies)
        for name in ("checked", "foreign", "degraded")
    )
    print(f"\n{errors.total()} errors; {degraded} calls with Chroma down")
    print(f"{foreign} of {checked:,} results were another user's")
    for message, times in errors.most_common(5):
        print(f"{times} x {message}")
    return not errors and not foreign


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("--chroma", metavar="URL")
    parser.add_argument("--conversations", type=Path)
    numbers = {"users": 10_000, "memories": 1_000_000, "workers": 4, "minutes": 10}
    for name, default in (numbers | {"cached-memories": 100_000}).items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    fill(options, load(options.conversations))
    if options.minutes:
        with ProcessPoolExecutor(options.workers, multiprocessing.get_context("spawn")) as pool:
            seeds = [random.getrandbits(32) for _ in range(options.workers)]  # new texts each run
            tallies = list(pool.map(work, [options] * options.workers, seeds))
        sys.exit(0 if report(tallies, options.minutes) else 1)


if __name__ == "__main__":
    main()
