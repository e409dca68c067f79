"""What every adapter promises, with the real framework and a provider's real client."""

import importlib
import sys
from datetime import UTC, date, datetime

import pytest

from tests.adapting.chats import ADAPTERS, LlamaIndexAgent
from tests.langchain_adapter.support import ASK_CAT, CAT, stored
from tests.servers.providers import calls
from vividmemory import IdentityError, InvalidInputError, MissingExtraError, StoreError

pytestmark = pytest.mark.no_encoder

BEES = "I keep bees in Braga"


@pytest.fixture(params=ADAPTERS)
def start(request, server, ana):
    return lambda memory=ana, **options: ADAPTERS[request.param](
        server, memory, "anthropic", **options
    )


def blocks(server):
    return server.last.count("<vividmemory>")


def test_each_turn_is_stored_once_in_its_session_with_its_role(start, server, ana):
    server.script, chat = ["I love lamb curry", "Good."], start()
    chat.say("Yes please", "Yes please")
    assert [(one.role, one.content) for one in ana.list(session=chat.session).items[::-1]] == [
        ("user", "Yes please"),
        ("assistant", "I love lamb curry"),
        ("user", "Yes please"),
        ("assistant", "Good."),
    ]


def test_a_turn_is_recalled_only_where_it_is_relevant_and_not_in_view(start, server):
    start().say(CAT, ASK_CAT)
    start().say("What is the capital of Mongolia?")
    assert "vividmemory" not in str(server.bodies)
    start().say(ASK_CAT)
    assert CAT in server.last


def test_the_history_holds_no_block_and_a_recall_has_the_same_bytes_later(
    start, server, ana, clock
):
    ana.remember(CAT)
    for chat in start(), start():
        server.script = ["OK"]
        chat.say(ASK_CAT)
        clock.advance(minutes=1)
    assert (server.prompts[0], blocks(server)) == (server.prompts[1], 1)
    assert "Miso" not in repr(chat.save())


def test_a_turn_with_tools_reinforces_once(start, server, open_memory, clock):
    ana = open_memory(user="ana", config={"vividness": {"massed_within": 0}})
    cat, server.script = ana.remember(CAT), [calls("weather", "Let me see."), calls("weather")]
    clock.advance(days=2)
    start(ana).say(ASK_CAT)
    assert (ana.reports.strength(cat.id).recalls, blocks(server)) == (1, 1)


def test_an_echoed_block_is_not_stored(start, server, ana):
    ana.remember(CAT)
    server.script = [f"{ana.context(ASK_CAT).text}\nThat is all."]
    start().say(ASK_CAT)
    assert stored(ana, role="assistant") == ["That is all."]


@pytest.mark.parametrize("off", ["sync", "prefetch"])
def test_storing_and_recalling_are_switched_off_apart(off, start, server, ana):
    ana.remember(CAT)
    start(**{off: False}).say(ASK_CAT)
    assert (CAT in server.last, ASK_CAT in stored(ana)) == (off == "sync", off == "prefetch")


def test_a_short_message_gets_the_pins_alone(start, server, ana):
    ana.pins.add("Answer in Portuguese")
    ana.remember("k is the spring constant")
    start().say("k")
    assert ("Portuguese" in server.last, "spring" in server.last) == (True, False)


def test_users_workspaces_and_spaces_keep_their_own(start, server, memory, ana):
    memory.scoped(user="bob").remember("My cat is called Tofu")
    memory.space("home").remember("Our old cat is called Nori")
    ana.scoped(workspace="blog").remember("The blog's cat is called Udon")
    ana.scoped(workspace="shop").remember(CAT)
    start(workspace="shop", shared=["home"]).say("What is my cat called?")
    assert [name for name in ("Tofu", "Nori", "Udon", "Miso") if name in server.last] == [
        "Nori",
        "Miso",
    ]
    assert (stored(ana), ana.scoped(workspace="shop").list(kind="turn").total) == ([], 2)


