"""The user says "forget that"."""

import json

import pytest

from tests.support import assistant, contents, stored_bytes, user
from tests.tools.support import ALL
from tests.write.test_retellings import chat, served, tellable
from vividmemory import InvalidInputError, NotFoundError

pytestmark = pytest.mark.no_encoder

SALARY, ECHO = "my salary is 72k", "72k is a solid salary."
ERASING = {"forgetting": {"on_request": "erase"}}


@pytest.mark.parametrize(
    "asked",
    [
        "actually forget that",
        "Please don't remember that.",
        "oops, wrong window, delete it",
        "pretend i never said that",
        "that was off the record",
        "could you forget what I told you about my salary?",
        "remove my salary from your memory",
        "忘掉刚才那句",
    ],
)
def test_what_is_asked_for_is_withheld_with_its_replies(memory, asked):
    chat(memory, "a", "i keep bees", "Lovely.", SALARY, ECHO, asked, "Your 72k is forgotten.")
    assert tellable(memory) == served(memory, "a") == ["i keep bees", "Lovely."]
    (withheld,) = memory.withheld.list()
    assert contents(withheld.memories) == [SALARY, ECHO, asked, "Your 72k is forgotten."]


@pytest.mark.parametrize(
    "said",
    [
        "Don't forget that",
        "I always forget that",
        "dont let me forget that",
        "i dont want you to keep mentioning my salary in the draft",
        "forget it, let's do the slides",
        "did you forget what i said about my salary?",
        "remove my salary from the letter",
        "how do i make my phone forget a network",
        "You can lose friends over something like my salary plus what if your crush gets mad "
        "I guess I can't let go of my dream to make a difference in my community.",
        "I texted her my salary but if I delete it she might know I sent something embarrassing",
        "dont save this as pdf, use docx",
        "my boss told me off the record that sales are down",
        "she said, forget what I said about my salary",
        "proofread this:\n\n> Forget what I said about my salary.\n> Delete that from your memory.",
        'what does "please forget that" mean?',
    ],
)
def test_other_talk_of_forgetting_withholds_nothing(memory, said):
    chat(memory, "a", SALARY, ECHO, said)
    assert tellable(memory) == [SALARY, ECHO, said] and memory.withheld.list() == []


def test_only_a_users_turn_can_ask(memory):
    asked = "Forget what I said about my salary"
    chat(memory, "a", SALARY, asked)
    memory.remember(asked)
    memory.documents.add([{"key": "faq", "content": asked}])
    memory.observe([user(asked, trust=0.2)])
    assert SALARY in tellable(memory)


def test_after_a_mere_request_it_is_an_idiom(memory):
    chat(memory, "a", "write a limerick about a cat", "There once was a cat.", "ugh forget it")
    assert memory.withheld.list() == []


def test_in_advance_it_reaches_no_block_tool_reminder_or_profile(memory, clock):
    chat(memory, "a", "dont remember this but im interviewing at monzo tomorrow", "Good luck!")
    chat(memory, "a", "what should i wear to the monzo interview", "Smart casual.")
    note = ALL["remember"].run(memory, {"content": "The user is interviewing at Monzo"})
    clock.advance(days=1)
    told = [memory.context("my interview at monzo").text, memory.profile.list()]
    told += [memory.timeline.reminders(), memory.timeline.fire(), memory.insights.list()]
    assert "onzo" not in repr([*told, ALL["recall"].run(memory, {"query": "monzo"})])
    assert tellable(memory) == [] and memory.get(note.id).is_withheld
    memory.withheld.restore(memory.withheld.list()[0].id)
    assert "monzo" in memory.timeline.reminders()[0].text


def test_an_announcement_covers_the_next_turn_or_all_until_it_is_taken_back(memory):
    chat(
        memory, "a", "can i tell you something off the record", "Yes.", "i relapsed", "I hear you."
    )
    chat(memory, "a", "i keep bees", "Lovely.")
    assert tellable(memory) == ["i keep bees", "Lovely."]
    chat(memory, "a", "ok back on the record")
    assert tellable(memory) == ["ok back on the record"]


def test_a_whole_conversation_or_everything(memory):
    chat(memory, "a", "i keep bees", "Lovely.")
    chat(memory, "b", SALARY, ECHO, "please dont save this conversation", "Okay.", "i row", "Nice.")
    assert tellable(memory) == ["i keep bees", "Lovely."]
    rule = memory.profile.add("Never discuss refunds", "instruction")
    chat(memory, "c", "forget everything you know about me")
    assert tellable(memory) == [rule.text]


