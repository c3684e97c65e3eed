"""Runs git. It never prompts. Hooks read git's files instead (`project.py`), since a process is slow to start."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

from hindbrain.base.errors import HindbrainError

_NETWORK_SECONDS = 60
_QUIET = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    "GIT_PYTHON_REFRESH": "quiet",  # Git ignores it, but release 0.1.0 documented that it is set.
}
_IN_ENGLISH = {"LC_ALL": "C"}  # Its errors are told apart by their words.
_NO_WINDOW = 0x0800_0000 if sys.platform == "win32" else 0
# Set when we are called from a git hook. They would turn our commands on that other repository.
_ELSEWHERE = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
_USERS_OWN = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
_RUN_NOTHING = ("--no-pager", "--no-replace-objects", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false")

Folder = str | os.PathLike[str]


class GitError(HindbrainError):
    pass


class NoGitError(GitError):
    """Git is not installed."""


def query_git(folder: Folder, *arguments: str, given: bytes = b"") -> bytes:
    """Read from a repository that may be a stranger's. Nothing that its config names is run."""
    variables = {
        # A partial clone fetches what it lacks, with whatever command its config names.
        "GIT_ALLOW_PROTOCOL": "none",
        "GIT_NO_LAZY_FETCH": "1",
        # A repository of dotfiles is not the project of every folder below the home.
        "GIT_CEILING_DIRECTORIES": os.path.realpath(os.path.expanduser("~")),
    }
    withheld = [name for name in os.environ if name.startswith("GIT_") and name not in (*_USERS_OWN, *variables)]
    return _run([*_RUN_NOTHING, "-C", os.fspath(folder)], arguments, variables, withheld, given)


def run_git(folder: Folder, *arguments: str, may_fail: bool = False) -> str:
    """Work in the user's own repository, over the ordinary transports. With `may_fail`, a failure gives no output."""
    variables = {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh", "GIT_LITERAL_PATHSPECS": "1"}
    withheld = [name for name in _ELSEWHERE if name in os.environ]
    seconds = None if sys.platform == "win32" else _NETWORK_SECONDS
    try:
        output = _run(["-C", os.fspath(folder)], arguments, variables, withheld, seconds=seconds)
    except GitError as error:
        if isinstance(error, NoGitError) or not may_fail:
            raise
        return ""
    return os.fsdecode(output).removesuffix("\n")


def commits_held(folder: Folder, hashes: Sequence[str]) -> set[str]:
    """Those of some shortened hashes that name a commit in a repository's history."""
    with suppress(GitError):
        given = "".join(f"{each}\n" for each in hashes).encode()
        kinds = query_git(folder, "cat-file", "--batch-check=%(objecttype)", given=given).splitlines()
        stored = [each for each, kind in zip(hashes, kinds, strict=False) if kind == b"commit"]
        # A repository can also store the objects of others, as after a fetch from the wrong remote.
        given = "".join(f"{each}\n" for each in stored).encode()
        strays = query_git(folder, "rev-list", "--stdin", "--not", "--all", "--reflog", given=given).decode()
        return {each for each in stored if f"\n{each}" not in f"\n{strays}"}
    return set()


def without_password(text: str) -> str:
    return re.sub(r"(?<=://)[^/@\s]+@", "", text)


def _run(
    options: Sequence[str],
    arguments: Sequence[str],
    variables: Mapping[str, str],
    withheld: Sequence[str],
    given: bytes = b"",
    seconds: int | None = None,
) -> bytes:
    import shutil
    import signal
    from subprocess import PIPE, Popen, TimeoutExpired

    if not (program := shutil.which("git")):
        raise NoGitError("the command `git` is not on PATH")
    inherited = {name: value for name, value in os.environ.items() if name not in withheld}
    with Popen(
        [program, *options, *arguments],
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        env={**inherited, **_QUIET, **_IN_ENGLISH, **variables},
        start_new_session=True,  # Without a terminal, ssh cannot ask for a passphrase either.
        creationflags=_NO_WINDOW,
    ) as git:
        try:
            output, errors = git.communicate(given, seconds)
        except TimeoutExpired:
            raise GitError(f"git {arguments[0]} failed: it did not finish in {seconds} seconds") from None
        finally:
            if git.poll() is None:
                if sys.platform == "win32":
                    git.kill()
                else:
                    os.killpg(git.pid, signal.SIGKILL)  # With its helpers, such as ssh.
    if git.returncode:
        said = (errors or output).decode("utf-8", "replace").splitlines()
        lines = [line for line in said if line.strip() and not line.startswith("hint:")]
        causes = [line for line in lines if line.startswith(("fatal:", "error:", " ! "))] or lines[-1:]
        raise GitError(f"git {arguments[0]} failed: {without_password(' '.join(' '.join(causes).split()))[:400]}")
    return output
