import os

import pytest


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    """None of the developer's settings."""
    for name in [name for name in os.environ if name.startswith("VIVIDMEMORY_")]:
        monkeypatch.delenv(name)


@pytest.fixture(params=["auto", "legacy"])
def mode(request):
    """How the client chooses a protocol version."""
    return request.param
