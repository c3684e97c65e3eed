"""What a drawer shows of the work, in a form that can be looked up without reading any text.

Tags are part of the index, so a change to what they hold needs a new `analyser.VERSION`.
"""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Literal, NamedTuple, cast

from hindbrain.base.shell import file_name
from hindbrain.palace.calls.commits import commits_made
from hindbrain.palace.calls.definitions import definitions_changed, key_of, retired_by
from hindbrain.palace.calls.delegation import Purpose, purpose_of
from hindbrain.palace.calls.edits import Edit, edits_of
from hindbrain.palace.calls.errors import errors_in, only_looks
from hindbrain.palace.calls.forms import Form, Use, runs_in, runs_shown_by
from hindbrain.palace.calls.outcomes import checks_in
from hindbrain.palace.calls.outside_text import brings_outside_text
from hindbrain.palace.calls.steps import steps_of, was_refused
from hindbrain.palace.commits import commit_of
from hindbrain.palace.index.stop_words import content_terms
from hindbrain.palace.records import Drawer
from hindbrain.palace.tool_calls import ToolCall, call_of

# changed: the key is a file's name, and the value its path as the call gives it.
# commit: the key is the start of its hash, if that was shown, and the value its subject.
# pull: the key is a pull request's number, and the value says how it came up, and then its repository if one is named.
# check: the key is a test, build or lint command, and the value its call's outcome.
# command: the key is a `Form`, a field a line, and the value its `Verdict`.
# narrowed: the same, for a test command that passed on some tests only.
# defined: the key stands for a name in code, and the value is the end of its file's path.
# removed: the same, with the exact name on a second line of the value.
# revalued: the key stands for a constant's name, and the value is its old and its new value, a line each.
# retired: the value is a phrase for what a commit took away, and on a second line that commit. The key is one term.
# error: the key stands for an error that a command failed with.
# fix: the same key, and the value is an `Attempt`. It follows from later drawers, so `sql/fix_tags.py` writes it.
# Each kind of `Purpose` only marks the call.
TagKind = Literal[
    "changed", "commit", "pull", "check", "command", "narrowed", "defined", "removed", "revalued", "retired",
    "error", "fix", Purpose,
]  # fmt: skip

SHORT_HASH = 7
OPENED, HANDLED, NAMED = "opened", "handled", "named"
_LONGEST_KEY = 200
_FEWEST_PHRASE_TERMS = 3
# Without the look-behind, the search would start again at each character of a long word.
_PULL_URL = r"(?<![\w.-])([\w.-]*)(?:/-)?/(?:pulls?|pull-requests|merge_requests)/(\d{1,9})\b"
_PULL_IN_WORDS = r"(?i)\b(?:pr|mr|pull request|merge request) ?[#!]?()(\d{1,9})\b"
_PROMPT_CHARS = 400  # Further on, a prompt is mostly something that was pasted.


class Tag(NamedTuple):
    kind: TagKind
    key: str = ""
    value: str = ""


class Tagged(NamedTuple):
    """A tag as a store gives it back, with where it stands."""

    key: str
    value: str
    drawer: str
    host: str
    conversation: str
    agent: str
    said_at: str


class LastTagged(NamedTuple):
    """The last time that a conversation had a tag."""

    said_at: str
    drawer: str
    key: str
    value: str
    conversation: str


def tags_of(drawer: Drawer) -> list[Tag]:
    if drawer.kind == "commit":
        commit = commit_of(drawer)
        return list(_retired(commit.hash, commit.subject, commit.message))
    if not drawer.conversation:
        return []
    tags = _of_call(call_of(drawer)) if drawer.kind == "tool" else _of_message(drawer)
    tags = chain(tags, _commands(drawer))
    return list(dict.fromkeys(tag._replace(key=tag.key[:_LONGEST_KEY]) for tag in tags))


def pulls_in(text: str) -> list[tuple[str, str]]:
    """The repository, which may be empty, and the number of each pull request that a text names."""
    return [*(re.findall(_PULL_URL, text) if "/" in text else ()), *re.findall(_PULL_IN_WORDS, text)]


def form_of(key: str) -> Form:
    use, command, folder = key.split("\n", 2)
    return Form(cast("Use", use), command, folder)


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
            yield from _pulls(how, re.findall(_PULL_URL, call.result)[-1:])
        elif numbered := re.match(r"(?:pr|mr) [a-z]+ #?(\d{1,9})\b(?:.* (?:-R|--repo)[ =]\S*/(\S+))?", line):
            yield from _pulls(HANDLED, [(numbered[2] or "", numbered[1])])
        elif line.startswith(("pr ", "mr ", "api ")):
            yield from _pulls(HANDLED, re.findall(_PULL_URL, line)[:1])
