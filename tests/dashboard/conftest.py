import io
import os
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest
from PIL import Image
from starlette.testclient import TestClient

from tests.dashboard.support import CHINESE, HOSTILE, TOKEN
from tests.support import assistant, user
from vividmemory_cli import dashboard, opening, settings
from vividmemory_dashboard.app import create_app
from vividmemory_dashboard.workbench import Workbench


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    """None of the developer's settings."""
    for name in [name for name in os.environ if name.startswith("VIVIDMEMORY_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))


@pytest.fixture
def agent(open_memory):
    """Another connection to the store, as a running agent has."""
    return open_memory(embedder=False, user="ana", config={"sleep": {"automatic": False}})


@pytest.fixture
def life(agent, clock):
    """A record for every view to show."""
    clock.advance(days=-60)
    old = agent.remember("The old flat had a blue door", importance=3)
    clock.advance(days=60)
    chat = [user("I moved to Porto"), assistant("How is the weather?"), user("Rainy, mostly")]
    porto, *_ = agent.observe(chat, session="chat")
    bees = agent.remember("I keep bees on the roof with Ines", importance=9, emotion="joy")
    Image.new("RGB", (8, 8), "red").save(picture := io.BytesIO(), "PNG")
    agent.images.attach(bees.id, picture.getvalue())
    agent.categories.add("hobby/bees", bees.id)
    agent.curate.link(bees.id, porto.id)
    agent.facts.add("user", "lives in", "Lisbon", at="2020-01-01")
    agent.facts.add("user", "lives in", "Porto", sources=[porto.id])
    agent.tasks.switch("hives")
    agent.tasks.start("Paint the hives")
    agent.tasks.switch(None)
    agent.lessons.add("Painting", "it rains", "wait for sun")
    agent.goals.add("Sell honey")
    agent.pins.add("Call me Ana")
    agent.timeline.remind("Order jars", "2026-09-01")
    chinese, hostile = agent.remember(CHINESE), agent.remember(HOSTILE)
    shop = agent.scoped(workspace="shop").remember("The shop deploys on Fridays")
    agent.scoped(user="bo").remember("I sail a dinghy")
    agent.sleep()
    return SimpleNamespace(
        old=old, porto=porto, bees=bees, chinese=chinese, hostile=hostile, shop=shop
    )


@pytest.fixture
def settings_file(tmp_path):
    return tmp_path / "config" / "vividmemory" / "config.toml"


@pytest.fixture
def open_app(agent, store, clock, settings_file, monkeypatch):
    """The app as the command makes it, but on the test's clock."""
    monkeypatch.setattr(
        dashboard, "open_memory", lambda *a, **k: opening.open_memory(*a, **k, now=clock())
    )

    def opener(first, file):
        return replace(dashboard.reopen(first, file), clock=clock)

    with ExitStack() as stack:

        def open_app():
            first = settings.load(store=str(store), user="ana", embedder="none")
            workbench = Workbench(partial(opener, first), settings_file)
            return create_app(stack.enter_context(closing(workbench)), TOKEN)

        yield open_app


@pytest.fixture
def connect(open_app):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    return lambda: TestClient(open_app(), "http://127.0.0.1:8766", headers=headers)


@pytest.fixture
def client(connect):
    return connect()
