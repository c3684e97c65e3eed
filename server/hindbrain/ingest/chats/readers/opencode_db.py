"""OpenCode's database. Its rows are put together as in an export, so that both give the same drawers."""

from collections.abc import Iterator

from hindbrain.ingest.chats.databases import Database, json_value
from hindbrain.ingest.chats.fields import Malformed, Record, guarded
from hindbrain.ingest.chats.readers.opencode import Reader
from hindbrain.ingest.events import Event, Problem

TABLES = {
    "session": "id parent_id directory title time_created time_updated",
    "message": "id session_id time_created time_updated data",
    "part": "id message_id session_id time_updated data",
}


def versions(database: Database) -> dict[str, object]:
    latest = "(SELECT count(*) || ' ' || total(time_updated) FROM {} WHERE session_id = session.id)"
    query = f"SELECT *, {latest.format('message')} AS messages, {latest.format('part')} AS parts FROM session"
    return {
        row["id"]: [row.get(name) for name in ("time_updated", "title", "revert", "messages", "parts")]
        for row in database.rows(f"{query} ORDER BY time_created")
    }


def read(database: Database, name: str) -> Iterator[Event]:
    for session in database.rows("SELECT * FROM session WHERE id = ?", name):
        reader = Reader("")
        reader.fields["info"] = {
            **session,
            "parentID": session["parent_id"],
            "revert": json_value(session.get("revert") or "null"),
            "time": {"created": session["time_created"], "updated": session["time_updated"]},
        }
        for message in database.rows("SELECT id FROM message WHERE session_id = ? ORDER BY time_created, id", name):
            yield from guarded(_message(database, reader, message["id"]))


def _message(database: Database, reader: Reader, name: str) -> Iterator[Event]:
    for row in database.rows("SELECT id, data FROM message WHERE id = ?", name):
        parts: list[Record] = []
        for part in database.rows("SELECT id, data FROM part WHERE message_id = ? ORDER BY id", name):
            try:
                parts.append(_record(part))
            except Malformed as error:
                yield Problem("", str(error))
        yield from reader.read({"info": _record(row), "parts": parts})


def _record(row: Record) -> Record:
    return {**json_value(row["data"]), "id": row["id"]}
