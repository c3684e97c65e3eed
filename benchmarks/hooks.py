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
TRANSCRIPT_BYTES = 50_000_000
BASELINE = [sys.executable, "-c", "import json, sqlite3"]


def compared(home: Path, host: str, event: str, payload: Callable[[], dict[str, object]]) -> tuple[str, str, str]:
    """Each run of the launcher stands beside one of the baseline, so that both meet the same machine."""
    (launcher,) = (home / ".hindbrain" / "hooks" / host).glob("*.sh")
    pairs = [(run([launcher, event], json.dumps(payload())).seconds, run(BASELINE).seconds) for _ in range(REPEATS)]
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


def rows(home: Path) -> Iterator[tuple[str, ...]]:
    fill_palace(home, DRAWERS)
    for host in ("cursor", "claude"):
        run([*HINDBRAIN, "hooks", "install", "--host", host, "--scope", "user"])
    title = f"cursor `sessionStart` on {DRAWERS:,} drawers"
    yield title, *compared(home, "cursor", "sessionStart", lambda: base_payload(home, "cursor"))
    yield stop_row(home, "cursor", cursor_line)
    yield stop_row(home, "claude", lambda n, role, text: claude_line("long", n, role, text, "2026-01-01T10:00:00Z"))
    assert not (home / ".hindbrain" / "hindbrain.log").exists(), "A hook failed, so its time means nothing."


if __name__ == "__main__":
    with throwaway_home() as home:
        print_table(["Hook", "Median", "Baseline", "Ratio"], rows(home))
