"""Writes and reads agents' diaries."""

from datetime import timedelta
from typing import NotRequired, TypedDict

from hindbrain.base import limits, names, times
from hindbrain.operations.notes import checked_text
from hindbrain.operations.replies import Done, without_empty
from hindbrain.operations.session import Session
from hindbrain.palace.records import Drawer, Filter, Name, make_id

_ROOM = "diary"
_DEFAULT_TOPIC = "general"
_RETRY_WINDOW = timedelta(minutes=10)


class _EntryHeader(TypedDict):
    entry_id: str
    timestamp: str
    agent: NotRequired[str]
    topic: NotRequired[str]
    wing: NotRequired[str]


class WrittenEntry(_EntryHeader, Done):
    pass


class DiaryEntry(_EntryHeader):
    date: str
    author: NotRequired[str]
    content: str
    more: NotRequired[bool]


class DiaryReply(TypedDict):
    agent: str
    entries: list[DiaryEntry]
    total: int
    showing: int


def write_diary(session: Session, agent_name: str, entry: str, topic: str = "", wing: str = "") -> WrittenEntry:
    agent = Name(names.checked(session.writer.clean(agent_name), "agent_name").lower())
    topic = names.checked(session.writer.clean(topic.strip() or _DEFAULT_TOPIC), "topic")
    text = checked_text(session, entry, "entry")
    wing = session.wing_to_write(wing)
    entry_id = make_id("diary", agent, times.precise_now(), text)
    prepared = session.writer.prepare(Drawer(entry_id, wing, _ROOM, "diary", text, agent, details={"topic": topic}))
    with session.store.writing():
        if not (stored := _just_written(session, prepared.drawer)):
            session.writer.add([prepared])
    kept = stored or prepared.drawer
    reply = WrittenEntry(success=True, entry_id=kept.id, agent=agent, topic=topic, timestamp=kept.said_at, wing=wing)
    return without_empty(reply)


def read_diary(
    session: Session, agent_name: str, last_n: int = 10, wing: str = "", max_chars: int = limits.REPLY_CHARS
) -> DiaryReply:
    """Newest first. A blank name reads every agent's."""
    limits.check_range(last_n, "last_n", 1, limits.RESULTS)
    limits.check_range(max_chars, "max_chars", 1, limits.REPLY_CHARS)
    agent = Name(agent_name.strip().lower())
    where = Filter(wings=session.wings_to_read(wing), kinds=("diary",), speaker=agent)
    entries, room = [], max_chars
    for drawer in session.store.drawers.newest(where, last_n):
        if room <= 0:
            break
        entry: DiaryEntry = {
            "entry_id": drawer.id,
            "date": drawer.said_at[:10],
            "timestamp": drawer.said_at,
            "agent": "" if agent else drawer.speaker,
            "author": drawer.details.get("author", ""),
            "topic": drawer.details.get("topic", ""),
            "wing": drawer.wing,
            "more": len(drawer.text) > room,
            "content": drawer.text[:room],
        }
        entries.append(without_empty(entry))
        room -= len(drawer.text)
    return {"agent": agent, "total": session.store.drawers.count(where), "showing": len(entries), "entries": entries}


def _just_written(session: Session, entry: Drawer) -> Drawer | None:
    """Over a network a reply can be lost, and the same entry is then sent again."""
    if not session.member:
        return None
    since = times.stamp(times.parse(entry.said_at) - _RETRY_WINDOW)
    where = Filter(wings=(entry.wing,), room=_ROOM, kinds=("diary",), speaker=entry.speaker, since=since)
    recent = session.store.drawers.newest(where, limits.RESULTS)
    return next((other for other in recent if (other.text, other.details) == (entry.text, entry.details)), None)
