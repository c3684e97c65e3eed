"""Merges one project into another, or gives it a new name."""

from starlette.responses import Response

from hindbrain.base.errors import HindbrainError
from hindbrain.base.names import checked, fold
from hindbrain.operations.drawers import taxonomy
from hindbrain.operations.wings import merge_wings, proposed_merges
from hindbrain.viewer import listings
from hindbrain.viewer.renderer import address
from hindbrain.viewer.visit import Visit


def merge(visit: Visit) -> Response:
    """Until the address names two projects, it asks for them."""
    session, given, named = visit.session, visit.text("wing"), visit.text("into").strip()
    (wing,) = session.wings_to_read(given) or ("",)
    into = session.store.wings.find(named) or named
    if wing and wing == into and fold(given.strip()) != fold(wing):
        return visit.done(address("/wing", wing=wing), "merged")
    names, error = listings.wing_names(session), ""
    if not wing or into in ("", wing):
        error = "Choose two different projects." if named else ""
        return visit.show("merge", status=400 if error else 200, wings=names, error=error)
    if visit.form is not None:
        try:
            checked(into, "The new name")
            # By the name as given: a former name is refused, since it may have stood for far less.
            return visit.done(address("/wing", wing=merge_wings(session, [given], into)["wing"]), "merged")
        except HindbrainError as refusal:
            error = str(refusal)
    page = {
        "wing": wing,
        "into": into,
        "is_new_name": into not in names,
        "sizes": {name: sum(rooms.values()) for name, rooms in taxonomy(session).items()},
        "evidence": next((p["evidence"] for p in proposed_merges(session) if {wing, into} <= {*p["wings"]}), []),
    }
    return visit.show("merge", page, 400 if error else 200, error=error)


CHANGES = {"/merge": merge}
