"""CSV, text, Markdown and files of messages."""

import json
from datetime import UTC, date, datetime

import pytest

from tests.support import contents, user
from vividmemory import InvalidInputError

TABLE = """text,date,importance,topic
"I keep bees, two hives",2026-03-09,7,hobby
我对花生过敏,2026-03-10,,
"""


@pytest.fixture
def memory(open_memory):
    return open_memory(embedder=False)


@pytest.fixture
def bring(memory, tmp_path):
    def bring(name, data, **options):
        (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return memory.admin.import_file(tmp_path / name, **options)

    return bring


def texts(memory):
    return set(contents(memory.list()))


@pytest.mark.parametrize(
    "data",
    [
        TABLE,
        TABLE.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        TABLE.replace(",", "\t").replace("\t two", ", two").encode("utf-16"),
        "Notes\n\n" + TABLE.replace(",", ";").replace("; two", ", two").replace(";7;", ";7,0;"),
        TABLE.replace("text,date", " Content , Created At").replace("2026-03-09", "9 March 2026"),
        f"```csv\n{TABLE.replace(',,', ',NaN,')}```\n",
    ],
    ids=["clean", "Windows", "Unicode text", "title and semicolons", "other spellings", "pasted"],
)
def test_a_table_of_notes(memory, bring, data):
    assert bring("notes.csv", data).problems == ()
    allergy, bees = memory.list()
    assert allergy.content == "我对花生过敏"
    assert (bees.content, bees.at) == ("I keep bees, two hives", datetime(2026, 3, 9, tzinfo=UTC))
    assert (bees.kind, bees.importance, bees.metadata) == ("note", 7, {"topic": "hobby"})
    assert bring("renamed.csv", TABLE).already_there == 2


def test_a_table_of_messages(memory, bring):
    bring("chat.csv", "role,message,date,time\nsystem,Be kind,,\nuser,I row,2026-03-09,14:30\n")
    (turn,) = memory.list()
    assert (turn.role, turn.at) == ("user", datetime(2026, 3, 9, 14, 30, tzinfo=UTC))


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        ("Ambiguous,01/02/2026,,", "could be 2026-01-02 or 2026-02-01"),
        ("Too keen,,11,", "importance must be"),
        ("a,b,c,d,e", "more cells than the header"),
        (",2026-03-09,,", "content is empty"),
    ],
)
def test_a_bad_row_is_named_and_the_rest_go_in(bring, row, complaint):
    report = bring("notes.csv", f"{TABLE}{row}\n")
    (problem,) = report.problems
    assert (report.memories, problem.name) == (2, "notes.csv, line 4")
    assert complaint in problem.reason


def test_markdown_keeps_headings_dates_and_code(memory, bring):
    page = (
        "---\ndate: 2026-01-05\ntags: home\n---\n# Allergies\n\n-\xa0peanuts\n- 虾\n  - raw\n\n"
        "# 2026-02-01\n\nI see Ana\ntomorrow.\n\n```\n# a\n\nb\n```\n"
    )
    bring("page.md", page)
    by_text = {one.content: one for one in memory.list()}
    assert by_text.keys() == {
        "Allergies: peanuts",
        "Allergies: 虾\n  - raw",
        "I see Ana\ntomorrow.",
        "```\n# a\n\nb\n```",
    }
    peanuts = by_text["Allergies: peanuts"]
    assert (peanuts.at.date(), peanuts.metadata) == (date(2026, 1, 5), {"tags": "home"})
    assert by_text["I see Ana\ntomorrow."].dates[0].start == date(2026, 2, 2)
    assert bring("page.md", f"{page}\nOne more.".replace("\n", "\r\n")).memories == 1


@pytest.mark.parametrize(
    ("text", "notes"),
    [("One\nTwo\n", {"One", "Two"}), ("One\nTwo\n \nThree", {"One\nTwo", "Three"})],
)
def test_plain_text(memory, bring, text, notes):
    bring("notes.txt", text)
    assert texts(memory) == notes


def test_a_folder_of_notes(memory, tmp_path):
    files = {"a/2026-03-09.md": b"Rowed", ".trash/old.md": b"Binned", "bad.txt": b"caf\xe9 au lait"}
    for name, data in files.items():
        (tmp_path / "vault" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "vault" / name).write_bytes(data)
    (problem,) = memory.admin.import_file(tmp_path / "vault").problems
    (note,) = memory.list()
    assert (note.source, note.at.day, problem.name) == ("a/2026-03-09.md", 9, "bad.txt")


def test_secrets_are_masked(memory, bring):
    bring("notes.txt", "The key is sk-" + "a1B2c3D4" * 6)
    assert "a1B2c3D4" not in texts(memory).pop()


def test_a_bad_message_costs_its_own_conversation(memory, bring):
    messages = [user("Kept", session="a"), {"role": "bard", "content": "Lost", "session": "b"}]
    (problem,) = bring("chat.jsonl", "\n".join(map(json.dumps, messages))).problems
    assert (texts(memory), problem.name) == ({"Kept"}, "b")
    assert "line 2: Unknown role" in problem.reason


@pytest.mark.parametrize(
    ("name", "data", "complaint"),
    [
        ("a.png", b"\x89PNG\r\n", "Cannot tell what format"),
        ("a.csv", "a,b\n1,2", 'no column named "content"'),
        ("a.csv", 'text\nfine\n"open\nmore', "line 3: This is not valid CSV"),
        ("a.csv", "text\ncafé au lait".encode("cp1252"), "Save it as UTF-8"),
        pytest.param("a.json", '{"mapping":' + "[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_an_unusable_file_is_refused(memory, bring, name, data, complaint):
    with pytest.raises(InvalidInputError, match=complaint):
        bring(name, data)
    assert not texts(memory)


@pytest.mark.folder_only
def test_bad_arguments(memory, bring, tmp_path, store):
    with pytest.raises(InvalidInputError, match="Unknown format 'xml'"):
        bring("a.txt", "Hi", format="xml")
    for path, complaint in (
        (tmp_path / "no.csv", "Cannot read"),
        (store / "journal.sqlite3", "store"),
    ):
        with pytest.raises(InvalidInputError, match=complaint):
            memory.admin.import_file(path)
