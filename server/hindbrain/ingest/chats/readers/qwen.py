"""Qwen Code: records like Claude Code's, around messages in Gemini's parts."""

import re
from collections.abc import Iterator

from hindbrain.base.times import stamp_of
from hindbrain.ingest.chats import injected
from hindbrain.ingest.chats.fields import Record, blocks_field, detail, object_field, text_field
from hindbrain.ingest.chats.reader import BaseReader, digest
from hindbrain.ingest.chats.tool_text import content_text, with_exit_code
from hindbrain.ingest.events import About, Event, LeftOut, Origin, Trace
from hindbrain.palace.records import EXACT_MARK, HOST_TITLE, USER_TITLE, Speaker, make_id

_TYPED = ("", "mid_turn_user_message")  # The other subtypes of a user's record are the host's own.
_SHELL_REPORT = r"(?s)Command: .*?\nDirectory: [^\n]*\nOutput: (.*)\nError: (.*?)\nExit Code: (\S+)\nSignal: .*"


def recognises(record: Record) -> bool:
    return "sessionId" in record and isinstance(message := record.get("message"), dict) and "parts" in message


class Reader(BaseReader):
    records_branch = True
    _is_copy = False

    def trace(self, key: str, role: Speaker, text: str) -> Trace:
        """A fork keeps the ids and times of what it copies."""
        return Trace([EXACT_MARK + make_id(key, self.said_at or self.origin.conversation, text)], self._is_copy)

    def read(self, record: Record) -> Iterator[Event]:
        self.origin = Origin(
            "qwen",
            detail(record, "sessionId") or self.origin.conversation,
            detail(record, "agentId"),
            detail(record, "cwd") or self.origin.cwd,
            self.origin.branch if record.get("gitBranch") == "HEAD" else detail(record, "gitBranch"),
        )
        self.said_at = stamp_of(record.get("timestamp")) or self.said_at
        self._is_copy = "forkedFrom" in record
        kind, subtype = record.get("type"), detail(record, "subtype")
        if subtype == "custom_title":
            rank = HOST_TITLE if detail(record, "systemPayload", "titleSource") == "auto" else USER_TITLE
            yield from self.title(detail(record, "systemPayload", "customTitle"), rank)
        elif kind == "user" and subtype not in _TYPED:
            yield LeftOut(injected.NOTIFICATIONS)
        elif kind in ("user", "assistant", "tool_result"):
            if kind == "user" and (parent := detail(record, "forkedFrom", "sessionId")):
                yield About(self.origin, parent=parent)
            yield from self._parts(record, blocks_field(object_field(record, "message"), "parts"))

    def _parts(self, record: Record, parts: list[Record]) -> Iterator[Event]:
        texts = [text_field(part, "text") for part in parts if "text" in part and not part.get("thought")]
        if record["type"] == "user":
            text = detail(record, "systemPayload", "displayText") or _typed(texts)
            yield from self.message(_key(record, text), "user", text)
        elif record["type"] == "assistant":
            yield from self.message(_key(record, "".join(texts)), "assistant", "".join(texts))
        for part in parts:
            if call := part.get("functionCall"):
                named = detail(call, "id") or _key(record, repr(call))
                key = self.occurrences.key("tool", named)  # Some models use an id again.
                yield from self.call(key, text_field(call, "name"), call.get("args"))
            elif answer := part.get("functionResponse"):
                yield from self._response(record, answer)
            elif part.get("thought"):
                yield LeftOut(injected.REASONING)
            elif "inlineData" in part or "fileData" in part:
                yield LeftOut(injected.MEDIA)

    def _response(self, record: Record, answer: Record) -> Iterator[Event]:
        key = self.occurrences.last_key("tool", detail(answer, "id") or detail(record, "toolCallResult", "callId"))
        response = object_field(answer, "response")
        output = content_text(response.get("error") or response.get("output", response))
        failed = bool(response.get("error")) or detail(record, "toolCallResult", "status") in ("error", "cancelled")
        if answer.get("name") == "run_shell_command" and (report := re.fullmatch(_SHELL_REPORT, output)):
            output = "\n".join(text for text in report.group(1, 2) if text not in ("(empty)", "(none)"))
            if re.fullmatch(r"-?\d{1,10}", report[3]):
                yield from self.result(key, *with_exit_code(output, int(report[3])))
                return
            failed = True  # A signal ended it.
        yield from self.result(key, output, "failed" if failed else "ok")


def _key(record: Record, text: str) -> str:
    """One reply may be written as several records with the same id."""
    return f"{detail(record, 'uuid')}:{digest(text)}"


def _typed(texts: list[str]) -> str:
    kept = (text for text in texts if not text.lstrip().startswith(("<qwen:", "<system-reminder>")))
    return re.split(r"\n?\n--- Content from referenced files ---", "\n".join(kept))[0]
