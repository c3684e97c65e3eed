"""Rooms as a graph: those of one wing are neighbours, a name that wings share joins them, and so does a tunnel."""

from collections import Counter
from math import comb

from hindbrain.operations.browsing import taxonomy
from hindbrain.operations.session import Reply, Session
from hindbrain.palace import limits, names
from hindbrain.palace.errors import HindbrainError
from hindbrain.palace.names import fold
from hindbrain.palace.records import Filter

_MOST_ROOMS = 100
_TOP = 10


def traverse(session: Session, start_room: str, max_hops: int = 2) -> list[Reply]:
    limits.check_range(max_hops, "max_hops", 0, 100)
    rooms = _rooms(session)
    if fold(start_room) not in rooms:
        nearest = ", ".join(names.nearest(start_room[: limits.NAME_CHARS], [room["room"] for room in rooms.values()]))
        raise HindbrainError(f"There is no room named {start_room[:128]!r}. The nearest are: {nearest or 'none'}.")
    tunnels = [{fold(tunnel.source_room), fold(tunnel.target_room)} for tunnel in session.store.tunnels.all()]
    hops = {fold(start_room): 0}
    for hop in range(1, max_hops + 1):
        wings = {wing for key in hops for wing in rooms[key]["wings"]}
        linked = {key for ends in tunnels if ends & hops.keys() for key in ends}
        reached = [key for key, room in rooms.items() if key in linked or wings.intersection(room["wings"])]
        hops = dict.fromkeys(reached, hop) | hops
    found = [{**rooms[key], "hop": hop} for key, hop in hops.items()]
    return sorted(found, key=lambda room: (room["hop"], -room["count"]))[:_MOST_ROOMS]


def find_tunnels(session: Session, wing_a: str = "", wing_b: str = "") -> list[Reply]:
    """Room names that wings share."""
    wanted = {name for wing in (wing_a, wing_b) if wing.strip() for name in session.wings_to_read(wing) or ()}
    shared = [room for room in _shared(_rooms(session)) if wanted <= set(room["wings"])][:_MOST_ROOMS]
    for room in shared:
        latest = session.store.drawers.newest(Filter(wings=tuple(room["wings"]), room=room["room"]), 1)
        room["recent"] = latest[0].said_at[:10] if latest else ""
    return shared


def graph_stats(session: Session) -> Reply:
    rooms, explicit = _rooms(session), len(session.store.tunnels.all())
    shared = _shared(rooms)
    edges = sum(comb(len(room["wings"]), 2) for room in shared)
    per_wing = Counter(wing for room in rooms.values() for wing in room["wings"])
    return {
        "total_rooms": len(rooms),
        "total_room_instances": per_wing.total(),
        "tunnel_rooms": len(shared),
        "passive_tunnel_rooms": len(shared),
        "explicit_tunnels": explicit,
        "total_edges": edges,
        "total_connections": edges + explicit,
        "rooms_per_wing": dict(per_wing.most_common()),
        "top_tunnels": shared[:_TOP],
    }


def _rooms(session: Session) -> dict[str, Reply]:
    rooms: dict[str, Reply] = {}
    for wing, sizes in taxonomy(session).items():
        for name, size in sizes.items():
            room = rooms.setdefault(fold(name), {"room": name, "wings": [], "count": 0})
            room["wings"] += [wing] if wing else []
            room["count"] += size
    return rooms


def _shared(rooms: dict[str, Reply]) -> list[Reply]:
    return sorted((room for room in rooms.values() if len(room["wings"]) > 1), key=lambda room: -room["count"])
