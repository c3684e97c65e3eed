"""Facts, diaries and suggestions."""

from starlette.responses import Response

from hindbrain.base import limits, times
from hindbrain.operations.drawers import Filters
from hindbrain.operations.facts import facts_about, state_at
from hindbrain.operations.suggestions import last_suggested
from hindbrain.palace.facts import starts
from hindbrain.viewer import listings
from hindbrain.viewer.charts import fact_spans
from hindbrain.viewer.visit import Visit

_ROWS = 25
_ENTRIES = 15
_SUGGESTIONS = 5


def facts(visit: Visit) -> Response:
    """The latest to start comes first."""
    session, entity, window = visit.session, visit.text("entity"), visit.window(_ROWS)
    limits.check_length(entity, "The name", limits.FACT_PART_CHARS)
    _, found, note = facts_about(session, entity.strip(), session.wings_to_read(visit.text("wing")))
    shown = sorted(found, key=lambda fact: (starts(fact), fact.changed_at), reverse=True)[window[1] :][:_ROWS]
    page = {"facts": [(fact, state_at(fact, times.now())) for fact in shown], "total": len(found), "note": note}
    return visit.show("facts", page, spans=fact_spans(shown), window=window, wings=listings.wing_names(session))


def diaries(visit: Visit) -> Response:
    newest = listings.newest(visit.session, Filters(speaker=visit.text("agent"), kind="diary"), visit.window(_ENTRIES))
    return visit.show("diaries", newest, agents=visit.session.store.overview.diarists())


def suggestions(visit: Visit) -> Response:
    window, is_scanning = visit.window(_SUGGESTIONS), visit.viewer.scan_for_suggestions()
    found = last_suggested(visit.session, *window)
    return visit.show("suggestions", found, window=window, is_scanning=is_scanning)


PAGES = {"/facts": facts, "/diaries": diaries, "/suggestions": suggestions}
