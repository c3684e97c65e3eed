import os
import re
import time
from contextlib import suppress
from typing import Any

from hindbrain.hosts.hook_host import HookEvent, HookHost, HookReply, Payload
from hindbrain.hosts.host import History, config_folder

_LONGEST_WAIT_SECONDS = 1.5
_TAIL_BYTES = 65_536


class CopilotHost(HookHost):
    """VS Code runs the same hook files, with the payloads and replies of `HookHost`. So both forms are served."""

    name = program = "copilot"
    title = "Copilot CLI"
    reopen = "copilot --resume"
    folder_variable = "COPILOT_HOME"
    signs = ("config.json", "session-state")  # Not the folder itself, which VS Code uses too.
    server_files = ("mcp-config.json",)
    entry_extras = {"type": "stdio", "tools": ["*"]}
    team_extras = {"type": "http", "tools": ["*"]}

    hook_file_version = 1
    announces_compaction = False  # No session starts after one.
    events = (
        HookEvent("sessionStart", "start"),
        HookEvent("userPromptSubmitted", "prompt"),
        HookEvent("agentStop", "stop"),
        HookEvent("sessionEnd", "end"),
    )
    recall_events = (
        HookEvent("userPromptSubmitted", "prompt-with-recall", suffix="WithRecall"),
        HookEvent("postToolUse", "after-tool", matcher="bash|powershell|create"),
    )

    def history(self) -> list[History]:
        roots = (self.folder(), "~/.copilot", config_folder(".copilot"))
        return [History(roots, "session-state", r"[^/]+/events\.jsonl|[^/]+\.jsonl", skipped=".*")]

    def hook_file(self, project: str = "") -> str:
        return os.path.join(os.path.join(project, ".github") if project else self.folder(), "hooks", "hindbrain.json")

    def hook_entry(self, event: HookEvent, command: str) -> dict[str, Any]:
        matcher = {"matcher": event.matcher} if event.matcher else {}
        return {"type": "command", "command": command, "timeoutSec": event.timeout_seconds, **matcher}

    def transcript(self, payload: Payload) -> str:
        """Most events name only the conversation."""
        name = payload.text("sessionId")
        usual = self.path(os.path.join("session-state", name, "events.jsonl"))
        named = payload.text("transcriptPath") or super().transcript(payload)
        return named or (usual if name.replace("-", "").isalnum() else "")

    def wait_for_transcript(self, payload: Payload, transcript: str) -> None:
        """It writes about 0.1 s late. It logs each hook's input too, so the turn is there once that is."""
        if not isinstance(stamp := payload.get("timestamp"), int):
            return
        deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        while time.monotonic() < deadline:
            with suppress(OSError), open(transcript, "rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
                if b'"timestamp":%d' % stamp in file.read():
                    return
            time.sleep(0.02)

    def conversation(self, payload: Payload) -> str:
        return payload.text("sessionId") or super().conversation(payload)

    def tool_call(self, payload: Payload) -> tuple[str, dict[str, Any]]:
        name = payload.text("toolName")
        return (name, payload.fields("toolArgs")) if name else super().tool_call(payload)

    def command_output(self, payload: Payload) -> object:
        return payload.fields("toolResult").get("textResultForLlm") or super().command_output(payload)

    def command_failed(self, payload: Payload, output: str) -> bool | None:
        ending = re.search(r"with exit code (-?\d+)>\s*$", output[-200:])
        return ending[1] != "0" if ending else None

    def context_reply(self, event: str, text: str) -> HookReply:
        shared_name = {"userPromptSubmitted": "UserPromptSubmit"}.get(event, event[0].upper() + event[1:])
        return {"additionalContext": text, **super().context_reply(shared_name, text)}
