import copy
import dataclasses
from datetime import UTC, date, datetime, timedelta

import pytest

from tests.support import assistant, contents, unchanged, user
from vividmemory import EMOTIONS, NotFoundError, StoreError, VividMemory
from vividmemory.records import IndexStatus, Period, Revision


def test_remember_returns_what_it_stored(memory, clock):
    note = memory.remember(
        "I'm allergic to peanuts", importance=9, emotion=" Anxious", metadata={"tags": ["food"]}
    )
    assert (note.content, note.kind, note.role) == ("I'm allergic to peanuts", "note", None)
    assert (note.importance, note.emotion, note.at) == (9, "anxious", clock.now)
    assert note.metadata == {"tags": ["food"]}
    assert memory.get(note.id) == note


@pytest.mark.parametrize(
    "text", ["  two\n\nlines ", "我住在成都", "🐝", "a\0b", "'; DROP TABLE records; --", "{x} %s"]
)
def test_text_is_kept_as_given(open_memory, text):
    note = open_memory().remember(text)
    assert open_memory().get(note.id).content == text


def test_half_an_emoji_does_not_cost_the_message(memory):
    assert memory.remember("I keep bees \ud83d").content == "I keep bees \ufffd"


def test_a_record_cannot_be_changed_from_outside(memory):
    metadata = {"tags": ["food"]}
    note = memory.remember("I like figs", metadata=metadata)
    metadata["tags"].append("later")
    with pytest.raises(dataclasses.FrozenInstanceError):
        note.content = "I hate figs"
    with pytest.raises(TypeError, match="read-only"):
        note.metadata["tags"].append("later")
    copy.deepcopy(note.metadata)["tags"].append("a copy is the caller's")
    assert memory.get(note.id).metadata == {"tags": ["food"]}


@pytest.mark.parametrize(
    ("at", "utc"),
    [
        ("2026-03-09T14:30:00Z", "2026-03-09T14:30"),
        ("2026-03-09t14:30:00z", "2026-03-09T14:30"),
        ("2026-03-09T14:30:00+09:00", "2026-03-09T05:30"),
        ("2026-03-09 14:30", "2026-03-09T06:30"),
        ("2026-03-09", "2026-03-08T16:00"),
        (date(2026, 3, 9), "2026-03-08T16:00"),
        (datetime(2026, 3, 9, 14, 30, tzinfo=UTC), "2026-03-09T14:30"),
    ],
)
def test_a_time_without_an_offset_is_in_the_users_zone(open_memory, at, utc):
    note = open_memory(timezone="Asia/Shanghai").remember("I ran a 10k", at=at)
    assert note.at == datetime.fromisoformat(utc + "Z")


def test_dates_in_the_text_are_resolved_against_its_own_time_and_zone(memory):
    message = user("I ran a 10k yesterday", at="2022-03-10T20:00:00Z")
    (in_utc,) = memory.observe([message])
    (in_tokyo,) = memory.scoped(timezone="Asia/Tokyo").observe([message])
    assert in_utc.dates == (Period(date(2022, 3, 9), date(2022, 3, 9)),)
    assert in_tokyo.dates == (Period(date(2022, 3, 10), date(2022, 3, 10)),)


def test_observe_returns_the_turns_in_order(memory):
    first, second = memory.observe(
        [user("I moved to Porto", name="Ana", metadata={"app": "web"}), assistant("How is it?")],
        session="chat-1",
    )
    assert (first.kind, first.role, first.speaker) == ("turn", "user", "Ana")
    assert (first.session, first.metadata) == ("chat-1", {"app": "web"})
    assert (second.content, second.role, second.speaker) == ("How is it?", "assistant", None)
    assert memory.observe([]) == []


def test_the_nearest_session_wins(memory):
    scoped = memory.scoped(session="view")
    turns = scoped.observe([user("one", session="message"), user("two")], session="call")
    turns += [*scoped.observe([user("three")]), scoped.remember("four")]
    assert [turn.session for turn in turns] == ["message", "call", "view", "view"]


def test_recall_gives_the_best_first_and_explains_each_score(memory):
    memory.observe(map(user, ["My cat is Miso", "I live in Porto", "I play the oboe"]))
    hits = memory.recall("Where do I live?")
    assert hits[0].memory.content == hits[0].excerpt == "I live in Porto"
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    for hit in hits:
        assert sum(hit.signals.values()) == pytest.approx(hit.score)
    assert len(memory.recall("Where do I live?", limit=1)) == 1


def test_an_empty_store_answers_with_nothing(memory):
    assert memory.recall("anything") == []
    assert not memory.context("anything")
    assert (memory.list().items, memory.list().total) == ((), 0)
    assert (memory.stats().memories, memory.stats().oldest) == (0, None)


def test_looking_changes_nothing(memory, store, clock):
    note = memory.remember("I live in Porto")
    clock.advance(days=2)
    with unchanged(store):
        assert memory.recall("Porto") and memory.context("Porto") and memory.list()
        assert memory.get(note.id) and memory.stats() and memory.yggdrasil.graph()
        assert memory.reports.strength(note.id).recalls == 0


def test_update_rewords_and_keeps_the_old_words(memory, clock):
    note = memory.remember("I work at Norvik", importance=8)
    clock.advance(days=1)
    updated = memory.update(note.id, "I work at Halden")
    assert (updated.id, updated.at, updated.importance) == (note.id, note.at, 8)
    assert updated.history == (Revision("I work at Norvik", clock.now, keeps_dates=True),)
    assert contents(memory.recall("Halden")) == contents(memory.list()) == ["I work at Halden"]


