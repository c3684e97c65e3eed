"""What a drawer shows of the work, in a form that can be looked up without reading any text.

`tagging.py` derives them. They are part of the index, so a change to what they hold needs a new `analyser.VERSION`.
"""

import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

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
# tasks, plan, subagent: only marks a call that has this `Purpose`.
TagKind = Literal[
    "changed", "commit", "pull", "check", "command", "narrowed", "defined", "removed", "revalued", "retired",
    "error", "fix", "tasks", "plan", "subagent",
]  # fmt: skip

SHORT_HASH = 7
OPENED, HANDLED, NAMED = "opened", "handled", "named"
# Without the look-behind, the search would start again at each character of a long word.
PULL_URL = r"(?<![\w.-])([\w.-]*)(?:/-)?/(?:pulls?|pull-requests|merge_requests)/(\d{1,9})\b"
_PULL_IN_WORDS = r"(?i)\b(?:pr|mr|pull request|merge request) ?[#!]?()(\d{1,9})\b"


TagKeys = Sequence[str] | Callable[[str], bool] | None  # The keys themselves, a test of a key, or None for all.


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


def pulls_in(text: str) -> list[tuple[str, str]]:
    """The repository, which may be empty, and the number of each pull request that a text names."""
    return [*(re.findall(PULL_URL, text) if "/" in text else ()), *re.findall(_PULL_IN_WORDS, text)]
