"""The commits that a tool call made."""

import re
from typing import NamedTuple

from hindbrain.palace.tool_calls import ToolCall


class MadeCommit(NamedTuple):
    hash: str
    subject: str


def commits_made(call: ToolCall) -> list[MadeCommit]:
    shown = re.findall(r"(?m)^\[[^\]\n]+ ([0-9a-f]{7,40})\] (.+)", call.result) if "git" in call.command else []
    return [MadeCommit(*commit) for commit in shown]
