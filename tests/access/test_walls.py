"""No operation reads or changes anything across a user, a workspace, a session or a space."""

import inspect
import shutil
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from tests.access import operations
from tests.access.operations import QUERY, TEXT, Model, picture
from tests.support import user
from vividmemory import InvalidInputError, NotFoundError, VividMemory
from vividmemory.records import Edit
from vividmemory.records.items import AuditEntry, Night
from vividmemory.records.knowledge import Cursor

# Each scope is named by a word that is in all of its records, and in no others.
SCOPES = {
    "aardvark": {"user": "ana"},
    "bittern": {"user": "ana", "workspace": "shop"},
    "caracal": {"user": "ana", "workspace": "blog"},
    "dugong": {"user": "ana", "session": "s1", "writes_to": "session"},
    "echidna": {"user": "ana", "session": "s2", "writes_to": "session"},
    "fossa": {"user": "ana_"},
    "gharial": {"user": "ana_", "workspace": "shop"},
    "hoopoe": {"space": "handbook"},
    "ibex": {"space": "ana"},
}
# These change all of one user's scopes. Reindexing changes only vectors and positions.
WHOLE_USER = {"sleep", "erase", "retention.forget_before"}
# What another scope made of a global memory goes with its words, place or category.
REMOVES_DERIVED = {"update", "forget", "curate.move", "curate.undo_move", "categories.remove"}
REMOVES_DERIVED |= {"tasks.forget", "tasks.update_artifact", "lessons.forget"}
REMOVES_DERIVED |= {"lessons.update", "retention.forget_session"}
# A user has one log of moods and one of sleeps, whichever scope an entry is in.
PER_USER = (AuditEntry, Night)


def import_notes(memory, _ids):
    with TemporaryDirectory() as folder:
        Path(folder, "notes.txt").write_text(TEXT)
        return memory.admin.import_file(Path(folder, "notes.txt"))


def write_out(method):
    """Only what it changes is watched: a backup holds all users, and an export has its own test."""

    def operation(memory, _ids):
        with TemporaryDirectory() as folder:
            getattr(memory.admin, method)(Path(folder, "copy"))

    return operation


def use_collection(memory, _ids):
    shelf = memory.documents.collection("shelf")
    found = shelf.list(), shelf.search(QUERY), shelf.get(["manual"])
    return found, shelf.add([{"key": "manual", "content": TEXT}]), shelf.forget(["manual"])


# Every scope keeps a document under the same key.
OPERATIONS = operations.OPERATIONS | {
    "admin.backup": write_out("backup"),
    "admin.check": lambda m, _: m.admin.check(repair=True),
    "admin.export": write_out("export"),
    "admin.import_file": import_notes,
    "admin.purge": lambda m, _: m.admin.purge(),
    "admin.users": lambda m, _: len(m.admin.users()),
    "documents.add": lambda m, _: m.documents.add([{"key": "manual", "content": TEXT}]),
    "documents.collection": use_collection,
    "documents.forget": lambda m, _: m.documents.forget(["manual"]),
    "documents.get": lambda m, _: m.documents.get(["manual"]),
    "documents.list": lambda m, _: m.documents.list(),
    "documents.renew": lambda m, _: m.documents.renew(["manual"]),
    "documents.search": lambda m, _: m.documents.search(QUERY),
}


def opened(folder, model):
    now, config = datetime(2026, 6, 17, 9, tzinfo=UTC), {"sleep": {"automatic": False}}
    options = {"profile": "companion", "embedder": False, "chroma": False, "config": config}
    return VividMemory(folder, llm=model, clock=lambda: now, **options)


def view_of(memory, word):
    where = SCOPES[word]
    return memory.space(where["space"]) if "space" in where else memory.scoped(**where)


