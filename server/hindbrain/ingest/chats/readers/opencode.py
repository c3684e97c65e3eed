"""OpenCode: `opencode export` writes a session's details and then its messages, each a list of parts."""

import re
from collections.abc import Iterator

from hindbrain.base.times import stamp_of
from hindbrain.ingest.chats import injected
from hindbrain.ingest.chats.chat_file import ChatFile
from hindbrain.ingest.chats.fields import Record, blocks_field, detail, guarded, nested, object_field, text_field
from hindbrain.ingest.chats.json_items import read_items
from hindbrain.ingest.chats.reader import BaseReader, is_dialogue, with_questions
from hindbrain.ingest.chats.tool_text import content_text, with_exit_code
from hindbrain.ingest.events import Content, Event, LeftOut, Origin, Problem, Rewound, Trace
from hindbrain.palace.records import EXACT_MARK, Role, Speaker, make_id

_LEFT_OUT = {"compaction": injected.SUMMARIES, "file": injected.MEDIA, "reasoning": injected.REASONING}
_REJECTED = r"(?s)(?:Error: )?The user rejected permission [^\n]*? with the following feedback: (.*)"
_UNTITLED = r"New session - \d{4}-"
_BOOKKEEPING = ("agent", "patch", "retry", "snapshot", "step-finish", "step-start")


def recognises(file: ChatFile) -> bool:
    return file.is_json_with(r'^\{\s*"(?:info|messages)"', r'"(?:id|sessionID)"\s*:\s*"ses_')


def read(file: ChatFile) -> Iterator[Event]:
    reader = Reader(file.path)
    return read_items(file.stream, "message", reader.read, "messages", reader.fields)


class Reader(BaseReader):
    def __init__(self, path: str) -> None:
        super().__init__(path, {})
        self.fields: Record = {}
        self._is_undone = False
        self._created: object = None  # The current message's time, to the millisecond.

    def trace(self, key: str, role: Speaker, text: str) -> Trace:
        """A fork gives new ids to what it copies, but keeps the times."""
        if self.origin.agent or not self.said_at:
            return Trace()
        began = stamp_of(nested(self.fields, "info", "time", "created")) or ""
        mark = make_id("opencode", self.occurrences.key(role, f"{self._created} {text}"))
        return Trace([EXACT_MARK + mark], self.said_at < began)

    def read(self, record: Record) -> Iterator[Event]:
        """After `/undo`, the session names the first message that was taken back."""
        if first := detail(self.fields, "info", "revert", "messageID"):
            self._is_undone |= detail(record, "info", "id") == first
        events = list(self._message(record))
        yield from events
        if not re.match(_UNTITLED, title := detail(self.fields, "info", "title")):
            yield from self.title(title, at=stamp_of(nested(self.fields, "info", "time", "updated")))
        if self._is_undone:
            yield Rewound(self.origin, [event.key for event in events if isinstance(event, Content)])

    def _message(self, record: Record) -> Iterator[Event]:
        info, session = object_field(record, "info"), self.fields.get("info")
        own = detail(session, "id") or text_field(info, "sessionID")
        parent = detail(session, "parentID")
        cwd = detail(session, "directory") or detail(info, "path", "cwd")
        self.origin = Origin("opencode", parent or own, own if parent else "", cwd, self.origin.branch)
        self._created = nested(info, "time", "created")
        self.said_at = stamp_of(self._created)
        role = text_field(info, "role")
        if not is_dialogue(role):
            yield LeftOut(injected.BOILERPLATE)
        elif info.get("summary") is True:
            yield LeftOut(injected.SUMMARIES)
        else:
            for part in blocks_field(record, "parts"):
                yield from guarded(self._part(part, role, info))

    def _part(self, part: Record, role: Role, info: Record) -> Iterator[Event]:
        kind = text_field(part, "type")
        if kind == "text":
            if part.get("synthetic") or part.get("ignored"):
                yield LeftOut(injected.CONTEXT)
            elif role == "assistant" and _is_being_written(part, info):
                yield LeftOut(injected.UNFINISHED)
            else:
                yield from self.message(text_field(part, "id"), role, text_field(part, "text"))
        elif kind == "tool":
            yield from self._tool(text_field(part, "id"), text_field(part, "tool"), object_field(part, "state"))
        elif kind in _LEFT_OUT or kind == "subtask":
            yield LeftOut(_LEFT_OUT.get(kind, injected.EXPANSIONS))
        elif kind not in _BOOKKEEPING:
            yield Problem("", "a part of an unknown type was not read")

    def _tool(self, key: str, tool: str, state: Record) -> Iterator[Event]:
        status = state.get("status")
        if status == "pending":
            return  # Its arguments are still to come.
        yield from self.call(key, tool, state.get("input"))
        if status == "error":
            yield from self.result(key, content_text(state.get("error")), "failed")
            if reason := re.match(_REJECTED, detail(state, "error")):
                yield from self.message(f"{key}:answer", "user", reason[1])
        elif status == "completed":
            output = content_text(state.get("output"))
            if tool == "bash":
                yield from self.result(key, *with_exit_code(output, nested(state, "metadata", "exit")))
            else:
                yield from self.result(key, re.sub(r"(?s)^<skill_content .*", "", output), "ok")
            if tool == "question":
                pairs = zip(
                    nested(state, "input", "questions") or (), nested(state, "metadata", "answers") or (), strict=False
                )
                words = with_questions((detail(asked, "question"), ", ".join(chosen)) for asked, chosen in pairs)
                yield from self.message(f"{key}:answer", "user", words)


def _is_being_written(part: Record, info: Record) -> bool:
    """A stored message is never replaced, so one that is half written must wait for a later read."""
    is_over = nested(part, "time", "end") is not None or nested(info, "time", "completed") is not None
    return nested(part, "time", "start") is not None and "error" not in info and not is_over
