"""The checkout's speed beside the release's, in turns on the same input. Linux only.

    python benchmarks/release.py HISTORY.tar.xz... --questions FILE --clone FOLDER

An archive holds what a home would, such as `.claude/` and `.codex/`. The release is installed from git history, which
needs a full clone and a package index. Hooks are compared by `hooks.py --release`.

`--large` takes two palaces of the same text, one in each version's format. To make them, run each version's own
`benchmarks/scale.py LONGMEMEVAL_FILE --keep FOLDER`, which grows them with its `growing.py`, and take the largest.

With `--keep`, a later run uses the release's install, the histories and both palaces again. The row `vectors` makes
the palaces anew, so choose it after a change to what the checkout stores.
"""

import argparse
import http.client
import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import anyio

from harness import (
    Version,
    checkout_and_release,
    percentile,
    print_table,
    read_questions,
    seconds_in_git,
    throwaway_home,
    unpack,
)
from servers import under_load, watched, with_all_memory

ROWS = ("mine", "vectors", "search", "warm", "large", "commands", "serve")
REPEATS = 11
BASELINE = ("-c", "import json, sqlite3")
WARM_UP = "what was decided about the tests"
SETTLING_SECONDS = 5  # A new server does its upkeep after three.
CLIENTS = 8
LOAD_TURNS, LOAD_SECONDS = 2, 4

Row = tuple[str, str, str, str]


