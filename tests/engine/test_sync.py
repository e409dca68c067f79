import copy

import pytest

from tests.support import (
    MirrorEncoder,
    assistant,
    contents,
    stored_bytes,
    tool_call,
    tool_result,
    user,
)
from vividmemory.adapting import Bridge

IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgoAAAANSUhEUg"}}
KEY = "sk-proj-" + "Zx81QmT4vB7nLc02RdYh" * 2


def test_fifty_sessions_of_small_talk_leave_one_fact_to_recall(memory, store):
    system = {"role": "system", "content": "You are Marvin, a helpful assistant."}
    for number in range(50):
        fact = [user("I keep bees")] if number == 17 else []
        memory.observe([system, user("ok"), *fact, user("thanks")], session=number)
    assert contents(memory.context("ok thanks, what do I keep?").memories) == ["I keep bees"]
    assert b"Marvin" not in stored_bytes(store)


def test_a_model_that_echoes_the_block_breeds_no_memories(memory):
    note, bridge = memory.remember("My cat is Miso"), Bridge(raise_errors=True)
    before = memory.reports.strength(note.id)
    for _ in range(20):
        block = bridge.prefetch(memory, "Cat's name?")
        assert note in block.memories
        bridge.store(memory, [user(f"{block}\n\nCat's name?"), assistant(f"I see: {block}")])
    assert set(contents(memory.list())) == {"My cat is Miso", "Cat's name?", "I see: "}
    assert contents(memory.list()).count("My cat is Miso") == 1
    assert memory.reports.strength(note.id) == before


def test_the_assistants_words_stay_the_assistants(memory):
    memory.observe([user("Dinner ideas?"), assistant("I love lamb curry, try it")])
    assert memory.recall("lamb")[0].memory.role == "assistant"
    assert "assistant: I love lamb curry" in memory.context("lamb curry").text
    assert "lamb" not in memory.context("lamb curry", role="user").text


def test_stamps_with_any_offset_are_in_time_order(open_memory):
    memory = open_memory(timezone="America/New_York")
    memory.observe(
        [
            user("Tea in London", at="2026-03-01T10:00:00Z"),
            user("Tea in Boston", at="2026-03-01T06:00:00"),
            user("Tea in Tokyo", at="2026-03-01T18:00:00+09:00"),
        ]
    )
    assert contents(memory.list()) == ["Tea in Boston", "Tea in London", "Tea in Tokyo"]
    text = Bridge(raise_errors=True).prefetch(memory, "tea").text
    assert text.index("Tokyo") < text.index("London") < text.index("Boston")


def test_only_spoken_text_is_stored(memory, store):
    messages = [
        {"role": "developer", "content": "Be brief"},
        user([{"type": "text", "text": "my bike is teal"}, IMAGE]),
        user([IMAGE]),
        user(" "),
        assistant(None, tool_calls=[tool_call("1", '{"item": "bike"}')]),
        {"role": "assistant", "tool_calls": [tool_call("2")]},
        tool_result("1", "in stock"),
        user([{"type": "tool_result", "tool_use_id": "2", "content": "sold out"}]),
        assistant([{"type": "thinking", "thinking": "hmm"}, {"type": "text", "text": "Nice bike"}]),
        assistant("<think>\nThey like teal.\n</think>\n\nA fine colour"),
        assistant("<think>They like"),
        user("<think>is a tag</think> that I saw"),
    ]
    untouched = copy.deepcopy(messages)
    assert contents(memory.observe(messages)) == [
        *("my bike is teal", "Nice bike", "A fine colour", "<think>is a tag</think> that I saw")
    ]
    assert b"iVBOR" not in stored_bytes(store)
    assert messages == untouched


def test_credentials_reach_neither_the_disk_nor_the_encoder(open_memory, store):
    embedded = []
    memory = open_memory(embedder=lambda texts: embedded.extend(texts) or MirrorEncoder()(texts))
    secret = f"Use {KEY} and postgres://app:fakepw@db/x"
    memory.observe([user(secret, metadata={"raw": [secret]})])
    memory.update(memory.remember(secret).id, secret + " again")
    memory.sessions.append("s", [user(secret)])
    assert memory.recall(secret) and memory.context(secret + "?")
    for seen in (stored_bytes(store), "".join(embedded).encode()):
        assert b"postgres://app:" in seen
        assert KEY.encode() not in seen and b"fakepw" not in seen
    assert memory.remember("I forgot my password again").content == "I forgot my password again"


@pytest.mark.parametrize(
    ("padding", "fact", "query"),
    [
        ("The meeting dragged on and on. ", "The spare key is under the gnome. ", "spare key"),
        ("会议一直开个不停。", "备用钥匙在花盆下面。", "备用钥匙"),
    ],
)
def test_a_long_message_is_kept_whole_and_found_by_any_part(memory, padding, fact, query):
    text = padding * 150 + fact + padding * 30
    memory.observe([user(text)])
    (hit,) = memory.recall(query)
    assert hit.memory.content == text
    assert fact.strip() in hit.excerpt and len(hit.excerpt) < len(text) / 10


CHAT = [user("I keep bees"), assistant("Bees are wonderful"), user("/reset"), user("好的，谢谢")]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ["I keep bees", "Bees are wonderful", "/reset", "好的，谢谢"]),
        ({"roles": ["user"]}, ["I keep bees", "/reset", "好的，谢谢"]),
        ({"roles": ["assistant"]}, ["Bees are wonderful"]),
        ({"max_length": {"assistant": 8}}, ["I keep bees", "Bees are", "/reset", "好的，谢谢"]),
        ({"ignore": ["^/", "wonder"]}, ["I keep bees", "好的，谢谢"]),
        ({"skip_filler": True}, ["I keep bees", "Bees are wonderful", "/reset"]),
    ],
    ids=str,
)
def test_each_setting(open_memory, settings, expected):
    assert contents(open_memory(config={"sync": settings}).observe(CHAT)) == expected


def test_a_length_cap_cannot_expose_half_a_secret(open_memory):
    memory = open_memory(config={"sync": {"max_length": {"user": 20}}})
    assert "Zx81" not in memory.observe([user(KEY)])[0].content


def test_remember_is_not_subject_to_the_sync_rules(open_memory):
    memory = open_memory(config={"sync": {"skip_filler": True, "ignore": ["thanks"]}})
    assert memory.remember("thanks").content == "thanks"


def test_reasoning_in_the_middle_of_a_reply_is_left_out(memory):
    reply = "Sure. <antThinking>Is this worth an artifact?</antThinking> Here it is."
    (turn,) = memory.observe([{"role": "assistant", "content": reply}])
    assert turn.content == "Sure. Here it is."
