"""Keeps the `fix` tags of failed commands true. They quote the drawers nearby, so they follow every change to those."""

from collections.abc import Sequence

from hindbrain.palace.index.attempt import REACH
from hindbrain.palace.records import Drawer
from hindbrain.palace.sql.database import Database, rows_for
from hindbrain.palace.sql.drawer_rows import SELECT, drawer_of

Stretch = tuple[int, int, int]  # A thread, and a first and a last position in it.

_FAILURES = (
    "SELECT d.num, d.wing, d.position, d.id FROM drawers d WHERE d.thread = ? AND d.position BETWEEN ? AND ?"
    " AND EXISTS (SELECT 1 FROM tags g WHERE g.drawer = d.num AND g.kind = 'error') ORDER BY d.position, d.num"
)
_NEARBY = SELECT + " WHERE d.thread = ? AND d.position BETWEEN ? AND ? AND +d.wing = ? ORDER BY d.position, d.num"


def stretches_of(database: Database, drawers: Sequence[int]) -> list[Stretch]:
    sql = (
        "SELECT thread, min(position), max(position) FROM drawers"
        " WHERE kind IN ('tool', 'message') AND num IN ({}) GROUP BY thread"
    )
    return [(thread, first, last) for thread, first, last in rows_for(database, sql, drawers)]


def derive_fixes(database: Database, changed: Sequence[Stretch]) -> None:
    for thread, first, last in changed:
        nearby: list[Drawer] = []
        loaded_wing = loaded_to = -1
        for number, wing, position, key in database.rows(_FAILURES, [thread, first - REACH, last + REACH]):
            from hindbrain.palace.calls.mending import attempts_at  # Most hooks never need it.

            # Failures come in runs, so most of one's neighbours were read for the last.
            nearby = [drawer for drawer in nearby if wing == loaded_wing and drawer.position >= position - REACH]
            start = loaded_to + 1 if nearby else position - REACH
            loaded_wing, loaded_to = wing, position + REACH
            nearby += map(drawer_of, database.rows(_NEARBY, [thread, start, loaded_to, wing]))
            at = [drawer.id for drawer in nearby].index(key)
            attempts = attempts_at(nearby[at], nearby[:at], nearby[at + 1 :])
            database.rows("DELETE FROM tags WHERE drawer = ? AND kind = 'fix'", [number])
            database.run_many(
                "INSERT INTO tags (drawer, kind, key, value) VALUES (?, 'fix', ?, ?)",
                [(number, error, attempt.encoded()) for error, attempt in attempts.items()],
            )
