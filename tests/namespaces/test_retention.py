"""Lifetimes, forgetting by session and by date, and the purge of a whole store."""

from unittest.mock import Mock

import pytest

from tests.support import (
    assistant,
    contents,
    stored_bytes,
    tool_call,
    tool_result,
    unchanged,
    user,
    wait_until,
)
from tests.write.test_retellings import ADDRESS, ECHO, chat, served
from vividmemory import InvalidInputError, StoreError
from vividmemory.adapting import Bridge
from vividmemory.records import Purged
from vividmemory.storage.journal.user_rows import UserRows

pytestmark = pytest.mark.no_encoder

LOOKUP = [assistant(None, tool_calls=[tool_call("1")]), tool_result("1", "parcel 9931 is out")]


def test_turns_get_a_default_lifetime_unless_they_have_their_own(opened, clock, store):
    memory = opened(retention={"turn_days": 30})
    memory.sessions.append("a", [user(ADDRESS), *LOOKUP, assistant(ECHO)])
    memory.observe([user(ADDRESS), assistant(ECHO)], session="a")
    memory.observe([user("I keep bees", expires="never")])
    memory.remember("I row on Sundays")
    clock.advance(days=20)
    chat(memory, "a", "Name a tree", "The oak.")
    clock.advance(days=11)
    assert contents(memory.list()) == ["The oak.", "Name a tree", "I row on Sundays", "I keep bees"]
    memory.sleep()
    assert served(memory, "a") == ["Name a tree", "The oak."] and b"9931" not in stored_bytes(store)


def test_a_session_goes_with_its_transcript_and_what_repeats_it(memory, store):
    chat(memory, "clinic", ADDRESS, ECHO, "dont remember this but i skipped my meds")
    memory.sessions.append("clinic", LOOKUP)
    memory.scoped(session="clinic", writes_to="session").remember("Bring the referral")
    chat(memory, "b", "What is my address?", "It is 14 Elm Street.", "Name a tree", "The oak.")
    with unchanged(store):
        preview = memory.retention.forget_session("clinic", dry_run=True)
    assert memory.retention.forget_session("clinic") == preview
    assert (len(preview.memories), len(preview.replies), preview.messages) == (4, 1, 6)
    assert served(memory, "b") == ["What is my address?", "Name a tree", "The oak."]
    assert memory.sessions.list() == ["b"]
    assert not any(
        word in stored_bytes(store) for word in (b"Elm", b"9931", b"clinic", b"referral")
    )


def test_all_before_a_date_goes_in_every_scope_but_later_copies_stay(memory, clock, store):
    chat(memory, "a", "I keep bees on the roof")
    memory.sessions.append("a", LOOKUP)
    shop = memory.scoped(workspace="shop")
    shop.remember("The till is broken")
    memory.documents.add([{"key": "faq", "content": "Open on Sundays"}])
    clock.advance(days=1)
    chat(memory, "a", "Name a tree", "The oak.")
    memory.observe([user("I keep bees on the roof")])
    with unchanged(store):
        preview = memory.retention.forget_before("2026-06-18", dry_run=True)
    assert memory.retention.forget_before("2026-06-18") == preview
    assert contents(preview.erased) == ["I keep bees on the roof"] and preview.elsewhere == 1
    assert served(memory, "a") == ["Name a tree", "The oak."] and len(shop.list()) == 4
    with pytest.raises(InvalidInputError, match="not a date"):
        memory.retention.forget_before("last week")


def test_a_bound_view_forgets_only_what_it_sees(memory):
    shop, blog = (memory.scoped(workspace=name) for name in ("shop", "blog"))
    blog.remember("The draft is late")
    assert shop.retention.forget_before("2027-01-01").erased == ()


def leave_something_to_expire(memory):
    chat(gone := memory.scoped(user="gone"), "a", ADDRESS, ECHO)
    gone.update(gone.list(role="user").items[0].id, expires="2026-06-17T09:30Z")
    memory.space("team").remember("Elm is the code word", expires="2026-06-17T09:30Z")
    memory.scoped(user="here").remember("I keep bees", expires="2030-01-01")


def test_a_purge_reaches_users_who_never_return(open_memory, clock, store):
    leave_something_to_expire(open_memory())
    clock.advance(days=1)
    admin = open_memory().admin
    with unchanged(store):
        preview = admin.purge(dry_run=True)
    assert admin.purge() == preview == [Purged(None, 1, 0), Purged("gone", 2, 2)]
    assert b"Elm" not in stored_bytes(store) and b"bees" in stored_bytes(store)
    assert admin.purge() == [] and admin.users() == ["gone", "here"]


@pytest.mark.parametrize("hours", [24, 0])
def test_another_users_turns_start_it_in_the_background(opened, clock, store, hours):
    memory = opened(retention={"purge_every_hours": hours})
    leave_something_to_expire(memory)
    for _ in range(2):
        Bridge().store(memory.scoped(user="here"), [user("Hello")])
        clock.advance(hours=2)
    if hours:
        wait_until(lambda: b"Elm" not in stored_bytes(store))
    memory.close()
    assert (b"Elm" in stored_bytes(store)) == (not hours)


def test_a_turn_that_waits_to_be_stored_goes_with_its_session(memory, monkeypatch):
    with monkeypatch.context() as outage:
        outage.setattr(UserRows, "save", Mock(side_effect=StoreError("down")))
        Bridge().store(memory, [user(ADDRESS)], session="a")
    memory.retention.forget_session("a")
    Bridge().store(memory, [user("Hello")], session="b")
    assert contents(memory.list()) == ["Hello"]
