from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from hindbrain.base import limits
from hindbrain.base.names import fold
from hindbrain.palace.index.tags import LastTagged, Tagged, TagKeys, TagKind
from hindbrain.palace.records import NEXT_POSITION, ConversationSummary, Drawer, Filter, Thread
from hindbrain.palace.sql.database import Database, in_batches, literally, one, rows_for
from hindbrain.palace.sql.drawer_rows import COLUMNS, JOINS, SELECT, condition, details_of, drawer_of, in_wings
from hindbrain.palace.sql.fix_tags import derive_fixes, stretches_of
from hindbrain.palace.sql.index import Index, Placed
from hindbrain.palace.sql.wings import WingTables

if TYPE_CHECKING:
    from hindbrain.palace.index.passages import IndexEntry

_ADD_ALIAS = "INSERT INTO aliases (alias, drawer) VALUES (?, ?) ON CONFLICT DO NOTHING"
_INSERT = (
    "INSERT INTO drawers (num, id, wing, thread, position, kind, room, room_key, speaker, said_at, changed_at,"
    " branch, details, text) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
)
_PAGE = 200
_REWOUND = '%"rewound":%'


class DrawerTable:
    def __init__(self, database: Database, wings: WingTables, index: Index) -> None:
        self._database = database
        self._wings = wings
        self._index = index

    def add(self, drawers: Sequence[tuple[Drawer, list["IndexEntry"]]]) -> None:
        if not drawers:
            return
        with self._database.writing():
            last = one(self._database, "SELECT coalesce(max(num), 0) FROM drawers")
            wings = {name: self._wings.ensure(name) for name in dict.fromkeys(d.wing for d, _ in drawers)}
            threads: dict[tuple[str, ...], int] = {}
            next_positions: dict[int, int] = {}
            rows, placed = [], []
            for number, (d, entries) in enumerate(drawers, last + 1):
                key = (d.host, d.conversation, d.agent, d.source)
                if key not in threads:
                    threads[key] = self._ensure_thread(d)
                thread = threads[key]
                if thread not in next_positions:
                    sql = "SELECT coalesce(max(position), -1) + 1 FROM drawers WHERE thread = ?"
                    next_positions[thread] = one(self._database, sql, [thread])
                position = next_positions[thread] if d.position == NEXT_POSITION else d.position
                next_positions[thread] = max(next_positions[thread], position + 1)
                place = (number, d.id, wings[d.wing], thread, position, d.kind, d.room, fold(d.room))
                rows.append((*place, d.speaker, d.said_at, d.changed_at, d.branch, details_of(d), d.text))
                placed.append(Placed(number, wings[d.wing], thread, entries))
            self._database.run_many(_INSERT, rows)
            self._index.add(placed)
            rows_for(self._database, "DELETE FROM clues WHERE thread IN ({})", list(next_positions))
            self._for_aliases(_ADD_ALIAS, [drawer for drawer, _ in drawers])

    def remove(self, ids: Sequence[str]) -> None:
        sql = f"SELECT {COLUMNS}, d.num, d.thread FROM drawers d {JOINS} WHERE d.id IN ({{}})"
        with self._database.writing():
            for batch in in_batches(ids):
                rows = rows_for(self._database, sql, batch)
                drawers = {row[-2]: drawer_of(row) for row in rows}
                self._index.remove(drawers)
                stretches = stretches_of(self._database, list(drawers))
                rows_for(self._database, "DELETE FROM drawers WHERE id IN ({})", batch)
                derive_fixes(self._database, stretches)
                threads = list({row[-1] for row in rows})
                rows_for(self._database, "DELETE FROM clues WHERE thread IN ({})", threads)
                self._for_aliases("DELETE FROM aliases WHERE alias = ? AND drawer = ?", list(drawers.values()))
                rows_for(
                    self._database,
                    "DELETE FROM threads WHERE num IN ({})"
                    " AND NOT EXISTS (SELECT 1 FROM drawers WHERE thread = threads.num)",
                    threads,
                )

    def reposition(self, drawer: Drawer) -> None:
        with self._database.writing():
            sql = f"SELECT {COLUMNS}, d.num FROM drawers d {JOINS} WHERE d.id = ?"
            rows = self._database.rows(sql, [drawer.id])
            self._database.rows(
                "UPDATE drawers SET position = ?, details = ?, changed_at = ? WHERE id = ?",
                [drawer.position, details_of(drawer), drawer.changed_at, drawer.id],
            )
            self._for_aliases(_ADD_ALIAS, [drawer])
            moved = [row[-1] for row in rows if _standing(drawer_of(row)) != _standing(drawer)]
            derive_fixes(self._database, stretches_of(self._database, moved))

    def get(self, ids: Sequence[str]) -> dict[str, Drawer]:
        return {row[0]: drawer_of(row) for row in rows_for(self._database, SELECT + " WHERE d.id IN ({})", ids)}

    def existing(self, ids: Sequence[str]) -> set[str]:
        return {found for (found,) in rows_for(self._database, "SELECT id FROM drawers WHERE id IN ({})", ids)}

    def ids_of_aliases(self, aliases: Sequence[str]) -> dict[str, str]:
        rows = rows_for(self._database, "SELECT alias, drawer FROM aliases WHERE alias IN ({})", aliases)
        return {row[0]: row[1] for row in rows}

    def each(self, where: Filter) -> Iterator[Drawer]:
        return self._loaded(self.ids(where))

    def threads(self, where: Filter) -> list[Thread]:
        clause, parameters = condition(where)
        sql = (
            "SELECT num, host, conversation, agent, source FROM threads"
            f" WHERE num IN (SELECT d.thread FROM drawers d WHERE {clause}) ORDER BY num"
        )
        return [Thread(*row) for row in self._database.rows(sql, parameters)]

    def each_in(self, thread: Thread, where: Filter) -> Iterator[Drawer]:
        clause, parameters = condition(where)
        sql = f"SELECT d.id FROM drawers d WHERE d.thread = ? AND {clause} ORDER BY d.position, d.num"
        return self._loaded([found for (found,) in self._database.rows(sql, [thread.number, *parameters])])

    def _loaded(self, ids: Sequence[str]) -> Iterator[Drawer]:
        for page in in_batches(ids, _PAGE):
            drawers = self.get(page)
            yield from (drawers[key] for key in page if key in drawers)

    def around(self, drawer: Drawer, count: int) -> tuple[list[Drawer], list[Drawer]]:
        sql = (
            f"{SELECT} WHERE d.thread = (SELECT thread FROM drawers WHERE id = ?) AND w.folded = ?"
            " AND d.position {} ? ORDER BY d.position {} LIMIT ?"
        )
        parameters = [drawer.id, fold(drawer.wing), drawer.position, count]
        earlier = self._database.rows(sql.format("<", "DESC"), parameters)
        later = self._database.rows(sql.format(">", "ASC"), parameters)
        return [drawer_of(row) for row in reversed(earlier)], [drawer_of(row) for row in later]

    def newest(self, where: Filter, limit: int, offset: int = 0) -> list[Drawer]:
        return self._page(where, "ORDER BY d.said_at DESC, d.num DESC", limit, offset)

    def oldest(self, where: Filter, limit: int) -> list[Drawer]:
        return self._page(where, "ORDER BY d.said_at, d.num", limit, 0)

    def _page(self, where: Filter, order: str, limit: int, offset: int) -> list[Drawer]:
        clause, parameters = condition(where)
        # Choosing the page first keeps the text of all the other rows out of the sort.
        page = f"SELECT d.num FROM drawers d WHERE {clause} {order} LIMIT ? OFFSET ?"
        rows = self._database.rows(f"{SELECT} WHERE d.num IN ({page}) {order}", [*parameters, limit, offset])
        return [drawer_of(row) for row in rows]

    def ids(self, where: Filter) -> list[str]:
        clause, parameters = condition(where)
        rows = self._database.rows(f"SELECT d.id FROM drawers d WHERE {clause} ORDER BY d.num", parameters)
        return [found for (found,) in rows]

    def is_empty(self) -> bool:
        return not self._database.rows("SELECT 1 FROM drawers LIMIT 1")

    def count(self, where: Filter) -> int:
        clause, parameters = condition(where)
        return int(one(self._database, f"SELECT count(*) FROM drawers d WHERE {clause}", parameters))

    def count_by_room(self, where: Filter) -> list[tuple[str, str, int]]:
        clause, parameters = condition(where)
        groups = (
            f"SELECT d.wing, min(d.num) AS first, count(*) AS size FROM drawers d WHERE {clause}"
            " GROUP BY d.wing, d.room_key"
        )
        sql = (
            f"SELECT w.name, f.room, g.size FROM ({groups}) g JOIN wings w ON w.num = g.wing"
            " JOIN drawers f ON f.num = g.first ORDER BY w.folded, f.room_key"
        )
        return [(wing, room, size) for wing, room, size in self._database.rows(sql, parameters)]

    def containing(self, text: str, where: Filter, limit: int, among: int = limits.SCANNED_DRAWERS) -> list[Drawer]:
        clause, parameters = condition(where)
        order = "+d.num" if where.since else "d.num"  # The plus lets an index of the times spare the rows themselves.
        recent = f"SELECT d.num FROM drawers d WHERE {clause} ORDER BY {order} DESC LIMIT {among:d}"
        sql = f"{SELECT} WHERE d.num IN ({recent}) AND d.text LIKE ? ESCAPE '!' ORDER BY d.num DESC LIMIT ?"
        return [drawer_of(row) for row in self._database.rows(sql, [*parameters, f"%{literally(text)}%", limit])]

    def last_stored(self) -> tuple[int, str]:
        ((number, key),) = self._database.rows("SELECT num, id FROM drawers ORDER BY num DESC LIMIT 1") or [(0, "")]
        return number, key

    def tool_calls(self, after: int, until: int) -> list[Drawer]:
        sql = (
            f"{SELECT} WHERE d.num > ? AND d.num <= ? AND d.kind = 'tool'"
            " AND (d.details LIKE ? OR d.details LIKE ? OR d.details LIKE ?) ORDER BY d.num"
        )
        actions = [f'%"action":"{action}"%' for action in ("run", "write", "edit")]
        return [drawer_of(row) for row in self._database.rows(sql, [after, until, *actions])]

    def tagged(self, kind: TagKind, where: Filter, keys: TagKeys = None) -> list[Tagged]:
        if callable(keys):
            known = self._database.rows("SELECT DISTINCT key FROM tags WHERE kind = ?", [kind])
            keys = [key for (key,) in known if keys(key)]
        clause, parameters = condition(where)
        # SQLite joins in the order written: from a conversation's few drawers, or else from the tags of one kind.
        joined = "drawers d CROSS JOIN tags g" if where.conversation else "tags g CROSS JOIN drawers d"
        sql = (
            f"SELECT d.said_at, d.num, g.key, g.value, d.id, t.host, t.conversation, t.agent FROM {joined}"
            f" JOIN threads t ON t.num = d.thread WHERE g.drawer = d.num AND {clause} AND g.kind = ?"
            " AND d.details NOT LIKE ?"
        )
        leading = [*parameters, kind, _REWOUND]
        # An index gives the bound, so older tags' drawers are not read. Keys narrow the tags down for less.
        if where.since and not where.conversation and keys is None:
            sql += f" AND g.drawer >= (SELECT min(+d.num) FROM drawers d WHERE {clause})"
            leading += parameters
        if keys is None:
            rows = self._database.rows(sql, leading)
        else:
            rows = rows_for(self._database, sql + " AND g.key IN ({})", keys, leading)
        return [Tagged._make((*row[2:], row[0])) for row in sorted(rows, key=lambda row: row[:2])]

    def last_tagged(self, kind: TagKind, where: Filter, calls: int) -> list[LastTagged]:
        clause, parameters = condition(where)
        newest = (
            f"SELECT d.num FROM drawers d WHERE {clause} AND d.kind = 'tool' ORDER BY d.said_at DESC LIMIT {calls:d}"
        )
        sql = (
            "SELECT max(d.said_at || ' ' || d.id), g.key, g.value, t.conversation"
            f" FROM ({newest}) n CROSS JOIN tags g CROSS JOIN drawers d JOIN threads t ON t.num = d.thread"
            " WHERE g.drawer = n.num AND d.num = g.drawer AND g.kind = ?"
            " AND d.details NOT LIKE ? GROUP BY g.key, g.value, t.conversation"
        )
        rows = self._database.rows(sql, [*parameters, kind, _REWOUND])
        return [LastTagged._make((*last.split(" ", 1), *rest)) for last, *rest in sorted(rows)]

    def holding(self, terms: Sequence[str], where: Filter, limit: int) -> list[Drawer]:
        clause, parameters = condition(where)
        sql = (
            "SELECT DISTINCT d.said_at, d.num, d.id FROM passages p CROSS JOIN drawers d"
            f" WHERE d.num = p.drawer AND {clause} AND d.details NOT LIKE ? AND p.num IN ({{}})"
            f" ORDER BY d.said_at DESC, d.num DESC LIMIT {limit:d}"
        )
        rows = rows_for(self._database, sql, self._passages_with(terms), [*parameters, _REWOUND])
        return list(self._loaded([row[2] for row in sorted(set(rows), reverse=True)[:limit]]))

    def passages_holding(self, terms: Sequence[str], where: Filter) -> Counter[tuple[str, str]]:
        clause, parameters = condition(where)
        sql = (
            "SELECT t.host, t.conversation FROM passages p CROSS JOIN drawers d JOIN threads t ON t.num = d.thread"
            f" WHERE d.num = p.drawer AND {clause} AND p.num IN ({{}})"
        )
        return Counter(rows_for(self._database, sql, self._passages_with(terms), parameters))

    def _passages_with(self, terms: Sequence[str]) -> list[int]:
        holders = [set(self._index.holding(term).split(",")) - {""} for term in terms]
        return sorted(map(int, set.intersection(*holders)))  # So that each batch reads rows that lie together.

    def conversations(self, where: Filter) -> list[ConversationSummary]:
        wings, parameters = in_wings("f.wing", where.wings)
        end = "SELECT num FROM drawers WHERE thread = t.num ORDER BY position {} LIMIT 1"
        sql = (
            "SELECT t.host, t.conversation, w.name, f.said_at, z.said_at, z.branch FROM threads t"
            f" JOIN drawers f ON f.num = ({end.format('ASC')}) JOIN drawers z ON z.num = ({end.format('DESC')})"
            f" JOIN wings w ON w.num = f.wing WHERE t.conversation <> '' AND {wings} ORDER BY t.agent <> '', t.num"
        )
        found: dict[tuple[str, str], ConversationSummary] = {}
        for thread in map(ConversationSummary._make, self._database.rows(sql, parameters)):
            main = found.get(thread[:2], thread)
            found[thread[:2]] = main._replace(last_said_at=max(main.last_said_at, thread.last_said_at))
        if where != Filter(where.wings):
            found = {key: found[key] for key in {thread[1:3] for thread in self.threads(where)} & found.keys()}
        return sorted(found.values(), key=lambda each: (each.last_said_at, each.name, each.host), reverse=True)

    def wing_of_conversation(self, host: str, conversation: str) -> str | None:
        sql = (
            "SELECT name FROM wings WHERE num = (SELECT wing FROM drawers WHERE thread ="
            " (SELECT min(num) FROM threads WHERE conversation = ? AND host = ?) ORDER BY position LIMIT 1)"
        )
        wing: str | None = one(self._database, sql, [conversation, host])
        return wing

    def _for_aliases(self, sql: str, drawers: Sequence[Drawer]) -> None:
        if rows := [(alias, d.id) for d in drawers for alias in d.details.get("aliases", ())]:
            self._database.run_many(sql, rows)

    def _ensure_thread(self, drawer: Drawer) -> int:
        """The number of the drawer's thread, which is made if it is new. A conversation's keeps its first source."""
        sql = "SELECT num FROM threads WHERE conversation = ? AND host = ? AND agent = ?"
        key = [drawer.conversation, drawer.host, drawer.agent]
        if drawer.conversation:
            number = one(self._database, sql, key)
        else:
            number = one(self._database, sql + " AND source = ?", [*key, drawer.source])
        if number is None:
            number = one(self._database, "SELECT coalesce(max(num), 0) + 1 FROM threads")
            self._database.rows(
                "INSERT INTO threads (num, conversation, host, agent, source) VALUES (?, ?, ?, ?, ?)",
                [number, *key, drawer.source],
            )
        return int(number)


def _standing(drawer: Drawer) -> object:
    """What `reposition` can change of all that fixes are derived from. Mostly a drawer only gains a copy's id."""
    return drawer.position, drawer.without_details("aliases").details
