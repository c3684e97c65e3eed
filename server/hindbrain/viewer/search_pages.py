"""Search, and the list of drawers, which has the same filters."""

from collections.abc import Callable, Iterable
from datetime import timedelta
from itertools import groupby
from typing import NamedTuple, cast

from starlette.responses import Response

from hindbrain.base import times
from hindbrain.base.errors import HindbrainError, StorageError
from hindbrain.ingest.files.versions import is_stale
from hindbrain.operations.drawers import Filters, title_over
from hindbrain.operations.how import commands_asked_for, fixes_asked_for
from hindbrain.operations.replies import AnyReply
from hindbrain.operations.session import Session
from hindbrain.palace.index.analyser import count_terms
from hindbrain.palace.records import Drawer, Filter, Passage
from hindbrain.palace.store import Store
from hindbrain.search.hits import Hit
from hindbrain.search.query import Query
from hindbrain.viewer import listings
from hindbrain.viewer.markup import Marker
from hindbrain.viewer.one_line import plain
from hindbrain.viewer.renderer import address
from hindbrain.viewer.search_filters import choices, filters_of, order_of
from hindbrain.viewer.typed_search import MOST_HITS, search_as_typed
from hindbrain.viewer.visit import Visit
from hindbrain.work.conversations import is_short, title_of
from hindbrain.work.outdated import Outdated, outdated

_ROWS = 25
_HITS = 20
_MOST_NAMED = 3
_SHORTEST_ID_START = 4
_REQUESTS_READ = 5
_Titles = dict[tuple[str, str], str]  # By host and conversation.


class _Row(NamedTuple):
    passage: Passage
    conclusion: Passage | None
    request: Drawer | None
    outdated: Outdated | None
    is_stale: bool


def search(visit: Visit) -> Response:
    """With `live`, only the results, which the script puts into the page."""
    return _filtered(visit, "results" if visit.text("live") else "search", _results)


def drawers(visit: Visit) -> Response:
    return _filtered(visit, "drawers", _newest)


def _filtered(visit: Visit, template: str, read: Callable[[Visit, Filters], AnyReply]) -> Response:
    """A refusal is shown under the form, where it can be mended."""
    is_live = template == "results"
    form = {} if is_live else choices(visit, visit.session.store.drawers.conversations(Filter()))
    try:
        filters = filters_of(visit)
        reply = read(visit, filters)
    except StorageError:
        raise
    except HindbrainError as error:
        return visit.show(template, form, status=200 if is_live else 400, error=str(error))
    named = filters["conversation"]
    first = visit.session.store.drawers.oldest(Filter(conversation=named), 1) if named else []
    within = title_over(visit.session, first[0]) if first else ""
    return visit.show(template, {**form, **reply}, narrowed=any(filters.values()), within=within)


def _newest(visit: Visit, filters: Filters) -> AnyReply:
    newest = listings.newest(visit.session, filters, visit.window(_ROWS))
    listed = cast(list[Drawer], newest["drawers"])
    runs = [list(run) for _, run in groupby(listed, lambda d: (d.wing, d.host, d.conversation, d.branch))]
    return {**newest, "runs": runs, "titles": _titles(visit.session, listed)}


def _results(visit: Visit, filters: Filters) -> AnyReply:
    session, text, (size, offset) = visit.session, visit.text("q"), visit.window(_HITS)
    if not text.strip():
        return {}
    typed = search_as_typed(session, text, filters, order_of(visit))
    found, page = typed.found, typed.found.hits[offset : offset + size]
    titles = _titles(session, (hit.passage.drawer for hit in page))
    return {
        **found._asdict(),
        **typed._asdict(),
        "rows": [_row(session.store, hit) for hit in page],
        "titles": titles,
        "named": [] if filters["conversation"] else _named(found.query, titles),
        "overview": _overview(found.query, filters["wing"]),
        "commands": commands_asked_for(session, text, filters["wing"]),
        "fixes": fixes_asked_for(session, text, filters["wing"]),
        # The others tell an agent which tool or argument to use.
        "notes": [note for note in found.notes if not note.startswith("`") and "max_chars" not in note],
        "is_cut": len(found.hits) == MOST_HITS,
        "window": (size, offset),
        "marker": Marker(typed.marked),
    }


def _titles(session: Session, shown: Iterable[Drawer]) -> _Titles:
    keys = dict.fromkeys((drawer.host, drawer.conversation) for drawer in shown if drawer.conversation)
    return {key: plain(title_of(session.store, *key)) for key in keys}


def _named(query: Query, titles: _Titles) -> list[tuple[str, str]]:
    """The ids and titles of the conversations that the query names, by the start of an id or the words of a title."""
    text = query.text.strip()
    return [
        (name, title)
        for (_, name), title in titles.items()
        if (len(text) >= _SHORTEST_ID_START and name.startswith(text))
        or (len(query.subject) > 1 and count_terms(title).keys() >= set(query.terms))
        or title.casefold() == text.casefold()
    ][:_MOST_NAMED]


def _overview(query: Query, wing: str) -> str:
    """The address of a list that answers better, if the query only names a time or asks where the work stands."""
    if query.periods and not query.topic and (named := query.periods[0]).words:
        since, until = (moment.astimezone().date() for moment in (named.start, named.end - timedelta.resolution))
        return address("/conversations", wing=wing, since=since, until=until)
    return address("/conversations", wing=wing) if query.asks_where_work_stands else ""


def _row(store: Store, hit: Hit) -> _Row:
    drawer = hit.passage.drawer
    return _Row(
        hit.passage,
        hit.conclusion,
        None if hit.conclusion else _request(store, drawer),
        outdated(store, drawer, hit.passage.text),
        drawer.kind == "file" and is_stale(store, drawer.source),
    )


def _request(store: Store, reply: Drawer) -> Drawer | None:
    """What the user had asked for, unless that says little."""
    if not (reply.conversation and reply.said_at) or reply.agent or reply.speaker not in ("assistant", "tool"):
        return None
    before = times.stamp(times.parse(reply.said_at) + timedelta(seconds=1))
    where = Filter(host=reply.host, conversation=reply.conversation, speaker="user", before=before)
    earlier = (d for d in store.drawers.newest(where, _REQUESTS_READ) if not d.agent and d.position < reply.position)
    request = next(earlier, None)
    return request if request and request.is_rewound == reply.is_rewound and not is_short(request.text) else None


PAGES = {"/search": search, "/drawers": drawers}
