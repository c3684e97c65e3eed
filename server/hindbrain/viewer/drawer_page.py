"""The page of one drawer, in the conversation or file that holds it."""

from starlette.responses import Response

from hindbrain.ingest.files.versions import is_stale
from hindbrain.operations.drawers import find_drawer, has_neighbours
from hindbrain.viewer.markup import Marker
from hindbrain.viewer.visit import Visit
from hindbrain.work.conversations import title_of

_TURNS = 40


def drawer(visit: Visit) -> Response:
    """A page of the conversation or file that a drawer is in: the one asked for, else the one that holds it."""
    session, overview, (_, offset) = visit.session, visit.session.store.overview, visit.window(_TURNS)
    opened = find_drawer(session, visit.key)
    page: dict[str, object] = {"drawers": [opened], "total": 1, "window": (_TURNS, 0)}
    if has_neighbours(opened):
        thread, earlier, total = overview.place_of(opened.id)
        window = (_TURNS, offset if visit.text("page") else earlier // _TURNS * _TURNS)
        page = {"drawers": overview.page_of(thread, *window), "total": total, "window": window}
        if opened.conversation:
            threads = overview.threads_of(opened.host, opened.conversation)
            page.update(thread=thread, threads=threads, title=title_of(session.store, opened.host, opened.conversation))
        else:
            page["stale"] = is_stale(session.store, opened.source)
    return visit.show("drawer", page, drawer=opened, marker=Marker(visit.text("q")), at=visit.number("at", 0))


PAGES = {"/drawer/{key:path}": drawer}
