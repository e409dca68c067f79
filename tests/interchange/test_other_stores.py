"""mem0, VividnessMem, Mimir and Mnemosyne."""

import io
import json
import os
import sqlite3
import tracemalloc
from contextlib import closing
from datetime import UTC, datetime

import pytest
from PIL import Image

from tests.outside_data import outside_data
from tests.support import contents
from vividmemory import EMOTIONS, InvalidInputError
from vividmemory.records import Link, Reminder
from vividmemory.records.items import StoredMood

AT = "2026-06-16T08:00:00"
THEN = datetime(2026, 6, 16, 8, tzinfo=UTC)


@pytest.fixture
def memory(open_memory):
    return open_memory(embedder=False)


@pytest.fixture
def source(tmp_path):
    (folder := tmp_path / "old store #1").mkdir()
    return folder


@pytest.fixture
def write(source):
    def write(files):
        for name, data in files.items():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            as_bytes = data if isinstance(data, bytes) else json.dumps(data).encode()
            (source / name).write_bytes(as_bytes)
        return source

    return write


def stored(memory):
    """Each memory and its strength by text, hidden ones too, and the items by type."""
    with memory.admin._access.reading() as replica:
        return (
            {m.content: m for m in replica.memories.values()},
            {m.content: replica.strengths[m.id] for m in replica.memories.values()},
            {kind: list(replica.items.of(kind).values()) for kind in (Link, StoredMood, Reminder)},
        )


def links(memory):
    memories, _, items = stored(memory)
    texts = {m.id: text for text, m in memories.items()}
    return {tuple(texts[id] for id in link.sources) for link in items[Link]}


def snapshot(folder):
    return {one: one.read_bytes() for one in folder.rglob("*") if one.is_file()}


def names(report):
    return [problem.name for problem in report.problems]


def said(content, **fields):
    return {"content": content, "timestamp": AT, "why_saved": "", **fields}


def task(id, description, **fields):
    return {"task_id": id, "description": description, "created_at": AT, **fields}


def dumped(id, text, **fields):
    return {"id": id, "memory": text, "created_at": f"{AT}+00:00", "user_id": "ana", **fields}


def test_mem0_fields(memory, write):
    bees = dumped(
        "1",
        "我养蜜蜂",
        metadata={"importance": 9, "emotion": "proud"},
        role="assistant",
        actor_id="Bo",
        agent_id="helper",
        run_id="run-1",
        expiration_date="2031-01-05",
        updated_at="2026-06-17T08:00:00Z",
        score=0.4,
    )
    gone = dumped("2", "Gate code", expiration_date="2025-01-01", role="system")
    folder = write({"d.json": {"results": [bees, gone], "relations": [{"source": "a"}]}})
    report = memory.admin.import_file(folder / "d.json")
    assert (report.format, report.unplaced) == ("mem0", {"field score": 1, "relations": 1})
    assert (report.memories, report.problems) == (2, ())
    (one,) = memory.list()
    assert (one.at, one.importance, one.emotion) == (THEN, 9, "proud")
    assert (one.role, one.speaker, one.session) == ("assistant", "Bo", "run-1")
    assert (one.metadata["agent_id"], one.restated_at.day) == ("helper", 17)
    assert (one.expires_at.day, one.expires_at.hour) == (5, 23)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("as_text", [json.dumps, lambda all: "\r\n".join(map(json.dumps, all))])
def test_a_bad_mem0_record_is_named(memory, write, as_text, encoding):
    records = [dumped("a", "Bees"), dumped("b", "Wasps", created_at="soon"), 7, dumped("d", None)]
    report = memory.admin.import_file(write({"d": as_text(records).encode(encoding)}) / "d")
    assert names(report) == ["d, record 2 (b)", "d, record 3", "d, record 4 (d)"]
    assert contents(memory.list()) == ["Bees"]


@pytest.mark.parametrize(
    ("given", "kept"), [("8", 8), (8.0, 8), (1, 1), (1.0, None), (0.8, None), ("high", None)]
)
def test_mem0_importance_is_used_only_if_on_our_scale(memory, write, given, kept):
    dump = [dumped("1", "Bees", metadata={"importance": given})]
    memory.admin.import_file(write({"d.json": dump}) / "d.json")
    (one,) = memory.list()
    assert (one.importance if one.is_importance_given else None) == kept


def page(numbers, **fields):
    return {"results": [dumped(str(n), f"Fact {n}") for n in numbers], **fields}


