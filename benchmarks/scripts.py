"""What the script tools cost, through a real server with 1,000 scripts: `python benchmarks/scripts.py`."""

import itertools
import statistics
import subprocess
import sys
from pathlib import Path

import anyio

from harness import connect, print_table, seconds_of, throwaway_home, timed_call
from hindbrain.scripts.index import TITLE

REPEATS = 60
VERBS = ["resize", "count", "merge", "split", "rename", "upload", "compare", "clean", "convert", "summarise"]
THINGS = ["images", "invoices", "log files", "branches", "videos", "tickets", "backups", "fonts", "maps", "emails"]
WAYS = ["by date", "by size", "by owner", "in place", "recursively", "as JSON", "as CSV", "daily", "quietly", "twice"]


def write_library(root: Path) -> None:
    """Half of the scripts are in one area, so that listing it is a hard case."""
    for folder in ("scripts", "tests"):
        (root / folder).mkdir(parents=True)
    lines = [TITLE]
    for number, purpose in enumerate(itertools.product(VERBS, THINGS, WAYS)):
        name = f"script_{number}.py"
        (root / "scripts" / name).write_text(f"print({number})\n", encoding="utf-8")
        if number % 50 == 0 and not 0 < number < 500:
            lines.append(f"## area{number}")
        lines.append(f"{name} PATH — {' '.join(purpose)} [read]")
    (root / "INDEX.md").write_text("\n\n".join(lines), encoding="utf-8")


async def main(home: Path) -> None:
    write_library(root := home / ".muscle-memory")
    direct = [sys.executable, root / "scripts" / "script_7.py"]
    async with connect() as client:
        added = []
        for _ in range(REPEATS):
            through, _ = await timed_call(client, "mm_run", script="script_7.py")
            added.append(through - seconds_of(lambda: subprocess.run(direct, capture_output=True, check=True)))
        rows = [("`mm_run`, beyond running the script directly", f"{1000 * statistics.median(added):.1f} ms", "")]
        for title, arguments in [
            ("`mm_list`", {}),
            ("`mm_list`, an area of 500", {"area": "area0"}),
            ("`mm_list`, a query", {"query": "make pictures smaller"}),
            ("`mm_list`, one script", {"script": "script_7.py"}),
        ]:
            first, *later = [(await timed_call(client, "mm_list", **arguments))[0] for _ in range(REPEATS)]
            rows.append((title, f"{1000 * statistics.median(later):.1f} ms", f"{1000 * first:,.0f} ms"))
    print_table(["Call", "Median", "First call on a new library"], rows)


if __name__ == "__main__":
    with throwaway_home() as home:
        anyio.run(main, home)
