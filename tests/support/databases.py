"""Writes the databases in which hosts keep their chats. Each stays open, with its latest writes in its log."""

import json
import sqlite3
from itertools import count
from pathlib import Path

NOON = 1772625600


class HostDatabase:
    path = schema = ""

    def __init__(self, home):
        self.file = Path(home, self.path)
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.connection = sqlite3.connect(self.file, isolation_level=None)
        self.connection.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; {self.schema}")
        self.clock = count(NOON, 10)

    def put(self, table, **row):
        values = [json.dumps(value) if isinstance(value, dict | list) else value for value in row.values()]
        self.connection.execute(f"REPLACE INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", values)


class OpenCodeDatabase(HostDatabase):
    path = ".local/share/opencode/opencode.db"
    schema = """
        CREATE TABLE session (id PRIMARY KEY, parent_id, directory, title, revert, time_created, time_updated);
        CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
        CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_updated, data);
    """

    def begin(self, chat, folder, title="", parent=None):
        at = next(self.clock)
        self.put("session", id=chat, parent_id=parent, directory=folder, title=title, time_created=at, time_updated=at)

    def part(self, chat, role, part, name=""):
        at = next(self.clock)
        name, row = name or str(at), {"session_id": chat, "time_updated": at}
        self.put("message", id=f"msg_{name}", time_created=at, data={"role": role, "time": {"created": at}}, **row)
        self.put("part", id=f"prt_{name}", message_id=f"msg_{name}", data=part, **row)

    def say(self, chat, role, text):
        self.part(chat, role, {"type": "text", "text": text})

    def run(self, chat, command, output, code=0):
        state = {"status": "completed", "input": {"command": command}, "output": output, "metadata": {"exit": code}}
        self.part(chat, "assistant", {"type": "tool", "tool": "bash", "state": state})


class HermesDatabase(HostDatabase):
    path = ".hermes/state.db"
    schema = """
        CREATE TABLE sessions (id PRIMARY KEY, source, model_config, parent_session_id, started_at, cwd, title);
        CREATE TABLE messages (
            id INTEGER PRIMARY KEY AUTOINCREMENT, session_id, role, content, tool_call_id, tool_calls, timestamp,
            active DEFAULT 1, compacted DEFAULT 0
        );
    """

    def begin(self, chat, folder, title="", parent=None):
        config = {"_delegate_from": parent} if parent else None
        row = {"cwd": folder, "title": title, "parent_session_id": parent, "model_config": config}
        self.put("sessions", id=chat, source="cli", started_at=next(self.clock), **row)

    def say(self, chat, role, text, **row):
        self.put(
            "messages", **{"session_id": chat, "role": role, "content": text, "timestamp": next(self.clock), **row}
        )

    def run(self, chat, command, output, code=0):
        function = {"name": "terminal", "arguments": json.dumps({"command": command})}
        self.say(chat, "assistant", "", tool_calls=[{"id": "call_0", "function": function}])
        self.say(chat, "tool", {"output": output, "exit_code": code, "error": None}, tool_call_id="call_0")


class CursorDatabase(HostDatabase):
    path = ".config/Cursor/User/globalStorage/state.vscdb"
    schema = (
        "CREATE TABLE ItemTable (key TEXT UNIQUE, value BLOB); CREATE TABLE cursorDiskKV (key TEXT UNIQUE, value BLOB);"
    )

    def __init__(self, home):
        super().__init__(home)
        self.chats = {}

    def begin(self, chat, folder, title="", parent=None):
        self.chats.setdefault(chat, {"fullConversationHeadersOnly": []})
        workspace = {"uri": {"fsPath": folder}}
        self.update(chat, name=title, workspaceIdentifier=workspace, subagentInfo={"parentComposerId": parent})

    def update(self, chat, **fields):
        self.chats[chat] |= fields
        self.put("cursorDiskKV", key=f"composerData:{chat}", value=self.chats[chat])

    def say(self, chat, role, text, name="", **fields):
        at = next(self.clock)
        header = {"bubbleId": name or str(at), "type": 1 if role == "user" else 2}
        bubble = {**header, "text": text, "createdAt": at * 1000, **fields}
        self.put("cursorDiskKV", key=f"bubbleId:{chat}:{header['bubbleId']}", value=bubble)
        if header not in (headers := self.chats[chat]["fullConversationHeadersOnly"]):
            self.update(chat, fullConversationHeadersOnly=[*headers, header])

    def call(self, chat, tool, arguments, result):
        call = {"name": tool, "status": "completed", "params": json.dumps(arguments), "result": json.dumps(result)}
        self.say(chat, "assistant", "", toolFormerData=call)

    def run(self, chat, command, output, code=0):
        self.call(chat, "run_terminal_command_v2", {"command": command}, {"output": output, "exitCode": code})