def furnish(view, word, common):
    """A record of each type. `common` is a global memory, of which the scope makes its own use."""
    text = f"Ines and I deploy the {word} router tomorrow"
    note = view.remember(text, importance=9, emotion="joy")
    (turn,) = view.observe([user(f"I hate how the {word} router fails to deploy", id="1")])
    spare = view.remember("Every scope has been told this very sentence")
    task = view.tasks.start(f"Deploy the {word} router")
    goal = view.goals.add(f"Deploy {word}")
    view.tasks.log(task.id, f"Unplugged the {word} router")
    view.people.add("Ines", f"Ines likes the {word}")
    view.facts.jot("router", "state", word)
    view.curate.cherish(note.id)
    view.sessions.append(view.session or word, [user(text), user(spare.content)])
    for id in {note.id, common or note.id}:
        view.categories.add(f"ops/{word}", id)
        view.goals.link(goal.id, id)
        view.working.add(id, hold=True)
        view.curate.link(id, turn.id, word)
        fact = view.facts.add("Ines", "keeps", word, sources=[id])
    view.categories.summarise("ops")
    manual = {"key": "manual", "content": f"Deploy the {word} router", "lifetime": timedelta(9)}
    view.documents.add([manual])
    view.documents.collection("shelf").add([manual])
    view.observe([user(f"I once had a {word}", at="2025-01-01")], session=view.session or "old")
    view.observe([user(f"Don't remember this, but I lost my {word}")])
    made = {
        "withheld": view.withheld.list()[-1],
        "note": note,
        "turn": turn,
        "spare": spare,
        "task": task,
        "goal": goal,
        "fact": fact,
        "pin": view.pins.add(f"Deploy like a {word}"),
        "entry": view.profile.add(f"Ines deploys with a {word}"),
        "lesson": view.lessons.add("Deploys", f"the {word} router is down", "wait"),
        "solution": view.tasks.add_solution(f"Cannot deploy the {word} router", "Retry"),
        "artifact": view.tasks.add_artifact("router.cfg", f"To deploy the {word}"),
        "image": view.images.remember(picture("green"), f"The {word} router"),
        "reminder": view.timeline.remind(f"Deploy the {word}", "2026-06-17T08:00Z"),
        "insight": view.insights.reflect(),
        "move": view.curate.move("global", [view.remember("Published for all").id]),
    }
    ids = {kind: record.id for kind, record in made.items()}
    return ids | {"edits": [Edit("demote", view.get(task.memory_id))]}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder, ids = tmp_path_factory.mktemp("world") / "store", {}
    with opened(folder, Model()) as memory:
        for word, where in SCOPES.items():
            is_within_ana = where.get("user") == "ana" and ids
            common = ids["aardvark"]["note"] if is_within_ana else None
            ids[word] = furnish(view_of(memory, word), word, common)
    return folder, ids


def state_of(view, word, with_derived, is_renumbered):
    """All that is stored in the view's own scope, read from beneath the public calls."""
    access = view._access
    with access.reading() as stored:
        own = {id: m for id, m in stored.memories.items() if m.scope == access.home}
        items = [
            item
            for item in stored.items._all.values()
            if item.scope == access.home and not isinstance(item, PER_USER)
            if with_derived or own.keys() >= set(item.sources)
        ]
        strengths = [stored.strengths[id] for id in own]
        if is_renumbered:  # a cursor's number changes, and what it has read must not
            read = {
                item.id: {id for id in own if stored.positions[id] <= item.position}
                for item in items
                if isinstance(item, Cursor)
            }
            items = [read, *(item for item in items if not isinstance(item, Cursor))]
    # A global memory is forgotten in every transcript of its user.
    transcript = view.sessions.transcript(view.session or word)[: 1 + with_derived]
    return own, items, strengths, transcript, view.documents.collection("shelf").list()


def is_own(word, actor):
    where = SCOPES[word]
    keys = where.keys() - {"writes_to"}
    return "user" in where and all(where[key] == actor[key] for key in keys)


def actor(user="ana", workspace=None, session=None, writes_to=None, shared=()):
    return locals()


ACTORS = st.builds(
    actor,
    st.sampled_from(["ana", "ana_"]),
    st.sampled_from([None, "shop", "blog", "s1"]),
    st.sampled_from([None, "s1", "s2", "shop"]),
    st.sampled_from([None, "global", "workspace", "session"]),
    st.sampled_from([(), ("handbook",)]),
)
ORDER = sorted(OPERATIONS.keys() - {"erase"})


