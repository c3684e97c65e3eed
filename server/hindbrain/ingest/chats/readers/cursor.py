"""Cursor: messages and tool calls with no ids and no results. The file's path gives the conversation and project."""

import os
import re
from collections.abc import Iterator
from typing import Any

from hindbrain.base.times import stamp_of
from hindbrain.ingest.chats import injected
from hindbrain.ingest.chats.fields import Record, block_texts, blocks_field, detail, object_field, text_field
from hindbrain.ingest.chats.reader import BaseReader, Occurrences, is_dialogue, stem
from hindbrain.ingest.chats.tool_text import describe_call
from hindbrain.ingest.events import Event, LeftOut, Origin, Trace
from hindbrain.palace.records import TWIN_MARK, Role, Speaker, make_id

_HOST_TAGS = {
    **dict.fromkeys(
        (
            *("timestamp", "user_info", "attached_files", "additional_data", "open_and_recently_viewed_files"),
            *("rules", "git_status", "project_layout", "agent_skills", "agent_transcripts", "external_links"),
            *("image_files", "code_selection", "terminal_selection"),
        ),
        injected.CONTEXT,
    ),
    **dict.fromkeys(("cursor_commands", "manually_attached_skills"), injected.EXPANSIONS),
    "hooks_context": injected.HOOK_TEXT,
    "system_reminder": injected.BOILERPLATE,
    "system_notification": injected.NOTIFICATIONS,
}
_SUBJECTS = ("command", "pattern", "glob_pattern", "query", "search_term", "url")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_TIME = r"(\w{3})\w* (\d+), (\d{4}),? (\d+):(\d\d)\s*([AP]M)? \(UTC(?:([+-])(\d+)(?::(\d\d))?)?\)"


def recognises(record: Record) -> bool:
    return is_dialogue(detail(record, "role")) and isinstance(record.get("message", ""), dict | None)


class Reader(BaseReader):
    def __init__(self, path: str, state: Record) -> None:
        super().__init__(path, state)
        folders = path.split(os.sep)[:-1]
        is_subagent = len(folders) > 1 and folders[-1] == "subagents"
        slug = folders[folders.index("agent-transcripts") - 1] if "agent-transcripts" in folders else ""
        self.origin = Origin(
            "cursor",
            folders[-2] if is_subagent else stem(path),
            stem(path) if is_subagent else "",
            self.origin.cwd or folder_of_slug(slug),
        )
        self._turn: str = state.get("turn", "")
        self._in_turn = Occurrences(state.get("in_turn", ""))
        self._subject = ""
        self._form = os.path.splitext(path)[1]

    def read(self, record: Record) -> Iterator[Event]:
        if "role" not in record or not is_dialogue(role := text_field(record, "role")):
            return
        blocks = blocks_field(object_field(record, "message"), "content")
        yield from self.said(role, "\n\n".join(block_texts(blocks)))
        for block in blocks:
            if block.get("type") == "tool_use":
                tool, arguments = text_field(block, "name"), block.get("input")
                yield from self.call(self.call_key(tool, arguments), tool, arguments)

    def state(self) -> Record | None:
        return {**(super().state() or {}), "turn": self._turn, "in_turn": self._in_turn.saved()}

    def said(self, role: Role, text: str) -> Iterator[Event]:
        text, reasons = self._typed(text) if role == "user" else _spoken(text)
        yield from map(LeftOut, reasons)
        yield from self.message(self.occurrences.key(role, text), role, text)

    def call_key(self, tool: str, arguments: Any) -> str:
        fields = sorted(arguments.items()) if isinstance(arguments, dict) else arguments
        return self.occurrences.key("tool", tool + repr(fields))

    def call(self, key: str, tool: str, arguments: Any) -> Iterator[Event]:
        self._subject = _subject(tool, arguments)
        return super().call(key, tool, arguments)

    def trace(self, key: str, role: Speaker, text: str) -> Trace:
        """The editor's database holds the same turns, but appends no reasoning to a reply and renames the tools."""
        if role == "user":
            self._turn, self._in_turn = self.occurrences.key("prompt", " ".join(text.split())), Occurrences()
        gist = {"user": "", "tool": self._subject}.get(role, text.strip().partition("\n")[0].strip())
        thread = self.origin.agent or self.origin.conversation
        place = thread, self._turn, self._in_turn.key(role, gist)
        return Trace([TWIN_MARK + make_id(*place), TWIN_MARK + make_id(*place, self._form)])

    def _typed(self, whole: str) -> tuple[str, list[str]]:
        text, reasons = injected.peel(whole, _HOST_TAGS)
        # Replies have no time of their own, and take that of their prompt.
        context = whole.partition("<user_query>")[0]
        self.said_at = _time(injected.inside(context, "timestamp")) or self.said_at
        if (opening := re.search(r"(?:^|(?<=[>\n]))<user_query>", text)) and "</user_query>" in text:
            text = text[opening.end() :].rpartition("</user_query>")[0].removeprefix("\n").removesuffix("\n")
        elif text.startswith("[Previous conversation summary]"):
            return "", [injected.SUMMARIES]
        return text, reasons


