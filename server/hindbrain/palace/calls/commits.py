"""The commits that a tool call made."""

import re
from typing import NamedTuple

from hindbrain.palace.calls.steps import Step, steps_of
from hindbrain.palace.tool_calls import ToolCall

_MAY_COMMIT = r"\b(?:commit|cherry-pick|revert|rebase|merge|am)\b"
_REPLAYS = ("git cherry-pick", "git rebase", "git am")
_COMMITTERS = ("git commit", "git revert", "git merge", *_REPLAYS)
_ANNOUNCEMENT = r"(?:^|(?<=[\r\n]))\[(?:detached HEAD|[^\s\]]+)(?: \([^)\n]+\))? ([0-9a-f]{7,64})\] ([^\r\n]*)"
_NOT_MADE = (
    r"(?m)^(?:nothing (?:added )?to commit|no changes added to commit|Aborting commit|fatal: |husky - .* failed"
    r"|error: (?:gpg failed|pathspec|Committing is not possible)|- hook id: |The following paths are ignored)"
)


class MadeCommit(NamedTuple):
    hash: str  # As much of it as git showed, which may be nothing.
    subject: str
    message: str  # With the subject. It is the subject alone if the call does not hold the rest.
    is_amended: bool = False
    is_replayed: bool = False  # A cherry-pick or a rebase copied it, so its change was written earlier.


def commits_made(call: ToolCall) -> list[MadeCommit]:
    """In order: those that git announced, and those whose announcement `-q` or a pipe hid."""
    steps = steps_of(call) if "git" in call.command and re.search(_MAY_COMMIT, call.command) else []
    steps = [step for step in steps if step.program in _COMMITTERS and "--dry-run" not in step.arguments]
    if not steps:
        return []
    announced = re.findall(_ANNOUNCEMENT, call.result)
    made = []
    for step in (step for step in steps if step.program == "git commit"):
        message = _message(step)
        subject = " ".join(message.partition("\n\n")[0].split())
        shown = next((pair for pair in announced if pair[1].strip() == subject), None)
        if not shown and announced and (len(steps) == 1 or not subject):
            shown = announced[0]  # A hook changed the message, or the call does not hold it.
        if shown:
            announced.remove(shown)
        elif call.outcome == "failed" or re.search(_NOT_MADE, call.result):
            continue
        name, subject = shown or _logged(subject, call)
        if subject:
            made.append(MadeCommit(name, subject.strip(), message or subject.strip(), "--amend" in step.arguments))
    is_replayed = any(step.program in _REPLAYS for step in steps)
    return made + [MadeCommit(name, title.strip(), title.strip(), is_replayed=is_replayed) for name, title in announced]


def _message(step: Step) -> str:
    paragraphs = []
    rest = iter(step.arguments)
    for word in rest:
        if option := re.match(r"(?s)(?:-[anqsv]*m|--message=?)(.*)", word):
            paragraphs.append(option[1] or next(rest, ""))
    written = [step.heredoc if text.startswith("$(") else text for text in paragraphs] or [step.heredoc]
    message = "\n\n".join(written).strip()
    return "" if message.startswith("$") else message


def _logged(subject: str, call: ToolCall) -> tuple[str, str]:
    """The hash and subject of a quiet commit, from the one-line log that often follows it."""
    wanted = re.escape(subject) if subject else ".+"
    line = re.search(rf"(?m)^([0-9a-f]{{7,64}}) (?:\(HEAD[^)]*\) )?({wanted})$", call.result)
    return (line[1], line[2]) if line else ("", subject)
