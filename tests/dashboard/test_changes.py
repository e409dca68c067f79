"""The routes that change a store: their previews, their reports and their refusals."""

import re

import pytest

from tests.dashboard.support import ok
from tests.support import unchanged, user
from vividmemory_dashboard.routes import ROUTES


def test_each_change_does_what_its_preview_said(client, life, agent, store):
    lisbon, porto = agent.facts.history()
    goal, move = agent.goals.list()[0], agent.scoped(workspace="shop").curate.move
    requests = {
        "POST /memories": {"content": "I see the vet tomorrow"},
        f"PATCH /memories/{life.bees.id}": {"content": "I keep wasps", "privacy": "sealed"},
        f"POST /memories/{life.old.id}/anchor": None,
        "POST /bulk/edit": {"ids": [life.chinese.id], "expires": "2027-01-01"},
        "POST /bulk/move": {"ids": [life.hostile.id], "to": "session:chat"},
        "POST /bulk/undo-move": {"id": move("global", [life.shop.id]).id},
        "POST /facts": {
            "subject": "I",
            "predicate": "lives in",
            "object": "Faro",
            "at": "2027-01-01",
        },
        f"POST /facts/{porto.id}/close": {"reason": "left"},
        f"POST /facts/{lisbon.id}/reopen": None,
        f"DELETE /facts/{lisbon.id}": None,
        f"POST /plans/goals/{goal.id}/pause": None,
        f"DELETE /memories/{life.porto.id}": None,
    }
    for line, body in requests.items():
        method, path = line.split()
        with unchanged(store):
            planned = ok(client.request(method, f"/api{path}?dry_run=1", json=body))["effects"]
        assert planned["records"], line
        assert ok(client.request(method, f"/api{path}", json=body))["effects"] == planned, line
    with unchanged(store):
        ok(client.post("/api/sleep?dry_run=1"))


def test_what_the_form_shows_is_what_is_saved(client, agent):
    grave, plain = agent.remember("My mother died"), agent.remember("I keep bese")
    for old, text in ((grave, "My mother dyed the curtains"), (plain, "I keep bees")):
        form = {"content": text, "importance": old.importance, "emotion": old.emotion}
        ok(client.patch(f"/api/memories/{old.id}", json=form))
        new = agent.get(old.id)
        assert (new.content, new.importance, new.emotion) == tuple(form.values())
        assert new.is_importance_given == new.is_emotion_given == (old is grave)


def test_a_move_between_two_scopes_out_of_view_is_listed_and_undone(client, agent):
    both = agent.scoped(workspace="shop", session="chat")
    note = both.remember("The shop deploys on Fridays")
    both.curate.move("session", [note.id])
    (move,) = ok(client.get("/api/bulk/moves"))["items"]
    assert (move["from"], move["memories"][0]["id"]) == (["workspace:shop"], note.id)
    assert ok(client.get("/api/bulk/moves?user=bo"))["items"] == []
    assert client.post("/api/bulk/undo-move?user=bo", json={"id": move["id"]}).status_code == 404
    ok(client.post("/api/bulk/undo-move", json={"id": move["id"]}))
    assert both.get(note.id).scope == "workspace:shop"


def test_a_row_s_day_is_the_one_that_finds_it(client, agent, host_in_denver):
    for at in ("2026-03-10T02:00Z", "2026-03-10T23:30-08:00", "2026-03-10T00:30+09:00"):
        agent.observe([user(f"Said at {at}", at=at)])
    rows = ok(client.get("/api/memories"))["items"]
    assert sorted(row["at"][:10] for row in rows) == ["2026-03-09", "2026-03-10", "2026-03-10"]
    for row in rows:
        day = row["at"][:10]
        assert row in ok(client.get("/api/memories", params={"since": day, "until": day}))["items"]


def test_no_refusal_speaks_of_python(client, life, agent):
    future = agent.facts.add("I", "live in", "Faro", at="2030-01-01")
    agent.documents.add([{"key": "manual", "content": "Smoke calms bees"}])
    (document,) = agent.list(kind="document")
    refusals = [
        client.request(method, route.path.format(id="gone", action="anchor", kind="pins"))
        for route in ROUTES
        for method in route.methods - {"HEAD"}
        if "{id}" in route.path
    ] + [
        client.post("/api/plans/tasks/gone/complete"),
        client.post(f"/api/facts/{future.id}/close", json={"reason": "never went"}),
        client.patch(f"/api/memories/{document.id}", json={"content": "Smoke"}),
        client.post("/api/memories", json={"content": "Hello", "to": "workspace"}),
        client.post("/api/bulk/edit", json={"ids": [life.old.id]}),
        client.get("/api/memories?since=soon"),
    ]
    for response in refusals:
        error = response.json()["error"]
        assert not re.search(r"memory\.\w|\(\)|=|Pass |recall|as this user", error), error
    assert "Reload the page" in client.delete("/api/memories/gone").json()["error"]


@pytest.mark.parametrize("day", ["2026-06-16", "2026-06-17T08:00Z"])
def test_an_expiry_in_the_past_is_refused(client, life, store, day):
    with unchanged(store):
        refusal = client.post("/api/bulk/edit", json={"ids": [life.old.id], "expires": day})
    assert "has passed" in refusal.json()["error"]
