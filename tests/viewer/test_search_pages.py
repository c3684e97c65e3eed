import pytest

from hindbrain.operations.notes import add_drawer
from support.transcripts import assistant, run, user
from support.viewers import hits, links_in, talk, text_of

REQUEST = "Why does the kiosk freeze whenever the ferry timetable reloads?"


def test_each_filter_narrows_the_search_and_the_list(session, home, client):
    talk(session, home, user("The cormorant dives."), start="2025-03-04T23:00:00Z", branch="coast")
    add_drawer(session, "A cormorant nests.", "birds")
    counts = {
        "": 2, "wing=birds": 1, "kind=message": 1, "since=2025-03-04&until=2025-03-04": 1, "until=2025-03-03": 0,
        "speaker=You": 1, "speaker=assistant": 0, "host=claude": 1, "host=codex": 0, "branch=coast": 1,
        "branch=main": 0, "conversation=The cormorant dives.": 1, "file=talk.jsonl": 1, "room=attic": 0,
    }  # fmt: skip
    assert {query: len(hits(client, f"q=cormorant&{query}")) for query in counts} == counts
    assert {query: len(links_in(client.get(f"/drawers?{query}").text, "/drawer/")) for query in counts} == counts
    assert hits(client, "q=cormorant&order=oldest") == hits(client, "q=cormorant&order=newest")[::-1]


def test_half_a_word_finds_the_words_that_it_starts(session, home, client):
    said = [f"Push the checkpoint of day {day}." for day in range(6)]
    talk(session, home, *map(user, [*said, "I mistyped checkp once.", "Pass --dry-run to planBootstrap."]))

    def page(query):
        return client.get("/search", params={"q": query}).text

    assert "7 hits for checkpoint. Or try checkp." in text_of(page("checkp"))
    assert page("checkp").count("<mark>checkp</mark>oint") == 6
    assert "hits for checkpoint" in text_of(page("push checkp"))
    assert "1 hit." in text_of(page("checkp "))
    assert "1 hit for --dry-run." in text_of(page("--dry-r"))
    assert "hits for planBootstrap." in text_of(page("PlanBoo"))
    assert page("eckpoi").count("ch<mark>eckpoi</mark>nt") == 6
    assert page("chekpoint").count("<mark>checkpoint</mark>") == 6


def test_a_hit_has_its_title_and_place_and_the_other_end_of_its_turn(session, home, client):
    steps = [user("Tidy the harbour app"), assistant("Done."), user(REQUEST), run("make check", "ok")]
    talk(session, home, *steps, assistant("A lock was held."), branch="coast")

    def text(query):
        return text_of(client.get(f"/search?q={query}&live=1").text)

    found = text("kiosk freeze")
    assert f"You: {REQUEST} The turn ended: A lock was held. app Claude Code coast" in found
    assert "Tidy the harbour app" in found
    assert f"Assistant: A lock was held. You had said: {REQUEST}" in text("lock held")
    assert links_in(client.get("/search?q=tidy harbour").text, "/conversation?") == ["/conversation?id=talk"]
    assert "resume" not in text("where did we leave off")
    march = client.get("/search?q=March 2025&live=1").text
    assert links_in(march, "/conversations") == ["/conversations?since=2025-03-01&until=2025-03-31"]
    assert "before=" not in march


@pytest.mark.parametrize("page", ["/search", "/drawers"])
def test_a_wrong_filter_is_explained_under_the_form(session, client, page):
    for query, message in {
        "until=0025-03-04": "Write the year with all four digits, as in 2025.",
        "since=2025-03-05&until=2025-03-04": "The first day (5 Mar 2025) is after the last (4 Mar 2025). Swap them.",
        "conversation=lost": "No conversation has the title or id “lost”. Give the whole title.",
        "wing=lost": "There is no project named &#39;lost&#39;. Check its spelling.",
    }.items():
        reply = client.get(f"{page}?q=a&{query}")
        assert (reply.status_code, message in reply.text, "More filters" in reply.text) == (400, True, True)