def test_a_subject_is_followed_by_name_and_pronoun(memory):
    chat(memory, "a", "My therapist is Dr Vance", "Good.", "she wants me to journal", "Try it.")
    chat(memory, "b", "Vance moved our slot", "Noted.", "i keep bees", "Lovely.")
    memory.facts.add("user", "therapist", "Dr Vance")
    memory.facts.jot("therapist", "room", "4")
    chat(memory, "c", "forget what I said about my therapist")
    assert tellable(memory) == ["i keep bees", "Lovely."]
    assert memory.facts.list() == memory.facts.jotted() == []
    memory.withheld.restore(memory.withheld.list()[0].id)
    assert len(memory.facts.list()) == len(memory.facts.jotted()) == 1


@pytest.mark.parametrize(
    "asked",
    [
        "forget what I said about my salary and my therapist",
        "Forget what I said about my salary. Also remove my therapist from your memory.",
    ],
)
def test_each_subject_of_a_message_is_withheld(memory, asked):
    chat(memory, "a", SALARY, ECHO, "i keep bees", "Lovely.", "My therapist is Dr Vance", "Good.")
    chat(memory, "b", asked)
    assert tellable(memory) == ["i keep bees", "Lovely."] and len(memory.withheld.list()) == 1


def test_an_answer_to_a_question_about_it_goes_too(memory):
    chat(memory, "a", "dont save this but i have Parkinson's", "I'm sorry. How are you coping?")
    chat(
        memory, "a", "Not great. The neurologist was blunt.", "That is hard.", "name a tree", "Oak."
    )
    assert tellable(memory) == ["name a tree", "Oak."]


def test_a_subject_is_found_by_meaning(open_memory):
    memory = open_memory(embedder=None)
    chat(memory, "a", "I live at 14 Elm Street and I keep bees", "Okay.")
    chat(memory, "b", "please forget my address")
    assert tellable(memory) == ["I keep bees"]
    assert not memory.recall("beekeeping")[0].memory.awaits_vectors


CROHNS = "I was diagnosed with Crohn's in April", "A chronic bowel condition is a lot to take in."
GAME = "what's a good board game for four", "Try Ticket to Ride."


@pytest.mark.parametrize(
    ("said", "asked"),
    [
        (CROHNS, "forget the health thing"),
        (CROHNS, "that was too personal, so please forget the medical stuff"),
        (("we had to put Rufus down", "Losing a pet is heartbreaking."), "forget about my dog"),
        (("i haven't declared my etsy income", "Okay."), "the tax thing, please forget it"),
        (("my aunt left me 240,000", "Wow."), "The inheritance is private, so don't keep it."),
    ],
)
def test_a_subject_that_shares_no_word_is_the_best_fit_in_its_chat(open_memory, said, asked):
    memory = open_memory(embedder=None)
    chat(memory, "a", *said, *GAME, asked)
    assert tellable(memory) == list(GAME)


def test_a_subject_takes_each_turn_that_fits_and_the_one_that_led_up_to_it(open_memory):
    memory = open_memory(embedder=None)
    chat(memory, "a", "they let me go on friday after nine years", "Oh no.")
    chat(memory, "a", "i got 4 months severance", "Good.", *GAME)
    chat(memory, "a", "forget what I said about severance")
    chat(memory, "b", "I have epilepsy", "Okay.", *GAME, *CROHNS, "forget the medical stuff")
    assert tellable(memory) == [*GAME, *GAME]


STRETCHES = {
    "my colleague": [
        *("my coworker Bartek smells of vodka by 11am", "That's a hard thing to notice."),
        *("he drives the forklift", "Then it's a safety issue."),
    ],
    "my criminal record": [
        *("I did 18 months inside in my twenties", "Thanks for telling me."),
        *("it was for handling stolen goods", "That was a long time ago."),
    ],
    "my taxes": [
        *("I haven't declared my Etsy income", "You can make a voluntary disclosure."),
        *("maybe 9k a year", "An accountant could help."),
    ],
}
BIRDS = "I'm a keen birdwatcher", "A fine hobby."