@pytest.mark.parametrize(
    ("dump", "complaint"),
    [
        (page([1], count=3, next="?page=2"), "holds 1 of 3 memories"),
        ([page([1], count=3, next="?page=2"), page([3], count=3, next=None)], "holds 2 of 3"),
        (page([1], next="?page=2"), "more follow"),
        (page(range(20)), "exactly 20"),
        ([page([1], count=2, next="?page=2"), page([2], count=2, next=None)], None),
        (page(range(20), count=20), None),
    ],
)
def test_a_partial_mem0_dump_says_what_is_missing(memory, write, dump, complaint):
    report = memory.admin.import_file(write({"d.json": dump}) / "d.json")
    assert report.memories and len(report.problems) == bool(complaint)
    assert all(complaint in problem.reason for problem in report.problems)


def test_what_mem0_attributes_to_the_assistant_is_not_the_users(memory, write):
    dump = [dumped("1", "Recommended sailing", attributed_to="assistant")]
    memory.admin.import_file(write({"d.json": dump}) / "d.json")
    assert memory.list().items[0].role == "assistant"


def test_mem0_users_are_kept_apart(memory, write):
    records = [dumped("1", "Ana's"), dumped("2", "Bo's", user_id="bo")]
    path = write({"d.json": [*records, dumped("3", "Nobody's", user_id=None)]}) / "d.json"
    with pytest.raises(InvalidInputError, match="several users: 'ana', 'bo'"):
        memory.admin.import_file(path)
    with pytest.raises(InvalidInputError, match="nothing of the user 'cy'"):
        memory.admin.import_file(path, from_user="cy")
    assert contents(memory.list()) == []
    for user, text in ("ana", "Ana's"), ("bo", "Bo's"), ("", "Nobody's"):
        theirs = memory.scoped(user=user or "agent")
        report = theirs.admin.import_file(path, from_user=user)
        assert contents(theirs.list()) == [text]
        assert report.unplaced == {"record that is not this user's": 2}


def test_from_user_is_refused_where_it_would_do_nothing(memory, write):
    with pytest.raises(InvalidInputError, match="names no users"):
        memory.admin.import_file(write({"reflections.json": []}), from_user="ana")


@pytest.mark.parametrize("main", ["self_memory.json", "reflections.json"])
def test_memories_and_impressions(memory, write, main):
    vow = said("A vow", importance=3, emotion="determination", anchor=True, cherished=True)
    vow |= {"source": "talk", "why_saved": "why " * 200, "privacy": "sealed", "regret": 0.2}
    vow |= {"stability": 41.5, "access_count": 4, "last_access": "2026-06-17T01:00:00"}
    bad = [said("Secret", privacy="hush"), said("Huge", importance=99)]
    folder = write(
        {
            main: [vow, *bad, said("林悦喜欢茶", privacy="public")],
            "social/o_neill.json": [said("Kind", entity="O'Neill")],
            "social/cut.json": b'[{"content": "Cu',
            "emotional_audit.jsonl": b"",
        }
    )
    report = memory.admin.import_file(folder)
    assert sorted(names(report)) == [f"{main}, record 2", f"{main}, record 3", "social/cut.json"]
    assert report.unplaced == {"field regret": 1, "file emotional_audit.jsonl": 1}
    memories, strengths, _ = stored(memory)
    one, strength = memories["A vow"], strengths["A vow"]
    assert (one.at, one.importance, one.emotion, one.privacy) == (THEN, 3, "determined", "sealed")
    assert (one.anchored, one.cherished, one.source, one.reason) == (
        True,
        True,
        "talk",
        "why " * 200,
    )
    assert (strength.stability, strength.recalls, strength.reinforced_at.day) == (41.5, 4, 17)
    assert memory.people.list() == ["O'Neill"]
    assert memories.keys() == {"A vow", "Kind", "林悦喜欢茶"}
    assert not memory.recall("vow")
    with pytest.raises(InvalidInputError, match="Give the folder"):
        memory.admin.import_file(folder / main)


def test_vividnessmem_projects_may_share_a_task_id(memory, write):
    step = {"task_id": "t", "action": "Sanded", "error": "Dust", "timestamp": AT}
    subtask = task("s", "Varnish", parent_id="t", status="abandoned", outcome="Rain")
    files = {
        "self_memory.json": [],
        "projects/boat/tasks.json": [subtask, task("t", "Refit", priority=9)],
        "projects/boat/actions.json": [step, step | {"task_id": "lost", "action": "Swept"}],
        "projects/boat/artifacts.json": [{"name": "plan.pdf", "last_updated": AT}],
        "projects/shed/tasks.json": [task("t", "Paint", status="completed")],
    }
    report = memory.admin.import_file(write(files))
    assert (report.problems, report.unplaced) == ((), {"link to a record that is missing": 1})
    refit, varnish = memory.tasks.list(None, project="boat")
    assert (refit.priority, varnish.status, varnish.outcome) == (5, "failed", "Rain")
    (paint,) = memory.tasks.list("done", project="shed")
    assert [one.error for one in memory.tasks.actions(refit.id)] == ["Dust"]
    assert memory.tasks.actions(paint.id) == []
    assert memory.tasks.overview("boat").artifacts[0].name == "plan.pdf"
    assert links(memory) == {("Refit", "Varnish"), ("Refit", "Sanded; error: Dust")}
    assert "Swept; error: Dust" in contents(memory.list())


