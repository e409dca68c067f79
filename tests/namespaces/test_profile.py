from dataclasses import replace
from datetime import timedelta

import pytest

from tests.llm.support import Model, distilled, durable
from tests.support import assistant, unchanged, user, wait_until, word
from vividmemory import InvalidInputError, NotFoundError
from vividmemory.adapting import Bridge
from vividmemory.write.embed import embed

FRENCH, GERMAN = "Always answer in French.", "From now on, always answer in German."
PEANUTS, BEES = "I'm allergic to peanuts.", "I keep bees on the roof."
NORVIK, HALDEN = "I work at Norvik.", "I work at Halden Labs now."
SIGN = "The sign-off is Toodle-pip."  # which no classifier takes for an instruction
OFF_TOPIC = "How far away is the moon?"


def say(memory, *texts, **fields):
    return [memory.observe([user(text, **fields), assistant("Noted.")])[0] for text in texts]


def texts(memory, *arguments, **keywords):
    return [entry.text for entry in memory.profile.list(*arguments, **keywords)]


def entry(memory, text):
    (found,) = (one for one in memory.profile.list(include_ended=True) if one.text == text)
    return found


def test_it_lists_what_lasts_with_its_turn(memory):
    (turn,) = say(memory, f"{FRENCH} {PEANUTS} What is the capital of Peru?")
    rule, allergy = memory.profile.list()
    assert (rule.kind, rule.text, allergy.text) == ("instruction", FRENCH, PEANUTS)
    assert [one.id for one in allergy.sources] == [turn.id]
    assert "food" in allergy.areas
    assert texts(memory, "instruction") == [FRENCH]


@pytest.mark.parametrize(("old", "new"), [(FRENCH, GERMAN), (NORVIK, HALDEN)])
def test_a_later_value_replaces_and_stays_replaced_when_retired(memory, old, new):
    _, later = say(memory, old, new)
    assert texts(memory) == [new]
    assert (entry(memory, old).ended, entry(memory, old).ended_by.id) == ("replaced", later.id)
    before = memory.profile.list(include_ended=True)
    assert memory.profile.retire(entry(memory, new).id).ended == "retired"
    assert texts(memory) == []
    memory.profile.restore(entry(memory, new).id)
    assert memory.profile.list(include_ended=True) == before


def test_a_correction_ends_only_what_it_is_about(memory):
    say(memory, f"I live on the 14th floor. {PEANUTS}", "sorry typo, 24th")
    assert texts(memory) == [PEANUTS, "I live on the 14th floor. → sorry typo, 24th"]
    assert entry(memory, "I live on the 14th floor.").ended == "corrected"


@pytest.mark.parametrize("text", [PEANUTS, FRENCH, NORVIK])
def test_repeats_are_one_entry_under_the_first_id(memory, clock, text):
    say(memory, text)
    first = entry(memory, text)
    clock.advance(days=1)
    say(memory, text)
    assert (entry(memory, text).id, len(entry(memory, text).sources)) == (first.id, 2)
    memory.profile.retire(first.id)
    assert texts(memory) == []
    clock.advance(days=1)
    say(memory, text)
    memory.sleep()
    assert texts(memory) == [text]


def test_in_a_group_each_speaker_has_their_own(memory):
    say(memory, NORVIK, FRENCH, name="Ana")
    say(memory, HALDEN, GERMAN, name="Bo")
    assert set(texts(memory, speaker="Ana")) == {NORVIK, FRENCH}
    assert len(texts(memory)) == 4


def test_it_leaves_out_the_sealed_the_expired_and_other_scopes(memory, clock):
    shop = memory.scoped(workspace="shop")
    sealed, _ = say(shop, PEANUTS, FRENCH)
    shop.profile.add(BEES, expires=clock() + timedelta(days=1))
    assert (len(texts(shop)), texts(memory)) == (3, [])
    with pytest.raises(NotFoundError):
        memory.profile.retire(entry(shop, FRENCH).id)
    shop.update(sealed.id, privacy="sealed")
    clock.advance(days=2)
    assert texts(shop, include_ended=True) == [FRENCH]


def test_it_leaves_out_an_edited_turn(memory):
    opening = [user("Hello there"), assistant("Hi.")]
    memory.observe(opening, history=[], session="s")
    memory.observe([user(PEANUTS), assistant("Noted.")], history=opening, session="s")
    memory.observe([user(NORVIK), assistant("I see.")], history=opening, session="s")
    assert texts(memory, include_ended=True) == [NORVIK]


