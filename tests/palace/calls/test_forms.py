import pytest

from hindbrain.palace.calls.forms import runs_in
from hindbrain.palace.tool_calls import ToolCall


def runs(command, result="", outcome="ok"):
    return runs_in(ToolCall("run", f"$ {command}", result, outcome))


@pytest.mark.parametrize(
    ("typed", "use", "form"),
    [
        ("cd /projects/app && npm test 2>&1 | tail -20", "test", "npm test"),
        ("CI=1 npm test -- --runInBand src/a.test.ts", "test", "CI=1 npm test -- --runInBand"),
        ("npm test -- -t 'adds up'", "test", "npm test"),
        ("npm -w web run build", "build", "npm -w web run build"),
        ("npm run dev", "run", "npm run dev"),
        ("npx tsc --noEmit", "lint", "npx tsc --noEmit"),
        ("npx vitest run", "test", "npx vitest run"),
        ("pnpm format:check", "format", "pnpm format:check"),
        ("npm publish --access public", "release", "npm publish --access public"),
        ("timeout 60 uv run pytest -xq tests/test_a.py::test_b --tb=short", "test", "uv run pytest"),
        (".venv/bin/python -m pytest -m 'not slow' tests/", "test", ".venv/bin/python -m pytest -m 'not slow' tests/"),
        ("source .venv/bin/activate && pytest -k a", "test", "source .venv/bin/activate && pytest"),
        ("export PYTHONPATH=src; pytest > out.log", "test", "PYTHONPATH=src pytest"),
        ("uv run ruff check .", "lint", "uv run ruff check ."),
        (
            "cargo test --workspace --features cli parses -- --nocapture",
            "test",
            "cargo test --workspace --features cli",
        ),
        ("cargo clippy --all-targets -- -D warnings", "lint", "cargo clippy --all-targets -- -D warnings"),
        ("cargo +nightly fmt --check", "format", "cargo +nightly fmt --check"),
        ("cargo run --bin app -- input.txt", "run", "cargo run --bin app"),
        ("make run", "run", "make run"),
        ("make -j8", "build", "make"),
        ("make -j 8", "build", "make"),
        ("make -C lib check V=1", "test", "make -C lib check V=1"),
        ("make release VERSION=1.2.0", "release", "make release"),
        ("env GOCACHE=/tmp/go-build go test ./... -count=1", "test", "GOCACHE=/tmp/go-build go test ./..."),
        ("go run ./cmd/app sync a b", "run", "go run ./cmd/app"),
        ("./gradlew test --tests ATest", "test", "./gradlew test"),
        ("./scripts/run-tests.sh", "test", "./scripts/run-tests.sh"),
        ("rm -rf dist && npm run build", "build", "npm run build"),
    ],
)
def test_the_form_that_lasts(typed, use, form):
    assert [run.form for run in runs(typed)] == [(use, form, "")]


@pytest.mark.parametrize(
    "typed",
    [
        "npm install jest",
        "pytest --version",
        "echo npm test",
        "make clean",
        "make -n test",
        "sudo make test",
        "npm run test:db:reset",
        "API_TOKEN=abc npm test",
        "DB=[redacted:password] npm test",
        "/home/ann/.venv/bin/pytest",
        "PATH=$HOME/bin make test",
        "go run example.org/tool@latest",
        "cd /tmp/trial && cargo test",
        "cd ../other && make test",
        "cat > notes <<EOF\nmake test\nEOF",
    ],
)
def test_what_is_never_offered(typed):
    assert runs(typed) == []


def test_a_relative_folder_is_kept_apart():
    assert [run.form.folder for run in runs("cd /app; cd web && npm test; cd .. && make test")] == ["web", ""]


def test_verdicts():
    assert runs("npm test | tail", 'npm error Missing script: "test"')[0].verdict == "missing"
    assert runs("rg x; npm test", "sh: rg: command not found")[0].verdict == "ok"
    assert runs("npm run lint && npm test", outcome="failed") == []
    assert runs("npm test", "Command running in background with ID: 1") == []
    assert runs("npm test", outcome="unknown") == []
