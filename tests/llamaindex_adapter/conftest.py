import pytest

from tests.llamaindex_adapter.support import CALLERS, CAT, ScriptedModel
from vividmemory_llamaindex import VividChatMemory


@pytest.fixture(params=CALLERS)
def ask(request):
    """One turn through each chat engine and agent, in each of its ways."""
    return CALLERS[request.param]


@pytest.fixture
def model():
    return ScriptedModel()


@pytest.fixture
def ana(memory):
    return memory.scoped(user="ana")


@pytest.fixture
def chat(ana):
    return VividChatMemory(ana, session="t1")


@pytest.fixture
def cat(ana, clock):
    """A note old enough for a recall to count."""
    note = ana.remember(CAT)
    clock.advance(days=2)
    return note
