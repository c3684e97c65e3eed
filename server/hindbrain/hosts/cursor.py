import os
from collections.abc import Iterator
from typing import Any

from hindbrain.hosts.hook_host import HookEvent, HookHost, HookReply, Payload
from hindbrain.hosts.host import TOKEN_VARIABLE, BundleFiles, BundleKit, History, config_folder, under

_PLUGIN = ".cursor-plugin"
_KNOWN_EVENTS = """
    sessionStart sessionEnd beforeSubmitPrompt stop preCompact afterAgentResponse afterAgentThought preToolUse
    postToolUse postToolUseFailure subagentStart subagentStop beforeShellExecution afterShellExecution
    beforeMCPExecution afterMCPExecution beforeReadFile afterFileEdit beforeTabFileRead afterTabFileEdit workspaceOpen
"""


class CursorHost(HookHost):
    name = program = "cursor"
    title = "Cursor"
    reopen = "cursor-agent --resume"
    next_step = 'Run "Developer: Reload Window".'
    link = "cursor://anysphere.cursor-deeplink/mcp/install?name={name}&config={base64}"
    token_reference = f"${{env:{TOKEN_VARIABLE}}}"
    bundle_folder = "plugins/local/hindbrain"
    has_plugin = True

    hook_file_version = 1
    takes_linked_project_file = False
    save_interval = 15
    events = (HookEvent("sessionStart", "start"), HookEvent("stop", "stop"), HookEvent("preCompact", "compact", 30))
    recall_events = (
        HookEvent("beforeSubmitPrompt", "prompt-with-recall"),
        HookEvent("postToolUse", "after-tool", matcher="Shell|Write"),
        HookEvent("postToolUseFailure", "after-tool", matcher="Shell", is_failure=True),
    )

    def history(self) -> list[History]:
        places = (config_folder(), "~/Library/Application Support", os.environ.get("APPDATA"))
        return [transcript_history(), History(places, "Cursor/User/globalStorage", r"state\.vscdb", is_flat=True)]

    def bundle(self, kit: BundleKit) -> BundleFiles:
        # One string each: Cursor loads no commands or rules from a list or a glob.
        paths = {part: f"./{_PLUGIN}/{part}" for part in ("commands", "skills", "rules")}
        files: BundleFiles = {
            "plugin.json": {**kit.manifest, "displayName": "Hindbrain", **paths, "mcpServers": f"./{_PLUGIN}/mcp.json"},
            "mcp.json": kit.servers,
            "README.md": kit.text("readmes/cursor", "hindbrain-"),
        }
        # Cursor has one namespace for all commands, and appends what the user typed.
        commands = {
            f"commands/hindbrain-{task}.md": kit.page({"name": f"hindbrain-{task}", "description": description}, body)
            for task, description, body in kit.commands("hindbrain-", "")
        }
        rules = kit.rules("rules/{}.mdc", alwaysApply=False)
        return under(_PLUGIN, {**files, **commands, **kit.skills("skills/"), **rules})

    def hook_entry(self, event: HookEvent, command: str) -> dict[str, Any]:
        matcher = {"matcher": event.matcher} if event.matcher else {}
        limit = {"loop_limit": 1} if event.name == "stop" else {}
        return {"command": command, "timeout": event.timeout_seconds, **matcher, **limit}

    def windows_command(self, launcher: str) -> str:
        return super().windows_command(launcher).removeprefix("& ")  # Cursor adds that itself.

    def hook_warnings(self, path: str, document: dict[str, Any], has_byte_order_mark: bool) -> Iterator[str]:
        ignores, hooks = f"Cursor ignores all of {path} while", document.get("hooks", {})
        if has_byte_order_mark:
            yield f"{ignores} it starts with a byte-order mark: save it as plain UTF-8."
        if not _is_positive(document.get("version")):
            yield f"{ignores} its `version` is not a positive number: set it to 1."
        if "//" in repr(document):
            yield f"{ignores} a string in it holds `//`, which Cursor takes for a comment: move that into a script."
        for event in sorted(hooks.keys() - _KNOWN_EVENTS.split()):
            yield f"{ignores} it has `{event}`, if your Cursor knows no such event: rename or remove it."
        entries = [entry for listed in hooks.values() if isinstance(listed, list) for entry in listed]
        limits = [entry.get("loop_limit") for entry in entries if isinstance(entry, dict)]
        if not all(limit is None or _is_positive(limit) for limit in limits):
            yield f"{ignores} a `loop_limit` is neither positive nor null: change it."

    def project_folder(self, payload: Payload) -> str:
        """A hook's own working directory is not the project here."""
        roots = payload.get("workspace_roots")
        first = next((root for root in roots if isinstance(root, str)), "") if isinstance(roots, list) else ""
        return first or os.environ.get("CURSOR_PROJECT_DIR", "")

    def transcript(self, payload: Payload) -> str:
        return super().transcript(payload) or os.environ.get("CURSOR_TRANSCRIPT_PATH", "")

    def subagent_folders(self, transcript: str, conversation: str) -> list[str]:
        folder, name = os.path.split(os.path.splitext(transcript)[0])
        beside = [os.path.join(folder, "subagents")] if name == os.path.basename(folder) else []
        return super().subagent_folders(transcript, conversation) + beside

    def command_output(self, payload: Payload) -> object:
        return list(map(payload.fields("tool_output").get, ("output", "stdout", "stderr")))

    def command_failed(self, payload: Payload, output: str) -> bool:
        return bool(payload.fields("tool_output").get("exitCode"))

    def context_reply(self, event: str, text: str) -> HookReply:
        return {"additional_context": text}

    def follow_up_reply(self, text: str) -> HookReply:
        return {"followup_message": text}


def transcript_history() -> History:
    roots = (os.environ.get("CURSOR_DATA_DIR"), os.environ.get("CURSOR_CONFIG_DIR"), "~/.cursor")
    layout = r"[^/]+/(?:[^/]+\.jsonl|agent-transcripts/.*\.(?:jsonl|txt))"
    return History(roots, "projects", layout, skipped="agent-tools|terminals|mcps|node_modules")


def _is_positive(value: object) -> bool:
    return type(value) is int and value > 0
