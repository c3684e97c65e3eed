"""What git knows of a line, a file or a commit.

Only committed objects are read. To compare them with the working tree, git would run the filters that the config names.
"""

import os
import re
from typing import NamedTuple

from hindbrain.base import times
from hindbrain.base.git import GitError, NoGitError, query_git

_FORMAT = ("--format=%x00%x00%H%x00%an%x00%at%x00%ct%x00%B%x00", "--encoding=UTF-8")
_PLAIN_DIFF = ("--no-ext-diff", "--no-textconv", "--no-color", "-M")
_PATHS_AS_THEY_ARE = ("--literal-pathspecs", "-c", "core.quotePath=false")
_TRAILER = r"(?mi)^[ \t]*(?:\w+(?:-\w+)+: .*|\W*Generated with \[.*)$\n?"


class Revision(NamedTuple):
    hash: str
    author: str
    authored_at: str  # A rebase keeps this time, and changes the next.
    committed_at: str
    message: str  # Without its trailers.
    added: dict[str, list[str]]  # The lines, for each path that was asked about.
    removed: dict[str, list[str]]

    @property
    def subject(self) -> str:
        return " ".join(self.message.partition("\n\n")[0].split())


class Blame(NamedTuple):
    hash: str
    path: str  # In that commit.
    is_root: bool  # It is the first commit, or where a shallow clone was cut off.


class Repository:
    def __init__(self, checkout: str) -> None:
        self._checkout = checkout

    def committed_text(self, path: str) -> str | None:
        """None if HEAD has no such file."""
        head, _, content = self._git("cat-file", "--batch", given=os.fsencode(f"HEAD:{path}\n")).partition("\n")
        return content[:-1] if re.fullmatch(r"[0-9a-f]+ blob \d+", head) else None

    def blame(self, path: str, line: int, follows_moves: bool = False) -> Blame:
        """`line` counts in HEAD's version of the file."""
        options = ("--porcelain", "-w", "--no-textconv", "--no-ignore-revs-file", *("-M1", "-C1") * follows_moves)
        output = self._git("blame", *options, f"-L{line},{line}", "HEAD", "--", path)
        path = _unquoted(re.findall(r"(?m)^filename (.*)", output)[0])
        return Blame(output.partition(" ")[0], path, "\nboundary\n" in output)

    def revision(self, name: str, *paths: str) -> Revision | None:
        """With what it changed in `paths`, or else in all files. None if `name` is no commit here."""
        options = (*_FORMAT, *_PLAIN_DIFF, "-1", "-p", "-w", "-U0", "--root", "--src-prefix=a/", "--dst-prefix=b/")
        try:
            found = self._revisions("show", *options, "--end-of-options", f"{name}^{{commit}}", "--", *paths)
        except GitError as error:
            if re.search("bad revision|bad object|unknown revision|ambiguous|dereferences to", str(error)):
                return None
            raise
        return found[0] if found else self._revisions("show", *_FORMAT, "-s", name, "--")[0]

    def history(self, path: str) -> list[Revision]:
        """The commits that changed a file, newest first, each with the name that the file then had."""
        return self._revisions(
            "log", *_FORMAT, *_PLAIN_DIFF, "--follow", "--name-only", "--ignore-missing", "HEAD", "--", path
        )

    def places_of(self, text: str) -> list[tuple[str, int]]:
        """The paths and line numbers at which HEAD holds a text."""
        try:
            output = self._git("grep", "-znIF", "--no-textconv", "--no-color", "--no-column", "-e", text, "HEAD", "--")
        except NoGitError:
            raise
        except GitError:  # It found nothing, or there is no commit yet.
            return []
        return [(path, int(line)) for path, line in re.findall(r"(?m)^HEAD:([^\0]*)\0(\d+)\0", output)]

    def _revisions(self, *arguments: str) -> list[Revision]:
        pattern = r"\0\0([0-9a-f]{40,64})\0([^\0]*)\0(\d*)\0(\d*)\0([^\0]*)\0([^\0]*)"
        return [
            Revision(name, author, _time(authored), _time(committed), without_trailers(message), *_changes(diff))
            for name, author, authored, committed, message, diff in re.findall(pattern, self._git(*arguments))
        ]

    def _git(self, *arguments: str, given: bytes = b"") -> str:
        return query_git(self._checkout, *_PATHS_AS_THEY_ARE, *arguments, given=given).decode("utf-8", "replace")


def without_trailers(message: str) -> str:
    subject, gap, body = message.partition("\n")
    return (subject + gap + re.sub(_TRAILER, "", body)).strip()


def _changes(diff: str) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """The lines added and removed, from a patch or from a bare list of paths."""
    listed, *patches = diff.split("\ndiff --")
    added: dict[str, list[str]] = {_unquoted(path): [] for path in listed.split("\n") if path}
    removed: dict[str, list[str]] = {}
    for patch in patches:
        head, _, hunks = patch.partition("\n@@")
        for name in re.findall(r"(?m)^(?:rename to (.*)|(?:\+\+\+|---) (?!/dev/null)(.*?)\t?$)", head)[-1:]:
            path = _unquoted(name[0]) or _unquoted(name[1])[len("b/") :]
            added[path], removed[path] = re.findall(r"(?m)^\+(.*)", hunks), re.findall(r"(?m)^-(.*)", hunks)
    return added, removed


def _unquoted(path: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", path[1:-1]) if path.startswith('"') else path


def _time(seconds: str) -> str:
    return times.stamp_of(int(seconds or 0)) or "1970-01-01T00:00:00Z"
