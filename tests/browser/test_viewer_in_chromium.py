import re

import pytest
from playwright.sync_api import expect

from hindbrain.operations.drawers import find_drawer
from hindbrain.operations.facts import add_fact
from hindbrain.operations.notes import add_drawer
from support.viewers import HOSTILE, LISTS, long_talk, plant_hostile_text


def test_by_keyboard_alone_a_search_leads_to_its_message(session, home, visit):
    long_talk(session, home)
    add_drawer(session, "A cormorant nests.", "birds")
    page = visit()
    assert "token" not in page.url and page.evaluate("document.cookie") == ""
    page.goto("/facts")
    page.keyboard.press("/")
    page.wait_for_url("**/search")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("cormo")
    expect(page.locator("#results mark")).to_have_text(["cormo", "cormo"])
    page.get_by_label("Kind").press("m")
    expect(page).to_have_url(re.compile(r"q=cormo&kind=message$"))
    page.get_by_role("searchbox").press("ArrowDown")
    page.keyboard.press("Enter")
    page.wait_for_url("**/drawer/**")
    expect(page.locator("#shown mark")).to_be_in_viewport()
    expect(page.locator("#shown pre code")).to_have_text("if depth < 3:\n    dive()")
    expect(page.get_by_text("forty fathoms")).to_be_hidden()
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.get_by_text("forty fathoms")).to_be_visible()
    page.go_back()
    expect(page.locator("#results mark")).to_have_text(["cormo"])


@pytest.mark.parametrize(("address", "hits"), [("/", 2), ("/wing?wing=birds", 1)])
def test_typing_on_an_overview_shows_hits_and_clearing_brings_it_back(session, visit, address, hits):
    add_drawer(session, "A cormorant nests.", "birds")
    add_drawer(session, "The cormorant is our mascot.", "app")
    page = visit()
    page.goto(address)
    overview, chart = page.url, page.get_by_role("heading", name="Activity")
    page.keyboard.press("/")
    page.keyboard.type("cormorant")
    expect(page.locator("#results mark")).to_have_text(["cormorant"] * hits)
    expect(chart).to_be_hidden()
    page.get_by_role("searchbox").fill("")
    expect(chart).to_be_visible()
    expect(page).to_have_url(overview)
    page.keyboard.type("nests")
    expect(page.locator("#results mark")).to_have_text(["nests"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.wait_for_url("**/drawer/**")
    page.go_back()
    expect(page.locator("#results mark")).to_have_text(["nests"])


def test_without_javascript_things_can_be_found_edited_ended_and_forgotten(session, home, visit):
    long_talk(session, home)
    note = add_drawer(session, "\nThe ferry leaves at six.\n")["drawer_id"]
    add_fact(session, "app", "uses", "Redis")
    page = visit(java_script_enabled=False)
    page.get_by_role("searchbox").fill("cormorant")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="cormorant dives").click()
    page.get_by_role("link", name="Forget conversation").click()
    expect(page.get_by_text("erases 130 drawers")).to_be_visible()
    page.get_by_role("button", name="Forget for good").click()
    expect(page.get_by_text("No conversations yet")).to_be_visible()

    page.goto(f"/drawer/{note}")
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Text").fill(page.get_by_label("Text").input_value().replace("six", "sieben ⛴"))
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_have_text("Saved.")
    assert find_drawer(session, note).text == "\nThe ferry leaves at sieben ⛴.\n"

    page.goto("/facts")
    page.get_by_role("link", name="End this fact").click()
    page.get_by_role("button", name="End the fact").click()
    expect(page.locator(".timeline .state")).to_have_text("Ended")


def test_stored_markup_stays_text_on_every_page_and_fits_a_phone(session, home, visit):
    plant_hostile_text(session, home)
    add_drawer(session, "x" * 500, "w" * 128, "r" * 128)
    page = visit(viewport={"width": 360, "height": 740})
    page.goto("/search")
    page.get_by_role("searchbox").fill("planted")
    expect(page.locator("#results li")).to_have_count(5)
    assert page.locator("main img, main script").count() == 0
    opened = page.locator("#results li a").evaluate_all("links => links.map(link => link.href)")
    note = add_drawer(session, HOSTILE)["drawer_id"]
    for path in [*LISTS, *opened, "/script/greet.sh", f"/wing?wing={'w' * 128}", f"/forget/{note}", f"/edit/{note}"]:
        page.goto(path)
        assert page.title().endswith("Hindbrain"), path
        assert page.locator("main img, main script, a[href^=javascript]").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    expect(page.get_by_label("Text")).to_have_value(HOSTILE)


def test_the_colours_follow_the_system(visit):
    page = visit()
    brightness = {}
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours = page.evaluate("['backgroundColor', 'color'].map(name => getComputedStyle(document.body)[name])")
        brightness[scheme] = [int(re.findall(r"\d+", colour)[1]) > 128 for colour in colours]
    assert brightness == {"light": [True, False], "dark": [False, True]}
