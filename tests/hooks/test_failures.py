import codecs
import sqlite3
from contextlib import closing

import pytest

from driving import texts_found
from hindbrain.operations import hook_capture
from hindbrain.operations.doctor import doctor
from hindbrain.operations.status import status
from hindbrain.palace.records import Filter
from hook_driving import Conversation, context_of, fire_raw, logged


@pytest.mark.parametrize(
    ("arguments", "stdin", "reason"),
    [
        (["claude", "Stop"], b"", "nothing on stdin"),
        (["claude", "Stop"], b"{walrus", "not a JSON object"),
        (["claude", "Stop"], b"[1]", "not a JSON object"),
        (["claude", "Stop"], b"\xff\xfe\xfd", "not a JSON object"),
        (["cursor", "stop"], b'{"transcript_path": null, "workspace_roots": 3}', "named no transcript"),
        (["codex", "Stop"], b'{"transcript_path": "/no/such/file.jsonl", "cwd": []}', "no such file"),
        ([], b"{}", "takes a host"),
        (["cursor", "Stop", "--help"], b"{}", "takes a host"),
    ],
)
def test_bad_input_gets_an_empty_reply_and_a_line_in_the_log(arguments, stdin, reason):
    assert fire_raw(arguments, stdin) == {}
    assert reason in logged()
    assert "walrus" not in logged()


def test_a_byte_order_mark_is_no_obstacle(session):
    fire_raw(["cursor", "stop"], codecs.BOM_UTF8 + Conversation("cursor").say("walrus").payload())
    assert texts_found(session, "walrus", wing="app") == ["walrus"]


def test_a_conversation_that_ends_before_its_first_turn_is_no_failure():
    assert Conversation("claude").fire("end") == {}
    assert logged() == ""


def test_a_locked_palace_is_reported_and_another_conversations_hook_catches_up(session):
    with closing(sqlite3.connect(session.store.location, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert Conversation("claude").say("The walrus goes first.").fire("stop") == {}
    assert "locked" in status(session)["capture"]["claude"]["error"]
    assert not doctor(None)["healthy"]
    assert "walrus" in context_of(Conversation("codex", "talk-2").fire("start"))
    assert doctor(None)["healthy"]


def test_a_broken_config_stops_capture_and_is_logged(home, session):
    assert session.store.drawers.is_empty()
    (home / ".hindbrain" / "config.toml").write_text('capture.exclud = ["~/app"]', encoding="utf-8")
    assert Conversation("claude").say("walrus").fire("stop") == {}
    assert "capture.exclud" in logged()
    assert session.store.drawers.is_empty()


def test_a_backlog_stops_at_its_time_budget_and_the_next_run_goes_on(session):
    talk = Conversation("cursor").say(*[f"walrus {n % 7} " * 500 for n in range(500)])
    transcript = hook_capture.Transcript("cursor", str(talk.path), talk.name, str(talk.folder))
    hook_capture.capture(session, transcript, seconds=0, is_expected=True)
    assert 0 < session.store.drawers.count(Filter()) < 500
    hook_capture.catch_up(session, seconds=600)
    assert session.store.drawers.count(Filter()) == 500
