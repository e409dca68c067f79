import pytest

from tests.compatibility.readings import FORMATS, KEYS
from vividmemory import VividMemory

STORES = ["plain", "encrypted", "plain in PostgreSQL", "encrypted in PostgreSQL"]


@pytest.fixture(params=FORMATS, ids="format {}".format)
def made(request):
    """The files of one format. A module that is about one format overrides it."""
    return FORMATS[request.param]


@pytest.fixture(params=[*STORES, "export"])
def source(request):
    return request.param


@pytest.fixture
def reopen(made, source, request, tmp_path):
    name, _, server = source.partition(" in ")
    if source == "export":
        place = tmp_path / "imported"
    elif server:
        place = request.getfixturevalue("postgres").new_store()
    else:
        place = made.copy_of(name, tmp_path)
    return lambda: VividMemory(place, encryption_key=KEYS.get(name, False), clock=lambda: made.now)


@pytest.fixture
def old(made, source, reopen, tmp_path):
    """The first user's view."""
    name, _, server = source.partition(" in ")
    with reopen() as memory:
        first = memory.scoped(**made.views["first user"])
        if source == "export":
            report = first.admin.import_file(made.folder / "export.jsonl")
            assert (report.skipped, report.unplaced, report.problems) == (0, {}, ())
        elif server:
            memory.admin.restore(made.copy_of(name, tmp_path))
        yield first
