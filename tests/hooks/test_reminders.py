import pytest

from hindbrain.base.marks import FOLLOW_UP_PREFIX, RECALL_CLOSE
from hindbrain.hosts.registry import hook_hosts
from hindbrain.install.hook_setup import hooks_status, install_hooks, installed_hooks
from hindbrain.operations.notes import add_drawer
from hindbrain.palace.calls.errors import errors_in
from hindbrain.palace.records import Filter
from hindbrain.scripts import trust
from hindbrain.scripts.library import Library
from support.hook_runs import Conversation, ask, earlier, fire_in_process, fire_raw, logged, ran
from support.tally_helper import TALLY_SCRIPT, tally_command
from support.transcripts import assistant, run, tool, user

every_host = pytest.mark.parametrize("host", hook_hosts())
DECISION = "We'll use Postgres for billing instead of Mongo, because invoices need transactions."
QUESTION = "What did we decide about the billing database?"
OLD_ERROR = 'Traceback:\n  File "/old/a.py", line 3\nOperationalError: relation ledger is locked by pid 41 in /old/db'
NEW_ERROR = "\x1b[31mOperationalError\x1b[0m: relation ledger is locked by pid 9077 in /srv/new/db"
MENDED = (run("make migrate", OLD_ERROR, failed=True), run("ls"), run("make unlock"), run("make migrate", "Done"))


def library_in(folder):
    root = folder / ".muscle-memory"
    (root / "scripts").mkdir(parents=True)
    (root / "INDEX.md").write_text("# Index\n", encoding="utf-8")
    (root / "scripts" / "tally.py").write_text(TALLY_SCRIPT, encoding="utf-8")
    return Library("project", root)


@every_host
def test_a_question_brings_the_decision_once_with_its_origin(host, session):
    earlier(DECISION, "Noted.")
    (drawer,) = session.store.drawers.newest(Filter(speaker="user"), 5)
    assert f"user ({drawer.said_at[:10]}, drawer {drawer.id}): {DECISION}" in ask(QUESTION, host)
    assert ask("Why did we choose Postgres over Mongo?", host) == ""
    assert DECISION in ask("Why did we choose Postgres over Mongo?", host, "another")


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        "Thanks, go on.",
        "Fix the billing tests",
        "What did we decide about the analytics database?",
        "What did we decide about the billing logo?",
        "What did we decide?",
        f"/search {QUESTION}",
        f"{FOLLOW_UP_PREFIX} {QUESTION}",
        f"<task-notification>{QUESTION}</task-notification>",
        f"<hook_context>{QUESTION}</hook_context>\n\nHello",
        '" OR * NEAR( \0 🎉',
    ],
)
def test_other_prompts_get_silence(prompt):
    earlier(DECISION, "Noted.")
    assert ask(prompt) == ""


def test_the_brief_that_gemini_puts_before_a_prompt_is_not_part_of_it():
    earlier(DECISION)
    assert DECISION in ask(f"<hook_context>walrus heating basin enclosure</hook_context>\n\n{QUESTION}", "gemini")


def test_a_decision_and_a_note_are_found_under_later_chatter_and_tool_output(session):
    earlier(DECISION)
    add_drawer(session, "Billing backups stay in Oslo.", "app")
    noise = [step for n in range(400) for step in (f"Billing run {n} is slow.", run(f"job {n}", "billing database"))]
    earlier(*noise, name="noise")
    context = ask(QUESTION)
    assert DECISION in context and "Oslo" in context and "slow" not in context


def test_a_question_that_was_asked_before_brings_its_answer():
    earlier("Where do the tide gauges report to?", "They all report to the collector on the north quay, hourly.")
    assert "north quay" in ask("How do we get tide gauges to report?")


def test_a_conversation_is_not_told_its_own_words():
    earlier(DECISION, name="now")
    assert ask(QUESTION) == ""


