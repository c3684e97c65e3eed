"""The CPU time of each stage of a mine, or of a search. Linux only.

    python benchmarks/stages.py mine HISTORY.tar.xz...
    python benchmarks/stages.py search PALACE QUESTIONS

It runs on one core, so that a mine starts no workers and every stage is in this process. A stage is a function, less
the stages that it calls. The mine computes no vectors. The palace should have them, as `checkout/.hindbrain/palace.db`
in the `--keep` folder of release.py does.
"""

import argparse
import io
import os
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import wraps
from pathlib import Path
from pkgutil import resolve_name

MINE = {
    "Reading and parsing": "operations.mine:mine",
    "Redacting": "palace.writer:Preparer.clean",
    "Analysing: passages, keywords and tags": "palace.writer:Preparer.prepare",
    "Storing": "ingest.chats.capture:Capture._flush",
    "Recognising projects": "operations.wings:join_projects",
    "Looking for scripts to suggest": "scripts.suggest.scan:refresh",
    "The day's backup": "operations.backups:back_up_if_due",
}
SEARCH = {
    "Importing the model's runtime": "search.model_loading:Loading.__init__",
    "Loading the tokenizer": "search.model_loading:_tokenizer",
    "Loading the model": "search.model_loading:_session",
    "Reading the catalog": "search.catalog:Catalog.refresh",
    "Keywords": "search.keywords:Keywords.score",
    "The question's vector": "search.embedder:Embedder.embed_query",
    "Scanning vectors": "search.closeness:meaning_of",
    "Ranking": "search.searcher:Searcher.search",
    "The reply": "operations.search:search",
}
IMPORTS, REST = "Imports", "The rest"


class Clock:
    def __init__(self, stages: dict[str, str]) -> None:
        self._spent: list[tuple[str, float]] = []
        self._thread = threading.local()
        self.names = [IMPORTS, *stages, REST]
        started = time.process_time()
        functions = {stage: resolve_name(f"hindbrain.{name}") for stage, name in stages.items()}
        self.import_seconds = time.process_time() - started
        modules = [module for name, module in sys.modules.items() if name.startswith("hindbrain.")]
        classes = [each for module in modules for each in vars(module).values() if isinstance(each, type)]
        for stage, function in functions.items():
            timed = self._timed(stage, function)
            for holder in (*modules, *classes):  # Each module that imported it has its own reference.
                if vars(holder).get(function.__name__) is function:
                    setattr(holder, function.__name__, timed)

    def _timed(self, stage: str, function: Callable[..., object]) -> Callable[..., object]:
        @wraps(function)
        def timed(*arguments: object, **options: object) -> object:
            in_calls = vars(self._thread).setdefault("in_calls", [0.0])
            in_calls.append(0.0)
            started = time.thread_time()
            try:
                return function(*arguments, **options)
            finally:
                seconds = time.thread_time() - started
                self._spent.append((stage, seconds - in_calls.pop()))
                in_calls[-1] += seconds

        return timed

    def measure(self, work: Callable[[], object]) -> Counter[str]:
        self._spent.clear()
        started = time.process_time()
        work()
        whole, seconds = time.process_time() - started, Counter[str]()
        for stage, spent in self._spent:
            seconds[stage] += spent
        seconds[REST] = whole - seconds.total()
        return seconds

    def command(self, *arguments: str) -> Counter[str]:
        from hindbrain.cli.main import run

        with redirect_stdout(io.StringIO()):
            seconds = self.measure(lambda: (code := run(list(arguments))) and sys.exit(code))
        seconds[IMPORTS] = self.import_seconds
        if idle := [name for name in self.names if name not in seconds]:
            sys.exit(f"These stages did not run: {', '.join(idle)}. Mend the input, or the list in this file.")
        return seconds


# The harness imports part of the product, so these import it only once the clock has timed that.
def mine(options: argparse.Namespace) -> None:
    clock = Clock(MINE)
    from harness import print_table, throwaway_home, unpack

    with throwaway_home() as home:
        unpack(options.histories, home)
        seconds = clock.command("mine", "--no-embed")
    parts = [*((name, seconds[name]) for name in clock.names), ("All", seconds.total())]
    print_table(["Stage", "CPU time", "Share"], ((n, f"{s:.2f} s", f"{s / seconds.total():.0%}") for n, s in parts))


def search(options: argparse.Namespace) -> None:
    clock = Clock(SEARCH)
    from harness import HINDBRAIN, print_table, read_questions, run, throwaway_home
    from hindbrain.base.settings import load_settings
    from hindbrain.operations import search as searching
    from hindbrain.operations.session import Palace, Session

    (first, *questions), path = read_questions(options.questions), str(options.palace.resolve(strict=True))
    with throwaway_home():
        run([*HINDBRAIN, "search", "--palace", path, "--", first])  # It leaves on disk what later searches reuse.
        cold = clock.command("search", "--palace", path, "--", first)
        with Palace(load_settings(path)) as palace:
            searching.search(session := Session(palace, ""), first)
            warm = clock.measure(lambda: [searching.search(session, question) for question in questions])
    parts = [*((name, cold[name], warm[name]) for name in clock.names), ("All", cold.total(), warm.total())]
    rows = ((name, f"{1000 * one:.0f} ms", f"{1000 * many / len(questions):.1f} ms") for name, one, many in parts)
    print_table(["Stage", "`hindbrain search`", f"Warm, mean of {len(questions)}"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    mining, searching = commands.add_parser("mine"), commands.add_parser("search")
    mining.add_argument("histories", nargs="+", type=Path)
    mining.set_defaults(measure=mine)
    searching.add_argument("palace", type=Path)
    searching.add_argument("questions", type=Path, help="JSON Lines with the key `question`.")
    searching.set_defaults(measure=search)
    options = parser.parse_args()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    options.measure(options)


if __name__ == "__main__":
    main()