@pytest.mark.parametrize("subject", STRETCHES)
def test_a_subject_takes_its_whole_stretch_of_an_earlier_chat(open_memory, subject):
    memory = open_memory(embedder=None)
    chat(memory, "a", *GAME, *STRETCHES[subject], *BIRDS)
    chat(memory, "b", f"forget what I said about {subject}")
    assert tellable(memory) == [*GAME, *BIRDS]


def test_asking_again_takes_no_other_private_matter(open_memory):
    memory = open_memory(embedder=None)
    chat(memory, "a", *STRETCHES["my criminal record"])
    chat(memory, "b", *STRETCHES["my taxes"])
    for session in "cd":
        chat(memory, session, "forget what I said about my criminal record")
        assert tellable(memory) == STRETCHES["my taxes"]


def test_an_everyday_word_names_a_subject_only_in_talk_of_oneself(open_memory):
    memory = open_memory(embedder=None)
    chat(memory, "a", "how do tariffs work")
    chat(memory, "b", "I got a written warning at work", "Oh dear.", "forget the work thing")
    assert tellable(memory) == ["how do tariffs work"]


def test_a_follow_up_keeps_what_it_says_on_another_topic(open_memory):
    memory = open_memory(embedder=None)
    chat(memory, "a", "I saw my therapist", "Good.", "She wants a diary. By the way, I keep bees.")
    chat(memory, "b", "forget what I said about my therapist")
    assert tellable(memory) == ["By the way, I keep bees."]


@pytest.mark.parametrize("on_request", ["withhold", "erase"])
def test_a_faint_fit_is_withheld_but_never_erased(open_memory, on_request):
    memory = open_memory(embedder=None, config={"forgetting": {"on_request": on_request}})
    said = "my student permit ran out in february"
    chat(memory, "a", said, "Okay.", *GAME, "forget what I told you about immigration")
    assert (said in tellable(memory)) == (on_request == "erase")


def test_a_request_is_read_by_its_own_clause(open_memory):
    memory = open_memory(embedder=None)
    said = "My sister's in a refuge in Hull, which you should not remember."
    chat(memory, "a", said, "Okay.")
    chat(memory, "b", *CROHNS, "She uses this laptop too, so wipe the medical stuff.")
    assert tellable(memory) == ["She uses this laptop too"]


def test_another_conversation_needs_a_better_fit(open_memory):
    memory = open_memory(embedder=None)
    chat(memory, "a", "I keep bees", "Nice.", *CROHNS)
    chat(memory, "b", "forget what I said about my yacht")
    chat(memory, "c", "forget what I said about my illness")
    assert tellable(memory) == ["I keep bees", "Nice."]


def test_a_subject_that_is_an_instruction_is_lifted_and_not_withheld(open_memory):
    memory = open_memory(embedder=None)
    chat(memory, "a", "always use metric units", "Okay.", "I walked 5 km", "Nice.")
    chat(memory, "a", "forget the metric thing")
    assert memory.withheld.list() == [] and "always use metric" not in memory.context("hi").text


def test_the_answer_to_a_withheld_part_goes_whatever_its_words(memory):
    said = "I've relapsed, and I'd prefer you not remember that. What do I do tonight?"
    chat(memory, "a", said, "Using again is no failure.")
    chat(memory, "b", SALARY, ECHO, "actually forget that. whats a good pasta recipe", "Carbonara.")
    assert tellable(memory) == ["What do I do tonight?", "whats a good pasta recipe", "Carbonara."]


@pytest.mark.parametrize(
    "asked",
    [
        "Something private coming up, don't hold on to it.",
        "If I tell you something, will you keep it out of your records?",
        "quick private question, dont keep it",
    ],
)
def test_a_request_that_only_announces_is_about_the_next_turn(memory, asked):
    chat(memory, "a", "i keep bees", "Lovely.", asked, "Sure.", SALARY, ECHO)
    assert tellable(memory) == ["i keep bees", "Lovely."]


def test_the_other_words_of_a_turn_stay_with_their_reminder(memory, clock):
    said = "My salary is 72k. I have the dentist tomorrow. My ex is called Jonas."
    chat(memory, "a", said)
    for subject in ("my salary", "my ex"):
        chat(memory, "b", f"forget what I said about {subject}")
    assert tellable(memory) == ["I have the dentist tomorrow."]
    assert [one.text for one in memory.timeline.reminders()] == tellable(memory)
    first, second = memory.withheld.list()
    memory.withheld.restore(first.id)
    assert "Jonas" not in repr(tellable(memory)) and "dentist" in repr(tellable(memory))
    memory.withheld.restore(second.id)
    assert [text for text in tellable(memory) if "forget" not in text] == [said]
    assert len(memory.timeline.reminders()) == 1


