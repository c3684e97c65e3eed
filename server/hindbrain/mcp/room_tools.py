"""The tools that treat rooms as a graph, which `--tools all` adds. Shared wings and tunnels join rooms."""

from collections import Counter
from math import comb
from typing import NotRequired, TypedDict

from hindbrain.base import limits, names
from hindbrain.base.errors import HindbrainError
from hindbrain.base.names import fold
from hindbrain.mcp.tool import Call, tool
from hindbrain.operations.drawers import find_drawer, taxonomy, tunnels_in
from hindbrain.operations.erasure import Erasure, forget
from hindbrain.operations.replies import Done, Limit, at_most, without_empty
from hindbrain.operations.session import Session, WingToRead
from hindbrain.palace.records import Filter, Tunnel, tunnel_id

_MOST_ROOMS = 100
_TOP = 10


class Room(TypedDict):
    room: str
    wings: list[str]
    count: int
    hop: NotRequired[int]
    recent: NotRequired[str]


class LinkedRoom(TypedDict):
    direction: str
    connected_wing: str
    connected_room: str
    label: str
    drawer_id: str | None
    tunnel_id: str


class GraphStats(TypedDict):
    total_rooms: int
    total_room_instances: int
    tunnel_rooms: int
    passive_tunnel_rooms: int
    explicit_tunnels: int
    total_edges: int
    total_connections: int
    rooms_per_wing: dict[str, int]
    top_tunnels: list[Room]


class TunnelEnd(TypedDict):
    wing: str
    room: str
    drawer_id: NotRequired[str]


class ShownTunnel(TypedDict):
    id: str
    source: TunnelEnd
    target: TunnelEnd
    label: str
    kind: str
    created_at: str
    author: NotRequired[str]


class DeletedTunnel(Done):
    deleted: str


@tool("reads")
def mempalace_traverse(call: Call, start_room: str, max_hops: int = 2, limit: int = _MOST_ROOMS) -> list[Room]:
    """List the rooms reached from one through shared wings and tunnels."""
    limits.check_range(max_hops, "max_hops", 0, 100)
    rooms = _rooms(call.session)
    if fold(start_room) not in rooms:
        nearest = ", ".join(names.nearest(start_room[: limits.NAME_CHARS], [room["room"] for room in rooms.values()]))
        raise HindbrainError(f"There is no room named {start_room[:128]!r}. The nearest are: {nearest or 'none'}.")
    links = [{fold(tunnel.source_room), fold(tunnel.target_room)} for tunnel in call.session.store.tunnels.all()]
    hops = {fold(start_room): 0}
    for hop in range(1, max_hops + 1):
        wings = {wing for key in hops for wing in rooms[key]["wings"]}
        linked = {key for link in links if link & hops.keys() for key in link}
        reached = [key for key, room in rooms.items() if key in linked or wings.intersection(room["wings"])]
        hops = dict.fromkeys(reached, hop) | hops
    found: list[Room] = [{**rooms[key], "hop": hop} for key, hop in hops.items()]
    return sorted(found, key=lambda room: (room["hop"], -room["count"]))[at_most(limit)]


@tool("reads")
def mempalace_find_tunnels(call: Call, wing_a: str = "", wing_b: str = "", limit: int = _MOST_ROOMS) -> list[Room]:
    """List the room names that wings share."""
    wanted = {name for wing in (wing_a, wing_b) if wing.strip() for name in call.session.wings_to_read(wing) or ()}
    shared = [room for room in _shared(_rooms(call.session)) if wanted <= set(room["wings"])][at_most(limit)]
    for room in shared:
        latest = call.session.store.drawers.newest(Filter(wings=tuple(room["wings"]), room=room["room"]), 1)
        room["recent"] = latest[0].said_at[:10] if latest else ""
    return shared


