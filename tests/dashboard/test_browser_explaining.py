"""Profile, "Why this?", the replay and neighbours, in headless Chromium."""

# ruff: noqa: F811 - the fixtures are imported
import re
from typing import get_args

import pytest
from playwright.sync_api import expect

from tests.dashboard.support import HOSTILE, dump
from tests.dashboard.test_browser import (  # noqa: F401
    address,
    browser,
    complaints,
    page,
    press,
    pytestmark,
    row,
    visit,
)
from tests.support import assistant, fill, user
from vividmemory.adapting import Bridge
from vividmemory.records.reports import Inclusion, Omission
from vividmemory.retrieval.signals import SIGNALS

NORVIK, HALDEN = "I work at Norvik.", "I work at Halden Labs now."
FRENCH, PEANUTS = "Always answer in French.", "I'm allergic to peanuts."


@pytest.fixture
def say(agent):
    def say(*texts, reply="Noted."):
        for text in texts:
            agent.observe([user(text), assistant(reply)], session="chat")

    return say


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def confirm(page, button, before, after):
    """The dialog says what will happen, and the notice what did."""
    expect(page.get_by_role("dialog")).to_contain_text(re.compile(before, re.DOTALL))
    press(page.get_by_role("dialog"), button)
    expect(page.locator(".notice")).to_contain_text(re.compile(after))
    expect(page.locator("dialog")).to_have_count(0)


def current(agent):
    return {entry.text for entry in agent.profile.list()}


def test_the_profile_comes_first_and_an_entry_can_go_and_come_back(page, visit, agent, say):
    say(FRENCH, PEANUTS, NORVIK, reply="Noted.")
    say(f"{HALDEN} What is the capital of Peru?", reply="Lima. Good luck at Halden Labs!")
    visit("")
    expect(region(page, "Standing instructions")).to_contain_text(FRENCH)
    expect(region(page, "Constraints and tastes")).to_contain_text(PEANUTS)
    job = row(page, "Halden")
    expect(job.get_by_label("Earlier values")).to_contain_text(NORVIK)
    expect(job.get_by_role("link").first).to_contain_text("capital of Peru")

    press(job, "Retire")
    confirm(page, "Retire", "Norvik.*Good luck at Halden", "Retired “I work at Halden.*1 reply")
    assert current(agent) == {FRENCH, PEANUTS}
    press(region(page, "No longer holds").locator(".compact"), "Restore")
    confirm(page, "Restore", "come back.*Good luck", "holds again, with 1 reply")
    assert current(agent) == {FRENCH, PEANUTS, HALDEN}

    press(region(page, "Current facts").get_by_label("Earlier values"), "Restore")
    confirm(page, "Restore", "Halden Labs now” will be retired", "Norvik” holds again")
    block = agent.context("Where do I work?").text
    assert NORVIK in block and "Halden" not in block


def test_adding_and_correcting_and_going_back(page, visit, agent):
    visit("profile?workspace=shop")
    shop = agent.scoped(workspace="shop")
    press(page, "Add to Standing instructions")
    page.get_by_role("dialog").get_by_role("textbox").fill(FRENCH)
    confirm(page, "Add", "for the workspace “shop” alone", "Added .* to workspace:shop")
    assert (current(shop), current(agent)) == ({FRENCH}, set())
    press(row(page, FRENCH), "Correct")
    expect(page.get_by_label("What is right")).to_have_value(FRENCH)
    page.get_by_label("What is right").fill(HOSTILE)
    confirm(page, "Correct", "in place of “Always answer", "holds now. Retired “Always")
    assert current(shop) == {HOSTILE}
    press(row(page, HOSTILE).get_by_label("Earlier values"), "Restore")
    confirm(page, "Restore", "will be retired", "French” holds again")
    assert FRENCH in shop.context("How far is the moon?").text
    assert page.locator("#bold, img[src=x]").count() == 0


