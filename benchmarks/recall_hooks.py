"""How often the recall hooks speak, and how often rightly: `python benchmarks/recall_hooks.py TRANSCRIPTS [--show]`.

The transcripts are mined, then filed again in time order into an empty palace. Each prompt, failed command and helper
goes through the hooks' own code first, and so meets only what came before it. The transcripts come with no script
library, so every helper of another conversation stands in for a saved script.
"""

import argparse
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from datasets import longmemeval
from harness import HINDBRAIN, print_table, run, throwaway_home
from hindbrain.base.settings import load_settings
from hindbrain.hooks.reminders import Listener, recall_for_failure, recall_for_helpers, recall_for_prompt
from hindbrain.operations.session import Palace, Session
from hindbrain.palace.calls.errors import errors_in
from hindbrain.palace.records import Drawer, Filter, make_id
from hindbrain.palace.tool_calls import ToolCall
from hindbrain.recall.light_search import Place
from hindbrain.recall.prompts import quotes_for_prompt
from hindbrain.scripts.suggest.helper_code import helpers_in

# Model-labelled. `told` maps "DRAWER SHOWN" to whether what was shown bears on the drawer; `history` maps a prompt to
# whether any earlier conversation does.
LABELS = Path(__file__).with_name("recall_hooks_labels.json")
MOMENTS = ("prompt", "failed command", "helper")


class Firing(NamedTuple):
    moment: str
    drawer: Drawer
    context: str

    @property
    def keys(self) -> list[str]:
        shown = re.findall(r"(?:drawer|saved script) ([0-9a-f]{20})", self.context)
        return [f"{self.drawer.id} {key}" for key in (shown if self.moment == "prompt" else shown[:1])]


class InWing(Session):
    """The transcripts' folders do not exist here, so the wing is given."""

    wing = ""

    def project_wing(self, bind: bool = False) -> str:
        return self.wing


def mined(home: Path, transcripts: Path) -> list[Drawer]:
    elsewhere = home / "mined"
    run([*HINDBRAIN, "mine", "--no-embed", "--mode", "convos", transcripts], env={"HINDBRAIN_HOME": str(elsewhere)})
    with Palace(load_settings()._replace(palace=str(elsewhere / "palace.db"))) as palace:
        return sorted(palace.store.drawers.each(Filter()), key=lambda drawer: drawer.said_at)


def replay(home: Path, drawers: list[Drawer], apart: bool) -> Iterator[Firing]:
    (scripts := home / ".muscle-memory" / "scripts").mkdir(parents=True)
    unsaved: list[tuple[Drawer, str]] = []
    with Palace(load_settings()) as palace:
        session = InWing(palace, "")
        for drawer in drawers:
            session.wing, listener = drawer.wing, Listener(drawer.host, drawer.id if apart else drawer.conversation)
            call = drawer.text[: drawer.details.get("call_chars")]
            action = drawer.details.get("action", "")
            if drawer.speaker == "user" and not apart:
                yield Firing("prompt", drawer, recall_for_prompt(session, listener, drawer.text))
            if action == "run" and drawer.details["outcome"] == "failed":
                errors = list(errors_in(drawer.text[len(call) :]))
                yield Firing("failed command", drawer, recall_for_failure(session, listener, call, errors))
            if codes := [helper.code for helper in helpers_in(ToolCall(action, call))]:
                for number, (writer, code) in enumerate(unsaved):
                    if writer.conversation != listener.conversation:
                        (scripts / f"{writer.id}.{number}").write_text(code, encoding="utf-8")
                    else:
                        (scripts / f"{writer.id}.{number}").unlink(missing_ok=True)
                yield Firing("helper", drawer, recall_for_helpers("", listener, codes))
                unsaved += [(drawer, code) for code in codes]
            with session.store.writing(durable=False):
                session.writer.add([session.writer.prepare(drawer)])


def share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.0%})" if total else "none"


def report(firings: list[Firing]) -> None:
    labels = json.loads(LABELS.read_bytes())
    rows = []
    for moment in MOMENTS:
        met = [firing for firing in firings if firing.moment == moment]
        verdicts = [labels["told"].get(key) for firing in met for key in firing.keys]
        relevant = share(verdicts.count(True), len(verdicts) - verdicts.count(None))
        rows.append((moment, share(sum(bool(f.context) for f in met), len(met)), relevant, verdicts.count(None)))
    print_table(["Moment", "Spoke", "Relevant hits", "Unlabelled hits"], rows)
    rows = []
    for title, wanted in (("No relevant history", False), ("Relevant history", True)):
        met = [f for f in firings if f.moment == "prompt" and labels["history"].get(f.drawer.id) is wanted]
        rows.append((title, share(sum(not firing.context for firing in met), len(met))))
    print_table(["Labelled prompts", "Silent"], rows)


def report_on_questions(path: Path) -> None:
    """Each haystack is a palace, asked its own question and then the next ten, which it should not answer."""
    haystacks = list(longmemeval(path))
    spoke, from_gold, silent = [], [], []
    for number, haystack in enumerate(haystacks):
        with throwaway_home(), Palace(load_settings()) as palace:
            writer, place = Session(palace, "").writer, Place((haystack.wing,), "")
            drawers = [
                Drawer(make_id(name, str(n)), haystack.wing, "talk", "message", text, role, conversation=name)
                for name, (_, turns) in haystack.conversations.items()
                for n, (role, text) in enumerate(turns)
            ]
            writer.add([writer.prepare(drawer) for drawer in drawers if drawer.text.strip()])
            own, *others = (haystacks[(number + step) % len(haystacks)].questions[0] for step in range(11))
            quotes = quotes_for_prompt(palace.store, own.text, place)
            spoke.append(bool(quotes))
            from_gold += [quote.drawer.conversation in own.conversations for quote in quotes]
            silent += [not quotes_for_prompt(palace.store, other.text, place) for other in others]
    row = [share(sum(column), len(column)) for column in (spoke, from_gold, silent)]
    print_table(["Spoke", "Hits from a gold conversation", "Silent on others' questions"], [row])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", type=Path)
    parser.add_argument("--show", action="store_true", help="Print all that the hooks said, for labelling.")
    parser.add_argument("--apart", action="store_true", help="Let a tool call meet its own conversation too.")
    parser.add_argument("--longmemeval", type=Path, help="Also put this file's questions as prompts.")
    options = parser.parse_args()
    with throwaway_home() as home:
        firings = list(replay(home, mined(home, options.transcripts.resolve()), options.apart))
    for firing in firings:
        if options.show and firing.context:
            print(f"## {firing.moment} {firing.drawer.id}: {firing.drawer.text[:400]!r}\n{firing.context}\n")
    report(firings)
    if options.longmemeval:
        report_on_questions(options.longmemeval)


if __name__ == "__main__":
    main()
