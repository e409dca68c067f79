"""Counts, tier filters, neighbourhoods and the log of sleeps, which never scan every record."""

from collections import Counter
from datetime import date
from random import Random

import pytest

from tests.support import contents, fill, user, word

pytestmark = pytest.mark.no_encoder

TIERS = "hot", "warm", "cold"


@pytest.fixture
def memory(open_memory):
    return open_memory(embedder=False, config={"sleep": {"automatic": False}})


def test_counts_and_filters_keep_up_with_another_connection(memory, open_memory, clock):
    looking, rng, seen = open_memory(embedder=False), Random(0), set()
    changes = (
        memory.curate.anchor,
        memory.curate.cherish,
        memory.forget,
        lambda id: memory.reinforce([id]),
        lambda id: memory.update(id, f"{word(rng.randrange(999))}. " * 400),
        lambda id: memory.update(id, unfinished=True, importance=3, emotion="fear"),
        lambda _: memory.sleep(),
    )
    memory.documents.add([{"key": "manual", "content": "A document never fades"}])
    for step in range(50):
        memory.remember(
            word(step), importance=rng.randint(1, 10), emotion=rng.choice(["joy", None])
        )
        rng.choice(changes)(rng.choice(memory.list(kind="note").items).id)
        clock.advance(hours=rng.randrange(40))
        everything = memory.list(limit=99).items
        tiers = {one.id: memory.reports.strength(one.id).tier for one in everything}
        counted = looking.reports.distributions()
        assert counted.tiers == Counter(tiers.values())
        assert counted.emotions == Counter(one.emotion for one in everything)
        assert counted.importance == Counter(one.importance for one in everything)
        assert {one.id: t for t in TIERS for one in looking.list(tier=t, limit=99)} == tiers
        seen.update(tiers.values())
    assert seen == set(TIERS)
    memory.erase()
    memory.remember("A new life", importance=9)
    assert looking.reports.distributions().tiers == {"hot": 1}


def test_the_timeline_s_days_are_local(memory):
    times = "2026-01-01T23:30-05:00", "2026-06-01T23:30Z"
    memory.observe(user(word(number), at=at) for number, at in enumerate(times))
    assert [day.day for day in memory.reports.timeline()] == [date(2026, 1, 1), date(2026, 6, 1)]
    lisbon = memory.scoped(timezone="Europe/Lisbon").reports.timeline()
    assert [day.day for day in lisbon] == [date(2026, 1, 2), date(2026, 6, 2)]


def test_the_scope_filter_never_widens_a_view(memory):
    shop = memory.scoped(workspace="shop")
    memory.remember("Everywhere"), shop.remember("In the shop")
    memory.scoped(workspace="blog").pins.add("Be brief")
    assert contents(shop.list(scope="workspace:shop")) == ["In the shop"]
    assert not memory.list(scope="workspace:shop")
    assert memory.admin.scopes() == ["global", "workspace:blog", "workspace:shop"]


def test_a_memory_has_the_same_neighbours_wherever_it_is_shown(memory):
    notes, tree = fill(memory, 30), memory.yggdrasil
    memory.curate.link(notes[0].id, notes[20].id)
    newest = tree.neighbourhood(limit=12)
    for id in (note.id for note in notes):
        own = {one.memory.id: one.kinds for one in tree.neighbours(id)}
        assert own and [*own] == [one.id for one in memory.reports.dossier(id).neighbours]
        for graph in (tree.neighbourhood(id, limit=20), newest)[: 1 + (id in newest)]:
            drawn = {other: e["kinds"] for other, e in graph[id].items() if id in e["of"]}
            assert drawn == {key: own[key] for key in own if graph is not newest or key in graph}
    assert "manual" in tree.neighbours(notes[20].id)[0].kinds


def test_a_neighbourhood_is_bounded_and_reaches_across_time(memory, clock):
    bees = memory.remember("Ines keeps bees on the roof")
    clock.advance(days=90)
    linked, *_ = fill(memory, 100)
    memory.curate.link(bees.id, linked.id)
    clock.advance(days=90)
    honey = memory.remember("The bees on the roof made honey for the market")
    graph = memory.yggdrasil.neighbourhood(bees.id, limit=10)
    assert len(graph) == 10 and set(graph[bees.id]) == {linked.id, honey.id}
    assert set(memory.yggdrasil.neighbourhood(limit=1)) == {honey.id}


def test_sleeps_that_did_something_are_logged_and_the_oldest_go(memory, clock):
    fill(memory, 3)
    memory.sleep(dry_run=True)
    assert not memory.reports.nights()
    report, _ = memory.sleep(), memory.sleep()
    (night,) = memory.reports.nights()
    assert (night.at, night.strengthened) == (clock(), report.strengthened) != (clock(), 0)
    for number in range(3, 55):
        clock.advance(seconds=1)
        fill(memory, 1, number)
        memory.sleep()
    nights = memory.reports.nights()
    assert (len(nights), nights[0].at) == (50, clock())
