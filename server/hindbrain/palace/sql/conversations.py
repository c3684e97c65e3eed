"""The records of conversations, and the clues to their projects that are derived from each thread."""

import json
from collections.abc import Callable, Sequence

from hindbrain.palace.records import Conversation, Thread, conversation_key
from hindbrain.palace.sql.database import Database, Row, marks, rows_for

_OWN_THREADS = "FROM threads t WHERE t.conversation = c.conversation AND t.host = c.host"
_WING = (
    "SELECT w.name FROM wings w WHERE w.num = (SELECT wing FROM drawers"
    f" WHERE thread = (SELECT min(t.num) {_OWN_THREADS}) ORDER BY position LIMIT 1)"
)
_COLUMNS = "folder, remote, head, pull_requests, parent, title, title_rank, titled_at"
_SELECT = f"SELECT host, conversation, ({_WING}), {_COLUMNS} FROM conversations c"


class ConversationTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, conversation: Conversation) -> None:
        host, name, _, folder, remote, head, pull_requests, *rest = conversation
        row = (conversation_key(conversation), host, name, folder, remote, head, json.dumps(pull_requests), *rest)
        with self._database.writing():
            self.remove([conversation_key(conversation)])
            self._database.rows(
                f"INSERT INTO conversations (key, host, conversation, {_COLUMNS}) VALUES ({marks(row)})", row
            )
            sql = "DELETE FROM clues WHERE thread IN (SELECT num FROM threads WHERE conversation = ? AND host = ?)"
            self._database.rows(sql, [name, host])

    def get(self, keys: Sequence[str]) -> dict[str, Conversation]:
        found = map(_conversation_of, rows_for(self._database, _SELECT + " WHERE key IN ({})", keys))
        return {conversation_key(conversation): conversation for conversation in found}

    def all(self) -> list[Conversation]:
        return list(map(_conversation_of, self._database.rows(_SELECT + " ORDER BY host, conversation")))

    def titled(self, fits: Callable[[str], bool]) -> list[Conversation]:
        titles = self._database.rows("SELECT key, title FROM conversations WHERE title <> ''")
        return list(self.get([key for key, title in titles if fits(title)]).values())

    def remove(self, keys: Sequence[str]) -> None:
        with self._database.writing():
            rows_for(self._database, "DELETE FROM conversations WHERE key IN ({})", keys)

    def remove_empty(self) -> None:
        with self._database.writing():
            self._database.rows(f"DELETE FROM conversations AS c WHERE NOT EXISTS (SELECT 1 {_OWN_THREADS})")


class ClueTable:
    """A cache. A thread's row goes whenever the thread or its conversation's record changes."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[tuple[Thread, str, str | None]]:
        """Each thread of a conversation, with its wing and, if they are known, its clues as JSON."""
        first = "SELECT wing FROM drawers WHERE thread = t.num ORDER BY position LIMIT 1"
        wing = f"SELECT name FROM wings WHERE num = ({first})"
        sql = (
            f"SELECT t.num, t.host, t.conversation, t.agent, t.source, ({wing}), c.data"
            " FROM threads t LEFT JOIN clues c ON c.thread = t.num WHERE t.conversation <> '' ORDER BY t.num"
        )
        return [(Thread(*row[:5]), row[5], row[6]) for row in self._database.rows(sql)]

    def put(self, thread: Thread, data: str) -> None:
        sql = "INSERT INTO clues (thread, data) VALUES (?, ?) ON CONFLICT DO NOTHING"
        self._database.rows(sql, [thread.number, data])


def _conversation_of(row: Row) -> Conversation:
    return Conversation._make((*row[:2], row[2] or "", *row[3:6], json.loads(row[6]), *row[7:]))