class Bench(NamedTuple):
    versions: list[Version]
    history: Path
    questions: list[str]
    options: argparse.Namespace

    def mining(self) -> Iterator[Row]:
        """Without the row `vectors` it mines in other homes, and so spares the palaces that have theirs."""
        versions = self.versions
        if "vectors" not in self.options.rows:
            versions = [version._replace(home=version.home.with_suffix(".spare")) for version in versions]
        for version in versions:
            shutil.rmtree(version.home / ".hindbrain", ignore_errors=True)
            self.give_history(version)
        runs = [with_all_memory(partial(version.hindbrain, "mine", "--no-embed")) for version in versions]
        if any(each.output.startswith("Read 0 files") for each in runs):
            sys.exit("No conversation was found in the archives.")
        yield timed("Mine to keyword-searchable", [each.seconds for each in runs])
        yield memory("Its peak memory, all processes", [each.peak_mb for each in runs])

    def vectors(self) -> Iterator[Row]:
        runs = [version.hindbrain("mine") for version in self.versions]
        if not all("Computed" in each.output for each in runs):
            sys.exit("\n".join(["No vectors were computed.", *(each.output for each in runs)]))
        yield timed("Vectors in a foreground `mine`", [each.seconds for each in runs])

    def search(self) -> Iterator[Row]:
        seconds: dict[Version, list[float]] = {version: [] for version in self.versions}
        for turn, question in enumerate([WARM_UP, *self.questions[:REPEATS]]):
            for version in in_turn(self.versions, turn):
                done = version.hindbrain("search", "--", question)
                check_by_meaning(done.output)
                seconds[version].append(done.seconds)
        yield timed("`search` as a whole process", [statistics.median(times[1:]) for times in seconds.values()])

    def warm(self) -> list[Row]:
        servers = [in_home(version) for version in self.versions]
        return anyio.run(warm_searches, "Warm `mempalace_search`", servers, self.questions)

    def large(self) -> list[Row]:
        versions = [version._replace(home=version.home.with_suffix(".large")) for version in self.versions]
        # The day's backup of so large a palace would be made in the middle of the searches.
        (versions[0].home / ".hindbrain").mkdir(parents=True, exist_ok=True)
        (versions[0].home / ".hindbrain/config.toml").write_text("backup.auto = false\n", encoding="utf-8")
        versions[1].home.mkdir(exist_ok=True)
        pairs = zip(versions, self.options.large, strict=True)
        servers = [in_home(version, "--palace", palace) for version, palace in pairs]
        questions = read_questions(self.options.large_questions or self.options.questions)
        return anyio.run(warm_searches, "The same on the large palaces", servers, questions)

    def serve(self) -> Iterator[Row]:
        rates: dict[Version, list[float]] = {version: [] for version in self.versions}
        with ExitStack() as stack:
            addresses = {version: stack.enter_context(serving(version)) for version in self.versions}
            questions = {version: itertools.cycle(self.questions) for version in self.versions}
            for turn in range(1 + LOAD_TURNS):  # The first warms them up.
                for version in in_turn(self.versions, turn):
                    with ExitStack() as connections:
                        new = (member(*addresses[version], questions[version]) for _ in range(CLIENTS))
                        clients = list(map(connections.enter_context, new))
                        rates[version].append(under_load(clients, LOAD_SECONDS if turn else LOAD_SECONDS / 2)[0])
        ours, theirs = (statistics.mean(each[1:]) for each in rates.values())
        title = f"Searches a second from one `serve`, {CLIENTS} clients"
        yield title, f"{ours:.0f}", f"{theirs:.0f}", f"{ours / theirs:.2f} times as many"

    def commands(self) -> Iterator[tuple[str, ...]]:
        checkout, clone = self.versions[0], self.options.clone
        trace = checkout.home / "git-trace"
        checkout.run(["git", "config", "--global", "trace2.normalTarget", trace])
        why = ["why", self.options.line]
        for arguments in (["conversations"], ["resume"], why, ["how"], ["wake-up"], ["status"], ["--help"]):
            turns = []
            for _ in range(1 + REPEATS):
                seconds_in_git(trace)
                whole, in_git = checkout.hindbrain(*arguments, cwd=clone).seconds, seconds_in_git(trace)
                turns.append((whole, in_git, checkout.run([checkout.python, *BASELINE], cwd=clone).seconds))
            whole, in_git, baseline = map(statistics.median, zip(*turns[1:], strict=True))
            times = map(duration, (whole, in_git, baseline))
            yield f"`{' '.join(arguments)}`", *times, f"{(whole - in_git) / baseline:.2f}"
        checkout.run(["git", "config", "--global", "--unset", "trace2.normalTarget"])

    def give_history(self, version: Version) -> None:
        version.home.mkdir(exist_ok=True)
        for folder in self.history.iterdir():
            if not (link := version.home / folder.name).exists():
                link.symlink_to(folder)

    def comparisons(self) -> Iterator[Row]:
        rows = self.options.rows
        if {"mine", "vectors"} & set(rows):
            yield from self.mining()
        if "vectors" in rows:
            yield from self.vectors()
        elif {"search", "warm", "commands", "serve"} & set(rows):
            for version in self.versions:
                self.give_history(version)
                version.hindbrain("mine")  # A kept palace lacks nothing.
        for name in ("search", "warm", "large", "serve"):
            if name in rows:
                yield from getattr(self, name)()


def in_turn(pair: Iterable[object], turn: int) -> list:
    """Each goes first half of the time."""
    return list(pair)[:: -1 if turn % 2 else 1]


def in_home(version: Version, *arguments: object) -> list[str]:
    return ["env", f"HOME={version.home}", *map(str, (version.program, *arguments))]


def check_by_meaning(reply: str) -> None:
    if "earched by keyword only" in reply:
        sys.exit(f"A search went without the model or some vectors, so its time means nothing:\n{reply[-300:]}")


async def warm_searches(title: str, commands: Sequence[list[str]], questions: Sequence[str]) -> list[Row]:
    """Each question is asked once, so that no cache has its answer."""
    seconds: tuple[list[float], list[float]] = [], []
    async with watched(commands[0]) as ours, watched(commands[1]) as theirs:
        for _ in range(SETTLING_SECONDS):
            for server in (ours, theirs):
                await server.search(WARM_UP)
            await anyio.sleep(1)
        for turn, question in enumerate(questions):
            for server, times in in_turn(zip((ours, theirs), seconds, strict=True), turn):
                taken, reply = await server.search(question)
                check_by_meaning(json.loads(reply).get("note", ""))
                times.append(taken)
        peaks = [server.megabytes(peak=True) for server in (ours, theirs)]
    rows = [timed(f"{title}, p{share}", [percentile(times, share) for times in seconds]) for share in (50, 95)]
    return [*rows, memory("That server's peak memory", peaks)]