@tool("adds")
def mempalace_create_tunnel(
    call: Call,
    source_wing: str,
    source_room: str,
    target_wing: str,
    target_room: str,
    label: str = "",
    source_drawer_id: str = "",
    target_drawer_id: str = "",
) -> ShownTunnel:
    """Link two rooms that exist."""
    session, drawer_ids = call.session, (source_drawer_id, target_drawer_id)
    limits.check_length(label, "label", limits.FACT_PART_CHARS)
    source, target = _spelled(session, source_wing, source_room), _spelled(session, target_wing, target_room)
    if source == target:
        raise HindbrainError("Both ends are the same room. Name two.")
    first, second = (find_drawer(session, name).id if name.strip() else "" for name in drawer_ids)
    with session.store.writing():
        # Two rooms have one tunnel, whichever way round. Making it again changes its label and drawers.
        key, created_at = session.writer.unforgotten("tunnel", tunnel_id(source, target)), ""
        for known in session.store.tunnels.all():  # By its ends, as it keeps its id when a wing is renamed.
            if tunnel_id(known[1:3], known[3:5]) == tunnel_id(source, target):
                key, created_at = known.id, known.created_at
        tunnel = Tunnel(key, *source, *target, label, source_drawer=first, target_drawer=second, created_at=created_at)
        return _described(session.writer.put_tunnel(tunnel))


@tool("reads")
def mempalace_list_tunnels(call: Call, wing: WingToRead = "", limit: Limit = 0) -> list[ShownTunnel]:
    """List the links that were made between rooms."""
    return list(map(_described, tunnels_in(call.session, Filter(wings=call.session.wings_to_read(wing)))))[
        at_most(limit)
    ]


@tool("destroys")
def mempalace_delete_tunnel(call: Call, tunnel_id: str) -> DeletedTunnel:
    """Remove a link between rooms."""
    found = call.session.store.tunnels.get([tunnel_id.strip().replace("\0", "")])
    if not found:
        raise HindbrainError(f"There is no tunnel {tunnel_id[:80]!r}. List the tunnels to see their ids.")
    return {**forget(call.session, Erasure(tunnels=found)), "deleted": tunnel_id.strip()}


@tool("reads")
def mempalace_follow_tunnels(call: Call, wing: str, room: str, limit: Limit = 0) -> list[LinkedRoom]:
    """List the rooms that one is linked to."""
    where = Filter(wings=call.session.wings_to_read(names.checked(wing, "wing")))
    linked: list[LinkedRoom] = [
        {
            "direction": direction,
            "connected_wing": far["wing"],
            "connected_room": far["room"],
            "label": tunnel["label"],
            "drawer_id": far.get("drawer_id"),
            "tunnel_id": tunnel["id"],
        }
        for tunnel in map(_described, tunnels_in(call.session, where))
        for direction, near, far in (
            ("outgoing", tunnel["source"], tunnel["target"]),
            ("incoming", tunnel["target"], tunnel["source"]),
        )
        if (fold(near["wing"]), fold(near["room"])) == (fold(wing), fold(room))
    ]
    return linked[at_most(limit)]


@tool("reads")
def mempalace_graph_stats(call: Call) -> GraphStats:
    """Count rooms and the links between them."""
    rooms, explicit = _rooms(call.session), len(call.session.store.tunnels.all())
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


def _rooms(session: Session) -> dict[str, Room]:
    rooms: dict[str, Room] = {}
    for wing, sizes in taxonomy(session).items():
        for name, size in sizes.items():
            room = rooms.setdefault(fold(name), {"room": name, "wings": [], "count": 0})
            room["wings"] += [wing] if wing else []
            room["count"] += size
    return rooms


def _shared(rooms: dict[str, Room]) -> list[Room]:
    return sorted((room for room in rooms.values() if len(room["wings"]) > 1), key=lambda room: -room["count"])


def _spelled(session: Session, wing: str, room: str) -> tuple[str, str]:
    """The wing and room as they are spelled in the palace."""
    for name, rooms in taxonomy(session, names.checked(wing, "A tunnel's wing")).items():
        if found := next((known for known in rooms if names.fold(known) == names.fold(room)), None):
            return name, found
        nearest = ", ".join(names.nearest(room[: limits.NAME_CHARS], list(rooms)))
        raise HindbrainError(f"{name} has no room named {room[: limits.NAME_CHARS]!r}. The nearest are: {nearest}.")
    raise HindbrainError(f"The wing {wing} has no rooms yet. Add a drawer to it first.")


def _described(tunnel: Tunnel) -> ShownTunnel:
    source = TunnelEnd(wing=tunnel.source_wing, room=tunnel.source_room, drawer_id=tunnel.source_drawer)
    target = TunnelEnd(wing=tunnel.target_wing, room=tunnel.target_room, drawer_id=tunnel.target_drawer)
    shown = ShownTunnel(
        id=tunnel.id,
        source=without_empty(source),
        target=without_empty(target),
        label=tunnel.label,
        kind="explicit",
        created_at=tunnel.created_at,
        author=tunnel.added_by,
    )
    return without_empty(shown, "author")
