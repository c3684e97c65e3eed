"""Recall through the real server: `python benchmarks/recall.py --history FOLDER FILE --locomo FILE --longmemeval FILE`.

Any may be left out. `--history` takes a folder of transcripts and its questions, and may be repeated. `--ablate` adds
what each signal is worth, and `--keep FOLDER` keeps the mined palaces for another run. `--postgres URL` adds a row for
LoCoMo mined into that database, which should be empty.
"""

import argparse
import json
import os
import statistics
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import anyio

import datasets
from harness import connect, print_table, throwaway_home, timed_call
from hindbrain.search.ranker import WEIGHTS
from scoring import percentages
from suites import Suite, add_options, mine_haystack, suites_of

_MOST_STRAY_QUESTIONS = 200


def ask(palace: Path | str, questions: Iterable[tuple[str, str]], **options: int) -> list[str]:
    async def calls() -> list[str]:
        async with connect("--palace", str(palace)) as client:
            return [(await timed_call(client, "mempalace_search", query=q, wing=w, **options))[1] for q, w in questions]

    return anyio.run(calls)


def with_and_without_model(measure: Callable[[], object]) -> Iterator[object]:
    yield measure()
    os.environ["HINDBRAIN_MODEL"] = "none"
    try:
        yield measure()
    finally:
        del os.environ["HINDBRAIN_MODEL"]


def print_by_kind(suite: Suite) -> None:
    default, no_model = with_and_without_model(partial(ask, suite.palace, [q[:2] for q in suite.questions]))

    def row(name: str, replies: list[str], kinds: list[str]) -> list[object]:
        pairs = [(asked, reply) for asked, reply in zip(suite.questions, replies, strict=True) if asked.kind in kinds]
        scored = percentages(asked.score(json.loads(reply)) for asked, reply in pairs)
        shares = (scored.get(figure) for figure in (*suite.shown, "weak if absent" if len(scored) == 1 else "weak"))
        length = statistics.median(len(reply) for _, reply in pairs)
        return [name, len(pairs), *("" if share is None else f"{share:.1f}" for share in shares), f"{length:,.0f}"]

    kinds = [kind for kind in dict.fromkeys(asked.kind for asked in suite.questions) if kind != datasets.ABSENT]
    rows = [row(kind, default, [kind]) for kind in kinds]
    for label, replies in (("", default), (", no model", no_model)):
        rows += [row("With an answer" + label, replies, kinds), row("Absent" + label, replies, [datasets.ABSENT])]
    print_table([suite.name, "Questions", "First hit", "In reply", "`weak`", "Median characters"], rows)


def recall(suite: Suite) -> str:
    return suite.figures(map(json.loads, ask(suite.palace, [q[:2] for q in suite.questions], **suite.options)))


def weak_share(questions: Suite, haystacks: Suite) -> str:
    wings = list(dict.fromkeys(asked.wing for asked in haystacks.questions))
    if questions is haystacks:
        pairs = [asked[:2] for asked in questions.questions]
    else:
        stray = questions.questions[:: len(questions.questions) // _MOST_STRAY_QUESTIONS or 1]
        pairs = [(asked.text, wings[n % len(wings)]) for n, asked in enumerate(stray)]
    return f"{100 * statistics.mean('weak' in json.loads(reply) for reply in ask(haystacks.palace, pairs)):.1f}%"


def ablated(suite: Suite, signal: str) -> str:
    return suite.figures(suite.replies(lambda _: WEIGHTS._replace(**{signal: 0.0} if signal else {})))


def main(options: argparse.Namespace, home: Path) -> None:
    suites = suites_of(options, home)
    for suite in suites[: len(options.history)]:
        print_by_kind(suite)
    chats = [suite for suite in suites if not suite.is_coding]
    if options.locomo and options.postgres:
        for haystack in datasets.locomo(options.locomo):
            mine_haystack(haystack, home, options.postgres)
        chats.insert(1, chats[0]._replace(name="LoCoMo on PostgreSQL", palace=options.postgres))
    rows = ((s.name, len(s.questions), " / ".join(s.shown), *with_and_without_model(partial(recall, s))) for s in chats)
    print_table(["Set", "Questions", "Figures", "Default", "No model"], rows)
    pairs = [(a, b) for a in suites for b in suites if not (a.is_coding and b.is_coding)]
    rows = ((a.name, b.name, *with_and_without_model(partial(weak_share, a, b))) for a, b in pairs)
    print_table(["Questions", "Asked of", "`weak`", "With no model"], rows)
    if options.ablate:
        signals = ["", *(name for name in WEIGHTS._fields if name != "project")]
        rows = ((f"`{name}`" if name else "Nothing", *(ablated(s, name) for s in suites)) for name in signals)
        print_table(["Without", *(suite.name for suite in suites)], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--postgres", metavar="URL")
    parser.add_argument("--ablate", action="store_true")
    arguments = parser.parse_args()
    with throwaway_home(arguments.keep) as folder:
        main(arguments, folder)
