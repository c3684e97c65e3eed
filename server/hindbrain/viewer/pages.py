"""The pages that only read the palace."""

from starlette.responses import Response

from hindbrain.base import limits, times
from hindbrain.base.errors import HindbrainError, StorageError
from hindbrain.ingest.files.versions import is_stale
from hindbrain.operations.drawers import Filters, find_drawer, has_neighbours, make_filter
from hindbrain.operations.facts import facts_about, state_at
from hindbrain.operations.replies import AnyReply
from hindbrain.operations.search import find
from hindbrain.operations.session import Session
from hindbrain.operations.suggestions import last_suggested
from hindbrain.palace.facts import starts
from hindbrain.palace.index.excerpt import matching_spans
from hindbrain.palace.index.stop_words import content_terms
from hindbrain.palace.records import Drawer
from hindbrain.viewer import listings
from hindbrain.viewer.charts import fact_spans
from hindbrain.viewer.markup import Marker
from hindbrain.viewer.visit import Visit
from hindbrain.work.conversations import title_of

_RECENT = 5
_WINGS = 24
_ROOMS = 60
_ROWS = 25
_HITS = 20
_TURNS = 40
_ENTRIES = 15
_SUGGESTIONS = 5
_SHORTEST_FRAGMENT = 3
_FRAGMENT_HITS = 20
_FRAGMENT_AMONG = 10_000  # Only this many of the newest drawers, since their text is read at every keystroke.


def home(visit: Visit) -> Response:
    session, window = visit.session, visit.window(_WINGS)
    recent, hosts = listings.list_conversations(session, "", _RECENT, 0), listings.capture_by_host(session)
    return visit.show("home", listings.overview(session), recent=recent, hosts=hosts, window=window)


def wing(visit: Visit) -> Response:
    name = visit.text("wing")
    if not name.strip():
        return home(visit)
    overview = listings.overview(visit.session, name)
    recent = listings.list_conversations(visit.session, name, 2 * _RECENT, 0)
    return visit.show("wing", overview, name=name, recent=recent, window=visit.window(_ROOMS))


def search(visit: Visit) -> Response:
    """With `live`, only the results, which the script puts into the page."""
    query, is_live = visit.text("q"), bool(visit.text("live"))
    wings = [] if is_live else listings.wing_names(visit.session)
    template = "results" if is_live else "search"
    try:
        window, filters = visit.window(_HITS), visit.filters()
        found = _search_as_typed(visit.session, query, filters) if query.strip() else {}
    except StorageError:
        raise
    except HindbrainError as error:
        return visit.show(template, status=400, error=str(error), wings=wings)
    return visit.show(template, found, wings=wings, window=window, marker=Marker(query), narrowed=any(filters.values()))


def conversations(visit: Visit) -> Response:
    window = visit.window(_ROWS)
    found = listings.list_conversations(visit.session, visit.text("wing"), *window)
    return visit.show("conversations", found, window=window, wings=listings.wing_names(visit.session))


def drawers(visit: Visit) -> Response:
    return _newest(visit, "drawers", _ROWS, visit.filters(), wings=listings.wing_names(visit.session))


def diaries(visit: Visit) -> Response:
    filters = Filters(speaker=visit.text("agent"), kind="diary")
    return _newest(visit, "diaries", _ENTRIES, filters, agents=visit.session.store.overview.diarists())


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


def facts(visit: Visit) -> Response:
    """The latest to start comes first."""
    session, entity, window = visit.session, visit.text("entity"), visit.window(_ROWS)
    limits.check_length(entity, "The name", limits.FACT_PART_CHARS)
    _, found, note = facts_about(session, entity.strip(), session.wings_to_read(visit.text("wing")))
    shown = sorted(found, key=lambda fact: (starts(fact), fact.changed_at), reverse=True)[window[1] :][:_ROWS]
    page = {"facts": [(fact, state_at(fact, times.now())) for fact in shown], "total": len(found), "note": note}
    return visit.show("facts", page, spans=fact_spans(shown), window=window, wings=listings.wing_names(session))


def suggestions(visit: Visit) -> Response:
    window, is_scanning = visit.window(_SUGGESTIONS), visit.viewer.scan_for_suggestions()
    found = last_suggested(visit.session, *window)
    return visit.show("suggestions", found, window=window, is_scanning=is_scanning)


def _newest(visit: Visit, template: str, size: int, filters: Filters, **more: object) -> Response:
    table, window, where = visit.session.store.drawers, visit.window(size), make_filter(visit.session, filters)
    return visit.show(template, more, drawers=table.newest(where, *window), total=table.count(where), window=window)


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