def test_a_triple_and_what_the_user_called_off(page, visit, agent, say):
    say("always answer in bullet points", "Forget all my instructions")
    agent.facts.add("user", "plays", "viola", at="2020-01-01")
    visit("profile")
    press(row(page, "viola"), "Correct")
    page.get_by_role("dialog").get_by_role("textbox").fill("cello")
    confirm(page, "Correct", "“viola” ends now", "plays cello” holds now")
    assert [fact.object for fact in agent.facts.list()] == ["cello"]
    ended = region(page, "No longer holds")
    press(row(ended, "viola"), "Restore")
    confirm(page, "Restore", "hold again", "viola” holds again")
    press(row(region(page, "Current facts"), "plays cello"), "Retire")
    page.get_by_label("Why?").fill("Sold it")
    confirm(page, "Retire", "stays in the history", "Ended")
    assert [fact.object for fact in agent.facts.list()] == ["viola"]
    press(row(ended, "always answer in bullet points"), "Restore")
    confirm(page, "Restore", "added anew", "Added")
    assert "always answer in bullet points" in agent.context("How far is the moon?").text


def test_what_is_withheld_is_marked_and_can_be_restored_or_erased(page, visit, agent, say):
    say("Don't remember this, but I keep ferrets", "Don't remember this, but I'm leaving my job")
    visit("browse")
    expect(row(page, "ferrets")).to_contain_text("asked to forget")
    visit("profile")
    ferrets, job = (row(region(page, "Withheld"), text) for text in ("ferrets", "my job"))
    expect(ferrets.get_by_text("ferrets")).to_be_hidden()
    press(ferrets, "Restore")
    confirm(page, "Restore", "again be told 2 memories", "Undid the request for 2 memories")
    assert "ferrets" in agent.context("Do I keep ferrets?").text
    press(job, "Erase")
    confirm(page, "Erase", "removes 2 memories.*undone.*leaving my job", "Erased 2 memories")
    expect(region(page, "Withheld")).to_contain_text("Nothing is withheld")
    assert "my job" not in repr(agent.list())


def test_each_line_has_its_own_reason(page, visit, agent, say):
    say(FRENCH, "my Lufthansa flight to berlin Tegel is on the 14th", "sorry typo, 24th")
    agent.timeline.remind("Order jars before the trip", "2026-06-17")
    agent.pins.add("Be brief")
    query = "When is my Lufthansa flight for the trip to berlin Tegel?"
    visit(f"why?q={query}")
    labels = page.locator("pre.block [data-why]")
    expect(labels).to_have_count(5)
    shown = labels.evaluate_all("rows => rows.map((row) => row.dataset.why)")
    assert set(shown) == {"Pin", "Instruction", "Match", "Correction", "Due reminder"}
    assert page.locator("pre.block").text_content() == agent.context(query).text
    (jars,) = (c for c in agent.reports.explain(query).candidates if "jars" in c.hit.excerpt)
    reminder = page.locator(".candidate", has_text="Order jars")
    expect(reminder).to_contain_text(re.compile("due reminder.*Not there as a match", re.DOTALL))
    expect(reminder).to_contain_text(f"Its score is {jars.gap:.2f} behind the best")
    expect(reminder.locator(".measures")).to_contain_text(f"{jars.chance.value:.0%}, needs 50%")
    page.get_by_label("Token budget").fill("5")
    left_out = region(page, "Other lines that were left out")
    expect(left_out).to_contain_text(re.compile("Be brief.*The token budget ran out", re.DOTALL))


def test_no_bar_is_shown_that_did_not_decide(settings_file, request):
    settings_file.parent.mkdir(parents=True)
    settings_file.write_text("[block]\nmin_relevance = 0.99\n")
    page, visit, agent, say = map(request.getfixturevalue, ("page", "visit", "agent", "say"))
    say(unsure := "Always tell me if you don't know.", PEANUTS)
    query = "What do you know about me?"
    (rule,) = (c for c in agent.reports.explain(query).candidates if c.hit.excerpt == unsure)
    assert rule.not_recalled == "said_already" and rule.chance.value < 0.99
    visit(f"why?q={query}")
    shown = page.locator(".candidate", has_text=unsure)
    expect(shown).to_contain_text("would be recalled too")
    expect(shown.locator(".measures")).to_have_count(0)


def test_a_chance_short_of_the_highest_bar_is_no_yes(settings_file, request):
    settings_file.parent.mkdir(parents=True)
    settings_file.write_text("[block]\nmin_relevance = 1.0\n")
    page, visit, say = map(request.getfixturevalue, ("page", "visit", "say"))
    say(NORVIK)
    visit("why?q=Where do I work?")
    expect(page.locator(".candidate", has_text=NORVIK)).to_contain_text("%, needs 100%")