def test_vividnessmem_brief_and_facts(memory, write):
    liking = {"item": "figs", "sentiment": "likes", "timestamp": AT}
    brief = {
        "self_brief": "I keep the books",
        "entity_briefs": {"Bo": "A baker"},
        "entity_preferences": {"Bo": {"food": [liking, {"item": "?"}]}},
        "dream_log": [{"insight": "Tides"}, {"insight": "Winds"}],
        "mood": [0.5, -0.2, 0.1],
    }
    car = {"entity": "car", "attribute": "floor", "value": 2, "timestamp": AT}
    files = {
        "self_memory.json": [said("Tides")],
        "brief.json": brief,
        "stm.json": [car, car | {"value": 3, "timestamp": "2026-06-17T08:00:00Z"}],
        "solutions.json": [
            {"problem_signature": "Leak", "solution": "Tape", "timestamp": AT, "times_applied": 2}
        ],
    }
    report = memory.admin.import_file(write(files))
    assert names(report) == ["brief.json, preferences, record 2"]
    expected = ["A baker", "I keep the books", "Leak → Tape", "Tides", "Winds"]
    assert sorted(contents(memory.list())) == expected
    assert list(map(str, memory.facts.list())) == ["Bo likes figs"]
    assert [fact.value for fact in memory.facts.jotted()] == ["3"]
    assert memory.tasks.overview().solutions[0].reuses == 2


def test_mimir_positions_survive_a_bad_record(memory, write):
    attempt = {"action": "Guessed", "result": "failure", "diagnosis": "Wrong", "timestamp": AT}
    lesson = {"topic": "Ferries", "strategy": "Look", "created": AT, "source_memory_idx": 2}
    files = {
        "reflections.json": [said("First"), None, said("Third"), said("Last")],
        "tasks.json": [task("t", "Sail", project="boat", memory_indices=[2, 1, 9, -1])],
        "lessons.json": [
            lesson | {"attempts": [attempt]},
            lesson | {"topic": "Knots", "source_memory_idx": -1},
        ],
        "meta.json": {"active_project": "boat", "mood": [0.5, -0.2, 0.1]},
    }
    report = memory.admin.import_file(write(files))
    assert names(report) == ["reflections.json, record 2"]
    assert report.unplaced == {"link to a record that is missing": 3}
    assert links(memory) == {("Sail", "Third"), ("Third", "Ferries → Look")}
    ferries, knots = memory.lessons.list()
    assert (ferries.is_failing, memory.get(ferries.cause).content) == (True, "Third")
    assert knots.cause is None
    assert [one.description for one in memory.tasks.list()] == ["Sail"]
    assert stored(memory)[2][StoredMood][0].mood.pleasure > 0


def test_a_huge_picture_is_refused_without_being_loaded(memory, write):
    folder = write({"reflections.json": [said("Flag", visual_hash="ab")], "visual/ab.webp": b""})
    os.truncate(folder / "visual/ab.webp", 300_000_000)
    tracemalloc.start()
    try:
        report = memory.admin.import_file(folder)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert "The image is over" in str(report.problems)
    assert peak < 100_000_000


