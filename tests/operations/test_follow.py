import os
from contextlib import contextmanager
from pathlib import Path

import pytest

from hindbrain.base.errors import HindbrainError
from hindbrain.base.log import recent_lines
from hindbrain.base.settings import load_settings
from hindbrain.ingest.chats.capture import Capture
from hindbrain.install.following import set_following
from hindbrain.operations.follow import Follower, following_lock
from hindbrain.operations.session import Palace
from hindbrain.palace.records import Filter
from hindbrain.team.tokens import create_token
from support.commands import COMMAND
from support.databases import HermesDatabase
from support.stdio_client import stdio_client
from support.team_servers import Member, http_client, serving
from support.transcripts import append, claude, codex, write

PATIENCE = 60  # Turns a hang into a failure.


@pytest.fixture(autouse=True)
def transcript(home):
    set_following(True)
    return write(home / ".claude/projects/app/a.jsonl", claude("The gauge reads in bar."))


@pytest.fixture
def opened(monkeypatch):
    """The names of the files that were handed to a capture."""
    names, capture = [], Capture.transcript
    monkeypatch.setattr(Capture, "transcript", lambda self, path: names.append(Path(path).name) or capture(self, path))
    return names


@contextmanager
def following(palace):
    follower = Follower(palace)
    follower.start()
    yield follower
    follower.stop()


def caught_up(follower, palace):
    assert follower.catch_up(PATIENCE)
    return sorted(drawer.text for drawer in palace.store.drawers.newest(Filter(), 100))


def settle(folder):
    """Makes folders look long unchanged, so that their listings are trusted."""
    for parent, _, _ in os.walk(folder):
        os.utime(parent, (1e9, 1e9))


def test_new_lines_files_folders_and_hosts_are_taken_in_and_nothing_else_is_read(home, session, transcript, opened):
    with following(session.palace) as follower:
        settle(home / ".claude")
        assert caught_up(follower, session.palace) == caught_up(follower, session.palace) == ["The gauge reads in bar."]
        append(transcript, claude("The gauge reads in bar.", "Noted.")[1:])
        assert "Noted." in caught_up(follower, session.palace)
        for name in ("app/b", "other/c"):
            write(home / f".claude/projects/{name}.jsonl", claude(name, session=name))
            assert name in caught_up(follower, session.palace)
        write(home / ".codex/sessions/2025/03/04/rollout-d.jsonl", codex("From Codex."))
        transcript.unlink()
        assert "From Codex." in caught_up(follower, session.palace)
    assert opened == ["a.jsonl", "a.jsonl", "b.jsonl", "c.jsonl", "rollout-d.jsonl"]


def test_the_newest_history_comes_first(home, session, transcript, opened):
    for name, age in (("b", 2e9), ("c", 1e9)):
        os.utime(write(transcript.with_stem(name), claude(name, session=name)), (age, age))
    os.utime(transcript, (1.5e9, 1.5e9))
    with following(session.palace) as follower:
        assert len(caught_up(follower, session.palace)) == 3
    assert opened == ["b.jsonl", "a.jsonl", "c.jsonl"]


def test_a_running_server_obeys_the_switch(session, transcript):
    set_following(False)
    with following(session.palace) as follower:
        assert caught_up(follower, session.palace) == []
        set_following(True)
        assert caught_up(follower, session.palace) == ["The gauge reads in bar."]
        set_following(False)
        write(transcript.with_stem("b"), claude("Unheard.", session="b"))
        assert caught_up(follower, session.palace) == ["The gauge reads in bar."]


def test_switching_off_stops_the_reading_of_a_large_database(home, session, transcript, monkeypatch):
    transcript.unlink()
    database, capture = HermesDatabase(home), Capture.transcript
    for chat, count in (("first", 300), ("second", 1)):
        database.begin(chat, "/work/ferry")
        for _ in range(count):
            database.say(chat, "user", chat)
    database.connection.close()
    monkeypatch.setattr(Capture, "transcript", lambda *call: (set_following(False) for _ in capture(*call)))
    with following(session.palace) as follower:
        assert set(caught_up(follower, session.palace)) == {"first"}


