"""Derives a drawer's tags. Code that only reads them needs no more than `tags.py`."""

import re
from collections.abc import Iterator
from itertools import chain

from hindbrain.base.shell import file_name
from hindbrain.palace.calls.commits import commits_made
from hindbrain.palace.calls.definitions import definitions_changed, key_of, retired_by
from hindbrain.palace.calls.delegation import purpose_of
from hindbrain.palace.calls.edits import Edit, edits_of
from hindbrain.palace.calls.errors import errors_in, only_looks
from hindbrain.palace.calls.forms import runs_in, runs_shown_by
from hindbrain.palace.calls.outcomes import checks_in
from hindbrain.palace.calls.outside_text import brings_outside_text
from hindbrain.palace.calls.steps import steps_of, was_refused
from hindbrain.palace.commits import commit_of
from hindbrain.palace.index.stop_words import content_terms
from hindbrain.palace.index.tags import HANDLED, NAMED, OPENED, PULL_URL, SHORT_HASH, Tag, pulls_in
from hindbrain.palace.records import Drawer
from hindbrain.palace.tool_calls import ToolCall, call_of

_LONGEST_KEY = 200
_FEWEST_PHRASE_TERMS = 3
_PROMPT_CHARS = 400  # Further on, a prompt is mostly something that was pasted.


def tags_of(drawer: Drawer) -> list[Tag]:
    if drawer.kind == "commit":
        commit = commit_of(drawer)
        return list(_retired(commit.hash, commit.subject, commit.message))
    if not drawer.conversation:
        return []
    tags = _of_call(call_of(drawer)) if drawer.kind == "tool" else _of_message(drawer)
    tags = chain(tags, _commands(drawer))
    return list(dict.fromkeys(tag._replace(key=tag.key[:_LONGEST_KEY]) for tag in tags))


def _commands(drawer: Drawer) -> Iterator[Tag]:
    runs = runs_in(call_of(drawer), drawer.details.get("folder", "")) if drawer.kind == "tool" else []
    if brings_outside_text(drawer):
        runs += runs_shown_by(call_of(drawer).result)
    for form, verdict, is_narrowed in runs:
        if not is_narrowed:
            yield Tag("command", "\n".join(form), verdict)
        if form.use == "test" and (verdict == "fetched" or (is_narrowed and verdict != "failed")):
            yield Tag("narrowed", "\n".join(form), verdict)


def _of_message(drawer: Drawer) -> Iterator[Tag]:
    if drawer.speaker == "user":
        yield from _pulls(NAMED, pulls_in(drawer.text[:_PROMPT_CHARS]))


def _of_call(call: ToolCall) -> Iterator[Tag]:
    if purpose := purpose_of(call):
        yield Tag(purpose)
    for edit in edits_of(call):
        yield Tag("changed", file_name(edit.path), edit.path)
        yield from _definitions(edit)
    for commit in commits_made(call):
        yield Tag("commit", commit.hash[:SHORT_HASH], commit.subject)
        yield from _retired(commit.hash, commit.subject, commit.message)
    yield from (Tag("check", check, call.outcome) for check in checks_in(call.command) if not was_refused(call))
    if call.outcome == "failed" and call.command and not only_looks(call.command):
        yield from (Tag("error", key) for key in errors_in(call.result))
    if "gh " in call.command or "glab " in call.command:
        yield from _pulls_handled(call)


def _definitions(edit: Edit) -> Iterator[Tag]:
    defined, removed, revalued = definitions_changed(edit)
    file = "/".join(edit.path.split("/")[-2:])  # The same in every checkout.
    yield from (Tag("defined", key_of(name), file) for name in defined)
    yield from (Tag("removed", key_of(name), f"{file}\n{name}") for name in removed)
    yield from (Tag("revalued", key_of(name), f"{old}\n{new}") for name, old, new in revalued)


def _retired(commit: str, subject: str, message: str) -> Iterator[Tag]:
    for phrase in retired_by(message):
        terms = content_terms(phrase)
        if len(terms) >= max(_FEWEST_PHRASE_TERMS, len(phrase.replace("-", " ").split())):  # A clause has stop words.
            yield Tag("retired", max(terms, key=len), f"{phrase}\n{commit[:SHORT_HASH]} {subject}")


def _pulls(how: str, pulls: list[tuple[str, str]]) -> Iterator[Tag]:
    return (Tag("pull", number, f"{how} {repository}") for repository, number in pulls)


def _pulls_handled(call: ToolCall) -> Iterator[Tag]:
    for step in steps_of(call):
        line = " ".join(step.arguments) if step.program in ("gh", "glab") else ""
        if re.match(r"(?:pr|mr) create", line):
            how = HANDLED if re.search(r" (?:-R|--repo)[ =]", line) else OPENED  # It may be for another project.
            yield from _pulls(how, re.findall(PULL_URL, call.result)[-1:])
        elif numbered := re.match(r"(?:pr|mr) [a-z]+ #?(\d{1,9})\b(?:.* (?:-R|--repo)[ =]\S*/(\S+))?", line):
            yield from _pulls(HANDLED, [(numbered[2] or "", numbered[1])])
        elif line.startswith(("pr ", "mr ", "api ")):
            yield from _pulls(HANDLED, re.findall(PULL_URL, line)[:1])
