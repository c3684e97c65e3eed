import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from hindbrain.base import times
from hindbrain.base.errors import HindbrainError
from hindbrain.operations.drawers import find_drawer
from hindbrain.operations.erasure import delete_drawer
from hindbrain.operations.facts import add_fact, invalidate_fact
from hindbrain.operations.mine import mine
from hindbrain.operations.notes import add_drawer, update_drawer
from hindbrain.viewer.days import day
from support.commands import REPOSITORY, files_holding
from support.transcripts import assistant, user
from support.viewers import links_in, talk, text_of


def test_an_edit_that_is_refused_keeps_what_was_typed(session, home, client):
    key = add_drawer(session, "The ferry leaves at six.")["drawer_id"]
    version = find_drawer(session, key).changed_at
    update_drawer(session, key, "The ferry leaves at seven.")
    refused = client.post(f"/edit/{key}", data={"text": "At eight.\r\nSharp.", "version": version}).text
    assert "changed elsewhere" in refused and "At eight." in refused
    version = re.search('name="version" value="([^"]*)', refused)[1]
    assert "The text is empty" in client.post(f"/edit/{key}", data={"text": " ", "version": version}).text
    assert client.post(f"/edit/{key}", content=b"x" * 8_000_001).status_code == 413
    client.post(f"/edit/{key}", data={"text": "At eight.\r\nSharp.", "version": version})
    assert find_drawer(session, key).text == "At eight.\nSharp."
    assert not files_holding(home, "at seven")


def test_an_edit_says_when_something_was_taken_out(session, client):
    key = add_drawer(session, "The ferry leaves at six.")["drawer_id"]
    for text, is_said in (("At eight. <private>Or nine.</private>", True), ("At ten. [redacted:private]", False)):
        form = {"text": text, "version": find_drawer(session, key).changed_at}
        page = client.post(f"/edit/{key}", data=form, follow_redirects=True).text
        assert "Saved." in page
        assert ("were left out" in page) == is_said


def test_ending_a_fact_leaves_its_twin_in_another_wing(session, client):
    one, twin = (add_fact(session, "app", "uses", "Redis", "2025-01-10", wing=w)["triple_id"] for w in ("a", "b"))
    assert "before it starts" in client.post(f"/end/{one}", data={"ended": "2024-01-01"}).text
    page = client.post(f"/end/{one}", data={"ended": "2025-02-01"}).text
    assert "Ended 10 Jan 2025 – 1 Feb 2025" in text_of(page)
    assert links_in(page, "/end/") == [f"/end/{twin}"]


def test_forgetting_a_drawer_and_then_its_conversation_erases_only_them(session, home, client):
    first, second = talk(session, home, user("The cormorant dives."), assistant("So does the gannet."))
    talk(session, home, user("The puffin stays."), name="other")
    assert "So does the gannet." in client.post(f"/forget/{first.id}").text
    assert "erases 1 drawer" in client.get(f"/forget-conversation/{second.id}").text
    page = client.post(f"/forget-conversation/{second.id}").text
    assert "puffin" in page and "gannet" not in page
    assert not files_holding(home / ".hindbrain", "gannet")
    assert "was deleted" in client.get(f"/drawer/{first.id}").text


def test_a_suggestion_is_shown_until_it_is_dismissed(session, viewer, client):
    mine(session, [str(REPOSITORY / "examples" / "history" / "transcripts")], embed=False)
    while viewer.scan_for_suggestions():
        pass
    assert links_in(client.get("/scripts").text, "/suggestions") == ["/suggestions"]
    assert "<h1>Suggested scripts</h1>" in client.get("/suggestions").text
    dismissal = links_in(client.get("/suggestions").text, "/dismiss/")[0]
    assert "csv.DictReader" in client.get(dismissal).text
    version = links_in(client.get("/suggestions").text, "/drawer/")[0].removesuffix("#shown")
    client.post(version.replace("/drawer/", "/forget-conversation/"))
    while viewer.scan_for_suggestions():
        pass
    assert version not in client.get("/suggestions").text
    for link in links_in(client.get("/suggestions").text, "/dismiss/"):
        assert "Dismissed." in client.post(link).text
    page = client.get(dismissal).text
    assert "suggestions have changed" in page and "No code to suggest" in page


