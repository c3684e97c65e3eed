import json
import subprocess

import pytest

from hindbrain.base.errors import HindbrainError
from hindbrain.operations.mine import mine
from hindbrain.operations.replies import compact_json
from hindbrain.operations.resume import resume
from hindbrain.operations.resume_text import resume_text
from hindbrain.operations.wake_up import opening_context, wake_up
from support.transcripts import assistant, claude, codex, run, tool, user, write

LATER = "2025-03-05T10:00:00Z"
FAILED_TEST = run("go test ./push/ | tail", "--- FAIL: TestPush (0.1s)\nFAIL")


@pytest.fixture
def mined(session, tmp_path):
    def add(*transcripts):
        for records in transcripts:
            mine(session, [str(write(tmp_path / f"chats/{hash(json.dumps(records))}.jsonl", records))])
        return session

    return add


def edit(path):
    return tool("Edit", {"file_path": path, "old_string": "a", "new_string": "b"})


def todos(**statuses):
    return tool("TodoWrite", {"todos": [{"content": f"{t}, twice", "status": s} for t, s in statuses.items()]})


def texts(reply):
    return [request["text"] for request in reply["requests"]]


def test_a_resume_has_what_another_agent_needs(mined):
    session = mined(
        claude(
            user("Make push retry."),
            todos(read="in_progress", write="pending"),
            tool("Agent", {"description": "Map the callers", "prompt": "Find them, model: any"}, "Two."),
            edit("/projects/app/push/retry.go"),
            edit("/tmp/scratch.go"),
            run("git commit -m 'Retry pushes'", "[main 1a2b3c4] Retry pushes"),
            assistant("It retries in retry.go. Shall I add jitter?\n\nThat is small."),
            user("yes"),
            todos(read="completed", write="in_progress"),
            FAILED_TEST,
            assistant("TestPush still fails."),
        )
    )
    reply = resume(session)
    assert (reply["title"], texts(reply)) == ("Make push retry.", ["Make push retry.", "yes"])
    assert reply["requests"][1]["after"] == "Shall I add jitter?"
    assert (reply["open_tasks"], reply["done_tasks"]) == (["[in_progress] write, twice"], ["read, twice"])
    assert (reply["files"], reply["commits"]) == (["push/retry.go"], ["1a2b3c4 Retry pushes"])
    assert reply["subagents"] == ["Map the callers"]
    assert "--- FAIL: TestPush" in reply["last_failure"]["output"]
    assert reply["last_reply"]["text"] == "TestPush still fails."
    assert reply["reopen"] == "cd /projects/app && claude --resume claude-1"
    assert "cut_off_at" not in reply and "note" not in reply
    assert all(part in resume_text(reply) for part in ("write, twice", "push/retry.go", "TestPush", "claude --resume"))


def test_tasks_follow_single_changes_and_codex_plans(mined):
    created = [
        tool("TaskCreate", {"subject": s, "description": "d"}, f"Task #{n} created") for n, s in enumerate("abc", 4)
    ]
    updates = [tool("TaskUpdate", {"taskId": n, "status": s}) for n, s in (("4", "completed"), ("6", "deleted"))]
    plan = tool("update_plan", {"explanation": "x", "plan": [{"step": "ship", "status": "pending"}]}, "Plan updated")
    session = mined(claude("go", *created, *updates), codex("go on", plan))
    assert resume(session, "claude-1")["open_tasks"] == ["[pending] b"]
    assert resume(session, "codex-1")["open_tasks"] == ["[pending] ship"]


@pytest.mark.parametrize(
    ("later", "is_mended"),
    [
        (run("go test ./push/ -count=1", "ok"), True),
        (run("go test ./...", "ok"), True),
        (run("mise run test", "ok"), True),
        (run("go test ./other/", "ok"), False),
        (run("go test ./push/ -run TestOther", "ok"), False),
        (run("go build ./...", ""), False),
        (run("mise run lint", "0 issues."), False),
    ],
)
def test_a_failure_is_mended_only_by_a_run_that_covers_it(mined, later, is_mended):
    session = mined(claude("Fix it.", FAILED_TEST, later, "Done."))
    assert (resume(session)["last_failure"] is None) == is_mended


def test_any_other_command_counts_only_as_the_last_thing_that_was_done(mined):
    rejected = run("git push", "! [rejected] main", failed=True)
    refused = run("rm -r build", "The user doesn't want to proceed with this tool use.", failed=True)
    session = mined(
        claude("Push.", rejected, run("git status"), "It was rejected.", session="last"),
        claude("Push it.", rejected, "No.", "Leave it.", "Left.", session="earlier", start=LATER),
        claude("Clean.", refused, session="refused"),
    )
    assert resume(session, "last")["last_failure"]["command"] == "git push"
    assert resume(session, "earlier")["last_failure"] is resume(session, "refused")["last_failure"] is None


def test_a_turn_that_never_ended_says_where_it_stopped(mined):
    session = mined(claude("Plan it.", "Findings. " * 50, "Go.", "Building now.", run("make", None)))
    reply = resume(session)
    assert reply["cut_off_at"]["text"] == "$ make"
    assert reply["earlier_reply"]["text"].startswith("Findings.") and reply["last_reply"]["text"] == "Building now."


def test_a_reply_to_an_earlier_request_is_not_taken_for_the_last_ones(mined):
    assert resume(mined(claude("Build.", "Built.", "Now ship.")))["note"] == "The last request got no reply."


