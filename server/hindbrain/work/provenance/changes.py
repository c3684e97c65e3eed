"""Finds the recorded edits of a checkout's files, in whichever clone or worktree they were made."""

import os
import posixpath
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from hindbrain.base.git import commits_held
from hindbrain.base.project import Project, find_project, short_name
from hindbrain.base.shell import file_name
from hindbrain.palace.calls.edits import Edit, edits_of
from hindbrain.palace.calls.steps import joined
from hindbrain.palace.records import Drawer, Filter
from hindbrain.palace.store import Store
from hindbrain.palace.tool_calls import call_of
from hindbrain.palace.wings import wing_of_project
from hindbrain.work.conversations import record_of
from hindbrain.work.provenance.repository import Repository

_SHARE_OF_COMMITS = 0.2  # Rebases lose many hashes, but a visit to another repository leaves fewer than this.


class Change(NamedTuple):
    drawer: Drawer
    edit: Edit
    path: str  # Relative to the checkout.


class Changes:
    def __init__(self, store: Store, project: Project, repository: Repository | None) -> None:
        self._store = store
        self._project = project
        self._repository = repository
        self._wing = wing_of_project(store, project, bind=False)
        self._keys = {*store.wings.keys_of(self._wing), *project.keys}
        self._roots = {_slashed(key.removeprefix("path:")) for key in self._keys if key.startswith("path:")}
        self._names = {short_name(key) for key in project.keys if key.startswith(("path:", "remote:"))}
        # These answers hold only as long as this object, so the caches are its own.
        self._folder_of = cache(lambda host, conversation: record_of(store, host, conversation).folder)
        self._is_checkout = cache(self._is_checkout_of_ours)
        self._has_our_commits = cache(self._made_our_commits)

    def of(self, paths: Iterable[str], since: str = "", before: str = "", known: Iterable[str] = ()) -> list[Change]:
        """Oldest first, and under the files' former names too. `known` conversations surely worked on this project."""
        known, wanted, done = set(known), set(paths), set[str]()
        found: list[Change] = []
        while wanted := wanted - done:
            done |= wanted
            tags = self._store.drawers.tagged(
                "changed", Filter(since=since, before=before), [*{*map(file_name, wanted)}]
            )
            drawers = self._store.drawers.get(ids := list(dict.fromkeys(tag.drawer for tag in tags)))
            for drawer in filter(None, map(drawers.get, ids)):
                found += self._in_call(drawer, wanted, drawer.conversation in known)
            wanted = {change.edit.former_path for change in found if change.edit.former_path}
        return sorted(found, key=lambda change: (change.drawer.said_at, change.drawer.position))

    def is_ours(self, drawer: Drawer) -> bool:
        """Whether a call ran in this project."""
        folder = _slashed(drawer.details.get("folder") or self._folder_of(drawer.host, drawer.conversation))
        return drawer.wing == self._wing or self._is_checkout(folder, folder, drawer.wing)

    def _in_call(self, drawer: Drawer, paths: set[str], is_known: bool) -> Iterable[Change]:
        start = _slashed(self._folder_of(drawer.host, drawer.conversation))
        folder = joined(start, drawer.details.get("folder", "."))
        for edit in edits_of(call_of(drawer)):
            whole = _slashed(joined(folder, edit.path))
            path = max((path for path in paths if f"/{whole}".endswith(f"/{path}")), key=len, default="")
            root = whole[: -len(path)].rstrip("/")
            if not path or self._is_subfolder(root):
                continue
            if self._is_checkout(root, start, drawer.wing) or (is_known and self._may_be_worktree(root)):
                former = _slashed(joined(folder, edit.former_path)) if edit.former_path else ""
                yield Change(drawer, edit._replace(former_path=former.removeprefix(f"{root}/")), path)

    def _is_checkout_of_ours(self, root: str, start: str, wing: str) -> bool:
        """`root` is where a file's path would begin, in a conversation of `wing` that began in `start`."""
        if root in self._roots or root == _slashed(self._project.checkout):
            return True
        project = find_project(root)
        if not project or not self._repository:
            return root == start and wing == self._wing
        if _slashed(project.checkout) != root and os.path.isdir(root) and not os.path.samefile(project.checkout, root):
            return False
        if self._keys.intersection(project.keys):
            return True
        is_its_own = f"{start}/".startswith(f"{root}/")
        if is_its_own and (wing == self._wing or self._has_our_commits(wing)):
            return True
        # A folder on another machine that has the project's name, and of which nothing says otherwise.
        remotes = _remotes(self._store.wings.keys_of(wing)) if is_its_own else set()
        is_told_apart = remotes and _remotes(self._keys) and remotes.isdisjoint(_remotes(self._keys))
        return short_name(project.name) in self._names and not is_told_apart and not os.path.isdir(root)

    def _may_be_worktree(self, root: str) -> bool:
        """Its name says nothing, but the conversation began elsewhere and no other project is known there."""
        return not os.path.isdir(root) and not self._store.wings.bound_to(f"path:{root}")

    def _is_subfolder(self, root: str) -> bool:
        """So that `docs/README.md` does not pass for `README.md`."""
        inner = (root[len(top) + 1 :] for top in self._roots if root.startswith(f"{top}/"))
        return any(
            os.path.isdir(folder := os.path.join(self._project.checkout, name))
            and not os.path.exists(os.path.join(folder, ".git"))
            for name in inner
            if "worktrees/" not in name
        )

    def _made_our_commits(self, wing: str) -> bool:
        hashes = sorted({tag.key for tag in self._store.drawers.tagged("commit", Filter(wings=(wing,))) if tag.key})
        held = commits_held(self._project.checkout, hashes) if hashes and self._repository else ()
        return len(held) > _SHARE_OF_COMMITS * len(hashes)


def _remotes(keys: Iterable[str]) -> set[str]:
    """Mirrors have other hosts, so only the owner and the name count."""
    return {short_name("".join(key.split("/")[-2:])) for key in keys if key.startswith("remote:")}


def _slashed(path: str) -> str:
    path = posixpath.normpath(path.replace("\\", "/")) if path else ""
    return path[0].upper() + path[1:] if path[1:2] == ":" else path
