"""Tunnels: links that someone made between two rooms."""

from hindbrain.operations.browsing import taxonomy
from hindbrain.operations.drawers import find_drawer
from hindbrain.operations.forgetting import Doomed, forget
from hindbrain.operations.session import Reply, Session, without_empty
from hindbrain.palace import limits, names
from hindbrain.palace.errors import HindbrainError
from hindbrain.palace.records import Filter, Tunnel, tunnel_id


def create_tunnel(
    session: Session,
    source_wing: str,
    source_room: str,
    target_wing: str,
    target_room: str,
    label: str = "",
    source_drawer_id: str = "",
    target_drawer_id: str = "",
) -> Reply:
    """Two rooms have one tunnel, whichever way round. Making it again changes its label and drawers."""
    limits.check_length(label, "label", limits.FACT_PART_CHARS)
    source, target = _room(session, source_wing, source_room), _room(session, target_wing, target_room)
    if source == target:
        raise HindbrainError("Both ends are the same room. Name two.")
    drawers = [find_drawer(session, name).id if name.strip() else "" for name in (source_drawer_id, target_drawer_id)]
    with session.store.writing():
        key = session.writer.unforgotten("tunnel", tunnel_id(source, target))
        created_at = next((known.created_at for known in session.store.tunnels.all() if known.id == key), "")
        tunnel = Tunnel(key, *source, *target, label, drawers[0], drawers[1], created_at)
        return _described(session.writer.put_tunnel(tunnel))


def list_tunnels(session: Session, wing: str = "") -> list[Reply]:
    where = Filter(wings=session.wings_to_read(wing))
    return [
        _described(tunnel)
        for tunnel in session.store.tunnels.all()
        if where.admits(tunnel.source_wing) or where.admits(tunnel.target_wing)
    ]


def delete_tunnel(session: Session, tunnel_id: str) -> Reply:
    found = {tunnel.id: tunnel for tunnel in session.store.tunnels.all() if tunnel.id == tunnel_id.strip()}
    if not found:
        raise HindbrainError(f"There is no tunnel {tunnel_id[:80]!r}. List the tunnels to see their ids.")
    return {**forget(session, Doomed(tunnels=found)), "deleted": tunnel_id.strip()}


def follow_tunnels(session: Session, wing: str, room: str) -> list[Reply]:
    here = (names.fold(wing), names.fold(room))
    return [
        {
            "direction": direction,
            "connected_wing": tunnel[far]["wing"],
            "connected_room": tunnel[far]["room"],
            "label": tunnel["label"],
            "drawer_id": tunnel[far].get("drawer_id"),
            "tunnel_id": tunnel["id"],
        }
        for tunnel in list_tunnels(session, names.checked(wing, "wing"))
        for direction, near, far in (("outgoing", "source", "target"), ("incoming", "target", "source"))
        if (names.fold(tunnel[near]["wing"]), names.fold(tunnel[near]["room"])) == here
    ]


def _room(session: Session, wing: str, room: str) -> tuple[str, str]:
    """The wing and room as they are spelled in the palace."""
    for name, rooms in taxonomy(session, names.checked(wing, "A tunnel's wing")).items():
        if found := next((known for known in rooms if names.fold(known) == names.fold(room)), None):
            return name, found
        nearest = ", ".join(names.nearest(room[: limits.NAME_CHARS], list(rooms)))
        raise HindbrainError(f"{name} has no room named {room[: limits.NAME_CHARS]!r}. The nearest are: {nearest}.")
    raise HindbrainError(f"The wing {wing} has no rooms yet. Add a drawer to it first.")


def _described(tunnel: Tunnel) -> Reply:
    source = {"wing": tunnel.source_wing, "room": tunnel.source_room, "drawer_id": tunnel.source_drawer}
    target = {"wing": tunnel.target_wing, "room": tunnel.target_room, "drawer_id": tunnel.target_drawer}
    return {
        "id": tunnel.id,
        "source": without_empty(source),
        "target": without_empty(target),
        "label": tunnel.label,
        "kind": "explicit",
        "created_at": tunnel.created_at,
        **without_empty({"author": tunnel.added_by}),
    }
