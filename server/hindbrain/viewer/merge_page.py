"""Merges projects into another, or gives one a new name."""

from starlette.responses import Response

from hindbrain.base.errors import HindbrainError
from hindbrain.base.names import checked, fold
from hindbrain.operations.drawers import taxonomy
from hindbrain.operations.wings import list_wings, merge_wings
from hindbrain.viewer import listings
from hindbrain.viewer.renderer import address
from hindbrain.viewer.visit import Visit


def merge(visit: Visit) -> Response:
    """Until the address names two projects, it asks for them. `wing` may hold several names, one on each line."""
    session, named = visit.session, visit.text("into").strip()
    found = {given: wing for given in visit.text("wing").split("\n") for wing in session.wings_to_read(given) or ()}
    into = session.store.wings.find(named) or named
    moved = {given: wing for given, wing in found.items() if wing != into}
    if not moved and any(fold(given.strip()) != fold(into) for given in found):
        return visit.done(address("/wing", wing=into), "merged")
    names, error = listings.wing_names(session), ""
    if not (moved and into):
        error = "Choose two different projects." if named else ""
        return visit.show("merge", status=400 if error else 200, wings=names, error=error)
    if visit.form is not None:
        try:
            checked(into, "The new name")
            # By the name as given: a former name is refused, since it may have stood for far less.
            return visit.done(address("/wing", wing=merge_wings(session, list(moved), into)["wing"]), "merged")
        except HindbrainError as refusal:
            error = str(refusal)
    listed, involved = list_wings(session), {*moved.values(), into}
    page = {
        "moved": list(moved.values()),
        "folders": {each["wing"]: each["folders"] for each in listed["wings"]},
        "into": into,
        "is_new_name": into not in names,
        "sizes": {name: sum(rooms.values()) for name, rooms in taxonomy(session).items()},
        "evidence": next((p["evidence"] for p in listed["proposals"] if involved <= {*p["wings"]}), []),
    }
    return visit.show("merge", page, 400 if error else 200, error=error)


CHANGES = {"/merge": merge}
