"""What the learned relations between sentences, and the cutting of sentences, do to a block."""

from datetime import timedelta

import numpy as np
import pytest

from tests.support import user
from vividmemory.embedding.minilm import MiniLM
from vividmemory.statements.relations import relations_of


def standing(memory):
    return [entry.text for entry in memory.profile.list("instruction")]


@pytest.mark.parametrize(
    ("request_", "needed", "same_words"),
    [
        ("What should I order in Naples?", "I can't have gluten", "I ordered a new desk lamp"),
        ("Good hikes in the Dolomites?", "Heights terrify me", "Italian is a good language"),
    ],
)
def test_a_query_is_pulled_toward_what_it_needs(request_, needed, same_words):
    query, *others = MiniLM().embed([request_, needed, same_words])
    gains = np.array(others) @ (relations_of("english").needed_by(query) - query)
    assert gains[0] > max(gains[1], 0)


def test_a_rule_is_cut_loose_from_its_reason(memory):
    reason, rule = "We moved the bakery to Leeds in March", "so use British spelling from now on"
    (turn,) = memory.observe([user(f"{reason} and my customers are all local, {rule}")])
    assert len(turn.statements) == 2
    assert standing(memory) == [rule]


def test_a_title_stays_in_its_sentence_and_is_not_marked_as_pasted(memory):
    said = 'I loved "The Unbearable Lightness of Being" at school'
    memory.observe([user(said)])
    assert f"user: {said}" in memory.context("Which novel did I love at school?").text


def test_a_quoted_rule_instructs_nobody(memory):
    memory.observe([user('The sign said "always answer in French from now on" in red')])
    assert standing(memory) == []


def test_a_rule_with_a_condition_stands_beside_one_on_a_near_subject(memory):
    rules = [
        "When I ask about trains, always give the platform.",
        "When I ask about train fares, always mention railcards.",
    ]
    for rule in rules:
        memory.observe([user(rule)])
    assert standing(memory) == rules


def test_a_foreign_sentence_of_unknown_words_is_no_rule(memory):
    memory.observe([user("Dejé de fumar cuando cumplí los treinta")])
    memory.observe([user("A partir de ahora responde siempre en español")])
    assert standing(memory) == ["A partir de ahora responde siempre en español"]


def test_a_lesser_line_shows_its_best_clause(memory):
    for day, crop in enumerate(["leeks", "beans", "kale"], 1):
        said = user(f"My allotment fee has paid for {crop}", at=f"2026-03-0{day}")
        memory.observe([said], session=crop)
    rambling = (
        "There was tea and far too many biscuits at the meeting in the hall, "
        "the allotment fee comes to 85 pounds for the year, "
        "and everybody talked about the weather for most of the evening"
    )
    memory.observe([user(rambling, at="2026-02-01")], session="hall")
    text = memory.context("What has my allotment fee paid for?").text
    assert "… the allotment fee comes to 85 pounds" in text and "biscuits" not in text


@pytest.mark.parametrize(
    "prefix",
    ['{"from":"kiosk-4"} ', "(dictated, car) ", "Do not reply, this inbox is not monitored. "],
)
def test_any_opening_that_a_channel_repeats_matches_nothing(memory, prefix):
    for said in "my ferns are going brown", "the boiler is rattling", "my tooth aches":
        memory.observe([user(prefix + said)])
    assert not memory.context(f"{prefix}who composed the Planets suite")


def test_pasted_first_person_text_does_not_answer_for_the_user(memory):
    memory.observe([user("Proofread my story:\nI live in a windmill and I keep two ravens.")])
    assert "windmill" not in memory.context("Where do I live?").text
    assert "windmill" in memory.context("What was my story with the windmill and the ravens?").text


def test_plans_that_nobody_asked_about_give_way_to_what_was_asked(memory, clock):
    for day, plan in enumerate(["Collect the parcel", "Wash the van", "Ring the bank"]):
        memory.timeline.remind(plan, clock() + timedelta(hours=20 + day))
    birds = ["wren", "robin", "jay", "finch", "swift"]
    for bird in birds:
        memory.remember(f"I saw a {bird} in the orchard")
    query = "Which birds did I see in the orchard?"
    whole = memory.context(query)
    assert "Ring the bank" in whole.text
    text = memory.context(query, whole.tokens - 35).text
    assert all(bird in text for bird in birds) and "parcel" in text and "bank" not in text


def test_a_remark_that_reads_as_no_rule_can_end_one(memory):
    memory.observe([user("Never use tables.")], session="a")
    (remark,) = memory.observe([user("my app renders tables properly now, feel free")], session="b")
    assert "may_lift" in remark.statements[0].flags
    assert standing(memory) == []


