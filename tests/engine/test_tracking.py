"""`track`: what a call changes, beforehand and afterwards."""

import pytest

from tests.access.operations import picture
from tests.llm.support import Model
from tests.support import assistant, unchanged, user
from vividmemory import InvalidInputError, LlmRequiredError
from vividmemory.records import Effects


def tally(effects):
    return sorted(
        f"{'change' if one.before and one.after else 'add' if one.after else 'remove'} {one.kind}"
        for one in effects.records
    )


@pytest.fixture
def turn(plain):
    chat = [user("I move to 14 Elm Street tomorrow"), assistant("Noted: 14 Elm Street tomorrow.")]
    turn, _ = plain.observe(chat, session="s")
    plain.sessions.append("s", chat)
    plain.images.attach(turn.id, picture("red"))
    plain.facts.add("I", "live in", "Lisbon", at="2020-01-01")
    plain.facts.add("I", "live in", "Elm Street", sources=[turn.id])
    plain.scoped(workspace="shop").facts.add("shop", "is on", "Elm Street", sources=[turn.id])
    return turn


@pytest.mark.parametrize(
    ("change", "expected", "messages", "elsewhere"),
    [
        (
            lambda m, id: m.update(id, "I move to 41 Elm Street tomorrow"),
            ["change fact", "change memory", "change reminder", "remove fact"],
            0,
            1,
        ),
        (
            lambda m, id: m.forget(id),
            ["change fact", "remove fact", "remove memory", "remove memory", "remove reminder"],
            2,
            1,
        ),
        (lambda m, id: m.update(id, privacy="sealed"), ["change memory"] * 2, 0, 0),
        (lambda m, id: m.curate.dispute(id), ["change memory"], 0, 0),
        (lambda m, _: m.facts.add("I", "live in", "Faro"), ["add fact", "change fact"], 0, 0),
        (lambda m, id: m.curate.uncherish(id), [], 0, 0),
    ],
)
def test_a_dry_run_tells_what_the_call_then_does(
    plain, store, turn, change, expected, messages, elsewhere
):
    with unchanged(store):
        planned = plain.track(lambda view: change(view, turn.id), dry_run=True)
    assert (tally(planned), planned.messages, planned.elsewhere) == (expected, messages, elsewhere)
    assert plain.track(lambda view: change(view, turn.id)) == planned


def test_several_calls_add_up_and_other_views_are_not_tracked(plain):
    def change(view):
        view.scoped(workspace="shop").pins.add("Be brief")
        plain.remember("Not through the view")
        view.remember("I keep bees")

    assert tally(plain.track(change)) == ["add memory", "add pin"]


def test_a_change_of_tier_is_an_effect_only_where_there_is_one(plain):
    kept, cooled = plain.remember("I keep bees"), plain.remember("I had a cold")
    plain.curate.cherish(kept.id)
    (effect,) = plain.track(lambda view: view.curate.edit_all(state="cold", kind="note")).records
    assert (effect.after.id, effect.tiers[1]) == (cooled.id, "cold")


@pytest.mark.parametrize(
    "call",
    [
        lambda m: m.erase(),
        lambda m: m.sleep(),
        lambda m: m.track(lambda view: view.remember("I keep bees")),
        lambda m: m.admin.purge(),
        lambda m: m.admin.reindex(False),
        lambda m: m.admin.restore("a backup"),
        lambda m: m.admin.change_key("another key"),
        lambda m: m.admin.check(repair=True),
    ],
)
def test_what_a_dry_run_could_not_take_back_is_refused(plain, store, call):
    plain.remember("I keep wasps")
    with unchanged(store), pytest.raises(InvalidInputError, match="cannot be tracked"):
        plain.track(call, dry_run=True)


def test_a_dry_run_sends_nothing_to_the_llm(opened):
    memory = opened(model := Model())
    memory.remember("I keep bees")
    with pytest.raises(LlmRequiredError):
        memory.track(lambda view: view.facts.consolidate(), dry_run=True)
    assert model.prompts == []
    assert memory.track(lambda view: view.list(), dry_run=True) == Effects()


def test_a_view_s_own_llm_gets_nothing_in_a_dry_run_either(plain):
    plain.observe([user("I keep bees")])
    model = Model()
    with pytest.raises(LlmRequiredError, match="dry run"):
        plain.track(lambda view: view.scoped(llm=model).facts.consolidate(), dry_run=True)
    assert model.prompts == []


def test_an_async_change_is_refused_and_not_dropped(plain):
    with pytest.raises(InvalidInputError, match="async"):
        plain.track(lambda view: view.aremember("I keep bees"))


@pytest.mark.parametrize(
    "call",
    [
        lambda m: m.retention.forget_session("s"),
        lambda m: m.retention.forget_before("2030-01-01"),
        lambda m: m.withheld.erase(m.withheld.list()[0].id),
        lambda m: m.admin.import_file("chat.json"),
    ],
)
def test_a_dry_run_does_not_tell_the_first_of_many_writes_as_the_whole(plain, store, call):
    plain.observe([user("my salary is 72k"), user("please forget that")], session="s")
    with unchanged(store), pytest.raises(InvalidInputError, match="its own dry_run=True"):
        plain.track(call, dry_run=True)
