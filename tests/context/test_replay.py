"""`reports.replay` shows what each turn really got or, failing that, would have got then."""

import pytest

from tests.support import assistant, tool_call, tool_result, unchanged, user
from vividmemory import InvalidInputError
from vividmemory.adapting import Bridge

BEES, ASK = "I keep bees on the roof", "Where do I keep bees?"


class Chat:
    """A conversation through an adapter, which keeps the block of each turn."""

    def __init__(self, memory, clock, session="chat", **options):
        self.bridge, self.clock, self.messages, self.blocks = Bridge(**options), clock, [], []
        self.memory = self.bridge.bind(memory, session)

    def say(self, *texts, seconds=60):
        for text in texts:
            self.clock.advance(seconds=seconds)
            self.messages.append(user(text))
            request = self.bridge.request(self.memory, self.messages)
            self.messages.append(assistant(f"Answer {len(self.blocks)}."))
            self.bridge.finish(self.memory, self.messages, request)
            self.blocks.append(request.block.text)
        return self


def turns(memory, session="chat", **page):
    return memory.reports.replay(session, **page).turns


@pytest.mark.parametrize("seconds", [0, 60])
def test_each_turn_has_the_block_that_was_sent(plain, clock, store, seconds):
    plain.remember(BEES)
    chat = Chat(plain, clock).say("How is my cat?", ASK, ASK, seconds=seconds)
    plain.remember("My cat is called Miso")
    chat.say("How is my cat?", seconds=seconds)
    assert [bool(block) for block in chat.blocks] == [False, True, False, True]
    with unchanged(store):
        replayed = turns(plain)
    assert [turn.sent.text for turn in replayed] == chat.blocks
    assert [turn.explanation.block.text for turn in replayed] == chat.blocks
    assert [one.left_out for one in replayed[2].explanation.lines] == ["shown_earlier"]
    assert [turn.replies[0].content for turn in replayed[:2]] == ["Answer 0.", "Answer 1."]
    assert turns(plain, limit=2, offset=1) == replayed[1:3]


def test_what_was_sent_is_not_what_today_s_settings_would_send(plain, clock):
    plain.remember(BEES)
    Chat(plain, clock, budget=5).say(ASK)
    (turn,) = turns(plain)
    assert turn.sent.text == "" and BEES in turn.explanation.block.text


def test_a_block_outlasts_its_request_and_a_turn_without_one_is_worked_out(plain, clock):
    plain.remember(BEES)
    chat = Chat(plain, clock).say("Hello", ASK, *(f"Count to {n}" for n in range(16)))
    hello, asked, *_ = turns(plain, limit=3)
    assert (hello.sent, asked.sent.text) == (None, chat.blocks[1])


def test_an_erased_turn_s_block_goes_to_no_other_with_its_words(plain, clock):
    chat = Chat(plain, clock).say("yes", "Count to three")
    plain.pins.add("Be brief")
    chat.say("yes")
    assert "Be brief" in turns(plain)[2].sent.text
    plain.forget(turns(plain)[2].id)
    assert [turn.sent.text for turn in turns(plain)] == ["", ""]


def test_a_lesson_in_mid_turn_belongs_to_its_turn(plain, clock):
    plain.remember(BEES)
    plain.lessons.add("Database", "database connection refused", "restart the pool")
    chat, messages = Chat(plain, clock), [user(ASK)]
    first = chat.bridge.request(chat.memory, messages)
    messages += (
        assistant(None, tool_calls=[tool_call("1")]),
        tool_result("1", "Error: database connection refused"),
    )
    second = chat.bridge.request(chat.memory, messages)
    assert "restart the pool" in second.block.text
    assert turns(plain)[0].sent.text == f"{first.block.text}\n\n{second.block.text}"


