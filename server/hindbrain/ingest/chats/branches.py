"""Follows the checked-out branch through an agent's git commands, for hosts that record it once or never."""

import posixpath
import re
from itertools import pairwise

from hindbrain.base.shell import simple_commands
from hindbrain.palace.tool_calls import Outcome

_TELLING = ("switch", "checkout", "branch", "commit", "status")
_CREATING = ("-b", "-B", "-c", "-C", "--create", "--orphan")
_NAME = r"\w[\w./+@#-]*"
_PRINTED = (
    r"(?m)^(?:(?:Switched to (?:a new |and reset )?branch|Already on|Reset branch) '(\S+)'"
    r"|On branch (\S+)\r?$|\[(\S+) (?:\(root-commit\) )?[0-9a-f]{7,}\] |## (\S+?)\.\.\.\S)"
)
_NO_BRANCH = r"[0-9a-f]{7,}|(?:\w+_)?HEAD|origin/.*|.*\.\w+|.*/"  # What else `git checkout` may be given.


def branch_asked_for(command: str, workdir: str, folder: str, branch: str) -> str | None:
    """Empty if only its output can tell, and None if the command says nothing of the branch in `folder`."""
    if "git " not in command and "gh pr checkout" not in command:
        return None
    asked, is_here = None, _is_in(workdir, folder)
    for program, *words in simple_commands(command):
        words = [word for word in words if ">" not in word]
        if program in ("cd", "pushd"):
            is_here = is_here and bool(words) and _is_in(words[0], folder)
        elif [program, *words[:2]] == ["gh", "pr", "checkout"]:
            asked = ""
        elif program == "git" and words:
            if words[0] == "-C" and len(words) > 2:
                is_here, words = is_here and _is_in(words[1], folder), words[2:]
            if words[0] in ("switch", "checkout"):
                asked = _switched_to(*words)
            elif words[0] == "branch" and words[1:2] in (["-m"], ["-M"]) and words[2:-1] in ([], [branch]):
                asked = words[-1]
            elif words[0] in _TELLING:
                asked = asked or ""
    if asked is None or not is_here:
        return None
    return asked if re.fullmatch(_NAME, asked) else ""


def branch_after(asked: str, output: str, outcome: Outcome) -> str:
    """Empty if the result does not tell."""
    if asked and outcome == "ok" and not re.search(r"(?m)^(?:fatal|error): ", output):
        return asked
    printed = re.findall(_PRINTED, output)
    return "".join(printed[-1]) if printed else ""


def _switched_to(subcommand: str, *words: str) -> str:
    for flag, name in pairwise(words):
        if flag in _CREATING:
            return name
    # Otherwise git prints the branch, which is better evidence: the name may be that of a file or a tag.
    names = [word for word in words if word not in ("-q", "--quiet")]
    is_quiet = len(names) == 1 < len(words)
    return names[0] if is_quiet and (subcommand == "switch" or not re.fullmatch(_NO_BRANCH, names[0])) else ""


def _is_in(place: str, folder: str) -> bool:
    """Whether a place that a command names belongs to the same checkout, as far as its path shows."""
    place, folder = (posixpath.normpath(path.replace("\\", "/")) for path in (place, folder))
    below = f"{place}/".removeprefix(f"{folder}/")
    return not re.match(r"[/~$-]|\.\.|[A-Za-z]:", below) and "worktree" not in below
