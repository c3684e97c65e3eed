"""The programs that a call's command line ran, each with its folder and its input."""

import posixpath
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from hindbrain.base.shell import file_name, pipelines, split_heredocs, unquoted
from hindbrain.palace.tool_calls import ToolCall

_OPENS_HEREDOC = r"(?<!<)<<(?!<)"
# What may stand before a program's name, in a command whose words are joined by single spaces.
_LAUNCHERS = (
    r"(?:(?:\w+=\S*|do|then|else|if|!|\{|time|sudo|command|xargs|nice|env(?: -u \S+| -i)*|g?timeout(?: -\S+)* \S+"
    r"|(?:npx|bunx|uvx|(?:uv|poetry|pipenv|pdm) run|(?:bundle|pnpm|npm|yarn) exec)(?: --with \S+| -\S+)*"
    r"|mise (?:exec|x)(?: \S+)*? --|\S*python[\d.]* -m|go tool) )*"
)
_GIT_OPTIONS_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree")
_REFUSAL = r"(?i)doesn't want to proceed|rejected by|denied|blocked|aborted by|interrupted by|cancelled"


class Step(NamedTuple):
    program: str  # Git's includes the subcommand, as in "git mv".
    arguments: list[str]  # Without their quotes, and without redirections.
    folder: str  # Where an earlier `cd` led; empty for the call's own folder.
    heredoc: str
    output: str  # The file that it is redirected to.
    is_last: bool

    def located(self, path: str) -> str:
        return joined(self.folder, path)


def joined(folder: str, path: str) -> str:
    """`path` as seen from `folder`. Either may come from Windows."""
    if not folder or re.match(r"[/\\~$]|[A-Za-z]:", path):
        return path
    return posixpath.normpath(f"{folder}/{path}".replace("\\", "/"))


def was_refused(call: ToolCall) -> bool:
    """Whether the user or the host did not let it run."""
    return call.outcome == "failed" and bool(re.search(_REFUSAL, call.result[:200].partition("\n")[0]))


def steps_of(call: ToolCall) -> Sequence[Step]:
    return () if was_refused(call) else _steps(call.command)


@lru_cache(16)  # Several tags ask about one command.
def _steps(command: str) -> Sequence[Step]:
    line, heredocs = split_heredocs(command)
    bodies = (heredoc.body for heredoc in heredocs)
    found = pipelines(line)
    steps, folder = [], ""
    for pipeline in found:
        heredoc = ""  # It flows down the pipe.
        for words in pipeline.stages:
            for word in words:
                if "<<" in word and re.search(_OPENS_HEREDOC, word) and not word.startswith("'"):
                    heredoc = next(bodies, "")
            words, output = bare_command(words)
            if not words:
                continue
            step = Step(words[0], [*map(unquoted, words[1:])], folder, heredoc, output, pipeline is found[-1])
            if step.program == "cd" and step.arguments:
                folder = step.located(step.arguments[-1])
            steps.append(_with_subcommand(step) if step.program == "git" else step)
    return steps


def bare_command(words: list[str]) -> tuple[list[str], str]:
    """The program's name and its arguments as typed, without launchers and redirections; and its output file."""
    kept, output = without_redirections(words)
    underscored = re.compile(r"\s").sub
    launchers = re.match(_LAUNCHERS, "".join([underscored("_", word) + " " for word in kept]))
    kept = kept[launchers[0].count(" ") if launchers else 0 :]
    return kept and [file_name(unquoted(kept[0])), *kept[1:]], output


def without_redirections(words: list[str]) -> tuple[list[str], str]:
    kept, output = [], ""
    rest = iter(words)
    for word in rest:
        if (">" in word or "<" in word) and (redirection := re.match(r"(\d*|&)(>>?|<<?<?-?)(.*)", word)):
            target = redirection[3] or next(rest, "")
            if redirection[1] in ("", "1") and redirection[2][0] == ">" and not target.startswith(("&", "/dev/")):
                output = unquoted(target)
        else:
            kept.append(word)
    return kept, output


def _with_subcommand(git: Step) -> Step:
    rest = iter(git.arguments)
    for word in rest:
        if not word.startswith("-"):
            return git._replace(program=f"git {word}", arguments=list(rest))
        value = next(rest, "") if word in _GIT_OPTIONS_WITH_VALUE else ""
        if word == "-C":
            git = git._replace(folder=git.located(value))
    return git
