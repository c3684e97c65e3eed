"""The page of a conversation, and of one drawer in the conversation or file that holds it."""

import shlex
import sys
from bisect import bisect_right
from collections import defaultdict

from starlette.responses import Response

from hindbrain.base.shell import file_name
from hindbrain.ingest.files.versions import is_stale
from hindbrain.operations.drawers import find_drawer
from hindbrain.operations.resume import fitted
from hindbrain.palace.records import Drawer, Filter
from hindbrain.viewer.markup import Marker
from hindbrain.viewer.renderer import problem
from hindbrain.viewer.subagents import subagents_of
from hindbrain.viewer.turns import laid_out, turn_starts
from hindbrain.viewer.visit import Visit
from hindbrain.work.conversations import find_conversation, title_of
from hindbrain.work.resume import standing_of

_TURNS = 10
_FILE_PARTS = 40


def conversation(visit: Visit) -> Response:
    store, name = visit.session.store, visit.text("id")
    if not (found := find_conversation(store, name)):
        return problem(404, "There is no such conversation", "It may have been forgotten, or not be mined yet.")
    first = store.overview.threads_of(found.host, found.name)[0].first_drawer
    return _conversation(visit, find_drawer(visit.session, first), shown_id="")


def drawer(visit: Visit) -> Response:
    """The page that holds the drawer, unless another page of its conversation or file is asked for."""
    store, opened = visit.session.store, find_drawer(visit.session, visit.key)
    shown_id = "" if visit.text("page") else opened.id
    if opened.conversation:
        return _conversation(visit, opened, shown_id)
    if opened.kind != "file":
        return _show(visit, "drawer", opened, opened.id, drawers=[opened])
    thread, earlier, total = store.overview.place_of(opened.id)
    window = _window(visit, _FILE_PARTS, earlier)
    parts, stale = store.overview.page_of(thread, *window), is_stale(store, opened.source)
    return _show(visit, "drawer", opened, shown_id, drawers=parts, window=window, total=total, stale=stale)


def _conversation(visit: Visit, opened: Drawer, shown_id: str) -> Response:
    visit.session.palace.finish_index()
    store, where = visit.session.store, Filter(host=opened.host, conversation=opened.conversation)
    thread, earlier, size = store.overview.place_of(opened.id)
    starts = turn_starts(store.overview.outline_of(thread))
    window = _window(visit, _TURNS, bisect_right(starts, earlier) - 1)
    start, stop = (starts[turn] if turn < len(starts) else size for turn in (window[1], sum(window)))
    edits = defaultdict(list)
    for tag in store.drawers.tagged("changed", where):
        edits[tag.drawer].append(file_name(tag.value))
    summary = store.drawers.conversations(where)[0]
    standing = standing_of(store, summary)
    parent = standing.record.parent
    threads = store.overview.threads_of(opened.host, opened.conversation)
    return _show(
        visit,
        "conversation",
        opened,
        shown_id,
        turns=laid_out(store.overview.page_of(thread, max(0, stop - start), start), shown_id, edits),
        window=window,
        total=len(starts),
        standing=standing,
        resume=fitted(summary, standing, room=sys.maxsize),
        parent_title=parent and store.overview.threads_of(opened.host, parent) and title_of(store, opened.host, parent),
        shell_id=shlex.quote(opened.conversation),
        thread=thread,
        threads=threads,
        subagents=subagents_of(store, where, threads),
    )


def _window(visit: Visit, size: int, place: int) -> tuple[int, int]:
    return visit.window(size) if visit.text("page") else (size, place // size * size)


def _show(visit: Visit, template: str, opened: Drawer, shown_id: str, **more: object) -> Response:
    marker, at = Marker(visit.text("q")), visit.number("at", 0)
    return visit.show(template, more, drawer=opened, shown_id=shown_id, marker=marker, at=at)


PAGES = {"/conversation": conversation, "/drawer/{key:path}": drawer}