def test_only_add_makes_a_note_an_instruction(memory):
    memory.remember(FRENCH)
    added = memory.profile.add(SIGN, "instruction")
    assert texts(memory, "instruction") == [SIGN]
    assert SIGN in memory.context(OFF_TOPIC).text
    memory.update(added.sources[0].id, GERMAN)
    assert texts(memory, "instruction") == []


def test_a_conditional_instruction_comes_when_it_applies_and_can_be_corrected(memory):
    old = memory.profile.add("In code reviews, be blunt.", "instruction", conditional=True)
    new = memory.profile.correct(old.id, "In code reviews, be gentle.")
    assert memory.profile.list() == [new]
    assert entry(memory, old.text).ended_by == new.sources[0]
    block = memory.context("Please do a code review of this function").text
    assert "gentle" in block and "blunt" not in block
    assert "gentle" not in memory.context(OFF_TOPIC).text


def test_a_correction_keeps_the_scope_and_the_limits(memory):
    old = memory.profile.add(NORVIK, privacy="private", expires="2099-01-01")
    (new,) = memory.scoped(workspace="shop").profile.correct(old.id, HALDEN).sources
    assert (new.scope, new.privacy, new.expires_at.year) == ("global", "private", 2099)


def exported(memory, open_memory, tmp_path):
    memory.admin.export(tmp_path / "all.jsonl")
    (other := memory.scoped(user="other")).admin.import_file(tmp_path / "all.jsonl")
    return other


def moved(memory, *_):
    (shop := memory.scoped(workspace="shop")).curate.move(
        "workspace", [m.id for m in memory.list()]
    )
    return shop


def reindexed(memory, *_):
    memory.admin.reindex()
    return memory


def updated(memory, *_):
    for one in memory.list():
        memory.update(one.id, one.content, importance=7, at=one.at - timedelta(days=1))
    return memory


def caught_up(memory, *_):
    with memory._access.writing() as write:
        for one in write.replica.memories.values():
            write.complete(replace(one, awaits_vectors=True), embed(None, [one])[0])
    wait_until(lambda: not any(one.awaits_vectors for one in memory.list()))
    return memory


def reopened(memory, open_memory, _):
    memory.close()
    return open_memory()


@pytest.mark.parametrize("change", [exported, moved, reindexed, updated, caught_up, reopened])
def test_what_the_application_said_survives(memory, open_memory, tmp_path, change):
    say(memory, f"{PEANUTS} {NORVIK}")
    memory.profile.add(SIGN, "instruction")
    memory.profile.retire(entry(memory, PEANUTS).id)

    def state(view):
        return {(one.id, one.kind, one.ended) for one in view.profile.list(include_ended=True)}

    before = state(memory)
    assert state(change(memory, open_memory, tmp_path)) == before


def test_rewording_the_rest_of_a_turn_leaves_a_sentence_retired(memory):
    (turn,) = say(memory, f"{NORVIK} {PEANUTS}")
    memory.profile.retire(entry(memory, PEANUTS).id)
    memory.update(turn.id, f"{HALDEN} {PEANUTS}")
    assert texts(memory) == [HALDEN]


@pytest.mark.parametrize("rest", ["", " Remind me to call the dentist tomorrow."])
def test_a_retired_statement_is_in_no_block(memory, clock, rest):
    (turn,) = say(memory, PEANUTS + rest)
    say(memory, BEES)
    memory.working.add(turn.id, hold=True)
    memory.facts.add("user", "is allergic to", "peanuts", sources=[turn.id])
    queries = ["What do you know about me?", "What am I allergic to?", "Where do I keep my bees?"]
    assert all("peanuts" in memory.context(query).text for query in queries)
    memory.profile.retire(entry(memory, PEANUTS).id)
    clock.advance(days=1)
    for query in [*queries, OFF_TOPIC]:
        assert "peanuts" not in memory.context(query).text
    assert ("dentist" in memory.context(OFF_TOPIC).text) == bool(rest)


def test_retiring_a_statement_calls_off_its_reminder(memory, clock):
    note = memory.remember("My birthday is on June 20.", importance=9)
    clock.now = memory.timeline.reminders()[0].due
    assert "birthday" in memory.context(OFF_TOPIC).text
    memory.profile.retire(entry(memory, note.content).id)
    assert "birthday" not in memory.context(OFF_TOPIC).text
    memory.profile.restore(entry(memory, note.content).id)
    assert "birthday" in memory.context(OFF_TOPIC).text


