import re
from datetime import date

import pytest

from hindbrain.hosts.health import note_failure
from hindbrain.operations.notes import add_drawer
from hindbrain.viewer.charts import activity_chart
from support.transcripts import assistant, user
from support.viewers import links_in, talk, text_of


def test_home_shows_wings_rooms_activity_and_failing_capture(session, home, client):
    talk(session, home, user("hi"), user("Why is the ferry late again?"), start="2025-03-04T10:00:00Z")
    add_drawer(session, "Buy rope.", "app", "errands")
    note_failure("codex", "The disk is full.")
    page = client.get("/").text
    for expected in ("app 3 conversations 2 errands 1", "Why is the ferry late", "Codex Failing", "The disk is full."):
        assert expected in text_of(page)
    march = next(link for link in links_in(page, "/drawers?since") if "2025-03" in link)
    assert len(links_in(client.get(march).text, "/drawer/")) == 2


def test_home_offers_hooks_only_for_the_hosts_on_this_machine(home, client, monkeypatch):
    monkeypatch.setenv("PATH", str(home))
    assert "No host with hooks was found" in client.get("/").text
    (home / ".codex").mkdir()
    page = client.get("/").text
    assert "--host codex" in page and "--host cursor" not in page


def test_conversations_are_listed_once_with_their_subagents_newest_first(session, home, client):
    for day in range(1, 28):
        talk(session, home, user(f"On day {day}."), name=f"t{day}", start=f"2025-03-{day:02}T10:00:00Z")
    talk(session, home, assistant("I looked into it."), name="t1", agent="scout", start="2025-03-01T11:00:00Z")
    last = client.get("/conversations?page=2").text
    assert re.findall(r"On day (\d+)", last) == ["2", "1"]
    assert "26–27 of 27" in last
    first = client.get(links_in(last, "/drawer/")[1]).text
    assert "I looked into it." in client.get(re.search(r'href="([^"]*)">scout', first)[1]).text
    assert "ends before this page" in client.get("/conversations?page=9").text


@pytest.mark.parametrize(
    ("first", "last", "unit", "outside"),
    [
        ("2025-03-01", "2025-03-31", "day", 0),
        ("2024-06-01", "2025-03-31", "week", 0),
        ("1970-01-01", "2025-03-31", "month", 2),
    ],
)
def test_the_chart_takes_the_finest_unit_that_fits_and_accounts_for_every_drawer(first, last, unit, outside):
    chart = activity_chart({first: 2, last: 3, "9999-12-31": 1})
    assert (chart.unit, chart.outside, sum(bar.drawers for bar in chart.bars)) == (unit, outside + 1, 5 - outside)
    assert chart.peak.first <= date(2025, 3, 31) <= chart.peak.last
