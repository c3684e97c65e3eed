"""Codex: a rollout holds the dialogue twice, as clean events and as the items that the model saw."""

import ntpath
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from hindbrain.base.times import stamp_of
from hindbrain.ingest.chats import injected, side_titles
from hindbrain.ingest.chats.fields import Record, blocks_field, detail, nested, object_field, text_field
from hindbrain.ingest.chats.reader import BaseReader, digest, is_dialogue, with_questions
from hindbrain.ingest.chats.readers.codex_lineage import Lineage
from hindbrain.ingest.chats.tool_text import content_text, json_object, parsed_arguments, with_exit_code
from hindbrain.ingest.events import (
    About,
    Event,
    FinalResult,
    LeftOut,
    Message,
    Misfiled,
    Origin,
    Rewound,
    StartOver,
    ToolResult,
    ToolUse,
    Trace,
)
from hindbrain.palace.records import Role, Speaker
from hindbrain.palace.tool_calls import Outcome

_EVENT_ROLES: dict[str, Role] = {"user_message": "user", "agent_message": "assistant"}
_ITEM_ROLES: dict[str, Role] = {"UserMessage": "user", "AgentMessage": "assistant"}
_HOST_OPENINGS = {
    r"\s*<(environment_context|user_instructions)>.*</\1>\s*$|# AGENTS\.md instructions": injected.CONTEXT,
    r"<hook_prompt[ >].*</hook_prompt>\s*$": injected.HOOK_TEXT,
    r"<turn_aborted>.*</turn_aborted>\s*$": injected.INTERRUPTIONS,
    r"<subagent_notification>.*</subagent_notification>\s*$": injected.NOTIFICATIONS,
    r"<skill>\s*<name>.*</skill>\s*$": injected.EXPANSIONS,
    r"Another language model started to solve this problem": injected.SUMMARIES,
    r"<image(?: name=[^>]*)?>$|</image>$": injected.MEDIA,
    r"<(recommended_plugins|user_action|user_shell_command|goal_context)>.*</\1>\s*$": injected.BOILERPLATE,
}
_ANY_CONTEXT_ELEMENT = r"(?s)<([a-z]+_\w+)[ >].*</\1>\s*$"
_HEADER = (
    r"(?:Command: (?s:.*?)\n(?=Chunk ID: ))?"
    r"((?:(?:Chunk ID:|Wall time|Exit code:|Process (?:exited|running) with|Original token count:"
    r"|Total output lines:|Script (?:completed|failed|running))[^\n]*\n)+)Output:\n?"
)
_REFUSAL = r"[\w ]{1,40} (?:failed|rejected)\b|failed to |aborted\b|execution error|unsupported call|tool call error"
_SUCCESSES = ("Plan updated", "Success. Updated the following files")
_CALLS_REMEMBERED = 50
# What an editor or the desktop app puts before the request.
_BEFORE_REQUEST = r"(?s)\s*(?:#{1,2} |<[a-z_-]+[ >]).*?(?:^|\n)## My request(?: for Codex)?:[ \t]*\r?\n"
_FROM_AN_AGENT = r'Message Type: [A-Z_]+\n|<codex_delegation>|\{"author": ?"/root'
# How an import writes another host's calls, and its own end.
_IMPORT_NOTES = r"(?s)\[(external_agent_tool_(?:call|result))[^\]\n]*\].*?\[/\1\]|^<EXTERNAL SESSION IMPORTED>$"
# `codex exec` does not record who ran it. People type one short line there, and programs write briefs.
_TYPED_AT_A_SHELL = r".{0,200}"


def recognises(record: Record) -> bool:
    if "payload" in record:
        return record.get("type") in ("session_meta", "response_item", "event_msg", "turn_context")
    return record.keys() >= {"id", "timestamp", "instructions"} or record == {"record_type": "state"}


