"""Erasing many memories: in short transactions, and with work that grows in step."""

import json

import pytest

from tests.support import assistant, contents, tool_call, tool_result, user, word
from vividmemory.storage.journal.user_rows import UserRows
from vividmemory.write import erase, quotes

pytestmark = pytest.mark.no_encoder


def said(number):
    return f"The invoice that we spoke of is {word(number)}, and it is paid"


def expiring(memory, clock, count):
    messages = [user(said(number)) for number in range(count)]
    memory.sessions.append("chat", messages)
    turns = memory.observe([{**m, "expires": "2026-06-20"} for m in messages], session="chat")
    clock.advance(days=10)
    return turns


def after_the_search(monkeypatch, act):
    def find_then_act(*arguments, find=erase.find_quotations):
        found = find(*arguments)
        act()
        return found

    monkeypatch.setattr(erase, "find_quotations", find_then_act)


def test_each_message_is_tested_for_few_memories_and_each_transaction_is_small(
    memory, clock, monkeypatch
):
    tested, written = [], []

    def counting(wanted, test_for=quotes._test_for):
        test = test_for(wanted)
        return lambda line: tested.append(line) or test(line)

    def save(rows, changes, name=None, save=UserRows.save):
        written.append(len(changes.entries))
        save(rows, changes, name)

    expiring(memory, clock, 600)
    monkeypatch.setattr(quotes, "_test_for", counting)
    monkeypatch.setattr(UserRows, "save", save)
    assert memory.sleep().expired == 600
    assert not memory.list() and memory.sessions.transcript("chat") == []
    assert len(tested) < 600 * 60 and max(written) < 300  # and not 600 * 600, and 1,200


@pytest.mark.parametrize("others", [0, 10], ids=["alone", "indexed"])
def test_every_form_of_quotation_goes(memory, clock, others):
    texts = [
        "Straße 14 is where I live now",
        "我对花生严重过敏啊",
        "4711",
        *map(said, range(others)),
    ]
    memory.observe([user(text, expires="2026-06-20") for text in texts], session="chat")
    kept = [user("Room 4711 is free"), assistant("Good")]
    memory.sessions.append(
        "chat",
        [
            user(" 4711 "),
            assistant("You said: STRASSE 14 IS WHERE I LIVE NOW."),
            assistant("你说我对花生严重过敏啊，对吗"),
            assistant(None, tool_calls=[tool_call("1")]),
            tool_result("1", json.dumps({"pin": "4711"})),
            *kept,
        ],
    )
    memory.sessions.append("other", [user("4711")])
    clock.advance(days=10)
    memory.sleep()
    assert memory.sessions.transcript("chat") == kept
    assert memory.sessions.transcript("other") == [user("4711")]


def test_a_transcript_may_change_between_the_search_and_the_write(memory, monkeypatch):
    note = memory.remember(said(1))
    memory.sessions.append("gone", [user(said(1))])
    memory.sessions.append("chat", [user("Hello"), assistant(None, tool_calls=[tool_call("1")])])

    def meanwhile():
        memory.sessions.clear("gone")
        memory.sessions.append("chat", [tool_result("1", said(1)), user("Thanks")])

    after_the_search(monkeypatch, meanwhile)
    memory.forget(note.id)
    assert memory.sessions.transcript("chat") == [user("Hello"), user("Thanks")]


def test_a_memory_that_is_reworded_meanwhile_takes_both_wordings(memory, monkeypatch):
    note = memory.remember(said(1))
    memory.sessions.append("chat", [user(said(1)), user(said(2)), user(said(3))])
    after_the_search(monkeypatch, lambda: memory.update(note.id, said(2)))
    memory.forget(note.id)
    assert memory.sessions.transcript("chat") == [user(said(3))]


def test_a_memory_whose_expiry_is_lifted_meanwhile_stays(memory, open_memory, clock, monkeypatch):
    start = clock.now
    behind, turns = open_memory(clock=lambda: start), expiring(memory, clock, 3)
    after_the_search(monkeypatch, lambda: behind.update(turns[1].id, expires="never"))
    assert memory.sleep().expired == 2
    assert contents(memory.list()) == [said(1)]
    assert memory.sessions.transcript("chat") == [user(said(1))]
