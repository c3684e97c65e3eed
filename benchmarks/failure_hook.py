"""How often the failure hook speaks when it could: `python benchmarks/failure_hook.py TRANSCRIPTS… [--dump FILE]`.

Each folder is mined, then filed again in time order into an empty palace. A failed command goes through the hook's
own code first, and so meets only what came before it.

What counts as a case is decided here, with none of the hook's code. Two failures have the same error if they share a
line of three words or more that has an error word, apart from paths and numbers; lines that only sum up do not count.
An error was mended once a later command of its conversation, with the same program and subcommand, passed. A case is
a conversation's first meeting with an error that another had mended by then.
"""

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness import HINDBRAIN, print_table, run, throwaway_home
from hindbrain.base.settings import load_settings
from hindbrain.hooks.reminders import Listener, recall_for_failure
from hindbrain.operations.session import Palace, Session
from hindbrain.palace.calls.errors import errors_in
from hindbrain.palace.calls.steps import steps_of
from hindbrain.palace.records import Drawer, Filter
from hindbrain.palace.tool_calls import ToolCall, call_of
from hindbrain.work.fixes import worst_traps

ERROR_WORD = r"error|fail|fatal|panic|denied|not permitted|not found|cannot|can't|could not|unable|undefined|unknown"
SUMMARY = (
    r"^(?:--- |=== |fail\b|ok\b|exit code)|task failed|characters cut|tool call|tool use"
    r"|\{$|^(?:if|return|func|want|have)\b"
)
IN_THE_CODE = r"\.\w+:\d+:\d+"
READING = {"cd", "ls", "cat", "head", "tail", "grep", "rg", "find", "echo", "sed", "nl", "wc", "pwd", "sort", "awk"}


class Failure(NamedTuple):
    drawer: Drawer
    said: str
    known: dict[str, str]  # Its lines that make it a case, by their shape.


class InWing(Session):
    """The transcripts' folders do not exist here, so the wing is given."""

    wing = ""

    def project_wing(self, bind: bool = False) -> str:
        return self.wing


def error_lines(output: str) -> dict[str, str]:
    lines = (re.sub(r"^\[\S+\] *", "", line.strip()).lower() for line in output.splitlines())
    named = (line for line in lines if re.search(ERROR_WORD, line) and not re.search(SUMMARY, line))
    shapes = {" ".join(re.findall(r"[a-z_]+", re.sub(r"\S*[/\d]\S*", "", line))): line for line in named}
    return {shape: line for shape, line in shapes.items() if len(shape.split()) >= 3}


def programs(call: ToolCall) -> set[str]:
    return {" ".join([step.program, *step.arguments][:2]) for step in steps_of(call) if step.program not in READING}


def replay(session: InWing, drawers: list[Drawer]) -> Iterator[Failure]:
    mended_in: dict[str, set[str]] = defaultdict(set)
    met: dict[str, set[str]] = defaultdict(set)
    still_open: dict[tuple[str, str], set[str]] = defaultdict(set)
    unfiled: list[Drawer] = []
    for drawer in drawers:
        call, talk = call_of(drawer), drawer.conversation
        if call.command and call.outcome == "failed":
            file_all(session, unfiled)
            session.wing = drawer.wing
            said = recall_for_failure(session, Listener(drawer.host, talk), call.command, list(errors_in(call.result)))
            lines = error_lines(call.result) if programs(call) else {}
            known = {
                shape: line for shape, line in lines.items() if mended_in[shape] - {talk} and shape not in met[talk]
            }
            yield Failure(drawer, said, known)
            met[talk].update(known)
            for program in programs(call):
                still_open[talk, program].update(lines)
        elif call.command and call.outcome == "ok":
            for program in programs(call):
                for shape in still_open.pop((talk, program), ()):
                    mended_in[shape].add(talk)
        unfiled.append(drawer)
    file_all(session, unfiled)


def file_all(session: Session, drawers: list[Drawer]) -> None:
    with session.store.writing(durable=False):
        session.writer.add([session.writer.prepare(drawer) for drawer in drawers])
    drawers.clear()


def measure(transcripts: Path) -> list[Failure]:
    with throwaway_home() as home:
        run(
            [*HINDBRAIN, "mine", "--no-embed", "--mode", "convos", transcripts], env={"HINDBRAIN_HOME": str(home / "m")}
        )
        with Palace(load_settings()._replace(palace=str(home / "m" / "palace.db"))) as palace:
            drawers = sorted(palace.store.drawers.each(Filter()), key=lambda drawer: drawer.said_at)
        with Palace(load_settings()) as palace:
            failures = list(replay(InWing(palace, ""), drawers))
            for wing in sorted({drawer.wing for drawer in drawers}):
                for trap in worst_traps(palace.store, wing, 5):
                    print(f"A trap in {wing}: {trap.line}")
    return failures


def spoke(failures: list[Failure]) -> str:
    return f"{sum(bool(failure.said) for failure in failures)} of {len(failures)}"


def row_of(failure: Failure) -> dict[str, object]:
    call = call_of(failure.drawer)
    known = list(failure.known.values())
    return {
        "drawer": failure.drawer.id,
        "command": call.command,
        "error": call.result,
        "said": failure.said,
        "mended_before": known,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", type=Path, nargs="+")
    parser.add_argument("--dump", type=Path, help="Write each case, and all that the hook said, as JSON Lines.")
    options = parser.parse_args()
    rows, dumped = [], []
    for folder in options.transcripts:
        failures = measure(folder.resolve())
        cases = [failure for failure in failures if failure.known]
        traps = [case for case in cases if not all(re.search(IN_THE_CODE, line) for line in case.known.values())]
        rows.append((folder.name, spoke(failures), spoke(cases), spoke(traps)))
        dumped += [row_of(failure) for failure in failures if failure.said or failure.known]
    print_table(
        ["History", "Spoke: all failures", "Mended before", "Those, without compiler and linter findings"], rows
    )
    if options.dump:
        options.dump.write_text("".join(json.dumps(row) + "\n" for row in dumped), encoding="utf-8")


if __name__ == "__main__":
    main()
