"""What several pages show, read from the palace a page at a time."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import TypedDict

from hindbrain.base import times
from hindbrain.base.project import find_project
from hindbrain.hosts.health import capture_health
from hindbrain.hosts.registry import hook_hosts
from hindbrain.install.hook_setup import installed_hooks
from hindbrain.operations.conversations import Chosen, listed
from hindbrain.operations.drawers import Filters, make_filter, taxonomy
from hindbrain.operations.replies import AnyReply
from hindbrain.operations.session import Session
from hindbrain.palace import facts
from hindbrain.palace.calls.steps import joined
from hindbrain.palace.records import Conversation, ConversationSummary, Filter, conversation_key
from hindbrain.palace.store import Store
from hindbrain.viewer.charts import Chart, activity_chart

_WORKTREE = r"^(?:\.\w+/|\.)worktrees/[^/]+/"


class Overview(TypedDict):
    wings: list[tuple[str, int, list[tuple[str, int]]]]  # Each one's name, size and rooms, all largest first.
    drawers: int
    chart: Chart | None
    facts: int


def overview(session: Session, wing: str = "") -> Overview:
    wings = [
        (name, sum(rooms.values()), sorted(rooms.items(), key=lambda room: -room[1]))
        for name, rooms in taxonomy(session, wing).items()
    ]
    where, now = Filter(wings=session.wings_to_read(wing)), times.now()
    return {
        "wings": sorted(wings, key=lambda each: -each[1]),
        "drawers": sum(size for _, size, _ in wings),
        "chart": activity_chart(session.store.overview.count_by_day(where)),
        "facts": sum(facts.holds(fact, now) for fact in session.store.facts.all(where.wings)),
    }


def wing_names(session: Session) -> list[str]:
    """Only wings that hold something. A forgotten wing's name stays in the palace, but must not be shown."""
    held = {*taxonomy(session), *(fact.wing for fact in session.store.facts.all(None))}
    return sorted(filter(None, held), key=str.casefold)


def conversation_rows(session: Session, chosen: Chosen, page: Sequence[ConversationSummary]) -> list[AnyReply]:
    rows: list[AnyReply] = []
    for each in page:
        part = chosen.part_of(each)
        rows.append({**listed(session, each, part), "files": list(changed_files(session.store, each.wing, part))})
    return rows


def changed_files(store: Store, wing: str, where: Filter) -> dict[str, int]:
    """How many conversations changed each of a project's files, the most first. Paths count from the project's top."""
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
    tops = (folder.replace("\\", "/") + "/" for folder in folders if folder)
    return next((path.removeprefix(top) for top in tops if path.startswith(top)), path)


def is_inside(path: str) -> bool:
    """Whether a path, as it is written, stays in the project that it counts from, and out of git's own files."""
    return not re.match(r"[/~$]|[A-Za-z]:|\.(?:\.|git)?(?:/|$)", posixpath.normpath(path))


def folders_of(store: Store, wing: str) -> list[str]:
    """Where a project has been, on any machine."""
    return [key.removeprefix("path:") for key in store.wings.keys_of(wing) if key.startswith("path:")]


def capture_by_host(session: Session) -> list[AnyReply]:
    health, hooked = capture_health(), {hook.host for hook in installed_hooks(session.folder or None)}
    in_use = [name for name, host in hook_hosts().items() if name in hooked or name in health or host.is_present()]
    return [{"host": host, "is_hooked": host in hooked, **health.get(host, {})} for host in in_use]


def newest(session: Session, filters: Filters, window: tuple[int, int]) -> AnyReply:
    table, where = session.store.drawers, make_filter(session, filters)
    return {"drawers": table.newest(where, *window), "total": table.count(where), "window": window}