class Reader(BaseReader):
    def __init__(self, path: str, state: Record) -> None:
        super().__init__(path, state)
        if not self.origin.host:
            named = re.search(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$", self.origin.conversation)
            self.origin = Origin("codex", named[0] if named else self.origin.conversation)
        self._has_header: bool = state.get("has_header", False)
        self._started_at: str | None = state.get("started_at")
        # A role's messages are taken from items until the first event for that role, and then from events only.
        self._roles_with_events: list[str] = list(state.get("roles_with_events", ()))
        self._last_item: str = state.get("last_item", "")
        self._timestamp: str = state.get("timestamp", "")
        self._messages_at_timestamp: int = state.get("messages_at_timestamp", 0)
        # What is known of calls whose output is still to come: an outcome, or "question".
        self._awaited: dict[str, str] = dict(state.get("awaited", ()))
        self._source: str = state.get("source", "")  # What started the thread, such as "cli", "exec" or "guardian".
        self._lineage = Lineage(state.get("lineage", {}))
        self._questions: dict[str, str] = {}  # Those that await an answer, by id.
        self._turns: list[list[str]] = []  # The keys in each turn that stands, since this reader started.
        self._is_resumed = bool(state)
        self._path = path
        self._running: dict[str, str] = dict(state.get("running", ()))  # The call that started each live process.
        self._polls: dict[str, str] = dict(state.get("polls", ()))  # The process that each unanswered poll reads.
        self._printed: dict[str, str] = {}  # By call, the output so far. No state may hold text.

    def state(self) -> Record | None:
        if self._questions:
            return None
        return {
            **(super().state() or {}),
            "source": self._source,
            "lineage": self._lineage.state(),
            "has_header": self._has_header,
            "started_at": self._started_at,
            "roles_with_events": list(self._roles_with_events),
            "last_item": self._last_item,
            "timestamp": self._timestamp,
            "messages_at_timestamp": self._messages_at_timestamp,
            "awaited": dict(self._awaited),
            "running": dict(self._running),
            "polls": dict(self._polls),
        }

    def beside(self) -> Iterator[Event]:
        if not self.origin.agent and (about := side_titles.from_codex_index(self._path, self.origin)).title:
            yield about

    def speaker(self, role: Speaker) -> Speaker:
        return role if self._lineage.is_before_subagents() else super().speaker(role)

    def trace(self, key: str, role: Speaker, text: str) -> Trace:
        return self._lineage.trace(role, text)

    def read(self, record: Record) -> Iterator[Event]:
        if self._source != "guardian":
            for event in self._record(record):
                if self._turns and isinstance(event, Message | ToolUse):
                    self._turns[-1].append(event.key)
                yield event

    def _record(self, record: Record) -> Iterator[Event]:
        kind, timestamp = record.get("type"), detail(record, "timestamp")
        self._lineage.record(timestamp)
        self.said_at = self._lineage.first_said_at(stamp_of(timestamp) or self._started_at)
        if timestamp != self._timestamp:
            self._timestamp, self._messages_at_timestamp = timestamp, 0
        if kind == "session_meta":
            yield from self._header(object_field(record, "payload"))
        elif kind == "turn_context":
            self._lineage.start_turn(detail(record, "payload", "turn_id"), None)
            self.origin = self.origin._replace(cwd=detail(record, "payload", "cwd") or self.origin.cwd)
        elif kind == "event_msg":
            yield from self._event(object_field(record, "payload"))
        elif kind == "compacted":
            yield LeftOut(injected.SUMMARIES)
        elif kind == "response_item":
            if not nested(record, "metadata", "compaction_output"):
                yield from self._item(object_field(record, "payload"))
        elif kind is None and "id" in record:  # The oldest files have a bare header and bare items.
            yield from self._header(record)
        elif "payload" not in record:
            yield from self._item(record)

    def _header(self, meta: Record) -> Iterator[Event]:
        own, source = text_field(meta, "id"), meta.get("source")
        parent = detail(meta, "parent_thread_id") or detail(source, "subagent", "thread_spawn", "parent_thread_id")
        is_subagent = isinstance(source, dict) and "subagent" in source
        self._lineage.header(own, detail(meta, "timestamp"), detail(meta, "forked_from_id"), is_subagent)
        if self._has_header:
            return  # A fork repeats the header of the thread that it came from.
        self._has_header, self._started_at = True, stamp_of(meta.get("timestamp"))
        self.origin = Origin(
            "codex",
            (parent or own) if is_subagent else own,
            own if is_subagent else "",
            detail(meta, "cwd"),
            detail(meta, "git", "branch"),
            detail(meta, "git", "repository_url"),
        )
        kinds = (detail(source, "subagent", "other"), detail(source, "subagent"), detail(source, "internal"))
        is_reviewer = any(kind.startswith("guardian") for kind in (*kinds, detail(meta, "thread_source")))
        self._source = "guardian" if is_reviewer else detail(meta, "source")
        if is_reviewer:
            yield LeftOut(injected.OBSERVERS)
        elif self.origin.conversation == own:
            yield About(self.origin, commit=detail(meta, "git", "commit_hash"), parent=self._lineage.parent)

    def _event(self, event: Record) -> Iterator[Event]:
        kind = detail(event, "type")
        if kind in _EVENT_ROLES:
            if event.get("kind") not in ("environment_context", "user_instructions"):
                yield from self._event_message(_EVENT_ROLES[kind], text_field(event, "message"))
        elif kind in ("task_started", "turn_started"):
            self._lineage.start_turn(detail(event, "turn_id"), event.get("started_at"))
            self._questions.clear()
        elif kind == "thread_rolled_back":
            yield from self._roll_back(event.get("num_turns"))
        elif kind == "thread_name_updated":
            if detail(event, "thread_id") in ("", self.origin.conversation):  # A fork repeats its parent's.
                yield from self.title(detail(event, "thread_name"))
        elif kind == "exec_command_end":
            yield from self._command_end(detail(event, "call_id"), event)
        elif kind == "patch_apply_end":
            self._await(text_field(event, "call_id"), "ok" if event.get("success") else "failed")
        elif kind == "mcp_tool_call_end":
            answer = object_field(event, "result").get("Ok")
            failed = not isinstance(answer, dict) or answer.get("isError")
            self._await(text_field(event, "call_id"), "failed" if failed else "ok")
        elif kind == "item_completed":
            item = object_field(event, "item")
            if role := _ITEM_ROLES.get(detail(item, "type")):
                yield from self._event_message(role, "\n".join(_texts(item)))
            elif item.get("type") == "Plan":
                yield from self._say("assistant", text_field(item, "text"))
            elif item.get("type") == "CommandExecution":
                yield from self._command_end(detail(item, "id"), item)
            elif item.get("type") in ("McpToolCall", "FileChange"):
                self._await(text_field(item, "id"), "ok" if item.get("status") == "completed" else "failed")

    def _roll_back(self, count: object) -> Iterator[Event]:
        if isinstance(count, int) and count > 0:
            if count > len(self._turns) and self._is_resumed:
                raise StartOver
            yield Rewound(self.origin, [key for turn in self._turns[-count:] for key in turn])
            del self._turns[-count:]

    def _event_message(self, role: Role, text: str) -> Iterator[Event]:
        if role not in self._roles_with_events:
            self._roles_with_events.append(role)
            if self._last_item == _likeness(role, text):
                return
        if role == "user" and (reason := injected.reason_by_opening(text, _HOST_OPENINGS)):
            yield LeftOut(reason)
        else:
            yield from self._say(role, text)

    def _item(self, item: Record) -> Iterator[Event]:
        kind = item.get("type")
        if kind == "message":
            yield from self._item_message(item)
        elif kind == "reasoning":
            yield LeftOut(injected.REASONING)
        elif kind in ("function_call", "custom_tool_call"):
            yield from self._function_call(item)
        elif kind == "local_shell_call":
            yield from self.call(detail(item, "call_id") or text_field(item, "id"), "local_shell", item.get("action"))
        elif kind == "web_search_call":
            key = detail(item, "id") or self._key("search", repr(item.get("action")))
            yield from self.call(key, "web_search", item.get("action"))
            if item.get("status") in ("completed", "failed"):
                yield from self.result(key, "", "ok" if item["status"] == "completed" else "failed")
        elif kind in ("function_call_output", "custom_tool_call_output"):
            yield from self._output(text_field(item, "call_id"), item.get("output"))

    def _item_message(self, item: Record) -> Iterator[Event]:
        role = text_field(item, "role")
        if not is_dialogue(role):
            yield LeftOut(injected.BOILERPLATE)
            return
        kept = []
        for text in _texts(item):
            if role == "user" and (reason := injected.reason_by_opening(text, _HOST_OPENINGS)):
                if not self.origin.cwd and reason == injected.CONTEXT:
                    self.origin = self.origin._replace(cwd=injected.inside(text, "cwd"))
                yield LeftOut(reason)
            elif role == "user" and re.match(_ANY_CONTEXT_ELEMENT, text):
                yield LeftOut(injected.BOILERPLATE)  # If a person typed it, an event follows.
            else:
                kept.append(text)
        if kept and role not in self._roles_with_events:
            self._last_item = _likeness(role, "".join(kept))
            yield from self._say(role, "\n".join(kept))

    def _say(self, role: Role, text: str) -> Iterator[Event]:
        if role == "user" and text.lstrip().startswith(("# Context from my IDE", "# Files mentioned by the user")):
            _, marker, request = text.partition("## My request for Codex:\n")
            if marker:
                text = request
                yield LeftOut(injected.CONTEXT)
        key = self._key(role, text)  # Ids are for ever, so any further context is taken off after this.
        if role == "user":
            yield from self._prompt(key, text)
        elif self._lineage.is_import:
            words, notes = re.subn(_IMPORT_NOTES, "", text)
            yield from [LeftOut(injected.BOILERPLATE)] * notes
            yield from self.message(key, role, words.strip())
        else:
            yield from self.message(key, role, text)

    def _prompt(self, key: str, text: str) -> Iterator[Event]:
        self._turns.append([])
        if context := re.match(_BEFORE_REQUEST, text):
            text = text[context.end() :]
            yield LeftOut(injected.CONTEXT)
        is_brief = self._source == "exec" and not re.fullmatch(_TYPED_AT_A_SHELL, text.strip())
        is_from_a_program = is_brief or self._source == "mcp" or re.match(_FROM_AN_AGENT, text)
        for event in self.message(key, "user", text):
            if isinstance(event, Message) and (context or is_from_a_program):
                speaker: Speaker = "subagent" if is_from_a_program else event.speaker
                yield Misfiled(event.origin, event.key, speaker, event.text)
                yield event._replace(speaker=speaker)
            else:
                yield event

    def _key(self, role: str, text: str) -> str:
        """Most versions give a message no id, but its time is exact and never rewritten."""
        self._messages_at_timestamp += 1
        return f"{role}:{self._timestamp}:{self._messages_at_timestamp}:{digest(text)}"

    def _function_call(self, item: Record) -> Iterator[Event]:
        key, tool = text_field(item, "call_id"), text_field(item, "name")
        arguments = parsed_arguments(item.get("arguments", item.get("input")))
        if tool == "request_user_input":
            self._await(key, "question")
            asked = nested(arguments, "questions")
            for question in asked if isinstance(asked, list) else ():
                self._questions[detail(question, "id")] = detail(question, "question")
        if tool == "write_stdin" and isinstance(arguments, dict):  # It reads more output of an earlier command.
            if f"process:{arguments.get('session_id')}" in self.own_calls:
                self.remember_own(key)
                yield LeftOut(injected.OWN_CALLS)
                return
            self._polls[key] = str(arguments.get("session_id"))
            arguments = {name: arguments[name] for name in ("session_id", "chars") if arguments.get(name)}
        if namespace := detail(item, "namespace"):
            tool = f"{namespace.rstrip('_')}__{tool}"
        for event in self.call(key, tool, arguments):
            if isinstance(event, ToolUse) and (workdir := detail(arguments, "workdir")):
                yield event._replace(workdir=_within(self.origin.cwd, workdir))
            else:
                yield event

    def _await(self, key: str, known: str) -> None:
        self._awaited = dict([*self._awaited.items(), (key, known)][-_CALLS_REMEMBERED:])

    def _output(self, key: str, value: Any) -> Iterator[Event]:
        known = self._awaited.pop(key, "")
        text = content_text(value.get("content", value) if isinstance(value, dict) else value)
        header = re.match(_HEADER, text)
        running = re.search(r"Process running with session ID (\d+)", header[1]) if header else None
        if running and key in self.own_calls:
            self.remember_own(f"process:{running[1]}")
        if known == "question" and (answers := (json_object(text) or {}).get("answers")):
            yield from self.result(key, content_text(answers), "ok")
            yield from self._answers(f"{key}:answer", answers)
            return
        if self._lineage.is_replay and text.startswith("You are the newly spawned agent."):
            self._lineage.is_replay = False
            return  # The parent got another result.
        text, outcome = _unwrapped(text)
        if known == "failed" or nested(value, "success") is False:
            outcome = "failed"
        yield from self.result(key, text, "ok" if known == "ok" else outcome)
        is_poll = key in self._polls
        if command := self._running.get(self._polls.pop(key, "")):
            if header:
                self._printed[command] = self._printed_by(command) + header.string[header.end() :]
                yield from self._finish(command, self._printed[command], _exit_code(header[1]))
        elif running and key not in self.own_calls and not is_poll:
            self._running = dict([*self._running.items(), (running[1], key)][-_CALLS_REMEMBERED:])
            self._printed[key] = text

    def _command_end(self, key: str, end: Record) -> Iterator[Event]:
        """Its output may be the whole, or only what came after the command's first result."""
        if key in self._running.values():
            before, output = self._printed_by(key), detail(end, "aggregated_output")
            yield from self._finish(key, _joined(before, output), end.get("exit_code"))

    def _printed_by(self, key: str) -> str:
        if key not in self._printed:
            raise StartOver
        return self._printed[key]

    def _finish(self, key: str, output: str, code: object) -> Iterator[Event]:
        if isinstance(code, int):
            self._running = {process: call for process, call in self._running.items() if call != key}
            del self._printed[key]
            results = self.result(key, *with_exit_code(output, code))
            yield from (FinalResult(*result) for result in results if isinstance(result, ToolResult))

    def _answers(self, key: str, answers: Record) -> Iterator[Event]:
        questions, self._questions = self._questions, {}
        pairs = [
            (questions.get(name, ""), "\n".join(line.removeprefix("user_note: ") for line in one["answers"]))
            for name, one in answers.items()
        ]
        yield from self.corrected(key, "user", with_questions(pairs))


def _within(folder: str, workdir: str) -> str:
    """The transcript may come from another system, so its paths say which rules they follow."""
    paths = ntpath if ntpath.splitdrive(folder)[0] or ntpath.splitdrive(workdir)[0] else posixpath
    return str(paths.normpath(paths.join(folder, workdir)))


def _texts(item: Record) -> list[str]:
    return [text_field(block, "text") for block in blocks_field(item, "content") if "text" in block]


def _likeness(role: str, text: str) -> str:
    return digest(role + "".join(text.split()))


def _exit_code(header: str) -> int | None:
    code = re.search(r"(?:Exit code:|exited with code) (-?\d+)", header)
    return int(code[1]) if code else None


def _joined(before: str, after: str) -> str:
    """Without repeating the lines with which one ends and the other starts."""
    at = before.find(after[: after.find("\n") + 1] or after)
    if after and at >= 0 and after.startswith(before[at:]):
        return before[:at] + after
    return before if after in before else before + after


def _unwrapped(text: str) -> tuple[str, Outcome]:
    envelope = json_object(text)
    if envelope and "output" in envelope and isinstance(envelope.get("metadata"), dict):
        return with_exit_code(content_text(envelope["output"]), envelope["metadata"].get("exit_code"))
    if envelope and isinstance(envelope.get("content"), list):
        return content_text(envelope["content"]), "failed" if envelope.get("isError") else "ok"
    if header := re.match(_HEADER, text):
        if header[1].startswith("Script failed"):
            return text[header.end() :], "failed"
        return with_exit_code(text[header.end() :], _exit_code(header[1]))
    return text, "failed" if re.match(_REFUSAL, text) else "ok" if text.startswith(_SUCCESSES) else "unknown"
