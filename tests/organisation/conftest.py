import functools

import pytest


@pytest.fixture
def open_memory(open_memory):
    """Without an encoder: nothing here depends on meaning."""
    return functools.partial(open_memory, embedder=False)
