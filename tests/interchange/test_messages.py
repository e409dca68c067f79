import json
from datetime import UTC, datetime

import pytest

from tests.support import assistant, contents, user
from vividmemory import InvalidInputError
from vividmemory.interchange.messages import read_messages

CHAT = [user("I live by the café"), assistant("Which one?"), user("我对花生过敏")]
TEXTS = [message["content"] for message in CHAT]


def lines(*values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


@pytest.fixture
def read(tmp_path):
    def read(data):
        path = tmp_path / "chat.json"
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return read_messages(path)

    return read


def each(field, messages):
    return [message.get(field) for message in messages]


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(json.dumps(CHAT, indent=2), id="array"),
        pytest.param(lines(*CHAT), id="a message a line"),
        pytest.param(json.dumps({"messages": CHAT}), id="conversation"),
        pytest.param(lines({"messages": CHAT[:2]}, {"messages": CHAT[2:]}), id="one a line"),
        pytest.param(json.dumps([{"messages": CHAT[:2]}, {"messages": CHAT[2:]}]), id="several"),
        pytest.param(lines(CHAT[:2], CHAT[2:]), id="an array a line"),
        pytest.param("\n" + lines(*CHAT).replace("\n", "\r\n\r\n"), id="Windows, blank lines"),
        pytest.param(lines(*CHAT).encode("utf-8-sig"), id="byte-order mark"),
        pytest.param(lines(*CHAT).encode("utf-16"), id="PowerShell"),
    ],
)
def test_layouts_and_encodings(read, data):
    assert each("content", read(data)) == TEXTS


def test_a_line_separator_inside_a_message_is_text(read):
    assert each("content", read(lines(user("one\u2028two")))) == ["one\u2028two"]


def test_other_spellings_of_the_keys(read):
    row = {"Role": "user", "TEXT": "Hi", "Message ID": 7, "speaker": "Ana", "thread-id": "t"}
    (message,) = read(lines(row | {"createdAt": "2026-03-09", "rating": 5}))
    del message["origin"]
    at = datetime.fromisoformat("2026-03-09")
    assert message == user("Hi", id=7, name="Ana", session="t", at=at)


def test_blank_fields_count_as_absent(read):
    (message,) = read('{"role": "user", "content": "Hi", "name": " ", "at": NaN, "id": ""}')
    assert (message["name"], message["at"]) == (None, None)
    assert message["id"]


def test_a_data_frames_ids_are_whole_numbers(read, memory):
    (turn,) = memory.observe(read(lines(user("Hi", id=7.0, session=3.0))))
    assert turn.session == "3"
    assert memory.observe(read(lines(user("Hi", id=7, session=3)))) == [turn]


def test_a_conversation_lends_its_session_and_time(read):
    own = user("Later", session="mine", at="2026-04-01T00:00Z")
    found = read(lines({"session_id": "s", "date": "2026-03-09T00:00Z", "messages": [*CHAT, own]}))
    assert each("session", found) == ["s", "s", "s", "mine"]
    assert each("at", found)[2:] == [
        datetime(2026, 3, 9, tzinfo=UTC),
        datetime(2026, 4, 1, tzinfo=UTC),
    ]


def test_images_tool_calls_and_null_content_are_ordinary(read, memory):
    image = {"type": "image_url", "image_url": {"url": "cat.png"}}
    messages = [
        {"role": "system", "content": "Be kind"},
        user([{"Type": "Text ", "Text": "This is Miso"}, image]),
        {"role": "assistant", "toolCalls": [{"id": "1"}]},
        {"role": "tool", "content": "42"},
        assistant(None),
    ]
    assert contents(memory.observe(read(lines(*messages)))) == ["This is Miso"]


def test_ids_survive_a_new_layout_and_a_file_that_grows(read):
    ids = each("id", read(lines(*CHAT)))
    assert each("id", read(json.dumps({"messages": [*CHAT, assistant("好")]})))[:3] == ids


def test_dated_messages_keep_their_ids_when_the_file_loses_its_start(read):
    dated = [message | {"at": f"2026-03-0{day}"} for day, message in enumerate(CHAT, 1)]
    assert each("id", read(lines(*dated[1:]))) == each("id", read(lines(*dated)))[1:]


def test_words_said_again_are_a_new_message(read):
    assert len(set(each("id", read(lines(*[assistant("More?"), user("Yes")] * 3))))) == 6


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        ("", "holds no messages"),
        ("[]", "holds no messages"),
        ("role,content\nuser,Hi", "line 1, column 1: This is not valid JSON"),
        (lines(CHAT[0]) + '\n{"role": "user", "content": "cut', "line 3, column 29: This is not"),
        ('[\n{"role": "user"},\n]', "line 3, column 1: .* starts on line 1"),
        (lines(CHAT[0], {"content": "Hi"}), 'line 2: It has no "role"'),
        (json.dumps([CHAT[0], "Hi"]), 'message 2: A message is an object .* not "Hi"'),
        (json.dumps([{"messages": [CHAT[0], 5]}]), "conversation 1, message 2: A message"),
        ('{"messages": null}', '"messages" must be an array'),
        (lines(CHAT[0], user("Hi", at="soon")), "line 2: The time 'soon'"),
        (lines(CHAT[0]).encode("cp1252"), "Save it as UTF-8"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_file_is_refused_with_the_place(read, data, complaint):
    with pytest.raises(InvalidInputError, match=f"chat.json.*{complaint}"):
        read(data)


@pytest.mark.parametrize("name", ["absent.json", "."])
def test_a_path_that_is_no_file(tmp_path, name):
    with pytest.raises(InvalidInputError, match="Cannot read"):
        read_messages(tmp_path / name)
