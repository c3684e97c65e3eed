"""The pages that forget a drawer, a fact, a conversation or a text."""

from starlette.responses import Response

from hindbrain.base.errors import HindbrainError, StorageError
from hindbrain.operations import erasure
from hindbrain.operations.drawers import find_drawer, has_neighbours
from hindbrain.palace.forgotten_text import MARKER, ForgottenTexts
from hindbrain.palace.records import Drawer, Fact, Filter
from hindbrain.palace.revisions import revisions
from hindbrain.scripts.suggest.shortlist import LAST_SCAN
from hindbrain.viewer.renderer import address
from hindbrain.viewer.visit import Visit
from hindbrain.work.conversations import title_of

_PLACES = 20
_CHARS_AROUND = 70


def forget(visit: Visit) -> Response:
    plan = erasure.plan_forgetting(visit.session, [visit.key])
    if not plan.drawers:
        fact = plan.facts.get(visit.key)
        return _forget(visit, plan, "fact" if fact else "link", back="/facts", then="/facts", fact=fact)
    drawer = find_drawer(visit.session, visit.key)
    earlier, later = visit.session.store.drawers.around(drawer, 1) if has_neighbours(drawer) else ([], [])
    neighbours = (address(f"/drawer/{other.id}") for other in earlier + later)
    then = next(neighbours, "/diaries" if drawer.kind == "diary" else "/")
    back = visit.back(drawer.wing, address(f"/drawer/{drawer.id}"))
    return _forget(visit, plan, "drawer", back, visit.back(drawer.wing, then), drawer=drawer)


def forget_conversation(visit: Visit) -> Response:
    store = visit.session.store
    try:
        plan = erasure.plan_forgetting(visit.session, conversation=visit.key)
    except StorageError:
        raise
    except HindbrainError as error:
        raise HindbrainError("There is no such conversation. It may have been forgotten already.") from error
    some = find_drawer(visit.session, next(iter(plan.drawers)))
    (first,) = store.drawers.oldest(Filter(host=some.host, conversation=some.conversation), 1)
    back = address(f"/drawer/{visit.key if visit.key in plan.drawers else first.id}")
    title = title_of(store, first.host, first.conversation)
    return _forget(visit, plan, "conversation", back, "/conversations", title=title, first=first)


def forget_text(visit: Visit) -> Response:
    """Asks for the text, shows where it stands, and forgets it. The text travels only in the bodies of POSTs."""
    if visit.form is None:
        return visit.show("forget_text")
    secret = visit.form.get("secret", "")
    try:
        keys = erasure.keys_of_text(secret)
    except HindbrainError as error:
        return visit.show("forget_text", status=400, secret=secret, error=str(error))
    if visit.form.get("confirmed"):
        return visit.done("/forget-text", "text-forgotten", erasure.forget_text(visit.session, keys))
    change = ForgottenTexts(keys).clean
    revised = list(revisions(visit.session.store, change))
    # As they will be, so that no link or label holds the text.
    drawers = [(old, new) for old, new in revised if isinstance(old, Drawer) and isinstance(new, Drawer)]
    page = {
        "secret": secret,
        "preview": erasure.describe_revisions(revised, change),
        "drawers": [(new, _around_change(old, new)) for old, new in drawers[:_PLACES]],
        "facts": [new for _, new in revised if isinstance(new, Fact)][:_PLACES],
    }
    return visit.show("forget_text", page)


def _around_change(old: Drawer, new: Drawer) -> tuple[str, str] | None:
    """What stands before and after the first new marker. None if only a label changes."""
    if old.text == new.text:
        return None
    at = new.text.find(MARKER)
    while old.text.startswith(MARKER, at) and (later := new.text.find(MARKER, at + 1)) > 0:
        at = later
    before, after = new.text[:at], new.text[at + len(MARKER) :]
    return (
        "…" * (len(before) > _CHARS_AROUND) + before[-_CHARS_AROUND:],
        after[:_CHARS_AROUND] + "…" * (len(after) > _CHARS_AROUND),
    )


def _forget(visit: Visit, plan: erasure.Erasure, what: str, back: str, then: str, **shown: object) -> Response:
    if visit.form is not None:
        reply = erasure.forget(visit.session, plan)
        if what == "conversation":
            visit.session.store.ledger.set_value(LAST_SCAN, None)  # So that suggestions are counted again without it.
        return visit.done(then, "forgotten", reply)
    preview = erasure.describe_erasure(visit.session, plan)
    linked = visit.session.store.facts.get(list(preview.get("linked_facts", ()))).values()
    return visit.show("forget", shown, plan=preview, linked=linked, what=what, back=back)


CHANGES = {
    "/forget/{key:path}": forget,
    "/forget-conversation/{key:path}": forget_conversation,
    "/forget-text": forget_text,
}