def test_an_exclusion_holds_at_once_costs_later_servers_nothing_and_can_be_lifted(home, session, transcript, opened):
    config = home / ".hindbrain/config.toml"
    with following(session.palace) as follower:
        caught_up(follower, session.palace)
        config.write_bytes(b"[capture]\nfollow = true\nexclude = ['~/diary']")
        write(transcript.with_stem("b"), claude("Dear diary.", session="b", cwd=str(home / "diary")))
        assert caught_up(follower, session.palace) == ["The gauge reads in bar."]
    with following(session.palace) as follower:
        assert caught_up(follower, session.palace) == ["The gauge reads in bar."]
        assert opened.count("b.jsonl") == 1
        config.write_bytes(b"capture.follow = true")
        assert "Dear diary." in caught_up(follower, session.palace)


def test_a_broken_config_stops_the_capture_and_is_logged_once(home, session):
    (home / ".hindbrain/config.toml").write_bytes(b"[capture]\nfollow = true\nexclud = ['~/diary']")
    with following(session.palace) as follower, pytest.raises(HindbrainError, match="unknown key"):
        follower.catch_up()
    with Palace(session.settings._replace(follows=False)) as palace, following(palace) as follower:
        assert caught_up(follower, palace) == caught_up(follower, palace) == []
    assert ["unknown key" in line for line in recent_lines(9)] == [True]


def test_an_unreadable_file_is_logged_once_and_stops_no_other(session, transcript):
    transcript.with_stem("junk").write_bytes(b"\0\1\2")
    with following(session.palace) as follower:
        assert caught_up(follower, session.palace) == caught_up(follower, session.palace) == ["The gauge reads in bar."]
    assert ["junk.jsonl was not read" in line for line in recent_lines(9)] == [True]


def test_a_bug_that_one_file_sets_off_does_not_keep_older_files_out(session, transcript, monkeypatch):
    os.utime(transcript, (1e9, 1e9))
    bad, capture = str(write(transcript.with_stem("b"), claude("Unheard.", session="b"))), Capture.transcript
    monkeypatch.setattr(Capture, "transcript", lambda self, path: None if path == bad else capture(self, path))
    with following(session.palace) as follower:
        assert caught_up(follower, session.palace) == ["The gauge reads in bar."]
    assert ["b.jsonl was not read: TypeError" in line for line in recent_lines(9)] == [True]


def test_while_another_process_reads_a_call_goes_on_and_the_reading_waits_its_turn(session):
    with following(session.palace) as follower:
        with following_lock(session.settings.home):
            assert not follower.catch_up(0.2)
            assert session.store.drawers.is_empty()
        assert caught_up(follower, session.palace) == ["The gauge reads in bar."]


def test_a_palace_opened_by_flag_is_not_filled(home):
    with Palace(load_settings(str(home / "a colleague's.db"))) as palace, following(palace) as follower:
        assert caught_up(follower, palace) == []


def test_a_shared_database_is_not_even_opened(monkeypatch, opened):
    monkeypatch.setenv("HINDBRAIN_PALACE", "postgresql:///team?host=/nowhere")
    with Palace(load_settings()) as palace, following(palace) as follower:
        assert follower.catch_up(PATIENCE)
    assert opened == recent_lines(9) == []


def test_a_server_finds_what_was_said_before_and_after_it_started(transcript):
    def found(query):
        # A busy machine can outlast one call's wait.
        replies = (client.call("mempalace_search", query=query)["results"] for _ in range(PATIENCE))
        return [hit["text"] for hit in next(filter(None, replies), [])]

    with stdio_client(COMMAND) as client:
        assert found("gauge") == ["The gauge reads in bar."]
        write(transcript.with_stem("b"), claude("Ferries leave at six.", session="b"))
        assert found("ferries") == ["Ferries leave at six."]


def test_a_team_server_never_shares_its_machines_history(session):
    token = create_token(session, "ann")
    with serving() as server, http_client(server.url) as http:
        assert Member(http, token).call("search", query="gauge")["results"] == []
    assert session.store.drawers.is_empty()
