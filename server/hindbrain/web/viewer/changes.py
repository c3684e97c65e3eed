"""The pages that change something. Each shows what will happen, and does it only when its form is sent."""

from starlette.responses import Response

from hindbrain.operations import forgetting, suggesting, viewer_edits, viewing
from hindbrain.operations.drawers import find_drawer
from hindbrain.palace.errors import HindbrainError
from hindbrain.web.viewer.visit import Visit


def edit(visit: Visit) -> Response:
    drawer = viewer_edits.editable(visit.session, visit.key)
    if visit.form is None:
        return visit.show("edit", drawer=drawer, text=drawer.text)
    text = visit.form.get("text", "")
    try:
        reply = viewer_edits.save_edit(visit.session, drawer.id, text, visit.form.get("version", ""))
    except HindbrainError as error:
        return visit.show("edit", status=400, drawer=drawer, text=text, error=str(error))
    return visit.done(f"/drawer/{drawer.id}", "saved", reply)


def end(visit: Visit) -> Response:
    fact = viewing.current_fact(visit.session, visit.key)
    if visit.form is None:
        return visit.show("end", fact=fact)
    try:
        reply = viewer_edits.end_fact(visit.session, fact.id, visit.form.get("ended", ""))
    except HindbrainError as error:
        return visit.show("end", status=400, fact=fact, error=str(error))
    return visit.done("/facts", "ended", reply, entity=fact.subject)


def forget(visit: Visit) -> Response:
    doomed = forgetting.plan_forgetting(visit.session, [visit.key])
    if not doomed.drawers:
        return _forget(visit, doomed, "fact" if doomed.facts else "tunnel", back="/facts", then="/facts")
    neighbour = viewing.neighbour_of(visit.session, visit.key)
    what = "part of a file" if find_drawer(visit.session, visit.key).kind == "file" else "drawer"
    return _forget(visit, doomed, what, f"/drawer/{visit.key}", f"/drawer/{neighbour}" if neighbour else "/")


def forget_conversation(visit: Visit) -> Response:
    doomed = forgetting.plan_forgetting(visit.session, conversation=visit.key)
    return _forget(visit, doomed, "conversation", back=f"/drawer/{visit.key}", then="/conversations")


def _forget(visit: Visit, doomed: forgetting.Doomed, what: str, back: str, then: str) -> Response:
    if visit.form is None:
        return visit.show("forget", plan=forgetting.describe_doomed(visit.session, doomed), what=what, back=back)
    return visit.done(then, "forgotten", forgetting.forget(visit.session, doomed))


def dismiss(visit: Visit) -> Response:
    if visit.form is None:
        return visit.show("dismiss", suggestion=suggesting.get_suggestion(visit.session, visit.key))
    return visit.done("/suggestions", "dismissed", suggesting.dismiss(visit.session, visit.key))
