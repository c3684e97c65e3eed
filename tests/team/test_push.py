import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from hindbrain.base.errors import HindbrainError
from hindbrain.base.settings import load_settings
from hindbrain.cli.main import run
from hindbrain.install.remote import server_address
from hindbrain.operations import diary, erasure, facts, notes
from hindbrain.operations.mine import mine
from hindbrain.operations.session import Palace, Session
from hindbrain.operations.wings import list_wings, rename_wing
from hindbrain.palace.guarded.grant import Grant
from hindbrain.palace.records import Conversation, Drawer, Filter, Wing
from hindbrain.team import intake, push
from hindbrain.team.client import TeamClient
from hindbrain.team.members import MemberSession
from hindbrain.team.tokens import create_token, revoke_token
from support import transcripts
from support.team_servers import serving

TOKEN = "hbt_" + "a" * 43


class Target:
    """A team's palace, with a record of what was sent to it."""

    def __init__(self, palace):
        self.session, self.bodies, self.room = MemberSession(palace, Grant("ann", wings=("harbour",))), [], 1_000

    def holdings(self, wing, conversations):
        return intake.Intake(self.session).holdings(wing, conversations)

    def receive(self, export):
        if len(self.bodies) >= self.room:
            raise HindbrainError("The network is down.")
        self.bodies.append(export)
        return intake.Intake(self.session).receive(export)


@pytest.fixture
def target(team):
    return Target(team.palace)


def texts(session):
    return sorted(drawer.text for drawer in session.store.drawers.each(Filter()))


def note(session, text, wing="harbour", **options):
    return notes.add_drawer(session, text, wing, **options)["drawer_id"]


def talk(session, key, text):
    place = {"host": "claude", "conversation": "talk", "source": "/home/ann/talk.jsonl"}
    session.writer.add([session.writer.prepare(Drawer(key, "harbour", "general", "message", text, "user", **place))])


def test_a_push_sends_notes_diaries_and_facts_and_nothing_local(session, team, target):
    note(session, "Shared.", source_file="/home/ann/plans.md")
    private, unshared = note(session, "Private.", "home"), note(session, "Forgotten before the push.")
    erasure.delete_drawer(session, unshared)
    diary.write_diary(session, "ada", "An entry.", wing="harbour")
    facts.add_fact(session, "a", "b", "c", wing="harbour", source_file="C:\\home\\a.md", source_drawer_id=private)
    session.store.wings.put(Wing("harbour", ["path:/home/ann/harbour"]))
    talk(session, "one", "Said.")
    assert push.push(session, "harbour", target)["facts"] == 1
    assert texts(team) == ["An entry.", "Shared."]
    assert push.push(session, "harbour", target, conversations=True)["sent"] == 1
    assert texts(team) == ["An entry.", "Said.", "Shared."]
    assert [word for word in ("home", private, unshared) if word.encode() in b"".join(target.bodies)] == []
    assert push.push(session, "harbour", target, conversations=True)["sent"] == 0


def titles(session):
    return [(one.title, one.pull_requests, one.folder) for one in session.store.conversations.all()]


@pytest.fixture
def on_each_engine(location):
    with Palace(load_settings(location), offers_scripts=False) as palace:
        yield Session(palace, ""), Target(palace)


def test_a_title_and_pull_requests_are_pushed_once_and_the_folder_never(session, on_each_engine):
    team, target = on_each_engine
    talk(session, "one", "Said.")
    record = Conversation(
        "claude", "talk", folder="/home/ann", pull_requests=["https://example.com/pull/1"], title="Old"
    )
    for title in ("Old", "New"):
        session.writer.put_conversation(record._replace(title=title))
        assert push.push(session, "harbour", target)["sent"] == 0
        assert push.push(session, "harbour", target, conversations=True)["success"]
        assert titles(team) == [(title, ["https://example.com/pull/1"], "")]
        assert push.push(session, "harbour", target, conversations=True)["sent"] == 0
    assert b"/home" not in b"".join(target.bodies)


