from collections import Counter

from hindbrain.base.times import local_day
from hindbrain.palace.records import Drawer, Filter, ThreadSummary
from hindbrain.palace.sql.database import Database
from hindbrain.palace.sql.drawer_rows import SELECT, condition, drawer_of


class Overview:
    """The drawers in bulk, for the viewer. No query reads the text of the whole palace."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def count_by_day(self, where: Filter) -> dict[str, int]:
        """By local day. In every zone, a day begins on a quarter of an hour."""
        clause, parameters = condition(where)
        quarter = ", ".join(f"substr(d.said_at, 15, 2) < '{minute}'" for minute in (15, 30, 45))
        sql = f"SELECT min(d.said_at), count(*) FROM drawers d WHERE {clause} GROUP BY substr(d.said_at, 1, 13), "
        days: Counter[str] = Counter()
        for said_at, size in self._database.rows(sql + quarter, parameters):
            days[local_day(said_at)] += size
        return days

    def diarists(self) -> dict[str, int]:
        """How many entries each agent's diary has."""
        sql = "SELECT speaker, count(*) FROM drawers WHERE kind = 'diary' GROUP BY speaker ORDER BY speaker"
        return dict(self._database.rows(sql))

    def threads_of(self, host: str, conversation: str) -> list[ThreadSummary]:
        """A conversation's threads, the main one first."""
        sql = (
            "SELECT t.num, t.agent, (SELECT id FROM drawers WHERE thread = t.num ORDER BY position, num LIMIT 1),"
            " (SELECT count(*) FROM drawers WHERE thread = t.num)"
            " FROM threads t WHERE t.conversation = ? AND t.host = ? ORDER BY t.agent <> '', t.num"
        )
        return [ThreadSummary(*row) for row in self._database.rows(sql, [conversation, host]) if row[3]]

    def place_of(self, drawer_id: str) -> tuple[int, int, int]:
        """A drawer's thread, how many drawers come before it there, and how many the thread has."""
        others = "SELECT count(*) FROM drawers o WHERE o.thread = d.thread"
        earlier = f"{others} AND o.position <= d.position AND (o.position < d.position OR o.num < d.num)"
        rows = self._database.rows(f"SELECT d.thread, ({earlier}), ({others}) FROM drawers d WHERE id = ?", [drawer_id])
        return (rows[0][0], rows[0][1], rows[0][2]) if rows else (0, 0, 0)

    def outline_of(self, thread: int) -> list[tuple[str, str]]:
        """The kind and the speaker of each of a thread's drawers, in order."""
        sql = "SELECT kind, speaker FROM drawers WHERE thread = ? ORDER BY position, num"
        return [(kind, speaker) for kind, speaker in self._database.rows(sql, [thread])]

    def page_of(self, thread: int, limit: int, offset: int) -> list[Drawer]:
        page = "SELECT num FROM drawers WHERE thread = ? ORDER BY position, num LIMIT ? OFFSET ?"
        sql = f"{SELECT} WHERE d.num IN ({page}) ORDER BY d.position, d.num"
        return [drawer_of(row) for row in self._database.rows(sql, [thread, limit, offset])]
