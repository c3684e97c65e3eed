import os
import sys

from hindbrain.hosts.copilot import CopilotHost
from hindbrain.hosts.host import TOKEN_VARIABLE, History, Host, config_folder, folder_from

_ON_MACOS = "~/Library/Application Support"


class VSCodeHost(Host):
    name = "vscode"
    title = "VS Code"
    program = "code"
    _edition = "Code"
    next_step = 'Run "MCP: List Servers" and start hindbrain.'
    server_keys = ("servers",)
    entry_extras = {"type": "stdio"}
    link = "vscode:mcp/install?{json}"
    team_extras = {"type": "http"}
    token_reference = f"${{env:{TOKEN_VARIABLE}}}"
    bundle_folder = "~/.copilot/skills"

    def folder(self) -> str:
        roots = {"darwin": folder_from("", _ON_MACOS), "win32": folder_from("APPDATA", "~/AppData/Roaming")}
        return os.path.join(roots.get(sys.platform, config_folder()), self._edition, "User")

    def heir(self) -> Host:
        """Until then, the profile's file serves every version and every kind of session."""
        return CopilotHost()

    def history(self) -> list[History]:
        """That of every edition."""
        places = filter(None, (config_folder(), _ON_MACOS, os.environ.get("APPDATA")))
        roots = [f"{place}/{edition}/User" for place in places for edition in ("Code", "Code - Insiders", "VSCodium")]
        roots.append("~/.vscode-server/data/User")
        return [
            # Every extension stores its files here, so all other folders are skipped.
            History(roots, "workspaceStorage", r"[^/]+/chatSessions/[^/]+\.jsonl?", skipped="(?!chatSessions$).*"),
            History(roots, "globalStorage/emptyWindowChatSessions", r".*\.jsonl?"),
        ]


class VSCodeInsidersHost(VSCodeHost):
    name = "vscode-insiders"
    title = "VS Code Insiders"
    program = "code-insiders"
    _edition = "Code - Insiders"
    link = "vscode-insiders:mcp/install?{json}"

    def history(self) -> list[History]:
        return []  # VS Code's covers every edition.
