"""Titles, branches and the ends of long commands, whether a transcript is read at once or as it grows."""

import json

import pytest

from hindbrain.base.settings import load_settings
from hindbrain.operations import erasure
from hindbrain.operations.mine import mine
from hindbrain.operations.session import Palace, Session
from hindbrain.operations.transfer import merge_records, records_of
from hindbrain.palace.records import HOST_TITLE, USER_TITLE, Conversation, Filter
from hindbrain.palace.tool_calls import call_of
from hindbrain.work.conversations import title_of
from support.commands import files_holding
from support.transcripts import claude, codex, codex_event, gemini, long_command, poll, run, tool, user, write


@pytest.fixture(params=["at once", "as it grows"])
def take(request, session, tmp_path):
    def take(records, name="talk.jsonl"):
        for count in range(len(records) if request.param == "at once" else 1, len(records) + 1):
            mine(session, [str(write(tmp_path / name, records[:count]))], "convos", embed=False)
        return sorted(session.store.drawers.each(Filter()), key=lambda drawer: drawer.position)

    return take


def titles(session):
    return [record.title for record in session.store.conversations.all()]


def generated(title):
    return {"type": "ai-title", "aiTitle": title, "sessionId": "claude-1"}


def custom(title):
    return {"type": "custom-title", "customTitle": title, "sessionId": "claude-1"}


def summary(title, leaf=None):
    return {"type": "summary", "summary": title, "leafUuid": leaf or claude("Hello.")[-1]["uuid"]}


@pytest.mark.parametrize(
    ("records", "title"),
    [
        (claude("Hello."), ""),
        (claude("Hello.", summary("Ours"), summary("Another's", "elsewhere")), "Ours"),
        (claude("Hello.", generated("First"), generated("Second"), summary("Ours")), "Second"),
        (claude("Hello.", custom("Old"), custom("部署\n plan"), "Hi.", generated("Later")), "部署\n plan"),
        (codex("Hello.", codex_event("thread_name_updated", thread_id="codex-1", thread_name="Ours")), "Ours"),
        (codex("Hello.", codex_event("thread_name_updated", thread_id="parent", thread_name="Theirs")), ""),
        ([*gemini("Hello."), {"$set": {"summary": "Greeting"}}], "Greeting"),
    ],
)
def test_the_best_and_latest_title_stands(session, take, records, title):
    take(records)
    assert titles(session) == [title]


def test_codex_names_a_thread_in_its_index(session, take, tmp_path):
    names = [("codex-1", "Old"), ("codex-1", "New"), ("codex-2", "Other")]
    write(tmp_path / "session_index.jsonl", [{"id": key, "thread_name": name} for key, name in names])
    take(codex("Hello."), "sessions/2025/rollout.jsonl")
    assert titles(session) == ["New"]


@pytest.mark.parametrize(
    ("value", "title"),
    [("Plain", "Plain"), ("'It''s: one'", "It's: one"), ('"A \\"b\\""', 'A "b"'), ("|-\n  One\n  Two", "")],
)
def test_copilot_names_a_session_in_its_workspace(session, take, tmp_path, value, title):
    (tmp_path / "workspace.yaml").write_text(f"id: s\nname: {value}\nuser_named: true\n", encoding="utf-8")
    take([{"type": "user.message", "id": "1", "data": {"content": "Hello."}}], "events.jsonl")
    assert titles(session) == [title]


NODE = {"message": {"author": {"role": "user"}, "content": {"parts": ["Hello."]}}}
PARTS = {"info": {"role": "user"}, "parts": [{"type": "text", "id": "p", "text": "Hello."}]}


@pytest.mark.parametrize(
    ("document", "title"),
    [
        ([{"id": "c", "title": "Ferries", "mapping": {"a": NODE}}], "Ferries"),
        ([{"id": "c", "title": "New chat", "mapping": {"a": NODE}}], ""),
        ([{"uuid": "c", "name": "Ferries", "chat_messages": [{"sender": "human", "text": "Hello."}]}], "Ferries"),
        ({"info": {"id": "ses_1", "title": "Ferries"}, "messages": [PARTS]}, "Ferries"),
        ({"info": {"id": "ses_1", "title": "New session - 2025-03-04"}, "messages": [PARTS]}, ""),
        ({"creationDate": 1, "requests": [{"message": "Hello."}], "customTitle": "Ferries"}, "Ferries"),
    ],
)
def test_a_document_gives_its_title_unless_that_is_a_placeholder(session, tmp_path, document, title):
    (tmp_path / "talk.json").write_text(json.dumps(document), encoding="utf-8")
    mine(session, [str(tmp_path / "talk.json")], "convos", embed=False)
    assert titles(session) == [title]


