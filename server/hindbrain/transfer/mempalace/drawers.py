"""Turns MemPalace's rows into drawers, and its ids and times into ours."""

import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

from hindbrain.base.names import fold_entity
from hindbrain.ingest.events import Problem
from hindbrain.palace.records import NEXT_POSITION, Drawer, Name, make_id
from hindbrain.transfer.mempalace import tables
from hindbrain.transfer.mempalace.tables import Row

HOST = "mempalace"
# Never "now": a second import must give the very same records.
UNKNOWN_TIME = "1970-01-01T00:00:00.000000Z"
_UNNAMED = "general"
_BOOKKEEPING_ROOM = "_registry"


def read_drawers(path: str, progress: Callable[[int, int], None]) -> Iterator[Drawer | Problem]:
    """`progress` is told how many rows are read, and how many there are."""
    with tables.opened(path) as connection:
        done, total = 0, tables.count_rows(connection, path)
        for rows in _rows_of_each_drawer(connection, path):
            yield from _joined(rows)
            done += len(rows)
            progress(done, total)


def _rows_of_each_drawer(connection: sqlite3.Connection, path: str) -> Iterator[list[Row]]:
    """Chunks take a pass of their own, in which those of one drawer come together."""
    rows = tables.drawer_rows(connection, path, only_chunks=False)
    yield from ([row] for row in rows if _whole_id(row.id) == row.id)
    rows = tables.drawer_rows(connection, path, only_chunks=True)
    for _, chunks in groupby((row for row in rows if _whole_id(row.id) != row.id), lambda row: _whole_id(row.id)):
        yield list(chunks)


def _whole_id(old_id: str) -> str:
    """The id of the drawer of which this may be a chunk."""
    return re.sub(r"_chunk_\d{6}$", "", old_id)


def drawer_id(old_id: str) -> str:
    return make_id("mempalace", "drawer", _whole_id(old_id)) if old_id else ""


def precise_time(value: object) -> str:
    """From seconds since 1970, or ISO text, which is local time if it has no zone. Empty if it is neither."""
    try:
        moment = datetime.fromtimestamp(value) if isinstance(value, int | float) else datetime.fromisoformat(str(value))
        return moment.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="microseconds") + "Z"
    except (ValueError, OverflowError, OSError):
        return ""


def to_seconds(precise: str) -> str:
    return precise[:19] + "Z"


def _joined(rows: Sequence[Row]) -> Iterator[Drawer | Problem]:
    old_id, metadata = _whole_id(rows[0].id), rows[0].metadata or {}
    text = "".join(row.text for row in rows)
    if metadata.get("room") == _BOOKKEEPING_ROOM or not text.strip():
        return
    if rows[0].metadata is None:
        yield Problem(old_id, f"its metadata is damaged, so its text is in the wing {_UNNAMED}")
    if rows[0].id != old_id and int(rows[-1].id[-6:]) >= len(rows):
        yield Problem(old_id, "some of its chunks are missing; the others are joined")
    filed = precise_time(metadata.get("filed_at")) or precise_time(metadata.get("date")) or UNKNOWN_TIME
    drawer = Drawer(
        drawer_id(old_id),
        _label(metadata, "wing") or _UNNAMED,
        _label(metadata, "room") or _UNNAMED,
        "note",
        text,
        said_at=to_seconds(filed),
        changed_at=precise_time(metadata.get("last_modified")) or filed,
        source=_label(metadata, "source_file"),
        details={"aliases": list(dict.fromkeys([old_id, *(row.id for row in rows)]))},
    )
    if metadata.get("ingest_mode") == "convos":
        yield _exchange(drawer, metadata)
    elif drawer.source and (_number(metadata, "line_start") is not None):
        yield _file_part(drawer, metadata)
    else:
        yield _written(drawer, metadata, filed)


def _written(drawer: Drawer, metadata: dict[str, Any], filed: str) -> Drawer:
    # A later import replaces the text only of a drawer that is marked as edited.
    drawer = drawer.with_details({"edited": [filed]} if drawer.changed_at > filed else {})
    if metadata.get("type") != "diary_entry":
        return drawer._replace(speaker=Name(_label(metadata, "added_by")))
    agent = _label(metadata, "agent") or drawer.wing.removeprefix("wing_")
    drawer = drawer.with_details({"topic": _label(metadata, "topic") or _UNNAMED})
    return drawer._replace(kind="diary", speaker=Name(agent.lower()))


def _exchange(drawer: Drawer, metadata: dict[str, Any]) -> Drawer:
    """A question and its answer share a row, which then has no one speaker. The user's lines are quoted."""
    is_only_user = all(line.startswith(">") for line in drawer.text.splitlines() if line.strip())
    authored = precise_time(metadata.get("authored_at"))
    return drawer._replace(
        kind="message",
        speaker="user" if is_only_user else "",
        said_at=to_seconds(authored) if authored else drawer.said_at,
        position=_position(metadata),
        host=HOST,
        conversation=make_id(drawer.wing, drawer.source or drawer.id),
    )


def _file_part(drawer: Drawer, metadata: dict[str, Any]) -> Drawer:
    first = _number(metadata, "line_start") or 1
    last = _number(metadata, "line_end") or first + drawer.text.count("\n")
    modified = precise_time(metadata.get("source_mtime"))
    return drawer._replace(
        kind="file",
        said_at=to_seconds(modified) if modified else drawer.said_at,
        position=_position(metadata),
        details={**drawer.details, "path": _path_in_project(drawer), "lines": f"{first}-{last}"},
    )


def _path_in_project(drawer: Drawer) -> str:
    """The project's folder is not recorded, but a wing is usually named after it."""
    parts = re.split(r"[/\\]", drawer.source)
    folders = [fold_entity(part) for part in parts[:-1]]
    wing = fold_entity(drawer.wing)
    return "/".join(parts[folders.index(wing) + 1 :]) if wing in folders else parts[-1]


def _position(metadata: dict[str, Any]) -> int:
    index = _number(metadata, "chunk_index")
    return NEXT_POSITION if index is None else index


def _number(metadata: dict[str, Any], key: str) -> int | None:
    value = metadata.get(key)
    return value if type(value) is int and 0 <= value < 2**31 else None


def _label(metadata: dict[str, Any], key: str) -> str:
    return str(metadata.get(key) or "").strip()
