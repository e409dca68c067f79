from itertools import count

import pytest


@pytest.fixture
def memory(open_memory):
    return open_memory(embedder=False)


@pytest.fixture
def configured(open_memory, tmp_path):
    """A new, empty store with these sections of settings."""
    numbers = count()
    return lambda **config: open_memory(
        tmp_path / str(next(numbers)), embedder=False, config=config
    )
