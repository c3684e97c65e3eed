import pytest

from hindbrain.operations.mine import mine
from hindbrain.palace.calls.outcomes import checks_in, failure_start, hides_failure
from hindbrain.palace.index.passages import index_entries
from hindbrain.palace.index.tags import pulls_in
from hindbrain.palace.records import Drawer, Filter
from hindbrain.palace.tool_calls import call_of, with_result
from support.transcripts import HOSTS, START, run, write

GO_FAILURE = "--- FAIL: TestPush (0.00s)\nFAIL"


@pytest.mark.parametrize(
    ("command", "checks"),
    [
        ("cd app && CI=1 go test ./... 2>&1 | tail -5", ["go test ./..."]),
        ("timeout 60 uv run python -m pytest -k 'a or b' > out.log; echo $?", ["pytest -k 'a or b'"]),
        (".venv/bin/mypy . && npx tsc --noEmit || true", ["mypy .", "tsc --noEmit"]),
        ("for os in a b; do GOOS=$os go vet; done", ["go vet"]),
        ("mise exec -- golangci-lint run; mise run test:ci", ["golangci-lint run", "mise run test:ci"]),
        ("make; ./gradlew :app:testDebug; mvn install", ["make", "gradlew :app:testDebug", "mvn install"]),
        ("pnpm --filter web test; ./scripts/run-tests.sh", ["pnpm --filter web test", "run-tests.sh"]),
        ("go run ./cmd/test; npm install jest; npm ci; make clean; pytest --version", []),
        ("grep -rn 'go test' . | head; which pytest; git commit -m 'make test'", []),
        ("cat > a.sh <<EOF\ngo test\nEOF", []),
        ("", []),
    ],
)
def test_the_checks_in_a_command_line(command, checks):
    assert checks_in(command) == checks


@pytest.mark.parametrize(
    ("command", "failure", "success"),
    [
        ("go test ./...", GO_FAILURE, "--- PASS: TestFail (0.00s)\n    a_test.go:7: error: refused\nok  app"),
        ("go build ./...", "a.go:3:2: undefined: b", "a.go:3:6: can inline b"),
        ("golangci-lint run", "2 issues:", "0 issues."),
        ("mise run lint", "[lint:go] ERROR task failed", "[lint:go] 0 issues."),
        ("pytest", "=== 1 failed, 3 passed in 0.2s ===", "=== 3 passed, 1 xfailed in 0.2s ==="),
        ("ruff check --fix", "Found 2 errors.", "Found 2 errors (2 fixed, 0 remaining)."),
        ("npm test", "Tests:       1 failed, 2 passed, 3 total", "Tests:       3 passed, 3 total"),
        ("npx vitest run", "      Tests  2 failed | 1 passed (3)", "      Tests  3 passed (3)"),
        ("npx tsc", "a.ts(1,2): error TS2304: Cannot find name 'b'.", "Found 0 errors."),
        ("npx eslint .", "✖ 2 problems (1 error, 1 warning)", "✖ 1 problem (0 errors, 1 warning)"),
        ("cargo test", "test result: FAILED. 1 passed; 1 failed", "test result: ok. 2 passed; 0 failed"),
        ("make", "make: *** [Makefile:2: all] Error 1", "a.c:1:2: warning: unused"),
        ("./gradlew build", "BUILD FAILED in 2s", "BUILD SUCCESSFUL in 2s"),
        ("mvn verify", "[INFO] BUILD FAILURE", "[INFO] Tests run: 2, Failures: 0, Errors: 0"),
        ("dotnet test", "Failed!  - Failed:     1, Passed:     2", "Passed!  - Failed:     0, Passed:     3"),
        ("bundle exec rspec", "3 examples, 1 failure", "3 examples, 0 failures"),
    ],
)
@pytest.mark.parametrize("ending", [" 2>&1 | tail", " || true", "; echo done", " > out.log; tail out.log"])
def test_a_toolchains_failure_is_told_from_its_success(command, failure, success, ending):
    assert [hides_failure(command + ending, f"start\n{end}\n", 0) for end in (failure, success)] == [True, False]


@pytest.mark.parametrize(
    "command",
    [
        "cat ci.log | tail",
        "git log | head",
        "gh run view 7 --log | grep FAIL",
        "go vet | head; docker logs app",
        "go build | head; tail old.log",
        "go test ./... && echo done",
    ],
)
def test_a_printed_log_and_a_check_that_exited_with_0_are_no_failures(command):
    assert not hides_failure(command, GO_FAILURE, 0)


def ends(session):
    return [
        (call.outcome, call.exit_code) for call in map(call_of, session.store.drawers.each(Filter(kinds=("tool",))))
    ]


def test_a_hidden_failure_is_stored_as_one_and_keeps_its_exit_code(session, tmp_path):
    steps = [run("go test | tail", GO_FAILURE), run("cat a.log", GO_FAILURE), run("rg b", failed=True), run("ls", None)]
    mine(session, [str(write(tmp_path / "a.jsonl", HOSTS["codex"]("Go.", *steps)))], embed=False)
    assert ends(session) == [("failed", 0), ("ok", 0), ("failed", 1), ("unknown", None)]
    # A 0.1.0 server refuses a drawer with any other number among its details.
    numbers = {
        key for d in session.store.drawers.each(Filter()) for key, item in d.details.items() if type(item) is int
    }
    assert numbers == {"call_chars"}


def test_a_call_that_was_stored_as_ok_is_judged_at_the_next_mine_without_its_transcript(session, tmp_path):
    call = Drawer("old", "app", "conversations", "tool", "$ go test | tail", details={"action": "run", "outcome": "ok"})
    call = with_result(call._replace(said_at=START), GO_FAILURE)
    session.store.drawers.add([(call, index_entries(call))])
    mine(session, [str(write(tmp_path / "a.jsonl", HOSTS["claude"]("Hello.")))], embed=False)
    assert ends(session) == [("failed", 0)]


def test_a_check_is_found_behind_any_launcher():
    assert checks_in("command pytest -q 2>&1; command -v mypy") == ["pytest -q"]


def test_a_failure_starts_at_its_own_line_after_any_number_of_blank_ones():
    assert failure_start("\n" * 200_000 + GO_FAILURE) == 200_000


def test_long_runs_of_one_character_are_passed_over():
    assert pulls_in("a" * 200_000 + " https://example.com/o/ferry/pull/7") == [("ferry", "7")]
    assert not hides_failure(f"go test | tail; echo '{'>' * 200_000}x'; cat old.log", GO_FAILURE, 0)
