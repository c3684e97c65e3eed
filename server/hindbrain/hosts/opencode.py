import os

from hindbrain.hosts.host import TOKEN_VARIABLE, History, Host, ServerCommand, ServerEntry, config_folder


class OpenCodeHost(Host):
    name = program = "opencode"
    title = "OpenCode"
    reopen = "opencode --session"
    server_files = ("opencode.json", "opencode.jsonc")
    server_keys = ("mcp",)
    team_extras = {"type": "remote", "oauth": False, "enabled": True}
    token_reference = f"{{env:{TOKEN_VARIABLE}}}"

    def folder(self) -> str:
        return config_folder("opencode")

    def history(self) -> list[History]:
        """Each release channel but the main one has a database of its own."""
        roots = (os.environ.get("XDG_DATA_HOME"), "~/.local/share")
        return [History(roots, "opencode", r"opencode(?:-[^/]+)?\.db", is_flat=True)]

    def entry(self, server: ServerCommand) -> ServerEntry:
        environment = {"environment": server.env} if server.env else {}
        return {"type": "local", "command": server.command, **environment, "enabled": True}
