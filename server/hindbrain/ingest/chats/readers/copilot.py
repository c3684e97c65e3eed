"""Copilot CLI: a log of events, each with an id. VS Code writes the same log for its agent's hooks."""

import os
import re
from collections.abc import Iterator

from hindbrain.base.times import stamp_of
from hindbrain.ingest.chats import injected, side_titles, vscode_workspace
from hindbrain.ingest.chats.fields import Record, detail, object_field, text_field
from hindbrain.ingest.chats.reader import BaseReader, with_questions
from hindbrain.ingest.chats.tool_text import content_text, parsed_arguments, with_exit_code
from hindbrain.ingest.events import Event, LeftOut, Origin, Problem
from hindbrain.palace.tool_calls import Outcome

_LEFT_OUT = {
    "abort": injected.INTERRUPTIONS,
    "assistant.reasoning": injected.REASONING,
    "session.compaction_complete": injected.SUMMARIES,
    "skill.invoked": injected.EXPANSIONS,
    "system.message": injected.BOILERPLATE,
    "system.notification": injected.NOTIFICATIONS,
}
_HOST_TAGS = {
    "current_datetime": injected.BOILERPLATE,
    "reminder": injected.BOILERPLATE,
    "skill-context": injected.EXPANSIONS,
    "system_notification": injected.NOTIFICATIONS,
    "system_reminder": injected.BOILERPLATE,
}
_PROGRAMS = ("agent", "autopilot", "system")  # As the source of a prompt.
_EXIT = r"\n?<(?:shellId: \S+ completed|exited) with exit code (-?\d+)>\s*$"


def recognises(record: Record) -> bool:
    return "data" in record and record.get("type") in ("session.start", "user.message", "assistant.message")


class Reader(BaseReader):
    def __init__(self, path: str, state: Record) -> None:
        super().__init__(path, state)
        self._path = path
        self._questions: dict[str, str] = {}  # By call, until they are answered.
        if not self.origin.host:
            name = self.origin.conversation
            self.origin = Origin("copilot-cli", os.path.basename(os.path.dirname(path)) if name == "events" else name)

    def state(self) -> Record | None:
        return None if self._questions else super().state()

    def beside(self) -> Iterator[Event]:
        if (about := side_titles.from_copilot_workspace(self._path, self.origin)).title:
            yield about

    def read(self, record: Record) -> Iterator[Event]:
        kind = text_field(record, "type")
        self.said_at = stamp_of(record.get("timestamp"))
        agent = detail(record, "agentId") or detail(record, "data", "parentToolCallId")
        self.origin = self.origin._replace(agent=agent)
        if kind in _LEFT_OUT:
            yield LeftOut(_LEFT_OUT[kind])
        elif kind == "session.start":
            self._start(object_field(record, "data"))
        elif kind in ("session.resume", "session.context_changed"):
            data = object_field(record, "data")
            self._move(data.get("context", data))
        elif kind == "user.message":
            yield from self._prompt(text_field(record, "id"), object_field(record, "data"))
        elif kind == "assistant.message":
            yield from self._reply(text_field(record, "id"), object_field(record, "data"))
        elif kind == "tool.execution_start":
            data = object_field(record, "data")
            arguments = parsed_arguments(data.get("arguments"))
            if data.get("toolName") == "ask_user":
                self._questions[text_field(data, "toolCallId")] = detail(arguments, "question")
            yield from self.call(text_field(data, "toolCallId"), text_field(data, "toolName"), arguments)
        elif kind == "tool.execution_complete":
            yield from self._completion(object_field(record, "data"))
        elif kind.startswith(("user.", "assistant.")) and detail(record, "data", "content"):
            yield Problem("", "an event of an unknown type holds text, which was not read")

    def _start(self, data: Record) -> None:
        conversation = text_field(data, "sessionId")
        if "vscodeVersion" in data:
            self.origin = Origin(vscode_workspace.HOST, conversation, cwd=vscode_workspace.folder_of(self._path))
        else:
            self.origin = Origin("copilot-cli", conversation)
        self._move(data.get("context"))

    def _move(self, context: object) -> None:
        if cwd := detail(context, "cwd"):
            host, repository = detail(context, "repositoryHost"), detail(context, "repository")
            remote = f"https://{host}/{repository}" if host and repository else ""
            self.origin = self.origin._replace(cwd=cwd, branch=detail(context, "branch"), remote=remote)

    def _prompt(self, key: str, data: Record) -> Iterator[Event]:
        if detail(data, "source").startswith("skill"):
            yield LeftOut(injected.EXPANSIONS)
            return
        self._questions.clear()
        is_sent = detail(data, "source").startswith(_PROGRAMS) or data.get("isAutopilotContinuation")
        if is_sent and not self.origin.agent:
            yield LeftOut(injected.OTHER_AGENTS if detail(data, "source").startswith("agent") else injected.BOILERPLATE)
            yield from self.corrected(key, "user", "")
            return
        text, reasons = injected.peel(text_field(data, "content"), _HOST_TAGS)
        yield from map(LeftOut, reasons)
        if data.get("attachments"):
            yield LeftOut(injected.MEDIA)
        yield from self.message(key, "user", text)

    def _completion(self, data: Record) -> Iterator[Event]:
        key, (output, outcome) = text_field(data, "toolCallId"), _output(data)
        yield from self.result(key, output, outcome)
        question = self._questions.pop(key, None)
        if question is not None and (answer := re.match(r"(?s)User (?:selected|responded): (.*)", output)):
            yield from self.message(f"{key}:answer", "user", with_questions([(question, answer[1])]))
        elif outcome == "failed" and output.startswith("The user rejected this tool call."):
            yield from self.message(f"{key}:answer", "user", output.partition("User feedback: ")[2])

    def _reply(self, key: str, data: Record) -> Iterator[Event]:
        if data.get("reasoningText") or data.get("reasoningOpaque"):
            yield LeftOut(injected.REASONING)
        if data.get("content") is not None:
            yield from self.message(key, "assistant", text_field(data, "content"))


def _output(data: Record) -> tuple[str, Outcome]:
    result = data.get("result")
    text = content_text(result.get("content") if isinstance(result, dict) else result)
    if data.get("success") is False:
        return detail(data, "error", "message") or detail(data, "error") or text, "failed"
    # The host reports success for any command that ran, so the exit code decides.
    if ending := re.search(_EXIT, text):
        return with_exit_code(text[: ending.start()], int(ending[1]))
    return text, "ok" if data.get("success") else "unknown"