def test_update_changes_only_what_is_given(open_memory):
    memory = open_memory()
    note = memory.remember("I like figs", emotion="neutral", metadata={"a": 1})
    for change, consequence in (
        ({"importance": 2}, {"is_importance_given": True}),
        ({"emotion": "joy"}, {"feeling": EMOTIONS["joy"], "arc": "rising"}),
        ({"metadata": {"b": "x" * 500}}, {}),
    ):
        note = dataclasses.replace(note, **change, **consequence)
        assert memory.update(note.id, **change) == note == open_memory().get(note.id)
    assert memory.update(note.id, metadata={}).metadata == open_memory().get(note.id).metadata == {}


def test_a_new_time_moves_the_dates_in_the_text(memory):
    note = memory.remember("I ran a 10k yesterday")
    assert memory.update(note.id, at="2022-03-10").dates[0].start == date(2022, 3, 9)
    assert contents(memory.list(until="2022-12-31")) == [note.content]


def test_a_date_that_comes_to_matter_gets_one_reminder(memory):
    note = memory.remember("I see the dentist tomorrow", importance=2)
    assert memory.timeline.reminders() == []
    for importance in (8, 2, 9):
        memory.update(note.id, importance=importance)
        assert len(memory.timeline.reminders()) == 1
    memory.timeline.cancel(memory.timeline.reminders()[0].id)
    memory.update(note.id, importance=10)
    assert memory.timeline.reminders() == []


def test_a_new_arousal_keeps_the_valence(memory):
    note = memory.remember("I keep bees", emotion="sad")
    assert memory.update(note.id, arousal=0.4).feeling == (-0.7, 0.4, -0.45)
    assert memory.remember("I keep bees", valence=-0.2).feeling == (-0.2, 0.4, -0.45)


@pytest.mark.parametrize("profile", ["assistant", "companion"])
@pytest.mark.parametrize("pause", [{"seconds": 1}, {"days": 40}], ids=str)
def test_what_is_said_again_is_the_latest(open_memory, clock, profile, pause):
    memory = open_memory(profile=profile)
    for city in ("Paris", "Berlin", "Paris", "Berlin"):
        memory.remember(f"I live in {city}")
        clock.advance(**pause)
        assert contents(memory.recall("Where do I live?", 1)) == [f"I live in {city}"]
    assert memory.stats().memories == 2


def test_a_merged_note_that_is_said_again_is_the_latest(memory, clock):
    memory.remember("I live in Paris")
    memory.remember("I really live in Paris")
    paris = memory.get(memory.sleep().merged[0][0]).content
    for text in ("I live in Berlin", paris):
        clock.advance(days=40)
        memory.remember(text)
    memory.sleep()
    assert "Paris" in contents(memory.recall("Where do I live?"))[0]


def test_forget_removes_one_memory(memory):
    gone, kept = memory.remember("I keep bees"), memory.remember("I keep hens")
    memory.forget(gone.id)
    assert contents(memory.recall("What do I keep?")) == contents(memory.list()) == [kept.content]
    for verb in (memory.get, memory.forget):
        with pytest.raises(NotFoundError):
            verb(gone.id)


def test_a_user_can_start_again_after_erase(memory):
    memory.erase()
    memory.remember("I keep bees")
    memory.erase()
    assert memory.stats().memories == 0
    memory.remember("I keep hens")
    assert contents(memory.recall("What do I keep?")) == ["I keep hens"]


def test_stats(memory, clock):
    memory.remember("I keep bees", at=clock.now - timedelta(days=9))
    memory.observe([user("one", session="a"), user("two", session="a"), user("three", session="b")])
    stats = memory.stats()
    assert (stats.memories, stats.notes, stats.turns, stats.sessions) == (4, 1, 3, 2)
    assert (stats.oldest, stats.newest) == (clock.now - timedelta(days=9), clock.now)
    assert stats.index == IndexStatus(in_chroma=0, scanned=4, problem=None)


def test_everything_survives_a_restart(open_memory, clock):
    def state(memory):
        strengths = [memory.reports.strength(record.id) for record in memory.list()]
        hits = memory.recall("Where do I work?")
        return memory.list(), strengths, hits, memory.context("my work"), memory.stats()

    memory = open_memory(timezone="Asia/Shanghai")
    note = memory.remember("I work at Norvik", emotion="proud", metadata={"n": [1, 2.5, None]})
    turns = memory.observe([user("我下周去杭州", name="安娜"), assistant("Enjoy!")], session="s")
    clock.advance(days=2)
    memory.update(note.id, "I work at Halden since yesterday")
    memory.reinforce([note.id])
    memory.forget(turns[1].id)
    before = state(memory)
    memory.close()
    assert state(open_memory(timezone="Asia/Shanghai")) == before


@pytest.mark.folder_only
def test_closing_closes_every_view_and_can_be_repeated(store):
    with VividMemory(store) as memory:
        ana = memory.scoped(user="ana")
        ana.remember("I keep bees")
    memory.close()
    assert {path.name for path in store.iterdir()} == {"journal.sqlite3", "journal.sqlite3-created"}
    for call in (ana.list, ana.erase, lambda: ana.remember("I keep hens")):
        with pytest.raises(StoreError, match="closed"):
            call()


def test_a_copy_shares_the_store(memory):
    copy.deepcopy({"memory": memory})["memory"].remember("I keep bees")
    assert memory.stats().memories == 1
