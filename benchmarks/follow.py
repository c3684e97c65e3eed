"""What `capture.follow` adds to a search when nothing is new: `python benchmarks/follow.py`."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path

import anyio

from harness import HINDBRAIN, claude_line, print_table, run, throwaway_home
from servers import watched

TRANSCRIPTS = 2_000
ROUNDS = 5
SEARCHES = 60  # In a round. The kernel counts CPU time in hundredths of a second.
SETTLING_SECONDS = 5  # In which a server does its first upkeep, and new folders come to count as unchanged.

# Only the paths matter, since no file is opened.
LAYOUTS: dict[str, Callable[[int], str]] = {
    "In 50 project folders": lambda n: f".claude/projects/p{n % 50}/{n}.jsonl",
    "Each in a folder of its own": lambda n: f".copilot/session-state/{n}/events.jsonl",
}


async def milliseconds_per_search() -> list[float]:
    """Off, then on. One server takes them in turns, so that both meet the same machine."""
    taken: dict[str, list[float]] = {"off": [], "on": []}
    async with watched(HINDBRAIN) as server:
        for switch in [*taken] * ROUNDS:
            run([*HINDBRAIN, "follow", switch])
            await server.search("gauge 7")
            if not taken[switch]:
                await anyio.sleep(SETTLING_SECONDS)
            before = server.cpu_seconds()
            for _ in range(SEARCHES):
                await server.search("gauge 7")
            taken[switch].append(1000 * (server.cpu_seconds() - before) / SEARCHES)
    return [statistics.median(rounds) for rounds in taken.values()]


def measure(home: Path, place: Callable[[int], str]) -> list[str]:
    at = time.strftime("%Y-%m-%dT%H:%M:%SZ")
    for number in range(TRANSCRIPTS):
        path = home / place(number)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(claude_line(str(number), 0, "user", f"Gauge {number} reads in bar.", at), encoding="utf-8")
    (home / ".hindbrain").mkdir()
    (home / ".hindbrain/config.toml").write_text('model = "none"\n', encoding="utf-8")
    assert f"Read {TRANSCRIPTS:,} files" in run([*HINDBRAIN, "mine"]).output
    off, on = anyio.run(milliseconds_per_search)
    return [f"{figure:.1f} ms" for figure in (off, on, on - off)]


def main() -> None:
    rows = []
    for name, place in LAYOUTS.items():
        with throwaway_home() as home:
            rows.append([name, *measure(home, place)])
    print_table([f"{TRANSCRIPTS:,} transcripts", "Off", "On", "Added"], rows)


if __name__ == "__main__":
    main()
