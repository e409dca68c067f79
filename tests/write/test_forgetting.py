import pytest

from tests.namespaces.support import BEES, MORE_BEES, everything, picture
from tests.support import contents, stored_bytes, user
from vividmemory.records import Insight, Link, Reminder


@pytest.fixture
def memory(open_memory):
    return open_memory(embedder=False)


@pytest.mark.parametrize("profile", ["assistant", "companion"])
def test_nothing_derived_from_a_forgotten_memory_is_left(open_memory, store, clock, profile):
    memory, other = open_memory(profile=profile), open_memory(profile=profile)
    kept = memory.remember("I love green olives")
    note = memory.images.remember(picture(), "I need to call Dr Okafor", emotion="anxious")
    memory.update(note.id, "I need to ring Dr Okafor")
    visit = memory.remember("I see Dr Okafor on 2026-06-25", emotion="happy")
    memory.curate.link(kept.id, note.id, "Okafor's advice")
    memory.curate.reframe(visit.id, "calm", "Okafor is kind")
    clock.advance(days=1)
    memory.relive(visit.id)
    data = memory.images.get(note.id, original=True).data
    memory.remember("I need to pay the Okafor clinic's invoice", at="2026-06-10")
    clock.advance(days=4)
    memory.sleep()
    doomed = [one for one in memory.list() if "Okafor" in one.content]
    derived = {type(item) for one in doomed for item in memory.reports.dossier(one.id).derived}
    assert derived >= {Insight, Link, Reminder}
    assert "Okafor" in everything(other, kept.id)

    for one in doomed:
        memory.forget(one.id)
    clock.advance(days=3)
    for handle in (memory, other, open_memory()):
        seen = everything(handle, kept.id) + handle.context("Who is my doctor?").text
        assert "okafor" not in seen.lower()
        assert not any(one.id in seen + repr(handle.mood.audit()) for one in doomed)
    on_disk = stored_bytes(store)
    assert b"okafor" not in on_disk.lower()
    assert data not in on_disk
    assert b"green olives" in on_disk


def test_what_was_kept_under_it_goes_too(memory):
    under, lead = memory.remember(BEES), memory.remember(MORE_BEES)
    assert memory.sleep().merged
    assert [one.id for one in memory.forget(lead.id).copies] == [under.id]
    assert not memory.recall("bees")


def test_a_lead_with_more_words_stays_and_no_longer_tells_that_it_was_said(memory):
    lead, later = memory.observe([user(MORE_BEES, at="2026-06-01"), user(BEES, at="2026-06-02")])
    memory.sleep()
    assert memory.get(lead.id).restated_at == later.at
    assert contents(memory.forget(later.id).still_said_in) == [MORE_BEES]
    assert "again" not in memory.context(BEES).text
    assert memory.get(lead.id).restated_at is None
