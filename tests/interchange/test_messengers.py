"""WhatsApp, Telegram and Slack."""

import shutil
from datetime import UTC, datetime

import pytest

from vividmemory import InvalidInputError

AT = datetime(2026, 4, 19, 14, 30, tzinfo=UTC)


def said(memory):
    return [(turn.speaker, turn.content) for turn in memory.list()][::-1]


@pytest.mark.parametrize(
    "stamp",
    [
        "19/04/2026, 14:30 - ",
        "19.04.26, 14:30 - ",
        "4/19/26, 2:30\u202fPM - ",
        "19/4/26 2:30 p.\xa0m. - ",
        "2026/4/19 下午2:30 - ",
        "2026. 4. 19. 오후 2:30 - ",
        "[19/04/2026, 14:30:00] ",
        "\u200e[4/19/26, 2:30:00 PM] ~\u202f",
        "[19.4.2026 klo 14.30.00] ",
    ],
)
def test_whatsapps_times(plain, bring, stamp):
    report = bring("Chat with Rui.txt", f"{stamp}Rui: Lunch at 12:30: bring\n\nbread\n")
    (turn,) = plain.list()
    assert (report.format, turn.at, turn.session) == ("whatsapp", AT, "Chat with Rui")
    assert (turn.role, turn.speaker) == ("user", "Rui")
    assert turn.content == "Lunch at 12:30: bring\n\nbread"


@pytest.mark.parametrize(
    ("stamp", "entries"),
    [
        (
            "19/04/2026, 14:30 - ",
            [
                "Messages are end-to-end encrypted.",
                'Rui created group "Bees: 2026"',
                "Rui: <Multimedia omitido>",
                "Rui: This message was deleted",
                "Ana: IMG-1.jpg (file attached)\nMy hive",
                "Rui: 我对花生过敏 <This message was edited>",
            ],
        ),
        (
            "[19/04/2026, 14:30:00] ",
            [
                "Bees: \u200eMessages are end-to-end encrypted.",
                "Rui: \u200eimage omitted",
                "Ana: My hive \u200e<attached: 1.jpg>",
                "Rui: 我对花生过敏 \u200e<This message was edited>",
            ],
        ),
    ],
    ids=["Android", "iOS"],
)
def test_what_whatsapp_itself_says_is_left_out(plain, bring, stamp, entries):
    bring("chat.txt", "\n".join(stamp + entry for entry in entries))
    assert set(said(plain)) == {("Ana", "My hive"), ("Rui", "我对花生过敏")}


def chat(*days):
    return "".join(f"{day}, 14:30 - Ana: Message {n}\n" for n, day in enumerate(days))


def test_the_passing_of_time_settles_a_chats_dates(plain, bring):
    bring("chat.txt", chat("12/01/2026", "01/02/2026"))
    assert [turn.at.month for turn in plain.list()] == [2, 1]


@pytest.mark.parametrize(
    ("days", "order"), [(("02/04/2026", "03/04/2026"), "dmy"), (("26/04/02", "26/04/03"), "ymd")]
)
def test_a_chat_whose_dates_stay_open_needs_their_order(plain, bring, days, order):
    with pytest.raises(InvalidInputError, match=f"WhatsApp chat.*date_order.*{order}"):
        bring("chat.txt", chat(*days))
    bring("chat.txt", chat(*days), date_order=order)
    assert [str(turn.at.date()) for turn in plain.list()] == ["2026-04-03", "2026-04-02"]


def test_a_bad_time_costs_only_its_message(bring):
    odd = "19/04/2026, 2:30 ip. - Ana: When?\n31/04/2026, 14:30 - Ana: Never\n"
    report = bring("chat.txt", chat("19/04/2026") + odd)
    assert report.memories == 1
    assert [problem.name for problem in report.problems] == ["chat.txt, line 2", "chat.txt, line 3"]


def test_a_damaged_line_is_not_lost_in_a_notice(bring):
    report = bring("chat.txt", "19/04/2026, 14:30 - Ana left\n?" + chat("19/04/2026", "20/04/2026"))
    assert (report.memories, report.problems[0].name) == (1, "chat.txt, line 1")


def test_whatsapps_zip(plain, folder, tmp_path):
    files = folder({"_chat.txt": chat("19/04/2026"), "1.jpg": b"\xff"})
    report = plain.admin.import_file(shutil.make_archive(tmp_path / "Bees (1)", "zip", files))
    assert (plain.list().items[0].session, report.unplaced) == ("Bees", {"file *.jpg": 1})


def test_a_chat_among_notes_is_named_and_a_diary_is_no_chat(plain, folder):
    diary = "19/04/2026, 14:30 - Rowed\n19/04/2026, 15:30 - Swam\n"
    report = plain.admin.import_file(
        folder({"WhatsApp Chat.txt": chat("19/04/2026"), "diary.txt": diary})
    )
    assert (report.memories, [problem.name for problem in report.problems]) == (
        2,
        ["WhatsApp Chat.txt"],
    )