def test_a_missing_user_or_a_misspelt_option_stops_the_run(start, server, memory):
    with pytest.raises(IdentityError):
        start(memory, raise_errors=False).say(BEES)
    with pytest.raises(InvalidInputError, match="budget"):
        start(budjet=5).say(BEES)
    assert server.bodies == []


def test_an_incognito_chat_neither_stores_nor_recalls(start, server, ana):
    ana.remember(CAT)
    start(incognito=True).say(ASK_CAT)
    assert (blocks(server), stored(ana)) == (0, [CAT])


def test_a_time_zone_and_metadata_reach_the_turn(start, ana, clock):
    clock.now = datetime(2026, 6, 18, 4, tzinfo=UTC)  # ten at night in Denver
    start(timezone="America/Denver", turn_metadata={"channel": "web"}).say("I see the vet tomorrow")
    assert ana.list(role="user").items[0].dates[0].start == date(2026, 6, 18)
    assert [one.metadata for one in ana.list()] == [{"channel": "web"}] * 2


def test_on_recall_gets_each_turns_block(start, ana):
    cat, seen = ana.remember(CAT), []
    start(on_recall=seen.append).say(ASK_CAT, "And my cat's name again?")
    assert [(block.memories, block.still_shown) for block in seen] == [((cat,), ()), ((), (cat,))]


def test_a_store_that_is_down_is_reported_and_stops_the_agent_only_on_request(start, server, ana):
    failures = []
    ana.close()
    with pytest.raises(StoreError):
        start().turn(BEES)
    assert server.bodies == []
    start(raise_errors=False, on_error=failures.append).turn(BEES)
    assert BEES in server.last
    assert {(one.user, type(one.error)) for one in failures} == {("ana", StoreError)}


def test_the_model_remembers_and_recalls_for_its_own_user_and_its_past_stands(
    start, server, memory, ana
):
    bob = memory.scoped(user="bob")
    theirs = bob.remember("My cat is called Tofu")
    ana.remember(CAT)
    server.script = [
        calls("remember", content=BEES, importance=99),
        calls("remember", content=BEES, user="bob"),
        calls("recall", query=ASK_CAT, user_id="bob"),
        calls("forget", id=theirs.id, user="bob"),
    ]
    start(tools=True).say("Tidy my notes", "thanks")
    assert all(text in server.last for text in ("Fix them and retry", CAT, "No memory has that id"))
    assert ("Tofu" in server.last, server.changes) == (False, [])
    assert (stored(ana, kind="note"), stored(bob)) == ([BEES, CAT], [theirs.content])


def test_what_the_model_forgets_leaves_the_request_and_is_not_stored_again(start, server, ana):
    forget = calls("forget", "I will forget Miso.", id=ana.remember(CAT).id)
    server.script = [forget, "I have forgotten Miso.", "You are welcome."]
    (chat := start(tools=True)).say("Is my cat in your notes?", "Thanks")
    # A LlamaIndex agent keeps the messages of a run in a scratchpad of its own.
    steps = 2 if isinstance(chat, LlamaIndexAgent) else 1
    assert [CAT in str(body) for body in server.bodies] == [True] * steps + [False] * (3 - steps)
    assert server.changes == sorted({steps, 2}) and "Miso" not in server.last
    assert stored(ana) == ["Is my cat in your notes?", "Thanks", "You are welcome."]


@pytest.mark.parametrize(
    ("extra", "framework"),
    [
        ("langchain", "langchain"),
        ("llamaindex", "llama_index"),
        ("pydantic-ai", "pydantic_ai"),
        ("openai-agents", "agents"),
    ],
)
def test_a_missing_framework_names_its_extra(extra, framework, monkeypatch):
    package = f"vividmemory_{extra.replace('-', '_')}"
    monkeypatch.setitem(sys.modules, framework, None)
    monkeypatch.delitem(sys.modules, package)
    with pytest.raises(MissingExtraError, match=rf'pip install "vividmemory\[{extra}\]"'):
        importlib.import_module(package)