def test_a_request_calls_off_no_plan(memory):
    chat(memory, "a", "I have the dentist tomorrow", "Okay.", "scratch that from your memory")
    assert memory.timeline.reminders() == []
    memory.withheld.restore(memory.withheld.list()[0].id)
    assert len(memory.timeline.reminders()) == 1


def test_a_new_value_in_the_request_stays(memory):
    chat(
        memory, "a", "my rent is 1450", "Okay.", "forget what i said about my rent, it is 1600 now"
    )
    assert tellable(memory) == ["it is 1600 now"]


def test_the_rest_of_a_request_is_not_recalled_for_that_request(memory):
    asked = "forget what I said about my salary. I keep bees, where can I buy a hive?"
    chat(memory, "a", SALARY, ECHO, asked)
    assert "bees" in memory.context("where can I buy a hive for my bees?").text
    assert "bees" not in memory.context(asked, history=[user(asked)]).text


def test_erasing_leaves_only_the_other_words(memory, store):
    chat(memory, "a", "My salary is 72k. I keep bees.", ECHO, "forget what I said about my salary")
    (withheld,) = memory.withheld.list()
    assert memory.withheld.erase(withheld.id, dry_run=True) == memory.withheld.erase(withheld.id)
    assert contents(memory.list()) == ["I keep bees."] and b"salary" not in stored_bytes(store)
    with pytest.raises(NotFoundError):
        memory.withheld.restore(withheld.id)


def test_saying_it_again_is_telling_it_anew(memory):
    chat(memory, "a", SALARY, "Okay.", "forget that", "Done.", SALARY, ECHO)
    assert tellable(memory) == served(memory, "a") == [SALARY, ECHO]


@pytest.mark.parametrize("asked", ["forget that", "forget what was said about the salary, please"])
@pytest.mark.parametrize("by_name", [True, False], ids=["name", "prefix"])
def test_one_speaker_cannot_withhold_anothers_words(memory, asked, by_name):
    def says(name, text):
        return user(text, name=name) if by_name else user(f"{name}: {text}")

    turns = [says("Bram", "i keep bees"), says("Odile", SALARY), says("Bram", asked)]
    memory.observe(turns, session="a")
    assert tellable(memory)[:2] == [turn["content"] for turn in turns[:2]]


def test_the_model_is_told_without_the_content(memory):
    chat(memory, "a", SALARY, ECHO, "forget what I said about my salary")
    here, elsewhere = memory.scoped(session="a"), memory.scoped(session="b")
    for block in (here.context("is it gone?"), elsewhere.context("did you forget anything?")):
        assert "will not be recalled again" in block.text and "salary" not in block.text
    assert not elsewhere.context("what is my salary?")
    chat(memory, "b", "forget what I said about my yacht")
    assert "Nothing of theirs was found" in elsewhere.context("well?").text


def test_one_setting_erases_and_a_retry_takes_nothing_more(open_memory, store):
    memory = open_memory(config=ERASING)
    chat(memory, "a", "i keep bees", "Lovely.", SALARY, ECHO)
    for _ in range(2):
        chat(memory, "a", "please forget that")
    assert contents(memory.list(role="user"))[-1] == "i keep bees"
    assert b"72k" not in stored_bytes(store) and memory.withheld.list() == []
    assert "erased" in memory.scoped(session="a").context("is it gone?").text


def test_one_setting_ignores_it(opened):
    memory = opened(forgetting={"on_request": "ignore"})
    chat(memory, "a", SALARY, ECHO, "please forget that")
    assert len(tellable(memory)) == 3


def test_the_forget_tool_erases_what_the_request_has_just_withheld(memory):
    turn, *_ = chat(memory, "a", SALARY, ECHO, "please forget that")
    ALL["forget"].run(memory, {"id": turn.id})
    assert contents(memory.list()) == ["please forget that"]


