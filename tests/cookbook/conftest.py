import os
import threading

import pytest

from tests.cookbook.provider import Provider


@pytest.fixture
def provider(monkeypatch):
    """OpenAI is the mock, and the developer's own keys are out of reach."""
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        monkeypatch.delenv(name)
    with Provider() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()
