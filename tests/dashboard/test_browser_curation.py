"""Changing things in headless Chromium: what is said beforehand, what is done, and the report."""

# ruff: noqa: F811 - the fixtures are imported
import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.dashboard.test_browser import (  # noqa: F401
    address,
    browser,
    complaints,
    page,
    press,
    pytestmark,
    refused,
    row,
    visit,
)
from tests.llm.support import Model
from tests.support import assistant, contents, fill, unchanged, user
from vividmemory_cli import opening


def dialog(page):
    return page.get_by_role("dialog")


def effects(page):
    return page.get_by_role("list", name="Effects")


def notice(page):
    return page.locator(".notice")


def choose(page, *texts):
    for text in texts:
        row(page, text).get_by_role("checkbox").check()


@pytest.fixture
def key(request, monkeypatch):
    if request.param:
        monkeypatch.setenv("VIVIDMEMORY_ENCRYPTION_KEY", request.param)


@pytest.mark.parametrize(
    ("database", "key"), [("postgres", None), ("folder", "a passphrase")], indirect=["key"]
)
def test_live_updates_editing_moving_and_deleting(key, page, visit, agent, store):
    visit("browse")
    expect(page.get_by_text("No memories yet")).to_be_visible()
    chat = [user("I live at 14 Elm Street"), assistant("Noted: you live at 14 Elm Street.")]
    turn, _ = agent.observe(chat, session="chat")
    agent.facts.add("I", "live at", "14 Elm Street", sources=[turn.id])
    page.evaluate("dispatchEvent(new Event('focus'))")

    press(row(page, "I live at"), "Edit")
    page.get_by_label("Text").fill("I live at 41 Elm Street")
    with unchanged(store):
        press(page, "Save")
        expect(effects(page)).to_contain_text(re.compile("remove fact.*user live at 14 Elm Street"))
        press(dialog(page), "Cancel")
        expect(page.get_by_label("Text")).to_have_value("I live at 41 Elm Street")
    expect(page.get_by_role("button", name="Save")).not_to_have_attribute("aria-busy", "true")
    press(page, "Save")
    press(dialog(page), "Save")
    expect(notice(page)).to_contain_text("Saved. Removed 1 fact; changed 1 memory.")
    assert (agent.get(turn.id).content, agent.facts.list()) == ("I live at 41 Elm Street", [])

    choose(page, "I live at 41")
    press(page, "Move selected")
    page.get_by_label("Move to").select_option("workspace")
    page.get_by_label("Name", exact=True).fill("home")
    press(page, "Preview")
    press(page, "Move")
    press(row(page, "Noted"), "Anchor")
    expect(notice(page)).to_contain_text("Anchored")
    page.reload()
    page.get_by_text("Past moves").click()
    press(row(page, "global → workspace:home"), "Undo")
    press(page, "Move back")
    expect(page.get_by_text("Past moves")).to_have_count(0)

    press(row(page, "I live at 41"), "Delete")
    expect(effects(page)).to_contain_text("Noted: you live at 14 Elm Street.")
    press(dialog(page), "Delete")
    press(notice(page), "Details")
    expect(dialog(page)).to_contain_text("This removed 2 memories")
    assert not agent.list()


def test_a_typo_in_an_old_turn_and_a_dispute(page, visit, agent, clock):
    clock.advance(days=-30)
    (turn,) = agent.observe([user("My mother died, and the funerall is tomorrow")])
    fact = agent.facts.add("I", "mourn", "mother", sources=[turn.id])
    clock.advance(days=30)
    visit("browse")
    press(page, "Edit")
    page.get_by_label("Text").fill("My mother died, and the funeral is tomorrow")
    press(page, "Save")
    expect(effects(page)).not_to_contain_text(re.compile("add |remove |speaks of|importance"))
    press(dialog(page), "Save")
    press(page, "Dispute")
    press(dialog(page), "Dispute")
    expect(notice(page)).to_contain_text("Disputed")
    press(page, "Dispute")
    expect(notice(page)).to_contain_text("Dispute lifted")
    now = agent.get(turn.id)
    assert (now.dates, now.importance, agent.facts.list()) == (turn.dates, turn.importance, [fact])


