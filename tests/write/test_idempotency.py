import pytest

from tests.support import MirrorEncoder, assistant, contents, unchanged, user

CHAT = [user("I keep bees", id="1"), assistant("How many?", id="2")]


def test_sending_messages_again_adds_nothing(open_memory, store, clock):
    first = open_memory().observe(CHAT, session="s")
    clock.advance(days=1)
    with unchanged(store):
        assert open_memory().observe(CHAT, session="s") == first


def test_only_what_is_new_is_embedded(open_memory):
    embedded = []
    memory = open_memory(embedder=lambda texts: embedded.extend(texts) or MirrorEncoder()(texts))
    memory.observe(CHAT)
    embedded.clear()
    assert len(memory.observe([*CHAT, user("Three", id="3")])) == 3
    assert embedded == ["Three"]


def test_a_message_twice_in_one_call_is_stored_once(memory):
    first, second = memory.observe([CHAT[0], CHAT[0]])
    assert first == second and memory.stats().memories == 1


@pytest.mark.parametrize(
    "other",
    [user("I keep hens", id="1"), user("I keep bees", id="1", session="t"), user("I keep bees")],
    ids=["other words", "another session", "no id"],
)
def test_these_are_new_messages(memory, other):
    memory.observe([CHAT[0]])
    memory.observe([other])
    assert memory.stats().memories == 2


def test_resending_undoes_neither_a_forget_nor_an_update(open_memory):
    memory = open_memory()
    bees, hives = memory.observe(CHAT)
    memory.forget(bees.id)
    memory.update(hives.id, "How many colonies?")
    for handle in (memory, open_memory()):
        assert contents(handle.observe(CHAT)) == contents(handle.list()) == ["How many colonies?"]


def test_repeating_a_note_strengthens_the_first(memory, clock):
    first = memory.remember("I keep bees", importance=7, metadata={"a": 1})
    clock.advance(days=1)
    again = memory.remember("I keep bees", importance=3, emotion="proud", metadata={"b": 2})
    assert (again.id, again.at, again.importance, again.emotion) == (first.id, first.at, 7, "proud")
    assert again.metadata == {"a": 1, "b": 2}
    assert memory.list().items == (again,)
    assert memory.reports.strength(first.id).recalls == 1


@pytest.mark.parametrize(
    ("text", "first", "second"),
    [
        ("I ran yesterday", {}, {}),
        ("I ran a 10k", {"at": "2026-01-01"}, {"at": "2026-02-01"}),
        ("I ran a 10k", {"metadata": {"city": "Porto"}}, {"metadata": {"city": "Braga"}}),
    ],
)
def test_a_repeat_that_tells_something_new_is_kept(memory, clock, text, first, second):
    memory.remember(text, **first)
    clock.advance(days=1)
    memory.remember(text, **second)
    assert memory.stats().memories == 2
