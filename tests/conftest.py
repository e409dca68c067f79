from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import settings

from tests.servers import postgres as servers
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


@pytest.fixture(autouse=True)
def no_key_from_the_environment(monkeypatch):
    monkeypatch.delenv("VIVIDMEMORY_ENCRYPTION_KEY", raising=False)


@pytest.fixture
def clock():
    return Clock()


def pytest_addoption(parser):
    parser.addoption(
        "--postgres", action="store_true", help="Keep every test's store in PostgreSQL."
    )


@pytest.fixture(scope="session")
def postgres():
    if not servers.programs():
        pytest.skip("PostgreSQL is not installed (apt-get install postgresql)")
    with servers.running(fsync="off") as server:  # no test cuts the power
        yield server


@pytest.fixture
def store(request, tmp_path):
    if request.config.getoption("--postgres"):
        return request.getfixturevalue("postgres").new_store()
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