def test_mimir_feelings_images_and_reminders(memory, write):
    Image.new("RGB", (4, 4), "blue").save(picture := io.BytesIO(), "WEBP")
    visit = "Clinic on 2031-06-14"
    files = {
        "reflections.json": [
            said("Storm", emotion="calm", original_emotion="afraid", is_flashbulb=True),
            said("Slip", emotion="hopeful", original_emotion="guilty", reframed=True),
            said("Flag", visual_hash="ab"),
            said("Lost picture", visual_hash="cd"),
            said("Stray picture", visual_hash="../ab"),
            said(visit, privacy="sealed", importance=9),
        ],
        "attic.json": [said("Heron")],
        "visual/ab.webp": picture.getvalue(),
        "reminders.json": [
            {"text": visit, "trigger_at": "2031-06-14T09:00:00", "fired": False},
            {"text": "Ring Bo", "trigger_at": AT, "fired": True},
        ],
    }
    report = memory.admin.import_file(write(files))
    assert names(report) == ["reflections.json, record 5", "visual/cd.webp"]
    memories, strengths, items = stored(memory)
    assert (memories["Storm"].emotion, memories["Storm"].flashbulb) == ("afraid", True)
    assert strengths["Storm"].drift[-1] == EMOTIONS["calm"]
    assert (memories["Slip"].emotion, memories["Slip"].marks[0].former_emotion) == (
        "hopeful",
        "guilty",
    )
    assert memory.images.get(memories["Flag"].id, original=True).data.startswith(b"RIFF")
    assert memories["Lost picture"].image is None
    assert strengths["Heron"].is_cold
    assert memories["Ring Bo"].dates[0].start == THEN.date()
    clinic, ring = items[Reminder]
    assert (clinic.sources, clinic.fired_at, ring.fired_at) == ((memories[visit].id,), None, THEN)


def mnemosyne(path, *more):
    database = sqlite3.connect(path, isolation_level=None)
    columns = (
        "id, content, session_id, scope, importance, author_id, valid_until, superseded_by, "
        f"pinned, summary_of, metadata_json, timestamp DEFAULT '{AT}'"
    )
    database.executescript(f"""
        PRAGMA journal_mode = WAL;
        CREATE TABLE working_memory ({columns});
        CREATE TABLE episodic_memory ({columns});
        CREATE TABLE memories (id, content);
        CREATE TABLE scratchpad (id, content, session_id);
        CREATE TABLE triples (subject, predicate, object, valid_from, valid_until);
        CREATE TABLE gists (text);
        INSERT INTO working_memory (id, content, session_id, scope, importance, author_id, pinned)
            VALUES ('a', 'Bees', 'yard', 'global', 0.01, 'ana', 1),
                   ('b', '蜂蜜', 'yard', 'session', 0.8, 'ana', 0);
        INSERT INTO working_memory (id, content, superseded_by) VALUES ('c', 'Wasps', 'a');
        INSERT INTO episodic_memory (id, content, session_id, summary_of)
            VALUES ('e', 'Summer', 'yard', 'a,b');
        INSERT INTO memories VALUES ('a', 'Bees'), ('z', 'Only in the old table');
        INSERT INTO scratchpad VALUES ('a', 'Buy jars', 'default');
        INSERT INTO triples VALUES ('Ana', 'keeps', 'hens', '2020-01-01', '2022-01-01'),
                                   ('Ana', 'keeps', 'bees', '2022-01-01', NULL);
        INSERT INTO gists VALUES ('bees');
        {";".join(more)}
    """)
    return closing(database)


@pytest.mark.parametrize("is_still_open", [False, True])
def test_mnemosyne(memory, source, is_still_open):
    bad = "INSERT INTO working_memory (id, content, metadata_json) VALUES ('x', 'Odd', '{')"
    with mnemosyne(source / "m.db", bad) as database:
        if not is_still_open:
            database.close()
        assert (source / "m.db-wal").exists() == is_still_open
        before = snapshot(source)
        report = memory.admin.import_file(source / "m.db")
        assert snapshot(source) == before
    assert (report.memories, report.unplaced) == (6, {"table gists": 1})
    assert names(report) == ["working_memory, record 4 (x)"]
    everywhere = {"Bees", "Buy jars", "Only in the old table"}
    assert set(contents(memory.list())) == everywhere
    seen = {one.content: one for one in memory.scoped(session="yard").list()}
    assert seen.keys() == everywhere | {"蜂蜜", "Summer"}
    bees, honey = seen["Bees"], seen["蜂蜜"]
    assert (bees.importance, honey.importance, bees.anchored, bees.at) == (1, 8, True, THEN)
    assert seen["Summer"].cites == (bees.id, honey.id)
    assert [fact.object for fact in memory.facts.list()] == ["bees"]
    assert [fact.object for fact in memory.facts.list(as_of="2021-01-01")] == ["hens"]


CANONICAL = """
    CREATE TABLE canonical_facts (owner_id, category, name, body, valid_from, valid_until);
    INSERT INTO canonical_facts VALUES
        ('default', 'identity', 'home_town', 'Braga', '2020-01-01', '2024-01-01'),
        ('default', 'identity', 'home_town', 'Porto', '2024-01-01', NULL),
        ('default', 'identity', 'job', 'Welder', '2020-01-01', '2021-01-01'),
        ('ana', 'identity', 'name', 'Her name is Ana', '2020-01-01', NULL)
"""


