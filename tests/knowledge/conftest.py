import pytest


@pytest.fixture
def opened(open_memory):
    """Keywords only, with a model and settings."""

    def opened(llm=None, **config):
        return open_memory(embedder=False, llm=llm, config=config)

    return opened


@pytest.fixture
def plain(opened):
    return opened()
