"""How often the prompt hook speaks, and how often usefully: `python benchmarks/recall_hooks.py HISTORY [--dump FILE]`.

A project's whole history is mined, then filed again in time order into an empty palace. Each prompt goes through the
hook's own function first, and so meets only what was stored before it.
"""

import argparse
import json
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness import HINDBRAIN, print_table, run, throwaway_home
from hindbrain.base.settings import load_settings
from hindbrain.base.text import clipped
from hindbrain.hooks.reminders import Listener, recall_for_prompt
from hindbrain.operations.session import Palace, Session
from hindbrain.palace.records import Drawer, Filter

# Model-labelled. A key is the id of a prompt's drawer, then those of the drawers that were quoted. It is true if an
# agent given that prompt, in that conversation, would act better or sooner for having been told.
LABELS = Path(__file__).with_name("recall_hooks_labels.json")
LINES_BEFORE, LINE_CHARS = 4, 600


class Moment(NamedTuple):
    key: str
    prompt: str
    before: list[str]  # The conversation's last messages.
    said: str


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


def replay(drawers: list[Drawer]) -> Iterator[Moment]:
    lines: defaultdict[str, deque[str]] = defaultdict(lambda: deque(maxlen=LINES_BEFORE))
    stored = 0
    with Palace(load_settings()) as palace:
        session = InWing(palace, "")
        for at, drawer in enumerate(drawers):
            if drawer.kind != "message" or drawer.agent:
                continue
            if drawer.speaker == "user":
                with session.store.writing(durable=False):
                    session.writer.add([session.writer.prepare(earlier) for earlier in drawers[stored:at]])
                stored, session.wing = at, drawer.wing
                said = recall_for_prompt(session, Listener(drawer.host, drawer.conversation), drawer.text)
                key = " ".join([drawer.id, *re.findall(r"(?m)^- [^(]+\([^)]*drawer (\w+)\)", said)])
                yield Moment(key, drawer.text, list(lines[drawer.conversation]), said)
            lines[drawer.conversation].append(f"{drawer.speaker}: {clipped(drawer.text, LINE_CHARS)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("history", type=Path, help="A folder of one project's transcripts.")
    parser.add_argument("--dump", type=Path, help="Write all that the hook said as JSON Lines, for labelling.")
    options = parser.parse_args()
    with throwaway_home() as home:
        moments = list(replay(mined(home, options.history.resolve())))
    spoken = [moment for moment in moments if moment.said]
    if options.dump:
        options.dump.write_text("".join(json.dumps(moment._asdict()) + "\n" for moment in spoken), encoding="utf-8")
    labels = json.loads(LABELS.read_bytes())
    verdicts = [labels.get(moment.key) for moment in spoken]
    row = (len(moments), len(spoken), *map(verdicts.count, (True, False, None)))
    print_table(["Prompts", "Spoke", "Useful", "Not useful", "Unlabelled"], [row])


if __name__ == "__main__":
    main()
