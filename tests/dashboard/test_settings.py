import socket
import stat
import tomllib

import pytest

from tests.dashboard.support import ok
from vividmemory_cli.configuration import masked

FILE = """\
# My own notes
profile = "companion"  # for now

[block]
budget = 400  # a small model
"""


@pytest.fixture
def client(connect, settings_file):
    settings_file.parent.mkdir(parents=True)
    settings_file.write_text(FILE)
    return connect()


def setting(client, name):
    return next(one for one in ok(client.get("/api/settings"))["settings"] if one["name"] == name)


def put(client, name, value):
    return client.put(f"/api/settings/{name}", json={"value": value})


def test_an_edit_keeps_comments_and_takes_effect(client, settings_file, agent):
    agent.remember("I keep bees")
    question = {"query": "Do I keep bees?"}
    assert ok(client.post("/api/explain", json=question))["text"]
    settings_file.chmod(0o640)
    ok(put(client, "block.budget", 5))
    assert settings_file.read_text() == FILE.replace("400", "5")
    assert stat.S_IMODE(settings_file.stat().st_mode) == 0o640
    assert not ok(client.post("/api/explain", json=question))["text"]


def test_defaults_follow_the_profile_and_a_reset_restores_them(client, settings_file):
    assert setting(client, "ranking.five_signal")["default"] is True
    assert setting(client, "block.budget")["default"] == 800
    ok(client.delete("/api/settings/block.budget"))
    assert setting(client, "block.budget")["value"] == 800
    assert "budget" not in settings_file.read_text()


def test_new_keys_land_in_their_own_tables(client, settings_file):
    ok(put(client, "timezone", "Asia/Shanghai"))
    ok(put(client, "sync.max_length", {"assistant": 500}))
    ok(put(client, "sync.ignore", ["^密"]))
    assert tomllib.loads(settings_file.read_text("utf-8")) == {
        "profile": "companion",
        "timezone": "Asia/Shanghai",
        "block": {"budget": 400},
        "sync": {"max_length": {"assistant": 500}, "ignore": ["^密"]},
    }


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("block.budget", -1, "block.budget"),
        ("block.colour", 1, "no setting"),
        ("timezone", "Mars/Base", "Mars/Base"),
        ("timezone", "localtime", "IANA"),
        ("block.budget", True, "takes a number"),
        ("sync.max_length", {"user": True}, "takes a number"),
        ("llm_url", "banana", "http://"),
        ("llm_url", "http://", "name a host"),
        ("llm_url", "http://model.invalid:port", "name a host"),
        ("timezone", 3, "config.toml: timezone must be text"),
        ("sync.roles", [None], "null"),
        ("profile", None, "Reset"),
        ("user", "bo", "option"),
        ("encryption_key", "a passphrase", "encrypt"),
    ],
)
def test_a_bad_edit_changes_nothing(client, settings_file, name, value, message):
    response = put(client, name, value)
    assert (response.status_code, message in response.json()["error"]) == (400, True)
    assert settings_file.read_text() == FILE
    assert list(settings_file.parent.iterdir()) == [settings_file]
    assert setting(client, "block.budget")["value"] == 400


def test_chroma_is_both_a_setting_and_a_section(connect, settings_file):
    settings_file.parent.mkdir(parents=True)
    settings_file.write_text('chroma = ""\n')
    client = connect()
    ok(put(client, "chroma.tenant", "mine"))
    assert tomllib.loads(settings_file.read_text()) == {"chroma": {"url": "", "tenant": "mine"}}
    ok(client.delete("/api/settings/chroma"))
    assert tomllib.loads(settings_file.read_text()) == {"chroma": {"tenant": "mine"}}


def test_a_first_edit_makes_a_private_file(connect, settings_file):
    ok(put(connect(), "llm_key", "sesame"))
    assert stat.S_IMODE(settings_file.stat().st_mode) == 0o600


def test_a_secret_is_not_left_for_all_to_read(client, settings_file):
    settings_file.chmod(0o644)
    ok(put(client, "block.budget", 5))
    assert stat.S_IMODE(settings_file.stat().st_mode) == 0o644
    ok(put(client, "llm_key", "sesame"))
    assert stat.S_IMODE(settings_file.stat().st_mode) == 0o640


@pytest.mark.parametrize(
    ("address", "credential", "secret"),
    [("llm_url", "llm_key", "sesame"), ("chroma", "chroma.headers", {"X-Token": "sesame"})],
)
def test_a_secret_does_not_follow_a_new_address(client, settings_file, address, credential, secret):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{ours.getsockname()[1]}"
        ok(put(client, credential, secret))
        assert credential in put(client, address, url).json()["error"]
        assert url not in settings_file.read_text()
        ok(client.delete(f"/api/settings/{credential}"))
        ok(put(client, address, url))
        ok(put(client, credential, secret))
        ok(client.delete(f"/api/settings/{address}"))


def test_a_linked_file_stays_a_link(client, settings_file, tmp_path):
    settings_file.symlink_to(settings_file.rename(tmp_path / "dotfile"))
    ok(put(client, "block.budget", 5))
    assert settings_file.is_symlink() and "budget = 5" in (tmp_path / "dotfile").read_text()


def test_an_llm_can_be_set_up_one_field_at_a_time(client):
    ok(put(client, "llm_model", "small"))
    assert "llm_url" in client.post("/api/sleep").json()["error"]
    ok(put(client, "llm_url", "http://model.invalid/v1"))
    ok(client.post("/api/sleep"))  # there is nothing for it to read


def test_no_secret_is_ever_sent(connect, monkeypatch):
    monkeypatch.setenv("VIVIDMEMORY_LLM_KEY", "sesame")
    monkeypatch.setenv("VIVIDMEMORY_LLM_URL", "https://model.invalid/v1?key=sesame")
    monkeypatch.setenv("VIVIDMEMORY_LLM_MODEL", "small")
    monkeypatch.setenv("VIVIDMEMORY_CHROMA__HEADERS", '{"X-Token": "sesame"}')
    client = connect()
    assert "sesame" not in client.get("/api/settings").text + client.get("/api/store").text
    for name in ("llm_key", "llm_url", "chroma.headers", "encryption_key"):
        assert setting(client, name)["is_masked"]
    assert "sesame" not in masked("store", "postgresql://ana:sesame@db.invalid/memory")


def test_every_setting_is_described_and_offers_its_choices(client):
    rows = {one["name"]: one for one in ok(client.get("/api/settings"))["settings"]}
    assert [name for name, row in rows.items() if not row["description"]] == []
    assert rows["forgetting.on_request"]["choices"] == ["withhold", "erase", "ignore"]
    assert rows["secrets.mask"]["choices"] == [True, False]
    assert "Europe/Lisbon" in rows["timezone"]["suggestions"]


def test_the_doctor(client):
    checks = ok(client.get("/api/doctor"))["checks"]
    assert {"name": "records", "status": "ok"}.items() <= checks[1].items()