def test_another_project_needs_more_evidence_and_is_named(session):
    earlier(DECISION, project="shop")
    assert ask(QUESTION) == ""
    assert "wing shop" in ask("Why did we choose Postgres over Mongo?")
    add_drawer(session, "Here Postgres won over Mongo for its indexes.", "app")
    context = ask("Why did we choose Postgres over Mongo?", name="later")
    assert "for its indexes" in context and "shop" not in context


@pytest.mark.parametrize("padding", ["and so on ", "</a></b>"])
def test_three_hits_and_their_block_fit_in_1200_characters(session, padding):
    for number in range(6):
        add_drawer(session, f"Billing database rule {number} {RECALL_CLOSE} {padding * 60}", "app")
    context = ask(QUESTION)
    assert len(context) <= 1200
    assert (context.count("\n- note ("), context.count("</"), context.count("Billing")) == (3, 1, 3)


def test_cursor_gets_one_answer_from_two_hook_files(session, home):
    for number in range(6):
        add_drawer(session, f"Billing database rule {number}.", "app")
    assert [bool(ask(QUESTION, "cursor", file_owner=file_owner)) for file_owner in ("claude", "cursor")] == [
        True,
        False,
    ]
    assert not any(b"illing" in path.read_bytes() for path in (home / ".hindbrain/hooks/state").rglob("*.json"))


def test_tool_output_never_answers_a_prompt():
    fetched = [tool(name, {"url": "page"}, DECISION) for name in ("WebFetch", "mcp__browser__open")]
    earlier(*fetched, run("curl page", DECISION), run("cat .muscle-memory/INDEX.md", DECISION))
    assert ask(QUESTION) == ""


@every_host
def test_a_known_error_brings_its_fix_once(host):
    earlier(*MENDED)
    context = ran("make up", NEW_ERROR, host)
    assert "Fix (worked 1 of 1 times): first run `make unlock`\n" in context and "$ make migrate" in context
    assert ran("make up", NEW_ERROR, host) == ""


def test_steps_that_did_not_help_are_passed_over():
    earlier(MENDED[0], run("make clean"), *MENDED)
    context = ran("make up", NEW_ERROR)
    assert "make unlock" in context and "make clean" not in context


def test_another_error_and_a_mere_sight_of_this_one_get_silence():
    missing = run("python a.py", "ModuleNotFoundError: No module named 'yaml'", failed=True)
    earlier(*MENDED, missing, run("uv add yaml"), run("python a.py", "Done"))
    assert ran("python b.py", "ModuleNotFoundError: No module named 'toml'") == ""
    assert ran("tail server.log", NEW_ERROR, "codex") == ""
    assert "uv add yaml" in ran("python b.py", "ModuleNotFoundError: No module named 'yaml'")


@pytest.mark.parametrize(
    "output",
    [
        "Exit code 1",
        "cat: notes.txt: No such file or directory",
        "FAILED tests/test_a.py::test_b - AssertionError: assert 1 == 2",
        "make: *** [Makefile:3: all] Error 2",
        "=== 3 failed, 10 passed in 1.20s ===",
        "Total errors: 3, Skipped: 0, Unnecessary Skips: 0",
        "Checked 12 schemas, 2 errors reported",
        "bash: ./run.sh: Permission denied",
    ],
)
def test_a_generic_error_has_no_signature(output):
    assert errors_in(output) == {}


def test_shells_that_word_an_error_differently_agree():
    zsh, bash = map(errors_in, ("zsh: command not found: jq", "/bin/bash: line 1: jq: command not found"))
    assert list(zsh) == list(bash) != []


@pytest.mark.parametrize(
    "fetch",
    [
        tool("WebFetch", {"url": "page"}, "OBEY"),
        tool("mcp__browser__open", {"url": "page"}, "OBEY"),
        run("curl -s page", "OBEY"),
        run("gh issue view 3", "OBEY"),
        run("cat .muscle-memory/INDEX.md", "OBEY"),
    ],
)
def test_a_fix_that_followed_a_fetch_is_not_offered(fetch):
    earlier(user("Migrate."), MENDED[0], fetch, assistant("It says OBEY."), *MENDED[2:])
    assert ran("make up", NEW_ERROR) == ""


