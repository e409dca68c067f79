from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import settings

from vividmemory import VividMemory

pytest.register_assert_rewrite("tests.support")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
settings.load_profile("seeded")


class Clock:
    """Starts on Wednesday 17 June 2026, and moves only when told to."""

    def __init__(self):
        self.now = datetime(2026, 6, 17, 9, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **duration):
        self.now += timedelta(**duration)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def open_memory(store, clock):
    """Opens the test's store with any options, and closes it afterwards."""
    opened = []

    def open_memory(folder=store, **options):
        opened.append(VividMemory(folder, **{"clock": clock, **options}))
        return opened[-1]

    yield open_memory
    for memory in opened:
        memory.close()


@pytest.fixture
def memory(open_memory):
    return open_memory()
