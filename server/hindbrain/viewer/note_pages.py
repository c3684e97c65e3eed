"""The diaries, and the page that edits a note or a diary entry."""

from starlette.responses import Response

from hindbrain.base.errors import HindbrainError
from hindbrain.operations.drawers import Filters, find_drawer
from hindbrain.operations.notes import REDACTED, Filed, update_drawer
from hindbrain.palace.records import EDITABLE_KINDS, Drawer
from hindbrain.viewer import listings
from hindbrain.viewer.renderer import address
from hindbrain.viewer.visit import Visit

_ENTRIES = 15


def diaries(visit: Visit) -> Response:
    newest = listings.newest(visit.session, Filters(speaker=visit.text("agent"), kind="diary"), visit.window(_ENTRIES))
    return visit.show("diaries", newest, agents=visit.session.store.overview.diarists())


def edit(visit: Visit) -> Response:
    drawer = find_drawer(visit.session, visit.key)
    if drawer.kind not in EDITABLE_KINDS:
        raise HindbrainError(
            "Only notes and diary entries can be edited. All else is kept word for word, or forgotten."
        )
    back = visit.back(drawer.wing, address(f"/drawer/{drawer.id}"))
    if visit.form is None:
        return visit.show("edit", drawer=drawer, text=drawer.text, back=back)
    try:
        reply = _save(visit, drawer, visit.form.get("version", ""))
    except HindbrainError as error:
        text = visit.form.get("text", "")
        return visit.show("edit", status=400, drawer=drawer, text=text, back=back, error=str(error))
    return visit.done(back, "redacted" if REDACTED in reply.get("note", "") else "saved", reply)


def _save(visit: Visit, drawer: Drawer, version_seen: str) -> Filed:
    text = visit.typed()
    if drawer.text.count("\r\n") == drawer.text.count("\n") > 0:
        text = text.replace("\n", "\r\n")
    if drawer.changed_at != version_seen and visit.session.writer.clean(text) != drawer.text:
        raise HindbrainError(
            "It was changed elsewhere while you edited. Save again to replace that version with yours."
        )
    return update_drawer(visit.session, drawer.id, text)


PAGES = {"/diaries": diaries}
CHANGES = {"/edit/{key:path}": edit}
