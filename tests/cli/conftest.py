import json
import os

import pytest
from typer.testing import CliRunner

from vividmemory_cli.app import app


@pytest.fixture(autouse=True)
def environment(monkeypatch, store, tmp_path):
    """The test's own store, and none of the developer's settings."""
    for name in [name for name in os.environ if name.startswith("VIVIDMEMORY_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("VIVIDMEMORY_STORE", str(store))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))


@pytest.fixture
def keywords_only(monkeypatch, environment):
    monkeypatch.setenv("VIVIDMEMORY_EMBEDDER", "none")


@pytest.fixture
def run():
    """Runs a command, and checks its exit code."""

    def run(*arguments, code=0, input=None):
        # With colour on, as on a terminal: otherwise typer strips escape sequences for us.
        result = CliRunner().invoke(
            app, [*map(str, arguments)], input, catch_exceptions=False, color=True
        )
        assert result.exit_code == code, result.output
        return result

    return run


@pytest.fixture
def data(run):
    return lambda *arguments: json.loads(run(*arguments, "--json").stdout)


@pytest.fixture
def recalled(data):
    return lambda *arguments: [hit["memory"]["content"] for hit in data("recall", *arguments)]
