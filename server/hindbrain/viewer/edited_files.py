"""The files that conversations edited, by their paths from the project's top."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

from hindbrain.base.project import find_project
from hindbrain.palace.calls.steps import joined
from hindbrain.palace.records import Conversation, Filter, conversation_key
from hindbrain.palace.store import Store

_WORKTREE = r"^(?:\.\w+/|\.)worktrees/[^/]+/"


def edited_files(store: Store, wing: str, where: Filter) -> dict[str, int]:
    """How many conversations edited each of a project's files, the most first."""
    edits = Counter(
        (conversation_key(Conversation(tag.host, tag.conversation)), tag.value)
        for tag in store.drawers.tagged("changed", where)
    )
    starts = {key: each.folder for key, each in store.conversations.get([*{key for key, _ in edits}]).items()}
    folders = sorted(folders_of(store, wing), key=len, reverse=True)
    tops = {start: [_checkout_at(start), *folders, start] for start in {"", *starts.values()}}

    @cache
    def from_top(start: str, given: str) -> str:
        path = posixpath.normpath(joined(start, given).replace("\\", "/"))
        return re.sub(_WORKTREE, "", relative_to(path, tops[start]))

    changes = dict.fromkeys((from_top(starts.get(key, ""), given), key) for (key, given), _ in edits.most_common())
    return {path: count for path, count in Counter(path for path, _ in changes).most_common() if is_inside(path)}


def _checkout_at(start: str) -> str:
    """A worktree's name may hold slashes, so one that is gone is taken to begin where its conversation did."""
    if not os.path.isdir(start):
        return start if "worktrees" in start else ""
    return project.checkout if (project := find_project(start)) else ""


def relative_to(path: str, folders: Sequence[str]) -> str:
    """To the first of the folders that it is in, or else as it is."""
    tops = (folder.replace("\\", "/").rstrip("/") + "/" for folder in folders if folder)
    return next((path.removeprefix(top) for top in tops if path.startswith(top)), path)


def is_inside(path: str) -> bool:
    """Whether a path, as it is written, stays in the project that it counts from, and out of git's own files."""
    return not re.match(r"[/~$]|[A-Za-z]:|\.(?:\.|git)?(?:/|$)", posixpath.normpath(path))


def folders_of(store: Store, wing: str) -> list[str]:
    """Where a project has been, on any machine."""
    return [key.removeprefix("path:") for key in store.wings.keys_of(wing) if key.startswith("path:")]
