"""Forgetting, sealing and expiry take what would tell a statement again, and nothing else."""

from dataclasses import replace

import pytest

from tests.support import assistant, contents, stored_bytes, tool_call, tool_result, user
from tests.tools.support import ALL
from vividmemory import NotFoundError
from vividmemory.adapting import Bridge
from vividmemory.records import Purged

pytestmark = pytest.mark.no_encoder

ADDRESS, ECHO = "My home address is 14 Elm Street, Leeds", "Got it, 14 Elm Street."
HOWS = {
    "forget": lambda memory, id: memory.forget(id),
    "seal": lambda memory, id: memory.update(id, privacy="sealed"),
    "expire": lambda memory, id: memory.update(id, expires="2020-01-01"),
}
each_way = pytest.mark.parametrize("take", HOWS.values(), ids=HOWS)


def chat(memory, session, *texts):
    messages = [(user, assistant)[at % 2](text) for at, text in enumerate(texts)]
    memory.sessions.append(session, messages)
    return memory.observe(messages, session=session)


def tellable(memory):
    return contents(memory.list(include_sealed=False))[::-1]


def served(memory, session):
    return [message["content"] for message in memory.sessions.transcript(session)]


@each_way
@pytest.mark.parametrize(
    ("said", "question", "reply"),
    [
        (ADDRESS, "Where should the parcel go?", "I'd send it to Elm Street."),
        ("My salary is 84,000 euros", "Can I afford a flat?", "On your 84k salary, probably."),
        ("I'm pregnant", "Is sushi a good idea?", "Given your pregnancy, skip raw fish."),
        ("I'm pregnant", "Am I pregnant?", "Yes, you told me that you are pregnant."),
        ("My cat is called Miso", "Gift ideas for a pet?", "Miso might like a feather wand."),
        ("I was diagnosed with HIV last year", "What conditions do I have?", "HIV."),
        ("im vegetarian", "dinner ideas?", "Since you're vegetarian, try dal."),
        ("the gate code is 47113", "how does the courier get in", "They can type 47113."),
        ("我对花生严重过敏", "推荐一个甜点", "你对花生过敏，所以选水果吧。"),
    ],
)
def test_a_reply_after_a_later_recall_goes(memory, clock, take, said, question, reply):
    turn, _ = chat(memory, "first", said, "Okay.")
    clock.advance(days=9)
    chat(memory, "later", question, reply)
    take(memory, turn.id)
    assert tellable(memory) == ["Okay.", question]
    assert (served(memory, "first"), served(memory, "later")) == (["Okay."], [question])


@each_way
@pytest.mark.parametrize(
    ("said", "question", "reply"),
    [
        (ADDRESS, "How far is Leeds from York?", "Leeds is 25 miles from York."),
        (ADDRESS, "How do I sign up?", "Enter your email address on the home page."),
        (ADDRESS, "Which trees like clay?", "Oak, elm and ash all do."),
        ("My cat is called Miso", "A quick dinner?", "Try a bowl of miso soup."),
        ("I love green tea", "Name a healthy drink", "Green tea has antioxidants."),
        ("My laptop is a ThinkPad", "The wifi keeps dropping", "Restart your laptop."),
        ("I need a neutral density filter", "What goes with red?", "**Neutral Shades**: beige."),
    ],
)
def test_an_unrelated_reply_stays(memory, clock, take, said, question, reply):
    turn, _ = chat(memory, "first", said, "Okay.")
    clock.advance(days=9)
    chat(memory, "later", question, reply)
    take(memory, turn.id)
    assert tellable(memory) == ["Okay.", question, reply]
    assert served(memory, "later") == [question, reply]


def test_a_reply_that_rests_on_the_users_other_words_stays(memory):
    turn, _ = chat(memory, "a", "My sister Ana is getting divorced", "I'm sorry.")
    chat(memory, "b", "My sister Ana likes pottery", "Nice.")
    chat(memory, "c", "Any gift ideas?", "Your sister Ana might enjoy a class.")
    assert memory.forget(turn.id).replies == ()


@each_way
def test_copies_go_with_their_own_replies_and_what_is_derived(memory, clock, take):
    said = "I see Dr Vance on 2026-06-25"
    first, _ = chat(memory, "a", said, "Say hello to Dr Vance.")
    chat(memory, "b", f"{said.lower()}.", "Vance again, noted.")
    memory.facts.add("user", "sees", "Dr Vance", sources=[memory.list(role="user").items[0].id])
    take(memory, first.id)
    clock.advance(days=8)
    assert tellable(memory) == [] and memory.profile.list() == []
    assert "ance" not in memory.context("Do I see Dr Vance today?").text
    assert served(memory, "a") == served(memory, "b") == []


