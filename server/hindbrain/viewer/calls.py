"""A tool call as a reader wants it: a line that says what it did, and its edits as diffs."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from hindbrain.base.text import clipped
from hindbrain.palace.calls.delegation import brief_in, plan_in, purpose_of, task_list, writing_in
from hindbrain.palace.calls.edits import edits_of, patch_sections
from hindbrain.palace.calls.steps import joined, was_refused
from hindbrain.palace.records import Drawer
from hindbrain.palace.store import Store
from hindbrain.palace.tool_calls import call_of
from hindbrain.viewer.edited_files import relative_to
from hindbrain.viewer.one_line import plain
from hindbrain.work.conversations import record_of

_LINE_CHARS = 200
_MOST_LINE_PAIRS = 100_000  # Beyond this, comparing is slow, so all the old lines are shown before all the new.

Row = tuple[str, str]  # A sign and a line. The sign "@" stands between the places of a file that are changed.


class FileDiff(NamedTuple):
    verb: str
    path: str
    former_path: str
    rows: Sequence[Row]


class ShownCall:
    """Paths are relative to where the conversation began."""

    def __init__(self, drawer: Drawer, store: Store) -> None:
        self.call, self._drawer = call_of(drawer), drawer
        self._root = record_of(store, drawer.host, drawer.conversation).folder
        self.diffs = list(self._diffs()) if self.call.action in ("edit", "write") else []
        self.writing = writing_in(self.call)

    @property
    def failure(self) -> str:
        if self.call.outcome != "failed":
            return ""
        return "not allowed" if was_refused(self.call) and self.call.exit_code is None else "failed"

    @property
    def files(self) -> list[str]:
        """Those that it reads, changes, or tried to change."""
        if self.call.action != "run" and not self.diffs:
            return [] if self.line[1] else [*map(self._short, self.call.paths)]
        paths = [diff.path for diff in self.diffs] or [self._short(edit.path) for edit in edits_of(self.call)]
        return list(dict.fromkeys(paths))

    def count(self, sign: str) -> int:
        return sum(row[0] == sign for diff in self.diffs for row in diff.rows)

    @cached_property
    def line(self) -> tuple[str, str]:
        """What it did, and to what. The second is empty if `files` says that."""
        call = self.call
        if self.diffs:
            verbs = {diff.verb for diff in self.diffs}
            return verbs.pop() if len(verbs) == 1 else "Edit", ""
        if call.command:
            first, *more = call.command.strip().split("\n", 1)
            if (move := re.match(r"cd (\S+) && ", first)) and self._short(move[1]) == ".":
                first = first[move.end() :]
            return "$", clipped(first + " …" * len(more), _LINE_CHARS)
        if not call.text.strip():
            return "Result", clipped(call.result, _LINE_CHARS)
        purpose = purpose_of(call)
        if purpose == "subagent":
            return "Subagent", plain(brief_in(call), _LINE_CHARS)
        if purpose == "plan":
            return "Plan", plain(plan_in(call), _LINE_CHARS)
        if purpose == "tasks" and (tasks := task_list([call])):
            done = f"{sum(not task.is_open for task in tasks)} of {len(tasks)} done: " * (len(tasks) > 1)
            return "Tasks", plain(done + "; ".join(task.text for task in tasks), _LINE_CHARS)
        tool, _, arguments = clipped(call.text, 1000).partition(" ")
        if call.action == "read" and (pattern := re.search(r"\bpattern: (.*?)(?:, [\w-]+: |$)", arguments)):
            arguments = " in ".join([f"“{pattern[1]}”", *map(self._short, call.paths)])
        elif call.paths:
            arguments = ""
        elif waited := re.fullmatch(r"write_stdin session_id: (\d+)", call.text):
            return "Wait", f"for running command {waited[1]}"
        return tool.removeprefix("mcp__").replace("__", ": "), clipped(arguments, _LINE_CHARS)

    def diffs_in(self, start: int, stop: int) -> Iterator[FileDiff]:
        """As much of the diffs as this span of the call's text has room for. They are never longer than that text."""
        at = 0
        for diff in self.diffs:
            rows, is_named = [], start <= at < stop
            for sign, text in diff.rows:
                if start <= at + len(text) and at < stop:
                    rows.append((sign, text[max(0, start - at) : stop - at]))
                at += len(text) + 1
            if rows or is_named:
                yield diff._replace(rows=rows)

    def _diffs(self) -> Iterator[FileDiff]:
        call = self.call._replace(outcome="ok")  # What a failed call tried is shown too.
        sections = patch_sections(call.text) if call.is_patch else []
        for number, edit in enumerate(edits_of(call)):
            if sections:
                title, *lines = sections[number].splitlines()
                verb = title.split()[0].replace("Update", "Move" if edit.former_path else "Edit")
                rows = [_patch_row(line) for line in lines if not line.startswith("*** ")]
            elif edit.is_whole:
                verb, rows = "Write", [("+", line) for line in edit.after]
            elif edit.before or edit.after:
                verb, rows = "Edit", [row for pair in call.replacements for row in [("@", ""), *_compared(*pair)]]
            else:
                continue
            former_path = edit.former_path and self._short(edit.former_path)
            yield FileDiff(verb, self._short(edit.path), former_path, rows[1:] if rows[:1] == [("@", "")] else rows)

    def _short(self, path: str) -> str:
        whole = joined(self._drawer.details.get("folder", ""), path).replace("\\", "/")
        return relative_to(f"{whole}/", [self._root]).removesuffix("/") or "."


def _patch_row(line: str) -> Row:
    if line.startswith("@@"):
        return "@", line[2:].strip()
    return (line[0], line[1:]) if line.startswith(("+", "-", " ")) else (" ", line)


def _compared(old: list[str], new: list[str]) -> Iterator[Row]:
    is_quick = len(old) * len(new) <= _MOST_LINE_PAIRS
    steps = SequenceMatcher(None, old, new).get_opcodes() if is_quick else [("replace", 0, len(old), 0, len(new))]
    for step, old_start, old_stop, new_start, new_stop in steps:
        yield from ((" " if step == "equal" else "-", line) for line in old[old_start:old_stop])
        yield from (("+", line) for line in new[new_start:new_stop] if step != "equal")
