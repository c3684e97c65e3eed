"""Gathers what is known of each project folder in a palace: from its conversations, and from its repository."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from hindbrain.base.errors import StorageError
from hindbrain.base.git import GitError, commits_held, query_git
from hindbrain.base.project import are_alike, find_project, normalise_remote, short_name
from hindbrain.ingest.projects.clues import HASH_CHARS, Clues, clues_in
from hindbrain.palace.records import Conversation, Filter, Thread, Wing
from hindbrain.palace.store import Store

# The hashes of git's empty tree. Two repositories can begin with the very same empty commit.
_EMPTY_TREES = (
    b"4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    b"6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74",
)


@dataclass
class Folder:
    wing: str
    root: str
    keys: set[str] = field(default_factory=set)  # Any wing that has one of these is the same project.
    is_here: bool = False  # Whether it is a repository on this machine now.
    first_commit: str = ""
    drawers: int = 0
    branches: set[str] = field(default_factory=set)
    remotes: set[str] = field(default_factory=set)
    commits: set[str] = field(default_factory=set)
    files: set[str] = field(default_factory=set)
    worktrees: set[str] = field(default_factory=set)

    def take(self, clues: Clues) -> None:
        self.drawers += clues.drawers
        for name in Clues._fields[1:]:
            getattr(self, name).update(getattr(clues, name))


def folders_of(store: Store, wings: Sequence[Wing]) -> list[Folder]:
    folders = {
        root: _from_disk(wing, root)
        for wing in wings
        for key in wing.keys
        if (root := key.removeprefix("path:")) != key
    }
    by_wing: dict[str, list[Folder]] = {}
    for each in folders.values():
        by_wing.setdefault(each.wing, []).append(each)
    records = {record[:2]: record for record in store.conversations.all()}
    projects = {path: find_project(path) for path in {record.folder for record in records.values()}}
    for thread, wing, cached in store.clues.all():
        if not thread.source:  # It was pushed, and a member must not steer other projects into their wing.
            continue
        record = records.get((thread.host, thread.conversation), Conversation(thread.host, thread.conversation))
        if record.folder:
            project = projects[record.folder]
            folder = folders.get(project.root) if project else None
            tops = [project.checkout, project.root] if project else []
        else:  # It was stored by a release that kept no folder, and its transcript is gone.
            folder = next(iter(by_wing.get(wing, ())), None)
            tops = [each.root for each in by_wing.get(wing, ())]
        # A conversation that the user filed elsewhere says nothing about that wing's projects.
        if folder and folder.wing == wing:
            folder.take(Clues(*json.loads(cached)) if cached else _scanned(store, thread, tops))
            _take_record(folder, record)
    for folder in folders.values():
        # Remotes of different names mean that the path held different repositories. It then stands for its namesake.
        if len(set(map(short_name, folder.remotes))) > 1:
            folder.remotes = {remote for remote in folder.remotes if are_alike(remote, folder.root)}
        folder.keys.update(f"remote:{remote}" for remote in folder.remotes)
    return sorted(folders.values(), key=lambda folder: (-folder.drawers, folder.root))


def have_diverged(one: Folder, other: Folder) -> bool:
    """Whether both are repositories on this machine, and neither holds the commit that the other stands at."""
    with suppress(GitError):
        if one.is_here and other.is_here:
            heads = [query_git(folder.root, "rev-parse", "HEAD").decode().split() for folder in (one, other)]
            return not (commits_held(one.root, heads[1]) or commits_held(other.root, heads[0]))
    return False


def branches_held(folder: Folder) -> set[str]:
    with suppress(GitError):
        names = query_git(folder.root, "for-each-ref", "--format=%(refname:short)", "refs/heads", "refs/remotes/origin")
        return {name.removeprefix("origin/") for name in os.fsdecode(names).split()}
    return set()


def _from_disk(wing: Wing, root: str) -> Folder:
    folder, project = Folder(wing.name, root), find_project(root)
    if project and project.root == root:
        folder.is_here = os.path.exists(os.path.join(root, ".git"))
        folder.remotes = {key.removeprefix("remote:") for key in project.keys if key.startswith("remote:")}
        folder.keys = {key for key in project.keys if not key.startswith("remote:")}
    # The key names the folder too, because a key belongs to one wing and two wings may share the commit.
    known = next((key for key in wing.keys if key.startswith("first:") and key.partition(" ")[2] == root), "")
    folder.first_commit = known.removeprefix("first:").partition(" ")[0] or _first_commit(folder)
    if folder.first_commit:
        folder.keys.add(f"first:{folder.first_commit} {root}")
    return folder


def _first_commit(folder: Folder) -> str:
    if folder.is_here:
        with suppress(GitError, ValueError):
            roots = query_git(folder.root, "log", "--first-parent", "--max-parents=0", "--format=%H %T", "HEAD", "--")
            commit, tree = roots.split()[:2]
            return "" if tree.startswith(_EMPTY_TREES) else commit.decode()
    return ""


def _take_record(folder: Folder, record: Conversation) -> None:
    # A conversation can open a pull request anywhere, so only one on a repository of the folder's name counts.
    targets = (normalise_remote(url.partition("/pull/")[0].partition("/-/")[0]) for url in record.pull_requests)
    folder.remotes.update(filter(None, [record.remote]), (each for each in targets if are_alike(each, folder.root)))
    folder.commits.update(filter(None, [record.commit[:HASH_CHARS]]))


def _scanned(store: Store, thread: Thread, tops: Sequence[str]) -> Clues:
    # Under the lock, so that nothing which is forgotten meanwhile is cached. A read-only palace just keeps no cache.
    with suppress(StorageError), store.writing(durable=False):
        clues = clues_in(store.drawers.each_in(thread, Filter()), tops)
        store.clues.put(thread, json.dumps(clues, ensure_ascii=False))
        return clues
    return clues_in(store.drawers.each_in(thread, Filter()), tops)
