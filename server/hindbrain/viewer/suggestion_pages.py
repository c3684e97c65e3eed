"""The helpers that are worth saving as scripts, and the page that dismisses one."""

from starlette.responses import Response

from hindbrain.operations import suggestions
from hindbrain.viewer.visit import Visit

_SUGGESTIONS = 5


def listed(visit: Visit) -> Response:
    window, is_scanning = visit.window(_SUGGESTIONS), visit.viewer.scan_for_suggestions()
    found = suggestions.last_suggested(visit.session, *window)
    return visit.show("suggestions", found, window=window, is_scanning=is_scanning)


def dismiss(visit: Visit) -> Response:
    if not (suggestion := suggestions.listed_suggestion(visit.session, visit.key)):
        return visit.done("/suggestions", "gone")
    if visit.form is None:
        return visit.show("dismiss", suggestion=suggestion)
    suggestions.dismiss(visit.session, visit.key)
    return visit.done("/suggestions", "dismissed")


PAGES = {"/suggestions": listed}
CHANGES = {"/dismiss/{key:path}": dismiss}
