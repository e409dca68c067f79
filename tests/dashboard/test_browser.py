"""The main flows, in headless Chromium. Each also fails on a console error or a foreign request."""

import re
import shutil
import socket
import threading

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from tests.dashboard.support import CHINESE, HOSTILE, TOKEN, dump
from tests.support import PATIENCE, fill

CHROMIUM = shutil.which("chromium")
FLAGS = "gpu", "quic", "background-networking", "component-update", "sync"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs `chromium` on PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{flag}" for flag in FLAGS)]
        with playwright.chromium.launch(executable_path=CHROMIUM, args=flags) as browser:
            yield browser


@pytest.fixture
def address(open_app):
    server = uvicorn.Server(uvicorn.Config(open_app(), log_level="warning", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        server.should_exit = True
        thread.join(PATIENCE)


@pytest.fixture
def complaints():
    return []


@pytest.fixture
def page(browser, address, complaints):
    requested = []
    with browser.new_context(viewport={"width": 1280, "height": 900}, locale="en-US") as context:
        page = context.new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("request", lambda request: requested.append(request.url))
        yield page
    assert complaints == []
    assert [url for url in requested if not url.removeprefix("blob:").startswith(address)] == []


@pytest.fixture
def visit(page, address):
    def visit(view):
        is_first = not page.url.startswith(address)
        page.goto(f"{address}{f'?token={TOKEN}' if is_first else ''}#/{view}")
        expect(page.get_by_role("heading", level=1)).to_be_visible()

    return visit


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def row(page, text):
    return page.locator("li.row", has_text=text)


def refused(complaints, status):
    """The browser logs each refusal, which the test has provoked."""
    assert complaints and all(str(status) in complaint for complaint in complaints)
    complaints.clear()


def test_every_view_shows_hostile_text_as_text_and_fits_a_phone(page, visit, life, agent, store):
    agent.facts.add(HOSTILE, "is", HOSTILE, sources=[life.hostile.id])
    agent.pins.add(HOSTILE)
    agent.remember("W" * 300)
    agent.scoped(user=HOSTILE).remember("Hello")
    before = dump(store)
    page.set_viewport_size({"width": 360, "height": 740})
    for view, text in {
        "overview": "norepinephrine",
        "browse": HOSTILE,
        f"memory/{life.hostile.id}": HOSTILE,
        "why?q=Do I keep bees?": HOSTILE,
        "facts": HOSTILE,
        f"graph?around={life.hostile.id}": HOSTILE,
        "plans": HOSTILE,
        "sleep": "marked cold",
        "settings": "no fault",
    }.items():
        visit(view)
        expect(page.locator("main")).to_contain_text(text)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view
        assert page.locator("#bold, img[src=x]").count() == 0
    assert page.evaluate("window.pwned") is None
    assert dump(store) == before


def test_the_token_leaves_the_address_and_outlasts_a_reload(page, visit, life):
    visit("browse")
    assert TOKEN not in page.url
    page.reload()
    expect(row(page, CHINESE)).to_be_visible()
    page.get_by_label("User", exact=True).select_option("bo")
    expect(page.locator("li.row")).to_have_text([re.compile("I sail a dinghy")])


def test_a_link_with_a_wrong_token_does_not_lock_the_page(page, visit, address, life, complaints):
    visit("browse")
    expect(row(page, CHINESE)).to_be_visible()
    page.goto(f"{address}?token=junk#/browse")
    expect(page.get_by_role("alert")).to_contain_text("The token is missing or wrong")
    page.reload()
    expect(row(page, CHINESE)).to_be_visible()
    refused(complaints, 401)


def test_without_the_token_the_page_says_what_to_do(page, address, life, complaints):
    page.goto(address)
    expect(page.get_by_role("alert")).to_contain_text("Open the URL that the command printed")
    refused(complaints, 401)


def test_an_empty_store_fills_as_the_agent_writes(page, visit, agent):
    for view, text in {
        "overview": "Nothing is remembered here yet",
        "graph": "Nothing to draw yet",
        "facts": "No facts yet",
        "why?q=Hello": "No memory matches at all",
        "browse": "No memories yet",
    }.items():
        visit(view)
        expect(page.locator("main")).to_contain_text(text)
    agent.remember("I keep bees")
    page.evaluate("dispatchEvent(new Event('focus'))")  # as coming back to the window does
    expect(row(page, "I keep bees")).to_be_visible()


def test_searching_filtering_and_paging(page, visit, life, agent):
    fill(agent, 30)
    visit("browse")
    expect(page.locator("li.row")).to_have_count(25)
    press(page, "Next")
    expect(row(page, life.old.content)).to_be_visible()
    page.get_by_label("Scope").select_option("workspace:shop")
    expect(page.locator("li.row")).to_have_text([re.compile("The shop deploys")])
    press(page, "Clear filters")
    page.get_by_label("To", exact=True).fill("2026-05-01")
    expect(page.locator("li.row")).to_have_text([re.compile("blue door")])
    press(page, "Clear filters")
    page.get_by_role("searchbox").fill("花生")
    expect(page.locator("li.row").first).to_contain_text(CHINESE)
    expect(page.get_by_text("best first")).to_be_visible()


def test_back_returns_to_the_same_place_in_the_list(page, visit, agent):
    fill(agent, 25)
    visit("browse")
    last = page.locator("li.row").last.get_by_role("link")
    expect(last).not_to_be_in_viewport()
    last.click()
    expect(page.get_by_role("region", name="Details")).to_be_visible()
    page.go_back()
    expect(last).to_be_in_viewport()


def test_a_lost_server_is_told_and_got_over(page, visit, life, complaints):
    visit("browse")
    expect(row(page, CHINESE)).to_be_visible()
    page.route("**/api/**", lambda route: route.abort("connectionrefused"))
    expect(page.get_by_role("alert")).to_contain_text("Is its command still running?")
    page.unroute_all(behavior="wait")
    expect(row(page, CHINESE)).to_be_visible()
    refused(complaints, "CONNECTION_REFUSED")


def test_a_bar_of_the_timeline_leads_to_its_day(page, visit, life):
    visit("overview")
    page.locator(".pickable").first.click()
    expect(page.locator("li.row")).to_have_text([re.compile("blue door")])


def test_adding_correcting_and_deleting(page, visit, agent):
    visit("browse")
    press(page, "Add memory")
    page.get_by_label("Text").fill("I keep wasps")
    page.keyboard.press("Control+Enter")
    press(row(page, "wasps"), "Edit")
    page.get_by_label("Text").fill("我养蜜蜂")
    page.get_by_label("Importance").select_option("8")
    press(page, "Save")
    bees = row(page, "我养蜜蜂")
    for action, badge in {"Anchor": "anchored", "Cherish": "cherished"}.items():
        press(bees, action)
        expect(bees).to_contain_text(badge)
    press(bees, "Dispute")
    page.get_by_label("Reason").fill("Sold them")
    press(page.get_by_role("dialog"), "Dispute")
    expect(bees).to_contain_text("disputed")
    (stored,) = agent.list()
    assert (stored.importance, stored.is_emotion_given) == (8, False)

    bees.get_by_role("link").click()
    expect(page.get_by_role("region", name="History")).to_contain_text("I keep wasps")
    press(page, "Delete")
    press(page, "Cancel")
    expect(page.locator("dialog")).to_have_count(0)
    assert agent.list()
    press(page, "Delete")
    press(page.get_by_role("dialog"), "Delete")
    expect(page.get_by_text("No memories yet")).to_be_visible()
    assert not agent.list()


def test_a_long_memory_is_edited_whole(page, visit, agent):
    note = agent.remember("Bees. " * 200 + "The end")
    visit("browse")
    press(page, "Edit")
    expect(page.get_by_label("Text")).to_have_value(note.content)


def test_bulk_changes_wait_for_their_preview(page, visit, life, agent):
    def choose():
        for memory in (life.old, life.chinese):
            row(page, memory.content).get_by_role("checkbox").check()

    visit("browse")
    choose()
    press(page, "Edit selected")
    page.get_by_label("Importance").select_option("10")
    press(page, "Preview")
    expect(page.get_by_label("Effects")).to_contain_text("importance: 3 → 10")
    assert agent.get(life.old.id).importance == 3
    press(page, "Apply")
    expect(row(page, CHINESE)).to_contain_text("importance 10")

    choose()
    press(page, "Move selected")
    page.get_by_label("Move to").select_option("workspace")
    page.get_by_label("Name", exact=True).fill("shop")
    press(page, "Preview")
    expect(page.get_by_label("Effects")).to_contain_text("global → workspace:shop")
    press(page, "Move")
    listed = row(page.get_by_label("Memories", exact=True), CHINESE)
    expect(listed).to_have_count(0)
    press(page.get_by_role("status"), "Undo")
    press(page, "Move back")
    expect(listed).to_be_visible()


def test_one_memory_with_its_picture(page, visit, life):
    visit(f"memory/{life.bees.id}")
    expect(page.get_by_alt_text(life.bees.content)).to_have_js_property("naturalWidth", 8)
    expect(page.get_by_role("img", name="forgetting curve").locator("path.line")).to_be_attached()
    page.get_by_role("region", name="Neighbours").get_by_text("I moved to Porto").click()
    expect(page.get_by_role("region", name="Source")).to_contain_text("How is the weather?")


def test_why_this(page, visit, life, agent, clock):
    query, block = "Where did I move to?", page.locator("pre.block")
    visit("why")
    page.get_by_label("Prompt").fill(query)
    best = page.locator(".candidate").first
    expect(best).to_contain_text("In the block")
    expect(best.locator("details .bars")).to_contain_text("keyword")
    assert block.text_content() == agent.context(query).text
    page.get_by_role("slider").fill("77")
    expect(block).to_contain_text("Order jars")
    expect(page.get_by_role("region", name="Compared with today")).to_contain_text(
        re.compile("comes.*Order jars")
    )
    expect(best).to_contain_text("<1% vivid")
    expect(best).to_contain_text("Today: number 1, in the block")
    page.get_by_text("What the bars mean").click()
    expect(page.get_by_text("It has the prompt's words")).to_be_visible()
    page.get_by_label("Token budget").fill("5")
    expect(best).to_contain_text("The token budget ran out")
    page.get_by_label("User", exact=True).select_option("bo")
    expect(page.locator("main")).not_to_contain_text("Porto")
    expect(page.get_by_label("Prompt", exact=True)).to_have_value(query)


def test_the_graph(page, visit, life):
    visit("graph")
    node = page.get_by_role("button", name=f"memory: {life.bees.content}")
    world = page.locator(".canvas > svg > g")
    node.hover()
    expect(page.locator(".edge-label.lit", has_text="manual")).to_be_attached()
    node.click()
    expect(page.get_by_role("region", name="Memory")).to_contain_text("I moved to Porto")
    expect(page.locator("line.edge-manual")).to_have_count(1)
    page.get_by_role("checkbox", name="manual").uncheck()
    expect(page.locator("line.edge-manual")).to_have_count(0)

    def drag(target, **where):
        target.hover(**where)
        page.mouse.down()
        page.mouse.move(500, 400, steps=2)
        page.mouse.up()

    for part, gesture in (
        (world, lambda: drag(page.locator(".canvas"), position={"x": 20, "y": 20})),
        (world, lambda: page.mouse.wheel(0, 100)),
        (world, lambda: press(page, "Fit to view")),
        (node, lambda: drag(node)),
    ):
        before = part.get_attribute("transform")
        gesture()
        expect(part).not_to_have_attribute("transform", before)
    press(page, "Centre here")
    expect(page.locator("main")).to_contain_text("around one")


def test_facts_plans_and_sleep(page, visit, life, agent):
    visit("facts")
    press(page, "Add fact")
    for label, text in {"Subject": "Ines", "Predicate": "plays", "Object": "cello"}.items():
        page.get_by_label(label).fill(text)
    press(page, "Add")
    press(row(page, "cello"), "End")
    page.get_by_label("Why?").fill("She sold it")
    press(page, "End it")
    expect(row(page, "cello")).to_contain_text("She sold it")
    expect(page.get_by_label("Earlier values")).to_contain_text("Lisbon")
    visit("plans")
    press(row(page, "Sell honey"), "Pause")
    expect(row(page, "Sell honey")).to_contain_text("paused")
    agent.remember("Something new to sleep on")
    visit("sleep")
    press(page, "Preview a sleep")
    press(page, "Sleep now")
    expect(page.get_by_role("region", name="This sleep")).to_contain_text("1 memory strengthened")
    expect(page.get_by_role("region", name="Past sleeps").locator("li.row")).to_have_count(2)


def test_settings_and_themes(page, visit, settings_file, complaints):
    visit("settings?q=budget")
    budget = page.get_by_role("listitem", name="block.budget")
    press(budget, "Edit")
    budget.get_by_role("textbox").fill("-1")
    press(budget, "Save")
    expect(budget.get_by_role("alert")).to_contain_text("greater than")
    refused(complaints, 400)
    budget.get_by_role("textbox").fill("300")
    press(budget, "Save")
    expect(budget).to_contain_text("in the file")
    assert "budget = 300" in settings_file.read_text()
    press(budget, "Reset")
    expect(budget).not_to_contain_text("300")

    body = page.locator("body")
    light = body.evaluate("body => getComputedStyle(body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    expect(body).not_to_have_css("background-color", light)
    page.get_by_label("Theme").select_option("light")
    expect(body).to_have_css("background-color", light)


def test_by_keyboard_alone(page, visit, life, agent):
    keys = page.keyboard

    def tab_to(target, key="Tab"):
        expect(target).to_be_visible()
        for _ in range(40):
            if target.evaluate("target => target === document.activeElement"):
                return
            keys.press(key)
        pytest.fail(f"Tab never reaches {target}")

    visit("overview")
    tab_to(page.get_by_role("link", name="Browse"))
    keys.press("Enter")
    expect(page.locator("main")).to_be_focused()
    keys.press("/")
    keys.type("door")
    expect(page.get_by_text("best first")).to_be_visible()
    first = page.locator("li.row").first
    tab_to(edit := first.get_by_role("button", name="Edit"))
    keys.press("Enter")
    expect(page.get_by_label("Text")).to_be_focused()
    keys.type(" and a bell")
    keys.press("Control+Enter")
    expect(edit).to_be_focused()
    assert agent.get(life.old.id).content == f"{life.old.content} and a bell"
    tab_to(delete := first.get_by_role("button", name="Delete"))
    keys.press("Enter")
    expect(page.get_by_role("button", name="Cancel")).to_be_focused()
    keys.press("Escape")
    expect(delete).to_be_focused()

    tab_to(page.get_by_role("link", name="Graph"), "Shift+Tab")
    keys.press("Enter")
    tab_to(page.locator(".node").first)
    keys.press("ArrowRight")
    keys.press("Enter")
    expect(page.locator(".node").nth(1)).to_have_class(re.compile("selected"))
