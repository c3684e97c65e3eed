"""Which project a folder belongs to. Light: it reads git's files and never runs git."""

import os
import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

_WINDOWS_DRIVE = r"(?:/{0,2}\?/|/)?([A-Za-z])(?::|%3[Aa])(?=/|$)"
_SOMEONES_HOME = r"/(?:root|home|Users|(?:home|Users)/[^/]+)?|(?:[A-Z]:|/mnt/[a-z])(?:/|/[Uu]sers(?:/[^/]+)?)?"
# Where tools put worktrees. Each pattern matches the checkout, and captures the main folder or its name.
_WORKTREE_PLACES = (
    r".*?/\.codex/worktrees/[^/]+/(?P<name>[^/]+)",
    r".*?/\.cursor/worktrees/(?P<name>[^/]+)/[^/]+",
    r"(?P<root>.+?)/(?:\.claude/|\.gemini/|\.)worktrees/[^/]+",
    r"(?P<root>.+?[^/])[._-]worktrees/[^/]+",
)


class Project(NamedTuple):
    name: str
    root: str  # The main folder, which all worktrees share.
    checkout: str  # The top of the working tree that holds the folder asked about.
    keys: tuple[str, ...]  # Two projects that share a key are the same project. The surest is first.


def find_project(folder: str, remote: str = "") -> Project | None:
    """The folder's project; None for a home folder or a root. `remote` stands in where git names no origin."""
    if not folder or "\0" in folder:
        return None
    path, is_local = _normalise_folder(folder)
    if _is_no_project(path, is_local):
        return None
    if is_local and (checkout := _enclosing_checkout(path)):
        shared = shared_git_folder(checkout)
        if os.path.isdir(shared):
            root = _main_folder(checkout, shared)
            return _project(os.path.basename(root), root, checkout, _origin(shared) or remote)
        # The worktree has outlived its repository, or its record there.
        main, found, _ = shared.replace(os.sep, "/").rpartition("/.git/worktrees/")
        root = os.path.normpath(main) if found else checkout
        return _project(os.path.basename(root), root, checkout, _origin(os.path.join(root, ".git")) or remote)
    text = path.replace(os.sep, "/")
    for place in _WORKTREE_PLACES if "worktrees/" in text else ():
        if worktree := re.match(place, text):
            checkout = path[: worktree.end()]
            if "name" in worktree.groupdict():
                return _project(worktree["name"], path[: worktree.end("name")], checkout, remote)
            if main_project := find_project(path[: worktree.end("root")], remote):
                return main_project._replace(checkout=checkout)
    return _project(posixpath.basename(text), path, path, remote)


def is_in_any(folder: str, globs: Sequence[str]) -> bool:
    """Whether the folder, or the main folder of the worktree that it is in, lies in a folder that a glob matches."""
    if not folder or not globs or "\0" in folder:
        return False
    project = find_project(folder)
    places = [os.path.abspath(folder), os.path.realpath(folder), *([project.root] if project else [])]
    return any(_starts_like(p.split(os.sep), glob.rstrip(os.sep).split(os.sep)) for p in places for glob in globs)


def is_filed_under_any(path: str, globs: Sequence[str]) -> bool:
    """Whether a folder in `path` is named after a matching one, with dashes for all but its letters and digits.

    Such a name cannot be read back, so `/a/b-c` is taken to lie in `/a/b`.
    """
    patterns = [re.sub("[^A-Za-z0-9*]+", "-", glob).strip("-").replace("*", ".*") + "-" for glob in globs]
    return any(re.match(pattern, f"{name}-") for name in path.split(os.sep) for pattern in patterns)


def current_branch(checkout: str) -> str:
    """The branch that is checked out; empty when HEAD is detached or there is no repository."""
    head = _read(os.path.join(_git_folder(checkout), "HEAD")) if checkout else ""
    branch = head.removeprefix("ref: refs/heads/")
    # A repository that keeps its references in a reftable has only this stand-in in HEAD.
    return "" if branch in (head, ".invalid") else branch


def shared_git_folder(checkout: str) -> str:
    """The git folder that all of a repository's worktrees share."""
    own = _git_folder(checkout)
    common = _read(os.path.join(own, "commondir"))
    return os.path.realpath(os.path.join(own, common)) if common else own


def _starts_like(names: list[str], globs: list[str]) -> bool:
    from fnmatch import fnmatch

    if not globs:
        return True
    if globs[0] == "**":
        return any(_starts_like(names[skipped:], globs[1:]) for skipped in range(len(names) + 1))
    # A folder's real name may look like a glob, as `[id]` does.
    return bool(names) and (names[0] == globs[0] or fnmatch(names[0], globs[0])) and _starts_like(names[1:], globs[1:])


def are_alike(one: str, other: str) -> bool:
    """Whether two folders or remotes end in the same name, whatever its case and punctuation."""
    return short_name(one) == short_name(other) != ""


def short_name(path: str) -> str:
    return "".join(filter(str.isalnum, path.replace("\\", "/").rpartition("/")[2].casefold()))


def _project(name: str, root: str, checkout: str, remote: str) -> Project:
    address = normalise_remote(remote)
    keys = (_disk_key(root), "path:" + root, _other_spelling(root), address and "remote:" + address)
    return Project(name.removesuffix(".git") or name, root, checkout, tuple(filter(None, keys)))


