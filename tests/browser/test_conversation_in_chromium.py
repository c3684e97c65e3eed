import pytest
from playwright.sync_api import expect

from support.transcripts import assistant, run, user
from support.viewers import talk

LONG_REPLY = "\n\n".join(f"Paragraph **{n}** is about the tide and the harbour." for n in range(200))


@pytest.fixture
def drawers(session, home):
    steps = []
    for n in range(12):
        steps += [user(f"Question {n}?"), assistant("Looking."), run(f"sound {n}", f"{n} fathoms")]
        steps += [assistant(LONG_REPLY if n == 6 else f"Answer {n}.\n\n" + "* A point\n" * 8)]
    steps[37] = assistant(f"Here:\n\n```\n{'x = 1; ' * 200}cormorant()\n```")
    steps[42] = run("sound 10", "no gannet\n" + "deep\n" * 300 + "a gannet\n" + "deep\n" * 50)
    steps[2:3] = [run(f"probe {n}") for n in range(70)]
    return talk(session, home, *steps)


def top_of(locator):
    return locator.bounding_box()["y"]


def wait_until_at(page, locator, top, within=2):
    arguments = [locator.element_handle(), top, within]
    page.wait_for_function(
        "([e, top, within]) => Math.abs(e.getBoundingClientRect().top - top) < within", arg=arguments
    )


def test_reading_on_switching_to_exact_text_and_going_back_keep_the_place(drawers, visit):
    page = visit()
    page.goto("/conversation?id=talk")
    page.locator(".fold > summary").first.click()
    page.get_by_role("link", name="more steps").scroll_into_view_if_needed()
    last = page.locator("summary", has_text="probe 58")
    before = top_of(last)
    page.get_by_role("link", name="more steps").click()
    expect(page.locator("summary", has_text="probe 69")).to_be_visible()
    wait_until_at(page, last, before)

    page.get_by_role("link", name="Read on").evaluate("link => link.scrollIntoView({block: 'center'})")
    line = page.get_by_text("Paragraph 105 is")
    before = top_of(line)
    page.get_by_role("link", name="Read on").click()
    expect(page.get_by_text("Paragraph 199 is")).to_be_visible()
    wait_until_at(page, line, before)

    page.locator(".fold > summary").nth(8).click()
    page.locator("summary", has_text="sound 8").click()
    question = page.locator(".turn", has_text="Question 8?")
    question.evaluate("turn => scrollBy(0, turn.getBoundingClientRect().top - 50)")
    page.get_by_role("link", name="Exact text").dispatch_event("click")
    expect(page.get_by_role("link", name="Formatted text")).to_be_visible()
    wait_until_at(page, question, 50)
    expect(page.get_by_text("8 fathoms")).to_be_in_viewport()

    page.goto("/facts")
    page.go_back()
    wait_until_at(page, question, 50)
    expect(page.get_by_text("8 fathoms")).to_be_in_viewport()


@pytest.mark.parametrize(("number", "word"), [(106, "cormorant"), (111, "gannet")])
def test_a_match_in_a_fold_is_in_view_however_far_along_or_down(drawers, visit, number, word):
    page = visit(viewport={"width": 390, "height": 740})
    page.goto(f"/drawer/{drawers[number].id}?q={word}&at={drawers[number].text.rindex(word)}")
    expect(page.locator("#shown mark").last).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_command_is_copied_and_the_keys_pass_over_closed_folds(drawers, visit):
    page = visit(permissions=["clipboard-read", "clipboard-write"])
    page.goto("/conversation?id=talk")
    page.get_by_role("button", name="Copy").last.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "hindbrain resume talk"
    for key in "jjj":
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_contain_text("Answer 0.")


@pytest.mark.parametrize("width", [390, 1280])
def test_a_match_stays_where_it_is_between_formatted_and_exact_text(session, home, visit, width):
    table = "| Not a gannet | Seen |\n|---|---|\n" + f"| [tern](https://example.com/{'far/' * 60}) | often |\n" * 12
    reply = f"{table}\nOne **gannet** dives.\n\n{LONG_REPLY[:3000]}"
    drawer = talk(session, home, user("Which birds?"), assistant(reply))[1]
    page = visit(viewport={"width": width, "height": 900})
    page.goto(f"/drawer/{drawer.id}?q=gannet&at={reply.rindex('gannet')}")
    match = page.locator("#shown mark").last
    expect(match).to_be_in_viewport()
    match.evaluate("mark => scrollBy(0, mark.getBoundingClientRect().top - 400)")
    for press, then in [("Exact text", "Formatted text"), ("Formatted text", "Exact text")]:
        page.get_by_role("link", name=press).dispatch_event("click")
        expect(page.get_by_role("link", name=then)).to_be_visible()
        wait_until_at(page, match, 400)


def test_a_phone_shows_one_row_of_sections_and_the_first_request(drawers, visit):
    page = visit(viewport={"width": 390, "height": 600})
    page.goto("/conversation?id=talk")
    assert len({top_of(link) for link in page.locator(".top nav a").all()}) == 1
    expect(page.locator(".turn.user").first).to_be_in_viewport(ratio=0.99)
