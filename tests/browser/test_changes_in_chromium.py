from contextlib import closing

import pytest
from playwright.sync_api import expect

from hindbrain.operations.drawers import find_drawer
from hindbrain.operations.notes import add_drawer
from support.viewers import running_viewer


@pytest.fixture
def note(session):
    return add_drawer(session, "The ferry leaves at six.")["drawer_id"]


@pytest.mark.parametrize("has_scripts", [True, False])
def test_a_double_click_says_what_happened(note, visit, has_scripts):
    page = visit(java_script_enabled=has_scripts)
    page.goto(f"/edit/{note}")
    page.get_by_label("Text").fill("At seven.")
    page.get_by_role("button", name="Save").dblclick(delay=5)
    expect(page.locator(".notice")).to_have_text("Saved.")
    page.goto(f"/forget/{note}")
    page.get_by_role("button", name="Forget for good").dblclick(delay=5)
    expect(page.locator(".notice")).to_contain_text("Forgotten.")


@pytest.mark.parametrize("has_scripts", [True, False])
def test_an_edit_outlives_a_restart_of_the_viewer(session, note, browser, has_scripts):
    with closing(browser.new_context(java_script_enabled=has_scripts)) as context:
        page = context.new_page()
        with running_viewer("--no-open") as (_, link):
            origin = link.partition("/?")[0]
            page.goto(link)
            page.goto(f"{origin}/edit/{note}")
            page.get_by_label("Text").fill("At seven.")
        if has_scripts:
            page.get_by_role("button", name="Save").click()
            expect(page.get_by_role("alert")).to_contain_text("the viewer has stopped")
        with running_viewer("--no-open", "--port", origin.rpartition(":")[2]) as (_, link):
            page.get_by_role("button", name="Save").click()
            expect(page.get_by_role("heading")).to_have_text("Not saved yet")
            context.new_page().goto(link)
            page.get_by_role("button", name="Try again").click()
            expect(page.locator(".notice")).to_have_text("Saved.")
    assert find_drawer(session, note).text == "At seven."
