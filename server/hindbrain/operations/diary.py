"""Each agent's own running record."""

from datetime import timedelta

from hindbrain.operations.drawers import checked_text
from hindbrain.operations.session import Reply, Session, without_empty
from hindbrain.palace import limits, names, times
from hindbrain.palace.records import Drawer, Filter, make_id

ROOM = "diary"
DEFAULT_TOPIC = "general"
_RETRY_WINDOW = timedelta(minutes=10)


def write_diary(session: Session, agent_name: str, entry: str, topic: str = "", wing: str = "") -> Reply:
    agent = names.checked(session.writer.clean(agent_name), "agent_name").lower()
    topic = names.checked(session.writer.clean(topic.strip() or DEFAULT_TOPIC), "topic")
    text = checked_text(session, entry, "entry")
    wing = session.wing_to_write(wing)
    entry_id = make_id("diary", agent, times.precise_now(), text)
    prepared = session.writer.prepare(Drawer(entry_id, wing, ROOM, "diary", text, agent, details={"topic": topic}))
    with session.store.writing():
        if not (stored := _just_written(session, prepared.drawer)):
            session.writer.add([prepared])
    entry_id, when = (stored or prepared.drawer).id, (stored or prepared.drawer).said_at
    return without_empty(
        {"success": True, "entry_id": entry_id, "agent": agent, "topic": topic, "timestamp": when, "wing": wing}
    )


def _just_written(session: Session, entry: Drawer) -> Drawer | None:
    """Over a network a reply can be lost, and the same entry is then sent again."""
    if not session.member:
        return None
    since = times.stamp(times.parse(entry.said_at) - _RETRY_WINDOW)
    where = Filter(wings=(entry.wing,), room=ROOM, kinds=("diary",), speaker=entry.speaker, since=since)
    recent = session.store.drawers.newest(where, limits.RESULTS)
    return next((other for other in recent if (other.text, other.details) == (entry.text, entry.details)), None)


def read_diary(session: Session, agent_name: str, last_n: int = 10, wing: str = "") -> Reply:
    """Newest first. A blank name reads every agent's."""
    limits.check_range(last_n, "last_n", 1, limits.RESULTS)
    agent = agent_name.strip().lower()
    where = Filter(wings=session.wings_to_read(wing), kinds=("diary",), speaker=agent)
    entries, room = [], limits.REPLY_CHARS
    for drawer in session.store.drawers.newest(where, last_n):
        if room <= 0:
            break
        entry = {
            "entry_id": drawer.id,
            "date": drawer.said_at[:10],
            "timestamp": drawer.said_at,
            "agent": "" if agent else drawer.speaker,
            "author": drawer.details.get("author"),
            "topic": drawer.details.get("topic"),
            "wing": drawer.wing,
            "content": drawer.text[:room],
            "more": len(drawer.text) > room,
        }
        entries.append(without_empty(entry))
        room -= len(drawer.text)
    return {"agent": agent, "entries": entries, "total": session.store.drawers.count(where), "showing": len(entries)}