@pytest.mark.parametrize(("wing", "folder"), [("private", ""), ("harbour", "/srv/harbour")])
def test_a_push_titles_no_conversation_of_another_wing_or_of_the_server(session, team, target, wing, folder):
    talk(session, "one", "Said.")
    session.writer.put_conversation(Conversation("claude", "talk", title="Mine"))
    team.writer.add(
        [team.writer.prepare(Drawer("own", wing, "a", "message", "Hi", host="claude", conversation="talk"))]
    )
    team.writer.put_conversation(Conversation("claude", "talk", folder=folder, title="Theirs"))
    push.push(session, "harbour", target, conversations=True)
    assert titles(team) == [("Theirs", [], folder)]


def test_a_server_that_keeps_no_records_is_sent_none(session, team, target):
    talk(session, "one", "Said.")
    session.writer.put_conversation(Conversation("claude", "talk", title="Mine"))
    target.holdings = lambda *_: {"drawer": {}, "fact": {}, "conversation": {}, "forgotten": []}
    assert push.push(session, "harbour", target, conversations=True)["sent"] == 1
    assert b'"version":1' in target.bodies[0]


def test_the_end_of_a_command_that_was_pushed_while_it_ran_follows(session, team, target, tmp_path):
    steps = ["Test it.", *transcripts.long_command("make", "Building\n"), *transcripts.poll("Built\n", code=0)]
    for count in (3, 5):
        mine(session, [str(transcripts.write(tmp_path / "a.jsonl", transcripts.codex(*steps[:count])))], wing="harbour")
        push.push(session, "harbour", target, conversations=True)
    assert "$ make\n\nBuilding\nBuilt\n" in texts(team)
    assert push.push(session, "harbour", target, conversations=True)["sent"] == 0


def test_edits_endings_and_forgetting_follow_even_after_a_move(session, team, target):
    edited, moved = note(session, "First."), note(session, "Moved, then forgotten.")
    facts.add_fact(session, "a", "b", "c", wing="harbour")
    talk(session, "one", "Said.")
    push.push(session, "harbour", target, conversations=True)
    notes.update_drawer(session, edited, "Second.")
    notes.update_drawer(session, moved, wing="home")
    erasure.forget(session, erasure.plan_forgetting(session, [moved], conversation="talk"))
    facts.invalidate_fact(session, "a", "b", "c")
    reply = push.push(session, "harbour", target)
    assert (reply["updated"], reply["forgotten"], texts(team)) == (2, 2, ["Second."])
    assert team.store.facts.all(None)[0].valid_to
    assert b"home" not in b"".join(target.bodies)
    assert push.push(session, "harbour", target)["sent"] == 0
    erasure.forget(session, erasure.plan_forgetting(session, wing="harbour"))
    push.push(session, "harbour", target)
    assert (texts(team), team.store.facts.all(None)) == ([], [])


def test_what_the_team_deleted_or_edited_is_not_undone(session, team, target):
    deleted, edited = note(session, "Deleted there."), note(session, "First.")
    push.push(session, "harbour", target)
    notes.update_drawer(session, edited, "Mine.")
    notes.update_drawer(team, edited, "Theirs.")
    erasure.delete_drawer(team, deleted)
    assert [push.push(session, "harbour", target)["sent"] for _ in range(2)] == [1, 0]
    assert texts(team) == ["Mine.", "Theirs."]
    erasure.delete_drawer(session, edited)
    push.push(session, "harbour", target)
    assert texts(team) == []


def test_forgetting_leaves_what_a_colleague_shared_until_their_token_is_revoked(session, team, target, member):
    bob, _ = member("Bob", "harbour"), member("ann", "harbour")
    for text in ("Both wrote this.", "Bob's, then rewritten."):
        bob.call("add_drawer", content=text)
    bob.call("kg_add", subject="a", predicate="b", object="c")
    note(session, "Both wrote this.")
    note(session, "Only Ann's.")
    notes.update_drawer(session, note(session, "Bob's, then rewritten."), "Ann's words.")
    facts.add_fact(session, "a", "b", "c", wing="harbour")
    push.push(session, "harbour", target)
    erasure.forget(session, erasure.plan_forgetting(session, wing="harbour"))
    reply = push.push(session, "harbour", target)
    assert (reply["forgotten"], reply["kept"]) == (2, 2)
    assert (texts(team), len(team.store.facts.all(None))) == (["Both wrote this."], 1)
    revoke_token(team, "Bob")
    assert "kept" not in push.push(session, "harbour", target)
    assert (texts(team), team.store.facts.all(None)) == ([], [])


