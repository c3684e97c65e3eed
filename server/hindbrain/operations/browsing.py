"""Listing what a palace holds, by wing and room."""

from collections import Counter
from collections.abc import Sequence

from hindbrain.operations.describing import describe
from hindbrain.operations.drawers import get_drawer, metadata_of
from hindbrain.operations.filters import make_filter
from hindbrain.operations.session import Reply, Session
from hindbrain.palace import limits
from hindbrain.palace.errors import HindbrainError, StorageError
from hindbrain.palace.records import Filter

_PREVIEW_CHARS = 200


def taxonomy(session: Session, wing: str = "") -> dict[str, dict[str, int]]:
    """The size of each room, by wing."""
    wings: dict[str, dict[str, int]] = {}
    for name, room, size in session.store.drawers.count_by_room(Filter(wings=session.wings_to_read(wing))):
        wings.setdefault(name, {})[room] = size
    return wings


def list_wings(session: Session) -> Reply:
    return {"wings": {wing: sum(rooms.values()) for wing, rooms in taxonomy(session).items() if wing}}


def list_rooms(session: Session, wing: str = "") -> Reply:
    rooms = sum(map(Counter, taxonomy(session, wing).values()), Counter[str]())
    return {"wing": wing or "all", "rooms": dict(rooms.most_common())}


def list_drawers(
    session: Session,
    wing: str = "",
    room: str = "",
    since: str = "",
    before: str = "",
    limit: int = 20,
    offset: int = 0,
) -> Reply:
    limits.check_range(limit, "limit", 1, limits.RESULTS)
    limits.check_range(offset, "offset", 0, limits.OFFSET)
    where = make_filter(session, wing, room, since=since, before=before)
    drawers = [
        {
            "drawer_id": drawer.id,
            "content_preview": drawer.text[:_PREVIEW_CHARS] + "…" * (len(drawer.text) > _PREVIEW_CHARS),
            **describe(drawer),
            "metadata": metadata_of(drawer),
        }
        for drawer in session.store.drawers.newest(where, limit, offset)
    ]
    total = session.store.drawers.count(where)
    return {"drawers": drawers, "total": total, "count": len(drawers), "offset": offset, "limit": limit}


def get_drawers(session: Session, drawer_ids: Sequence[str]) -> Reply:
    """The drawers share one reply's room; one that is cut has a `next_offset`."""
    limits.check_range(len(drawer_ids), "The number of drawer_ids", 1, limits.IDS_IN_A_CALL)
    results, room = [], limits.REPLY_CHARS
    for done, drawer_id in enumerate(drawer_ids):
        try:
            results.append(get_drawer(session, drawer_id, max_chars=room // (len(drawer_ids) - done)))
            room -= len(results[-1]["content"])
        except StorageError:
            raise
        except HindbrainError as error:
            results.append({"drawer_id": drawer_id[:200], "error": str(error)})
    return {"results": results, "count": len(results), "errors": sum("error" in result for result in results)}
