"""The limits of docs/api.md. Nothing is timed: without its guard, a test would never end."""

import io
import json
import struct
import sys
import unicodedata
import zipfile
from datetime import date, timedelta
from itertools import count, repeat

import pytest
from langchain_core.documents import Document
from langchain_core.messages import HumanMessage
from langgraph.store.base import PutOp
from llama_index.core.llms import ChatMessage
from typer.testing import CliRunner

from tests.support import ROOT, assistant, tool_call, unchanged, user
from vividmemory import InvalidInputError
from vividmemory.access import validate
from vividmemory.adapting import Bridge
from vividmemory.interchange import json_file, notes, source
from vividmemory.interchange.times import read_time
from vividmemory.text import scripts, terms
from vividmemory.text.messages import MAX_MESSAGE
from vividmemory.text.secrets import MASK, mask_secrets
from vividmemory.tools import choose_tools
from vividmemory.write import images
from vividmemory_cli.app import app
from vividmemory_langchain import VividChatMessageHistory, VividRetriever, VividStore
from vividmemory_llamaindex import VividChatMemory
from vividmemory_llamaindex.lines import as_spoken, to_lines

pytestmark = pytest.mark.folder_only  # a refusal comes before any database

LONGEST = "a" * validate.MAX_TEXT
TOO_LONG = LONGEST + "a"


def shared(levels=20):
    """A few hundred bytes in memory, and 10**20 values as JSON."""
    value = 0
    for _ in range(levels):
        value = [value] * 10
    return value


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 0


def calling(arguments):
    return assistant(None, tool_calls=[tool_call("1", arguments)])


@pytest.fixture
def memory(open_memory):
    return open_memory(embedder=False)


@pytest.fixture
def refuses(open_memory, store):
    """Checks that a call is refused, with nothing embedded and nothing written."""
    embedded = []

    def encoder(texts):
        embedded.extend(texts)
        return [[1.0, len(text)] for text in texts]

    memory = open_memory(embedder=encoder, chroma=False)
    memory.remember("I keep bees")
    assert embedded

    def refuses(call, message):
        embedded.clear()
        with unchanged(store), pytest.raises(InvalidInputError, match=message):
            call(memory)
        assert embedded == []

    return refuses


def test_the_page_has_the_numbers_of_the_code():
    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    limits = [
        value
        for module in (validate, images, source, json_file)
        for name, value in vars(module).items()
        if name.startswith("MAX_")
    ]
    assert limits
    assert [limit for limit in limits if f"| {limit:,} " not in page] == []


@pytest.mark.parametrize(
    "call",
    [
        lambda m: m.remember(TOO_LONG),
        lambda m: m.observe([user("I keep hens"), user(TOO_LONG)]),
        lambda m: m.update(m.list().items[0].id, TOO_LONG),
        lambda m: m.recall(TOO_LONG),
        lambda m: m.context(TOO_LONG),
        lambda m: m.sessions.start(query=TOO_LONG),
        lambda m: m.documents.add([{"key": "a", "content": TOO_LONG}]),
        lambda m: m.documents.search(TOO_LONG),
        lambda m: m.images.remember(b"", TOO_LONG),
        lambda m: m.insights.search(TOO_LONG),
    ],
)
def test_a_text_over_the_limit(refuses, call):
    refuses(call, "limit is 1,000,000. Split it")


@pytest.mark.parametrize("name", ["a" * 513, TOO_LONG, 10**5000], ids=["513", "text", "number"])
def test_a_name_over_the_limit(refuses, name):
    refuses(lambda m: m.scoped(user=name), "at most 512 characters")
    refuses(lambda m: m.observe([user("I keep hens", id=name)]), "at most 512 characters")


def test_what_is_at_a_limit_is_taken(memory):
    metadata = {"a": "b" * (validate.MAX_METADATA - len('{"a": ""}'))}
    assert memory.scoped(user="a" * 512).remember(LONGEST, metadata=metadata).content == LONGEST
    assert memory.remember("I keep bees", metadata=nested(32)).metadata == nested(32)
    assert len(validate.batch(range(validate.MAX_BATCH), "ids")) == validate.MAX_BATCH


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: nested(33), "nested more than 32 deep"),
        (lambda: {"a": shared()}, "over 64,000 characters"),
        (lambda: {"a": [LONGEST] * 50_000}, "over 64,000 characters"),
        (lambda: {"a": 10**5000}, "over 300 digits"),
    ],
)
def test_metadata_is_refused_without_being_walked(refuses, make, message):
    refuses(lambda m: m.remember("I keep hens", metadata=make()), message)
    refuses(lambda m: m.recall("hens", metadata=make()), message)
    refuses(
        lambda m: m.documents.add([{"key": "a", "content": "b", "attachment": make()}]), message
    )


