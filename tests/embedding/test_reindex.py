import pytest

from tests.support import MirrorEncoder, contents, fill, finds_by_meaning, unchanged, user, word
from vividmemory import EncoderError, EncoderMismatchError

OLD, WIDER, OTHER = MirrorEncoder(384), MirrorEncoder(768), MirrorEncoder(384, seed=1)


@pytest.fixture
def memory(open_memory):
    memory = open_memory(embedder=OLD)
    fill(memory, 10)
    return memory


@pytest.mark.parametrize("new", [WIDER, OTHER, None], ids=["wider", "as wide", "default"])
def test_a_changed_encoder_is_refused_and_the_error_names_the_way_out(
    memory, open_memory, store, new
):
    with unchanged(store), pytest.raises(EncoderMismatchError) as error:
        open_memory(embedder=new)
    assert "vividmemory reindex --store" in str(error.value)


def test_the_same_encoder_is_known_under_any_name(memory, open_memory):
    assert finds_by_meaning(open_memory(embedder=lambda texts: OLD(texts)), 3)


def test_a_store_without_memories_takes_any_encoder(open_memory):
    open_memory(embedder=OLD).sessions.append("s", [user("Hello")])
    assert open_memory(embedder=WIDER).remember("I keep bees")


@pytest.mark.parametrize("new", [WIDER, OTHER], ids=["wider", "as wide"])
def test_reindexing_loses_nothing(memory, open_memory, clock, new):
    def state(memory):
        views = memory, memory.scoped(user="bob", workspace="w")
        strengths = [view.reports.strength(m.id) for view in views for m in view.list()]
        return [view.list() for view in views], strengths, memory.sessions.transcript("s")

    memory.scoped(user="bob", workspace="w").remember("A long story. " * 100)
    memory.sessions.append("s", [user("Hello")])
    clock.advance(days=1)
    memory.reinforce([memory.list().items[0].id])
    memory.forget(memory.observe([user("forgotten", id="1")])[0].id)
    before = state(memory)
    repairer = open_memory(embedder=False)
    assert repairer.admin.reindex(new) == 11
    for handle in (repairer, open_memory(embedder=new)):
        assert handle.observe([user("forgotten", id="1")]) == []
        assert state(handle) == before
        assert finds_by_meaning(handle, 3)


def test_a_handle_left_open_notices_a_reindex(memory, open_memory, store):
    open_memory(embedder=False).admin.reindex(OTHER)
    for call in (memory.recall, memory.remember, memory.scoped(user="new").remember):
        with unchanged(store), pytest.raises(EncoderMismatchError):
            call("bees")


def test_a_reindex_that_fails_changes_nothing(memory, store):
    def fails_late(texts):
        return 1 / 0 if "last" in texts else OTHER(texts)

    memory.scoped(user="bob").remember("last")
    with unchanged(store), pytest.raises(EncoderError):
        memory.admin.reindex(fails_late)
    assert finds_by_meaning(memory, 3)


@pytest.mark.parametrize("verb", ["remember", "observe", "update"])
def test_a_write_overtaken_by_a_reindex_gets_the_new_encoders_vectors(open_memory, verb):
    def overtaken(texts):
        if texts == [word(77)]:
            memory.admin.reindex(OTHER)
        return OLD(texts)

    memory = open_memory(embedder=overtaken)
    turns = fill(memory, 30)
    arguments = {
        "remember": [word(77)],
        "observe": [[user(word(77))]],
        "update": [turns[0].id, word(77)],
    }
    getattr(memory, verb)(*arguments[verb])
    assert finds_by_meaning(open_memory(embedder=OTHER), 77)


def test_keywords_can_read_a_store_with_vectors_but_not_add_to_it(memory, open_memory, store):
    keywords = open_memory(embedder=False)
    assert contents(keywords.recall(word(3), 1)) == [word(3)]
    with unchanged(store), pytest.raises(EncoderMismatchError, match="keywords only"):
        keywords.remember("I keep bees")


def test_to_keywords_only_and_back(memory, open_memory):
    memory.admin.reindex(False)
    fill(memory, 1, start=10)
    assert not finds_by_meaning(memory, 3)
    with pytest.raises(EncoderMismatchError, match="indexed with keywords only"):
        open_memory(embedder=OLD)
    memory.admin.reindex(OLD)
    assert finds_by_meaning(memory, 3) and finds_by_meaning(memory, 10)
