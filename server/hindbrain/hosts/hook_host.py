"""What the module of a host with hooks says about them. The defaults are the convention that most hosts share."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from hindbrain.hosts.host import Host

# What an event means to us, whatever the host calls it.
Moment = Literal["start", "stop", "compact", "end", "prompt", "prompt-with-recall", "after-tool"]
HookReply = dict[str, object]
VARIANTS = ("full", "minimal")


class HookEvent(NamedTuple):
    """One of our entries in a host's hook file."""

    name: str
    moment: Moment
    timeout_seconds: int = 10
    matcher: str = ""  # The tools that it fires for.
    is_failure: bool = False  # It fires only for a tool that failed.
    suffix: str = ""  # Tells the hook which of two entries for one event it was run by.

    @property
    def argument(self) -> str:
        return self.name + self.suffix


class Payload(dict[str, Any]):
    """The JSON object that a host sends to a hook. Any field may be missing or of the wrong type."""

    def text(self, name: str) -> str:
        return value if isinstance(value := self.get(name), str) else ""

    def fields(self, name: str) -> dict[str, Any]:
        """An object, which some hosts send as JSON text."""
        try:
            value = json.loads(self[name]) if self.text(name) else self.get(name)
        except (ValueError, RecursionError):
            return {}
        return value if isinstance(value, dict) else {}


class HookHost(Host):
    """Its name is lower-case letters only, because that is how a launcher is recognised as ours."""

    hook_file_name = "hooks.json"  # In the host's folder, and in a project's .NAME folder.
    hook_file_version = 0  # The `version` that the file must state, if any.
    takes_linked_project_file = True  # False if it refuses a project's hook file that is behind a link.
    timeout_units_per_second = 1
    note_after_install = ""
    note_after_removal = ""  # Shown when other people's hooks stay in the file.

    events: Sequence[HookEvent] = (
        HookEvent("SessionStart", "start"),
        HookEvent("Stop", "stop"),
        HookEvent("PreCompact", "compact", 30),
        HookEvent("SessionEnd", "end"),
    )
    # Added by --recall. Name no event that comes before a tool, because a hook must never block one.
    recall_events: Sequence[HookEvent] = ()
    save_interval = 0  # The turns between requests to save, unless the user sets a number. 0 is never.
    # False if only its transcript shows a compaction. It then needs a "prompt" event, to be briefed again.
    announces_compaction = True
    flags_follow_ups = True  # False if `ends_a_follow_up` can miss one.

    def hook_file(self, project: str = "") -> str:
        """The user's, unless a project is given."""
        return os.path.join(os.path.join(project, f".{self.name}") if project else self.folder(), self.hook_file_name)

    def hook_entry(self, event: HookEvent, command: str) -> dict[str, Any]:
        """An item of the list at `hooks.EVENT` in the hook file."""
        # The timeout is always stated, because a host's default can be as short as 1.5 seconds.
        timeout = event.timeout_seconds * self.timeout_units_per_second
        matcher = {"matcher": event.matcher} if event.matcher else {}
        return {**matcher, "hooks": [{"type": "command", "command": command, "timeout": timeout}]}

    def windows_command(self, launcher: str) -> str:
        """How its shell on Windows runs a .cmd file. The default is for PowerShell."""
        return '& "' + re.sub(r"[$`]", r"`\g<0>", launcher) + '"'

    def hook_warnings(self, path: str, document: dict[str, Any], has_byte_order_mark: bool) -> Iterator[str]:
        """What in a hook file would silently keep the host from running our hooks."""
        yield from ()

    def sender(self, payload: Payload) -> str:
        """The name of the host that ran a hook from this host's file."""
        return self.name

    def project_folder(self, payload: Payload) -> str:
        return payload.text("cwd")

    def transcript(self, payload: Payload) -> str:
        return payload.text("transcript_path")

    def wait_for_transcript(self, payload: Payload, transcript: str) -> None:
        """For a host that tells of a turn's end before it has written the turn."""

    def conversation(self, payload: Payload) -> str:
        """The same id that the host's reader gives the conversation."""
        return payload.text("conversation_id") or payload.text("session_id")

    def prompt(self, payload: Payload) -> str:
        return payload.text("prompt")

    def subagent_folders(self, transcript: str, conversation: str) -> list[str]:
        """Where the transcripts of a conversation's subagents lie."""
        return [os.path.join(os.path.splitext(transcript)[0], "subagents")]

    def follows_compaction(self, payload: Payload) -> bool:
        """Whether a start is that of a conversation which has just been compacted."""
        return payload.text("source") == "compact"

    def ends_a_follow_up(self, payload: Payload) -> bool:
        """Whether the turn that stops was asked for by a hook, not by the user."""
        return payload.get("loop_count") not in (None, 0, "0") or bool(payload.get("stop_hook_active"))

    def was_cut_short(self, payload: Payload) -> bool:
        """Whether the user or an error stopped the turn."""
        return payload.text("status") in ("aborted", "error")

    def tool_call(self, payload: Payload) -> tuple[str, dict[str, Any]]:
        """The name and the arguments of the tool that was used."""
        return payload.text("tool_name"), payload.fields("tool_input")

    def tool_error(self, payload: Payload) -> str:
        """What a tool printed, for an event that `is_failure`."""
        return "" if payload.get("is_interrupt") else payload.text("error") or payload.text("error_message")

    def command_output(self, payload: Payload) -> object:
        """What a command printed, for any other event: text, or a list of content blocks."""
        return payload.get("tool_response")

    def command_failed(self, payload: Payload, output: str) -> bool | None:
        """None if the host does not say. The hook then judges by how the output ends."""
        return None

    def context_reply(self, event: str, text: str) -> HookReply:
        """Shows the text to the model."""
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}

    def follow_up_reply(self, text: str) -> HookReply:
        """Makes the agent take one more turn, with the text as its prompt."""
        return {"decision": "block", "reason": text}

    def events_for(self, variant: str = "full", recall: bool = False) -> list[HookEvent]:
        """The entries that an install writes, one for each event."""
        chosen = [event for event in self.events if variant == "full" or event.moment == "stop"]
        return list({event.name: event for event in (*chosen, *(self.recall_events if recall else ()))}.values())
