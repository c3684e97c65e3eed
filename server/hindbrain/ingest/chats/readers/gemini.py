"""Gemini CLI: a log of changes to a list of messages or, in older versions, that list as one document."""

import os
import re
from collections.abc import Iterator

from hindbrain.base.times import stamp_of
from hindbrain.ingest.chats import injected
from hindbrain.ingest.chats.fields import (
    Malformed,
    Record,
    blocks_field,
    detail,
    guarded,
    nested,
    object_field,
    text_field,
)
from hindbrain.ingest.chats.reader import BaseReader, digest, with_questions
from hindbrain.ingest.chats.tool_text import content_text, json_object
from hindbrain.ingest.events import Event, LeftOut, Message, Rewound, ToolUse
from hindbrain.palace.records import Role
from hindbrain.palace.tool_calls import Outcome

_HOST_TAGS = {
    "hook_context": injected.HOOK_TEXT,
    "session_context": injected.CONTEXT,
    "state_snapshot": injected.SUMMARIES,
}
_HOST_PROMPTS = (
    r"System: (?:Please continue\.$|Potential loop detected)"
    r"|(?:<session_context>\s*)?This is the Gemini CLI\. We are setting up the context"
    r"|Here is (?:the user's editor context|a summary of changes in the user's editor context)"
)
# Only recent messages are changed by id. Older ones return only in a rewrite, and are known there by their text.
_IDS_REMEMBERED = 300
_AFTER_SUMMARY = "Got it. Thanks for the additional context!"
_AFTER_CONTEXT = "Got it. Thanks for the context!"
_REFERENCED_FILES = "\n--- Content from referenced files ---"
_SHELL_NOISE = (
    r"\n(?:(?:Error|Signal|Background PIDs|Exit Code): (?:\(none\)|0)|Process Group PGID: \S+)"
    r"(?=(?:\n(?:Error|Exit Code|Signal|Background PIDs|Process Group PGID): [^\n]*){0,4}$)"
)


def recognises(record: Record) -> bool:
    return (
        record.keys() >= {"sessionId", "projectHash"}
        or record.keys() >= {"sessionId", "startTime", "messages"}
        or (record.get("type") == "gemini" and record.keys() >= {"id", "content"})
    )