def test_bulk_changes_claim_only_what_they_do(page, visit, agent, complaints):
    dear = agent.curate.cherish(agent.remember("Leo's first word was bee").id)
    agent.observe([user("It rained")])
    visit("browse")
    choose(page, "first word")
    press(page, "Edit selected")
    page.get_by_label("State").select_option("cold")
    press(page, "Preview")
    expect(dialog(page).get_by_role("alert")).to_contain_text("would change nothing")
    page.get_by_label("Expires").select_option("day")
    page.get_by_label("Last day").fill("2026-06-01")
    press(page, "Preview")
    expect(dialog(page).get_by_role("alert")).to_contain_text("has passed")
    refused(complaints, 400)
    page.get_by_label("Last day").fill("2026-07-01")
    press(page, "Preview")
    expect(effects(page)).not_to_contain_text("cold")
    press(page, "Apply")
    expect(row(page, "first word")).to_contain_text("expires Jul 1, 2026")

    choose(page, "first word", "It rained")
    page.get_by_label("Kind").select_option("turn")
    expect(page.locator(".toolbar")).to_contain_text("2 selected, 1 not shown here")
    press(page, "Edit selected")
    page.get_by_label("Expires").select_option("never")
    press(page, "Preview")
    expect(page.get_by_text("includes 1 memory that this page does not show")).to_be_visible()
    press(page, "Apply")
    expect(notice(page)).to_contain_text("Changed 1 memory")
    assert agent.get(dear.id).expires_at is None


def test_facts_of_the_past_and_the_future(page, visit, agent):
    agent.facts.add("I", "live in", "Lisbon", at="2020-01-01")
    agent.facts.add("I", "live in", "Porto", at="2024-06-01")
    job = agent.facts.add("I", "work at", "Norvik", at="2021-01-01")
    agent.facts.close(job.id, "resigned", at="2024-01-01")
    agent.facts.add("I", "work at", "Halden", at="2025-01-01")
    visit("facts?workspace=shop")
    press(page, "Add fact")
    expect(page.get_by_label("Where")).to_have_value("workspace")
    page.get_by_label("Where").select_option("global")
    given = {"Subject": "I", "Predicate": "live in", "Object": "Faro", "Holds from": "2027-01-01"}
    for label, text in given.items():
        page.get_by_label(label).fill(text)
    press(page, "Add")
    expect(effects(page)).to_contain_text(re.compile("Porto.*until: none → Jan 1, 2027"))
    press(dialog(page), "Add")
    expect(notice(page)).to_contain_text("Added to global")
    home = row(page, "user live in Porto")
    expect(home.get_by_label("Later values")).to_contain_text("Faro")
    expect(home.locator("del")).to_have_text(["Lisbon"])
    press(home.get_by_label("Earlier values"), "Delete")
    press(dialog(page), "Delete")
    press(row(page, "Norvik"), "Reopen")
    press(dialog(page), "Reopen")
    expect(row(page, "Norvik")).to_contain_text("holds")
    assert [fact.object for fact in agent.facts.history()] == ["Norvik", "Porto", "Halden", "Faro"]


def test_plans_have_one_wording_true_times_and_no_double_clicks(page, visit, agent):
    task = agent.tasks.start("Piant the hives")
    agent.update(task.memory_id, "Paint the hives")
    agent.observe([user("My review is next Friday at 3pm")])
    agent.timeline.remind("Order jars", "2026-06-20T16:30")
    agent.goals.pause(agent.goals.add("Sell honey").id)
    visit("plans")
    expect(page.get_by_role("region", name="Tasks")).to_contain_text("Paint the hives")
    expect(row(page, "My review").locator(".meta")).to_have_text(re.compile(r"Jun \d+, 2026$"))
    expect(row(page, "Order jars")).to_contain_text(re.compile(r"4:30\sPM"))
    press(page, "Resume")
    expect(row(page, "Sell honey")).to_contain_text("active")
    page.get_by_role("button", name="Pause").dispatch_event("click", {"detail": 2})
    press(row(page, "Paint the hives"), "Complete")
    press(dialog(page), "Complete")
    expect(notice(page)).to_contain_text("Completed")
    assert agent.goals.list()