def test_a_form_that_is_sent_twice_says_what_the_first_did(session, home, client):
    note = find_drawer(session, add_drawer(session, "The ferry leaves at six.", "old")["drawer_id"])
    fact = add_fact(session, "app", "uses", "Redis")["triple_id"]
    (said,) = talk(session, home, user("The cormorant dives."))
    for path, form, notice in (
        (f"/edit/{note.id}", {"text": "At seven.", "version": note.changed_at}, "Saved."),
        (f"/end/{fact}", {"ended": ""}, "The fact ended on"),
        ("/merge?wing=old&into=app", {}, "Merged."),
        (f"/forget/{fact}", {}, "Forgotten."),
        (f"/forget-conversation/{said.id}", {}, "Forgotten."),
    ):
        with ThreadPoolExecutor() as pool:
            replies = [pool.submit(client.post, path, data=form) for _ in range(2)]
        assert [notice in reply.result().text for reply in replies] == [True, True], path
    assert (find_drawer(session, note.id).wing, find_drawer(session, note.id).text) == ("app", "At seven.")


def test_of_two_like_facts_only_the_one_that_is_shown_ends(session, client):
    late, early = (
        add_fact(session, "app", "uses", "Redis", start, wing="a")["triple_id"]
        for start in ("2025-06-01", "2025-01-10")
    )
    for action in ("end", "forget"):
        assert "from 1 Jun 2025 in a" in text_of(client.get(f"/{action}/{late}").text)
    today = times.local_day(times.now())
    assert f"holds until the end of {day(today)}" in client.post(f"/end/{late}", data={"ended": today}).text
    assert "already ends" in client.post(f"/end/{late}", data={"ended": "2999-01-01"}).text
    assert {key: fact.valid_to for key, fact in session.store.facts.get([late, early]).items()} == {
        late: today,
        early: "",
    }


def test_a_year_of_two_digits_is_refused_here_and_in_the_tools(session, client):
    key = add_fact(session, "app", "uses", "Redis")["triple_id"]
    assert "The last day is in the year 25." in client.post(f"/end/{key}", data={"ended": "0025-03-04"}).text
    for change in (add_fact, invalidate_fact):
        with pytest.raises(HindbrainError, match="Write the year in full"):
            change(session, "app", "uses", "Redis", "0025-03-04")


def test_a_forgotten_note_loses_no_edit_and_leaves_no_dead_link(session, client):
    key = add_drawer(session, "The ferry leaves at six.")["drawer_id"]
    add_fact(session, "ferry", "leaves", "early", source_drawer_id=key)
    delete_drawer(session, key)
    page = client.post(f"/edit/{key}", data={"text": "At eight."}).text
    assert "forgotten meanwhile" in page and "At eight.</textarea>" in page
    page = client.get("/facts").text
    assert "source forgotten" in page and not links_in(page, "/drawer/")


def test_a_suggested_rule_is_kept_in_new_words_or_dismissed(session, home, client):
    wishes = ["never touch the lockfile", "add a flag, but never touch the lockfile"]
    wishes += ["always use British spelling", "fix the table, and always use British spelling"]
    said = [talk(session, home, user(wish), name=f"talk-{number}")[0] for number, wish in enumerate(wishes)]
    page = client.get("/rules?wing=app").text
    assert page.count("You used similar words in 2 conversations") == 2
    assert set(links_in(page, "/drawer/")) == {f"/drawer/{drawer.id}#shown" for drawer in said}
    keep, dismiss = re.search('action="(/keep/[^"]*)', page)[1], links_in(page, "/dismiss-rule/")[1]
    assert "The text is empty" in client.post(keep, data={"text": " "}).text
    client.post(keep, data={"text": "Mind the tide."})
    page = client.post(dismiss).text
    assert "Mind the tide." in page and "/keep/" not in page
    page = client.post(links_in(page, "/forget/")[0]).text
    assert "Rules for app" in text_of(page) and "Mind the tide." not in page and "/keep/" not in page


def test_a_text_is_shown_where_it_stands_and_then_forgotten_without_reaching_an_address(session, home, client):
    add_drawer(session, "Log in with hunter22, twice.", "hunter22 app")
    add_fact(session, "door", "opens with", "hunter22")
    assert "fewer than 6" in client.post("/forget-text", data={"secret": "hunt"}).text
    page = client.post("/forget-text", data={"secret": "hunter22"}).text
    assert "Log in with [redacted:text], twice." in text_of(page) and "door opens with [redacted:text]" in text_of(page)
    assert "hunter22" not in str(links_in(page)) and files_holding(home, "hunter22")
    reply = client.post("/forget-text", data={"secret": "hunter22", "confirmed": "yes"})
    assert reply.url.raw_path == b"/forget-text?done=text-forgotten"
    assert "Forget another text" in reply.text and "Nothing changes" not in reply.text
    assert not files_holding(home, "hunter22")
