import json

import pytest

from tests.dashboard.support import CHINESE, ok, texts
from tests.servers.postgres import PASSWORD
from tests.support import unchanged
from vividmemory import NotFoundError
from vividmemory_dashboard.routes import ROUTES

KEY = "a passphrase that opens it"


@pytest.fixture
def listed(client):
    return lambda **params: texts(ok(client.get("/api/memories", params=params))["items"])


@pytest.fixture
def key(request, monkeypatch):
    if request.param:
        monkeypatch.setenv("VIVIDMEMORY_ENCRYPTION_KEY", request.param)
    return request.param


@pytest.mark.parametrize(
    ("database", "key"), [("folder", None), ("folder", KEY), ("postgres", KEY)], indirect=["key"]
)
def test_looking_changes_nothing_and_shows_no_secret(key, client, life, store):
    ids = [life.bees.id]
    paths = [route.path.format(id=life.bees.id) for route in ROUTES if "GET" in route.methods]
    for path in paths:
        with unchanged(store):
            for params in ({}, {"q": "bees", "around": life.bees.id}):
                response = client.get(path, params=params)
                assert response.status_code == 200, path
                assert KEY not in response.text and PASSWORD not in response.text
    for path, body in [
        ("explain", {"query": "Do I keep bees?"}),
        ("explain", {"query": "Do I keep bees?", "days": 365}),
        ("sleep", {"dry_run": True}),
        ("sleep?user=nobody", {"dry_run": True}),
        ("bulk/edit", {"ids": ids, "importance": 1, "dry_run": True}),
        ("bulk/move", {"ids": ids, "to": "workspace:shop", "dry_run": True}),
    ]:
        with unchanged(store):
            ok(client.post(f"/api/{path}", json=body))
    with unchanged(store):
        ok(client.get("/api/overview", params={"user": "nobody"}))
    assert ok(client.get("/api/store"))["users"] == ["ana", "bo"]
    settings = {one["name"]: one["value"] for one in ok(client.get("/api/settings"))["settings"]}
    assert bool(settings["encryption_key"]) == bool(key)


def test_a_sealed_memory_can_be_browsed_and_is_never_in_a_block(client, agent, listed):
    agent.remember("I keep bees in secret", privacy="sealed")
    assert listed() == listed(q="bees") == ["I keep bees in secret"]
    assert "secret" not in client.post("/api/explain", json={"query": "Do I keep bees?"}).text


def test_the_curve_of_a_memory_that_never_fades(client, open_memory):
    lasting = {"vividness": {"initial_stability": 1e7, "max_stability": 1e7}}
    note = open_memory(embedder=False, user="ana", config=lasting).remember("I keep bees")
    points = ok(client.get(f"/api/memories/{note.id}"))["curve"]["points"]
    assert points[-1][1] == pytest.approx(points[0][1], rel=0.01)


def test_the_agent_s_new_writes_show_up(client, agent, listed):
    assert ok(client.get("/api/overview"))["stats"]["memories"] == 0
    note = agent.remember("I keep bees", emotion="joy")
    assert listed() == ["I keep bees"]
    agent.update(note.id, emotion="fear")
    assert ok(client.get("/api/overview"))["distributions"]["emotions"] == {"fear": 1}


def test_users_and_scopes_stay_apart(client, life, listed):
    store = ok(client.get("/api/store"))
    assert (store["users"], store["scopes"]) == (["ana", "bo"], ["global", "workspace:shop"])
    assert listed(user="bo") == ["I sail a dinghy"]
    assert life.shop.content not in listed()
    for method, tail in (("GET", ""), ("DELETE", ""), ("POST", "/anchor"), ("GET", "/image")):
        path = f"/api/memories/{life.bees.id}{tail}?user=bo"
        assert client.request(method, path).status_code == 404


def test_searching_filtering_and_paging(life, listed):
    assert listed(q="花生")[0] == CHINESE
    assert listed(q="Porto", kind="turn")[0] == life.porto.content
    assert listed(kind="task") == ["Paint the hives"]
    assert listed(category="hobby") == [life.bees.content]
    assert listed(workspace="shop", scope="workspace:shop") == [life.shop.content]
    assert listed(tier="cold") == listed(until="2026-05-01") == [life.old.content]
    assert listed(limit=4) + listed(offset=4) == listed()
    assert listed(q="bees", limit=1, offset=1) == listed(q="bees")[1:2] != []


def test_correcting_a_memory(client, agent):
    id = ok(client.post("/api/memories", json={"content": "I keep wasps"}))["id"]
    path = f"/api/memories/{id}"
    ok(client.patch(path, json={"content": "I keep bees", "importance": 8}))
    for action in ("anchor", "cherish"):
        ok(client.post(f"{path}/{action}"))
    ok(client.post(f"{path}/dispute", json={"reason": "Sold them"}))
    now = agent.get(id)
    assert (now.content, now.importance, now.anchored, now.cherished) == ("I keep bees", 8, 1, 1)
    assert (now.history[0].content, now.marks[0].reason) == ("I keep wasps", "Sold them")
    ok(client.delete(path))
    with pytest.raises(NotFoundError):
        agent.get(id)