def telegram(id, text, **fields):
    sent = {"date": "2026-04-19T16:30:00", "date_unixtime": f"{AT.timestamp() + id:.0f}"}
    sender = {"from": "Ana", "from_id": "user1"}
    return {"id": id, "type": "message", "text": text, **sent, **sender, **fields}


@pytest.mark.parametrize("is_whole_account", [False, True])
def test_telegram(plain, folder, is_whole_account):
    link = {"type": "text_link", "text": "this", "href": "https://example.org"}
    messages = [
        telegram(0, ["I bought ", link, {"type": "bold", "text": " today"}]),
        telegram(1, "I am allergic to nuts", forwarded_from="Rui"),
        telegram(2, "", photo="1.jpg"),
        telegram(3, "", type="service"),
        telegram(4, "When?", date_unixtime="soon"),
    ]
    export = {"name": "Bees", "type": "private_group", "id": 7, "messages": messages}
    export = {"about": "", "chats": {"list": [export]}} if is_whole_account else export
    report = plain.admin.import_file(folder({"result.json": export}))
    assert said(plain) == [
        ("Ana", "I bought this (https://example.org) today"),
        ("Rui", "I am allergic to nuts"),
    ]
    assert (plain.list().items[1].at, plain.list().items[1].session) == (AT, "telegram-7")
    assert report.unplaced == {"attachment": 1, "service event": 1}
    assert [problem.name for problem in report.problems] == ["Bees, message 5"]


def slack(second, text, **fields):
    return {
        "type": "message",
        "user": "U1",
        "text": text,
        "ts": f"{AT.timestamp() + second}",
    } | fields


@pytest.mark.parametrize("part", ["", "zip", "bees", "bees/2026-04-19.json"])
def test_slack(plain, folder, tmp_path, part):
    day = [
        slack(0, "<@U2> see <#C1|hives> &amp; <https://example.org|this> &lt;3"),
        slack(1, "<@U1> has joined the channel", subtype="channel_join"),
        slack(2, "Deployed", bot_id="B1"),
        slack(3, "I am a guest", user="U9", user_profile={"real_name": "Bo"}),
    ]
    users = [{"id": "U1", "profile": {"real_name": "Ana"}}, {"id": "U2", "name": "rui"}]
    path = folder({"users.json": users, "bees/2026-04-19.json": day})
    path = shutil.make_archive(tmp_path / "export", "zip", path) if part == "zip" else path / part
    report = plain.admin.import_file(path)
    assert said(plain) == [
        ("Ana", "@rui see #hives & this (https://example.org) <3"),
        ("Bo", "I am a guest"),
    ]
    assert (plain.list().items[1].at, plain.list().items[1].session) == (AT, "bees")
    assert report.unplaced == {"channel_join event": 1, "bot_message event": 1}


@pytest.mark.parametrize(
    ("name", "data", "complaint"),
    [
        ("messages.html", "<html></html>", "Telegram export in HTML"),
        ("history.json", {"ok": True, "messages": [slack(0, "Hi")]}, "Slack's API"),
        ("all.json", {"mnemosyne_export": {}}, "Mnemosyne's JSON export"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(bring, name, data, complaint):
    with pytest.raises(InvalidInputError, match=complaint):
        bring(name, data)


def test_a_whatsapp_speaker_may_have_a_nickname_in_quotes(plain, bring):
    entries = ['Rui "Bee" Sá: I keep bees', "Ana changed the subject from “Us” to “Bees: 2026”"]
    report = bring("chat.txt", "".join(f"19/04/2026, 14:30 - {entry}\n" for entry in entries))
    assert (said(plain), report.unplaced) == ([('Rui "Bee" Sá', "I keep bees")], {"notice": 1})


@pytest.mark.parametrize("words", ["see report.pdf (the new one)", "<3 you >"])
def test_words_that_resemble_an_attachment_are_kept(plain, bring, words):
    bring("chat.txt", f"19/04/2026, 14:30 - Rui: {words}")
    assert said(plain) == [("Rui", words)]


@pytest.mark.parametrize(
    ("name", "expected"), [("diary.txt", ("notes", 4)), ("WhatsApp Chat.txt", ("whatsapp", 1))]
)
def test_timed_lines_that_mostly_name_no_speaker_are_a_chat_only_by_name(bring, name, expected):
    entries = ["Ana left.", "Rui joined.", "Bo joined.", "Dentist: bring the x-rays."]
    report = bring(name, "".join(f"2026-04-19 14:30 - {entry}\n" for entry in entries))
    assert (report.format, report.memories) == expected
