"""The timeline of facts, and the page that ends one."""

from starlette.responses import Response

from hindbrain.base import limits, times
from hindbrain.base.errors import HindbrainError
from hindbrain.operations.facts import end_fact, fact_date, facts_about, state_at
from hindbrain.palace.facts import ends, starts
from hindbrain.palace.records import Fact
from hindbrain.viewer import listings
from hindbrain.viewer.charts import fact_spans
from hindbrain.viewer.days import day
from hindbrain.viewer.renderer import address
from hindbrain.viewer.visit import Visit

_ROWS = 25


def facts(visit: Visit) -> Response:
    """The latest to start comes first."""
    session, entity, window = visit.session, visit.text("entity"), visit.window(_ROWS)
    limits.check_length(entity, "The name", limits.FACT_PART_CHARS)
    _, found, note = facts_about(session, entity.strip(), session.wings_to_read(visit.text("wing")))
    shown = sorted(found, key=lambda fact: (starts(fact), fact.changed_at), reverse=True)[window[1] :][:_ROWS]
    page = {
        "facts": [(fact, state_at(fact, times.now())) for fact in shown],
        "total": len(found),
        "note": note,
        "sources": session.store.drawers.existing([fact.source_drawer for fact in shown]),
        "notice": next((_how_it_ends(fact) for fact in found if fact.id == visit.text("ended")), ""),
    }
    return visit.show("facts", page, spans=fact_spans(shown), window=window, wings=listings.wing_names(session))


def end(visit: Visit) -> Response:
    if not (fact := visit.session.store.facts.get([visit.key]).get(visit.key)):
        raise HindbrainError("There is no such fact. It may have been forgotten.")
    then = address("/facts", entity=fact.subject, ended=fact.id)
    if (state := state_at(fact, times.now())) == "ended":
        return visit.done(then, "")
    if state == "future":
        raise HindbrainError(f"This fact starts on {day(fact.valid_from)}, so it cannot end yet. You can forget it.")
    if visit.form is None:
        return visit.show("end", fact=fact)
    typed = visit.form.get("ended", "")
    try:
        end_fact(visit.session, fact.id, _last_day(fact, typed))
    except HindbrainError as error:
        return visit.show("end", status=400, fact=fact, ended=typed, error=str(error))
    return visit.done(then, "")


def _last_day(fact: Fact, typed: str) -> str:
    ended = fact_date(typed, "The last day")
    if ended and ends(fact._replace(valid_to=ended)) < starts(fact):
        raise HindbrainError(f"The fact would end before it starts, on {day(fact.valid_from)}. Choose a later day.")
    if ended and ends(fact._replace(valid_to=ended)) > ends(fact):
        raise HindbrainError(f"The fact already ends on {day(fact.valid_to)}. Choose an earlier day.")
    return ended


def _how_it_ends(fact: Fact) -> str:
    if not fact.valid_to:
        return ""
    if state_at(fact, times.now()) == "ended":
        return f"The fact ended on {day(fact.valid_to)}. It stays on the timeline."
    return f"The fact holds until the end of {day(fact.valid_to)}. After that, agents are no longer told it."


PAGES = {"/facts": facts}
CHANGES = {"/end/{key:path}": end}
