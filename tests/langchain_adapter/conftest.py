import asyncio

import pytest

from tests.langchain_adapter.support import CAT, ScriptedModel


def invoke(agent, given, config=None, **options):
    return agent.invoke(given, config, **options)


def ainvoke(agent, given, config=None, **options):
    return asyncio.run(agent.ainvoke(given, config, **options))


def stream(agent, given, config=None, **options):
    # Asking for "messages" makes the model stream its tokens.
    events = agent.stream(given, config, stream_mode=["messages", "values"], **options)
    return [data for mode, data in events if mode == "values"][-1]


@pytest.fixture(params=[invoke, ainvoke, stream])
def run(request):
    """Runs an agent to its end, in each of the three ways, and returns the final state."""
    return request.param


@pytest.fixture
def model():
    return ScriptedModel()


@pytest.fixture
def ana(memory):
    return memory.scoped(user="ana")


@pytest.fixture
def cat(ana):
    return ana.remember(CAT)
