"""CSV, text, Markdown and files of messages."""

import textwrap
from datetime import UTC, date, datetime

import pytest

from tests.support import contents
from vividmemory import InvalidInputError

TABLE = """text,date,importance,topic
"I keep bees, two hives",2026-03-09,7,hobby
我对花生过敏,2026-03-10,,
"""


@pytest.fixture
def memory(plain):
    return plain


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
        ("I like tea,,,not coffee,", "more cells than the header"),
        ('"She said "no" twice",,,', "not valid CSV"),
        ("Total,,7,", "row of totals"),
        (",2026-03-09,,", "content is empty"),
    ],
)
def test_a_bad_row_is_named_and_the_rest_go_in(bring, row, complaint):
    report = bring("notes.csv", f"{TABLE}{row}\n")
    (problem,) = report.problems
    assert (report.memories, problem.name) == (2, "notes.csv, line 4")
    assert complaint in problem.reason


def test_an_open_quote_does_not_swallow_the_rows_after_it(memory, bring):
    report = bring("a.csv", 'text,topic\n"Open,a\nits rest\nBees,b\n"Hens, two",c\nOwls,d\n')
    assert texts(memory) == {"Bees", "Hens, two", "Owls"}
    assert [problem.name for problem in report.problems] == ["a.csv, line 2", "a.csv, line 3"]


def test_a_file_of_open_quotes_is_read_to_its_end(bring):
    report = bring("a.csv", "text,topic,mood\n" + 'a",b,"\n' * 300)
    assert (report.memories, len(report.problems)) == (0, 300)


def test_an_unknown_role_costs_only_its_row(bring):
    rows = [f"{'agent' if n == 7 else 'user'},Message {n}" for n in range(30)]
    report = bring("chat.csv", "\n".join(["role,content", *rows]))
    assert (report.memories, [one.name for one in report.problems]) == (29, ["chat.csv, line 9"])


@pytest.mark.parametrize(
    ("column", "first", "second"),
    [
        ("date", "02/04/2026", "19/04/2026"),
        ("Date Created", "4/2/26", "4/19/26"),
        ("sent_on", "2.4.2026", "19.4.2026"),
        ("date", "46114", "46131.0"),
    ],
)
def test_a_tables_dates_are_read_together(memory, bring, column, first, second):
    assert bring("a.csv", f"text,{column}\nRowed,{first}\nSwam,{second}\n").problems == ()
    assert [note.at.date() for note in memory.list()] == [date(2026, 4, 19), date(2026, 4, 2)]


def test_dates_that_contradict_each_other_settle_nothing(bring):
    report = bring("a.csv", "text,date\nA,19/04/2026\nB,04/19/2026\nC,02/04/2026\n")
    assert (report.memories, [one.name for one in report.problems]) == (2, ["a.csv, line 4"])


def test_date_order_settles_what_the_file_does_not(memory, bring):
    table = "text,date\nRowed,02/04/26\nSwam,04/19/2026\n"
    (problem,) = bring("a.csv", table, date_order="dmy").problems
    assert memory.list().items[0].at.date() == date(2026, 4, 2) and "order dmy" in problem.reason
    with pytest.raises(InvalidInputError, match="Unknown date_order"):
        bring("a.csv", table, date_order="british")
    with pytest.raises(InvalidInputError, match="Leave out date_order"):
        bring("a.csv", table, format="chatgpt", date_order="dmy")


def test_a_column_in_utc_is_not_read_in_the_users_zone(memory, tmp_path):
    (path := tmp_path / "a.csv").write_text("text,Timestamp (UTC)\nRowed,2026-04-02 09:00\n")
    memory.scoped(timezone="Asia/Tokyo").admin.import_file(path)
    assert memory.list().items[0].at == datetime(2026, 4, 2, 9, tzinfo=UTC)


def test_a_column_that_only_sounds_like_a_time(memory, bring):
    assert bring("a.csv", "text,sent,logged\nThe invoice,yes,3.5\n").problems == ()
    assert memory.list().items[0].metadata == {"sent": "yes", "logged": "3.5"}


def test_a_date_column_of_another_meaning_is_reported(bring):
    report = bring("a.csv", "text,due\nPay the rent,2031-04-02\n")
    assert report.unplaced == {'date under "due", not taken as the time': 1}