def test_a_turn_with_no_record_gets_what_it_would_have_got_then(memory, clock):
    chat, history, then = memory.scoped(session="chat"), [], []
    pin = memory.pins.add("Be brief")
    fact = memory.facts.add("user", "lives in", "Lisbon")
    memory.observe([user(f"{BEES}. Always answer in French.")], session="earlier")
    memory.observe([user("my dentist appt is on friday at 3pm")], session="earlier")
    later = [
        lambda: memory.remember("I keep bees in the garden too"),
        lambda: memory.observe([user("From now on, always answer in German.")], session="next"),
        lambda: memory.facts.close(fact.id, "She left"),
        lambda: memory.facts.add("user", "lives in", "Porto", at="2020-01-01"),
        lambda: memory.pins.unpin(pin.id),
        lambda: memory.goals.add("Sell honey"),
        lambda: memory.curate.dispute(memory.list(kind="note").items[0].id),
        lambda: memory.observe([user("the dentist on friday is cancelled")], session="next"),
    ]
    for number, change in enumerate([*later, lambda: None]):
        clock.advance(hours=1)
        history.append(user(f"Where do I live and keep bees, question {number}?"))
        chat.observe(history[-1:])
        then.append(chat.context(history[-1]["content"], history=history).text)
        clock.advance(minutes=1)
        change()
    clock.advance(days=400)
    replayed = turns(memory)
    assert [turn.explanation.block.text for turn in replayed] == then
    assert len(set(then)) >= 7 and {turn.sent for turn in replayed} == {None}


@pytest.mark.parametrize("how", ["forget", "seal", "expire", "withhold", "reword"])
def test_words_that_are_gone_do_not_come_back(memory, clock, how):
    Chat(memory, clock, "first").say("My home address is 14 Elm Street")
    address = memory.list(role="user").items[0]
    memory.pins.add("Be brief")
    chat = Chat(memory, clock).say("What is my home address?")
    assert "Elm" in turns(memory)[0].sent.text
    match how:
        case "forget":
            memory.forget(address.id)
        case "seal":
            memory.update(address.id, privacy="sealed")
        case "expire":
            memory.update(address.id, expires="2026-06-18")
        case "withhold":
            Chat(memory, clock, "last").say("Forget what I said about my home address")
        case "reword":
            memory.update(address.id, "I have moved")
    clock.advance(days=3)
    sent = turns(memory)[0].sent
    assert (sent.gone, "Be brief" in sent.text, "Elm" in chat.blocks[0]) == (1, True, True)
    if how != "reword":  # which keeps the old words in the memory's history
        shown = [memory.reports.conversations(), turns(memory), turns(memory, "first")]
        assert "Elm" not in repr(shown)


def test_a_withheld_turn_keeps_its_place_and_none_of_its_words(memory, clock):
    Chat(memory, clock).say("my salary is 72k", "actually forget that", "What shall I cook?")
    salary, request, cook = turns(memory)
    assert (salary.said, salary.explanation, salary.replies) == (None, None, ())
    assert "asked to forget" in request.sent.text and cook.said
    assert "72k" not in repr([salary, request, cook])


def test_the_conversations_are_listed_from_the_latest(plain, clock):
    for session in ("one", None, "two", "one"):
        clock.advance(days=1)
        plain.observe([user(f"Said in {session} on {clock():%A}")], session=session)
    found = plain.reports.conversations()
    assert [one.session for one in found] == ["one", "two", None]
    assert found[0].opening.content == "Said in one on Thursday"
    assert [plain.reports.replay(one).total for one in ("one", None, "none")] == [2, 1, 0]
    with pytest.raises(InvalidInputError, match="limit"):
        plain.reports.replay("one", limit=0)


def test_a_session_s_own_items_are_replayed_only_through_its_view(plain, clock):
    own = plain.scoped(session="chat", writes_to="session")
    own.pins.add("Call me Captain")
    own.facts.add("I", "work at", "Norvik")
    clock.advance(hours=1)
    plain.observe([user("Where do I work?")], session="chat")
    for word in "Captain", "Norvik":
        assert word in turns(own)[0].explanation.block.text
        assert word not in repr(turns(plain))