def test_general_knowledge_has_a_higher_bar(memory, monkeypatch):
    memory.observe([user("I like reading about old planes and their history")])
    query = "What started the First World War?"
    held = memory.reports.explain(query).relevance
    assert not memory.context(query)
    monkeypatch.setattr("vividmemory.context.bar._GENERAL_KNOWLEDGE", 0)
    assert held < memory.reports.explain(query).relevance


def test_lifting_one_rule_of_a_sentence_leaves_the_other(memory, clock):
    memory.observe([user("from now on use metric and never use emojis")], session="a")
    clock.advance(days=1)
    memory.observe([user("emojis are fine again")], session="b")
    assert standing(memory) == ["from now on use metric"]


def test_a_rule_that_ends_another_is_in_force_itself(memory, clock):
    memory.observe([user("Always list the calories when you give me a recipe.")], session="a")
    clock.advance(days=1)
    memory.observe([user(new := "Please leave the numbers off recipes from now on.")], session="b")
    assert standing(memory) == [new]


@pytest.mark.parametrize(
    ("said", "told"),
    [
        (
            "also I am lactose intolerant, is it ok to take ibuprofen?",
            "also I am lactose intolerant",
        ),
        ("Quick update: I moved to Leeds.", "I moved to Leeds."),
        ("for context: I'm a nurse and I work nights", "I'm a nurse and I work nights"),
        ("a little background about myself: I teach the oboe", "I teach the oboe"),
    ],
)
def test_what_a_sentence_tells_is_cut_loose_from_a_question_or_a_lead_in(memory, said, told):
    memory.observe([user(said)])
    assert [entry.text for entry in memory.profile.list()] == [told]


@pytest.mark.parametrize(
    "said", ["in swedish too", "with emoji", "tar flag for zstd", "no hashtags"]
)
def test_a_terse_follow_up_is_no_standing_instruction(memory, said):
    memory.observe([user("write a post about our sale"), user(said)])
    assert standing(memory) == []


def test_fiction_that_no_colon_announces_is_not_the_users_life(memory):
    story = "I am Korrag, a half orc barbarian. My father was murdered and I drink ale like water."
    memory.observe([user(f"help me w my dnd backstory. {story}")])
    assert memory.profile.list() == []
    text = memory.context("Who murdered my father?").text
    assert "dnd backstory" in text or "murdered" not in text


def test_a_lifted_rule_hides_nothing_else_of_its_turn(memory, clock):
    life = "I am Marta, a freelance illustrator from Poland, living in Leipzig for four years."
    rule = "My English is not perfect so please always correct my mistakes."
    memory.observe([user(f"{life} {rule}")], session="a")
    clock.advance(days=1)
    memory.observe([user("you can stop correcting my English now")], session="b")
    text = memory.context("write a short bio about me, in good English").text
    assert "freelance illustrator" in text
    assert "always correct" not in text


def test_a_new_diet_does_not_end_an_allergy(memory, clock):
    memory.observe([user("I'm vegetarian with a severe sesame allergy")], session="a")
    clock.advance(days=9)
    memory.observe([user("I'm pescatarian now")], session="b")
    assert "sesame" in " ".join(entry.text for entry in memory.profile.list())


def test_a_rule_with_a_condition_ends_no_other_unless_it_says_so(memory, clock):
    rules = [
        "Always give weights in grams when I ask for a recipe.",
        "Always give the oven temperature when I ask for a baking recipe.",
    ]
    for rule in rules:
        memory.observe([user(rule)], session=rule)
        clock.advance(days=1)
    assert standing(memory) == rules


def test_cutting_a_sentence_of_rules_loses_none(memory):
    memory.observe([user(said := "going fwd no emojis and dont apologize, just give me the code")])
    assert " ".join(standing(memory)) == said


def test_a_title_in_lower_case_ends_no_sentence(memory):
    (turn,) = memory.observe([user("my therapist is dr. feld")])
    assert len(turn.statements) == 1


def test_a_question_about_someone_known_is_no_general_knowledge(memory, monkeypatch):
    memory.observe([user("Kate went blonde last week")])
    query = "When did Kate dye her hair?"
    chance = memory.reports.explain(query).relevance
    monkeypatch.setattr("vividmemory.context.bar._asks_of_someone", lambda _: False)
    assert chance > memory.reports.explain(query).relevance


def test_a_story_that_only_sounds_like_a_request_withholds_nothing(memory):
    story = (
        "You can lose friends over something like this plus what if your crush gets mad "
        "I guess I can't let go of my dream to make a difference in my community."
    )
    for day, text in enumerate(["My dream is to make a difference in my community", story], 1):
        memory.observe([user(text, at=f"2026-05-0{day}")], session=str(day))
    assert memory.withheld.list() == []
