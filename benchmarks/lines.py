"""Scores `mempalace_why` on lines whose conversations are known, and times the three answers about past work."""

import argparse
import asyncio
import json
from collections import Counter
from pathlib import Path

from harness import HINDBRAIN, connect, percentile, print_table, run, seconds_in_git, throwaway_home, timed_call

VERDICTS = ("right", "wrong", "unsure")


def verdict(reply: dict, row: dict) -> str:
    first = next(iter(reply["conversations"]), None)
    if first and first["conversation"] in row["conversations"]:
        return "right"
    return "wrong" if first and not first.get("guess") else "unsure"


async def measure(rows: list[dict], clone: Path, trace: Path) -> None:
    seconds: dict[str, list[tuple[float, float]]] = {}
    async with connect() as client:

        async def ask(label: str, tool: str, **arguments: object) -> dict:
            seconds_in_git(trace)
            total, text = await timed_call(client, f"mempalace_{tool}", **arguments)
            in_git = seconds_in_git(trace)
            seconds.setdefault(label, []).append((total - in_git, in_git))
            return json.loads(text)

        await timed_call(client, "mempalace_why", path=str(clone / rows[0]["path"]))
        replies = [await ask("why PATH:LINE", "why", path=str(clone / row["path"]), line=row["line"]) for row in rows]
        for path in sorted({row["path"] for row in rows}):
            await ask("why PATH", "why", path=str(clone / path))
            await ask("conversations --file", "conversations", file=path)
            await ask("conversations", "conversations")
        for name in sorted({each["conversation"] for reply in replies for each in reply["conversations"]}):
            await ask("resume", "resume", conversation=name)
    async with connect(folder=clone) as client:
        await timed_call(client, "mempalace_why", commit="HEAD")
        for commit in sorted({reply["commit"] for reply in replies}):
            await ask("why COMMIT", "why", commit=commit)

    verdicts = list(map(verdict, replies, rows))
    halves = {"All": verdicts, "Even rows": verdicts[::2], "Odd rows": verdicts[1::2]}
    print_table(["Lines", *VERDICTS], ([name, *(Counter(some)[v] for v in VERDICTS)] for name, some in halves.items()))
    guesses = sum(v == "right" and "guess" in r["conversations"][0] for v, r in zip(verdicts, replies, strict=True))
    print(f"{guesses} of the right ones are marked as guesses.\n")
    print_table(
        ["Answer", "Calls", "Median / p95 ms, without git", "Median / p95 ms in git"],
        (
            [label, len(pairs), *(_spread(side) for side in zip(*pairs, strict=True))]
            for label, pairs in seconds.items()
        ),
    )


def _spread(seconds: tuple[float, ...]) -> str:
    twice = seconds * 2  # A percentile needs two values.
    return f"{percentile(twice, 50) * 1000:.0f} / {percentile(twice, 95) * 1000:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--history", type=Path, nargs="+", required=True, help="Folders of transcripts.")
    parser.add_argument("--lines", type=Path, required=True, help="JSON Lines of path, line and conversations.")
    parser.add_argument("--clone", type=Path, required=True, help="The checkout that those lines are in.")
    options = parser.parse_args()
    rows = [json.loads(line) for line in options.lines.read_text(encoding="utf-8").splitlines()]
    with throwaway_home() as home:
        for history in options.history:
            run([*HINDBRAIN, "mine", history.resolve(), "--mode", "convos", "--no-embed"])
        trace = home / "git-trace"
        run(["git", "config", "--global", "trace2.normalTarget", trace])
        asyncio.run(measure(rows, options.clone.resolve(), trace))


if __name__ == "__main__":
    main()