def test_one_memory(client, life):
    shown = ok(client.get(f"/api/memories/{life.porto.id}"))
    assert texts(shown["conversation"])[:2] == ["I moved to Porto", "How is the weather?"]
    near = ok(client.get(f"/api/memories/{life.porto.id}/neighbours"))["items"]
    kinds = {one["id"]: one["kinds"] for one in near}
    assert "manual" in kinds[life.bees.id]
    curve = [value for _, value in shown["curve"]["points"]]
    assert curve == sorted(curve, reverse=True) and curve[-1] < curve[0] / 100
    assert client.get(f"/api/memories/{life.bees.id}/image").content[8:12] == b"WEBP"


def test_what_was_merged_into_a_memory(client, agent):
    short = agent.remember("I keep bees on the roof")
    lead = agent.remember("I keep bees on the roof in summer")
    assert ok(client.post("/api/sleep"))["merged"] == [[short.id, lead.id]]
    assert texts(ok(client.get(f"/api/memories/{lead.id}"))["merged"]) == [short.content]
    assert ok(client.get("/api/sleep"))["nights"][0]["merged"] == 1


def test_a_bulk_edit_does_what_its_preview_said(client, life, agent):
    body = {"ids": [life.bees.id, life.old.id], "importance": 3, "state": "active"}
    preview = ok(client.post("/api/bulk/edit", json=body | {"dry_run": True}))["effects"]
    assert {one["text"]: one["changes"] for one in preview["records"]} == {
        life.bees.content: [["importance", 9, 3]],
        life.old.content: [["tier", "cold", "warm"]],
    }
    assert ok(client.post("/api/bulk/edit", json=body))["effects"] == preview
    assert agent.get(life.bees.id).importance == 3
    assert not agent.list(tier="cold")
    assert agent.get(life.porto.id).importance == life.porto.importance


def test_a_move_and_its_undoing(client, life, agent):
    move = ok(client.post("/api/bulk/move", json={"ids": [life.old.id], "to": "workspace:a:b"}))
    assert agent.scoped(workspace="a:b").get(life.old.id).scope == "workspace:a:b"
    ok(client.post("/api/bulk/undo-move", json={"id": move["id"], "to": move["to"]}))
    assert agent.get(life.old.id).scope == "global"
    across = {"ids": [life.shop.id], "to": "workspace:blog"}
    refused = client.post("/api/bulk/move?workspace=shop", json=across)
    assert "global first" in refused.json()["error"]


def test_why_gives_the_agent_s_own_block(client, life, agent, clock):
    query = "Where did I move to?"
    answers = [ok(client.post("/api/explain", json={"query": query, "days": d})) for d in (0, 77)]
    assert answers[0]["text"] == agent.context(query).text
    clock.advance(days=77)
    assert answers[1]["text"] == agent.context(query).text != answers[0]["text"]


def test_facts_come_with_their_history(client, life, agent):
    (line,) = ok(client.get("/api/facts", params={"q": "lisbon"}))["items"]
    assert [line["fact"]["object"], line["earlier"][0]["object"]] == ["Porto", "Lisbon"]
    ok(client.delete(f"/api/facts/{line['fact']['id']}"))
    assert [fact.object for fact in agent.facts.list()] == ["Lisbon"]


def test_plans_of_every_project(client, life, agent):
    plans = ok(client.get("/api/plans"))
    assert [kind["total"] for kind in plans.values()] == [1] * 5
    for kind, action in {
        "tasks": "complete",
        "lessons": "forget",
        "goals": "pause",
        "pins": "unpin",
        "reminders": "cancel",
    }.items():
        ok(client.post(f"/api/plans/{kind}/{plans[kind]['items'][0]['id']}/{action}"))
    assert not agent.tasks.list(every_project=True)
    assert not (agent.lessons.list() or agent.goals.list() or agent.pins.list())
    assert not agent.timeline.reminders()


@pytest.mark.parametrize(
    ("request_line", "body", "status", "message"),
    [
        ("GET /memories?tier=tepid", None, 400, "hot"),
        ("GET /memories?limit=-1", None, 400, "limit"),
        ("GET /memories?offset=²", None, 400, "offset"),
        ("GET /memories?since=soon", None, 400, "since"),
        ("GET /graph?around=nothing", None, 404, "No memory"),
        ("POST /memories", "{", 400, "JSON"),
        ("POST /memories", [], 400, "object"),
        ("POST /memories", {"content": " "}, 400, "empty"),
        ("POST /memories", {"content": "\ud800"}, 400, "JSON"),
        ("POST /memories", {"content": "x", "importance": 11}, 400, "10"),
        ("POST /memories", {"content": "x", "colour": "red"}, 400, "colour"),
        ("POST /memories/x/revisit", None, 404, "anchor"),
        ("POST /bulk/edit", {"ids": []}, 400, "ids"),
        ("POST /bulk/move", {"ids": ["x"], "to": "global"}, 404, "No memory"),
        ("POST /bulk/undo-move", {"id": "x", "to": "shared:x"}, 400, "workspace:NAME"),
        ("POST /explain", {"query": "x", "days": 10**9}, 400, "days"),
        ("POST /plans/pins/x/erase", None, 404, "pins/unpin"),
        ("PUT /memories", None, 405, "Not Allowed"),
    ],
)
def test_errors_are_json_that_names_the_cause(client, request_line, body, status, message):
    method, path = request_line.split()
    content = body if isinstance(body, str | None) else json.dumps(body)
    response = client.request(method, f"/api{path}", content=content)
    assert (response.status_code, message in response.json()["error"]) == (status, True)
