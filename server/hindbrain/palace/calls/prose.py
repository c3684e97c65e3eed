"""The parts of a tool call that were written for a reader: a plan, a commit message, a pull request's text."""

import re
from itertools import pairwise

from hindbrain.palace.calls.commits import commits_made
from hindbrain.palace.calls.delegation import plan_in, purpose_of
from hindbrain.palace.calls.steps import steps_of
from hindbrain.palace.tool_calls import ToolCall

_PLAN_FILE = r"(?i)plans?[/\\].*\.md$|plan\.md$"
_BODY_OPTIONS = ("--body", "-b", "--description")
_END_CHARS = 24


def prose_in(call: ToolCall) -> list[tuple[int, int]]:
    """Spans of the call's text, in order."""
    spans: list[tuple[int, int]] = []
    for written in filter(None, _documents(call)):
        # Quoting may have changed the middle, so it is found by its two ends.
        start = call.text.find(written[:_END_CHARS], spans[-1][1] if spans else 0)
        end = call.text.find(last := written[-_END_CHARS:], start + len(written) - len(last))
        if start >= 0 and end >= 0:
            spans.append((start, end + len(last)))
    return spans


def _documents(call: ToolCall) -> list[str]:
    if purpose_of(call) == "plan":
        return [plan_in(call)]
    if call.action == "write":
        return [call.written[1].strip()] if re.search(_PLAN_FILE, call.written[0]) else []
    return [*(commit.message for commit in commits_made(call)), *_posted(call)]


def _posted(call: ToolCall) -> list[str]:
    """To a pull request or an issue."""
    steps = steps_of(call) if "gh " in call.command or "glab " in call.command else []
    return [
        (step.heredoc or value).strip()
        for step in steps
        for option, value in pairwise(step.arguments)
        if step.program in ("gh", "glab") and (option in _BODY_OPTIONS or (option, value) == ("--body-file", "-"))
    ]
