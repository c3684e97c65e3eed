from hindbrain.hosts.host import History, Host, config_folder


class CopilotHost(Host):
    name = program = "copilot"
    title = "Copilot CLI"
    reopen = "copilot --resume"
    folder_variable = "COPILOT_HOME"
    signs = ("config.json", "session-state")  # Not the folder itself, which VS Code uses too.
    server_files = ("mcp-config.json",)
    entry_extras = {"type": "stdio", "tools": ["*"]}
    team_extras = {"type": "http", "tools": ["*"]}

    def history(self) -> list[History]:
        roots = (self.folder(), "~/.copilot", config_folder(".copilot"))
        return [History(roots, "session-state", r"[^/]+/events\.jsonl|[^/]+\.jsonl", skipped=".*")]
