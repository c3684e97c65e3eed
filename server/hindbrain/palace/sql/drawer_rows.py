"""How a Drawer is read from its tables, and how a Filter selects rows of them."""

import json
import os
from collections.abc import Sequence

from hindbrain.base.names import fold
from hindbrain.palace.records import Drawer, Filter
from hindbrain.palace.sql.database import Row, literally, marks

COLUMNS = (
    "d.id, w.name, d.room, d.kind, d.text, d.speaker, d.said_at, d.changed_at, t.source, d.position,"
    " t.host, t.conversation, t.agent, d.branch, d.details"
)
JOINS = "JOIN wings w ON w.num = d.wing JOIN threads t ON t.num = d.thread"
SELECT = f"SELECT {COLUMNS} FROM drawers d {JOINS}"
_encode = json.JSONEncoder(separators=(",", ":"), sort_keys=True).encode


def drawer_of(row: Row) -> Drawer:
    """The row starts with COLUMNS."""
    return Drawer._make((*row[:14], json.loads(row[14]) if row[14] else {}))


def details_of(drawer: Drawer) -> str:
    return _encode(dict(drawer.details)) if drawer.details else ""


def threads_from(source: str) -> tuple[str, list[object]]:
    """A query for the threads of a source, which is named by its whole path or by the end of it."""
    sql = "SELECT num FROM threads WHERE source = ?"
    if os.path.isabs(source):
        return sql, [source]
    return sql + " OR source LIKE ? ESCAPE '!'", [source, "%" + literally(os.sep + os.path.normpath(source))]


def condition(where: Filter) -> tuple[str, list[object]]:
    """A condition on `drawers d` alone."""
    # The plus keeps SQLite from reading a whole wing, in the order of an index, to find one conversation.
    wings, parameters = in_wings("+d.wing" if where.conversation else "d.wing", where.wings)
    clauses = [wings]
    for clause, value in (
        ("d.room_key = ?", fold(where.room)),
        ("d.speaker = ?", where.speaker),
        ("d.said_at >= ?", where.since),
        ("d.said_at < ?", where.before),
        ("d.thread IN (SELECT num FROM threads WHERE conversation = ?)", where.conversation),
        ("EXISTS (SELECT 1 FROM threads WHERE num = d.thread AND host = ?)", where.host),
        ("d.branch = ?", where.branch),
    ):
        if value:
            clauses.append(clause)
            parameters.append(value)
    if where.kinds:
        clauses.append(f"d.kind IN ({marks(where.kinds)})")
        parameters += where.kinds
    if where.source:
        threads, values = threads_from(where.source)
        clauses.append(f"d.thread IN ({threads})")
        parameters += values
    return " AND ".join(clauses), parameters


def in_wings(column: str, wings: Sequence[str] | None) -> tuple[str, list[object]]:
    """A condition that keeps a column of wing numbers to the named wings, and its parameters."""
    if wings is None:
        return "1 = 1", []
    if not wings:
        return "1 = 0", []
    # With `=` the planner can read one wing's rows in the order of an index.
    operator = "=" if len(wings) == 1 else "IN"
    return f"{column} {operator} (SELECT target FROM wings WHERE folded IN ({marks(wings)}))", [fold(w) for w in wings]
