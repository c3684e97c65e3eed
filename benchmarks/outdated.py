"""Prints a sample of the hits that a search marks `outdated`, for labelling, and how often hits are marked.

It searches the palace that `hindbrain` would. Without --questions, the queries are random prompts from the wing.
"""

import argparse
import json
import random
import time
from pathlib import Path

from harness import percentile
from hindbrain.base.settings import load_settings
from hindbrain.operations.search import find
from hindbrain.operations.session import Palace, Session
from hindbrain.palace.records import Filter
from hindbrain.work.outdated import outdated


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wing")
    parser.add_argument("--questions", type=Path, help="JSON Lines, each with a `question`")
    parser.add_argument("--prompts", type=int, default=400)
    parser.add_argument("--sample", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    session, chance = Session(Palace(load_settings()), ""), random.Random(options.seed)
    if options.questions:
        queries = [json.loads(line)["question"] for line in options.questions.read_text("utf-8").splitlines()]
    else:
        prompts = [drawer.text[:200] for drawer in session.store.drawers.each(Filter((options.wing,), speaker="user"))]
        queries = chance.sample(prompts, min(options.prompts, len(prompts)))
    marks, seconds, hits = [], [], 0
    for query in queries:
        passages = [hit.passage for hit in find(session, query, {"wing": options.wing}, limit=5, max_chars=8_000).hits]
        started = time.perf_counter()
        marks += [(each, mark) for each in passages if (mark := outdated(session.store, each.drawer, each.text))]
        seconds.append(time.perf_counter() - started)
        hits += len(passages)
    distinct = list({passage.drawer.id: (passage, mark) for passage, mark in marks}.values())
    for number, (passage, mark) in enumerate(chance.sample(distinct, min(options.sample, len(distinct))), 1):
        drawer, word = passage.drawer, mark["change"].split()[0].strip("“")
        start = max(0, passage.text.find(word) - 150)
        print(f"{number}. {drawer.id} {drawer.kind} {drawer.said_at} {drawer.branch}\n   {mark}")
        print(f"   {passage.text[start : start + 350]!r}")
    print(f"{len(marks)} of {hits} hits are marked, in {len(distinct)} drawers.")
    median, slow = (percentile(seconds, share) * 1000 for share in (50, 95))
    print(f"Marking takes {median:.1f} ms a search, and {slow:.1f} ms at the 95th percentile.")


if __name__ == "__main__":
    main()