def test_a_consolidated_fact_stands_for_its_statement_and_ends_with_it(open_memory, clock):
    job, hives = "The user works at Norvik.", "The user keeps bees on the roof."
    memory = open_memory(llm=Model(distilled(durable(job, 1), durable(hives, 1))))
    (turn,) = say(memory, f"{NORVIK} {BEES} {PEANUTS}")
    made = memory.facts.consolidate().memories
    assert [memory.get(id).statements[0].lasting for id in made] == [1, 1]
    assert set(texts(memory)) == {job, hives, PEANUTS}
    assert [one.id for one in entry(memory, job).sources] == [turn.id]
    memory.profile.retire(entry(memory, hives).id)
    assert "bees" not in memory.context("Where do I keep my bees?").text
    clock.advance(days=1)
    say(memory, HALDEN)
    assert texts(memory) == [PEANUTS, HALDEN]


def test_consolidation_makes_no_instruction(open_memory):
    metric = "From now on, always use metric units."
    reply = distilled(durable("Always answer the user in French.", 1), durable(metric, 3))
    memory = open_memory(llm=Model(reply))
    say(memory, FRENCH)
    memory.remember("Always use metric units")
    (made,) = memory.facts.consolidate().memories
    assert memory.get(made).content == metric
    assert texts(memory, "instruction") == [FRENCH]


def test_consolidation_starts_in_the_first_conversation(opened):
    memory = opened(model := Model(distilled()), inference={"enabled": False})
    for number in range(3):
        assert not model.prompts
        Bridge(raise_errors=True).store(memory, [user(word(number)), assistant(f"Yes {number}")])
    wait_until(lambda: model.prompts)
    assert word(2) in model.prompts[0]


@pytest.mark.parametrize(
    "call",
    [
        lambda profile: profile.list("rule"),
        lambda profile: profile.add(" "),
        lambda profile: profile.add(BEES, conditional=True),
        lambda profile: profile.add(BEES, areas=["bees"]),
        lambda profile: profile.add(BEES, privacy="sealed"),
        lambda profile: profile.add(BEES, expires="2001-01-01"),
        lambda profile: profile.add(SIGN, "instruction", trust=0.5),
        lambda profile: profile.retire(3),
    ],
)
def test_bad_input_stores_nothing(plain, call):
    with pytest.raises(InvalidInputError):
        call(plain.profile)
    assert not plain.list().total


def test_an_earlier_value_names_the_entry_that_took_its_place(memory):
    say(memory, NORVIK, f"{PEANUTS} {HALDEN}")
    assert entry(memory, NORVIK).replaced_by == entry(memory, HALDEN).id
    right = memory.profile.correct(entry(memory, HALDEN).id, "I work at Halden Mills.")
    assert entry(memory, HALDEN).replaced_by == right.id and right.replaced_by is None


def test_a_preview_names_what_retiring_and_restoring_then_do(memory, store):
    say(memory, NORVIK)
    turn, reply = memory.observe([user(HALDEN), assistant("Good luck at Halden Labs!")])
    fact = memory.facts.add("user", "works at", "Halden Labs", sources=[turn.id])
    id = entry(memory, HALDEN).id
    for act, is_hidden in ((memory.profile.retire, True), (memory.profile.restore, False)):
        with unchanged(store):
            change = memory.profile.preview(id)
        assert ([one.text for one in change.entries], change.restores) == ([NORVIK], not is_hidden)
        assert [one.id for one in (*change.replies, *change.items)] == [reply.id, fact.id]
        act(id)
        assert memory.get(reply.id).is_hidden == is_hidden
        assert ("works at" in memory.context("Where do I work?").text) != is_hidden


def test_a_preview_shows_nothing_that_is_sealed_or_withheld(memory):
    turn, reply = memory.observe([user(HALDEN), assistant("Good luck at Halden Labs!")])
    (illness,) = memory.observe([user("I have been diagnosed with lupus.")], session="later")
    memory.facts.add("Halden Labs", "knows of", "lupus", sources=[turn.id, illness.id])
    id = entry(memory, HALDEN).id
    assert memory.profile.preview(id).replies and memory.profile.preview(id).items
    memory.observe([user("Please forget what I just said.")], session="later")
    memory.update(reply.id, privacy="sealed")
    change = memory.profile.preview(id)
    assert (change.replies, change.items) == ((), ())
