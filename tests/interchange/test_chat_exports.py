"""ChatGPT's and Claude's exports."""

import io
import json
import shutil
import tracemalloc
import zipfile
from datetime import UTC, datetime

import pytest

from tests.outside_data import outside_data
from tests.support import MirrorEncoder, contents, unchanged
from vividmemory import InvalidInputError
from vividmemory.interchange import json_file
from vividmemory.interchange.json_file import records

START = 1_750_000_000


@pytest.fixture
def memory(open_memory):
    return open_memory(embedder=False)


@pytest.fixture
def save(tmp_path):
    def save(value, encoding="utf-8"):
        path = tmp_path / "conversations.json"
        path.write_text(json.dumps(value, ensure_ascii=False), encoding=encoding)
        return path

    return save


def node(parent, role, text, minute=0, **fields):
    content = {"content_type": "text", "parts": [text]}
    message = {"author": {"role": role}, "create_time": START + 60.0 * minute, "content": content}
    return {"parent": parent, "message": message | fields}


def chatgpt(title, *texts):
    mapping = {"n0": {"parent": None, "message": None}}
    for n, text in enumerate(texts, 1):
        mapping[f"n{n}"] = node(f"n{n - 1}", "user" if n % 2 else "assistant", text, n)
    return {"title": title, "id": title, "mapping": mapping, "current_node": f"n{len(texts)}"}


def claude(name, *messages, **fields):
    numbered = [{"uuid": f"m{n}", "sender": "human"} | one for n, one in enumerate(messages)]
    return {"uuid": name, "name": name, "chat_messages": numbered, **fields}


def stored(memory):
    return list(memory.list(limit=1000))[::-1]