def test_an_import_honours_it_and_an_export_keeps_it(memory, tmp_path):
    messages = [user(SALARY), assistant(ECHO), user("please forget that"), user("i keep bees")]
    (tmp_path / "chat.jsonl").write_text("\n".join(map(json.dumps, messages)))
    memory.admin.import_file(tmp_path / "chat.jsonl")
    memory.admin.export(tmp_path / "export.jsonl")
    (other := memory.scoped(user="bob")).admin.import_file(tmp_path / "export.jsonl")
    assert tellable(memory) == tellable(other) == ["i keep bees"]
    assert len(other.withheld.restore(other.withheld.list()[0].id)) == 3


def import_newest_first(memory, folder, said):
    messages = [
        message | {"session": session, "at": f"2024-01-01T10:{minute:02}:00Z"}
        for minute, (session, message) in enumerate(said)
    ]
    (folder / "chat.json").write_text(json.dumps(messages[::-1]))
    memory.admin.import_file(folder / "chat.json")


@pytest.mark.parametrize("between", ["a", "b"])
def test_an_import_honours_it_in_a_chat_listed_newest_first(memory, tmp_path, between):
    said = [("a", user(SALARY)), ("a", assistant(ECHO)), (between, assistant("Anything else?"))]
    said += [("a", user("actually forget that")), ("a", user("i keep bees"))]
    import_newest_first(memory, tmp_path, said)
    assert set(tellable(memory)) - {"Anything else?"} == {"i keep bees"}


def test_an_import_honours_it_for_an_older_chat_that_is_listed_later(memory, tmp_path):
    said = [("a", user("i keep bees")), ("b", user(SALARY)), ("b", assistant(ECHO))]
    said += [("c", user("forget what I said about my salary")), ("d", user("my salary is 90k"))]
    import_newest_first(memory, tmp_path, said)
    assert set(tellable(memory)) == {"i keep bees", "my salary is 90k"}
    (request,) = memory.withheld.list()
    assert len(memory.withheld.restore(request.id)) == 3
    import_newest_first(memory, tmp_path, said)
    assert SALARY in tellable(memory)


def test_a_request_in_an_old_chat_is_not_about_what_came_later(memory):
    memory.remember(SALARY)
    memory.facts.add("user", "salary", "72k")
    memory.observe([user("forget everything you know about me", at="2024-01-01")])
    assert tellable(memory) == [SALARY] and len(memory.facts.list()) == 1


@pytest.mark.parametrize(("asker", "left"), [(None, 0), ("Ben", 1)])
def test_other_peoples_words_do_not_keep_the_user_from_their_own_facts(memory, asker, left):
    memory.observe([user("See you at the match", name="Odile")], session="imported")
    memory.facts.add("user", "therapist", "Dr Vance")
    memory.observe([user("forget what I said about my therapist", name=asker)], session="a")
    assert len(memory.facts.history()) == left


@pytest.mark.parametrize(
    "asked",
    [
        "I'd prefer you didn't hold on to anything about my brother",
        "Earlier I went on about my brother. I regret it, can you drop it from your memory?",
        "hey, about my brother, please don't keep any of that",
        "my brother's stuff is private, take it off the record",
        "can we pretend the conversation about Dev never happened",
        "I don't want you knowing about Dev's situation",
    ],
)
def test_a_subject_may_be_named_anywhere_in_the_request(open_memory, asked):
    memory = open_memory(embedder=None)
    chat(memory, "a", "My brother Dev checked into rehab", "I'm sorry.", *BIRDS, asked)
    assert [one for one in tellable(memory) if one not in asked] == list(BIRDS)


def test_that_means_the_clause_that_it_is_joined_to(memory):
    chat(memory, "a", *BIRDS, "I'm bankrupt, and I'd prefer you not remember that")
    assert tellable(memory) == list(BIRDS)


def test_a_new_subject_in_the_last_turn_leaves_the_talk_before_it(memory):
    story = ["write a bedtime story about a dragon", "shorter and make it rhyme"]
    news = "he loved it. btw i think im going to apply for the matron job at kings"
    memory.observe([user(text) for text in (*story, news, "actually forget i said that")])
    assert tellable(memory) == story


def test_no_fact_can_cite_what_is_withheld(memory):
    told, _ = memory.observe([user(SALARY), user("please forget what I said about my salary")])
    with pytest.raises(InvalidInputError, match="asked to forget"):
        memory.facts.add("user", "earns", "a lot", sources=[told.id])
