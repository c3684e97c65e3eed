from datetime import date

import pytest

from hindbrain.hosts.health import note_failure
from hindbrain.operations.mine import mine
from hindbrain.operations.notes import add_drawer
from hindbrain.palace.records import Wing
from hindbrain.viewer.charts import activity_chart
from support.transcripts import assistant, codex, run, tool, user, write
from support.viewers import links_in, talk, text_of


def edit(path):
    return tool("Edit", {"file_path": path, "old_string": "late", "new_string": "early"}, "Done")


def listed(client, address):
    return [link.partition("=")[2] for link in links_in(client.get(address).text, "/conversation?")]


@pytest.fixture
def history(session, home):
    """Two weeks of March 2025. The second conversation is in a worktree, and both meet one error."""
    failed = run("go test ./...", "panic: httptest: failed to listen on a port: bind: not permitted", failed=True)
    passed = tool(None, {"command": "go test ./...", "dangerouslyDisableSandbox": True}, "ok")
    files = edit("/projects/app/net/ferry.go"), edit("/projects/app/net/ferry.go"), edit("/tmp/scratch.go")
    commit = run("git commit -m 'Sail earlier'", "[main abc1234] Sail earlier")
    opened = run("gh pr create --fill", "https://github.com/acme/app/pull/12")
    steps = user("Why is the ferry late?"), *files, failed, passed, commit, opened, assistant("It is **on time** now.")
    talk(session, home, *steps, name="ferry", start="2025-03-04T10:00:00Z")
    worktree = "/projects/app/.worktrees/ada/paint"
    files = edit(f"{worktree}/net/ferry.go"), edit("README.md")
    steps = user("Paint the harbour."), *files, failed, passed
    talk(session, home, *steps, name="harbour", cwd=worktree, branch="paint", start="2025-03-12T10:00:00Z")


def test_home_leads_to_the_last_week_of_work_and_counts_conversations(session, history, client):
    add_drawer(session, "Buy rope.", "chores", "errands")
    note_failure("codex", "The disk is full.")
    page = client.get("/").text
    cards = "app 2 conversations Last worked on 12 Mar 2025 chores 1 drawer errands"
    for expected in (cards, "Why is the ferry late", "Codex Failing", "The disk is full."):
        assert expected in text_of(page)
    assert listed(client, links_in(page, "/conversations?wing")[0]) == ["harbour"]


def test_a_project_tells_its_weeks_rules_commands_traps_and_files(session, history, client):
    add_drawer(session, "Never push to main.", "app", "rules")
    page = client.get("/wing?wing=APP").text
    for expected in (
        "app 2 conversations 2 changed files 15 drawers",
        "Week of 10 Mar 2025 1 conversation paint Paint the harbour. 12 Mar 2025 Week of 3 Mar 2025 1 conversation",
        "Never push to main.",
        "Test go test ./... 2 conversations, last on 12 Mar 2025",
        "Fix: ask to run it outside the sandbox Worked 2 of 2 times",
        "ferry.go net edited in 2 conversations README.md edited in 1 conversation Rooms",
    ):
        assert expected in text_of(page)
    assert "/file?wing=app&path=net%2Fferry.go" in links_in(page)


def test_the_list_says_what_each_did_and_takes_every_filter(history, client):
    expected = "Claude Code main Pull request 12 4 Mar 2025 1 file ferry.go 1 commit abc1234 Sail earlier"
    assert f"{expected} Last reply It is on time now." in text_of(client.get("/conversations").text)
    for query, names in {
        "wing=app&host=claude": ["harbour", "ferry"],
        "host=codex": [],
        "words=late": ["ferry"],
        "branch=paint": ["harbour"],
        "file=README.md": ["harbour"],
        "pr=12": ["ferry"],
        "until=2025-03-04": ["ferry"],
        "since=2025-03-05": ["harbour"],
    }.items():
        assert listed(client, f"/conversations?{query}") == names, query
    assert "latest week with any work, which began on 10 Mar" in text_of(
        client.get("/conversations?words=last+week").text
    )
    refused = client.get("/conversations?pr=latest&words=ferry")
    assert refused.status_code == 400 and 'value="ferry"' in refused.text


def test_titles_lose_their_markdown_and_a_reply_in_json_shows_its_texts(session, home, client):
    review = '{"findings": [{"title": "Tie the rope", "priority": 1}], "verdict": "It drifts"}'
    talk(session, home, user("Review **all** of `moor.go`"), assistant(review))
    for address in ("/", "/conversations", "/wing?wing=app", "/conversation?id=talk", "/forget-conversation/talk"):
        assert ">Review all of moor.go<" in client.get(address).text, address
    for address in ("/conversations", "/conversation?id=talk"):
        assert "Last reply It drifts · Tie the rope" in text_of(client.get(address).text.replace("<dd", " <dd")), (
            address
        )


@pytest.mark.parametrize(("zone", "day"), [("Asia/Kathmandu", "2025-03-10"), ("Asia/Kolkata", "2025-03-09")])
def test_days_and_weeks_are_local(session, home, client, set_zone, zone, day):
    set_zone(zone)
    talk(session, home, user("Is it Monday?"), start="2025-03-09T18:15:00Z")
    page = client.get("/wing?wing=app").text
    assert set(links_in(page, "/drawers?wing=app&amp;since")) == {f"/drawers?wing=app&since={day}&until={day}"}
    assert listed(client, links_in(page, "/conversations?wing=app&amp;since")[0]) == ["talk"]


def test_projects_that_are_one_are_offered_for_merging(session, home, client):
    session.writer.put_wing(Wing("other", ["path:/other/src"]))
    add_drawer(session, "Buy rope.", "other")
    for name in ("app", "shop", "till"):
        session.writer.put_wing(Wing(name, [f"path:/{name}/src"]))
        records = codex(user(f"Go on with {name}."), session=name, cwd=f"/{name}/src", remote="git@github.com:a/src")
        mine(session, [str(write(home / f"{name}.jsonl", records))], wing=name, embed=False)
    page = client.get("/wing?wing=app").text
    assert "There is evidence that app is one project with shop, till." in page
    assert "Only the names of their folders link other to app." in page
    proposed, by_name = links_in(page, "/merge?")
    assert "no evidence" in client.get(by_name).text and "the remote github.com/a/src" in client.get(proposed).text
    assert links_in(client.post(proposed).text, "/merge?") == [by_name]
    assert [session.store.wings.find(name) for name in ("shop", "till", "other")] == ["app", "app", "other"]


def test_home_offers_hooks_only_for_the_hosts_on_this_machine(home, client, monkeypatch):
    monkeypatch.setenv("PATH", str(home))
    assert "No agent that can run hooks was found" in client.get("/").text
    (home / ".codex").mkdir()
    page = client.get("/").text
    assert "--host codex" in page and "--host cursor" not in page


def test_conversations_are_listed_once_with_their_subagents_newest_first(session, home, client):
    for day in range(1, 28):
        talk(session, home, user(f"On day {day}."), name=f"t{day}", start=f"2025-03-{day:02}T10:00:00Z")
    talk(session, home, assistant("I looked into it."), name="t1", agent="scout", start="2025-03-01T11:00:00Z")
    assert listed(client, "/conversations?page=2") == ["t2", "t1"]
    assert "26–27 of 27" in client.get("/conversations?page=2").text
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
