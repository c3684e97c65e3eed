"""Adds notes, and changes or moves drawers."""

import re
from itertools import count
from typing import NotRequired

from hindbrain.base import limits, names
from hindbrain.base.errors import HindbrainError
from hindbrain.base.redaction.redactor import PRIVATE
from hindbrain.operations.drawers import find_drawer
from hindbrain.operations.erasure import scrub_note
from hindbrain.operations.replies import Done, without_empty
from hindbrain.operations.session import Session
from hindbrain.palace.records import EDITABLE_KINDS, RULES_ROOM, Drawer, Name, make_id
from hindbrain.work.rules.proposals import settle_by_note

REDACTED = "Secrets or private text were left out; a [redacted:…] marker stands for each."
_DEFAULT_ROOM = "notes"
_WING_OUTSIDE_PROJECTS = "general"


class Filed(Done):
    drawer_id: str
    wing: str
    room: str
    reason: NotRequired[str]  # Why nothing was added.


def add_drawer(
    session: Session, content: str, wing: str = "", room: str = "", *, source_file: str = "", added_by: str = ""
) -> Filed:
    text = checked_text(session, content, "content")
    room = names.checked(session.writer.clean(room.strip() or _DEFAULT_ROOM), "room")
    limits.check_length(source_file, "source_file", limits.PATH_CHARS)
    limits.check_length(added_by, "added_by", limits.NAME_CHARS)
    wing = session.wing_to_write(wing) or _WING_OUTSIDE_PROJECTS
    note = session.writer.prepare(Drawer("", wing, room, "note", text, speaker=Name(added_by), source=source_file))
    with session.store.writing():
        drawer_id, is_repeat = _id_for(session, note.drawer)
        if not is_repeat:
            session.writer.add([note._replace(drawer=note.drawer._replace(id=drawer_id))])
    if names.fold(room) == RULES_ROOM and not session.member:
        settle_by_note(session.store, wing, text)
    reason, remark = "already_exists" if is_repeat else "", _what_changed(content, text)
    return without_empty(Filed(success=True, drawer_id=drawer_id, wing=wing, room=room, reason=reason, note=remark))


def update_drawer(
    session: Session, drawer_id: str, content: str | None = None, wing: str = "", room: str = ""
) -> Filed:
    """The id stays. The text that was replaced is overwritten."""
    if content is None and not (wing.strip() or room.strip()):
        raise HindbrainError("Give the new content, wing or room.")
    with session.store.writing():
        old = find_drawer(session, drawer_id)
        if old.kind == "file":
            raise HindbrainError("This drawer follows a project file. Edit the file, and mine it again.")
        if content is not None and old.kind not in EDITABLE_KINDS:
            raise HindbrainError(f"A {old.kind} is kept word for word. Add a note that corrects it, or delete it.")
        new = old._replace(
            text=old.text if content is None else checked_text(session, content, "content"),
            wing=session.wing_to_write(wing) if wing.strip() else old.wing,
            room=names.checked(session.writer.clean(room), "room") if room.strip() else old.room,
        )
        if new != old:
            # From the times of earlier versions, a merge can tell whether two palaces edited it separately.
            new = new.with_details({"edited": [*old.details.get("edited", ()), old.changed_at]})
            session.writer.replace([session.writer.prepare(new._replace(changed_at=""))])
    remarks = ("" if content is None else _what_changed(content, new.text), scrub_note(session))
    reply = Filed(success=True, drawer_id=new.id, wing=new.wing, room=new.room, note=" ".join(filter(None, remarks)))
    return without_empty(reply, "note")


def checked_text(session: Session, text: str, what: str) -> str:
    """The text as it will be stored."""
    limits.check_size(text, what)
    cleaned = session.writer.clean(text)
    if not cleaned.replace(PRIVATE, "").strip():
        reason = "holds nothing but <private> text, which is never stored" if text.strip() else "is blank"
        raise HindbrainError(f"{what} {reason}. Give the text to keep.")
    return cleaned


def _what_changed(given: str, stored: str) -> str:
    if stored == given:
        return ""
    if stored == re.sub("[\0\ud800-\udfff]", "\ufffd", given):
        return "NUL and broken characters were stored as U+FFFD."
    return REDACTED


def _id_for(session: Session, note: Drawer) -> tuple[str, bool]:
    """A note's id, and whether that very note is already there. An edited note keeps its id, so ids can be taken."""
    store = session.store

    def identity(drawer: Drawer) -> tuple[str, str, str]:
        return names.fold(drawer.wing), names.fold(drawer.room), drawer.text

    # A note that came with a merge has an id made from its old wing's name.
    old_ids = [
        make_id("note", names.fold(name), *identity(note)[1:], "0") for name in store.wings.names_of([note.wing])
    ]
    for holder in store.drawers.get(old_ids).values():
        if identity(holder) == identity(note):
            return holder.id, True
    for attempt in count():
        drawer_id = session.writer.unforgotten("drawer", make_id("note", *identity(note), str(attempt)))
        found = store.drawers.get([drawer_id]).get(drawer_id)
        if found is None or identity(found) == identity(note):
            break
    return drawer_id, found is not None
