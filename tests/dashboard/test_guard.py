import re
from itertools import product

import pytest

from tests.dashboard.support import TOKEN
from tests.support import unchanged
from vividmemory_dashboard.routes import ROUTES


def test_every_route_needs_the_token(client, life, store):
    wrongs = "", "Bearer ", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer 令".encode()
    with unchanged(store):
        for wrong, route in product(wrongs, ROUTES):
            path = re.sub(r"\{\w+\}", life.bees.id, route.path)
            (method,) = route.methods - {"HEAD"}
            response = client.request(method, path, headers={"Authorization": wrong})
            assert response.status_code == 401, route.path
            assert "printed" in response.json()["error"]


def test_the_token_may_be_in_the_query(client):
    del client.headers["Authorization"]
    assert client.get("/api/memories", params={"token": TOKEN}).status_code == 200
    assert client.get("/api/memories", params={"token": "令"}).status_code == 401
    assert client.get("/api/memories").status_code == 401


@pytest.mark.parametrize("path", ["/", "/static/main.js", "/api/memories"])
@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.test:8766"},
        {"Host": "127.0.0.1.other.test"},
        {"Host": "localhost:8766@other.test"},
        {"Host": ""},
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:9999"},
        {"Origin": "null"},
    ],
)
def test_another_host_or_origin_is_refused_even_with_the_token(client, path, headers):
    assert client.get(path, headers=headers).status_code == 403


@pytest.mark.parametrize("host", ["127.0.0.1:8766", "localhost:9000"])
def test_its_own_page_is_let_in(client, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert client.post("/api/memories", json={"content": "Hi"}, headers=headers).status_code == 200


@pytest.mark.parametrize("path", ["/", "/static/main.js", "/api/memories", "/api/nowhere"])
def test_every_answer_has_the_policy(client, path):
    headers = client.get(path).headers
    policy = headers["content-security-policy"]
    assert "default-src 'none'" in policy and "script-src 'self';" in policy
    assert "unsafe" not in policy and "*" not in policy
    assert headers["cache-control"] == "no-store"
    assert headers["x-content-type-options"] == "nosniff"
    assert headers["referrer-policy"] == "no-referrer"


def test_only_the_page_s_own_files_are_served(client):
    assert client.get("/static/%2e%2e/guard.py").status_code == 404
    assert TOKEN not in client.get("/").text
