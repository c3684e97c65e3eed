"""The Cursor editor's `state.vscdb`. It also holds login tokens, so only keys with the two prefixes below are read."""

import os
import zlib
from collections.abc import Iterator, Sequence
from glob import escape, glob
from time import time

from hindbrain.base import times
from hindbrain.base.settings import absolute
from hindbrain.hosts.cursor import transcript_history
from hindbrain.ingest.chats import injected
from hindbrain.ingest.chats.databases import Database, json_value
from hindbrain.ingest.chats.fields import Record, detail, guarded, nested
from hindbrain.ingest.chats.readers import cursor
from hindbrain.ingest.chats.tool_text import content_text, parsed_arguments, with_exit_code
from hindbrain.ingest.chats.vscode_workspace import path_of
from hindbrain.ingest.events import Event, LeftOut, Origin
from hindbrain.palace.records import Role
from hindbrain.palace.tool_calls import Outcome

TABLES = {"cursorDiskKV": "key value"}
_CHAT, _BUBBLE = "composerData:", "bubbleId:"
_USER = 1
_ENDED = ("completed", "error", "cancelled")
_QUIET_SECONDS = 600  # After this long, a chat that was never marked as complete has been stopped.
_UNLISTED = "messages that Cursor no longer shows"
# The editor's own names for arguments, with those that the model uses.
_ARGUMENTS = {
    **dict.fromkeys(("targetFile", "relativeWorkspacePath"), "path"),
    "globPattern": "glob_pattern",
    "searchTerm": "search_term",
}


def versions(database: Database) -> dict[str, object]:
    """The bubbles are counted in the index of keys, which spares reading them."""
    found: dict[str, object] = {}
    for row in _keys(database, _CHAT):
        name = row["key"].removeprefix(_CHAT)
        query = "SELECT count(*), max(rowid) FROM cursorDiskKV WHERE key >= ? AND key < ?"
        bubbles = database.rows(query, *_range(f"{_BUBBLE}{name}:"))
        found[name] = [zlib.crc32(_value(database, row["key"])), bubbles]
    return found


def read(database: Database, name: str) -> Iterator[Event]:
    chat = json_value(_value(database, _CHAT + name) or "{}")
    prefix = f"{_BUBBLE}{name}:"
    stored = [row["key"] for row in _keys(database, prefix)]
    listed = [prefix + detail(header, "bubbleId") for header in chat.get("fullConversationHeadersOnly") or ()]
    # The oldest chats hold their bubbles themselves.
    bubbles: Sequence[str | Record] = listed or chat.get("conversation") or stored
    if not bubbles:
        return
    reader = Reader(database, name, chat)
    for number, bubble in enumerate(bubbles, 1):
        yield from guarded(reader.bubble(bubble, is_last=number == len(bubbles)))
    yield from reader.title(detail(chat, "name"), at=times.stamp_of(chat.get("lastUpdatedAt")))
    yield from (LeftOut(_UNLISTED) for _ in set(stored).difference(listed or stored))


def _range(prefix: str) -> tuple[str, str]:
    return prefix, prefix.removesuffix(":") + ";"


def _keys(database: Database, prefix: str) -> list[Record]:
    return database.rows("SELECT key FROM cursorDiskKV WHERE key >= ? AND key < ? ORDER BY rowid", *_range(prefix))


def _value(database: Database, key: str) -> bytes:
    rows = database.rows("SELECT CAST(value AS BLOB) AS value FROM cursorDiskKV WHERE key = ?", key)
    return b"".join(row["value"] or b"" for row in rows)


def _folder(name: str, chat: Record) -> str:
    """A chat that names none may have a transcript, whose place tells it."""
    uri = nested(chat, "workspaceIdentifier", "uri")
    if folder := detail(uri, "fsPath") or path_of(uri):
        return folder
    for root in filter(None, transcript_history().roots):
        for path in glob(f"projects/*/agent-transcripts/{escape(name)}*", root_dir=absolute(root)):
            return cursor.folder_of_slug(path.replace(os.sep, "/").split("/")[1])
    return ""


class Reader(cursor.Reader):
    def __init__(self, database: Database, name: str, chat: Record) -> None:
        super().__init__("", {})
        self._database = database
        parent = detail(chat, "subagentInfo", "parentComposerId")
        folder = _folder(name, chat)
        if parent and not folder:
            folder = _folder(parent, json_value(_value(database, _CHAT + parent) or "{}"))
        self.origin = Origin("cursor", parent or name, name if parent else "", folder)
        self.said_at = times.stamp_of(chat.get("createdAt"))
        self._is_complete = chat.get("status") == "completed"
        self._is_held_back = False

    def bubble(self, source: str | Record, is_last: bool) -> Iterator[Event]:
        bubble = json_value(_value(self._database, source) or "{}") if isinstance(source, str) else source
        began = bubble.get("createdAt") or nested(bubble, "timingInfo", "clientRpcSendTime")
        self.said_at = times.stamp_of(began) or self.said_at
        if not self.origin.cwd and (uris := bubble.get("workspaceUris")):
            self.origin = self.origin._replace(cwd=path_of(uris[0]))
        role: Role = "user" if bubble.get("type") == _USER else "assistant"
        tool = bubble.get("toolFormerData") if detail(bubble, "toolFormerData", "name") else None
        may_grow = tool.get("status") not in _ENDED if tool else is_last and role == "assistant"
        # Keys count occurrences, so nothing is read past a bubble that is held back.
        self._is_held_back |= may_grow and self._may_be_running()
        if self._is_held_back:
            yield LeftOut(injected.UNFINISHED)
            return
        if bubble.get("thinking"):
            yield LeftOut(injected.REASONING)
        yield from self.said(role, detail(bubble, "text"))
        if tool:
            yield from self._tool(tool)

    def _may_be_running(self) -> bool:
        return not self._is_complete and (self.said_at or "") > (times.stamp_of(time() - _QUIET_SECONDS) or "")

    def _tool(self, tool: Record) -> Iterator[Event]:
        arguments = parsed_arguments(tool.get("rawArgs")) or parsed_arguments(tool.get("params"))
        if isinstance(arguments, dict):
            arguments = {_ARGUMENTS.get(name, name): value for name, value in arguments.items()}
        key = self.call_key(tool["name"], arguments)
        yield from self.call(key, tool["name"], arguments)
        if tool.get("status") in _ENDED:
            yield from self.result(key, *_result(tool))


def _result(tool: Record) -> tuple[str, Outcome]:
    """A command that failed or was refused is `completed` too. An exit code of 0 is not written."""
    result, error = parsed_arguments(tool.get("result")), parsed_arguments(tool.get("error"))
    text = detail(result, "output") or detail(result, "contents") or content_text(result or None)
    if code := nested(result, "exitCodeV2") or nested(result, "exitCode"):
        return with_exit_code(detail(result, "output"), code)
    is_refused = nested(result, "rejected") or detail(tool, "additionalData", "status") in ("error", "rejected")
    if is_refused or tool["status"] != "completed":
        return detail(error, "clientVisibleErrorMessage") or text or content_text(error), "failed"
    return text, "ok"
