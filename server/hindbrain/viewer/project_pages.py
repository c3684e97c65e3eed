"""The home page, a project's page, and the list of conversations."""

from starlette.responses import Response

from hindbrain.viewer import listings
from hindbrain.viewer.visit import Visit

_RECENT = 5
_WINGS = 24
_ROOMS = 60
_ROWS = 25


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


def conversations(visit: Visit) -> Response:
    window = visit.window(_ROWS)
    found = listings.list_conversations(visit.session, visit.text("wing"), *window)
    return visit.show("conversations", found, window=window, wings=listings.wing_names(visit.session))


PAGES = {"/": home, "/wing": wing, "/conversations": conversations}
