"""The pages that change something. Each shows what will happen, and does it only when its form is sent."""

from starlette.responses import Response

from hindbrain.base import times
from hindbrain.base.errors import HindbrainError
from hindbrain.operations import erasure, suggestions
from hindbrain.operations.drawers import find_drawer, has_neighbours
from hindbrain.operations.facts import invalidate_fact
from hindbrain.operations.notes import REDACTED, update_drawer
from hindbrain.operations.replies import Done
from hindbrain.operations.session import Session
from hindbrain.palace import facts
from hindbrain.palace.records import EDITABLE_KINDS, Drawer
from hindbrain.viewer.renderer import address
from hindbrain.viewer.visit import Visit


def edit(visit: Visit) -> Response:
    drawer = find_drawer(visit.session, visit.key)
    if drawer.kind not in EDITABLE_KINDS:
        raise HindbrainError(
            "Only notes and diary entries can be edited. All else is kept word for word, or forgotten."
        )
    if visit.form is None:
        return visit.show("edit", drawer=drawer, text=drawer.text)
    text = visit.form.get("text", "")
    try:
        reply = _save_edit(visit.session, drawer, text, visit.form.get("version", ""))
    except HindbrainError as error:
        return visit.show("edit", status=400, drawer=drawer, text=text, error=str(error))
    return visit.done(f"/drawer/{drawer.id}", "redacted" if REDACTED in reply.get("note", "") else "saved", reply)


def end(visit: Visit) -> Response:
    if not (fact := visit.session.store.facts.get([visit.key]).get(visit.key)):
        raise HindbrainError(f"There is no fact {visit.key[:80]!r}. It may have been forgotten.")
    if not facts.holds(fact, times.now()):
        raise HindbrainError(f"'{facts.sentence(fact)}' does not hold now, so there is nothing to end.")
    if visit.form is None:
        return visit.show("end", fact=fact)
    # From no project, so that a fact without a wing is never taken for the same one in the project's wing.
    session, ended = Session(visit.session.palace, ""), visit.form.get("ended", "")
    try:
        reply = invalidate_fact(session, fact.subject, fact.predicate, fact.object, ended, wing=fact.wing)
    except HindbrainError as error:
        return visit.show("end", status=400, fact=fact, error=str(error))
    return visit.done(address("/facts", entity=fact.subject), "ended", reply)


def forget(visit: Visit) -> Response:
    plan = erasure.plan_forgetting(visit.session, [visit.key])
    if not plan.drawers:
        return _forget(visit, plan, "fact" if plan.facts else "tunnel", back="/facts", then="/facts")
    drawer = find_drawer(visit.session, visit.key)
    earlier, later = visit.session.store.drawers.around(drawer, 1) if has_neighbours(drawer) else ([], [])
    then = next((f"/drawer/{other.id}" for other in earlier + later), "/")
    what = "part of a file" if drawer.kind == "file" else "drawer"
    return _forget(visit, plan, what, f"/drawer/{visit.key}", then)


def forget_conversation(visit: Visit) -> Response:
    plan = erasure.plan_forgetting(visit.session, conversation=visit.key)
    return _forget(visit, plan, "conversation", back=f"/drawer/{visit.key}", then="/conversations")


def dismiss(visit: Visit) -> Response:
    if visit.form is None:
        return visit.show("dismiss", suggestion=suggestions.get_suggestion(visit.session, visit.key))
    suggestions.dismiss(visit.session, visit.key)
    return visit.done("/suggestions", "dismissed", {})


def _forget(visit: Visit, plan: erasure.Erasure, what: str, back: str, then: str) -> Response:
    if visit.form is None:
        return visit.show("forget", plan=erasure.describe_erasure(visit.session, plan), what=what, back=back)
    return visit.done(then, "forgotten", erasure.forget(visit.session, plan))


def _save_edit(session: Session, drawer: Drawer, text: str, version_seen: str) -> Done:
    if drawer.changed_at != version_seen:
        raise HindbrainError(
            "It was changed elsewhere while you edited. Save again to replace that version with yours."
        )
    # A browser sends every line end as CRLF.
    text = text.replace("\r\n", "\n")
    if drawer.text.count("\r\n") == drawer.text.count("\n") > 0:
        text = text.replace("\n", "\r\n")
    return update_drawer(session, drawer.id, text)


# A GET of one of these asks for confirmation, and a POST makes the change.
CHANGES = {
    "/edit/{key:path}": edit,
    "/end/{key:path}": end,
    "/forget/{key:path}": forget,
    "/forget-conversation/{key:path}": forget_conversation,
    "/dismiss/{key:path}": dismiss,
}
