import pytest
from playwright.sync_api import expect

from support.viewers import long_talk


@pytest.mark.parametrize(("start", "has_more"), [("/search", False), ("/", False), ("/search", True)])
def test_back_from_a_hit_leads_to_the_same_place(session, home, visit, start, has_more):
    long_talk(session, home)
    page = visit()
    page.goto(start)
    page.get_by_role("searchbox").fill("remar")
    if has_more:
        page.get_by_role("link", name="More →").click()
        page.wait_for_url("**page=2")
    rows = page.locator("#results .row")
    rows.nth(15).evaluate("row => row.scrollIntoView({block: 'center'})")
    listed, top = rows.all_inner_texts(), rows.nth(15).bounding_box()["y"]
    rows.nth(15).click()
    page.wait_for_url("**/drawer/**")
    page.go_back()
    expect(rows.nth(15)).to_be_focused()
    expect(rows.nth(15)).to_be_in_viewport()
    assert rows.all_inner_texts() == listed
    assert rows.nth(15).bounding_box()["y"] == pytest.approx(top, abs=2)


def test_half_a_year_is_refused_only_once_its_field_is_left(session, home, visit):
    long_talk(session, home)
    page = visit()
    page.goto("/search?q=cormorant&since=2001-01-01")
    page.get_by_text("More filters").click()
    page.locator("[name=until]").focus()
    with page.expect_response("**until=0002-03-04*"):
        page.keyboard.type("03042")
    expect(page.locator("#results[aria-busy]")).to_have_count(0)
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.locator("#results .row")).to_have_count(1)
    page.get_by_role("searchbox").focus()
    expect(page.get_by_role("alert")).to_have_text("Write the year with all four digits, as in 2025.")