def test_the_same_words_are_no_copy_from_another_speaker_or_about_another_day(memory):
    mine, *others = memory.observe(
        [
            user("I paid the plumber today", name="Odile"),
            user("I paid the plumber today", name="Bram"),
            user("I paid the plumber today", name="Odile", at="2026-05-01"),
            user("yes", name="Odile"),
            user("yes", name="Odile"),
        ]
    )
    assert memory.forget(mine.id).copies == memory.forget(others[-1].id).copies == ()
    assert len(memory.list()) == 3


def test_forget_says_what_it_removes_and_a_dry_run_says_the_same(memory, store):
    turn, _ = chat(memory, "a", ADDRESS, ECHO)
    chat(memory, "b", ADDRESS)
    longer = memory.remember("Flowers are welcome. I keep bees on the roof.")
    memory.remember("The user lives on Elm Street", source="agent")
    memory.facts.add("user", "lives in", "Leeds", sources=[turn.id])
    preview = memory.forget(turn.id, dry_run=True)
    assert len(memory.list()) == 5 and memory.forget(turn.id) == preview
    assert contents(preview.erased) == [ADDRESS, ADDRESS, ECHO, "The user lives on Elm Street"]
    assert (preview.items, preview.messages) == (1, 3)
    assert b"Elm" not in stored_bytes(store)
    bees = memory.remember("I keep bees on the roof.")
    assert memory.forget(bees.id).still_said_in == (longer,)


@pytest.mark.parametrize(
    ("limit", "lifted"),
    [
        ({"privacy": "sealed"}, {"privacy": "open"}),
        ({"expires": "2026-07-01"}, {"expires": "never"}),
    ],
)
def test_lifting_a_limit_brings_everything_back(memory, clock, limit, lifted):
    turn, _ = chat(memory, "a", ADDRESS, ECHO)
    memory.update(turn.id, **limit)
    chat(memory, "b", "What is my address?", "It is 14 Elm Street.")
    memory.update(turn.id, **lifted)
    clock.advance(days=30)
    assert len(tellable(memory)) == 4 and served(memory, "a") == [ADDRESS, ECHO]


def test_a_reply_that_repeats_two_sealed_memories_waits_for_both(memory):
    notes = [memory.remember(text, privacy="sealed") for text in (ADDRESS, "My cat is called Miso")]
    (reply,) = memory.observe([assistant("Miso will like 14 Elm Street.")])
    for note in notes:
        assert memory.get(reply.id).is_hidden
        memory.update(note.id, privacy="open")
    assert not memory.get(reply.id).is_hidden


def test_a_later_reply_expires_with_what_it_repeats(memory, clock, store):
    memory.observe([user(ADDRESS, expires="2026-06-30"), assistant(ECHO)], session="a")
    clock.advance(days=5)
    _, reply = chat(memory, "b", "What is my address?", "It is 14 Elm Street.")
    assert "It is 14 Elm Street." in tellable(memory)
    clock.advance(days=10)
    assert tellable(memory) == served(memory, "b") == ["What is my address?"]
    with pytest.raises(NotFoundError):
        memory.get(reply.id)
    assert memory.sleep().expired == 3 and b"Elm" not in stored_bytes(store)


@each_way
def test_a_reply_that_arrives_afterwards_does_not_bring_it_back(memory, open_memory, take):
    (turn,) = chat(memory, "a", ADDRESS)
    take(memory, turn.id)
    other = open_memory()
    other.sessions.append("a", [assistant(ECHO)])
    other.observe([assistant(ECHO)], session="a")
    chat(other, "a", "Name a tree", "The oak.")
    assert tellable(memory) == served(memory, "a") == ["Name a tree", "The oak."]


@each_way
def test_nor_does_an_answer_that_was_being_written_from_a_block(memory, take):
    note, bridge = memory.remember(ADDRESS), Bridge(raise_errors=True)
    view, messages = bridge.bind(memory, "a"), [user("What is my home address?")]
    request = bridge.request(view, messages)
    assert "Elm" in request.block.text
    take(memory, note.id)
    bridge.finish(view, [*messages, assistant("It is 14 Elm Street.")], request)
    assert tellable(memory) == ["What is my home address?"]


@each_way
def test_nor_does_a_model_that_still_has_it_in_its_history(memory, take):
    history = [user(ADDRESS), assistant("Okay.")]
    take(memory, memory.observe(history, session="a", history=[])[0].id)
    for question, reply in (("Where do I live?", "On Elm Street."), ("Name a tree", "The oak.")):
        memory.observe([user(question), assistant(reply)], session="a", history=history)
        history += [user(question), assistant(reply)]
    assert tellable(memory) == ["Okay.", "Where do I live?", "Name a tree", "The oak."]