@pytest.mark.parametrize(
    ("column", "senders", "expected"),
    [
        ("Sender", ("Human", "AI"), [("user", None), ("assistant", None)]),
        ("speaker", ("Ana", "bot"), [("user", "Ana"), ("assistant", None)]),
        ("from", ("Ana", "Rui"), [("user", "Ana"), ("user", "Rui")]),
        ("speaker", ("Ana", "Rui"), [(None, "Ana"), (None, "Rui")]),
        ("type", ("user", "project"), [(None, None), (None, None)]),
        ("type", ("human", "ai"), [("user", None), ("assistant", None)]),
        ("sender", ("user", "Helper"), [("user", None)]),
    ],
)
def test_who_sent_a_row(memory, bring, column, senders, expected):
    report = bring("a.csv", "{},message\n{},One\n{},Two\n".format(column, *senders))
    stored = sorted(memory.list(), key=lambda one: one.content)
    assert [(one.role, one.speaker) for one in stored] == expected
    assert len(report.problems) == 2 - len(expected)


PROSE = (
    "The vet rang on Friday to say that Miso is not diabetic, so the new food can go back. "
    "I told Ana that we need not cancel the trip to Braga in May. She was very glad of it."
)


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
@pytest.mark.parametrize("width", [32, 40, 45, 60, 72, 80])
def test_a_wrapped_paragraph_is_one_note_on_one_line(memory, bring, name, width):
    bring(name, textwrap.fill(PROSE, width))
    assert texts(memory) == {PROSE}


def test_wrapped_chinese_gains_no_spaces(memory, bring):
    text = (
        "周五兽医打电话来说米索其实并没有得糖尿病所以新买的猫粮都可以退回去了，我们也不用取消旅行。"
    )
    bring("a.txt", textwrap.fill(text, 18))
    assert texts(memory) == {text}


@pytest.mark.parametrize(
    "lines",
    [
        ["I keep two hives of bees behind the shed", "My sister moved to Braga last spring"],
        ["I keep two hives of bees behind the shed.", "My sister moved to Braga last spring."],
        ["i keep two hives of bees behind the shed", "my sister moved to braga last spring"],
        ["Things to buy", "eggs", "flour"],
        ["- I keep two hives of bees behind the shed", "- my sister moved to Braga in May."],
        ["I sold the old laptop to a man in Braga", "iPhone repairs are cheaper there"],
    ],
)
def test_lines_that_are_not_wrapped_stay_apart(memory, bring, lines):
    bring("a.txt", "\n".join(lines))
    assert texts(memory) == set(lines)


@pytest.mark.parametrize(
    ("name", "page"),
    [
        ("a.md", "\n---  \nDate: 2026-04-19 \n---\t\nRowed"),
        ("a.md", '---\ntime: 20 minutes\ncreated: "[[2026-04-19]]"\n...\nRowed'),
        ("a.md", "+++\ndate = 2026-04-19\n+++\nRowed"),
        ("2026-04-19.md", "---\ndate: {{date}}\n---\nRowed"),
        ("19.04.2026.md", "Rowed"),
        ("a.md", "## Sunday, April 19th, 2026\nRowed"),
        ("a.txt", "19 Apr 2026\nRowed"),
    ],
)
def test_where_a_page_has_its_date(memory, bring, name, page):
    bring(name, page)
    (note,) = memory.list()
    assert (note.content, note.at.date()) == ("Rowed", date(2026, 4, 19))


def test_a_bad_date_costs_only_its_section(memory, bring):
    page = "# 02/04/2026\nRowed\n# 2026-02-30\nLost\n# 19/04/2026\nSwam\n# Empty\n"
    report = bring("a.md", page)
    assert [note.at.day for note in memory.list()] == [19, 2]
    assert [problem.name for problem in report.problems] == ["a.md, Lost"]
    assert report.unplaced == {"heading with nothing under it": 1}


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
        "I see Ana tomorrow.",
        "```\n# a\n\nb\n```",
    }
    peanuts = by_text["Allergies: peanuts"]
    assert (peanuts.at.date(), peanuts.metadata) == (date(2026, 1, 5), {"tags": "home"})
    assert by_text["I see Ana tomorrow."].dates[0].start == date(2026, 2, 2)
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


@pytest.mark.parametrize(
    ("name", "data", "complaint"),
    [
        ("a.png", b"\x89PNG\r\n", "Cannot tell what format"),
        ("a.csv", "a,b\n1,2", 'no column named "content"'),
        ("a.xlsx", b"\xd0\xcf\x11\xe0", "a spreadsheet. Save it as CSV"),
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


def test_an_empty_file_is_a_problem_unless_it_is_one_of_a_folder(plain, bring, folder):
    (problem,) = bring("diary.txt", " \n").problems
    assert "empty" in problem.reason
    report = plain.admin.import_file(folder({"bees.md": "I keep bees"}))
    assert (report.memories, report.problems) == (1, ())
