import uuid

import pytest

from tests.support import contents, unchanged, user
from vividmemory import InvalidInputError, NotFoundError

USERS = ["ana_b", "ana-b", "ana", "ana2", "%", "Ana", "ana ", "安娜", "../ana", "default"]


def uses_of_an_id(memory):
    return [
        memory.get,
        memory.forget,
        memory.reports.strength,
        lambda id: memory.update(id, "mine now"),
        lambda id: memory.reinforce([id]),
    ]


def test_each_user_touches_only_their_own(memory):
    views = [memory.scoped(user=name) for name in USERS]
    notes = [view.remember(f"My locker is number {n}") for n, view in enumerate(views)]
    for view, note in zip(views, notes, strict=True):
        view.sessions.append("chat", [user(note.content)])
    for view, note in zip(views, notes, strict=True):  # each is still whole after the last erase
        assert contents(view.recall("locker")) == contents(view.list()) == [note.content]
        assert view.context("my locker").memories == (note,)
        assert list(view.yggdrasil.graph()) == [note.id]
        assert view.sessions.transcript("chat") == [user(note.content)]
        view.erase()
        assert (view.stats().memories, view.sessions.transcript("chat")) == (0, [])


def test_a_foreign_id_looks_like_an_unknown_one(memory, store):
    note = memory.scoped(user="ana").remember("I keep bees")
    for use in uses_of_an_id(memory.scoped(user="bob")):
        with unchanged(store), pytest.raises(NotFoundError) as foreign:
            use(note.id)
        with pytest.raises(NotFoundError) as unknown:
            use("nothing")
        assert str(foreign.value).replace(note.id, "nothing") == str(unknown.value)


def test_users_who_say_the_same_share_nothing(memory):
    ana, bob = memory.scoped(user="ana"), memory.scoped(user="bob")
    for view in (ana, bob):
        view.observe([user("I keep bees", id="1")])
        view.remember("I keep hens")
        view.sessions.append("chat", [user("I keep bees")])
    for record in ana.list():
        ana.forget(record.id)
    assert contents(bob.list()) == ["I keep hens", "I keep bees"]
    assert bob.sessions.transcript("chat") == [user("I keep bees")]


@pytest.mark.parametrize("id", [42, uuid.UUID(int=42)])
def test_a_number_or_uuid_names_the_same_user_as_its_text(memory, id):
    note = memory.scoped(user=id).remember("I keep bees")
    assert memory.scoped(user=str(id)).get(note.id) == note


@pytest.mark.parametrize("name", [None, "", " ", True, ["ana"], "a" * 513, "ana\ud83d"], ids=ascii)
def test_a_missing_or_odd_user_is_never_the_default_one(open_memory, name):
    for choose in (open_memory, open_memory().scoped):
        with pytest.raises(InvalidInputError, match="user"):
            choose(user=name)


def test_a_view_keeps_what_it_was_not_given(memory, open_memory):
    view = memory.scoped(user="ana").scoped(session="s").scoped(workspace="w")
    assert (view.user, view.session, view.has_explicit_user) == ("ana", "s", True)
    assert (memory.user, memory.session, memory.has_explicit_user) == ("default", None, False)
    assert not memory.scoped(session="s").has_explicit_user
    assert open_memory(user="default").has_explicit_user


def test_a_workspace_sees_its_own_and_the_global(memory):
    shop, blog = memory.scoped(workspace="shop"), memory.scoped(workspace="blog")
    for view, text in ((memory, "Deploy daily"), (shop, "Deploy to Fly"), (blog, "Deploy by FTP")):
        view.remember(text)
    for view, own in ((memory, []), (shop, ["Deploy to Fly"]), (blog, ["Deploy by FTP"])):
        expected = {"Deploy daily", *own}
        assert set(contents(view.list())) == set(contents(view.recall("deploy"))) == expected
        assert set(contents(view.context("deploy").memories)) == expected
        assert view.stats().memories == len(view.yggdrasil.graph()) == len(expected)


def test_another_workspaces_id_is_unknown(memory):
    note = memory.scoped(workspace="shop").remember("Deploy to Fly")
    for use in uses_of_an_id(memory) + uses_of_an_id(memory.scoped(workspace="blog")):
        with pytest.raises(NotFoundError):
            use(note.id)


def test_workspaces_that_say_the_same_each_keep_it(memory):
    for name in ("shop", "blog"):
        view = memory.scoped(workspace=name)
        view.remember("Deploy daily")
        view.observe([user("Use tabs", id="1")])
        assert [record.workspace for record in view.list()] == [name, name]


def test_erase_reaches_every_workspace(memory):
    shop = memory.scoped(workspace="shop")
    shop.remember("Deploy to Fly")
    memory.scoped(workspace="blog", session="s").erase()
    assert shop.stats().memories == 0