@each_way
def test_a_transcript_loses_replies_and_tool_calls_that_are_no_memories(memory, take):
    (turn,) = memory.observe([user(ADDRESS)], session="a")
    lookup = [
        assistant(None, tool_calls=[tool_call("1", '{"q": "Elm St"}')]),
        tool_result("1", "ok"),
    ]
    later = [user("Where do I live?"), assistant("On Elm Street."), user("Hi"), assistant("Hello")]
    memory.sessions.append("a", [user(ADDRESS), *lookup, assistant(ECHO), *later])
    take(memory, turn.id)
    assert served(memory, "a") == ["Where do I live?", "Hi", "Hello"]
    assert memory.sessions.recent("a", 1) == memory.sessions.transcript("a")


def test_a_history_without_what_is_hidden_is_no_edit(memory):
    def say(*messages):
        history = memory.sessions.transcript("a")
        memory.sessions.append("a", messages)
        return memory.observe(messages, session="a", history=history)

    say(user("Hello there"), assistant("Hello to you"))
    turn, _ = say(user(ADDRESS), assistant(ECHO))
    memory.update(turn.id, privacy="sealed")
    say(user("Name a tree"), assistant("The oak."))
    say(user("And a bird"), assistant("The wren."))
    memory.update(turn.id, privacy="open")
    assert len(tellable(memory)) == 8


def test_the_tool_names_what_went_and_spares_what_is_sealed(memory):
    turn, echo = chat(memory, "a", ADDRESS, ECHO)
    sealed = memory.remember(ADDRESS, privacy="sealed")
    result = ALL["forget"].run(memory, {"id": turn.id})
    assert result.along_with == [echo.id] and list(memory.list()) == [sealed]


def test_a_store_from_before_ties_catches_up(open_memory, store):
    memory = open_memory(config={"forgetting": {"on_request": "ignore"}})
    sealed, _ = chat(memory, "a", ADDRESS, ECHO)
    expired, _ = chat(memory, "b", "My cat is called Miso", "Miso is a lovely name.")
    chat(memory, "c", "I keep bees", "Okay.", "My salary is 72k", "72k!", "please forget that")
    limits = {sealed.id: {"privacy": "sealed"}, expired.id: {"expires_at": expired.at}}
    with memory._access.writing() as write:  # as format 1 has them
        for old in write.replica.memories.values():
            write.amend(replace(old, statements=None, **limits.get(old.id, {})))
    memory.close()
    assert open_memory().admin.purge() == [Purged("default", 2, 2)]
    (memory := open_memory()).sleep()
    assert tellable(memory) == ["I keep bees", "Okay."] and b"Miso" not in stored_bytes(store)


def test_retiring_a_profile_entry_hides_the_replies_that_repeat_it(memory):
    chat(memory, "a", "I am allergic to walnuts", "I will leave out walnuts.")
    (entry,) = memory.profile.list()
    memory.profile.retire(entry.id)
    assert tellable(memory) == ["I am allergic to walnuts"] and len(served(memory, "a")) == 2
    memory.profile.restore(entry.id)
    assert len(tellable(memory)) == 2


DEBT = "I owe 30k on credit cards"


@each_way
@pytest.mark.parametrize(
    ("said", "answer", "question", "reply"),
    [
        (DEBT, "That much debt is stressful.", "a new phone?", "With your debts, I would wait."),
        (
            "My wife and I are splitting up",
            "I'm sorry about the end of your marriage.",
            "any ideas for the weekend?",
            "With your divorce going on, time with friends might help.",
        ),
        (
            "I don't eat meat or fish",
            "A plant-based diet has many benefits.",
            "what should I order?",
            "As a vegetarian, you'd like the dal.",
        ),
    ],
)
def test_replies_in_other_words_go(open_memory, take, said, answer, question, reply):
    memory = open_memory(embedder=None)
    told, _ = chat(memory, "a", said, answer)
    chat(memory, "b", question, reply)
    take(memory, told.id)
    assert tellable(memory) == served(memory, "b") == [question] and served(memory, "a") == []


def test_a_new_reply_in_other_words_is_tied_to_what_is_sealed(open_memory):
    memory = open_memory(embedder=None)
    memory.remember(DEBT, privacy="sealed")
    chat(memory, "b", "a new phone?", "With your debts, I would wait.")
    assert tellable(memory) == ["a new phone?"]


@pytest.mark.parametrize(
    "others",
    [
        ["how do I pay in Japan?", "Bring cash, though your bank card will work in most shops."],
        ["how do people get out of debt?", "With your debts, pay off the dearest first."],
        ["I have debts from my studies", "Okay.", "a new phone?", "With your debts, I would wait."],
    ],
    ids=["on the topic", "asked for", "told otherwise"],
)
def test_a_reply_that_is_only_near_in_meaning_stays(open_memory, others):
    memory = open_memory(embedder=None)
    told, _ = chat(memory, "a", DEBT, "Thanks for letting me know.")
    chat(memory, "b", *others)
    memory.forget(told.id)
    assert tellable(memory) == ["Thanks for letting me know.", *others]