@pytest.fixture
def model(monkeypatch):
    model = Model({"memories": [], "facts": [], "related": []})
    monkeypatch.setenv("VIVIDMEMORY_LLM_URL", "http://model.invalid/v1")
    monkeypatch.setenv("VIVIDMEMORY_LLM_MODEL", "small")
    monkeypatch.setattr(opening, "engine_llm", lambda _settings: model)
    return model


def test_sleep_tells_of_workspaces_and_of_the_llm(model, page, visit, agent, clock):
    shop = agent.scoped(workspace="shop")
    shop.remember("The door code is temporary", expires=clock.now - timedelta(hours=1))
    shop.remember("I keep bees on the roof")
    shop.remember("I keep bees on the roof in summer")
    visit("sleep")
    press(page, "Preview a sleep")
    for told in (
        "1 expired memory will be deleted for good",
        "1 repeat will be merged",
        "sends to small at http://model.invalid/v1",
        "up to 2 turns and notes",
        "workspace:shop",
    ):
        expect(dialog(page)).to_contain_text(told)
    assert model.prompts == []
    press(page, "Sleep now")
    for name in ("This sleep", "Past sleeps"):
        for told in ("1 expired memory deleted", "1 repeat merged", "2 turns and notes read"):
            expect(page.get_by_role("region", name=name)).to_contain_text(told)


def test_nothing_is_lost_on_leaving_a_list(page, visit, agent):
    first, *_ = fill(agent, 26)
    visit("browse?kind=turn&offset=25")
    press(page, "Edit")
    page.get_by_label("Text").fill("Half a thought")
    page.get_by_label("Importance").select_option("9")
    for name in ("Plans", "Browse"):
        page.get_by_role("link", name=name).click()
        expect(page.get_by_role("heading", name=name)).to_be_visible()
    expect(page.get_by_label("Kind")).to_have_value("turn")
    expect(page.get_by_label("Text")).to_have_value("Half a thought")
    is_held = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))"
    assert page.evaluate(is_held)
    press(page, "Save")
    expect(notice(page)).to_contain_text("Saved")
    assert (agent.get(first.id).importance, page.evaluate(is_held)) == (9, False)
    press(page, "Delete")
    press(dialog(page), "Delete")
    expect(page.locator("li.row")).to_have_count(25)

    page.locator("li.row").last.get_by_role("checkbox").focus()
    is_clear = """document.activeElement.getBoundingClientRect().top
        >= document.querySelector(".toolbar").getBoundingClientRect().bottom"""
    page.evaluate(
        "scrollBy(0, document.querySelectorAll('li.row')[8].getBoundingClientRect().top)"
    )  # a row lies under the toolbar
    page.locator("li.row").nth(9).get_by_role("checkbox").focus()
    page.keyboard.press("Shift+Tab")
    assert page.evaluate(is_clear)


def test_the_timeline_by_keyboard_and_its_bars_lists(page, visit, agent):
    for at in ("2026-06-10T23:30-08:00", "2026-06-10T00:30+09:00", "2026-06-11T00:30+09:00"):
        agent.remember(f"Said at {at}", at=at)
    visit("overview")
    expect(page.locator(".pickable")).to_have_count(2)
    bar = page.get_by_role("link", name="2026-06-10").locator(".bar").bounding_box()
    label = page.locator(".chart").get_by_text("Jun 10", exact=True).bounding_box()
    assert bar["x"] < label["x"] + label["width"] / 2 < bar["x"] + bar["width"]
    page.get_by_role("link", name=re.compile("^Reminders")).focus()
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_role("link", name="2026-06-10: 2 memories")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("li.row .meta")).to_contain_text(["Jun 10, 2026"] * 2)
    assert contents(agent.list(since="2026-06-11")) == ["Said at 2026-06-11T00:30+09:00"]


def test_a_setting_is_found_by_its_description_and_chosen_from_a_list(page, visit, settings_file):
    visit("settings?q=forget that")
    setting = page.get_by_role("listitem", name="forgetting.on_request")
    press(setting, "Edit")
    expect(setting.get_by_role("combobox")).to_have_value("withhold")
    setting.get_by_role("combobox").select_option("ignore")
    press(setting, "Save")
    expect(setting).to_contain_text("in the file")
    assert 'on_request = "ignore"' in settings_file.read_text()