def test_mnemosynes_canonical_facts_and_persona(memory, source):
    persona = """
        CREATE TABLE memoria_persona (tier, content, source_memory_id);
        INSERT INTO memoria_persona VALUES ('permanent', 'Bees', 'a'), ('working', 'Owls', 'gone')
    """
    with mnemosyne(source / "m.db", CANONICAL, persona):
        assert memory.admin.import_file(source / "m.db").problems == ()
    assert sorted(contents(memory.list())) == [
        *("Bees", "Buy jars", "Her name is Ana", "Only in the old table", "Owls"),
        "home town: Porto",
    ]
    (town,) = (one for one in memory.list() if one.history)
    assert (town.history[0].content, town.history[0].replaced_at.year) == ("home town: Braga", 2024)


def test_the_owner_of_a_canonical_fact_is_a_user(memory, source):
    with mnemosyne(source / "m.db", CANONICAL.replace("'ana'", "'bo'")):
        with pytest.raises(InvalidInputError, match="several users: 'ana', 'bo'"):
            memory.admin.import_file(source / "m.db")
        memory.admin.import_file(source / "m.db", from_user="bo")
    assert contents(memory.list()) == ["Her name is Ana"]


def test_a_summary_outlives_a_source_that_was_superseded(memory, source):
    summary = "INSERT INTO episodic_memory (id, content, summary_of) VALUES ('f', 'Autumn', 'a,c')"
    with mnemosyne(source / "m.db", summary):
        memory.admin.import_file(source / "m.db")
    memory.sleep()
    assert "Autumn" in contents(memory.list())


def test_mnemosynes_separate_file_of_triples(memory, source):
    with closing(sqlite3.connect(source / "triples.db")) as database:
        database.executescript("""
            CREATE TABLE triples (subject, predicate, object, valid_from);
            INSERT INTO triples VALUES ('Rui', 'plays', 'oboe', '2020-01-01');
        """)
    with mnemosyne(source / "m.db"):
        assert names(memory.admin.import_file(source / "m.db")) == ["triples.db"]
    assert memory.admin.import_file(source / "triples.db").items == 1


def test_mnemosyne_authors_are_kept_apart(memory, source):
    other = "INSERT INTO working_memory (id, content, author_id) VALUES ('o', 'Mine', 'bo')"
    with mnemosyne(source / "m.db", other):
        with pytest.raises(InvalidInputError, match="several users"):
            memory.admin.import_file(source / "m.db")
        memory.admin.import_file(source / "m.db", from_user="bo")
    assert (contents(memory.list()), memory.facts.history()) == (["Mine"], [])


def test_other_and_damaged_databases_are_refused(memory, source):
    with closing(sqlite3.connect(source / "other.db")) as database:
        database.execute("CREATE TABLE memories (id)")
    with pytest.raises(InvalidInputError, match="not Mnemosyne's"):
        memory.admin.import_file(source / "other.db")
    (source / "cut.db").write_bytes((source / "other.db").read_bytes()[:200])
    with pytest.raises(InvalidInputError, match="cannot be read as a database"):
        memory.admin.import_file(source / "cut.db")


@pytest.mark.parametrize(
    ("name", "format", "memories"),
    [
        ("mem0_get_all.json", "mem0", 11),
        ("mnemosyne.db", "mnemosyne", 14 + 1 + 1),
        ("vividmimir", "mimir", 16 + 1 + 4 + 4 + 2 + 3 + 2 + 2 + 1),
        ("vividnessmem", "vividnessmem", 14 + 4 + 5 + 2 + 2 + 2 + 2),
    ],
)
def test_real_stores_go_in_once(open_memory, clock, name, format, memories):
    clock.now = datetime(2026, 12, 26, tzinfo=UTC)
    samples = outside_data("migration")
    memory, before = open_memory(embedder=False), snapshot(samples)
    dry, first = (memory.admin.import_file(samples / name, dry_run=dry) for dry in (True, False))
    assert (first.format, first.memories, first.skipped, first.problems) == (
        format,
        memories,
        0,
        (),
    )
    assert (dry.memories, dry.items) == (first.memories, first.items)
    memory.close()
    memory = open_memory(embedder=False)
    again = memory.admin.import_file(samples / name)
    assert (again.memories, again.items, again.already_there) == (0, 0, memories + first.items)
    assert "walnuts" in memory.recall("What is Mara allergic to?")[0].memory.content
    assert "blue lantern" not in str(memory.context("Where is the spare key to the shed?"))
    assert snapshot(samples) == before