@pytest.mark.parametrize("step", [1, -1])
def test_imports_agree_on_a_title_in_any_order(session, take, location, step):
    take(claude("Hello.", generated("First")))
    given = [("Old", USER_TITLE, "2025-01-01"), ("New", USER_TITLE, "2025-01-02"), ("Made", HOST_TITLE, "2026-01-01")]
    others = [Conversation("claude", "claude-1", title=a, title_rank=b, titled_at=c) for a, b, c in given]
    with Palace(load_settings(location)) as palace:
        other = Session(palace)
        merge_records(other, records_of(session, Filter()), "The export")
        assert titles(other) == ["First"]
        merge_records(other, others[::step], "The export")
        assert titles(other) == ["New"]


def test_a_title_is_redacted_and_forgotten_like_text(session, take, home):
    secret = "ghp_" + "aB3dE6gH9" * 4
    take(claude("Hello.", custom(f"Walrusgate {secret}")))
    assert titles(session) == ["Walrusgate [redacted:github-token]"]
    erasure.forget_text(session, erasure.keys_of_text("Walrusgate"))
    assert titles(session) == ["[redacted:text] [redacted:github-token]"]
    assert files_holding(home / ".hindbrain", "Walrusgate") == []
    erasure.forget(session, erasure.plan_forgetting(session, conversation="claude-1"))
    assert titles(session) == []


def test_a_forgotten_text_of_two_lines_leaves_the_title(session, take, home):
    take(claude("Hello.", custom("Use Walrusgate\n  Harbour")))
    assert title_of(session.store, "claude", "claude-1") == "Use Walrusgate Harbour"
    erasure.forget_text(session, erasure.keys_of_text("Walrusgate\n  Harbour"))
    assert titles(session) == ["Use [redacted:text]"]
    assert files_holding(home / ".hindbrain", "Walrusgate") == []


def ended(output, code):
    return codex_event("exec_command_end", call_id="long", aggregated_output=output, exit_code=code)


@pytest.mark.parametrize(
    ("later", "end"),
    [
        (poll("two\n"), ("one\n", "unknown", None)),
        ([*poll("two\n"), *poll("three\n", code=0)], ("one\ntwo\nthree\n", "ok", 0)),
        ([ended("one\ntwo\n", 2), *poll("two\n", code=2)], ("Exit code 2\none\ntwo\n", "failed", 2)),
        ([user("And now?"), ended("two\n", 0)], ("one\ntwo\n", "ok", 0)),
        ([ended("", 0)], ("one\n", "ok", 0)),
        (poll("FAIL\n", code=0), ("one\nFAIL\n", "failed", 0)),
    ],
)
def test_a_long_command_gets_its_whole_output_and_its_exit_code(take, later, end):
    call = call_of(take(codex("Test it.", *long_command("go test | cat", "one\n"), *later))[1])
    assert (call.command, call.result, call.outcome, call.exit_code) == ("go test | cat", *end)


@pytest.mark.parametrize(("success", "outcome"), [(True, "ok"), (False, "failed")])
def test_a_patch_has_the_outcome_of_its_end(take, success, outcome):
    *records, result = codex("Edit it.", tool("apply_patch", {"input": "*** Begin Patch"}, "Some words."))
    end = codex_event("patch_apply_end", call_id=result["payload"]["call_id"], success=success)
    assert call_of(take([*records, end, result])[1]).outcome == outcome


@pytest.mark.parametrize(
    ("step", "branch"),
    [
        (run("git switch -c new", "Switched to a new branch 'new'"), "new"),
        (run("git checkout -b new && make", "Switched to a new branch 'new'\nError", failed=True), "new"),
        (run("git checkout -q new"), "new"),
        (run("git status; git branch -m new", "On branch main"), "new"),
        (run("gh pr checkout 7", "Switched to branch 'new'"), "new"),
        (run("cd /projects/app/src && git commit -m a", "[new 1a2b3c4] a"), "new"),
        (run("git status -sb", "## new...origin/new"), "new"),
        (run("git switch -c new | cat", "fatal: a branch named 'new' already exists"), "main"),
        (run("git checkout Makefile", "Updated 1 path from the index"), "main"),
        (run("git branch -m other new"), "main"),
        (run("cd ../lib && git status", "On branch new"), "main"),
        (run("git -C /projects/app2 switch new", "Switched to branch 'new'"), "main"),
        (tool("exec_command", {"cmd": "git status", "workdir": "/tmp/lib"}, "On branch new"), "main"),
        (run("cat notes.txt", "On branch new"), "main"),
    ],
)
def test_the_branch_follows_git_in_this_checkout(take, step, branch):
    assert [drawer.branch for drawer in take(codex("Go.", step, "Done."))] == ["main", branch, branch]


def test_a_rebase_in_claude_code_stays_on_its_branch(take):
    records = claude("Rebase.", "Done.", branch="new")
    records[-1]["gitBranch"] = "HEAD"
    assert [drawer.branch for drawer in take(records)] == ["new", "new"]


def test_drawers_that_were_stored_on_the_first_branch_are_mended_by_a_second_reading(session, take):
    records = codex("Go.", run("git switch -q new"), "Done.")
    drawers = take(records)
    session.writer.replace([session.writer.prepare(drawer._replace(branch="main")) for drawer in drawers])
    assert [drawer.branch for drawer in take(records, "moved.jsonl")] == ["main", "new", "new"]