class Reader(BaseReader):
    def __init__(self, path: str, state: Record) -> None:
        super().__init__(path, state)
        self._folder = os.path.dirname(path)
        self.origin = self.origin._replace(host="gemini", cwd=_project_root(self._folder))
        # Length and digest of each id's text so far.
        self._written: dict[str, tuple[int, str]] = {name: (n, known) for name, n, known in state.get("written", ())}
        self._is_answered: dict[str, bool] = dict(state.get("calls", ()))
        self._keys: dict[str, list[str]] = dict(state.get("keys", ()))  # Of what each id gave, for a rewind.
        self._shows_typed_text: bool = state.get("shows_typed_text", False)
        # Digests of the last prompt as it was typed, and as it was sent.
        self._last_prompt: tuple[str, ...] = tuple(state.get("last_prompt", ("", "")))
        # Compression reopens the chat, writes a summary as the user, and copies the last messages under new ids.
        self._reopened = False
        self._possible_summary: Record | None = None
        self._copying = False

    def state(self) -> Record | None:
        if self._reopened or self._possible_summary or self._copying:
            return None
        return {
            **(super().state() or {}),
            "written": [(name, *known) for name, known in list(self._written.items())[-_IDS_REMEMBERED:]],
            "calls": list(self._is_answered.items())[-_IDS_REMEMBERED:],
            "keys": list(self._keys.items())[-_IDS_REMEMBERED:],
            "shows_typed_text": self._shows_typed_text,
            "last_prompt": self._last_prompt,
        }

    def read(self, record: Record) -> Iterator[Event]:
        held, self._possible_summary = self._possible_summary, None
        reopened, self._reopened = self._reopened, False
        if record.get("type") == "gemini" and content_text(record.get("content")) == _AFTER_SUMMARY:
            self._copying = True
            yield LeftOut(injected.SUMMARIES)
            return
        if held:
            yield from self._entry(held)
        if "type" not in record:
            self._copying = False
            yield from self._change(record)
        elif reopened and record["type"] == "user":
            self._possible_summary = record  # The next record tells: a real prompt is followed by a change.
        elif self._copying:
            self._written.setdefault(text_field(record, "id"), (-1, ""))
        else:
            yield from self._entry(record)

    def _change(self, record: Record) -> Iterator[Event]:
        if "$set" in record:
            record = object_field(record, "$set")
            self._reopened = "sessionId" in record
        elif (first := detail(record, "$rewindTo")) in self._keys:
            names = list(self._keys)
            yield Rewound(self.origin, [key for name in names[names.index(first) :] for key in self._keys.pop(name)])
            self._last_prompt = ("", "")
        elif "sessionId" in record:
            own = text_field(record, "sessionId")
            self.origin = self.origin._replace(conversation=own)
            if record.get("kind") == "subagent":
                above, parent = os.path.split(self._folder)
                conversation = parent if os.path.basename(above) == "chats" else own
                self.origin = self.origin._replace(conversation=conversation, agent=own)
        entries = record.get("messages", [])
        if not isinstance(entries, list):
            raise Malformed("the field 'messages' is not a list")
        is_rewrite = bool(self._written)
        for number, (entry, following) in enumerate(zip(entries, [*entries[1:], None], strict=False), 1):
            if content_text(nested(following, "content")) == _AFTER_SUMMARY:
                yield LeftOut(injected.SUMMARIES)
            else:
                yield from guarded(self._entry(entry, is_rewrite), f"message {number}")
        yield from self.title(detail(record, "summary"))

    def _entry(self, entry: Record, may_be_copy: bool = False) -> Iterator[Event]:
        keys = self._keys.setdefault(detail(entry, "id"), []) if detail(entry, "id") else []
        for event in self._said(entry, may_be_copy):
            if isinstance(event, Message | ToolUse):
                keys.append(event.key)
            yield event

    def _said(self, entry: Record, may_be_copy: bool) -> Iterator[Event]:
        kind = text_field(entry, "type")
        self.said_at = stamp_of(entry.get("timestamp"))
        if kind not in ("user", "gemini"):
            yield LeftOut(injected.BOILERPLATE)
            return
        parts = blocks_field(entry, "content")
        role: Role = "assistant"
        text = "".join(_texts(parts))
        if kind == "user":
            role, (text, reasons) = "user", self._typed(entry, _texts(parts))
        elif text in (_AFTER_SUMMARY, _AFTER_CONTEXT):
            text, reasons = "", [injected.BOILERPLATE]
        else:
            reasons = [injected.REASONING] if entry.get("thoughts") else []
        name = detail(entry, "id") or digest(repr(entry))
        if name not in self._written:
            yield from map(LeftOut, reasons)
        text = self._new_text(name, text)
        if text and not (may_be_copy and self.occurrences.has(role, text)):
            yield from self.message(self.occurrences.key(role, text), role, text)
        for call in blocks_field(entry, "toolCalls") if entry.get("toolCalls") else ():
            yield from self._tool_call(call)
        for part in parts:
            if (key := detail(part, "functionResponse", "id")) in self._is_answered:
                yield from self._response(key, [part], "")

    def _new_text(self, name: str, text: str) -> str:
        """One message is written again whenever it changes; only what it has gained is new."""
        length, known = self._written.get(name, (0, ""))
        if length < 0 or (length and not text):
            return ""
        self._written[name] = (len(text), digest(text))
        return text[length:] if digest(text[:length]) == known else text

    def _typed(self, entry: Record, texts: list[str]) -> tuple[str, list[str]]:
        if entry.get("displayContent") and injected.is_follow_up("".join(texts)):
            return "", [injected.HOOK_TEXT]  # Its display text is that of the prompt before it.
        has_hook_context = len(texts) > 1 and texts[-1].startswith("<hook_context>")
        sent, reasons = _own_words(texts)
        typed = sent
        if entry.get("displayContent"):
            self._shows_typed_text |= has_hook_context
            typed, reasons = _own_words(_texts(blocks_field(entry, "displayContent")))
        elif has_hook_context and self._shows_typed_text:
            # This client records what was typed whenever a hook adds to it, so this was not typed.
            return "", [injected.HOOK_TEXT]
        prompt = digest(typed.strip()), digest(sent.strip())
        if prompt[0] == self._last_prompt[0] and prompt[1] not in self._last_prompt:
            return "", [injected.HOOK_TEXT]  # A hook's follow-up displays the last prompt but sends other words.
        if typed.strip():
            self._last_prompt = prompt
        return typed, reasons

    def _tool_call(self, call: Record) -> Iterator[Event]:
        key = text_field(call, "id")
        if key not in self._is_answered:
            self._is_answered[key] = False
            yield from self.call(key, text_field(call, "name"), call.get("args"))
        if call.get("result") or call.get("status") in ("success", "error", "cancelled"):
            self.said_at = stamp_of(call.get("timestamp")) or self.said_at
            parts = blocks_field(call, "result") if call.get("result") else [{"text": detail(call, "resultDisplay")}]
            yield from self._response(key, parts, detail(call, "status"), nested(call, "args", "questions"))

    def _response(self, key: str, parts: list[Record], status: str, questions: object = None) -> Iterator[Event]:
        if self._is_answered[key]:
            return
        self._is_answered[key] = True
        outcome: Outcome = "failed" if status in ("error", "cancelled") else "ok"
        outputs, words = [], ""
        for part in parts:
            if "functionResponse" not in part:
                outputs.append(content_text(part))
                continue
            response = object_field(part["functionResponse"], "response")
            output = _unwrapped(content_text(response.get("error") or response.get("output", response)))
            tool, exit_code = detail(part, "functionResponse", "name"), None
            if tool == "run_shell_command":
                output = re.sub(r"(?s)^(?:Command: .*?\nDirectory: [^\n]*\n)?Output: ", "", output)
                output = re.sub(_SHELL_NOISE, "", output)
                exit_code = re.search(r"\n(?:Exit Code|Signal): \S+(?:\n(?:Signal|Background PIDs): .*)*$", output)
            elif tool == "ask_user" and (answers := (json_object(output) or {}).get("answers")):
                asked = {str(at): one for at, one in enumerate(questions)} if isinstance(questions, list) else {}
                words = with_questions((detail(asked, at, "question"), content_text(answers[at])) for at in answers)
                output = content_text(answers)
            if response.get("error") or exit_code:
                outcome = "failed"
            outputs.append(output)
        yield from self.result(key, "\n".join(outputs), outcome)
        if words:
            yield from self.corrected(f"{key}:answer", "user", words)


