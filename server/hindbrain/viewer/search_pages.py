"""Search, and the list of drawers, which has the same filters."""

from datetime import date, timedelta

from starlette.responses import Response

from hindbrain.base import limits
from hindbrain.base.errors import HindbrainError, StorageError
from hindbrain.operations.drawers import Filters, make_filter
from hindbrain.operations.replies import AnyReply
from hindbrain.operations.search import find
from hindbrain.operations.session import Session
from hindbrain.palace.index.excerpt import matching_spans
from hindbrain.palace.index.stop_words import content_terms
from hindbrain.palace.records import Drawer
from hindbrain.viewer import listings
from hindbrain.viewer.markup import Marker
from hindbrain.viewer.visit import Visit

_ROWS = 25
_HITS = 20
_SHORTEST_FRAGMENT = 3
_FRAGMENT_HITS = 20
_FRAGMENT_AMONG = 10_000  # Only this many of the newest drawers, since their text is read at every keystroke.


def search(visit: Visit) -> Response:
    """With `live`, only the results, which the script puts into the page."""
    query, is_live = visit.text("q"), bool(visit.text("live"))
    wings = [] if is_live else listings.wing_names(visit.session)
    template = "results" if is_live else "search"
    try:
        window, filters = visit.window(_HITS), _filters(visit)
        found = _search_as_typed(visit.session, query, filters) if query.strip() else {}
    except StorageError:
        raise
    except HindbrainError as error:
        return visit.show(template, status=400, error=str(error), wings=wings)
    return visit.show(template, found, wings=wings, window=window, marker=Marker(query), narrowed=any(filters.values()))


def drawers(visit: Visit) -> Response:
    newest = listings.newest(visit.session, _filters(visit), visit.window(_ROWS))
    return visit.show("drawers", newest, wings=listings.wing_names(visit.session))


def _search_as_typed(session: Session, query: str, filters: Filters) -> AnyReply:
    """The index knows whole words only, so where it finds nothing good, text that holds what was typed comes first."""
    found = find(session, query, filters, limit=limits.RESULTS, max_chars=limits.REPLY_CHARS)
    hits: dict[str, tuple[Drawer, int, int]] = {}  # Each drawer with the span that matched.
    fragment = query.strip()
    if found.weak and len(fragment) >= _SHORTEST_FRAGMENT:
        where = make_filter(session, filters)
        for drawer in session.store.drawers.containing(fragment, where, _FRAGMENT_HITS, _FRAGMENT_AMONG):
            start = max(0, drawer.text.lower().find(fragment.lower()))
            hits[drawer.id] = (drawer, start, start + len(fragment))
    is_by_fragment = bool(hits)
    terms = content_terms(query)
    for hit in found.hits:
        # A conclusion that matches comes with its turn's hit, and not as one of its own.
        is_match = hit.conclusion and matching_spans(hit.conclusion.text, terms)
        for passage in filter(None, (hit.passage, hit.conclusion if is_match else None)):
            hits.setdefault(passage.drawer.id, (passage.drawer, passage.start, passage.stop))
    return {**found._asdict(), "hits": list(hits.values()), "by_fragment": is_by_fragment}


def _filters(visit: Visit) -> Filters:
    """People expect a range to include its last day, which `before` does not."""
    since, until = _day(visit.text("since")), _day(visit.text("until"))
    if since and until and since > until:
        raise HindbrainError(f"The first day ({since}) is after the last ({until}). Swap them.")
    before = until + timedelta(days=1) if until and until < date.max else None
    wing, room, kind = map(visit.text, ("wing", "room", "kind"))
    return Filters(wing=wing, room=room, kind=kind, since=str(since or ""), before=str(before or ""))


def _day(text: str) -> date | None:
    try:
        return date.fromisoformat(text) if text else None
    except ValueError as error:
        raise HindbrainError(f"{text[:40]!r} is not a date. Write it as 2025-03-04.") from error


PAGES = {"/search": search, "/drawers": drawers}
