import sqlite3
from contextlib import closing

TOKEN = "a-token-for-tests"
CHINESE = "我对花生过敏，点菜时请提醒我"
HOSTILE = '<img src=x onerror="window.pwned=1"><script>window.pwned=1</script><b id="bold">bees</b>'


def dump(store):
    """Every row of the journal."""
    with closing(sqlite3.connect(store / "journal.sqlite3")) as database:
        return list(database.iterdump())


def ok(response):
    assert response.status_code == 200, response.text
    return response.json()


def texts(items):
    return [item["content"] for item in items]
