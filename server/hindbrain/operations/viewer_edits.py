"""Changes that a person makes to one record, which they saw some time ago."""

from hindbrain.operations.drawers import find_drawer
from hindbrain.operations.editing import update_drawer
from hindbrain.operations.facts import invalidate_fact
from hindbrain.operations.session import Reply, Session
from hindbrain.operations.viewing import current_fact
from hindbrain.palace.errors import HindbrainError
from hindbrain.palace.records import Drawer

EDITABLE_KINDS = ("note", "diary")


def editable(session: Session, drawer_id: str) -> Drawer:
    drawer = find_drawer(session, drawer_id)
    if drawer.kind not in EDITABLE_KINDS:
        raise HindbrainError(
            "Only notes and diary entries can be edited. All else is kept word for word, or forgotten."
        )
    return drawer


def save_edit(session: Session, drawer_id: str, text: str, version_seen: str) -> Reply:
    drawer = editable(session, drawer_id)
    if drawer.changed_at != version_seen:
        raise HindbrainError(
            "It was changed elsewhere while you edited. Save again to replace that version with yours."
        )
    # A browser sends every line end as CRLF.
    text = text.replace("\r\n", "\n")
    if drawer.text.count("\r\n") == drawer.text.count("\n") > 0:
        text = text.replace("\n", "\r\n")
    return update_drawer(session, drawer.id, text)


def end_fact(session: Session, fact_id: str, ended: str) -> Reply:
    fact = current_fact(session, fact_id)
    # From no project, so that a fact without a wing is never taken for the same one in the project's wing.
    return invalidate_fact(Session(session.palace, ""), fact.subject, fact.predicate, fact.object, ended, fact.wing)
