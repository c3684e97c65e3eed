"""What conversations did, as their tags tell it: files, commits, pull requests and tasks."""

import posixpath
import re
from collections.abc import Sequence

from hindbrain.base.project import short_name
from hindbrain.palace.calls.delegation import Task, task_list
from hindbrain.palace.calls.steps import joined, steps_of
from hindbrain.palace.index.tags import NAMED, OPENED, Tagged, pulls_in
from hindbrain.palace.records import Conversation, Drawer, Filter
from hindbrain.palace.store import Store
from hindbrain.palace.tool_calls import call_of

_SCRATCH = r"(?:/private)?/(?:tmp|var/folders|dev)/|\$|.*/(?:AppData/Local/Temp|\.\w+/(?:plans|projects))/"


def drawers_of(store: Store, tags: Sequence[Tagged]) -> list[Drawer]:
    found = store.drawers.get([tag.drawer for tag in tags])
    return [found[tag.drawer] for tag in tags if tag.drawer in found]


def files_changed(store: Store, where: Filter, checkout: str) -> list[str]:
    """The last changed first, relative to the checkout. Scratch files outside it are left out."""
    inside = checkout.replace("\\", "/").rstrip("/") + "/"
    paths = (tag.value.replace("\\", "/") for tag in reversed(store.drawers.tagged("changed", where)))
    paths = (posixpath.normpath(path.removeprefix(inside) if checkout else path) for path in paths)
    return [path for path in dict.fromkeys(paths) if not re.match(_SCRATCH, path)]


def commit_lines(store: Store, where: Filter, record: Conversation) -> list[str]:
    """Each is a short hash, if one was shown, and a subject. An amended commit stands once."""
    tags = store.drawers.tagged("commit", where)
    remarks = {drawer.id: _remark(drawer, record.folder) for drawer in drawers_of(store, tags)}
    lines: dict[str, str] = {}
    for tag in tags:
        if tag.key or tag.value not in lines:
            lines[tag.value] = f"{tag.key} {tag.value}{remarks.get(tag.drawer, '')}".lstrip()
    return list(lines.values())


def _remark(commit: Drawer, start: str) -> str:
    """Says so if the commit may not exist, or may belong to another repository."""
    call = call_of(commit)
    if call.outcome == "unknown" and not call.result:
        return " (not seen to finish)"
    steps = steps_of(call) if re.search(r"\b(?:cd|git -C) ", call.command) else []
    folder = joined(start, commit.details.get("folder", "."))
    folder = joined(folder, next((step.folder for step in steps if step.program == "git commit"), "") or ".")
    is_elsewhere = start and not f"{folder}/".startswith(joined(start, ".") + "/") and not start.startswith(folder)
    return f" (in {folder})" if is_elsewhere else ""


def pull_requests(store: Store, where: Filter, record: Conversation) -> list[int]:
    """The project's own that it opened or worked on, and not those that it only spoke of."""
    linked = [] if where.branch or where.since else pulls_in(" ".join(record.pull_requests))
    tags = (tag for tag in store.drawers.tagged("pull", where) if not tag.value.startswith(NAMED))
    numbers = [*(number for _, number in linked), *(tag.key for tag in tags if is_own_pull(tag, record))]
    return sorted(set(map(int, numbers)))


def is_own_pull(tag: Tagged, record: Conversation) -> bool:
    how, _, repository = tag.value.partition(" ")
    names = (record.wing, record.folder, record.remote)
    return how == OPENED or any(short_name(name).startswith(short_name(repository)) for name in names)


def tasks_of(store: Store, where: Filter) -> list[Task]:
    own = [tag for tag in store.drawers.tagged("tasks", where) if not tag.agent]
    return task_list(map(call_of, drawers_of(store, own)))
