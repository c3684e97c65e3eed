"""Changing a drawer, and filing several things at once."""

import difflib
from collections.abc import Mapping, Sequence

from hindbrain.operations.diary import write_diary
from hindbrain.operations.drawers import add_drawer, checked_text, find_drawer
from hindbrain.operations.forgetting import scrub_note
from hindbrain.operations.search import search
from hindbrain.operations.session import Reply, Session, without_empty
from hindbrain.palace import limits, names
from hindbrain.palace.errors import HindbrainError, StorageError

_MOST_ITEMS = 200
_COMPARED_WORDS = 2_000
_SHOWN_CHARS = 300


def update_drawer(
    session: Session, drawer_id: str, content: str | None = None, wing: str = "", room: str = ""
) -> Reply:
    """The id stays. The text that was replaced is overwritten."""
    if content is None and not (wing.strip() or room.strip()):
        raise HindbrainError("Give the new content, wing or room.")
    with session.store.writing():
        old = find_drawer(session, drawer_id)
        if old.kind == "file":
            raise HindbrainError("This drawer follows a project file. Edit the file, and mine it again.")
        if content is not None and old.kind not in ("note", "diary"):
            raise HindbrainError(f"A {old.kind} is kept word for word. Add a note that corrects it, or delete it.")
        new = old._replace(
            text=old.text if content is None else checked_text(session, content, "content"),
            wing=session.wing_to_write(wing) if wing.strip() else old.wing,
            room=names.checked(session.writer.clean(room), "room") if room.strip() else old.room,
        )
        if new != old:
            # The times of earlier versions let a merge tell a later edit from a rival one.
            details = {**old.details, "edited": [*old.details.get("edited", ()), old.changed_at]}
            session.writer.replace([session.writer.prepare(new._replace(details=details, changed_at=""))])
            session.writer.scrub_later()
    reply = {"success": True, "drawer_id": new.id, "wing": new.wing, "room": new.room}
    return reply | without_empty({"note": scrub_note(session)})


def check_duplicate(session: Session, content: str, threshold: float = 0.9) -> Reply:
    """Only an exact repeat is a duplicate. Similarity is the share of words that two texts have in the same order."""
    if not 0 <= threshold <= 1:
        raise HindbrainError(f"threshold is {threshold:g}, but must be from 0 to 1.")
    text = checked_text(session, content, "content")
    hits = search(session, text[: limits.QUERY_CHARS], limit=20, max_chars=limits.REPLY_CHARS)["results"]
    drawers = session.store.drawers.get([hit["drawer_id"] for hit in hits]).values()
    matches: list[Reply] = [
        {"id": d.id, "wing": d.wing, "room": d.room, "similarity": similarity, "content": d.text[:_SHOWN_CHARS]}
        for d in drawers
        if (similarity := _similarity(text, d.text)) >= threshold
    ]
    matches.sort(key=lambda match: -match["similarity"])
    return {"is_duplicate": any(drawer.text == text for drawer in drawers), "matches": matches[:5]}


def checkpoint(
    session: Session, items: Sequence[Mapping[str, str]], diary: Mapping[str, str] | None = None, added_by: str = ""
) -> Reply:
    """An item that cannot be filed costs no other. One that differs at all from what is known is kept."""
    limits.check_range(len(items), "The number of items", 0 if diary else 1, _MOST_ITEMS)
    reply: Reply = {"added": [], "duplicates": [], "errors": []}
    for number, item in enumerate([*items, *([diary] if diary else [])]):
        try:
            if number == len(items):
                reply["diary"] = write_diary(session, **item)
            elif "reason" in (added := add_drawer(session, added_by=added_by, **item)):
                match = {"id": added["drawer_id"], "wing": added["wing"], "room": added["room"], "similarity": 1.0}
                reply["duplicates"].append({"room": added["room"], "matches": [match]})
            else:
                reply["added"].append(added)
        except StorageError:
            raise
        except HindbrainError as error:
            reply["errors"].append({"item": "diary" if number == len(items) else number, "error": str(error)})
    return {"success": not reply["errors"], **reply}


def _similarity(one: str, other: str) -> float:
    if one == other:
        return 1.0
    first, second = (text.casefold().split()[:_COMPARED_WORDS] for text in (one, other))
    return min(round(difflib.SequenceMatcher(None, first, second, autojunk=False).ratio(), 3), 0.999)