def zipped(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def test_claudes_text_and_blocks(memory, save, store):
    blocks = [{"type": "hologram"}, {"type": "Text ", "text": "蜜蜂喜欢薰衣草"}]
    reply = {"sender": "assistant", "text": "(thinks) 蜜蜂", "content": blocks}
    first = claude("Old", {"text": "I keep bees", "created_at": "2025-01-02T03:04:05Z"})
    path = save([first, claude("New", reply, created_at="2025-02-01T00:00:00Z")])
    report = memory.admin.import_file(path)
    assert (report.format, report.memories, report.unplaced) == ("claude", 2, {"hologram block": 1})
    assert [(m.role, m.session, m.at, m.content) for m in stored(memory)] == [
        ("user", "Old", datetime(2025, 1, 2, 3, 4, 5, tzinfo=UTC), "I keep bees"),
        ("assistant", "New", datetime(2025, 2, 1, tzinfo=UTC), "蜜蜂喜欢薰衣草"),
    ]
    with unchanged(store):
        again = memory.admin.import_file(path)
    assert (again.memories, again.already_there) == (0, 2)


def test_claudes_active_branch(memory, save):
    answers = [{"text": text, "parent_message_uuid": "m0"} for text in ("Kept", "Dropped")]
    chat = claude("C", {"text": "Asked"}, *answers, current_leaf_message_uuid="m1")
    memory.admin.import_file(save(chat))
    assert set(contents(stored(memory))) == {"Asked", "Kept"}


def test_chatgpts_hidden_nodes_branches_and_a_bad_conversation(memory, save):
    hidden = chatgpt(
        "Hidden", "profile", "search('bees')", "results", "Bees dance \ue200cite\ue202t0\ue201"
    )
    nodes = hidden["mapping"]
    nodes["n1"]["message"]["content"] = {"content_type": "user_editable_context"}
    nodes["n1"]["message"]["metadata"] = {"is_visually_hidden_from_conversation": True}
    nodes["n2"]["message"]["recipient"] = "web"
    nodes["n3"]["message"]["author"]["role"] = "tool"
    redone = chatgpt("Redone", "Name my cat", "Miso")
    redone["mapping"]["other"] = node("n1", "assistant", "Rex")
    report = memory.admin.import_file(save([hidden, {"title": "Bad", "mapping": 7}, redone]))
    assert set(contents(stored(memory))) == {"Bees dance", "Name my cat", "Miso"}
    assert [problem.name for problem in report.problems] == ["Bad"]
    assert report.unplaced == {
        "hidden message": 1,
        "tool message": 2,
        "message on another branch": 1,
    }


def paths_in(value, path=()):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield (*path, key)
        if isinstance(value[key], dict | list):
            yield from paths_in(value[key], (*path, key))


@pytest.mark.parametrize("junk", [None, 7, "n1", [], [7], {}, {"a": []}])
@pytest.mark.parametrize(
    "good",
    [chatgpt("G", "Hello there"), claude("G", {"content": [{"type": "text", "text": "Hi"}]})],
)
def test_no_wrong_value_stops_the_other_conversations(memory, save, good, junk):
    spoiled = []
    for *holders, key in paths_in(good):
        holder = copy = json.loads(json.dumps(good))
        for step in holders:
            holder = holder[step]
        holder[key] = junk
        spoiled.append(copy)
    seen = []
    memory.admin.import_file(save([good, junk, *spoiled]), dry_run=True, progress=seen.append)
    assert len(seen) == 2 + len(spoiled)


@pytest.mark.parametrize("form", ["one", "zip", "parts", "folder", "utf-8-sig", "utf-16"])
def test_every_form_of_an_export_is_the_same_export(memory, save, tmp_path, form):
    chat = chatgpt("Cats", "我的猫叫米索 🐈", "A fine name")
    memory.admin.import_file(save([chat]))
    path = save(chat if form == "one" else [chat], form if "utf" in form else "utf-8")
    if form in ("zip", "parts"):
        name = "conversations.json" if form == "zip" else "export/conversations-000.json"
        path = zipped(tmp_path / "export.zip", {"user.json": "{}", name: path.read_bytes()})
    before = path.read_bytes()
    report = memory.admin.import_file(tmp_path if form == "folder" else path)
    assert (report.format, report.memories, report.already_there) == ("chatgpt", 0, 2)
    assert path.read_bytes() == before


def part(title):
    return json.dumps([chatgpt(title, f"Words of {title}")])


@pytest.mark.parametrize("is_unpacked", [False, True])
def test_a_zip_inside_the_privacy_portals_zip(memory, tmp_path, is_unpacked):
    inner = zipped(tmp_path / "inner", {"conversations-000.json": part("A")}).read_bytes()
    path = zipped(tmp_path / "a.zip", {"Activity/Conversations__1-chatgpt-0001.zip": inner})
    if is_unpacked:
        shutil.unpack_archive(path, path := tmp_path / "unpacked")
    assert memory.admin.import_file(path).memories == 1


def test_a_bomb_inside_a_zip_is_refused(memory, tmp_path):
    inner = zipped(tmp_path / "inner", {"conversations.json": " " * 20_000_000}, zipfile.ZIP_STORED)
    path = zipped(tmp_path / "a.zip", {"conversations-000.zip": inner.read_bytes()})
    with pytest.raises(InvalidInputError, match="zip bomb"):
        memory.admin.import_file(path)


def test_an_export_in_a_subfolder_and_one_among_notes(memory, folder):
    files = {"export/conversations.json": part("A"), "export/upload.md": "Not mine"}
    report = memory.admin.import_file(folder(files))
    assert (contents(stored(memory)), report.unplaced) == (["Words of A"], {"file *.md": 1})
    report = memory.admin.import_file(folder({"diary.md": "Mine"}))
    assert (report.format, report.problems[0].name) == ("notes", "export/conversations.json")


def test_missing_parts_are_named(memory, folder):
    listed = [f"conversations-00{n}.json" for n in range(4)]
    path = folder({listed[0]: part("A"), listed[2]: part("C")})

    def missing(path):
        (problem,) = memory.admin.import_file(path).problems
        return [n for n, name in enumerate(listed) if name in problem.reason]

    assert (missing(path), missing(path / listed[0])) == ([1], [2])
    folder({"export_manifest.json": {"logical_files": {"conversations.json": {"files": listed}}}})
    assert missing(path) == [1, 3]


def test_claudes_manifest_and_the_zips_that_it_links_to(memory, folder):
    links = [{"filename": f"conversations-00{n}.zip"} for n in range(2)]
    path = folder({"manifest-1.json": {"data_files": links}})
    for given in path, path / "manifest-1.json":
        with pytest.raises(InvalidInputError, match=r"manifest of a Claude export.*Download"):
            memory.admin.import_file(given)
    chat = json.dumps([claude("A", {"text": "I row"})])
    zipped(path / "conversations-000.zip", {"conversations.json": chat, "memories.json": "{}"})
    report = memory.admin.import_file(path)
    assert (report.format, report.memories, report.unplaced["file memories.json"]) == (
        "claude",
        1,
        1,
    )
    assert "conversations-001.zip" in report.problems[0].reason


def test_a_damaged_part_costs_no_other(memory, folder):
    parts = {
        "conversations-000.json": part("A")[:-1] + ', {"ma',
        "conversations-001.json": part("B"),
    }
    report = memory.admin.import_file(folder(parts))
    assert (report.memories, len(report.problems)) == (2, 1)


def test_a_bad_message_costs_only_itself(memory, save):
    first = chatgpt("A", "One", "Two", "Three")
    first["mapping"]["n2"]["message"]["create_time"] = "soon"
    second = claude("B", {"text": "One"}, {"text": "Two", "sender": "ghost"}, {"text": "Three"})
    for chat, name in (first, "A"), (second, "B"):
        report = memory.admin.import_file(save([chat]))
        assert (report.memories, report.problems[0].name) == (2, f"{name}, message 2")


@pytest.mark.parametrize("half", ["\ud83d", "\ude00"])
def test_half_an_emoji_costs_no_conversation(memory, tmp_path, half):
    path = tmp_path / "export.json"
    path.write_text(json.dumps([chatgpt(f"A{half}", f"Cut {half} off"), chatgpt("B", "Whole")]))
    assert memory.admin.import_file(path).memories == 2


@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_long_text_is_whole_across_reads(ensure_ascii):
    texts = ["猫🐈\\ud83d" * 30_000, "x" + "🐈" * 70_000]
    file = io.BytesIO(json.dumps(texts, ensure_ascii=ensure_ascii).encode())
    assert [value for _, value in records(file, "a")] == texts


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("piece", range(1, 14))
def test_a_read_may_end_anywhere(monkeypatch, encoding, piece):
    monkeypatch.setattr(json_file, "_PIECE", piece)
    text = (
        '[-12.5e+3, false,\r\n{"猫": "\\ud83d\\udc08"}, -Infinity, []] [] 1234567\r\n[1,\r\n 2 {]'
    )
    values = (value for _, value in records(io.BytesIO(text.encode(encoding)), "a"))
    assert [next(values) for _ in range(8)] == [
        -12500,
        False,
        {"猫": "🐈"},
        None,
        [],
        1234567,
        1,
        2,
    ]
    assert "line 4, column 5: This is not valid JSON" in next(values).reason


def test_a_zip_whose_first_conversation_is_cut_short_says_so(memory, tmp_path):
    path = zipped(tmp_path / "export.zip", {"conversations.json": '[{"mapping": {"a'})
    with pytest.raises(InvalidInputError, match=r"export.zip: line 1, column 15: .* cut short"):
        memory.admin.import_file(path)


def test_a_file_cut_short_gives_what_it_has(memory, save):
    path = save([chatgpt("A", "First"), chatgpt("B", "Second")])
    path.write_bytes(path.read_bytes()[:-40])
    (problem,) = memory.admin.import_file(path).problems
    assert contents(stored(memory)) == ["First"]
    assert "after conversation 1" in problem.name and "cut short" in problem.reason


def test_an_interrupted_import_resumes_without_embedding_again(open_memory, save):
    embedded = []

    def encoder(texts):
        embedded.extend(texts)
        return MirrorEncoder()(texts)

    def interrupt(_report):
        raise KeyboardInterrupt

    memory, path = (
        open_memory(embedder=encoder),
        save([chatgpt("A", "First"), chatgpt("B", "Second")]),
    )
    with pytest.raises(KeyboardInterrupt):
        memory.admin.import_file(path, progress=interrupt)
    report = memory.admin.import_file(path)
    assert (report.memories, report.already_there) == (1, 1)
    assert (embedded.count("First"), embedded.count("Second")) == (1, 1)


def test_a_dry_run_counts_the_same_and_stores_nothing(memory, save, store):
    path = save([chatgpt("A", "First", "Second")] * 2)
    with unchanged(store):
        dry = memory.admin.import_file(path, dry_run=True)
    real = memory.admin.import_file(path)
    assert (dry.memories, dry.already_there) == (real.memories, real.already_there) == (2, 2)


def test_what_was_forgotten_stays_forgotten_and_users_stay_apart(memory, save):
    path = save([chatgpt("A", "A regret")])
    memory.admin.import_file(path)
    memory.forget(stored(memory)[0].id)
    assert (memory.admin.import_file(path).skipped, stored(memory)) == (1, [])
    assert memory.scoped(user="bo").admin.import_file(path).memories == 1


def test_memory_does_not_grow_with_the_file(memory, save):
    path = save([chatgpt(f"C{n}", "Hello") | {"padding": "x" * 100_000} for n in range(200)])
    tracemalloc.start()
    try:
        assert memory.admin.import_file(path, dry_run=True).memories == 200
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 5
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("format", [None, "chatgpt"])
@pytest.mark.parametrize(
    ("members", "cut", "complaint"),
    [
        ({"conversations.json": " " * 20_000_000}, None, "zip bomb"),
        ({"photo.png": "x"}, None, "holds no conversations.json"),
        ({"conversations.json": "[]"}, -30, "zip cannot be read"),
    ],
    ids=["bomb", "other", "cut"],
)
def test_a_bad_zip_is_refused(memory, tmp_path, members, cut, complaint, format):
    path = zipped(tmp_path / "export.zip", members)
    path.write_bytes(path.read_bytes()[:cut])
    with pytest.raises(InvalidInputError, match=f"export.zip.*{complaint}"):
        memory.admin.import_file(path, format=format)


@pytest.mark.parametrize("format", ["chatgpt", "claude"])
def test_real_exports(memory, format):
    for path in sorted((outside_data("exports") / format).iterdir()):
        report = memory.admin.import_file(path)
        assert (report.format, report.problems) == (format, ())
        assert report.memories >= 2
    text = " ".join(contents(stored(memory)))
    for unseen in "Profile text", "DALL·E displayed", "I should respond warmly":
        assert unseen not in text
