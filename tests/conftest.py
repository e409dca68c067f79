import os
import time
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from hypothesis import settings

from tests.servers import postgres as servers
from vividmemory import VividMemory

pytest.register_assert_rewrite("tests.support")

# With no time zone given, days are the host's.
os.environ["TZ"] = "UTC"
time.tzset()

# The Agents SDK would upload traces, and Pydantic AI would look for a newer release.
os.environ |= {"OPENAI_AGENTS_DISABLE_TRACING": "1", "PYDANTIC_AI_NO_VERSION_CHECK": "1"}

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
settings.load_profile("seeded")

# These run once on each database, unless marked `folder_only` or `postgres_only`.
ON_BOTH = (
    "tests/storage/",
    "tests/faults/",
    "tests/embedding/test_reindex.py",
    "tests/engine/test_scopes.py",
    "tests/engine/test_verbs.py",
    "tests/namespaces/test_sessions.py",
    "tests/write/test_idempotency.py",
)

# These are marked `slow`, as is every test on PostgreSQL.
SLOW = (
    "tests/faults/",
    "tests/slow/",
    "tests/dashboard/test_browser",
    "tests/storage/test_chroma_server.py",
)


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


@pytest.fixture
def host_in_denver(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "America/Denver")
        time.tzset()
        yield
    time.tzset()


def pytest_addoption(parser):
    parser.addoption(
        "--postgres", action="store_true", help="Keep every test's store in PostgreSQL."
    )


def is_folder_only(test):
    return test.get_closest_marker("folder_only")


def pytest_generate_tests(metafunc):
    test = metafunc.definition
    is_marked = is_folder_only(test) or test.get_closest_marker("postgres_only")
    if "database" in metafunc.fixturenames and test.nodeid.startswith(ON_BOTH) and not is_marked:
        both = ["postgres"] if test.config.getoption("--postgres") else ["folder", "postgres"]
        metafunc.parametrize("database", both)


def is_on_postgres(test):
    parameters = test.callspec.params if hasattr(test, "callspec") else {}
    return (
        parameters.get("database") == "postgres"
        or str(parameters.get("source")).endswith(" in PostgreSQL")  # tests/compatibility
        or "postgres" in test.fixturenames
        or test.get_closest_marker("postgres_only")
    )


def pytest_itemcollected(item):
    if item.nodeid.startswith(SLOW) or is_on_postgres(item):
        item.add_marker("slow")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--postgres"):
        config.hook.pytest_deselected(items=[item for item in items if is_folder_only(item)])
        items[:] = [item for item in items if not is_folder_only(item)]


@pytest.fixture(scope="session")
def postgres():
    if not servers.programs():
        pytest.skip("PostgreSQL is not installed (apt-get install postgresql)")
    with servers.running(fsync="off", max_connections=200) as server:  # no test cuts the power
        yield server


@pytest.fixture
def database(request):
    """Where the test's store is: "folder" or "postgres"."""
    wanted = request.config.getoption("--postgres")
    return "postgres" if wanted or request.node.get_closest_marker("postgres_only") else "folder"


@pytest.fixture
def store(request, database, tmp_path):
    """A folder's path, or a URL as text."""
    if database == "postgres":
        return request.getfixturevalue("postgres").new_store()
    return tmp_path / "store"


@pytest.fixture
def open_memory(request, store, clock):
    """Opens the test's store with any options, and closes it afterwards."""
    opened, defaults = [], {"clock": clock}
    if request.node.get_closest_marker("no_encoder"):
        defaults["embedder"] = False

    def open_memory(folder=store, **options):
        opened.append(VividMemory(folder, **defaults | options))
        return opened[-1]

    yield open_memory
    for memory in opened:
        memory.close()


@pytest.fixture
def memory(open_memory):
    return open_memory()


@pytest.fixture
def opened(open_memory):
    """Opens the test's store with keywords only, a model and these sections of settings."""
    return lambda llm=None, **config: open_memory(embedder=False, llm=llm, config=config)


@pytest.fixture
def plain(opened):
    return opened()


@pytest.fixture
def configured(open_memory, tmp_path):
    """Opens a new, empty store with keywords only and these sections of settings."""
    numbers = count()
    return lambda **config: open_memory(
        tmp_path / str(next(numbers)), embedder=False, config=config
    )
