"""Hermes's database: Chat Completions messages, each written once it is whole. Rewriting a session renumbers them."""

import re
from collections.abc import Iterator

from hindbrain.base.times import stamp_of
from hindbrain.ingest.chats import injected
from hindbrain.ingest.chats.databases import Database, json_value
from hindbrain.ingest.chats.fields import Record, detail, guarded, text_field
from hindbrain.ingest.chats.reader import BaseReader, digest, is_dialogue, with_questions
from hindbrain.ingest.chats.tool_text import content_text, json_object, parsed_arguments, with_exit_code
from hindbrain.ingest.events import About, Content, Event, LeftOut, Origin, Rewound
from hindbrain.palace.tool_calls import Outcome

TABLES = {
    "sessions": "id source model_config parent_session_id started_at title",
    "messages": "id session_id role content tool_call_id tool_calls timestamp",
}
_STRUCTURED = "\0json:"
_SUMMARY = r"\[(?:CONTEXT (?:COMPACTION|SUMMARY)|PRIOR CONTEXT)"
_OPENINGS = {
    _SUMMARY: injected.SUMMARIES,
    r"\[IMPORTANT: The user has invoked the ": injected.EXPANSIONS,
    r"\[IMPORTANT: Background process ": injected.NOTIFICATIONS,
    r"\[System: |\[IMPORTANT: MCP servers |\[Your active task list was preserved": injected.BOILERPLATE,
}
_WRAPPED = r"(?s)<untrusted_tool_result [^>]*>.*?\n\n(.*)\n</untrusted_tool_result>"
_COPYING_SECONDS = 1


def versions(database: Database) -> dict[str, object]:
    rows = "(SELECT count(*) || ' ' || max(id) FROM messages WHERE session_id = sessions.id)"
    return {
        row["id"]: [row.get(name) for name in ("title", "rewind_count", "written")]
        for row in database.rows(f"SELECT *, {rows} AS written FROM sessions ORDER BY started_at")
    }


def read(database: Database, name: str) -> Iterator[Event]:
    for session in database.rows("SELECT * FROM sessions WHERE id = ?", name):
        parent = session["parent_session_id"] or ""
        is_subagent = parent and (
            '"_delegate_from"' in detail(session, "model_config") or session["source"] == "subagent"
        )
        reader = Reader("", {})
        folder = _folder(database, name)
        thread = (parent, name) if is_subagent else (name, "")
        reader.origin = Origin("hermes", *thread, folder, detail(session, "git_branch"))
        inherited = [] if is_subagent else _messages(database, parent)
        for row in _without_copies(_messages(database, name), inherited, session["started_at"]):
            yield from guarded(reader.read(row))
        yield from reader.title(detail(session, "title"))
        if inherited:
            yield About(reader.origin, parent=parent)


def _folder(database: Database, name: str) -> str:
    """That of the session, or of its nearest ancestor that names one."""
    seen = set()
    while name not in seen and (rows := database.rows("SELECT * FROM sessions WHERE id = ?", name)):
        if folder := detail(rows[0], "cwd"):
            return folder
        seen.add(name)
        name = rows[0]["parent_session_id"]
    return ""


def _messages(database: Database, name: str) -> list[Record]:
    return database.rows("SELECT * FROM messages WHERE session_id = ? ORDER BY id", name)


def _without_copies(rows: list[Record], inherited: list[Record], began: float) -> Iterator[Record]:
    """Compacting and branching write earlier messages again, with their first time or with the time of copying."""
    copied_at = [row["timestamp"] for row in rows if re.match(_SUMMARY, detail(row, "content"))]
    copied_at += [began] * bool(inherited)
    said_at: dict[str, list[float]] = {}
    for number, row in enumerate([*inherited, *rows]):
        # A copy of a call or its result may be shortened, so those go by the call's id.
        calls = row["tool_call_id"] or re.findall(r'"id":\s*"([^"]+)"', detail(row, "tool_calls"))
        earlier, at = said_at.setdefault(digest(f"{row['role']} {calls or row['content']}"), []), row["timestamp"]
        is_copy = bool(earlier) and (at in earlier or any(abs(at - moment) < _COPYING_SECONDS for moment in copied_at))
        earlier.append(at)
        if number >= len(inherited) and not is_copy:
            yield row


class Reader(BaseReader):
    def __init__(self, path: str, state: Record) -> None:
        super().__init__(path, state)
        self._keys: dict[str, str] = {}  # By the model's id for a call, which some models use again.

    def read(self, record: Record) -> Iterator[Event]:
        self.said_at = stamp_of(record["timestamp"])
        events = list(self._row(record))
        yield from events
        if record.get("active") == 0 and not record.get("compacted"):
            yield Rewound(self.origin, [event.key for event in events if isinstance(event, Content)])

    def _row(self, row: Record) -> Iterator[Event]:
        role, text = row["role"], detail(row, "content")
        if text.startswith(_STRUCTURED):
            blocks = json_value(text.removeprefix(_STRUCTURED))
            text = (
                "\n".join(filter(None, (detail(block, "text") for block in blocks)))
                if isinstance(blocks, list)
                else content_text(blocks)
            )
        if role == "tool":
            if key := self._keys.get(row["tool_call_id"]):
                yield from self._answer(key, text)
        elif is_dialogue(role):
            if reason := injected.reason_by_opening(text, _OPENINGS):
                yield LeftOut(reason)
                text = "".join(re.findall(r"alongside the skill invocation: (.*)", text)[:1])
            text, reasons = injected.peel(text, {"think": injected.REASONING, "memory-context": injected.CONTEXT})
            yield from map(LeftOut, reasons)
            yield from self.message_without_id(role, text)
            for call in json_value(row["tool_calls"] or "[]"):
                key = self._keys[detail(call, "id")] = self.occurrences.key("tool", detail(call, "id"))
                function = call.get("function", call)
                yield from self.call(key, text_field(function, "name"), parsed_arguments(function.get("arguments")))

    def _answer(self, key: str, text: str) -> Iterator[Event]:
        if wrapped := re.match(_WRAPPED, text):
            text = wrapped[1]
        # Hermes appends hints for the model after a blank line, which its own JSON never holds.
        fields = json_object(text.partition("\n\n")[0]) or {}
        outcome: Outcome = "failed" if fields.get("error") or fields.get("success") is False else "ok"
        if "exit_code" in fields:
            printed = "\n".join(filter(None, (detail(fields, "output"), detail(fields, "error"))))
            yield from self.result(key, *with_exit_code(printed, fields["exit_code"]))
        else:
            yield from self.result(key, content_text(fields or text), outcome)
        if answer := detail(fields, "user_response"):
            yield from self.message(f"{key}:answer", "user", with_questions([(detail(fields, "question"), answer)]))
