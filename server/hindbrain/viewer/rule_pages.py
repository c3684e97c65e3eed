"""A project's rules, and the instructions that are suggested as rules."""

from starlette.responses import Response

from hindbrain.base.errors import HindbrainError
from hindbrain.operations import rules
from hindbrain.operations.notes import REDACTED, Filed, add_drawer
from hindbrain.palace.records import RULES_ROOM
from hindbrain.viewer import listings
from hindbrain.viewer.renderer import address
from hindbrain.viewer.visit import Visit


def rules_page(visit: Visit) -> Response:
    """Its form adds a rule in the user's own words."""
    session, error = visit.session, ""
    wings = session.wings_to_read(visit.text("wing"))
    if visit.form is not None and wings:
        try:
            return _kept(visit, add_drawer(session, visit.typed().strip(), wings[0], RULES_ROOM))
        except HindbrainError as refusal:
            error = str(refusal)
    kept = listings.kept_rules(session, wings)
    page = {"wing": wings[0] if wings else "", "wings": listings.wing_names(session), "kept": kept, "error": error}
    return visit.show("rules", page, 400 if error else 200)


def keep(visit: Visit) -> Response:
    if not (rule := rules.find_rule(visit.session, visit.key)):
        if visit.form is None:
            return visit.done("/rules", "gone")
        raise HindbrainError("That rule is no longer suggested. You can still add it on its project's page of rules.")
    if visit.form is None:
        return visit.show("keep", rule=rule, text=rule["rule"])
    try:
        return _kept(visit, rules.keep(visit.session, visit.key, visit.typed().strip()))
    except HindbrainError as error:
        return visit.show("keep", status=400, rule=rule, text=visit.form.get("text", ""), error=str(error))


def dismiss(visit: Visit) -> Response:
    if not (rule := rules.find_rule(visit.session, visit.key)):
        return visit.done("/rules", "gone")
    back = _back(visit, rule["wing"])
    if visit.form is None:
        return visit.show("dismiss", rule=rule, back=back)
    rules.dismiss(visit.session, visit.key)
    return visit.done(back, "dismissed")


def _kept(visit: Visit, filed: Filed) -> Response:
    return visit.done(_back(visit, filed["wing"]), "kept-redacted" if REDACTED in filed.get("note", "") else "kept")


def _back(visit: Visit, wing: str) -> str:
    return visit.back(wing, address("/rules", wing=wing))


CHANGES = {"/rules": rules_page, "/keep/{key:path}": keep, "/dismiss-rule/{key:path}": dismiss}