def _disk_key(root: str) -> str:
    """Stays the same when a repository is moved or renamed. The time tells it from a later file with its inode."""
    for name in ("description", "HEAD"):
        with suppress(OSError, ValueError):
            status = os.stat(os.path.join(root, ".git", name))
            return f"disk:{status.st_ino}-{status.st_mtime_ns}" if status.st_ino else ""
    return ""


def _other_spelling(root: str) -> str:
    """A key that a folder shares with its name on the other side of Windows and WSL."""
    root = root.replace("\\", "/")
    if root.startswith(("/mnt/", "/cygdrive/")) or root[1:2] == ":" or root[2:3] == "/":
        if drive := re.match(r"(?:/mnt/|/cygdrive/|/)?([A-Za-z]):?(/.*)", root):
            return f"windows:{drive[1]}:{drive[2]}".lower()
    elif root[:5].lower() == "//wsl" and root.count("/") > 3:
        return "path:/" + root.split("/", 4)[4]
    return ""


def _normalise_folder(folder: str) -> tuple[str, bool]:
    """One spelling of the folder, and whether it could be on this machine."""
    slashed = folder.replace("\\", "/")
    if drive := re.match(_WINDOWS_DRIVE, slashed):
        folder = drive[1].upper() + ":" + posixpath.normpath("/" + slashed[drive.end() :].lstrip("/"))
        if os.name != "nt":
            return folder, False
    elif folder.startswith("\\\\") and os.name != "nt":
        return posixpath.normpath(slashed), False
    try:
        return os.path.realpath(os.path.expanduser(folder)), True
    except (OSError, ValueError):  # The working directory is gone, or the file system cannot spell the name.
        return posixpath.normpath(slashed), False


def _is_no_project(path: str, is_local: bool) -> bool:
    if path in (os.path.realpath(os.path.expanduser("~")), os.path.dirname(path)):
        return True
    # Containers do keep checkouts at paths like /home/app.
    return bool(re.fullmatch(_SOMEONES_HOME, path)) and not (is_local and _is_checkout(path))


def _enclosing_checkout(path: str) -> str:
    """The search stops short of the home folder, where a repository holds dotfiles and is not a project."""
    home = os.path.realpath(os.path.expanduser("~"))
    while path not in (home, os.path.dirname(path)):
        if _is_checkout(path):
            return path
        path = os.path.dirname(path)
    return ""


def _is_checkout(folder: str) -> bool:
    marker = os.path.join(folder, ".git")
    if os.path.isfile(os.path.join(marker, "HEAD")) or _read(marker).startswith("gitdir:"):
        return True
    return folder.endswith(".git") and os.path.basename(folder) != ".git" and _is_bare(folder)


def _is_bare(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, "HEAD")) and os.path.isdir(os.path.join(folder, "objects"))


def _git_folder(checkout: str) -> str:
    marker = os.path.join(checkout, ".git")
    pointer = _read(marker)
    if pointer.startswith("gitdir:"):
        return os.path.realpath(os.path.join(checkout, pointer.removeprefix("gitdir:").strip()))
    return checkout if not os.path.exists(marker) and _is_bare(checkout) else marker


def _main_folder(checkout: str, shared: str) -> str:
    parent, name = os.path.split(shared)
    if name in (".git", ".bare") or _git_folder(parent) == shared != parent:
        return checkout if _is_no_project(parent, True) else parent
    if shared == _git_folder(checkout):  # A submodule, or a checkout whose git folder is kept elsewhere.
        return checkout
    worktree = _config(shared).get(("core", "worktree"))
    return os.path.realpath(os.path.join(shared, worktree)) if worktree else shared


def _origin(git_folder: str) -> str:
    return _config(git_folder).get(('remote "origin"', "url"), "")


def _config(git_folder: str) -> dict[tuple[str, str], str]:
    """The first value of each setting, by section and name."""
    settings: dict[tuple[str, str], str] = {}
    section = ""
    for line in _read(os.path.join(git_folder, "config")).splitlines():
        line = line.strip()
        if line.startswith("["):
            section, _, line = line[1:].partition("]")
        name, _, value = line.partition("=")
        value = value.partition(" #")[0].partition(" ;")[0].strip().strip('"')
        settings.setdefault((section.lower(), name.strip().lower()), value)
    return settings


def normalise_remote(url: str) -> str:
    """`host/owner/name`, however the repository was cloned; empty for a remote that is a local path."""
    scheme, has_scheme, rest = url.strip().partition("://")
    if has_scheme:
        host, _, path = rest.rpartition("@")[2].partition("/")
        host = re.sub(r":\d*$", "", host)
    else:
        host, _, path = scheme.rpartition("@")[2].partition(":")
    path = re.split(r"[?#]", path)[0].strip("/").lower().removesuffix(".git")
    if scheme == "file" or len(host) < 2 or "/" in host or not path:
        return ""
    host = host.lower().removeprefix("www.").removeprefix("ssh.").removeprefix("altssh.")
    if host == "dev.azure.com":
        path = path.removeprefix("v3/").replace("/_git/", "/")
    return f"{host}/{path}"


def _read(path: str) -> str:
    if not os.path.isfile(path):  # Opening a named pipe would block.
        return ""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(1_000_000).replace("\0", "").strip()
    except OSError:
        return ""
