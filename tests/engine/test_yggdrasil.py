from datetime import timedelta

import networkx
import pytest

from tests.support import word

SHARED_WORDS = "violin lesson teacher", "violin lesson homework"  # two words of four


@pytest.fixture
def memory(open_memory):
    return open_memory(embedder=False)


@pytest.fixture
def edge_between(open_memory, clock):
    def edge_between(texts=("violin", "kayak"), days=30, emotions=(None, None), **settings):
        memory = open_memory(embedder=False, config={"graph": settings})
        memory.erase()
        first = memory.remember(texts[0], emotion=emotions[0])
        second = memory.remember(texts[1], emotion=emotions[1], at=clock.now + timedelta(days))
        return memory.yggdrasil.graph().get_edge_data(first.id, second.id, {}).get("kinds")

    return edge_between


def test_it_is_a_networkx_graph_of_memories(memory):
    assert len(memory.yggdrasil.graph()) == 0
    note = memory.remember("I keep bees")
    graph = memory.yggdrasil.graph()
    assert isinstance(graph, networkx.Graph)
    assert dict(graph.nodes(data="memory")) == {note.id: note}


def test_shared_words(edge_between):
    assert edge_between(SHARED_WORDS) == {"words": 0.5}
    assert edge_between(("violin lesson teacher", "violin case handle broke")) is None  # 1/6
    assert edge_between(("violin lesson teacher", "violin lesson")) is None  # 2/3
    assert set(edge_between(("学习钢琴", "购买钢琴"))) == {"words"}


def test_nearness_in_time(edge_between):
    assert edge_between(days=0) == {"time": 1}
    assert edge_between(days=-0.75) == {"time": 0.75}
    assert edge_between(days=3) is None


def test_a_shared_emotion(edge_between):
    assert edge_between(emotions=("proud", "proud")) == {"emotion": 0.5}
    assert edge_between(emotions=("proud", "sad")) is None
    assert edge_between(emotions=("neutral", "neutral")) is None


def test_each_setting(edge_between):
    assert edge_between(SHARED_WORDS, min_overlap=0.51) is None
    assert edge_between(SHARED_WORDS, max_overlap=0.49) is None
    assert edge_between(days=30, within_days=60) == {"time": 0.5}
    assert edge_between(emotions=("proud", "proud"), emotion_weight=0.9) == {"emotion": 0.9}
    assert edge_between(emotions=("proud", "proud"), emotion_weight=0) is None


def test_an_edge_weighs_as_much_as_its_strongest_kind(memory):
    first = memory.remember(SHARED_WORDS[0], at="2026-03-01T00:00")
    second = memory.remember(SHARED_WORDS[1], at="2026-03-01T18:00")
    assert memory.yggdrasil.graph().edges[first.id, second.id] == {
        "kinds": {"words": 0.5, "time": 0.75},
        "weight": 0.75,
    }


@pytest.mark.parametrize(("settings", "most"), [({}, 8), ({"max_edges": 3}, 3)])
def test_a_node_keeps_only_its_best_edges(open_memory, clock, settings, most):
    memory = open_memory(embedder=False, config={"graph": settings})
    for number in range(60):
        memory.remember(f"violin {word(number)} {word(100 + number % 7)}", emotion="proud")
        clock.advance(hours=1)
    assert max(degree for _, degree in memory.yggdrasil.graph().degree) == most


def test_it_follows_writes_from_any_handle(memory, open_memory):
    def edges():
        return {frozenset(edge) for edge in memory.yggdrasil.graph().edges}

    other = open_memory(embedder=False)
    first = memory.remember(SHARED_WORDS[0], at="2026-01-01")
    assert edges() == set()
    second = other.remember(SHARED_WORDS[1], at="2026-03-01")
    assert edges() == {frozenset({first.id, second.id})}
    other.update(first.id, "kayak trip")
    assert edges() == set()
    for note in (second, first):
        other.update(note.id, emotion="proud")
    assert edges() == {frozenset({first.id, second.id})}
    other.forget(second.id)
    assert list(memory.yggdrasil.graph()) == [first.id]
    other.erase()
    assert list(memory.yggdrasil.graph()) == []


def test_changing_the_graph_changes_only_the_callers_copy(memory):
    first, second = memory.remember("violin"), memory.remember("kayak")
    graph = memory.yggdrasil.graph()
    graph.edges[first.id, second.id]["kinds"].clear()
    graph.remove_node(first.id)
    assert memory.yggdrasil.graph().edges[first.id, second.id]["kinds"] == {"time": 1}