@settings(max_examples=3, phases=[Phase.explicit, Phase.generate])
@example(actor(), ORDER, list(SCOPES))
@example(actor("ana", "shop", "s1", None, ("handbook",)), ORDER[::-1], list(SCOPES)[::-1])
@given(ACTORS, st.permutations(ORDER), st.permutations(list(SCOPES)))
def test_no_operation_crosses_a_wall(world, who, order, targets):
    (template, ids), model = world, Model()
    others = [word for word in SCOPES if not is_own(word, who)]
    hidden = [word for word in others if SCOPES[word].get("space") not in who["shared"]]
    with (
        TemporaryDirectory() as folder,
        opened(shutil.copytree(template, Path(folder, "store")), model) as memory,
    ):
        view, views = memory.scoped(**who), {word: view_of(memory, word) for word in others}
        for name in [*order, "erase"]:
            is_wide, how = (
                name in WHOLE_USER,
                (name not in REMOVES_DERIVED, name == "admin.reindex"),
            )
            kept = [w for w in others if not is_wide or SCOPES[w].get("user") != who["user"]]
            before = {word: state_of(views[word], word, *how) for word in kept}
            model.prompts.clear()
            results = outcomes(name, view, [ids[word] for word in targets])
            seen = repr([results, [] if is_wide else model.prompts]).lower()
            assert not [w for w in hidden if w in seen or ids[w]["note"] in seen], name
            assert not [w for w in kept if w in hidden and w in repr(model.prompts)], name
            for word in kept:
                assert state_of(views[word], word, *how) == before[word], (name, word)


def outcomes(name, view, all_ids):
    """The operation with each scope's ids in turn, or once if it takes none."""
    results = []
    for ids in map(Watched, all_ids):
        with suppress(NotFoundError, InvalidInputError):
            results.append(OPERATIONS[name](view, ids))
        if not ids.was_read:
            break
    return results


class Watched(dict):
    was_read = False

    def __getitem__(self, key):
        self.was_read = True
        return super().__getitem__(key)


def test_every_public_operation_is_tried(memory):
    def methods(thing):
        found = inspect.getmembers(type(thing), inspect.isfunction)
        return {n for n, f in found if not n.startswith("_") and not inspect.iscoroutinefunction(f)}

    names = methods(memory) - {"scoped", "space", "close"}
    for name, member in inspect.getmembers(memory):
        if not name.startswith("_") and type(member).__module__.startswith(
            "vividmemory.namespaces"
        ):
            names |= {f"{name}.{method}" for method in methods(member)}
    # These two rewrite every user's records, and tests/storage shows that each comes through whole.
    assert names - {"admin.change_key", "admin.restore"} == OPERATIONS.keys()


@pytest.mark.parametrize("name", OPERATIONS)
def test_each_operation_succeeds_in_its_own_scope(world, tmp_path, name):
    """Or the property would hold only because the calls are refused."""
    with opened(shutil.copytree(world[0], tmp_path / "store"), Model()) as memory:
        OPERATIONS[name](view_of(memory, "bittern"), world[1]["bittern"])


@pytest.mark.parametrize("format", ["jsonl", "markdown"])
def test_an_export_holds_one_user_or_one_space(world, tmp_path, format):
    with opened(shutil.copytree(world[0], tmp_path / "store"), Model()) as memory:
        for view, words in (
            (memory.scoped(user="ana_", shared=["handbook"]), {"fossa", "gharial"}),
            (memory.space("ana"), {"ibex"}),
        ):
            view.admin.export(tmp_path / "export", format=format)
            text = (tmp_path / "export").read_text(encoding="utf-8")
            assert {word for word in SCOPES if word in text} == words


def test_a_reader_sees_the_words_of_its_own_scopes(world, tmp_path):
    with opened(shutil.copytree(world[0], tmp_path / "store"), Model()) as memory:
        view = memory.scoped(**actor("ana", "shop", "s1", None, ("handbook",)))
        for seen in (repr(view.recall(QUERY, 200)), view.context(QUERY, 4000).text):
            assert {w for w in SCOPES if w in seen} == {"aardvark", "bittern", "dugong", "hoopoe"}
