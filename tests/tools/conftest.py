import pytest

from tests.tools.support import ALL, scripted_llm


@pytest.fixture
def plain(open_memory):
    """Keywords only, and nothing in the background."""
    config = {"sleep": {"automatic": False}}
    return open_memory(embedder=False, chroma=False, llm=scripted_llm, config=config)


@pytest.fixture
def use(plain):
    """Calls a tool, and returns what a model would read."""
    return lambda name, **arguments: ALL[name].run(plain, arguments).model_dump(mode="json")
