import pytest

from tests.support import assistant, tool_call, tool_result, user
from vividmemory.text.messages import message_text, role_of, trim_history

LONG = "word " * 3000


@pytest.mark.parametrize(
    ("spelled", "role"),
    [("Human", "user"), (" AI ", "assistant"), ("developer", "system"), ("function", "tool")],
)
def test_other_names_for_roles(spelled, role):
    assert role_of({"role": spelled}) == role


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (None, ""),
        ("你好", "你好"),
        (["one", {"type": "input_text", "text": "two"}, {"text": "three"}], "one\ntwo\nthree"),
        ([{"type": "text", "text": None}, {"type": "image", "data": "AAAA"}], ""),
        ([{"type": "reasoning", "text": "hmm"}, {"text": "hmm", "thought": True}], ""),
    ],
)
def test_the_words_in_content(content, text):
    assert message_text(content) == text


def test_trimming_keeps_the_newest_and_leaves_no_gap():
    history = [user("a"), assistant("b" * 50), user("cc"), assistant("ddd")]
    assert trim_history(history, 12, len) == history[3:]  # each message costs four more
    assert trim_history(history, 13, len) == trim_history(history, 66, len) == history[2:]
    assert trim_history([], 10) == []


def test_a_result_without_its_call_never_opens_the_history():
    assert trim_history([tool_result("1", "sunny"), assistant("Sunny")], 500) == [
        assistant("Sunny")
    ]


def test_results_sent_as_a_users_blocks_stay_with_their_call():
    history = [
        assistant([{"type": "tool_use", "id": "1", "name": "look_up", "input": {}}]),
        user([{"type": "tool_result", "tool_use_id": "1", "content": "sunny"}]),
    ]
    assert {len(trim_history(history, budget)) for budget in range(200)} == {0, 2}


@pytest.mark.parametrize(
    "heavy",
    [
        assistant(None, tool_calls=[tool_call("1", LONG)]),
        assistant(None, function_call={"name": "save", "arguments": LONG}),
        assistant("Hm", reasoning_content=LONG),
        assistant([{"type": "thinking", "thinking": LONG}]),
        assistant([{"type": "tool_use", "input": {"text": LONG}}]),
        user([{"type": "document", "source": {"type": "text", "data": LONG}}]),
        user([{"type": "image_url", "image_url": {"url": "cat.png"}}] * 2),
    ],
    ids=["call", "old call", "reasoning", "thinking", "tool block", "document", "images"],
)
def test_every_part_of_a_message_is_counted(heavy):
    assert trim_history([heavy, user("Thanks")], 1000) == [user("Thanks")]


def test_an_image_costs_the_same_however_it_is_encoded():
    image = user([{"type": "image_url", "image_url": {"url": "data:;base64," + "Ab1" * 50_000}}])
    assert trim_history([image], 1000) == [image]
