from hindbrain.hosts.hook_host import HookEvent, HookHost
from hindbrain.hosts.host import TOKEN_VARIABLE, History, ServerCommand, ServerEntry

# These only add to the palace. Tools that delete, read files or run code go on asking.
_APPROVED = ("add_drawer", "diary_write", "kg_add", "kg_invalidate")


class CodexHost(HookHost):
    name = program = "codex"
    title = "Codex"
    reopen = "codex resume"
    folder_variable = "CODEX_HOME"
    server_files = ("config.toml",)
    server_keys = ("mcp_servers",)
    # Codex waits about a second for a server that is not required, and does not start if a required one is late.
    entry_extras = {"required": True, "startup_timeout_sec": 300}

    note_after_install = "Codex skips new hooks silently until you trust them: start it and run /hooks."
    note_after_removal = "Codex asks again about hooks that moved up: see /hooks."
    recall_events = (
        HookEvent("UserPromptSubmit", "prompt-with-recall"),
        HookEvent("PostToolUse", "after-tool", matcher="Bash|apply_patch"),
    )

    def history(self) -> list[History]:
        roots, layout = (self.folder(), "~/.codex"), r"(?:.*/)?rollout-[^/]*\.jsonl(?:\.zst)?"
        return [History(roots, "sessions", layout), History(roots, "archived_sessions", layout)]

    def entry(self, server: ServerCommand) -> ServerEntry:
        """`codex exec` refuses tools that are not approved."""
        tools = {f"mempalace_{name}": {"approval_mode": "approve"} for name in _APPROVED}
        return {**super().entry(server), "tools": tools}

    def team_entry(self, url: str, token: str) -> ServerEntry:
        return {"bearer_token_env_var": TOKEN_VARIABLE, "url": url}

    def windows_command(self, launcher: str) -> str:
        return f'cmd /d /c call "{launcher}"'
