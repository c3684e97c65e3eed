import re
from collections.abc import Iterator
from typing import Any

from hindbrain.hosts.hook_host import HookEvent, HookHost, Payload
from hindbrain.hosts.host import NAME, BundleFiles, BundleKit, History, config_folder, under

_PLUGIN = ".claude-plugin"
_ARGUMENT_HINTS = {"mine": "[file or folder]", "search": "<what to look for>"}


class ClaudeHost(HookHost):
    name = program = "claude"
    title = "Claude Code"
    reopen = "claude --resume"
    folder_variable = "CLAUDE_CONFIG_DIR"
    conversation_variable = "CLAUDE_CODE_SESSION_ID"
    server_files = ("~/.claude.json", ".claude.json")
    entry_extras = {"type": "stdio"}
    team_extras = {"type": "http"}
    bundle_folder = "skills/hindbrain"
    has_plugin = True

    hook_file_name = "settings.json"
    recall_events = (
        HookEvent("UserPromptSubmit", "prompt-with-recall"),
        HookEvent("PostToolUse", "after-tool", matcher="Bash|PowerShell|Write"),
        HookEvent("PostToolUseFailure", "after-tool", matcher="Bash|PowerShell", is_failure=True),
    )

    def history(self) -> list[History]:
        roots = (self.folder(), "~/.claude", config_folder("claude"))
        layout = r"[^/]+/(?:[^/]+|[^/]+/subagents/(?:.*/)?agent-[^/]*)\.jsonl"
        return [History(roots, "projects", layout, skipped="tool-results|node_modules")]

    def bundle(self, kit: BundleKit) -> BundleFiles:
        paths = {part: f"./{_PLUGIN}/{part}" for part in ("commands", "skills")}
        about = {"description": kit.manifest["description"]}
        plugins = [{"name": NAME, "source": "./", **about}]
        files: BundleFiles = {
            "plugin.json": {**kit.manifest, **paths, "mcpServers": f"./{_PLUGIN}/mcp.json"},
            "marketplace.json": {"name": NAME, "owner": kit.manifest["author"], **about, "plugins": plugins},
            "mcp.json": kit.servers,
            "README.md": kit.text("readmes/claude", "hindbrain:"),
        }
        pages = kit.skills("skills/")
        for task, description, body in kit.commands("hindbrain:", "$ARGUMENTS"):
            hint = {"argument-hint": _ARGUMENT_HINTS[task]} if task in _ARGUMENT_HINTS else {}
            # The model uses the skills. Listing the commands to it as well would only cost context.
            front = {"description": description, **hint, "disable-model-invocation": True}
            pages[f"commands/{task}.md"] = kit.page(front, body)
        return under(_PLUGIN, {**files, **pages})

    def windows_command(self, launcher: str) -> str:
        """It runs hooks in Git Bash."""
        return '"' + re.sub(r"[$`]", r"\\\g<0>", launcher.replace("\\", "/")) + '"'

    def hook_warnings(self, path: str, document: dict[str, Any], has_byte_order_mark: bool) -> Iterator[str]:
        if document.get("disableAllHooks") is True:
            yield f"No hook runs while `disableAllHooks` is true in {path}."

    def sender(self, payload: Payload) -> str:
        """Cursor also runs the hooks in Claude Code's files, and gives them its own payload."""
        return "cursor" if "cursor_version" in payload else self.name

    def command_output(self, payload: Payload) -> object:
        response = payload.get("tool_response")
        return [response.get("stdout"), response.get("stderr")] if isinstance(response, dict) else response

    def command_failed(self, payload: Payload, output: str) -> bool:
        return False  # A command that fails has an event of its own.
