import json

from hindbrain.hosts import copilot
from support.commands import texts_found
from support.hook_runs import Conversation, context_of, fire_in_process, fire_raw, logged
from support.transcripts import append


def test_the_end_of_a_turn_waits_for_the_transcript(session, monkeypatch):
    talk = Conversation("copilot").say("Who goes first?")

    def write_late(seconds):
        talk.say("Who goes first?", "The walrus.")
        with talk.path.open("a", encoding="utf-8") as file:
            file.write('{"type":"hook.start","data":{"input":{"timestamp":1700000000123}}}\n')

    monkeypatch.setattr(copilot.time, "sleep", write_late)
    fire_in_process(talk, "agentStop", timestamp=1700000000123)
    assert texts_found(session, "walrus") == ["The walrus."]


def test_a_transcript_that_never_catches_up_is_captured_as_it_is(session):
    assert Conversation("copilot").say("walrus").fire("stop", timestamp=1700000000123) == {}
    assert texts_found(session, "walrus") == ["walrus"]


def test_an_event_that_names_no_transcript_finds_it_and_briefs_again_after_a_compaction(home):
    talk = Conversation("copilot")
    talk.path = home / ".copilot/session-state/talk-1/events.jsonl"
    assert talk.fire("prompt", prompt="Hello", transcriptPath=None) == {}
    talk.say("The walrus goes first.", "Yes")
    append(talk.path, [{"type": "session.compaction_complete", "data": {"success": True}}])
    assert "walrus" in talk.fire("prompt", prompt="Go on", transcriptPath=None)["additionalContext"]
    assert talk.fire("prompt", prompt="Go on", transcriptPath=None) == {}
    assert logged() == ""


def test_the_payload_of_vs_code_is_understood(session):
    talk = Conversation("copilot").say("walrus")
    fields = {"session_id": talk.name, "cwd": str(talk.folder), "transcript_path": str(talk.path), "timestamp": "2026"}
    fire_raw(["copilot", "agentStop"], json.dumps(fields).encode())
    assert texts_found(session, "walrus", wing="app") == ["walrus"]
    reply = fire_raw(["copilot", "sessionStart"], json.dumps({**fields, "session_id": "next"}).encode())
    assert "walrus" in context_of(reply)
    assert reply["hookSpecificOutput"]["hookEventName"] == "SessionStart"