def test_a_long_conversation_fits_and_keeps_the_goal_the_limits_and_the_end(mined):
    middle = [s for n in range(300) for s in (user(f'"Step" {n} 🎉 ' * 90), edit(f"/projects/app/{'d/' * 80}{n}.go"))]
    limit = user("Never touch the vendor folder, whatever else you do.")
    ending = [
        user("Last."),
        todos(**{f"t{n}" * 90: "pending" for n in range(200)}),
        assistant("x " * 9_000 + "Open: docs"),
    ]
    reply = resume(mined(claude(user("The goal."), limit, *middle, *ending)))
    assert len(compact_json(reply)) < 9_000
    assert texts(reply)[:2] == ["The goal.", limit.text] and texts(reply)[-1] == "Last."
    assert reply["last_reply"]["text"].endswith("Open: docs") and reply["last_reply"]["more"]
    assert f"{303 - len(reply['requests'])} requests" in reply["note"]
    assert f"{300 - len(reply['files'])} files" in reply["note"]


def test_it_prefers_this_branch_and_passes_over_the_one_that_asks(mined, tmp_path):
    app = tmp_path / "app"
    subprocess.run(["git", "init", "-qb", "retry", app], check=True)
    session = mined(
        claude("On the branch.", "Half done.", session="first", cwd=app, branch="retry"),
        codex("Where were we?", session="asking", cwd=app, branch="retry", start="2025-03-07T10:00:00Z"),
        claude("Fix a typo.", "Fixed.", session="typo", cwd=app, start=LATER),
        claude("Elsewhere.", session="foreign", start="2025-04-01T10:00:00Z"),
    )
    session.folder, session.conversation = str(app), "asking"
    reply = resume(session)
    assert (reply["conversation"], [other["title"] for other in reply["others"]]) == ("first", ["Fix a typo."])
    assert resume(session, branch="main")["conversation"] == "typo"
    with pytest.raises(HindbrainError, match="no earlier conversation on the branch 'gone'"):
        resume(session, branch="gone")
    compacted = opening_context(session, "first")
    assert "On the branch." in compacted and "typo" not in compacted and "Where were" not in compacted
    assert "typo" not in opening_context(session, "never-captured")


def test_a_branch_is_resumed_where_it_was_left(mined):
    records = claude("Retry.", "Retried.", "Now the docs.", "Written.", branch="retry")
    reply = resume(mined([*records[:2], *(record | {"gitBranch": "docs"} for record in records[2:])]), branch="retry")
    assert (texts(reply), reply["last_reply"]["text"], reply["branch"]) == (["Retry."], "Retried.", "retry")
    assert "went on to the branch docs" in reply["note"]


def test_the_brief_has_this_branchs_state_and_the_titles_of_others(mined, tmp_path):
    app = tmp_path / "app"
    subprocess.run(["git", "init", "-qb", "retry", app], check=True)
    steps = ("Make push retry on every timeout that the server sends.", todos(jitter="pending"), FAILED_TEST, "Stuck.")
    session = mined(
        claude(*steps, "go on", session="first", cwd=app, branch="retry"),
        claude("Fix a typo.", "Fixed it.", session="typo", cwd=app, start=LATER),
    )
    session.folder = str(app)
    state, _, others = wake_up(session)["brief"].partition("Other conversations:")
    assert all(part in state for part in ("user: Make push", "user: go on", "1 open task: jitter", "failing: go test"))
    assert "Fix a typo. (2025-03-05, main, typo)" in others and "Fixed it." not in others


def test_a_conversation_is_named_by_its_id_the_start_of_it_or_a_drawer(mined):
    session = mined(claude("One.", session="abcd-1111"), claude("Two.", session="abcd-2222", start=LATER))
    drawer = resume(session, "abcd-1")["requests"][0]["drawer_id"]
    assert resume(session, drawer)["conversation"] == "abcd-1111"
    with pytest.raises(HindbrainError, match="2 conversations' ids start with"):
        resume(session, "abcd")
    with pytest.raises(HindbrainError, match="no conversation 'nothing'"):
        resume(session, "nothing")


def test_the_command_to_reopen_cannot_be_steered_by_a_transcript(mined):
    session = mined(claude("a", session="x; rm -r ~"), codex("b", cwd="/projects/it's $(here)"))
    assert resume(session, "x; rm -r ~")["reopen"] == ""
    assert resume(session, "codex-1")["reopen"] == """cd '/projects/it'"'"'s $(here)' && codex resume codex-1"""


def test_a_commit_that_may_not_be_there_says_so(mined):
    elsewhere = run("cd /projects/library && git commit -m 'Export it'", "[main 1a2b3c4] Export it")
    opened = run("gh pr create -R acme/library --fill", "https://example.com/acme/library/pull/9")
    reply = resume(mined(claude("Ship.", elsewhere, opened, "Now here.", run("git commit -m 'Use it'", None))))
    assert reply["commits"] == ["1a2b3c4 Export it (in /projects/library)", "Use it (not seen to finish)"]
    assert "pull_requests" not in reply
    assert "Tool calls followed the last reply" in reply["note"]


def test_a_plan_that_was_turned_down_says_so(mined):
    refusal = "The user doesn't want to proceed with this tool use."
    reply = resume(mined(claude("Plan it.", tool("ExitPlanMode", {"plan": "# Rewrite it"}, refusal, failed=True))))
    assert "The plan was not approved" in reply["note"]