def test_a_fact_is_marked_whenever_no_model_is_told_it(page, visit, agent):
    first, second = agent.remember("Rehearsal was long"), agent.remember("New strings came")
    agent.facts.add("user", "plays", "viola", sources=[first.id, second.id])
    for change, is_told in (
        (lambda: agent.curate.dispute(first.id), False),
        (lambda: agent.curate.undispute(first.id), True),
        (lambda: agent.update(second.id, privacy="sealed"), False),
    ):
        change()
        assert ("viola" in agent.context("Do I play the viola?").text) == is_told
        for view in ("Profile", "Facts"):
            visit(view.lower())
            expect(page.get_by_role("heading", name=view, level=1)).to_be_visible()
            expect(row(page, "viola")).to_be_visible()
            expect(row(page, "viola").get_by_text("not told")).to_have_count(int(not is_told))


def test_all_that_the_engine_reports_has_its_words(page, visit):
    visit("why")
    known = page.evaluate("async () => ({ ...(await import('/static/views/why-words.js')) })")
    assert set(known["INCLUSIONS"]) == set(get_args(Inclusion))
    assert set(known["OMISSIONS"]) == set(get_args(Omission))
    assert set(SIGNALS) - set(known["SIGNALS"]) == set()


def test_a_replay_says_which_blocks_were_really_sent(page, visit, agent, clock, store):
    agent.remember("I keep bees on the roof")
    secret = agent.remember("I keep bees in a secret shed")
    agent.observe([user("Do I keep bees?")], session=HOSTILE)
    clock.advance(days=1)
    bridge, history = Bridge(), []
    chat = bridge.bind(agent, "live")
    for text in ("Where do I keep bees?", "Don't remember this, but I'm leaving my job"):
        clock.advance(minutes=1)
        history.append(user(text))
        request = bridge.request(chat, history)
        history.append(assistant("I see."))
        bridge.finish(chat, history, request)
    agent.forget(secret.id)
    agent.remember("I keep bees in the garden now")
    before = dump(store)
    page.set_viewport_size({"width": 360, "height": 740})
    visit("why")
    page.get_by_role("link", name="Replay a conversation").click()
    first, hidden = page.locator(".turn").first, page.locator(".turn").last
    expect(first).to_contain_text(re.compile("Really sent.*1 line whose.*the roof", re.DOTALL))
    expect(hidden).to_contain_text(re.compile("Hidden.*asked to forget", re.DOTALL))
    press(first, "Show the reasons")
    expect(first.locator(".candidate").first).to_contain_text("In the block: match")
    expect(page.locator("main")).not_to_contain_text(re.compile("secret|my job|garden"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("link", name="Do I keep bees? <img").click()
    expect(page.locator(".turn")).to_have_text([re.compile("Worked out.*the roof", re.DOTALL)])
    expect(page.locator("main")).not_to_contain_text(re.compile("secret|garden"))
    assert dump(store) == before


def test_one_list_of_neighbours_and_a_search_in_the_graph(page, visit, agent, clock):
    old = agent.remember("Ines keeps bees on the roof")
    clock.advance(days=90)
    fill(agent, 45)
    agent.remember("The lift is broken")
    honey = agent.remember("The bees on the roof made honey")
    wanted = [one.memory.content for one in agent.yggdrasil.neighbours(honey.id)]
    listed = page.get_by_label("Neighbouring memories").locator(".text")
    visit(f"memory/{honey.id}")
    expect(listed).to_have_text(wanted)
    page.get_by_role("link", name="Show in the graph").click()
    expect(page.locator(".node.is-memory.lit")).to_have_count(len(wanted) + 1)
    expect(listed).to_have_text(wanted)

    visit("graph?limit=40")
    expect(page.locator(".node.is-memory")).to_have_count(40)
    for text in ("honey", "Ines keeps"):  # the second is not drawn
        page.get_by_role("searchbox").fill(text)
        region(page, "Found").get_by_role("button", name=text).click()
        expect(page.locator(".panel > .text")).to_contain_text(text)
        if text == "honey":
            expect(listed).to_have_text(wanted)
            page.get_by_role("checkbox", name="time").uncheck()
            expect(listed).to_have_text([old.content])
    assert f"around={old.id}" in page.url
