"""What the installed hooks cost, against starting Python: `python benchmarks/hooks.py`."""

import json
import statistics
import sys
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

from corpus import Prose, fill_palace, project
from harness import HINDBRAIN, claude_line, print_table, run, throwaway_home

REPEATS = 21
DRAWERS = 100_000
SCRIPTS = 1_000
WARM_UPS = 5  # In which the cache of the scripts' features is built.
TRANSCRIPT_BYTES = 50_000_000
BASELINE = [sys.executable, "-c", "import json, sqlite3"]


def compared(
    home: Path, host: str, event: str, payload: Callable[[], dict[str, object]], expected: str = ""
) -> tuple[str, str, str]:
    """Each run of the launcher stands beside one of the baseline, so that both meet the same machine."""
    (launcher,) = (home / ".hindbrain" / "hooks" / host).glob("*.sh")
    runs = [(run([launcher, event], json.dumps(payload())), run(BASELINE)) for _ in range(WARM_UPS + REPEATS)][
        WARM_UPS:
    ]
    assert all(expected in hook.output for hook, _ in runs), f"{event} did not answer, so its time means nothing."
    pairs = [(hook.seconds, baseline.seconds) for hook, baseline in runs]
    hook, baseline = (statistics.median(column) for column in zip(*pairs, strict=True))
    return f"{1000 * hook:.0f} ms", f"{1000 * baseline:.0f} ms", f"{hook / baseline:.1f}"


def cursor_line(number: int, role: str, text: str) -> str:
    return json.dumps({"role": role, "message": {"content": [{"type": "text", "text": text}]}}) + "\n"


def stop_row(home: Path, host: str, line: Callable[[int, str, str], str]) -> tuple[str, ...]:
    path, prose, numbers = home / f"long-{host}.jsonl", Prose(2), count()

    def add_turn() -> dict[str, object]:
        with path.open("a", encoding="utf-8") as file:
            file.write(line(next(numbers), "user", prose.message()))
            file.write(line(next(numbers), "assistant", "\n\n".join(prose.message() for _ in range(8))))
        return {**base_payload(home, host), "transcript_path": str(path)}

    while add_turn() and path.stat().st_size < TRANSCRIPT_BYTES:
        pass
    run([*HINDBRAIN, "mine", "--no-embed", path])
    event = "stop" if host == "cursor" else "Stop"
    return f"{host} `{event}`: one more turn on a 50 MB transcript", *compared(home, host, event, add_turn)


def base_payload(home: Path, host: str) -> dict[str, object]:
    folder = str(project(home, 0))
    if host == "cursor":
        return {"conversation_id": "long", "cursor_version": "3", "workspace_roots": [folder], "loop_count": 0}
    return {"session_id": "long", "cwd": folder}


def helper_code(prose: Prose) -> str:
    """The same frame around calls of its own, as real scripts have."""
    calls = (f"    rows = {'.'.join(prose.random.sample(prose.words[200:], 3))}(rows, key=0)\n" for _ in range(25))
    return f"import json, sys\nwith open(sys.argv[1]) as file:\n    rows = json.load(file)\n{''.join(calls)}print(rows)"


def recall_rows(home: Path) -> Iterator[tuple[str, ...]]:
    """Each run is a new conversation, and each must get an answer."""
    prose, numbers = Prose(3), count()
    # Common words, which are the slow ones: each is in thousands of drawers.
    topic = " ".join(prose.words[200:203])
    steps: list[tuple[str, object]] = [("user", f"We keep {topic} in Postgres, because it needs transactions.")]
    for key, (command, output) in enumerate([("make", f"Error: {topic} at 12"), ("make unlock", ""), ("make", "")]):
        call = {"type": "tool_use", "id": f"c{key}", "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": f"c{key}", "content": output, "is_error": bool(output)}
        steps += [("assistant", [call]), ("user", [result])]
    folder = str(project(home, 0))
    lines = (claude_line("known", n, *step, "2026-01-01T10:00:00Z", folder) for n, step in enumerate(steps))
    (home / "known.jsonl").write_text("".join(lines), encoding="utf-8")
    run([*HINDBRAIN, "mine", "--no-embed", home / "known.jsonl"])
    (scripts := home / ".muscle-memory" / "scripts").mkdir(parents=True)
    for number in range(SCRIPTS):
        (scripts / f"script_{number}.py").write_text(code := helper_code(prose), encoding="utf-8")
    run([*HINDBRAIN, "hooks", "install", "--host", "claude", "--recall"])

    def row(title: str, event: str, expected: str, **fields: object) -> tuple[str, ...]:
        def payload() -> dict[str, object]:
            return {"session_id": f"recall-{next(numbers)}", "cwd": folder, "tool_name": "Bash", **fields}

        return f"claude `{event}`: {title}", *compared(home, "claude", event, payload, expected)

    size = f"{DRAWERS:,} drawers"
    yield row(f"a decision among {size}", "UserPromptSubmit", "Postgres", prompt=f"What did we decide about {topic}?")
    failure = {"tool_input": {"command": "make"}, "error": f"Exit code 2\nError: {topic} at 97"}
    yield row(f"a known error among {size}", "PostToolUseFailure", "make unlock", **failure)
    helper = {"command": f"python3 - <<'EOF'\n{code}\nEOF"}
    yield row(f"a helper among {SCRIPTS:,} scripts", "PostToolUse", f"script_{SCRIPTS - 1}.py", tool_input=helper)
    yield row("any other command", "PostToolUse", "{}", tool_input={"command": "git status"})


def rows(home: Path) -> Iterator[tuple[str, ...]]:
    fill_palace(home, DRAWERS)
    for host in ("cursor", "claude"):
        run([*HINDBRAIN, "hooks", "install", "--host", host, "--scope", "user"])
    title = f"cursor `sessionStart` on {DRAWERS:,} drawers"
    yield title, *compared(home, "cursor", "sessionStart", lambda: base_payload(home, "cursor"))
    yield from recall_rows(home)
    yield stop_row(home, "cursor", cursor_line)
    yield stop_row(home, "claude", lambda n, role, text: claude_line("long", n, role, text, "2026-01-01T10:00:00Z"))
    assert not (home / ".hindbrain" / "hindbrain.log").exists(), "A hook failed, so its time means nothing."


if __name__ == "__main__":
    with throwaway_home() as home:
        print_table(["Hook", "Median", "Baseline", "Ratio"], rows(home))
