import os

from hindbrain.hosts.host import History, Host, config_folder

_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")
_EXTENSIONS = ("saoudrizwan.claude-dev", "rooveterinaryinc.roo-cline")


class ClineHost(Host):
    """Roo Code began as a fork of Cline, and keeps its tasks in the same way."""

    name = program = "cline"
    title = "Cline, Roo Code"
    is_installable = False
    folder_variable = "CLINE_DIR"

    def history(self) -> list[History]:
        places = filter(None, (config_folder(), "~/Library/Application Support", os.environ.get("APPDATA")))
        editors = [f"{place}/{editor}" for place in places for editor in _EDITORS]
        editors += ["~/.vscode-server/data", "~/.cursor-server/data"]
        stores = [f"{editor}/User/globalStorage/{extension}" for editor in editors for extension in _EXTENSIONS]
        own = (os.environ.get("CLINE_DATA_DIR"), self.path("data"), "~/.cline/data")
        return [
            History((*stores, *own), "tasks", r"[^/]+/api_conversation_history\.json", skipped=".*"),
            History(own, "sessions", r"[^/]+/[^/]+\.messages\.json", skipped=".*"),
        ]