def _own_words(texts: list[str]) -> tuple[str, list[str]]:
    """The text without what the host added to it, and a reason for each part that was removed."""
    peeled = [injected.peel(text, _HOST_TAGS) for text in texts]
    reasons = [reason for _, found in peeled for reason in found]
    text, referenced, _ = "".join(text for text, _ in peeled).partition(_REFERENCED_FILES)
    if re.match(_HOST_PROMPTS, text):
        return "", [injected.BOILERPLATE]
    return text, reasons + [injected.CONTEXT] * bool(referenced)


def _texts(parts: list[Record]) -> list[str]:
    return [text_field(part, "text") for part in parts if "text" in part and not part.get("thought")]


def _unwrapped(output: str) -> str:
    # What an AfterTool hook adds comes last.
    if output.endswith("</hook_context>") and "\n\n<hook_context>" in output:
        output = output.rpartition("\n\n<hook_context>")[0]
    if output.startswith("<untrusted_context>") and output.endswith("</untrusted_context>"):
        return injected.inside(output, "untrusted_context").strip("\n")
    return output


def _project_root(folder: str) -> str:
    """The host writes the project's path to `.project_root`, one or two levels above the transcript's folder."""
    for _ in range(2):
        folder = os.path.dirname(folder)
        try:
            with open(os.path.join(folder, ".project_root"), encoding="utf-8-sig", errors="replace") as file:
                return file.read(4096).strip()
        except OSError:
            continue
    return ""