def test_the_file_of_trusted_certificates_is_read_on_loopback_too(home, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(home / "missing.pem"))
    with pytest.raises(HindbrainError, match="Check SSL_CERT_FILE"):
        TeamClient("https://127.0.0.1/mcp", TOKEN)


def test_a_broken_push_resumes_and_another_target_gets_everything(session, target, home, monkeypatch):
    monkeypatch.setattr(push, "_BATCH_RECORDS", 2)
    for number in range(5):
        note(session, f"Note {number}.")
    target.room = 1
    with pytest.raises(HindbrainError):
        push.push(session, "harbour", target)
    target.room = 1_000
    assert push.push(session, "harbour", target)["sent"] == 3
    with Palace(load_settings(str(home / "other.db"))) as other:
        assert push.push(session, "harbour", Target(other))["drawers"] == 5


def test_the_command_pushes_to_a_real_server_under_the_tokens_rules(session, team, home, capsys, monkeypatch):
    note(session, "\x01" * 999_000 + " The largest note.")
    note(session, "Private.", "home")
    token = create_token(team, "ann", wings=["harbour"])
    (home / "token").write_text(token + "\n", encoding="utf-8")
    with serving("--palace", home / "team.db") as server:
        assert run(["push", "--wing", "harbour", server.url, "--token-file", str(home / "token")]) == 0
        monkeypatch.setenv("HINDBRAIN_TOKEN", token)
        assert run(["push", "--wing", "home", server.url]) == 2
        assert run(["install", "claude", "--url", server.url]) == 0
        run(["doctor"])
    printed = capsys.readouterr()
    assert "Pushed harbour: added 1 drawer." in printed.out
    assert f"{server.url} accepts the token" in printed.out
    assert "403. This token writes only to these wings: harbour" in printed.err
    assert token not in printed.out + printed.err
    assert [drawer.details["author"] for drawer in team.store.drawers.each(Filter())] == ["ann"]


@pytest.mark.parametrize(
    "url",
    [
        "http://team.invalid",
        "https://a:secret@team.invalid",
        "https://team.invalid?secret",
        "https://[",
        "https://",
        "x",
    ],
)
def test_a_url_that_would_expose_a_token_is_refused_unquoted(url):
    with pytest.raises(HindbrainError) as refusal:
        server_address(url)
    assert "secret" not in str(refusal.value)


def test_the_client_waits_as_told_and_follows_no_redirect():
    paths = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path.partition("?")[0])
            self.send_response(429 if len(paths) == 1 else 307)
            self.send_header("Retry-After", "0")
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            with (
                TeamClient(f"http://127.0.0.1:{server.server_port}/team/mcp", TOKEN) as client,
                pytest.raises(HindbrainError, match="redirects"),
            ):
                client.holdings("harbour", False)
        finally:
            server.shutdown()
    assert paths == ["/team/holdings"] * 2


def test_a_wing_that_was_renamed_here_is_pushed_under_the_given_name(session, team, target):
    note(session, "The ferry leaves at six.")
    rename_wing(session, "harbour", "port")
    assert push.push(session, "harbour", target)["drawers"] == 1
    assert [drawer.wing for drawer in team.store.drawers.each(Filter())] == ["harbour"]


def test_a_pushed_conversation_is_no_evidence_of_a_project(session, team, target, home):
    team.writer.put_wing(Wing("harbour", ["path:/gone/harbour"]))
    steps = ("Ship.", transcripts.run("git push", "To example.com:team/payroll.git"), "Shipped.")
    mine(session, [str(transcripts.write(home / "a.jsonl", transcripts.claude(*steps, cwd="/gone/harbour")))])
    assert push.push(session, "harbour", target, conversations=True)["drawers"] == 3
    assert list_wings(team)["wings"][0]["remotes"] == []