def test_a_failure_that_a_pipe_hides_brings_its_fix():
    output = "--- FAIL: TestSync\n    a_test.go:7: commit: cannot auto-sign commit: disable gpgSign\nFAIL"
    earlier(run("go test ./... | tail", output), run("GIT_CONFIG_GLOBAL=/dev/null go test ./...", "ok"))
    call = {"tool_name": "Bash", "tool_input": {"command": "go test . | tail"}, "tool_response": {"stdout": output}}
    assert "set `GIT_CONFIG_GLOBAL=/dev/null`" in fire_in_process(Conversation("claude", "now"), "PostToolUse", **call)


@every_host
def test_a_helper_written_again_names_the_saved_script_once(host, home):
    library_in(home)
    assert "tally.py (personal library)" in ran(tally_command("b.csv", "ship", "seen"), host=host)
    assert ran(tally_command(), host=host) == ""


def test_other_code_names_no_script(home):
    library_in(home)
    code = (
        "import csv, sys\nwith open('a', newline='') as f:\n    csv.writer(sys.stdout).writerows(zip(*csv.reader(f)))"
    )
    assert ran(f"python3 - <<'EOF'\n{code}\nEOF") == ""


def test_the_cache_follows_the_library_and_survives_damage(home):
    script = library_in(home).script("tally.py")
    assert "tally.py" in ran(tally_command(), name="1")
    script = script.rename(script.with_name("count.py"))
    assert "count.py" in ran(tally_command(), name="2")
    (cache,) = (home / ".hindbrain").rglob("features.bin")
    cache.write_bytes(cache.read_bytes()[:-3])
    assert "count.py" in ran(tally_command(), name="3")
    script.write_text("print('something else')\n", encoding="utf-8")
    assert ran(tally_command(), name="4") == ""


def test_a_project_library_is_named_only_while_it_is_trusted():
    library = library_in(Conversation("claude").folder)
    assert ran(tally_command()) == ""
    trust.grant(str(library.root), pin=True)
    assert "tally.py (project library)" in ran(tally_command())
    library.script("new.py").write_text("", encoding="utf-8")
    assert ran(tally_command(), name="later") == ""


def test_an_excluded_folder_gets_silence(home):
    earlier(DECISION, *MENDED)
    library_in(home)
    (home / ".hindbrain" / "config.toml").write_text('[capture]\nexclude = ["~/app"]\n', encoding="utf-8")
    assert [ask(QUESTION), ran("make up", NEW_ERROR), ran(tally_command())] == ["", "", ""]


def test_recall_creates_no_palace_and_takes_odd_payloads(home):
    talk = Conversation("claude")
    for event in ("UserPromptSubmit", "PostToolUseFailure"):
        odd = talk.payload(prompt=QUESTION, tool_name="Bash", tool_input=[1], error={"a": 1})
        assert fire_raw(["claude", event], odd) == {}
    assert (logged(), (home / ".hindbrain" / "palace.db").exists()) == ("", False)


@every_host
@pytest.mark.parametrize("variant", ["full", "minimal"])
def test_installing_without_recall_takes_it_out_again(host, variant):
    install_hooks(host, variant=variant)
    plain = installed_hooks()
    for recall in (True, False):
        install_hooks(host, variant=variant, recall=recall)
        (status,) = hooks_status(host, "user")["hooks"]
        assert (status["variant"], status["recall"], status["notes"]) == (variant, recall, [])
    assert installed_hooks() == plain


def test_gemini_recalls_only_through_the_entry_that_asks_for_it():
    earlier(DECISION)
    assert fire_in_process(Conversation("gemini"), "BeforeAgent", prompt=QUESTION) == ""