@contextmanager
def serving(version: Version) -> Iterator[tuple[str, str]]:
    """Yields its URL and a token."""
    token = version.hindbrain("token", "create", os.urandom(4).hex()).output.strip()
    command = in_home(version, "serve", "--port", 0, "--rate", 0)
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", cwd=version.home) as process:
        try:
            yield process.stdout.readline().strip(), token
        finally:
            process.terminate()


@contextmanager
def member(url: str, token: str, questions: Iterator[str]) -> Iterator[Callable[[], None]]:
    """A bare HTTP connection, since the clients share the cores with the server."""
    address, accepted = urlsplit(url), "application/json, text/event-stream"
    headers = {"Authorization": f"Bearer {token}", "Accept": accepted, "Content-Type": "application/json"}

    def search() -> None:
        call = {"name": "mempalace_search", "arguments": {"query": next(questions)}}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        connection.request("POST", address.path, json.dumps(request).encode(), headers)
        if b"drawer_id" not in (reply := connection.getresponse().read()) and b"weak" not in reply:
            raise RuntimeError(f"The server did not search: {reply[:300]!r}")

    with closing(http.client.HTTPConnection(address.netloc)) as connection:
        yield search


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 2 else f"{1000 * seconds:.1f} ms"


def timed(title: str, seconds: Sequence[float]) -> Row:
    ours, theirs = seconds
    return title, duration(ours), duration(theirs), f"{theirs / ours:.2f} times as fast"


def memory(title: str, megabytes: Sequence[float]) -> Row:
    ours, theirs = megabytes
    return title, f"{ours:.0f} MB", f"{theirs:.0f} MB", f"{ours / theirs:.2f} times as much" if theirs else ""


def existing(text: str) -> Path:
    if not (path := Path(text).resolve()).exists():
        raise argparse.ArgumentTypeError(f"{path} does not exist")
    return path


def parsed_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("histories", nargs="+", type=existing)
    parser.add_argument("--questions", type=existing, required=True, help="JSON Lines with the key `question`.")
    parser.add_argument("--clone", type=existing, help="A checkout of a history's project, in which commands run.")
    parser.add_argument("--line", default="README.md:1", help="What `why` is asked about there.")
    parser.add_argument("--large", type=existing, nargs=2, metavar=("CHECKOUT_PALACE", "RELEASE_PALACE"))
    parser.add_argument("--large-questions", type=existing, help="Default: those of --questions.")
    parser.add_argument("--rows", nargs="+", choices=ROWS, help="Default: all that the other options allow.")
    parser.add_argument("--keep", type=Path, help="Work in this folder, and use what it holds again.")
    options = parser.parse_args()
    lacking = {row: option for row, option in (("large", "large"), ("commands", "clone")) if not vars(options)[option]}
    options.rows = options.rows or [row for row in ROWS if row not in lacking]
    for row in set(options.rows) & set(lacking):
        parser.error(f"the row {row} needs --{lacking[row]}")
    return options


def main() -> None:
    options = parsed_options()
    with throwaway_home(options.keep) as folder:
        os.chdir(folder)  # A search prefers the project that it runs in.
        versions = checkout_and_release(folder)
        if not (history := folder / "history").exists():
            unpack(options.histories, unpacking := folder / "unpacking")
            unpacking.rename(history)
        bench = Bench(versions, history, read_questions(options.questions), options)
        print_table(["Work", *(version.name for version in versions), "Ratio"], bench.comparisons())
        if "commands" in options.rows:
            baseline = f'`python {BASELINE[0]} "{BASELINE[1]}"`'
            print_table(["Command", "Whole process", "Of that, git", baseline, "Ratio without git"], bench.commands())


if __name__ == "__main__":
    main()
