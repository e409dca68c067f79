from itertools import count
from random import Random

import pytest


@pytest.fixture
def configured(open_memory, tmp_path):
    """Opens a new, keyword-only store. Each keyword is a section of the config."""
    numbers = count()

    def configured(profile="assistant", **config):
        folder = tmp_path / f"store-{next(numbers)}"
        return open_memory(folder, embedder=False, profile=profile, rng=Random(1), config=config)

    return configured