@pytest.mark.parametrize("keyword", ["importance", "trust", "at", "privacy", "unfinished"])
def test_an_error_does_not_spell_out_a_huge_value(refuses, keyword):
    refuses(lambda m: m.remember("I keep hens", **{keyword: shared()}), r"\(list\)")
    refuses(lambda m: m.remember("I keep hens", **{keyword: 10**5000}), "a huge number")


def test_a_transcript_takes_a_large_tool_call_but_not_an_endless_one(refuses, memory):
    for arguments in shared(), [LONGEST] * 101:
        call = calling(arguments)
        refuses(lambda m, call=call: m.sessions.append("s", [call]), "Keep large data in a file")
    memory.sessions.append("s", [calling(LONGEST * 3)])
    assert memory.sessions.transcript("s") == [calling(LONGEST * 3)]


def test_blocks_are_measured_before_they_are_joined(refuses):
    message = user([LONGEST] * (MAX_MESSAGE // len(LONGEST) + 1))
    refuses(lambda m: m.observe([message]), "A message is over 100,000,000 characters")
    refuses(lambda m: m.context("bees", history=[message]), "A message is over 100,000,000")


ENDLESS = {
    "observe": lambda m: m.observe(repeat(user("I keep hens"))),
    "recall": lambda m: m.recall("bees", history=repeat(user("Hello"))),
    "context": lambda m: m.context("bees", history=repeat(user("Hello"))),
    "filter": lambda m: m.recall("bees", session=range(10**15)),
    "reinforce": lambda m: m.reinforce(repeat("id")),
    "shared": lambda m: m.scoped(shared=repeat("team")),
    "append": lambda m: m.sessions.append("s", repeat(user("Hello"))),
    "facts": lambda m: m.sessions.end("s", facts=repeat("I keep hens")),
    "lessons": lambda m: m.sessions.end("s", lessons=repeat(("a", "b", "c"))),
    "documents": lambda m: m.documents.add(repeat({"key": "a", "content": "b"})),
    "edits": lambda m: m.curate.apply(repeat(None)),
    "tools": lambda m: choose_tools(repeat("all")),
    "bridge": lambda m: Bridge().reinforce(m, repeat("id")),
    "retriever": lambda m: VividRetriever(memory=m.scoped(user="ana")).add_documents(
        repeat(Document(LONGEST, id="a"))
    ),
    "store": lambda m: VividStore(m, user="ana").batch(repeat(PutOp(("a",), "b", {}))),
    "history": lambda m: VividChatMessageHistory(m.scoped(user="ana")).add_messages(
        repeat(HumanMessage("Hello"))
    ),
    "put_messages": lambda m: VividChatMemory(m.scoped(user="ana")).put_messages(
        repeat(ChatMessage("Hello"))
    ),
}


@pytest.mark.parametrize("name", ENDLESS)
def test_an_endless_batch(refuses, name):
    refuses(ENDLESS[name], "Pass them in several calls")


def test_long_messages_end_a_batch_before_they_fill_the_memory(refuses):
    taken = count()
    refuses(lambda m: m.observe(user(LONGEST) for _ in taken), "over 500,000,000 characters")
    assert next(taken) == 501


def test_a_conversation_of_100_000_messages_is_one_batch(memory):
    messages = [{"role": "tool", "content": "ok"}] * 99_998 + [user("Bees?"), assistant("Hens")]
    assert len(memory.observe(iter(messages))) == 2


@pytest.mark.parametrize("size", [sys.maxsize, 10**400], ids=["maxsize", "no float"])
def test_a_limit_or_budget_may_be_of_any_size(open_memory, size):
    memory = open_memory()
    note = memory.remember("I keep bees")
    assert [hit.memory for hit in memory.recall("bees", size)] == [note]
    assert "bees" in memory.context("Do I keep bees?", size, limit=size).text
    assert memory.list(limit=size).items == (note,)
    assert memory.list(offset=size).items == ()


def test_an_image_is_refused_by_its_header(refuses):
    side = 8_000
    header = struct.pack("<2sI4xIIiiHH24x", b"BM", 0, 54, 40, side, side, 1, 24)
    refuses(lambda m: m.images.remember(header, "A hive"), "over 50,000,000 pixels")
    refuses(lambda m: m.images.remember(bytes(images.MAX_BYTES + 1), "A hive"), "Scale it down")


def zipped(path, text, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as file:
        file.writestr("conversations.json", text)
    return path


@pytest.mark.parametrize(
    ("method", "size", "message"),
    [
        (zipfile.ZIP_DEFLATED, 11_000_000, "as a zip bomb does"),
        (zipfile.ZIP_BZIP2, 100, "not packed with deflate"),
        (zipfile.ZIP_LZMA, 100, "not packed with deflate"),
    ],
)
def test_a_zip_that_could_grow_without_bound(refuses, tmp_path, method, size, message):
    path = zipped(tmp_path / "export.zip", f"[{' ' * size}]", method)
    refuses(lambda m: m.admin.import_file(path), message)


def test_a_zip_with_too_many_files_is_not_listed(refuses, tmp_path):
    path, size = tmp_path / "export.zip", source.MAX_DIRECTORY + 1
    with path.open("wb") as file:
        file.write(b"PK\3\4")
        file.seek(4 + size)  # a hole, where the list would be
        file.write(struct.pack("<4s4H2LH", b"PK\5\6", 0, 0, 0xFFFF, 0xFFFF, size, 4, 0))
    refuses(lambda m: m.admin.import_file(path), "too many files")


def test_one_json_value_has_a_limit_and_the_file_has_none(monkeypatch):
    monkeypatch.setattr(json_file, "MAX_VALUE", 300_000)

    def read(values):
        file = io.BytesIO(json.dumps(values).encode())
        return [value for _, value in json_file.records(file, "a")]

    assert read(["a" * 290_000] * 10) == ["a" * 290_000] * 10
    with pytest.raises(InvalidInputError, match=r"^a, line 1: .* one value of over 300,000"):
        read(["a" * 600_000])


def test_a_long_heading_is_a_note_and_is_not_repeated(tmp_path):
    (path := tmp_path / "notes.md").write_text(f"# {'bees ' * 200}\n\n- one\n- two\n")
    [batch] = notes.read(path)
    assert [note.content[:6] for note in batch.notes] == ["# bees", "one", "two"]


BAD_PATTERNS = ["(", "a{99999999999999999999}", "(" * 3_000 + ")" * 3_000]


@pytest.mark.parametrize("pattern", BAD_PATTERNS, ids=["open", "count", "deep"])
def test_an_ignore_pattern_that_does_not_compile(open_memory, store, tmp_path, pattern):
    message, patterns = "sync.ignore.1", ["^/", pattern]
    with pytest.raises(InvalidInputError, match=f"{message}.*does not compile"):
        open_memory(config={"sync": {"ignore": patterns}})
    (file := tmp_path / "config.toml").write_text(f"[sync]\nignore = {json.dumps(patterns)}")
    (empty := tmp_path / "empty.toml").touch()
    for environment in (
        {"VIVIDMEMORY_CONFIG": str(file)},
        {"VIVIDMEMORY_CONFIG": str(empty), "VIVIDMEMORY_SYNC__IGNORE": json.dumps(patterns)},
    ):
        for command in ["config"], ["remember", "I keep bees"]:
            result = CliRunner().invoke(app, [*command, "--store", str(store)], env=environment)
            assert result.exit_code != 0
            assert message in result.output
    assert not store.exists()


def test_a_run_of_combining_marks(memory):
    note = memory.remember("bees a" + "\u0301\u0316" * 499_000)
    assert [hit.memory for hit in memory.recall("bees")] == [note]
    assert terms.terms("bees " + "\u0f73" * 999_000) == ["bee"]


def test_every_combining_mark_counts_towards_a_run():
    characters = map(chr, range(sys.maxunicode + 1))
    marks = [c for c in characters if unicodedata.combining(unicodedata.normalize("NFKD", c)[0])]
    assert marks
    assert [mark for mark in marks if not scripts._RUN_OF_MARKS.match(mark * 30)] == []


def test_secrets_that_uncover_one_another():
    value = "a1" * 25
    chain = f"password for is {value} token for is {value} " * 7_000
    masked = mask_secrets(f"token for is x {chain}")
    assert masked.count(MASK) >= 4


def test_a_calendar_full_of_requests_for_reminders(memory):
    requests = "".join(f"Remind me {n}. " for n in range(1_200))
    days = [str(date(2027, 1, 1) + timedelta(n)) for n in range(60_000)]
    assert len(memory.remember(requests + " ".join(days[:5_000]), importance=9).dates) == 5_000
    assert memory.remember(requests + " ".join(days), importance=9).dates == ()


def test_a_time_of_a_million_digits():
    with pytest.raises(InvalidInputError, match="over 200 characters"):
        read_time("1" * 1_000_000 + "x")


@pytest.mark.parametrize("step", ["\nThought: ", "\nObservation: \nThought: "])
def test_a_react_trace_that_never_answers(step):
    text = "Thought: " + step * (990_000 // len(step))
    [said] = as_spoken(to_lines([ChatMessage(role="assistant", content=text)]))
    assert said["content"] == text
