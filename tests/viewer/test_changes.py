import re

from hindbrain.operations.drawers import find_drawer
from hindbrain.operations.facts import add_fact
from hindbrain.operations.mine import mine
from hindbrain.operations.notes import add_drawer, update_drawer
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
    assert "is blank" in client.post(f"/edit/{key}", data={"text": " ", "version": version}).text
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
    dismissal = links_in(client.get("/suggestions").text, "/dismiss/")[0]
    assert "csv.DictReader" in client.get(dismissal).text
    assert dismissal not in client.post(dismissal).text
