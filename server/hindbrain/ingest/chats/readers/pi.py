"""pi: a header, and then one entry for each message."""

import re
from collections.abc import Iterator

from hindbrain.base.times import stamp_of
from hindbrain.ingest.chats import injected
from hindbrain.ingest.chats.fields import Record, block_texts, blocks_field, detail, object_field, text_field, unknown
from hindbrain.ingest.chats.reader import BaseReader, digest
from hindbrain.ingest.chats.tool_text import content_text, with_exit_code
from hindbrain.ingest.events import Event, LeftOut, Origin, Trace
from hindbrain.palace.records import EXACT_MARK, USER_TITLE, Speaker, make_id

_NOT_SAID = {
    "system": injected.BOILERPLATE,
    **dict.fromkeys(("compaction", "branch_summary", "compactionSummary", "branchSummary"), injected.SUMMARIES),
    **dict.fromkeys(("custom_message", "custom", "hookMessage"), injected.HOOK_TEXT),
}
_SKILL = r'(?s)^<skill name="([^"]+)" location="[^"]*">\n.*?\n</skill>\s*'


def recognises(record: Record) -> bool:
    if record.get("type") == "message":
        return "timestamp" in record and bool(detail(record, "message", "role"))
    return record.get("type") == "session" and record.keys() >= {"id", "timestamp", "cwd"}


class Reader(BaseReader):
    def __init__(self, path: str, state: Record) -> None:
        super().__init__(path, state)
        self.origin = self.origin._replace(host="pi")
        self._forked_at: str = state.get("forked_at", "")

    def state(self) -> Record | None:
        return {**(super().state() or {}), "forked_at": self._forked_at}

    def trace(self, key: str, role: Speaker, text: str) -> Trace:
        """A fork keeps the times of what it copies."""
        mark = EXACT_MARK + make_id(key, self.said_at or self.origin.conversation, text)
        return Trace([mark], (self.said_at or "") < self._forked_at)

    def read(self, record: Record) -> Iterator[Event]:
        self.said_at = stamp_of(record.get("timestamp")) or self.said_at
        kind = detail(record, "type")
        if kind == "session":
            self.origin = Origin("pi", text_field(record, "id"), cwd=detail(record, "cwd"))
            is_fork = record.get("parentSession") or record.get("branchedFrom")
            self._forked_at = (self.said_at or "") if is_fork else ""
        elif kind == "session_info":
            yield from self.title(detail(record, "name"), USER_TITLE)
        elif kind == "message":
            yield from self._message(detail(record, "timestamp"), object_field(record, "message"))
        elif kind in _NOT_SAID and kind != "custom":  # That one is an extension's state, which nobody is shown.
            yield LeftOut(_NOT_SAID[kind])

    def _message(self, written: str, message: Record) -> Iterator[Event]:
        """Keys come from the time and the text, because pi adds ids to an old file when it opens it again."""
        role = text_field(message, "role")
        if role == "toolResult":
            output, failed = content_text(message.get("content")), message.get("isError")
            if failed and (ended := re.search(r"Command exited with code (\d{1,10})$", output)):
                output = with_exit_code(output[: ended.start()].rstrip(), int(ended[1]))[0]
            key = self.occurrences.last_key("tool", text_field(message, "toolCallId"))
            yield from self.result(key, output, "failed" if failed else "ok")
        elif role == "bashExecution":  # The user ran it with `!`.
            yield from self.call(written, "bash", {"command": text_field(message, "command")})
            yield from self.result(written, *with_exit_code(detail(message, "output"), message.get("exitCode")))
        elif role in ("user", "assistant"):
            blocks = blocks_field(message, "content")
            text = "\n\n".join(block_texts(blocks))
            key = f"{written}:{role}:{digest(text)}"
            if role == "user":
                yield from self.message(key, "user", re.sub(_SKILL, r"/skill:\1 ", text))
            else:
                yield from self.message(key, "assistant", text)
            for block in blocks:
                if block.get("type") == "toolCall":
                    key = self.occurrences.key("tool", text_field(block, "id"))  # Some models use an id again.
                    yield from self.call(key, text_field(block, "name"), block.get("arguments"))
                elif block.get("type") in ("thinking", "image"):
                    yield LeftOut(injected.MEDIA if block["type"] == "image" else injected.REASONING)
        elif role in _NOT_SAID:
            yield LeftOut(_NOT_SAID[role])
        else:
            yield from unknown("a message", role)
