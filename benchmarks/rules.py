"""Counts the labelled standing instructions that `suggest` proposes for a wing of the current palace.

A label counts as proposed when one of the top ten quotes its words in two conversations or more, and more
often than any other label's.
"""

import argparse
import json
import re
import time
from pathlib import Path

from hindbrain.base.settings import load_settings
from hindbrain.operations.session import Palace
from hindbrain.work.rules.proposals import Proposal, proposals


def plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


def quotes(proposal: Proposal, labelled: list[str]) -> int:
    """In how many conversations its clause overlaps the label's words."""
    said = [(saying.drawer.conversation, plain(saying.clause.text)) for saying in proposal.sayings]
    return len({where for where, text in said for quote in map(plain, labelled) if text in quote or quote in text})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wing")
    parser.add_argument("labels", type=Path, help="JSON Lines, each with `repo`, `rule`, `quotes` and `conversations`")
    parser.add_argument("--instructions", type=Path, nargs="*", default=[], help="The project's AGENTS.md or CLAUDE.md")
    options = parser.parse_args()
    store, documents = Palace(load_settings()).store, [path.read_text("utf-8") for path in options.instructions]
    started = time.perf_counter()
    listed = proposals(store, options.wing, documents)[:10]
    print(f"{len(listed)} proposed in {time.perf_counter() - started:.2f} s")
    for each in listed:
        print(f"  {each.id} {each.conversations:3} {each.wording}")
    labels = [json.loads(line) for line in options.labels.read_text("utf-8").splitlines()]
    wanted = [each for each in labels if each["repo"].endswith(f"/{options.wing}") and len(each["conversations"]) >= 3]
    best = {each.id: max([2, *(quotes(each, label["quotes"]) for label in wanted)]) for each in listed}
    found = [[each.id for each in listed if quotes(each, label["quotes"]) == best[each.id]] for label in wanted]
    print(f"{sum(map(bool, found))} of the {len(wanted)} rules that were said in three conversations or more")
    for label, ids in zip(wanted, found, strict=True):
        print(f"  {' '.join(ids) or 'missed':8} {label['rule']}")


if __name__ == "__main__":
    main()
