import json
import tracemalloc
from datetime import UTC, datetime

import pytest

from tests.support import assistant, contents, user
from vividmemory import InvalidInputError
from vividmemory.interchange import messages as message_files

CHAT = [user("I live by the café"), assistant("Which one?"), user("我对花生过敏")]
TEXTS = [message["content"] for message in CHAT]


def lines(*values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


@pytest.fixture
def read(tmp_path):
    def read(data):
        path = tmp_path / "chat.json"
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return [message for batch in message_files.read(path) for message in batch.messages]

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
    at = datetime.fromisoformat("2026-03-09")
    assert message.items() >= user("Hi", id=7, name="Ana", session="t", at=at).items()
    assert "rating" not in message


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
        (lines({"content": "Hi"}), 'line 1: It has no "role"'),
        ('{"messages": null}', '"messages" must be an array'),
        (lines(*CHAT).encode("gbk"), "Save it as UTF-8"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_file_with_no_usable_message_is_refused_with_the_place(read, data, complaint):
    with pytest.raises(InvalidInputError, match=f"chat.json.*{complaint}"):
        read(data)


def test_a_path_that_is_no_file(plain, tmp_path):
    for name in "absent.json", ".":
        with pytest.raises(InvalidInputError, match="Cannot read"):
            plain.admin.import_file(tmp_path / "chats" / name, format="messages")
        (tmp_path / "chats").mkdir(exist_ok=True)


BAD_MESSAGES = {
    '{"role": "agent", "content": "Hi"}': "Unknown role 'agent'",
    '{"content": "Hi"}': 'It has no "role"',
    '{"role": "user"}': 'It has no "content"',
    '{"role": "user", "content": "Hi", "at": "soon"}': "The time 'soon'",
    '{"role": "user", "content": 7}': "Content must be text",
    '{"role": "user", "parts": 7}': '"parts" must be a list',
    '"Hi"': "A message is an object such as",
    '{"role": "user", "content": "cut': "This is not valid JSON",
    '{"role": "user", "content":': "This is not valid JSON",
}


@pytest.mark.parametrize(("bad", "complaint"), BAD_MESSAGES.items())
@pytest.mark.parametrize("layout", ["{}\n{}\n{}", "[{},\n {},\n {}]"], ids=["lines", "array"])
def test_a_bad_message_costs_only_itself(plain, bring, layout, bad, complaint):
    report = bring("chat.json", layout.format(json.dumps(CHAT[0]), bad, json.dumps(CHAT[2])))
    (problem,) = report.problems
    assert problem.name.startswith("chat.json, line 2") and complaint in problem.reason
    assert (set(contents(plain.list())), report.skipped) == ({TEXTS[0], TEXTS[2]}, 0)


@pytest.mark.parametrize(("cut", "kept"), [(1, 3), (9, 2)])
def test_an_array_that_is_cut_short_gives_its_start_and_says_so(bring, cut, kept):
    report = bring("chat.json", json.dumps(CHAT)[:-cut])
    (problem,) = report.problems
    assert report.memories == kept and "cut short" in problem.reason


def test_a_later_date_settles_an_earlier_one(read):
    found = read(lines(user("One", date="04/05/2026", time="14:30"), user("Two", at="04/25/2026")))
    assert [at.isoformat() for at in each("at", found)] == [
        "2026-04-05T14:30:00",
        "2026-04-25T00:00:00",
    ]


def test_privacy_and_expiry_are_kept(plain, bring):
    bring("chat.jsonl", lines(user("Hush", privacy="Sealed", expires_at="2099-01-05")))
    (turn,) = plain.list(include_sealed=True)
    assert (turn.privacy, turn.expires_at.day, turn.expires_at.hour) == ("sealed", 5, 23)


def test_what_is_not_used_is_counted(bring):
    message = user([{"type": "text", "text": "Look"}, {"type": "image"}, {"words": "Miso"}])
    assert bring("chat.jsonl", lines(message | {"posted_when": "2026-03-09"})).unplaced == {
        "image block": 1,
        "block with no text": 1,
        'date under "posted_when", not taken as the time': 1,
    }


def test_only_the_last_page_says_whether_more_follow(bring):
    pages = [
        {"data": [{"messages": [message]}], "has_more": message is not CHAT[2]} for message in CHAT
    ]
    assert "more follow" in bring("chat.json", lines(*pages[:2])).problems[0].reason
    assert bring("chat.json", lines(*pages)).problems == ()


def test_memory_does_not_grow_with_the_file(plain, tmp_path):
    path = tmp_path / "chat.json"
    path.write_text(json.dumps([user(f"No {n}", padding="x" * 50_000) for n in range(400)]))
    tracemalloc.start()
    try:
        assert plain.admin.import_file(path, dry_run=True).memories == 400
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 5
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("key", ["items", "data", "history"])
def test_a_message_with_a_list_of_its_own_is_no_container(plain, bring, key):
    report = bring("chat.json", [{"sender": "Ana", "text": "I keep bees", key: []}])
    assert ([turn.content for turn in plain.list()], report.problems) == (["I keep bees"], ())
