"""Cline and Roo Code: the messages sent to the model, as one JSON document that is written again as a task goes on.

The extensions keep a list in `tasks/ID/api_conversation_history.json`. Cline's newer sessions wrap it in an object.
"""

import os
import re
from collections.abc import Iterator
from typing import Any

from hindbrain.base.times import stamp_of
from hindbrain.ingest.chats import injected, side_titles
from hindbrain.ingest.chats.chat_file import ChatFile
from hindbrain.ingest.chats.fields import Record, block_texts, blocks_field, detail, nested, text_field
from hindbrain.ingest.chats.json_items import read_items
from hindbrain.ingest.chats.reader import BaseReader, is_uuid, with_questions
from hindbrain.ingest.chats.readers import cline_text
from hindbrain.ingest.chats.tool_text import content_text, json_object
from hindbrain.ingest.events import Event, LeftOut, Origin

_TASK_FILES = ("api_conversation_history.json", "claude_messages.json")
# Tools by which the agent speaks to the user, each with the argument that holds its words.
_SPEECH = {
    **dict.fromkeys(("ask_followup_question", "ask_question"), "question"),
    **dict.fromkeys(("plan_mode_respond", "plan_mode_response", "act_mode_respond"), "response"),
    "attempt_completion": "result",
    "submit_and_exit": "summary",
}
_FOLDER = r"(?m)^# Current Work(?:ing|space) Directory \((.+)\) Files$"


def recognises(file: ChatFile) -> bool:
    if os.path.basename(file.path) in _TASK_FILES:
        return file.is_json_with(r'"role"\s*:')
    return file.path.endswith(".messages.json") and file.is_json_with(r'"sessionId"\s*:', r'"messages"\s*:')


def read(file: ChatFile) -> Iterator[Event]:
    task = os.path.basename(os.path.dirname(file.path))
    reader = _Task(file.path, {})
    if os.path.basename(file.path) in _TASK_FILES:
        # Roo Code names a task with a UUID, and Cline with the time at which it began.
        reader.origin = Origin("roo" if is_uuid(task) else "cline", task)
        reader.said_at = stamp_of(int(task)) if re.fullmatch(r"[0-9]{13}", task) else None
        yield from read_items(file.stream, "message", reader.read)
        return
    about = side_titles.from_cline_manifest(file.path)
    reader.origin = about.origin
    yield from read_items(file.stream, "message", reader.read, under="messages")
    yield about


class _Task(BaseReader):
    def __init__(self, path: str, state: Record) -> None:
        super().__init__(path, state)
        self._path = path
        self._speech: dict[str, str] = {}  # By call: the question that it asked, if any.
        self._commands: dict[str, list[str]] = {}  # By call: the keys of the commands that it ran.
        self._written_call = ""  # The last call that was written as text. Its result names no id.

    def read(self, record: Record) -> Iterator[Event]:
        self.said_at = stamp_of(record.get("ts")) or self.said_at
        if record.get("isSummary") or record.get("isTruncationMarker"):
            yield LeftOut(injected.SUMMARIES)
        elif record.get("type") == "reasoning":
            yield LeftOut(injected.REASONING)
        elif text_field(record, "role") == "assistant":
            yield from self._assistant(blocks_field(record, "content"))
        else:
            yield from self._user(blocks_field(record, "content"))

    def _assistant(self, blocks: list[Record]) -> Iterator[Event]:
        self._written_call = ""
        for block in blocks:
            if block.get("type") == "tool_use":
                key = self.occurrences.key("tool", text_field(block, "id"))  # Some models use an id again.
                yield from self._call(key, text_field(block, "name"), block.get("input"))
            elif block.get("type") == "text":
                text, tool, arguments = cline_text.split_reply(text_field(block, "text"))
                yield from self.message_without_id("assistant", text)
                if tool:
                    self._written_call = self.occurrences.key("tool", f"{tool} {arguments}")
                    yield from self._call(self._written_call, tool, arguments)
            elif block.get("type") in ("thinking", "redacted_thinking", "reasoning"):
                yield LeftOut(injected.REASONING)

    def _call(self, key: str, tool: str, arguments: Any) -> Iterator[Event]:
        if tool in _SPEECH:
            self._speech[key] = detail(arguments, "question")
            yield from self.message_without_id("assistant", detail(arguments, _SPEECH[tool]))
        elif tool == "run_commands" and isinstance(commands := nested(arguments, "commands"), list):
            self._commands[key] = [f"{key}:{number}" for number in range(len(commands))]
            for each, command in zip(self._commands[key], commands, strict=True):
                yield from self.call(each, tool, command if isinstance(command, dict) else {"command": command})
        else:
            yield from self.call(key, tool, arguments)

    def _user(self, blocks: list[Record]) -> Iterator[Event]:
        texts = []
        for whole in block_texts(blocks):
            text, *environment = re.split(r"(?:^|\n)<environment_details>", whole, maxsplit=1)
            texts += [text] * bool(text.strip())
            if environment:
                yield LeftOut(injected.CONTEXT)
                if not self.origin.cwd and (folder := re.search(_FOLDER, environment[0])):
                    # In a window with several folders, only the first one's name is given.
                    is_path = not folder[1].startswith("Primary: ")
                    cwd = folder[1] if is_path else side_titles.folder_of_cline_task(self._path)
                    self.origin = self.origin._replace(cwd=cwd)
        for block in blocks:
            if block.get("type") == "tool_result":
                yield from self._results(self.occurrences.last_key("tool", text_field(block, "tool_use_id")), block)
            elif block.get("type") == "image":
                yield LeftOut(injected.MEDIA)
        follows_result = any(block.get("type") == "tool_result" for block in blocks)
        for text in (rest := iter(texts)):
            if heading := cline_text.RESULT_HEADING.match(text):
                follows_result = True
                output = text[heading.end() :] or next(rest, "")
                yield from self._answer(self._written_call, output, False)
            elif words := cline_text.typed(text, follows_result):
                yield from self.message_without_id("user", words)
            else:
                yield LeftOut(injected.BOILERPLATE)

    def _results(self, key: str, block: Record) -> Iterator[Event]:
        """A newer session gives a report for each command or file of a call."""
        content, failed = block.get("content"), bool(block.get("is_error"))
        reports: Any = [json_object(content)] if isinstance(content, str) else content
        keys = self._commands.get(key, [key])
        if reports and all(isinstance(each, dict) and each.keys() >= {"query", "success"} for each in reports):
            groups = [[each] for each in reports] if len(reports) == len(keys) else [reports] * len(keys)
            for each, group in zip(keys, groups, strict=True):
                output = content_text([report.get("result") or report.get("error") for report in group])
                yield from self._answer(each, output, not all(report["success"] for report in group))
        else:
            for each in keys:
                yield from self._answer(each, cline_text.RESULT_HEADING.sub("", content_text(content)), failed)

    def _answer(self, key: str, output: str, failed: bool) -> Iterator[Event]:
        if key in self._speech:
            words = cline_text.tagged(output) or (cline_text.typed(output) if self._speech[key] and not failed else "")
            yield from self.message_without_id("user", with_questions([(self._speech[key], words)]))
        else:
            if key and not cline_text.is_only_feedback(output):
                yield from self.result(key, *cline_text.judged(output, failed))
            yield from self.message_without_id("user", cline_text.feedback(output))
