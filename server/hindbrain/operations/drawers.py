"""Adding a note, and reading any drawer."""

import re
from itertools import count

from hindbrain.operations.describing import describe
from hindbrain.operations.session import Reply, Session, without_empty
from hindbrain.palace import limits, names
from hindbrain.palace.errors import HindbrainError
from hindbrain.palace.records import Drawer, make_id

DEFAULT_ROOM = "notes"
WING_OUTSIDE_PROJECTS = "general"
_MOST_CONTEXT = 50


def checked_text(session: Session, text: str, what: str) -> str:
    """The text as it will be stored."""
    limits.check_size(text, what)
    cleaned = session.writer.clean(text)
    if not cleaned.strip():
        reason = "holds nothing but <private> text, which is never stored" if text.strip() else "is blank"
        raise HindbrainError(f"{what} {reason}. Give the text to keep.")
    return cleaned


def add_drawer(
    session: Session, content: str, wing: str = "", room: str = "", source_file: str = "", added_by: str = ""
) -> Reply:
    text = checked_text(session, content, "content")
    room = names.checked(session.writer.clean(room.strip() or DEFAULT_ROOM), "room")
    limits.check_length(source_file, "source_file", 4_096)
    limits.check_length(added_by, "added_by", limits.NAME_CHARS)
    wing = session.wing_to_write(wing) or WING_OUTSIDE_PROJECTS
    note = session.writer.prepare(Drawer("", wing, room, "note", text, speaker=added_by, source=source_file))
    with session.store.writing():
        drawer_id, is_repeat = _id_for(session, note.drawer)
        if not is_repeat:
            session.writer.add([note._replace(drawer=note.drawer._replace(id=drawer_id))])
    return without_empty(
        {
            "success": True,
            "drawer_id": drawer_id,
            "wing": wing,
            "room": room,
            "reason": "already_exists" if is_repeat else "",
            "note": _what_changed(content, text),
        }
    )


def _what_changed(given: str, stored: str) -> str:
    if stored == given:
        return ""
    if stored == re.sub("[\0\ud800-\udfff]", "\ufffd", given):
        return "NUL and broken characters were stored as U+FFFD."
    return "Secrets or private text were left out."


def _id_for(session: Session, note: Drawer) -> tuple[str, bool]:
    """A note's id, and whether that very note is already there. An edited note keeps its id, so ids can be taken."""

    def identity(drawer: Drawer) -> tuple[str, str, str]:
        return names.fold(drawer.wing), names.fold(drawer.room), drawer.text

    for attempt in count():
        drawer_id = session.writer.unforgotten("drawer", make_id("note", *identity(note), str(attempt)))
        holder = session.store.drawers.get([drawer_id]).get(drawer_id)
        if holder is None or identity(holder) == identity(note):
            break
    return drawer_id, holder is not None


def find_drawer(session: Session, drawer_id: str) -> Drawer:
    drawer_id = drawer_id.strip().replace("\0", "")
    drawer_id = session.store.drawers.id_of_alias(drawer_id) or drawer_id
    if found := session.store.drawers.get([drawer_id]).get(drawer_id):
        return found
    if session.store.ledger.tombstones("drawer", [drawer_id]):
        deleter = session.writer.deleter(drawer_id)
        raise HindbrainError(f"The drawer {drawer_id} was deleted{deleter and f' by {deleter}'}.")
    raise HindbrainError(f"There is no drawer {drawer_id[:80]!r}. Take the whole id from a search result.")


def get_drawer(session: Session, drawer_id: str, context: int = 0, offset: int = 0, max_chars: int = 8_000) -> Reply:
    limits.check_range(context, "context", 0, _MOST_CONTEXT)
    limits.check_range(max_chars, "max_chars", 1, limits.REPLY_CHARS)
    drawer = find_drawer(session, drawer_id)
    limits.check_range(offset, "offset", 0, len(drawer.text))
    content = drawer.text[offset : offset + max_chars]
    reply = {"drawer_id": drawer.id, "content": content, **describe(drawer), "metadata": metadata_of(drawer)}
    if offset + len(content) < len(drawer.text):
        reply["next_offset"] = offset + len(content)
    if context and (drawer.conversation or drawer.kind == "file"):
        earlier, later = session.store.drawers.around(drawer, context)
        sizes = _fair_shares([len(other.text) for other in earlier + later], max_chars)
        others = [_neighbour(other, size) for other, size in zip(earlier + later, sizes, strict=True)]
        reply |= without_empty({"before": others[: len(earlier)], "after": others[len(earlier) :]})
    return reply


def metadata_of(drawer: Drawer) -> Reply:
    claimed = drawer.details.get("added_by") or (drawer.speaker if drawer.kind == "note" else "")
    return without_empty(
        {
            "source_file": drawer.source,
            "added_by": drawer.details.get("author") or claimed,
            "last_modified": drawer.changed_at,
            "host": drawer.host,
            "tool": drawer.details.get("tool"),
        }
    )


def _fair_shares(lengths: list[int], total: int) -> list[int]:
    """Short texts stay whole, and long ones share what is left."""
    shares = [0] * len(lengths)
    for done, index in enumerate(sorted(range(len(lengths)), key=lengths.__getitem__)):
        shares[index] = min(lengths[index], total // (len(lengths) - done))
        total -= shares[index]
    return shares


def _neighbour(drawer: Drawer, size: int) -> Reply:
    shown = ("kind", "speaker", "author", "authored_at", "lines", "outcome")
    about = {key: value for key, value in describe(drawer).items() if key in shown}
    return without_empty(
        {"drawer_id": drawer.id, "content": drawer.text[:size], **about, "more": size < len(drawer.text)}
    )