def _subject(tool: str, arguments: Any) -> str:
    """What a call is about, whatever its tool is named."""
    if re.match("(?i)mcp|CallMcpTool|CallDynamicTool", tool):
        return "mcp"
    if subject := next(filter(None, (detail(arguments, name) for name in _SUBJECTS)), ""):
        return subject.strip()
    call = describe_call(tool, arguments)
    if call.paths:
        return f"{call.action == 'read'} " + re.split(r"[/\\]", call.paths[0])[-1]
    return re.sub(r"_v\d$|_", "", tool.lower()).replace("listdir", "ls").replace("deletefile", "delete")


def _spoken(text: str) -> tuple[str, list[str]]:
    kept = text
    while kept == "[REDACTED]" or kept.endswith("\n[REDACTED]"):
        kept = kept.removesuffix("[REDACTED]").rstrip("\n")
    kept, reasons = injected.peel(kept, {"think": injected.REASONING, "thinking": injected.REASONING})
    return kept, reasons or [injected.REASONING] * (kept != text)


def _time(text: str) -> str | None:
    """Read a time such as `Monday, Aug 24, 2026, 3:01 PM (UTC-5)`."""
    found = re.search(_TIME, text[:100])
    if not found or found[1] not in _MONTHS:
        return stamp_of(text)
    month, day, year, hour, minute, half, sign, zone_hours, zone_minutes = found.groups("")
    hours = int(hour) % 12 + 12 * (half == "PM") if half else int(hour)
    zone = f"{sign or '+'}{zone_hours:0>2}:{zone_minutes:0>2}"
    return stamp_of(f"{year}-{_MONTHS.index(month) + 1:02}-{day:0>2}T{hours:02}:{minute}{zone}")


def folder_of_slug(slug: str) -> str:
    """The existing folder that Cursor names `slug`, or "" if there is none or more than one."""
    if not slug:
        return ""
    root, rest = (f"{slug[0].upper()}:\\", slug[2:]) if os.name == "nt" else ("/", slug)
    found = {os.path.realpath(folder) for folder in _folders_below(root, rest)}
    return found.pop() if len(found) == 1 else ""


def _folders_below(folder: str, slug: str) -> Iterator[str]:
    try:
        names = os.listdir(folder)
    except OSError:
        names = [slug.partition("-")[0]]  # A folder can be closed to listing and still be passed through.
    for name in names:
        part = re.sub("[^A-Za-z0-9]+", "-", name).strip("-")
        if part and f"{slug}-".startswith(f"{part}-") and os.path.isdir(path := os.path.join(folder, name)):
            yield from [path] if part == slug else _folders_below(path, slug[len(part) + 1 :])
