from hindbrain.hosts.host import History, Host, config_folder


class CopilotHost(Host):
    name = "copilot"
    title = "Copilot CLI"
    reopen = "copilot --resume"
    is_installable = False
    folder_variable = "COPILOT_HOME"

    def history(self) -> list[History]:
        roots = (self.folder(), "~/.copilot", config_folder(".copilot"))
        return [History(roots, "session-state", r"[^/]+/events\.jsonl|[^/]+\.jsonl")]
