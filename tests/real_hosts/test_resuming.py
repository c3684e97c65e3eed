import json

import pytest

from support.commands import git
from support.host_drivers import Codex, briefs, captured
from support.scripted_model import Call, Say
from support.transcripts import claude as claude_records
from support.transcripts import write

GOAL = "Move the tide tables to Parquet."
CORRECTION = "No, keep one file for each month."
CONCLUSION = "The loader is written, but its test still fails."
ELSEWHERE = "Repaint the kiosk's welcome screen."


def test_work_begun_in_claude_code_is_resumed_in_codex(claude, home, scripted_model):
    codex = Codex(home, scripted_model)
    git(claude.project, "switch", "-qc", "parquet")
    for host in (claude, codex):
        host.hindbrain("install", host.name)
        host.install_hooks()
    claude.ask(GOAL, Say("I will write one big file."))
    failing = claude.shell("python3 -m unittest test_loader 2>&1 | tail -20")
    claude.ask(CORRECTION, failing, Say(CONCLUSION), resume=True)
    # After this turn, Codex's own conversation is the newest on the branch.
    codex.ask("Good morning.", Say("Ready."))
    assert {drawer.host for drawer in captured()} == {"claude", "codex"}

    turn = codex.ask("Carry on from before.", Call("mempalace_resume"), Say("Carrying on."), resume=True)

    reply = json.JSONDecoder().raw_decode(turn.last_result[turn.last_result.index('{"conversation"') :])[0]
    assert (reply["host"], reply["branch"]) == ("claude", "parquet")
    assert [request["text"] for request in reply["requests"]] == [GOAL, CORRECTION]
    assert reply["last_reply"]["text"] == CONCLUSION
    assert "test_loader" in reply["last_failure"]["command"]
    assert reply["reopen"].endswith(f"claude --resume {reply['conversation']}")


@pytest.mark.parametrize("host", ["claude", "codex"], indirect=True)
def test_a_compaction_brings_back_this_conversations_requests_and_not_a_newer_ones(host, home):
    host.install_hooks()
    host.ask(GOAL, Say("I will write one big file."))
    branch = git(host.project, "branch", "--show-current").strip()
    # Dated ahead, so that it stays the newest while this conversation goes on.
    other = claude_records(ELSEWHERE, "Done.", cwd=str(host.project), branch=branch, start="2099-01-01T00:00:00Z")
    host.hindbrain("mine", write(home / "other.jsonl", other))
    assert json.loads(host.hindbrain("conversations", "--json"))["conversations"][0]["title"] == ELSEWHERE

    turn = host.ask(CORRECTION, *host.filling_up(), Say(CONCLUSION), resume=True)

    brief = briefs(turn.requests[-1].text)
    assert 0 <= brief.find(GOAL) < brief.find(CORRECTION)
    assert ELSEWHERE not in brief
